"""Rows that share a gene id: the same reads listed again, or parts to add up."""

import re

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.columns import squeezed
from voomkit.inputs.gene_ids import DATE, ON_DATES
from voomkit.inputs.numerals import as_text, is_number

_MIRNA = re.compile(r"([a-z]{3,4}-)?(miR|let)-?\d")


def one_row_a_gene(
    values: pd.DataFrame, genes: pd.DataFrame, may_sum: bool, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if dates := list(filter(DATE.fullmatch, _repeated(values))):
        raise InputError(f"The gene id {listing(dates)} appears more than once and is a date. {ON_DATES}")
    described = set(map(squeezed, genes.columns))
    are_exons = {"start", "end", "length"} <= described
    if not are_exons and (is_copy := _copies(values, "precursor" in described)).any():
        notes.append(
            f"Kept one row for each of {listing(values.index[is_copy].unique())}, whose rows hold the same "
            "reads, as when a miRNA is listed under each of its precursors."
        )
        values, genes = values[~is_copy], genes[~is_copy]
    if not (repeated := _repeated(values)):
        return values, genes
    if not may_sum:
        raise InputError(
            f"The gene id {listing(repeated)} appears more than once{_remedy(repeated, are_exons)}"
        )
    if (values.to_numpy() < 0).any():
        raise InputError(
            f"The repeated gene id {listing(repeated)} cannot be summed: some values are negative."
        )
    notes.append(f"Summed the rows of {len(repeated):,} repeated gene id(s): {listing(repeated)}.")
    if are_exons:  # one exon's place and length are not the gene's
        genes = genes.loc[:, [squeezed(name) not in ("start", "end", "length") for name in genes.columns]]
    return values.groupby(level=0, sort=False).sum(min_count=1), genes[~genes.index.duplicated()]


def _repeated(values: pd.DataFrame) -> list[str]:
    return as_text(values.index[values.index.duplicated()].unique())


def _copies(values: pd.DataFrame, has_precursors: bool) -> np.ndarray:
    """Which rows only repeat the reads of their id's largest row."""
    numbers = np.nan_to_num(values.to_numpy())
    totals = numbers.sum(axis=1)
    largest = pd.Series(totals).groupby(values.index.to_numpy()).transform("idxmax").to_numpy()
    others = np.flatnonzero(largest != np.arange(len(values)))
    is_same = np.full(len(others), True)
    if not (has_precursors or all(map(_MIRNA.match, _repeated(values)))):
        size = totals[largest[others]]
        is_same = abs(numbers[others] - numbers[largest[others]]).sum(axis=1) <= 0.02 * size
        telling = is_same[size >= 50]
        is_same &= len(telling) > 1 and telling.mean() > 0.8  # a habit of the table, not one row's luck
    return np.isin(np.arange(len(values)), others[is_same])


def _remedy(repeated: list[str], are_exons: bool) -> str:
    if are_exons:
        return (
            ", at different positions, so the rows are exons, as featureCounts -f writes them. Count again "
            "without -f. Adding them up with sum_duplicates=True (--sum-duplicates) miscounts every read that "
            "spans two exons."
        )
    is_numeric = all(map(is_number, repeated[:20]))
    return (
        "; put unique ids in the first column or, for counts, add such rows up with sum_duplicates=True "
        "(--sum-duplicates). "
        + ("Check that the column of ids is not missing. " if is_numeric else "")
        + "If the file has been through Excel, check that no symbol became a date."
    )
