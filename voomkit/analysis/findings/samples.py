"""The values that the checks work on, and samples that are shallow, outlying, copied or dominated by a few genes."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import Finding, samples_are
from voomkit.analysis.result import Analysis
from voomkit.errors import in_words, option
from voomkit.inputs.counts import Counts
from voomkit.method.design.sheet import as_text, compared_groups, varies_within
from voomkit.method.design.variables import leave_out
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.span import Span
from voomkit.method.steps.expression import filled
from voomkit.method.steps.mds import MDS

SHALLOW_FRACTION = 0.2  # of the median library size
OUTLYING_SD_RATIO = 2.25
COPY_FRACTION = 0.2  # of the usual distance from a sample to its nearest neighbour
LARGE_FACTOR, EXTREME_FACTOR = 2, 3  # for a note, and for a warning
_UNREMARKABLE_SD_RATIO = 1.25  # below this, a sample is not an outlier, even one that is masked by others
_MOST_OUTLIERS = 20
_FEWEST_GENES, _MOST_GENES = 500, 2000
_MOST_VALUES = 2_500_000  # so that a large study is checked on fewer genes
_ENOUGH_READS = 10


@dataclass(frozen=True, eq=False)
class Evidence:
    """The most variable genes' log values (`y`, genes by samples), and the `span` of the design's columns.

    Each gene is divided by the SD that is usual at its expression, so that noisy low counts do not dominate.
    `groups` has each sample's level of the compared factors, and `labels` joins those levels. `allowed` has what
    was added to the span for each sheet column that the design omits.
    """

    y: np.ndarray
    span: Span
    names: pd.Index
    groups: dict[str, pd.Series]
    labels: pd.Series
    allowed: dict[Hashable, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Analysis) -> Self:
        fit = result.fit
        values = fit.observations.values.to_numpy()
        usual = 1 / np.asarray(fit.voom.observations.weights).mean(axis=1) if fit.voom else fit.s2_prior
        usual = np.broadcast_to(usual, len(values))
        variances = np.hstack([filled(values[genes]).var(axis=1) for genes in gene_chunks(*values.shape)])
        if isinstance(result.data, Counts):
            is_measured = result.data.counts.to_numpy().mean(axis=1) >= _ENOUGH_READS
        else:
            is_measured = np.isnan(values).mean(axis=1) < 0.1
        most = np.clip(_MOST_VALUES // values.shape[1], _FEWEST_GENES, _MOST_GENES)
        most = min(most, max(is_measured.sum(), 50))
        genes = np.lexsort((np.nan_to_num(variances / usual), is_measured))[-most:]
        y = np.nan_to_num(filled(values[genes]) / np.sqrt(usual[genes, None]))
        groups = compared_groups(result.design, result.contrasts.values())
        names = result.design.matrix.index
        labels = pd.Series([":".join(levels) for levels in zip(*groups.values())] or "", names)
        return cls(y, result.design.span, names, groups, labels)

    def without(self, names: Collection[str]) -> Self:
        """Leave samples out of `y`, `span` and `names`. The other fields stay whole."""
        if (kept := ~self.names.isin(names)).all():
            return self
        return replace(self, y=self.y[:, kept], span=self.span.on_rows(kept), names=self.names[kept])

    def allowing_for(self, name: Hashable, columns: np.ndarray) -> Self:
        return replace(self, span=self.span.plus(columns), allowed=self.allowed | {name: columns})


def unused_columns(result: Analysis) -> pd.DataFrame:
    """The sample columns that are not in the design, and do not group the samples as the block does."""
    design, block = result.design, result.fit.block
    rest = design.samples.drop(columns=[*design.factors, *design.covariates])
    if block is None:
        return rest
    codes = block.factorize()[0]
    return rest.loc[:, [(as_text(values).factorize()[0] != codes).any() for _, values in rest.items()]]


def shallow(result: Analysis) -> Iterator[Finding]:
    if not isinstance(result.data, Counts):
        return
    sizes = result.data.lib_size
    small = sizes[sizes < SHALLOW_FRACTION * sizes.median()].sort_values()
    if small.empty:
        return
    yield Finding(
        "shallow",
        samples_are(small.index, "has", "have") + " far fewer reads than the rest",
        f"{small.index[0]} has {small.iloc[0]:,.0f} counted reads, against {sizes.median():,.0f} in a typical "
        "sample, so its weakly expressed genes are measured poorly.",
        "Look at the library preparation and mapping rate. Few reads alone do little harm under voom, which "
        f"gives such counts less weight. If the library failed, sequence it again, or {leave_out(small.index)}.",
        tuple(small.index),
    )


def outlying(result: Analysis, evidence: Evidence) -> Iterator[Finding]:
    """Take out the sample furthest from its fitted values, a few times over, as one outlier can mask another."""
    ratios: dict[str, float] = {}
    taken: dict[str, float] = {}
    undecided = False
    for _ in range(min(max(2, len(evidence.names) // 5), _MOST_OUTLIERS)):
        rest = evidence.without(taken)
        ratio = _sd_ratios(rest.y, rest.span, fewest_df=4 if len(taken) > len(ratios) else 2)
        if ratio.max() < _UNREMARKABLE_SD_RATIO:
            break
        worst = np.flatnonzero(np.isclose(ratio, ratio.max(), rtol=1e-6))
        if len(worst) > 1:  # two replicates have equal residuals, so take the one further from all the rest
            distance = np.square(rest.y[:, worst] - np.median(rest.y, axis=1, keepdims=True)).sum(axis=0)
            worst = worst[distance > distance.max() / 2]
        taken |= dict.fromkeys(rest.names[worst], ratio.max())
        if ratio.max() >= OUTLYING_SD_RATIO:
            ratios, undecided = dict(taken), undecided or len(worst) > 1
    if not ratios:
        return
    doubt = " With only two samples to compare, either could be at fault." if undecided else ""
    cause = "Look for a cause in the lab records, such as degraded RNA or contamination. Only if you find one"
    if column := _column_apart(result, evidence, list(ratios)):
        doubt = f" The likely cause is the sheet's column {column}, in which it differs from its replicates."
        cause = f"If a different {column} means that a sample is no replicate of the others"
    remedy = (
        "Sample weights are on, so a noisy sample already counts for less."
        if result.options.weight_method
        else f"Otherwise rerun with {option('sample_weights')}, which keeps a noisy sample but trusts it less."
    )
    yield Finding(
        "outlier",
        samples_are(ratios, "stands apart from its group", "stand apart from their groups"),
        f"{max(ratios, key=lambda name: ratios[name])} is {max(ratios.values()):.1f} times as far from its "
        f"replicates as is usual here. That adds noise to every gene and can hide real changes.{doubt}",
        f"{cause}, {leave_out(pd.Index(list(ratios)))}. {remedy}",
        tuple(ratios),
        is_warning=not result.options.weight_method,
    )


def _column_apart(result: Analysis, evidence: Evidence, names: list[str]) -> str | None:
    """An unused column in which only these samples have their value. Ids and measurements do not count."""
    groups = evidence.labels[evidence.labels.isin(evidence.labels[names])]
    for column, values in unused_columns(result).items():
        text = as_text(values)
        if not varies_within(text[groups.index].to_numpy(), groups):
            continue
        if column in evidence.allowed:  # it is known to matter, so being alone within a group is enough
            text = (groups + ":" + text[groups.index]).where(text != "", "")
        own, rest = text[text.index.isin(names)], text[~text.index.isin(names)]
        if not own.isin(["", *rest]).any() and rest.duplicated(keep=False).all():
            return str(column)
    return None


def _sd_ratios(y: np.ndarray, span: Span, fewest_df: int) -> np.ndarray:
    """Each sample's residual SD over the residual SD of a fit without it, pooled over genes."""
    df, free = span.df, 1 - span.leverages
    if df < fewest_df:
        return np.zeros(len(free))
    squares = np.square(span.residuals(y))
    by_gene = squares.sum(axis=1)
    squares = (by_gene <= np.quantile(by_gene, 0.98)) @ squares  # a few odd genes do not make a sample bad
    own = np.where(free > 1e-8, squares / free.clip(min=1e-8), 0)
    return np.sqrt(own / ((squares.sum() - own).clip(min=1e-12) / (df - 1)))


def copies(sample_map: MDS) -> Iterator[Finding]:
    names = sample_map.coordinates.index
    nearest, distances = sample_map.nearest()
    close = np.flatnonzero(distances <= COPY_FRACTION * np.median(distances))
    if not len(close):
        return
    first, second = np.unique(np.sort([close, nearest[close]], axis=0), axis=1)
    pairs = [f"{names[i]} with {names[j]}" for i, j in zip(first, second)]
    alike = names[np.union1d(close, nearest[close])]
    yield Finding(
        "copies",
        samples_are(alike, "", "are almost identical"),
        f"They agree far more closely than other samples do ({in_words(pairs)}), like one library counted or "
        "sequenced twice. As separate replicates they make the results look surer than they are.",
        f"To keep one of each, {leave_out(names[np.unique(second)])}. If they are runs of one library, it is "
        "better to add their counts together, as the manual's page on your data explains.",
        tuple(alike),
    )


def composition(result: Analysis) -> Iterator[Finding]:
    if not isinstance(result.data, Counts):
        return
    relative = result.data.norm_factors / result.data.norm_factors.median()
    extreme = relative[np.abs(np.log(relative)) > np.log(LARGE_FACTOR)]
    if extreme.empty:
        return
    yield Finding(
        "composition",
        samples_are(extreme.index, "needs", "need") + " an unusually large normalisation",
        f"A typical gene has {extreme.iloc[0]:.2g} times as many counts per million in {extreme.index[0]} as in "
        "other samples. This happens when a few genes, such as ribosomal RNA or globin, take many more of the reads "
        "in some samples than in others.",
        "Normalisation corrects for this if most genes are unchanged. Check that the distributions line up "
        "afterwards, and which genes have the highest counts.",
        tuple(extreme.index),
        is_warning=bool(max(extreme.max(), 1 / extreme.min()) > EXTREME_FACTOR),
    )
