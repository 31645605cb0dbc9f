"""Simulate one student's experiment from the abundance and noise of real genes, with known changes and a fault.

No real count is copied and no gene keeps its name, so the bundled data say nothing about what was planted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from voomkit import Counts, cpm, datasets, ebayes, lm_fit, model_matrix, norm_lib_sizes
from voomkit.simulate.planted import planted_changes, thinned

N_GENES = 5000
# The levels of each group's six samples. All sheets are alike, so only the counts show which column matters.
BATCHES = {"day": [1, 1, 1, 2, 2, 2], "machine": [1, 2, 1, 2, 1, 2]}
PAIRS = {"tube": [0, 1, 2, 0, 1, 2], "barcode": [0, 1, 2, 2, 0, 1]}
_REAL_GROUPS = {"airway": "~ dex", "pasilla": "~ condition"}
_BATCH_SD = 1.4  # log2
_LOWEST_CV = 0.08
_N_SETS, _SET_SIZE = 30, 40
_PLANTED_READS = 40  # changes are planted only in genes that the usual filters keep


@dataclass(frozen=True)
class Experiment:
    """`effects` has the planted log2 changes, by term. `culprit` is the faulty sample column, or the swapped pair."""

    data: Counts
    factors: tuple[str, ...]
    effects: pd.DataFrame
    fault: str
    culprit: list[str]
    sets: dict[str, list[str]]
    changed_sets: list[str]

    def sound_analyses(self) -> list[tuple[Counts, str]]:
        """The data and formula of the best analysis, and of the least powerful one that is still sound."""
        data, formula = self.data, "~ " + " * ".join(self.factors)
        cautious = " + ".join([formula, *BATCHES])
        if self.fault == "none":
            return [(data, formula), (data, cautious)]
        if self.fault == "batch":
            return [(data, f"{formula} + {self.culprit[0]}"), (data, cautious)]
        if self.fault == "lanes":
            one_each = ~data.samples.duplicated(self.culprit)
            return [(data.sum_by(self.culprit), formula), (data.subset(samples=one_each), formula)]
        relabelled = data.samples.rename(index=dict(zip(self.culprit, self.culprit[::-1])))
        others = data.samples.index.drop(self.culprit)
        return [(data.replace(samples=relabelled), formula), (data.subset(samples=others), cautious)]


def experiment(
    rng: np.random.Generator, code: str, dataset: str, factors: Mapping[str, list[str]], fault: str
) -> Experiment:
    """Six columns for each combination of the two-level `factors`. Gene ids start with `code`."""
    sheet = _sheet(rng, factors)
    culprit = [str(rng.choice(list(PAIRS if fault == "lanes" else BATCHES)))]
    libraries = sheet[culprit[0]].factorize()[0] if fault == "lanes" else np.arange(len(sheet))

    reads, dispersion = _genes(rng, dataset)
    levels = rng.gamma(1 / dispersion, dispersion, (libraries.max() + 1, N_GENES)).T[:, libraries]
    if fault == "batch":
        side = sheet[culprit[0]].factorize()[0] - 0.5
        levels *= 2 ** np.outer(rng.normal(0, _BATCH_SD, N_GENES), side)
    counts = rng.poisson(reads[:, None] * levels * rng.uniform(0.6, 1.4, len(sheet)))

    terms = pd.DataFrame({name: sheet[name] == second for name, (_, second) in factors.items()})
    if len(factors) > 1:
        terms["interaction"] = terms.all(axis=1)
    genes = pd.Index([f"{code}{number:04}" for number in range(1, N_GENES + 1)], name="gene_id")
    # Interactions are made rarer, so that comparing two lists of hits does not work as a test of them.
    fractions = {term: rng.uniform(0.12, 0.18) / (2 if term == "interaction" else 1) for term in terms}
    changes = {term: planted_changes(rng, N_GENES, fractions[term]) for term in terms}
    effects = pd.DataFrame(changes, genes).mul(reads >= _PLANTED_READS, axis=0)
    counts = thinned(rng, counts, effects.to_numpy() @ terms.to_numpy(float).T)

    if fault == "swap":
        pair = [rng.choice(np.flatnonzero(side.all(axis=1))) for side in (terms, ~terms)]
        counts[:, pair] = counts[:, pair[::-1]]
        culprit = sorted(sheet.index[pair])
    data = Counts(pd.DataFrame(counts, genes, sheet.index), sheet, assume_counts=True)
    return Experiment(data, tuple(factors), effects, fault, culprit, *_sets(rng, code, effects.iloc[:, -1]))


def _sets(rng: np.random.Generator, code: str, effects: pd.Series) -> tuple[dict[str, list[str]], list[str]]:
    """Random gene sets, and the names of those in which half of the genes were chosen to change the same way."""
    sets = {f"{code}_set{n + 1:02}": rng.choice(effects.index, _SET_SIZE, False) for n in range(_N_SETS)}
    changed = sorted(map(str, rng.choice(list(sets), rng.integers(7, 11), replace=False)))
    for name in changed:
        one_way = effects.index[effects * rng.choice([-1, 1]) > 0]
        sets[name][: _SET_SIZE // 2] = rng.choice(one_way, _SET_SIZE // 2, replace=False)
    return {name: sorted(set(genes)) for name, genes in sets.items()}, changed


def _sheet(rng: np.random.Generator, factors: Mapping[str, list[str]]) -> pd.DataFrame:
    groups = [
        pd.DataFrame(
            dict(zip(factors, levels))
            | {name: [f"{name}{batch}" for batch in batches] for name, batches in BATCHES.items()}
            | {name: [f"{name}{3 * i + pair + 1}" for pair in pairs] for name, pairs in PAIRS.items()}
        ).sample(frac=1, random_state=rng)
        for i, levels in enumerate(product(*factors.values()))
    ]
    sheet = pd.concat(groups)
    return sheet.set_axis(pd.Index([f"S{i + 1:02}" for i in range(len(sheet))], name="sample"))


def _genes(rng: np.random.Generator, dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """The mean reads and the dispersions of real genes, with noise added so that none can be recognised."""
    reads, variance, df = _real_genes(dataset)
    drawn = rng.choice(len(reads), N_GENES, replace=False)
    variance = variance[drawn] * df / rng.chisquare(df, N_GENES)  # a draw from the gene's posterior
    dispersion = (variance - 1 / reads[drawn]).clip(_LOWEST_CV**2, 1)
    return reads[drawn] * rng.lognormal(0, 0.3, N_GENES), dispersion


@cache
def _real_genes(dataset: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Each gene's mean reads and the moderated variance of their natural log, and the df of that variance."""
    data = getattr(datasets, dataset)()
    reads = data.counts.mean(axis=1)
    usual = reads.between(3, reads[reads >= 3].quantile(0.98))  # so that no one gene dominates a library
    data = norm_lib_sizes(data.subset(genes=usual))
    design = model_matrix(_REAL_GROUPS[dataset], data)
    fit = ebayes(lm_fit(cpm(data, log=True), design), trend=True)
    df = design.df_residual + float(np.median(fit.df_prior))
    return reads[usual].to_numpy(), np.asarray(fit.s2_post) * np.log(2) ** 2, df
