"""Charts of a design: its matrix, and what a contrast makes of the group means."""

from typing import Any

import altair as alt
import pandas as pd

from voomkit.plots.theme import GREY, described, overlay, rule

_HEIGHT = 290


def design_matrix(matrix: pd.DataFrame, title: str = "") -> alt.LayerChart:
    """A table of numbers, such as `Design.matrix`, shaded where they are not 0. Missing ones are left blank."""
    cells = matrix.rename_axis(index="row", columns="column").stack().dropna().reset_index(name="value")
    cells = cells.assign(used=cells["value"].abs() > 1e-9, text=cells["value"].map(_short))
    plain: dict[str, Any] = {
        "title": None,
        "ticks": False,
        "domain": False,
        "labelLimit": 0,
        "labelFontSize": 12,
    }
    grid = alt.Chart(cells.drop(columns="value"), title=title, width=300, height=_HEIGHT).encode(
        x=alt.X("column:N", scale=alt.Scale(domain=list(matrix)), axis=alt.Axis(labelAngle=-45, **plain)),
        y=alt.Y("row:N", scale=alt.Scale(domain=list(matrix.index)), axis=alt.Axis(**plain)),
    )
    shade = alt.Color("used:N", scale=alt.Scale(domain=[False, True], range=["#F4F4F4", GREY]), legend=None)
    chart = overlay(
        grid.mark_rect(stroke="white").encode(color=shade), grid.mark_text(fontSize=12).encode(text="text:N")
    )
    return described(chart, "A design matrix, with a row for each sample and a column for each coefficient.")


def group_weights(weights: pd.Series, title: str = "") -> alt.LayerChart:
    """A bar for each group: how much its mean counts in a contrast. A missing weight has no bar."""
    known = weights.dropna()
    frame = pd.DataFrame({"group": known.index, "weight": known.round(6), "text": known.map(_short)})
    limit = 1.5 * max([1, *known.abs()])
    groups = alt.Scale(domain=list(weights.index), padding=0.35)
    ticks = alt.Axis(title="Weight", tickCount=3)
    rows = alt.Chart(frame, title=title, width=190, height=_HEIGHT).encode(
        x=alt.X("weight:Q", scale=alt.Scale(domain=[-limit, limit], nice=False), axis=ticks),
        y=alt.Y("group:N", scale=groups, axis=alt.Axis(title=None, labelFontSize=12)),
    )
    side, gap = alt.ExprRef("datum.weight < 0 ? 'right' : 'left'"), alt.ExprRef("datum.weight < 0 ? -4 : 4")
    labels = rows.mark_text(align=side, dx=gap, fontSize=12).encode(text="text:N")
    chart = overlay(rows.mark_bar(color=GREY), rule(x=0, strokeDash=[1, 0]), labels)
    used = ", ".join(f"{group} {_short(weight)}" for group, weight in known.items() if abs(weight) > 1e-9)
    return described(chart, f"Bars of the weights on the group means: {used or 'there are none'}.")


def _short(number: float) -> str:
    return f"{round(number, 2) + 0:.3g}".replace("-", "\N{MINUS SIGN}")
