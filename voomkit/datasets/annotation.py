"""Human and mouse genes by Ensembl id, Entrez id and symbol."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from voomkit.datasets.download import MOUSE_FILES, DataUnavailable, path_of, r_table
from voomkit.inputs.counts import Expression, require_counts
from voomkit.inputs.gene_ids import unversioned
from voomkit.resources import DATA

Data = TypeVar("Data", bound=Expression)

_ID = re.compile(r"(?P<entrez>[0-9]{1,10})|(?P<ensembl>ENS[A-Z]+[0-9]{11}.*)")
_ENSEMBL_SPECIES = {"ENSG": "human", "ENSMUSG": "mouse"}
_LOWEST_MOUSE_ENTREZ = 11287
_SOURCES = {"human": "Entrez Gene and Ensembl, 2022", "mouse": "Ensembl and Entrez Gene, for GRCm38"}


def add_symbols(data: Data) -> Data:
    """Add the gene column `symbol` to human or mouse data that lack it.

    data: Counts or LogExpression, by Ensembl gene id or Entrez id. Data with other ids are returned unchanged.

    A note says what was added. Mouse annotation is downloaded once; with no network, a note says that instead.

    >>> airway = vk.datasets.airway()
    >>> vk.add_symbols(vk.Counts(airway.counts, airway.samples)).genes["symbol"].iloc[0]
    'TSPAN6'
    """
    if not isinstance(data, Expression):
        require_counts(data)
    if "symbol" in data.genes and data.genes["symbol"].notna().any():
        return data
    ids = unversioned(data.genes.index.astype(str).tolist())
    try:
        if (species := species_of(ids)) is None:
            return data
        symbols = symbols_of(ids, species)
    except DataUnavailable as error:
        note = f"No gene symbols were added: these may be mouse ids, and the annotation is not here. {error}"
        return data.noting(note, "symbols")
    note = (
        f"Symbols were added for {pd.notna(symbols).sum():,} of {len(ids):,} genes, from their {species} "
        f"{commonest_kind(ids).title()} ids ({_SOURCES[species]})."
    )
    return data.replace(genes=data.genes.assign(symbol=symbols)).noting(note, "symbols")


def annotation(species: str) -> pd.DataFrame:
    """A species' genes, with columns `ensembl`, `entrez` and `symbol`. Either id may be missing."""
    return _human() if species == "human" else _mouse(*map(path_of, MOUSE_FILES))


def human_symbols() -> pd.Series:
    """Human gene symbols, indexed by Ensembl id."""
    genes = annotation("human").dropna(subset="ensembl")
    ids = pd.Index(genes["ensembl"].tolist(), name="gene_id")
    return pd.Series(genes["symbol"].tolist(), ids, name="symbol")


def ensembl_genes(genome: str) -> pd.DataFrame:
    """Columns `ensembl`, `symbol` and `entrez` for "grcm38" or "bdgp6", with a row for each pair of ids."""
    genes = r_table(f"{genome}.rda", genome, ensembl="ensgene", symbol="symbol", entrez="entrez")
    return genes.assign(entrez=genes["entrez"].map("{:.0f}".format, "ignore")).reset_index(drop=True)


def aliases(genes: pd.DataFrame) -> pd.Series:
    """Other names of well-known human genes, such as IL8 for CXCL8, as name -> gene id. Empty for other species."""
    symbols = genes.get("symbol", genes.index)
    ids = dict(zip(symbols.tolist()[::-1], genes.index.tolist()[::-1]))  # the first gene with each symbol
    known = pd.read_csv(DATA / "human" / "aliases.tsv.gz", sep="\t", keep_default_na=False)
    found: dict[str, object] = {}
    n_here = 0
    for names in (known["symbol"] + " " + known["aliases"]).str.split():
        # The bundled symbol is first among the names, but the data may use an older or a newer one.
        if here := [name for name in names if name in ids]:
            found |= {name: ids[here[0]] for name in names if name not in ids}
            n_here += 1
    is_human = n_here > min(len(genes), 1000) / 20  # other species share a few symbols, such as C3
    return pd.Series(found if is_human else {}, dtype=genes.index.dtype, name="gene_id")


def symbols_of(ids: list[str], species: str) -> np.ndarray:
    kind = commonest_kind(ids)
    known = annotation(species).dropna(subset=kind).drop_duplicates(kind)
    return known.set_index(kind)["symbol"].reindex(ids).to_numpy()


def kinds_of(names: list[str]) -> list[str]:
    """The kind of id that each name looks like: "ensembl", "entrez" or "symbol"."""
    return [str(match.lastgroup) if match else "symbol" for match in map(_ID.fullmatch, names)]


def commonest_kind(names: list[str]) -> str:
    return max(("symbol", "ensembl", "entrez"), key=kinds_of(names[:: len(names) // 500 + 1]).count)


def species_of(ids: list[str]) -> str | None:
    """Return "human" or "mouse" if most of these are that species' Ensembl gene ids or Entrez ids."""
    if commonest_kind(ids) != "entrez":
        found = Counter(gene.partition("0")[0] for gene in ids if "0" in gene)
        return next((name for start, name in _ENSEMBL_SPECIES.items() if found[start] > len(ids) / 2), None)
    numbers = numbers_in(ids)
    # Numbers that are nearly consecutive are row numbers.
    if len(numbers) > 2 and len(numbers) > 0.95 * (np.ptp(numbers) + 1):
        return None
    if _are_entrez(numbers, "human"):
        return "human"
    could_be_mouse = np.mean(numbers >= _LOWEST_MOUSE_ENTREZ) > 0.99  # if not, no download is needed
    return "mouse" if could_be_mouse and _are_entrez(numbers, "mouse") else None


def numbers_in(names: list[str]) -> np.ndarray:
    """The distinct whole numbers among the names."""
    return np.unique([int(name) for name, kind in zip(names, kinds_of(names)) if kind == "entrez"])


def _are_entrez(numbers: np.ndarray, species: str) -> bool:
    """Whether these are the species' Entrez ids.

    Most small numbers are some gene's id by chance. So nearly all must be known ids, or clearly more of them than
    of the numbers that are 1 or 2 higher or lower.
    """
    known = annotation(species)["entrez"].dropna().to_numpy(np.int64)
    fractions = np.isin(numbers + np.arange(-2, 3)[:, None], known).mean(axis=1)
    beyond_chance = fractions[2] - np.delete(fractions, 2).mean()
    five_standard_errors = 2.5 / np.sqrt(len(numbers))
    return bool(fractions[2] > 0.95 or beyond_chance > max(0.1, five_standard_errors))


@cache
def _human() -> pd.DataFrame:
    path = DATA / "human" / "genes.tsv.gz"
    return pd.read_csv(path, sep="\t", dtype=object, keep_default_na=False, na_values="")


@cache
def _mouse(*paths: Path) -> pd.DataFrame:
    """Ensembl's table has no Entrez id for most non-coding genes; the Smchd1 study's table supplies those.

    The `paths` of the two files serve only as the key of the cache.
    """
    genes = ensembl_genes("grcm38")
    more = r_table("lymphomaRNAseq.rda", "lymphomaRNAseq/genes", symbol="Symbols")
    genes = genes.iloc[np.lexsort((genes["entrez"].astype(float), genes["ensembl"].to_numpy(str)))]
    genes = genes.drop_duplicates("ensembl")  # the lowest Entrez id is the established gene, as for human
    more = more.loc[~more.index.isin(genes["entrez"]), "symbol"].dropna().rename_axis("entrez").reset_index()
    by_symbol = more.drop_duplicates("symbol").set_index("symbol")["entrez"]
    genes["entrez"] = genes["entrez"].where(genes["entrez"].notna(), genes["symbol"].map(by_symbol))
    return pd.concat([genes, more[~more["entrez"].isin(genes["entrez"])]], ignore_index=True)
