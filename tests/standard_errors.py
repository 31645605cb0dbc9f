"""Bounds on a mean over seeded experiments. A true claim fails one of them about once in 200 sets of seeds."""

import numpy as np
from scipy import stats

RISK = 0.005


def interval(values):
    """The mean, less and plus its margin. Genes of one experiment are not independent, but experiments are."""
    margin = stats.t.isf(RISK, len(values) - 1) * stats.sem(values)
    return np.mean(values) - margin, np.mean(values) + margin


def may_be_at_most(values, bound):
    return interval(values)[0] <= bound


def may_equal(values, expected):
    low, high = interval(values)
    return low <= expected <= high


def is_above(values, bound):
    return interval(values)[0] > bound


def holds_the_fdr(null_runs, fdr):
    """Where nothing changes, the FDR is the chance of any hit, so the runs with one are binomial.

    A few runs would allow nearly anything at the usual risk, so this bound takes a risk of 5%: one run in five.
    """
    return (null_runs["false_hits"] > 0).sum() <= stats.binom.isf(0.05, len(null_runs), fdr)
