"""A contrast's estimate as a sum of independent parts, one from each unit: a sample, or a block."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.numerics.least_squares import LeastSquares, Solution

_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Units:
    """One contrast, under a model whose weights are the same for every gene.

    The estimate is the sum of `pull` times the values, with unscaled variance `v`. A unit has a `share` of
    v, and its residuals keep the part `df` of its variance: 1 - leverage, for a sample.
    """

    model: LeastSquares
    pull: np.ndarray
    v: float
    share: np.ndarray
    df: np.ndarray
    _scoring: np.ndarray

    @classmethod
    def of(cls, model: LeastSquares, contrast: np.ndarray) -> Self:
        _, weights, factor = next(model.chunks(1))
        reach = model.expand(factor.solve(model.on_q(contrast[:, None])).T)
        reach[np.abs(reach) < _NEGLIGIBLE * np.abs(reach).max()] = 0
        pull = model.precision(weights, reach)[0]
        share = model.by_unit(pull * reach[0])
        if model.blocks is None:  # a sample shows its noise whether or not the contrast uses it
            reach = np.ones(reach.shape)
        scoring = model.precision(weights, reach)[0]
        variance = model.by_unit(scoring * reach[0])
        fitted = np.square(factor.forward(model.by_unit(model.q.T * scoring)[:, :, None])).sum(axis=(0, 2))
        df = 1 - fitted / np.where(variance > 0, variance, 1)
        df[(df < 1e-6) | (variance <= 0)] = 0
        scale = 1 / np.sqrt(np.where(df > 0, variance * df, np.inf))
        scoring = scoring * (scale if model.blocks is None else scale[model.blocks])
        return cls(model, pull, share.sum(), share / share.sum(), df, scoring)

    def scores(self, residuals: np.ndarray) -> np.ndarray:
        """Genes by units: each unit's part in the estimate's error, scaled so that its square estimates s^2."""
        return self.model.by_unit(residuals * self._scoring)


def deletion_shifts(
    solution: Solution, y: np.ndarray, contrasts: np.ndarray, genes: np.ndarray
) -> np.ndarray:
    """Genes by units: the share of the estimate that is lost without that unit, at the same weights.

    For a sample it is a r / (1 - leverage), where a is its weight in the estimate and r its residual (Belsley
    et al. 1980). Several contrasts count as the one combination of them that changes most in the gene.
    """
    model, on_q = solution.model.of_genes(genes), solution.model.on_q(contrasts)
    shifts = []
    for chunk, weights, factor in model.chunks(len(genes)):
        estimates = (solution.effects[genes[chunk]] @ on_q).T
        root = factor.forward(on_q[:, :, None])
        mix = Cholesky.of(np.einsum("pkg,plg->klg", root, root), singular=True).solve(estimates)
        contrast = on_q @ (mix / (mix * estimates).sum(axis=0))  # scaled so that its estimate is 1
        scores = model.precision(weights, y[genes[chunk]] - solution.fitted(genes[chunk]))
        if model.blocks is None:
            reach = model.expand(factor.solve(contrast).T)
            left = 1 - weights * model.fitted_variances(factor)
            needed = np.abs(reach) > _NEGLIGIBLE * np.abs(reach).max(axis=1, keepdims=True)
            shifts.append(np.where(left > 1e-8, reach * scores / left.clip(1e-8), needed))
        else:
            shifts.append(_block_shifts(model, model.blocks, weights, contrast, scores))
    return np.concatenate(shifts)


def _block_shifts(
    model: LeastSquares, blocks: np.ndarray, weights: np.ndarray, contrast: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """c' (X'PX less the block's part)^-1 X_i' P_i r_i, and 1 if the contrast cannot do without the block."""
    whole, shifts = model.normal(weights), []
    for block in np.unique(blocks):
        rows = blocks == block
        factor = Cholesky.of(whole - model.normal(weights, rows), singular=True)
        shift = factor.forward(contrast, check=True) * factor.forward((scores[:, rows] @ model.q[rows]).T)
        shifts.append(np.nan_to_num(shift.sum(axis=0), nan=1))
    return np.column_stack(shifts)
