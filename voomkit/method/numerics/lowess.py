"""Robust locally weighted regression."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from voomkit.errors import InputError, require_whole

_ANCHOR_GAP = 0.01  # of the range of x
_GRID_CELLS = 4096
_ROWS_AT_ONCE, _ANCHORS_AT_ONCE = 8, 24


@dataclass(frozen=True, eq=False)
class Curve:
    """A function made of straight lines between the points (x, y), and flat beyond both ends."""

    x: np.ndarray
    y: np.ndarray

    def __call__(self, x: ArrayLike) -> np.ndarray:
        x = np.asarray(x)
        if x.ndim < 2 or len(self.x) < 2 or not np.isfinite(x.sum()):
            return np.interp(x, self.x, self.y)
        # For a whole matrix, looking the line up on an even grid is much quicker than searching for it.
        start, cells_per_unit, slopes, intercepts = self._grid
        cell = ((x - start) * cells_per_unit).astype(np.intp)
        y = slopes.take(cell, mode="clip")
        y *= x
        y += intercepts.take(cell, mode="clip")
        bends = np.flatnonzero(np.isnan(y))
        y.put(bends, np.interp(x.take(bends), self.x, self.y))
        return y

    @cached_property
    def _grid(self) -> tuple[float, float, np.ndarray, np.ndarray]:
        """The straight line in each cell, or NaN in a cell where the curve bends. The end cells are flat."""
        margin = np.ptp(self.x) / 100
        edges, width = np.linspace(self.x[0] - margin, self.x[-1] + margin, _GRID_CELLS + 1, retstep=True)
        heights = np.interp(edges, self.x, self.y)
        slopes = np.diff(heights) / width
        slopes[edges.searchsorted(self.x) - 1] = np.nan
        return edges[0], float(1 / width), slopes, heights[:-1] - slopes * edges[:-1]


def lowess(
    x: ArrayLike, y: ArrayLike, span: float = 2 / 3, iterations: int = 3, weights: ArrayLike | None = None
) -> Curve:
    """Smooth y against x with local straight lines. Cleveland 1979. R: `lowess`.

    Each line is fitted to the nearest fraction `span` of the points, with tricube weights on distance, and
    refitted `iterations` times with bisquare weights against outliers. A point of weight 2 counts twice.
    """
    if not 0 < span <= 1:
        raise InputError(f"The span is a fraction of the points, above 0 and at most 1, not {span}.")
    require_whole("iterations", iterations, 0)
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    weights = np.ones(x.shape) if weights is None else np.asarray(weights, dtype=float)
    if not (x.size and x.shape == y.shape == weights.shape and np.isfinite(x + y + weights).all()):
        raise InputError("Give x, y and any weights the same length, and no missing or infinite value.")
    anchors, heights = smooth(x, y[None], span, iterations, weights)
    return Curve(anchors, heights[0])


def smooth(
    x: np.ndarray, y: np.ndarray, span: float, iterations: int = 3, weights: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The x values at which lines are fitted, and each row of y smoothed at them. All rows use the same kernels."""
    order = np.argsort(x)
    x = x[order]
    prior = np.ones(len(x)) if weights is None else np.asarray(weights, dtype=float)[order]
    anchors = _anchors(x)
    together = _ANCHORS_AT_ONCE if len(y) > 1 else 1  # padding kernels with zeros pays only for several rows
    kernels = list(_kernels(x, x[anchors], _radii(x, x[anchors], span, prior), together))
    u, heights = x - x.mean(), np.empty((len(y), len(anchors)))
    powers = np.stack([prior, prior * u, prior * u * u])
    for start in range(0, len(y), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(y)))
        values = y[rows].take(order, axis=1)
        products, robust = np.empty((len(rows), 5, len(x))), np.ones(values.shape)
        for remaining in reversed(range(iterations + 1)):
            np.multiply(robust[:, None], powers, out=products[:, :3])
            np.multiply(values[:, None], products[:, :2], out=products[:, 3:])
            flat = products.reshape(-1, len(x))
            sums = np.hstack([flat[:, window] @ kernel.T for window, kernel in kernels])
            lines = sums.reshape(len(rows), 5, -1).transpose(1, 0, 2)
            heights[rows] = _local_lines(lines, u[anchors], values[:, anchors], x[-1] - x[0])
            for row in range(len(rows) if remaining else 0):
                _reweigh(robust[row], np.abs(values[row] - np.interp(x, x[anchors], heights[rows[row]])))
    return x[anchors], heights


def _anchors(x: np.ndarray) -> list[int]:
    """The positions in x at which lines are fitted. There are about 100, however many points there are."""
    gap = _ANCHOR_GAP * (x[-1] - x[0])
    anchors = [0]
    while (here := x[anchors[-1]]) < x[-1]:
        next_distinct, beyond_gap = x.searchsorted([here, here + gap], "right")
        anchors.append(max(next_distinct, beyond_gap - 1))
    return anchors


def _radii(x: np.ndarray, centres: np.ndarray, span: float, weights: np.ndarray) -> np.ndarray:
    """For each centre, the distance within which the fraction `span` of the points lie."""
    total = np.cumsum(weights / weights.mean())
    wanted = min(max(2, int(span * len(x) + 1e-7)), len(x)) - 1e-6
    last = total.searchsorted(np.append(0, total[:-1]) + wanted)
    right = x[last[last < len(x)]]
    left = x[: len(right)]
    # The best window is one of the two whose midpoints straddle the centre.
    after = (left + right).searchsorted(2 * centres)
    pair = np.clip([after - 1, after], 0, len(right) - 1)
    return np.maximum(centres - left[pair], right[pair] - centres).min(axis=0)


def _kernels(
    x: np.ndarray, centres: np.ndarray, radii: np.ndarray, together: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """For a few neighbouring centres at a time, the points near them and (1 - (distance / radius)^3)^3."""
    limits = np.outer([-0.999, -0.001, 0.001, 0.999], radii) + centres
    edges = np.vstack([x.searchsorted(limits[:2]), x.searchsorted(limits[2:], "right")]).T
    groups = np.array_split(np.arange(len(centres)), -(-len(centres) // together))
    windows = [(edges[group, 0].min(), edges[group, 3].max()) for group in groups]
    ends = np.cumsum([len(group) * (last - first) for group, (first, last) in zip(groups, windows)])
    # Allocating one block of memory is much faster than allocating many.
    for group, (first, last), memory in zip(groups, windows, np.split(np.zeros(ends[-1]), ends)):
        kernel = memory.reshape(len(group), -1)
        for row, k in zip(kernel, group):
            low, near, far, high = edges[k] - first
            distance = np.abs(x[first:last][low:high] - centres[k])
            distance *= 1 / (radii[k] or 1)
            root = 1 - distance * distance * distance
            np.multiply(root * root, root, out=row[low:high])
            row[near:far] = 1
        yield slice(first, last), kernel


def _reweigh(weights: np.ndarray, residual: np.ndarray) -> None:
    """Set bisquare weights that reach 0 at six times the median residual, unless the fit is nearly exact."""
    middle = np.partition(residual, len(residual) // 2)  # np.median partitions twice, which is far slower
    scale = 3 * (middle[len(residual) // 2] + middle[: (len(residual) + 1) // 2].max())
    if scale > 1e-7 * residual.mean():
        u = residual / scale
        np.square(1 - u * u, out=weights)
        weights *= u <= 0.999
        weights[u <= 0.001] = 1


def _local_lines(sums: np.ndarray, x: np.ndarray, y: np.ndarray, x_range: float) -> np.ndarray:
    """The height of each weighted least squares line at its anchor. The line is flat if x hardly varies."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mean_x, mean_xx, mean_y, mean_xy = sums[1:] / sums[0]
        variance = mean_xx - mean_x**2
        slope = np.where(variance > (0.001 * x_range) ** 2, (mean_xy - mean_x * mean_y) / variance, 0)
    return np.where(sums[0] > 0, mean_y + slope * (x - mean_x), y)
