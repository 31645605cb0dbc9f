"""Sliders: thin wiring of a computation to a chart."""

from voomkit.explore.base import Explorer, choice, slider
from voomkit.explore.results import fdr_threshold, gene
