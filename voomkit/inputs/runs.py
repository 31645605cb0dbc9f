"""Columns that belong to one sample, such as its lanes or its cells, and their sum."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice, require_number, several
from voomkit.inputs import Note
from voomkit.inputs.columns import squeezed
from voomkit.inputs.names import without_lane
from voomkit.inputs.noise import excess_over_counting
from voomkit.inputs.numerals import as_text

RUN_OF = "run_of"  # each lane's sample, where the table has lanes and the sheet lists samples
N_CELLS = "n_cells"

Columns = str | Sequence[str]

_EXPERIMENT = re.compile(r"[SED]RX\d+")
_FEWEST_CELLS = 30  # with fewer columns than this, a table is not taken for single cells
_ENOUGH_CELLS = 200  # a larger table is judged by this many of its columns
_USUAL_CELL, _DEEP_CELL = 20_000, 100_000  # the most counts that such a cell has
_DROPOUTS = 0.15
_MOST_RUNS = 50  # of one library
_BETWEEN_LANES = 0.05  # the coefficient of variation that lanes and flow cells can add to counting noise


@dataclass(frozen=True)
class Sums:
    """`samples` is the sheet of the sums. `codes` gives each column's row in it, or -1 to leave it out."""

    codes: np.ndarray
    samples: pd.DataFrame
    note: Note
    of_cells: bool

    def add(self, values: Any, part: slice = slice(None)) -> np.ndarray:
        """The sums, with genes as rows. `values` may be sparse, and has a row for each of `codes[part]`."""
        from scipy.sparse import csr_array, issparse

        codes = self.codes[part]
        rows = np.flatnonzero(codes >= 0)
        members = csr_array((np.ones(len(rows)), (codes[rows], rows)), (len(self.samples), len(codes)))
        sums = members @ values
        return (sums.toarray() if issparse(sums) else np.asarray(sums)).T

    def of(self, counts: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.add(counts.to_numpy().T), counts.index, self.samples.index)


def not_excluded(
    sheet: pd.DataFrame,
    exclude: Sequence[str],
    notes: list[str],
    sum_by: Columns | None = None,
    headers: Sequence[Any] | None = None,
) -> np.ndarray:
    """The rows of the samples to keep. `exclude` may name a sum, a sample, or its column's header."""
    exclude = as_text(pd.Series(exclude, dtype=object))
    if not exclude:
        return np.arange(len(sheet))
    names = as_text(sheet.index)
    sums = sum_names(sheet, sum_by) if sum_by else _libraries(sheet)[0]
    is_kept = np.full(len(sheet), True)
    for name in exclude:
        labels = next((each for each in (sums, names, list(map(str, headers or ()))) if name in each), None)
        if labels is None:
            require_choice("sample to exclude", name, dict.fromkeys(filter(None, [*sums, *names])))
        is_kept &= np.array(labels) != name
    if not is_kept.any():
        raise InputError("Every sample is excluded; keep those that you want to compare.")
    notes.append(Note(f"Left out on request: {', '.join(exclude)}.", "excluded"))
    return np.flatnonzero(is_kept)


def enough_cells(sheet: pd.DataFrame, min_cells: int, notes: list[str]) -> np.ndarray:
    """Which sums of cells to keep. A sum of very few cells is mostly zeros, and distorts the normalisation."""
    require_number("min_cells", min_cells, 0)
    sizes = sheet[N_CELLS]
    if sizes.max() < min_cells:
        raise InputError(
            f"No sum has {min_cells:g} cells; the largest has {sizes.max()}. Sum by fewer columns, or pass "
            f"{option('min_cells', 1)}."
        )
    if few := [f"{name} ({n})" for name, n in sizes[sizes < min_cells].items()]:
        note = f"Left out {len(few):,} sum(s) of fewer than {min_cells:g} cells: {', '.join(few)}."
        notes.append(Note(note, "excluded"))
    return (sizes >= min_cells).to_numpy()


def sign_of_cells(values: np.ndarray, sizes: np.ndarray, names: pd.Index, groups: np.ndarray) -> str | None:
    """Why the columns look like single cells, if they do. Only `names` must cover all the table's columns."""
    some = slice(None, None, ceil(len(sizes) / _ENOUGH_CELLS))
    values, sizes, groups = values[:, some], sizes[some], groups[some]
    seen = np.count_nonzero(values, axis=1)
    if len(names) < _FEWEST_CELLS or not seen.any():
        return None
    reads = np.median(sizes)
    zeros = 1 - seen[seen > 0].mean() / values.shape[1]
    has_barcodes = names.astype(str).str.contains("[ACGT]{12}").all()
    if zeros > 0.25 and reads < (_DEEP_CELL if has_barcodes else _USUAL_CELL):
        return f"the typical one has {reads:,.0f} counts, and {zeros:.0%} of the values are 0"
    # Even deeply sequenced cells often have no read of a highly expressed gene, which a library always has.
    top = values[np.argsort(-values.sum(axis=1), kind="stable")[:2000]]
    fractions = pd.DataFrame((top / sizes.clip(min=1)).T).groupby(groups).transform("mean").to_numpy().T
    is_expected = fractions * sizes >= 20
    if (dropouts := (top[is_expected] == 0).sum() / max(is_expected.sum(), 500)) > _DROPOUTS:
        return f"{dropouts:.0%} of the values are 0 where their group has 20 reads or more on average"
    return None


def sums_by(sheet: pd.DataFrame, columns: Columns, values: np.ndarray, sizes: Any = None) -> Sums:
    """One sum for each combination of the columns' values. Cells that have no value are left out.

    `values` are some or all of the table's columns, and show whether those are cells or runs. Give their library
    `sizes` if genes were filtered out.
    """
    keys = sum_names(sheet, columns)
    largest = pd.Series(keys).value_counts().max()
    sizes = values.sum(axis=0) if sizes is None else sizes
    are_cells = bool(
        largest > _MOST_RUNS
        # No library is split into ten runs that are each as shallow as a cell.
        or (largest >= 10 and len(keys) >= _FEWEST_CELLS and np.median(sizes) < _DEEP_CELL)
        or (len(values) >= 100 and sign_of_cells(values, sizes, sheet.index, np.zeros(len(sizes))))
    )
    blank = sheet.index[[key is None for key in keys]]
    by = listing(several(columns))
    if len(blank) == len(sheet) or (len(blank) and not are_cells):
        raise InputError(f"Sample {listing(blank)} has no value of {by} to sum by; fill it in.")
    without = f", without the {len(blank):,} that have no value there" if len(blank) else ""
    return _sums(sheet, keys, "cells" if are_cells else "columns", f"by {by}{without}")


def sum_names(sheet: pd.DataFrame, columns: Columns) -> list[str | None]:
    """The name of each row's sum: its values in the columns, joined by underscores."""
    columns = list(dict.fromkeys(several(columns))) or [""]
    if sheet.index.name in columns and sheet.index.name not in sheet:
        sheet = sheet.assign(**{str(sheet.index.name): sheet.get(RUN_OF, sheet.index)})
    if sheet.columns.empty:
        raise InputError(f"Summing by {listing(columns)} needs a sample sheet with this column; give one.")
    for column in columns:
        require_choice("column to sum by", column, sheet.columns)
    keys = list(zip(*(as_text(sheet[column]) for column in columns)))
    names = {key: "_".join(key) if all(key) else None for key in dict.fromkeys(keys)}
    given = pd.Index([name for name in names.values() if name])
    if given.has_duplicates:
        raise InputError(
            f"Different values of {listing(columns)} join into the name {listing(given[given.duplicated()])}; "
            "rename one of them."
        )
    return [names[key] for key in keys]


def _libraries(sheet: pd.DataFrame) -> tuple[list[str], str | None]:
    """Each column's library, and the sheet column that says so. That is None if only the names do."""
    names = as_text(sheet.index)
    is_nf_core = "fastq1" in map(squeezed, [sheet.index.name, *sheet.columns])  # it has a row for each run
    for column, cells in sheet.items():
        keys = as_text(cells)
        is_library = column == RUN_OF or (is_nf_core and squeezed(column) == "sample")
        if is_library or all(map(_EXPERIMENT.fullmatch, filter(None, keys))):
            keys = [key or name for key, name in zip(keys, names)]
            if column == RUN_OF or 1 < len(set(keys)) < len(keys):
                return keys, str(column)
    return list(map(without_lane, names)), None


def certain_runs(counts: pd.DataFrame, sheet: pd.DataFrame) -> Sums | None:
    """The sums of each library's runs, where the sheet or the names leave no doubt."""
    keys, column = _libraries(sheet)
    if N_CELLS in sheet or (column is None and not 1 < len(set(keys)) < len(keys)):
        return None
    if column in (None, RUN_OF):
        _require_alike(counts, keys)
        return _sums(sheet, keys, "lanes", "by name, as lanes of one library are not replicates")
    return _sums(sheet, keys, "runs", f"by {column!r}, as runs of one library are not replicates")


def _require_alike(counts: pd.DataFrame, libraries: list[str]) -> None:
    values = counts.to_numpy()
    for lanes in map(np.asarray, pd.Series(libraries).groupby(libraries).indices.values()):
        for one, other in pairwise(lanes[:, None]):
            if excess_over_counting(values, one, other, _BETWEEN_LANES) > 2:
                raise InputError(
                    f"The columns {listing(counts.columns[[*one, *other]])} are named like lanes of one library, but "
                    f"their counts differ too much for that. If they are separate samples, pass "
                    f"{option('separate_libraries')}. To add them up anyway, name each one's sample in a sheet "
                    f"column and sum by it, as in {option('sum_by', 'sample')}."
                )


def _sums(sheet: pd.DataFrame, keys: Sequence[str | None], what: str, reason: str) -> Sums:
    codes, names = pd.factorize(np.array(keys, dtype=object))
    used, groups = sheet[codes >= 0], codes[codes >= 0]
    varies = (used.groupby(groups).nunique(dropna=False) > 1).any().to_numpy()
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    index = pd.Index(names, name=None if "sample" in sheet else "sample")
    samples = used.iloc[first, ~varies].set_axis(index)
    if N_CELLS in used and pd.api.types.is_integer_dtype(used[N_CELLS]):  # these are sums of cells already
        samples = samples.assign(**{N_CELLS: used[N_CELLS].groupby(groups).sum().to_numpy()})
    elif what == "cells":
        samples = samples.assign(**{N_CELLS: sizes})
    each = f"{sizes.min():,}" if sizes.min() == sizes.max() else f"{sizes.min():,} to {sizes.max():,}"
    note = f"Summed {len(used):,} {what} into {len(names):,} samples ({each} each) {reason}."
    if dropped := [name for name in sheet.columns if name not in samples]:
        note += f" Dropped the sheet's {listing(dropped)}, which differed within a sum."
    return Sums(codes, samples.drop(columns=RUN_OF, errors="ignore"), Note(note, "summed"), what == "cells")
