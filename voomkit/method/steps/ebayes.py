"""Empirical Bayes moderation of the gene variances."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import core
from voomkit.errors import InputError
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.prior import estimate_prior, estimate_robust_prior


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
