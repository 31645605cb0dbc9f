"""Figures for a paper, as files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voomkit import plots
from voomkit.errors import listing
from voomkit.plots.inputs import chosen_genes, unit
from voomkit.report.run import Run
from voomkit.resources import can_draw

_LABELLED, _IN_HEATMAP, _IN_PANELS = 10, 30, 12  # top genes, unless some are chosen; genes to a figure


def write_figures(run: Run, folder: Path) -> None:
    formats = run.settings.figures or (("pdf",) if run.settings.genes else ())
    if formats and not can_draw():
        print("Warning: figures/ is left out, as it cannot be drawn under this limit on memory (ulimit -v).")
    elif formats:
        for name, chart in _charts(run):
            for ending in formats:
                plots.save(chart, folder / f"{name}.{ending}")


def _charts(run: Run) -> Iterator[tuple[str, Any]]:
    result, fdr, chosen = run.result, run.settings.fdr, list(run.settings.genes)
    if chosen:
        chosen_genes(result.raw.genes, chosen)  # refuses a name that is in the data nowhere
        untested = chosen_genes(result.data.genes, chosen, strict=False)[1]
        if untested:
            print(f"Warning: the figures leave out {listing(untested)}, which the filter removed.")
        chosen = [name for name in chosen if name.strip() not in untested]
    yield "samples", plots.mds(run.sample_map, run.groups)
    for c in run.comparisons:
        if not c.contrast.is_f:
            yield f"{c.file}.volcano", plots.volcano(c.table, fdr, chosen or _LABELLED, c.title)
        yield f"{c.file}.md", plots.md(c.table, fdr, chosen or _LABELLED, c.title, unit(result))
        if not chosen:
            top = c.table.index[:_IN_HEATMAP]
            yield f"{c.file}.heatmap", plots.gene_heatmap(result, top, run.columns, f"Top genes: {c.title}")
    if chosen:
        yield "genes.heatmap", plots.gene_heatmap(result, chosen, run.columns)
    for page, start in enumerate(range(0, len(chosen), _IN_PANELS), 1):
        panels = plots.gene_counts(result, chosen[start : start + _IN_PANELS], run.columns[:2])
        yield "genes" if page == 1 else f"genes_{page}", panels
