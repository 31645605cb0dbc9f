"""What notebooks/report.ipynb needs around the analysis: its parameters, its figures and its last step."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np
from IPython import get_ipython

import voomkit as vk
from voomkit.course.parameters import check_parameters
from voomkit.errors import require_choice
from voomkit.plots.picture import picture
from voomkit.plots.theme import description_of, spec_and_frames
from voomkit.plots.thinning import in_front
from voomkit.report.files.files import write_files
from voomkit.report.page.page import index_page, page
from voomkit.report.pictures import VEGA_LITE
from voomkit.report.run import Run, analyse, describe, read, read_design
from voomkit.report.settings.config import KEYS, OUT_VARIABLE, STAGE_VARIABLE, Plan
from voomkit.report.settings.settings import Settings
from voomkit.resources import can_draw
from voomkit.staging import needing_room, staged

__all__ = ["describe", "read", "read_design", "setup", "write"]

_SAMPLED, _SPOTS = 1000, 30  # points of a cloud, and cells a side for its outline


def setup(variables: Mapping[str, Any]) -> tuple[Plan, Settings]:
    """The plan in a notebook's parameters, and the analysis that it follows. From here on, charts show offline."""
    check_parameters()
    if shell := get_ipython():
        alt.data_transformers.disable_max_rows()
        shell.display_formatter.mimebundle_formatter.for_type(alt.TopLevelMixin, _shown)
    given = {name: variables.get(name) for name in KEYS}
    home = os.environ.get(OUT_VARIABLE) or (Path.cwd() if given["out"] == "." else None)
    plan = Plan.of(given, Path(home) if home else None)
    for settings in plan.analyses.values():
        vk.Options(**settings.model)  # a mistake in the last analysis need not wait for the first
    name = variables.get("follow") or next(iter(plan.analyses))
    require_choice("analysis to follow", name, plan.analyses)
    return plan, plan.analyses[name]


def write(plan: Plan, run: Run) -> None:
    """Write every file, or none. The plan's other analyses go through the same steps first."""
    with _stage(plan) as stage, needing_room(plan.out):
        runs = {}
        for name, settings in plan.analyses.items():
            if settings == run.settings:
                runs[name] = run
            else:
                print(f"Going on to {name}", flush=True)
                runs[name] = analyse(settings, read(settings))
                print(runs[name])
            folder = stage / plan.folders[name]
            folder.mkdir(exist_ok=True)
            print(f"Writing the tables and the page{name and f' for {name}'}", flush=True)
            write_files(runs[name], folder)
            _write_text(folder / "report.html", page(runs[name]))
            _write_text(
                folder / "analysis.yaml", Plan({"": settings}, plan.out / plan.folders[name]).as_yaml()
            )
        if "" not in runs:
            _write_text(stage / "report.html", index_page(runs, plan.folders))
            _write_text(stage / "analysis.yaml", plan.as_yaml())


def _stage(plan: Plan) -> AbstractContextManager[Path]:
    if given := os.environ.get(STAGE_VARIABLE):
        return nullcontext(Path(given))
    return staged(plan.out, [*plan.inputs, plan.out / "report.ipynb"], job="report")  # it may be running


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def _shown(chart: Any) -> tuple[dict, dict]:
    """A picture or, for the command or the browser to draw, a specification."""
    in_command = STAGE_VARIABLE in os.environ
    spec = _sketch(chart) if in_command else chart.to_dict(validate=False)
    if can_draw() and not in_command:
        return picture(spec)
    hint = "" if can_draw() else " (JupyterLab draws it once you trust the notebook.)"
    return {VEGA_LITE: spec, "text/plain": description_of(spec) + hint}, {}


def _sketch(chart: Any) -> dict:
    """Quick to draw: a dense cloud keeps its outline, and an even sample of the rest."""
    spec, frames = spec_and_frames(chart)
    for view in spec.get("layer", []):
        match view:
            case {"mark": {"type": "circle"}, "data": {"name": name}, "encoding": {"x": x, "y": y}}:
                if step := len(frame := frames[name]) // _SAMPLED:
                    outline = in_front(frame[x["field"]][::-1], frame[y["field"]][::-1], _SPOTS)[::-1]
                    frames[name] = frame[outline | (np.arange(len(frame)) % step == 0)]
    texts = {name: frame.to_json(orient="records", double_precision=15) for name, frame in frames.items()}
    return spec | {"datasets": texts}
