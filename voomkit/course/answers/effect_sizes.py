"""Lesson 17."""

import numpy as np
import pandas as pd

from voomkit import ModeratedFit, treat
from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def shrunken_change() -> Answer:
    """An estimate of 3 with a standard error of 1, under a prior SD of 0.5."""
    mistakes = {
        3 * 0.5 / 1.5: "The formula takes variances, so square the prior SD.",
        3 * 0.8: "That is the part that is taken away. The prior's variance goes on top of the fraction.",
        0.25: "That is the prior's variance. Now put it into the formula.",
        0.2: "That is the fraction that is kept; multiply the estimate by it.",
    }
    return Answer(0.6, "the fraction kept is the prior's variance over the sum of both variances.", mistakes)


def wrong_signs(table: pd.DataFrame) -> Answer:
    mistakes = {table["adj_p_value"].sum(): "An adjusted p-value describes a whole list, and not one gene."}
    return Answer(table["lfsr"].sum(), "each gene adds its own chance of a wrong sign, its lfsr.", mistakes)


def beyond_fourfold(fit: ModeratedFit, contrast: str, fdr: float) -> Answer:
    found = {lfc: len(hits(treat(fit, contrast, lfc, variance="auto"), fdr)) for lfc in (1, 2, 4)}
    mistakes = {found[1]: "That is for twofold.", found[4]: "lfc is in log2 units, so 4 means sixteenfold."}
    return Answer(found[2], "lfc is the log2 of the fold change.", mistakes)


def t_of_difference() -> Answer:
    """Changes of 1 and 0.6, each with a standard error of 0.4."""
    mistakes = {
        0.4 / 0.8: "Variances add, and standard errors do not.",
        0.4 / 0.32: "That divides by the variance; take its square root.",
        0.32: "That is the variance of the difference. Divide the difference by its square root.",
        1: "Both estimates are uncertain, so their difference is more uncertain than either.",
    }
    return Answer(0.4 / np.hypot(0.4, 0.4), "add the two variances, and take the square root.", mistakes)
