"""Load gene sets from a name, a file, a table or a mapping, and find their members among the tested genes."""

import os
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from voomkit.datasets.sets import NAMED
from voomkit.errors import InputError, listing, option, suggestion
from voomkit.inputs.reading.gene_sets import Matches, TermSets, read_sets, term_sets
from voomkit.method.gene_sets.lookup import locate, matches, name_of, require_match
from voomkit.method.steps.fdr import p_adjust

Sets: TypeAlias = Mapping[str, Iterable[Any]]
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Sets
GeneSets: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
Columns: TypeAlias = dict[str, np.ndarray]

TERM_SIZES = 10, 500  # the default limits for sets from a table of terms
_FORMS = (
    f"give {listing(NAMED)}, a GMT or GAF file, a table of genes and terms, a mapping from a name to its "
    "genes such as {'my set': ['TP53', 'MYC']}, or a list of those"
)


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


def collections(given: GeneSets, genes: pd.DataFrame | None = None) -> dict[str, Sets]:
    """Load each collection, and label it by its key in a mapping, its name, its file's name, or else "sets".

    The data's `genes` show which column of a table holds genes. Without them it is taken to be the first.
    """
    load = partial(_load, find=(lambda _: []) if genes is None else partial(matches, genes=genes))
    if isinstance(given, Mapping) and given and all(map(_is_source, given.values())):
        return {str(label): load(source) for label, source in given.items()}
    sources = given if isinstance(given, list | tuple) and given else [given]
    loaded: dict[str, Sets] = {}
    for number, source in enumerate(sources, 1):
        label = Path(source).name.split(".gmt")[0] if isinstance(source, str | os.PathLike) else "sets"
        loaded[f"{label} {number}" if label in loaded else label] = load(source)
    return loaded


def _is_source(value: object) -> bool:
    """Whether a mapping's value is a collection, and not one set's genes."""
    if isinstance(value, Mapping):
        return all(isinstance(genes, Iterable) and not isinstance(genes, str) for genes in value.values())
    if isinstance(value, str):
        is_file = os.path.isfile(Path(value).expanduser())  # noqa: PTH113 (Path.is_file raises for long text)
        return value in NAMED or ".gmt" in value or is_file
    return isinstance(value, os.PathLike | pd.DataFrame)


def _load(source: Any, find: Matches) -> Sets:
    if isinstance(source, pd.DataFrame) and len(source):
        table = source.reset_index() if source.shape[1] == 1 else source
        return term_sets([list(map(name_of, row)) for row in table.to_numpy(object).tolist()], find)
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{reprlib.repr(source)} is not a collection of gene sets; {_FORMS}.")
    if source in NAMED:
        return NAMED[str(source)].load()
    if not Path(source).suffix and not Path(source).expanduser().exists():
        raise InputError(f"No gene sets are called {str(source)!r}{suggestion(source, NAMED)}; {_FORMS}.")
    return read_sets(Path(source), find)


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
