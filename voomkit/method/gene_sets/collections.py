"""Load collections of gene sets, which may be given by name, as a file, as a table or as a mapping."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from voomkit.datasets import sets
from voomkit.errors import InputError, listing, suggestion
from voomkit.inputs.reading.gene_sets import read_sets, term_sets
from voomkit.method.gene_sets.lookup import count_matches, name_of

Sets: TypeAlias = Mapping[str, Iterable[Any]]
Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Sets
GeneSets: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


@dataclass(frozen=True)
class Named:
    """A collection that voomkit knows. `files` are the downloads that it needs."""

    title: str
    load: Callable[[], Sets]
    files: tuple[str, ...] = ()

    @cached_property
    def sets(self) -> Sets:
        return self.load()


NAMED = {
    "human-go": Named("human Gene Ontology biological processes", sets.human_go),
    "human-hallmark": Named("MSigDB hallmark sets", sets.human_hallmark, (sets.HUMAN_HALLMARK,)),
    "human-reactome": Named("human Reactome pathways", sets.human_reactome, (sets.HUMAN_REACTOME,)),
    "mouse-go": Named("mouse Gene Ontology biological processes", sets.mouse_go, (sets.MOUSE_GO,)),
    "mouse-reactome": Named("mouse Reactome pathways", sets.mouse_reactome, (sets.MOUSE_REACTOME,)),
    "fly-go": Named("fly Gene Ontology biological processes", sets.fly_go, (sets.FLY_GO, "bdgp6.rda")),
}

_FORMS = (
    f"give {listing(NAMED)}, a GMT or GAF file, a table of genes and terms, a mapping from a name to its "
    "genes such as {'my set': ['TP53', 'MYC']}, or a list of those"
)


def collections(given: GeneSets, genes: pd.DataFrame | None = None) -> dict[str, Sets]:
    """Load each collection, and label it by its key in a mapping, its name, its file's name, or else "sets".

    The data's `genes` show which column of a table holds genes. Without them it is taken to be the first.
    """
    load = partial(_load, count=(lambda _: 0) if genes is None else partial(count_matches, genes=genes))
    if isinstance(given, Mapping) and given and all(map(_is_source, given.values())):
        return {str(label): load(source) for label, source in given.items()}
    sources = given if isinstance(given, list | tuple) and given else [given]
    loaded: dict[str, Sets] = {}
    for number, source in enumerate(sources, 1):
        label = Path(source).name.split(".gmt")[0] if isinstance(source, str | PathLike) else "sets"
        loaded[f"{label} {number}" if label in loaded else label] = load(source)
    return loaded


def _is_source(value: object) -> bool:
    """Whether a mapping's value is a collection, and not one set's genes."""
    if isinstance(value, Mapping):
        return all(isinstance(genes, Iterable) and not isinstance(genes, str) for genes in value.values())
    if isinstance(value, str):
        return value in NAMED or ".gmt" in value or Path(value).expanduser().is_file()
    return isinstance(value, PathLike | pd.DataFrame)


def _load(source: Any, count: Callable[[list[str]], int]) -> Sets:
    if isinstance(source, pd.DataFrame) and len(source):
        table = source.reset_index() if source.shape[1] == 1 else source
        return term_sets([list(map(name_of, row)) for row in table.to_numpy(object).tolist()], count)
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"{reprlib.repr(source)} is not a collection of gene sets; {_FORMS}.")
    if source in NAMED:
        return NAMED[str(source)].sets
    if not Path(source).suffix and not Path(source).expanduser().exists():
        raise InputError(f"No gene sets are called {str(source)!r}{suggestion(source, NAMED)}; {_FORMS}.")
    return read_sets(Path(source), count)
