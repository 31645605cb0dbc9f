"""What one analysis was told. Nothing here loads the statistics until a default is asked for."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import voomkit as vk
from voomkit.errors import InputError, listing, require_choice
from voomkit.report.settings.keys import KINDS, MODEL, READING, convert, in_text, is_path, plain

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
}


@dataclass(frozen=True)
class Settings:
    """Paths are absolute. `contrasts` maps each name to a contrast, or to a list of them for an F-test.

    `reading` and `model` hold the keywords that were given for `read_counts` and `analyze`.
    """

    title: str = "Differential expression report"
    dataset: str | None = None
    counts: tuple[str, ...] = ()
    design: str | None = None
    design_matrix: str | None = None
    contrasts: Any = None
    fdr: float = 0.05
    exclude: tuple[str, ...] = ()
    gene_sets: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    genes: tuple[str, ...] = ()
    anndata: bool = False
    reading: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any], folder: Path) -> Self:
        """Check and convert what the user gave. Relative paths start from `folder`."""
        for name in given:
            require_choice("key", name, KINDS)
        values = {name: convert(name, value, folder) for name, value in given.items() if value is not None}
        if dataset := values.get("dataset"):
            require_choice("dataset", dataset, DATASETS)
            if clash := [name for name in ("counts", *READING) if values.get(name)]:
                raise InputError(
                    f"The dataset {dataset!r} is complete, so {listing(clash)} cannot go with it."
                )
            title, design, *contrasts = DATASETS[dataset]
            usual = {"design": design, "contrasts": dict(zip(contrasts, contrasts))}
            if dataset == "seqc":  # its replicates are technical, on purpose
                values.setdefault("separate_libraries", True)
            values = {"title": title} | ({} if "design_matrix" in values else usual) | values
        if values.get("values", "counts") != "counts":
            values["method"] = "trend"  # as the library has it, so that the record is true
        reading, model = (
            {name: values.pop(name) for name in keys if name in values} for keys in (READING, MODEL)
        )
        return cls(**values, reading=reading, model=model)

    def __post_init__(self) -> None:
        if not self.dataset and not self.counts:
            raise InputError("Give the counts to analyse, or try an example with --dataset airway.")
        if self.design and self.design_matrix:
            raise InputError("Give the design as a formula or as design_matrix, not both.")
        if not self.design and not self.design_matrix:
            raise InputError('Give a design of sample sheet columns, such as --design "~ batch + group".')
        if not self.contrasts:
            raise InputError('Give a comparison, such as --contrast "group[treated] - group[control]".')
        if not 0 < self.fdr < 1:
            raise InputError(f"fdr must be between 0 and 1, not {self.fdr:g}; write 5% as 0.05.")
        for ending in self.figures:
            require_choice("figure format", ending, ("pdf", "svg", "png"))
        if self.anndata and not find_spec("anndata"):
            raise InputError("results.h5ad needs the package anndata; install it with `pip install anndata`.")

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `analyze`."""
        return self.model | {"gene_sets": list(self.gene_sets) or None}

    @property
    def paths(self) -> list[Path]:
        """The files, folders and patterns that the settings name."""
        items = [(name, item) for name, value in self.as_mapping().items() for item in _several(value)]
        return [Path(item) for name, item in items if is_path(name, item)]

    def as_mapping(self, folder: Path | None = None, in_full: bool = False) -> dict[str, Any]:
        """Plain values, with paths from `folder`. `in_full` spells out the library's defaults."""
        values = (defaults() if in_full else {}) | vars(self) | self.reading | self.model
        return {
            name: plain(name, values[name], folder)
            for name in KINDS
            if values.get(name) not in (None, ()) and not (self.dataset and name in READING)
        }

    def shown(self) -> dict[str, str]:
        """Every setting in words, without the folders, which are no business of a reader's."""
        values = self.as_mapping(in_full=True) | {"contrasts": list(self.contrasts.values())}
        words = {name: [_word(name, item) for item in _several(value)] for name, value in values.items()}
        if len(self.counts) > 1:
            words["counts"] = [f"{len(self.counts)} files"]
        return {name: "; ".join(items) for name, items in words.items()}


def defaults() -> dict[str, Any]:
    """What each key is when it is not given."""
    signatures = [inspect.signature(taker).parameters for taker in (vk.read_counts, vk.Options, Settings)]
    return {name: keys[name].default for keys in signatures for name in keys if name in KINDS}


def _several(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _word(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return Path(value).name if is_path(name, value) else in_text(value)
