"""Columns that belong to one sample, such as its lanes or its cells, and their sum."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs import Note
from voomkit.inputs.columns import squeezed
from voomkit.inputs.names import without_lane
from voomkit.inputs.noise import excess_over_counting
from voomkit.inputs.numerals import as_text

RUN_OF = "run_of"  # the column that names each lane's sample, where the sheet had a row a sample

Columns = str | Sequence[str]

_EXPERIMENT = re.compile(r"[SED]RX\d+")
_BETWEEN_LANES = 0.05  # the coefficient of variation that lanes and flow cells can add to counting noise


@dataclass(frozen=True)
class Sums:
    """`codes` gives each column's row in `samples`, the sheet of the sums."""

    codes: np.ndarray
    samples: pd.DataFrame
    note: Note

    def add(self, values: Any, part: slice = slice(None)) -> np.ndarray:
        """Genes by sums, from a matrix, dense or sparse, that has a row for each of `codes[part]`."""
        from scipy.sparse import csr_array, issparse

        codes = self.codes[part]
        rows = np.flatnonzero(codes >= 0)
        members = csr_array((np.ones(len(rows)), (codes[rows], rows)), (len(self.samples), len(codes)))
        sums = members @ values
        return (sums.toarray() if issparse(sums) else np.asarray(sums)).T

    def of(self, counts: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.add(counts.to_numpy().T), counts.index, self.samples.index)


def as_list(columns: Columns) -> list[str]:
    is_several = isinstance(columns, list | tuple) and len(columns) > 0
    return list(dict.fromkeys(columns)) if is_several else [str(columns)]


def sums_by(sheet: pd.DataFrame, columns: Columns, *, are_cells: bool = False) -> Sums:
    """One sum for each combination of the columns' values. Cells that have no value are left out."""
    columns = as_list(columns)
    if sheet.index.name in columns and sheet.index.name not in sheet:
        sheet = sheet.assign(**{str(sheet.index.name): sheet.get(RUN_OF, sheet.index)})
    if sheet.columns.empty:
        raise InputError(
            f"Summing by {listing(columns)} needs a sample sheet that has this column; give one."
        )
    for column in columns:
        require_choice("column to sum by", column, sheet.columns)
    keys = list(zip(*(as_text(sheet[column]) for column in columns)))
    names = {key: "_".join(key) if all(key) else None for key in dict.fromkeys(keys)}
    blank = sheet.index[[names[key] is None for key in keys]]
    if len(blank) > (len(sheet) - 1 if are_cells else 0):
        raise InputError(f"Sample {listing(blank)} has no value of {listing(columns)} to sum by; fill it in.")
    given = pd.Index([name for name in names.values() if name])
    if given.has_duplicates:
        raise InputError(
            f"Different values of {listing(columns)} join into the name {listing(given[given.duplicated()])}; "
            "rename one of them."
        )
    reason = f"by {listing(columns)}"
    if len(blank):
        reason += f", without the {len(blank):,} that have no value there"
    return _sums(sheet, [names[key] for key in keys], "cells" if are_cells else "columns", reason)


def certain_runs(counts: pd.DataFrame, sheet: pd.DataFrame, notes: list[str]) -> Sums | None:
    """The sums of each library's runs, where the sheet or the names leave no doubt."""
    names = as_text(sheet.index)
    has_fastq = "fastq1" in map(
        squeezed, [sheet.index.name, *sheet.columns]
    )  # nf-core's sheet has a row for each run
    for column, cells in sheet.items():
        keys = as_text(cells)
        is_library = column == RUN_OF or (has_fastq and squeezed(column) == "sample")
        if is_library or all(map(_EXPERIMENT.fullmatch, filter(None, keys))):
            keys = [key or name for key, name in zip(keys, names)]
            if 1 < len(set(keys)) < len(keys):
                by = "name" if column == RUN_OF else repr(column)
                return _sums(sheet, keys, "runs", f"by {by}, as runs of one library are not replicates")
    keys = list(map(without_lane, names))
    if not 1 < len(set(keys)) < len(keys):
        return None
    lanes = [group for group in pd.Series(keys).groupby(keys).indices.values() if len(group) > 1]
    values = counts.to_numpy()
    excess = [excess_over_counting(values, group[:1], group[1:2], _BETWEEN_LANES) for group in lanes[:20]]
    if sum(each > 2 for each in excess) > len(excess) / 2:
        notes.append(
            f"{listing(names[i] for i in lanes[0])} are named like lanes, but differ too much to be one "
            "library, so they were not summed. If they are one sample, use sum_by."
        )
        return None
    return _sums(sheet, keys, "lanes", "by name, as lanes of one library are not replicates")


def _sums(sheet: pd.DataFrame, keys: Sequence[str | None], what: str, reason: str) -> Sums:
    codes, names = pd.factorize(np.array(keys, dtype=object))
    used, groups = sheet[codes >= 0], codes[codes >= 0]
    varies = (used.groupby(groups).nunique(dropna=False) > 1).any().to_numpy()
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    samples = used.iloc[first, ~varies].set_axis(
        pd.Index(names, name=None if "sample" in sheet else "sample")
    )
    each = f"{sizes.min():,}" if sizes.min() == sizes.max() else f"{sizes.min():,} to {sizes.max():,}"
    note = f"Summed {len(used):,} {what} into {len(names):,} samples ({each} each) {reason}."
    if varies.any():
        note += f" Dropped the sheet's {listing(sheet.columns[varies])}, which differed within a sum."
    return Sums(codes, samples.drop(columns=RUN_OF, errors="ignore"), Note(note, "summed"))
