"""Lesson 5."""

import numpy as np
from numpy.typing import ArrayLike

from voomkit import p_adjust, pi0
from voomkit.course.exercises import Answer


def bh_hits(p: ArrayLike, q: float) -> Answer:
    ordered = np.sort(np.asarray(p))
    under = ordered <= q * np.arange(1, len(ordered) + 1) / len(ordered)
    mistakes = {
        under.cumprod().sum(): "Do not stop at the first p-value over its threshold; look further.",
        under.sum(): "Every p-value up to the last one under the line is a hit, even those over it.",
        (ordered <= q).sum(): "That compares each p-value with q itself, not with q k / G.",
    }
    hint = "write q k / G beside each sorted p-value, and look from the bottom for one that is under it."
    return Answer((p_adjust(ordered) <= q).sum(), hint, mistakes)


def fdr_at_cutoff(p: ArrayLike, cutoff: float) -> Answer:
    values = np.asarray(p)
    without_pi0 = cutoff / (values <= cutoff).mean()
    mistakes = {
        without_pi0: "That takes π0 to be 1, as BH does; use the estimate of π0.",
        cutoff: "The cutoff is the fraction of unchanged genes that pass, not the fraction of hits that are false.",
        100 * pi0(values) * without_pi0: "Right, but give it as a fraction and not a percentage.",
    }
    hint = "divide the false area, π0 × cutoff, by the fraction of genes with p at or under the cutoff."
    return Answer(pi0(values) * without_pi0, hint, mistakes, tolerance=0.02)


def hits_in_shortlist(p: ArrayLike, fdr: float) -> Answer:
    """BH applied only to the p-values under 0.05."""
    values = np.asarray(p)
    mistakes = {(p_adjust(values) < fdr).sum(): "That is the honest count. Adjust the shortlist alone."}
    hint = "pass only the p-values under 0.05 to vk.p_adjust, and count the results that are under fdr."
    return Answer((p_adjust(values[values < 0.05]) < fdr).sum(), hint, mistakes)
