"""Measuring methods against a known truth."""

# ruff: noqa: F401
from voomkit.datasets.quantifications import Quantifications
from voomkit.evaluate.methods import (
    expressed,
    four_tests,
    p_values,
    six_strategies,
    stored_encode_p_values,
    strategy_fits,
    subject_models,
)
from voomkit.evaluate.quantifier_metrics import (
    abundance_trend,
    by_abundance,
    discordance,
    fold_change_roc,
    fold_changes,
    isoform_differences,
    quantifier_summary,
    replicate_sd,
    standardized_pauc,
)
from voomkit.evaluate.scores import (
    achieved_fdr,
    auc,
    false_discovery_curve,
    partial_auc,
    power,
    power_and_fdr,
    roc,
    score,
    type_i_error,
)
from voomkit.evaluate.studies import Study, study
from voomkit.evaluate.zero_counts import (
    both_vooms,
    compare_on_zeros,
    labels_by_rank,
    one_condition_genes,
    signal_to_noise,
)

# help() lists only the names given here.
__all__ = [name for name, value in globals().items() if callable(value)]
