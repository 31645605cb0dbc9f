"""Answers for the lesson on zero counts."""

from voomkit import evaluate
from voomkit.course.exercises import Answer
from voomkit.stats.counts import Counts


def best_possible_ratio(mean: float, bcv: float) -> Answer:
    variance_over_square = 1 / mean + bcv**2
    return Answer(
        variance_over_square**-0.5,
        hint="The dispersion is the square of the biological CV.",
        mistakes={
            (1 / mean + bcv) ** -0.5: "Square the biological CV to get the dispersion.",
            1 / variance_over_square: "Take the square root.",
        },
    )


def labels_that_flip(data: Counts, group: str) -> Answer:
    linear, log = (
        evaluate.labels_by_rank(evaluate.signal_to_noise(data, group, scale)["ratio"])
        for scale in ("linear", "log")
    )
    return Answer(
        int((linear & ~log).sum()),
        hint="Make the labels on both scales, and count where `linear & ~log`.",
        mistakes={int((linear != log).sum()): "That counts both directions; count only true to false."},
    )


def residual_df(n_samples: int, n_groups: int, silent_groups: int) -> Answer:
    replicates = n_samples // n_groups
    return Answer(
        (n_groups - silent_groups) * (replicates - 1),
        hint="Each group that expresses the gene gives its number of samples minus one.",
        mistakes={
            n_samples - n_groups: "That is plain voom's count, which includes the silent groups.",
            n_samples
            - silent_groups * replicates
            - n_groups: "A silent group's mean goes out with its samples.",
        },
    )
