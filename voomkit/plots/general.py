"""Plain charts of any table. A column's name is its axis title, unless `x_title` or `y_title` is given."""

from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.errors import InputError, require_choice
from voomkit.plots.parts import changed
from voomkit.plots.theme import BLACK, GREY, HALF_WIDTH, SKY, colours, described, layer, overlay, themed

Limits = tuple[float, float] | None
# The size and opacity of points, by their number.
_POINT_STYLES = {100: (110, 0.85), 2000: (35, 0.6), np.inf: (10, 0.4)}


def scatter(frame: pd.DataFrame, x: str, y: str, color: str | None = None, **options: Any) -> alt.Chart:
    """A point for each row. The `options` are those of `xy`."""
    size, opacity = next(style for most, style in _POINT_STYLES.items() if len(frame) <= most)
    return themed(xy(frame, x, y, color, **options).mark_circle(size=size, opacity=opacity, clip=True))


def lines(frame: pd.DataFrame, x: str, y: str, color: str | None = None, **options: Any) -> alt.Chart:
    """A line for each level of `color`. The `options` are those of `xy`."""
    return themed(xy(frame, x, y, color, **options).mark_line(clip=True))


def cloud(genes: pd.DataFrame, x: str, y: str, size: float = 10, **options: Any) -> alt.Chart:
    """A small grey point for each gene, as the background of a curve or of chosen genes."""
    return xy(genes.round(3), x, y, **options).mark_circle(size=size, opacity=0.4, color="#8C8C8C", clip=True)


def strip(
    frame: pd.DataFrame,
    x: str,
    y: str,
    color: str | None = None,
    title: str = "",
    y_limits: Limits = None,
    *,
    colors: dict[str, str] | None = None,
    description: str = "",
) -> alt.LayerChart:
    """The values of `y` in each level of `x` (and of `color`), spread sideways, with a bar at their mean."""
    points = _columns(frame, place=x, y=y, group=color or x).astype({"place": str, "group": str})
    places, groups = list(points["place"].unique()), list(points["group"].unique())
    points = in_lanes(points, groups if color else [], room=0.6 * HALF_WIDTH / len(places), widest=70)
    means = points.groupby(["place", "group", "lane", "bar"], sort=False).mean().reset_index()
    across = alt.X("place:N", title=x).scale(domain=places, padding=0.5).axis(labelAngle=0)
    up = alt.Y("y:Q", title=y, **_axis(y_limits))
    dots = alt.Chart(points, title=title, width=HALF_WIDTH)
    dots = dots.mark_circle(size=90, opacity=0.85, clip=True, xOffset=alt.ExprRef("datum.offset"))
    dots = dots.encode(across, up, colour("group", colors or groups, legend=bool(color)))
    return described(overlay(dots, mean_bars(alt.Chart(means).encode(across, up))), description)


def in_lanes(points: pd.DataFrame, groups: list[str], room: float, widest: float) -> pd.DataFrame:
    """Put the `groups` side by side at each `place` on an axis, in lanes that fill up to `room` pixels.

    This adds three columns, in pixels: the middle of each point's `lane`, the point's own `offset`, and the
    length of the `bar` that marks a mean. With no groups there is one lane.
    """
    width = min(widest, room / max(len(groups), 1))
    number = points["group"].astype(str).map(groups.index) - (len(groups) - 1) / 2 if groups else 0
    points = points.assign(lane=width * number, bar=0.9 * width)
    # Steps of the golden ratio spread the points evenly, in a way that is unrelated to their order.
    jitter = (0.5 + 0.618 * points.groupby(["place", "lane"]).cumcount()) % 1 - 0.5
    return points.assign(offset=points["lane"] + 0.6 * width * jitter)


def mean_bars(means: alt.Chart) -> alt.Chart:
    """A black bar across each lane of `in_lanes`."""
    area, middle = alt.ExprRef("pow(datum.bar, 2)"), alt.ExprRef("datum.lane")
    return means.mark_point(shape="stroke", size=area, color=BLACK, opacity=1, xOffset=middle)


def histogram(
    values: ArrayLike,
    x_title: str,
    y_title: str = "Genes",
    bins: Any = 30,
    title: str = "",
    *,
    description: str = "",
) -> alt.Chart:
    """How many values fall in each of `bins` (a number, or the edges). Missing values are left out."""
    chart = bars(binned(values, bins), x_title, y_title, title, color=SKY)  # pale, so that a rule shows on it
    return described(chart, description)


def binned(values: ArrayLike, bins: Any, **options: Any) -> pd.DataFrame:
    """The bars of a histogram, each from `x` to `x2` and `y` high. The `options` are those of `np.histogram`."""
    numbers = np.asarray(values, dtype=float).ravel()
    heights, edges = np.histogram(numbers[np.isfinite(numbers)], bins, **options)
    return pd.DataFrame({"x": edges[:-1], "x2": edges[1:], "y": heights})


def bars(frame: pd.DataFrame, x_title: str, y_title: str, title: str = "", **style: Any) -> alt.Chart:
    """Draw the result of `binned`. `style` goes to Altair's `mark_rect`."""
    chart = layer(frame).mark_rect(**{"stroke": "white", "strokeWidth": 0.5, **style})
    x = alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False, nice=False))
    return themed(changed(chart, title=title).encode(x, alt.Y("y:Q", title=y_title), alt.Y2Datum(0)))


def labelled_bars(
    values: pd.Series, texts: Iterable[str], x: alt.X, color: str = GREY, font_size: int = 14, **axis: Any
) -> alt.LayerChart:
    """A bar along `x` for each value that is not missing, with a text at its end. `axis` goes to `names_axis`."""
    rows = pd.DataFrame({"name": values.index, "x": values.to_numpy(), "label": list(texts)}).dropna()
    base = alt.Chart(rows).encode(x, names_axis("name", values.index, labelFontSize=font_size, **axis))
    side, gap = alt.ExprRef("datum.x < 0 ? 'right' : 'left'"), alt.ExprRef("datum.x < 0 ? -4 : 4")
    text = base.mark_text(align=side, dx=gap, fontSize=font_size).encode(alt.Text("label:N"))
    return overlay(base.mark_bar(color=color), text)


def names_axis(field: str, names: Iterable[Any], **style: Any) -> alt.Y:
    """A row for each name, in the order given. `style` goes to Altair's `Axis`."""
    axis = alt.Axis(title=None, ticks=False, labelPadding=6, labelLimit=300, **style)
    return alt.Y(f"{field}:N", scale=alt.Scale(domain=list(names), paddingInner=0.25), axis=axis)


def xy(
    frame: pd.DataFrame,
    x: str,
    y: str,
    color: str | None = None,
    *,
    title: str = "",
    x_title: str | None = None,
    y_title: str | None = None,
    log: str = "",
    x_limits: Limits = None,
    y_limits: Limits = None,
    colors: dict[str, str] | None = None,
    description: str = "",
    keep: Sequence[str] = (),
) -> alt.Chart:
    """A chart with axes and colours, but no mark yet. Its data has the columns x, y and group, and those to `keep`.

    `log` is "x", "y" or "xy", and `colors` maps levels to colours.
    """
    require_choice("log axis", log, ["", "x", "y", "xy"])
    others = {name: name for name in keep} | ({} if color is None else {"group": color})
    data = _columns(frame, x=x, y=y, **others)
    for axis in log:
        data = data[data[axis] > 0]
    channels: dict[str, Any] = {
        "x": alt.X("x:Q", title=x_title or x, **_axis(x_limits, "x" in log)),
        "y": alt.Y("y:Q", title=y_title or y, **_axis(y_limits, "y" in log)),
    }
    if color is not None:
        data = data.astype({"group": str})
        channels["color"] = colour("group", colors or list(data["group"].unique()))
    return described(alt.Chart(data, title=title).encode(**channels), description)


def colour(
    field: str, levels: dict[str, str] | Sequence[str], legend: bool = True, columns: int | None = None
) -> alt.Color:
    """Colour by a field, with a legend of so many `columns` below. `levels` may be given with their colours."""
    chosen = levels if isinstance(levels, dict) else colours(levels)
    below = alt.Legend(title=None, orient="bottom", columns=columns or (4 if len(levels) > 4 else 0))
    scale = alt.Scale(domain=list(levels), range=list(chosen.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=below if legend else None)


def _axis(limits: Limits, log: bool = False) -> dict[str, Any]:
    ends: dict = {"padding": 10 if log else 12} if limits is None else {"domain": list(map(float, limits))}
    if log:
        return {
            "scale": alt.Scale(type="log", nice=False, **ends),
            "axis": alt.Axis(format=",~g", tickCount=5),
        }
    return {"scale": alt.Scale(zero=False, nice=False, **ends)}


def _columns(frame: pd.DataFrame, **names: str) -> pd.DataFrame:
    """The named columns under fixed names: Vega would read dots and brackets in the originals as code."""
    for name in names.values():
        require_choice("column", name, frame.columns)
    for axis in names.keys() & {"x", "y"}:
        if not pd.api.types.is_numeric_dtype(frame[names[axis]]):
            raise InputError(
                f"The column {names[axis]!r} is not numeric; choose another for the {axis} axis."
            )
    return pd.DataFrame({field: frame[name].to_numpy() for field, name in names.items()})
