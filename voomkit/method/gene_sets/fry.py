"""FRY: do a set's genes change at all? ROAST's answer, without the rotations."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from voomkit.method.gene_sets.camera import two_sided
from voomkit.method.gene_sets.collections import GeneSets
from voomkit.method.gene_sets.rotation import Residuals, Rotated
from voomkit.method.numerics.arrays import row_dot
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import ContrastLike

# The fraction of its df that a variance keeps without its largest component, measured from limma's p-values
_DF_KEPT = 0.92


def fry(fit: ModeratedFit, sets: GeneSets, contrast: ContrastLike, variance: str = "pooled") -> pd.DataFrame:
    """A t-test of each set's mean standardised effect against its mean standardised residuals. R: `fry`.

    It is the limit of `roast` for infinitely many rotations, so it is quick and its p-values have no floor.
    The test has n - p df, and holds however correlated the genes are.

    fit: the result of `ebayes`, or an analysis's `.fit`.
    sets: a name such as "human-go", a file, a table of genes and terms, a mapping from a name to genes, or a
        list of those.
    variance: "pooled" is limma's test; "auto", which `analyze` uses, and "contrast" are as in `top_table`.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> targets = {"steroid targets": ["FKBP5", "TSC22D3", "PER1", "DUSP1", "KLF15"]}
    >>> vk.fry(fit, targets, "dex[trt] - dex[untrt]")["direction"].item()
    'up'
    """
    [rotated] = Residuals(fit, sets).rotate(contrast, variance=variance)
    columns, t = fry_columns(rotated)
    return rotated.members.table(columns, columns["p_value"], -np.abs(t))


def fry_columns(rotated: Rotated) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The table's columns, and each set's t."""
    s2 = _trimmed_variances(rotated)
    _, variance, df = rotated.set_variances(s2)
    t = rotated.members.matrix @ (rotated.effect / np.sqrt(s2)) / np.sqrt(np.maximum(variance, 1e-24))
    return two_sided(t, df), t


def _trimmed_variances(rotated: Rotated) -> np.ndarray:
    """Each gene's moderated variance, from all its components but the largest.

    The residual variance would be unfair: it depends on the residuals and not on the effect, so dividing by it
    would overstate the effect. Leaving out the largest component keeps a real effect from inflating the variance.
    """
    effect, residuals = rotated.effect, rotated.residuals
    largest = np.maximum(np.abs(effect), np.abs(residuals).max(axis=1))
    n = residuals.shape[1] + 1
    s2 = (effect**2 + row_dot(residuals, residuals) - largest**2) / (n - _mean_largest_square(n))
    return np.fmax(rotated.shared.posterior(s2, _DF_KEPT * rotated.shared.df), 1e-24)


@cache
def _mean_largest_square(n: int) -> float:
    """The expected largest square of n standard normal values: the integral of 2 x P(some |value| > x)."""
    x = np.linspace(0, 10, 10_001)
    return float(np.trapezoid(2 * x * (1 - special.erf(x / np.sqrt(2)) ** n), x))
