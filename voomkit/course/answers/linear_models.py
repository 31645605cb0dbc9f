"""Lesson 2."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.course.exercises import Answer


def t_statistic(a: ArrayLike, b: ArrayLike) -> Answer:
    """B against A, for groups of equal size."""
    first, second = np.asarray(a), np.asarray(b)
    n = len(first)
    difference = second.mean() - first.mean()
    s = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    t = difference / (s * np.sqrt(2 / n))
    mistakes = {
        -t: "The size is right. Subtract the other way round.",
        difference / s: "That divides by the SD, not by the standard error of the difference.",
        t * np.sqrt(n / (n - 1)): "A variance divides by n - 1: use var(ddof=1).",
    }
    hint = "divide the difference of the means by s × √(1/n + 1/n), where s² is the average variance."
    return Answer(t, hint, mistakes)


def paired_t(differences: ArrayLike) -> Answer:
    values = np.asarray(differences)
    n = len(values)
    t = values.mean() / (values.std(ddof=1) / np.sqrt(n))
    mistakes = {
        t / np.sqrt(n): "That divides by the SD; the standard error is the SD over √n.",
        t / np.sqrt(2): "There is one group of differences, so the standard error is SD × √(1/n).",
        t * np.sqrt(n / (n - 1)): "An SD divides by n - 1: use std(ddof=1).",
    }
    return Answer(t, "the standard error of the mean of n values is their SD over √n.", mistakes)


def interaction(effects: pd.Series) -> Answer:
    """The first of two effects minus the second."""
    first, second = effects
    mistakes = {
        second - first: "The size is right. Take the single-read effect from the paired-end one.",
        (first + second) / 2: "That is the average effect; the interaction is the difference of the two.",
        first: "That is the effect in one type; subtract the effect in the other.",
    }
    hint = "take treated minus untreated within each type, and then one of those from the other."
    return Answer(first - second, hint, mistakes, tolerance=0.02)


def one_against_the_rest(values: pd.Series, groups: pd.Series, level: str) -> Answer:
    """One level's mean against the mean of the other levels' means, in a balanced design."""
    means = values.groupby(groups).mean()
    difference = means[level] - means.drop(level).mean()
    mistakes = {-difference: f"The size is right. Put {level} first."}
    hint = "name each level as cell[...], add up the other three in brackets and divide by 3."
    return Answer(difference, hint, mistakes)
