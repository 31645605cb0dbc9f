"""The numbers behind the charts of samples, which `plots` and the report's page both draw."""

import math

import numpy as np
import pandas as pd

from voomkit.inputs.numerals import natural_order
from voomkit.method.design.sheet import amounts, as_text
from voomkit.method.numerics.lowess import lowess
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.linear_model import Fit
from voomkit.method.steps.observations import Trend, Voom

MOST_CURVES = 60
MOST_COLUMNS = 80
_ENOUGH_GENES = 5_000  # their quantiles are accurate to about 1% of the range
_FEW_VALUES, _MANY_VALUES = 1_000_000, 10_000_000


def as_groups(column: pd.Series) -> pd.Series:
    """A sample column as numbers, if it holds amounts, or else as a categorical of its labels in order."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_categorical and (numbers := amounts(column)) is not None:
        return numbers
    text = as_text(column).replace("", "(blank)")
    present = set(text)
    declared = map(str, column.cat.categories) if is_categorical else []
    levels = [level for level in declared if level in present]
    return text.astype(pd.CategoricalDtype(levels + sorted(present - set(levels), key=natural_order)))


def spread_out(sizes: pd.Series, most: int = MOST_CURVES) -> pd.Index:
    """Up to `most` samples, evenly from the smallest to the largest."""
    return sizes.sort_values().index[np.unique(np.linspace(0, len(sizes) - 1, most).round()).astype(int)]


def densities(values: pd.DataFrame) -> pd.DataFrame:
    """The smoothed density of each sample's values, on a grid that is the index."""
    array = values.to_numpy()
    edges = np.linspace(np.nanmin(array) - 1, np.nanmax(array) + 0.5, 81)
    kernel = np.array([1, 4, 6, 4, 1]) / 16
    heights = (np.histogram(column, 80, (edges[0], edges[-1]), density=True)[0] for column in array.T)
    curves = np.column_stack([np.convolve(height, kernel, "same") for height in heights])
    return pd.DataFrame(curves, (edges[1:] + edges[:-1]) / 2, values.columns)


def enough_genes(shape: tuple[int, int]) -> slice:
    """Every gene of a small table; of a large one, enough to show each sample's distribution."""
    wanted = np.clip(_ENOUGH_GENES, _FEW_VALUES // shape[1], _MANY_VALUES // shape[1])
    return slice(None, None, max(1, shape[0] // int(wanted)))


def relative_quantiles(values: pd.DataFrame) -> pd.DataFrame:
    """For each sample, the quartiles and the middle 90% of its values less each gene's median."""
    array = values.iloc[enough_genes(values.shape)].dropna(how="all").to_numpy()
    median, quantile = (np.nanmedian, np.nanquantile) if np.isnan(array).any() else (np.median, np.quantile)
    quantiles = quantile(array - median(array, axis=1, keepdims=True), [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
    return pd.DataFrame(quantiles.T, values.columns, ["low", "q1", "median", "q3", "high"])


def noise_trend(source: Fit | Voom | Trend) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Each gene's sqrt(SD) against its level, the curve through them, and the level's name.

    Without voom, the curve is the prior's or, before `ebayes`, a LOWESS.
    """
    if isinstance(source, Fit) and source.voom is None:
        points = pd.DataFrame({"x": source.ave_expr, "y": source.sigma**0.5}).dropna()
        if isinstance(source, ModeratedFit):
            curve = points.assign(y=source.s2_prior**0.25).sort_values("x")
        else:
            smooth = lowess(points["x"], points["y"], 0.5)
            curve = pd.DataFrame({"x": smooth.x, "y": smooth.y})
        return points, curve[~curve["x"].round(1).duplicated()], "Average expression (log2)"
    voom = source.voom if isinstance(source, Fit) else source
    trend = voom if isinstance(voom, Trend) else voom.trend  # type: ignore[union-attr]
    return trend.points, trend.curve, "Average log2 count"


def neighbours(n_samples: int) -> list[np.ndarray]:
    """Positions in runs of equal length, so that a heatmap has no more than 80 columns."""
    size = math.ceil(n_samples / MOST_COLUMNS)
    return np.array_split(np.arange(n_samples), math.ceil(n_samples / size))


def clustered_distances(distances: pd.DataFrame) -> tuple[pd.Index, np.ndarray]:
    """The samples in the order of average linkage, and the mean distance between each two runs of them."""
    from scipy.cluster import hierarchy

    array = distances.to_numpy()
    order = hierarchy.leaves_list(hierarchy.linkage(array[np.triu_indices(len(array), 1)], "average"))
    runs = neighbours(len(order))
    starts, sizes = [run[0] for run in runs], np.array([len(run) for run in runs])
    sums = np.add.reduceat(np.add.reduceat(array[np.ix_(order, order)], starts), starts, axis=1)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    return distances.index[order], sums / np.where(pairs, pairs, np.nan)
