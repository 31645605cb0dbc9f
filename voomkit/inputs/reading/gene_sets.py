"""Gene sets from a file: GMT, or a table of genes and their terms, such as a GAF or eggNOG-mapper's output."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.reading.text import text_of
from voomkit.resources import DATA

Rows = list[list[str]]
Matches = Callable[[list[str]], list[str]]  # from some names, one for each gene of the data that they find

_GMT = "each line of a GMT file is a set's name, a description and its genes, separated by tabs"
_TABLE = "give a GMT file, or a table with just two columns, of genes and of their sets' names"
_GO_ID = re.compile(r"GO[:_](\d{7})", re.IGNORECASE)
_NEGATED = re.compile(r"(.*\|)?NOT\b")  # the qualifier of a term that a gene was shown not to have
_BETWEEN_GENES = r"[|;,\s]"
_OUTSIDE_BRACKETS = r"(?![^()\[\]]{0,200}[)\]])"
_TERM_ID = r"\w*[A-Za-z:]\d{4}"
# A comma is part of a name such as "1,4-glucan, linear", but separates "ko00010,ko00020" or "K00001, K00002".
_BETWEEN_TERMS = rf"(?:[|;]|,(?=[A-Za-z]|\s+{_TERM_ID})){_OUTSIDE_BRACKETS}"
_MOST_COLUMNS = 10  # that are searched for genes, and for terms other than GO ids
_NO_TERM = {"", "-", "NA", "N/A", "nan"}


class TermSets(dict[str, list[str]]):
    """Sets made from a table of genes and terms. Unlike curated sets, they may be tiny or huge."""


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read a GMT file, compressed or not, as set name -> gene ids or symbols. Descriptions are dropped."""
    with text_of(path) as text:
        return _gmt_sets(text, lambda _: [])


def read_sets(path: str | Path, matches: Matches) -> dict[str, list[str]]:
    """Read a file of gene sets in any of the formats."""
    with text_of(path) as text:
        if text.startswith("!gpa"):
            raise InputError("This is a GPAD file; give the GAF that is published beside it.")
        if "seed_ortholog" in text[:10_000] and not _GO_ID.search(text):
            raise InputError(
                "This eggNOG-mapper file has no GO terms; give the one that ends in .annotations."
            )
        if ".gmt" in Path(path).name.lower() or (_is_gmt(rows := _rows(text)) and "\t" in text):
            return _gmt_sets(text, matches)
        return term_sets(rows, matches)


def term_sets(rows: Rows, matches: Matches) -> TermSets:
    """The sets in a table of genes and terms. The genes' column is the one that matches most."""
    is_gaf = len(rows[-1]) >= 15 and _GO_ID.fullmatch(rows[-1][4])
    rows = [row for row in rows if not any(map(_NEGATED.match, row[3:5]))]
    if is_gaf:  # keep its id, symbol, synonyms and term; other columns hold GO ids that are not the gene's
        symbols = {row[2] for row in rows if row[10:]}
        rows = [[row[1], row[2], _own_names(row, symbols), row[4]] for row in rows if row[10:]]
    columns = list(zip_longest(*rows, fillvalue="")) or [()]
    go = next((column for column in columns if _is_of_go(column)), None)
    columns = columns[: 3 if go else _MOST_COLUMNS]
    genes = max(columns, key=lambda column: len(matches(_split(set(column), _BETWEEN_GENES))))
    if go:  # a row's ids may go on in further cells
        sets = _grouped(genes, [",".join(filter(_GO_ID.search, row)) or cell for row, cell in zip(rows, go)])
    else:
        sets = _only_grouping([_grouped(genes, column) for column in columns if column is not genes])
        if len(named := matches(list(sets))) > len(sets) / 2:
            raise InputError(
                f"The sets would be named after genes, such as {listing(named, 3)}; {_TABLE}. "
                f"If a set holds a gene's targets, call it '{named[0]} targets'."
            )
    if by_id := {term: sets.pop(term) for term in list(sets) if _GO_ID.fullmatch(term)}:
        for name, members in go_processes(by_id).items():
            sets[name] |= members
    return TermSets({term: sorted(members) for term, members in sets.items()})


def _is_of_go(column: Sequence[str]) -> bool:
    """Whether at least half of a column's different values, below any header, have a GO id."""
    cells = set(column[1:] or column) - _NO_TERM
    return 2 * sum(bool(_GO_ID.search(cell)) for cell in cells) >= max(len(cells), 1)


def _grouped(genes: Sequence[str], cells: Sequence[str]) -> dict[str, set[str]]:
    """The genes of each term in a column.

    Punctuation may be part of a name. So cells are lists only if most parts are ids, or one also stands alone.
    """
    distinct = dict.fromkeys(cells)
    ids = {cell: [f"GO:{number}" for number in _GO_ID.findall(cell)] for cell in distinct}
    parts = {cell: ids[cell] or _split([cell], _BETWEEN_TERMS) for cell in distinct}
    punctuated = [cell for cell in distinct if len(parts[cell]) > 1 and not ids[cell]]
    listed = {part for cell in punctuated for part in parts[cell]}
    n_ids = sum(bool(re.match(_TERM_ID, part)) for part in listed)
    if listed.isdisjoint(distinct) and n_ids <= len(listed) / 2:
        parts |= {cell: [cell] for cell in punctuated}
    sets: dict[str, set[str]] = defaultdict(set)
    for members, cell in dict.fromkeys(zip(genes, cells)):
        names = _split([members], _BETWEEN_GENES)
        for term in parts[cell]:
            sets[term].update(names)
    return sets


def _only_grouping(by_column: list[dict[str, set[str]]]) -> dict[str, set[str]]:
    """The sets of the one column that groups the genes. Columns that group them alike count as one."""
    # Row numbers, symbols and descriptions have about one gene each.
    useful = [sets for sets in by_column if sum(map(len, sets.values())) > 1.25 * len(sets)]
    if not useful:
        raise InputError(
            "No column groups the genes into sets; the table needs a column of each, genes and their sets' names. "
            "If it has a column for each set, stack them in that form."
        )
    # A column with one value and a header, such as the species, gives way to any other.
    first, *others = [
        sets for sets in useful if sorted(map(len, sets.values()))[:-1] not in ([], [1])
    ] or useful
    for other in others:
        if set(map(frozenset, other.values())) != set(map(frozenset, first.values())):
            raise InputError(
                f"Two columns could name the sets, one with {listing(first, 3)} and one with "
                f"{listing(other, 3)}; {_TABLE}."
            )
    return first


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
    # The delimiter is the mark in most lines, or else the first in most; later ones may separate a cell's terms.
    marks = [found for line in head if (found := re.findall(rf"[,;]{_OUTSIDE_BRACKETS}| (?=GO:)", line))]
    delimiter = max(" ,;", key=lambda mark: (sum(mark in m for m in marks), sum(mark == m[0] for m in marks)))
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]


def _is_gmt(rows: Rows) -> bool:
    """A GMT file has one row for each set, and no GO id after the description."""
    is_wide = any(any(row[3:]) for row in rows)
    has_late_ids = any(_GO_ID.search(cell) for row in rows for cell in row[2:])
    return is_wide and not has_late_ids and len({row[0] for row in rows}) == len(rows)


def _split(cells: Iterable[str], separator: str) -> list[str]:
    names = (" ".join(name.split()) for cell in cells for name in re.split(separator, cell))
    return [name for name in names if name not in _NO_TERM]


def _gmt_sets(text: str, matches: Matches) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    descriptions: dict[str, int] = {}  # those that may be a set's first gene, and their lines
    for number, line in enumerate(text.split("\n"), 1):
        fields = [field.strip().strip('"') for field in line.split("\t")]  # Excel quotes fields with commas
        if not any(fields):
            continue
        name, genes = fields[0], list(dict.fromkeys(filter(None, fields[2:])))
        if len(fields) < 2 or not name:
            raise InputError(f"Line {number} has no {'tab' if name else 'set name'}; {_GMT}.")
        if set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(f"Line {number} gives {name!r} a second list of genes; rename one of the sets.")
        # A description may repeat the name or a member, give the size, or number a set of symbols.
        usual = (*genes, str(len(genes)), "na", *_NO_TERM)
        is_harmless = fields[1].lower() in name.lower() or fields[1] in usual
        if not is_harmless and all(gene.isdigit() == fields[1].isdigit() for gene in genes[:1]):
            descriptions.setdefault(fields[1], number)
    if not any(sets.values()):
        raise InputError(f"The file lists no genes; {_GMT}.")
    members = set().union(*sets.values())
    known = members.union(matches([*members, *descriptions]) if descriptions else ())
    if gene := next((word for word in descriptions if word in known), None):
        raise InputError(
            f"Line {descriptions[gene]} has the gene {gene!r} in place of a description; {_GMT}. "
            f"Insert an empty second column or, if the file has a column for each set, {_TABLE}."
        )
    return sets
