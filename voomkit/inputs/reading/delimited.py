"""Delimited text as a table: finding the header under any title, and reading the rows below it."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from statistics import mode, multimode
from typing import Any

import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.columns import SAMPLE_ID, names_gene_ids
from voomkit.inputs.numerals import is_number
from voomkit.inputs.table import require_size

REMARK = re.compile(r"\s*\"?([#!]|```)")  # GEO starts its remarks with !

_DELIMITERS = "\t;, |"
_MARKS = ("\t", r"(?<!\d),|,(?!\d)", ";", ",", r"\|", " ")  # a comma between digits may be a decimal mark
_HEAD = 40  # lines that are enough to show a table's layout
_QUOTED_LINE = re.compile(r'^"((?:[^"\n]|"")*)"[,;\t]*$', re.MULTILINE)


@dataclass(frozen=True)
class Delimited:
    """A table's text from its first row on, which may or may not be a header."""

    content: bytes
    delimiter: str
    first_line: int
    first_row: list[str]
    next_rows: list[list[str]]
    n_titles: int  # lines of text above the table

    @property
    def lacks_corner(self) -> bool:
        """R's write.table gives the column of row names no header cell."""
        is_short = all(len(row) == len(self.first_row) + 1 for row in self.next_rows)
        has_last_column = any(row[-1] for row in self.next_rows) or not self.first_row[-1]
        return bool(self.next_rows) and is_short and has_last_column

    @property
    def header(self) -> list[str]:
        return ["", *self.first_row] if self.lacks_corner else self.first_row

    def read(self, header: list[str] | None = None, is_text: Callable = lambda *_: True) -> pd.DataFrame:
        """The table, with NaN for blank cells. Give a `header` if the first row is not one.

        A column is read as numbers only if `is_text(position, name)` is false.
        """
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
        kept = [i for i, name in enumerate(names) if name or (table[i].dropna() != "").any()]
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
        """A stray quotation mark makes one cell of all the rows up to the next one."""
        if b'"' not in self.content or self.content.count(b"\n") <= len(table) + has_header:
            return
        for _, cells in table.select_dtypes(exclude="number").items():
            for cell in cells.dropna().astype(str):
                if "\n" in cell and cell.count(self.delimiter) >= len(self.first_row) - 1:
                    raise InputError(
                        f'The quotation mark (") before {cell[:30]!r} is not closed on its line; remove it.'
                    )


def as_delimited(text: str) -> Delimited:
    text = _unquoted(text)
    delimiter = sniff(text)
    if delimiter * 100 + "\n" in text[:1_000_000]:  # Excel pads rows out to the last formatted column
        text = "\n".join(line.rstrip(delimiter) for line in text.split("\n"))
    rows = _first_rows(text, delimiter)
    first = _table_start([row for _, row in rows])
    start, first_row = rows[first]
    first_row[0] = first_row[0].lstrip("# ")
    next_rows = [row for _, row in rows[first + 1 :] if _n_filled(row) > 1 and not REMARK.match(row[0])]
    titles = sum(any(row) and not REMARK.match(row[0]) for _, row in rows[:first])
    content = text[start:].encode("utf-8")
    require_size(max(content.count(b"\n") - 1, 0), len(first_row) - 1)
    return Delimited(content, delimiter, text.count("\n", 0, start) + 1, first_row, next_rows, titles)


def _unquoted(text: str) -> str:
    """A spreadsheet that opened a table as a single column saves each whole line in quotes. Take those off."""
    head = _first_lines(text)
    if sum(bool(_QUOTED_LINE.match(line)) for line in head) <= len(head) / 2:
        return text
    return _QUOTED_LINE.sub(lambda line: line[1].replace('""', '"'), text)


def without_footer(table: pd.DataFrame, file: Delimited, path: Path, notes: list[str]) -> pd.DataFrame:
    """Drop sentences under the table. A word or two may be a name whose values are missing, and stays.

    The note counts the title too. It does not quote the text, which may be private: notes are shown in the report.
    """
    end = len(table)
    while end and len(str(table.iat[end - 1, 0]).split()) > 2 and table.iloc[end - 1, 1:].isna().all():
        end -= 1
    if n_lines := file.n_titles + len(table) - end:
        notes.append(f"Skipped {n_lines:,} line(s) of text around the table in {path.name}.")
    return table.iloc[:end]


def _needs_spelling(values: pd.Series) -> bool:
    """Whether to read a column again as text: it mixes types, or its 1.234 could mean a thousand and more."""
    if values.dtype.kind != "f":
        return pd.api.types.infer_dtype(values).startswith("mixed")
    numbers = values.to_numpy()
    return bool((numbers >= 1).any() and not ((numbers >= 1000) | ((numbers != 0) & (numbers < 1))).any())


def _without_remarks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and rows that hold a remark and nothing else."""
    if table.shape[1] < 2:
        return table
    suspects = table[table.iloc[:, -1].isna()]
    suspects = suspects[suspects.iloc[:, 1:].isna().all(axis=1)].iloc[:, 0].fillna("").astype(str)
    remarks = suspects.index[[not text.strip() or bool(REMARK.match(text)) for text in suspects]]
    return table.drop(remarks) if len(remarks) else table


def sniff(text: str) -> str:
    """The delimiter, judged without quoted text, and from typical lines, so that no title or footer misleads."""
    lines = re.sub(r"\"[^\"]*\"|['\"]|(?<= ) +", "", "\n".join(_first_lines(text))).split("\n")
    usual = max(multimode(map(_delimiters_in, lines)), key=len)
    sample = [line for line in lines if _delimiters_in(line) == usual]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff("\n".join(sample), _DELIMITERS).delimiter
    except csv.Error as error:
        raise InputError(
            "No columns were found. A table needs at least two, such as a sample and its group, "
            "separated by tabs, commas or semicolons."
        ) from error


def _delimiters_in(line: str) -> str:
    """The line's likeliest delimiter, repeated as often as it occurs."""
    for mark in _MARKS:
        if found := re.search(mark, line):
            return found[0] * line.count(found[0])
    return ""


def _first_lines(text: str) -> list[str]:
    return [line for _, line in islice(_lines(text), _HEAD) if _kind(line) == "cells"]


def _first_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The cells of the first rows, with the place in the text where each row starts."""
    head = list(islice(_lines(text), _HEAD))
    # featureCounts lists every exon in one cell, which can pass the csv module's limit.
    long_cell = re.compile(rf'([^{delimiter}"]{{1000}})[^{delimiter}"]+')
    lines = [long_cell.sub(r"\1", line) if len(line) > 100_000 else line for _, line in head]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows, line_number = [], 0
    try:
        for row in reader:
            rows.append((head[line_number][0], [cell.strip() for cell in row] or [""]))
            line_number = reader.line_num
    except csv.Error as error:
        raise InputError(f"This is not a table ({error}); save it as CSV or TSV.") from error
    return rows


def _n_filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _table_start(rows: list[list[str]]) -> int:
    """Where the table starts: a title fills fewer cells than the rows of a table do."""
    widths = [_n_filled(row) for row in rows if _n_filled(row) > 1] or [2]
    usual = mode(widths[len(widths) // 2 :])
    fewest = usual - 1 if usual > 3 else usual  # a wider table may have one column without a name
    for position, row in enumerate(rows[:10]):
        names_ids = names_gene_ids(row[0]) or SAMPLE_ID.fullmatch(row[0])
        if names_ids and _n_filled(row) >= usual and not any(map(is_number, row)):
            return position
    for position, row in enumerate(rows):
        below = rows[min(position + 1, len(rows) - 1)]
        if REMARK.match(row[0]) and (row is below or len(row) != len(below)):
            continue  # a header may start with #, but then it is as wide as the table
        has_corner = bool(below[0] and not row[0]) or (all(row) and len(row) + 1 == len(below) > 2)
        is_sparse_data = bool(row[0]) and len(row) == len(below) and row[-1].isdigit() and below[-1].isdigit()
        if is_sparse_data or _n_filled(row) + has_corner >= fewest:
            return position
    raise InputError("No header was found; give the table a first row that names its columns.")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines, with where each starts. Of a run of blank lines or of remarks, only the last is given."""
    lines = ((found.start(), found[0].removesuffix("\n")) for found in re.finditer(r".+\n?|\n", text))
    for kind, run in groupby(lines, lambda line: _kind(line[1])):
        yield from deque(run, maxlen=1) if kind != "cells" else run  # noqa: B031 (only one branch runs)


def _kind(line: str) -> str:
    if REMARK.match(line):
        return "remark"
    return "cells" if line.strip(_DELIMITERS) else "blank"
