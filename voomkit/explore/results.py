"""Explorers of a table of results."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import ipywidgets
import pandas as pd

from voomkit import Counts, cpm
from voomkit.errors import require_whole, suggestion
from voomkit.explore.base import Entry, Explorer, panels, percent, slider
from voomkit.inputs.gene_ids import gene_names
from voomkit.plots import gene_counts
from voomkit.plots.inputs import require_fdr
from voomkit.plots.labels import in_front
from voomkit.plots.results import evidence, md, volcano
from voomkit.plots.theme import HALF_WIDTH, described, themed

_FDR_STEPS = (1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)


def fdr_threshold(table: pd.DataFrame, fdr: float = 0.05) -> Explorer:
    """Move the FDR threshold, and see which genes are hits on the volcano and MD plots."""
    md(table, fdr)  # refuses an unsuitable table or FDR
    table = table.dropna(subset="p_value").sort_values("p_value", kind="stable")
    height = evidence(table)
    on_md = table[in_front(table["ave_expr"], table.get("log_fc", height))]
    on_volcano = table[in_front(table["log_fc"], height)] if "log_fc" in table else None

    def view(fdr: float) -> tuple[Any, str]:
        hits = table[table["adj_p_value"] < fdr]
        readout = f"{len(hits):,} hits among {len(table):,} genes"
        if "log_fc" in table:
            readout += f": {(hits['log_fc'] > 0).sum():,} up, {(hits['log_fc'] < 0).sum():,} down"
        false = fdr * len(hits)
        bound = f"at most about {false:,.0f} of them are" if false >= 1.5 else "at most one of them is"
        readout += f".\nOn average, {bound} false." if len(hits) else "."
        charts = [md(on_md, fdr, title="MD")]
        if on_volcano is not None:
            charts.insert(0, volcano(on_volcano, fdr, labels=0, title="Volcano"))
        return panels(*charts), readout

    text = "A point for each gene, with the hits in colour. A stricter FDR keeps only the clearest of them."
    return Explorer(view, text, fdr=slider("FDR threshold", _FDR_STEPS, fdr, percent))


def gene(
    data: Counts, table: pd.DataFrame, by: str, pair: str | None = None, fdr: float = 0.05, rank: int = 1
) -> Explorer:
    """Walk down the table from `rank`, or type a gene's symbol or id, and see its samples and its result."""
    require_fdr(fdr)
    require_whole("rank", rank, 1, len(table))
    rows = table.to_dict("records")
    symbols, ids = gene_names(table), table.index.astype(str)
    names = symbols.mask(symbols.duplicated(keep=False), symbols + " " + ids).tolist()
    # An exact match beats one in another letter case. A symbol of several genes leads to the top-ranked one.
    numbered = [entry for labels in (names, ids, symbols) for entry in enumerate(labels, 1)][::-1]
    ranks = {label.casefold(): n for n, label in numbered} | {label: n for n, label in numbered}

    def rank_of(name: str) -> int | None:
        return ranks.get(name.strip()) or ranks.get(name.strip().casefold())

    def words(rank: int) -> tuple[str, str]:
        row, name = rows[rank - 1], names[rank - 1]
        verdict = "a hit" if row["adj_p_value"] < fdr else "not a hit"
        readout = f"{name} is {verdict}: adjusted p-value {row['adj_p_value']:.3g}."
        if "log_fc" in row:
            interval = f"{row['ci_low']:z.2f} to {row['ci_high']:z.2f}"
            readout += f"\nlog2 fold change {row['log_fc']:z.2f}, 95% interval {interval}."
        return readout, f"The expression of {name} in each sample, by {by}. The gene is {verdict}."

    def advice(name: str) -> str:
        if not name.strip():
            return f"Type a gene's symbol or id, such as {names[0]}, or move the slider."
        return (
            f"No tested gene is called {name!r}{suggestion(name, names)}.\n"
            "A gene with too few reads is filtered out before the test."
        )

    def view(rank: int, name: str) -> tuple[Any, str]:
        if rank_of(name) is None:
            blank = alt.Chart(pd.DataFrame({"x": [0]}), width=HALF_WIDTH).mark_text(text="No gene is chosen")
            text = "No tested gene has this name, so nothing is drawn."
            return described(themed(blank), text), advice(name)
        readout, text = words(rank)
        return described(gene_counts(data, table.index[rank - 1], by, pair, title=""), text), readout

    def entries() -> Iterator[Entry]:
        counts, logs = (values.loc[table.index].to_numpy() for values in (data.counts, cpm(data, log=True)))
        for n, (name, id_, symbol) in enumerate(zip(names, ids, symbols)):
            columns = {"gene": [symbol] * counts.shape[1], "log_cpm": logs[n], "count": counts[n]}
            yield Entry(list(dict.fromkeys([name, id_, symbol])), columns, *words(n + 1))

    place = ipywidgets.IntSlider(rank, min=1, max=len(table), description="Rank in the table")
    name = ipywidgets.Combobox(names[rank - 1], options=names, description="Gene", placeholder="symbol or id")

    def follow_name(_: Any) -> None:
        place.value = rank_of(name.value) or place.value

    def follow_rank(_: Any) -> None:
        if rank_of(name.value) != place.value:  # leave what the reader is typing alone
            name.value = names[place.value - 1]

    name.observe(follow_name, "value")
    place.observe(follow_rank, "value")
    explorer = Explorer(view, rank=place, name=name)
    explorer.entries = entries
    return explorer
