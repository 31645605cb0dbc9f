"""The public names. `__init__.py` loads each on first use."""

from . import core as core, datasets as datasets, evaluate as evaluate, simulate as simulate
from .analysis.compare import Agreement as Agreement, compare as compare
from .analysis.findings import Finding as Finding, findings as findings
from .analysis.patterns import Patterns as Patterns, patterns as patterns
from .analysis.pipeline import Steps as Steps, analyze as analyze
from .analysis.result import Analysis as Analysis
from .analysis.subsets import ByLevel as ByLevel, analyze_by as analyze_by
from .analysis.summaries import (
    decide_tests as decide_tests,
    map_samples as map_samples,
    overlap_genes as overlap_genes,
    ranking as ranking,
    to_anndata as to_anndata,
    wide_table as wide_table,
)
from .datasets.annotation import add_symbols as add_symbols
from .errors import InputError as InputError
from .evaluate.planning import power as power
from .evaluate.rehearsal import rehearse as rehearse
from .inputs.counts import Counts as Counts, LogExpression as LogExpression
from .inputs.reading.counts import read_counts as read_counts, read_log_expression as read_log_expression
from .inputs.reading.gene_sets import read_gmt as read_gmt
from .inputs.reading.sources import input_files as input_files
from .method.design.conditions import select as select
from .method.design.contrasts import Contrast as Contrast
from .method.design.design import Design as Design, model_matrix as model_matrix
from .method.gene_sets.camera import camera as camera
from .method.gene_sets.enrich import enrich as enrich
from .method.gene_sets.gsea import gsea as gsea
from .method.gene_sets.membership import in_set as in_set
from .method.gene_sets.roast import fry as fry, roast as roast
from .method.numerics.lowess import lowess as lowess
from .method.steps.batches import remove_batch_effect as remove_batch_effect
from .method.steps.blocks import duplicate_correlation as duplicate_correlation
from .method.steps.ebayes import ModeratedFit as ModeratedFit, ebayes as ebayes, squeeze_var as squeeze_var
from .method.steps.expression import cpm as cpm, log_cpm as log_cpm, rpkm as rpkm
from .method.steps.fdr import p_adjust as p_adjust, pi0 as pi0
from .method.steps.filtering import filter_by_expr as filter_by_expr
from .method.steps.hidden import hidden_factors as hidden_factors
from .method.steps.influence import rests_on as rests_on
from .method.steps.linear_model import (
    Fit as Fit,
    lm_fit as lm_fit,
    peak_times as peak_times,
    time_trends as time_trends,
)
from .method.steps.mds import MDS as MDS, PCA as PCA, mds as mds, pca as pca
from .method.steps.normalisation import (
    norm_lib_sizes as norm_lib_sizes,
    normalize_between_samples as normalize_between_samples,
)
from .method.steps.observations import Voom as Voom
from .method.steps.sample_weights import sample_weights as sample_weights
from .method.steps.tables import (
    shrink_fold_changes as shrink_fold_changes,
    top_table as top_table,
    treat as treat,
)
from .method.steps.voom import (
    voom as voom,
    voom_lm_fit as voom_lm_fit,
    voom_with_quality_weights as voom_with_quality_weights,
)
from .method.stricter.variance import Variance as Variance, choose_variance as choose_variance
from .options import Options as Options

__version__: str
