"""Everything that one analysis can be told. Each field is a flag, a key of analysis.yaml and a parameter."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from pathlib import Path
from typing import Any, Self

from voomkit.analysis.options import Options
from voomkit.errors import InputError, listing, require_choice
from voomkit.reading.sources import as_path

BUNDLED_SETS = "human-go"

# name: (title, design, contrast)
DATASETS = {
    "airway": ("Dexamethasone in airway smooth muscle cells", "~ cell + dex", "dex[trt] - dex[untrt]"),
    "pasilla": (
        "Pasilla knock-down in fly cells",
        "~ type + condition",
        "condition[treated] - condition[untreated]",
    ),
    "nigerian": ("Men and women in Nigerian cell lines", "~ sex", "sex[male] - sex[female]"),
    "drosophila": ("Development of the fly embryo", "~ poly(hours, 2)", "poly(hours, 2)"),
    "smchd1": ("Loss of Smchd1 in mouse lymphoma", "~ genotype", "genotype[mutant] - genotype[WT]"),
    "bottomly": ("Striatum of two mouse strains", "~ batch + strain", "strain[DBA/2J] - strain[C57BL/6J]"),
    "seqc": ("The two SEQC reference RNAs", "~ rna", "rna[A] - rna[B]"),
    "encode": ("Three ENCODE cell lines", "~ cell", "cell"),
}
_READING = ("samples", "tx2gene", "annotation", "sum_duplicates", "assume_counts", "strand", "decimal")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _key(kind: str, default: Any, metavar: str, description: str) -> Any:
    return field(default=default, metadata={"kind": kind, "metavar": metavar, "help": description})


@dataclass(frozen=True)
class Settings:
    """Paths are absolute. `contrasts` maps each name to a contrast, or to a list of them for an F-test."""

    title: str = _key("text", "Differential expression report", "TEXT", "the heading of the report")
    dataset: str | None = _key("text", None, "NAME", f"an example in place of counts: {', '.join(DATASETS)}")
    counts: tuple[str, ...] = _key(
        "paths", (), "COUNTS", "a table of counts, a folder, or a file for each sample"
    )
    samples: str | None = _key("path", None, "FILE", "the sample sheet, one row for each sample")
    design: str = _key("text", "", "FORMULA", 'sample columns to model, such as "~ batch + group"')
    contrasts: Any = _key(
        "contrasts", None, "[NAME=]TEXT", 'a comparison, such as "group[b] - group[a]"; repeatable'
    )
    fdr: float = _key("number", 0.05, "X", "the false discovery rate at which genes are counted")
    exclude: tuple[str, ...] = _key("texts", (), "SAMPLE", "leave a sample out; repeatable")
    annotation: str | None = _key("path", None, "FILE", "a table of gene ids with symbols or other columns")
    gene_sets: str | None = _key("path", None, "FILE", f"a GMT file, or {BUNDLED_SETS}, to test by CAMERA")
    tx2gene: str | None = _key("path", None, "FILE", "each transcript's gene, for salmon and kallisto")
    sum_duplicates: bool = _key("switch", False, "", "add up rows that share a gene id")
    assume_counts: bool = _key("switch", False, "", "accept values that look like TPM, CPM or logs")
    strand: str | None = _key("text", None, "WHICH", "STAR's column: unstranded, forward or reverse")
    decimal: str | None = _key("text", None, "MARK", "the decimal mark, where 1,234 could be read both ways")
    method: str = _key("text", "voom", "NAME", "voom or trend")
    sample_weights: bool | str = _key("method", False, "NAME", "weigh down noisy samples: reml or genebygene")
    var_group: str | None = _key("text", None, "COLUMN", "share sample weights by a column or a formula")
    prior_n: float | None = _key("number", None, "N", "genes' worth of prior that pulls sample weights to 1")
    block: str | None = _key("text", None, "COLUMN", "subjects measured repeatedly, as a random effect")
    robust: bool = _key("switch", False, "", "protect the variance prior from very variable genes")
    lfc: float = _key("number", 0, "X", "test for a log2 fold change beyond this (TREAT)")
    filter: bool = _key("switch", True, "", "leave out genes with few reads")
    min_count: float = _key("number", 10, "N", "the reads that the filter asks for")
    norm: str = _key("text", "TMM", "NAME", "library size factors: TMM, upperquartile, RLE or none")
    normalize: str | None = _key("text", None, "NAME", "also normalise the log-CPM: quantile or cyclicloess")
    span: float | None = _key("number", None, "X", "the LOWESS span of the voom trend")

    @classmethod
    def of(cls, given: Mapping[str, Any], folder: Path) -> Self:
        """Check and convert what the user gave. Relative paths start from `folder`."""
        for name in given:
            require_choice("key", name, KINDS)
        values = {name: _convert(name, value, folder) for name, value in given.items() if value is not None}
        if dataset := values.get("dataset"):
            require_choice("dataset", dataset, DATASETS)
            if clash := [name for name in ("counts", *_READING) if values.get(name)]:
                raise InputError(
                    f"The dataset {dataset!r} is complete, so {listing(clash)} cannot go with it."
                )
            title, design, contrast = DATASETS[dataset]
            values = {"title": title, "design": design, "contrasts": {contrast: contrast}} | values
        return cls(**values)

    def __post_init__(self) -> None:
        if not self.dataset and not self.counts:
            raise InputError("Give the counts to analyse, or try an example with --dataset airway.")
        if not self.design:
            raise InputError('Give a design of sample sheet columns, such as --design "~ batch + group".')
        if not self.contrasts:
            raise InputError('Give a comparison, such as --contrast "group[treated] - group[control]".')
        if not 0 < self.fdr < 1:
            raise InputError(f"fdr must be between 0 and 1, not {self.fdr:g}; write 5% as 0.05.")
        Options(**self.options)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `analyze`, but for the gene sets, which have yet to be read."""
        return {key.name: getattr(self, key.name) for key in fields(Options) if key.name != "gene_sets"}

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `read_counts`."""
        return {name: getattr(self, name) for name in _READING}

    def as_mapping(self, folder: Path | None = None) -> dict[str, Any]:
        """Plain values, defaults included so that a later default changes nothing. Paths start from `folder`."""
        mapping = {}
        for name, kind in KINDS.items():
            value = getattr(self, name)
            if value is None or value == () or (self.dataset and name in _READING):
                continue
            if kind == "paths":
                value = [_relative(path, folder) for path in value]
            elif kind == "path" and value != BUNDLED_SETS:
                value = _relative(value, folder)
            elif kind == "contrasts" and all(label == text for label, text in value.items()):
                value = list(value)
            mapping[name] = list(value) if isinstance(value, tuple) else value
        return mapping


KINDS = {key.name: key.metadata["kind"] for key in fields(Settings)}


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        remedy = "give one value, in quotes" if isinstance(value, list | dict) else "put it in quotes"
        raise InputError(f"{name} must be text, but was read as {value!r}; {remedy}.")
    return value


def absolute(path: str, folder: Path) -> str:
    return os.path.normpath(folder / as_path(path))  # a link keeps its name, which may be a sample's


def _relative(path: str, folder: Path | None) -> str:
    if folder is None or Path(path).anchor != folder.anchor:
        return path
    return Path(os.path.relpath(path, folder)).as_posix()


def _convert(name: str, value: Any, folder: Path) -> Any:
    several = value if isinstance(value, list | tuple) else [value]
    match KINDS[name]:
        case "path" if (name, value) != ("gene_sets", BUNDLED_SETS):
            return absolute(text(name, value), folder)
        case "paths":
            return tuple(absolute(text(name, path), folder) for path in several)
        case "texts":
            return tuple(text(name, item) for item in several)
        case "contrasts":
            return _contrasts(several)
        case "number":
            return _number(name, value)
        case "switch" | "method" if str(value).lower() in _SWITCHES:
            return _SWITCHES[str(value).lower()]
        case "switch":
            raise InputError(f"{name} must be true or false, not {value!r}.")
    return text(name, value)


def _number(name: str, value: Any) -> float:
    try:
        if isfinite(number := float(str(value))):
            return int(number) if number.is_integer() else number
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, such as 10 or 0.05, not {value!r}.")


def _contrasts(items: list | tuple) -> dict[str, str | list[str]]:
    """Each item is a contrast, a list of them for an F-test, or a mapping from names to either."""
    named: dict[str, str | list[str]] = {}
    for item in items:
        for label, value in item.items() if isinstance(item, Mapping) else [("", item)]:
            if isinstance(value, list):
                contrast: str | list[str] = [text("A contrast", part) for part in value]
            else:
                contrast = text("A contrast", value)
            label = text("A contrast's name", label) or (
                contrast if isinstance(contrast, str) else ", ".join(contrast)
            )
            if label in named:
                raise InputError(
                    f"The contrast {label!r} is given twice; give each once, under its own name."
                )
            named[label] = contrast
    return named
