"""Lesson 9."""

import pandas as pd

from voomkit import ModeratedFit, top_table, treat
from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def variance_with_weights() -> Answer:
    mistakes = {
        6 / 9: "That is the plain mean of all three.",
        1 / 2: "That is the mean of the two good samples.",
        (1 + 1 + 4**3) / 6**2: "The noisy sample's weight is a quarter, not four.",
    }
    hint = "the weights are 1 / variance, and a weighted mean has variance 1 / (the sum of the weights)."
    return Answer(1 / (1 + 1 + 1 / 4), hint, mistakes)


def shared_hits(one: pd.Series, other: pd.Series) -> Answer:
    mistakes = {(one | other).sum(): "That is the number in either list, not in both."}
    return Answer((one & other).sum(), "& is True where both sides are.", mistakes)


def treat_hits(fit: ModeratedFit, contrast: str, fdr: float) -> Answer:
    usual = top_table(fit, contrast)
    mistakes = {
        len(hits(treat(fit, contrast, lfc=2), fdr)): "`lfc` is in log2, so 2 means fourfold.",
        len(hits(usual[usual["log_fc"].abs() > 1], fdr)): "That is the usual list, cut at twofold.",
    }
    hint = "call `vk.treat` with `lfc=1`, and count the adjusted p-values below `fdr`."
    return Answer(len(hits(treat(fit, contrast, lfc=1), fdr)), hint, mistakes)
