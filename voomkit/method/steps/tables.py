"""Moderated t-tests and F-tests of contrasts, as tables of genes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrasts import Asked, Contrast
from voomkit.method.design.sheet import compared_groups
from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.fdr import p_adjust
from voomkit.method.steps.linear_model import Fit
from voomkit.method.stricter.variance import Variance, choose_variance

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
    return _final_table(fit, _pooled_test(fit, chosen.contrast, exact), chosen)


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
        raise InputError(
            f"A fold change threshold needs one comparison, but {chosen.contrast.label!r} is an F-test."
        )
    return _final_table(fit, _pooled_test(fit, chosen.contrast, exact), chosen, lfc)


def contrast_tables(
    fit: ModeratedFit, variance: Variance, lfc: float = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """limma's plain table of `variance.contrast`, and its table under that variance and any TREAT threshold."""
    pooled = _pooled_test(fit, variance.contrast, exact=True)
    plain = _final_table(fit, pooled, Variance(variance.contrast, "pooled", ""))
    threshold = lfc if lfc and not variance.contrast.is_f else None
    if variance.used == "pooled" and threshold is None:
        return plain, plain.copy()
    return plain, _final_table(fit, pooled, variance, threshold)


def group_means(fit: Fit, contrasts: Iterable[Contrast]) -> pd.DataFrame:
    """Average log2 expression, genes by the groups that the contrasts compare, in columns `mean_GROUP`."""
    values, factors = fit.values, compared_groups(fit.design, contrasts)
    if not factors:
        return values[[]]
    codes, groups = pd.factorize(pd.concat(factors, axis=1).agg(":".join, axis=1))
    order = sorted(range(len(groups)), key=lambda k: natural_order(groups[k]))
    means = {f"mean_{groups[k]}": values.loc[:, codes == k].mean(axis=1) for k in order}
    return pd.DataFrame(means)


class _Test(NamedTuple):
    """By gene: the estimate and its unscaled variance, t or F, its p-value, and the variance and df behind it."""

    b: np.ndarray
    v: np.ndarray
    statistic: np.ndarray
    p: np.ndarray
    s2: np.ndarray
    df: np.ndarray


def _pooled_test(fit: ModeratedFit, contrast: Contrast, exact: bool) -> _Test:
    weights, s2 = contrast.matrix.to_numpy(), fit._s2_post
    if contrast.is_f:
        df, unused = fit._solution.df + fit._df_prior, np.full(len(s2), np.nan)
        f, p = core.moderated_f(_explained_squares(fit, weights, exact), weights.shape[1], s2, df)
        return _Test(unused, unused, f, p, s2, df)
    v = _variances(fit, weights, exact)[:, 0]
    b = np.where(np.isnan(v), np.nan, fit._solution.estimates(weights)[:, 0])
    return _t_test(b, v, s2, fit.df_total.to_numpy(), None)


def _t_test(b: np.ndarray, v: np.ndarray, s2: np.ndarray, df: np.ndarray, lfc: float | None) -> _Test:
    if lfc is not None and not 0 <= lfc < np.inf:
        raise InputError(f"The log2 fold change threshold must be 0 or more, not {lfc}.")
    t, p = core.moderated_t(b, v, s2, df) if lfc is None else core.treat_p(b, v, s2, df, lfc)
    return _Test(b, v, t, p, s2, df)


def _stricter_test(fit: ModeratedFit, pooled: _Test, own: Variance, lfc: float | None) -> _Test:
    """For each gene, the less significant of the pooled test and the test against the contrast's own variance."""
    if own.contrast.is_f:
        t2 = fit._solution.estimates(own.contrasts) ** 2 / own.variances + 1e-300
        squares = t2.sum(axis=1)
        f, p = core.moderated_f(squares, t2.shape[1], np.ones(len(t2)), squares / (t2 / own.df).sum(axis=1))
        other = pooled._replace(statistic=f, p=p)
    else:
        other = _t_test(pooled.b, pooled.v, own.variances[:, 0] / pooled.v, own.df[:, 0], lfc)
    return _Test(*np.where(other.p > pooled.p, other, pooled))


def _final_table(
    fit: ModeratedFit, test: _Test, variance: Variance, lfc: float | None = None
) -> pd.DataFrame:
    """The table that follows from the pooled `test`. The stricter test's keeps limma's p-value beside its own."""
    if lfc is not None:
        test = _t_test(test.b, test.v, test.s2, test.df, lfc)
    d0, last = fit._df_prior, {}
    if variance.used == "contrast":
        test, d0, last = _stricter_test(fit, test, variance, lfc), 0, {"limma_p_value": test.p}
    if variance.contrast.is_f:
        return _table(fit, {}, {"f": test.statistic}, test.p, last)
    if lfc is None:
        last = {"b": core.log_odds(test.statistic, test.v, test.df, d0, fit._s2_prior)} | last
    margin = core.margin_of_error(test.v, test.s2, test.df)
    estimates = {"log_fc": test.b, "ci_low": test.b - margin, "ci_high": test.b + margin}
    return _table(fit, estimates, {"t": test.statistic}, test.p, last)


def _variances(fit: ModeratedFit, weights: np.ndarray, exact: bool) -> np.ndarray:
    if exact:
        return fit._solution.model.unscaled_variances(weights, len(fit.values))
    used = weights.any(axis=1)
    coefficients = np.eye(len(weights))[:, used]
    errors = np.sqrt(fit._solution.model.unscaled_variances(coefficients, len(fit.values)))
    scaled = errors[:, :, None] * weights[used]
    return np.einsum(
        "gik,ij,gjk->gk", scaled, _unweighted_correlation(fit, coefficients), scaled, optimize=True
    )


def _unweighted_correlation(fit: ModeratedFit, weights: np.ndarray) -> np.ndarray:
    _, root = next(fit._solution.model.reweighted(np.ones((1, len(fit.design.matrix)))).roots(weights, 1))
    unit = root[:, :, 0] / np.linalg.norm(root[:, :, 0], axis=0)
    return unit.T @ unit


def _explained_squares(fit: ModeratedFit, weights: np.ndarray, exact: bool) -> np.ndarray:
    """The numerator of F: e' V^-1 e, for estimates e with unscaled covariance V."""
    estimates = fit.estimates(weights)
    squares = np.empty(len(estimates))
    if exact:
        for genes, root in fit._solution.model.roots(weights, len(estimates)):
            known = ~np.isnan(root).any(axis=(0, 1))
            by_gene = np.where(known, root, np.eye(*root.shape[:2])[:, :, None]).transpose(2, 0, 1)
            covariance = (by_gene.transpose(0, 2, 1) @ by_gene).transpose(1, 2, 0)
            whitened = Cholesky.of(covariance).forward(estimates[genes].T)
            squares[genes] = np.where(known, np.square(whitened).sum(axis=0), np.nan)
    else:
        z = estimates / np.sqrt(_variances(fit, weights, exact))
        squares = (z @ np.linalg.inv(_unweighted_correlation(fit, weights)) * z).sum(axis=1)
    return squares


def _table(fit: ModeratedFit, estimates: dict, test: dict, p: np.ndarray, rest: dict) -> pd.DataFrame:
    columns = (
        estimates | {"ave_expr": fit._average} | test | {"p_value": p, "adj_p_value": p_adjust(p)} | rest
    )
    [statistic] = test.values()
    order = np.argsort(np.where(p == 0, -np.abs(statistic), p))  # p-values can underflow to a tie at 0
    annotation = {
        f"{name}_annotation" if name in columns else name: values.values for name, values in fit.genes.items()
    }
    ordered = {name: values[order] for name, values in (annotation | columns).items()}
    return pd.DataFrame(ordered, fit.values.index[order], copy=False)
