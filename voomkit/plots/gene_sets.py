"""Where the genes of a set fall among all the genes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.collections import GeneSets
from voomkit.method.gene_sets.membership import in_set, match_sets
from voomkit.plots.general import colour
from voomkit.plots.inputs import require_table
from voomkit.plots.results import p_value_histogram
from voomkit.plots.theme import BLACK, GREY, PALETTE, beside, described, overlay, rule

_WINDOW = 0.1  # half-width of the enrichment curve's window, as a share of the genes
_CURVE, _BARS = 130, 60  # pixels
_COUNTABLE = 60  # genes


def barcode(table: pd.DataFrame, genes: Iterable[Any], title: str = "") -> alt.LayerChart:
    """A bar for each of a set's genes, among all genes in order of t, under the density of the bars.

    Genes of a small set that fall on one spot share a bar, a piece each. R: `barcodeplot`.
    """
    require_table(table, "log_fc", "t")
    ranked = table.dropna(subset="t").sort_values("t", kind="stable")
    if ((ranked["t"] == 0) & (ranked["log_fc"] != 0)).any():  # TREAT's t is 0 within the threshold
        require_table(table, "ci_high")
        ranked = ranked.iloc[
            np.argsort((ranked["log_fc"] / (ranked["ci_high"] - ranked["log_fc"])).to_numpy())
        ]
    rows = np.flatnonzero(in_set(ranked, genes))
    place = (np.arange(len(ranked)) + 0.5) / len(ranked)
    members = ranked.iloc[rows]
    bars = pd.DataFrame(
        {"x": 100 * place[rows], "gene": gene_names(members), "log_fc": members["log_fc"].round(2)}
    )
    is_small = len(bars) <= _COUNTABLE
    spots = bars.groupby((bars["x"] * 2).round() if is_small else np.arange(len(bars)))["x"]
    piece = _BARS / spots.transform("size")
    bars["top"] = _CURVE + 10 + piece * spots.cumcount()
    bars["bottom"] = bars["top"] + piece - (piece / 3).clip(upper=3)
    grid = np.linspace(0, 1, 101)
    kernel = np.clip(1 - np.abs((grid[:, None] - place) / _WINDOW) ** 3, 0, None) ** 3
    density = np.divide(kernel[:, rows].mean(axis=1), kernel.mean(axis=1).clip(1e-12))

    heading = alt.Title(title or "Gene set", subtitle=f"{len(rows):,} of {len(ranked):,} genes")
    axis = alt.Axis(
        title="Percentile of t: most down (0) to most up (100)", grid=False, values=[*range(0, 101, 25)]
    )
    x = alt.X("x:Q", scale=alt.Scale(domain=[-1, 101], nice=False), axis=axis)
    side = alt.Axis(title="Enrichment (fold)", tickCount=3, titleY=_CURVE / 2)
    line = alt.Chart(pd.DataFrame({"x": 100 * grid, "y": density}), title=heading, height=_CURVE + _BARS + 10)
    line = line.mark_line(color=BLACK).encode(
        x=x, y=alt.Y("y:Q", axis=side, scale=alt.Scale(range=[_CURVE, 0]))
    )
    ends: dict[str, Any] = {"y": alt.ExprRef("datum.top"), "y2": alt.ExprRef("datum.bottom")}
    stripes = alt.Chart(bars).mark_rule(
        strokeWidth=3 if is_small else 1.5, opacity=0.8 if len(bars) < 200 else 0.3, **ends
    )
    return described(
        overlay(line, rule(y=1), stripes.encode(x=x, tooltip=["gene:N", "log_fc:Q"])),
        f"Barcode of {len(rows):,} genes among {len(ranked):,} ranked by t: {(bars['x'] < 10).sum():,} are in the "
        f"tenth that is most down, and {(bars['x'] > 90).sum():,} in the tenth that is most up.",
    )


def md_with_sets(
    table: pd.DataFrame, sets: GeneSets, title: str = "", colors: Sequence[str] = PALETTE
) -> alt.LayerChart:
    """Fold change against average expression (an MA plot), with the genes of a few sets marked."""
    require_table(table, "log_fc", "ave_expr")
    members = match_sets(sets, table)
    if len(members.names) > len(colors):
        raise InputError(
            f"Colours can tell {len(colors)} sets apart, not {len(members.names):,}; choose fewer."
        )
    points = pd.DataFrame({"x": table["ave_expr"].round(3), "y": table["log_fc"].round(3)})
    which, rows = members.matrix.nonzero()
    names = [
        f"{name} ({size:,} {'genes' if size > 1 else 'gene'})"
        for name, size in zip(members.names, members.sizes)
    ]
    marked = points.assign(gene=gene_names(table)).iloc[rows].assign(group=np.array(names)[which])
    axes = {
        "x": alt.X("x:Q", title="Average expression (log2 CPM)"),
        "y": alt.Y("y:Q", title="log2 fold change"),
    }
    by_set = colour("group", dict(zip(names, colors)))
    by_set["legend"].columns = 1 if max(map(len, names)) > 24 else 3
    rest = alt.Chart(points, title=title).mark_circle(size=12, opacity=0.5, color=GREY).encode(**axes)
    chosen = (
        alt.Chart(marked).mark_circle(size=70, opacity=0.9).encode(color=by_set, tooltip="gene:N", **axes)
    )
    text = f"Fold change against average expression for {len(points):,} genes. Marked: {'; '.join(names)}."
    return described(overlay(rest, rule(y=0), chosen), text)


def set_p_values(tables: Mapping[str, pd.DataFrame]) -> alt.HConcatChart:
    """A histogram of p-values for each named table of sets, on one scale. The line is the level of chance."""
    panels = [p_value_histogram(table, title=name, unit="set") for name, table in tables.items()]
    return beside(*panels).resolve_scale(y="shared")
