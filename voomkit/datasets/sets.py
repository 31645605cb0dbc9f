"""Collections of gene sets. data/README.md has the credits."""

import gzip
from collections.abc import Iterable
from itertools import chain

from voomkit.datasets.annotation import human_symbols
from voomkit.datasets.download import tables
from voomkit.resources import DATA

HUMAN_HALLMARK = "h.all.v7.0.symbols.gmt"
HUMAN_REACTOME = "ReactomePathways.gmt"
MOUSE_GO = "GO_annotations-10090-unprop-entrez-all.tsv"
MOUSE_REACTOME = "mouse.reactome.gmt"
FLY_GO = "GO_annotations-7227-prop-entrez-all.tsv"


def human_go(genes: Iterable[str] = ()) -> dict[str, list[str]]:
    """Human GO biological processes of 10 to 500 genes, as term -> Ensembl ids.

    Pass your data's gene ids as `genes`: if they are symbols, the sets hold symbols instead.
    """
    with gzip.open(DATA / "human" / "go_bp.gmt.gz", "rt", encoding="utf-8") as file:
        sets = {term: members for term, _, *members in (line.rstrip("\n").split("\t") for line in file)}
    symbols = human_symbols()
    ids = _grouped(symbols.tolist(), symbols.index.tolist())
    names = [str(gene) for gene in genes]
    if sum(name in ids for name in names) > sum(name.startswith("ENSG") for name in names):
        return sets
    return {term: list(chain.from_iterable(map(ids.__getitem__, members))) for term, members in sets.items()}


def human_hallmark() -> dict[str, list[str]]:
    """The 50 hallmark sets of MSigDB 7.0 (Liberzon et al. 2015), as name -> human gene symbols."""
    return _terms(HUMAN_HALLMARK)


def human_reactome() -> dict[str, list[str]]:
    """Human Reactome pathways of every size (2022), as pathway -> gene symbols."""
    return _terms(HUMAN_REACTOME)


def mouse_go() -> dict[str, list[str]]:
    """Mouse GO biological processes of 10 to 500 genes (2015), as term -> Entrez ids."""
    return _terms(MOUSE_GO)


def mouse_reactome() -> dict[str, list[str]]:
    """Mouse Reactome pathways of every size, as pathway -> Entrez ids."""
    return _terms(MOUSE_REACTOME)


def fly_go() -> dict[str, list[str]]:
    """Fly GO biological processes of every size (2015), as term -> FlyBase ids."""
    links = tables("bdgp6.rda")["genes"]["entrez"].dropna()
    ids = _grouped(links.tolist(), links.index.tolist())
    sets = {
        term: sorted({gene for entrez in members for gene in ids.get(entrez, ())})
        for term, members in _terms(FLY_GO).items()
    }
    return {term: genes for term, genes in sets.items() if genes}


def sex_gene_sets() -> dict[str, list[str]]:
    """Ensembl ids of male-specific Y genes (Skaletsky et al. 2003) and of X genes that escape inactivation
    (Carrel and Willard 2005)."""
    stored = tables("genderGenes.rda")
    return {"Y": stored["msYgenes"].index.tolist(), "X escape": stored["XiEgenes"].index.tolist()}


def _terms(file: str) -> dict[str, list[str]]:
    return {str(term): members.split("|") for term, members in tables(file)["terms"]["genes"].items()}


def _grouped(keys: list[str], values: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in zip(keys, values):
        groups.setdefault(key, []).append(value)
    return groups
