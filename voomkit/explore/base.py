"""Controls wired to a function that draws, and the widget that shows its chart."""

import json
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import anywidget
import ipywidgets
import pandas as pd
import traitlets
import vl_convert
from altair.utils.schemapi import debug_mode
from IPython.display import display

from voomkit.plots.files import picture
from voomkit.plots.theme import beside, described, description_of, spec_and_frames, views

PAINTER = Path(__file__).with_name("painter.js")
View = Callable[..., tuple[Any, str]]

STILL = "(run the notebook to move the controls)"
FAILED = "This setting failed, so the chart is out of date."
# JupyterLab shows the widget while its kernel lives, and otherwise the picture before it.
_LIVE = ".voomkit-explorer:not(.jupyter-widgets-disconnected)"
_LIVE_OR_STILL = f"""<style class="voomkit-switch">
.jp-OutputArea-child:has(+ .jp-OutputArea-child {_LIVE}),
.jp-OutputArea-child:has(+ .jp-OutputArea-child .voomkit-switch):not(:has({_LIVE})),
.jp-OutputArea-child:has(.voomkit-switch) {{ display: none; }}
</style>"""


def scene_of(chart: Any, readout: str, pack: Callable[[pd.Series], Any]) -> dict[str, Any]:
    """The message that painter.js draws: a chart, its readout, and its data with each column encoded by `pack`."""
    with debug_mode(False):
        spec, frames = spec_and_frames(chart)
    description = description_of(spec)
    for view in views(spec):  # a description may change at each move, and a new specification is slow to draw
        view.pop("description", None)
    tables = {name: {str(c): pack(column) for c, column in frame.items()} for name, frame in frames.items()}
    return {"spec": json.dumps(spec), "tables": tables, "readout": readout, "description": description}


@cache
def _script() -> str:
    parts = (PAINTER, PAINTER.with_name("live_chart.js"))
    return vl_convert.javascript_bundle("".join(path.read_text(encoding="utf-8") for path in parts))


class LiveChart(anywidget.AnyWidget):
    """A chart under a line of text. Both travel in one message, so the text always describes the chart."""

    _css = """
    .voomkit-explorer .widget-readout { min-width: 110px; text-align: left; }
    .voomkit-chart { overflow-x: auto; }
    .voomkit-readout {
        font-size: 16px; line-height: 1.4; min-height: 2.8em; margin: 6px 2px; white-space: pre-line;
        font-variant-numeric: tabular-nums; color: var(--jp-content-font-color1);
    }
    """
    scene = traitlets.Dict().tag(sync=True)

    def __init__(self) -> None:
        self._esm = _script()
        super().__init__()


def _packed(column: pd.Series) -> dict[str, Any]:
    numeric = column.dtype.kind in "fiu"
    content = column.to_numpy("<f8").tobytes() if numeric else column.to_json(orient="values").encode()
    return {"numeric": numeric, "bytes": content}


class Entry(NamedTuple):
    """One position of a long slider: the names that select it, and how its chart differs from the first."""

    names: Sequence[str]
    columns: Mapping[str, Any]  # the new values of these columns, in whichever of the chart's tables has them
    readout: str
    description: str


def slider(
    label: str, values: Iterable[float], value: float, show: str | Callable[[Any], str] = "{:g}"
) -> ipywidgets.SelectionSlider:
    """A slider over any numbers, even or not, starting at `value`. `show` formats one for the reader."""
    ordered = sorted({*(step for step in values if not math.isclose(step, value)), value})
    describe = show.format if isinstance(show, str) else show
    labels = [describe(step) for step in ordered]
    # ipywidgets finds an option by its label, so of those that read alike keep the starting value.
    options = dict(zip(labels, ordered)) | {describe(value): value}
    return ipywidgets.SelectionSlider(description=label, options=list(options.items()), value=value)


def panels(*charts: Any, width: int = 310) -> Any:
    """Charts side by side, narrow enough for JupyterLab on a laptop with its file browser open."""
    return beside(*charts, width=width)


def percent(fraction: float) -> str:
    """A label for a slider, with no more digits than it needs."""
    return f"{100 * fraction:g}%"


def listed(values: pd.Series, style: str = "{:.3f}") -> str:
    """Named numbers for a readout, as in "voom 0.950; t-test 0.912"."""
    return "; ".join(f"{name} {style.format(value)}" for name, value in values.items())


def choice(label: str, options: Iterable[Any], value: Any = None) -> ipywidgets.Dropdown:
    """A menu of options, or of (label, option) pairs. It starts at `value`, or at the first."""
    start = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(description=label, options=list(options), **start)


class Explorer(ipywidgets.VBox):
    """Calls `view(**values of the controls)` whenever one moves, and shows the chart and text it returns.

    `description` says what the chart shows, for a reader who cannot see it. Without it, the chart's own is used.
    Repainting is fastest when only the chart's data change: keep titles and axis limits fixed.
    A saved notebook holds a still picture of the starting position.

    An exported page holds a frame for each setting. Where a slider walks through thousands of genes, that
    would take too long: set `entries` to a function that gives an `Entry` for each of its positions.
    """

    entries: Callable[[], Iterable[Entry]] | None = None

    def __init__(self, view: View, description: str = "", /, **controls: Any) -> None:
        self.view, self._description, self.controls = view, description, controls
        self._screen = LiveChart()
        self._draw()
        for control in controls.values():
            control.style.description_width = "190px"
            control.layout.width = "620px"
            control.layout.max_width = "98%"
            control.observe(self._moved, "value")
        super().__init__([*controls.values(), self._screen])
        self.add_class("voomkit-explorer")

    def move(self, **values: Any) -> str:
        """Set controls by name, as a reader would, and return the readout."""
        for name, value in values.items():
            self.controls[name].value = value
        return self.readout

    def at(self, values: Mapping[str, Any]) -> tuple[Any, str]:
        """The chart and the readout for these values of the controls."""
        with debug_mode(False):  # checking each part of a chart against the schema takes longer than drawing
            chart, readout = self.view(**values)
        return described(chart, self._description) if self._description else chart, readout

    def _draw(self) -> None:
        self.chart, self.readout = self.at({name: control.value for name, control in self.controls.items()})
        self._screen.scene = scene_of(self.chart, self.readout, _packed)

    def _moved(self, _: Any) -> None:
        try:
            self._draw()
        except Exception as error:  # Jupyter would only log it, and leave the old numbers standing
            self._screen.scene = self._screen.scene | {"readout": f"{FAILED} {error}"}
            raise

    def still(self) -> tuple[dict, dict]:
        """Display data and metadata for a picture of the chart, under the settings and the readout."""
        settings = "; ".join(f"{c.description}: {_shown(c)}" for c in self.controls.values())
        lines = [f"{settings} {STILL}", *self.readout.splitlines()]
        data, metadata = picture(self.chart, [part for line in lines for part in textwrap.wrap(line, 100)])
        return data | {"text/plain": "\n".join([data["text/plain"], *lines])}, metadata

    def _ipython_display_(self) -> None:
        """Show the picture, the widget, and a style that hides one of them. A widget alone needs a live kernel."""
        data, metadata = self.still()
        display(data, metadata=metadata, raw=True)
        widget = "application/vnd.jupyter.widget-view+json"
        display({widget: self._repr_mimebundle_()[widget], "text/html": ""}, raw=True)
        display({"text/html": _LIVE_OR_STILL}, raw=True)


def steps(control: Any) -> list[tuple[str, Any]]:
    """The label and value of each position of a control. A text box has only the one that it is in."""
    if hasattr(control, "index"):
        options = control.options.items() if isinstance(control.options, Mapping) else control.options
        paired = all(isinstance(option, list | tuple) and len(option) == 2 for option in options)
        return [(str(option[0]), option[1]) if paired else (str(option), option) for option in options]
    if isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider):
        count = math.floor((control.max - control.min) / control.step + 1e-9) + 1
        values = {round(control.min + n * control.step, 10) for n in range(count)} | {control.value}
        return [(f"{value:.10g}", value) for value in sorted(values)]
    if isinstance(control.value, bool):
        return [("no", False), ("yes", True)]
    return [(str(control.value), control.value)]


def _shown(control: Any) -> Any:
    """The label of a control's position. `control.label` is empty until a slider leaves its first option."""
    return steps(control)[control.index][0] if hasattr(control, "index") else control.value
