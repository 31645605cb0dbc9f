"""Lesson 15."""

import pandas as pd

from voomkit.course.exercises import Answer


def effective_samples() -> Answer:
    mistakes = {
        20: "That counts every biopsy as a patient.",
        5: "That would be right if the correlation were 1. Here the repeats do add something.",
        2.8: "That is the factor by which the variance grows; divide the number of biopsies by it.",
        20 / (1 + 4 * 0.6): "Each biopsy has m - 1 = 3 others from its patient, not 4.",
    }
    return Answer(20 / (1 + 3 * 0.6), "divide the 20 biopsies by 1 + (m - 1) x 0.6, with m = 4.", mistakes)


def small_groups_share() -> Answer:
    mistakes = {
        3 / 33: "That is its fraction of the samples. A mean of n values has a variance of 1 / n.",
        1 / 3: "That is its part; divide by the total of both parts.",
        100 * 10 / 11: "That is a percentage; give a fraction.",
    }
    return Answer((1 / 3) / (1 / 3 + 1 / 30), "the two groups add 1 / 3 and 1 / 30.", mistakes)


def hits_on_one_sample(table: pd.DataFrame, fdr: float) -> Answer:
    flagged, hit = table["rests_on"] != "", table["adj_p_value"] < fdr
    mistakes = {
        flagged.sum(): "That counts near misses too; keep only the hits.",
        (hit & ~flagged).sum(): "Those are the hits that depend on no single sample.",
    }
    return Answer((hit & flagged).sum(), 'count the hits whose rests_on is not "".', mistakes)
