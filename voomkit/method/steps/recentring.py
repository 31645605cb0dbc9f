"""Normalisation for studies in which many genes change in one direction, and so bias TMM."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.numerics.arrays import gene_chunks, row_dot
from voomkit.method.steps.ebayes import squeeze_var
from voomkit.method.steps.normalisation import divided

NEGLIGIBLE_SHIFT = 0.2  # standard errors of the median gene; it widens the null t-statistics by 2%
SMALL_CHANGE = 0.1  # log2; in a large study, genes that are about this near the peak still count as unchanged
FEWEST_GENES = 200  # to find a peak among


@dataclass(frozen=True)
class Recentring:
    """`status` is "off", "negligible", "applied", "no peak" or "control genes".

    `shift` is the most by which the log2 ratio of two samples moved. `without_peak` names the contrasts in
    which most genes change. They keep the usual normalisation, though other contrasts may have been shifted.
    `controls` are the ids of any control genes that were used.
    """

    status: str
    shift: float = 0
    without_peak: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """What a reader should be told, if anything."""
        if self.controls:
            genes = "one control gene" if len(self.controls) == 1 else f"{len(self.controls):,} control genes"
            return f"The samples were normalised by {genes} alone."
        if self.shift:
            return (
                "More genes changed in one direction than in the other, which biases the usual normalisation. It "
                "was corrected so that the commonest fold change is zero, which changed the ratios between samples "
                f"by up to {2**self.shift - 1:.0%}."
            )
        return ""


def recentre(data: Any, design: Design, contrasts: Mapping[str, Contrast]) -> tuple[Any, Recentring]:
    """Change the normalisation so that each contrast's commonest fold change is 0, unless it nearly is already.

    The peak is found in an unweighted limma-trend fit, which costs little. The correction is a combination of
    the design's columns, so it moves every gene's estimate by the same amount and leaves the residuals alone.
    """
    y = data.log2().to_numpy()
    if np.isnan(y.sum()):
        y = y[~np.isnan(y).any(axis=1)]
    if len(y) < FEWEST_GENES:
        return data, Recentring("off")
    residuals = (design.span.residuals(y[genes]) for genes in gene_chunks(*y.shape))
    s2 = np.concatenate([row_dot(part, part) for part in residuals]) / design.df_residual
    sd = np.sqrt(squeeze_var(s2, design.df_residual, y.mean(axis=1))[0])
    axes, peaks, without_peak = [], [], []
    matters, shift = False, 0.0
    for name, contrast in contrasts.items():
        axis = _axes(design, contrast, y)
        b, se = y @ axis, sd * np.linalg.norm(axis[:, 0])
        m = core.peak(b, se)
        if _fraction_unchanged(b - m, np.hypot(se, SMALL_CHANGE)) < 0.5:
            without_peak.append(name)
            # Ask for no shift, but with a tiny weight, so that a contrast that has a peak takes priority.
            axis, m = axis / 1000, np.zeros(len(m))
        # With few genes, the shift must also be three times its own standard error, about 1.3 se / sqrt(G).
        matters |= np.sqrt(np.mean(m**2)) > np.median(se) * max(NEGLIGIBLE_SHIFT, 4 / len(y) ** 0.5)
        axes.append(axis)
        peaks.append(m)
    if matters:
        offsets = np.linalg.lstsq(np.hstack(axes).T, np.concatenate(peaks), rcond=1e-8)[0]
        data = divided(data, pd.Series(np.exp2(offsets - offsets.mean()), data.samples.index))
        shift = float(np.ptp(offsets))
    status = "no peak" if without_peak else "applied" if shift else "negligible"
    return data, Recentring(status, shift, tuple(without_peak))


def _axes(design: Design, contrast: Contrast, y: np.ndarray) -> np.ndarray:
    """Weights on the samples that give uncorrelated estimates of equal variance, whatever the design's coding.

    They are scaled so that an estimate is a difference between two means of log2 values, whatever its unit.
    """
    axes = design.sample_axes(contrast)
    estimates = y @ axes
    axes = axes @ np.linalg.eigh(estimates.T @ estimates)[1]  # an F-test's principal directions
    return axes * np.sqrt(axes.shape[1]) / np.linalg.norm(axes, axis=1).sum() * 2


def _fraction_unchanged(b: np.ndarray, se: np.ndarray) -> float:
    """The height of the peak at 0, over the height that it would have if no gene had changed."""
    k = b.shape[1]
    return np.exp(-row_dot(b, b) / (2 * se**2 * k**0.5)).mean() * (1 + k**-0.5) ** (k / 2)
