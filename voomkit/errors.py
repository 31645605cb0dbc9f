"""The one error that users can cause, and the wording that its messages share."""

import json
import re
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from subprocess import list2cmdline
from typing import Any, NoReturn

_SPELL_AS_FLAGS = ContextVar("spell_as_flags", default=False)


class InputError(ValueError):
    """Bad input. The message names the file, sample, gene or term, and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows the message alone, since the mistake is in the input and not in the code."""
        return [f"{type(self).__name__}: {self}"]


class Parser(ArgumentParser):
    """A parser of the command line that raises InputError, and does not exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")


def option(name: str, value: Any = True) -> str:
    """An option as the user would type it: a keyword in Python, and a flag under `spelled_as_flags`.

    >>> print(option("block", "donor id"))
    block="donor id"
    >>> with spelled_as_flags():
    ...     print(option("block", "donor id"), option("sum_by", ["a", "b"]), option("filter", False))
    --block "donor id" --sum-by a --sum-by b --no-filter
    """
    if not _SPELL_AS_FLAGS.get():
        return f"{name}={value if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)}"
    return " ".join(map(quoted, flag_words(name, value)))


def flag_words(name: str, value: Any) -> list[str]:
    """An option as a command's arguments, before any quoting."""
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    words = []
    for text in map(str, several(value)):
        # On its own, a value that starts with a hyphen would be taken for another flag.
        words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return words


@contextmanager
def spelled_as_flags(flags: bool = True) -> Iterator[None]:
    """Within this block, advice is written for the command line."""
    token = _SPELL_AS_FLAGS.set(flags)
    try:
        yield
    finally:
        _SPELL_AS_FLAGS.reset(token)


def flag(name: str) -> str:
    return "--" + {"contrasts": "contrast", "formula": "design"}.get(name, name).replace("_", "-")


def quoted(word: object) -> str:
    """One argument of a command, in double quotes where every shell reads those alike."""
    text = str(word)
    if re.fullmatch(r"[\w./:+-]+", text):
        return text
    if not re.search(r'["$`!\\]', text):
        return f'"{text}"'
    if sys.platform != "win32":
        return shlex.quote(text)
    escaped = list2cmdline([text])
    return escaped if escaped.startswith('"') else f'"{escaped}"'


@contextmanager
def about(source: object) -> Iterator[None]:
    """Put a file's name in front of any complaint within the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__


def several(value: Any) -> list:
    """An argument that may be one value or several, as a list. A text or a mapping is one value."""
    return [value] if isinstance(value, str | Mapping) or not isinstance(value, Iterable) else list(value)


def in_words(names: Iterable[object], most: int = 6) -> str:
    """Join names as in "a, b and c", cutting a long list short."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: object, choices: Iterable[object]) -> str:
    """Return " (did you mean 'x'?)" for the nearest choice, or nothing when none is near."""
    folded = {str(choice).casefold(): str(choice) for choice in choices}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    return f" (did you mean {folded[nearest[0]]!r}?)" if nearest else ""


def require_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices, and list them."""
    choices = list(choices)
    if value not in choices:
        raise InputError(
            f"Unknown {what} {value!r}{suggestion(value, choices)}; use one of {listing(choices, 30)}."
        )


def require_number(name: str, value: float, least: float, most: float = inf) -> None:
    if not (isinstance(value, Real) and least <= value <= most and value < inf):
        raise InputError(f"{name} must be a number {_limits(least, most)}, not {value!r}.")


def require_whole(name: str, value: Any, least: int, most: float = inf) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number {_limits(least, most)}, not {value!r}.")


def _limits(least: float, most: float) -> str:
    return f"of at least {least:,.12g}" if most == inf else f"from {least:,.12g} to {most:,.12g}"
