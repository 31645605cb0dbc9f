"""Smaller studies drawn from a large one."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.explore.base import Explorer, slider
from voomkit.inputs.counts import Counts
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.filtering import filter_by_expr
from voomkit.method.steps.tables import top_table
from voomkit.method.steps.voom_fit import voom_lm_fit
from voomkit.plots.general import xy
from voomkit.plots.theme import GREY, beside, described, overlay, rule

_SIZES = (2, 3, 4, 6, 10, 15, 30, 50)
_DRAWS = 3
_LIMITS = (-12, 12)


def sample_size(
    data: Counts, group: str, levels: tuple[str, str], fdr: float = 0.05, seed: int = 0
) -> Explorer:
    """Draw n samples from each of two `levels` of `group`, and compare ordinary and moderated t-tests.

    `data` is normalised. A draw's larger studies contain its smaller ones. No other column is adjusted for.
    """
    require_choice("sample column", group, data.samples.columns)
    labels = data.samples[group].astype(str)
    for level in levels:
        require_choice(f"level of {group}", str(level), labels.unique())
    members = [labels.index[labels == str(level)] for level in levels]
    if (most := min(*map(len, members), _SIZES[-1])) < 2:
        raise InputError(f"Drawing smaller studies needs at least two samples in each level of {group!r}.")
    sizes, rng = sorted({min(n, most) for n in _SIZES}), np.random.default_rng(seed)
    studies = {}
    for draw in range(1, _DRAWS + 1):
        first, second = (rng.permutation(names) for names in members)
        studies[draw] = {n: _study(data, first[:n], second[:n], fdr) for n in sizes}
    tallest = max(max(hits.values()) for by_size in studies.values() for _, hits, _ in by_size.values())

    def view(n: int, draw: int) -> tuple[Any, str]:
        t, hits, df_prior = studies[draw][n]
        curves = [(size, *pair) for size, (_, found, _) in studies[draw].items() for pair in found.items()]
        share = 1 / (1 + (2 * n - 2) / df_prior)
        readout = (
            f"Hits at FDR {fdr:g}: {hits['moderated']:,} moderated, {hits['ordinary']:,} ordinary.\n"
            f"The prior ({df_prior:.1f} df, beside a gene's own {2 * n - 2}) supplies {share:.0%} of each variance."
        )
        text = "Each gene's moderated t against its ordinary t, and each test's hits as the study grows."
        return described(beside(_t_chart(t), _hits_chart(curves, n, tallest)), text), readout

    return Explorer(
        view, n=slider("Samples in each group", sizes, min(4, most)), draw=slider("Draw", studies, 1)
    )


def _study(
    data: Counts, first: np.ndarray, second: np.ndarray, fdr: float
) -> tuple[pd.DataFrame, dict[str, int], float]:
    drawn = data.subset(samples=[*first, *second])
    drawn = drawn.replace(samples=pd.DataFrame({"g": np.repeat(["a", "b"], len(first))}, drawn.samples.index))
    fit = voom_lm_fit(drawn.subset(genes=filter_by_expr(drawn, group="g")), "~ g")
    fits = {"moderated": ebayes(fit), "ordinary": ebayes(fit, df_prior=0)}
    tables = {name: top_table(each, "g[a] - g[b]") for name, each in fits.items()}
    hits = {name: int((table["adj_p_value"] < fdr).sum()) for name, table in tables.items()}
    t = pd.DataFrame({name: table["t"] for name, table in tables.items()})
    # Thousands of genes share each dot of the chart; drawing one of them is enough, and much faster.
    return ((t.clip(*_LIMITS) * 20).round() / 20).drop_duplicates(), hits, fits["moderated"].df_prior


def _t_chart(t: pd.DataFrame) -> alt.LayerChart:
    limits: dict[str, Any] = {"x_limits": _LIMITS, "y_limits": _LIMITS}
    titles: dict[str, Any] = {
        "x_title": "Ordinary t (cut at \N{PLUS-MINUS SIGN}12)",
        "y_title": "Moderated t",
    }
    points = xy(t, "ordinary", "moderated", title="What moderation changes", **limits, **titles)
    diagonal = alt.Chart(pd.DataFrame({"x": _LIMITS, "y": _LIMITS})).mark_line(color=GREY, strokeWidth=1.5)
    return overlay(
        points.mark_circle(size=14, opacity=0.6, color="#444444"), diagonal.encode(x="x:Q", y="y:Q")
    )


def _hits_chart(curves: list[tuple[int, str, int]], n: int, tallest: int) -> alt.LayerChart:
    frame = pd.DataFrame(curves, columns=["Samples in each group", "test", "Hits"])
    lines = xy(
        frame,
        "Samples in each group",
        "Hits",
        "test",
        title="What is found",
        y_limits=(0, 1.05 * max(tallest, 5)),
    )
    return overlay(lines.mark_line(point=True), rule(x=n))
