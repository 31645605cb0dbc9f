"""Charts of a table of results, and of the trend behind it."""

from numbers import Integral
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import Fit
from voomkit.analysis.compare import STATUSES, Agreement
from voomkit.errors import InputError, require_number, require_whole
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.steps.fdr import probabilities
from voomkit.method.steps.observations import Trend, Voom
from voomkit.method.steps.summaries import noise_trend
from voomkit.plots import theme
from voomkit.plots.general import colour, histogram
from voomkit.plots.inputs import Genes, chosen_genes, require_fdr, require_table
from voomkit.plots.labels import labelled, spanning
from voomkit.plots.theme import BLACK, GREY, colours, described, diagonal, layer, overlay, rule

_TITLES = {
    "log_fc": "log2 fold change",
    "shrunk_log_fc": "Shrunken log2 fold change",
    "ave_expr": "Average expression ({unit})",
    "evidence": "\N{MINUS SIGN}log10 p-value",
}
_NO_HIT = "not significant"


def volcano(
    table: pd.DataFrame,
    fdr: float = 0.05,
    labels: Genes = 6,
    title: str = "",
    *,
    lfc: float = 0,
    shrunk: bool = False,
) -> alt.LayerChart:
    """-log10 p against fold change, with the hits at `fdr` in colour.

    labels: the symbols or ids of the genes to name, or a number of top hits. A warning lists any with no room.
    lfc: draw lines at this log2 fold change either way, and colour only the hits beyond them.
    shrunk: show `shrunk_log_fc`, in which the fold changes of noisy genes are moved towards 0.
    """
    return _hits(table, "shrunk_log_fc" if shrunk else "log_fc", "evidence", fdr, lfc, labels, title)


def md(
    table: pd.DataFrame,
    fdr: float = 0.05,
    labels: Genes = 0,
    title: str = "",
    unit: str = "log2 CPM",
    *,
    lfc: float = 0,
    shrunk: bool = False,
) -> alt.LayerChart:
    """Fold change against average expression, in `unit`; otherwise as `volcano`. An F-test shows -log10 p."""
    require_table(table)
    change = "shrunk_log_fc" if shrunk else "log_fc"
    y = change if "log_fc" in table else "evidence"
    return _hits(table, "ave_expr", y, fdr, lfc, labels, title, unit)


def comparison(compared: Agreement, labels: Genes = 0, title: str = "") -> alt.LayerChart:
    """One result's fold changes against another's, from `vk.compare`. On the dashed line they are equal.

    labels: the genes to name, or a number of hits whose fold changes differ most.
    """
    if not isinstance(compared, Agreement):
        raise InputError("Give the result of compare, as in comparison(vk.compare(a, b)).")
    a, b = compared.names
    table = compared.table.dropna(subset=["log_fc_a", "log_fc_b"])
    if table.empty:
        raise InputError("An F-test has no fold changes to draw; compare contrasts of two groups.")
    gaps = (table["log_fc_a"] - table["log_fc_b"]).abs()
    table = table.iloc[np.lexsort((gaps, table["status"] != "neither"))]
    words = dict(zip(STATUSES, ["hit in both", "opposite hits", f"only in {a}", f"only in {b}", _NO_HIT]))
    colors = dict(zip(words.values(), [theme.GREEN, BLACK, theme.BLUE, theme.ORANGE, GREY]))
    axes = {"log_fc_a": f"log2 fold change: {a}", "log_fc_b": f"log2 fold change: {b}"}
    low, high = table[list(axes)].min().max(), table[list(axes)].max().min()
    calls = table["status"].map(words).to_numpy()
    note = f"FDR < {compared.fdr:g}"
    if not np.isnan(compared.correlation):
        note += f"; r = {compared.correlation:.2f} among hits"
    chart = _gene_cloud(table, axes, calls, colors, [diagonal(low, high)], labels, title, note)
    return described(chart, " ".join(compared.sentences))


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
    """The mean-variance trend of a voom, a fit or an analysis: each gene's sqrt(SD) against its average."""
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
        overlay(dots.encode(**axes), alt.Chart(curve).mark_line(color=BLACK).encode(**axes)),
        f"Each gene's spread against its average count. The curve goes from {first:.2f} at the lowest counts "
        f"to {last:.2f} at the highest.",
    )


def evidence(table: pd.DataFrame) -> pd.Series:
    """-log10 p, finite even where p has underflowed to 0."""
    return -np.log10(table["p_value"].clip(lower=np.finfo(float).tiny))


def _hits(
    table: pd.DataFrame, x: str, y: str, fdr: float, lfc: float, labels: Genes, title: str, unit: str = ""
) -> alt.LayerChart:
    require_table(table, "p_value", "adj_p_value", *({x, y} - {"evidence"}))
    require_fdr(fdr)
    require_number("lfc", lfc, 0)
    table = table.assign(evidence=evidence(table)).dropna(subset=[x, y])
    table = table.sort_values("evidence", kind="stable")
    is_hit = table["adj_p_value"] < fdr
    note = f"FDR < {fdr:g}"
    kinds, calls, guides = ["significant"], np.array("significant"), []
    if "log_fc" in table:
        axis, change = ("x", table[x]) if y == "evidence" else ("y", table[y])
        kinds, calls = ["up", "down"], np.where(table["log_fc"] > 0, "up", "down")
        if lfc:
            is_hit &= change.abs() >= lfc
            guides = [rule(**{axis: -lfc}), rule(**{axis: lfc})]
            note += f", |log2 fold change| \N{GREATER-THAN OR EQUAL TO} {lfc:g}"
        elif axis == "y":
            guides = [rule(y=0)]
    rest = "other genes" if lfc else _NO_HIT
    colors = colours(kinds) | {rest: GREY}
    axes = {name: _TITLES[name].format(unit=unit) for name in (x, y)}
    return _gene_cloud(table, axes, np.where(is_hit, calls, rest), colors, guides, labels, title, note)


def _gene_cloud(
    table: pd.DataFrame,
    axes: dict[str, str],
    calls: np.ndarray,
    colors: dict[str, str],
    guides: list[alt.Chart],
    labels: Genes,
    title: str,
    note: str,
) -> alt.LayerChart:
    """A point for each gene, with the last rows drawn on top. `axes` maps two columns to their titles.

    `calls` gives each gene's key in `colors`, where the last key stands for genes that are not hits. If
    `labels` is a number, that many of the last hits are named.
    """
    x, y = axes.values()
    frame = table[list(axes)].round(3).set_axis(["x", "y"], axis=1)
    frame = frame.assign(gene=gene_names(table), call=calls)
    numbered = frame.reset_index(drop=True)
    if isinstance(labels, Integral):
        require_whole("labels", int(labels), 0)
        names = numbered["gene"][calls != list(colors)[-1]][::-1].head(labels)
    else:
        names = chosen_genes(table, labels)[0]
    scales = spanning(frame["x"]), spanning(frame["y"], headroom=min(0.01 * len(names), 0.4))
    points = alt.Chart(frame, title=title).mark_circle(size=16 if len(frame) > 2000 else 40, opacity=0.6)
    points = points.encode(
        x=alt.X("x:Q", title=x, scale=scales[0]),
        y=alt.Y("y:Q", title=y, scale=scales[1]),
        color=colour("call", colors, columns=3 if len(colors) <= 3 else 2),
        tooltip=["gene:N", alt.Tooltip("x:Q", title=x), alt.Tooltip("y:Q", title=y)],
    )
    layers = [points, *guides]
    if len(names):
        rings = layer(numbered.loc[names.index]).mark_point(size=40, color=BLACK, strokeWidth=1, opacity=1)
        layers += [rings, *labelled(numbered, names, scales)]
    # The threshold is data, so that a slider can change it without building the chart again.
    corner = alt.Chart(pd.DataFrame({"note": [note]})).mark_text(x="width", y=-8, align="right", fontSize=13)
    best = ", ".join(frame["gene"][::-1].head(3))
    text = f"{y} against {x} for each gene, with the hits in colour. The top genes are {best}."
    chart = overlay(*layers, corner.encode(alt.Text("note:N")))
    return described(chart, f"{text} Named: {', '.join(names)}." if len(names) else text)
