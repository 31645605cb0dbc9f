"""Answers for the lesson on quantifiers."""

from math import sqrt

import pandas as pd

from voomkit import evaluate
from voomkit.course.exercises import Answer


def short_isoform_tpm() -> Answer:
    return Answer(
        1e6 * 300 / (300 + 100 + 600),
        hint="Every entry is reads per kb, and the other gene is 5 kb long.",
        mistakes={1e6 * 300 / 3400: "Divide the other gene's reads by its length first."},
    )


def correlation(spread: float, noise: float) -> Answer:
    return Answer(
        1 / sqrt(1 + noise**2 / spread**2),
        hint="The formula takes variances, which are squared SDs.",
        mistakes={
            1 / sqrt(1 + noise / spread): "Square both SDs first.",
            1 / (1 + noise**2 / spread**2): "Take the square root of the denominator.",
        },
    )


def discordant(quantified: evaluate.Quantifications, method: str, threshold: float) -> Answer:
    share = evaluate.discordance(quantified, threshold).set_index("method").loc[method, "discordant"]
    return Answer(
        share,
        hint=f"`evaluate.discordance` takes a threshold; read the row of {method}.",
        mistakes={100 * share: "Give a fraction between 0 and 1, not a percentage."},
    )


def best_pauc(quantified: evaluate.Quantifications, method: str) -> Answer:
    curves = (evaluate.fold_change_roc(quantified, min_tpm) for min_tpm in (2, 3, 4, 6))
    return Answer(
        max(evaluate.standardized_pauc(curve)[method] for curve in curves),
        hint="Move the explorer's slider a step at a time, and read the score above the chart.",
    )


def halved_change(quantified: evaluate.Quantifications, method: str, changed: pd.Series) -> Answer:
    whole = evaluate.by_abundance(evaluate.fold_changes(quantified, changed))["high"][method]
    return Answer(
        whole / 2,
        hint="Halfway on the log scale is np.sqrt(rsem * lazy).",
        mistakes={whole: "That is RSEM's own fold change."},
        tolerance=0.04,  # the added 0.5 and the strata keep it from being exactly half
    )
