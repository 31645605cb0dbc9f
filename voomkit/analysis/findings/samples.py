"""Samples that are shallow, outlying, copied or dominated by a few genes."""

import numpy as np

from voomkit.analysis.findings.evidence import Evidence
from voomkit.analysis.findings.finding import Finding, in_words, samples_are
from voomkit.analysis.result import Analysis
from voomkit.inputs.counts import Counts
from voomkit.method.numerics.span import Span
from voomkit.method.steps.mds import MDS

SHALLOW_SHARE = 0.2  # of the median library size
OUTLYING_SD_RATIO = 2.25
COPY_SHARE = 0.2  # of the usual distance from a sample to its nearest neighbour
EXTREME_FACTOR = 2.0
_UNREMARKABLE_SD_RATIO = 1.25  # too low even for an outlier that others mask
_MOST_OUTLIERS = 20


def shallow(result: Analysis) -> list[Finding]:
    if not isinstance(result.data, Counts):
        return []
    sizes = result.data.lib_size
    small = sizes[sizes < SHALLOW_SHARE * sizes.median()].sort_values()
    if small.empty:
        return []
    return [
        Finding(
            "shallow",
            samples_are(small.index, "has", "have") + " far fewer reads than the rest",
            f"{small.index[0]} has {small.iloc[0]:,.0f} counted reads, against {sizes.median():,.0f} in a typical "
            "sample, so its weakly expressed genes are measured poorly.",
            "Look at the library preparation and mapping rate. Few reads alone do little harm under voom, which "
            "gives such counts less weight. If the library failed, sequence it again or take its row out of the "
            "sample sheet.",
            tuple(small.index),
        )
    ]


def outlying(result: Analysis, evidence: Evidence) -> list[Finding]:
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
        if len(worst) > 1:  # a pair has one residual between them: blame the one further from all the rest
            distance = np.square(rest.y[:, worst] - np.median(rest.y, axis=1, keepdims=True)).sum(axis=0)
            worst = worst[distance > distance.max() / 2]
        taken |= dict.fromkeys(rest.names[worst], ratio.max())
        if ratio.max() >= OUTLYING_SD_RATIO:
            ratios, undecided = dict(taken), undecided or len(worst) > 1
    if not ratios:
        return []
    doubt = " With only two samples to compare, either could be at fault." if undecided else ""
    remedy = (
        "Sample weights are on, so a noisy sample already counts for less."
        if result.options.weight_method
        else "Otherwise rerun with sample_weights=True, which keeps a noisy sample but trusts it less."
    )
    return [
        Finding(
            "outlier",
            samples_are(ratios, "stands apart from its group", "stand apart from their groups"),
            f"{max(ratios, key=lambda name: ratios[name])} is {max(ratios.values()):.1f} times as far from its "
            f"replicates as is usual here. That adds noise to every gene and can hide real changes.{doubt}",
            "Look for a cause in the lab records, such as degraded RNA or contamination. Take a sample out of the "
            f"sample sheet only if you find one. {remedy}",
            tuple(ratios),
        )
    ]


def _sd_ratios(y: np.ndarray, span: Span, fewest_df: int) -> np.ndarray:
    """Each sample's residual SD over the residual SD of a fit without it, pooled over genes."""
    df, free = span.df, 1 - span.leverages
    if df < fewest_df:
        return np.zeros(len(free))
    squares = np.square(span.residuals(y))
    by_gene = squares.sum(axis=1)
    squares = (by_gene <= np.quantile(by_gene, 0.98)) @ squares  # a few wild genes are not a bad sample
    own = np.where(free > 1e-8, squares / free.clip(min=1e-8), 0)
    return np.sqrt(own / ((squares.sum() - own).clip(min=1e-12) / (df - 1)))


def copies(sample_map: MDS) -> list[Finding]:
    names, (nearest, distances) = sample_map.coordinates.index, sample_map.nearest()
    close = np.flatnonzero(distances <= COPY_SHARE * np.median(distances))
    if not len(close):
        return []
    pairs = [
        f"{names[i]} with {names[j]}"
        for i, j in np.unique(np.sort([close, nearest[close]], axis=0).T, axis=0)
    ]
    alike = names[np.union1d(close, nearest[close])]
    return [
        Finding(
            "copies",
            samples_are(alike, "", "are almost identical"),
            f"They agree far more closely than other samples do ({in_words(pairs)}), like one library counted or "
            "sequenced twice. As separate replicates they make the results look surer than they are.",
            "If they are one file twice, take one out of the sample sheet. If they are two runs of one library, "
            'add their counts together: give them one name in a sample column, and use sum_by="column".',
            tuple(alike),
        )
    ]


def lopsided(result: Analysis) -> list[Finding]:
    if not isinstance(result.data, Counts):
        return []
    relative = result.data.norm_factors / result.data.norm_factors.median()
    extreme = relative[np.abs(np.log(relative)) > np.log(EXTREME_FACTOR)]
    if extreme.empty:
        return []
    return [
        Finding(
            "composition",
            samples_are(extreme.index, "needs", "need") + " an unusually large normalisation",
            f"The typical gene's share of the reads in {extreme.index[0]} is {extreme.iloc[0]:.2g} times that in "
            "other samples. This happens when a few genes, such as ribosomal RNA or globin, take many of the reads.",
            "Normalisation corrects for this if most genes are unchanged. Check that the distributions line up "
            "afterwards, and which genes have the highest counts.",
            tuple(extreme.index),
        )
    ]
