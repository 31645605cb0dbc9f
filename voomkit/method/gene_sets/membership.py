"""The members of gene sets among the tested genes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from voomkit.errors import InputError, option, suggestion
from voomkit.inputs.reading.gene_sets import TermSets
from voomkit.method.gene_sets.collections import GeneSets, Sets, collections
from voomkit.method.gene_sets.lookup import locate, name_of, require_match
from voomkit.method.steps.fdr import p_adjust

Columns: TypeAlias = dict[str, np.ndarray]

TERM_SIZES = 10, 500  # the default limits for sets from a table of terms


@dataclass(frozen=True, eq=False, repr=False)
class Membership:
    """`matrix` has a row for each set with a tested gene, a column for each of `genes`, and 1 for a member."""

    names: pd.Index
    collection: np.ndarray
    genes: pd.Index
    matrix: csr_array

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
        if counted.all():
            return self
        matrix = self.matrix.copy()
        matrix.data *= counted[matrix.indices]
        matrix.eliminate_zeros()
        kept = np.flatnonzero(np.diff(matrix.indptr))
        return Membership(self.names[kept], self.collection[kept], self.genes, matrix[kept])

    def in_order(self, genes: np.ndarray) -> csr_array:
        """The matrix with only the columns `genes`, in that order. Each row's indices are sorted."""
        matrix = self.matrix.tocsc()[:, genes].tocsr()  # converting sorts in linear time
        matrix.sort_indices()
        return matrix

    def require_other_genes(self, test: str, n_genes: int) -> None:
        if self.sizes.max(initial=0) >= n_genes or n_genes < 3:
            raise InputError(
                f"{test} compares a set with the other genes, but too few are outside "
                f"{self.names[self.sizes.argmax()]!r}; fit all expressed genes, or use roast."
            )

    def table(self, columns: Columns, *keys: np.ndarray) -> pd.DataFrame:
        """A row for each set, sorted by the keys in turn. The p-values that control the FDR are adjusted."""
        order = np.lexsort(keys[::-1])
        full = {"n_genes": self.sizes.astype(int)}
        for name, values in columns.items():
            full[name] = values
            if name in ("p_value", "fry_p_value", "gsea_p_value"):
                full[name.replace("p_value", "adj_p_value")] = p_adjust(values)
        return pd.DataFrame({name: values[order] for name, values in full.items()}, self.names[order])

    def __repr__(self) -> str:
        counts = ", ".join(f"{n:,} of {label}" for label, n in Counter(self.collection).items())
        return f"Gene sets among {len(self.genes):,} genes: {counts}"


def match_sets(
    sets: GeneSets, genes: pd.DataFrame, min_size: int | None = None, max_size: int | None = None
) -> Membership:
    """Match the members of each collection to the rows of `genes`, as `locate` does. R: `ids2indices`.

    Only sets with `min_size` to `max_size` tested genes are kept. A name that two collections share gets
    their labels added.
    """
    matrices, listed = [], []
    for label, one in collections(sets, genes).items():
        what = f"the gene sets {label!r}" if label != "sets" else "the gene sets"
        matrix = _matrix(one, genes, what)
        least, most = TERM_SIZES if isinstance(one, TermSets) else (1, len(genes))
        least, most, sizes = min_size or least, max_size or most, np.diff(matrix.indptr)
        if not (kept := (least <= sizes) & (sizes <= most)).any():
            lowest, highest = max(int(sizes.min()), 1), int(sizes.max())
            raise InputError(
                f"None of {what} has {least:,} to {most:,} tested genes. An analysis keeps them all with "
                f"{option('min_set_size', lowest)} and {option('max_set_size', highest)}. A single test, such as fry, "
                "has no such options, but keeps sets of any size if they come from a GMT file or a mapping."
            )
        matrices.append(matrix[np.flatnonzero(kept)])
        listed += [(name, label) for name in compress(one, kept)]
    uses = Counter(name for name, _ in listed)
    names = [name if uses[name] == 1 else f"{name} ({label})" for name, label in listed]
    return Membership(
        pd.Index(names, name="set", tupleize_cols=False),
        np.array([label for _, label in listed], object),
        genes.index,
        vstack(matrices, format="csr"),
    )


def in_set(table: pd.DataFrame, genes: Iterable[Any]) -> pd.Series:
    """True for the rows of a table that a set names, by id or by symbol, as the gene set tests match them."""
    return pd.Series(_matrix({"genes": genes}, table, "the set").toarray()[0] > 0, table.index, name="in_set")


def _matrix(sets: Sets, genes: pd.DataFrame, what: str) -> csr_array:
    for name, one in sets.items():
        if isinstance(one, str | pd.DataFrame) or not isinstance(one, Iterable):
            raise InputError(f"The gene set {name!r} must be a list of gene ids or symbols.")
    members = [list(one) for one in sets.values()]
    if not any(members):
        raise InputError("The gene sets hold no genes; give at least one set of gene ids or symbols.")
    codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(members), object), use_na_sentinel=False)
    wanted = list(map(name_of, distinct))
    found, positions = locate(wanted, genes)
    require_match(wanted, found, genes, what)
    listed = csr_array((np.ones(len(codes)), codes, np.cumsum([0, *map(len, members)])))
    matrix = listed @ csr_array((np.ones(len(found)), (found, positions)), shape=(len(wanted), len(genes)))
    matrix.data[:] = 1  # a gene listed twice counts once
    matrix.sort_indices()
    return matrix
