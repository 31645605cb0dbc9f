"""Explorers of simulated and planned studies, and of a fold change threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from voomkit import Counts, ModeratedFit, top_table, treat
from voomkit.errors import InputError, require_choice
from voomkit.evaluate import Study
from voomkit.evaluate.planning import Planner
from voomkit.explore.base import Explorer, choice, panels, percent, slider
from voomkit.plots import expected_hits, md, method_bars, overlay, rule, true_and_false_hits
from voomkit.plots.labels import in_front

_FOLD_STEPS = (1, 1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 8)
_PLANNED_SIZES = (2, 3, 4, 6, 8, 12, 16, 20, 30)
_COMPARED = 8  # replicates
_FOLDS = (1.25, 1.5, 2, 3, 4)
_BUDGET, _PRICE_OF_A_MILLION = 3000, 10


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
    most_hits = (overall["true_hits"] + overall["false_hits"]).max()
    most_false = overall["false_in_top"].max()

    def view(**setting: Any) -> tuple[Any, str]:
        chosen = study.at(**setting)
        scores = chosen.summary
        hits = (f"{row.Index} {row.true_hits:.0f} + {row.false_hits:.0f}" for row in scores.itertuples())
        readout = f"Hits, true + false: {'; '.join(hits)}."
        ranked = method_bars(scores["false_in_top"], f"False among the top {study.top}", most_false)
        chart = panels(true_and_false_hits(chosen, most=most_hits), ranked, width=220)
        return chart, readout

    controls = {}
    for name in study.varied:
        values = study.experiments[name].drop_duplicates()
        label, first = labels.get(name, name), start.get(name, values.tolist()[0])
        if values.dtype.kind in "fiu":
            controls[name] = slider(label, values, first)
        else:
            controls[name] = choice(label, [(str(value), value) for value in values], first)
    text = "Bars of each method's true and false hits, and of the false genes at the top of its ranking."
    return Explorer(view, text, **controls)


def fold_change_threshold(fit: ModeratedFit, contrast: str, fdr: float = 0.05, fold: float = 1.5) -> Explorer:
    """Move TREAT's threshold, and compare its list with the usual one cut at the same fold change."""
    usual = top_table(fit, contrast)
    tested = treat(fit, contrast, 0).dropna(subset="p_value")  # refuses an F-test
    visible = tested.index[in_front(tested["ave_expr"], tested["log_fc"])]

    def view(fold: float) -> tuple[Any, str]:
        lfc = float(np.log2(fold))
        table = treat(fit, contrast, lfc)
        cut = (usual["adj_p_value"] < fdr) & (usual["log_fc"].abs() > lfc)
        hits = f"{(table['adj_p_value'] < fdr).sum():,} genes at an FDR of {percent(fdr)}"
        readout = (
            f"Testing for a change of more than {fold:g}-fold, TREAT lists {hits}.\n"
            f"Cutting the usual list at {fold:g}-fold would keep {cut.sum():,}."
        )
        if fold == 1:
            readout = f"With no threshold, TREAT is the usual test. It lists {hits}."
        chart = overlay(md(table.loc[visible], fdr), rule(y=lfc), rule(y=-lfc))
        return chart, readout

    text = "Fold change against expression. TREAT's hits lie beyond the threshold, the weak genes furthest."
    return Explorer(view, text, fold=slider("Fold change threshold", _FOLD_STEPS, fold))


def study_size(
    pilot: Counts, formula: str = "~ 1", depth: float | None = None, share: float = 0.05, fdr: float = 0.05
) -> Explorer:
    """Move the fold change and the depth, and see the true hits that `vk.power` expects at each sample size."""
    planner = Planner(pilot, formula, share, fdr)
    start = depth or planner.depth
    depths = [start * times for times in (0.1, 0.25, 0.5, 1, 2, 4)]
    most = 1.05 * share * planner.expect(2, depths[-1], 2)["tested"]

    def view(fold: float, depth: float) -> tuple[Any, str]:
        plan = planner.table(_PLANNED_SIZES, depth, fold)
        # One fixed size comes first, so that the figures of two settings can be compared.
        fixed = plan.set_index("replicates").loc[_COMPARED]
        enough = plan.loc[plan["power"] >= 0.5, "replicates"]
        needed = f"{enough.min()} a group is the first" if len(enough) else "none is enough"
        readout = (
            f"With {_COMPARED} a group, expect to find {fixed['power']:.0%} of the changed genes "
            f"(true hits: {fixed['true_hits']:,.0f}).\nOf the sizes plotted, {needed} to find half of them."
        )
        return expected_hits(plan, most=most), readout

    return Explorer(
        view,
        fold=slider("Fold change", _FOLDS, 2),
        depth=slider("Million reads a sample", depths, start, lambda reads: f"{reads / 1e6:.3g}"),
    )


def budget(pilots: Mapping[str, tuple[Counts, str]], share: float = 0.05, fdr: float = 0.05) -> Explorer:
    """Divide a budget of 3,000 between samples and reads, where a million reads cost 10.

    `pilots` maps a title to a pilot and its formula.
    """
    planners = {name: Planner(*pilot, share, fdr) for name, pilot in pilots.items()}
    most = share * max(planner.expect(2, 5e7, 2)["tested"] for planner in planners.values())

    def view(price: int, fold: float) -> tuple[Any, str]:
        depths = {n: (_BUDGET / (2 * n) - price) / _PRICE_OF_A_MILLION * 1e6 for n in _PLANNED_SIZES}
        charts, lines = [], []
        for name, planner in planners.items():
            plan = pd.concat([planner.table(n, reads, fold) for n, reads in depths.items() if reads > 0])
            charts.append(expected_hits(plan, most=most, title=name, largest=_PLANNED_SIZES[-1]))
            n, reads, true = plan.iloc[plan["true_hits"].argmax()][["replicates", "depth", "true_hits"]]
            best = f"{n:.0f} a group at {reads / 1e6:.3g} million reads find the most, {true:,.0f} true hits"
            lines.append(f"{name}: {best if true >= 2 else 'every plan finds next to nothing'}.")
        return panels(*charts), "\n".join(lines)

    return Explorer(
        view,
        "True hits against replicates for a fixed sum, in which more replicates mean fewer reads each.",
        price=slider("Price of a sample", (25, 45, 70, 120, 240), 45),
        fold=slider("Fold change", _FOLDS, 2),
    )
