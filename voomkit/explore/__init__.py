"""Sliders: thin wiring of a computation to a chart."""

from voomkit.explore.base import Explorer, choice, slider
from voomkit.explore.cohort import sample_size
from voomkit.explore.results import fdr_threshold, gene
from voomkit.explore.studies import fold_change_threshold, settings
from voomkit.explore.time_course import peak_genes, time_model
