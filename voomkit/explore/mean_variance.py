"""Explorers of the mean-variance trend, simulated and real."""

from dataclasses import replace
from functools import cache
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import require_whole
from voomkit.explore.base import Explorer, slider
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.steps.filtering import filter_by_expr
from voomkit.method.steps.normalisation import norm_lib_sizes
from voomkit.method.steps.observations import Trend
from voomkit.method.steps.voom import voom
from voomkit.plots.labels import in_front
from voomkit.plots.lessons import mean_variance as plots
from voomkit.plots.results import voom_trend as trend_chart
from voomkit.plots.theme import described, overlay
from voomkit.simulate.model import baseline, negative_binomial

_SPANS = (0.002, 0.01, 0.05, 0.2, 0.4, 0.7, 1)
_MIN_COUNTS = (0, 1, 3, 10, 30, 100)
_FEWEST_GENES = 20  # a filter that leaves fewer is not offered


def count_noise(n_genes: int = 10_000, replicates: int = 10, seed: int = 0) -> Explorer:
    """Move the biological CV and the depth of simulated counts, and see which of them sets a gene's noise."""
    require_whole("replicates", replicates, 2, 200)
    shares = baseline(n_genes)

    def view(bcv: float, depth: float) -> tuple[Any, str]:
        expected = shares * depth * 1e6
        counts = negative_binomial(np.tile(expected[:, None], replicates), bcv**2, seed)
        rare, common = (np.sqrt(1 / (cpm * depth) + bcv**2) for cpm in (1, 1000))
        text = (
            "Each gene's CV against its expression. Counting noise falls from left to right, biological "
            "noise is level, and the genes follow the curve that combines them."
        )
        return described(plots.count_noise(pd.DataFrame(counts), bcv, per_million=True), text), (
            f"A gene at 1 CPM has a CV of {rare:.0%}; one at 1,000 CPM, {common:.0%}.\n"
            f"Counting is the larger source of noise for {np.mean(1 / expected > bcv**2):.0%} of the genes."
        )

    return Explorer(
        view,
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

    # Unseen points at the corners of the unfiltered cloud hold the axes still.
    corners = alt.Chart(trend_of(1, 0).points.agg(["min", "max"]))
    corners = corners.mark_point(opacity=0).encode(x="log_count:Q", y="sqrt_sd:Q")

    def view(span: float, min_count: int) -> tuple[Any, str]:
        trend = trend_of(span, min_count)
        weights = ", ".join(f"{trend.weight(np.log2(n)):.1f} at {n:,}" for n in (1, 10, 100, 1000))
        text = (
            "Each gene's noise against its average count, with the LOWESS curve. With no filter the curve "
            "turns down at the far left, and with a tiny span it is jagged."
        )
        seen = trend.points[in_front(trend.points["log_count"], trend.points["sqrt_sd"], cells=250)]
        return described(overlay(trend_chart(replace(trend, points=seen)), corners), text), (
            f"{len(trend.points):,} genes; each point of the curve is fitted to the nearest "
            f"{max(2, int(span * len(trend.points))):,}.\nWeight by fitted count: {weights}."
        )

    return Explorer(
        view,
        span=slider("LOWESS span", _SPANS, round(trend_of(None, start).span, 1)),
        min_count=slider("Filter: minimum count", filters, start),
    )
