"""Gene counts from estimates of abundance (Soneson, Love and Robinson 2015). R: tximport's `lengthScaledTPM`."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs import columns
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading.annotation import read_known
from voomkit.inputs.reading.delimited import about
from voomkit.inputs.reading.layouts import ESTIMATES, CountFile, Layout
from voomkit.inputs.table import tidy

_MOST_UNMAPPED = 0.25  # of the reads


def gene_counts(files: list[CountFile], tx2gene: Any, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gene's estimated reads, beside any symbol, and the same corrected for its length in each sample."""
    if files[0].layout is Layout.GENES:
        count, abundance, length = (_matrix(files, name) for name in ESTIMATES)
        is_constant = (length.to_numpy() == length.to_numpy()[:, :1]).all()  # then TPM only adds its rounding
        return count, count if is_constant else _length_scaled(count, abundance, length)
    if tx2gene is None:
        raise InputError(
            f"{files[0].label} holds transcripts, so a table of each transcript's gene is needed; "
            "give it as tx2gene (--tx2gene), with transcript ids in one column and gene ids in the next."
        )
    count, abundance, length = (_matrix(files, name) for name in ESTIMATES)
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
    count, tpm, weighted = (
        each.groupby(codes).sum().set_axis(pd.Index(ids, name="gene_id")).drop("", errors="ignore")
        for each in (count, abundance, abundance * length.to_numpy())
    )
    length = weighted / tpm
    # Where a gene is silent, its length is the geometric mean over the other samples.
    length = length.mask(tpm == 0, np.exp(np.log(length.where(length > 0)).mean(axis=1)), axis=0).fillna(0)
    notes.append(f"Summed {is_known.sum():,} transcripts into {len(count):,} genes.")
    symbols = columns.with_symbol_column(known.iloc[:, 1:]).filter(["symbol"]).groupby(codes).first()
    return pd.concat([symbols.set_axis(ids).reindex(count.index), count], axis=1), _length_scaled(
        count, tpm, length
    )


def _length_scaled(count: pd.DataFrame, tpm: pd.DataFrame, length: pd.DataFrame) -> pd.DataFrame:
    """Each gene's TPM times its length averaged over samples, scaled to each library's number of reads.

    One length serves all samples, so a switch to a longer isoform does not look like more expression.
    """
    scaled = tpm * length.to_numpy().mean(axis=1, keepdims=True)
    return scaled * (count.sum() / scaled.sum()).fillna(0)


def _matrix(files: list[CountFile], name: str) -> pd.DataFrame:
    table = pd.concat([file.table[name].rename(file.label) for file in files], axis=1)
    is_clean = all(dtype.kind == "f" for dtype in table.dtypes) and np.isfinite(table.to_numpy()).all()
    if is_clean and table.index.is_unique and not columns.is_summary_row(str(table.index[-1])):
        return table
    with about(f"The estimated {name}s"):
        return tidy(table, pd.DataFrame(index=table.columns)).values.set_axis(table.columns, axis=1)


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
