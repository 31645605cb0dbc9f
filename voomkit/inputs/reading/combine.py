"""One table from several files."""

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs import columns
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading.delimited import about
from voomkit.inputs.reading.layouts import STRANDS, CountFile, Layout
from voomkit.inputs.sheet import match_sheet
from voomkit.inputs.table import tidy

_STRANDED = 0.8  # the share of reads on one strand above which a library counts as stranded


def aligned(file: CountFile, first: CountFile) -> CountFile:
    """The file with its rows in the order of the first file's, which must hold the same genes."""
    if file.layout != first.layout:
        raise InputError(
            f"{first.label} is {first.layout.value} but {file.label} is {file.layout.value}; "
            "give files of one kind."
        )
    if file.table.index.equals(first.table.index):
        return CountFile(file.label, file.layout, file.table.set_axis(first.table.index))
    ours, theirs = pd.Index(as_text(first.table.index)), pd.Index(as_text(file.table.index))
    for has, lacks, ids in (
        (first, file, ours.difference(theirs)),
        (file, first, theirs.difference(ours)),
    ):
        if absent := [name for name in ids if name and not columns.is_summary_row(name)]:
            raise InputError(
                f"{lacks.label} lacks {len(absent):,} id(s) that {has.label} has ({listing(absent, 3)}); "
                "give only complete files of counts, made with the same annotation."
            )
    if len(repeated := ours[ours.duplicated()].union(theirs[theirs.duplicated()])):
        raise InputError(
            f"The id {listing(repeated)} is repeated, and {first.label} and {file.label} differ in their "
            "rows, so they cannot be lined up; count every sample with the same annotation."
        )
    table = file.table.set_axis(theirs).reindex(ours).set_axis(first.table.index)
    return CountFile(file.label, file.layout, table)


def listed_in(sheet: pd.DataFrame | None, files: list[CountFile], notes: list[str]) -> list[CountFile]:
    """The files of the sheet's samples. The others must not sway the strand or the genes' mean lengths."""
    if sheet is None:
        return files
    names = [file.label for file in files]
    chosen = match_sheet(sheet, pd.DataFrame(columns=names), [], None)[1]
    if omitted := [name for position, name in enumerate(names) if position not in chosen]:
        notes.append(f"Left out {len(omitted):,} file(s) not in the sample sheet: {listing(omitted, 40)}.")
    return [files[position] for position in chosen]


def side_by_side(files: list[CountFile]) -> pd.DataFrame:
    """The samples of every file, with the annotation of the first."""
    first = files[0].table
    if len(files) == 1:
        return first
    parts = []
    for file in files:
        if file.layout is Layout.UNNAMED_LENGTHS and not file.table["length"].equals(first["length"]):
            raise InputError(
                f"{file.label} has no header, and its second column is not a gene length, as it differs from "
                f"that of {files[0].label}; add a header that names the columns."
            )
        parts.append(file.table.loc[:, ~columns.are_annotation(file.table)])
        if parts[-1].columns.empty:
            raise InputError(f"{file.label} has no column of counts; leave this file out.")
    counts = pd.concat(parts, axis=1)
    if counts.shape[1] == len(files) and counts.columns.nunique() == 1:  # only the files' names differ
        counts.columns = pd.Index([file.label for file in files])
    return pd.concat([first.loc[:, columns.are_annotation(first)], counts], axis=1)


def star_counts(files: list[CountFile], strand: str | None, notes: list[str]) -> pd.DataFrame:
    """One of STAR's three columns from each file. A stranded library has nearly all its reads in one of two."""
    if strand is None:
        strand = _strand(files, notes)
    else:
        notes.append(f"Used STAR's column {STRANDS.index(strand) + 2} ({strand}), as asked.")
    counts = [file.table[strand].rename(file.label) for file in files]
    return pd.concat([files[0].table.drop(columns=STRANDS), *counts], axis=1)


def _strand(files: list[CountFile], notes: list[str]) -> str:
    is_gene = [not columns.is_summary_row(name) for name in as_text(files[0].table.index)]
    shares = {}
    for file in files:
        with about(file.label):
            stranded = file.table.loc[is_gene, STRANDS[1:]].reset_index(drop=True)
            if any(dtype.kind != "i" for dtype in stranded.dtypes):
                stranded = tidy(file.table[STRANDS[1:]], None, sum_duplicates=True).values
        forward, reverse = stranded.sum()
        if forward + reverse > 0:
            shares[file.label] = forward / (forward + reverse)
    kinds = {
        "forward" if share > _STRANDED else "reverse" if share < 1 - _STRANDED else "unstranded": label
        for label, share in shares.items()
    }
    if len(kinds) > 1:
        found = ", ".join(f"{label} is {kind} ({shares[label]:.0%} forward)" for kind, label in kinds.items())
        raise InputError(
            f"The libraries differ in strandedness: {found}. Pass strand='unstranded' (--strand), which "
            "suits them all, and put the library type in the design."
        )
    strand = next(iter(kinds), "unstranded")
    notes.append(
        f"Used STAR's column {STRANDS.index(strand) + 2} ({strand}): column 3 holds "
        f"{np.mean(list(shares.values()) or [0]):.0%} of the reads in columns 3 and 4."
    )
    return strand
