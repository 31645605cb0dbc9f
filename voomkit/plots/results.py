"""Charts of a table of results, and of the trend behind it."""

from numbers import Integral, Real
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.errors import InputError, require_whole
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.steps.fdr import probabilities
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.summaries import noise_trend
from voomkit.method.steps.trend import Trend, Voom
from voomkit.plots.general import histogram
from voomkit.plots.inputs import Genes, chosen_genes, require_table
from voomkit.plots.labels import labelled, spanning
from voomkit.plots.theme import GREY, METHODS, colours, described, overlay, rule

_TITLES = {
    "log_fc": "log2 fold change",
    "evidence": "\N{MINUS SIGN}log10 p-value",
}
_MOST_LABELS = 100


def volcano(table: pd.DataFrame, fdr: float = 0.05, labels: Genes = 6, title: str = "") -> alt.LayerChart:
    """Evidence against fold change, with the hits at `fdr` in colour.

    labels: the symbols or ids of the genes to name, or a number of top hits.
    """
    return _gene_cloud(table, "log_fc", "evidence", fdr, labels, title)


def md(
    table: pd.DataFrame, fdr: float = 0.05, labels: Genes = 0, title: str = "", unit: str = "log2 CPM"
) -> alt.LayerChart:
    """Fold change against average expression, in `unit`. An F-test has no fold change, so it shows the evidence."""
    require_table(table)
    y = "log_fc" if "log_fc" in table else "evidence"
    return _gene_cloud(table, "ave_expr", y, fdr, labels, title, unit)


def p_value_histogram(
    table: pd.DataFrame | ArrayLike, bins: int = 20, title: str = "", unit: str = "gene"
) -> alt.LayerChart:
    """The p-values of a table (or bare p-values), with the flat level expected if no gene changed."""
    if not isinstance(table, pd.Series | np.ndarray | list | tuple):
        require_table(table, "p_value")
        table = table["p_value"]  # type: ignore[index, call-overload]
    require_whole("bins", bins, 1, 1000)
    p = probabilities(table)
    tested = np.isfinite(p).sum()
    bars = histogram(p, "p-value", f"{unit.capitalize()}s", np.linspace(0, 1, bins + 1), title)
    key = alt.StrokeDash(
        "key:N",
        scale=alt.Scale(range=[[6, 4]]),
        legend=alt.Legend(title=None, orient="bottom", symbolSize=700, symbolStrokeWidth=1.5),
    )
    level = alt.Chart(pd.DataFrame({"at": [tested / bins], "key": f"if no {unit} changed"})).mark_rule()
    return described(
        overlay(bars, level.encode(y="at:Q", strokeDash=key)),
        f"Histogram of {tested:,} p-values: {(p < 0.05).sum():,} are below 0.05, "
        f"where {tested / 20:,.0f} are expected if no {unit} changed.",
    )


def voom_trend(voom: Any, title: str = "") -> alt.LayerChart:
    """Each gene's spread against its level, and the curve through them. Takes a voom, trend, fit or analysis."""
    source = getattr(voom, "fit", voom)
    if not isinstance(source, Fit | Voom | Trend):
        raise InputError("There is no voom trend here; pass the result of voom, of a fit or of analyze.")
    points, curve, level = noise_trend(source)
    x, y = points.columns
    axes = {
        "x": alt.X(f"{x}:Q", title=level, scale=alt.Scale(zero=False)),
        "y": alt.Y(f"{y}:Q", title="\N{SQUARE ROOT}(residual SD of log2 CPM)"),
    }
    dots = alt.Chart(points.round(3), title=title).mark_circle(size=10, opacity=0.4, color=GREY)
    first, last = curve[y].iloc[[0, -1]]
    return described(
        overlay(dots.encode(**axes), alt.Chart(curve).mark_line(color=METHODS["voom"]).encode(**axes)),
        f"Each gene's spread against its average count. The curve goes from {first:.2f} at the lowest counts "
        f"to {last:.2f} at the highest.",
    )


def evidence(table: pd.DataFrame) -> pd.Series:
    """-log10 p, finite even where p has underflowed to 0."""
    return -np.log10(table["p_value"].clip(lower=np.finfo(float).tiny))


def _gene_cloud(
    table: pd.DataFrame, x: str, y: str, fdr: float, labels: Genes, title: str, unit: str = ""
) -> alt.LayerChart:
    titles = _TITLES | {"ave_expr": f"Average expression ({unit})"}
    require_table(table, "p_value", "adj_p_value", x)
    if not (isinstance(fdr, Real) and 0 <= fdr <= 1):
        raise InputError(f"The FDR must be between 0 and 1, not {fdr}; write 5% as 0.05.")
    table = table.assign(evidence=evidence(table))
    table = table.dropna(subset=[x, y]).sort_values("evidence", kind="stable")  # hits are drawn on top
    calls = ["up", "down"] if "log_fc" in table else ["significant"]
    direction = np.where(table["log_fc"] > 0, *calls) if "log_fc" in table else calls[0]
    frame = table[[x, y]].round(3).set_axis(["x", "y"], axis=1)
    frame["gene"] = gene_names(table)
    frame["call"] = np.where(table["adj_p_value"] < fdr, direction, "not significant")

    calls.append("not significant")
    by_call = alt.Scale(domain=calls, range=list(colours(calls).values()))
    if isinstance(labels, Integral):
        require_whole("labels", int(labels), 0, _MOST_LABELS)
        names = (
            frame["gene"]
            .reset_index(drop=True)[frame["call"].to_numpy() != "not significant"][::-1]
            .head(labels)
        )
    else:
        names = chosen_genes(table, labels)[0]
    scales = spanning(frame["x"]), spanning(frame["y"], headroom=min(0.01 * len(names), 0.4))
    legend = alt.Legend(title=None, orient="bottom")
    points = alt.Chart(frame, title=title).mark_circle(size=16 if len(frame) > 2000 else 40, opacity=0.6)
    points = points.encode(
        x=alt.X("x:Q", title=titles[x], scale=scales[0]),
        y=alt.Y("y:Q", title=titles[y], scale=scales[1]),
        color=alt.Color("call:N", scale=by_call, legend=legend),
        tooltip=["gene:N", *(alt.Tooltip(f"{axis}:Q", title=titles[c]) for axis, c in zip("xy", (x, y)))],
    )
    layers = [
        points,
        *([rule(y=0)] if y == "log_fc" else []),
        *_named(frame.reset_index(drop=True), names, scales),
    ]
    # The threshold is data, so that a slider can change it without building the chart again.
    note = alt.Chart(pd.DataFrame({"note": [f"FDR < {fdr:g}"]}))
    layers.append(note.mark_text(x="width", y=-8, align="right", fontSize=13).encode(text="note:N"))
    best = ", ".join(frame["gene"][::-1].head(3))
    text = (
        f"{titles[y]} against {titles[x]} for each gene, with the hits in colour. The top genes are {best}."
    )
    return described(overlay(*layers), f"{text} Named: {', '.join(names)}." if len(names) else text)


def _named(frame: pd.DataFrame, names: pd.Series, scales: tuple[Any, Any]) -> list[alt.Chart]:
    if names.empty:
        return []
    layers, left_over = labelled(frame, names.head(_MOST_LABELS), scales)
    if left_over or len(names) > _MOST_LABELS:
        room = min(len(names), _MOST_LABELS) - left_over
        raise InputError(f"There is room to name {room} of these {len(names):,} genes; give fewer labels.")
    rings = alt.Chart(frame.loc[names.index]).mark_point(size=40, color="black", strokeWidth=1, opacity=1)
    return [rings.encode(x="x:Q", y="y:Q"), *layers]
