"""Tables as one Excel workbook.

XlsxWriter lays out the sheets. Their rows are added to its XML as text, because `write_row` is seven times as
slow: it would add a third to the time of a small report, and double that of a report on many contrasts or levels.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import product
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from voomkit.report.files.tsv import as_texts, is_numeric, pieces

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 1_048_575, 16_383, 32_767  # Excel's, less the labels
_CUT = " [cut here: too long for Excel]"
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NEEDS_CARE = re.compile(f"[&<>]|{_UNWRITABLE.pattern}")
_TEXT = ' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
_WIDTHS = {"set": 60, "genes": 60, "About": 120}


def write_workbook(
    path: Path, tables: Mapping[str, tuple[str, pd.DataFrame]], about: Sequence[tuple[str, str]]
) -> None:
    """A sheet for each (description, table), after one with the descriptions and the rows of `about`."""
    parts = {name: part for whole, entry in tables.items() for name, part in _fitted(whole, *entry)}
    rows = [about[0], *((name, description) for name, (description, _) in parts.items()), *about[1:]]
    contents = pd.DataFrame(rows, columns=["Item", "About"])
    sheets = {"About": contents} | {name: table for name, (_, table) in parts.items()}
    with (
        ZipFile(_empty_sheets(sheets)) as empty,
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as full,
    ):
        filled = {
            f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(sheets.values(), 1)
        }
        for name in empty.namelist():
            xml = empty.read(name).decode()
            with full.open(name, "w") as file:
                for text in _with_rows(xml, filled[name]) if name in filled else [xml]:
                    file.write(text.encode())


def _fitted(
    name: str, description: str, table: pd.DataFrame
) -> Iterator[tuple[str, tuple[str, pd.DataFrame]]]:
    """A table that is too large for a sheet goes on over further ones."""
    corners = product(range(0, max(len(table), 1), MOST_ROWS), range(0, max(table.shape[1], 1), MOST_COLUMNS))
    for number, (row, column) in enumerate(corners, 1):
        part = table.iloc[row : row + MOST_ROWS, column : column + MOST_COLUMNS].reset_index(
            allow_duplicates=True
        )
        if number == 1:
            yield name, (description, part)
        else:
            yield f"{name[:26]} ({number})", (f"The rest of {name}, which is too large for one sheet.", part)


def _empty_sheets(sheets: Mapping[str, pd.DataFrame]) -> BytesIO:
    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for position, (column, values) in enumerate(table.items()):
                style = {"text_wrap": True, "valign": "top"} if name == "About" else _number_format(values)
                width = _WIDTHS.get(str(column), 14 if position else 22)
                sheet.set_column(position, position, width, book.add_format(style))
                sheet.write_string(0, position, _shortened(str(column)), bold)
            if name != "About":
                sheet.freeze_panes(1, 1)
                sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    return file


def _number_format(column: pd.Series) -> dict[str, str]:
    if "p_value" in str(column.name) or column.name == "lfsr":
        return {"num_format": "0.00E+00"}
    if column.name == "lib_size":
        return {"num_format": "#,##0"}
    return {"num_format": "0.000"} if column.dtype.kind == "f" else {}


def _with_rows(xml: str, table: pd.DataFrame) -> Iterator[str]:
    head, end, tail = xml.partition("</sheetData>")
    styles = {
        position: style
        for low, high, style in re.findall(r'<col min="(\d+)" max="(\d+)"[^>]*? style="(\d+)"', head)
        for position in range(int(low) - 1, int(high))
    }
    corner = f"{xl_col_to_name(table.shape[1] - 1)}{len(table) + 1}"
    yield re.sub(r'(?<=<dimension ref=")[^"]*', f"A1:{corner}", head)
    for part in pieces(table):
        numbers = list(map(str, (part.index + 2).tolist()))
        columns: list = ['<row r="', numbers, '">']
        for position, (_, column) in enumerate(part.items()):
            before, cells, after = _cells(column)
            columns[-1] += (
                f'<c r="{xl_col_to_name(position)}'  # optional in the standard, but not in Gnumeric
            )
            columns += [numbers, f'" s="{styles.get(position, 0)}"{before}', cells, after]
        yield _interleaved([*columns, "</row>"], len(part))
    yield end + tail


def _cells(column: pd.Series) -> tuple[str, list[str], str]:
    """What ends each cell's XML: a part before that all share, its own part, and a shared part after.

    Text is marked as text, so that none becomes a formula, a link or a date.
    """
    texts = as_texts(column)
    if is_numeric(column) and np.isfinite(column.to_numpy()).all():
        return "><v>", texts, "</v></c>"
    if is_numeric(column):
        return "", [f"><v>{text}</v></c>" if text[-1:].isdigit() else _text_cell(text) for text in texts], ""
    if max(map(len, texts)) > MOST_LETTERS or _NEEDS_CARE.search("".join(texts)):
        texts = [_UNWRITABLE.sub(lambda m: f"_x{ord(m[0]):04X}_", escape(_shortened(text))) for text in texts]
    return (_TEXT[0], texts, _TEXT[1]) if all(texts) else ("", list(map(_text_cell, texts)), "")


def _text_cell(text: str) -> str:
    return text.join(_TEXT) if text else "/>"


def _shortened(text: str) -> str:
    return text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - len(_CUT)] + _CUT


def _interleaved(columns: list[str | list[str]], n_rows: int) -> str:
    """The rows of these columns, joined. A lone string stands in every row."""
    items = [""] * (len(columns) * n_rows)
    for position, column in enumerate(columns):
        items[position :: len(columns)] = [column] * n_rows if isinstance(column, str) else column
    return "".join(items)
