"""Charts of gene sets: the best of a table, and where the genes of one set fall among all genes."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from textwrap import wrap
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit import Analysis
from voomkit.analysis.result import require_analysis
from voomkit.errors import InputError, listing, require_choice, require_whole, several
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.gsea import Ranking
from voomkit.method.gene_sets.membership import GeneSets, in_set, match_sets
from voomkit.plots.general import cloud, colour
from voomkit.plots.inputs import require_fdr, require_table
from voomkit.plots.labels import spanning
from voomkit.plots.results import p_value_histogram
from voomkit.plots.theme import BLACK, GREY, PALETTE, beside, described, layer, overlay, rule, slant

_WINDOW = 0.1  # half-width of the barcode's smoothing window, as a fraction of the genes
_COUNTABLE = 60  # genes
_NAME = 48  # characters of a set's name that are shown
_CLAMPED_LABEL = "(datum.value == 4 ? '\u2265 ' : datum.value == -4 ? '\u2264 ' : '') + datum.label"


def set_dots(
    tables: pd.DataFrame | Mapping[Any, pd.DataFrame], n: int = 10, fdr: float = 0.05, title: str = ""
) -> alt.LayerChart:
    """The first `n` sets of a table, one for each group of similar sets, as dots that are ringed if significant.

    tables: a table from `analyze`, `gsea` or `enrich`; or several by name, such as `result.gene_sets`, which
        get a column each. Where some have GSEA's scores, those without are left out.
    """
    named = dict(tables) if isinstance(tables, Mapping) else {"": tables}
    if not named or not all({"nes", "expected"} & set(getattr(t, "columns", ())) for t in named.values()):
        raise InputError("Give a table of gene sets, from analyze (its .gene_sets), gsea or enrich.")
    require_whole("n", n, 1, 100)
    require_fdr(fdr)
    named = {name: table for name, table in named.items() if "nes" in table} or named
    best = (t[t["similar_to"] == ""] if "similar_to" in t else t for t in named.values())
    sets = pd.Index(pd.unique(np.concatenate([table.index[:n] for table in best])))
    passed = f"enriched at FDR {fdr:g}"
    frame = pd.concat(
        _dots(t.reindex(sets), fdr, passed).assign(table=str(name)) for name, t in named.items()
    )
    columns = list(map(str, named))
    is_gsea = "nes" in next(iter(named.values()))
    score, counted = ("NES", "Genes") if is_gsea else ("log2 fold enrichment", "Hits")
    limit = np.ceil(frame["score"].abs().max()).clip(1, 4)
    shades = alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit], clamp=True)
    if len(columns) == 1:
        sets = frame.sort_values("score", ascending=False).index
        width, legend = 240, None
        x = alt.X("score:Q", title=score, scale=alt.Scale(padding=16))
    else:
        width = 44 * len(columns)
        legend = alt.Legend(title=score.rsplit(" ", 1), gradientLength=80, values=[-limit, 0, limit])
        legend["labelExpr"] = _CLAMPED_LABEL
        are_patterns = all(isinstance(name, Integral) for name in named)
        across = alt.Axis(title="Pattern" if are_patterns else None, labelAngle=slant(columns, width))
        x = alt.X("table:N", scale=alt.Scale(domain=columns), axis=across)
    shown = f"truncate(replace(replace(datum.value, /^HALLMARK_/, ''), /_/g, ' '), {_NAME})"
    axis = alt.Axis(title=None, labelExpr=shown, labelLimit=0, labelFontSize=13, grid=True, ticks=False)
    sizes = alt.Legend(title=counted, tickCount=3, symbolStrokeColor=GREY, symbolStrokeWidth=1.5)
    key = alt.Legend(title=None, orient="bottom", symbolFillColor="white", symbolStrokeWidth=1.5)
    base = alt.Chart(frame.dropna(), title=title, width=width, height=22 * len(sets)).encode(
        x=x,
        y=alt.Y("set:N", axis=axis, scale=alt.Scale(domain=list(map(str, sets)))),
        size=alt.Size("genes:Q", scale=alt.Scale(type="sqrt", range=[30, 330], zero=False), legend=sizes),
        tooltip=["set:N", "score:Q", "genes:Q"],
    )
    dots = base.mark_circle(opacity=1).encode(color=alt.Color("score:Q", scale=shades, legend=legend))
    rings = base.mark_point(strokeWidth=1.5, opacity=1).transform_filter("datum.call != ''")
    rings = rings.encode(alt.Stroke("call:N", scale=alt.Scale(domain=[passed], range=[BLACK]), legend=key))
    chart = overlay(dots, rings, *([rule(x=0)] if len(columns) == 1 else []))
    return described(chart, f"The {score} of {len(sets)} gene sets: {listing(sets, 10)}.")


def _dots(table: pd.DataFrame, fdr: float, passed: str) -> pd.DataFrame:
    if "nes" in table:
        score, genes = table["nes"], table["n_genes"]
    else:
        genes = table["n_hits"]  # a set with none is drawn as a speck at 0
        score = np.log2((genes / table["expected"]).mask(genes == 0, 1))
    call = np.where(table.get("gsea_adj_p_value", table["adj_p_value"]) < fdr, passed, "")
    names = table.index.astype(str)
    return pd.DataFrame({"score": score.round(2), "genes": genes, "set": names, "call": call})


def running_sum(
    result: Analysis,
    genes: str | Iterable[Any],
    contrasts: str | Sequence[str] | None = None,
    title: str = "",
) -> alt.LayerChart:
    """GSEA's running sum for one set, in one contrast or several, over a tick for each of the set's genes.

    genes: the name of one of the analysis's sets, or a list of genes.
    contrasts: their names; by default all but the F-tests.
    """
    require_analysis(result)
    if isinstance(genes, str):
        if result.set_members is None:
            raise InputError(f"The analysis has no gene sets, so give the genes of {genes!r} as a list.")
        title, genes = title or genes, result.set_members.genes_of(genes).tolist()
    genes = list(genes)
    directed = [name for name, c in result.contrasts.items() if not c.is_f]
    names = several(contrasts or directed or list(result.contrasts))
    curves, ticks, scores = [], [], []
    for name in names:
        require_choice("contrast", name, result.results)
        require_table(table := result.results[name].plain, "log_fc")
        ranking = Ranking.of(table["t"].to_numpy())
        places = np.flatnonzero(in_set(table, genes).to_numpy()[ranking.order])
        if not 0 < len(places) < len(ranking.order):
            raise InputError("A running sum needs some tested genes inside the set, and some outside it.")
        sums = np.vstack(ranking.running_sums(places[None])).T.ravel()
        x = np.r_[0, np.repeat(places + 1, 2), len(ranking.order)]
        curves.append(pd.DataFrame({"x": x, "y": np.r_[0, sums, 0].round(4), "group": name}).reset_index())
        ticks.append(pd.DataFrame({"x": places + 1, "group": name}))
        score = ranking.scores(places[None])[0].item()
        scores.append(f"{score:.2f} in {name}" if len(names) > 1 else f"{score:.2f}")
    curve, marks = pd.concat(curves), pd.concat(ticks)
    step = 0.12 * np.ptp(curve["y"])
    marks["top"] = curve["y"].min() - step * (0.4 + marks["group"].map(names.index))
    marks["bottom"] = marks["top"] - 0.85 * step
    subtitle = wrap(f"{len(places):,} genes; ES {', '.join(scores)}", 50)
    x = alt.X("x:Q", title="Rank by t, from most up to most down", scale=alt.Scale(nice=False, padding=4))
    by_contrast = colour("group", names, legend=len(names) > 1)
    line = alt.Chart(curve, title=alt.Title(title or "Gene set", subtitle=subtitle)).mark_line(strokeWidth=2)
    line = line.encode(x, _above_ticks("Running sum", curve["y"], marks), by_contrast, order="index:Q")
    chart = overlay(line, rule(y=0), _ticks(marks, len(places)).encode(color=by_contrast))
    return described(chart, f"The running sum of {len(places):,} genes, which reaches {', '.join(scores)}.")


def barcode(table: pd.DataFrame, genes: Iterable[Any], title: str = "") -> alt.LayerChart:
    """A bar for each of a set's genes, among all genes in order of t, under the density of the bars.

    In a small set, a bar is divided among genes that would overlap. R: `barcodeplot`.
    """
    require_table(table, "log_fc", "t")
    ranked = table.dropna(subset="t").sort_values("t", kind="stable")
    if ((ranked["t"] == 0) & (ranked["log_fc"] != 0)).any():  # TREAT's t is 0 within the threshold
        require_table(table, "ci_high")
        margin = ranked["ci_high"] - ranked["log_fc"]
        ranked = ranked.iloc[np.argsort((ranked["log_fc"] / margin).to_numpy())]
    rows = np.flatnonzero(in_set(ranked, genes))
    place = (np.arange(len(ranked)) + 0.5) / len(ranked)
    members = ranked.iloc[rows]
    bars = members[["log_fc"]].round(2).assign(x=100 * place[rows], gene=gene_names(members))
    grid = np.linspace(0, 1, 101)
    tricube = np.clip(1 - np.abs((grid[:, None] - place) / _WINDOW) ** 3, 0, None) ** 3
    enrichment = tricube[:, rows].mean(axis=1) / tricube.mean(axis=1).clip(1e-12)
    curve = pd.DataFrame({"x": 100 * grid, "y": enrichment})
    spots = bars.groupby((bars["x"] * 2).round() if len(bars) <= _COUNTABLE else np.arange(len(bars)))["x"]
    length = 0.45 * curve["y"].max()
    piece = length / spots.transform("size")
    bars["top"] = -0.15 * length - piece * spots.cumcount()
    bars["bottom"] = bars["top"] - piece + (piece / 3).clip(upper=length / 20)

    heading = alt.Title(title or "Gene set", subtitle=f"{len(rows):,} of {len(ranked):,} genes")
    x = alt.X("x:Q", title="Percentile of t: most down (0) to most up (100)")
    x = x.scale(domain=[-1, 101], nice=False).axis(grid=False, values=[0, 25, 50, 75, 100])
    line = alt.Chart(curve, title=heading, height=200).mark_line(color=BLACK)
    line = line.encode(x=x, y=_above_ticks("Enrichment (fold)", curve["y"], bars))
    return described(
        overlay(line, rule(y=1), _ticks(bars, len(bars)).encode(tooltip=["gene:N", "log_fc:Q"])),
        f"Barcode of {len(rows):,} genes among {len(ranked):,} ranked by t: {(bars['x'] < 10).sum():,} are in the "
        f"tenth that is most down, and {(bars['x'] > 90).sum():,} in the tenth that is most up.",
    )


def _ticks(ticks: pd.DataFrame, n_genes: int) -> alt.Chart:
    width = 3 if n_genes <= _COUNTABLE else 1.2
    opacity = 0.8 if n_genes < 200 else 0.3
    lines = alt.Chart(ticks).mark_rule(strokeWidth=width, opacity=opacity)
    return lines.encode(x="x:Q", y="top:Q", y2="bottom:Q")


def _above_ticks(title: str, curve: pd.Series, ticks: pd.DataFrame) -> alt.Y:
    """An axis with room for the ticks under the curve, and no numbers beside them."""
    numbers = f"datum.value > {ticks['top'].max()} ? datum.label : ''"
    axis = alt.Axis(title=title, grid=False, ticks=False, labelPadding=6, labelExpr=numbers)
    return alt.Y("y:Q", axis=axis, scale=spanning(pd.concat([curve, ticks["bottom"]]), 0.02))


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
    points = table[["ave_expr", "log_fc"]].set_axis(["x", "y"], axis=1)
    which, rows = members.matrix.nonzero()
    names = [
        f"{name} ({size:,} {'genes' if size > 1 else 'gene'})"
        for name, size in zip(members.names, members.sizes)
    ]
    marked = points.assign(gene=gene_names(table)).iloc[rows].assign(group=np.array(names)[which])
    by_set = colour("group", dict(zip(names, colors)), columns=1 if max(map(len, names)) > 24 else 3)
    x_title = "Average expression (log2 CPM)"
    rest = cloud(points, "x", "y", title=title, x_title=x_title, y_title="log2 fold change")
    chosen = layer(marked.round(3)).mark_circle(size=70, opacity=0.9).encode(by_set, tooltip="gene:N")
    text = f"Fold change against average expression for {len(points):,} genes. Marked: {'; '.join(names)}."
    return described(overlay(rest, rule(y=0), chosen), text)


def set_p_values(tables: Mapping[str, pd.DataFrame]) -> alt.HConcatChart:
    """A histogram of p-values for each named table of sets, on one scale. The line is the level of chance."""
    panels = [p_value_histogram(table, title=name, unit="set") for name, table in tables.items()]
    return beside(*panels).resolve_scale(y="shared")
