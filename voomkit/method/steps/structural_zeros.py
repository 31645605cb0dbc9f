"""Zeros that the design predicts exactly, such as a gene that is off in a whole group."""

import numpy as np

from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.least_squares import LeastSquares

_ZERO_MEAN = 1e-4
_MOST_STEPS = 60
_LARGEST_STEP = 3  # in log count


def structural_zeros(data: Counts, design: Design) -> np.ndarray | None:
    """True for zeros whose Poisson-fitted mean is zero too, or None if there are none. Lun and Smyth 2017."""
    counts = data.counts.to_numpy()
    zero = counts == 0
    candidates = np.flatnonzero(zero.sum(axis=1) >= max(2, design.smallest_group) - 1e-6)
    structural = np.zeros(counts.shape, dtype=bool)
    offset = np.log(data.effective_lib_size.to_numpy())
    model = LeastSquares(design.matrix.to_numpy(), np.ones((1, len(offset))), span=design.span)
    for chunk in gene_chunks(len(candidates), counts.shape[1]):
        genes = candidates[chunk]
        means = _poisson_means(counts[genes], model, offset - offset.mean())
        structural[genes] = zero[genes] & (means < _ZERO_MEAN)
    return structural if structural.any() else None


def _poisson_means(counts: np.ndarray, model: LeastSquares, offset: np.ndarray) -> np.ndarray:
    """Fit log(mean) = offset + X b by Newton's method, each step a weighted least squares fit."""
    model = model.reweighted(counts + 0.5)
    log_mean = offset + model.solve(np.log(counts + 0.5) - offset).fitted()
    active = np.arange(len(counts))
    for _ in range(_MOST_STEPS):
        mean = np.exp(log_mean[active])
        weights = mean + 1e-8 + 1e-13 * mean.max(axis=1, keepdims=True)  # keeps the equations solvable
        step = model.reweighted(weights).solve((counts[active] - mean) / weights).fitted()
        log_mean[active] += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP)
        active = active[((np.abs(step) > 1e-3) & (mean > _ZERO_MEAN / 2)).any(axis=1)]
        if not len(active):
            break
    return np.exp(log_mean)
