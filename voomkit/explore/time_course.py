"""Explorers of a time course."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from voomkit import Counts, Design, ModeratedFit, ebayes, model_matrix, top_table, voom_lm_fit
from voomkit.explore.base import Explorer, choice, panels, percent, slider
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.method.steps.linear_model import Fit, peak_times, sample_times, time_trends
from voomkit.plots import gene_trend, peak_counts, trend_bundle
from voomkit.plots.inputs import require_fdr

_MOST_DF = 8
_TOP = 10


def time_model(
    data: Counts,
    time: str,
    gene: str,
    adjust: str = "",
    df: int = 2,
    fdr: float = 0.05,
    fit: Callable[[Counts, Design], Fit] = voom_lm_fit,
) -> Explorer:
    """Bend the trend more or less, and see one `gene`'s curve, the hits and their peaks.

    `data` is filtered and normalised. `adjust` holds the formula's other terms, such as "batch".
    """
    require_fdr(fdr)
    gene = find_gene(data.genes, gene)
    start = f"~ {adjust} + " if adjust else "~ "
    spare = model_matrix(f"{start}poly(`{time}`, 1)", data).df_residual
    times = pd.Index(np.unique(sample_times(data.samples, time)), name=time)
    most = max(1, min(_MOST_DF, len(times) - 1, spare))

    @cache
    def analysis(curve: str, df: int) -> tuple[ModeratedFit, pd.Series, pd.Series]:
        # A spline's basis spans the intercept too, and with 1 df both curves are the straight line.
        is_spline = curve == "natural spline" and df > 1
        term = f"cr(`{time}`, df={df + 1})" if is_spline else f"poly(`{time}`, {df})"
        fitted = ebayes(fit(data, model_matrix(start + term, data)))
        return fitted, top_table(fitted, term)["adj_p_value"], peak_times(fitted, time)

    def view(curve: str, df: int, fdr: float) -> tuple[Any, str]:
        fitted, adjusted, peaks = analysis(curve, df)
        hits = adjusted.index[adjusted < fdr]
        counts = peak_counts(peaks[hits], times, "Genes with a trend")
        readout = (
            f"{len(hits):,} of {len(adjusted):,} genes have a trend.\nThe {curve} takes {df} df, and leaves "
            f"{fitted.design.df_residual} to estimate each gene's variance."
        )
        return panels(gene_trend(fitted, gene, time), counts), readout

    return Explorer(
        view,
        curve=choice("Curve", ["polynomial", "natural spline"]),
        df=slider("Degree, or spline df", range(1, most + 1), min(df, most)),
        fdr=slider("FDR threshold", (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2), fdr, percent),
    )


def peak_genes(fit: ModeratedFit, table: pd.DataFrame, time: str, fdr: float = 0.05) -> Explorer:
    """Pick a time and one of the ten strongest genes that peak there, and compare its trend with its data."""
    require_fdr(fdr)
    trends, names = time_trends(fit, time), gene_names(table)
    peaks = peak_times(fit, time)[table.index]
    times = sorted(peaks.unique().tolist())

    def view(peak: float, rank: int) -> tuple[Any, str]:
        here = table[peaks == peak]
        best = here.index[:_TOP]
        rank = min(rank, len(best))
        gene = best[rank - 1]
        bundle = trend_bundle(trends.loc[best], gene, "The strongest trends")
        return panels(bundle, gene_trend(fit, gene, time, "The chosen gene")), (
            f"{(here['adj_p_value'] < fdr).sum():,} significant genes peak at {time} = {peak:g}.\n"
            f"Rank {rank} is {names[gene]}: adjusted p-value {table.loc[gene, 'adj_p_value']:.1e}."
        )

    return Explorer(
        view,
        peak=slider(f"Peak ({time})", times, times[len(times) // 2]),
        rank=slider("Gene, by rank", range(1, _TOP + 1), 1),
    )
