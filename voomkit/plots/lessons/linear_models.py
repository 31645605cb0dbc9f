"""Charts of linear models: one gene's groups, t-statistic and fit, and a design's matrix and contrasts."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from voomkit.errors import InputError
from voomkit.plots.general import Limits, bars, binned, colour, labelled_bars, lines, scatter, xy
from voomkit.plots.heatmaps import grid
from voomkit.plots.lessons.multiple_testing import areas
from voomkit.plots.parts import changed
from voomkit.plots.theme import BLACK, GREY, HIT, NOT_HIT, SKY, described, layer, overlay, rule

EXPRESSION = "Expression (log2)"
_HEIGHT = 290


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
    x = alt.X("x:Q", title=EXPRESSION, scale=alt.Scale(zero=False, nice=False))
    y = alt.Y("y:Q", title="Density", axis=alt.Axis(values=heights), scale=alt.Scale(padding=16, nice=False))
    by_group = colour("group", list(means))
    # The second curve is dashed, as it may lie on the first.
    dashes = alt.StrokeDash("group:N", scale=alt.Scale(range=[[1, 0], [8, 8]]), legend=None)
    centres = layer(drawn.groupby("group", as_index=False).mean())
    return overlay(
        alt.Chart(curves, title=title).mark_line().encode(x, y, by_group, dashes),
        layer(drawn).mark_circle(size=110, opacity=0.85).encode(by_group),
        centres.mark_point(shape="stroke", angle=90, size=700, color=BLACK, opacity=1),
    )


def null_distribution(
    t: ArrayLike, df: float, observed: float | None = None, limit: float | None = None, title: str = ""
) -> alt.LayerChart:
    """A histogram of t-statistics under the null curve for `df`, with the tails beyond `observed` shaded.

    The axis runs from -`limit` to `limit`; values past it are drawn at the edge.
    """
    if not 0 < df < np.inf:
        raise InputError(f"The degrees of freedom must be above 0 and finite, not {df}.")
    limit = limit or max(6, np.ceil(abs(observed or 0)) + 1)
    layers = [bars(_histogram(t, limit), "t", "Density", title, color=SKY, clip=True), _null_curve(df, limit)]
    if observed is not None:
        tail = np.linspace(min(abs(observed), limit), limit, 60)
        layers += [layer(_t_density(side, df)).mark_area(color=BLACK, opacity=0.5) for side in (-tail, tail)]
        layers += _marker(observed, limit)
    return overlay(*layers)


def power(t: np.ndarray, df: float, observed: float, limit: float = 10, title: str = "") -> alt.LayerChart:
    """A histogram of t-statistics beside the null curve. The coloured area, where p < 0.05, is the power."""
    whole = _histogram(t, limit)
    critical = special.stdtrit(df, 0.975)
    edges = whole[["x", "x2"]]
    tails = pd.concat([edges.clip(upper=-critical), edges.clip(lower=critical)]).assign(y=whole["y"])
    parts = {"p above 0.05": (NOT_HIT, whole), "p below 0.05": (HIT, tails)}
    return overlay(areas(parts, "t", "Density", title), _null_curve(df, limit), *_marker(observed, limit))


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


def _histogram(t: ArrayLike, limit: float) -> pd.DataFrame:
    return binned(np.clip(np.asarray(t), -limit, limit), 60, range=(-limit, limit), density=True)


def _null_curve(df: float, limit: float) -> alt.Chart:
    curve = _t_density(np.linspace(-limit, limit, 201), df)
    axes = xy(curve, "x", "y", x_title="t", y_title="Density", x_limits=(-limit, limit), y_limits=(0, 0.48))
    return axes.mark_line(color=BLACK)


def _marker(t: float, limit: float) -> list[alt.Chart]:
    marker = layer(pd.DataFrame({"x": [np.clip(t, -limit, limit)], "label": [f"t = {t:z.2f}"]}))
    side, gap = alt.ExprRef("datum.x > 0 ? 'right' : 'left'"), alt.ExprRef("datum.x > 0 ? -5 : 5")
    label = marker.mark_text(align=side, dx=gap, y=12).encode(alt.Text("label:N"))
    return [marker.mark_rule(strokeWidth=2), label]


def _t_density(t: np.ndarray, df: float) -> pd.DataFrame:
    height = (1 + t * t / df) ** (-(df + 1) / 2) / (np.sqrt(df) * special.beta(0.5, df / 2))
    return pd.DataFrame({"x": t, "y": height})


def design_matrix(matrix: pd.DataFrame, title: str = "") -> alt.LayerChart:
    """A table of numbers, such as `Design.matrix`, shaded where they are not 0. Missing ones are left blank."""
    cells = grid(matrix, {"labelAngle": -45}, {}, title=title, width=300, height=_HEIGHT)
    shade = alt.ExprRef(f"datum.value ? '{GREY}' : '#F4F4F4'")
    numbers = cells.mark_text(fontSize=12).encode(alt.Text("value:Q", format=".3~g"))
    chart = overlay(cells.mark_rect(stroke="white", color=shade), numbers)
    return described(chart, "A design matrix, with a row for each sample and a column for each coefficient.")


def group_weights(weights: pd.Series, title: str = "") -> alt.LayerChart:
    """A bar for each group: how much its mean counts in a contrast. A missing weight has no bar."""
    labels = weights.map(lambda weight: f"{round(weight, 2):z.3g}".replace("-", "\N{MINUS SIGN}"))
    limit = 1.5 * max([1, *weights.dropna().abs()])
    x = alt.X("x:Q", title="Weight").scale(domain=[-limit, limit], nice=False).axis(tickCount=3)
    chart = overlay(labelled_bars(weights.round(6), labels, x, font_size=12), rule(x=0, strokeDash=[1, 0]))
    used = ", ".join(f"{group} {label}" for group, label in labels[weights.abs() > 1e-9].items())
    text = f"Bars of the weights on the group means: {used or 'there are none'}."
    return described(changed(chart, title=title, width=190, height=_HEIGHT), text)
