"""The files beside the page."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from voomkit.analysis.summaries import decide_tests, ranking, to_anndata, wide_table
from voomkit.errors import listing
from voomkit.report.files.limma_script import write_limma_script
from voomkit.report.files.paper_figures import write_figures
from voomkit.report.files.tsv import formulas, write_matrix, write_tsv
from voomkit.report.files.workbook import write_workbook
from voomkit.report.page.methods import COLUMNS, methods
from voomkit.report.run import Run
from voomkit.report.settings.names import file_names


def write_files(run: Run, folder: Path) -> None:
    wide = wide_table(run.result).rename_axis("gene_id")
    with ThreadPoolExecutor(1) as beside:  # compressing the workbook takes a core of its own
        workbook = beside.submit(write_workbook, folder / "results.xlsx", *_sheets(run, wide))
        _write_tables(run, wide, folder)
        write_limma_script(run, folder / "limma")
        workbook.result()
    if run.settings.anndata:
        to_anndata(run.result).write_h5ad(folder / "results.h5ad")
    write_figures(run, folder / "figures")
    _warn_of_formulas(run)


def _write_tables(run: Run, wide: pd.DataFrame, folder: Path) -> None:
    result = run.result
    for c in run.comparisons:
        write_tsv(c.table.rename_axis("gene_id"), folder / "tables" / f"{c.file}.tsv")
        if result.gene_sets:
            write_tsv(result.gene_sets[c.name], folder / "gene_sets" / f"{c.file}.tsv")
        if not c.contrast.is_f:
            write_tsv(
                ranking(result, c.name, symbols=True).to_frame(), folder / "ranks" / f"{c.file}.rnk", False
            )
    write_tsv(wide, folder / "all_contrasts.tsv")
    symbols = result.data.genes.filter(["symbol"])
    decisions = pd.concat([symbols, decide_tests(result, run.settings.fdr)], axis=1)
    write_tsv(decisions.rename_axis("gene_id"), folder / "decisions.tsv")
    write_matrix(result.fit.values, folder / "log_cpm.tsv", symbols, decimals=6)


def _sheets(run: Run, wide: pd.DataFrame) -> tuple[dict, list]:
    """The workbook's tables, and what its first sheet says of them."""
    result, names = run.result, file_names(run.result.contrasts, "contrast", longest=26)
    sheets = {
        names[c.name]: (f"{c.title}. {c.words.question}", c.table.rename_axis("gene_id"))
        for c in run.comparisons
    }
    for c in run.comparisons if result.gene_sets else []:
        sheets[f"sets {names[c.name]}"] = (f"Gene sets for {c.title}.", result.gene_sets[c.name])
    if len(run.comparisons) > 1:
        brief = wide.loc[:, ~wide.columns.astype(str).str.startswith(("t (", "f (", "p_value ("))]
        sheets["All contrasts"] = (
            "Each group's mean log2 expression, and the contrasts side by side.",
            brief,
        )
    sizes = [result.data.lib_size, result.data.norm_factors] if run.has_counts else []
    samples = pd.concat([result.design.samples, *sizes, result.fit.sample_weights], axis=1)
    sheets["Samples"] = ("The sample sheet, with what was estimated for each.", samples.rename_axis("sample"))
    used = {column for _, table in sheets.values() for column in table}
    meanings = [(column, meaning) for column, meaning in COLUMNS.items() if column in used]
    return sheets, [("Title", run.settings.title), *meanings, ("Methods", methods(run).text)]


def _warn_of_formulas(run: Run) -> None:
    result = run.result
    sets = result.set_members.names if result.set_members else []
    if risky := formulas([*result.raw.genes.index.tolist(), *result.raw.samples.index, *sets]):
        print(
            f"Warning: a spreadsheet would take {listing(risky, 3)} for a formula. The TSV files keep such names "
            "exactly, so open results.xlsx there instead."
        )
