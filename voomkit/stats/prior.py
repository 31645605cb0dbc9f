"""The prior of the gene variances, estimated from all of them. Smyth 2004.

If 1 / sigma^2 is chi-square on d0 df, divided by d0 s0^2, then s^2 / s0^2 is F on d and d0 df. The mean and
variance of log s^2 give s0^2 and d0.
"""

import numpy as np
from scipy.special import digamma, polygamma

from voomkit.errors import InputError


def estimate_prior(
    s2: np.ndarray, df: np.ndarray, covariate: np.ndarray | None = None
) -> tuple[float, float | np.ndarray]:
    """d0 and s0^2, which follows a spline in `covariate` if there is one. R: `fitFDist`."""
    used = df > 0
    if not used.any():
        raise InputError("No gene has replicate values to estimate a variance from; add samples.")
    if used.sum() == 1:  # nothing to borrow from
        return 0, s2[used][0]
    s2, half_df = s2[used], df[used] / 2
    s2 = np.maximum(s2, 1e-5 * (np.median(s2) or 1))
    distinct, position = np.unique(half_df, return_inverse=True)
    e = np.log(s2) + (np.log(distinct) - digamma(distinct))[position]
    if covariate is None:
        centre, spread = e.mean(), e.var(ddof=1)
    else:
        basis = _natural_spline(covariate, used)
        coefficients, _, rank, _ = np.linalg.lstsq(basis[used], e, rcond=None)
        centre = basis @ coefficients
        spread = np.square(e - centre[used]).sum() / (len(e) - rank)
    excess = spread - polygamma(1, distinct)[position].mean()
    d0 = 2 * _inverse_trigamma(excess) if excess > 0 else np.inf
    if np.isinf(d0):
        return d0, s2.mean() if covariate is None else np.exp(centre)
    return d0, np.exp(centre + digamma(d0 / 2) - np.log(d0 / 2))


def posterior(
    s2: np.ndarray, df: np.ndarray, d0: float | np.ndarray, s2_prior: float | np.ndarray
) -> np.ndarray:
    """(d0 s0^2 + d s^2) / (d0 + d): each gene's variance pulled towards the prior."""
    with np.errstate(invalid="ignore"):
        own = df / (df + d0)
    return own * np.where(df > 0, s2, 0) + (1 - own) * s2_prior


def _inverse_trigamma(value: float) -> float:
    """Newton's method on 1 / trigamma, which is almost a straight line."""
    x = 0.5 + 1 / value
    for _ in range(100):
        trigamma = polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / polygamma(2, x)
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)


def _natural_spline(x: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A cubic spline that is straight beyond its outer knots: 4 df with the intercept, fewer for few genes."""
    size = min(1 + sum(used.sum() >= least for least in (3, 6, 30)), len(np.unique(x[used])))
    u = np.nan_to_num(x - x[used].mean())
    knots = np.unique(np.quantile(u[used], np.linspace(0, 1, size)))
    cubes = np.maximum(u[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(u)), u, slopes[:, :-1] - slopes[:, -1:]])[:, :size]
