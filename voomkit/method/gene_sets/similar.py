"""Group gene sets that are nearly the same genes."""

import numpy as np

from voomkit.method.gene_sets.membership import Membership

_SHARE = 0.5
_SETS_AT_ONCE = 128


def echoes(members: Membership) -> list[list[int]]:
    """For each set, those that would say little more after it.

    Such a set shares with it half of its own genes, or half of the geometric mean of their sizes. So a set
    covers its subsets, and supersets of up to four times its size.
    """
    order = np.argsort(members.sizes, kind="stable")
    sizes = members.sizes[order]
    matrix = members.matrix[order].astype(np.min_scalar_type(sizes[-1]))
    least = np.ceil(_SHARE * sizes).astype(matrix.dtype)
    found: list[list[int]] = [[] for _ in order]
    for start in range(0, len(order), _SETS_AT_ONCE):
        # Each pair once, at the cost of the smaller set's genes: five times as fast as a sparse product.
        stop = start + _SETS_AT_ONCE
        shared = matrix[:stop] @ matrix[start:stop].T.toarray(order="C")
        small, column = np.divmod(np.flatnonzero(shared >= least[:stop, None]), shared.shape[1])
        pairs = small < start + column
        small, large, common = small[pairs], start + column[pairs], shared[small, column][pairs]
        mutual = common >= _SHARE * np.sqrt(sizes[small] * sizes[large].astype(float))
        for first, then in zip(*order[np.c_[[large, small], [small[mutual], large[mutual]]]].tolist()):
            found[first].append(then)
    return found


def group_heads(echoed: list[list[int]], ranked: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """For each of the `ranked` sets, the best set of its group: the first that it echoes in the same direction."""
    free = dict(zip(ranked.tolist(), directions.tolist()))
    heads = list(range(len(echoed)))
    for head in ranked.tolist():
        if (direction := free.pop(head, None)) is not None:
            for other in echoed[head]:
                if free.get(other) == direction:
                    heads[other] = head
                    del free[other]
    return np.array(heads)[ranked]
