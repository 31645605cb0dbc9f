"""Small array helpers that the statistics share."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import polygamma

_CHUNK_VALUES = 2**17  # a megabyte: temporaries stay in the processor's cache
_FEWEST_GENES, _MOST_VALUES = 256, 2**23  # small chunks are slow, so up to 64 MB is spent to avoid them
MOST_EXACT = 1000  # a matrix with more rows and more columns than this gets an iterative SVD


def gene_chunks(n_genes: int, values_per_gene: int) -> Iterator[slice]:
    """Slices of genes, sized so that memory does not grow with the number of genes."""
    step = max(1, _CHUNK_VALUES // values_per_gene, min(_FEWEST_GENES, _MOST_VALUES // values_per_gene))
    return (slice(start, start + step) for start in range(0, n_genes, step))


def trimmed_mean(values: np.ndarray, trim: float) -> float:
    """The mean without the fraction `trim` at each end."""
    cut = int(len(values) * trim)
    return float(np.sort(values)[cut : len(values) - cut].mean())


def row_dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("gn,gn->g", a, b)


def central(values: np.ndarray, trim: float) -> np.ndarray:
    """True for the values that are left when the fraction `trim` is cut from each end. Ties get their mean rank."""
    # One sort and two cut-offs are six times as fast as ranking every value.
    ordered = np.sort(values)
    cut = int(len(values) * trim)
    low, high = ordered[cut], ordered[-cut - 1]

    def rank_is_inside(edge: float) -> bool:
        rank = (ordered.searchsorted(edge, "left") + ordered.searchsorted(edge, "right") + 1) / 2
        return bool(cut + 1 <= rank <= len(values) - cut)

    above = values >= low if rank_is_inside(low) else values > low
    below = values <= high if rank_is_inside(high) else values < high
    return above & below


def inverse_trigamma(value: float) -> float:
    """The x with trigamma(x) = value, by Newton's method on 1 / trigamma, which is almost a straight line."""
    x = 0.5 + 1 / value
    for _ in range(100):
        trigamma = polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / polygamma(2, x)
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)


def mixture_weights(likelihoods: np.ndarray) -> np.ndarray:
    """The maximum likelihood weights of a mixture. `likelihoods` has components in rows and genes in columns.

    A prior adds nine genes to the first component, so that it is preferred when the data cannot decide. Newton's
    method, with a barrier that keeps the weights positive, takes about 12 steps where EM takes thousands.
    """
    n_parts, n_genes = likelihoods.shape
    credit = np.append(9, np.full(n_parts - 1, 1e-6))
    weights, slack = np.full(n_parts, 1 / n_parts), np.full(n_parts, float(n_genes))
    for _ in range(100):
        scores = likelihoods / (weights @ likelihoods)
        barrier = np.maximum(credit, (weights * slack - credit).mean() / 20)
        gradient = scores.sum(axis=1) - n_genes - credit.sum() + barrier / weights
        step = np.linalg.solve(scores @ scores.T + np.diag(slack / weights), gradient)
        slack_step = (barrier - slack * step) / weights - slack
        length = 0.99 / max(0.99, *(-step / weights), *(-slack_step / slack))
        weights, slack = weights + length * step, slack + length * slack_step
        if step @ gradient < 1e-6:
            break
    return weights / weights.sum()


def geometric_mean_one(factors: ArrayLike) -> np.ndarray:
    """Rescale factors so that they multiply to 1. One that is missing or 0 stays so."""
    factors = np.asarray(factors, dtype=float)
    logs = np.log(factors[factors > 0])
    return factors / np.exp(logs.mean() if logs.size else 0)


def independent_columns(matrix: np.ndarray, tolerance: float) -> Iterator[int]:
    """The columns that are not combinations of earlier ones, by Gram-Schmidt."""
    basis, rank = np.empty((min(matrix.shape), len(matrix))), 0
    for j, values in enumerate(matrix.T):
        rest = values
        for _ in range(2):  # the second pass removes the rounding error of the first
            rest = rest - (basis[:rank] @ rest) @ basis[:rank]
        if np.linalg.norm(rest) > tolerance * np.linalg.norm(values):
            basis[rank], rank = rest / np.linalg.norm(rest), rank + 1
            yield j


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
