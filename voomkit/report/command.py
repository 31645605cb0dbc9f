"""Test counts for differential expression, and write a report that opens offline in any browser."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voomkit.errors import InputError
from voomkit.report.kernel import execute
from voomkit.report.pictures import painting
from voomkit.report.settings.config import DEFAULT_OUT, OUT_VARIABLE, STAGE_VARIABLE, Plan, read_plan
from voomkit.report.settings.keys import KINDS, SECTIONS, absolute, convert
from voomkit.report.settings.settings import defaults
from voomkit.resources import NOTEBOOKS
from voomkit.staging import staged

_EXAMPLES = """examples:
  voomkit report --dataset airway --out airway-report
  voomkit report counts.tsv --samples samples.csv --design "~ batch + group" \\
      --contrast "group[treated] - group[control]" --out report
  voomkit report salmon/ --tx2gene tx2gene.tsv --samples samples.csv --design "~ time" \\
      --block patient --contrast "Early=time[2h] - time[0h]" --contrast time --out report
  voomkit report --config report/analysis.yaml --sample-weights --out weighted

The folder gets report.html, tables/, results.xlsx, log_cpm.tsv, analysis.yaml, an R script
in limma/, and the notebook that ran. Exit status 2 means bad input."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s COUNTS... --samples FILE --design FORMULA --contrast TEXT [options]\n"
        "       %(prog)s --dataset NAME [options]\n"
        "       %(prog)s --config FILE [options]"
    )
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "--out", metavar="DIR", help=f"where to write (default: {DEFAULT_OUT}, or beside --config)"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="an analysis.yaml; flags override it")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    usual = defaults() if parser.add_help else {}  # they take a while to load
    for title, keys in SECTIONS.items():
        group = parser.add_argument_group(title)
        for name, (kind, metavar, purpose) in keys.items():
            if usual.get(name) and name not in ("title", "counts"):
                purpose += f" (default: {usual[name]})"
            if kind == "paths":
                group.add_argument(name, nargs="*", metavar=metavar, help=purpose)
            elif kind == "switch":
                group.add_argument(_flag(name), action=argparse.BooleanOptionalAction, help=purpose)
            elif kind == "method":
                group.add_argument(_flag(name), nargs="?", const=True, metavar=metavar, help=purpose)
            else:
                group.add_argument(_flag(name), dest=name, action="append", metavar=metavar, help=purpose)


def run(args: argparse.Namespace) -> None:
    flags, config = _flags(args), args.config and args.config.expanduser()
    plan = read_plan(config, flags) if config else Plan.of({}, None, flags)
    with _naming_flags(), staged(plan.out, plan.inputs, job="report") as stage:
        execute(
            NOTEBOOKS / "report.ipynb",
            stage / "report.ipynb",
            plan.as_mapping() | {"out": "."},  # the copy, once opened, writes to the folder that holds it
            progress=None if args.quiet else sys.stderr,
            environment={OUT_VARIABLE: str(plan.out), STAGE_VARIABLE: str(stage)},
            preload="voomkit.report.notebook",
            **painting(during="write"),
        )
        if config and flags.keys() <= {"out"} and config.resolve() == plan.out / "analysis.yaml":
            (stage / "analysis.yaml").write_bytes(config.read_bytes())  # with the user's comments
    print(plan.out / "report.html")


@contextmanager
def _naming_flags() -> Iterator[None]:
    """The library's remedies name its keywords, such as sum_by or library=. Add their flags."""
    try:
        yield
    except InputError as error:
        named = dict.fromkeys(re.findall(r"\b(?:\w+_\w+|\w+(?==))", message := str(error)))
        if flags := [_flag(name) for name in named if name in KINDS and _flag(name) not in message]:
            raise InputError(f"{message} (On the command line: {', '.join(flags)}.)") from None
        raise


def _flag(name: str) -> str:
    return "--contrast" if name == "contrasts" else "--" + name.replace("_", "-")


def _flags(args: argparse.Namespace) -> dict[str, Any]:
    flags = {"out": absolute(args.out, Path.cwd())} if args.out else {}
    for name, kind in KINDS.items():
        value: Any = getattr(args, name)
        if value is None or value == []:
            continue
        if kind in ("text", "number", "count", "path"):
            if len(value) > 1:
                raise InputError(f"{_flag(name)} is given {len(value)} times; give it once.")
            value = value[0]
        flags[name] = convert(name, list(map(_named, value)) if kind == "contrasts" else value, Path.cwd())
    return flags


def _named(text: str) -> str | dict[str, str]:
    """An = starts the contrast unless it is inside a level, a call or backticks."""
    named = re.fullmatch(r"((?:[^=\[(`]|\([^=()]*\))+)=(.*)", text, re.DOTALL)
    return {named[1].strip(): named[2].strip()} if named else text
