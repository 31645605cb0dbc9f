"""The members of gene sets among the tested genes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, suggestion
from voomkit.method.gene_sets.collections import GeneSets, Sets, collections
from voomkit.method.gene_sets.lookup import locate, require_match
from voomkit.method.steps.fdr import p_adjust

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Membership:
    """`matrix` has a row for each set with a tested gene, a column for each of `genes`, and 1 for a member."""

    names: pd.Index
    collection: np.ndarray
    genes: pd.Index
    matrix: "csr_array"

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    def genes_of(self, name: str) -> pd.Index:
        """The ids of a set's tested genes."""
        if name not in self.names:
            raise InputError(f"No tested gene set is called {name!r}{suggestion(name, self.names)}.")
        return self.genes[self.matrix[[self.names.get_loc(name)]].indices]

    def among(self, counted: np.ndarray) -> "Membership":
        """The sets with only the genes where `counted` is true, and without the sets that have none."""
        if counted.all() and self.sizes.all():
            return self
        matrix = self.matrix.copy()
        matrix.data *= counted[matrix.indices]
        matrix.eliminate_zeros()
        kept = np.flatnonzero(np.diff(matrix.indptr))
        return Membership(self.names[kept], self.collection[kept], self.genes, matrix[kept])

    def table(self, columns: dict[str, Any], order: np.ndarray) -> pd.DataFrame:
        """One row a set, in this order. An adjusted p-value follows `p_value` and `fry_p_value`."""
        full = {"n_genes": self.sizes.astype(int)}
        for name, values in columns.items():
            full[name] = values
            if name in ("p_value", "fry_p_value"):
                full[name.replace("p_value", "adj_p_value")] = p_adjust(values)
        return pd.DataFrame({name: values[order] for name, values in full.items()}, self.names[order])

    def __repr__(self) -> str:
        counts = ", ".join(f"{n:,} of {label}" for label, n in Counter(self.collection).items())
        return f"Gene sets among {len(self.genes):,} genes: {counts}"


def by_p_value(p: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The order of the p-values, in which ties go to the largest `strength`."""
    return np.lexsort((-strength, p))


def match_sets(sets: GeneSets, genes: pd.DataFrame) -> Membership:
    """Match the members of each collection to the rows of `genes`. R: `ids2indices`.

    Ensembl version suffixes are ignored, and a symbol stands for every gene that has it. A name that two
    collections share gets their labels added.
    """
    from scipy.sparse import vstack

    loaded = collections(sets)
    matrices = [
        _matrix(one, genes, f"the gene sets {label!r}" if label != "sets" else "the gene sets")
        for label, one in loaded.items()
    ]
    listed = [(name, label) for label, one in loaded.items() for name in one]
    uses = Counter(name for name, _ in listed)
    names = [name if uses[name] == 1 else f"{name} ({label})" for name, label in listed]
    every = Membership(
        pd.Index(names, name="set", tupleize_cols=False),
        np.array([label for _, label in listed], object),
        genes.index,
        vstack(matrices, format="csr"),
    )
    return every.among(np.ones(len(genes), bool))


def in_set(table: pd.DataFrame, genes: Iterable[Any]) -> pd.Series:
    """True for the rows of a table that a set names, by id or by symbol, as the gene set tests match them."""
    return pd.Series(_matrix({"genes": genes}, table, "the set").toarray()[0] > 0, table.index, name="in_set")


def _matrix(sets: Sets, genes: pd.DataFrame, what: str) -> "csr_array":
    from scipy.sparse import csr_array

    members = _member_lists(sets)
    codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(members), object), use_na_sentinel=False)
    wanted = [str(name).strip() for name in distinct]
    found, positions = locate(wanted, genes)
    require_match(wanted, found, genes, what)
    listed = csr_array((np.ones(len(codes)), codes, np.cumsum([0, *map(len, members)])))
    matrix = listed @ csr_array((np.ones(len(found)), (found, positions)), shape=(len(wanted), len(genes)))
    matrix.data[:] = 1  # a gene listed twice counts once
    matrix.sort_indices()
    return matrix


def _member_lists(sets: Sets) -> list[list[Any]]:
    for name, genes in sets.items():
        if isinstance(genes, str | pd.DataFrame) or not isinstance(genes, Iterable):
            raise InputError(f"The gene set {name!r} must be a list of gene ids or symbols.")
    members = [list(genes) for genes in sets.values()]
    if not any(members):
        raise InputError("The gene sets hold no genes; give at least one set of gene ids or symbols.")
    return members
