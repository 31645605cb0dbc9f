"""Empirical Bayes moderation of the gene variances. Their prior is flat or has a trend, and is plain or robust."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from voomkit import core
from voomkit.errors import InputError
from voomkit.method.numerics.arrays import trimmed_mean
from voomkit.method.numerics.lowess import lowess
from voomkit.method.steps.linear_model import Fit

_WINSOR = np.array([0.05, 0.9])
_TINY = 1e-300


@dataclass(frozen=True, repr=False, eq=False)
class ModeratedFit(Fit):
    """A fit with posterior variances. `df_prior` is by gene if robust, and `s2_prior` if it has a trend."""

    _df_prior: Any
    _s2_prior: Any
    _s2_post: np.ndarray

    @property
    def df_prior(self) -> Any:
        return self._by_gene(self._df_prior, "df_prior")

    @property
    def s2_prior(self) -> Any:
        return self._by_gene(self._s2_prior, "s2_prior")

    @property
    def s2_post(self) -> pd.Series:
        return self._by_gene(self._s2_post, "s2_post")

    @property
    def df_total(self) -> pd.Series:
        """Prior plus residual df, at most the df of all genes together."""
        df = self._solution.df
        return self._by_gene(np.minimum(df + self._df_prior, df.sum()), "df_total")

    def __repr__(self) -> str:
        def summary(value: Any) -> str:
            low, high = f"{np.min(value):.3g}", f"{np.max(value):.3g}"
            return low if low == high else f"{low} to {high}"

        return f"{super().__repr__()}\n  prior df {summary(self.df_prior)}, prior variance {summary(self.s2_prior)}"


def ebayes(
    fit: Fit, trend: bool = False, robust: bool = False, df_prior: float | None = None
) -> ModeratedFit:
    """Shrink each variance s^2 on d df to (d0 s0^2 + d s^2) / (d0 + d). Smyth 2004. R: `eBayes`.

    fit: the result of `lm_fit` or `voom_lm_fit`.
    trend: let s0^2 follow average expression.
    robust: give very variable genes a smaller d0, and keep them from loosening the prior.
    df_prior: fix d0 and keep the estimated s0^2: 0 gives ordinary t-tests, infinity one common variance.

    >>> data = vk.datasets.airway()
    >>> data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, "dex")))
    >>> round(vk.ebayes(vk.lm_fit(vk.voom(data, "~ cell + dex"))).df_prior, 4)
    5.8254
    """
    if not isinstance(fit, Fit):
        raise InputError("ebayes takes the result of lm_fit or voom_lm_fit; fit the model first.")
    s2, df = fit._solution.sigma**2, fit._solution.df
    s2_post, d0, s2_prior = squeeze_var(s2, df, fit.ave_expr if trend else None, robust)
    if df_prior is not None:
        if robust or not df_prior >= 0:
            raise InputError("df_prior must be 0 or more, and cannot be combined with robust=True.")
        s2_post, d0 = core.posterior(s2, df, df_prior, s2_prior), df_prior
    return ModeratedFit(fit.observations, fit.voom, fit._solution, fit._average, d0, s2_prior, s2_post)


def require_moderated(fit: object) -> None:
    if not isinstance(fit, ModeratedFit):
        raise InputError("Tests need moderated variances; call ebayes on the fit first.")


def squeeze_var(
    s2: ArrayLike, df: ArrayLike, covariate: ArrayLike | None = None, robust: bool = False
) -> tuple[np.ndarray, Any, Any]:
    """The posterior variances, the prior df and the prior variance. R: `squeezeVar`."""
    s2 = np.asarray(s2, dtype=float)
    df = np.where(np.isnan(s2), 0.0, df)
    estimate = estimate_robust_prior if robust else estimate_prior
    d0, s2_prior = estimate(s2, df, None if covariate is None else np.asarray(covariate, dtype=float))
    return core.posterior(s2, df, d0, s2_prior), d0, s2_prior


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


def estimate_robust_prior(
    s2: np.ndarray, df: np.ndarray, covariate: np.ndarray | None = None
) -> tuple[np.ndarray, float | np.ndarray]:
    """Each gene's d0, which is lower for outliers, and s0^2. Phipson et al. 2016. R: `fitFDistRobustly`."""
    used = df > 0
    plain_d0, plain_s2 = estimate_prior(s2, df, covariate)
    if used.sum() < 3:
        return np.full(len(df), plain_d0), plain_s2
    d = df.max()
    s2 = np.maximum(s2[used], 1e-12 * (np.median(s2[used]) or 1))
    if np.ptp(df[used]):
        scale = np.broadcast_to(plain_s2, df.shape)[used]
        s2 = scale * _same_tail(s2 / scale, df[used], d, plain_d0)

    log_s2 = np.log(s2)
    if covariate is None:
        centre = np.full(len(df), trimmed_mean(log_s2, 0.1))
    else:
        centre = lowess(covariate[used], log_s2, 0.4)(covariate)
    residuals = log_s2 - centre[used]
    winsorised = residuals.clip(*np.quantile(residuals, _WINSOR))
    d0 = _match_variance(winsorised.var(ddof=1), d, plain_d0)
    if np.isfinite(d0) and np.isinf(plain_d0):
        return np.full(len(df), plain_d0), plain_s2
    s2_prior = np.exp(centre + winsorised.mean() - _winsorised_moments(d, d0)[0])
    df_prior = np.full(len(df), d0)
    df_prior[used] = _outlier_df(s2 / s2_prior[used], d, d0)
    return df_prior, s2_prior[0] if covariate is None else s2_prior


def _match_variance(variance: float, d: float, least: float) -> float:
    """The d0 at which the Winsorised log F has this variance, or `least` if that is larger."""
    from scipy.optimize import brentq  # slow to import, and needed only here

    def excess(inverse_d0: float) -> float:
        return _winsorised_moments(d, 1 / inverse_d0 if inverse_d0 else np.inf)[1] - variance

    if excess(0) >= 0:
        return np.inf
    if np.isinf(least):
        return np.finfo(float).max  # finite, which tells the caller to keep the plain estimate
    return least if excess(1 / least) <= 0 else 1 / brentq(excess, 0, 1 / least)


def _outlier_df(f: np.ndarray, d: float, d0: float) -> np.ndarray:
    """Each gene's prior df: an average of d0 and a df that fits the largest F, weighted by P(not an outlier)."""
    tail = _upper_tail(f, d, d0)
    order = np.argsort(-f)
    ordinary = np.minimum(1, tail / ((len(f) - pd.Series(f).rank().to_numpy() + 0.5) / len(f)))
    if np.isinf(d0):
        df = np.where(ordinary < 1, ordinary * len(f) * d, np.inf)
    else:
        outlier_df = d0
        for _ in range(2):
            outlier_df *= np.log(0.5) / np.log(_upper_tail(f.max(), d, outlier_df).clip(_TINY))
        df = ordinary * d0 + (1 - ordinary) * outlier_df
        running_mean = np.cumsum(df[order]) / np.arange(1, len(f) + 1)
        df[order[: running_mean.argmin() + 1]] = running_mean.min()
    df[order] = np.maximum.accumulate(df[order])
    return df


def _winsorised_moments(d: float, d0: float) -> tuple[float, float]:
    """The mean and variance of Winsorised log F(d, d0), by quadrature over its quantiles."""
    nodes, weights = _quadrature()
    values = np.log(_quantile(nodes, d, d0))
    mean = weights @ values
    return mean, weights @ (values - mean) ** 2


@cache
def _quadrature() -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(64)
    half_width = np.ptp(_WINSOR) / 2
    tails = [_WINSOR[0], 1 - _WINSOR[1]]
    return np.append(_WINSOR.mean() + half_width * nodes, _WINSOR), np.append(half_width * weights, tails)


def _upper_tail(f: np.ndarray, d: float | np.ndarray, d0: float) -> np.ndarray:
    return special.chdtrc(d, d * f) if np.isinf(d0) else special.fdtrc(d, d0, f)


def _quantile(p: np.ndarray, d: float, d0: float) -> np.ndarray:
    return 2 * special.gammaincinv(d / 2, p) / d if np.isinf(d0) else special.fdtri(d, d0, p)


def _same_tail(f: np.ndarray, df: np.ndarray, d: float, d0: float) -> np.ndarray:
    """Convert each f from its own df to d df, at the same tail probability. The smaller tail is more precise."""
    upper = _upper_tail(f, df, d0).clip(_TINY)
    if np.isinf(d0):
        lower, high = special.chdtr(df, df * f), special.chdtri(d, upper) / d
    else:
        lower, high = special.fdtr(df, d0, f), 1 / special.fdtri(d0, d, upper)
    return np.where(df == d, f, np.where(upper < 0.5, high, _quantile(lower.clip(_TINY), d, d0)))
