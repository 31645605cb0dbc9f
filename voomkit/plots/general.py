"""Plain charts of any table. A column's name is its axis title, unless `x_title` or `y_title` is given."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.errors import InputError, require_choice
from voomkit.plots.theme import BLACK, HALF_WIDTH, SKY, colours, described, overlay, themed

Limits = tuple[float, float] | None


def scatter(frame: pd.DataFrame, x: str, y: str, color: str | None = None, **options: Any) -> alt.Chart:
    """A point for each row. The `options` are those of `xy`."""
    size, opacity = (10, 0.4) if len(frame) > 2000 else (35, 0.6) if len(frame) > 100 else (110, 0.85)
    return themed(xy(frame, x, y, color, **options).mark_circle(size=size, opacity=opacity, clip=True))


def lines(frame: pd.DataFrame, x: str, y: str, color: str | None = None, **options: Any) -> alt.Chart:
    """A line for each level of `color`. The `options` are those of `xy`."""
    return themed(xy(frame, x, y, color, **options).mark_line(clip=True))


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
    lanes = len(groups) if color else 1
    pixels = min(70, 0.6 * HALF_WIDTH / (len(places) * lanes))  # the width of one group's lane
    lane = points["group"].map(groups.index) - (lanes - 1) / 2 if color else 0
    cells = points.groupby(["place", "group"])["y"]
    within = (0.2 + 0.618 * cells.cumcount()) % 1 - 0.5  # an even spread, unrelated to the rows' order
    axes = {
        "x": alt.X(
            "place:N", scale=alt.Scale(domain=places, padding=0.5), axis=alt.Axis(title=x, labelAngle=0)
        ),
        "y": alt.Y("y:Q", title=y, scale=_scale(y_limits)),
    }
    sideways = alt.ExprRef("datum.offset")
    dots = alt.Chart(points.assign(offset=pixels * (lane + 0.7 * within)), title=title, width=HALF_WIDTH)
    dots = dots.mark_circle(size=90, opacity=0.85, clip=True, xOffset=sideways)
    means = alt.Chart(points.assign(offset=pixels * lane, y=cells.transform("mean")).drop_duplicates())
    means = means.mark_point(
        shape="stroke", size=(0.9 * pixels) ** 2, color=BLACK, opacity=1, xOffset=sideways
    )
    dots = dots.encode(color=colour("group", colors or groups, legend=bool(color)), **axes)
    return described(overlay(dots, means.encode(**axes)), description)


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
    numbers = np.asarray(values, dtype=float).ravel()
    heights, edges = np.histogram(numbers[np.isfinite(numbers)], bins)
    chart = bars(edges, heights, x_title, y_title, title=title, color=SKY)  # pale, so that a rule shows on it
    return described(chart, description)


def bars(
    edges: np.ndarray, heights: np.ndarray, x_title: str, y_title: str, title: str = "", **style: Any
) -> alt.Chart:
    """A histogram from the edges and heights of its bars. `style` goes to Altair's `mark_rect`."""
    chart = alt.Chart(pd.DataFrame({"x": edges[:-1], "x2": edges[1:], "y": heights}), title=title)
    return themed(
        chart.mark_rect(**{"stroke": "white", "strokeWidth": 0.5, **style}).encode(
            x=alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False, nice=False)),
            x2=alt.X2("x2:Q"),
            y=alt.Y("y:Q", title=y_title),
            y2=alt.Y2Datum(0),
        )
    )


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
) -> alt.Chart:
    """Axes and colours, awaiting a mark. `log` is "x", "y" or "xy"; `colors` maps levels to colours."""
    require_choice("log axis", log, ["", "x", "y", "xy"])
    data = _columns(frame, x=x, y=y, **({} if color is None else {"group": color}))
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


def colour(field: str, levels: dict[str, str] | Sequence[str], legend: bool = True) -> alt.Color:
    """Colour by a field, with the legend below. `levels` are in order, with or without their colours."""
    chosen = levels if isinstance(levels, dict) else colours(levels)
    below = alt.Legend(title=None, orient="bottom", columns=4 if len(levels) > 4 else 0)
    scale = alt.Scale(domain=list(levels), range=list(chosen.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=below if legend else None)


def _axis(limits: Limits, log: bool) -> dict[str, Any]:
    if not log:
        return {"scale": _scale(limits)}
    scale = alt.Scale(type="log", nice=False, **({"domain": list(limits)} if limits else {"padding": 10}))
    return {"scale": scale, "axis": alt.Axis(format=",~g", tickCount=5)}


def _scale(limits: Limits) -> alt.Scale:
    if limits is None:
        return alt.Scale(zero=False, nice=False, padding=12)
    return alt.Scale(domain=[float(limit) for limit in limits], nice=False, zero=False)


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
