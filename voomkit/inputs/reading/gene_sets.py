"""Gene sets in the GMT format."""

from pathlib import Path

from voomkit.errors import InputError
from voomkit.inputs.reading.delimited import about
from voomkit.inputs.reading.text import read_text, require_file, split_worksheet

_FORMAT = "each line of a GMT file is a set's name, a description and its genes, separated by tabs"


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read a GMT file, compressed or not, as set name -> gene ids or symbols. Descriptions are dropped."""
    path = Path(path).expanduser()
    require_file(split_worksheet(path)[0])
    with about(path):
        return _sets(read_text(path).split("\n"))


def _sets(lines: list[str]) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(lines, 1):
        fields = [field.strip().strip('"') for field in line.split("\t")]  # Excel quotes fields with commas
        if not any(fields):
            continue
        name, genes = fields[0], list(dict.fromkeys(filter(None, fields[2:])))
        if len(fields) < 2 or not name:
            raise InputError(f"Line {number} has no {'tab' if name else 'set name'}; {_FORMAT}.")
        if set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(f"Line {number} gives {name!r} a second list of genes; rename one of the sets.")
    if not any(sets.values()):
        raise InputError(f"The file lists no genes; {_FORMAT}.")
    return sets
