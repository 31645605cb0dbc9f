"""Fold changes shrunk towards zero, so that the largest are not merely the luckiest."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri

from voomkit import core
from voomkit.errors import InputError


def shrink_fold_changes(table: pd.DataFrame) -> pd.DataFrame:
    """The table with `shrunk_log_fc` and `lfsr`, the local false sign rate. Stephens 2017. R: `ashr::ash`.

    The prior is estimated from the table, so give all the tested genes, not only the hits.

    table: the result of `top_table` for one comparison.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> table = vk.shrink_fold_changes(vk.top_table(fit, "dex[trt] - dex[untrt]"))
    >>> bool((table["shrunk_log_fc"].abs() <= table["log_fc"].abs()).all())
    True
    """
    if not {"log_fc", "t", "p_value", "b"} <= set(getattr(table, "columns", ())):
        raise InputError(
            "Give the result of top_table for one comparison, not that of treat or of an F-test."
        )
    b, t, p = table[["log_fc", "t", "p_value"]].to_numpy().T
    # The formulas take b to be normal, but with few df it has heavier tails. That makes small false sign rates far
    # too small, so those use the normal deviate that has the same p-value as t (Lu and Stephens 2019).
    lfsr = _under_prior(core.false_sign_rate, b, ndtri(p.clip(1e-300) / 2), if_zero=1)
    # Where nothing changes, the same tails pass for a few large changes. So the estimate fades to 0 as the chance
    # of a change falls from 10% to none.
    most = np.abs(b) * 10 * (1 - lfsr).clip(0)
    shrunk = _under_prior(core.shrunken_change, b, t, if_zero=0).clip(-most, most)
    return table.assign(shrunk_log_fc=shrunk, lfsr=lfsr)


def _under_prior(formula: Callable, b: np.ndarray, statistic: np.ndarray, if_zero: float) -> np.ndarray:
    """The standard error is b over the statistic, which says nothing where either is missing or 0."""
    values, known = np.where(np.isnan(statistic), np.nan, if_zero), np.abs(b * statistic) > 1e-20
    if known.any():
        b, se = b[known], np.abs(b[known] / statistic[known])
        tau, pi = core.change_prior(b, se)
        used = pi * len(b) > 1e-4  # about half of the SDs explain no gene, and would only cost time
        values[known] = formula(b, se, tau[used], pi[used])
    return values
