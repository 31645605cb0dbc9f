"""Tables as one Excel workbook. `write_workbook` runs in a process of its own, which has no need of pandas."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

if TYPE_CHECKING:
    import pandas as pd

Sheets: TypeAlias = dict[str, list[tuple[str, np.ndarray]]]  # each sheet's columns, with their headings

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 1_048_575, 16_383, 32_767  # Excel's, less the labels
_CUT = " [cut here: too long for Excel]"
_WIDTHS = {"set": 60, "genes": 60, "About": 120}


def as_sheets(tables: Mapping[str, tuple[str, "pd.DataFrame"]], about: Sequence[tuple[str, str]]) -> Sheets:
    """A sheet for each (description, table), after one with the descriptions and the rows of `about`.

    A table that is too large for one sheet goes on over further ones.
    """
    sheets, contents = {}, []
    for name, (description, table) in tables.items():
        corners = product(range(0, len(table) or 1, MOST_ROWS), range(0, table.shape[1] or 1, MOST_COLUMNS))
        for number, (row, column) in enumerate(corners, 1):
            part = table.iloc[row : row + MOST_ROWS, column : column + MOST_COLUMNS]
            title = name if number == 1 else f"{name[:26]} ({number})"
            columns = part.reset_index(allow_duplicates=True).items()
            sheets[title] = [(str(heading), _plain(values)) for heading, values in columns]
            contents.append((title, description if number == 1 else f"The rest of {name}."))
    rows = np.array([about[0], *contents, *about[1:]], object)
    return {"About": [("Item", rows[:, 0]), ("About", rows[:, 1])]} | sheets


def write_workbook(path: Path, sheets: Sheets) -> None:
    book = Workbook(path, {"constant_memory": True})
    for name, columns in sheets.items():
        sheet = book.add_worksheet(name)
        sheet.add_write_handler(str, _write_text)
        for position, (heading, values) in enumerate(columns):
            style = (
                {"text_wrap": True, "valign": "top"} if name == "About" else _number_format(heading, values)
            )
            sheet.set_column(
                position, position, _WIDTHS.get(heading, 14 if position else 22), book.add_format(style)
            )
        sheet.write_row(0, 0, [heading for heading, _ in columns], book.add_format({"bold": True}))
        for row, cells in enumerate(zip(*(values.tolist() for _, values in columns)), 1):
            sheet.write_row(row, 0, cells)
        if name != "About":
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(columns[0][1]), len(columns) - 1)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk


def _number_format(heading: str, values: np.ndarray) -> dict[str, str]:
    if "p_value" in heading or heading.startswith("lfsr"):
        return {"num_format": "0.00E+00"}
    if heading == "lib_size":
        return {"num_format": "#,##0"}
    return {"num_format": "0.000"} if any(isinstance(value, float) for value in values) else {}


def _plain(values: "pd.Series") -> np.ndarray:
    """Numbers, or else text. A missing value becomes None, and an infinite one text."""
    is_number = values.dtype.kind in "iuf"
    is_finite = values.notna() & (values.abs() < np.inf) if is_number else False
    if np.all(is_finite):
        return values.to_numpy(float if values.dtype.kind == "f" else int)
    cells = values.astype(object).where(is_finite, values.astype(str)) if is_number else values.astype(str)
    return np.where(values.notna() & (cells != ""), cells.to_numpy(object), None)  # type: ignore[call-overload]


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Text stays text: XlsxWriter would make formulas and links of some, and take <r>...</r> for its own XML."""
    text = text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - len(_CUT)] + _CUT
    return sheet.write_string(row, column, f" {text}" if text.startswith("<r>") else text, *style)
