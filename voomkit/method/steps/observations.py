"""What a linear model is fitted to: log values with their design, weights and blocks, as voom returns them."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit.errors import InputError, listing
from voomkit.inputs.table import LARGEST_LOG_VALUE
from voomkit.method.design.design import MAX_COLUMNS, Design, design_for
from voomkit.method.design.variables import Grouping, subject_codes
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.numerics.lowess import Curve


@dataclass(frozen=True, repr=False, eq=False)
class Observations:
    """`block` has a number for each sample's block. Values in one block have the given `correlation`.

    `structural` marks the zeros that are used for the coefficients but not for the variance. Any
    `sample_weights` are already part of the `weights`.
    """

    values: pd.DataFrame
    design: Design
    genes: pd.DataFrame
    weights: pd.DataFrame | None = None
    block: pd.Series | None = None
    correlation: float | None = None
    structural: np.ndarray | None = None
    sample_weights: pd.Series | None = None

    def least_squares(self, informative: bool = False) -> tuple[LeastSquares, np.ndarray]:
        """The model and the values to solve it for. A missing value gets weight 0.

        With `informative`, so does a structural zero.
        """
        self.design.require_replicates()
        y = self.values.to_numpy()
        weights = np.ones((1, y.shape[1])) if self.weights is None else self.weights.to_numpy()
        if not weights.strides[0]:  # one row, repeated: all genes share a factorisation
            weights = weights[:1]
        if np.isnan(y.sum()):
            y, weights = np.nan_to_num(y), weights * ~np.isnan(y)
        if informative and self.structural is not None:
            weights = weights * ~self.structural
        blocks = None if self.block is None else self.block.to_numpy()
        x = self.design.matrix.to_numpy()
        if blocks is not None and x.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"With a block, a design may have {MAX_COLUMNS} coefficients, and this one has {x.shape[1]:,}; "
                "take its largest factor out, or do without the block."
            )
        return LeastSquares(x, weights, blocks, self.correlation or 0, self.design.span), y


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What a voom and a fit share. The tables are copies, which users may edit; voomkit reads `observations`."""

    observations: Observations

    @property
    def values(self) -> pd.DataFrame:
        return self.observations.values.copy()

    @property
    def weights(self) -> Any:
        """A table like `values`, or None."""
        return None if self.observations.weights is None else self.observations.weights.copy()

    @property
    def design(self) -> Design:
        return self.observations.design

    @property
    def genes(self) -> pd.DataFrame:
        return self.observations.genes.copy()

    @property
    def block(self) -> pd.Series | None:
        return None if self.observations.block is None else self.observations.block.copy()

    @property
    def sample_weights(self) -> Any:
        """A Series by sample, or None."""
        return None if self.observations.sample_weights is None else self.observations.sample_weights.copy()

    @property
    def correlation(self) -> float | None:
        return self.observations.correlation

    def _by_gene(self, value: Any, name: str) -> Any:
        index = self.observations.values.index
        return pd.Series(value, index, name=name, copy=True) if np.ndim(value) else float(value)


Observed: TypeAlias = Result | Observations | pd.DataFrame


def observations(
    data: Observed,
    design: Design | None = None,
    weights: pd.DataFrame | pd.Series | None = None,
    block: Grouping | None = None,
    correlation: float | None = None,
) -> Observations:
    """Check and align the arguments. Those given take the place of what `data` carries."""
    if isinstance(data, Result):
        data = data.observations
    if not isinstance(data, Observations):
        values = _log_values(data)
        data = Observations(values, _require_design(design, values), values[[]])
    elif design is not None:
        data = replace(data, design=_require_design(design, data.values))
    correlation = data.correlation if correlation is None else correlation
    if weights is not None:
        aligned = _aligned_weights(weights, data.values)
        by_sample = weights[data.values.columns] if isinstance(weights, pd.Series) else None
        data = replace(data, weights=aligned, sample_weights=by_sample)
    blocks = _block_codes(data.block if block is None else block, correlation, data.design)
    return replace(data, block=blocks, correlation=correlation)


def _aligned_weights(weights: pd.DataFrame | pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    """A weight for every value, from a table like the values or a Series by sample."""
    if isinstance(weights, pd.DataFrame):
        array = weights.reindex_like(values).to_numpy(dtype=float)
    elif isinstance(weights, pd.Series):
        array = weights.reindex(values.columns).to_numpy(dtype=float)[None, :]
    else:
        raise InputError("Give weights as a DataFrame labelled like the values, or a Series by sample.")
    if len(bad := values.columns[~(np.isfinite(array) & (array >= 0)).all(axis=0)]):
        raise InputError(
            f"Sample {listing(bad)} has a missing or negative weight; check the weights' labels."
        )
    return pd.DataFrame(np.broadcast_to(array, values.shape), values.index, values.columns, copy=False)


def _block_codes(block: Grouping | None, correlation: float | None, design: Design) -> pd.Series | None:
    if block is None and correlation is None:
        return None
    if block is None or correlation is None:
        raise InputError("Give block= and correlation= together; duplicate_correlation estimates the second.")
    codes = subject_codes(block, design.samples)
    lowest = -1 / max(np.bincount(codes).max() - 1, 1)
    if not lowest < correlation < 1:
        raise InputError(f"With these blocks the correlation must be above {lowest:.3g} and below 1.")
    name = block if isinstance(block, str) else getattr(block, "name", None)
    return pd.Series(codes, design.samples.index, name=name)


def _require_design(design: Any, values: pd.DataFrame) -> Design:
    if not isinstance(design, Design | pd.DataFrame):
        raise InputError("Log values need a design; make one with model_matrix(formula, samples).")
    return design_for(pd.DataFrame(index=values.columns), design)


def _log_values(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame) or data.empty:
        raise InputError("Give the result of voom, or a DataFrame of log2 values (genes by samples).")
    if data.attrs.get("batch_corrected"):
        raise InputError(
            "These values come from remove_batch_effect, which is for pictures: a test would not know of the "
            "variation that it took out. Fit the values as they were, with the batch in the design."
        )
    if text := [name for name, dtype in data.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]:
        raise InputError(
            f"Column {listing(text)} of the log values is not numeric; make it the index or drop it."
        )
    if len(twice := data.index[data.index.duplicated()]):
        raise InputError(f"Gene {listing(twice)} has two rows of log values; give each gene one.")
    values = data.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if len(infinite := data.index[np.isinf(values).any(axis=1)]):
        raise InputError(
            f"Gene {listing(infinite)} has an infinite value; add a small count before taking logs."
        )
    if (values > LARGEST_LOG_VALUE).any() and not (values < 0).any():
        raise InputError(
            f"The values reach {np.nanmax(values):,.0f}, so they are not logs; use voom for counts, or take log2."
        )
    return pd.DataFrame(values, data.index, data.columns, copy=False)


@dataclass(frozen=True, repr=False, eq=False)
class Trend:
    """The square root of the residual SD against log2 count. `points` has the genes, and `smooth` their LOWESS."""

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
