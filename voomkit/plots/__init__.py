"""Results in, Altair charts out. Nothing here displays or sets a global, and only `save` writes a file.

For a paper: `volcano`, `md`, `gene_heatmap`, `gene_counts`, `mds`, `pca`, `patterns`, `comparison`,
`set_dots`, `running_sum`, `barcode`; then `styled` and `save`.
"""

from voomkit.method.gene_sets.lookup import find_gene
from voomkit.plots.files import save, styled
from voomkit.plots.gene_sets import barcode, md_with_sets, running_sum, set_dots, set_p_values
from voomkit.plots.general import histogram, lines, scatter, strip
from voomkit.plots.genes import gene_counts, patterns
from voomkit.plots.heatmaps import gene_heatmap, sample_distances
from voomkit.plots.inputs import unit
from voomkit.plots.lessons.linear_models import (
    design_matrix,
    fitted_lines,
    group_weights,
    null_distribution,
    two_groups,
)
from voomkit.plots.lessons.mean_variance import (
    composition,
    count_noise,
    residual_spread,
    voom_trends,
    weight_trace,
)
from voomkit.plots.lessons.multiple_testing import (
    bh_line,
    fdr_areas,
    hits_by_rule,
    ladder,
    p_value_mixture,
    ratio_by_count,
)
from voomkit.plots.lessons.shrinkage import (
    false_in_top,
    moderation,
    prior_to_posterior,
    top_ranked,
    variance_errors,
    variance_spread,
)
from voomkit.plots.lessons.studies import (
    agreement,
    expected_hits,
    false_discoveries,
    method_bars,
    method_curves,
    metric_by_abundance,
    power_against_fdr,
    rankings,
    roc_curves,
    signal_against_noise,
    true_and_false_hits,
    type_i_errors,
)
from voomkit.plots.lessons.time_course import gene_trend, peak_counts, peak_trends, trend_bundle
from voomkit.plots.quality import distributions, library_sizes, mds, pca, relative_expression, sample_weights
from voomkit.plots.results import comparison, md, p_value_histogram, volcano, voom_trend
from voomkit.plots.theme import above, beside, colours, described, overlay, rule, themed

method_colors = colours  # it knows the methods too

__all__ = [name for name, value in vars().items() if callable(value) and not name.startswith("_")]
