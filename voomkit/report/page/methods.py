"""A methods paragraph, written from what ran."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from voomkit import __version__
from voomkit.analysis.findings.finding import in_words
from voomkit.analysis.pathways import HIT_FDR
from voomkit.method.gene_sets.collections import NAMED
from voomkit.method.steps.sample_weights import GENE_BY_GENE_PRIOR, PRIOR_SHARE_OF_GENES
from voomkit.report.run import Run, summing_notes

# Each is cited by what comes before its first colon.
_PAPERS = [
    "Benjamini and Hochberg 1995: Controlling the false discovery rate: a practical and powerful approach to "
    "multiple testing. J R Stat Soc B 57, 289-300.",
    "Chen et al. 2016: From reads to genes to pathways: differential expression analysis of RNA-Seq experiments "
    "using Rsubread and the edgeR quasi-likelihood pipeline. F1000Research 5, 1438.",
    "Robinson and Oshlack 2010: A scaling normalization method for differential expression analysis of "
    "RNA-seq data. Genome Biology 11, R25.",
    "Bullard et al. 2010: Evaluation of statistical methods for normalization and differential expression in "
    "mRNA-Seq experiments. BMC Bioinformatics 11, 94.",
    "Anders and Huber 2010: Differential expression analysis for sequence count data. Genome Biology 11, R106.",
    "Bolstad et al. 2003: A comparison of normalization methods for high density oligonucleotide array data "
    "based on variance and bias. Bioinformatics 19, 185-193.",
    "Law et al. 2014: voom: precision weights unlock linear model analysis tools for RNA-seq read counts. "
    "Genome Biology 15, R29.",
    "Lun and Smyth 2017: No counts, no variance: allowing for loss of degrees of freedom when assessing "
    "biological variability from RNA-seq data. Stat Appl Genet Mol Biol 16, 83-93.",
    "Liu et al. 2015: Why weight? Modelling sample and observational level variability improves power in "
    "RNA-seq analyses. Nucleic Acids Research 43, e97.",
    "Smyth et al. 2005: Use of within-array replicate spots for assessing differential expression in "
    "microarray experiments. Bioinformatics 21, 2067-2075.",
    "Smyth 2004: Linear models and empirical Bayes methods for assessing differential expression in "
    "microarray experiments. Stat Appl Genet Mol Biol 3, Article 3.",
    "Phipson et al. 2016: Robust hyperparameter estimation protects against hypervariable genes and improves "
    "power to detect differential expression. Annals of Applied Statistics 10, 946-963.",
    "McCarthy and Smyth 2009: Testing significance relative to a fold-change threshold is a TREAT. "
    "Bioinformatics 25, 765-771.",
    "Wu and Smyth 2012: Camera: a competitive gene set test accounting for inter-gene correlation. "
    "Nucleic Acids Research 40, e133.",
    "Wu et al. 2010: ROAST: rotation gene set tests for complex microarray experiments. Bioinformatics 26, "
    "2176-2182.",
    "Wang et al. 2017: Confounder adjustment in multiple hypothesis testing. Annals of Statistics 45, 1863-1894.",
    "Ballman et al. 2004: Faster cyclic loess: normalizing RNA arrays via linear models. Bioinformatics 20, "
    "2778-2786.",
    "Bell and McCaffrey 2002: Bias reduction in standard errors for linear regression with multi-stage samples. "
    "Survey Methodology 28, 169-181.",
    "Ritchie et al. 2015: limma powers differential expression analyses for RNA-sequencing and microarray "
    "studies. Nucleic Acids Research 43, e47.",
]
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
COLUMNS = {
    "log_fc": "log2 fold change: 1 is a doubling and -1 a halving.",
    "ci_low": "The lower end of the 95% confidence interval of log_fc.",
    "ci_high": "The upper end of that interval.",
    "ave_expr": "Average log2 expression over all samples: log-CPM, if the data are counts.",
    "t": "The moderated t-statistic.",
    "f": "The moderated F-statistic.",
    "p_value": "The p-value, before allowing for the number of tests.",
    "adj_p_value": "The false discovery rate (FDR) of the list of all rows with this p-value or less.",
    "correlation": "The average correlation between a set's genes, which its p_value allows for.",
    "ranking_p_value": "A set's p-value if that correlation were 0.01. It ranks well, but overstates significance.",
    "b": "The log odds that the gene is differentially expressed.",
    "rests_on": "The sample or subject without which a hit's estimate would be halved, if there is one.",
    "fry_p_value": "Whether a set changes at all (FRY). p_value asks whether it changes more than other genes.",
    "n_hits": f"A set's genes at FDR {HIT_FDR:g} in an F-test, whatever the report's FDR.",
    "expected": "How many of them chance would give.",
    "similar_to": "The better-ranked set that this one nearly repeats, if any.",
    "genes": "The members that drive a set's result, strongest first.",
}


@dataclass(frozen=True)
class Methods:
    text: str
    references: list[str]


def methods(run: Run) -> Methods:
    text = " ".join([*_preparation(run), *_model(run), *_tests(run), *_set_tests(run)])
    cited = [paper for paper in _PAPERS if paper.partition(":")[0] in text]
    return Methods(text, sorted(paper.replace(":", ".", 1) for paper in cited))


def versions() -> dict[str, str]:
    libraries = {
        name: version(name) for name in ("numpy", "scipy", "pandas", "formulaic", "papermill", "altair")
    }
    return {"voomkit": __version__, "Python": platform.python_version()} | libraries


def _preparation(run: Run) -> list[str]:
    result, options, dataset = run.result, run.result.options, run.settings.dataset
    source = f" (the {dataset} data of {_CREDITS[dataset]})" if dataset else ""
    sentences = [
        f"{_VALUES[options.values]} for {len(result.raw.genes):,} genes in {len(result.design.matrix):,} "
        f"samples{source} were analysed with voomkit {__version__}, a Python implementation of the methods of limma "
        "(Ritchie et al. 2015)."
    ]
    sentences += [f"voomkit {note[0].lower()}{note[1:]}" for note in summing_notes(result.raw)]
    sentences += [note for note in result.raw.notes if note.startswith("The values were counts rescaled")]
    if not run.has_counts and (gaps := result.data.values.isna().to_numpy().sum()):
        sentences.append(
            f"Values were missing in {gaps:,} places; each gene was fitted to the samples with one."
        )
    if run.settings.exclude:
        sentences.append(f"The analysis left out {in_words(run.settings.exclude, 50)}.")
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
    return sentences


def _filtering(run: Run) -> str:
    result, options = run.result, run.result.options
    if not options.filter:
        return "No genes were filtered out."
    size = (
        f"the smallest of the groups defined by {in_words(result.filter_groups)}"
        if result.filter_groups
        else "the design"
    )
    rule = {
        "counts": f"by the filterByExpr rule (Chen et al. 2016), with a minimum count of {options.min_count:g}",
        "tpm": "with a minimum value of 1",
        "log2": "with the table's lowest value taken for no expression",
    }
    return (
        f"Weakly expressed genes were removed {rule[options.values]} and the number of samples set by {size}, "
        f"which left {len(result.data.genes):,}."
    )


def _scaling(run: Run) -> list[str]:
    options, voom = run.result.options, run.result.fit.voom
    again = "recomputed from the remaining genes and " if options.recompute_lib_sizes else ""
    scaled = f"normalised by {_NORMS[options.norm]}" if options.norm in _NORMS else "not normalised"
    how = (
        f"voom precision weights (Law et al. 2014; LOWESS span {voom.trend.span:.2f})"
        if voom
        else "a prior count of 2"
    )
    return [
        f"Library sizes were {again}{scaled}.",
        f"Counts were converted to log2 counts per million (log-CPM) with {how}.",
    ]


def _model(run: Run) -> list[str]:
    result, options = run.result, run.result.options
    sentences = [f"A linear model with the design {result.design.formula} was fitted to each gene."]
    if hidden := len(result.design.hidden):
        sentences.append(
            f"The design's last {'term is a hidden factor' if hidden == 1 else f'{hidden} terms are hidden factors'}: "
            "principal components of the residuals, given their share of the design's effects by robust regression "
            "(Wang et al. 2017)."
        )
    if reduced := run.genes_with_structural_zeros:
        sentences.append(
            f"In {reduced:,} {'gene' if reduced == 1 else 'genes'}, zero counts with a fitted value of zero were left "
            "out of the estimate of variance (Lun and Smyth 2017)."
        )
    if options.weight_method:
        how = "by REML" if options.weight_method == "reml" else "gene by gene"
        usual = (
            f"{PRIOR_SHARE_OF_GENES:.0%} of the" if options.weight_method == "reml" else GENE_BY_GENE_PRIOR
        )
        shared = f", shared according to {options.var_group}" if options.var_group else ""
        sentences.append(
            f"Sample weights were estimated {how}{shared}, with a prior worth "
            f"{usual if options.prior_n is None else format(options.prior_n, 'g')} genes (Liu et al. 2015)."
        )
    if options.block:
        sentences.append(
            f"Samples with the same {options.block} were treated as correlated, with a consensus correlation of "
            f"{result.fit.correlation:.2f} (Smyth et al. 2005)."
        )
    trend = (
        " towards a trend in average expression (limma-trend; Law et al. 2014)"
        if options.method == "trend"
        else ""
    )
    robust = ", with a robust estimate of the prior (Phipson et al. 2016)" if options.robust else ""
    return [*sentences, f"Variances were moderated by empirical Bayes (Smyth 2004){trend}{robust}."]


def _tests(run: Run) -> list[str]:
    options, sentences = run.result.options, []
    threshold = f" against a log2 fold change threshold of {options.lfc:g} (TREAT; McCarthy and Smyth 2009)"
    for is_f, test in ((False, "t-tests" + (threshold if options.lfc else "")), (True, "F-tests")):
        if labels := [c.contrast.label for c in run.comparisons if c.contrast.is_f == is_f]:
            sentences.append(f"Moderated {test} were made of {'; '.join(labels)}.")
    sentences += _stricter_tests(run)
    within = " within each contrast" if len(run.comparisons) > 1 else ""
    sentences.append(
        f"P-values were adjusted{within} to control the false discovery "
        f"rate (Benjamini and Hochberg 1995), and genes with an adjusted p-value below {run.settings.fdr:g} were "
        "called differentially expressed."
    )
    return sentences


def _stricter_tests(run: Run) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for c in run.comparisons:
        if (variance := run.result.variances[c.name]).used == "contrast":
            by_reason.setdefault(variance.reason, []).append(c.contrast.label)
    if not by_reason:
        return []
    unit = f"each {run.result.options.block}" if run.result.options.block else "each sample"
    return [
        *(
            f"A stricter test than limma's was used for {'; '.join(labels)}, because {reason}."
            for reason, labels in by_reason.items()
        ),
        f"In it, the variance of the estimate was measured again from the residuals of {unit}, weighted by its share "
        "in the contrast and corrected for leverage (after Bell and McCaffrey 2002), moderated by empirical Bayes "
        "and given Satterthwaite degrees of freedom; each gene was given the larger of the two p-values.",
    ]


def _set_tests(run: Run) -> list[str]:
    if not (tables := list(run.result.gene_sets.values())):
        return []
    sources = [NAMED[name].title if name in NAMED else Path(name).name for name in run.settings.gene_sets]
    sentences = [f"The analysis included {len(tables[0]):,} gene sets ({in_words(sources)})."]
    if not all(c.contrast.is_f for c in run.comparisons):
        sentences.append(
            "FRY, the fast form of ROAST (Wu et al. 2010), tested whether each set changed, and CAMERA (Wu and Smyth "
            "2012) whether it changed more than other genes, with the inter-gene correlation estimated for each "
            "set; sets were ranked by CAMERA with it fixed at 0.01."
        )
    if any(run.result.variances[c.name].used == "contrast" and not c.contrast.is_f for c in run.comparisons):
        sentences.append(
            "Where genes had the stricter test, a set's variance was measured again in the same way."
        )
    if any(c.contrast.is_f for c in run.comparisons):
        sentences.append(
            f"For F-tests, over-representation among the genes at FDR {HIT_FDR:g} was assessed by the "
            "hypergeometric test."
        )
    return sentences
