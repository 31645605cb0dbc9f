"""One look for every chart, applied chart by chart: colour-blind-safe, and legible on a projector."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.plots.parts import changed, specification, with_tables

# Okabe and Ito's palette
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
GREY = "#A6A6A6"
PALETTE = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW]

WIDTH, HEIGHT = 560, 320
HALF_WIDTH = 340  # two such panels fit side by side in a notebook

_INK = "#222222"
_CONFIG = {
    "font": "Arial, Helvetica, Liberation Sans, sans-serif",
    "background": "white",
    "aria": False,  # a label for each of 20,000 marks is slow, and Vega builds it as code from the titles
    "view": {"continuousWidth": WIDTH, "continuousHeight": HEIGHT, "stroke": None},
    "title": {"fontSize": 17, "subtitleFontSize": 14, "anchor": "start", "frame": "group", "color": _INK},
    "axis": {
        "labelFontSize": 14,
        "titleFontSize": 15,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "labelColor": _INK,
        "titleColor": _INK,
        "gridColor": "#ECECEC",
    },
    "axisQuantitative": {"tickCount": 6},
    "legend": {
        "labelFontSize": 14,
        "titleFontSize": 14,
        "labelLimit": 320,
        "symbolSize": 130,
        "symbolOpacity": 1,
        "symbolStrokeWidth": 3,
    },
    "header": {"labelFontSize": 15, "titleFontSize": 15},
    "range": {"category": PALETTE, "heatmap": {"scheme": "viridis"}, "ramp": {"scheme": "viridis"}},
    "mark": {"color": BLUE},
    "line": {"strokeWidth": 3},
    "rule": {"color": _INK, "strokeWidth": 1.5},
    "text": {"color": _INK, "fontSize": 14},
}
_LAYERS = alt.layer()
_ROW = alt.hconcat(spacing=30).resolve_scale(color="independent", strokeDash="independent")
_COLUMN = alt.vconcat(spacing=25).resolve_scale(color="independent", strokeDash="independent")


def themed(chart: Any) -> Any:
    """A copy of `chart` in voomkit's theme, free of Altair's row limit. Encodings must state their types."""
    return changed(with_tables(chart), config=_CONFIG)


def overlay(*charts: Any) -> alt.LayerChart:
    """Layer charts, themed or not. Altair's `+`, `|` and `&` refuse a chart that has a theme."""
    sides = ("width", "height")
    size = {side: c[side] for c in charts[::-1] for side in sides if c._get(side) is not alt.Undefined}
    layers = [_bare(chart, **dict.fromkeys(sides, alt.Undefined)) for chart in charts]
    return themed(changed(_LAYERS, layer=layers, **size))


def beside(*charts: Any, width: int | None = HALF_WIDTH) -> alt.HConcatChart:
    """Charts side by side, each with its own colours and legend. `width=None` keeps their widths."""
    return themed(changed(_ROW, hconcat=[_bare(c, width=width) if width else _bare(c) for c in charts]))


def above(*charts: Any) -> alt.VConcatChart:
    """Charts one above another, each with its own colours and legend."""
    return themed(changed(_COLUMN, vconcat=[_bare(chart) for chart in charts]))


def rule(x: float | None = None, y: float | None = None, **style: Any) -> alt.Chart:
    """A dashed line across a chart at `x` or at `y`."""
    channel, value = ("x", x) if y is None else ("y", y)
    line = alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(**{"strokeDash": [6, 4], **style})
    return line.encode(**{channel: "at:Q"})


def diagonal(low: float, high: float) -> alt.Chart:
    """The dashed line y = x, in enough steps to bend when only one axis is logarithmic."""
    equal = np.linspace(low, high, 30)
    line = alt.Chart(pd.DataFrame({"x": equal, "y": equal}))
    return line.mark_line(color=_INK, strokeDash=[6, 4], strokeWidth=1.5, clip=True).encode(x="x:Q", y="y:Q")


def spec_and_frames(chart: Any) -> tuple[dict, dict[str, pd.DataFrame]]:
    """The Vega-Lite specification without its data, and the frames that it names, in order of use."""
    frames: dict[str, pd.DataFrame] = {}
    return specification(themed(chart), {"frames": frames}), frames


def _bare(chart: Any, **properties: Any) -> Any:
    return changed(chart, config=alt.Undefined, **properties)
