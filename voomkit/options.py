"""The options of reading and of the analysis. Each is declared here once, with its help.

The library's keywords, the command's flags, the keys of analysis.yaml and the manual's table all come from
these declarations. Nothing slow is imported, so that the command starts at once.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from voomkit.errors import InputError, option, require_choice, require_number, require_whole

LIBRARIES = ("full-length", "three-prime")
STRANDS = ("unstranded", "forward", "reverse")  # STAR's columns 2, 3 and 4
VARIANCES = ("auto", "pooled", "contrast")
WEIGHT_METHODS = ("reml", "genebygene")


def declared(default: Any, kind: str, metavar: str, help: str, choices: tuple = ()) -> Any:
    """A field that is also a flag and a key. `kind` says how text is converted to its value."""
    return field(
        default=default, metadata={"kind": kind, "metavar": metavar, "help": help, "choices": choices}
    )


@dataclass(frozen=True)
class Declared:
    """Options that check their values against their declarations."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value, kind = getattr(self, each.name), each.metadata.get("kind")
            if value is each.default:
                continue
            if choices := (False, True) if kind == "switch" else each.metadata.get("choices"):
                require_choice(each.name, value, choices)
            elif kind == "number":
                require_number(each.name, value, 0)

    @classmethod
    def of_keywords(cls, keywords: dict[str, Any]) -> Self:
        for name in keywords:
            require_choice("option", name, (each.name for each in fields(cls)))
        return cls(**keywords)

    def __init_subclass__(cls) -> None:
        """List the options in the docstring, where `help` shows them."""
        declarations = {name: getattr(value, "metadata", {}) for name, value in vars(cls).items()}
        lines = [f"    {name}: {each['help']}." for name, each in declarations.items() if "help" in each]
        cls.__doc__ = "\n".join([cls.__doc__ or "", "", *lines])


@dataclass(frozen=True)
class Reading(Declared):
    """Each is a keyword of `read_counts`."""

    samples: Any = declared(None, "path", "FILE", "the sample sheet, with one row for each sample")
    annotation: Any = declared(
        None, "path", "FILE", "gene symbols and other columns, as a table, GTF or GFF3"
    )
    tx2gene: Any = declared(None, "path", "FILE", "the gene of each transcript, for salmon and kallisto")
    exclude: Any = declared((), "texts", "SAMPLE", "samples to leave out")
    sum_by: Any = declared(None, "texts", "COLUMN", "add up the runs or cells that share this column")
    min_cells: int = declared(10, "number", "N", "leave out pseudobulk samples with fewer cells than this")
    sum_duplicates: bool = declared(False, "switch", "", "add up rows that share a gene id")
    assume_counts: bool = declared(
        False,
        "switch",
        "",
        'the values are raw counts, though they look like TPM or logs; for real TPM, use "values"',
    )
    strand: str | None = declared(
        None, "text", "WHICH", "STAR's column: unstranded, forward or reverse", STRANDS
    )
    decimal: str | None = declared(None, "text", "MARK", "the decimal mark, if 1,234 could be read both ways")


@dataclass(frozen=True)
class Options(Declared):
    """Each is a keyword of `analyze`."""

    method: str = declared(
        "voom",
        "text",
        "NAME",
        '"voom", or "trend" for limma-trend, which suits libraries of similar depth',
        ("voom", "trend"),
    )
    sample_weights: bool | str = declared(
        False,
        "method",
        "NAME",
        'give noisy samples less weight; the method is "reml" unless you name "genebygene"',
        (False, True, *WEIGHT_METHODS),
    )
    var_group: str | None = declared(
        None, "text", "COLUMN", "give samples one weight for each group in this column, or by a formula"
    )
    prior_n: float | None = declared(
        None, "number", "N", "higher values keep the sample weights closer to equal; in genes"
    )
    block: str | None = declared(
        None,
        "text",
        "COLUMN",
        'with "design", the subject of each sample, as a random effect; with "compare", use "subject"',
    )
    robust: bool = declared(
        False, "switch", "", "keep very variable genes from distorting the others' variances"
    )
    lfc: float = declared(0, "number", "X", "test for a log2 fold change beyond this (TREAT)")
    filter: bool = declared(True, "switch", "", "leave out genes with few reads")
    min_count: float = declared(
        10, "number", "N", "the reads that a gene needs in as many samples as the smallest group has"
    )
    norm: str = declared(
        "TMM",
        "text",
        "NAME",
        'how library sizes are scaled: "TMM", "upperquartile", "RLE" or "none"',
        ("TMM", "upperquartile", "RLE", "none"),
    )
    normalize: str | None = declared(
        None,
        "text",
        "NAME",
        'seldom needed: after "norm", make the samples\' distributions alike by "quantile" or "cyclicloess"',
        ("quantile", "cyclicloess"),
    )
    span: float | None = declared(None, "number", "X", "the smoothness of voom's trend, as a LOWESS span")
    gene_sets: Any = declared(
        None,
        "sets",
        "SETS",
        "a name such as human-hallmark, a GMT or GAF file, or a table of genes and terms",
    )
    variance: str = declared(
        "auto",
        "text",
        "NAME",
        '"pooled" for limma\'s test, "contrast" for the stricter test, or "auto" to choose by the design',
        VARIANCES,
    )
    hidden_factors: int | str = declared(
        0, "count", "K", 'allow for this many unrecorded batch effects; "auto" chooses the number'
    )
    values: str = declared(
        "counts",
        "text",
        "KIND",
        'what the table holds: "counts", "log2", or "tpm" (also for FPKM and CPM)',
        ("counts", "log2", "tpm"),
    )
    recompute_lib_sizes: bool = declared(
        False, "switch", "", "take library sizes from the genes that pass the filter"
    )
    library: str | None = declared(
        None,
        "text",
        "KIND",
        '"full-length" corrects salmon, kallisto and RSEM counts for gene length; "three-prime" does not',
        LIBRARIES,
    )
    separate_libraries: bool = declared(
        False, "switch", "", "the columns are separate samples, though they look like runs or cells"
    )
    recentre: bool = declared(True, "switch", "", "correct the normalisation when many genes change one way")
    control_genes: Any = declared(
        None, "words", "GENES", "normalise by these spike-ins or housekeeping genes: names, ERCC-*, or a file"
    )
    fdr: float = declared(0.05, "number", "X", "the false discovery rate at which genes count as hits")
    min_set_size: int | None = declared(
        None, "number", "N", "leave out smaller gene sets; by default 10 for a table of terms"
    )
    max_set_size: int | None = declared(
        None, "number", "N", "leave out larger gene sets; by default 500 for a table of terms"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden_factors != "auto":
            require_whole('hidden_factors, unless it is "auto",', self.hidden_factors, 0)
        if not 0 < self.fdr < 1:
            raise InputError(f"fdr must be between 0 and 1, not {self.fdr:g}; write 5% as 0.05.")
        has_counts = self.values == "counts"
        # An option that would be ignored is refused.
        for name, applies, scope in [
            ("prior_n", self.weight_method, f"sample weights, which {option('sample_weights')} turns on"),
            ("recompute_lib_sizes", has_counts, "counts"),
            ("min_count", has_counts, "counts"),
            ("norm", self.values != "log2" or self.norm == "none", "counts and TPM, not to logs"),
            ("span", has_counts and self.method == "voom", "the voom method"),
            ("control_genes", self.norm != "none" and not self.normalize, "normalisation by factors"),
        ]:
            value, default = getattr(self, name), getattr(Options, name)
            if not applies and (value is not None if default is None else value != default):
                raise InputError(f"The option {name} applies only to {scope}; leave it out.")

    @property
    def weight_method(self) -> str | None:
        """How sample weights are estimated, if they are."""
        if isinstance(self.sample_weights, str):
            return self.sample_weights
        return "reml" if self.sample_weights or self.var_group is not None else None
