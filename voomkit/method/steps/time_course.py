"""The fitted course of each gene over time."""

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.method.design.variables import quantity
from voomkit.method.steps.linear_model import Fit


def sample_times(samples: pd.DataFrame, time: str) -> np.ndarray:
    """The sample column `time`, as numbers."""
    require_choice("sample column", time, samples.columns)
    return quantity(samples[time])


def time_trends(fit: Fit, time: str) -> pd.DataFrame:
    """Fitted log2 CPM, genes by sampled times, with the design's other terms held at their average."""
    design = fit.design
    times, first = np.unique(sample_times(design.samples, time), return_index=True)
    terms = [term for term in design.terms if any(time in variable.columns for variable in term)]
    if not terms or any(variable.columns != (time,) for term in terms for variable in term):
        raise InputError(
            f"The design {design.formula!r} does not give each gene one trend in {time!r}; add that column as "
            "a term of its own, or fit each group's samples separately."
        )
    labels = tuple(variable.label for term in terms for variable in term)
    prefixes = tuple(f"{label}{mark}" for label in labels for mark in "[:")
    is_time = [name in labels or name.startswith(prefixes) for name in design.matrix.columns]
    x = design.matrix.to_numpy()
    rows = np.where(is_time, x[first], x.mean(axis=0))
    columns = pd.Index(times.astype(int) if (times % 1 == 0).all() else times, name=time)
    return pd.DataFrame(fit.estimates(rows.T), fit.observations.values.index, columns)


def peak_times(fit: Fit, time: str) -> pd.Series:
    """The sampled time at which each gene's fitted trend is highest. Law et al. 2014.

    Flat genes have a peak too, by chance, so keep only those with a significant trend.
    """
    trends = time_trends(fit, time)
    return pd.Series(trends.columns[trends.to_numpy().argmax(axis=1)], trends.index, name="peak")
