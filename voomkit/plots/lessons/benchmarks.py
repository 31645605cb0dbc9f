"""Charts that compare quantifiers, and charts that show how a benchmark chose its truth."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.evaluate.quantifier_metrics import abundance_trend
from voomkit.plots.general import Limits, lines, scatter, xy
from voomkit.plots.lessons.studies import method_colors, method_curves
from voomkit.plots.theme import FALSE, GREY, TRUE, diagonal, overlay, rule

_METRIC_TITLES = {
    "sd": "SD between replicates (log2)",
    "difference": "difference in isoform fraction",
    "log_fc": "estimated log2 fold change",
}


def agreement(
    first: pd.Series, second: pd.Series, unit: str, title: str = "", limits: Limits = None
) -> alt.LayerChart:
    """Two samples against each other, with the line on which perfect replicates would lie."""
    pair = pd.DataFrame({"x": first, "y": second}).dropna().round(2).drop_duplicates()
    margin = 0.03 * np.ptp(pair.to_numpy())
    low, high = limits = limits or (pair.min(axis=None) - margin, pair.max(axis=None) + margin)
    titles: dict[str, Any] = {"x_title": f"{first.name} ({unit})", "y_title": f"{second.name} ({unit})"}
    points = scatter(pair, "x", "y", title=title, x_limits=limits, y_limits=limits, **titles)
    return overlay(points, diagonal(low, high))


def metric_by_abundance(
    metric: pd.DataFrame, title: str = "", y_limits: Limits = None, average: str = "mean"
) -> alt.LayerChart:
    """Each quantifier's mean or median of a metric from `evaluate`. Dotted lines separate the strata of abundance."""
    column = metric.columns[-1]
    trend = abundance_trend(metric, average=average)
    trend = trend[trend["abundance"] <= metric["abundance"].quantile(0.99)]  # too few beyond to trust
    titles: dict[str, Any] = {
        "x_title": "Abundance, mean log2(TPM + 0.5)",
        "y_title": f"{average.capitalize()} {_METRIC_TITLES.get(column, column)}",
    }
    y_limits = y_limits or (min(0, trend[column].min()), 1.15 * trend[column].max())
    curves = lines(trend, "abundance", column, "method", title=title, y_limits=y_limits, **titles)
    return overlay(curves, *(rule(x=edge, color=GREY, strokeDash=[2, 3]) for edge in (1, 6)))


def roc_curves(
    curves: pd.DataFrame, max_fpr: float = 1, min_tpr: float = 0, title: str = ""
) -> alt.LayerChart:
    """Rows of `method`, `fpr` and `tpr`, with the diagonal of a random ranking."""
    titles: dict[str, Any] = {"x_title": "False positive rate", "y_title": "True positive rate"}
    limits: dict[str, Any] = {"x_limits": (0, max_fpr), "y_limits": (min_tpr, 1.01)}
    chart = method_curves(curves, "fpr", "tpr", columns=2, title=title, **titles, **limits)
    return overlay(chart, diagonal(0, 1))


def power_against_fdr(cutoffs: pd.DataFrame, title: str = "") -> alt.LayerChart:
    """Each method's `power` against its `achieved_fdr`, with a point for each nominal `fdr`.

    A point is filled if the achieved FDR is at most the nominal one. Zhou and Robinson 2015, figure 3b.
    """
    options: dict[str, Any] = {
        "title": title,
        "x_title": "Achieved FDR (filled if as promised)",
        "y_title": "True positive rate",
        "x_limits": (0, 1.1 * cutoffs[["achieved_fdr", "fdr"]].max(axis=None)),
        "y_limits": (max(0, cutoffs["power"].min() - 0.05), 1.01),
        "colors": method_colors(cutoffs["method"]),
    }

    def layer(rows: pd.DataFrame) -> alt.Chart:
        return xy(rows, "achieved_fdr", "power", "method", **options)

    kept = cutoffs["achieved_fdr"] <= cutoffs["fdr"]
    return overlay(
        *(rule(x=fdr, color=GREY) for fdr in cutoffs["fdr"].unique()),
        method_curves(cutoffs, "achieved_fdr", "power", columns=2, **options),
        layer(cutoffs[~kept]).mark_point(size=260, fill="white", strokeWidth=3, opacity=1),
        layer(cutoffs[kept]).mark_circle(size=130, opacity=1),
    )


def signal_against_noise(ratios: pd.DataFrame, labels: pd.Series, unit: str, title: str = "") -> alt.Chart:
    """The `sd` against the `mean` from `signal_to_noise`, coloured by the label that each gene was given.

    Means that span more than a thousandfold get log axes.
    """
    colours = {"called true": TRUE, "grey zone": GREY, "called false": FALSE}
    called = np.select([labels.isna(), labels.fillna(False)], ["grey zone", "called true"], "called false")
    genes = ratios.assign(called=pd.Series(called, labels.index))
    titles: dict[str, Any] = {"x_title": f"Signal: mean ({unit})", "y_title": f"Noise: SD ({unit})"}
    log = "xy" if 0 < 1000 * ratios["mean"].min() < ratios["mean"].max() else ""
    text = f"Each gene's SD against its mean in {unit}, coloured by the label that their ratio earns it."
    return scatter(
        genes, "mean", "sd", "called", title=title, log=log, colors=colours, description=text, **titles
    )
