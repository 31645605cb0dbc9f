"""Tables as tab-separated text, in which nothing can run as a spreadsheet's formula.

Numbers go through orjson, which writes them exactly, and four to ten times as fast as `DataFrame.to_csv`.
"""

import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

# What a spreadsheet would take for a formula. A strand ("+", "-;-") or a signed number is left alone.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![-+;,\s]*$|[\d.]+(?:[eE][-+]?\d+)?$))")
_SUSPECT = re.compile(r"""["\t\r\n]|\0\s*[-+=@']""")  # in texts that are joined by a null character
_CELLS_AT_ONCE = 500_000


def write_tsv(table: pd.DataFrame, path: Path, header: bool = True) -> None:
    blocks = (
        zip(_labels(part.index.tolist()), *(_cells(column) for _, column in part.items()))
        for part in _pieces(table)
    )
    _write(path, [table.index.name, *table.columns] if header else [], blocks)


def write_matrix(
    matrix: pd.DataFrame, path: Path, notes: pd.DataFrame | None = None, decimals: int | None = None
) -> None:
    """Genes by samples, after the columns of `notes`."""
    notes = matrix.iloc[:, :0] if notes is None else notes

    def rows(part: pd.DataFrame) -> Iterator[tuple[str, ...]]:
        values = part.to_numpy() if decimals is None else part.to_numpy().round(decimals)
        text = _json(values.astype("int64") if (values == np.floor(values)).all() else values)
        lines = text[1:-1].replace("null", "NA").replace(",", "\t").split("]\t[")
        annotation = [_cells(column[part.index]) for _, column in notes.items()]
        return zip(_labels(part.index.tolist()), *annotation, lines)

    _write(path, ["gene_id", *notes.columns, *matrix.columns], map(rows, _pieces(matrix)))


def formulas(names: Iterable) -> list[str]:
    """The names that a spreadsheet would run."""
    return list(filter(_FORMULA.match, map(str, names)))


def _pieces(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A few rows at a time, as text takes ten times the memory of a number."""
    step = _CELLS_AT_ONCE // (table.shape[1] + 1) + 1
    return (table.iloc[start : start + step] for start in range(0, len(table), step))


def _cells(column: pd.Series) -> list[str]:
    """Each value as the shortest text that reads back the same. A missing one is empty."""
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"):
        return _labels(column.to_numpy(object, na_value="").tolist())
    values = column.to_numpy()
    texts = _json(values).split(",")
    # JSON has no NaN or infinity, and pandas loses digits after the zeros of 0.00001234.
    for row in np.flatnonzero(~np.isfinite(values) | ((np.abs(values) >= 1e-5) & (np.abs(values) < 1e-4))):
        texts[row] = "" if np.isnan(values[row]) else str(values[row])
    return texts


def _json(values: np.ndarray) -> str:
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()[1:-1]


def _labels(names: Iterable) -> list[str]:
    texts = list(map(str, names))
    return list(map(_as_text, texts)) if _SUSPECT.search("\0" + "\0".join(texts)) else texts


def _as_text(text: str) -> str:
    """An apostrophe stops a formula. Text that starts with one also gets one, so that a script can undo this."""
    text = f"'{text}" if text.startswith("'") or _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if re.search(r'["\t\r\n]', text) else text


def _write(path: Path, header: list, blocks: Iterable[Iterable[tuple[str, ...]]]) -> None:
    path.parent.mkdir(exist_ok=True)
    with gzip.GzipFile(path, "wb", 1, mtime=0) if path.suffix == ".gz" else path.open("wb") as file:
        for rows in chain([[_labels(header)]] if header else [], blocks):
            file.write(("\n".join(map("\t".join, rows)) + "\n").encode())
