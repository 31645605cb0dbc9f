"""Heatmaps of the distances between samples and of chosen genes."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from voomkit.plots.quality import MOST_NAMED, coloured
from voomkit.plots.theme import overlay, themed
from voomkit.stats.mds import MDS

MOST_COLUMNS = 80


def sample_distances(placed: MDS, by: pd.Series | None = None, title: str = "") -> alt.LayerChart:
    """The distances of `vk.mds`, in the order of average-linkage clustering.

    Of over 80 samples, neighbours in that order are averaged into 80 columns.
    """
    distances = placed.distances.to_numpy()
    order = hierarchy.leaves_list(hierarchy.linkage(squareform(distances, checks=False), "average"))
    bins = np.array_split(order, min(len(order), MOST_COLUMNS))
    apart = np.where(np.eye(len(order)), np.nan, distances)
    blocks = [[apart[np.ix_(rows, columns)] for columns in bins] for rows in bins]
    means = [[np.nanmean(block) if np.isfinite(block).any() else np.nan for block in row] for row in blocks]
    names = _bin_names(placed.distances.index, bins)
    scale = alt.Scale(scheme="blues", reverse=True)
    cells = pd.DataFrame(means, names, names)
    return _heatmap(cells, placed.distances.index[order], by, "Distance (log2)", scale, title)


def gene_heatmap(values: pd.DataFrame, by: pd.Series | None = None, title: str = "") -> alt.LayerChart:
    """Log-CPM less each gene's mean, in the order given. Of over 80 samples, neighbours are averaged."""
    centred = values.to_numpy() - values.to_numpy().mean(axis=1, keepdims=True)
    bins = np.array_split(np.arange(values.shape[1]), min(values.shape[1], MOST_COLUMNS))
    means = np.column_stack([centred[:, columns].mean(axis=1) for columns in bins])
    limit = max(0.5, round(float(np.quantile(np.abs(means), 0.95)), 1))
    scale = alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit], clamp=True)
    cells = pd.DataFrame(means, values.index.astype(str), _bin_names(values.columns, bins))
    return _heatmap(cells, values.columns, by, "log2 from mean", scale, title)


def _bin_names(names: pd.Index, bins: list[np.ndarray]) -> list[str]:
    return [str(names[part[0]]) + (f" and {len(part) - 1} more" if len(part) > 1 else "") for part in bins]


def _heatmap(
    cells: pd.DataFrame, samples: pd.Index, by: pd.Series | None, unit: str, scale: Any, title: str
) -> alt.LayerChart:
    rows, columns = cells.index.tolist(), cells.columns.tolist()
    frame = pd.DataFrame(
        {
            "row": np.repeat(rows, len(columns)),
            "column": np.tile(columns, len(rows)),
            "value": cells.to_numpy().ravel().round(2),
        }
    )

    def axis(names: list[str], **style: Any) -> Any:
        shown = len(names) <= MOST_NAMED
        return alt.Axis(
            title=None, labels=shown, ticks=False, domain=False, labelLimit=120, labelPadding=5, **style
        )

    height = min(max(18 * len(rows), 240), 460)
    legend = alt.Legend(title=unit, orient="bottom", gradientLength=160)
    grid = alt.Chart(frame.dropna(), title=title, height=height).mark_rect()
    grid = grid.encode(
        x=alt.X("column:N", axis=axis(columns, labelAngle=-60), scale=alt.Scale(domain=columns)),
        y=alt.Y("row:N", axis=axis(rows), scale=alt.Scale(domain=rows)),
        color=alt.Color("value:Q", scale=scale, legend=legend),
        tooltip=["row:N", "column:N", "value:Q"],
    )
    if by is None:
        return themed(alt.layer(grid))
    groups, colour = coloured(samples, by, None)
    # The strip shows every sample, on a scale of its own, also where the columns below are averages.
    parts = np.array_split(np.arange(len(samples)), len(columns))
    edges = np.concatenate([k + np.arange(len(part)) / len(part) for k, part in enumerate(parts)])
    strip = alt.Chart(groups.assign(start=edges, end=[*edges[1:], len(columns)])).mark_rect(y=-14, y2=-3)
    along = alt.X("start:Q", axis=None, scale=alt.Scale(domain=[0, len(columns)], nice=False))
    strip = strip.encode(x=along, x2="end:Q", color=colour, tooltip=["sample:N", "group:N"])
    return overlay(grid, strip).resolve_scale(x="independent", color="independent")
