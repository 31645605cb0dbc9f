"""Explorers of normalisation and of the mean-variance trend."""

from dataclasses import replace
from functools import cache
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit import Counts, analyze, filter_by_expr, norm_lib_sizes, voom
from voomkit.errors import require_whole
from voomkit.explore.base import Explorer, listed, slider
from voomkit.method.design.design import Design, design_for
from voomkit.method.steps.observations import Trend
from voomkit.plots import lines, method_bars
from voomkit.plots.inputs import require_fdr
from voomkit.plots.labels import in_front
from voomkit.plots.lessons import mean_variance as plots
from voomkit.plots.results import voom_trend as trend_chart
from voomkit.plots.theme import FALSE, HEIGHT, TRUE, beside, overlay, rule
from voomkit.simulate import baseline, negative_binomial

_SPANS = (0.002, 0.01, 0.05, 0.2, 0.4, 0.7, 1)
_MIN_COUNTS = (0, 1, 3, 10, 30, 100)
_FEWEST_GENES = 20  # a filter that leaves fewer is not offered
_GENES, _CONTROLS, _REPLICATES, _DEPTH, _BCV = 4000, 100, 6, 4e6, 0.2
_FRACTIONS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_EDGES = np.linspace(-2.5, 2, 46)
_VERDICTS = {
    "negligible": "The default leaves TMM as it is.",
    "applied": "The default corrects TMM.",
    "no peak": "The default sees that most genes change, keeps TMM, and warns.",
}


def count_noise(n_genes: int = 10_000, replicates: int = 10, seed: int = 0) -> Explorer:
    """Move the biological CV and the depth of simulated counts, and see which of them sets a gene's noise."""
    require_whole("replicates", replicates, 2, 200)
    fractions = baseline(n_genes)

    def view(bcv: float, depth: float) -> tuple[Any, str]:
        expected = fractions * depth * 1e6
        counts = negative_binomial(np.tile(expected[:, None], replicates), bcv**2, seed)
        rare, common = (np.sqrt(1 / (cpm * depth) + bcv**2) for cpm in (1, 1000))
        return plots.count_noise(pd.DataFrame(counts), bcv, per_million=True), (
            f"A gene at 1 CPM has a CV of {rare:.0%}; one at 1,000 CPM, {common:.0%}.\n"
            f"Counting is the larger source of noise for {np.mean(1 / expected > bcv**2):.0%} of the genes."
        )

    return Explorer(
        view,
        "Each gene's CV against its expression. Counting noise falls from left to right, biological noise is "
        "level, and the genes follow the curve that combines them.",
        bcv=slider("Biological CV", (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6), 0.2, "{:.0%}"),
        depth=slider("Depth (million reads)", (1, 2, 5, 10, 20, 50, 100), 10),
    )


def voom_trend(data: Counts, design: Design | str, group: str | None = None, min_count: int = 10) -> Explorer:
    """Move the LOWESS span and the filter on unfiltered counts, and see the trend and its weights respond.

    The filter takes its smallest group from the sample column `group`, or else from the design. It starts
    at the strictest of its steps that is no more than `min_count`.
    """
    model = design_for(data, design)
    keep = {n: filter_by_expr(data, group, None if group else model, n, max(1, 1.5 * n)) for n in _MIN_COUNTS}
    filters = [n for n in _MIN_COUNTS if n == 0 or keep[n].sum() >= _FEWEST_GENES]
    start = max(n for n in filters if n <= max(min_count, 0))

    @cache
    def filtered(min_count: int) -> Counts:
        return norm_lib_sizes(data.subset(genes=keep[min_count]))

    def trend_of(span: float | None, min_count: int) -> Trend:
        return voom(filtered(min_count), model, span=span).trend

    # Invisible points at the corners of the unfiltered cloud keep the axes fixed.
    corners = alt.Chart(trend_of(1, 0).points.agg(["min", "max"]))
    corners = corners.mark_point(opacity=0).encode(x="log_count:Q", y="sqrt_sd:Q")

    def view(span: float, min_count: int) -> tuple[Any, str]:
        trend = trend_of(span, min_count)
        weights = ", ".join(f"{trend.weight(np.log2(n)):.1f} at {n:,}" for n in (1, 10, 100, 1000))
        seen = trend.points[in_front(trend.points["log_count"], trend.points["sqrt_sd"], cells=250)]
        return overlay(trend_chart(replace(trend, points=seen)), corners), (
            f"{len(trend.points):,} genes; each point of the curve is fitted to the nearest "
            f"{max(2, int(span * len(trend.points))):,}.\nWeight by fitted count: {weights}."
        )

    return Explorer(
        view,
        "Each gene's noise against its average count, with the LOWESS curve. With no filter the curve turns down "
        "at the far left, and with a tiny span it is jagged.",
        span=slider("LOWESS span", _SPANS, round(trend_of(None, start).span, 1)),
        min_count=slider("Filter: minimum count", filters, start),
    )


def falling_genes(seed: int = 0, fdr: float = 0.05) -> Explorer:
    """Lower more and more genes in one simulated group, and see the achieved FDR of four normalisations."""
    require_fdr(fdr)
    outcomes = {fraction: _analysed(fraction, seed, fdr) for fraction in _FRACTIONS}
    kinds = {"unchanged genes": FALSE, "lowered genes": TRUE}
    axes: dict[str, Any] = {"x_title": "log2 fold change after TMM", "y_limits": (0, 1100), "colors": kinds}

    def view(fraction: float) -> tuple[Any, str]:
        heights, rates, readout = outcomes[fraction]
        curves = overlay(lines(heights, "change", "Genes", "kind", **axes), rule(x=0))
        bars = overlay(method_bars(rates, "Hits that are false (%)", 60), rule(x=100 * fdr, opacity=0.4))
        return beside(curves, bars.properties(height=HEIGHT), width=290), readout

    return Explorer(
        view,
        "Fold changes after TMM, and each normalisation's false hits. The more genes fall, the further the "
        "unchanged genes move to the right of zero.",
        fraction=slider("Genes that fall", _FRACTIONS, 0.2, "{:.0%}"),
    )


def _analysed(fraction: float, seed: int, fdr: float) -> tuple[pd.DataFrame, pd.Series, str]:
    """A histogram of TMM's fold changes, the percentage of false hits for each normalisation, and a readout."""
    rng = np.random.RandomState(seed)
    group = np.repeat(["A", "B"], _REPLICATES)
    falls = pd.Series(np.arange(_GENES) < fraction * _GENES).add_prefix("gene")
    drop = falls.to_numpy() * rng.uniform(0.5, 2, _GENES)
    rna = rng.permutation(baseline(_GENES))[:, None] * 2 ** -np.outer(drop, group == "B")
    reads = rng.poisson(_DEPTH * rna / rna.sum(axis=0) * rng.gamma(_BCV**-2, _BCV**2, rna.shape))
    counts = pd.DataFrame(reads, falls.index).add_prefix("sample")
    data = Counts(counts, pd.DataFrame({"group": group}, counts.columns))
    methods: dict[str, dict[str, Any]] = {
        "library size": {"norm": "none", "recentre": False},
        "TMM": {"recentre": False},
        "default": {},
        "control genes": {"control_genes": list(falls.index[-_CONTROLS:])},
    }
    results = {name: analyze(data, compare="B vs A", **options) for name, options in methods.items()}
    tables = {name: result.tables["B vs A"] for name, result in results.items()}
    hits = {name: table.index[table["adj_p_value"] < fdr] for name, table in tables.items()}
    rates = pd.Series({name: 100 * (~falls[genes]).mean() for name, genes in hits.items()}).fillna(0).round()
    change = tables["TMM"]["log_fc"].reindex(falls.index)
    heights = pd.concat(
        pd.DataFrame({"change": _EDGES[1:] - 0.05, "Genes": np.histogram(values, _EDGES)[0], "kind": kind})
        for kind, values in {"unchanged genes": change[~falls], "lowered genes": change[falls]}.items()
    )
    verdict = _VERDICTS[results["default"].recentring.status]
    return heights, rates, f"Hits that are false: {listed(rates, '{:.0f}%')}.\n{verdict}"
