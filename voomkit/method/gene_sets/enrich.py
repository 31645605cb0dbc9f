"""Over-representation: does a list of genes hold more of a set than a random list would?"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from voomkit.errors import InputError, listing
from voomkit.method.gene_sets.lookup import locate, name_of
from voomkit.method.gene_sets.membership import Columns, GeneSets, Membership, match_sets


def enrich(
    genes: Iterable[Any] | pd.DataFrame,
    sets: GeneSets,
    universe: Iterable[Any] | pd.DataFrame,
    annotated_only: bool | None = None,
) -> pd.DataFrame:
    """The hypergeometric chance of at least `n_hits` of each set's genes among `genes`. R: `goana`, `kegga`.

    sets: as for `fry`.
    universe: every gene that could have been listed: the tested ids, or their table with its `symbol` column.
    annotated_only: leave out genes that are in no set, because well-studied genes are both annotated and
        significant more often. By default that is done for a collection that covers over half of the universe,
        and not for a few sets, which would only be compared with each other.

    The test takes genes to be independent, so it only describes a list. `camera` and `fry` allow for correlation.

    >>> vk.enrich(["a", "b"], {"first": ["a", "b", "c"]}, universe=list("abcdefghij")).round(3)
           n_genes  n_hits  expected direction  p_value  adj_p_value
    set
    first        3       2       0.6      over    0.067        0.067
    """
    tested = _table_of(universe, "universe")
    if not len(tested):
        raise InputError("The universe is empty; give all tested genes.")
    members = match_sets(sets, tested)
    names = list(map(name_of, _table_of(genes, "genes").index))
    found, positions = locate(names, tested)
    if len(missing := np.setdiff1d(np.arange(len(names)), found)):
        raise InputError(
            f"{listing((names[i] for i in missing), 3)} of the listed genes cannot be found in the universe, "
            f"which has ids like {listing(tested.index[:3])}; give all tested genes as the universe."
        )
    listed = np.isin(np.arange(len(tested)), positions)
    columns, excess = enrich_columns(members, listed, np.ones(len(tested), bool), annotated_only)
    return members.table(columns, columns["p_value"], -excess)


def enrich_columns(
    members: Membership, listed: np.ndarray, tested: np.ndarray, annotated_only: bool | None = None
) -> tuple[Columns, np.ndarray]:
    """The table's columns, and each set's hits minus those expected. `listed` and `tested` are masks of genes."""
    annotated = members.matrix.sum(axis=0) > 0
    if annotated_only is None:
        annotated_only = bool(annotated.sum() > tested.sum() / 2)
    counted = annotated if annotated_only else tested
    hits, drawn = (members.matrix @ listed).astype(int), (listed & counted).sum()
    expected = members.sizes * drawn / counted.sum()
    columns = {
        "n_hits": hits,
        "expected": expected,
        "direction": np.where(hits > expected, "over", "under"),
        "p_value": _upper_tails(hits, members.sizes, drawn, counted.sum()),
    }
    return columns, hits - expected


def _upper_tails(hits: np.ndarray, sizes: np.ndarray, drawn: int, total: int) -> np.ndarray:
    """The hypergeometric P(X >= hits). SciPy has this too, but importing scipy.stats takes most of a second."""

    def log_choose(n: Any, k: np.ndarray) -> np.ndarray:  # minus infinity if k < 0 or k > n
        return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)

    p = np.ones(len(hits))
    for size in np.unique(sizes):
        k, rows = np.arange(size + 1), sizes == size
        ways = log_choose(drawn, k) + log_choose(total - drawn, size - k)
        tails = np.cumsum(np.exp(ways - ways.max())[::-1])[::-1]
        p[rows] = tails[hits[rows]] / tails[0]
    return p


def _table_of(genes: Iterable[Any] | pd.DataFrame, what: str) -> pd.DataFrame:
    if isinstance(genes, pd.Series) and genes.dtype.kind in "bf":
        raise InputError(f"Give {what} as gene ids, such as a table's .index, not as a column of values.")
    if isinstance(genes, str) or not isinstance(genes, Iterable):
        raise InputError(f"Give {what} as a list of gene ids, or as a table indexed by them.")
    table = genes if isinstance(genes, pd.DataFrame) else pd.DataFrame(index=list(genes))
    return table[table.index.notna() & ~table.index.duplicated()]
