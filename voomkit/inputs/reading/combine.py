"""One table from several files: counts side by side, STAR's right column, or estimates summed by gene."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, about, listing, option
from voomkit.inputs import columns
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading.annotation import read_known
from voomkit.inputs.reading.layouts import ESTIMATES, CountFile, Layout
from voomkit.inputs.table import tidy
from voomkit.options import STRANDS, Reading

_STRANDED = 0.8  # the fraction of reads on one strand above which a library counts as stranded
_MOST_UNMAPPED = 0.25  # the fraction of reads whose transcripts may lack a gene


def aligned(file: CountFile, first: CountFile) -> CountFile:
    """The file with its rows in the order of the first file's, which must hold the same genes."""
    if file.layout != first.layout:
        raise InputError(
            f"{first.label} is {first.layout.value} but {file.label} is {file.layout.value}; "
            "give files of one kind."
        )
    if file.table.index.equals(first.table.index):
        return replace(file, table=file.table.set_axis(first.table.index))
    ours, theirs = pd.Index(as_text(first.table.index)), pd.Index(as_text(file.table.index))
    for has, lacks, ids in [(first, file, ours.difference(theirs)), (file, first, theirs.difference(ours))]:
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
    return replace(file, table=file.table.set_axis(theirs).reindex(ours).set_axis(first.table.index))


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
    strand, reason = (strand, ", as asked") if strand else _strand(files)
    notes.append(f"Used STAR's column {STRANDS.index(strand) + 2} ({strand}){reason}.")
    counts = [file.table[strand].rename(file.label) for file in files]
    return pd.concat([files[0].table.drop(columns=list(STRANDS)), *counts], axis=1)


def _strand(files: list[CountFile]) -> tuple[str, str]:
    """The libraries' strandedness, as their reads show it, and the reason."""
    forward, reverse = (_matrix(files, name, sum_duplicates=True).sum() for name in STRANDS[1:])
    forwards = (forward / (forward + reverse)).dropna()
    kinds = {}  # an example of each
    for label, fraction in forwards.items():
        if 1 - _STRANDED <= fraction <= _STRANDED:
            kinds["unstranded"] = label
        else:
            kinds["forward" if fraction > _STRANDED else "reverse"] = label
    if len(kinds) > 1:
        found = ", ".join(
            f"{label} is {kind} ({forwards[label]:.0%} forward)" for kind, label in kinds.items()
        )
        raise InputError(
            f"The libraries differ in strandedness: {found}. Pass {option('strand', 'unstranded')}, which "
            "suits them all, and put the library type in the design."
        )
    mean = forwards.mean() if kinds else 0
    return next(iter(kinds), "unstranded"), f": column 3 holds {mean:.0%} of the reads in columns 3 and 4"


def gene_counts(files: list[CountFile], tx2gene: Any, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gene's estimated reads, with any symbol; and the same reads corrected for its length in each sample.

    Soneson, Love and Robinson 2015. R: tximport's `lengthScaledTPM`.
    """
    count, abundance, length = (_matrix(files, name) for name in ESTIMATES)
    if files[0].layout is Layout.GENES:
        is_constant = not np.ptp(length.to_numpy(), axis=1).any()  # then there is nothing to correct
        return count, count if is_constant else _length_scaled(count, abundance, length)
    if tx2gene is None and "gene_id" in files[0].table:  # RSEM names each transcript's gene
        tx2gene = files[0].table["gene_id"]
    if tx2gene is None:
        raise InputError(
            "These files hold transcripts, so each transcript's gene is needed. Give the GTF file, or a table of "
            f"transcript ids and gene ids, as in {option('tx2gene', 'genes.gtf')}."
        )
    known = read_known(tx2gene, count.index, "transcript-to-gene table")
    genes = _gene_ids(known)
    is_known = genes != ""
    if not is_known.all():
        lost = count[~is_known].to_numpy().sum() / max(count.to_numpy().sum(), 1)
        which = f"{(~is_known).sum():,} transcript(s) with {lost:.1%} of the reads"
        examples = listing(count.index[~is_known], 3)
        if lost > _MOST_UNMAPPED:
            raise InputError(
                f"The transcript-to-gene table lacks {which} ({examples}); "
                "make it from the annotation that the reads were quantified with."
            )
        notes.append(f"Left out {which} that have no gene in the transcript-to-gene table: {examples}.")
    codes, ids = pd.factorize(genes, sort=True)

    def by_gene(table: pd.DataFrame) -> pd.DataFrame:
        return table.groupby(codes).sum().set_axis(pd.Index(ids, name="gene_id")).drop("", errors="ignore")

    count, tpm = by_gene(count), by_gene(abundance)
    length = by_gene(abundance * length.to_numpy()) / tpm
    # Where a gene is silent, its length is the geometric mean over the other samples.
    length = length.mask(tpm == 0, np.exp(np.log(length.where(length > 0)).mean(axis=1)), axis=0).fillna(0)
    notes.append(f"Summed {is_known.sum():,} transcripts into {len(count):,} genes.")
    symbols = columns.with_symbol_column(known.iloc[:, 1:]).filter(["symbol"]).groupby(codes).first()
    symbols = symbols.set_axis(ids).reindex(count.index)
    return pd.concat([symbols, count], axis=1), _length_scaled(count, tpm, length)


def _length_scaled(count: pd.DataFrame, tpm: pd.DataFrame, length: pd.DataFrame) -> pd.DataFrame:
    """Each gene's TPM times its length averaged over samples, scaled to each library's number of reads.

    One length serves all samples, so a switch to a longer isoform does not look like more expression.
    """
    scaled = tpm * length.to_numpy().mean(axis=1, keepdims=True)
    return scaled * (count.sum() / scaled.sum()).fillna(0)


def _matrix(files: list[CountFile], name: str, sum_duplicates: bool = False) -> pd.DataFrame:
    """One column of every file, side by side. A quantifier's clean output skips the slow checks."""
    table = pd.concat([file.table[name].rename(file.label) for file in files], axis=1)
    is_clean = all(dtype.kind == "f" for dtype in table.dtypes) and np.isfinite(table.to_numpy()).all()
    if is_clean and table.index.is_unique and not columns.is_summary_row(str(table.index[-1])):
        return table
    options = Reading(assume_counts=True, sum_duplicates=sum_duplicates)
    with about(f"The {name} column"):
        checked = tidy(table, pd.DataFrame(index=table.columns), [], options)[0]
    return checked.set_axis(table.columns, axis=1)


def _gene_ids(known: pd.DataFrame) -> np.ndarray:
    if known.columns.empty:
        raise InputError("The transcript-to-gene table has one column; add a column of gene ids.")
    keys = [columns.squeezed(name) for name in known.columns]
    named = [
        i
        for i, key in enumerate(keys)
        if "gene" in key and (columns.names_gene_ids(key) or not columns.names_annotation(key))
    ]
    named.sort(key=lambda i: bool(columns.SYMBOL.fullmatch(keys[i])))
    unnamed = [i for i, key in enumerate(keys) if key and not key.startswith(("tx", "transcript"))]
    return np.array(as_text(known.iloc[:, (named or unnamed or [0])[0]]), dtype=object)
