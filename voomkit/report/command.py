"""Test counts for differential expression, and write a report that opens offline in any browser."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from voomkit.errors import InputError, Parser, flag
from voomkit.report.kernel import execute
from voomkit.report.settings import DECLARED, SECTIONS, Settings
from voomkit.report.settings.config import DEFAULT_OUT, STAGE_VARIABLE, Plan, read_plan
from voomkit.report.settings.values import LISTS, absolute, convert
from voomkit.resources import NOTEBOOKS

_EXAMPLES = """examples:
  voomkit report --dataset airway --out airway-report
  voomkit report counts.csv --samples samples.csv
  voomkit report counts.csv --samples samples.csv --compare "drug vs vehicle" --adjust batch --subject mouse
  voomkit report counts.csv --samples samples.csv --design "~ batch + group" --contrast "group[b] - group[a]"
  voomkit report --config report/analysis.yaml --sample-weights --out weighted

With no comparison, it shows what the files hold and suggests one. The folder gets report.html,
tables/, results.xlsx, analysis.yaml, an R script in limma/, and the notebook that ran.
Exit status 2 means bad input."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s COUNTS... --samples FILE --compare WORDS [options]\n"
        "       %(prog)s --dataset NAME [options]\n"
        "       %(prog)s --config FILE [options]"
    )
    parser.epilog = _EXAMPLES
    where = f"where to write (default: {DEFAULT_OUT}, or beside --config)"
    parser.add_argument("--out", metavar="DIR", help=where)
    parser.add_argument("--config", type=Path, metavar="FILE", help="an analysis.yaml; flags override it")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    for title, section in SECTIONS.items():
        group = parser.add_argument_group(title)
        for key in fields(section):
            name, metavar, purpose = key.name, key.metadata["metavar"], described(key).replace("%", "%%")
            match key.metadata["kind"]:
                case "paths":
                    group.add_argument(name, nargs="*", metavar=metavar, help=purpose)
                case "switch":
                    group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=purpose)
                case "method":
                    group.add_argument(flag(name), nargs="?", const=True, metavar=metavar, help=purpose)
                case _:
                    group.add_argument(flag(name), dest=name, action="append", metavar=metavar, help=purpose)
    parser._negative_number_matcher = re.compile(r"-[\d.]")  # so that -4,4 is a value, as in Python 3.14


def described(key: Field) -> str:
    """An option's help, for --help and the manual."""
    repeats = "; repeatable" if key.metadata["kind"] in LISTS and key.name != "counts" else ""
    default = f" (default: {'on' if key.default is True else key.default})" if key.default else ""
    return key.metadata["help"] + repeats + default


def plan_from(words: Sequence[str]) -> Plan:
    """What `voomkit report` would do with these arguments."""
    parser = Parser("voomkit report", allow_abbrev=False, add_help=False)
    add_arguments(parser)
    return _plan(parser.parse_intermixed_args(words))


def _plan(args: argparse.Namespace) -> Plan:
    flags: dict[str, Any] = {"out": absolute(args.out, Path.cwd())} if args.out else {}
    for name, key in DECLARED.items():
        value = getattr(args, name)
        if value is None or value == []:
            continue
        if isinstance(value, list) and key.metadata["kind"] not in LISTS:
            if len(value) > 1:
                raise InputError(f"{flag(name)} is given {len(value)} times; give it once.")
            value = value[0]
        flags[name] = convert(key, list(map(_named, value)) if name == "contrasts" else value, Path.cwd())
    return read_plan(args.config.expanduser(), flags) if args.config else Plan.of({}, None, flags)


def run(args: argparse.Namespace) -> None:
    plan = _plan(args)
    if "" in plan.analyses and not args.config and _shows_overview(plan.analyses[""], args.typed):
        return
    config = args.config and args.config.expanduser().resolve()
    has_flags = any(getattr(args, name) not in (None, []) for name in DECLARED)
    with plan.staged() as stage:
        execute(
            NOTEBOOKS / "report.ipynb",
            stage / "report.ipynb",
            plan.as_mapping() | {"out": "."},  # the copy, once opened, writes to the folder that holds it
            progress=None if args.quiet else sys.stderr,
            environment={STAGE_VARIABLE: str(stage)},
            preload="voomkit.report.notebook",
            draw=True,
        )
        if config == plan.out / "analysis.yaml" and not has_flags:
            (stage / "analysis.yaml").write_bytes(config.read_bytes())  # with the user's comments
    print(plan.out / "report.html")


def _shows_overview(settings: Settings, typed: list[str]) -> bool:
    """With no comparison or no sample sheet, say what the files hold and what to type next."""
    is_asked = settings.compare or settings.contrasts
    has_sheet = settings.samples or settings.dataset or settings.counts[0].lower().endswith(".h5ad")
    if is_asked and (has_sheet or settings.design_matrix):
        return False
    from voomkit.report.run import read  # the command itself loads the statistics only here
    from voomkit.report.start.overview import overview

    data = read(settings)
    if settings.by in data.samples and data.samples.shape[1] > 1:  # it is constant in each analysis
        data = data.replace(samples=data.samples.drop(columns=settings.by))
    if is_asked and data.samples.columns.empty:
        raise InputError(f"A comparison needs a sample sheet.\n\n{overview(data, typed)}")
    if not is_asked:
        selecting = [name for name in data.samples if any(c.startswith(str(name)) for c in settings.subset)]
        print(overview(data, typed, [*selecting, *filter(None, [settings.by])]))
    return not is_asked


def _named(text: str) -> str | dict[str, str]:
    """Split NAME=CONTRAST. An = inside a level, a call or backticks is part of the contrast."""
    named = re.fullmatch(r"((?:[^=\[(`]|\([^=()]*\))+)=(.*)", text, re.DOTALL)
    return {named[1].strip(): named[2].strip()} if named else text
