"""The prior of the gene variances, flat or with a trend."""

import numpy as np

from voomkit import core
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
    if covariate is not None:
        return core.prior(s2, df, natural_spline(covariate, used))
    d0, s2_prior = core.prior(s2, df, np.ones((len(s2), 1)))
    return d0, s2_prior[0]


def natural_spline(x: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A cubic spline that is straight beyond its outer knots: 4 df with the intercept, fewer for few genes."""
    size = min(1 + sum(used.sum() >= least for least in (3, 6, 30)), len(np.unique(x[used])))
    u = np.nan_to_num(x - x[used].mean())
    knots = np.unique(np.quantile(u[used], np.linspace(0, 1, size)))
    beyond = np.maximum(u - knots[:, None], 0)
    cubes = beyond * beyond * beyond
    slopes = (cubes[:-1] - cubes[-1:]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(u)), u, slopes[:-1] - slopes[-1:]])[:size].T
