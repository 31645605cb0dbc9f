"""What one file of counts holds, by the tool that wrote it."""

import io
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs import columns
from voomkit.inputs.names import count_matches
from voomkit.inputs.numerals import MISSING, as_text, is_number
from voomkit.inputs.reading.delimited import Delimited, as_delimited, without_footer
from voomkit.options import STRANDS

ESTIMATES = ["count", "abundance", "length"]


class Layout(Enum):
    MATRIX = "a count table"
    UNNAMED_LENGTHS = "a table of id, length and count without a header"
    STAR = "STAR's gene counts"
    TRANSCRIPTS = "transcript estimates from salmon, kallisto or RSEM"
    GENES = "gene estimates"


# Each tool's names for the estimated count, the abundance and the effective length.
_QUANTIFIERS = [
    ("NumReads", "TPM", "EffectiveLength"),  # salmon
    ("est_counts", "tpm", "eff_length"),  # kallisto
    ("expected_count", "TPM", "effective_length"),  # RSEM
]


@dataclass(frozen=True)
class CountFile:
    """`table` is indexed by id. A column of counts that the file does not name is called by the file's label."""

    label: str
    layout: Layout
    table: pd.DataFrame


def read_count_file(
    text: str, path: Path, label: str, known_names: list[str], is_alone: bool, notes: list[str]
) -> CountFile:
    """`known_names`, the cells of the sample sheet, help to recognise a header such as `x,1,2,3`."""
    if (table := _untouched_estimates(text)) is not None:
        return _estimates(table, path, label)
    file = as_delimited(text)
    header = None if _has_header(file, known_names) else _header_for(file, label, is_alone)
    if header is None and file.lacks_corner:
        _refuse_missing_name(file)
    first_filled = min((next(i for i, cell in enumerate(row) if cell) for row in file.next_rows), default=0)

    def is_text(position: int, name: str) -> bool:
        is_estimate = any(name in names for names in _QUANTIFIERS)
        return position <= first_filled or (columns.names_annotation(name) and not is_estimate)

    table = file.read(header, is_text)
    table = _indexed(without_footer(table, file, path, notes), known_names)
    if header and "length" in header:
        return CountFile(label, Layout.UNNAMED_LENGTHS, table)
    if "stranded_first" in table.columns:  # the GDC's copy of STAR's file
        names = dict(zip(["stranded_first", "stranded_second"], STRANDS[1:]))
        table = table.loc[:, ~columns.are_normalised(table.columns)].rename(columns=names)
    if set(STRANDS) <= set(table.columns):
        return CountFile(label, Layout.STAR, table)
    for names_used in _QUANTIFIERS:
        if set(names_used) <= set(table.columns):
            return _estimates(table.filter([*names_used, "gene_id"]), path, label)
    if {"read_count", "precursor", "total"} <= set(table.columns):  # miRDeep2: read_count is over all samples
        samples = [name for name in table.columns if f"{name}(norm)" in table.columns]
        table = table[["precursor", *(samples if len(samples) > 1 else ["read_count"])]]
    generic = [name for name in table.columns if columns.COUNTS.fullmatch(columns.squeezed(name))]
    if len(generic) == 1:
        table = table.loc[:, ~columns.are_normalised(table.columns)].rename(columns={generic[0]: label})
    return CountFile(label, Layout.MATRIX, table)


def _untouched_estimates(text: str) -> pd.DataFrame | None:
    """Read a quantifier's file that nobody has edited. This is twice as fast as the general reader."""
    header = text[: text.find("\n")].split("\t")
    names = next((names for names in _QUANTIFIERS if set(names) <= set(header[1:])), None)
    if names is None or not header[0] or "gene_id" in header[1:] or '"' in text or text.count("\n") < 2:
        return None
    used = [0, *map(header.index, names)]
    try:
        rows = np.loadtxt(io.StringIO(text), "O,f8,f8,f8", None, "\t", skiprows=1, usecols=used, ndmin=1)
    except ValueError:
        return None
    ids, *estimates = (rows[field] for field in ("f0", "f1", "f2", "f3"))
    return pd.DataFrame(dict(zip(names, estimates)), pd.Index(ids, name=header[0]))


def _estimates(table: pd.DataFrame, path: Path, label: str) -> CountFile:
    is_genes = table.index.name == "gene_id" or ".genes." in path.name
    table = table.rename(columns=dict(zip(table.columns, ESTIMATES)))
    return CountFile(label, Layout.GENES if is_genes else Layout.TRANSCRIPTS, table)


def _has_header(file: Delimited, known_names: list[str]) -> bool:
    first, *others = file.header
    cells = [cell for cell in others if cell]
    if not first or columns.names_gene_ids(first) or not cells:
        return True
    if not is_number(cells[-1]) and cells[-1] not in MISSING:
        return True
    could_be_names = len(cells) > 1 and first != "N_unmapped" and all(map(is_number, cells))
    return could_be_names and count_matches(known_names, cells) > max(1, len(cells) / 2)


def _refuse_missing_name(file: Delimited) -> None:
    """A header that is one cell short may be R's. But if that puts `gene_id` above counts, a name is missing."""
    name, rows = file.first_row[0], file.next_rows
    is_id = columns.names_gene_ids(name) and "entrez" not in name.lower()
    if is_id and all(is_number(row[1]) and not row[0].isdigit() for row in rows):
        raise InputError(
            f"The header has {len(file.first_row):,} names for {len(rows[0]):,} columns; add the missing one."
        )


def _header_for(file: Delimited, label: str, is_alone: bool) -> list[str]:
    """Column names for the files that have none: STAR's, HTSeq's, and id, length and count."""
    first, *cells = file.header
    while not cells[-1]:
        cells.pop()
    if first == "N_unmapped" and len(cells) == 3:
        return ["gene_id", *STRANDS]
    has_attributes = f"no_feature{file.delimiter * len(cells)}".encode() in file.content
    if sum(map(is_number, cells)) > 1 and not has_attributes:
        if len(cells) == 2 and not is_alone:
            return ["gene_id", "length", label]
        raise InputError(
            f"The first row ({listing(file.header, 4)}) does not look like a header. Add one that names the "
            "columns, such as gene_id and the samples, or gene_id, length and count."
        )
    return ["gene_id", *(f"attribute_{i}" for i in range(1, len(cells))), label]


def _indexed(table: pd.DataFrame, known_names: list[str]) -> pd.DataFrame:
    if table.shape[1] < 2:
        raise InputError("There is only one column; a column of gene ids and one of counts are needed.")
    first = table.columns[0]
    if columns.names_gene_ids(first) and not columns.SYMBOL.fullmatch(columns.squeezed(first)):
        return columns.with_index(table, 0)
    if _starts_with_row_numbers(table):
        return _indexed(table.iloc[:, 1:], known_names)
    is_words = columns.holds_text(table.iloc[:, 0])
    # Ids come first, unless a position, a symbol or a number is there and another column is called an id.
    if first and (columns.names_annotation(first) or not is_words):
        if any(map(columns.names_gene_ids, table.columns)):
            return columns.with_gene_index(table.reset_index(drop=True))
        if first in known_names:
            raise InputError(f"The first column, {first!r}, is a sample; put a column of gene ids before it.")
    return columns.with_index(table, 0)


def _starts_with_row_numbers(table: pd.DataFrame) -> bool:
    """R and pandas number the rows unless told not to. After filtering, the numbers have gaps."""
    first, second = table.columns[:2]
    cells = as_text(table.iloc[:1000, 0].dropna())
    if not all(map(str.isdigit, cells)):
        return False
    if cells[:3] in (["0", "1", "2"], ["1", "2", "3"]) and columns.holds_text(table.iloc[:, 1]):
        return True
    is_symbol = columns.SYMBOL.fullmatch(columns.squeezed(second))  # then the numbers may be Entrez ids
    return not first and columns.names_gene_ids(second) and not is_symbol
