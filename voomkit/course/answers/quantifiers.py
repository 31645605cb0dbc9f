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


def pauc(quantified: evaluate.Quantifications, method: str, min_tpm: float) -> Answer:
    return Answer(
        evaluate.standardized_pauc(evaluate.fold_change_roc(quantified, min_tpm))[method],
        hint="Pass the result of `fold_change_roc` to `standardized_pauc`.",
    )
