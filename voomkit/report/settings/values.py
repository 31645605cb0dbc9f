"""An option's value: from the text of a flag or of YAML to its own type, and back."""

import os
import re
from collections.abc import Mapping
from dataclasses import Field
from math import isfinite
from pathlib import Path
from typing import Any

from voomkit.errors import InputError, several

LISTS = ("paths", "sets", "texts", "words", "contrasts")  # the kinds that take several values
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def convert(key: Field, value: Any, folder: Path) -> Any:
    """A key's value in its own type. Relative paths start from `folder`."""
    name, items = key.name, several(value)
    match key.metadata["kind"]:
        case "path":
            return absolute(text(name, value), folder)
        case "paths":
            return tuple(absolute(text(name, path), folder) for path in items)
        case "sets":
            return tuple(_name_or_path(text(name, item), folder) for item in items)
        case "texts":
            return tuple(dict.fromkeys(text(name, _unsplit(item)) for item in items))
        case "words":
            words = (word for item in items for word in _words(name, text(name, item), folder))
            return tuple(dict.fromkeys(filter(None, words)))
        case "range":
            return _range(name, items)
        case "contrasts":
            return _contrasts(items)
        case "count" if value == "auto":
            return value
        case "switch" | "method" if str(value).lower() in _SWITCHES:
            return _SWITCHES[str(value).lower()]
        case "switch":
            raise InputError(f"{name} must be true or false, not {value!r}.")
        case "number" | "count" | "method" if not key.metadata["choices"]:
            return _number(name, value)
    return text(name, value)


def plain(key: Field, value: Any, folder: Path | None) -> Any:
    """The reverse of `convert`, with paths relative to `folder` if there is one."""
    if isinstance(value, tuple):
        return [plain(key, item, folder) for item in value]
    if folder and is_path(key, value) and Path(value).anchor == folder.anchor:
        relative = Path(os.path.relpath(value, folder)).as_posix()
        could_be_name = key.metadata["kind"] in ("sets", "words") and not relative.startswith("../")
        return f"./{relative}" if could_be_name else relative
    if key.name == "contrasts" and all(label == contrast for label, contrast in value.items()):
        return list(value)
    return value


def is_path(key: Field, value: Any) -> bool:
    takes_paths = key.metadata["kind"] in ("path", "paths", "sets") or key.name == "control_genes"
    return takes_paths and isinstance(value, str) and Path(value).is_absolute()


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        remedy = "give one value, in quotes" if isinstance(value, list | dict) else "put it in quotes"
        raise InputError(f"{name} must be text, but was read as {value!r}; {remedy}.")
    return value


def absolute(path: str, folder: Path) -> str:
    if not path or "://" in path:
        raise InputError(f"{path!r} is not a path on this machine; give the name of a file or folder.")
    # Links are not resolved, as a link's name may be a sample's. Path.expanduser would raise on an unknown user.
    return os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111


def _name_or_path(item: str, folder: Path) -> str:
    is_name = re.fullmatch(r"[\w-]+", item) and not (folder / item).is_file()
    return item if is_name else absolute(item, folder)


def _words(name: str, item: str, folder: Path) -> list[str]:
    if name == "control_genes" and _is_file(item, folder):
        return [absolute(item, folder)]
    return [word.strip() for word in item.split(",")]


def _is_file(item: str, folder: Path) -> bool:
    return item.startswith(("./", "../")) or os.path.isfile(folder / item)  # noqa: PTH113 (Path's may raise)


def _unsplit(item: Any) -> Any:
    """YAML reads `- treatment: A vs B` as a mapping."""
    if isinstance(item, Mapping) and len(item) == 1:
        ((column, words),) = item.items()
        return f"{column}: {words}"
    return item


def _range(name: str, items: list) -> tuple[float, ...]:
    ends = tuple(_number(name, end) for item in items for end in str(item).split(","))
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"{name} must be two numbers, the lower first, such as -4,4.")
    return ends


def _number(name: str, value: Any) -> float:
    try:
        if isfinite(number := float(str(value))):
            return int(number) if number.is_integer() else number
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, such as 10 or 0.05, not {value!r}.")


def _contrasts(items: list) -> dict[str, Any]:
    """Each item is a contrast, a list of them for an F-test, or a mapping from names to either."""
    named = {}
    for item in items:
        has_names = isinstance(item, Mapping) and not _are_weights(item)
        for label, value in item.items() if has_names else [("", item)]:
            contrast = list(map(_contrast, value)) if isinstance(value, list) else _contrast(value)
            label = text("A contrast's name", label) or in_text(contrast)
            if label in named:
                raise InputError(f"The contrast {label!r} is given twice; give each one a name of its own.")
            named[label] = contrast
    return named


def _contrast(value: Any) -> str | dict[str, float]:
    """Text, or a weight for each of some columns of the design."""
    if not isinstance(value, Mapping):
        return text("A contrast", value)
    return {text("A column", name): _number(f"The weight of {name}", each) for name, each in value.items()}


def _are_weights(item: Mapping) -> bool:
    return all(re.fullmatch(r"[-+]?[\d.]+", str(value)) for value in item.values())


def in_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{weight:+g} {name}" for name, weight in value.items())
    return ", ".join(map(in_text, value)) if isinstance(value, list) else str(value)
