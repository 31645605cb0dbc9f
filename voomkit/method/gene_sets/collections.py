"""Gene sets however they are given: by name, as a GMT file, as a mapping, or several of those."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from voomkit.datasets import sets
from voomkit.errors import InputError, listing, suggestion
from voomkit.inputs.reading.gene_sets import read_gmt

Sets: TypeAlias = Mapping[str, Iterable[Any]]
Source: TypeAlias = str | PathLike[str] | Sets
GeneSets: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


@dataclass(frozen=True)
class Named:
    """A collection that voomkit knows. `files` are the downloads that it needs."""

    title: str
    load: Callable[[], Sets]
    files: tuple[str, ...] = ()


NAMED = {
    "human-go": Named("human Gene Ontology biological processes", sets.human_go),
    "mouse-go": Named("mouse Gene Ontology biological processes", sets.mouse_go, (sets.MOUSE_GO,)),
    "mouse-reactome": Named("mouse Reactome pathways", sets.mouse_reactome, (sets.MOUSE_REACTOME,)),
    "fly-go": Named("fly Gene Ontology biological processes", sets.fly_go, (sets.FLY_GO, "bdgp6.rda")),
}

_FORMS = (
    f"give {listing(NAMED)}, the path of a GMT file, a mapping from a name to its genes such as "
    "{'my set': ['TP53', 'MYC']}, or a list of those"
)


def collections(given: GeneSets) -> dict[str, Sets]:
    """Each collection under its label: its key, its name, its file's name, or else "sets"."""
    if isinstance(given, Mapping) and given and all(map(_is_source, given.values())):
        return {str(label): _load(source) for label, source in given.items()}
    sources = given if isinstance(given, list | tuple) and given else [given]
    loaded: dict[str, Sets] = {}
    for number, source in enumerate(sources, 1):
        label = Path(source).name.split(".gmt")[0] if isinstance(source, str | PathLike) else "sets"
        loaded[f"{label} {number}" if label in loaded else label] = _load(source)
    return loaded


def _is_source(value: object) -> bool:
    """Whether a mapping's value is a collection, and not one set's genes."""
    if isinstance(value, Mapping):
        return all(isinstance(genes, Iterable) and not isinstance(genes, str) for genes in value.values())
    return isinstance(value, PathLike) or (isinstance(value, str) and (value in NAMED or ".gmt" in value))


def _load(source: Any) -> Sets:
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"{reprlib.repr(source)} is not a collection of gene sets; {_FORMS}.")
    if source in NAMED:
        return NAMED[str(source)].load()
    if not Path(source).suffix and not Path(source).expanduser().exists():
        raise InputError(f"No gene sets are called {str(source)!r}{suggestion(source, NAMED)}; {_FORMS}.")
    return read_gmt(Path(source))
