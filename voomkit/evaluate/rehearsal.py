"""Check `power` by trying a planned study on the samples of a large real one, with simulated changes."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from voomkit import Options, analyze
from voomkit.errors import InputError, require_choice, require_number, require_whole
from voomkit.evaluate.planning import Numbers, combinations
from voomkit.evaluate.scores import score
from voomkit.inputs.counts import Counts, require_counts
from voomkit.simulate.model import Simulation, binomial, generator, truth_of
from voomkit.simulate.planted import thinned


def rehearse(
    data: Counts,
    block: str | None = None,
    *,
    replicates: int | Iterable[int] = (2, 3, 4),
    depth: Numbers | None = None,
    fold_change: Numbers = 2,
    share: float = 0.05,
    fdr: float = 0.05,
    ratio: int = 1,
    seeds: Iterable[int] = range(5),
) -> pd.DataFrame:
    """Draw two groups from real samples, simulate changes and score `analyze`. Each setting and seed gives a row.

    data: unfiltered counts of samples that are all replicates, or are so within each `block`.
    block: a sample column, such as the batch. The groups take equally from each level, and it is in the model.
        A column of subjects with two or more samples each gives pairs.
    replicates, depth, fold_change, share, fdr, ratio: as for `power`. Reads can be dropped, but not added.

    >>> airway = vk.datasets.airway()
    >>> vk.rehearse(airway, "dex", replicates=2, seeds=[0]).columns[3:].tolist()
    ['seed', 'tested', 'true_hits', 'false_hits', 'achieved_fdr']
    """
    require_counts(data)
    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds lists the seeds; for {seeds} rehearsals write range({seeds}).")
    usual, rows = float(data.lib_size.median()), []
    settings = combinations(replicates, usual if depth is None else depth, fold_change, share, fdr)
    require_number("In a rehearsal, which cannot add reads, depth", settings["depth"].max().item(), 0, usual)
    data = data.subset(genes=data.counts.sum(axis=1) >= Options.min_count)
    for seed, (n, reads, fold) in product(seeds, settings.itertuples(index=False)):
        study = plant(seed, two_groups(seed, data, n, block, ratio), fold, share, reads / usual)
        found = hits(study, formula_of(study.data), fdr)
        rows.append(dict(zip(settings, (n, reads, fold)), seed=seed, **found))
    return pd.DataFrame(rows)


def two_groups(seed: int, data: Counts, n: int, block: str | None = None, ratio: int = 1) -> Counts:
    """Draw `n` samples for group A, and match each with `ratio` samples of the same `block` for group B."""
    require_whole("In a rehearsal, ratio", ratio, 1)
    if block is not None:
        require_choice("sample column", block, data.samples.columns)
    levels = pd.Series("all", data.samples.index) if block is None else data.samples[block].astype(str)
    rng, size = generator(seed), 1 + ratio
    by_level = levels.sample(frac=1, random_state=rng).groupby(levels)
    matched = [each for _, own in by_level for each in zip(*(own.index[k::size] for k in range(size)))]
    if n > len(matched):
        raise InputError(f"These samples can give {len(matched)} replicates, not {n}; ask for fewer.")
    names = [name for i in rng.permutation(len(matched))[:n] for name in matched[i]]
    sheet = levels[names].to_frame("block").assign(group=["A", *"B" * ratio] * n)
    return data.subset(samples=names).replace(samples=sheet)


def formula_of(drawn: Counts) -> str:
    """The formula with which to analyse the result of `two_groups`."""
    return "~ block + group" if drawn.samples["block"].nunique() > 1 else "~ group"


def plant(seed: int, data: Counts, fold_change: float, share: float, kept: float = 1) -> Simulation:
    """Lower the fraction `share` of the genes in group A or B, and then keep the fraction `kept` of all reads."""
    rng, counts = generator(seed).spawn(1)[0], data.counts
    log_fc = np.log2(fold_change) * rng.choice([0, -1, 1], len(counts), p=[1 - share, share / 2, share / 2])
    reads = thinned(rng, counts.to_numpy(), np.outer(log_fc, data.samples["group"] == "B"))
    reads = binomial(reads, kept, rng) if kept < 1 else reads
    return Simulation.of(reads, data.samples, truth_of(log_fc, counts.index), separate_libraries=True)


def hits(study: Simulation, formula: str, fdr: float) -> dict:
    """The number of genes that `analyze` tests, its true and false hits, and the achieved FDR."""
    (table,) = analyze(study.data, formula, study.contrast, separate_libraries=True).tables.values()
    scores = score(table["p_value"], study.is_de, fdr)[["true_hits", "false_hits", "achieved_fdr"]]
    return {"tested": len(table), **scores.to_dict("records")[0]}
