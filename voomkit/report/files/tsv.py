"""Tables as tab-separated text, in which no text can run as a spreadsheet's formula."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

# What a spreadsheet would take for a formula. A strand ("+", "-;-") or a signed number is left alone.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![-+;,\s]*$|[\d.]+(?:[eE][-+]?\d+)?$))")
_CELLS_AT_ONCE = 500_000  # of a matrix, as text takes ten times the memory of a number


def write_tsv(table: pd.DataFrame, path: Path, header: bool = True) -> None:
    path.parent.mkdir(exist_ok=True)
    _as_text(table).to_csv(path, sep="\t", header=header, lineterminator="\n")


def write_matrix(
    matrix: pd.DataFrame, path: Path, notes: pd.DataFrame | None = None, decimals: int | None = None
) -> None:
    """Genes by samples, after the columns of `notes`. orjson writes the numbers, ten times as fast as pandas."""
    notes = matrix.iloc[:, :0] if notes is None else notes.loc[matrix.index]
    columns = [matrix.index, *(column.to_numpy(object, na_value="") for _, column in notes.items())]
    labels = list(map("\t".join, zip(*map(_cells, columns))))
    step = _CELLS_AT_ONCE // matrix.shape[1] + 1
    path.parent.mkdir(exist_ok=True)
    with gzip.GzipFile(path, "wb", 1, mtime=0) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(("\t".join(_cells(["gene_id", *notes.columns, *matrix.columns])) + "\n").encode())
        for start in range(0, len(matrix), step):
            values = matrix.iloc[start : start + step].to_numpy()
            values = values if decimals is None else values.round(decimals)
            values = values.astype("int64") if (values == np.floor(values)).all() else values
            text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()
            rows = text[2:-2].replace("null", "NA").replace(",", "\t").split("]\t[")
            file.write("".join(map("{}\t{}\n".format, labels[start : start + step], rows)).encode())


def formulas(names: Iterable) -> list[str]:
    """The names that a spreadsheet would run."""
    return list(filter(_FORMULA.match, map(str, names)))


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis(pd.Index(_disarmed(table.index), name=table.index.name))
    for position in np.flatnonzero([dtype.kind not in "biuf" for dtype in table.dtypes]):
        table.isetitem(position, _disarmed(table.iloc[:, position]))
    return table.set_axis(_disarmed(table.columns), axis=1)


def _disarmed(values: Iterable) -> list:
    """An apostrophe in front keeps text as text. Text that starts with one gets another, so it can be undone."""
    return [
        f"'{value}" if isinstance(value, str) and (value[:1] == "'" or _FORMULA.match(value)) else value
        for value in np.asarray(values, object).tolist()
    ]


def _cells(values: Iterable) -> list[str]:
    texts = list(map(str, _disarmed(values)))
    if not re.search(r'["\t\r\n]', "".join(texts)):
        return texts
    return ['"' + text.replace('"', '""') + '"' for text in texts]
