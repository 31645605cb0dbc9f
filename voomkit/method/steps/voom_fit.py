"""voom together with sample weights, a random block and structural zeros."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design
from voomkit.method.design.variables import Grouping
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.blocks import duplicate_correlation
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.observations import Observations, Voom, observations
from voomkit.method.steps.sample_weights import sample_weights as estimate_weights
from voomkit.method.steps.voom import fit_trend, log_cpm_observations, precision_weights

_ZERO_MEAN = 1e-4
_MOST_STEPS = 60
_LARGEST_STEP = 3  # in log count


def voom_with_quality_weights(
    data: Counts,
    design: Design | str,
    method: str = "reml",
    prior_n: float | None = None,
    var_group: Grouping | Design | None = None,
    span: float | None = None,
    normalize: str | None = None,
    block: Grouping | None = None,
    correlation: float | None = None,
) -> Voom:
    """voom's weights times a weight for each sample. Liu et al. 2015. R: `voomWithQualityWeights`.

    voom and the sample weights are estimated twice, the second voom using the first sample weights.
    See `sample_weights` for `method`, `prior_n` and `var_group`.
    """
    seen = log_cpm_observations(data, design, normalize, block, correlation)
    weigh = partial(estimate_weights, method=method, prior_n=prior_n, var_group=var_group)
    first = _voom_again(data, seen, span, None, weigh)
    return _voom_again(data, seen, span, first.sample_weights, weigh)


def voom_lm_fit(
    data: Counts,
    design: Design | str,
    sample_weights: bool = False,
    block: Grouping | None = None,
    *,
    method: str = "reml",
    prior_n: float | None = None,
    var_group: Grouping | Design | None = None,
    span: float | None = None,
    normalize: str | None = None,
) -> Fit:
    """voom and `lm_fit`, with structural zeros left out of every estimate of variance. R: `voomLmFit`.

    A gene that is off in a whole group has residuals of zero there, which would pass for precision. Those
    zeros still count in the coefficients. Sample weights (implied by `var_group`) and the correlation within
    each `block` are estimated twice, as is voom.

    data, design, span, normalize: as for `voom`.
    sample_weights: weigh down noisy samples; `method`, `prior_n` and `var_group` are as for `sample_weights`.
    block: the column of subjects measured repeatedly, as a random effect.

    >>> data = vk.datasets.airway()
    >>> data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, "dex")))
    >>> vk.voom_lm_fit(data, "~ cell + dex")
    Fit of ~ cell + dex: 15,926 genes, 8 samples, 3 residual df
    """
    weigh = None
    if sample_weights or var_group is not None:
        weigh = partial(estimate_weights, method=method, prior_n=prior_n, var_group=var_group)
    elif prior_n is not None or method != "reml":
        raise InputError(
            "method and prior_n are options of the sample weights; turn those on, or leave them out."
        )
    seen, by_sample = log_cpm_observations(data, design, normalize), None
    seen = replace(seen, structural=structural_zeros(data, seen.design))
    for _ in range(2 if weigh or block is not None else 1):
        v = _voom_again(data, seen, span, by_sample, weigh)
        by_sample = v.sample_weights
        if block is not None:
            seen = observations(seen, block=block, correlation=duplicate_correlation(v, block))
    return lm_fit(v, block=seen.block, correlation=seen.correlation)


def _voom_again(
    data: Counts,
    seen: Observations,
    span: float | None,
    by_sample: pd.Series | None,
    weigh: Callable[[Observations], pd.Series] | None,
) -> Voom:
    """voom with the last sample weights in its fit, and then new ones, if there is a way to `weigh`."""
    fit = lm_fit(seen, weights=by_sample)
    trend = fit_trend(data, fit, span)
    weights = precision_weights(data, fit, trend)
    if weigh:
        by_sample = weigh(replace(seen, weights=weights))
        weights *= by_sample
    return Voom(replace(seen, weights=weights, sample_weights=by_sample), trend)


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
