"""Answers for the lesson on zero counts."""

import pandas as pd

from voomkit.course.exercises import Answer


def theoretical_ratio(mean: float, bcv: float) -> Answer:
    squared_cv = 1 / mean + bcv**2
    return Answer(
        squared_cv**-0.5,
        hint="Give the second gene's ratio. In the formula, phi is the square of the biological CV.",
        mistakes={
            (1 / mean + bcv) ** -0.5: "Square the biological CV to get phi.",
            1 / squared_cv: "Take the square root.",
        },
    )


def labels_that_flip(first: pd.Series, second: pd.Series) -> Answer:
    return Answer(
        int((first & ~second).sum()),
        hint="Combine the two sets of labels with & (and) and ~ (not), then take the sum.",
        mistakes={int((first != second).sum()): "That counts both directions; count only true to false."},
    )


def residual_df(groups: int, replicates: int, silent_groups: int) -> Answer:
    expressed = groups - silent_groups
    return Answer(
        expressed * (replicates - 1),
        hint="Each group that expresses the gene gives its number of samples minus one.",
        mistakes={
            groups * (replicates - 1): "That is plain voom's count, which includes the silent groups.",
            expressed * replicates - groups: "A silent group's mean goes out along with its samples.",
        },
    )
