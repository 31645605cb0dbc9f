"""One look for every chart, applied chart by chart: colour-blind-safe, and legible on a projector."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import debug_mode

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


def themed(chart: Any) -> Any:
    """A copy of `chart` in voomkit's theme, free of Altair's row limit. Encodings must state their types."""
    finished = _with_tables(chart)
    finished.config = _CONFIG
    return finished


def overlay(*charts: Any) -> alt.LayerChart:
    """Layer charts, themed or not. Altair's `+`, `|` and `&` refuse a chart that has a theme."""
    return themed(alt.layer(*map(_bare, charts)))


def beside(*charts: Any, width: int | None = HALF_WIDTH) -> alt.HConcatChart:
    """Charts side by side, each with its own colours and legend. `width=None` keeps their widths."""
    panels = [_bare(chart).properties(width=width) if width else _bare(chart) for chart in charts]
    return themed(alt.hconcat(*panels, spacing=30).resolve_scale(color="independent"))


def above(*charts: Any) -> alt.VConcatChart:
    """Charts one above another, each with its own colours and legend."""
    return themed(alt.vconcat(*map(_bare, charts), spacing=25).resolve_scale(color="independent"))


def rule(x: float | None = None, y: float | None = None, **style: Any) -> alt.Chart:
    """A dashed line across a chart at `x` or at `y`."""
    channel, value = ("x", x) if y is None else ("y", y)
    line = alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(**{"strokeDash": [6, 4], **style})
    return line.encode(**{channel: "at:Q"})


def spec_and_frames(chart: Any) -> tuple[dict, dict[str, pd.DataFrame]]:
    """The Vega-Lite specification without its data, and the frames that it names, in order of use."""
    frames: dict[str, pd.DataFrame] = {}
    return themed(chart).to_dict(validate=False, context={"frames": frames}), frames


class _Table(alt.Data):
    """A frame that stays one until the chart is written, and so never meets Altair's global row limit."""

    def __init__(self, frame: pd.DataFrame) -> None:
        with debug_mode(False):
            super().__init__(frame=frame)

    def to_dict(self, *_: Any, context: dict | None = None, **__: Any) -> dict:
        context = {} if context is None else context
        frame = self._kwds["frame"]
        # Altair shares `datasets` among a chart's parts, and appends it after validating the rest.
        known = context["frames"] if "frames" in context else context.setdefault("datasets", {})
        content = frame if "frames" in context else _records(frame)
        same = (name for name, other in known.items() if other is frame or _equal_lists(other, content))
        name = next(same, f"table_{len(known)}")
        known[name] = content
        return {"name": name}


def _equal_lists(first: Any, second: Any) -> bool:
    return isinstance(first, list) and first == second


def _records(frame: pd.DataFrame) -> list[dict]:
    """JSON has no NaN or infinity; Vega leaves out a null."""
    columns = [
        column.astype(object).where(column.notna() & ~column.isin([np.inf, -np.inf]), None).tolist()
        for _, column in frame.items()
    ]
    return [dict(zip(map(str, frame.columns), row)) for row in zip(*columns)]


def _with_tables(chart: Any) -> Any:
    chart = chart.copy(deep=False)
    parts = chart._kwds
    if isinstance(parts.get("data"), pd.DataFrame):
        parts["data"] = _Table(parts["data"])
    for name in ("layer", "hconcat", "vconcat", "concat"):
        if isinstance(parts.get(name), list):
            parts[name] = [_with_tables(part) for part in parts[name]]
    if isinstance(parts.get("spec"), alt.SchemaBase):
        parts["spec"] = _with_tables(parts["spec"])
    return chart


def _bare(chart: Any) -> Any:
    chart = chart.copy(deep=False)
    chart.config = alt.Undefined
    return chart
