"""GSEA: do a set's genes gather at one end of the ranked list of all genes?"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from voomkit.errors import require_whole
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.membership import Columns, GeneSets
from voomkit.method.gene_sets.roast import fry_columns
from voomkit.method.gene_sets.rotation import Residuals, Rotated
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import ContrastLike, top_table

PERMUTATIONS = 2000

_SIZE_STEP = 1.25  # the ratio between the sizes of random sets; other sizes are interpolated
_TAIL = 0.05  # permutation p-values below this are extrapolated
_DRAWS_AT_ONCE = 250


def gsea(
    fit: ModeratedFit,
    sets: GeneSets,
    contrast: ContrastLike,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    variance: str = "auto",
) -> pd.DataFrame:
    """Gene set enrichment analysis of the genes ranked by moderated t. Subramanian et al. 2005. R: `fgsea`.

    Walk down the ranking, stepping up by |t| at each of a set's genes and down at every other gene. `es` is
    the furthest that this running sum gets from 0, and `leading_edge` lists the set's genes up to that point.
    `nes` is `es` over the mean `es` of random sets of the same size and sign.

    `permutation_p_value` compares the set with those random sets. It is far too small when a set's genes are
    correlated, as they are in real data. So `p_value`, which `adj_p_value` adjusts, is the larger of it and
    the p-value of `fry`, which compares the set's change with the differences between replicates.

    fit, sets, variance: as for `fry`.
    permutations, seed: the number of random sets of each size, and the seed that draws them.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> targets = {"steroid targets": ["FKBP5", "PER1", "KLF15", "TSPAN6"]}
    >>> vk.gsea(fit, targets, "dex[trt] - dex[untrt]")["leading_edge"].item()
    'PER1, KLF15, FKBP5'
    """
    require_whole("permutations", permutations, 200, 100_000)
    rotated = Residuals(fit, sets).rotate(contrast, variance)
    t, (fry, _) = top_table(fit, contrast)["t"], fry_columns(rotated)
    columns = gsea_columns(rotated, t, fry, permutations, seed)
    return rotated.members.table(columns, columns["permutation_p_value"], -np.abs(columns["nes"]))


def gsea_columns(
    rotated: Rotated, t: pd.Series, fry: Columns, permutations: int = PERMUTATIONS, seed: int = 0
) -> Columns:
    """The table's columns. `t` is indexed by gene, and `fry` has the columns of that test."""
    members, labels = rotated.members, gene_names(rotated.shared.fit.genes)
    members.require_other_genes("GSEA", t.count())
    ranking = Ranking.of(t.reindex(members.genes).to_numpy())
    places, sizes = members.in_order(ranking.order), members.sizes
    es, peak = np.empty(len(sizes)), np.empty(len(sizes), int)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        es[rows], peak[rows] = ranking.scores(places.indices[places.indptr[rows, None] + np.arange(size)])
    nes, p = _against_random_sets(ranking, es, sizes, permutations, seed)
    names = labels.to_numpy(object)[ranking.order][places.indices].tolist()
    edges = [
        ", ".join(names[start : start + k + 1] if is_up else names[start + k : stop][::-1])
        for (start, stop), k, is_up in zip(pairwise(places.indptr.tolist()), peak.tolist(), es > 0)
    ]
    direction = np.where(es > 0, "up", "down")
    return {
        "es": es,
        "nes": nes,
        "direction": direction,
        "permutation_p_value": p,
        "p_value": np.where(direction == fry["direction"], np.maximum(p, fry["p_value"]), 1),
        "leading_edge": np.array(edges, object),
    }


@dataclass(frozen=True, eq=False)
class Ranking:
    """`order` lists the genes that have a t, from the highest to the lowest, and `weights` holds their |t|."""

    order: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, t: np.ndarray) -> "Ranking":
        order = np.argsort(-t, kind="stable")[: np.count_nonzero(~np.isnan(t))]
        return cls(order, np.abs(t[order]).clip(1e-12, 1e12))

    def running_sums(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sum just before and just after each member. A row of `places` has one set's ranks, in order."""
        size, steps = places.shape[1], self.weights[places]
        steps /= steps.sum(axis=1, keepdims=True)
        after = steps.cumsum(axis=1) - (places - np.arange(size)) / (len(self.order) - size)
        return after - steps, after

    def scores(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each set's enrichment score, and the number of the member at which the sum reaches it."""
        before, after = self.running_sums(places)
        rows, lowest, highest = np.arange(len(places)), before.argmin(axis=1), after.argmax(axis=1)
        low, high = before[rows, lowest], after[rows, highest]
        return np.where(high > -low, high, low), np.where(high > -low, highest, lowest)


def _against_random_sets(
    ranking: Ranking, es: np.ndarray, sizes: np.ndarray, permutations: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The normalised scores and their p-values. Each score is compared with random scores of the same sign."""
    drawn = np.unique(sizes)
    steps = 2 + int(np.log(drawn[-1] / drawn[0]) / np.log(_SIZE_STEP))
    if len(drawn) > steps:
        drawn = np.unique(np.geomspace(drawn[0], drawn[-1], steps).round().astype(int))
    random = _random_scores(ranking, drawn, permutations, seed)
    nearest = np.interp(sizes, drawn, np.arange(len(drawn))).round()
    nes, p = np.empty(len(es)), np.empty(len(es))
    for sign, side in ((1, es > 0), (-1, es <= 0)):
        # If a very skewed ranking gives too few random scores of one sign, those of both signs are used.
        nulls = [np.abs(row[sign * row > 0] if np.sum(sign * row > 0) >= 20 else row) for row in random]
        means = [null.mean() for null in nulls]
        nes[side] = es[side] / np.interp(np.log(sizes[side]), np.log(drawn), means)
        for k, null in enumerate(nulls):
            rows = side & (nearest == k)
            p[rows] = _upper_tail(nes[rows] ** 2, (null / means[k]) ** 2)
    return nes, p


def _random_scores(ranking: Ranking, sizes: np.ndarray, permutations: int, seed: int) -> np.ndarray:
    """The scores of random sets, in a row for each size. The first m genes of a draw are its set of size m."""
    rng, scores = np.random.default_rng(seed), []
    for done in range(0, permutations, _DRAWS_AT_ONCE):
        count = min(_DRAWS_AT_ONCE, permutations - done)
        draws = np.array([rng.choice(len(ranking.order), sizes[-1], replace=False) for _ in range(count)])
        scores.append([ranking.scores(np.sort(draws[:, :size]))[0] for size in sizes])
    return np.hstack(scores)


def _upper_tail(seen: np.ndarray, null: np.ndarray) -> np.ndarray:
    """The fraction of `null` that is at least as large as each value seen.

    Permutations alone cannot give p-values small enough for thousands of sets. A squared score has a nearly
    exponential tail, as Kolmogorov's statistic has, so one is fitted to the largest values.
    """
    null, k = np.sort(null), int(np.ceil(_TAIL * len(null)))
    counted = (len(null) - null.searchsorted(seen) + 1) / (len(null) + 1)
    start, scale = null[-k - 1], max(np.mean(null[-k:] - null[-k - 1]), 1e-12)
    fitted = (k + 1) / (len(null) + 1) * np.exp(-np.maximum(seen - start, 0) / scale)
    return np.where(seen > start, fitted, counted)
