"""The few changes of label that best explain the samples. Whether to believe them is decided in `swaps`."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from voomkit.method.numerics.span import Span

_MOST_SUSPECTS = 24
_MOST_MOVES = 4


def relabellings(y: np.ndarray, others: Span, codes: np.ndarray) -> Iterator[np.ndarray]:
    """New codes, each one move on from the last: a sample changes its group, or two exchange theirs."""
    levels = np.eye(codes.max() + 1)
    suspects = _furthest_astray(others.residuals(y), levels[codes])
    # Any relabelling of the suspects combines these columns, so the genes are visited only once.
    columns = np.hstack([levels[codes], np.arange(len(codes))[:, None] == suspects])
    adjusted, plain = (_explained(y, span, columns) for span in (others, Span(np.ones((len(codes), 1)))))
    sizes, current = np.bincount(codes), codes[suspects]
    for _ in range(_MOST_MOVES):
        options = _moves(current, len(levels))
        changes = levels[options] - levels[codes[suspects]]
        mixes = np.concatenate([np.broadcast_to(levels, (len(options), *levels.shape)), changes], axis=1)
        scores, ranks = adjusted(mixes)
        scores += 1e-7 * plain(mixes)[0]  # a pair fits as well with either of its two samples relabelled
        keeps_replicates = (sizes + changes.sum(axis=1) >= np.minimum(sizes, 2)).all(axis=1)
        best = np.where(keeps_replicates & (ranks == ranks[0]), scores, 0).argmax()
        if scores[best] <= scores[0] * (1 + 1e-6):
            return
        current, relabelled = options[best], codes.copy()
        relabelled[suspects] = current
        yield relabelled


def _furthest_astray(y: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The samples that are nearest to another group's mean, compared with their own."""
    means = y @ members / members.sum(axis=0)
    distances = np.square(means).sum(axis=0) - 2 * y.T @ means
    lead = np.where(members, np.inf, distances).min(axis=1) - (distances * members).sum(axis=1)
    return np.argsort(lead)[:_MOST_SUSPECTS]


def _explained(y: np.ndarray, others: Span, columns: np.ndarray) -> Callable:
    """For mixes of the columns (mix by column by group): the sum of squares that each explains, and its rank."""
    apart = others.residuals(columns.T)
    products = y @ apart.T
    normal, squares = apart @ apart.T, products.T @ products

    def explained(mixes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes, axes = np.linalg.eigh(mixes.transpose(0, 2, 1) @ normal @ mixes)
        turned, is_real = mixes @ axes, sizes > 1e-8
        along = (squares @ turned * turned).sum(axis=1)
        return (along * is_real / np.where(is_real, sizes, 1)).sum(axis=1), is_real.sum(axis=1)

    return explained


def _moves(codes: np.ndarray, n_levels: int) -> np.ndarray:
    """The codes as they are, and then after each possible move."""
    moves = [{j: level} for j, own in enumerate(codes) for level in range(n_levels) if level != own]
    moves += [
        {i: codes[j], j: codes[i]} for i, j in combinations(range(len(codes)), 2) if codes[i] != codes[j]
    ]
    options = np.tile(codes, (len(moves) + 1, 1))
    for option, move in zip(options[1:], moves):
        option[list(move)] = list(move.values())
    return options
