"""Collections of gene sets. data/README.md has the credits."""

import gzip
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import NamedTuple

import pandas as pd

from voomkit.datasets.annotation import ensembl_genes, human_symbols
from voomkit.datasets.download import path_of, r_table
from voomkit.inputs.reading.gene_sets import go_processes
from voomkit.resources import DATA

_HUMAN_HALLMARK = "h.all.v7.0.symbols.gmt"
_HUMAN_REACTOME = "ReactomePathways.gmt"
_MOUSE_GO = "GO_annotations-10090-unprop-entrez-all.tsv"
_MOUSE_REACTOME = "mouse.reactome.gmt"
_FLY_GO = "GO_annotations-7227-prop-entrez-all.tsv"


def human_go() -> dict[str, list[str]]:
    """Human GO biological processes of 10 to 500 genes, as term -> Ensembl ids."""
    with gzip.open(DATA / "human" / "go_bp.gmt.gz", "rt", encoding="utf-8") as file:
        sets = {term: members for term, _, *members in (line.rstrip("\n").split("\t") for line in file)}
    symbols = human_symbols()
    ids = _grouped(symbols.tolist(), symbols.index.tolist())
    return {term: list(chain.from_iterable(map(ids.__getitem__, members))) for term, members in sets.items()}


def human_hallmark() -> dict[str, list[str]]:
    """The 50 hallmark sets of MSigDB 7.0 (Liberzon et al. 2015), as name -> human gene symbols."""
    return _gmt(_HUMAN_HALLMARK)


def human_reactome() -> dict[str, list[str]]:
    """Human Reactome pathways of every size (2022), as pathway -> gene symbols."""
    return _gmt(_HUMAN_REACTOME)


def mouse_go() -> dict[str, list[str]]:
    """Mouse GO biological processes of 10 to 500 genes (2015), as term -> Entrez ids."""
    sets = go_processes(_go_terms(_MOUSE_GO, "go_id"))  # the file lacks the genes of each term's descendants
    return {name: sorted(genes, key=int) for name, genes in sets.items() if 10 <= len(genes) <= 500}


def mouse_reactome() -> dict[str, list[str]]:
    """Mouse Reactome pathways of every size, as pathway -> Entrez ids."""
    return _gmt(_MOUSE_REACTOME, lambda name: name.partition("_")[2].replace("_", " "))  # 1221633_Meiosis


def fly_go() -> dict[str, list[str]]:
    """Fly GO biological processes of every size (2015), as term -> FlyBase ids."""
    links = ensembl_genes("bdgp6").dropna(subset="entrez")
    ids = _grouped(links["entrez"].tolist(), links["ensembl"].tolist())
    sets = {
        term: sorted({gene for entrez in members for gene in ids.get(entrez, ())})
        for term, members in _go_terms(_FLY_GO, "go_term").items()
    }
    return {term: genes for term, genes in sets.items() if genes}


def sex_gene_sets() -> dict[str, list[str]]:
    """Male-specific Y genes and X genes that escape inactivation, as name -> Ensembl ids.

    They are from Skaletsky et al. 2003, and Carrel and Willard 2005.
    """
    places = {"Y": "msYgenes", "X escape": "XiEgenes"}
    return {name: r_table("genderGenes.rda", place).iloc[:, 0].tolist() for name, place in places.items()}


class Named(NamedTuple):
    """A collection that can be asked for by name. `files` are the downloads that it needs."""

    title: str
    load: Callable[[], dict[str, list[str]]]
    files: tuple[str, ...] = ()


NAMED = {
    "human-go": Named("human Gene Ontology biological processes", cache(human_go)),
    "human-hallmark": Named("MSigDB hallmark sets", cache(human_hallmark), (_HUMAN_HALLMARK,)),
    "human-reactome": Named("human Reactome pathways", cache(human_reactome), (_HUMAN_REACTOME,)),
    "mouse-go": Named("mouse Gene Ontology biological processes", cache(mouse_go), (_MOUSE_GO,)),
    "mouse-reactome": Named("mouse Reactome pathways", cache(mouse_reactome), (_MOUSE_REACTOME,)),
    "fly-go": Named("fly Gene Ontology biological processes", cache(fly_go), (_FLY_GO, "bdgp6.rda")),
}


def _go_terms(file: str, key: str) -> dict[str, list[str]]:
    terms = pd.read_csv(path_of(file), sep="\t", index_col=key, dtype=str)
    return terms.loc[terms["go_domain"] == "biological_process", "genes"].str.split("|").to_dict()


def _gmt(file: str, as_words: Callable[[str], str] = str) -> dict[str, list[str]]:
    """Read a downloaded GMT file. If two sets have the same name, each gets its id added in brackets."""
    rows = [line.split("\t") for line in path_of(file).read_text(encoding="utf-8").splitlines()]
    names = [as_words(row[0]).strip() for row in rows]
    uses = Counter(names)
    return {name if uses[name] == 1 else f"{name} ({row[1]})": row[2:] for name, row in zip(names, rows)}


def _grouped(keys: list[str], values: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in zip(keys, values):
        groups.setdefault(key, []).append(value)
    return groups
