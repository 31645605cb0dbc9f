"""One look for every chart, applied chart by chart: colour-blind-safe, and legible on a projector."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from math import dist
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import require_choice
from voomkit.plots.parts import COMPOUND, changed, given, specification, with_tables

# Okabe and Ito's palette
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
GREY = "#A6A6A6"
PALETTE = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW]
MANY_COLOURS = [*PALETTE, "#882255", "#999933", "#332288", "#44AA99", "#8C510A", "#777777"]
MANY_COLOURS += ["#AA4499", "#117733", "#FFAABB", "#BBCC33", "#AAAAFF", "#EE3377"]
_ALIKE = 65  # a distance in RGB, just under that between the palette's closest colours

# What a colour means, throughout the course
CONTROL, TREATED = BLUE, VERMILION
DOWN, UP = BLUE, VERMILION
NOT_HIT, HIT = GREY, VERMILION
TRUE, FALSE = GREEN, ORANGE  # against a known truth: changed and unchanged genes, true and false hits
ORDINARY, MODERATED = PURPLE, BLUE
FEMALE, MALE = DOWN, UP  # as in the contrast male - female
METHODS = {
    "t-test": ORDINARY,
    "limma, no trend": SKY,
    "no weights": SKY,
    "limma-trend": GREEN,
    "voom": BLACK,
    "plain voom": BLACK,
    "voom, sample removed": GREY,
    "edgeR exact (stored)": BLUE,
    "edgeR QL (stored)": ORANGE,
    "DESeq2 (stored)": VERMILION,
    # There are more methods than colours in the palette, so the last four are from Paul Tol's.
    "voom_lm_fit": "#AA4499",
    "sample weights": "#999933",
    "voom + sample weights": "#882255",
    "voom + group weights": "#44AA99",
}
_MEANINGS = {name.lower(): colour for name, colour in METHODS.items()} | {
    name: colour
    for names, colour in [
        (("control", "untreated", "untrt"), CONTROL),
        (("treated", "trt"), TREATED),
        (("down",), DOWN),
        (("up",), UP),
        (("not a hit", "not significant"), NOT_HIT),
        (("hit", "significant"), HIT),
        (("true hits", "changed"), TRUE),
        (("false hits", "unchanged"), FALSE),
        (("ordinary", "ordinary t"), ORDINARY),
        (("moderated", "moderated t"), MODERATED),
        (("oracle", "simulated"), BLACK),
        (("female", "women"), FEMALE),
        (("male", "men"), MALE),
    ]
    for name in names
}
UNDESCRIBED = "Chart of"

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
_LEGENDS = ["color", "shape", "size", "stroke", "strokeDash"]
_OWN_LEGENDS: dict[str, Any] = dict.fromkeys(_LEGENDS, "independent")
_POSITIONS = {"x": alt.X, "y": alt.Y, "x2": alt.X2, "y2": alt.Y2}
_ROW = alt.hconcat(spacing=30).resolve_scale(**_OWN_LEGENDS)
_COLUMN = alt.vconcat(spacing=25).resolve_scale(**_OWN_LEGENDS)


def themed(chart: Any) -> Any:
    """A copy of `chart` in voomkit's theme, free of Altair's row limit. Its encodings must state their types."""
    return changed(with_tables(chart), config=_CONFIG)


def colours(levels: Iterable[Any]) -> dict[str, str]:
    """A colour for each level: its own if the name has a meaning in the course, or else the next free one."""
    chosen: dict[str, str] = {}
    names = list(dict.fromkeys(map(str, levels)))
    for name in names:
        if (colour := _MEANINGS.get(name.lower())) and colour not in chosen.values():
            chosen[name] = colour
    free = cycle([colour for colour in MANY_COLOURS if colour not in chosen.values()])
    return {name: chosen.get(name) or next(free) for name in names}


def rgb(colour: Any) -> tuple[int, ...]:
    """The red, green and blue of a colour, which is given by its name or as #RRGGBB."""
    from PIL import ImageColor

    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", str(colour)):
        require_choice("colour", str(colour).lower(), ["#D55E00", *ImageColor.colormap])
    return ImageColor.getrgb(colour)


def recoloured(usual: Mapping[str, str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each group's chosen colour, or else its usual one. If that looks like a chosen one, it gets a free one."""

    def is_like(colour: str, others: Iterable[str]) -> bool:
        return any(dist(rgb(colour), rgb(other)) < _ALIKE for other in others)

    own = {group: chosen.get(group, colour) for group, colour in usual.items()}
    taken = [chosen[group] for group in usual if group in chosen]
    for group, colour in usual.items():
        if group not in chosen and is_like(colour, taken):
            own[group] = next((free for free in MANY_COLOURS if not is_like(free, own.values())), colour)
    return own


def slant(levels: list[str], width: float) -> int:
    """The angle for the labels of an axis that is `width` pixels long: horizontal, if they fit."""
    return 0 if 8 * len(levels) * max(len(str(level)) for level in levels) <= width else -40


def described(chart: Any, text: str) -> Any:
    """A copy of `chart` with a text alternative: what it shows, for a reader who cannot see it."""
    return changed(chart, description=text or alt.Undefined)


def description_of(spec: dict) -> str:
    """A specification's text alternative: its own, those of its parts, or failing both, its titles."""
    if text := " ".join(dict.fromkeys(_descriptions(spec))):
        return text
    return f"{UNDESCRIBED} {', '.join(dict.fromkeys(_titles(spec))) or 'data'}."


def _descriptions(view: dict) -> list[str]:
    if "description" in view:
        return [view["description"]]
    return [text for part in _parts(view) for text in _descriptions(part)]


def views(spec: dict) -> Iterator[dict]:
    """A specification, and every panel and layer within it."""
    yield spec
    for part in _parts(spec):
        yield from views(part)


def _titles(spec: dict) -> Iterator[str]:
    for view in views(spec):
        encoding = view.get("encoding", {})
        for part in (view, encoding.get("y", {}), encoding.get("x", {})):
            if isinstance(title := part.get("title"), str) and title:
                yield title


def _parts(view: dict) -> list[dict]:
    return [view["spec"]] if "spec" in view else [part for name in COMPOUND for part in view.get(name, [])]


def overlay(*charts: Any) -> alt.LayerChart:
    """Layer charts, themed or not. Altair's `+`, `|` and `&` refuse a chart that has a theme."""
    sides = ("width", "height")
    size = {side: c[side] for c in charts[::-1] for side in sides if given(c, side) is not None}
    layers = [_bare(chart, **dict.fromkeys(sides, alt.Undefined)) for chart in charts]
    return themed(changed(_LAYERS, layer=layers, **size))


def beside(*charts: Any, width: int | None = HALF_WIDTH) -> alt.HConcatChart:
    """Charts side by side, each with its own colours and legend. `width=None` keeps their widths."""
    return themed(changed(_ROW, hconcat=[_bare(c, width=width) if width else _bare(c) for c in charts]))


def above(*charts: Any) -> alt.VConcatChart:
    """Charts one above another, each with its own colours and legend."""
    return themed(changed(_COLUMN, vconcat=[_bare(chart) for chart in charts]))


def layer(frame: pd.DataFrame) -> alt.Chart:
    """A chart with no mark yet, to `overlay` on another that sets the titles and limits of the axes.

    Whichever of the columns x, y, x2 and y2 the frame has give the positions.
    """
    channels = [channel(f"{name}:Q") for name, channel in _POSITIONS.items() if name in frame]
    return alt.Chart(frame).encode(*channels)


def rule(x: float | None = None, y: float | None = None, **style: Any) -> alt.Chart:
    """A dashed line across a chart at `x` or at `y`."""
    channel, value = (alt.X, x) if y is None else (alt.Y, y)
    line = alt.Chart(pd.DataFrame({"at": [value]})).mark_rule(**{"strokeDash": [6, 4], **style})
    return line.encode(channel("at:Q"))  # Altair takes a hundred times as long over a bare string


def diagonal(low: float, high: float) -> alt.Chart:
    """The dashed line y = x, in enough steps to bend when only one axis is logarithmic."""
    equal = np.linspace(low, high, 30)
    line = layer(pd.DataFrame({"x": equal, "y": equal}))
    return line.mark_line(color=_INK, strokeDash=[6, 4], strokeWidth=1.5, clip=True)


def spec_and_frames(chart: Any) -> tuple[dict, dict[str, pd.DataFrame]]:
    """The Vega-Lite specification without its data, and the frames that it names, in order of use."""
    frames: dict[str, pd.DataFrame] = {}
    return specification(themed(chart), {"frames": frames}), frames


def _bare(chart: Any, **properties: Any) -> Any:
    """A copy without its theme, which only the outermost chart may have."""
    return changed(chart, config=alt.Undefined, **properties)
