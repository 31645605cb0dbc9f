"""Gene ids as different files spell them, and the annotation that is looked up by them."""

import re

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs import columns
from voomkit.inputs.numerals import as_text, decimal_mark
from voomkit.inputs.sheet import typed

# Only accessions have versions: AT1G01010.1 and AT1G01010.2 are different transcripts.
# GENCODE's transcript names go on after a bar.
_ACCESSION = re.compile(r"^((?:ENS[A-Z]+|[NX][MR]_)\d+)(?:\.\d+)?(?:\|.*)?")

# TCGA writes symbol|Entrez id, prepDE writes id|symbol, and RSEM id_symbol. A biotype may follow.
_ID_WITH_SYMBOL = re.compile(
    r"([^|]+)\|\d+|(?:[^|]+\||ENS[A-Z]*G[\d.]+_(?!PAR_Y))([^|]+)(?:\|[a-z_]+|\|\w+RNA)?"
)

_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
)
ON_DATES = (
    "Excel turns symbols such as MARCH1 and SEPT2 into dates, and different genes into the same date; "
    "go back to the original file, or import the id column as text."
)


def unversioned(ids: list[str]) -> list[str]:
    return [_ACCESSION.sub(r"\1", name) if "." in name or "|" in name else name for name in ids]


def gene_names(genes: pd.DataFrame) -> pd.Series:
    """Each gene's symbol where it has one, and otherwise its id."""
    ids = pd.Series(genes.index.astype(str), genes.index)
    if "symbol" not in genes:
        return ids
    symbols = genes["symbol"].astype(object)
    return symbols.where(symbols.notna() & (symbols != ""), ids).astype(str)


def gene_annotation(genes: pd.DataFrame) -> pd.DataFrame:
    """The annotation with lengths and positions as numbers. Ids, such as Entrez's, stay text."""
    genes = genes.copy()
    for position, (name, cells) in enumerate(list(genes.items())):
        if pd.api.types.is_string_dtype(cells.dtype) and not columns.names_gene_ids(name):
            genes.isetitem(position, typed(cells, [], decimal_mark(as_text(cells))))
    return columns.with_symbol_column(genes)


def with_symbols_from_ids(genes: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    some = as_text(genes.index[:: len(genes) // 200 + 1])
    if "symbol" in genes or len(list(filter(_ID_WITH_SYMBOL.fullmatch, some))) < len(some) / 10:
        return genes
    found = map(_ID_WITH_SYMBOL.fullmatch, as_text(genes.index))
    symbols = pd.Series([each[1] or each[2] if each else None for each in found], genes.index, dtype=object)
    notes.append("Took the symbols from the gene ids, which hold both.")
    return genes.assign(symbol=symbols.where(symbols.notna() & (symbols != "?")))


def joined(genes: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The genes with the columns of `known`, which replace any of the same name."""
    known = columns.with_symbol_column(known)
    return pd.concat([genes.drop(columns=known.columns, errors="ignore"), known], axis=1)


def look_up(table: pd.DataFrame, ids: pd.Index, what: str) -> pd.DataFrame:
    """The table's row for each id (NaN where it has none), without the column or index that holds the ids.

    A version, as in ENST00000456328.2, is ignored where only one side has it or the two differ.
    """
    if table.index.equals(ids):
        return table
    is_labelled = table.index.name is not None or not isinstance(table.index, pd.RangeIndex)
    table = table.reset_index(allow_duplicates=True, drop=not (is_labelled or isinstance(ids, pd.RangeIndex)))
    wanted = as_text(ids)
    position = _id_column(table, wanted, what)
    keys = as_text(table.iloc[:, position])
    rows = _first_rows(keys, wanted)
    if len(absent := np.flatnonzero(rows < 0)):
        rows[absent] = _first_rows(unversioned(keys), unversioned([wanted[i] for i in absent]))
    return columns.with_index(table, position).reset_index(drop=True).reindex(rows).set_axis(ids)


def _id_column(table: pd.DataFrame, wanted: list[str], what: str) -> int:
    if table.shape[1] and table.iloc[:100, 0].isin(wanted).mean() > 0.5:  # the usual case needs no search
        return 0
    bare = set(unversioned(wanted))
    found = [len(bare.intersection(unversioned(as_text(cells)))) for _, cells in table.items()]
    if not any(found):
        raise InputError(
            f"The {what} has none of the counted ids ({listing(wanted, 2)}); its first row is "
            f"{listing(table.iloc[:1].to_numpy().ravel(), 4)}. Use the annotation that the reads were counted with."
        )
    return found.index(max(found))


def _first_rows(keys: list[str], wanted: list[str]) -> np.ndarray:
    """The first position of each wanted id among the keys, or -1."""
    rows = dict(zip(reversed(keys), reversed(range(len(keys)))))
    return np.array([rows.get(name, -1) for name in wanted])
