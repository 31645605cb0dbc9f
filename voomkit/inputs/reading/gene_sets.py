"""Gene sets from a file: GMT, or a table of genes and their terms, such as a GAF or eggNOG-mapper's output."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.reading.text import text_of
from voomkit.resources import DATA

Rows = list[list[str]]
CountMatches = Callable[[list[str]], int]

_GMT = "each line of a GMT file is a set's name, a description and its genes, separated by tabs"
_GO_ID = re.compile(r"GO[:_](\d{7})", re.IGNORECASE)
_NEGATED = re.compile(r"(.*\|)?NOT\b")  # the qualifier of a term that a gene was shown not to have
_BETWEEN_GENES = r"[|;,\s]"
# A comma is part of a name such as "1,4-glucan, linear", but separates "ko00010,ko00020" or "K00001, K00002".
_BETWEEN_TERMS = r"[|;]|,(?=[A-Za-z]|\s+\w*[A-Za-z:]\d{4})"
_NO_TERM = {"", "-", "NA", "N/A", "nan"}


class TermSets(dict[str, list[str]]):
    """Sets made from a table of genes and terms. Unlike curated sets, they may be tiny or huge."""


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read a GMT file, compressed or not, as set name -> gene ids or symbols. Descriptions are dropped."""
    with text_of(path) as text:
        return _gmt_sets(text)


def read_sets(path: str | Path, count_matches: CountMatches) -> dict[str, list[str]]:
    """Read a file of gene sets in any of the formats. `count_matches` says how many genes some names find."""
    with text_of(path) as text:
        if text.startswith("!gpa"):
            raise InputError("This is a GPAD file; give the GAF that is published beside it.")
        if "seed_ortholog" in text[:10_000] and not _GO_ID.search(text):
            raise InputError(
                "This eggNOG-mapper file has no GO terms; give the one that ends in .annotations."
            )
        if ".gmt" in Path(path).name.lower() or _is_gmt(rows := _rows(text)):
            return _gmt_sets(text)
        return term_sets(rows, count_matches)


def term_sets(rows: Rows, count_matches: CountMatches) -> TermSets:
    """The sets in a table of genes and terms. Of its first three columns, the genes' is the one that matches most."""
    is_gaf = len(rows[-1]) >= 15 and _GO_ID.fullmatch(rows[-1][4])
    rows = [row for row in rows if not any(map(_NEGATED.match, row[3:5]))]
    if is_gaf:  # keep its id, symbol, synonyms and term; other columns hold GO ids that are not the gene's
        symbols = {row[2] for row in rows if row[10:]}
        rows = [[row[1], row[2], _own_names(row, symbols), row[4]] for row in rows if row[10:]]
    columns = [{row[k] for row in rows if row[k:]} for k in range(3)]
    gene_column = max(range(3), key=lambda k: count_matches(_split(columns[k], _BETWEEN_GENES)))
    has_go = any(_GO_ID.search(cell) for row in rows for cell in row)
    sets: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if has_go:
            terms = [f"GO:{number}" for number in _GO_ID.findall(" ".join(row))]
        else:
            terms = _split(row[1:2] if gene_column == 0 else row[:1], _BETWEEN_TERMS)
        genes = _split(row[gene_column : gene_column + 1], _BETWEEN_GENES)
        for term in terms:
            sets[term].update(genes)
    if not any(sets.values()):
        raise InputError("The table pairs no gene with a term; it needs a column of each.")
    return TermSets({term: sorted(genes) for term, genes in (go_processes(sets) if has_go else sets).items()})


def _own_names(row: list[str], symbols: set[str]) -> str:
    """A GAF row's synonyms, without phrases and without the symbols of other genes."""
    names = row[10].split("|")
    return "|".join(name for name in names if name == row[2] or not (" " in name or name in symbols))


def go_processes(direct: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    """Each GO biological process by name, with its own genes and those of all its descendants."""
    terms = pd.read_csv(DATA / "go_bp_2022-07-01.tsv.gz", sep="\t", index_col=0, keep_default_na=False)
    parents = terms["parents"].str.split().to_dict()
    genes = {term: set(direct.get(term, ())) for term in parents}
    for term in reversed(list(TopologicalSorter(parents).static_order())):
        for parent in parents[term]:
            genes[parent] |= genes[term]
    named = {name: genes[term] for term, name in terms["name"].to_dict().items() if name and genes[term]}
    if not named:
        raise InputError(
            f"None of {listing(direct, 3)} is a GO biological process. To test other parts of GO, "
            "give the terms by name."
        )
    return named


def _rows(text: str) -> Rows:
    """The cells of each line that is not a comment. Lists in cells and ragged rows defeat `csv.Sniffer`."""
    lines = [line for line in text.split("\n") if line.strip(" \t,;") and not line.startswith(("#", "!"))]
    if not lines:
        raise InputError("The file holds only comments; check that it was saved or copied whole.")
    head = lines[:100]
    if any("\t" in line for line in head):
        return [[cell.strip().strip('"') for cell in line.split("\t")] for line in lines]
    # The delimiter is the first of these marks in most lines; any later ones may separate a cell's terms.
    firsts = [mark[0] for line in head if (mark := re.search(r"[,;]| (?=GO:)", line))]
    delimiter = max(" ,;", key=firsts.count)
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]


def _is_gmt(rows: Rows) -> bool:
    """A GMT file has one row for each set, and no GO id after the description."""
    is_wide = any(any(row[3:]) for row in rows)
    has_late_ids = any(_GO_ID.search(cell) for row in rows for cell in row[2:])
    return is_wide and not has_late_ids and len({row[0] for row in rows}) == len(rows)


def _split(cells: Iterable[str], separator: str) -> list[str]:
    names = (" ".join(name.split()) for cell in cells for name in re.split(separator, cell))
    return [name for name in names if name not in _NO_TERM]


def _gmt_sets(text: str) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        fields = [field.strip().strip('"') for field in line.split("\t")]  # Excel quotes fields with commas
        if not any(fields):
            continue
        name, genes = fields[0], list(dict.fromkeys(filter(None, fields[2:])))
        if len(fields) < 2 or not name:
            raise InputError(f"Line {number} has no {'tab' if name else 'set name'}; {_GMT}.")
        if set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(f"Line {number} gives {name!r} a second list of genes; rename one of the sets.")
    if not any(sets.values()):
        raise InputError(f"The file lists no genes; {_GMT}.")
    return sets
