"""Lesson 13, and the accidents that it plants."""

import numpy as np
import pandas as pd

from voomkit import Counts, datasets
from voomkit.course.exercises import Answer
from voomkit.simulate.model import generator


def mice() -> Counts:
    """The Bottomly mice under short names, m01 to m21, in order of flow cell and strain."""
    data = datasets.bottomly()
    sheet = data.samples.sort_values(["batch", "strain"], kind="stable")
    names = pd.Index([f"m{k + 1:02}" for k in range(len(sheet))], name="sample")
    return Counts(data.counts[sheet.index].set_axis(names, axis=1), sheet.set_axis(names))


def lab_records(data: Counts, seed: int) -> tuple[list[str], str]:
    """What `with_accidents` does: the two samples that it swaps, within a batch, and the one that it damages."""
    rng, sheet = generator(seed), data.samples
    batch = sheet[sheet["batch"] == rng.choice(sheet["batch"].unique())]
    swapped = [str(rng.choice(strain.index)) for _, strain in batch.groupby("strain")]
    return swapped, str(rng.choice(sheet.index.drop(swapped)))


def with_accidents(data: Counts, seed: int) -> Counts:
    swapped, spoilt = lab_records(data, seed)
    counts = data.counts.copy()
    counts[swapped] = counts[swapped[::-1]].to_numpy()
    counts[spoilt] = damaged(counts[spoilt].to_numpy(), generator(seed))
    return Counts(counts, data.samples)


def damaged(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One sample's counts, each off by a random factor, typically twofold, with about the same total."""
    noisy = counts * 2 ** rng.normal(size=len(counts))
    return np.rint(noisy * counts.sum() / noisy.sum())


def distance() -> Answer:
    mistakes = {
        25.0: "That is the mean square; take its root.",
        50**0.5: "Average the two squares; do not just add them.",
        4.0: "That is the plain average of the sizes; square them first.",
        (50.25 / 4) ** 0.5: "Use only the two largest differences.",
    }
    return Answer(5.0, "the largest differences, either way, are -7 and 1.", mistakes)


def swapped_difference() -> Answer:
    mistakes = {
        4 / 3: "Both means move: one rises as the other falls.",
        2.0: "That is the true difference; the swap shrinks it.",
    }
    hint = "each group now holds two of its own samples and one of the other's."
    return Answer(2 / 3, hint, mistakes, tolerance=0.02)


def difference_after_centring() -> Answer:
    mistakes = {
        2.0: "That is the difference before the batch means are subtracted.",
        -1.5: "That is A minus B.",
    }
    hint = "the batch means are 5.5 and 6.5; subtract them, and average each group again."
    return Answer(1.5, hint, mistakes)


def shared_hits(recorded: pd.Series, estimated: pd.Series) -> Answer:
    both = (recorded & estimated).sum()
    mistakes = {
        both: "That is their number; divide it by the number of hits with the recorded batch.",
        both / estimated.sum(): "Divide by the hits with the recorded batch, not with the hidden factors.",
    }
    return Answer(both / recorded.sum(), "(recorded & estimated).sum() counts the genes in both.", mistakes)
