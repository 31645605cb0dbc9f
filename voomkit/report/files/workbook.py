"""Tables as one Excel workbook. xlsxturbo writes text as text, so none becomes a formula, a link or a date."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxturbo import dfs_to_xlsx

from voomkit.errors import InputError

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 1_048_575, 16_383, 32_767  # Excel's, less the labels
_CUT = " [cut here: too long for Excel]"
_WIDTHS = {"set": 60, "genes": 60}
_ABOUT = {
    "column_widths": {0: 22, 1: 120},
    "column_formats": {"*": {"wrap_text": True, "align_vertical": "top"}},
}


def write_workbook(
    path: Path, tables: Mapping[str, tuple[str, pd.DataFrame]], about: Sequence[tuple[str, str]]
) -> None:
    """A sheet for each (description, table), after one with the descriptions and the rows of `about`."""
    parts = [part for name, entry in tables.items() for part in _fitted(name, *entry)]
    rows = [about[0], *((name, description) for name, description, _ in parts), *about[1:]]
    sheets: list[Any] = [(_storable(pd.DataFrame(rows, columns=["Item", "About"])), "About", _ABOUT)]
    sheets += [(_storable(table), name, _layout(table)) for name, _, table in parts]
    try:
        dfs_to_xlsx(sheets, path, header_format={"bold": True}, constant_memory=True, compression_level=2)
    except BaseException as error:  # on a full disk the library panics, and a panic is not an Exception
        if not isinstance(error, OSError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"Cannot write {path.name} ({error}); make room in the output folder and in the system's temporary "
            "folder, which the environment variable TMPDIR names."
        ) from None


def _fitted(name: str, description: str, table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A table that is too large for a sheet goes on over further ones."""
    corners = product(range(0, max(len(table), 1), MOST_ROWS), range(0, max(table.shape[1], 1), MOST_COLUMNS))
    for number, (row, column) in enumerate(corners, 1):
        part = table.iloc[row : row + MOST_ROWS, column : column + MOST_COLUMNS]
        part = part.reset_index(allow_duplicates=True).rename(columns=lambda label: _cell(str(label)))
        if number == 1:
            yield name, description, part
        else:
            yield f"{name[:26]} ({number})", f"The rest of {name}, which is too large for one sheet.", part


def _layout(table: pd.DataFrame) -> dict[str, Any]:
    widths = {k: _WIDTHS.get(name, 14 if k else 22) for k, name in enumerate(table)}
    formats = {name: {"num_format": _number_format(name)} for name in table.select_dtypes(float)}
    return {"column_widths": widths, "column_formats": formats, "freeze_panes": (1, 1), "autofilter": True}


def _number_format(name: str) -> str:
    if "p_value" in name or name == "lfsr":
        return "0.00E+00"
    return "#,##0" if name == "lib_size" else "0.000"


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    columns = [
        values if values.dtype.kind in "fiu" and not np.isinf(values).any() else values.map(_cell)
        for _, values in table.items()
    ]
    return pd.concat(columns, axis=1)


def _cell(value: Any) -> Any:
    """Excel has no infinity, and a limit to the length of a text."""
    if isinstance(value, str):
        return value if len(value) <= MOST_LETTERS else value[: MOST_LETTERS - len(_CUT)] + _CUT
    return str(value) if isinstance(value, float) and np.isinf(value) else value
