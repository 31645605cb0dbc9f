"""Gene sets in the GMT format."""

import gzip
import zlib
from pathlib import Path

from voomkit.errors import InputError

_FORMAT = "each line of a GMT file is a set's name, a description and its genes, separated by tabs"


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read a GMT file, gzipped or not, as set name -> gene ids or symbols. Descriptions are dropped."""
    path = Path(path).expanduser()
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(_lines(path), 1):
        fields = [field.strip().strip('"') for field in line.split("\t")]  # Excel quotes fields with commas
        if not any(fields):
            continue
        name, genes = fields[0], list(dict.fromkeys(filter(None, fields[2:])))
        if len(fields) < 2 or not name:
            raise InputError(f"Line {number} of {path} has no {'tab' if name else 'set name'}; {_FORMAT}.")
        if set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(
                f"Line {number} of {path} gives {name!r} a second list of genes; rename one set."
            )
    if not any(sets.values()):
        raise InputError(f"{path} lists no genes; {_FORMAT}.")
    return sets


def _lines(path: Path) -> list[str]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return list(file)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as tab-separated UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is not a whole gzip file"
        raise InputError(f"Cannot read the gene sets in {path} ({reason}); check the file.") from None
