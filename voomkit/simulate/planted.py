"""Real counts arranged so that the truth is known: null splits, spike-ins and planted changes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from voomkit import datasets
from voomkit.errors import InputError, require_number, require_whole
from voomkit.inputs.counts import Counts
from voomkit.method.steps.normalisation import norm_lib_sizes
from voomkit.simulate.model import Simulation, binomial, generator, truth_of


def planted(
    seed: int = 0,
    *,
    data: Counts,
    sizes: Sequence[int] = (3, 30),
    share: float = 0.02,
    noise: float = 0,
    repeats: int = 1,
    covariate: bool = False,
) -> Simulation:
    """Draw subjects from `data` into groups A, B, ... and change the fraction `share` of the genes.

    The changes are planted by binomial thinning (Gerard 2020), so each gene keeps its real noise.
    The subjects should be replicates, so that nothing else differs. `truth["log_fc"]` is that of B over A.

    sizes: the number of subjects in each group.
    noise: an extra SD, in log2, of every value in group A.
    repeats: divide each subject's reads among this many libraries; use the column `subject` as the block.
    covariate: test a log-normal column `x` in place of the groups. `log_fc` is the change over four SDs of x.
    """
    if np.ndim(sizes) != 1 or len(sizes) < (1 if covariate else 2) or min(sizes) < 1:
        raise InputError(f"Give sizes for two or more groups, none empty, as in (3, 3), not {sizes}.")
    rng, n = generator(seed), sum(sizes)
    require_whole(f"With {len(data.samples)} samples, the sum of the sizes", n, 3, len(data.samples))
    require_whole("repeats", repeats, 1)
    require_number("noise", noise, 0)
    drawn = data.counts.iloc[:, rng.permutation(len(data.samples))[:n]]
    group = np.repeat([chr(ord("A") + i) for i in range(len(sizes))], sizes)
    samples = pd.DataFrame({"group": group, "subject": drawn.columns}, drawn.columns)
    counts, level = drawn.to_numpy(copy=True), (group != "A") * 1.0
    if covariate:
        x = rng.lognormal(size=n)
        samples["x"] = level = x / (4 * x.std(ddof=1))
    if noise:
        counts[:, : sizes[0]] *= 2 ** rng.normal(0, noise, (len(counts), sizes[0]))
    log_fc = planted_changes(rng, len(counts), share)
    counts = thinned(rng, counts, np.outer(log_fc, level))
    if repeats > 1:
        counts = _split(rng, counts, repeats)
        names = [f"{name}.{k + 1}" for name in samples.index for k in range(repeats)]
        samples = samples.loc[samples.index.repeat(repeats)].set_axis(names)
    made = Simulation.of(counts, samples, truth_of(log_fc, drawn.index), separate_libraries=True)
    return replace(made, formula="~ x", contrast="x") if covariate else made


def _split(rng: np.random.Generator, counts: np.ndarray, libraries: int) -> np.ndarray:
    """Divide each column's reads at random among that many adjacent columns."""
    parts = []
    for left in range(libraries, 0, -1):
        parts.append(binomial(counts, 1 / left, rng))
        counts = counts - parts[-1]
    return np.stack(parts, axis=2).reshape(len(counts), -1)


def planted_changes(rng: np.random.Generator, n_genes: int, share: float) -> np.ndarray:
    """Log2 fold changes of 0.5 to 2, up or down, in the fraction `share` of the genes, and 0 in the rest."""
    require_number("share", share, 0, 1)
    changed = rng.permutation(n_genes) < round(share * n_genes)
    return np.where(changed, rng.uniform(0.5, 2, n_genes) * rng.choice([-1, 1], n_genes), 0)


def thinned(rng: np.random.Generator, counts: np.ndarray, log2_effects: np.ndarray) -> np.ndarray:
    """Drop reads at random, so that a gene's samples differ by its row of effects and keep their real noise."""
    result, rows = np.rint(counts).astype(np.int64), log2_effects.any(axis=1)
    kept = 2 ** (log2_effects[rows] - log2_effects[rows].max(axis=1, keepdims=True))
    result[rows] = binomial(result[rows], kept, rng)
    return result


def null_split(data: Counts, group_b: list[str]) -> Simulation:
    """Call these samples B and the rest A. If all are replicates of one condition, no gene has changed."""
    in_b = data.counts.columns.isin(data.subset(samples=group_b).counts.columns)
    if in_b.all() or not in_b.any():
        raise InputError("A split needs samples on both sides; name some of them, but not all.")
    samples = data.samples.assign(group=np.where(in_b, "B", "A"))
    return Simulation(data.replace(samples=samples), truth_of(0.0, data.counts.index))


def random_split(seed: int = 0, *, data: Counts, replicates: int = 3) -> Simulation:
    """A `null_split` of two groups of `replicates` samples, drawn at random from `data`."""
    names = data.counts.columns
    require_whole(f"With {len(names)} samples, replicates", replicates, 1, len(names) // 2)
    drawn = list(names[generator(seed).permutation(len(names))[: 2 * replicates]])
    return null_split(data.subset(samples=drawn), drawn[replicates:])


def spike_ins(seed: int | None = None) -> Simulation:
    """The 92 ERCC spike-ins of the SEQC data, alone and TMM-normalised. Law et al. 2014.

    The 23 unchanged ones are entered three times, which makes half of the 138 rows truly changed.
    Nothing is random: `seed` is there so that `evaluate.study` can call this like any other design.
    """
    seqc, mixes = datasets.seqc(), datasets.ercc()
    unchanged = mixes.index[mixes["log_fc"] == 0]
    rows = [*mixes.index, *unchanged, *unchanged]
    names = pd.Index([*mixes.index, *(unchanged + " copy 1"), *(unchanged + " copy 2")], name="gene")
    samples = seqc.samples.rename(columns={"rna": "group"})
    data = Counts(seqc.counts.loc[rows].set_axis(names), samples, assume_counts=True)
    log_fc = 0 - mixes.loc[rows, "log_fc"].set_axis(names)
    return Simulation(norm_lib_sizes(data), truth_of(log_fc, names))
