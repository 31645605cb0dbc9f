"""Numbers written as text, in either convention: 1,234.5 or 1.234,5."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

# How R, pandas, Excel and people write a missing number.
MISSING = frozenset(["", "NA", "N/A", "n/a", "na", "NaN", "nan", "#N/A", "NULL", "null", "-", ".", "?"])

_SPACERS = " '\u2019\u00a0\u202f\u2009"


def _numeral(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACERS}]\d{{3}})+)"
    return rf"[-+\u2212]?(?:{whole}(?:[{decimal}\uff0e]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_OTHER_MARK = {".": ",", ",": "."}
_NUMERAL = {mark: re.compile(_numeral(mark, other)) for mark, other in _OTHER_MARK.items()}
_PLAIN = {
    mark: str.maketrans({mark: ".", "\uff0e": ".", "\u2212": "-"} | dict.fromkeys(other + _SPACERS))
    for mark, other in _OTHER_MARK.items()
}


def as_text(values: pd.Series | pd.Index) -> list[str]:
    """Each value as text with no space around it, and "" for a missing one."""
    return list(map(str.strip, map(str, values.to_numpy(dtype=object, na_value="").tolist())))


def is_number(text: str, decimal: str | None = None) -> bool:
    return any(_NUMERAL[mark].fullmatch(text) for mark in decimal or ".,")


def to_numbers(texts: Sequence[str], decimal: str) -> np.ndarray:
    """Floats, with NaN for whatever is not a number."""
    matches, plain = _NUMERAL[decimal].fullmatch, _PLAIN[decimal]
    return np.array([float(text.translate(plain)) if matches(text) else np.nan for text in texts])


def decimal_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark that these numbers use, or None when 1,234 or 1.234 could be read both ways."""
    marked = [text for text in texts if "." in text or "," in text]
    doubtful = []
    for text in marked:
        readings = [mark for mark in ".," if is_number(text, mark)]
        if len(readings) == 1:
            return readings[0]
        if readings:
            doubtful.append(text)
    if not doubtful:
        return "."
    mark = "." if "." in doubtful[0] else ","
    if not any(text.isdigit() and text != "0" for text in texts):
        return "." if mark == "." else None
    # A program that writes 17 for 17.000 would write 1.23 for 1.230, so a final 0 marks thousands.
    return _OTHER_MARK[mark] if any(text.endswith("0") for text in doubtful) else None


def natural_order(name: object) -> list:
    """A sort key that puts 6h before 12h."""
    parts = re.split(r"(\d+(?:\.\d+)?)", str(name))
    return [(float(part), part) if i % 2 else part for i, part in enumerate(parts)]
