"""The files beside the page."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from voomkit import Patterns, compare, decide_tests, ranking, to_anndata, wide_table
from voomkit.report.files.limma_script import write_limma_script
from voomkit.report.files.paper_figures import write_figures
from voomkit.report.files.tsv import write_matrix, write_tsv
from voomkit.report.files.workbook import write_workbook
from voomkit.report.page.methods import COLUMNS, methods
from voomkit.report.run import Run
from voomkit.report.settings.names import file_names


def write_files(run: Run, folder: Path) -> None:
    wide = wide_table(run.result).rename_axis("gene_id")
    with ThreadPoolExecutor(1) as beside:  # the workbook is compressed while the other files are written
        workbook = beside.submit(write_workbook, folder / "results.xlsx", *_sheets(run, wide))
        _write_tables(run, wide, folder)
        write_limma_script(run, folder / "limma")
        workbook.result()
    if run.settings.anndata:
        to_anndata(run.result).write_h5ad(folder / "results.h5ad")
    write_figures(run, folder / "figures")


def write_overview(runs: dict[str, Run], folders: dict[str, str], folder: Path, by: str) -> None:
    """Tables across the levels of the column `by` or, if that is empty, across several analyses."""
    rows = [
        (name, c.name, len(run.result.data.samples), len(c.table), len(c.hits))
        for name, run in runs.items()
        for c in run.comparisons
    ]
    unit = "level" if by else "analysis"
    hits = pd.DataFrame(rows, columns=[unit, "contrast", "samples", "tested", "hits"])
    write_tsv(hits.set_index(unit), folder / "hits.tsv")
    first, results = next(iter(runs)), {name: run.result for name, run in runs.items()}
    files = file_names(dict.fromkeys(hits["contrast"]), "contrast")
    for contrast, file in files.items():
        tables = {name: each.tables[contrast] for name, each in results.items() if contrast in each.tables}
        if not by and first in tables:
            for name in list(tables)[1:]:
                found = compare(
                    tables[first], tables[name], names=(first, name), fdr=runs[first].settings.fdr
                )
                path = folder / "compared" / f"{folders[name]}.{file}.tsv"
                write_tsv(found.table.rename_axis("gene_id"), path)
        elif by and (changes := {level: t["log_fc"] for level, t in tables.items() if "log_fc" in t}):
            symbols = results[first].raw.genes.filter(["symbol"])
            write_matrix(pd.DataFrame(changes), folder / f"{file}.log_fc.tsv", symbols, decimals=6)


def _write_tables(run: Run, wide: pd.DataFrame, folder: Path) -> None:
    result = run.result
    for c in run.comparisons:
        write_tsv(c.table.rename_axis("gene_id"), folder / "tables" / f"{c.file}.tsv")
        if result.gene_sets:
            write_tsv(result.gene_sets[c.name], folder / "gene_sets" / f"{c.file}.tsv")
        if not c.contrast.is_f:
            ranks = ranking(result, c.name, symbols=True).to_frame()
            write_tsv(ranks, folder / "ranks" / f"{c.file}.rnk", header=False)
    if found := run.patterns:
        write_tsv(_pattern_table(found), folder / "patterns.tsv")
        if found.gene_sets:
            sets = pd.concat(found.gene_sets, names=["pattern"]).reset_index("pattern")
            write_tsv(sets, folder / "pattern_gene_sets.tsv")
    if run.agreement:
        write_tsv(run.agreement.table.rename_axis("gene_id"), folder / "compared.tsv")
    write_tsv(wide, folder / "all_contrasts.tsv")
    symbols = result.data.genes.filter(["symbol"])
    decisions = pd.concat([symbols, decide_tests(result, run.settings.fdr)], axis=1)
    write_tsv(decisions.rename_axis("gene_id"), folder / "decisions.tsv")
    write_matrix(result.fit.observations.values, folder / "log_cpm.tsv", symbols, decimals=6)


def _pattern_table(found: Patterns) -> pd.DataFrame:
    return found.genes.join(found.means, rsuffix="_mean").rename_axis("gene_id")


def _sheets(run: Run, wide: pd.DataFrame) -> tuple[dict, list]:
    """The workbook's tables, and what its first sheet says of them."""
    result, names = run.result, file_names(run.result.contrasts, "contrast", longest=26)
    sheets = {
        names[c.name]: (f"{c.title}. {c.words.question}", c.table.rename_axis("gene_id"))
        for c in run.comparisons
    }
    if result.gene_sets:
        for c in run.comparisons:
            sheets[f"sets {names[c.name]}"] = (f"Gene sets for {c.title}.", result.gene_sets[c.name])
    if found := run.patterns:
        sheets["Patterns"] = ("Each hit's pattern, and its group means as z-scores.", _pattern_table(found))
    if len(run.comparisons) > 1:
        brief = wide.loc[:, ~wide.columns.astype(str).str.startswith(("t (", "f (", "p_value ("))]
        description = "Each group's mean log2 expression, and the contrasts side by side."
        sheets["All contrasts"] = (description, brief)
    sizes = [result.data.lib_size, result.data.norm_factors] if run.has_counts else []
    samples = pd.concat([result.design.samples, *sizes, result.fit.sample_weights], axis=1)
    sheets["Samples"] = ("The sample sheet, with what was estimated for each.", samples.rename_axis("sample"))
    used = {column for _, table in sheets.values() for column in table}
    meanings = [(column, meaning) for column, meaning in COLUMNS.items() if column in used]
    return sheets, [("Title", run.settings.title), *meanings, ("Methods", methods(run).text)]
