"""Solve many small symmetric systems at once. Genes are the last axis, so each step is one long vector operation.

For the usual few columns that is 2.7 times as fast as `np.linalg.inv` on the stack.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

_ZERO_PIVOT = 1e-11
_ZERO_REMAINDER = 1e-6
_LAPACK_WINS_ABOVE = 24  # columns


@dataclass(frozen=True, eq=False)
class Cholesky:
    """Lower triangles L (row x column x gene) with LL' = A. Where A is singular, a column of L is zero."""

    lower: np.ndarray
    inverse_diagonal: np.ndarray

    @classmethod
    def of(cls, a: np.ndarray, singular: bool = False, size: np.ndarray | None = None) -> Self:
        """Factorise the matrices whose lower triangles are in `a`. Pass `singular` if some may be so.

        A pivot is zero if it is negligible beside `size`, by default the trace.
        """
        if len(a) > _LAPACK_WINS_ABOVE and not singular:
            lower = np.linalg.cholesky(a.transpose(2, 0, 1)).transpose(1, 2, 0)
            return cls(lower, 1 / np.einsum("iig->ig", lower))
        negligible = _ZERO_PIVOT * (np.einsum("iig->g", a) if size is None else size) if singular else 0
        lower, inverse_diagonal = np.zeros(a.shape), np.empty(a.shape[1:])
        for j in range(len(a)):
            column = a[j:, j] - np.einsum("ikg,kg->ig", lower[j:, :j], lower[j, :j])
            inverse_diagonal[j] = 1 / np.sqrt(np.where(column[0] > negligible, column[0], np.inf))
            lower[j:, j] = column * inverse_diagonal[j]
        return cls(lower, inverse_diagonal)

    @property
    def rank(self) -> np.ndarray:
        return (self.inverse_diagonal > 0).sum(axis=0)

    def forward(self, b: np.ndarray, check: bool = False, size: np.ndarray | None = None) -> np.ndarray:
        """Solve L z = b (row x ... x gene). With `check`, z has a NaN where no solution exists."""
        z = np.empty((*b.shape[:-1], max(b.shape[-1], self.lower.shape[-1])))
        for j, scale in enumerate(self.inverse_diagonal):
            remainder = b[j] - np.einsum("kg,k...g->...g", self.lower[j, :j], z[:j])
            z[j] = remainder * scale
            if check and not scale.all():
                size = np.abs(b).max(axis=0) if size is None else size
                z[j][(scale == 0) & (np.abs(remainder) > _ZERO_REMAINDER * size)] = np.nan
        return z

    def solve(self, b: np.ndarray) -> np.ndarray:
        """Solve A x = b (row x gene)."""
        x = self.forward(b)
        for j in reversed(range(len(x))):
            x[j] -= np.einsum("kg,kg->g", self.lower[j + 1 :, j], x[j + 1 :])
            x[j] *= self.inverse_diagonal[j]
        return x


@dataclass(frozen=True, eq=False)
class Arrow:
    """As `Cholesky`, for arrowhead matrices [[D, B], [B', A]] with D diagonal, in time linear in the size of D.

    L is [[sqrt(D), 0], [border', corner]], where the corner factorises A - B' D^-1 B.
    """

    inverse_diagonal: np.ndarray
    border: np.ndarray
    corner: Cholesky

    @classmethod
    def of(cls, diagonal: np.ndarray, b: np.ndarray, a: np.ndarray, singular: bool) -> Self:
        inverse = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
        border = b * inverse[:, None]
        by_gene = np.ascontiguousarray(border.T)
        rest = a - (by_gene @ by_gene.mT).T
        size = np.einsum("iig->g", a) + diagonal.mean(axis=0)
        return cls(inverse, border, Cholesky.of(rest, singular, size))

    @property
    def rank(self) -> np.ndarray:
        return (self.inverse_diagonal > 0).sum(axis=0) + self.corner.rank

    def forward(self, b: np.ndarray, check: bool = False) -> np.ndarray:
        k, size = len(self.border), np.abs(b).max(axis=0) if check else None
        scale = self.inverse_diagonal.reshape(k, *[1] * (b.ndim - 2), -1)
        head = b[:k] * scale
        tail = self.corner.forward(b[k:] - np.einsum("kig,k...g->i...g", self.border, head), check, size)
        if size is not None and not scale.all():
            head[(scale == 0) & (np.abs(b[:k]) > _ZERO_REMAINDER * size)] = np.nan
        return np.concatenate([head, tail])

    def solve(self, b: np.ndarray) -> np.ndarray:
        head = b[: len(self.border)] * self.inverse_diagonal
        tail = self.corner.solve(b[len(head) :] - np.einsum("kig,kg->ig", self.border, head))
        return np.vstack([(head - np.einsum("kig,ig->kg", self.border, tail)) * self.inverse_diagonal, tail])
