"""P-values against the truth: error rates, power and curves.

`p` is one method's p-values as a Series by gene, or a table with a column for each method. `is_de` is the
truth by gene. A gene without a p-value was not tested: it is never a hit, and it ranks last. A gene whose truth
is unknown counts when the p-values are adjusted, but is not scored.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit import p_adjust
from voomkit.errors import InputError, listing, require_number, require_whole

PValues: TypeAlias = pd.Series | pd.DataFrame


def type_i_error(p: PValues, is_de: pd.Series | None = None, alpha: float = 0.01) -> Any:
    """The fraction of tested, unchanged genes with p < alpha. Without `is_de`, no gene has changed."""
    is_de = pd.Series(False, _table(p).index) if is_de is None else is_de
    return _one_or_each(p, score(p, is_de, alpha=alpha)["type_i_error"])


def power(p: PValues, is_de: pd.Series, fdr: float = 0.1) -> Any:
    """The fraction of changed genes that are hits at this Benjamini-Hochberg FDR: the true positive rate."""
    return _one_or_each(p, score(p, is_de, fdr)["power"])


def achieved_fdr(p: PValues, is_de: pd.Series, fdr: float = 0.1) -> Any:
    """The fraction of hits that are false, 0 if there are none. Its mean over experiments is the FDR."""
    return _one_or_each(p, score(p, is_de, fdr)["achieved_fdr"])


def score(p: PValues, is_de: pd.Series, fdr: float = 0.1, alpha: float = 0.01) -> pd.DataFrame:
    """Each method's `type_i_error` at `alpha`, and its hits, `power` and `achieved_fdr` at the cutoff `fdr`."""
    require_number("fdr", fdr, 0, 1)
    require_number("alpha", alpha, 0, 1)
    table = _table(p)
    raw, truth = _aligned(table, is_de)
    hit = _aligned(table.apply(p_adjust), is_de)[0] < fdr
    true, false = hit[truth].sum(axis=0), hit[~truth].sum(axis=0)
    with np.errstate(invalid="ignore"):  # a rate is missing if it has no genes to count
        scores = {
            "type_i_error": (raw[~truth] < alpha).sum(axis=0) / np.isfinite(raw[~truth]).sum(axis=0),
            "true_hits": true,
            "false_hits": false,
            "power": true / truth.sum(),
            "achieved_fdr": false / np.maximum(true + false, 1),
        }
    return pd.DataFrame(scores, table.columns.rename("method"))


def power_and_fdr(p: PValues, is_de: pd.Series, fdr: Sequence[float] = (0.01, 0.05, 0.1)) -> pd.DataFrame:
    """`score` at several cutoffs, in rows of `method` and `fdr`. Zhou and Robinson 2015, figure 3b."""
    scores = pd.concat({cutoff: score(p, is_de, cutoff) for cutoff in fdr}, names=["fdr"])
    return scores.drop(columns="type_i_error").swaplevel().reset_index()


def false_discovery_curve(p: PValues, is_de: pd.Series, top: int = 200) -> pd.DataFrame:
    """Rows of `method`, `selected` and `false_discoveries` among that many top genes. Ties are averaged."""
    require_whole("top", top, 1)

    def curve(true: np.ndarray, false: np.ndarray) -> dict[str, np.ndarray]:
        selected = np.arange(1, min(top, true[-1] + false[-1]) + 1)
        return {"selected": selected, "false_discoveries": np.interp(selected, true + false, false)}

    return _curves(p, is_de, curve)


def roc(p: PValues, is_de: pd.Series) -> pd.DataFrame:
    """Rows of `method`, `fpr` and `tpr`: the corners of each ROC curve. Ties make a diagonal."""

    def curve(true: np.ndarray, false: np.ndarray) -> dict[str, np.ndarray]:
        if not (true[-1] and false[-1]):
            raise InputError("An ROC curve needs both changed and unchanged genes; check the truth.")
        up, along = np.diff(true), np.diff(false)
        corner = np.r_[True, up[1:] * along[:-1] != up[:-1] * along[1:], True]
        return {"fpr": false[corner] / false[-1], "tpr": true[corner] / true[-1]}

    return _curves(p, is_de, curve)


def auc(p: PValues, is_de: pd.Series) -> Any:
    """The area under the whole ROC curve: the chance that a changed gene ranks above an unchanged one."""
    return _one_or_each(p, areas_under(roc(p, is_de)).rename("auc"))


def partial_auc(p: PValues, is_de: pd.Series, max_fpr: float = 1, standardize: bool = False) -> Any:
    """The area under the ROC curve up to `max_fpr`.

    With `standardize` (McClish 1989), guessing scores 0.5 and a perfect ranking 1, whatever `max_fpr` is.
    """
    return _one_or_each(p, areas_under(roc(p, is_de), max_fpr, standardize).rename("partial_auc"))


def areas_under(curves: pd.DataFrame, max_fpr: float = 1, standardize: bool = False) -> pd.Series:
    """`partial_auc` for each `method` of a table of curves, whose rows are in order of rising `fpr`."""
    require_number("max_fpr", max_fpr, 1e-9, 1)

    def area(curve: pd.DataFrame) -> float:
        x, y = curve.to_numpy(float).T
        inside = np.searchsorted(x, max_fpr)
        around = slice(max(inside - 1, 0), inside + 1)
        edge = np.interp(max_fpr, x[around], y[around])
        return float(np.trapezoid(np.r_[y[:inside], edge], np.r_[x[:inside], max_fpr]))

    areas, guessing = curves.groupby("method", sort=False)[["fpr", "tpr"]].apply(area), max_fpr**2 / 2
    return (1 + (areas - guessing) / (max_fpr - guessing)) / 2 if standardize else areas


def _curves(
    p: PValues, is_de: pd.Series, curve: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
) -> pd.DataFrame:
    """Call `curve` for each method, with the numbers of true and false hits at every possible cutoff."""
    table = _table(p)
    values, truth = _aligned(table, is_de)
    curves = []
    for method, column in zip(table.columns, np.nan_to_num(values, nan=2).T):
        order = np.argsort(column)
        passed = np.r_[0, np.flatnonzero(np.diff(column[order])) + 1, len(order)]
        true = np.r_[0, truth[order].cumsum()][passed]
        curves.append(pd.DataFrame({"method": method, **curve(true, passed - true)}))
    return pd.concat(curves, ignore_index=True)


def _table(p: PValues) -> pd.DataFrame:
    table = p if isinstance(p, pd.DataFrame) else pd.Series(p).to_frame(getattr(p, "name", None) or "p_value")
    try:
        table = table.astype(float)
    except ValueError as error:
        raise InputError(f"P-values must be numbers ({error}); from a table, take 'p_value'.") from None
    values = table.to_numpy()
    if len(odd := table.columns[((values < 0) | (values > 1)).any(axis=0)]):
        raise InputError(f"Column {listing(odd)} has values outside 0 to 1; give p-values only.")
    return table


def _aligned(table: pd.DataFrame, is_de: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The p-values and the truth of every gene whose truth is known."""
    truth = pd.Series(is_de).dropna()
    if truth.dtype != bool and not truth.isin([0, 1]).all():
        raise InputError("The truth must be True or False for each gene; pass a column such as `is_de`.")
    for genes in (table.index, truth.index):
        if not genes.is_unique:
            raise InputError(f"Gene {listing(genes[genes.duplicated()])} is listed twice; list it once.")
    values = table.reindex(truth.index).to_numpy()
    if np.isnan(values).all():
        raise InputError("No gene has both a p-value and a truth; index both by the same gene ids.")
    return values, truth.to_numpy(dtype=bool)


def _one_or_each(p: PValues, by_method: pd.Series) -> Any:
    return by_method if isinstance(p, pd.DataFrame) else float(by_method.iloc[0])
