"""Delimited text as a table: finding the header under any title, and reading the rows below it."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.reading.head import REMARK, first_rows, n_filled, sniff, table_start
from voomkit.inputs.reading.text import read_text
from voomkit.inputs.table import require_size


@contextmanager
def about(source: object) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__


@dataclass(frozen=True)
class Delimited:
    """A table's text from its first row on, which may or may not be a header."""

    content: bytes
    delimiter: str
    first_line: int
    first_row: list[str]
    next_rows: list[list[str]]
    title: list[str]

    @property
    def lacks_corner(self) -> bool:
        """R's write.table gives the column of row names no header cell."""
        is_short = all(len(row) == len(self.first_row) + 1 for row in self.next_rows)
        has_last_column = any(row[-1] for row in self.next_rows) or not self.first_row[-1]
        return bool(self.next_rows) and is_short and has_last_column

    @property
    def header(self) -> list[str]:
        return ["", *self.first_row] if self.lacks_corner else self.first_row

    def read(self, header: list[str] | None, is_text: Callable[[int, str], bool]) -> pd.DataFrame:
        """The rows under `header` (None: the first row is the header). Blank cells are NaN."""
        names = list(self.header if header is None else header)
        width = max(map(len, [names, *self.next_rows])) + 1  # room for a stray delimiter at the end of a row
        n_named = len(names)
        names += [""] * (width - n_named)
        as_text = {i: object for i, name in enumerate(names) if is_text(i, name)}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = self._parse(header is None, width, dtype=as_text)
        if doubtful := [i for i in table if _needs_spelling(table[i])]:
            table = self._parse(header is None, width, dtype=as_text | dict.fromkeys(doubtful, object))
        self._refuse_swallowed_rows(table, header is None)
        for row in table.index[table.iloc[:, n_named:].notna().any(axis=1)]:
            if not REMARK.match(name := str(table.loc[row].dropna().iloc[0])):
                raise self._too_long(f"The row of {name!r}")
        kept = [i for i, name in enumerate(names) if name or _is_filled(table[i]).any()]
        for i in set(table) - set(kept):
            del table[i]
        table.columns = pd.Index([names[i] for i in kept])
        return _without_remarks(table)

    def _parse(self, has_header: bool, width: int, **options: Any) -> pd.DataFrame:
        try:
            return pd.read_csv(
                io.BytesIO(self.content),
                sep=self.delimiter,
                header=None,
                names=range(width),
                skiprows=int(has_header),
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                encoding="utf-8",
                **options,
            )
        except pd.errors.ParserError as error:
            if long := re.search(r"in line (\d+), saw", str(error)):
                raise self._too_long(f"Line {int(long[1]) + self.first_line - 1:,}") from error
            raise InputError('A quotation mark (") is never closed; remove or close it.') from error

    def _too_long(self, row: str) -> InputError:
        return InputError(
            f"{row} has more cells than the header; name every column, and put quotes around any value "
            f"that holds {self.delimiter!r}."
        )

    def _refuse_swallowed_rows(self, table: pd.DataFrame, has_header: bool) -> None:
        if b'"' not in self.content or self.content.count(b"\n") <= len(table) + has_header:
            return
        for _, cells in table.select_dtypes(exclude="number").items():
            for cell in cells.dropna().astype(str):
                if "\n" in cell and cell.count(self.delimiter) >= len(self.first_row) - 1:
                    raise InputError(
                        f'The quotation mark (") before {cell[:30]!r} is not closed on its line; remove it.'
                    )


def open_delimited(path: Path) -> Delimited:
    return as_delimited(read_text(path))


def as_delimited(text: str) -> Delimited:
    delimiter = sniff(text)
    if delimiter * 100 + "\n" in text[:1_000_000]:  # Excel pads rows out to the last formatted column
        text = "\n".join(line.rstrip(delimiter) for line in text.split("\n"))
    rows = first_rows(text, delimiter)
    first = table_start([row for _, row in rows])
    start, first_row = rows[first]
    first_row[0] = first_row[0].lstrip("# ")
    next_rows = [row for _, row in rows[first + 1 :] if n_filled(row) > 1 and not REMARK.match(row[0])]
    title = [" ".join(row).strip() for _, row in rows[:first] if any(row) and not REMARK.match(row[0])]
    content = text[start:].encode("utf-8")
    require_size(max(content.count(b"\n") - 1, 0), len(first_row) - 1)
    return Delimited(content, delimiter, text.count("\n", 0, start) + 1, first_row, next_rows, title)


def without_footer(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Split off sentences under the table. A word or two may be a name whose values are missing, and stays."""
    end = len(table)
    while end and len(str(table.iat[end - 1, 0]).split()) > 2 and table.iloc[end - 1, 1:].isna().all():
        end -= 1
    return table.iloc[:end], list(table.iloc[end:, 0])


def skipped_text(name: str, lines: list[str]) -> list[str]:
    starts = listing((line[:60] for line in lines), 3)
    return [f"Skipped text around the table in {name}: {starts}."] if lines else []


def _needs_spelling(values: pd.Series) -> bool:
    """1.234 may be 1234 with a thousands separator, and a long column may turn to text part of the way down."""
    if values.dtype.kind != "f":
        return pd.api.types.infer_dtype(values).startswith("mixed")
    numbers = values.to_numpy()
    return bool((numbers >= 1).any() and not ((numbers >= 1000) | ((numbers != 0) & (numbers < 1))).any())


def _is_filled(cells: pd.Series) -> pd.Series:
    return cells.notna() & (cells != "")


def _without_remarks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and rows that hold a remark and nothing else."""
    if table.shape[1] < 2:
        return table
    suspects = table[table.iloc[:, -1].isna()]
    suspects = suspects[suspects.iloc[:, 1:].isna().all(axis=1)].iloc[:, 0].fillna("").astype(str)
    remarks = suspects.index[[not text.strip() or bool(REMARK.match(text)) for text in suspects]]
    return table.drop(remarks) if len(remarks) else table
