"""Hits that rest on one sample."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from voomkit.inputs.counts import positions
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.tables import ContrastLike
from voomkit.method.stricter.units import deletion_shifts


def rests_on(fit: Fit, contrast: ContrastLike, genes: Iterable | None = None) -> pd.Series:
    """For each gene, the sample without which its estimate would be halved, or "" if there is none.

    With a block, whole subjects are left out. Of several such, this is the one that matters most; of the two
    samples of a pair, the first. The weights stay as they are. R: `dfbeta`.

    genes: ids, such as those of the hits. By default, all: an estimate near 0 is easily halved.
    """
    index = fit.values.index
    rows = np.arange(len(index))[positions(index, genes, "gene")]
    names = np.full(len(rows), "", dtype=object)
    if len(rows):
        weights, y = fit.design.contrast(contrast).matrix.to_numpy(), fit.observations.least_squares()[1]
        with np.errstate(divide="ignore", invalid="ignore"):  # an estimate of exactly 0
            shifts = np.nan_to_num(deletion_shifts(fit._solution, y, weights, rows))
        largest = shifts.max(axis=1, keepdims=True)
        first = (shifts >= largest - 1e-6).argmax(axis=1)
        names = np.where(largest[:, 0] >= 0.5, _unit_names(fit)[first], names)
    return pd.Series(names, index[rows], dtype=object, name="rests_on")


def _unit_names(fit: Fit) -> np.ndarray:
    """The samples or, with a block, each subject as the sheet spells it, or else by its first sample."""
    samples, block = fit.design.samples, fit.block
    if block is None:
        return samples.index.astype(str).to_numpy(object)
    names = samples.get(block.name, samples.index)
    return np.asarray(names.astype(str), dtype=object)[np.unique(block, return_index=True)[1]]
