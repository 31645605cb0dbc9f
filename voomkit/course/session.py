"""How a lesson's kernel shows things."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

import altair as alt
import anywidget
import ipywidgets
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from voomkit.plots.picture import picture

Item = TypeVar("Item")


class _FoldedSolutions(anywidget.AnyWidget):
    """JupyterLab unfolds a cell's output when it runs. Hide a solution's until its code is unfolded.

    The widget is never shown: it only carries the style. jupyterlab-deck's helper marks cells with their tags.
    """

    _esm = "export default {};"
    _css = """
    .jp-Cell[data-jpf-cell-tags*=",solution,"]:has(.jp-InputPlaceholder) .jp-Cell-outputWrapper { display: none; }
    """


def setup() -> None:
    """Draw charts without the network, and print numbers to four significant digits."""
    alt.renderers.register("voomkit", _render)
    alt.renderers.enable("voomkit")
    alt.data_transformers.disable_max_rows()  # for the student's own charts
    pd.set_option("display.float_format", _rounded, "display.width", 110, "display.max_columns", 20)
    np.set_printoptions(formatter={"float_kind": _rounded}, legacy="1.25", linewidth=110)
    if shell := get_ipython():
        _FoldedSolutions()
        plain = shell.display_formatter.formatters["text/plain"]
        for kind in (float, np.float64):
            plain.for_type(kind, lambda number, printer, _: printer.text(_rounded(number)))


def progress(items: Collection[Item], label: str = "Working") -> Iterator[Item]:
    """Loop over `items` with a progress bar. A saved notebook keeps only the label."""
    bar = ipywidgets.IntProgress(max=len(items), description=label, style={"description_width": "initial"})
    bar.layout.width = "500px"
    if get_ipython():
        display(bar._repr_mimebundle_() | {"text/plain": f"{label}: {len(items):,} steps"}, raw=True)
    for done, item in enumerate(items, 1):
        yield item
        bar.value = done
    bar.bar_style = "success"


def _render(spec: dict, **_: Any) -> tuple[dict, dict]:
    data, metadata = picture(spec)
    return data | {"text/plain": "<chart>"}, metadata


def _rounded(number: Any) -> str:
    return f"{number:.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
