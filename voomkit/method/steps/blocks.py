"""The correlation between repeated measures of one subject."""

from dataclasses import replace

import numpy as np

from voomkit.errors import InputError
from voomkit.method.design.design import Design
from voomkit.method.design.variables import Grouping, subject_codes
from voomkit.method.numerics.arrays import gene_chunks, row_dot, trimmed_mean
from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.numerics.least_squares import LeastSquares, block_sums
from voomkit.method.steps.observations import Observed, observations

_GRID_POINTS = 25
_TRIM = 0.15
_ENOUGH_GENES, _ENOUGH_VALUES = 2500, 2_000_000  # they give the consensus a standard error of about 0.004


def duplicate_correlation(data: Observed, block: Grouping, design: Design | None = None) -> float:
    """The consensus correlation within blocks. Smyth et al. 2005. R: `duplicateCorrelation`.

    Each gene's correlation is estimated by REML; the consensus is tanh of the 15% trimmed mean of their
    atanh. `data` is the result of `voom`, or log values with a design. If there are over 4 million values, only
    some of the genes are used, evenly spaced by expression.
    """
    seen = replace(observations(data, design), block=None, correlation=None)
    model, y = seen.least_squares(informative=True)
    if (every := min(len(y) // _ENOUGH_GENES, y.size // _ENOUGH_VALUES)) > 1:
        some = np.argsort(y.sum(axis=1))[every // 2 :: every]
        model, y = model.of_genes(some), y[some]
    blocks = subject_codes(block, seen.design.samples)
    _require_estimable(blocks, model.q)
    # The likelihood is nearly a parabola in Fisher's z = log((1 + (m - 1) rho) / (1 - rho)), for blocks of m.
    m = np.bincount(blocks).max()
    limits = np.array([min(1 / (1 - m) + 0.01, 0), 0.99])
    low, high = np.log1p(m * limits / (1 - limits))
    grid = np.linspace(low, high, _GRID_POINTS)

    def correlation(z: np.ndarray) -> np.ndarray:
        return np.expm1(z) / (np.expm1(z) + m)

    solution = model.solve(y)
    weights = np.broadcast_to(model.weights, y.shape)
    used = (solution.df > 2) & (solution.rss > 1e-15) & (block_sums(np.sign(weights), blocks).max(axis=1) > 1)
    if not used.any():
        raise InputError(
            "A block correlation needs at least three residual df; put the block in the design instead."
        )
    estimates, positions = [], np.flatnonzero(used)
    whole = LeastSquares(model.q, weights)  # with no column absorbed
    for chunk in gene_chunks(len(positions), model.q.size):
        genes = positions[chunk]
        residuals = y[genes] - solution.fitted(genes)
        deviance = _deviance(correlation(grid), residuals, weights[genes], solution.df[genes], whole, blocks)
        estimates.append(_minimum(grid, deviance[:, np.ptp(deviance, axis=0) > 1e-6]))
    return float(np.tanh(trimmed_mean(np.arctanh(correlation(np.concatenate(estimates))), _TRIM)))


def _require_estimable(blocks: np.ndarray, q: np.ndarray) -> None:
    sizes = np.bincount(blocks)
    if sizes.max() == 1:
        raise InputError("Every sample is in a block of its own; give the column that names the subjects.")
    if np.allclose(np.square(block_sums(q.T, blocks)).sum(axis=0), sizes):
        raise InputError(
            "The design already accounts for the blocks; use the column in the design or as the block, not both."
        )


def _deviance(
    grid: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    df: np.ndarray,
    model: LeastSquares,
    blocks: np.ndarray,
) -> np.ndarray:
    """-2 REML log likelihood (correlation x gene): log|C| + log|X'PX| + df log(residual sum of squares)."""
    root = np.sqrt(weights)
    # The residuals join the design as its last column, whose pivot is then the residual sum of squares.
    normal = np.pad(model.normal(weights), [(0, 1), (0, 1), (0, 0)])
    normal[-1] = np.vstack([model.q.T @ (weights * residuals).T, row_dot(weights * residuals, residuals)])
    sums = np.hstack([block_sums(root, blocks, model.q), block_sums(root * residuals, blocks)[:, None]])
    sizes = block_sums(np.sign(weights[:1] if weights.all() else weights), blocks)
    m = np.unique(sizes[sizes > 0])
    within = np.array([((sums * (sizes == size)[:, None]) @ sums.mT).T for size in m])
    n_blocks = (sizes[:, :, None] == m).sum(axis=1)
    deviance = []
    for rho in grid:
        # Factors of 1 - rho are taken out of the normal matrix and gathered in log|C|.
        reduced = normal - np.tensordot(rho / (1 + (m - 1) * rho), within, 1)
        inverse = Cholesky.of(reduced, singular=not weights.all()).inverse_diagonal
        logs = -2 * np.log(np.where(inverse > 0, inverse, 1))
        deviance.append(n_blocks @ np.log1p(m * rho / (1 - rho)) + logs[:-1].sum(axis=0) + df * logs[-1])
    return np.array(deviance)


def _minimum(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each column, the bottom of the parabola through the lowest point and its neighbours."""
    lowest, genes = values.argmin(axis=0), np.arange(values.shape[1])
    middle = lowest.clip(1, len(grid) - 2)
    before, at, after = (values[middle + offset, genes] for offset in (-1, 0, 1))
    bend = before - 2 * at + after
    vertex = grid[middle] + (grid[1] - grid[0]) * (before - after) / (2 * np.where(bend > 0, bend, 1))
    return np.where(bend > 0, vertex.clip(grid[0], grid[-1]), grid[lowest])
