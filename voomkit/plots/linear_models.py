"""Charts of one gene: its two groups, its t-statistic against the null, and its fitted model."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from voomkit.errors import InputError
from voomkit.plots.general import Limits, bars, colour, lines, scatter, xy
from voomkit.plots.theme import BLACK, SKY, VERMILION, overlay

EXPRESSION = "Expression (log2)"


def two_groups(
    values: Mapping[str, ArrayLike], means: Mapping[str, float], sd: float, title: str = ""
) -> alt.LayerChart:
    """Each group's true normal curve and, under it, the values drawn from it with a bar at their mean."""
    if not sd > 0 or values.keys() != means.keys():
        raise InputError("Give a true mean for every group of values, and an SD above 0.")
    peak = 1 / (sd * np.sqrt(2 * np.pi))
    z = np.linspace(-3.5, 3.5, 71)
    curves = pd.concat(
        pd.DataFrame({"x": mean + sd * z, "y": peak * np.exp(-z * z / 2), "group": group})
        for group, mean in means.items()
    )
    drawn = pd.concat(
        pd.DataFrame({"x": np.asarray(values[group]), "y": -0.14 * peak * row, "group": group})
        for row, group in enumerate(means, 1)
    )
    heights = np.round(np.linspace(0, peak, 5), 2).tolist()
    axes = {
        "x": alt.X("x:Q", title=EXPRESSION, scale=alt.Scale(zero=False, nice=False)),
        "y": alt.Y(
            "y:Q", title="Density", axis=alt.Axis(values=heights), scale=alt.Scale(padding=16, nice=False)
        ),
    }
    by_group = colour("group", list(means))
    dashes = alt.StrokeDash(
        "group:N", scale=alt.Scale(range=[[1, 0], [8, 8]]), legend=None
    )  # curves may coincide
    centres = alt.Chart(drawn.groupby("group", as_index=False).mean())
    return overlay(
        alt.Chart(curves, title=title).mark_line().encode(color=by_group, strokeDash=dashes, **axes),
        alt.Chart(drawn).mark_circle(size=110, opacity=0.85).encode(color=by_group, **axes),
        centres.mark_point(shape="stroke", angle=90, size=700, color=BLACK, opacity=1).encode(**axes),
    )


def null_distribution(
    t: ArrayLike, df: float, observed: float | None = None, limit: float | None = None, title: str = ""
) -> alt.LayerChart:
    """A histogram of t-statistics under the null curve for `df`, with the tails beyond `observed` shaded.

    The axis runs from -`limit` to `limit`; values past it are drawn at the edge.
    """
    if not 0 < df < np.inf:
        raise InputError(f"The degrees of freedom must be above 0 and finite, not {df}.")
    statistics = np.asarray(t, dtype=float)
    limit = limit or max(6, np.ceil(abs(observed or 0)) + 1)
    counts, edges = np.histogram(statistics.clip(-limit, limit), 60, range=(-limit, limit))
    density = counts / (len(statistics) * np.diff(edges))
    titles: dict = {"x_title": "t", "y_title": "Density"}
    curve = _t_density(np.linspace(-limit, limit, 201), df)
    layers = [
        bars(edges, density, **titles, title=title, color=SKY, clip=True),
        xy(curve, "x", "y", x_limits=(-limit, limit), y_limits=(0, 0.48), **titles).mark_line(color=BLACK),
    ]
    if observed is not None:
        shown = float(np.clip(observed, -limit, limit))
        for side in (-1, 1):
            tail = alt.Chart(_t_density(side * np.linspace(abs(shown), limit, 60), df))
            layers.append(tail.mark_area(color=VERMILION, opacity=0.55).encode(x="x:Q", y="y:Q"))
        marker = alt.Chart(pd.DataFrame({"x": [shown], "label": [f"t = {observed:.2f}"]})).encode(x="x:Q")
        side_of_line = alt.ExprRef("datum.x > 0 ? 'right' : 'left'")
        gap = alt.ExprRef("datum.x > 0 ? -5 : 5")
        layers.append(marker.mark_rule(color=VERMILION, strokeWidth=3))
        layers.append(marker.mark_text(align=side_of_line, dx=gap, y=12).encode(text="label:N"))
    return overlay(*layers)


def fitted_lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    color: str,
    fitted: ArrayLike,
    title: str = "",
    y_limits: Limits = None,
) -> alt.LayerChart:
    """The values of `y` against a covariate `x`, with each group's `fitted` values joined by a line."""
    model = frame.assign(**{y: np.asarray(fitted, dtype=float).ravel()})
    return overlay(
        scatter(frame, x, y, color, title=title, y_limits=y_limits),
        lines(model, x, y, color, y_limits=y_limits),
    )


def _t_density(t: np.ndarray, df: float) -> pd.DataFrame:
    height = (1 + t * t / df) ** (-(df + 1) / 2) / (np.sqrt(df) * special.beta(0.5, df / 2))
    return pd.DataFrame({"x": t, "y": height})
