"""Find genes by id, by symbol, or by another kind of id than the data's."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from voomkit.datasets.annotation import (
    annotation,
    commonest_kind,
    kinds_of,
    numbers_in,
    species_of,
    symbols_of,
)
from voomkit.datasets.download import DataUnavailable
from voomkit.errors import InputError, listing, suggestion
from voomkit.inputs.gene_ids import gene_names, unversioned

Pairs = tuple[np.ndarray, np.ndarray]

_LEAST_MATCHED = 0.1
_NONE = (np.zeros(0, int), np.zeros(0, int))
# What an annotation adds to a gene's id to name its transcript or protein, as in AT1G01010.1, g12.t1,
# Zm00001d027230_P001 and TRINITY_DN10_c0_g1_i2.p1
_ISOFORM = re.compile(r"((?<=\d{4})\.\d+|(?<=\d)_i\d+)(\.p\d*)?$|[._][tTpP]\d+$")


def name_of(value: Any) -> str:
    """An id as text, which is blank if it is missing. pandas holds Entrez ids as floats if one is missing."""
    if isinstance(value, str):
        return value.strip()
    return "" if pd.isna(value) is True else str(value).removesuffix(".0")


def find_gene(genes: pd.DataFrame, name: str) -> str:
    """The id of the one gene that has this id or symbol."""
    if name in genes.index:
        return name
    matches = genes.index[np.unique(locate([name_of(name)], genes)[1])]
    if len(matches) > 1:
        raise InputError(f"The symbol {name!r} belongs to {listing(matches)}; give one of these ids.")
    if matches.empty:
        raise no_such_genes([name], genes)
    return matches[0]


def no_such_genes(names: list[str], genes: pd.DataFrame) -> InputError:
    return InputError(
        f"No gene here has the id or symbol {listing(names)}{suggestion(names[0], gene_names(genes))}. "
        "The filter removes genes that have too few reads."
    )


def matches(names: list[str], genes: pd.DataFrame) -> list[str]:
    """A name for each gene that these find. There are none if they need an annotation that cannot be downloaded."""
    with suppress(DataUnavailable):
        found, positions = locate(names, genes) if names else _NONE
        return [names[k] for k in found[np.unique(positions, return_index=True)[1]]]
    return []


def locate(names: list[str], genes: pd.DataFrame) -> Pairs:
    """Every match, as the position of the name and the position of the gene.

    A name is looked for among the ids, then in the `symbol` column, and then without the ending that names an
    isoform. If hardly any names of one kind match, the human or mouse annotation is used to translate them.
    """
    names, ids = unversioned(names), _ids(genes)
    kinds = np.array(kinds_of(names))
    found, positions = _NONE if _numbered_otherwise(names, ids) else _pairs(names, ids)
    symbols = genes["symbol"].tolist() if "symbol" in genes else []
    if len(np.unique(found)) < len(names):
        for keys, labels in (names, symbols), (_stems(names), ids), (names, _stems(ids)):
            now, more = _pairs(keys, labels)
            is_new = ~np.isin(now, found)
            found, positions = np.r_[found, now[is_new]], np.r_[positions, more[is_new]]
    for kind in np.unique(kinds):
        own, others = np.flatnonzero(kinds == kind), kinds[found] != kind
        if not _too_few((~others).sum(), len(own), len(genes)):
            continue
        try:
            translated, more = _translated([names[i] for i in own], genes)
        except DataUnavailable:
            if len(own) < 0.01 * len(names):  # a few stray names do not make the annotation necessary
                continue
            raise
        if len(more) > (~others).sum():
            found, positions = np.r_[found[others], own[translated]], np.r_[positions[others], more]
    return found, positions


def require_match(names: list[str], found: np.ndarray, genes: pd.DataFrame, what: str) -> None:
    """Refuse sets that have another species' genes or another kind of id, even if a few match by chance."""
    n_matched = len(np.unique(found))
    too_few = _too_few(n_matched, len(names), len(genes))
    unmatched = [names[i] for i in np.setdiff1d(np.arange(len(names)), found)]
    if not too_few and kinds_of(unmatched).count("symbol") <= n_matched:
        return
    symbols, ours, theirs = genes["symbol"].dropna().tolist() if "symbol" in genes else [], None, None
    with suppress(DataUnavailable):
        ours, theirs = species_of(_ids(genes)), species_of(names)
        if ours and not symbols:
            symbols = pd.Series(symbols_of(_ids(genes), ours)).dropna().tolist()
    folded = {str(name).casefold() for name in [*genes.index, *symbols]}
    if sum(name.casefold() in folded for name in unmatched) > max(n_matched, len(unmatched) / 10):
        remedy = "Many differ only in case, as human and mouse symbols do; use sets for this species."
    elif not too_few:
        return
    elif ours and theirs and ours != theirs:
        remedy = f"The sets are of {theirs} genes; use sets for {ours}, such as '{ours}-go'."
    else:
        remedy = "Use sets with the same kind of id and species, and check that the filter kept their genes."
    raise InputError(
        f"{f'Only {n_matched:,}' if n_matched else 'None'} of the {len(names):,} genes in {what} "
        f"{'is' if n_matched == 1 else 'are'} among the {len(genes):,} tested. The sets name genes like "
        f"{listing(unmatched[:3])}; the data has ids like {listing(genes.index[:3])} and "
        f"{f'symbols like {listing(symbols[:3])}' if symbols else 'no symbol column'}. {remedy}"
    )


def _too_few(n_matched: int, n_names: int, n_genes: int) -> bool:
    return n_matched < _LEAST_MATCHED * min(n_names, n_genes)


def _ids(genes: pd.DataFrame) -> list[str]:
    return unversioned(list(map(name_of, genes.index.tolist())))


def _stems(names: list[str]) -> list[str]:
    """The gene id of each name that is an isoform's. Other names become blank, and `_pairs` never matches them."""
    endings = (("." in name or "_" in name) and _ISOFORM.search(name) for name in names)
    return [name[: ending.start()] if ending else "" for name, ending in zip(names, endings)]


def _numbered_otherwise(names: list[str], ids: list[str]) -> bool:
    """Whether the ids are row numbers or the like, which Entrez ids would match by coincidence."""
    if not commonest_kind(names) == commonest_kind(ids) == "entrez":
        return False
    ours, theirs = numbers_in(ids), numbers_in(names)
    is_dense = len(ours) > _LEAST_MATCHED / 2 * np.ptp(ours)
    return is_dense and np.mean(theirs > 2 * ours.max()) > 0.05 and species_of(ids) is None


def _translated(names: list[str], genes: pd.DataFrame) -> Pairs:
    """Match names, all of one kind, through the annotation of the species that both sides belong to."""
    labels = _ids(genes)
    theirs, ours = commonest_kind(names), commonest_kind(labels)
    if species := species_of(labels):
        if theirs != "symbol" and species_of(names) != species:
            return _NONE
        known = annotation(species)
    elif ours != "ensembl" and (species := species_of(names)):
        ours, known = "symbol", annotation(species)
        labels = genes["symbol"].tolist() if "symbol" in genes else labels
        if pd.Series(labels).dropna().isin(known["symbol"]).mean() < 1 / 3:  # a few, like C3, are in both
            return _NONE
    else:
        return _NONE
    known = known.dropna(subset=[theirs, ours])
    found, rows = _pairs(names, known[theirs].tolist())
    linked, positions = _pairs(known[ours].to_numpy()[rows].tolist(), labels)
    return found[linked], positions


def _pairs(names: list[str], labels: list[Any]) -> Pairs:
    left = pd.DataFrame({"key": pd.Series(names, dtype=object), "name": np.arange(len(names))})
    right = pd.DataFrame({"key": pd.Series(labels, dtype=object), "gene": np.arange(len(labels))})
    pairs = left[left["key"] != ""].merge(right, on="key")
    return pairs["name"].to_numpy(), pairs["gene"].to_numpy()
