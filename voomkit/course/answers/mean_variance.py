"""Lesson 3."""

import numpy as np

from voomkit import Voom
from voomkit.course.exercises import Answer


def toy_factor() -> Answer:
    """A virus takes 600 of a sample's 1,000 reads."""
    mistakes = {
        2.5: "That would scale the counts. The factor scales the library size, which they are divided by.",
        0.6: "That is the virus's fraction of the reads; the other genes have the rest.",
        400: "That is the effective library size; divide it by the library size.",
    }
    return Answer(0.4, "each unchanged gene has the same fraction of its healthy count.", mistakes)


def change_by_spike_ins() -> Answer:
    """After TMM, the spike-ins have a log2 fold change of 1.5 and a gene one of 0.5."""
    mistakes = {
        0.5: "The spike-ins did not really change, so TMM's zero is in the wrong place.",
        1.5: "That is the bias. Now take it away from the gene's change.",
        2: "The spike-ins seem too high, and so does every gene. Take the bias away.",
    }
    return Answer(-1.0, "the spike-ins' true change is 0, so all that they show is bias.", mistakes)


def cv_at_depth() -> Answer:
    """A gene at 2 CPM with a biological CV of 0.2, in libraries of 10 million reads."""
    mistakes = {
        1 / 20 + 0.2**2: "That is the squared CV; take its square root.",
        np.sqrt(1 / 20 + 0.2): "φ is the square of the biological CV.",
        np.sqrt(1 / 2 + 0.2**2): "λ is the count of reads, not the CPM.",
        np.sqrt(1 / 20) + 0.2: "Variances add, so add the squares of the two CVs.",
        100 * np.sqrt(1 / 20 + 0.2**2): "Right, but give it as a fraction and not a percentage.",
    }
    hint = "turn CPM into an expected count first. Then CV² = 1/count + (biological CV)²."
    return Answer(np.sqrt(1 / 20 + 0.2**2), hint, mistakes)


def weight_ratio(voom: Voom) -> Answer:
    """The weight at a fitted count of 1,000 over that at 10. The tolerance allows for rounded heights."""
    low, high = voom.trend.smooth(np.log2([10, 1000]))
    unlogged = voom.trend.weight([10, 1000])
    mistakes = {
        (high / low) ** 4: "That is upside down: the larger count has the larger weight.",
        (low / high) ** 2: "That is the ratio of the SDs; a weight is 1 / SD².",
        low / high: "That is the ratio of the curve's heights, which are square roots of SDs.",
        unlogged[1] / unlogged[0]: "The curve takes log2 counts; take log2 of 10 and 1,000 first.",
    }
    hint = "the curve takes a log2 count, and a weight is its height to the power -4."
    return Answer((low / high) ** 4, hint, mistakes, tolerance=0.07)
