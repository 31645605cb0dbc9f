"""Lesson 4."""

import numpy as np

from voomkit import Fit, ebayes, top_table
from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def shrunken_variance() -> Answer:
    mistakes = {
        (0.01 + 1) / 2: "That is the plain average; weigh each variance by its degrees of freedom.",
        (4 * 0.01 + 6) / 10: "Four samples minus two group means leave d = 2.",
        (6 * 0.01 + 2) / 8: "The weights are the wrong way round: d0 goes with the prior variance.",
    }
    return Answer((6 * 1 + 2 * 0.01) / (6 + 2), "use (d0 * s0^2 + d * s^2) / (d0 + d), with d = 2.", mistakes)


def own_share(df_prior: float) -> Answer:
    weight = 67 / (67 + df_prior)
    mistakes = {
        1 - weight: "That is the weight on the prior.",
        69 / (69 + df_prior): "There are 69 samples, but estimating the two group means costs 2 df.",
        68 / (68 + df_prior): "Each of the two group means costs a degree of freedom.",
        100 * weight: "That is a percentage; give a fraction.",
    }
    hint = "the weight on a gene's own variance is d / (d + d0), and d is the samples minus the group means."
    return Answer(weight, hint, mistakes, tolerance=0.0005)


def pooled_hits(fit: Fit, contrast: str, fdr: float) -> Answer:
    pooled, usual = (len(hits(top_table(ebayes(fit, df_prior=d0), contrast), fdr)) for d0 in (np.inf, None))
    mistakes = {usual: "That is the count with the estimated prior; pass df_prior=np.inf to ebayes."}
    hint = "call vk.ebayes(sham_fit, df_prior=np.inf), then top_table, and count adj_p_value < fdr."
    return Answer(pooled, hint, mistakes)
