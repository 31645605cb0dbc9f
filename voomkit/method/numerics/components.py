"""The leading principal components of a matrix."""

import numpy as np

MOST_EXACT = 1000  # rows or columns, whichever are fewer


def leading_components(y: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k largest squared singular values of y, and their right singular vectors, one in each column."""
    k = min(k, *y.shape)
    if min(y.shape) > MOST_EXACT:
        from scipy.sparse.linalg import svds  # slow to import, and seldom needed

        _, values, vectors = svds(y, k, v0=np.random.default_rng(0).normal(size=min(y.shape)), tol=1e-5)
        squares, vectors = values[::-1] ** 2, vectors[::-1].T
    else:
        is_tall = len(y) >= y.shape[1]
        squares, vectors = np.linalg.eigh(y.T @ y if is_tall else y @ y.T)
        squares, vectors = squares[::-1][:k].clip(min=0), vectors[:, ::-1][:, :k]
        vectors = vectors if is_tall else np.linalg.qr(y.T @ vectors)[0]
    return squares, with_fixed_signs(vectors)


def with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Make each column's largest entry positive, so that every machine draws the same picture."""
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
