"""Precision weights from the mean-variance trend of log counts, alone or with sample weights and a block."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import Grouping
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.blocks import duplicate_correlation
from voomkit.method.steps.expression import labelled_like, log_cpm
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.normalisation import normalize_between_samples
from voomkit.method.steps.observations import Observations, Trend, Voom, observations
from voomkit.method.steps.sample_weights import sample_weights as estimate_weights

_ZERO_MEAN = 1e-4
_MOST_STEPS = 60
_LARGEST_STEP = 3  # in log count


def voom(
    data: Counts,
    design: Design | str,
    span: float | None = None,
    normalize: str | None = None,
    block: Grouping | None = None,
    correlation: float | None = None,
) -> Voom:
    """Turn counts into log-CPM, each with a weight 1 / variance. Law et al. 2014. R: `voom`.

    The variance is read off the LOWESS of sqrt(residual SD) against average log count, at the value's own
    fitted log count. The formulas are in `voomkit.core`.

    data: filtered and normalised counts.
    design: a formula of sample columns, or the result of `model_matrix`.
    span: the fraction of genes in a LOWESS window; for G genes, min(1, 0.3 + 0.7 (50 / G)^(1/3)) by default.
    normalize: "quantile" or "cyclicloess", on the log-CPM.
    block, correlation: the column of subjects measured repeatedly, and `duplicate_correlation`'s estimate.

    >>> data = vk.datasets.airway()
    >>> data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, "dex")))
    >>> vk.voom(data, "~ cell + dex")
    Voom of ~ cell + dex: 15,926 genes x 8 samples, weights 2.73 to 98, span 0.40
    """
    seen = observations(_unweighted(data, design, normalize), block=block, correlation=correlation)
    return _voom(data, seen, span)


def _unweighted(data: Counts, design: Design | str, normalize: str | None) -> Observations:
    values = normalize_between_samples(log_cpm(data), normalize)
    return Observations(values, design_for(data, design), data.genes)


def _voom(
    data: Counts,
    seen: Observations,
    span: float | None,
    by_sample: pd.Series | None = None,
    weigh: Callable[[Observations], pd.Series] | None = None,
) -> Voom:
    """Fit the model with any sample weights `by_sample`, and then the trend. `weigh` estimates new ones."""
    fit = lm_fit(seen, weights=by_sample)
    trend = _trend(data, fit, span)
    array, size = np.empty(data.counts.shape), data.effective_lib_size.to_numpy()
    for genes in gene_chunks(*array.shape):
        array[genes] = core.precision_weights(trend.smooth, fit._solution.fitted(genes), size)
    weights = labelled_like(array, data.counts)
    if weigh:
        by_sample = weigh(replace(seen, weights=weights))
        weights *= by_sample
    return Voom(replace(seen, weights=weights, sample_weights=by_sample), trend)


def _trend(data: Counts, fit: Fit, span: float | None) -> Trend:
    """The mean-variance trend. Genes with no reads are left out of it, and so are structural zeros."""
    average, zeros = fit.ave_expr.to_numpy(), fit.observations.structural
    if zeros is not None:
        totals = fit.observations.values.to_numpy().sum(axis=1, where=~zeros)
        average = totals / np.maximum((~zeros).sum(axis=1), 1)
    used = data.counts.to_numpy().any(axis=1) & (fit._solution.df > 0)
    if (n_genes := int(used.sum())) < 2:
        raise InputError(f"A mean-variance trend needs at least two genes with reads, not {n_genes}.")
    x = core.log_count(average[used], data.effective_lib_size.to_numpy())
    s = fit._solution.sigma[used]
    span = core.default_span(n_genes) if span is None else span
    curve = core.mean_variance_trend(x, s, fit._solution.df[used], span)
    if curve.y.min() < 1e-4:
        raise InputError(
            "The mean-variance trend falls to zero, so replicates are identical or too few genes have reads; "
            "check that no sample is a copy of another, and filter out genes with low counts."
        )
    return Trend(pd.DataFrame({"log_count": x, "sqrt_sd": np.sqrt(s)}, data.counts.index[used]), curve, span)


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
    seen = observations(_unweighted(data, design, normalize), block=block, correlation=correlation)
    weigh = partial(estimate_weights, method=method, prior_n=prior_n, var_group=var_group)
    first = _voom(data, seen, span, None, weigh)
    return _voom(data, seen, span, first.sample_weights, weigh)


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

    A gene with no reads in a whole group has residuals of zero there, which would make its variance too small.
    Those zeros are still used for the coefficients. Sample weights (implied by `var_group`) and the correlation
    within each `block` are estimated twice, as is voom.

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
        raise InputError("method and prior_n are options of the sample weights; give sample_weights=True.")
    seen = _unweighted(data, design, normalize)
    seen = replace(seen, structural=structural_zeros(data, seen.design))
    by_sample = None
    for _ in range(2 if weigh or block is not None else 1):
        v = _voom(data, seen, span, by_sample, weigh)
        by_sample = v.sample_weights
        if block is not None:
            seen = observations(seen, block=block, correlation=duplicate_correlation(v, block))
    return lm_fit(v, block=seen.block, correlation=seen.correlation)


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
