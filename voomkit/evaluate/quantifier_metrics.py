"""Precision and sensitivity of quantifiers (Teng et al. 2016). Call `Quantifications.calibrate` first.

Each metric gives a long table with a `method` column. `abundance` is the mean of log2(TPM + 0.5).
"""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from voomkit import lowess
from voomkit.datasets.quantifications import OFFSET, Quantifications
from voomkit.errors import InputError, listing, require_choice, require_number
from voomkit.evaluate.scores import areas_under

DETECTED = 0.1  # TPM. A feature that is 0 everywhere has SD 0, which says nothing about precision.
_STEP = 0.01  # between ROC thresholds, in log2 fold change


def replicate_sd(quantified: Quantifications) -> pd.DataFrame:
    """Each feature's `sd` of log2(TPM + 0.5) among the replicates of each condition."""

    def metric(tpm: pd.DataFrame) -> pd.DataFrame:
        log = np.log2(tpm + OFFSET)
        return pd.DataFrame({"abundance": log.mean(axis=1), "sd": log.std(axis=1)})

    return _within_conditions(quantified, metric, "feature")


def discordance(quantified: Quantifications, threshold: float | Sequence[float] = 1) -> pd.DataFrame:
    """The fraction of features that reach `threshold` TPM in just one of two replicates: `discordant`.

    It is averaged over the pairs of replicates, then the conditions. `expressed` is the fraction that reach it
    in a sample: a quantifier that calls less has less to disagree about.
    """
    thresholds = pd.Index(np.atleast_1d(threshold), name="threshold")
    for value in thresholds:
        require_number("threshold", value, 0)

    def metric(tpm: pd.DataFrame) -> pd.DataFrame:
        values, n = tpm.to_numpy(), tpm.shape[1]
        calls = np.array([(values >= value).sum(axis=1) for value in thresholds])
        split_pairs = calls * (n - calls) / (n * (n - 1) / 2)
        fractions = {"expressed": calls.mean(axis=1) / n, "discordant": split_pairs.mean(axis=1)}
        return pd.DataFrame(fractions, thresholds)

    rows = _within_conditions(quantified, metric, "threshold").groupby(["method", "threshold"], sort=False)
    return rows[["expressed", "discordant"]].mean().reset_index()


def isoform_differences(quantified: Quantifications, dropouts: bool = True) -> pd.DataFrame:
    """For genes with two transcripts: the mean `difference` between replicates in one's fraction of the gene.

    A gene seen in only one replicate of a pair counts as complete disagreement, 1; `dropouts=False` skips
    such pairs. `abundance` is that of the whole gene.
    """
    gene = quantified.annotation("gene").dropna()
    gene = gene[(gene.map(gene.value_counts()) == 2) & gene.index.isin(quantified.measured)]
    gene = gene[gene.duplicated(keep=False)].sort_values(kind="stable")
    if gene.empty:
        raise InputError("No gene has exactly two measured transcripts; this metric needs transcript data.")

    def metric(tpm: pd.DataFrame) -> pd.DataFrame:
        first, second = (tpm.loc[gene.index[start::2]].set_axis(gene.iloc[::2]) for start in (0, 1))
        total = first + second
        fraction = (first / total).to_numpy()
        i, j = np.array(list(combinations(range(tpm.shape[1]), 2))).T
        difference = np.abs(fraction[:, i] - fraction[:, j])
        if dropouts:
            difference[np.isnan(fraction[:, i]) != np.isnan(fraction[:, j])] = 1
        mean = pd.DataFrame(difference, total.index).mean(axis=1)
        return pd.DataFrame({"abundance": np.log2(total + OFFSET).mean(axis=1), "difference": mean}).dropna()

    return _within_conditions(quantified, metric, "gene")


def fold_changes(quantified: Quantifications, features: Any = None) -> pd.DataFrame:
    """The `log_fc` of each truly changed feature, with its sign chosen so that the true direction is positive.

    `features` (ids or a boolean Series) selects some of them, such as those that truly change twofold.
    """
    sign, (first, second) = _signs(quantified), _two_conditions(quantified)
    sign = sign[sign != 0]
    if features is not None:
        sign = sign[sign.index.isin(quantified.select(features))]
    if sign.empty:
        raise InputError("None of these features has truly changed; check the 'sign' column.")
    tables = {}
    for name in quantified.values:
        log = quantified.log2(name).loc[sign.index]
        before, after = log[first].mean(axis=1), log[second].mean(axis=1)
        tables[name] = pd.DataFrame({"abundance": (before + after) / 2, "log_fc": sign * (after - before)})
    return pd.concat(tables, names=["method", "feature"]).reset_index()


def fold_change_roc(quantified: Quantifications, min_tpm: float = 1, shrink: bool = False) -> pd.DataFrame:
    """`fpr` and `tpr` of calling features whose |log2 fold change| between two samples exceeds `threshold`.

    The rates at each threshold are averaged over all pairs with a sample from each condition (Fawcett 2006).
    A call in the wrong direction is not a true positive. A feature under `min_tpm` in both samples is never
    called but still counts, so that all quantifiers are scored on the same features. `shrink=True` drops it.
    """
    require_number("min_tpm", min_tpm, 0)
    sign, (first, second) = _signs(quantified), _two_conditions(quantified)
    changed, direction = (sign != 0).to_numpy(), sign.to_numpy()
    if changed.all() or not changed.any():
        raise InputError("An ROC curve needs both changed and unchanged features; check the 'sign' column.")
    curves = {}
    for name, table in quantified.values.items():
        tpm = table.loc[sign.index, [*first, *second]].to_numpy().T.copy()
        log, passes = np.log2(tpm + OFFSET) / _STEP, tpm >= min_tpm
        size = int(np.ptp(log)) + 2
        rates = []
        for i, j in product(range(len(first)), range(len(first), len(tpm))):
            change, kept = log[j] - log[i], passes[i] | passes[j]
            score = np.where(changed, change * direction, np.abs(change)) * kept
            counted = kept if shrink else True
            rates.append([_fraction_above(score[group & counted], size) for group in (~changed, changed)])
        fpr, tpr = np.mean(rates, axis=0)
        curves[name] = pd.DataFrame({"threshold": np.arange(size) * _STEP, "fpr": fpr, "tpr": tpr})[::-1]
    return pd.concat(curves, names=["method"]).reset_index(level=0).reset_index(drop=True)


def standardized_pauc(curves: pd.DataFrame, max_fpr: float = 0.2) -> pd.Series:
    """Each method's area under its ROC curve up to `max_fpr`, where the diagonal is 0.5 and perfect is 1.

    A curve that stops short of `max_fpr` is taken as flat from there.
    """
    return areas_under(curves, max_fpr, standardize=True).rename("pAUC")


def by_abundance(metric: pd.DataFrame, average: str = "median", detected: float = DETECTED) -> pd.DataFrame:
    """The `average` of a metric's last column, by method and abundance: low (up to 1), medium, and high (6 or more).

    Features are left out unless they are more abundant than one with `detected` TPM in every sample.
    """
    require_choice("average", average, ["median", "mean"])
    rows = _detected(metric, detected)
    codes = (rows["abundance"] > 1).astype(int) + (rows["abundance"] >= 6)
    table = rows.iloc[:, -1].groupby([rows["method"], codes]).agg(average).unstack()
    table = table.reindex(index=metric["method"].unique(), columns=range(3))
    return table.set_axis(pd.Index(["low", "medium", "high"], name="abundance"), axis=1)


def abundance_trend(metric: pd.DataFrame, average: str = "mean") -> pd.DataFrame:
    """A LOWESS curve of the mean or median of a metric's last column against abundance, for each method."""
    require_choice("average", average, ["median", "mean"])
    column, curves = metric.columns[-1], []
    for name, rows in _detected(metric, DETECTED).groupby("method", sort=False):
        values = rows[column]
        if average == "median":  # of the nearest 2% of features
            ordered = values.iloc[rows["abundance"].argsort()]
            values = ordered.rolling(len(rows) // 50 + 1, 1, center=True).median()[rows.index]
        curve = lowess(rows["abundance"], values, span=0.3, iterations=0)
        curves.append(pd.DataFrame({"method": name, "abundance": curve.x, column: curve.y}))
    return pd.concat(curves, ignore_index=True)


def quantifier_summary(quantified: Quantifications, features: Any = None) -> pd.DataFrame:
    """The paper's table, a column for each quantifier, with every metric that the annotation allows.

    `features` is passed to `fold_changes`. Isoform differences are means, since most are exactly 0 at low
    abundance; the rest are medians.
    """
    known = quantified.features
    parts = {
        "SD": by_abundance(replicate_sd(quantified)),
        "discordant calls": discordance(quantified).set_index("method")["discordant"].to_frame("1 TPM"),
    }
    if "gene" in known and (known["gene"].value_counts() == 2).any():
        parts["isoform difference"] = by_abundance(isoform_differences(quantified), "mean")
    if "sign" in known:
        parts["log2 fold change"] = by_abundance(fold_changes(quantified, features))
        parts["standardised pAUC"] = standardized_pauc(fold_change_roc(quantified)).to_frame("FPR to 0.2")
    return pd.concat(parts, axis=1, names=["metric", "at"]).T


def _within_conditions(
    quantified: Quantifications, metric: Callable[[pd.DataFrame], pd.DataFrame], rows: str
) -> pd.DataFrame:
    replicated = {name: samples for name, samples in quantified.conditions.items() if len(samples) > 1}
    if not replicated:
        raise InputError("Precision is measured between replicates; give a condition at least two samples.")
    tables = {
        (name, condition): metric(table[samples])
        for name, table in quantified.values.items()
        for condition, samples in replicated.items()
    }
    return pd.concat(tables, names=["method", "condition", rows]).reset_index()


def _two_conditions(quantified: Quantifications) -> list[pd.Index]:
    if len(conditions := quantified.conditions) != 2:
        raise InputError(f"Fold changes need two conditions, not {listing(conditions)}; keep two of them.")
    return list(conditions.values())


def _signs(quantified: Quantifications) -> pd.Series:
    sign = quantified.annotation("sign")[quantified.measured].dropna()
    if pd.api.types.is_bool_dtype(sign) or not sign.isin([-1, 0, 1]).all():
        raise InputError("The 'sign' column must be 1 (up), -1 (down), 0 (unchanged) or missing (unknown).")
    return sign.astype(float)


def _fraction_above(score: np.ndarray, size: int) -> np.ndarray:
    """The fraction of scores above 0, 1, ..., size - 1."""
    at_most = np.bincount(np.ceil(score.clip(min=0)).astype(int), minlength=size).cumsum()
    return (len(score) - at_most) / max(len(score), 1)


def _detected(metric: pd.DataFrame, detected: float) -> pd.DataFrame:
    require_number("detected", detected, 0)
    if (rows := metric[metric["abundance"] > np.log2(detected + OFFSET)]).empty:
        raise InputError(f"No feature is above {detected} TPM; calibrate the quantifiers first.")
    return rows
