"""Real counts arranged so that the truth is known."""

import numpy as np
import pandas as pd

from voomkit import datasets
from voomkit.errors import InputError, require_whole
from voomkit.inputs.counts import Counts
from voomkit.method.steps.norm_factors import norm_lib_sizes
from voomkit.simulate.model import Simulation, generator


def null_split(data: Counts, group_b: list[str]) -> Simulation:
    """Call these samples B and the rest A. If all are replicates of one condition, no gene has changed."""
    in_b = data.counts.columns.isin(data.subset(samples=group_b).counts.columns)
    if in_b.all() or not in_b.any():
        raise InputError("A split needs samples on both sides; name some of them, but not all.")
    samples = data.samples.assign(group=np.where(in_b, "B", "A"))
    truth = pd.DataFrame({"is_de": False, "log_fc": 0.0}, data.counts.index)
    return Simulation(data.replace(samples=samples), truth)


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
    return Simulation(norm_lib_sizes(data), pd.DataFrame({"is_de": log_fc != 0, "log_fc": log_fc}))
