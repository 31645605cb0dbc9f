"""Moderated t-tests and F-tests of contrasts, as tables of genes."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrasts import Asked, Contrast
from voomkit.method.design.sheet import compared_groups
from voomkit.method.numerics.cholesky import Cholesky
from voomkit.method.steps.ebayes import ModeratedFit, require_moderated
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
    parsed, own = _parse(fit, contrast, variance)
    if parsed.is_f:
        return _f_table(fit, parsed, exact, own)
    b, v = _estimates(fit, parsed, exact)
    t, p, s2, df = _stricter(partial(core.moderated_t, b, v), fit, v, own)
    odds = core.log_odds(t, v, df, fit._df_prior if own.used == "pooled" else 0, fit._s2_prior)
    return _table(fit, _interval(b, core.margin_of_error(v, s2, df)), {"t": t}, p, {"b": odds})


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
    parsed, own = _parse(fit, contrast, variance)
    if parsed.is_f:
        raise InputError(f"A fold change threshold needs one comparison, but {parsed.label!r} is an F-test.")
    if not 0 <= lfc < np.inf:
        raise InputError(f"The log2 fold change threshold must be 0 or more, not {lfc}.")
    b, v = _estimates(fit, parsed, exact)
    t, p, s2, df = _stricter(partial(core.treat_p, b, v, lfc=lfc), fit, v, own)
    return _table(fit, _interval(b, core.margin_of_error(v, s2, df)), {"t": t}, p, {})


def group_means(fit: Fit, contrasts: Iterable[Contrast]) -> pd.DataFrame:
    """Average log2 expression, genes by the groups that the contrasts compare, in columns `mean_GROUP`."""
    values, factors = fit.values, compared_groups(fit.design, contrasts)
    if not factors:
        return values[[]]
    codes, groups = pd.factorize(pd.concat(factors, axis=1).agg(":".join, axis=1))
    order = sorted(range(len(groups)), key=lambda k: natural_order(groups[k]))
    means = {f"mean_{groups[k]}": values.loc[:, codes == k].mean(axis=1) for k in order}
    return pd.DataFrame(means)


def _parse(fit: ModeratedFit, contrast: ContrastLike, variance: str | Variance) -> tuple[Contrast, Variance]:
    require_moderated(fit)
    parsed = fit.design.contrast(contrast)
    return parsed, variance if isinstance(variance, Variance) else choose_variance(fit, parsed, variance)


def _stricter(test: Callable, fit: ModeratedFit, v: np.ndarray, own: Variance) -> list[np.ndarray]:
    """t, p, s2 and df: the pooled test's or, where that is the less significant, those of the contrast's own."""
    s2, df = fit._s2_post, fit.df_total.to_numpy()
    pooled = [*test(s2, df), s2, df]
    if own.used == "pooled":
        return pooled
    s2, df = own.variances[:, 0] / v, own.df[:, 0]
    other = [*test(s2, df), s2, df]
    return [np.where(other[1] > pooled[1], *pair) for pair in zip(other, pooled)]


def _estimates(fit: ModeratedFit, contrast: Contrast, exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """The estimates and their unscaled variances."""
    weights = contrast.matrix.to_numpy()
    v = _variances(fit, weights, exact)[:, 0]
    return np.where(np.isnan(v), np.nan, fit._solution.estimates(weights)[:, 0]), v


def _interval(b: np.ndarray, margin: np.ndarray) -> dict[str, np.ndarray]:
    return {"log_fc": b, "ci_low": b - margin, "ci_high": b + margin}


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


def _f_table(fit: ModeratedFit, contrast: Contrast, exact: bool, own: Variance) -> pd.DataFrame:
    """F = e' V^-1 e / (k s2_post), for k estimates e with unscaled covariance V."""
    weights = contrast.matrix.to_numpy()
    estimates, k = fit.estimates(weights), weights.shape[1]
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
    f, p = core.moderated_f(squares, k, fit._s2_post, fit._solution.df + fit._df_prior)
    if own.used == "contrast":
        t2 = fit._solution.estimates(own.contrasts) ** 2 / own.variances + 1e-300
        other = core.moderated_f(
            t2.sum(axis=1), k, np.ones(len(f)), t2.sum(axis=1) / (t2 / own.df).sum(axis=1)
        )
        f, p = np.where(other[1] > p, other, (f, p))
    return _table(fit, {}, {"f": f}, p, {})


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
