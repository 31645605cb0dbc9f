"""Everything that one analysis can be told. Each key is a flag, a line of analysis.yaml and a parameter.

The defaults of `READING` and `MODEL` are the library's.
"""

import os
import re
from collections.abc import Mapping
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from voomkit.errors import InputError


class Key(NamedTuple):
    kind: str
    metavar: str
    help: str


STUDY = {
    "title": Key("text", "TEXT", "the heading of the report"),
    "dataset": Key("text", "NAME", "an example in place of counts, such as airway or mammary"),
    "counts": Key("paths", "COUNTS", "a table of counts, a folder, or a file for each sample"),
    "design": Key("text", "FORMULA", 'sample columns to model, such as "~ batch + group"'),
    "design_matrix": Key("path", "FILE", "in place of a formula, a table with a row for each sample"),
    "contrasts": Key("contrasts", "[NAME=]TEXT", 'a comparison, such as "group[b] - group[a]"; repeatable'),
    "fdr": Key("number", "X", "the false discovery rate at which genes are counted"),
    "exclude": Key("texts", "SAMPLE", "leave a sample out; repeatable"),
    "gene_sets": Key("sets", "SETS", "a GMT file, or a name such as human-go or mouse-reactome; repeatable"),
}
READING = {
    "samples": Key("path", "FILE", "the sample sheet, one row for each sample"),
    "annotation": Key("path", "FILE", "a table of gene ids with symbols or other columns"),
    "tx2gene": Key("path", "FILE", "each transcript's gene, for salmon and kallisto"),
    "sum_by": Key("texts", "COLUMN", "add up the runs or cells that share this column; repeatable"),
    "sum_duplicates": Key("switch", "", "add up rows that share a gene id"),
    "assume_counts": Key("switch", "", "accept values that look like TPM, CPM or logs"),
    "strand": Key("text", "WHICH", "STAR's column: unstranded, forward or reverse"),
    "decimal": Key("text", "MARK", "the decimal mark, where 1,234 could be read both ways"),
}
MODEL = {
    "values": Key("text", "KIND", "what the table holds: counts, log2, or tpm (also for FPKM and CPM)"),
    "library": Key(
        "text", "KIND", "full-length or three-prime: whether to correct estimates for gene length"
    ),
    "separate_libraries": Key("switch", "", "the columns are separate samples, though they look like runs"),
    "method": Key("text", "NAME", "voom or trend"),
    "sample_weights": Key("method", "NAME", "weigh down noisy samples: reml or genebygene"),
    "var_group": Key("text", "COLUMN", "share sample weights by a column or a formula"),
    "prior_n": Key("number", "N", "genes' worth of prior that pulls sample weights to 1"),
    "block": Key("text", "COLUMN", "subjects measured repeatedly, as a random effect"),
    "hidden_factors": Key("count", "K", "add this many unrecorded batch effects to the design, or auto"),
    "variance": Key("text", "NAME", "pooled (limma's), contrast (stricter), or auto to choose"),
    "robust": Key("switch", "", "protect the variance prior from very variable genes"),
    "lfc": Key("number", "X", "test for a log2 fold change beyond this (TREAT)"),
    "filter": Key("switch", "", "leave out genes with few reads"),
    "min_count": Key("number", "N", "the reads that the filter asks for"),
    "recompute_lib_sizes": Key("switch", "", "take library sizes from the genes that pass the filter"),
    "norm": Key("text", "NAME", "library size factors: TMM, upperquartile, RLE or none"),
    "normalize": Key("text", "NAME", "also normalise the log-CPM: quantile or cyclicloess"),
    "span": Key("number", "X", "the LOWESS span of the voom trend"),
}
OUTPUT = {
    "figures": Key("words", "FORMAT", "also draw figures for a paper: pdf, svg or png; repeatable"),
    "genes": Key("words", "GENES", "symbols or ids to label and draw in those figures, with commas between"),
    "anndata": Key("switch", "", "also write results.h5ad, which needs the package anndata"),
}
SECTIONS = {"what to analyse": STUDY, "reading the files": READING, "the model": MODEL, "more output": OUTPUT}
KINDS = {name: key.kind for section in SECTIONS.values() for name, key in section.items()}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def convert(name: str, value: Any, folder: Path) -> Any:
    """A key's value in its own type. Relative paths start from `folder`."""
    several = value if isinstance(value, list | tuple) else [value]
    match KINDS[name]:
        case "path":
            return absolute(text(name, value), folder)
        case "paths":
            return tuple(absolute(text(name, path), folder) for path in several)
        case "sets":
            return tuple(_name_or_path(text(name, item), folder) for item in several)
        case "texts":
            return tuple(text(name, item) for item in several)
        case "words":
            words = (word.strip() for item in several for word in text(name, item).split(","))
            return tuple(dict.fromkeys(filter(None, words)))
        case "contrasts":
            return _contrasts(several)
        case "count" if value == "auto":
            return value
        case "number" | "count":
            return _number(name, value)
        case "switch" | "method" if str(value).lower() in _SWITCHES:
            return _SWITCHES[str(value).lower()]
        case "switch":
            raise InputError(f"{name} must be true or false, not {value!r}.")
    return text(name, value)


def plain(name: str, value: Any, folder: Path | None) -> Any:
    """The reverse of `convert`, with paths relative to `folder` if there is one."""
    if isinstance(value, tuple):
        return [plain(name, item, folder) for item in value]
    if folder and is_path(name, value) and Path(value).anchor == folder.anchor:
        relative = Path(os.path.relpath(value, folder)).as_posix()
        return f"./{relative}" if KINDS[name] == "sets" and "/" not in relative else relative
    if KINDS[name] == "contrasts" and all(label == contrast for label, contrast in value.items()):
        return list(value)
    return value


def is_path(name: str, value: Any) -> bool:
    return KINDS[name] in ("path", "paths", "sets") and Path(value).is_absolute()


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        remedy = "give one value, in quotes" if isinstance(value, list | dict) else "put it in quotes"
        raise InputError(f"{name} must be text, but was read as {value!r}; {remedy}.")
    return value


def absolute(path: str, folder: Path) -> str:
    if not path or "://" in path:
        raise InputError(f"{path!r} is not a path on this machine; give the name of a file or folder.")
    # A link keeps its name, which may be a sample's. Path.expanduser raises on an unknown user.
    return os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111


def _name_or_path(item: str, folder: Path) -> str:
    is_name = re.fullmatch(r"[\w-]+", item) and not (folder / item).is_file()
    return item if is_name else absolute(item, folder)


def _number(name: str, value: Any) -> float:
    try:
        if isfinite(number := float(str(value))):
            return int(number) if number.is_integer() else number
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, such as 10 or 0.05, not {value!r}.")


def _contrasts(items: list | tuple) -> dict[str, Any]:
    """Each item is a contrast, a list of them for an F-test, or a mapping from names to either."""
    named = {}
    for item in items:
        has_names = isinstance(item, Mapping) and not _are_weights(item)
        for label, value in item.items() if has_names else [("", item)]:
            contrast = list(map(_contrast, value)) if isinstance(value, list) else _contrast(value)
            label = text("A contrast's name", label) or in_text(contrast)
            if label in named:
                raise InputError(
                    f"The contrast {label!r} is given twice; give each once, under its own name."
                )
            named[label] = contrast
    return named


def _contrast(value: Any) -> str | dict[str, float]:
    """Text, or a weight for each of some columns of the design."""
    if not isinstance(value, Mapping):
        return text("A contrast", value)
    return {
        text("A column", name): _number(f"The weight of {name}", weight) for name, weight in value.items()
    }


def _are_weights(item: Mapping) -> bool:
    return all(re.fullmatch(r"[-+]?[\d.]+", str(value)) for value in item.values())


def in_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{weight:+g} {name}" for name, weight in value.items())
    return ", ".join(map(in_text, value)) if isinstance(value, list) else str(value)
