"""Multiple testing."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.errors import InputError, require_choice

_METHODS = ("BH", "BY", "Holm", "Bonferroni")


def p_adjust(p: ArrayLike, method: str = "BH") -> Any:
    """Adjusted p-values, as a Series if `p` is one and else an array. Missing ones stay missing. R: `p.adjust`.

    BH (Benjamini and Hochberg 1995): the k-th smallest of G becomes the least p(j) G / j over j >= k.
    BY multiplies that by 1 + 1/2 + ... + 1/G. Holm and Bonferroni bound the chance of any false hit.
    """
    method = {name.casefold(): name for name in _METHODS}.get(str(method).casefold(), method)
    require_choice("adjustment", method, _METHODS)
    values = _probabilities(p)
    n = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)[:n]
    ordered, rank = values[order], np.arange(1, n + 1)
    if method == "Bonferroni":
        ordered = ordered * n
    elif method == "Holm":
        ordered = np.maximum.accumulate(ordered * (n + 1 - rank))
    else:
        dependence = (1 / rank).sum() if method == "BY" else 1
        ordered = np.minimum.accumulate((dependence * n / rank * ordered)[::-1])[::-1]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.minimum(ordered, 1)
    return pd.Series(adjusted, p.index, name="adj_p_value") if isinstance(p, pd.Series) else adjusted


def pi0(p: ArrayLike, threshold: float = 0.5) -> float:
    """The share of true nulls: the height of the p-value histogram to the right of `threshold`.

    Storey 2002. R: `qvalue::pi0est(p, lambda = threshold)`.
    """
    if not 0 <= threshold < 1:
        raise InputError(f"The threshold must be at least 0 and below 1, not {threshold}.")
    values = _probabilities(p)
    return min(1.0, float((values[~np.isnan(values)] >= threshold).mean() / (1 - threshold)))


def _probabilities(p: ArrayLike) -> np.ndarray:
    values = np.atleast_1d(np.asarray(p, dtype=float))
    if values.ndim > 1:
        raise InputError("Give the p-values as one list or column, not as a table.")
    if len(outside := values[(values < 0) | (values > 1)]):
        raise InputError(f"P-values lie between 0 and 1, but one is {outside[0]:g}; check the column.")
    return values
