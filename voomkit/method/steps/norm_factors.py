"""Factors that correct library sizes for composition."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs.counts import Counts, require_counts
from voomkit.inputs.log_expression import LogExpression
from voomkit.method.numerics.arrays import geometric_mean_one


def norm_lib_sizes(data: Counts, method: str = "TMM") -> Counts:
    """A copy with normalisation factors of geometric mean 1. R: `normLibSizes`, `calcNormFactors`.

    data: the counts, after filtering.
    method: "TMM" (Robinson and Oshlack 2010), "upperquartile" (Bullard et al. 2010), "RLE" (Anders and
        Huber 2010) or "none".

    >>> data = vk.datasets.airway()
    >>> data = data.subset(genes=vk.filter_by_expr(data, "dex"))
    >>> vk.norm_lib_sizes(data).norm_factors.round(3).tolist()[:3]
    [1.055, 1.021, 0.99]
    """
    require_counts(data)
    require_choice("normalisation", method, NORM_METHODS)
    counts = data.counts.to_numpy()
    factors = NORM_METHODS[method](counts, data.lib_size.to_numpy()) if counts.any() else np.nan
    factors = pd.Series(factors, data.counts.columns, name="norm_factors")
    _require_factors(factors, method)
    return data.replace(norm_factors=factors)


def rescale_abundances(data: LogExpression, method: str) -> LogExpression:
    """Correct log2(TPM + 1) and the like for composition, with the factors that counts would get."""
    amounts = np.exp2(data.values) - 1
    complete = amounts.dropna().to_numpy()
    if method == "none" or not complete.any(axis=0).all():
        return data
    totals = complete.sum(axis=0)
    scale = geometric_mean_one(totals * NORM_METHODS[method](complete, totals))
    _require_factors(pd.Series(scale, amounts.columns), method)
    return replace(data, values=np.log2(amounts / scale + 1))


def _require_factors(factors: pd.Series, method: str) -> None:
    if len(failed := factors.index[~(factors > 0)]):
        raise InputError(
            f"Sample {listing(failed)} has too many zero counts for {method} normalisation; "
            "filter the genes first, leave the sample out or use another method."
        )


def _upper_quartile(counts: np.ndarray, size: np.ndarray) -> np.ndarray:
    return geometric_mean_one(np.quantile(counts[counts.any(axis=1)], 0.75, axis=0) / size)


def _median_ratio(counts: np.ndarray, size: np.ndarray) -> np.ndarray:
    positive = counts[counts.all(axis=1)]
    if not positive.size:
        return np.zeros(len(size))
    ratios = positive / np.exp(np.log(positive).mean(axis=1, keepdims=True))
    return geometric_mean_one(np.median(ratios, axis=0) / size)


NORM_METHODS = {
    "TMM": core.tmm_factors,
    "upperquartile": _upper_quartile,
    "RLE": _median_ratio,
    "none": lambda counts, size: np.ones(len(size)),
}
