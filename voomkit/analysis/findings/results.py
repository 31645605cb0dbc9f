"""The mean-variance trend, the p-values and what the reader did."""

from itertools import combinations

import numpy as np

from voomkit.analysis.findings.finding import Finding, in_words
from voomkit.analysis.pipeline import Analysis

TREND_RISE = 1.25
HISTOGRAM_RISE = 2  # genes move together, so a gentle slope is common even when all is well
UNEVEN_DEPTH = 3
_FEWEST_GENES = 200  # to judge a shape by


def odd_trend(result: Analysis) -> list[Finding]:
    """Noise should fall with expression, and then level off."""
    fit = result.fit
    if len(fit.values) < _FEWEST_GENES:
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
                "Raise --min-count and rerun." if result.options.filter else "Rerun with the filter on.",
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
    sizes = result.data.effective_lib_size
    if result.options.method != "trend" or sizes.max() <= UNEVEN_DEPTH * sizes.min():
        return []
    return [
        Finding(
            "uneven depth",
            "Library sizes are too uneven for limma-trend",
            f"The largest library is {sizes.max() / sizes.min():.1f} times the smallest, and limma-trend takes all "
            "samples to be equally precise.",
            "Rerun with --method voom, which weighs each count by its size.",
        )
    ]


def unhealthy_p_values(result: Analysis) -> list[Finding]:
    """A healthy histogram never rises from left to right. That of a fold change threshold always does."""
    names = [
        name
        for name, table in result.tables.items()
        if (result.contrasts[name].is_f or not result.options.lfc)
        and _rises(table["p_value"].dropna().to_numpy())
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


def _rises(p: np.ndarray) -> bool:
    fifths = np.histogram(p, 5, (0, 1))[0]
    return any(
        right > HISTOGRAM_RISE * left and right - left > 4 * np.sqrt(left + right)
        for left, right in combinations(fifths, 2)
    )


def no_hits(result: Analysis, fdr: float) -> list[Finding]:
    found = []
    for name, table in result.tables.items():
        if (table["adj_p_value"] < fdr).any():
            continue
        threshold = result.options.lfc and not result.contrasts[name].is_f
        chance = (
            f"The test asks for a change clearly beyond {2**result.options.lfc:.3g}-fold, which is strict."
            if threshold
            else f"{(table['p_value'] < 0.05).sum():,} genes have p < 0.05, and chance alone would give about "
            f"{0.05 * len(table):,.0f} of the {len(table):,} tested."
        )
        doubt = "pass the threshold" if threshold else "tell from noise"
        found.append(
            Finding(
                "no hits",
                f"No gene is significant for {name}",
                f"This is a result and not a fault: any changes are too small to {doubt} with "
                f"these samples. It does not show that nothing changes. {chance} The lowest "
                f"FDR of any gene is {table['adj_p_value'].min():.2g}.",
                "Do not fall back on unadjusted p-values. The ranking can still suggest genes to follow up, gene "
                "set tests can find small shared changes, and more replicates add power.",
                is_warning=False,
            )
        )
    return found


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
