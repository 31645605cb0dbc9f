"""analysis.yaml: reading it, writing it, and the plan of analyses that it stands for."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from glob import iglob
from pathlib import Path
from typing import Any, Self

import yaml

from voomkit.errors import InputError, about, quoted, require_choice, several
from voomkit.report.settings import DECLARED, OF_FILES, WORDS, Settings, require_current_formula
from voomkit.report.settings.values import absolute, text
from voomkit.staging import free_name, staged

FORMAT_VERSION = 3  # each format adds keys to the one before
DEFAULT_OUT = "voomkit-report"
KEYS = ("format_version", "written_in", "out", "analyses", "translation", *DECLARED)
STAGE_VARIABLE = "VOOMKIT_REPORT_STAGE"  # where the command has the notebook write, until all is ready
RECORD = ".voomkit-settings.yaml"  # analysis.yaml as the last run wrote it, since users edit that file
_RULES_OUT = {
    "design": ["design_matrix", *WORDS],
    "design_matrix": ["design", *WORDS],
    "contrasts": [*WORDS],
    "counts": ["dataset"],
    "dataset": ["counts", *OF_FILES],
}
_ADDED = ("exclude", "adjust", "show_columns")  # these flags add to the file's list; others replace it
_MOST_BYTES = 1_000_000
_CHECKSUM = "# SHA-256 "
_HEADER = "# To repeat this analysis: voomkit report --config analysis.yaml\n"


@dataclass(frozen=True)
class Plan:
    """The analyses to run, by name, and where they go. A lone analysis has the name ""."""

    analyses: dict[str, Settings]
    out: Path

    @classmethod
    def of(
        cls, given: Mapping[str, Any], folder: Path | None = None, flags: Mapping[str, Any] | None = None
    ) -> Self:
        """`folder` holds the YAML file, where that is known. `flags`, with absolute paths, override it."""
        given = {name: value for name, value in given.items() if value is not None}
        if (version := str(given.get("format_version", FORMAT_VERSION))) not in ("1", "2", "3"):
            raise InputError(f"This voomkit reads format_version 1 to 3, not {version!r}; upgrade voomkit.")
        for name in given:
            require_choice("key", name, KEYS)
        flags = dict(flags or {})
        out = text("out", flags.pop("out", None) or given.get("out", DEFAULT_OUT))
        shared = {name: value for name, value in given.items() if name in (*DECLARED, "translation")}
        starts = [folder or Path.cwd()]
        if "written_in" in given:
            written_in = starts[0] / text("written_in", given["written_in"])
            starts = [folder, written_in] if folder else [written_in, Path.cwd()]
        analyses = {}
        for name, own in _entries(given.get("analyses")).items():
            stored = _layered(shared, {"title": name} if name else {}, own)
            if version != "3" and (stored.get("values") or "counts") != "counts":
                stored.pop("min_count", None)  # it had no effect on such values, and is now refused
            if flags.keys() & {"design", "design_matrix", "contrasts"}:
                require_current_formula(stored)
            if "subset" in flags and isinstance(title := stored.get("title"), str):
                # The title of one level of `by` ends with its condition, which no longer holds.
                stored["title"] = title.removesuffix(f" ({several(stored.get('subset') or '')[-1]})")
            added = {key: [*several(stored.get(key) or ()), *flags[key]] for key in _ADDED if key in flags}
            # Relative paths start from the first folder in which all the files are found.
            choices = [Settings.of(_layered(stored, flags | added), start) for start in starts]
            analyses[name] = max(choices, key=lambda one: all(map(_is_there, one.paths)))
        return cls(analyses, Path(absolute(out, folder or Path.cwd())).resolve())

    @property
    def inputs(self) -> list[Path]:
        """The files that the analyses name, and that writing to `out` must leave alone."""
        paths = [path for one in self.analyses.values() for path in one.paths]
        return [*paths, *map(_without_worksheet, paths)]

    def as_mapping(self, in_full: bool = False) -> dict[str, Any]:
        """The keys of the file, with paths from `out`."""
        each = {name: one.as_mapping(self.out, in_full) for name, one in self.analyses.items()}
        body = each.get("") or {"analyses": [{"name": name} | mapping for name, mapping in each.items()]}
        if self.inputs:
            body["written_in"] = str(self.out)
        return {"format_version": FORMAT_VERSION} | body

    def as_yaml(self, checksums: Iterable[tuple[str, str]] = ()) -> str:
        """The defaults are included, so that a later default changes nothing."""
        # The dumper quotes text such as no and 007, so that papermill also reads it as text.
        body = yaml.safe_dump(self.as_mapping(True), sort_keys=False, allow_unicode=True, width=1000)
        return _HEADER + body + "".join(f"{_CHECKSUM}{digest} {name!r}\n" for name, digest in checksums)

    @contextmanager
    def staged(self, by_notebook: bool = False) -> Iterator[Path]:
        """Give a folder to write the report in. If it replaces a different report, that one's settings are kept."""
        is_running_here = by_notebook and Path.cwd().resolve() == self.out
        inputs = [*self.inputs, *([self.out / "report.ipynb"] if is_running_here else [])]
        with staged(self.out, inputs, job="report", derived=["limma/results", "*/limma/results"]) as stage:
            yield stage
            notice = _keep_earlier(self.out, (stage / RECORD).read_text(encoding="utf-8"))
        print(notice, end="", file=sys.stderr)


def _keep_earlier(out: Path, record: str) -> str:
    """Save the settings of the report in `out` if they or its inputs differ, and say how to use them."""
    source = next((out / name for name in (RECORD, "analysis.yaml") if (out / name).is_file()), None)
    if not source or not (out / "report.html").exists():
        return ""
    old, new = _lines(source.read_text(encoding="utf-8", errors="replace")), _lines(record)
    if old == new:
        return ""
    kept = free_name(out / "analysis.yaml")
    kept.write_bytes(source.read_bytes())
    before, now = _checksums(old), _checksums(new)
    changed = " and ".join(name for name in before if name in now and now[name] != before[name])
    first = f"restore the earlier version of {changed}, and " if changed else ""
    command = f"voomkit report --config {quoted(kept)} --out {quoted(out / f'{kept.stem}-report')}"
    if f"format_version: {FORMAT_VERSION}" not in old:
        first = "as nearly as this version of voomkit can, "
        command += " --no-recentre"
    return (
        "This run replaced a different report, whose settings are kept. "
        f"To bring that report back, {first}run\n  {command}\n"
    )


def _lines(settings: str) -> list[str]:
    return [line for line in settings.splitlines() if not line.startswith("written_in:")]


def _checksums(lines: list[str]) -> dict[str, str]:
    return {line.split(" ", 3)[-1]: line for line in lines if line.startswith(_CHECKSUM)}


def read_plan(path: Path, flags: Mapping[str, Any] | None = None) -> Plan:
    try:
        with about(path):
            if path.stat().st_size > _MOST_BYTES:
                raise InputError("it is over 1 MB, too large to be a list of settings.")
            given = yaml.load(path.read_bytes(), _TextLoader)
            if not isinstance(given, dict):
                raise InputError('it must hold lines of the form key: value, such as design: "~ group".')
            # Two files of settings in one folder must not overwrite each other's results.
            out = given.get("out") or ("." if path.name == "analysis.yaml" else f"{path.stem}-report")
            return Plan.of(given | {"out": out}, path.resolve().parent, flags)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"Cannot read line {line} of {path} ({error.problem}); indent with spaces, and put contrasts, Windows "
            "paths and any text with a colon in single quotes."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} is not a YAML text file; save it as UTF-8.") from None


class _TextLoader(yaml.SafeLoader):
    """Leaves no, 007 and 2024-01-31 as typed, for each key to convert, and refuses a repeated key."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if twice := [key for position, key in enumerate(keys) if key in keys[:position]]:
            raise InputError(f"The key {twice[0]!r} is given twice; keep one.")
        return super().construct_mapping(node, deep)


def _entries(analyses: Any) -> dict[str, dict[str, Any]]:
    if analyses is None:
        return {"": {}}
    is_list = isinstance(analyses, list) and analyses
    if not is_list or not all(isinstance(one, dict) and one.get("name") for one in analyses):
        raise InputError("analyses must be a list, each item starting like '- name: first analysis'.")
    entries: dict[str, dict[str, Any]] = {}
    for one in analyses:
        if (name := text("name", one["name"])) in entries:
            raise InputError(f"Two analyses are called {name!r}; rename one.")
        entries[name] = {key: value for key, value in one.items() if key != "name"}
    return entries


def _layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge settings. A later key replaces an earlier one, and also any that conflict with it."""
    merged: dict[str, Any] = {}
    for layer in layers:
        displaced = {other for key in layer if layer[key] is not None for other in _RULES_OUT.get(key, ())}
        merged = {key: value for key, value in merged.items() if key not in displaced} | dict(layer)
    return merged


def _is_there(path: Path) -> bool:
    return path.exists() or _without_worksheet(path).exists() or any(iglob(str(path)))  # noqa: PTH207


def _without_worksheet(path: Path) -> Path:
    return path.parent / path.name.partition("#")[0]
