"""The numbers that the checks of samples work on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import orth

from voomkit.analysis.pipeline import Analysis

_GENES = 2000
_SOLID_COUNT = 10


@dataclass(frozen=True, eq=False)
class Evidence:
    """The most variable genes' log-CPM (`y`, genes by samples) and the columns that explain it (`x`).

    Each gene is scaled by the SD usual at its expression, so that noisy low counts do not decide anything.
    """

    y: np.ndarray
    x: np.ndarray
    names: pd.Index

    @classmethod
    def of(cls, result: Analysis) -> Self:
        fit = result.fit
        usual = 1 / fit.voom.weights.to_numpy().mean(axis=1) if fit.voom else np.asarray(fit.s2_prior)
        solid = result.data.counts.to_numpy().mean(axis=1) >= _SOLID_COUNT
        excess = fit.values.to_numpy().var(axis=1) / usual
        genes = np.lexsort((excess, solid))[-min(_GENES, max(solid.sum(), 50)) :]
        y = fit.values.to_numpy()[genes] / np.sqrt(np.broadcast_to(usual, excess.shape)[genes, None])
        return cls(y, result.design.matrix.to_numpy(), fit.values.columns)

    def without(self, names: Collection[str]) -> Self:
        kept = ~self.names.isin(names)
        return replace(self, y=self.y[:, kept], x=self.x[kept], names=self.names[kept])

    def allowing_for(self, columns: np.ndarray) -> Self:
        return replace(self, x=np.hstack([self.x, columns]))


def basis(x: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span x, whatever the scale of its own."""
    return orth(x / np.linalg.norm(x, axis=0).clip(min=1e-300), rcond=1e-9)


def residuals(y: np.ndarray, q: np.ndarray) -> np.ndarray:
    return y - y @ q @ q.T
