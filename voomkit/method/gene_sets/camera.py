"""CAMERA: do a set's genes change more than the other genes?"""

import numpy as np
import pandas as pd

from voomkit.errors import require_number
from voomkit.method.gene_sets.membership import Columns, GeneSets
from voomkit.method.gene_sets.rotation import Residuals, Rotated, two_sided
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import ContrastLike

PRESET_CORRELATION = 0.01


def camera(
    fit: ModeratedFit,
    sets: GeneSets,
    contrast: ContrastLike,
    correlation: float | None = PRESET_CORRELATION,
    variance: str = "pooled",
) -> pd.DataFrame:
    """A t-test of the genes' z-scores, inside against outside each set. Wu and Smyth 2012. R: `camera`.

    The mean of m genes with average correlation rho varies 1 + (m - 1) rho times as much as if they were
    independent.

    fit, sets: as for `fry`.
    correlation: rho. The default is good for ranking sets. None estimates rho for each set from the residuals,
        which has less power, but controls the error rate however correlated the genes are.
    variance: "pooled" is limma's test; "auto", which `analyze` uses, and "contrast" are as in `top_table`.
        It matters only when the correlation is estimated.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> targets = {"steroid targets": ["FKBP5", "TSC22D3", "PER1", "DUSP1", "KLF15"]}
    >>> vk.camera(fit, targets, "dex[trt] - dex[untrt]")["direction"].item()
    'up'
    """
    rotated = Residuals(fit, sets).rotate(contrast, variance)
    if correlation is not None:
        require_number("correlation", correlation, 0, 1)
    columns, t = camera_columns(rotated, correlation)
    return rotated.members.table(columns, columns["p_value"], -np.abs(t))


def camera_columns(rotated: Rotated, correlation: float | None) -> tuple[Columns, np.ndarray]:
    """The table's columns, and each set's t."""
    members = rotated.members
    m, z = members.sizes, rotated.z[rotated.tested]
    members.require_other_genes("CAMERA", len(z))
    if correlation is None:
        residual, variance, df = rotated.set_variances(np.maximum(rotated.shared.s2, 1e-8))
        estimated = {"correlation": (residual / m - 1) / np.where(m > 1, m - 1, np.nan)}
        inflation, df = np.maximum(variance / m, 1), np.minimum(df, len(z) - 2)
    else:
        inflation, df, estimated = 1 + (m - 1) * correlation, np.array(len(z) - 2), {}
    others = len(z) - m
    difference = (members.matrix @ rotated.z / m - z.mean()) * len(z) / others
    pooled = (len(z) * z.var() - difference**2 * m * others / len(z)) / (len(z) - 2)
    t = difference / np.sqrt(pooled * (inflation / m + 1 / others))
    return estimated | two_sided(t, df), t
