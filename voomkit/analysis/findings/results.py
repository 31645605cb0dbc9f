"""The normalisation, the mean-variance trend, the p-values and the number of hits."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import Finding
from voomkit.analysis.result import Analysis
from voomkit.errors import in_words, option
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.hidden import DF_FOR_EACH, FEWEST_GENES, factors_in, spread_of_genes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table, treat

TREND_RISE = 1.25
UNEVEN_DEPTH = 3
# Genes vary together, so even random groups of real samples often have half or twice the expected small p-values.
HISTOGRAM_RISE = 2.5
EXCESS_OF_SMALL_P = 3
MORE_HITS, EXTRA_HITS = 1.4, 100  # hidden factors are advised if they give 1.4 times the hits, and 100 more
_GENES_FOR_A_TREND = 200


def one_sided_changes(result: Analysis) -> Iterator[Finding]:
    recentring = result.recentring
    if recentring.without_peak:
        has_spike_ins = result.data.genes.index.astype(str).str.startswith("ERCC-").any()
        controls = option("control_genes", ["ERCC-*"] if has_spike_ins else "controls.txt")
        named = "the spike-ins" if has_spike_ins else "genes that you know do not change, listed in a file,"
        yield Finding(
            "normalisation",
            f"Most genes change in {in_words(recentring.without_peak)}, so no normalisation can be trusted there",
            "Fewer than half of the genes look unchanged, counting changes that are too small to be significant. "
            "Normalisation assumes that the typical gene does not change, so these fold changes may all be too high "
            "or too low by one amount, and small ones may have the wrong sign. Their order still holds.",
            f"To mend this, normalise by {named} with {controls}. Without such genes, report the fold changes as "
            "relative to the typical gene, and rely on the large ones.",
        )
    elif recentring.shift:
        yield Finding(
            "normalisation",
            "Many genes change in one direction, and the normalisation allows for it",
            recentring.sentence,
            f"Nothing needs doing. For the usual normalisation alone, rerun with {option('recentre', False)}.",
            is_warning=False,
        )


def odd_trend(result: Analysis) -> Iterator[Finding]:
    """Noise should fall with expression, and then level off."""
    fit = result.fit
    if len(result.data.genes) < _GENES_FOR_A_TREND or not isinstance(result.data, Counts):
        return
    if fit.voom:
        curve = fit.voom.trend.smooth(np.sort(fit.voom.trend.points["log_count"]))
    else:
        curve = np.resize(fit.s2_prior, len(fit.ave_expr))[np.argsort(fit.ave_expr.to_numpy())] ** 0.25
    curve = curve[len(curve) // 50 : -len(curve) // 50]
    peak = int(curve.argmax())
    if curve[peak] > TREND_RISE * curve[0] and curve[-1] * TREND_RISE < curve[peak]:
        yield Finding(
            "trend",
            "The noise trend dips at the lowest counts",
            "Genes with almost no reads look precise only because their counts are nearly all zero. They "
            "distort the estimates of noise, and testing them costs power.",
            f"Rerun with {_stricter_filter(result, peak / len(curve))}.",
        )
    elif (curve > TREND_RISE * np.minimum.accumulate(curve)).any():
        yield Finding(
            "trend",
            "Noise rises with expression",
            "In read counts, genes with more reads are measured more precisely. Here some are less so, which "
            "points to a strong effect that the design omits, or to values that are not raw counts.",
            "Check that the counts were not scaled or batch-corrected, and look on the sample map for a "
            "grouping that the design lacks.",
        )


def _stricter_filter(result: Analysis, fraction: float) -> str:
    """The option that leaves out this fraction of the genes, those with the fewest reads."""
    if not result.options.filter:
        return option("filter")
    reads = result.data.counts.mean(axis=1).quantile(fraction)
    return option("min_count", round(max(reads, 2 * result.options.min_count, 10)))


def uneven_depth(result: Analysis) -> Iterator[Finding]:
    if result.options.method != "trend" or not isinstance(result.data, Counts):
        return
    sizes = result.data.effective_lib_size
    if sizes.max() <= UNEVEN_DEPTH * sizes.min():
        return
    yield Finding(
        "uneven depth",
        "Library sizes are too uneven for limma-trend",
        f"The largest library is {sizes.max() / sizes.min():.1f} times the smallest, and limma-trend takes all "
        "samples to be equally precise.",
        f"Rerun with {option('method', 'voom')}, which gives small counts less weight.",
    )


def unhealthy_p_values(result: Analysis) -> Iterator[Finding]:
    """A healthy histogram never rises from left to right.

    TREAT and the stricter test can make it rise on purpose, so it must rise for limma's plain test too.
    """
    names = [
        name
        for name, each in result.results.items()
        if _rises(each.table["p_value"]) and _rises(each.plain["p_value"])
    ]
    if not names:
        return
    yield Finding(
        "p-values",
        f"The p-value histogram is misshapen for {in_words(names)}",
        "It should be flat, or peak at the left. Here it rises further right, so the model does not describe "
        "the noise well. Real changes are probably being missed, and the FDR is only a rough guide.",
        "The usual causes are a batch or pairing that the design omits, an outlying or mislabelled sample, "
        "and genes with too few reads. Look at the sample map first.",
    )


def _rises(p: pd.Series) -> bool:
    fifths = np.histogram(p.dropna(), 5, (0, 1))[0]
    return any(
        right > HISTOGRAM_RISE * left and right - left > 4 * np.sqrt(left + right)
        for left, right in combinations(fifths, 2)
    )


def no_hits(result: Analysis, name: str, fdr: float) -> Iterator[Finding]:
    table = result.results[name].table
    if (table["adj_p_value"] < fdr).any():
        return
    small = (table["p_value"] < 0.05).sum()
    tested = table["p_value"].count()
    chance = 0.05 * tested
    have = "gene has" if small == 1 else "genes have"
    tally = f"{small:,} {have} p < 0.05, and chance alone would give about {chance:,.0f} of the {tested:,} tested."
    lowest = f"The lowest FDR of any gene is {table['adj_p_value'].min():.2g}."
    if small > max(EXCESS_OF_SMALL_P * chance, chance + 4 * np.sqrt(chance)):
        yield Finding(
            "no hits",
            f"No gene is significant for {name}, though many look changed",
            f"{tally} The groups differ somehow, but no single gene stands out from the noise. {lowest}",
            "Look on the sample map for mislabelled or outlying samples and for a batch that the design omits. If "
            "there are none, the changes are small: try gene set tests, or add replicates. Do not fall back on "
            "unadjusted p-values.",
        )
        return
    doubt = "tell from noise"
    if result.options.lfc and not result.contrasts[name].is_f:
        doubt = "pass the threshold"
        tally = f"The test asks for a change clearly beyond {2**result.options.lfc:.3g}-fold."
    yield Finding(
        "no hits",
        f"No gene is significant for {name}",
        f"Any changes are too small to {doubt} with these samples. That does not show that nothing changes. "
        f"{tally} {lowest}",
        "Do not fall back on unadjusted p-values. The ranking can still suggest genes to follow up, gene set tests "
        "can find small shared changes, and more replicates add power.",
        is_warning=False,
    )


def costly_factors(result: Analysis, fdr: float) -> Iterator[Finding]:
    """Whether hidden factors would give many more hits, judged quickly by limma-trend on some of the genes."""
    design = result.design
    if design.hidden or result.fit.block is not None or design.df_residual < DF_FOR_EACH:
        return
    values = spread_of_genes(result.fit, design, np.clip(10**6 // len(design.matrix), 1000, 4000))
    if len(values) < FEWEST_GENES or not (factors := factors_in(values.to_numpy(), design)).size:
        return
    scale = len(result.data.genes) / len(values)
    before = scale * _hits(result, values, design, fdr)
    after = scale * _hits(result, values, design.with_hidden(factors), fdr)
    gains = (after - before)[(after >= MORE_HITS * before) & (after - before >= EXTRA_HITS)]
    if gains.empty:
        return
    name, k = gains.idxmax(), factors.shape[1]
    yield Finding(
        "hidden factor",
        "Variation that the design omits is costing many hits",
        f"Many genes vary together in {'a way' if k == 1 else f'{k} ways'} that the design does not explain, as "
        f"they do between batches. That counts as noise. Allowing for it would give {name} roughly "
        f"{float(f'{gains[name]:.1g}'):,.0f} more hits.",
        "Look in the lab records for a batch, date or RNA quality to add to the design. If there is none, rerun "
        f"with {option('hidden_factors', 'auto')}, and report that you did.",
        is_warning=False,
    )


def _hits(result: Analysis, values: pd.DataFrame, design: Design, fdr: float) -> pd.Series:
    fit, lfc = ebayes(lm_fit(values, design), trend=True), result.options.lfc
    tables = {
        name: treat(fit, contrast, lfc) if lfc and not contrast.is_f else top_table(fit, contrast)
        for name, contrast in result.contrasts.items()
    }
    return pd.Series({name: (table["adj_p_value"] < fdr).sum() for name, table in tables.items()})


def reading_notes(result: Analysis) -> Iterator[Finding]:
    if not (notes := [*result.raw.notes, *result.notes]):
        return
    yield Finding(
        "reading",
        "The report lists what was left out or changed when the files were read",
        " ".join(notes),
        "Check that this is what you meant.",
        is_warning=False,
    )
