"""Explorers of a table of results."""

from typing import Any

import pandas as pd

from voomkit.explore.base import Explorer, choice, slider
from voomkit.plots.results import find_gene, gene_counts, gene_names, md, volcano
from voomkit.plots.theme import beside
from voomkit.stats.counts import Counts

_FDR_STEPS = (1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)


def fdr_threshold(table: pd.DataFrame, fdr: float = 0.05) -> Explorer:
    """Move the FDR threshold, and see which genes are hits on the volcano and MD plots."""

    def view(fdr: float) -> tuple[Any, str]:
        hits = table[table["adj_p_value"] < fdr]
        readout = f"{len(hits):,} hits among {len(table):,} genes"
        if "log_fc" in table:
            readout += f": {(hits['log_fc'] > 0).sum():,} up, {(hits['log_fc'] < 0).sum():,} down"
        readout += f".\nExpect up to about {fdr * len(hits):,.0f} of them to be false."
        if "log_fc" not in table:
            return md(table, fdr), readout
        return beside(volcano(table, fdr, labels=0, title="Volcano"), md(table, fdr, title="MD")), readout

    return Explorer(view, fdr=slider("FDR threshold", _FDR_STEPS, fdr, lambda q: f"{100 * q:g}%"))


def gene(
    data: Counts, table: pd.DataFrame, by: str, pair: str | None = None, genes: tuple[str, ...] = ()
) -> Explorer:
    """Pick a gene, and see its samples beside its row of the table."""
    names = gene_names(table)
    ids = [find_gene(table, name) for name in genes] or table.index[:20]

    def view(gene: str) -> tuple[Any, str]:
        return gene_counts(data, gene, by, pair), names[gene]

    return Explorer(view, gene=choice("Gene", [(names[id], id) for id in ids]))
