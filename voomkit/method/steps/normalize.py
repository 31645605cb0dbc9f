"""Normalisations that reshape each sample's log values."""

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.method.numerics.lowess import smooth
from voomkit.method.steps.expression import labelled_like


def normalize_between_samples(values: pd.DataFrame, method: str | None) -> pd.DataFrame:
    """Apply "quantile" or "cyclicloess" to log values. R: `normalizeBetweenArrays`."""
    if method is None:
        return values
    require_choice("between-sample normalisation", method, NORMALIZE_METHODS)
    if not np.isfinite(values.to_numpy()).all():
        raise InputError(f"The {method} normalisation needs every value; leave out genes with missing ones.")
    return labelled_like(NORMALIZE_METHODS[method](values), values)


def _quantile(values: pd.DataFrame) -> np.ndarray:
    """Give every sample the mean distribution; tied values take the quantile of their average rank.

    Bolstad et al. 2003.
    """
    target = np.sort(values.to_numpy(), axis=0).mean(axis=1)
    return np.interp(values.rank(), np.arange(1, len(values) + 1), target)


def _cyclic_loess(values: pd.DataFrame, span: float = 0.7, cycles: int = 3) -> np.ndarray:
    """Remove each sample's smooth departure from the average sample, a few times over. Ballman et al. 2004."""
    samples = np.array(values.to_numpy(dtype=float).T, order="C")
    for _ in range(cycles):
        average = samples.mean(axis=0)
        order = np.argsort(average)  # interpolating in order is several times as fast
        anchors, heights = smooth(average, samples - average, span)
        for sample, curve in zip(samples, heights):
            sample[order] -= np.interp(average[order], anchors, curve)
    return samples.T


NORMALIZE_METHODS = {"quantile": _quantile, "cyclicloess": _cyclic_loess}
