"""Weighted least squares for all genes at once.

With Q an orthonormal basis of X, gene g's normal equations are (Q' P Q) a = Q' P y, where P is the precision
of its values. All the matrices Q' P Q come from one product, and are factorised together, a chunk of genes at
a time. Columns that share no sample, such as one for each subject, give a diagonal block, which is cheap.
They are called absorbed, and the other columns dense.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from scipy import sparse

from voomkit.method.numerics.arrays import gene_chunks, row_dot
from voomkit.method.numerics.cholesky import Arrow, Cholesky
from voomkit.method.numerics.span import Span

_FEW_BLOCKS = 32  # up to here a dense product is faster than a sparse one
_MANY_COLUMNS = 200  # beyond this, the products of all pairs of columns take too much memory
_MOST_KEPT_VALUES = 10**8  # in the factorisations that a fit keeps for its tests


@dataclass(frozen=True, eq=False)
class Solution:
    """Each gene's coefficients of Q, its weighted residual sum of squares, and the residual degrees of freedom."""

    model: "LeastSquares"
    effects: np.ndarray
    rss: np.ndarray
    df: np.ndarray

    def estimates(self, contrasts: np.ndarray) -> np.ndarray:
        """Each gene's estimate of each contrast. A column of `contrasts` holds weights for the columns of X."""
        return self.effects @ self.model.on_q(contrasts)

    def fitted(self, genes: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self.model.expand(self.effects[genes])

    @property
    def sigma(self) -> np.ndarray:
        return np.sqrt(self.rss / np.where(self.df > 0, self.df, np.nan))


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A design `x`, and `weights` with a row for each gene or one row for all. A weight of 0 leaves a value out.

    With `blocks` (a code for each sample), Cov(y) is proportional to W^-1/2 C W^-1/2, where C has 1 on
    the diagonal and `correlation` within a block. Given the `span` of x, its disjoint columns are absorbed.
    """

    x: np.ndarray
    weights: np.ndarray
    blocks: np.ndarray | None = None
    correlation: float = 0
    span: Span | None = None

    @cached_property
    def q(self) -> np.ndarray:
        return np.linalg.qr(self.x)[0] if self.span is None else self.span.basis

    @cached_property
    def complete(self) -> bool:
        """Whether no value is left out."""
        return bool(self.weights.min(initial=1) > 0)

    def on_q(self, contrasts: np.ndarray) -> np.ndarray:
        """Restate contrasts of the columns of X (one in each column) as contrasts of the columns of Q."""
        if self.span is None:
            return np.linalg.solve(np.triu(self.q.T @ self.x).T, contrasts)
        return self.project(self.span.weights_for(contrasts).T)

    def project(self, values: np.ndarray) -> np.ndarray:
        """Q' times each gene's values: columns by genes."""
        rest = self._dense.T @ values.T
        return rest if self._absorbed is None else np.vstack([self._absorbed.T @ values.T, rest])

    def expand(self, effects: np.ndarray) -> np.ndarray:
        """Q times each gene's effects: genes by samples."""
        k = effects.shape[1] - self._dense.shape[1]
        values = effects[:, k:] @ self._dense.T
        if k:
            values += (self._absorbed @ effects[:, :k].T).T
        return values

    def reweighted(self, weights: np.ndarray) -> Self:
        """The same design with other weights. What was worked out from the design alone is kept."""
        other = copy(self)
        vars(other).update(weights=weights, _factors={})
        vars(other).pop("complete", None)
        return other

    def of_genes(self, genes: np.ndarray) -> Self:
        return self if len(self.weights) == 1 else self.reweighted(self.weights[genes])

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis within each block, if there are blocks."""
        return values if self.blocks is None else block_sums(values, self.blocks)

    def solve(self, y: np.ndarray) -> Solution:
        effects, rss, df = np.empty((len(y), self.x.shape[1])), np.empty(len(y)), np.empty(len(y))
        for genes, weights, factor in self.chunks(len(y)):
            effects[genes] = factor.solve(self.project(self.precision(weights, y[genes]))).T
            residuals = self.expand(effects[genes])
            residuals -= y[genes]
            rss[genes] = row_dot(residuals, self.precision(weights, residuals))
            df[genes] = (y.shape[1] if self.complete else np.count_nonzero(weights, axis=1)) - factor.rank
        return Solution(self, effects, rss, df)

    def without(self, left_out: np.ndarray, y: np.ndarray, solution: Solution) -> Solution:
        """The same coefficients, with the residual variance and df of a fit that leaves some values out."""
        genes = left_out.any(axis=1)
        weights = np.broadcast_to(self.weights, y.shape)[genes] * ~left_out[genes]
        partial = self.reweighted(weights).solve(y[genes])
        rss, df = solution.rss.copy(), solution.df.copy()
        rss[genes], df[genes] = partial.rss, partial.df
        return replace(solution, rss=rss, df=df)

    def roots(self, contrasts: np.ndarray, n_genes: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For each chunk, Z (column x contrast x gene) with Z'Z = C' (X' P X)^-1 C, or NaN if C is not estimable."""
        on_q = self.on_q(contrasts)[:, :, None]
        return ((genes, f.forward(on_q, check=True)) for genes, _, f in self.chunks(n_genes, on_q.size))

    def unscaled_variances(self, contrasts: np.ndarray, n_genes: int) -> np.ndarray:
        """The diagonal of C' (X' P X)^-1 C, with a row for each gene."""
        variances = np.empty((n_genes, contrasts.shape[1]))
        for genes, root in self.roots(contrasts, n_genes):
            variances[genes] = np.einsum("pkg,pkg->gk", root, root)
        return variances

    def fitted_variances(self, factor: Cholesky | Arrow) -> np.ndarray:
        """The diagonal of Q (Q' P Q)^-1 Q' for one chunk. Multiplied by the weights, it gives the leverages."""
        if isinstance(factor, Arrow):
            slopes = factor.border * factor.inverse_diagonal[:, None]
            explained = (self._absorbed @ slopes.reshape(len(slopes), -1)).reshape(-1, *slopes.shape[1:])
            root = factor.corner.forward((self._dense[:, :, None] - explained).transpose(1, 0, 2))
            own = self._absorbed.power(2) @ factor.inverse_diagonal**2
            return (own + np.einsum("png,png->ng", root, root)).T
        root = np.ascontiguousarray(factor.forward(np.eye(self.x.shape[1])[:, :, None]).transpose(2, 0, 1))
        if self._dense.shape[1] > _MANY_COLUMNS:
            return np.array([np.square(each @ self._dense.T).sum(axis=0) for each in root])
        rows, columns = self._lower
        inverse = (root.transpose(0, 2, 1) @ root)[:, rows, columns]
        return (inverse * np.where(rows == columns, 1, 2)) @ self._outer_products

    def chunks(self, n_genes: int, width: int = 0) -> Iterator[tuple[slice, np.ndarray, Any]]:
        """Chunks of genes, with their weights and factorised Q' P Q. The caller needs `width` values for a gene."""
        (n, r), shared = self._dense.shape, self._factorise(self.weights) if len(self.weights) == 1 else None
        for genes in gene_chunks(n_genes, max(n, width, 0 if shared else r * self.x.shape[1])):
            weights = self.weights if shared else self.weights[genes]
            factor = shared or self._factors.get((genes.start, genes.stop)) or self._factorise(weights)
            if not shared and n_genes * r * self.x.shape[1] <= _MOST_KEPT_VALUES:
                self._factors[genes.start, genes.stop] = factor
            yield genes, weights, factor

    def normal(self, weights: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The lower triangles of Q' P Q (row x column x gene), from the samples `rows`, which split no block."""
        (r, c), weights = self._lower, weights[:, rows]
        if self._dense.shape[1] > _MANY_COLUMNS:
            scaled = (self._dense[rows] * root[:, None] for root in np.sqrt(weights))
            normal = np.array([each.T @ each for each in scaled]).T
        else:
            normal = np.zeros((self._dense.shape[1], self._dense.shape[1], len(weights)))
            normal[r, c] = self._outer_products[:, rows] @ weights.T
        if self.blocks is None:
            return normal
        blocks = self.blocks[rows]
        sums = block_sums(np.sqrt(weights), blocks, self.q[rows])
        within = (sums * self._block_mean_weight(weights, blocks)[:, None, :]) @ sums.mT
        return (normal - within.transpose(1, 2, 0)) / (1 - self.correlation)

    def precision(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """P times the values. Within a block of m, C^-1 = (I - rho / (1 + (m - 1) rho) 11') / (1 - rho)."""
        if self.blocks is None:
            return weights * values
        root = np.sqrt(weights)
        scaled = root * values
        shared = self._block_mean_weight(weights, self.blocks) * block_sums(scaled, self.blocks)
        scaled -= shared.take(self.blocks, axis=1)
        scaled *= root / (1 - self.correlation)
        return scaled

    def _block_mean_weight(self, weights: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        sizes = block_sums(np.sign(weights[:1] if self.complete else weights), blocks)
        return self.correlation / (1 + (sizes - 1) * self.correlation)

    def _factorise(self, weights: np.ndarray) -> Cholesky | Arrow:
        if self._absorbed is None:
            return Cholesky.of(self.normal(weights), singular=not self.complete)
        by_sample = np.ascontiguousarray(weights.T)
        parts = np.stack([columns @ by_sample for columns in self._arrow_products], axis=1)
        return Arrow.of(parts[:, 0], parts[:, 1:], self.normal(weights), singular=not self.complete)

    @cached_property
    def _factors(self) -> dict[tuple[int, int], Any]:
        return {}

    @cached_property
    def _absorbed(self) -> Any:
        """The sparse columns of Q that share no sample, or None. With blocks, their part is not diagonal."""
        if self.span is None or self.blocks is not None or not self.span.disjoint.shape[1]:
            return None
        return self.span.disjoint

    @cached_property
    def _dense(self) -> np.ndarray:
        return self.q if self.span is None or self._absorbed is None else self.span.q

    @cached_property
    def _arrow_products(self) -> list[Any]:
        others = self._absorbed, *self._dense.T[:, :, None]
        return [self._absorbed.multiply(other).T.tocsr() for other in others]

    @cached_property
    def _lower(self) -> tuple[np.ndarray, ...]:
        return np.tril_indices(self._dense.shape[1])

    @cached_property
    def _outer_products(self) -> np.ndarray:
        rows, columns = self._lower
        return self._dense.T[rows] * self._dense.T[columns]


def block_sums(values: np.ndarray, blocks: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    """Sum the last axis within each block. With `columns`, sum its product with each: genes x columns x blocks."""
    factors = np.ones((len(blocks), 1)) if columns is None else columns
    adder = _adder(blocks.astype(np.int64).tobytes(), factors.tobytes())
    sums = np.ascontiguousarray(values.reshape(-1, len(blocks)) @ adder)
    return sums.reshape(*values.shape[:-1], *([] if columns is None else [factors.shape[1]]), -1)


@lru_cache(8)
def _adder(blocks: bytes, factors: bytes) -> Any:
    """The matrix that `block_sums` multiplies by. Every chunk of genes needs it, and bytes can be a cache's key."""
    labels, codes = np.unique(np.frombuffer(blocks, np.int64), return_inverse=True)
    by_sample = np.frombuffer(factors).reshape(len(codes), -1)
    if len(labels) <= _FEW_BLOCKS:
        return (by_sample[:, :, None] * np.eye(len(labels))[codes, None]).reshape(len(codes), -1)
    n, k = by_sample.shape
    targets = codes[:, None] + len(labels) * np.arange(k)
    return sparse.csr_array((by_sample.ravel(), targets.ravel(), np.arange(n + 1) * k), (n, k * len(labels)))
