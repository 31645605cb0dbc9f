"""The first lines of a text table: their delimiter, and where the table starts under any title."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import groupby, islice
from statistics import multimode

from voomkit.errors import InputError
from voomkit.inputs.columns import names_gene_ids
from voomkit.inputs.numerals import is_number
from voomkit.inputs.sheet import SAMPLE_ID

REMARK = re.compile(r"\s*\"?([#!]|```)")  # GEO starts its remarks with !

_DELIMITERS = "\t;, |"
_MARKS = ("\t", r"(?<!\d),|,(?!\d)", ";", ",", r"\|", " ")  # a comma inside a number says least
_HEAD = 40  # lines that are enough to show a table's layout


def sniff(text: str) -> str:
    # The sample is the lines of the commonest shape, so no title, footer or short row, less any quoted text.
    text = "\n".join(line for _, line in islice(_lines(text), _HEAD) if _kind(line) == "cells")
    lines = re.sub(r"\"[^\"]*\"|['\"]|(?<= ) +", "", text).split("\n")
    usual = max(multimode(map(_shape, lines)), key=len)
    sample = [line for line in lines if _shape(line) == usual]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff("\n".join(sample), _DELIMITERS).delimiter
    except csv.Error as error:
        raise InputError(
            "No columns were found. A table needs at least two, such as a sample and its group, "
            "separated by tabs, commas or semicolons."
        ) from error


def _shape(line: str) -> str:
    found = next(filter(None, (re.search(mark, line) for mark in _MARKS)), None)
    return found[0] * line.count(found[0]) if found else ""


def first_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The cells of the first rows, with the place in the text where each row starts."""
    head = list(islice(_lines(text), _HEAD))
    # featureCounts lists every exon in one cell, which can pass the csv module's limit.
    lines = (
        re.sub(rf'([^{delimiter}"]{{1000}})[^{delimiter}"]+', r"\1", line) if len(line) > 100_000 else line
        for _, line in head
    )
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows, line_number = [], 0
    try:
        for row in reader:
            rows.append((head[line_number][0], [cell.strip() for cell in row] or [""]))
            line_number = reader.line_num
    except csv.Error as error:
        raise InputError(f"This is not a table ({error}); save it as CSV or TSV.") from error
    return rows


def n_filled(row: list[str]) -> int:
    return len(row) - row.count("")


def table_start(rows: list[list[str]]) -> int:
    """Where the table starts: a title fills fewer cells than the rows of a table do."""
    widths = [n_filled(row) for row in rows if n_filled(row) > 1] or [2]
    usual = Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
    for position, row in enumerate(rows[:10]):
        if n_filled(row) >= max(2, usual) and _is_plainly_header(row):
            return position
    for position, row in enumerate(rows):
        below = rows[min(position + 1, len(rows) - 1)]
        if REMARK.match(row[0]) and (row is below or len(row) != len(below)):
            continue  # a header may start with #, but then it is as wide as the table
        has_corner = bool(below[0] and not row[0]) or (all(row) and len(row) + 1 == len(below) > 2)
        is_sparse_data = bool(row[0]) and len(row) == len(below) and row[-1].isdigit() and below[-1].isdigit()
        if is_sparse_data or n_filled(row) + has_corner >= max(2, usual - (usual > 3)):
            return position
    raise InputError("No header was found; give the table a first row that names its columns.")


def _is_plainly_header(row: list[str]) -> bool:
    is_id = names_gene_ids(row[0]) or SAMPLE_ID.fullmatch(row[0])
    return bool(is_id) and not any(map(is_number, row))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines, with where each starts. Of a run of blank lines or of remarks, only the last is given."""
    lines = ((found.start(), found[0].removesuffix("\n")) for found in re.finditer(r".+\n?|\n", text))
    for kind, run in groupby(lines, lambda line: _kind(line[1])):
        yield from deque(run, maxlen=1) if kind != "cells" else run  # noqa: B031 (only one branch runs)


def _kind(line: str) -> str:
    return "remark" if REMARK.match(line) else "cells" if line.strip(_DELIMITERS) else "blank"
