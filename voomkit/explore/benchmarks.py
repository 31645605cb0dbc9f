"""Explorers of how a benchmark's own choices decide its result."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from voomkit import Counts, evaluate
from voomkit.evaluate.zero_counts import SCALES
from voomkit.explore.base import Explorer, choice, listed, panels, slider
from voomkit.plots import agreement, method_bars, roc_curves
from voomkit.plots.general import bars, binned, lines
from voomkit.plots.theme import described, diagonal, overlay, rule
from voomkit.simulate import silent_elsewhere


def correlation(log_values: pd.Series, seed: int = 0) -> Explorer:
    """Give a sample's log2 values a noisy, biased replicate, and see what the correlation makes of it."""
    values = log_values.dropna()
    centre, sd = values.mean(), values.std()
    standard = (values - centre) / sd
    errors = np.random.default_rng(seed).standard_normal(len(values))
    limits = (centre - 12, centre + 16)
    edges = np.linspace(-6, 9, 61)

    def view(noise: float, bias: float, spread: float) -> tuple[Any, str]:
        first = (centre + spread * standard).rename("Sample")
        difference = bias + noise * errors
        second = (first + difference).rename("Replicate")
        heights = binned(difference, edges, weights=np.full(len(difference), 100 / len(difference)))
        histogram = bars(heights, "Replicate minus sample (log2)", "Transcripts (%)")
        pair = agreement(first, second, "log2", limits=limits)
        return panels(pair, overlay(histogram, rule(x=-1), rule(x=1))), (
            f"Correlation {first.corr(second):.3f}. Root mean square difference "
            f"{np.sqrt(np.mean(difference**2)):.2f}.\n"
            f"{np.mean(np.abs(difference) > 1):.0%} of transcripts differ more than twofold (dashed lines)."
        )

    return Explorer(
        view,
        "A sample against its replicate, and a histogram of their differences in log2.",
        noise=slider("Noise (SD, log2)", (0.1, 0.25, 0.5, 1, 1.5, 2), 1),
        bias=slider("Bias (log2)", (0, 0.5, 1, 2, 3), 0),
        spread=slider("Spread of abundance (SD)", (0.5, 1, 2, 3, 4, 5), round(sd, 1)),
    )


def expression_filter(quantified: evaluate.Quantifications, min_tpm: float = 1) -> Explorer:
    """Ignore features below a threshold, and watch each quantifier's ROC curve."""

    def view(min_tpm: float) -> tuple[Any, str]:
        curves = evaluate.fold_change_roc(quantified, min_tpm)
        chart = described(roc_curves(curves, 0.2), "Each quantifier's ROC curve, up to an FPR of 0.2.")
        return chart, f"Standardised pAUC: {listed(evaluate.standardized_pauc(curves))}."

    return Explorer(view, min_tpm=slider("Filter (TPM)", [0, 0.5, 1, 2, 3, 4, 6, 8, 16, 32, 64], min_tpm))


def signal_to_noise(data: Counts, group: str, p: pd.DataFrame) -> Explorer:
    """Keep the p-values (a column for each method), and change how signal-to-noise defines the truth."""

    @cache
    def ratio(scale: str, per: float) -> pd.Series:
        return evaluate.signal_to_noise(data, group, scale, per)["ratio"]

    def view(scale: str, per: float, top: float) -> tuple[Any, str]:
        labels = evaluate.labels_by_rank(ratio(scale, per), top)
        area = evaluate.auc(p, labels)
        readout = f"Area under the curve: {listed(area)}."
        curves = roc_curves(evaluate.roc(p, labels), max_fpr=0.2, min_tpr=0.8, title="ROC, top left corner")
        wrong = method_bars(100 * (1 - area), "Pairs in the wrong order (%)", title="Shorter is better")
        return panels(described(curves, "Each method's ROC curve."), wrong, width=240), readout

    return Explorer(
        view,
        scale=choice("Scale", SCALES),
        per=slider("Counts per", [1e5, 1e6, 1e7, 1e8], 1e6, lambda n: f"{n / 1e6:g} million"),
        top=slider("Top genes labelled true", (0.2, 0.4, 0.6, 0.8), 0.4, "{:.0%}"),
    )


def structural_zeros(seed: int = 0, n_genes: int = 10_000) -> Explorer:
    """Add groups in which a fifth of the genes are silent, and test two other groups that do not differ."""
    limits = (0.001, 1)
    cutoffs = np.geomspace(0.001, 1, 61)

    def silent_p_values(silent_groups: int) -> pd.DataFrame:
        null = silent_elsewhere(seed, silent_groups=silent_groups, n_genes=n_genes)
        p = evaluate.p_values(evaluate.both_vooms(evaluate.expressed(null.data), null.formula), null.contrast)
        return p[null.truth["silent"][p.index]]

    p_by_groups = {groups: silent_p_values(groups) for groups in range(5)}

    def view(silent_groups: int) -> tuple[Any, str]:
        p = p_by_groups[silent_groups]
        below = pd.DataFrame((p.to_numpy() < cutoffs[:, None, None]).mean(axis=1), cutoffs, p.columns)
        x, y = "p-value cutoff", "Fraction of the silent genes below it"
        rows = below.reset_index(names=x).melt(x, var_name="method", value_name=y)
        curves = lines(rows, x, y, "method", log="xy", x_limits=limits, y_limits=limits)
        rates = listed(evaluate.type_i_error(p), "{:.1%}")
        readout = f"False positives at p < 0.01 among the {len(p):,} silent genes: {rates}."
        return overlay(curves, diagonal(*limits)), readout

    text = "The fraction of silent genes below each p-value. A valid test lies on the diagonal."
    return Explorer(view, text, silent_groups=slider("Silent groups", list(p_by_groups), 2))
