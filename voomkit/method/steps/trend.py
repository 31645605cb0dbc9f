"""What voom returns: the mean-variance trend, and log-CPM values with their weights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.method.numerics.lowess import Curve
from voomkit.method.steps.observations import Result


@dataclass(frozen=True, repr=False, eq=False)
class Trend:
    """The square root of the residual SD against log2 count: one of the `points` a gene, and their LOWESS."""

    points: pd.DataFrame
    smooth: Curve
    span: float

    @property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame({"log_count": self.smooth.x, "sqrt_sd": self.smooth.y})

    def weight(self, log_count: ArrayLike) -> np.ndarray:
        """1 / variance, which is the curve to the power -4."""
        return self.smooth(log_count) ** -4

    def __repr__(self) -> str:
        return f"Mean-variance trend of {len(self.points):,} genes, span {self.span:.2f}"


@dataclass(frozen=True, repr=False, eq=False)
class Voom(Result):
    """Log-CPM values with a weight each. The `weights` include any `sample_weights`."""

    trend: Trend

    @property
    def log_cpm(self) -> pd.DataFrame:
        return self.values

    def __repr__(self) -> str:
        n_genes, n_samples = self.observations.values.shape
        weights = self.weights.to_numpy()
        return (
            f"Voom of {self.design.formula}: {n_genes:,} genes x {n_samples} samples, "
            f"weights {weights.min():.3g} to {weights.max():.3g}, span {self.trend.span:.2f}"
        )
