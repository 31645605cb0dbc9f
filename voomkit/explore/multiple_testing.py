"""Explorers of false discoveries, among genes and among gene sets."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from voomkit import camera, core, ebayes, gsea, lm_fit, model_matrix, p_adjust, pi0, top_table
from voomkit.errors import require_number, require_whole
from voomkit.explore.base import Explorer, listed, panels, percent, slider
from voomkit.plots import histogram, method_bars
from voomkit.plots.general import xy
from voomkit.plots.inputs import require_fdr
from voomkit.plots.lessons.multiple_testing import bh_line, fdr_areas, hits_by_rule, p_value_mixture, p_values
from voomkit.plots.theme import FALSE, HEIGHT, beside, overlay, rule
from voomkit.simulate.model import generator

_FDR_STEPS = (0.001, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25)
_SETS, _SIZE, _REPLICATES = 400, 40, 5
_CORRELATIONS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def benjamini_hochberg(p: ArrayLike, fdr: float = 0.05) -> Explorer:
    """Move q, and see where the line cuts the sorted p-values and what that cutoff takes of the histogram."""
    require_fdr(fdr)
    ordered = np.sort(p_values(p))
    adjusted = p_adjust(ordered)
    loosest = max(fdr, *_FDR_STEPS)
    ranks = int(min(len(ordered), max(20, 1.2 * (adjusted <= loosest).sum())))
    largest = loosest * ranks / len(ordered)

    def view(q: float) -> tuple[Any, str]:
        hits = int((adjusted <= q).sum())
        cutoff = ordered[hits - 1] if hits else 0
        chart = panels(
            bh_line(ordered, q, ranks, largest, title="Sorted p-values"),
            fdr_areas(ordered, cutoff, largest, bins=12, title="Left end of the histogram"),
        )
        if not hits:
            return chart, f"No hits among {len(ordered):,} genes: no p-value is under the line."
        false = pi0(ordered) * len(ordered) * cutoff
        estimate = f"about {false:,.0f} of them are" if false >= 1.5 else "at most one of them is"
        return chart, (
            f"{hits:,} hits among {len(ordered):,} genes, with p-values up to {cutoff:.2g}.\n"
            f"The areas suggest that {estimate} false ({100 * false / hits:.2g}% of the hits)."
        )

    return Explorer(
        view,
        "The sorted p-values against the BH line, and the hits as areas of the histogram. A larger q "
        "steepens the line, and the false rectangle grows faster than the list.",
        q=slider("FDR threshold q", _FDR_STEPS, fdr, percent),
    )


def false_discoveries(
    n_genes: int = 10_000, fdr: float = 0.05, seed: int = 0, unchanged: float = 0.9
) -> Explorer:
    """Move the fraction of unchanged genes and the size of the changes, and see each rule's true FDP."""
    require_whole("n_genes", n_genes, 1, 1_000_000)
    require_fdr(fdr)
    require_number("unchanged", unchanged, 0, 1)
    noise = generator(seed).normal(size=(10, n_genes))

    def view(null_share: float, effect: float, draw: int) -> tuple[Any, str]:
        changed = np.arange(n_genes) < round((1 - null_share) * n_genes)
        p = 2 * special.ndtr(-np.abs(noise[draw - 1] + effect * changed))
        rules = {f"p < {fdr:g}": p, "BH": p_adjust(p), "Bonferroni": p_adjust(p, "Bonferroni")}
        hits = pd.DataFrame(rules) <= fdr
        fdp = hits[~changed].sum() / hits.sum().clip(lower=1)
        chart = panels(
            p_value_mixture(p, changed, title="The p-values"),
            hits_by_rule(hits, changed, title="False hits, of all hits"),
        )
        found = f"BH finds {hits['BH'][changed].sum():,} of the {changed.sum():,} changed genes."
        return chart, (
            f"True FDP: {', '.join(f'{value:.1%} with {name}' for name, value in fdp.items())}.\n"
            f"{found if changed.any() else 'No gene changed, so any hit is false.'} "
            f"Estimated fraction unchanged: {pi0(p):.0%}."
        )

    return Explorer(
        view,
        "The p-values of changed and unchanged genes, and each rule's true and false hits. The rarer the changes, "
        "the more of the unadjusted list is false.",
        null_share=slider("Genes unchanged", (0.5, 0.8, 0.9, 0.95, 0.99, 1), unchanged, percent),
        effect=slider("Effect (standard errors)", range(1, 6), 3),
        draw=slider("Experiment", range(1, len(noise) + 1), 1),
    )


def correlated_genes(fdr: float = 0.05, seed: int = 0, correlation: float = 0) -> Explorer:
    """Move the correlation between genes, and see BH control the average FDP while single lists vary more.

    Each of 2,000 experiments has 1,000 genes, of which 50 rise and 50 fall by three standard errors.
    """
    require_fdr(fdr)
    require_number("correlation", correlation, 0, 1)
    rng = generator(seed)
    own, shared = rng.normal(size=(2000, 1000)), rng.normal(size=(2000, 1))
    effect = np.repeat([3, -3, 0], [50, 50, 900])

    @cache
    def view(correlation: float) -> tuple[Any, str]:
        z = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own + effect
        hits = np.array([core.benjamini_hochberg(p) <= fdr for p in 2 * special.ndtr(-np.abs(z))])
        fdp = hits[:, effect == 0].sum(axis=1) / hits.sum(axis=1).clip(1)
        frame = pd.DataFrame({"Experiment": np.arange(2000) + 1, "False discovery proportion (%)": 100 * fdp})
        points = xy(frame, *frame.columns, x_limits=(0, 2000), y_limits=(0, 100))
        return overlay(points.mark_circle(size=25, opacity=0.7, color=FALSE), rule(y=100 * fdr)), (
            f"Average FDP, which is the FDR: {fdp.mean():.1%}.\n{np.mean(fdp == 0):.0%} of the lists have no "
            f"false gene. In {np.mean(fdp > 0.25):.1%} of them, over a quarter of the hits are false."
        )

    steps = (0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
    return Explorer(
        view,
        "The false discovery proportion of each of 2,000 experiments. Independent genes keep it near the chosen "
        "FDR. With correlated genes most experiments fall below that, and a few rise far above.",
        correlation=slider("Correlation between genes", steps, correlation),
    )


def correlated_sets(seed: int = 0) -> Explorer:
    """Raise the correlation within sets of unchanged genes, and count the sets that each test calls."""
    rng = np.random.RandomState(seed)
    contrast = "group[B] - group[A]"
    own = pd.DataFrame(rng.normal(size=(_SETS * _SIZE, 2 * _REPLICATES)))
    own = own.add_prefix("sample").add_prefix("gene", axis=0)
    shared = rng.normal(size=(_SETS, 2 * _REPLICATES)).repeat(_SIZE, axis=0)
    design = model_matrix("~ group", pd.DataFrame({"group": np.repeat(["A", "B"], _REPLICATES)}, own.columns))
    sets = {f"set{k}": list(own.index[k * _SIZE : (k + 1) * _SIZE]) for k in range(_SETS)}
    margin = 1.96 / np.sqrt(_SIZE)
    outcomes = {}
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
        expected = "No gene has changed, so at most about 5% of the sets should reach p < 0.05."
        return chart, f"{expected}\n{listed(rates, '{:.0f}%')}."

    return Explorer(
        view,
        "The sets' mean t, and how many sets each test calls. Correlation widens the histogram, and permuting "
        "genes then calls far more than 5% of the sets.",
        rho=slider("Correlation within a set", _CORRELATIONS, 0),
    )
