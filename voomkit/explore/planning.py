"""Explorers of a planned study."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from voomkit.evaluate.planning import Planner
from voomkit.explore.base import Explorer, slider
from voomkit.inputs.counts import Counts
from voomkit.plots.lessons.planning import expected_hits
from voomkit.plots.theme import beside, described

_REPLICATES = (2, 3, 4, 6, 8, 12, 16, 20, 30)
_FOLDS = (1.25, 1.5, 2, 3, 4)
_BUDGET, _PRICE_OF_A_MILLION = 3000, 10


def study_size(
    pilot: Counts, formula: str = "~ 1", depth: float | None = None, share: float = 0.05, fdr: float = 0.05
) -> Explorer:
    """`power` against the replicates, as the fold change and the depth move. They start at 2 and `depth`."""
    planner = Planner(pilot, formula, share, fdr)
    start = depth or planner.depth
    depths = [start * times for times in (0.1, 0.25, 0.5, 1, 2, 4)]
    most = 1.05 * share * planner.expect(2, depths[-1], 2)["tested"]

    def view(fold: float, depth: float) -> tuple[Any, str]:
        plan = planner.table(_REPLICATES, depth, fold)
        enough = plan[plan["power"] >= 0.5]
        if enough.empty:
            readout = (
                f"Even {_REPLICATES[-1]} a group find only {plan['power'].iloc[-1]:.0%} of the changed genes."
            )
        else:
            n, power, true, false = enough.iloc[0][["replicates", "power", "true_hits", "false_hits"]]
            readout = (
                f"Of the sizes drawn, {n:.0f} a group is the first to find half of the changed genes: "
                f"{power:.0%}, with {true:,.0f} true hits and {false:,.0f} false."
            )
        return expected_hits(plan, most=most), readout

    return Explorer(
        view,
        fold=slider("Fold change", _FOLDS, 2),
        depth=slider("Million reads a sample", depths, start, lambda reads: f"{reads / 1e6:.3g}"),
    )


def budget(pilots: Mapping[str, tuple[Counts, str]], share: float = 0.05, fdr: float = 0.05) -> Explorer:
    """Share 3,000 between samples and reads, at 10 a million. `pilots` maps a title to a pilot and its formula."""
    planners = {name: Planner(*pilot, share, fdr) for name, pilot in pilots.items()}
    most = share * max(planner.expect(2, 5e7, 2)["tested"] for planner in planners.values())

    def view(price: int, fold: float) -> tuple[Any, str]:
        depths = {n: (_BUDGET / (2 * n) - price) / _PRICE_OF_A_MILLION * 1e6 for n in _REPLICATES}
        panels, lines = [], []
        for name, planner in planners.items():
            plan = pd.concat([planner.table(n, reads, fold) for n, reads in depths.items() if reads > 0])
            panels.append(expected_hits(plan, most=most, title=name, largest=_REPLICATES[-1]))
            n, reads, true = plan.iloc[plan["true_hits"].argmax()][["replicates", "depth", "true_hits"]]
            best = (
                f"the best is {n:.0f} a group at {reads / 1e6:.3g} million reads, for {true:,.0f} true hits"
            )
            lines.append(f"{name}: {best if true >= 2 else 'every plan finds next to nothing'}.")
        text = "True hits against replicates for a fixed sum, in which more replicates mean fewer reads each."
        return described(beside(*panels), text), "\n".join(lines)

    return Explorer(
        view,
        price=slider("Price of a sample", (25, 45, 70, 120, 240), 45),
        fold=slider("Fold change", _FOLDS, 2),
    )
