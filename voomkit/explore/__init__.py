"""Charts with sliders, for a notebook.

Each function returns an `Explorer`: make it the last line of a notebook's cell. To build your own, give
`Explorer` a function that draws, and a `slider` or a `choice` for each of its arguments.
"""

from voomkit.explore.base import Explorer, choice, slider
from voomkit.explore.benchmarks import correlation, expression_filter, signal_to_noise, structural_zeros
from voomkit.explore.linear_models import (
    corrected_tests,
    covariate,
    design,
    principal_component,
    t_test,
    two_lists,
)
from voomkit.explore.mean_variance import count_noise, falling_genes, voom_trend
from voomkit.explore.multiple_testing import (
    benjamini_hochberg,
    correlated_genes,
    correlated_sets,
    false_discoveries,
)
from voomkit.explore.results import fdr_threshold, gene
from voomkit.explore.shrinkage import match_spread, prior_df, prior_width, replicates, sample_size
from voomkit.explore.studies import budget, fold_change_threshold, settings, study_size
from voomkit.explore.time_course import peak_genes, time_model

# help() lists only the names given here.
__all__ = [name for name, value in globals().items() if callable(value)]
