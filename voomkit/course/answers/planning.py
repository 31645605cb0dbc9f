"""Lesson 14."""

import math

import pandas as pd

from voomkit.course.exercises import Answer


def fully_confounded() -> Answer:
    mistakes = {
        1 / 20: "The treated mice could all be on the first flow cell, or all on the second.",
        10: "That is a percentage; give a fraction.",
        2 / 70: "That is for eight mice. Here there are six.",
    }
    hint = "two of the ways to choose 3 mice from 6 are fully confounded."
    return Answer(2 / math.comb(6, 3), hint, mistakes)


def standard_error() -> Answer:
    def error(reads: int, n: int) -> float:
        return math.sqrt(2 * (1 / reads + 0.4**2) / n) / math.log(2)

    mistakes = {
        error(100, 4): "That is the study as it stands; there are now 8 a group, at half the reads.",
        error(100, 8): "Twice the samples share the same reads, so the gene has 50 in each.",
        error(200, 4): "That is twice the depth, not twice the samples.",
    }
    return Answer(error(50, 8), "the gene has 50 reads a sample, and there are 8 a group.", mistakes)


def enough_replicates(plan: pd.DataFrame) -> Answer:
    n = int(plan.loc[plan["power"] >= 0.5, "replicates"].min())
    mistakes = {2 * n: "That is both groups together.", n - 1: "That falls just short of a half."}
    return Answer(n, "take the first row whose power is at least 0.5.", mistakes)
