"""Real counts, labelled at random, with known changes planted by binomial thinning. Gerard 2020."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from voomkit.errors import require_number, require_whole
from voomkit.inputs.counts import Counts
from voomkit.simulate.model import Simulation, binomial, generator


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
    """Draw subjects from `data` into groups A, B, ... and change a `share` of the genes in A.

    The subjects should be alike, so that nothing else differs. `truth["log_fc"]` is that of B over A.

    sizes: the subjects in each group.
    noise: an extra SD, in log2, of every value in group A.
    repeats: deal each subject's reads into this many libraries; the column `subject` is then the block.
    covariate: in place of groups, a log-normal column `x`; a planted change is that over four of its SDs.
    """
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
        counts = _dealt(rng, counts, repeats)
        names = [f"{name}.{k + 1}" for name in samples.index for k in range(repeats)]
        samples = samples.loc[samples.index.repeat(repeats)].set_axis(names)
    made = Counts(
        pd.DataFrame(counts, drawn.index, samples.index), samples, assume_counts=True, separate_libraries=True
    )
    truth = pd.DataFrame({"is_de": log_fc != 0, "log_fc": log_fc}, drawn.index)
    return Simulation(made, truth, "~ x", "x") if covariate else Simulation(made, truth)


def _dealt(rng: np.random.Generator, counts: np.ndarray, libraries: int) -> np.ndarray:
    """Deal each column's reads at random into that many neighbouring columns."""
    parts = []
    for left in range(libraries, 0, -1):
        parts.append(binomial(counts, 1 / left, rng))
        counts = counts - parts[-1]
    return np.stack(parts, axis=2).reshape(len(counts), -1)


def planted_changes(rng: np.random.Generator, n_genes: int, share: float) -> np.ndarray:
    """Log2 fold changes of 0.5 to 2, either way, in a share of the genes, and 0 in the rest."""
    require_number("share", share, 0, 1)
    changed = rng.permutation(n_genes) < round(share * n_genes)
    return np.where(changed, rng.uniform(0.5, 2, n_genes) * rng.choice([-1, 1], n_genes), 0)


def thinned(rng: np.random.Generator, counts: np.ndarray, log2_effects: np.ndarray) -> np.ndarray:
    """Drop reads at random, so that a gene's samples differ by its row of effects and keep their real noise."""
    result, rows = np.rint(counts).astype(np.int64), log2_effects.any(axis=1)
    kept = 2 ** (log2_effects[rows] - log2_effects[rows].max(axis=1, keepdims=True))
    result[rows] = binomial(result[rows], kept, rng)
    return result
