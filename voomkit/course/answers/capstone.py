"""Lesson 16."""

import pandas as pd

from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def replicates() -> Answer:
    mistakes = {
        6: "Those are columns. Two lanes of one library measure the same cells twice.",
        7: "That is both conditions together.",
        4: "That is the untreated condition.",
        14: "That is every column of both conditions.",
    }
    return Answer(3, "count the different libraries among the treated rows.", mistakes)


def share_left(log_fc: float) -> Answer:
    mistakes = {
        log_fc: "That is the log2 fold change; undo the logarithm.",
        2**-log_fc: "That is untreated over treated; mind the sign.",
        1 - 2**log_fc: "That is the fraction lost; give the fraction left.",
        100 * 2**log_fc: "That is a percentage; give a fraction.",
    }
    return Answer(2**log_fc, "a log2 fold change of x is a ratio of 2 ** x.", mistakes, tolerance=0.025)


def hits_that_hold(main: pd.DataFrame, other: pd.DataFrame, fdr: float) -> Answer:
    first, second = set(hits(main, fdr).index), set(hits(other, fdr).index)
    mistakes = {len(second): "That counts every hit of the second analysis; keep those that are in both."}
    hint = "a hit has an adjusted p-value under `fdr`, in the second analysis as in the first."
    return Answer(len(first & second), hint, mistakes)


def project_df() -> Answer:
    mistakes = {
        10: "That design leaves out the days, which are batches.",
        6: "That design gives each day a knockout effect of its own. Join the two columns with +.",
    }
    return Answer(8, "the formula needs both columns of the sheet, the batch and the question.", mistakes)
