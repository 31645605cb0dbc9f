"""Samples that are shallow, outlying, copied or dominated by a few genes."""

import numpy as np

from voomkit.analysis.findings.evidence import Evidence, basis, residuals
from voomkit.analysis.findings.finding import Finding, in_words, samples_are
from voomkit.analysis.pipeline import Analysis
from voomkit.stats.mds import MDS

SHALLOW_SHARE = 0.2  # of the median library size
OUTLYING_SD_RATIO = 2.25
COPY_SHARE = 0.2  # of the usual distance from a sample to its nearest neighbour
EXTREME_FACTOR = 2.0
_MOST_OUTLIERS = 20


def shallow(result: Analysis) -> list[Finding]:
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
        ratio = _sd_ratios(rest.y, rest.x, fewest_df=4 if len(taken) > len(ratios) else 2)
        if not ratio.any():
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
    remedy = (
        "Sample weights are on, so a noisy sample already counts for less."
        if result.options.weight_method
        else "Otherwise rerun with sample weights (--sample-weights), which keep a noisy sample but trust it less."
    )
    return [
        Finding(
            "outlier",
            samples_are(ratios, "stands apart from its group", "stand apart from their groups"),
            f"{max(ratios, key=lambda name: ratios[name])} is {max(ratios.values()):.1f} times as far from its "
            "replicates as is usual here. That adds noise to every gene and can hide real changes."
            + " With only two samples to compare, either could be at fault."
            * undecided,
            "Look for a cause in the lab records, such as degraded RNA or contamination. Take a sample out of the "
            f"sample sheet only if you find one. {remedy}",
            tuple(ratios),
        )
    ]


def _sd_ratios(y: np.ndarray, x: np.ndarray, fewest_df: int = 2) -> np.ndarray:
    """Each sample's residual SD over the residual SD of a fit without it, pooled over genes."""
    q = basis(x)
    df, free = len(q) - q.shape[1], 1 - np.square(q).sum(axis=1)
    if df < fewest_df:
        return np.zeros(len(q))
    squares = np.square(residuals(y, q))
    by_gene = squares.sum(axis=1)
    squares = squares[by_gene <= np.quantile(by_gene, 0.98)].sum(
        axis=0
    )  # a few wild genes are not a bad sample
    own = np.where(free > 1e-8, squares / free.clip(min=1e-8), 0)
    return np.sqrt(own / ((squares.sum() - own).clip(min=1e-12) / (df - 1)))


def copies(sample_map: MDS) -> list[Finding]:
    names = sample_map.distances.index
    distances = sample_map.distances.to_numpy() + np.diag(np.full(len(names), np.inf))
    close = distances <= COPY_SHARE * np.median(distances.min(axis=1))
    if not close.any():
        return []
    pairs = [f"{names[i]} with {names[j]}" for i, j in zip(*np.nonzero(np.triu(close)))]
    return [
        Finding(
            "copies",
            samples_are(names[close.any(axis=1)], "", "are almost identical"),
            f"They agree far more closely than other samples do ({in_words(pairs)}), like one library counted or "
            "sequenced twice. As separate replicates they make the results look surer than they are.",
            "If they are one file twice, take one out of the sample sheet. If they are two runs of one library, "
            "add their counts together.",
            tuple(names[close.any(axis=1)]),
        )
    ]


def lopsided(result: Analysis) -> list[Finding]:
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
