"""The tables beside the page."""

import gzip
from pathlib import Path

import pandas as pd
import xlsxwriter

from voomkit.report.methods import COLUMNS, methods
from voomkit.report.names import file_names
from voomkit.report.run import Run

_FORMATS = {
    "p_value": "0.00E+00",
    "adj_p_value": "0.00E+00",
    "ranking_p_value": "0.00E+00",
    "n_genes": "0",
    "lib_size": "#,##0",
}


def write_tables(run: Run, folder: Path) -> None:
    for comparison in run.comparisons:
        write_tsv(comparison.table.rename_axis("gene_id"), folder / "tables" / f"{comparison.file}.tsv")
        if (sets := run.result.gene_sets.get(comparison.name)) is not None:
            write_tsv(sets, folder / "gene_sets" / f"{comparison.file}.tsv")
    write_matrix(run.result.fit.values, folder / "log_cpm.tsv", "%.6f")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, sep="\t", encoding="utf-8", lineterminator="\n")


def write_matrix(matrix: pd.DataFrame, path: Path, number: str) -> None:
    """Genes by samples. One format string a row is several times as fast as `to_csv`."""
    line = "%s" + f"\t{number}" * matrix.shape[1] + "\n"
    with gzip.GzipFile(path, "wb", 1, mtime=0) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(("\t".join(map(_quoted, ["gene_id", *matrix.columns])) + "\n").encode())
        for gene, row in zip(matrix.index, matrix.to_numpy()):
            file.write((line % (_quoted(gene), *row.tolist())).encode())


def _quoted(name: object) -> str:
    text = str(name)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in '"\t\r\n') else text


def write_workbook(run: Run, path: Path) -> None:
    """A sheet for each table, after one that says what they are."""
    tables = {
        c.name: (f"{c.title}. {c.words.question}", c.table.rename_axis("gene_id")) for c in run.comparisons
    }
    sheets = file_names(tables, "contrast", longest=26)
    contents = {sheets[name]: entry for name, entry in tables.items()}
    for c in run.comparisons:
        if c.name in run.result.gene_sets:
            contents[f"sets {sheets[c.name]}"] = (f"Gene sets for {c.title}.", run.result.gene_sets[c.name])
    data = run.result.data
    samples = pd.concat(
        [data.samples, data.lib_size, data.norm_factors, run.result.fit.sample_weights], axis=1
    )
    contents["Samples"] = ("The sample sheet, with library sizes.", samples.rename_axis("sample"))
    used = {column for _, table in contents.values() for column in table}
    about = [(name, description) for name, (description, _) in contents.items()]
    about += [(column, meaning) for column, meaning in COLUMNS.items() if column in used]
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
        sheet = book.add_worksheet("About")
        sheet.set_column(0, 0, 30, book.add_format({"bold": True, "valign": "top"}))
        sheet.set_column(1, 1, 120, book.add_format({"text_wrap": True}))
        for row, texts in enumerate([("Title", run.settings.title), *about, ("Methods", methods(run).text)]):
            for column, text in enumerate(texts):
                sheet.write_string(row, column, text)
        for name, (_, table) in contents.items():
            _write_sheet(book, name, table.reset_index(allow_duplicates=True))


def _write_sheet(book: xlsxwriter.Workbook, name: str, table: pd.DataFrame) -> None:
    """Text goes through `write_string`, so that none becomes a formula, a link or a date."""
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    for position, (column, values) in enumerate(table.items()):
        number = _FORMATS.get(str(column), "0.000" if values.dtype.kind == "f" else "General")
        width = 60 if column == "set" else 20 if position == 0 else 14
        sheet.set_column(position, position, width, book.add_format({"num_format": number}))
        sheet.write_string(0, position, str(column), bold)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for row, cells in enumerate(table.astype(object).where(table.notna(), None).to_numpy().tolist(), 1):
        for position, cell in enumerate(cells):
            if type(cell) in (int, float) and abs(cell) < float("inf"):
                sheet.write_number(row, position, cell)
            elif cell is not None:
                sheet.write_string(row, position, str(cell))
