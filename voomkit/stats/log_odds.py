"""B, the log odds that a gene is differentially expressed. Lönnstedt and Speed 2002; Smyth 2004."""

import numpy as np
from scipy.special import stdtr, stdtrit

from voomkit.stats.ebayes import ModeratedFit

_SHARE = 0.01  # of genes, assumed to change
_FOLD_CHANGE_SD = np.array([0.1, 4])


def log_odds(fit: ModeratedFit, t: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """With k = 1 + v0 / v: log(c / (1 - c)) - log(k) / 2 + (1 + df) / 2 log((t^2 + df) / (t^2 / k + df))."""
    df, known = fit.df_total.to_numpy(), np.isfinite(t)
    if not known.any():
        return np.full(len(t), np.nan)
    limits = _FOLD_CHANGE_SD**2 / np.median(fit.s2_prior)
    k = 1 + _effect_variance(np.abs(t[known]), df[known], variance[known], limits) / variance
    evidence = (1 + df) / 2 * np.log((t**2 + df) / (t**2 / k + df))
    evidence = np.where(np.isinf(fit.df_prior), t**2 * (1 - 1 / k) / 2, evidence)
    return np.log(_SHARE / (1 - _SHARE)) - np.log(k) / 2 + evidence


def _effect_variance(t: np.ndarray, df: np.ndarray, variance: np.ndarray, limits: np.ndarray) -> float:
    """v0, the unscaled variance of true fold changes, matched to the largest t-statistics."""
    n, largest_df = len(t), df.max()
    count = int(np.ceil(_SHARE * n / 2))
    share = max(_SHARE, count / n)
    fewer = df < largest_df
    t[fewer] = -stdtrit(largest_df, stdtr(df[fewer], -t[fewer]).clip(1e-300))
    top = np.argsort(-t)[:count]
    p = 2 * stdtr(largest_df, -t[top])
    target = ((np.arange(count) + 0.5) / n - (1 - share) * p) / share
    quantile = stdtrit(largest_df, np.maximum(target, p) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = np.where(target > p, variance[top] * ((t[top] / quantile) ** 2 - 1), 0)
    return float(estimates.clip(*limits).mean())
