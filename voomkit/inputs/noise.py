"""Counting alone gives a count a variance equal to its mean. These measure a table's noise against that."""

from itertools import combinations

import numpy as np

_MEDIAN_CHI_SQUARE = 0.455  # on 1 degree of freedom
_ENOUGH_GENES = 4000


def excess_over_counting(values: np.ndarray, first: np.ndarray, second: np.ndarray, cv: float = 0) -> float:
    """How far two sets of columns differ in mean log, as a multiple of the variance that counting gives.

    `cv` is a further coefficient of variation to allow. NaN when too few genes have reads enough to tell.
    """
    sets = [values[:, columns[:50]] for columns in (first, second)]
    rows = np.flatnonzero(np.minimum(*(each.min(axis=1) for each in sets)) >= 10)[:_ENOUGH_GENES]
    if len(rows) < 100:
        return np.nan
    a, b = (each[rows] for each in sets)
    difference = np.log(a).mean(axis=1) - np.log(b).mean(axis=1)
    variance = sum((1 / each + cv**2).mean(axis=1) / each.shape[1] for each in (a, b))
    return float(np.median((difference - np.median(difference)) ** 2 / variance) / _MEDIAN_CHI_SQUARE)


def is_steadier_than_counts(values: np.ndarray) -> bool:
    """Whether most samples have a partner whose small values are closer to theirs than counts can be.

    Given the sum of two counts, the mean of (a - b)^2 / (a + b) is 1 or more, whatever the depths and the
    biology. Dividing by the depth takes that noise away, and rounding does not bring it back.
    """
    values = values[:, :12] - values.min()  # a constant may have been added, or small values filtered out
    means = values.mean(axis=1)
    faint = values[(means > 0.2) & (means < 8)][:_ENOUGH_GENES].T
    has_partner = np.zeros(len(faint), bool)
    for i, j in combinations(range(len(faint)), 2):
        total = faint[i] + faint[j]
        is_small = (total >= 2) & (total <= 5)
        if n := is_small.sum():
            ratio = ((faint[i] - faint[j])[is_small] ** 2 / total[is_small]).mean()
            has_partner[[i, j]] |= 0 < ratio < min(0.75, 1 - 5 / np.sqrt(n))  # 0 is a copy
    return bool(has_partner.mean() > 0.5)
