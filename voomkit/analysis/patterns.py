"""Hits grouped by the shape of their means over time, or over several groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.analysis.pathways import SetTables
from voomkit.analysis.result import Analysis, require_analysis
from voomkit.errors import InputError, listing, option, require_choice, require_whole, several
from voomkit.method.design.variables import quantity
from voomkit.method.steps.summaries import as_groups

MOST_PATTERNS = 30

_MOST_CHOSEN, _GENES_EACH = 12, 20
_ALIKE = 0.8  # patterns that correlate more than this are merged
_MOST_VALUES, _BINS = 24, 8  # a covariate with more distinct values is cut into bins
_STARTS, _ROUNDS = 8, 100


@dataclass(frozen=True, repr=False, eq=False)
class Patterns:
    """Patterns are numbered from 1, the largest first.

    genes: each hit's `pattern`, and the `correlation` of its means with that pattern.
    groups: the values of the sample columns in each group.
    means: genes by groups, as z-scores. centres: the average of those in each pattern.
    gene_sets: for each pattern, the analysis's sets by their over-representation among its genes.
    """

    genes: pd.DataFrame
    groups: pd.DataFrame
    means: pd.DataFrame
    centres: pd.DataFrame
    gene_sets: dict[int, pd.DataFrame]

    def genes_of(self, pattern: int) -> pd.Index:
        """The ids of a pattern's genes, the most typical first."""
        require_choice("pattern", pattern, self.centres.index)
        return self.genes.index[self.genes["pattern"] == pattern]

    def __repr__(self) -> str:
        lines = [f"{len(self.centres)} patterns of {len(self.genes):,} genes by {' and '.join(self.groups)}"]
        for number, centre in self.centres.iterrows():
            shape = f"highest at {centre.idxmax()}, lowest at {centre.idxmin()}"
            lines.append(f"  {number}: {len(self.genes_of(number)):,} genes, {shape}")
        return "\n".join(lines)


def patterns(
    result: Analysis,
    contrast: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    n: int | None = None,
) -> Patterns:
    """Cluster the hits by k-means, with the correlation of their group means as the measure of similarity.

    contrast: the name of the contrast whose hits are used, or several names; by default all.
    by: the sample columns that make the groups; by default those that the contrasts name.
    n: the number of patterns. By default up to 12 are found, and those that correlate above 0.8 are merged,
        so that a rare shape is kept and a common one is not repeated.

    The result does not depend on a seed or on the order of the genes.

    >>> vk.patterns(vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]")).centres.round(2)
    group     trt  untrt
    pattern
    1        0.71  -0.71
    2       -0.71   0.71
    """
    require_analysis(result)
    names = list(dict.fromkeys(several(contrast or list(result.results))))
    for name in names:
        require_choice("contrast", name, result.results)
    fdr, genes = result.options.fdr, result.fit.genes
    least = pd.concat([result.tables[name]["adj_p_value"] for name in names], axis=1).min(axis=1)
    hits = least.index[least < fdr].sort_values()
    groups, means = _group_means(result, hits, several(by or _named_columns(result, names)))
    means = means.sub(means.mean(axis=1), axis=0).div(means.std(axis=1), axis=0).dropna()
    if len(means) < 2:
        raise InputError(
            f"Patterns need at least 2 hits, and {listing(names)} gave {len(means)} at FDR {fdr:g}."
        )
    if n is not None:
        require_whole("The number of patterns", n, 1, min(MOST_PATTERNS, len(means)))
    shapes = means.to_numpy() / np.sqrt(len(groups) - 1)  # of length 1, so that products are correlations
    labels = _k_means(shapes, n or min(max(len(shapes) // _GENES_EACH, 2), _MOST_CHOSEN))
    labels = labels if n else _merged(shapes, labels)
    correlation = _correlations(shapes, labels)
    numbers = np.argsort(np.argsort(-np.bincount(labels), kind="stable")) + 1
    found = genes.loc[means.index].filter(["symbol"]).assign(pattern=numbers[labels], correlation=correlation)
    found = found.sort_values(["pattern", "correlation"], ascending=[True, False])
    centres = means.groupby(found["pattern"]).mean()
    sets = {}
    if result.set_members is not None:
        make = SetTables(result.set_members, genes, fdr)
        tested = least.dropna().index
        sets = {k: make.over_represented(found.index[found["pattern"] == k], tested) for k in centres.index}
    return Patterns(found, groups, means.loc[found.index], centres, sets)


def _named_columns(result: Analysis, names: list[str]) -> list[str]:
    """The sample columns that the contrasts name. The one with most values comes first, to be the axis."""
    design = result.design
    labels = {label for name in names for label in result.contrasts[name].labels}
    named = dict.fromkeys(c for v in design.variables if v.label in labels for c in v.columns)
    if design.is_matrix or not named:
        raise InputError(f"Name the sample column that makes the groups, as in {option('by', 'time')}.")
    return sorted(named, key=lambda column: -design.samples[column].nunique())


def _group_means(result: Analysis, genes: pd.Index, by: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The groups, and each gene's mean in each group, adjusted for subjects, batches and covariates."""
    design = result.design
    values = result.fit.observations.values.loc[genes]
    sheet = design.samples.loc[values.columns]
    for column in by:
        require_choice("sample column", column, sheet.columns)
    levels = pd.DataFrame({column: _levels(sheet[column], column in design.covariates) for column in by})
    grouped = levels.groupby(list(levels), observed=True)
    groups = grouped.size().index.to_frame()
    codes = grouped.ngroup().to_numpy()
    if len(groups) < 2 or grouped.ngroup().isna().any():
        raise InputError(f"{listing(by)} must put every sample in a group, and make at least two groups.")
    groups.index = pd.Index(groups.astype(str).agg(", ".join, axis=1).tolist(), name="group")
    factors = [name for name in {*design.factors, result.options.block} if name and name in sheet]
    slopes = [term for term in design.terms if not any(v.levels or set(v.columns) & set(by) for v in term)]
    dummies = [pd.get_dummies(sheet[name]).to_numpy(float) for name in sorted(factors)]
    others = np.hstack([design.effects(slopes), *dummies])
    # Those effects are estimated within groups, so an effect that is confounded with the groups stays in.
    means = values.T.groupby(codes).mean()
    other_means = pd.DataFrame(others).groupby(codes).mean().to_numpy()
    within = np.nan_to_num(values.T.to_numpy() - means.to_numpy()[codes])
    effects = np.linalg.pinv(others - other_means[codes], rtol=1e-9) @ within
    return groups, (means - (other_means - others.mean(axis=0)) @ effects).set_axis(groups.index).T


def _levels(column: pd.Series, is_covariate: bool) -> pd.Series:
    """Labels in their order, or numbers. Very many numbers are replaced by the medians of a few bins."""
    levels = pd.Series(quantity(column), column.index) if is_covariate else as_groups(column)
    if levels.dtype != "category" and levels.nunique() > _MOST_VALUES:
        levels = levels.groupby(pd.qcut(levels, _BINS, labels=False, duplicates="drop")).transform("median")
    return levels if levels.dtype == "category" else pd.to_numeric(levels, downcast="integer")


def _k_means(shapes: np.ndarray, k: int) -> np.ndarray:
    """Each row's cluster, from the best of several starts by k-means++ (Arthur and Vassilvitskii 2007)."""
    rng = np.random.default_rng(0)
    runs = []
    for _ in range(_STARTS):
        centres = shapes[[rng.integers(len(shapes))]]
        while len(centres) < k and (gaps := (1 - (centres @ shapes.T).max(axis=0)).round(9)).any():
            centres = np.vstack([centres, shapes[rng.choice(len(shapes), p=gaps / gaps.sum())]])
        labels = _nearest(shapes, centres)
        for _ in range(_ROUNDS):
            before, labels = labels, _nearest(shapes, _centres(shapes, labels))
            if np.array_equal(before, labels):
                break
        runs.append(labels)
    return max(runs, key=lambda labels: _correlations(shapes, labels).sum().round(6))


def _merged(shapes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Merge the two most alike clusters until none are alike; then each row joins the nearest."""
    while True:
        centres = _centres(shapes, labels)
        likeness = np.triu(centres @ centres.T, 1)
        if likeness.max() <= _ALIKE:
            return _nearest(shapes, centres)
        kept, merged = np.unravel_index(likeness.argmax(), likeness.shape)
        labels = pd.factorize(np.where(labels == merged, kept, labels))[0]


def _centres(shapes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(labels, column) for column in shapes.T])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def _nearest(shapes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each row's nearest centre. Centres that get no row are left out of the numbering."""
    return pd.factorize((shapes @ centres.T).argmax(axis=1))[0]


def _correlations(shapes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return (shapes * _centres(shapes, labels)[labels]).sum(axis=1)
