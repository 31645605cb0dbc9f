"""Moderated t-tests and F-tests of contrasts, as tables of genes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from voomkit import core
from voomkit.errors import InputError, require_number
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrasts import Asked, Contrast
from voomkit.method.design.sheet import compared_groups
from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.fdr import p_adjust
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.observations import Observations
from voomkit.method.stricter.variance import HEAVY_TAIL, OwnVariance, Variance, choose_variance

ContrastLike = Asked | Contrast


def top_table(
    fit: ModeratedFit, contrast: ContrastLike, exact: bool = True, variance: str | Variance = "pooled"
) -> pd.DataFrame:
    """Test a contrast in every gene, and sort by p-value. Smyth 2004. R: `contrasts.fit`, `topTable`.

    t = c'b / sqrt(s2_post c'(X'WX)^-1 c), with a 95% interval.

    fit: the result of `ebayes`.
    contrast: levels to compare, such as "dex[trt] - dex[untrt]". A term or a list of contrasts gets an F-test.
    exact: False gives limma's numbers, which take the coefficients' correlation from the unweighted design.
    variance: "pooled" as in limma, or "auto" or "contrast" for the stricter test; see `choose_variance`.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> vk.top_table(fit, "dex[trt] - dex[untrt]")[["symbol", "log_fc"]].head(1).round(2).values.tolist()
    [['CACNB2', 3.28]]
    """
    chosen = choose_variance(fit, contrast, variance)
    return _Estimates(fit, chosen.contrast, exact).table(chosen.own, None)


def treat(
    fit: ModeratedFit,
    contrast: ContrastLike,
    lfc: float = np.log2(1.2),
    exact: bool = True,
    variance: str | Variance = "pooled",
) -> pd.DataFrame:
    """Test whether the log2 fold change b is beyond `lfc` either way. McCarthy and Smyth 2009. R: `treat`.

    p = P(T > (|b| - lfc) / se) + P(T > (|b| + lfc) / se). The other parameters are those of `top_table`.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> bool(vk.treat(fit, "dex[trt] - dex[untrt]", lfc=1).query("adj_p_value < 0.05")["log_fc"].abs().min() > 1)
    True
    """
    chosen = choose_variance(fit, contrast, variance)
    if chosen.contrast.is_f:
        label = chosen.contrast.label
        raise InputError(f"A fold change threshold needs one comparison, but {label!r} is an F-test.")
    require_number("The log2 fold change threshold", lfc, 0)
    return _Estimates(fit, chosen.contrast, exact).table(chosen.own, lfc)


def contrast_tables(
    fit: ModeratedFit, variance: Variance, lfc: float = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """limma's plain table of `variance.contrast`, and its table under that variance and any TREAT threshold."""
    estimates = _Estimates(fit, variance.contrast, exact=True)
    plain = estimates.table(None, None)
    threshold = lfc if lfc and not variance.contrast.is_f else None
    if variance.used == "pooled" and threshold is None:
        return plain, plain.copy()
    return plain, estimates.table(variance.own, threshold)


def group_means(fit: Fit, contrasts: Iterable[Contrast]) -> pd.DataFrame:
    """Average log2 expression, genes by the groups that the contrasts compare, in columns `mean_GROUP`."""
    values, factors = fit.observations.values, compared_groups(fit.design, contrasts)
    if not factors:
        return values[[]]
    codes, groups = pd.factorize(pd.concat(factors, axis=1).agg(":".join, axis=1))
    order = sorted(range(len(groups)), key=lambda k: natural_order(groups[k]))
    means = {f"mean_{groups[k]}": values.loc[:, codes == k].mean(axis=1) for k in order}
    return pd.DataFrame(means)


class _Test(NamedTuple):
    """By gene: t or F, its p-value, and the variance and df that they rest on."""

    statistic: np.ndarray
    p: np.ndarray
    s2: np.ndarray
    df: np.ndarray


class _Estimates:
    """A contrast's estimates, which are computed once and can then be tested against any variance."""

    def __init__(self, fit: ModeratedFit, contrast: Contrast, exact: bool) -> None:
        self.fit, self.is_f = fit, contrast.is_f
        weights = contrast.matrix.to_numpy()
        if self.is_f:
            self.squares, self.k = _explained_squares(fit, weights, exact), weights.shape[1]
        else:
            self.v = _variances(fit, weights, exact)[:, 0]
            self.b = np.where(np.isnan(self.v), np.nan, fit._solution.estimates(weights)[:, 0])
        self.plain = self._pooled(fit, None)

    def table(self, own: OwnVariance | None, lfc: float | None) -> pd.DataFrame:
        """Under the stricter test, the table keeps limma's p-value beside its own."""
        limmas = self.plain if lfc is None else self._pooled(self.fit, lfc)
        test = self._stricter(own, limmas, lfc) if own else limmas
        if self.is_f:
            columns = {"ave_expr": self.fit._average, "f": test.statistic}
        else:
            margin = core.margin_of_error(self.v, test.s2, test.df)
            columns = {"log_fc": self.b, "ci_low": self.b - margin, "ci_high": self.b + margin}
            columns |= {"ave_expr": self.fit._average, "t": test.statistic}
        columns |= {"p_value": test.p, "adj_p_value": p_adjust(test.p)}
        if not self.is_f and lfc is None:
            d0 = 0 if own else self.fit._df_prior
            columns["b"] = core.log_odds(test.statistic, self.v, test.df, d0, self.fit._s2_prior)
        if own:
            columns["limma_p_value"] = limmas.p
        order = np.argsort(np.where(test.p == 0, -np.abs(test.statistic), test.p))  # p can underflow to 0
        return _annotated(self.fit.observations, columns, order)

    def _against(self, s2: np.ndarray, df: np.ndarray, lfc: float | None) -> _Test:
        if self.is_f:
            return _Test(*core.moderated_f(self.squares, self.k, s2, df), s2, df)
        if lfc is None:
            return _Test(*core.moderated_t(self.b, self.v, s2, df), s2, df)
        return _Test(*core.treat_p(self.b, self.v, s2, df, lfc), s2, df)

    def _pooled(self, fit: ModeratedFit, lfc: float | None) -> _Test:
        df = fit._solution.df + fit._df_prior if self.is_f else fit.df_total.to_numpy()
        return self._against(fit._s2_post, df, lfc)

    def _stricter(self, own: OwnVariance, limmas: _Test, lfc: float | None) -> _Test:
        """The test against the contrast's own variance, within the limits that `OwnVariance` describes."""
        if self.is_f:  # F is the mean of the squared t of the uncorrelated contrasts
            t2 = self.fit._solution.estimates(own.contrasts) ** 2 / own.variances + 1e-300
            s2 = self.squares.clip(1e-300) / t2.sum(axis=1)
            df = t2.sum(axis=1) / (t2 / own.df).sum(axis=1)
        else:
            s2, df = own.variances[:, 0] / self.v, own.df[:, 0]
        test = self._against(s2, df, lfc)
        if own.tail_df:
            tail = self._against(s2, np.full(len(df), own.tail_df), lfc)
            test = test._replace(p=np.maximum(test.p, HEAVY_TAIL * tail.p))
        if own.pooled is None:
            return test
        pooled = limmas if own.pooled is self.fit else self._pooled(own.pooled, lfc)
        return _Test(*np.where(test.p > pooled.p, test, pooled))


def _variances(fit: ModeratedFit, weights: np.ndarray, exact: bool) -> np.ndarray:
    """The unscaled variances of the estimates, genes by contrasts. See `top_table` for `exact`."""
    model, n_genes = fit._solution.model, len(fit.observations.values)
    if exact:
        return model.unscaled_variances(weights, n_genes)
    used = weights.any(axis=1)
    coefficients = np.eye(len(weights))[:, used]
    scaled = np.sqrt(model.unscaled_variances(coefficients, n_genes))[:, :, None] * weights[used]
    correlation = _unweighted_correlation(fit, coefficients)
    return np.einsum("gik,ij,gjk->gk", scaled, correlation, scaled, optimize=True)


def _unweighted_correlation(fit: ModeratedFit, weights: np.ndarray) -> np.ndarray:
    _, root = next(fit._solution.model.reweighted(np.ones((1, len(fit.design.matrix)))).roots(weights, 1))
    unit = root[:, :, 0] / np.linalg.norm(root[:, :, 0], axis=0)
    return unit.T @ unit


def _explained_squares(fit: ModeratedFit, weights: np.ndarray, exact: bool) -> np.ndarray:
    """The numerator of F: e' V^-1 e, for estimates e with unscaled covariance V."""
    estimates = fit.estimates(weights)
    if not exact:
        z = estimates / np.sqrt(_variances(fit, weights, exact))
        return (z @ np.linalg.inv(_unweighted_correlation(fit, weights)) * z).sum(axis=1)
    squares = np.empty(len(estimates))
    for genes, root in fit._solution.model.roots(weights, len(estimates)):
        known = ~np.isnan(root).any(axis=(0, 1))
        by_gene = np.where(known, root, np.eye(*root.shape[:2])[:, :, None]).transpose(2, 0, 1)
        covariance = (by_gene.mT @ by_gene).transpose(1, 2, 0)
        whitened = Cholesky.of(covariance).forward(estimates[genes].T)
        squares[genes] = np.where(known, np.square(whitened).sum(axis=0), np.nan)
    return squares


def _annotated(seen: Observations, columns: dict[str, np.ndarray], order: np.ndarray) -> pd.DataFrame:
    """The genes' annotation and then the columns, with the rows in the given order."""
    annotation = {
        f"{name}_annotation" if name in columns else name: values.values
        for name, values in seen.genes.items()
    }
    ordered = {name: values[order] for name, values in (annotation | columns).items()}
    return pd.DataFrame(ordered, seen.values.index[order], copy=False)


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
        raise InputError("Give the result of top_table for one comparison, not of treat or of an F-test.")
    b, t, p = table[["log_fc", "t", "p_value"]].to_numpy().T
    # The formulas take b to be normal, but with few df it has heavier tails. That makes small false sign rates far
    # too small, so those use the normal deviate that has the same p-value as t (Lu and Stephens 2019).
    lfsr = _under_prior(core.false_sign_rate, b, ndtri(p.clip(1e-300) / 2), if_zero=1)
    # If no gene changes, those heavy tails are mistaken for a few large changes. So the estimate is tapered to 0
    # as the false sign rate rises from 0.9 to 1.
    most = np.abs(b) * 10 * (1 - lfsr).clip(0)
    shrunk = _under_prior(core.shrunken_change, b, t, if_zero=0).clip(-most, most)
    return table.assign(shrunk_log_fc=shrunk, lfsr=lfsr)


def _under_prior(formula: Callable, b: np.ndarray, statistic: np.ndarray, if_zero: float) -> np.ndarray:
    """Estimate the prior, and apply a formula. A gene's standard error is b / statistic, unless those are 0."""
    values = np.where(np.isnan(statistic), np.nan, if_zero)
    known = np.abs(b * statistic) > 1e-20
    if known.any():
        b, se = b[known], np.abs(b[known] / statistic[known])
        tau, pi = core.change_prior(b, se)
        used = pi * len(b) > 1e-4  # about half of the SDs explain no gene, and would only cost time
        values[known] = formula(b, se, tau[used], pi[used])
    return values
