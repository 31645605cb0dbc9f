"""Points on a crowded chart: which of them show, and where their names go without overlapping."""

import warnings
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import listing
from voomkit.plots.theme import HALF_WIDTH, HEIGHT, WIDTH

_FONT = 13
_CELL = 2  # pixels; names are placed on a grid of cells of this size
_NARROW = 300  # pixels; a few names are placed for a chart this narrow, and so stay apart in any wider one
_FEW = 1100  # the total width of what counts as a few names, in pixels
_MOST_NAMES = 100
_SPOT = 1.5  # pixels, which is a third of a point's diameter
_LINE, _BOX = 1, 2  # what has taken a cell: a point or a line, which a line may cross, or a name


def spanning(values: pd.Series, margin: float = 0.08, headroom: float = 0) -> alt.Scale:
    """A scale with explicit limits around the values. `labelled` needs the limits to place names."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    span = (high - low) or 1
    ends = [low - margin * span, high + (margin + headroom) * span]
    return alt.Scale(domain=ends, nice=False, zero=False)


def labelled(
    points: pd.DataFrame, names: pd.Series, scales: tuple[Any, Any], furthest: float = np.inf
) -> list[alt.Chart]:
    """Layers that name some of the `points` (x, y), each name within `furthest` pixels of its point."""
    if names.empty:
        return []
    wanted = points.loc[names.index, ["x", "y"]].add_suffix("1").assign(name=names, furthest=furthest)
    size = _NARROW if sum(map(_width, names)) <= _FEW else WIDTH, HEIGHT
    chart = alt.Chart(placed(points, wanted, [scale["domain"] for scale in scales], size))
    leaders = chart.mark_rule(strokeWidth=0.7, color="#555").transform_filter("datum.far")
    texts = chart.mark_text(fontSize=_FONT, baseline="middle", align=alt.ExprRef("datum.align"))
    return [
        leaders.encode(alt.X("x1:Q"), alt.Y("y1:Q"), alt.X2("x2:Q"), alt.Y2("y2:Q")),
        texts.encode(alt.X("x:Q"), alt.Y("y:Q"), alt.Text("name:N")),
    ]


def placed(points: pd.DataFrame, wanted: pd.DataFrame, limits: Any, pixels: Any) -> pd.DataFrame:
    """Where to put each `name` for the point (x1, y1), on axes with these limits and lengths.

    The most crowded points choose first, and each takes the nearest free place that hides few points. A name
    with no room keeps its row, without a place, since the chart may yet be made larger.
    """
    low, high = np.transpose(limits)
    size = np.array(pixels, int) // _CELL
    wanted = wanted[["name", "furthest", "x1", "y1"]].reset_index(drop=True)
    cells = (points[["x", "y"]].to_numpy() - low) / (high - low) * size
    spots = (wanted[["x1", "y1"]].to_numpy() - low) / (high - low) * size
    ink, taken = np.zeros(size), np.zeros(size)
    ink[tuple(cells.astype(int).clip(0, size - 1).T)] = 1
    is_inside = ((spots >= 0) & (spots < size)).all(axis=1)
    shown = np.flatnonzero(is_inside)[:_MOST_NAMES]
    named = spots[shown].astype(int)
    crowds = (np.abs(named[:, None] - named).max(axis=2) < 12).sum(axis=1)
    for (x, y), r in zip(named, np.where(crowds < 4, 3, 9)):  # leave a way into the middle of a crowd
        taken[max(x - r, 0) : x + r + 1, max(y - r, 0) : y + r + 1] = _LINE
    rows = {}
    for k in shown[np.argsort(-crowds, kind="stable")]:
        spot = spots[k]
        box = np.ceil(np.array([_width(wanted["name"][k]) + 4, _FONT + 3]) / _CELL).astype(int)
        if (corner := _take_place(spot, box, ink, taken, wanted["furthest"][k] / _CELL)) is None:
            continue
        # A name is aligned to the side of its box that faces its point, so a wider chart keeps it in the box.
        side = int(spot[0] >= corner[0]) + int(spot[0] > corner[0] + box[0])
        places = np.array([corner + box * (side / 2, 0.5), np.clip(spot, corner, corner + box)])
        is_far = np.hypot(*(places[1] - spot)) > 5
        rows[k] = [("left", "center", "right")[side], is_far, *(low + places / size * (high - low)).flat]
    lost = wanted.drop(list(rows)).query("furthest == inf")["name"]
    for why, names in lost.groupby(np.where(is_inside[lost.index], "have no room", "lie beyond the axes")):
        message = f"The figure leaves out the names that {why}, {len(names):,} of {len(wanted):,}: "
        warnings.warn(f"{message}{listing(names, 5)}.", stacklevel=2)
    return wanted.join(pd.DataFrame.from_dict(rows, "index", columns=["align", "far", "x", "y", "x2", "y2"]))


def _width(name: str) -> float:
    """An upper bound on the width of a name in Arial, in pixels."""
    return _FONT * sum(1 if c in "MWmw@%" or not c.isascii() else 0.76 if c.isupper() else 0.58 for c in name)


def _take_place(
    spot: np.ndarray, box: np.ndarray, ink: np.ndarray, taken: np.ndarray, furthest: float
) -> np.ndarray | None:
    """The corner of the best place for a box. The box and the line that leads to it are marked as `taken`."""
    corners = np.argwhere(_box_sums(taken, box) == 0)
    gaps = np.hypot(*(np.clip(spot, corners, corners + box) - spot).T)
    corners, gaps = corners[gaps <= furthest], gaps[gaps <= furthest]
    if not len(corners):
        return None
    hidden = _box_sums(ink, box)[tuple(corners.T)]
    cost = gaps + 0.1 * np.hypot(*(corners + box / 2 - spot).T) + 12 * np.sqrt(hidden)
    # Of a sample of the cheapest places, prefer one whose line to the point crosses no other name.
    best = np.argsort(cost, kind="stable")[:12_000:8]
    ends = np.clip(spot, corners[best], corners[best] + box - 1)
    lines = (spot + np.linspace(0, 1, 60)[:, None, None] * (ends - spot)).astype(int)
    choice = np.argmin(cost[best] + 300 * (taken[lines[..., 0], lines[..., 1]] == _BOX).any(axis=0))
    line = tuple(lines[:, choice].T)
    taken[line] = np.maximum(taken[line], _LINE)
    x, y = corners[best[choice]]
    taken[x : x + box[0], y : y + box[1]] = _BOX
    return corners[best[choice]]


def _box_sums(grid: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The sum under a box, for each place of its corner."""
    w, h = box
    sums = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0))
    return sums[w:, h:] - sums[:-w, h:] - sums[w:, :-h] + sums[:-w, :-h]


def in_front(x: pd.Series, y: pd.Series, cells: int | None = None) -> np.ndarray:
    """Thin out points that cover one another: True for the first in each cell of a grid of `cells` by `cells`.

    By default a cell is smaller than a point on a half-width chart.
    """
    across, down = (cells, cells) if cells else (HALF_WIDTH / _SPOT, HEIGHT / _SPOT)
    return ~pd.Series(_spot(x, across) * (round(down) + 1) + _spot(y, down)).duplicated().to_numpy()


def _spot(values: pd.Series, cells: float) -> np.ndarray:
    span = (values.max() - values.min()) or 1
    return np.round((values - values.min()).to_numpy() / span * cells)
