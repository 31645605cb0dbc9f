"""Hits that rest on one sample."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from voomkit.inputs.counts import positions
from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.numerics.least_squares import LeastSquares, Solution
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.tables import ContrastLike


def rests_on(fit: Fit, contrast: ContrastLike, genes: Iterable | None = None) -> pd.Series:
    """For each gene, the sample without which its estimate would be halved, or "" if there is none.

    With a block, whole subjects are left out. If several would halve it, the one that matters most is named. The
    two samples of a pair matter equally, and the first is named. The weights are not estimated again. R: `dfbeta`.

    genes: the ids of the genes to examine; by default, all. Give the hits, as an estimate near 0 is easily halved.
    """
    index = fit.observations.values.index
    rows = np.arange(len(index))[positions(index, genes, "gene")]
    names = np.full(len(rows), "", dtype=object)
    if len(rows):
        weights = fit.design.contrast(contrast).matrix.to_numpy()
        _, y = fit.observations.least_squares()
        with np.errstate(divide="ignore", invalid="ignore"):  # an estimate of exactly 0
            shifts = np.nan_to_num(_deletion_shifts(fit._solution, y, weights, rows))
        largest = shifts.max(axis=1, keepdims=True)
        first = (shifts >= largest - 1e-6).argmax(axis=1)
        names = np.where(largest[:, 0] >= 0.5, _unit_names(fit)[first], names)
    return pd.Series(names, index[rows], dtype=object, name="rests_on")


def _unit_names(fit: Fit) -> np.ndarray:
    """The samples' names or, with a block, the subjects'. A subject with no name takes its first sample's."""
    samples, block = fit.design.samples, fit.block
    if block is None:
        return samples.index.astype(str).to_numpy(object)
    names = samples.get(block.name, samples.index)
    return np.asarray(names.astype(str), dtype=object)[np.unique(block, return_index=True)[1]]


def _deletion_shifts(
    solution: Solution, y: np.ndarray, contrasts: np.ndarray, genes: np.ndarray
) -> np.ndarray:
    """Genes by units: the fraction of the estimate that is lost without that unit, at the same weights.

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
        direction = model.expand(factor.solve(contrast).T)
        if model.blocks is None:
            left = 1 - weights * model.fitted_variances(factor)
            needed = np.abs(direction) > 1e-9 * np.abs(direction).max(axis=1, keepdims=True)
            shifts.append(np.where(left > 1e-8, direction * scores / left.clip(1e-8), needed))
        else:
            shifts.append(_block_shifts(model, weights, contrast, scores, direction))
    return np.concatenate(shifts)


def _block_shifts(
    model: LeastSquares, weights: np.ndarray, contrast: np.ndarray, scores: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """c' (X'PX less block i's part)^-1 X_i' P_i r_i, or 1 if the contrast cannot be estimated without block i.

    That needs a factorisation for each block, so blocks with little influence get a first-order approximation.
    """
    shifts = model.by_unit(direction * scores)
    variances = model.by_unit(direction * model.precision(weights, direction))
    matters = (np.abs(shifts) > 0.1) | (variances > 0.1 * variances.sum(axis=1, keepdims=True))
    whole, labels = model.normal(weights), np.unique(np.asarray(model.blocks))
    for k in np.flatnonzero(matters.any(axis=0)):
        rows = model.blocks == labels[k]
        factor = Cholesky.of(whole - model.normal(weights, rows), singular=True)
        shift = factor.forward(contrast, check=True) * factor.forward((scores[:, rows] @ model.q[rows]).T)
        shifts[:, k] = np.nan_to_num(shift.sum(axis=0), nan=1)
    return shifts
