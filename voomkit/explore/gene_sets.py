"""An explorer of gene set tests when a set's genes are correlated."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.explore.base import Explorer, slider
from voomkit.method.design.design import model_matrix
from voomkit.method.gene_sets.camera import camera
from voomkit.method.gene_sets.gsea import gsea
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table
from voomkit.plots.general import histogram
from voomkit.plots.lessons.studies import method_bars
from voomkit.plots.theme import HEIGHT, beside, described, overlay, rule

_SETS, _SIZE, _REPLICATES = 400, 40, 5
_CORRELATIONS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def correlated_sets(seed: int = 0) -> Explorer:
    """Raise the correlation within sets of unchanged genes, and count the sets that each test calls."""
    rng, contrast = np.random.RandomState(seed), "group[B] - group[A]"
    own = pd.DataFrame(rng.normal(size=(_SETS * _SIZE, 2 * _REPLICATES)))
    own = own.add_prefix("sample").add_prefix("gene", axis=0)
    shared = rng.normal(size=(_SETS, 2 * _REPLICATES)).repeat(_SIZE, axis=0)
    design = model_matrix("~ group", pd.DataFrame({"group": np.repeat(["A", "B"], _REPLICATES)}, own.columns))
    sets = {f"set{k}": list(own.index[k * _SIZE : (k + 1) * _SIZE]) for k in range(_SETS)}
    outcomes, margin = {}, 1.96 / np.sqrt(_SIZE)
    for rho in _CORRELATIONS:
        fit = ebayes(lm_fit(np.sqrt(1 - rho) * own + np.sqrt(rho) * shared, design))
        enriched = gsea(fit, sets, contrast)
        p = {
            "GSEA, permuting genes": enriched["permutation_p_value"],
            "CAMERA": camera(fit, sets, contrast, correlation=None)["p_value"],
            "voomkit's GSEA": enriched["p_value"],
        }
        t = top_table(fit, contrast)["t"][own.index].to_numpy().reshape(_SETS, _SIZE)
        outcomes[rho] = t.mean(axis=1), (pd.DataFrame(p) < 0.05).mean().mul(100).round()

    def view(rho: float) -> tuple[Any, str]:
        mean_t, rates = outcomes[rho]
        heap = histogram(mean_t, "Mean t of a set's genes", "Sets", np.linspace(-2, 2, 41))
        bars = overlay(method_bars(rates, "Sets with p < 0.05 (%)", 70), rule(x=5, opacity=0.4))
        spread = overlay(heap, rule(x=-margin), rule(x=margin))
        chart = beside(spread, bars.properties(height=HEIGHT), width=250)
        text = (
            "The sets' mean t, and how many sets each test calls. "
            "Correlation widens the histogram, and permuting genes then calls far more than 5% of the sets."
        )
        listed = "; ".join(f"{name} {rate:.0f}%" for name, rate in rates.items())
        readout = f"No gene has changed, so at most about 5% of the sets should reach p < 0.05.\n{listed}."
        return described(chart, text), readout

    return Explorer(view, rho=slider("Correlation within a set", _CORRELATIONS, 0))
