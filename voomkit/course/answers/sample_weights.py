"""Lesson 9."""

import pandas as pd

from voomkit import ModeratedFit, top_table, treat
from voomkit.course.exercises import Answer


def variance_with_weights() -> Answer:
    return Answer(
        1 / (1 + 1 + 1 / 4),
        hint="the weights are 1 / variance, and a weighted mean has variance 1 / (the sum of the weights).",
        mistakes={
            6 / 9: "That is the plain mean of all three.",
            1 / 2: "That is the mean of the two good samples.",
            (1 + 1 + 4**3) / 6**2: "The noisy sample's weight is a quarter, not four.",
        },
    )


def shared_hits(one: pd.Series, other: pd.Series) -> Answer:
    return Answer(
        int((one & other).sum()),
        hint="& is True where both sides are.",
        mistakes={int((one | other).sum()): "That is the number in either list, not in both."},
    )


def treat_hits(fit: ModeratedFit, contrast: str, fdr: float) -> Answer:
    usual = top_table(fit, contrast)
    return Answer(
        _hits(treat(fit, contrast, lfc=1), fdr),
        hint="call `vk.treat` with `lfc=1`, and count the adjusted p-values below `fdr`.",
        mistakes={
            _hits(treat(fit, contrast, lfc=2), fdr): "`lfc` is in log2, so 2 means fourfold.",
            _hits(usual[usual["log_fc"].abs() > 1], fdr): "That is the usual list, cut at twofold.",
        },
    )


def _hits(table: pd.DataFrame, fdr: float) -> int:
    return int((table["adj_p_value"] < fdr).sum())
