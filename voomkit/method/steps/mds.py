"""Maps of the samples: multidimensional scaling and principal components."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import require_whole
from voomkit.method.numerics.arrays import leading_components, with_fixed_signs
from voomkit.method.steps.expression import by_gene, most_variable

MOST_PAIRWISE_SAMPLES = 200
_MOST_DIMENSIONS = 10


@dataclass(frozen=True, repr=False, eq=False)
class MDS:
    """Sample coordinates in leading log2 fold change. `pairwise` tells how the `top` genes were chosen."""

    coordinates: pd.DataFrame
    variance_explained: pd.Series
    pairwise: bool
    top: int
    _values: np.ndarray  # samples by samples if pairwise: squared distances; otherwise samples by genes

    @cached_property
    def distances(self) -> pd.DataFrame:
        """The distances between all samples. They are computed on first use, as the table can be large."""
        return self.distances_among(np.arange(len(self.coordinates)))

    def distances_among(self, samples: np.ndarray) -> pd.DataFrame:
        """The distances between the samples at these positions."""
        if self.pairwise:
            squared = self._values[np.ix_(samples, samples)]
        else:
            points = self._values[samples]
            squared = points @ points.T
            lengths = squared.diagonal().copy()
            squared *= -2
            squared += np.add.outer(lengths, lengths)
        names = self.coordinates.index[samples]
        return pd.DataFrame(np.sqrt(squared.clip(min=0)), names, names, copy=False)

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """The position of each sample's nearest neighbour, and the distance to it."""
        own = np.arange(len(self.coordinates))
        if self.pairwise:
            near, squared = np.tile(own, (len(own), 1)), self._values
        else:
            from scipy.spatial import KDTree  # slow to import, and seldom needed

            # Samples that are very close are also close on the map, so only neighbours there are measured.
            places = self.coordinates.to_numpy()[:, :6]
            near = KDTree(places).query(places, min(8, len(own)))[1]
            squared = np.column_stack([np.square(self._values[j] - self._values).sum(axis=1) for j in near.T])
        squared = np.where(near == own[:, None], np.inf, squared)
        return near[own, squared.argmin(axis=1)], np.sqrt(squared.min(axis=1))

    def __repr__(self) -> str:
        parts = ", ".join(f"{name} {part:.0%}" for name, part in self.variance_explained[:3].items())
        return f"{type(self).__name__} of {len(self.coordinates)} samples; variance explained: {parts}"


@dataclass(frozen=True, repr=False, eq=False)
class PCA(MDS):
    """The samples' scores as `coordinates`, and each gene's weight in each component as `loadings`."""

    loadings: pd.DataFrame


def mds(data: Any, top: int = 500, pairwise: bool | None = None) -> MDS:
    """Place samples so that distance is the root mean square of their `top` largest log2 differences.

    Ritchie et al. 2015. R: `plotMDS`.

    data: counts, a table of log2 values, or a voom, fit or analysis. Genes with missing values are left out.
    pairwise: choose the genes pair by pair, as is done for up to 200 samples; otherwise the most variable
        genes serve for all pairs.

    >>> vk.mds(vk.datasets.airway()).coordinates.shape
    (8, 7)
    """
    require_whole("top", top, 1)
    samples = by_gene(data).columns
    if pairwise is None:
        pairwise = len(samples) <= MOST_PAIRWISE_SAMPLES
    if not pairwise:
        genes = most_variable(data, top)
        points = _centred(genes) / np.sqrt(len(genes))
        return MDS(*_components(points, samples, "dim"), False, len(genes), points)
    genes = most_variable(data, None)
    top = min(top, len(genes))
    squared = _pairwise_distances(np.ascontiguousarray(genes.to_numpy().T), top)
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
    variances, axes = np.linalg.eigh(-centred / 2)
    variances = variances[::-1].clip(min=0)
    placed = _placed(variances, with_fixed_signs(axes[:, ::-1]), variances.sum(), samples, "dim")
    return MDS(*placed, True, top, squared)


def pca(data: Any, top: int | None = 500, scale: bool = False) -> PCA:
    """Principal components of the samples, from each gene's log2 values less their mean. R: `prcomp`.

    data: as for `mds`.
    top: how many of the most variable genes to use; None for all.
    scale: give every gene the same variance first.

    >>> vk.pca(vk.datasets.airway()).loadings.shape
    (500, 7)
    """
    genes = most_variable(data, top)
    points = _centred(genes)
    if scale:
        points /= np.where(np.ptp(points, axis=0) > 0, points.std(axis=0, ddof=1), 1)
    scores, explained = _components(points, genes.columns, "PC")
    loadings = points.T @ scores.to_numpy() / np.square(scores.to_numpy()).sum(axis=0).clip(min=1e-12)
    loadings = pd.DataFrame(loadings, genes.index, scores.columns)
    return PCA(scores, explained, False, len(genes), points, loadings)


def _centred(genes: pd.DataFrame) -> np.ndarray:
    points = np.ascontiguousarray(genes.to_numpy().T)
    return points - points.mean(axis=0)


def _components(points: np.ndarray, samples: pd.Index, prefix: str) -> tuple[pd.DataFrame, pd.Series]:
    variances, axes = leading_components(points.T, _MOST_DIMENSIONS)
    return _placed(variances, axes, np.vdot(points, points), samples, prefix)


def _placed(
    variances: np.ndarray, axes: np.ndarray, total: float, samples: pd.Index, prefix: str
) -> tuple[pd.DataFrame, pd.Series]:
    k = min(len(samples) - 1, len(variances), _MOST_DIMENSIONS)
    names = [f"{prefix}{j + 1}" for j in range(k)]
    coordinates = pd.DataFrame(axes[:, :k] * np.sqrt(variances[:k]), samples, names)
    return coordinates, pd.Series(variances[:k] / (total or 1), names)


def _pairwise_distances(values: np.ndarray, top: int) -> np.ndarray:
    squared = np.zeros((len(values), len(values)))
    for i, j in zip(*np.triu_indices(len(values), 1)):
        squared[i, j] = np.partition((values[i] - values[j]) ** 2, -top)[-top:].mean()
    return squared + squared.T
