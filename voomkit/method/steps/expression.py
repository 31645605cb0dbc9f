"""Counts on scales that are comparable between samples."""

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs.counts import Counts, require_counts


def cpm(data: Counts, log: bool = False, prior_count: float = 2) -> pd.DataFrame:
    """Counts per million, r / L x 1e6, where L is the effective library size. R: `cpm`.

    With `log`, log2((r + c) / (L + 2c) x 1e6), where c is `prior_count` scaled by L / mean(L).
    """
    require_counts(data)
    if log:
        return data.log2(prior_count)
    return labelled_like(data.counts.to_numpy() * (1e6 / data.effective_lib_size.to_numpy()), data.counts)


def log_cpm(data: Counts) -> pd.DataFrame:
    """voom's log-CPM, log2((r + 0.5) / (L + 1) x 1e6). Law et al. 2014. R: `voom(...)$E`."""
    require_counts(data)
    return labelled_like(
        core.log_cpm(data.counts.to_numpy(), data.effective_lib_size.to_numpy()), data.counts
    )


def rpkm(data: Counts, length: str | pd.Series = "length", log: bool = False) -> pd.DataFrame:
    """CPM per kilobase. `length`, in bases, is a column of `data.genes` or a Series by gene id. R: `rpkm`."""
    require_counts(data)
    if isinstance(length, str):
        require_choice("gene annotation column", length, data.genes.columns)
        length = data.genes[length]
    kilobases = pd.to_numeric(length.reindex(data.counts.index), errors="coerce") / 1000
    if len(unusable := kilobases.index[~(kilobases > 0)]):
        raise InputError(f"Gene {listing(unusable)} has no positive length; give one or leave the gene out.")
    values = cpm(data, log)
    return values.sub(np.log2(kilobases), axis=0) if log else values.div(kilobases, axis=0)


def labelled_like(values: np.ndarray, frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)
