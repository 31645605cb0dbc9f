"""The mean-variance trend, the p-values and what the reader did."""

from itertools import combinations

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import Finding, in_words
from voomkit.analysis.result import Analysis
from voomkit.inputs.counts import Counts
from voomkit.method.steps.tables import top_table

TREND_RISE = 1.25
HISTOGRAM_RISE = 2  # genes move together, so a gentle slope is common even when all is well
UNEVEN_DEPTH = 3
EXCESS_OF_SMALL_P = 2
_FEWEST_GENES = 200  # to judge a shape by


def odd_trend(result: Analysis) -> list[Finding]:
    """Noise should fall with expression, and then level off."""
    fit = result.fit
    if len(fit.values) < _FEWEST_GENES or not isinstance(result.data, Counts):
        return []
    if fit.voom:
        curve = fit.voom.trend.smooth(np.sort(fit.voom.trend.points["log_count"]))
    else:
        curve = np.broadcast_to(fit.s2_prior, len(fit.values))[np.argsort(fit.ave_expr.to_numpy())] ** 0.25
    curve = curve[len(curve) // 50 : -len(curve) // 50]
    peak = int(curve.argmax())
    if curve[peak] > TREND_RISE * curve[0] and curve[-1] * TREND_RISE < curve[peak]:
        return [
            Finding(
                "trend",
                "The noise trend dips at the lowest counts",
                "Genes with almost no reads look precise only because their counts are nearly all zero. They "
                "distort the estimates of noise, and testing them costs power.",
                f"Rerun with a stricter filter, such as min_count={max(2 * result.options.min_count, 10):.0f}."
                if result.options.filter
                else "Rerun with the filter on.",
            )
        ]
    if (curve > TREND_RISE * np.minimum.accumulate(curve)).any():
        return [
            Finding(
                "trend",
                "Noise rises with expression",
                "In read counts, genes with more reads are measured more precisely. Here some are less so, which "
                "points to a strong effect that the design omits, or to values that are not raw counts.",
                "Check that the counts were not scaled or batch-corrected, and look on the sample map for a "
                "grouping that the design lacks.",
            )
        ]
    return []


def uneven_depth(result: Analysis) -> list[Finding]:
    if result.options.method != "trend" or not isinstance(result.data, Counts):
        return []
    sizes = result.data.effective_lib_size
    if sizes.max() <= UNEVEN_DEPTH * sizes.min():
        return []
    return [
        Finding(
            "uneven depth",
            "Library sizes are too uneven for limma-trend",
            f"The largest library is {sizes.max() / sizes.min():.1f} times the smallest, and limma-trend takes all "
            "samples to be equally precise.",
            'Rerun with method="voom", which weighs each count by its size.',
        )
    ]


def unhealthy_p_values(result: Analysis) -> list[Finding]:
    """A healthy histogram never rises from left to right.

    That of a fold change threshold, or of a contrast's own variance, may rise by design, so the plain test decides.
    """
    names = [
        name
        for name, table in result.tables.items()
        if _rises(table["p_value"]) and _rises(top_table(result.fit, result.contrasts[name])["p_value"])
    ]
    if not names:
        return []
    return [
        Finding(
            "p-values",
            f"The p-value histogram is misshapen for {in_words(names)}",
            "It should be flat, or peak at the left. Here it rises further right, so the model does not describe "
            "the noise well. Real changes are probably being missed, and the FDR is only a rough guide.",
            "The usual causes are a batch or pairing that the design omits, an outlying or mislabelled sample, "
            "and genes with too few reads. Look at the sample map first.",
        )
    ]


def _rises(p: pd.Series) -> bool:
    fifths = np.histogram(p.dropna(), 5, (0, 1))[0]
    return any(
        right > HISTOGRAM_RISE * left and right - left > 4 * np.sqrt(left + right)
        for left, right in combinations(fifths, 2)
    )


def no_hits(result: Analysis, fdr: float) -> list[Finding]:
    return [
        _no_hits(result, name)
        for name, table in result.tables.items()
        if not (table["adj_p_value"] < fdr).any()
    ]


def _no_hits(result: Analysis, name: str) -> Finding:
    table = result.tables[name]
    small, tested = (table["p_value"] < 0.05).sum(), table["p_value"].count()
    chance = 0.05 * tested
    have = "gene has" if small == 1 else "genes have"
    tally = f"{small:,} {have} p < 0.05, and chance alone would give about {chance:,.0f} of the {tested:,} tested."
    lowest = f"The lowest FDR of any gene is {table['adj_p_value'].min():.2g}."
    if small > max(EXCESS_OF_SMALL_P * chance, chance + 4 * np.sqrt(chance)):
        return Finding(
            "no hits",
            f"No gene is significant for {name}, though many look changed",
            f"{tally} So something differs, but no one gene stands clear of the noise. {lowest}",
            "Look on the sample map for mislabelled or outlying samples and for a batch that the design omits. If "
            "there are none, the changes are small: try gene set tests, or add replicates. Do not fall back on "
            "unadjusted p-values.",
        )
    doubt = "tell from noise"
    if result.options.lfc and not result.contrasts[name].is_f:
        doubt = "pass the threshold"
        tally = (
            f"The test asks for a change clearly beyond {2**result.options.lfc:.3g}-fold, which is strict."
        )
    return Finding(
        "no hits",
        f"No gene is significant for {name}",
        f"Any changes are too small to {doubt} with these samples. That does not show that nothing changes. "
        f"{tally} {lowest}",
        "Do not fall back on unadjusted p-values. The ranking can still suggest genes to follow up, gene set tests "
        "can find small shared changes, and more replicates add power.",
        is_warning=False,
    )


def reading_notes(result: Analysis) -> list[Finding]:
    if not result.raw.notes:
        return []
    return [
        Finding(
            "reading",
            "What was set aside or decided when reading the files",
            " ".join(result.raw.notes),
            "Check that this is what you meant.",
            is_warning=False,
        )
    ]
