"""Users' names as names of files and worksheets."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

_RESERVED = {"con", "prn", "aux", "nul", "history"}  # by Windows and Excel
_RESERVED |= {"about", "samples", "patterns", "limma", "compared"}  # by the report
_RESERVED |= {f"{port}{number}" for port in ("com", "lpt") for number in range(10)}


def file_names(names: Iterable[str], fallback: str, longest: int = 60) -> dict[str, str]:
    """For each name, letters, digits, - and _ that are safe anywhere, and distinct whatever the case."""
    taken, safe = set(_RESERVED), {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name.replace(" - ", " vs "))
        plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", plain).strip("_-") or fallback
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        choices = (stem[: longest - len(ending)].rstrip("_-") + ending for ending in endings)
        safe[name] = next(choice for choice in choices if choice.lower() not in taken)
        taken.add(safe[name].lower())
    return safe
