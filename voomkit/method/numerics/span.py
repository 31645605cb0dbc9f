"""The column space of a design, computed in time linear in the number of levels of its largest factor."""

from typing import Any

import numpy as np
from scipy import sparse

from voomkit.method.numerics.arrays import independent_columns

TOLERANCE = 1e-7  # of a column's length; R's is the same
_FEWEST_DISJOINT = 30


def disjoint_columns(x: Any) -> np.ndarray:
    """Mark columns that have no nonzero row in common, such as one for each subject, if there are many of them."""
    x = sparse.csc_array(x)
    chosen, taken = np.zeros(x.shape[1], dtype=bool), np.zeros(x.shape[0], dtype=bool)
    for j in np.argsort(np.diff(x.indptr), kind="stable"):
        rows = x.indices[x.indptr[j] : x.indptr[j + 1]]
        if len(rows) and not taken[rows].any():
            chosen[j] = taken[rows] = True
    return chosen & (chosen.sum() >= _FEWEST_DISJOINT)


class Span:
    """An orthonormal basis of the columns of x: the `disjoint` ones as they are, and `q` for the rest.

    `kept` is False for the columns that are combinations of others.
    """

    def __init__(self, x: Any) -> None:
        self.x = sparse.csc_array(x, dtype=float)
        self.lengths = np.sqrt(self.x.power(2).sum(axis=0))
        self.lengths[self.lengths == 0] = 1
        unit = sparse.csc_array(self.x.multiply(1 / self.lengths))
        self._own = disjoint_columns(self.x)
        self.disjoint, self._rest = unit[:, self._own], unit[:, ~self._own].toarray()
        rest = self._rest - self.disjoint @ (self.disjoint.T @ self._rest)
        rest *= np.linalg.norm(rest, axis=0) > TOLERANCE
        independent = list(independent_columns(rest, TOLERANCE))
        self.q = np.linalg.qr(rest[:, independent])[0]
        self.kept = self._own.copy()
        self.kept[np.flatnonzero(~self._own)[independent]] = True
        self.rank = int(self.kept.sum())
        self.df = len(rest) - self.rank

    @property
    def leverages(self) -> np.ndarray:
        return self.disjoint.power(2).sum(axis=1) + np.square(self.q).sum(axis=1)

    @property
    def basis(self) -> np.ndarray:
        return np.hstack([self.disjoint.toarray(), self.q])

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """The residuals of each row of y, after a least squares fit to the columns."""
        rest = y - y @ self.q @ self.q.T
        if self._own.any():
            rest -= (self.disjoint @ (self.disjoint.T @ y.T)).T
        return rest

    def holds(self, columns: np.ndarray) -> np.ndarray:
        """Whether each of these columns is a combination of x's."""
        lengths = np.linalg.norm(columns, axis=0)
        return np.linalg.norm(self.residuals(columns.T), axis=-1) <= TOLERANCE * lengths

    def weights_for(self, target: np.ndarray) -> np.ndarray:
        """For each column of `target`, the shortest a with x'a = target, or the least squares a if there is none."""
        target = target / self.lengths[:, None]
        a = self.disjoint @ target[self._own]
        left = target[~self._own] - self._rest.T @ a
        return a + self.q @ np.linalg.lstsq(self._rest.T @ self.q, left, rcond=None)[0]

    def plus(self, columns: np.ndarray) -> "Span":
        return Span(sparse.hstack([self.x, sparse.csc_array(columns, dtype=float)]))

    def on_rows(self, rows: np.ndarray) -> "Span":
        return Span(self.x[rows])
