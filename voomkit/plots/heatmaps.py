"""Heatmaps of the distances between samples and of chosen genes."""

from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit import mds
from voomkit.errors import InputError, listing, require_choice
from voomkit.method.steps.summaries import as_groups, clustered_distances, neighbours
from voomkit.plots.inputs import Columns, Genes, chosen_genes, expression, sample_columns, sample_map
from voomkit.plots.quality import coloured
from voomkit.plots.theme import WIDTH, described, overlay

_MOST_GENES = 1000
_MOST_VARIABLE = 50
_MOST_NAMED_ROWS, _MOST_NAMED_COLUMNS = 100, 40
_BAR, _TREE = 16, 45  # pixels


def sample_distances(placed: Any, by: Columns = None, title: str = "") -> alt.LayerChart:
    """The distances of `vk.mds`, clustered. Of over 80 samples, neighbours are averaged into 80 columns."""
    placed, sheet = sample_map(placed, mds)
    samples, means = clustered_distances(placed.distances)
    names = _run_names(samples)
    colour = _colour("Distance (log2)", alt.Scale(scheme="blues", reverse=True))
    chart = _heatmap(pd.DataFrame(means, names, names), colour, sample_columns(by, sheet, samples), title)
    text = f"Heatmap of the distances between {len(samples):,} samples, with similar ones together."
    return described(chart, text)


def gene_heatmap(
    data: Any,
    genes: Genes | None = None,
    by: Columns = None,
    title: str = "",
    cluster: str = "both",
    z_scores: bool = True,
) -> alt.LayerChart:
    """A clustered heatmap of genes by samples, with a bar for each sample column in `by`.

    data: Counts, a voom, a fit, the result of `analyze`, or a table of log2 values.
    genes: symbols or ids; by default the 50 most variable. Any that the data lack are named under the title.
    cluster: "both", "genes", "samples" or "none", by complete linkage of Euclidean distances. Unclustered
        genes keep their order, and unclustered samples are sorted by `by`.
    z_scores: False shows log2 differences from each gene's mean, not standard deviations.

    Of over 80 samples, neighbours are averaged into 80 columns. R: `pheatmap(scale="row")`.
    """
    require_choice("cluster", cluster, ["both", "genes", "samples", "none"])
    values, sheet, annotation = expression(data)
    notes = []
    if genes is None:
        genes = values.index
        if len(values) > _MOST_NAMED_ROWS:
            genes = values.var(axis=1).nlargest(_MOST_VARIABLE).index
            notes.append(f"The {_MOST_VARIABLE} most variable genes")
    names, absent = chosen_genes(annotation, genes, strict=False)
    if not 1 <= len(names) <= _MOST_GENES:
        raise InputError(f"A heatmap takes 1 to {_MOST_GENES:,} genes, not {len(names):,}.")
    if absent:
        notes.append(f"Not among these genes: {listing(absent, 5)}")
    cells = values.iloc[names.index].set_axis(names.tolist())
    cells = cells.sub(cells.mean(axis=1), axis=0)
    if z_scores:
        cells = cells.div(cells.std(axis=1).clip(lower=1e-8), axis=0)
    bars = sample_columns(by, sheet, cells.columns)
    if bars:
        groups = pd.DataFrame({k: as_groups(bar).array for k, bar in enumerate(bars)})
        cells = cells.iloc[:, groups.sort_values(list(groups)).index]
    trees = []
    if cluster in ("both", "genes") and len(cells) > 1:
        cells, branches = _clustered(cells)
        trees.append(_tree(branches, "y", "x", 3))
    if cluster in ("both", "samples") and cells.shape[1] > 1:
        turned, branches = _clustered(cells.T)
        cells = turned.T
        trees.append(_tree(branches, "x", "y", 5 + _BAR * len(bars)))
    bars = [bar[cells.columns] for bar in bars]
    means = pd.concat([cells.iloc[:, run].mean(axis=1) for run in neighbours(cells.shape[1])], axis=1)
    limit = max(0.5, round(float(means.abs().stack().quantile(0.98)), 1))
    unit = "z-score" if z_scores else "log2 from mean"
    colour = _colour(unit, alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit], clamp=True))
    heading = alt.Title(title, subtitle=notes) if title and notes else title or notes or ""
    chart = _heatmap(means.set_axis(_run_names(cells.columns), axis=1), colour, bars, heading, trees)
    text = f"Heatmap of {len(cells):,} genes in {cells.shape[1]:,} samples; red is above a gene's mean, blue below."
    return described(chart, text)


def _clustered(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows in the order of their tree, and its lines, which run from 0 to 1 `along` and `up`."""
    from scipy.cluster import hierarchy  # slow to import

    merges = hierarchy.linkage(cells.fillna(0), "complete")
    order = hierarchy.leaves_list(merges)
    # SciPy's `dendrogram` gives these lines too, but it is recursive and fails on a deep tree.
    along = list((np.argsort(order) + 0.5) / len(order))
    up, lines = [0.0] * len(order), []
    for a, b, height in zip(*merges[:, :2].astype(int).T, merges[:, 2] / (merges[-1, 2] or 1)):
        lines += [(along[k], up[k], along[k], height) for k in (a, b)]
        lines.append((along[a], height, along[b], height))
        along.append((along[a] + along[b]) / 2)
        up.append(height)
    return cells.iloc[order], pd.DataFrame(lines, columns=["along", "up", "along2", "up2"])


def _tree(lines: pd.DataFrame, along: str, up: str, gap: int) -> alt.Chart:
    """A dendrogram that starts `gap` pixels outside the chart."""
    channel = {"x": alt.X, "y": alt.Y}
    channels = {
        along: channel[along]("along:Q", axis=None, scale=alt.Scale(domain=[0, 1], reverse=along == "y")),
        up: channel[up]("up:Q", axis=None, scale=alt.Scale(domain=[0, 1], range=[-gap, -gap - _TREE])),
        f"{along}2": "along2:Q",
        f"{up}2": "up2:Q",
    }
    return alt.Chart(lines.round(5)).mark_rule(strokeWidth=0.8, strokeCap="square").encode(**channels)


def _run_names(samples: pd.Index) -> list[str]:
    """The name of each column, which may be the average of several samples."""
    runs = neighbours(len(samples))
    return [str(samples[run[0]]) + (f" and {len(run) - 1} more" if len(run) > 1 else "") for run in runs]


def _colour(unit: str, scale: alt.Scale) -> alt.Color:
    return alt.Color("value:Q", scale=scale, legend=alt.Legend(title=unit, gradientLength=100))


def grid(cells: pd.DataFrame, across: dict[str, Any], down: dict[str, Any], **properties: Any) -> alt.Chart:
    """A chart of the `value` in each cell of a table, with no mark yet. `across` and `down` style its axes."""
    values = cells.round(2).rename_axis(index="row", columns="column").stack().dropna()
    axis = partial(alt.Axis, title=None, ticks=False, domain=False, labelLimit=0, labelFontSize=12)
    return alt.Chart(values.reset_index(name="value"), **properties).encode(
        x=alt.X("column:N", axis=axis(**across), scale=alt.Scale(domain=cells.columns.tolist())),
        y=alt.Y("row:N", axis=axis(**down), scale=alt.Scale(domain=cells.index.tolist())),
    )


def _heatmap(
    cells: pd.DataFrame, colour: alt.Color, bars: list[pd.Series], title: Any, trees: Any = ()
) -> alt.LayerChart:
    rows, columns = cells.shape
    across = {"labels": columns <= _MOST_NAMED_COLUMNS, "labelAngle": -90, "labelPadding": 5}
    down = {"labels": rows <= _MOST_NAMED_ROWS, "orient": "right", "labelPadding": 5}
    height = max(14 * rows, min(28 * rows, 280)) if rows <= _MOST_NAMED_ROWS else 600
    tiles = grid(cells, across, down, title=title, width=min(WIDTH, max(200, 30 * columns)), height=height)
    tiles = tiles.mark_rect().encode(color=colour, tooltip=["row:N", "column:N", "value:Q"])
    layers, used = [tiles, *trees], 0
    for number, bar in enumerate(bars):
        groups, shade = coloured(bar.index, bar, None, orient="right", first=used)
        used += groups["group"].nunique() if groups["group"].dtype == "category" else 0
        # A bar shows every sample, on a scale of its own, also where the columns below are averages.
        edges = [k + j / len(run) for k, run in enumerate(neighbours(len(bar))) for j in range(len(run))]
        top = -_BAR * (len(bars) - number)
        strip = alt.Chart(groups.assign(start=edges, end=[*edges[1:], columns])).mark_rect(y=top, y2=top + 13)
        along = alt.X("start:Q", axis=None, scale=alt.Scale(domain=[0, columns], nice=False))
        name = alt.Chart(pd.DataFrame({"name": [str(bar.name or "")]}))
        name = name.mark_text(x="width", dx=5, y=top + 7, align="left", fontSize=12, fontWeight="bold")
        layers.append(strip.encode(x=along, x2="end:Q", color=shade, tooltip=["sample:N", "group:N"]))
        layers.append(name.encode(text="name:N"))
    return overlay(*layers).resolve_scale(x="independent", y="independent", color="independent")
