"""Lesson 10."""

import pandas as pd

from voomkit.course.exercises import Answer


def theoretical_ratio(mean: float, bcv: float) -> Answer:
    squared_cv = 1 / mean + bcv**2
    mistakes = {
        (1 / mean + bcv) ** -0.5: "Square the biological CV to get phi.",
        1 / squared_cv: "Take the square root.",
    }
    hint = "give the second gene's ratio. In the formula, phi is the square of the biological CV."
    return Answer(squared_cv**-0.5, hint, mistakes)


def labels_that_flip(first: pd.Series, second: pd.Series) -> Answer:
    mistakes = {(first != second).sum(): "That counts both directions; count only true to false."}
    hint = "combine the two sets of labels with & (and) and ~ (not), then take the sum."
    return Answer((first & ~second).sum(), hint, mistakes)


def residual_df(groups: int, replicates: int, silent_groups: int) -> Answer:
    expressed = groups - silent_groups
    mistakes = {
        groups * (replicates - 1): "That is plain voom's count, which includes the silent groups.",
        expressed * replicates - groups: "A silent group's mean goes out along with its samples.",
    }
    hint = "each group that expresses the gene gives its number of samples minus one."
    return Answer(expressed * (replicates - 1), hint, mistakes)
