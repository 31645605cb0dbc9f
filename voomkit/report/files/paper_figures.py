"""Figures for a paper, as files."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit import plots
from voomkit.errors import listing
from voomkit.method.gene_sets.lookup import locate
from voomkit.method.steps.summaries import as_groups
from voomkit.plots.inputs import chosen_genes, modelled_sheet, unit
from voomkit.plots.theme import colours, recoloured
from voomkit.report.run import Run
from voomkit.report.settings import Figures
from voomkit.resources import can_draw

_LABELLED, _IN_HEATMAP = 10, 30  # top genes, unless the user chooses some
_IN_PANELS = 12  # genes in one figure
_RUNNING_SUMS = 3  # for each contrast


def write_figures(run: Run, folder: Path) -> None:
    settings = run.settings
    if not settings.section(Figures):
        return
    if not can_draw():
        print("Warning: figures/ is left out, as it cannot be drawn under this limit on memory (ulimit -v).")
        return
    controls = {name: getattr(settings, name) for name in ("width_mm", "height_mm", "font_size")}
    chosen = dict(item.rsplit("=", 1) for item in settings.colors)
    columns = _columns(run)
    groups = [
        group for one in map(as_groups, columns) if one.dtype == "category" for group in one.cat.categories
    ]
    # Every group is given its colour here, so that it has the same one in each figure.
    controls |= {"colors": recoloured(colours(groups), chosen) | chosen, "order": settings.order}
    limits = {"x_limits": settings.x_limits or None, "y_limits": settings.y_limits or None}
    unused = {*chosen, *settings.order}  # groups that no figure so far has had
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)  # such as more names than there is room to label
        for name, chart in _charts(run, columns):
            own: dict[str, Any] = limits if name.endswith(".volcano") else {}
            for ending in settings.figures or ("pdf",):
                plots.save(chart, folder / f"{name}.{ending}", **controls, **own)
            for message in dict.fromkeys(str(one.message) for one in caught if one.category is UserWarning):
                print(f"Warning about figures/{name}: {message}")
            unused &= {name for one in caught for name in getattr(one.message, "names", ())}
            caught.clear()
    if unused:
        print(f"Warning: the figures have no group {listing(sorted(unused))}; spell it as their legends do.")


def _columns(run: Run) -> list[pd.Series]:
    """The compared columns. Where the page shows one as groups, it has the page's order, and so its colours."""
    sheet = modelled_sheet(run.result.design).select_dtypes("category")
    shown = {c.groups.name: c.groups for c in run.comparisons[::-1] if c.groups is not None}
    factors = {name: sheet[name] for name in run.result.design.factors if name in sheet} | shown
    return [factors.get(column.name, column) for column in run.columns]


def _charts(run: Run, columns: list[pd.Series]) -> Iterator[tuple[str, Any]]:
    result, fdr, chosen = run.result, run.settings.fdr, _tested(run)
    marks: dict[str, Any] = {"lfc": run.settings.volcano_lfc, "shrunk": run.settings.shrunk}
    yield "samples", plots.mds(run.sample_map, run.groups)
    for c in run.comparisons:
        labelled = c.table, fdr, chosen or _LABELLED, c.title
        if not c.contrast.is_f:
            yield f"{c.file}.volcano", plots.volcano(*labelled, **marks)
        yield f"{c.file}.md", plots.md(*labelled, unit(result), **({} if c.contrast.is_f else marks))
        if not chosen:
            top = c.table.index[:_IN_HEATMAP]
            yield f"{c.file}.heatmap", plots.gene_heatmap(result, top, columns, f"Top genes: {c.title}")
        if (sets := result.gene_sets.get(c.name)) is not None:
            yield f"{c.file}.sets", plots.set_dots(sets, fdr=fdr, title=c.title)
            leading = [] if c.contrast.is_f else sets.index[sets["similar_to"] == ""][:_RUNNING_SUMS]
            for rank, name in enumerate(leading, 1):
                yield f"{c.file}.set_{rank}", plots.running_sum(result, name, c.name)
    if sum("nes" in table for table in result.gene_sets.values()) > 1:
        yield "sets", plots.set_dots({c.title: result.gene_sets[c.name] for c in run.comparisons}, fdr=fdr)
    if run.patterns:
        yield "patterns", plots.patterns(run.patterns)
    if run.agreement:
        yield "compared", plots.comparison(run.agreement)
    if chosen:
        yield "genes.heatmap", plots.gene_heatmap(result, chosen, columns)
    for page, start in enumerate(range(0, len(chosen), _IN_PANELS), 1):
        panels = plots.gene_counts(result, chosen[start : start + _IN_PANELS], columns[:2])
        yield "genes" if page == 1 else f"genes_{page}", panels


def _tested(run: Run) -> list[str]:
    """The chosen genes that passed the filter. A name that is nowhere in the data is refused."""
    chosen = list(run.settings.genes)
    if not chosen:
        return []
    chosen_genes(run.result.raw.genes, chosen)
    tested = [chosen[place] for place in sorted(set(locate(chosen, run.result.data.genes)[0]))]
    if untested := [name for name in chosen if name not in tested]:
        print(f"Warning: the figures leave out {listing(untested)}, which the filter removed.")
    return tested
