"""Precision weights from the mean-variance trend of log counts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import Grouping
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.steps.expression import labelled_like, log_cpm
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.normalisation import normalize_between_samples
from voomkit.method.steps.observations import Observations, Trend, Voom, block_codes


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
    values = log_cpm_observations(data, design, normalize, block, correlation)
    fit = lm_fit(values)
    trend = fit_trend(data, fit, span)
    weights = precision_weights(data, fit, trend)
    return Voom(replace(values, weights=weights), trend)


def log_cpm_observations(
    data: Counts,
    design: Design | str,
    normalize: str | None,
    block: Grouping | None = None,
    correlation: float | None = None,
) -> Observations:
    """The log-CPM values, before any weights."""
    values = normalize_between_samples(log_cpm(data), normalize)
    design = design_for(data, design)
    blocks = block_codes(block, correlation, design)
    return Observations(values, design, data.genes, block=blocks, correlation=correlation)


def fit_trend(data: Counts, fit: Fit, span: float | None) -> Trend:
    """Genes with no reads, and structural zeros, stay off the trend."""
    average, zeros = fit.ave_expr.to_numpy(), fit.observations.structural
    if zeros is not None:
        average = fit.observations.values.to_numpy().sum(axis=1, where=~zeros) / np.maximum(
            (~zeros).sum(axis=1), 1
        )
    used = data.counts.to_numpy().any(axis=1) & (fit._solution.df > 0)
    if (n_genes := int(used.sum())) < 2:
        raise InputError(f"A mean-variance trend needs at least two genes with reads, not {n_genes}.")
    x, s = core.log_count(average[used], data.effective_lib_size.to_numpy()), fit._solution.sigma[used]
    span = core.default_span(n_genes) if span is None else span
    curve = core.mean_variance_trend(x, s, fit._solution.df[used], span)
    if curve.y.min() < 1e-4:
        raise InputError(
            "The mean-variance trend falls to zero, so replicates are identical or too few genes have reads; "
            "check that no sample is a copy of another, and filter out genes with low counts."
        )
    genes = data.counts.index if used.all() else data.counts.index[used]
    return Trend(pd.DataFrame({"log_count": x, "sqrt_sd": np.sqrt(s)}, genes), curve, span)


def precision_weights(data: Counts, fit: Fit, trend: Trend) -> pd.DataFrame:
    weights, size = np.empty(data.counts.shape), data.effective_lib_size.to_numpy()
    for genes in gene_chunks(*weights.shape):
        weights[genes] = core.precision_weights(trend.smooth, fit._solution.fitted(genes), size)
    return labelled_like(weights, data.counts)
