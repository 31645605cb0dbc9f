"""Lesson 11."""

from math import sqrt

import pandas as pd

from voomkit import evaluate
from voomkit.course.exercises import Answer


def short_isoform_tpm() -> Answer:
    mistakes = {1e6 * 300 / 3400: "Divide the other gene's reads by its length first."}
    hint = "every entry is reads per kb, and the other gene is 5 kb long."
    return Answer(1e6 * 300 / (300 + 100 + 600), hint, mistakes)


def correlation(spread: float, noise: float) -> Answer:
    mistakes = {
        1 / sqrt(1 + noise / spread): "Square both SDs first.",
        1 / (1 + noise**2 / spread**2): "Take the square root of the denominator.",
    }
    hint = "the formula takes variances, which are squared SDs."
    return Answer(1 / sqrt(1 + noise**2 / spread**2), hint, mistakes)


def discordant(quantified: evaluate.Quantifications, method: str, threshold: float) -> Answer:
    fraction = evaluate.discordance(quantified, threshold).set_index("method").loc[method, "discordant"]
    mistakes = {100 * fraction: "Give a fraction between 0 and 1, not a percentage."}
    return Answer(fraction, f"`evaluate.discordance` takes a threshold; read the row of {method}.", mistakes)


def best_pauc(quantified: evaluate.Quantifications, method: str) -> Answer:
    curves = (evaluate.fold_change_roc(quantified, min_tpm) for min_tpm in (2, 3, 4, 6))
    hint = "move the explorer's slider a step at a time, and read the score above the chart."
    return Answer(max(evaluate.standardized_pauc(curve)[method] for curve in curves), hint)


def halved_change(quantified: evaluate.Quantifications, method: str, changed: pd.Series) -> Answer:
    """The tolerance is wide, since the added 0.5 and the strata keep the change from being exactly half."""
    whole = evaluate.by_abundance(evaluate.fold_changes(quantified, changed))["high"][method]
    mistakes = {whole: "That is RSEM's own fold change."}
    return Answer(whole / 2, "halfway on the log scale is np.sqrt(rsem * lazy).", mistakes, tolerance=0.04)
