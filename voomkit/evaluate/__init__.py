"""Measuring methods against a known truth."""

from voomkit.evaluate.methods import (
    expressed,
    four_tests,
    p_values,
    six_strategies,
    strategy_fits,
    subject_models,
)
from voomkit.evaluate.scores import (
    achieved_fdr,
    area_under,
    false_discovery_curve,
    partial_auc,
    power,
    power_and_fdr,
    roc,
    score,
    type_i_error,
)
from voomkit.evaluate.studies import Study, study

__all__ = [
    "Study",
    "achieved_fdr",
    "area_under",
    "expressed",
    "false_discovery_curve",
    "four_tests",
    "p_values",
    "partial_auc",
    "power",
    "power_and_fdr",
    "roc",
    "score",
    "six_strategies",
    "strategy_fits",
    "study",
    "subject_models",
    "type_i_error",
]
