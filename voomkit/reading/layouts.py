"""What one file of counts holds, by the tool that wrote it."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.reading.delimited import Delimited, open_delimited
from voomkit.stats.tidy import columns
from voomkit.stats.tidy.names import count_matches
from voomkit.stats.tidy.numerals import MISSING, as_text, is_number

STRANDS = ["unstranded", "forward", "reverse"]  # STAR's columns 2, 3 and 4


class Layout(Enum):
    MATRIX = "a count table"
    STAR = "STAR's gene counts"
    TRANSCRIPTS = "transcript estimates"


# Each tool's names for the estimated count, the abundance and the effective length.
_QUANTIFIERS = [
    ("NumReads", "TPM", "EffectiveLength"),  # salmon
    ("est_counts", "tpm", "eff_length"),  # kallisto
    ("expected_count", "TPM", "effective_length"),  # RSEM
]
_COUNT = re.compile(r"(raw|read|expected|est|htseq|gene|num|n)?(counts?|reads)|value")


@dataclass(frozen=True)
class CountFile:
    """`table` is indexed by id. A column of counts that the file does not name is called by the file's label."""

    label: str
    layout: Layout
    table: pd.DataFrame


def read_count_file(path: Path, label: str, known_names: list[str]) -> CountFile:
    """`known_names`, the cells of the sample sheet, help to recognise a header such as `x,1,2,3`."""
    file = open_delimited(path)
    header = None if _has_header(file, known_names) else _header_for(file, label)
    table = file.read(header, lambda position, name: position == 0 or columns.names_annotation(name))
    table = _indexed(_without_footer(table), known_names)
    if set(STRANDS) <= set(table.columns):
        return CountFile(label, Layout.STAR, table)
    if "stranded_first" in table.columns:  # the GDC's copy of STAR's file
        names = dict(zip(["stranded_first", "stranded_second"], STRANDS[1:]))
        kept = [name for name in table.columns if not columns.NORMALISED.search(name)]
        return CountFile(label, Layout.STAR, table[kept].rename(columns=names))
    for names_used in _QUANTIFIERS:
        if set(names_used) <= set(table.columns):
            if table.index.name == "gene_id" or ".genes." in path.name:
                return CountFile(label, Layout.MATRIX, table[[names_used[0]]].set_axis([label], axis=1))
            table = table[list(names_used)].set_axis(["count", "abundance", "length"], axis=1)
            return CountFile(label, Layout.TRANSCRIPTS, table)
    generic = [name for name in table.columns if _COUNT.fullmatch(columns.squeezed(name))]
    if len(generic) == 1:
        kept = [name for name in table.columns if not columns.NORMALISED.search(name)]
        table = table.loc[:, table.columns.isin(kept)].rename(columns={generic[0]: label})
    return CountFile(label, Layout.MATRIX, table)


def _has_header(file: Delimited, known_names: list[str]) -> bool:
    first, *others = file.header
    cells = [cell for cell in others if cell]
    if not first or columns.names_gene_ids(first) or not cells:
        return True
    if not is_number(cells[-1]) and cells[-1] not in MISSING:
        return True
    return len(cells) > 1 and first != "N_unmapped" and count_matches(known_names, cells) == len(cells)


def _header_for(file: Delimited, label: str) -> list[str]:
    """Column names for the files that have none: STAR's, HTSeq's, and id, length and count."""
    first, *cells = file.header
    while not cells[-1]:
        cells.pop()
    if first == "N_unmapped" and len(cells) == 3:
        return ["gene_id", *STRANDS]
    if sum(map(is_number, cells)) > 1 and b"__no_feature" not in file.content:
        raise InputError(
            f"The first row ({listing(file.header, 4)}) does not look like a header. Add one that names the "
            "columns, such as gene_id and the samples, or gene_id, length and count."
        )
    return ["gene_id", *(f"attribute_{i}_" for i in range(1, len(cells))), label]


def _without_footer(table: pd.DataFrame) -> pd.DataFrame:
    """Drop sentences under the table. A lone word may be a gene whose counts are missing, and stays."""
    end = len(table)
    while end and " " in str(table.iat[end - 1, 0]).strip() and table.iloc[end - 1, 1:].isna().all():
        end -= 1
    return table.iloc[:end]


def _indexed(table: pd.DataFrame, known_names: list[str]) -> pd.DataFrame:
    if table.shape[1] < 2:
        raise InputError("There is only one column; a column of gene ids and one of counts are needed.")
    first, second = table.columns[:2]
    has_more_ids = columns.names_gene_ids(second) or columns.holds_text(table.iloc[:, 1])
    if has_more_ids and not columns.names_gene_ids(first):
        cells = as_text(table.iloc[:, 0])
        is_row_number = all(map(str.isdigit, cells)) and (
            not first or cells[:3] in (list("012"), list("123"))
        )
        if is_row_number and (columns.names_gene_ids(second) or cells[:3] in (list("012"), list("123"))):
            return _indexed(table.iloc[:, 1:], known_names)
    # Ids come first, unless the first column is a position, a symbol or a sample and another is called an id.
    key = columns.squeezed(first)
    is_other = columns.POSITION.fullmatch(key) or columns.SYMBOL.fullmatch(key) or first in known_names
    if first and is_other and any(map(columns.names_gene_ids, table.columns)):
        return columns.with_gene_index(table.reset_index(drop=True))
    if first and not columns.names_gene_ids(first) and not columns.holds_text(table.iloc[:, 0]):
        if any(map(columns.names_gene_ids, table.columns)):
            return columns.with_gene_index(table.reset_index(drop=True))
        if first in known_names:
            raise InputError(f"The first column, {first!r}, is a sample; put a column of gene ids before it.")
    return columns.with_index(table, 0)
