"""Explorers of simulation studies, and of a fold change threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voomkit.errors import InputError, require_choice
from voomkit.evaluate import Study
from voomkit.explore.base import Explorer, choice, slider
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import top_table, treat
from voomkit.plots.lessons.studies import method_bars, true_and_false_hits
from voomkit.plots.results import md
from voomkit.plots.theme import beside, described, overlay, rule
from voomkit.plots.thinning import in_front

_FOLD_STEPS = (1, 1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 8)


def settings(study: Study, start: Mapping[str, Any] | None = None, **labels: str) -> Explorer:
    """A control for each thing that a study varied, with its hits and rankings.

    Controls begin at their first value, or as `start` says. Other keywords give their labels.
    """
    if not study.varied:
        raise InputError("This study has one setting, so there is nothing to move; run it with vary={...}.")
    start = start or {}
    study.at(**start)  # refuses a setting that was not run
    for name in labels:
        require_choice("varied setting", name, study.varied)
    overall = study.summary
    most_hits, most_false = (
        (overall["true_hits"] + overall["false_hits"]).max(),
        overall["false_in_top"].max(),
    )

    def view(**setting: Any) -> tuple[Any, str]:
        chosen = study.at(**setting)
        scores = chosen.summary
        hits = (f"{row.Index} {row.true_hits:.0f} + {row.false_hits:.0f}" for row in scores.itertuples())
        readout = f"Hits, true + false: {'; '.join(hits)}."
        ranked = method_bars(scores["false_in_top"], f"False among the top {study.top}", most_false)
        chart = beside(true_and_false_hits(chosen, most=most_hits), ranked, width=240)
        text = "Bars of each method's true and false hits, and of the false genes at the top of its ranking."
        return described(chart, text), readout

    controls = {}
    for name in study.varied:
        column, label = study.experiments[name], labels.get(name, name)
        values = column.drop_duplicates().tolist()
        is_number = column.dtype.kind in "fiu"
        named = [(str(value), value) for value in values]
        first = start.get(name, values[0])
        controls[name] = slider(label, values, first) if is_number else choice(label, named, first)
    return Explorer(view, **controls)


def fold_change_threshold(fit: ModeratedFit, contrast: str, fdr: float = 0.05, fold: float = 1.5) -> Explorer:
    """Move TREAT's threshold, and compare its list with the usual one cut at the same fold change."""
    usual = top_table(fit, contrast)
    tested = treat(fit, contrast, 0).dropna(subset="p_value")  # refuses an F-test
    visible = tested.index[in_front(tested["ave_expr"], tested["log_fc"])]

    def view(fold: float) -> tuple[Any, str]:
        lfc = float(np.log2(fold))
        table = treat(fit, contrast, lfc)
        cut = (usual["adj_p_value"] < fdr) & (usual["log_fc"].abs() > lfc)
        readout = (
            f"TREAT lists {(table['adj_p_value'] < fdr).sum():,} genes as changing more than {fold:g}-fold, "
            f"at an FDR of {100 * fdr:g}%.\n"
            f"Cutting the usual list at {fold:g}-fold would claim {cut.sum():,}."
        )
        chart = overlay(md(table.loc[visible], fdr), rule(y=lfc), rule(y=-lfc))
        text = (
            "Fold change against expression. TREAT's hits lie beyond the threshold, the weak genes furthest."
        )
        return described(chart, text), readout

    return Explorer(view, fold=slider("Fold change threshold", _FOLD_STEPS, fold))
