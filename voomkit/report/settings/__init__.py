"""What one analysis was told. Each field is a flag, a key of analysis.yaml and a parameter of the notebook."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from zlib import crc32

from voomkit.errors import InputError, listing, option, require_choice, several
from voomkit.options import Declared, Options, Reading, declared
from voomkit.report.settings.values import convert, in_text, is_path, plain

# name: (title, design, contrasts...)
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
    "mammary": (
        "Lactation in mouse mammary cells",
        "~ cell * stage",
        "cell[basal]:stage[lactate] - cell[basal]:stage[pregnant]",
        "cell[luminal]:stage[lactate] - cell[luminal]:stage[pregnant]",
    ),
    "muscle": (
        "Exercise in human muscle",
        "~ subject + time",
        "time[post] - time[basal]",
        "time[rec] - time[basal]",
    ),
}


@dataclass(frozen=True)
class Study(Declared):
    """What to analyse. `contrasts` maps each name to a contrast, or to a list of them for an F-test."""

    title: str = declared("Differential expression report", "text", "TEXT", "the heading of the report")
    dataset: str | None = declared(
        None, "text", "NAME", "an example in place of counts, such as airway or muscle", tuple(DATASETS)
    )
    counts: tuple = declared((), "paths", "COUNTS", "a table of counts, a folder, or a file for each sample")
    compare: tuple = declared((), "texts", "WORDS", 'the groups to compare, such as "drug vs vehicle"')
    adjust: tuple = declared((), "texts", "COLUMN", 'with "compare", a column to allow for, such as a batch')
    subject: str | None = declared(
        None, "text", "COLUMN", 'with "compare", the person, animal or culture that each sample came from'
    )
    design: str | None = declared(
        None,
        "text",
        "FORMULA",
        'in place of "compare", the sample columns to model, such as "~ batch + group"',
    )
    design_matrix: str | None = declared(
        None, "path", "FILE", "in place of a formula, a table with a row for each sample"
    )
    contrasts: Any = declared(
        None, "contrasts", "[NAME=]TEXT", 'with "design", a comparison such as "group[b] - group[a]"'
    )
    subset: tuple = declared(
        (), "texts", "CONDITION", 'keep the samples with "tissue=liver", "tissue=liver,lung" or "day!=0"'
    )
    by: str | None = declared(None, "text", "COLUMN", "run one analysis for each group in this column")


@dataclass(frozen=True)
class Output(Declared):
    """What to write besides the usual files."""

    show_columns: tuple = declared(
        (), "words", "COLUMNS", "sample columns to show in the output, though the analysis does not use them"
    )
    patterns: bool | int = declared(
        False, "method", "N", "cluster the hits by expression profile, into N patterns if N is given"
    )
    compare_with: str | None = declared(
        None,
        "path",
        "FILE",
        "earlier results from DESeq2, edgeR, limma or voomkit, to plot against the first comparison",
    )
    anndata: bool = declared(False, "switch", "", "also write results.h5ad, which needs the package anndata")


@dataclass(frozen=True)
class Figures(Declared):
    """Figures for a paper. Any of these options asks for them."""

    figures: tuple = declared((), "words", "FORMATS", "draw figures for a paper: pdf, svg, png or tiff")
    genes: tuple = declared((), "words", "GENES", "symbols or ids to label and draw")
    width_mm: float | None = declared(None, "number", "MM", "the width of each figure")
    height_mm: float | None = declared(None, "number", "MM", "the height of each figure")
    font_size: float | None = declared(None, "number", "POINTS", "the size of the text")
    colors: tuple = declared((), "words", "GROUP=COLOUR", 'colours, such as "control=grey,drug=#d55e00"')
    order: tuple = declared((), "words", "GROUPS", "the order of the groups")
    x_limits: tuple = declared((), "range", "LOW,HIGH", "the volcano's range of log2 fold change")
    y_limits: tuple = declared((), "range", "LOW,HIGH", "the volcano's range of -log10 p")
    volcano_lfc: float = declared(0, "number", "X", "mark this log2 fold change on the volcano and MD plot")
    shrunk: bool = declared(False, "switch", "", "draw shrunken fold changes on the volcano and MD plot")


SECTIONS = {
    "what to analyse": Study,
    "reading the files": Reading,
    "the model": Options,
    "more output": Output,
    "figures for a paper": Figures,
}
DECLARED = {key.name: key for section in SECTIONS.values() for key in fields(section)}
OF_FILES = tuple(key.name for key in fields(Reading) if key.name != "exclude")
WORDS = ("compare", "adjust", "subject")


@dataclass(frozen=True)
class Settings(Study, Reading, Options, Output, Figures):
    """Paths are absolute.

    `translation` holds a checksum of the formula that the words were found to mean, and one of the words. When
    the settings are read back, it shows whether somebody has edited either.
    """

    translation: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any], folder: Path) -> Self:
        """Check and convert what the user gave. Relative paths start from `folder`."""
        for name in given:
            require_choice("key", name, [*DECLARED, "translation"])
        values = {
            name: convert(DECLARED[name], value, folder)
            for name, value in given.items()
            if value is not None and name in DECLARED
        }
        translation = str(given.get("translation"))
        for meaning in (["design", "contrasts"], ["design", "contrasts", "block"]):
            if values.get("compare") and translation.startswith(_checksum(map(values.get, meaning))):
                values = {name: value for name, value in values.items() if name not in meaning}
        if values.get("compare") and (values.get("design") or values.get("contrasts")):
            raise InputError(
                "The comparison is given in words, and also by a formula that was written or edited by hand. To "
                "follow the words, remove design and contrasts. To follow the formula, remove compare, adjust "
                "and subject."
            )
        if dataset := values.get("dataset"):
            require_choice("dataset", dataset, DATASETS)
            if clash := [name for name in ("counts", *OF_FILES) if values.get(name)]:
                raise InputError(f"The dataset has its own files, so {listing(clash)} cannot go with it.")
            title, design, *contrasts = DATASETS[dataset]
            usual = {"design": design, "contrasts": dict(zip(contrasts, contrasts))}
            has_own = any(values.get(name) for name in ("design_matrix", *WORDS))
            values = {"title": title} | ({} if has_own else usual) | values
        if values.get("values", "counts") != "counts":
            values["method"] = "trend"  # analyze always uses this for such values, so the record must say so
        return cls(**values)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.dataset and not self.counts:
            raise InputError(f"Give the counts to analyse, or try {option('dataset', 'airway')}.")
        if self.design_matrix and (self.design or self.compare):
            raise InputError("Give the design in words or as a formula, or else as design_matrix, not both.")
        if not self.compare and (self.design or self.design_matrix or self.contrasts):
            self._require_formula()
        for ending in self.figures:
            require_choice("figure format", ending, ("pdf", "svg", "png", "tiff"))
        if unpaired := [item for item in self.colors if "=" not in item]:
            raise InputError(f"{listing(unpaired)} names no group; write each colour like control=grey.")
        if self.anndata and not find_spec("anndata"):
            raise InputError("results.h5ad needs the package anndata; install it with `pip install anndata`.")

    def _require_formula(self) -> None:
        if self.adjust or self.subject:
            raise InputError(
                "adjust and subject go with compare, which gives a comparison in words. With a formula, add "
                "their columns to the design, or give the subject as block."
            )
        if not self.design and not self.design_matrix:
            raise InputError(f"Give a design, such as {option('design', '~ batch + group')}.")
        if not self.contrasts:
            raise InputError(f"Give a comparison, such as {option('contrasts', 'group[b] - group[a]')}.")

    def section(self, section: type[Declared]) -> dict[str, Any]:
        """The options of one section that differ from their defaults, as keywords."""
        values = {key.name: getattr(self, key.name) for key in fields(section)}
        changed = {name: value for name, value in values.items() if value not in (DECLARED[name].default, ())}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in changed.items()}

    @property
    def options(self) -> dict[str, Any]:
        """The options of `analyze`."""
        return self.section(Options)

    @property
    def paths(self) -> list[Path]:
        """The files, folders and patterns that the settings name."""
        items = [(key, item) for name, key in DECLARED.items() for item in several(getattr(self, name))]
        return [Path(item) for key, item in items if is_path(key, item)]

    def of_level(self, condition: str) -> Self:
        """The settings for one level of `by`."""
        return replace(self, title=f"{self.title} ({condition})", subset=(*self.subset, condition), by=None)

    def translated(self, words: Any) -> Self:
        """With the formula, contrasts and block of the `Translation` that `analyze` made, if it made one."""
        if words is None:
            return self
        meaning = {"design": words.formula, "contrasts": words.contrasts}
        meaning |= {"block": words.block} if words.block and self.subject else {}
        return replace(self, **meaning, translation=f"{_checksum(meaning.values())} {_of_words(vars(self))}")

    def as_mapping(self, folder: Path | None = None, in_full: bool = False) -> dict[str, Any]:
        """Plain values, with paths from `folder`. `in_full` spells out the defaults."""
        mapping = {
            name: plain(key, value, folder)
            for name, key in DECLARED.items()
            if (value := getattr(self, name)) not in (None, ()) and (in_full or value != key.default)
            if not (self.dataset and name in OF_FILES)
        }
        return mapping | ({"translation": self.translation} if self.translation else {})

    def shown(self) -> dict[str, str]:
        """Every setting as text for the page. Files are named without their folders, which are private."""
        values = self.as_mapping(in_full=True) | {"contrasts": list(self.contrasts.values())}
        values.pop("translation", None)
        if len(self.counts) > 1:
            values["counts"] = f"{len(self.counts)} files"
        return {name: "; ".join(_word(name, item) for item in several(each)) for name, each in values.items()}


def require_current_formula(stored: Mapping[str, Any]) -> None:
    """A flag may change half of a stored formula only if the other half still says what the words say."""
    if str(stored.get("translation")).split()[1:] not in ([], [_of_words(stored)]):
        raise InputError(
            "Its words were edited, so its design and contrasts are out of date. Run it as it is into another "
            "folder, whose analysis.yaml then has the formula to change."
        )


def _of_words(values: Mapping[str, Any]) -> str:
    return _checksum(convert(DECLARED[name], values.get(name) or "", Path()) for name in WORDS)


def _checksum(values: Any) -> str:
    return f"crc-{crc32(json.dumps(list(values)).encode()):08x}"


def _word(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return Path(value).name if is_path(DECLARED[name], value) else in_text(value)
