"""What notebooks/report.ipynb needs around the analysis: its parameters, its figures and its last step."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np
from IPython import get_ipython

from voomkit import analyze
from voomkit.analysis.subsets import NO_LEVEL, for_each_level
from voomkit.course import check_parameters
from voomkit.errors import require_choice, spelled_as_flags
from voomkit.plots.files import picture
from voomkit.plots.labels import in_front
from voomkit.plots.theme import description_of, spec_and_frames
from voomkit.report import run as runs
from voomkit.report.files import write_files, write_overview
from voomkit.report.kernel import VEGA_LITE
from voomkit.report.page.page import index_page, page
from voomkit.report.run import Run, arguments, describe, read_design
from voomkit.report.settings import Settings
from voomkit.report.settings.config import KEYS, RECORD, STAGE_VARIABLE, Plan
from voomkit.report.settings.names import file_names
from voomkit.resources import can_draw
from voomkit.staging import writing_to

__all__ = ["arguments", "describe", "read", "read_design", "setup", "write"]

_SAMPLED = 1000  # points that are drawn of a dense scatter plot
_SPOTS = 30  # squares along each axis; one point is also drawn in each, so that outliers are not lost
_STAGE = os.environ.get(STAGE_VARIABLE)  # set when the command runs the notebook
_SESSION = ExitStack()  # never closed, as it lasts for all the cells


def setup(variables: Mapping[str, Any]) -> tuple[Plan, Settings]:
    """The plan in a notebook's parameters, and the analysis that it follows. From here on, charts show offline."""
    check_parameters()
    if shell := get_ipython():
        alt.data_transformers.disable_max_rows()
        shell.display_formatter.mimebundle_formatter.for_type(alt.TopLevelMixin, _shown)
    given = {name: variables.get(name) for name in KEYS}
    home = Path.cwd() if given["out"] == "." else None
    if _STAGE:
        _SESSION.enter_context(spelled_as_flags())
        home = Path(given["written_in"] or ".").absolute()
    plan = Plan.of(given, home)
    name = variables.get("follow") or next(iter(plan.analyses))
    require_choice("analysis to follow", name, plan.analyses)
    settings = plan.analyses[name]
    return plan, _first_level(settings) if settings.by else settings


def read(settings: Settings) -> Any:
    data = runs.read(settings)
    for note in data.notes:
        if note.kind in ("summed", "excluded"):  # these explain why a column or a sample is gone
            print(note)
    print(f"Analysing {len(data.genes):,} genes in {len(data.samples):,} samples", flush=True)
    return data


def write(plan: Plan, run: Run) -> None:
    """Write every file, or none. The plan's other analyses and levels go through the same steps first."""
    done, failed = _all_runs(plan, run)
    is_single = "" in done
    folders = {"": ""} if is_single else file_names(done, "analysis")
    print("Writing the tables and the page", flush=True)
    with (
        nullcontext(Path(_STAGE)) if _STAGE else plan.staged(by_notebook=True) as stage,
        writing_to(plan.out, only_if_full=True),
    ):
        for name, each in done.items():
            folder = stage / folders[name]
            folder.mkdir(exist_ok=True)
            write_files(each, folder)
            _write_text(folder / "report.html", page(each))
            own = Plan({"": each.settings}, plan.out / folders[name])
            _write_text(folder / "analysis.yaml", own.as_yaml(each.checksums))
        if not is_single:
            by = str(plan.analyses[""].by) if "" in plan.analyses else ""
            write_overview(done, folders, stage, by)
            _write_text(stage / "report.html", index_page(done, folders, failed, by))
            analyses = plan.analyses | {name: done[name].settings for name in done if name in plan.analyses}
            checksums = dict.fromkeys(pair for each in done.values() for pair in each.checksums)
            _write_text(stage / "analysis.yaml", replace(plan, analyses=analyses).as_yaml(checksums))
        shutil.copyfile(stage / "analysis.yaml", stage / RECORD)


def _all_runs(plan: Plan, followed: Run) -> tuple[dict[str, Run], dict[str, str]]:
    """A run for each analysis or level, and why any level has none."""

    def run_of(settings: Settings, condition: str | None = None) -> Run:
        settings = settings.of_level(condition) if condition else settings
        if settings.translated(followed.result.words) == followed.settings:
            return followed
        print(f"Going on to {settings.title}", flush=True)
        run = runs.analyse(settings, read(settings))
        print(run)
        return run

    done: dict[str, Run] = {}
    failed: dict[str, str] = {}
    for name, settings in plan.analyses.items():
        if not settings.by:
            done[name] = run_of(settings)
            continue
        levels, reasons = for_each_level(runs.read(settings), settings.by, partial(run_of, settings))
        left_out = next(iter(levels.values())).left_out
        for level in reasons.keys() - {NO_LEVEL}:
            reasons[level] = runs.shareable_reason(settings.of_level(f"{settings.by}={level}"), left_out)
        prefix = name and f"{name}: "
        done |= {prefix + level: run for level, run in levels.items()}
        failed |= {prefix + level: reason for level, reason in reasons.items()}
    for name, reason in failed.items():
        print(f"Warning: {name} was not analysed. {reason}")
    return done, failed


def _first_level(settings: Settings) -> Settings:
    """The first level that can be analysed."""
    found: list[Settings] = []

    def attempt(condition: str) -> None:
        if not found:
            level = settings.of_level(condition)
            analyze(runs.read(level), **arguments(replace(level, gene_sets=None)))
            found.append(level)

    for_each_level(runs.read(settings), str(settings.by), attempt)
    return found[0]


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def _shown(chart: Any) -> tuple[dict, dict]:
    """A chart as a picture or, if the command or the browser is to draw it, as a specification."""
    spec = _sketch(chart) if _STAGE else chart.to_dict(validate=False)
    if can_draw() and not _STAGE:
        return picture(spec)
    hint = "" if can_draw() else " (JupyterLab draws it once you trust the notebook.)"
    return {VEGA_LITE: spec, "text/plain": description_of(spec) + hint}, {}


def _sketch(chart: Any) -> dict:
    """A specification that is quick to draw, in which dense scatter plots are thinned."""
    spec, frames = spec_and_frames(chart)
    for view in spec.get("layer", []):
        match view:
            case {"mark": {"type": "circle"}, "data": {"name": name}, "encoding": {"x": x, "y": y}}:
                if step := len(frame := frames[name]) // _SAMPLED:
                    outline = in_front(frame[x["field"]][::-1], frame[y["field"]][::-1], _SPOTS)[::-1]
                    frames[name] = frame[outline | (np.arange(len(frame)) % step == 0)]
    texts = {name: frame.to_json(orient="records", double_precision=15) for name, frame in frames.items()}
    return spec | {"datasets": texts}
