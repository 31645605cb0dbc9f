"""Seeded RNA-seq experiments in which the truth is known."""

from voomkit.simulate.designs import law_2014, liu_2015, repeated_measures, silenced, silent_elsewhere
from voomkit.simulate.gaussian import gaussian
from voomkit.simulate.model import Simulation, baseline, binomial, negative_binomial
from voomkit.simulate.planted import planted
from voomkit.simulate.real import null_split, random_split, spike_ins

__all__ = [
    "Simulation",
    "baseline",
    "binomial",
    "gaussian",
    "law_2014",
    "liu_2015",
    "negative_binomial",
    "null_split",
    "planted",
    "random_split",
    "repeated_measures",
    "silenced",
    "silent_elsewhere",
    "spike_ins",
]
