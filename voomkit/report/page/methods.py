"""A methods paragraph, written from what ran."""

import platform
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from voomkit import Contrast, __version__
from voomkit.datasets.sets import NAMED
from voomkit.errors import in_words
from voomkit.method.steps.sample_weights import default_prior_n
from voomkit.method.stricter.variance import HEAVY_TAIL, OwnVariance
from voomkit.report.run import Run
from voomkit.report.templates import asset

_NORMS = {
    "TMM": "the trimmed mean of M-values (TMM; Robinson and Oshlack 2010)",
    "upperquartile": "the upper quartile (Bullard et al. 2010)",
    "RLE": "the median ratio (RLE; Anders and Huber 2010)",
}
_CREDITS = {
    "airway": "Himes et al. 2014",
    "pasilla": "Brooks et al. 2011",
    "nigerian": "Pickrell et al. 2010",
    "drosophila": "Graveley et al. 2011",
    "smchd1": "Liu et al. 2015",
    "bottomly": "Bottomly et al. 2011",
    "seqc": "Rapaport et al. 2013",
    "encode": "Rapaport et al. 2013",
    "mammary": "Fu et al. 2015",
    "muscle": "Pillon et al. 2022",
}
_VALUES = {
    "counts": "Counts",
    "log2": "Normalised log2 expression values",
    "tpm": "Normalised expression values",
}
_NORMALISATIONS = {
    "quantile": "quantile normalisation (Bolstad et al. 2003)",
    "cyclicloess": "cyclic loess normalisation (Ballman et al. 2004)",
}
_STRICTER = (
    "In that test, the variance of each estimate was taken from the residuals of the samples or subjects on which "
    "it depends (the CR2 sandwich estimator; Bell and McCaffrey 2002) and moderated by empirical Bayes, with "
    "Satterthwaite's degrees of freedom."
)
COLUMNS = {
    "log_fc": "log2 fold change: 1 is a doubling and -1 a halving.",
    "ci_low": "The lower end of the 95% confidence interval of log_fc.",
    "ci_high": "The upper end of that interval.",
    "ave_expr": "Average log2 expression over all samples: log-CPM, if the data are counts.",
    "t": "The moderated t-statistic.",
    "f": "The moderated F-statistic.",
    "p_value": "The p-value, before allowing for the number of tests.",
    "adj_p_value": "The false discovery rate (FDR) of the list of all rows with this p-value or less.",
    "limma_p_value": "The p-value of limma's own test, where p_value comes from voomkit's stricter test.",
    "b": "The log odds that the gene is differentially expressed.",
    "rests_on": "The sample or subject without which the estimate would be halved, if any. Only genes with an "
    "FDR below 0.25 are examined.",
    "shrunk_log_fc": "log_fc shrunk towards zero according to its noise: what a repeat is expected to find.",
    "lfsr": "The local false sign rate: the chance that the true change is zero or in the other direction.",
    "answer": "An enriched set changes, and its genes gather at one end of the ranking. A shifted set changes, "
    "but has not been shown to stand out. An over-represented set holds more significant genes than expected.",
    "es": "GSEA's enrichment score, from -1 (all genes at the down end of the ranking) to 1.",
    "nes": "The normalised enrichment score: es divided by the average for random sets of the same size.",
    "gsea_p_value": "The p-value for enrichment: the larger of the gene-permutation p-value and FRY's.",
    "gsea_adj_p_value": "The FDR for enrichment.",
    "fry_p_value": "Whether a set changes at all (FRY). p_value asks whether it changes more than others (CAMERA).",
    "fry_adj_p_value": "The FDR for a shift, by FRY.",
    "correlation": "The average correlation between a set's genes, which its p_value allows for.",
    "ranking_p_value": "A set's p-value if that correlation were 0.01. It ranks well, but overstates significance.",
    "n_hits": "The number of a set's genes that are significant in an F-test, or belong to a pattern.",
    "expected": "How many of them chance would give.",
    "similar_to": "The better-ranked set that this one nearly repeats, if any.",
    "genes": "The leading edge: a set's members up to the peak of its running sum, strongest first. For an "
    "F-test or a pattern, its significant members.",
}


@dataclass(frozen=True)
class Methods:
    text: str
    references: list[str]


def methods(run: Run) -> Methods:
    text = " ".join([*_preparation(run), *_model(run), *_tests(run), *_set_tests(run)])
    papers = asset("references.txt").splitlines()  # each is cited by its start, up to the year
    return Methods(text, [paper for paper in papers if re.split(r"(?<=\d{4})", paper)[0] in text])


def versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", "pandas", "formulaic")}
    return {"voomkit": __version__, "Python": platform.python_version()} | libraries


def _preparation(run: Run) -> list[str]:
    result, options, dataset = run.result, run.result.options, run.settings.dataset
    source = f" (the {dataset} data of {_CREDITS[dataset]})" if dataset else ""
    sentences = [
        f"{_VALUES[options.values]} for {len(result.raw.genes):,} genes in {len(result.design.matrix):,} "
        f"samples{source} were analysed with voomkit {__version__}, a Python implementation of the methods of limma "
        "(Ritchie et al. 2015)."
    ]
    for note in result.raw.notes:
        if note.kind in ("summed", "excluded"):  # these start with a verb
            sentences.append(f"voomkit {note[0].lower()}{note[1:]}")
        elif note.kind == "rescaled":
            sentences.append(note)
    if not run.has_counts and (gaps := result.data.values.isna().to_numpy().sum()):
        sentences.append(f"{gaps:,} values were missing, and each gene was fitted without its missing ones.")
    if run.has_counts and result.raw.by_library:
        sentences.append(
            "The estimated counts were not corrected for gene length, as the libraries are of 3' ends."
            if result.raw.library == "three-prime"
            else "The estimated counts were corrected for differences in gene length between samples."
        )
    sentences += [_filtering(run), *(_scaling(run) if run.has_counts else [])]
    if options.values == "tpm":
        scaled = f"scaled by {_NORMS[options.norm]} and " if options.norm in _NORMS else ""
        sentences.append(f"The values were {scaled}converted to log2(x + 1).")
    if options.normalize:
        sentences.append(f"The log2 values were given {_NORMALISATIONS[options.normalize]}.")
    if result.recentring.status == "control genes":
        sentences.append("The normalisation was based on the control genes alone.")
    elif shift := result.recentring.shift:
        sentences.append(
            "As more genes changed in one direction than in the other, the normalisation was then adjusted to set "
            "the mode of the log fold changes to zero (compare Sun et al. 2013; Efron 2004), which moved log2 "
            f"ratios between samples by up to {shift:.2f}."
        )
    return sentences


def _filtering(run: Run) -> str:
    result, options = run.result, run.result.options
    if not options.filter:
        return "No genes were filtered out."
    groups = in_words(result.filter_groups)
    group = f"the smallest group defined by {groups}" if groups else "the design"
    rule = {
        "counts": f"the filterByExpr rule (Chen et al. 2016), with a minimum count of {options.min_count:g}",
        "tpm": "requiring a value of at least 1",
        "log2": "requiring a value above the table's lowest",
    }
    return (
        f"Weakly expressed genes were removed by {rule[options.values]} in a number of samples determined by "
        f"{group}. This left {len(result.data.genes):,} genes."
    )


def _scaling(run: Run) -> list[str]:
    options, voom = run.result.options, run.result.fit.voom
    again = "recomputed from the remaining genes and " if options.recompute_lib_sizes else ""
    kept = "normalised by given factors" if (run.result.data.norm_factors != 1).any() else "not normalised"
    scaled = f"normalised by {_NORMS[options.norm]}" if options.norm in _NORMS else kept
    sizes = f"Library sizes were {again}{scaled}."
    logs = "Counts were converted to log2 counts per million (log-CPM) with"
    if not voom:
        return [sizes, f"{logs} a prior count of 2."]
    return [sizes, f"{logs} voom precision weights (Law et al. 2014; LOWESS span {voom.trend.span:.2f})."]


def _model(run: Run) -> list[str]:
    result, options = run.result, run.result.options
    sentences = [f"A linear model with the design {result.design.formula} was fitted to each gene."]
    if hidden := len(result.design.hidden):
        terms = "term is a hidden factor" if hidden == 1 else f"{hidden} terms are hidden factors"
        sentences.append(
            f"The design's last {terms}: principal components of the residuals, whose relation to the other terms "
            "was estimated by robust regression (Wang et al. 2017)."
        )
    if reduced := run.genes_with_structural_zeros:
        sentences.append(
            f"In {reduced:,} {'gene' if reduced == 1 else 'genes'}, zero counts with a fitted value of zero were left "
            "out of the estimate of variance (Lun and Smyth 2017)."
        )
    if options.weight_method:
        how = "by REML" if options.weight_method == "reml" else "gene by gene"
        usual = default_prior_n(options.weight_method, len(result.data.genes))
        shared = f", shared according to {options.var_group}" if options.var_group else ""
        sentences.append(
            f"Sample weights were estimated {how}{shared}, with a prior worth "
            f"{usual if options.prior_n is None else options.prior_n:,g} genes (Liu et al. 2015)."
        )
    if options.block:
        sentences.append(
            f"Samples with the same {options.block} were treated as correlated, with a consensus correlation of "
            f"{result.fit.correlation:.2f} (Smyth et al. 2005)."
        )
    trend = "" if result.fit.voom else " towards a trend in average expression (limma-trend; Law et al. 2014)"
    robust = ", with a robust estimate of the prior (Phipson et al. 2016)" if options.robust else ""
    return [*sentences, f"Variances were moderated by empirical Bayes (Smyth 2004){trend}{robust}."]


def _tests(run: Run) -> list[str]:
    options, sentences = run.result.options, []
    threshold = f" against a log2 fold change threshold of {options.lfc:g} (TREAT; McCarthy and Smyth 2009)"
    for is_f, test in ((False, "t-tests" + (threshold if options.lfc else "")), (True, "F-tests")):
        if contrasts := [c.contrast for c in run.comparisons if c.contrast.is_f == is_f]:
            sentences.append(f"Moderated {test} were applied to {_named(contrasts)}.")
    sentences += _stricter_tests(run)
    within = " within each contrast" if len(run.comparisons) > 1 else ""
    sentences.append(
        f"P-values were adjusted{within} to control the false discovery "
        f"rate (Benjamini and Hochberg 1995), and genes with an adjusted p-value below {run.settings.fdr:g} were "
        "called differentially expressed."
    )
    if not all(c.contrast.is_f for c in run.comparisons):
        sentences.append(
            "Shrunken fold changes and local false sign rates were computed under a prior that is a mixture of "
            "normal distributions, estimated from all genes (Stephens 2017), and the fold changes were tapered "
            "to zero as that rate rose from 0.9 to 1."
        )
    if found := run.patterns:
        sentences.append(
            f"Significant genes were grouped into {len(found.centres)} patterns by k-means (Arthur and Vassilvitskii "
            f"2007), using the correlation of their mean expression by {in_words(found.groups)}."
        )
    return sentences


def _stricter_tests(run: Run) -> list[str]:
    by_reason: dict[str, list[Contrast]] = {}
    for each in run.result.results.values():
        if own := each.variance.own:
            by_reason.setdefault(f"{each.variance.reason}{_floors(own)}", []).append(each.contrast)
    sentences = [
        f"For {_named(contrasts)}, voomkit's stricter test was used in place of limma's, because {reason}."
        for reason, contrasts in by_reason.items()
    ]
    return [*sentences, _STRICTER] if sentences else []


def _floors(own: OwnVariance) -> str:
    floors = []
    if own.pooled:
        without = " with the noisier samples left out of the variance" if own.left_out.any() else ""
        floors.append(f"that of limma's test{without}")
    if own.tail_df:
        floors.append(f"{HEAVY_TAIL:g} times its value under a distribution with heavier tails")
    return f" (no p-value was allowed to fall below {', or below '.join(floors)})" if floors else ""


def _named(contrasts: list[Contrast]) -> str:
    return in_words((f"“{contrast.label}”" for contrast in contrasts), most=len(contrasts))


def _set_tests(run: Run) -> list[str]:
    if not (tables := list(run.result.gene_sets.values())):
        return []
    sources = [NAMED[name].title if name in NAMED else Path(name).name for name in run.settings.gene_sets]
    sentences = [f"The analysis included {len(tables[0]):,} gene sets ({in_words(sources)})."]
    if not all(c.contrast.is_f for c in run.comparisons):
        sentences.append(
            "Sets were scored by GSEA (Subramanian et al. 2005) on the moderated t-statistics. Because permuting "
            "genes ignores their correlation, sets were also tested by FRY, the fast form of ROAST (Wu et al. 2010). "
            "A set was called enriched if the larger of its two p-values was significant after adjustment, and "
            "shifted if only FRY's was. Within each class, sets were ranked by CAMERA (Wu and Smyth 2012)."
        )
    if any(each.variance.own and not each.contrast.is_f for each in run.result.results.values()):
        sentences.append("In contrasts with the stricter test, that test was also applied in FRY.")
    if any(c.contrast.is_f for c in run.comparisons):
        sentences.append(
            "For F-tests, over-representation among the significant genes was assessed by the hypergeometric test."
        )
    return sentences
