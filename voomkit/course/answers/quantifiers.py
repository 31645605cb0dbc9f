"""Answers for the lesson on quantifiers."""

from math import sqrt

from voomkit import evaluate
from voomkit.course.exercises import Answer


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
        mistakes={100 * share: "Give a share between 0 and 1, not a percentage."},
    )


def best_pauc(quantified: evaluate.Quantifications, method: str, filters: list[float]) -> Answer:
    curves = (evaluate.fold_change_roc(quantified, min_tpm) for min_tpm in filters)
    return Answer(
        max(evaluate.standardized_pauc(curve)[method] for curve in curves),
        hint="Use the explorer, or pass each result of `fold_change_roc` to `standardized_pauc`.",
    )
