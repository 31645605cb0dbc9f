"""The log2 values in whatever holds them, for the steps that only look."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from voomkit.errors import InputError, require_whole
from voomkit.inputs.counts import Counts
from voomkit.inputs.table import LARGEST_LOG_VALUE
from voomkit.method.steps.expression import cpm

_CHUNK_VALUES = 2**22


def by_gene(data: Any) -> pd.DataFrame:
    """The table of genes by samples in counts, log values, a voom, a fit or an analysis."""
    if isinstance(data, Counts):
        return data.counts
    table = data if isinstance(data, pd.DataFrame) else getattr(getattr(data, "fit", data), "values", None)
    if (
        not isinstance(table, pd.DataFrame)
        or table.empty
        or not all(map(is_numeric_dtype, set(table.dtypes)))
    ):
        raise InputError(
            "Give counts, a fit, or a DataFrame of log2 values (genes by samples) with only numbers in it."
        )
    return table


def filled(values: np.ndarray) -> np.ndarray:
    """Genes by samples, with the gene's mean for a missing value."""
    if not (missing := np.isnan(values)).any():
        return values
    means = np.nansum(values, axis=1, keepdims=True) / (~missing).sum(axis=1, keepdims=True).clip(min=1)
    return np.where(missing, means, values)


def most_variable(data: Any, top: int | None) -> pd.DataFrame:
    """The log2 values of the `top` most variable genes, or of all, that miss none."""
    table = by_gene(data)

    def logs(genes: np.ndarray) -> pd.DataFrame:
        return (
            cpm(data.subset(genes=genes), log=True)
            if isinstance(data, Counts)
            else table[genes].astype(float)
        )

    chosen = np.ones(len(table), dtype=bool)
    if top is not None:
        require_whole("top", top, 1)
        chunk = np.arange(len(table)) * table.shape[1] // _CHUNK_VALUES  # a large study is never copied whole
        with np.errstate(invalid="ignore"):
            variances = np.concatenate(
                [logs(chunk == k).to_numpy().var(axis=1) for k in range(chunk[-1] + 1)]
            )
        chosen[np.argsort(-variances, kind="stable")[top:]] = False
    values = logs(chosen)
    values = values[np.isfinite(values.to_numpy()).all(axis=1)]
    if values.shape[1] < 3 or values.empty:
        raise InputError("A map needs at least three samples and one gene without missing values.")
    if values.to_numpy().max() > LARGEST_LOG_VALUE and values.to_numpy().min() >= 0:
        raise InputError(
            "A map is drawn from logs, and these values are not; give Counts, or take log2 first."
        )
    return values
