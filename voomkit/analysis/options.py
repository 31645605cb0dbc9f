"""The choices that `analyze` offers."""

from dataclasses import dataclass

from voomkit.errors import InputError, require_choice, require_number, require_whole
from voomkit.method.gene_sets.collections import GeneSets
from voomkit.method.steps.norm_factors import NORM_METHODS
from voomkit.method.steps.normalize import NORMALIZE_METHODS
from voomkit.method.steps.sample_weights import WEIGHT_METHODS
from voomkit.method.stricter.variance import VARIANCES


@dataclass(frozen=True)
class Options:
    """Each is a keyword of `analyze`.

    method: "voom", or "trend" for log-CPM with a prior variance that follows expression.
    sample_weights: weigh down noisy samples; True means "reml", the other method is "genebygene".
    var_group: the sample column, or a formula, by which samples share a weight. It turns sample weights on.
    prior_n: how many genes' worth of prior pulls the sample weights to 1.
    block: the sample column of subjects measured repeatedly, as a random effect.
    robust: keep very variable genes from loosening the prior, and from being shrunk.
    lfc: above 0, t-contrasts test for a log2 fold change beyond it (TREAT).
    filter, min_count: leave out genes without about `min_count` reads in a group's worth of samples.
    norm: the library size factors, "TMM", "upperquartile", "RLE" or "none".
    normalize: "quantile" or "cyclicloess", on the log-CPM.
    span: the LOWESS span of the voom trend.
    gene_sets: "human-go", "mouse-go", "mouse-reactome", "fly-go", a GMT file, a mapping from a name to its
        genes, or a list of those.
    variance: "auto" adds a stricter test where limma's would break the FDR; "pooled" never does, and
        "contrast" always. See `choose_variance`.
    hidden_factors: how many unrecorded sources of variation to estimate and allow for, or "auto".
    values: "counts"; or "log2" or "tpm" (any unit that is not a log), which go through the method "trend".
    recompute_lib_sizes: add up the library sizes again after filtering.
    library: "full-length" or "three-prime": whether a quantifier's counts are corrected for length.
    separate_libraries: the columns are separate samples, though they differ by little more than counting noise.
    """

    method: str = "voom"
    sample_weights: bool | str = False
    var_group: str | None = None
    prior_n: float | None = None
    block: str | None = None
    robust: bool = False
    lfc: float = 0
    filter: bool = True
    min_count: float = 10
    norm: str = "TMM"
    normalize: str | None = None
    span: float | None = None
    gene_sets: GeneSets | None = None
    variance: str = "auto"
    hidden_factors: int | str = 0
    values: str = "counts"
    recompute_lib_sizes: bool = False
    library: str | None = None
    separate_libraries: bool = False

    def __post_init__(self) -> None:
        require_choice("method", self.method, ("voom", "trend"))
        require_choice("sample_weights", self.sample_weights, (False, True, *WEIGHT_METHODS))
        require_choice("variance", self.variance, VARIANCES)
        require_choice("values", self.values, ("counts", "log2", "tpm"))
        require_choice("library", self.library, (None, "full-length", "three-prime"))
        if self.hidden_factors != "auto":
            require_whole('hidden_factors, unless it is "auto",', self.hidden_factors, 0)
        require_choice("norm", self.norm, NORM_METHODS)
        require_choice("normalize", self.normalize, (None, *NORMALIZE_METHODS))
        for name in ("robust", "filter", "recompute_lib_sizes", "separate_libraries"):
            require_choice(name, getattr(self, name), (False, True))
        for name in ("lfc", "min_count", "prior_n", "span"):
            if getattr(self, name) is not None or name in ("lfc", "min_count"):
                require_number(name, getattr(self, name), 0)
        if self.prior_n is not None and not self.weight_method:
            raise InputError("prior_n is an option of the sample weights; turn those on, or leave it out.")
        if self.values != "counts" and self.recompute_lib_sizes:
            raise InputError("Only counts have library sizes; leave recompute_lib_sizes out.")
        if self.values == "log2" and self.norm not in ("TMM", "none"):
            raise InputError("norm does not apply to logs; use normalize, or leave it out.")
        if self.span is not None and (self.method != "voom" or self.values != "counts"):
            raise InputError("span is an option of the voom method; use that, or leave it out.")

    @property
    def weight_method(self) -> str | None:
        """How sample weights are estimated, if they are."""
        if isinstance(self.sample_weights, str):
            return self.sample_weights
        return "reml" if self.sample_weights or self.var_group is not None else None
