"""Seeded RNA-seq experiments in which the truth is known."""

# ruff: noqa: F401
from voomkit.simulate.designs import (
    gaussian,
    law_2014,
    liu_2015,
    repeated_measures,
    silenced,
    silent_elsewhere,
)
from voomkit.simulate.model import Simulation, baseline, binomial, negative_binomial
from voomkit.simulate.planted import null_split, planted, random_split, spike_ins

# help() lists only the names given here.
__all__ = [name for name, value in globals().items() if callable(value)]
