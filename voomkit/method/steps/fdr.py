"""Multiple testing."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import core
from voomkit.errors import InputError, require_choice


def _holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    return np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))[np.argsort(order)]


_METHODS = {
    "BH": core.benjamini_hochberg,
    "BY": lambda p: core.benjamini_hochberg(p) * (1 / np.arange(1, len(p) + 1)).sum(),
    "Holm": _holm,
    "Bonferroni": lambda p: p * len(p),
}


def p_adjust(p: ArrayLike, method: str = "BH") -> Any:
    """Adjusted p-values, as a Series if `p` is one and else an array. Missing ones stay missing. R: `p.adjust`.

    BH (Benjamini and Hochberg 1995): the k-th smallest of G becomes the least p(j) G / j over j >= k.
    BY multiplies that by 1 + 1/2 + ... + 1/G. Holm and Bonferroni bound the chance of any false hit.

    p: the p-values of one contrast.
    method: "BH", "BY", "Holm" or "Bonferroni".

    >>> vk.p_adjust([0.01, 0.04, 0.03, 0.5]).round(4).tolist()
    [0.04, 0.0533, 0.0533, 0.5]
    """
    method = {name.casefold(): name for name in _METHODS}.get(str(method).casefold(), method)
    require_choice("adjustment", method, _METHODS)
    adjusted = probabilities(p)
    known = ~np.isnan(adjusted)
    adjusted[known] = np.minimum(_METHODS[method](adjusted[known]), 1)
    return pd.Series(adjusted, p.index, name="adj_p_value") if isinstance(p, pd.Series) else adjusted


def pi0(p: ArrayLike, threshold: float = 0.5) -> float:
    """The fraction of genes that are unchanged: the height of the p-value histogram to the right of `threshold`.

    Storey 2002. R: `qvalue::pi0est(p, lambda = threshold)`.
    """
    if not 0 <= threshold < 1:
        raise InputError(f"The threshold must be at least 0 and below 1, not {threshold}.")
    values = probabilities(p)
    return min(1.0, float((values[~np.isnan(values)] >= threshold).mean() / (1 - threshold)))


def probabilities(p: ArrayLike) -> np.ndarray:
    """A checked copy of some p-values."""
    values = np.array(p, dtype=float, ndmin=1)
    if values.ndim > 1:
        raise InputError("Give the p-values as one list or column, not as a table.")
    if len(outside := values[(values < 0) | (values > 1)]):
        raise InputError(f"P-values lie between 0 and 1, but one is {outside[0]:g}; check the column.")
    return values
