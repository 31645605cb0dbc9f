"""Counts on scales that are comparable between samples, and the log2 values in whatever holds them."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from voomkit import core
from voomkit.errors import InputError, listing, require_choice, require_whole
from voomkit.inputs.counts import Counts, Expression, require_counts
from voomkit.inputs.table import LARGEST_LOG_VALUE
from voomkit.method.steps.observations import Result

_CHUNK_VALUES = 2**22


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
    values = core.log_cpm(data.counts.to_numpy(), data.effective_lib_size.to_numpy())
    return labelled_like(values, data.counts)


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


def by_gene(data: Any) -> pd.DataFrame:
    """The table of genes by samples in counts, log values, a voom, a fit or an analysis. It is not a copy."""
    return table_and_sheet(data)[0]


def table_and_sheet(data: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`by_gene`, and the sample sheet. The sheet of a plain table has no columns."""
    if isinstance(data, Expression):
        return data.counts if isinstance(data, Counts) else data.log2(), data.samples
    if isinstance(data, pd.DataFrame):
        if not data.empty and all(map(is_numeric_dtype, set(data.dtypes))):
            return data, pd.DataFrame(index=data.columns)
    elif isinstance(result := getattr(data, "fit", data), Result):
        return result.observations.values, result.design.samples
    raise InputError("Give counts, a fit, or a table of log2 values (genes by samples) with only numbers.")


def filled(values: np.ndarray) -> np.ndarray:
    """Genes by samples, with the gene's mean for a missing value."""
    if not (missing := np.isnan(values)).any():
        return values
    means = np.nansum(values, axis=1, keepdims=True) / (~missing).sum(axis=1, keepdims=True).clip(min=1)
    return np.where(missing, means, values)


def most_variable(data: Any, top: int | None) -> pd.DataFrame:
    """The log2 values of the `top` most variable genes, or of all. Genes with a missing value are left out."""
    table = by_gene(data)

    def logs(genes: np.ndarray) -> pd.DataFrame:
        return data.subset(genes=genes).log2() if isinstance(data, Counts) else table[genes].astype(float)

    chosen = np.ones(len(table), dtype=bool)
    if top is not None:
        require_whole("top", top, 1)
        chunk = np.arange(len(table)) * table.shape[1] // _CHUNK_VALUES  # a large study is never copied whole
        with np.errstate(invalid="ignore"):
            variances = [logs(chunk == k).to_numpy().var(axis=1) for k in range(chunk[-1] + 1)]
        chosen[np.argsort(-np.concatenate(variances), kind="stable")[top:]] = False
    values = logs(chosen)
    values = values[np.isfinite(values.to_numpy()).all(axis=1)]
    if values.shape[1] < 3 or values.empty:
        raise InputError("A map needs at least three samples and one gene without missing values.")
    if values.to_numpy().max() > LARGEST_LOG_VALUE and values.to_numpy().min() >= 0:
        raise InputError("A map is drawn from logs, and these values are not; give Counts, or take log2.")
    return values
