"""Methods compared against a known truth. Charts of a `Study` have a panel for each of its settings."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.evaluate import Study, abundance_trend
from voomkit.plots.general import Limits, colour, labelled_bars, lines, names_axis, scatter, xy
from voomkit.plots.parts import changed
from voomkit.plots.theme import (
    BLACK,
    FALSE,
    GREY,
    HALF_WIDTH,
    TRUE,
    WIDTH,
    colours,
    described,
    diagonal,
    layer,
    overlay,
    rule,
    themed,
)

_MOST_PANELS = 12
_SOLID_LINES = 4
_ROW_HEIGHT = alt.Step(32)
_KINDS = colour("kind", {"true": TRUE, "false": FALSE})
_METRIC_TITLES = {
    "sd": "SD between replicates (log2)",
    "difference": "difference in isoform fraction",
    "log_fc": "estimated log2 fold change",
}


def method_curves(
    frame: pd.DataFrame, x: str, y: str, points: bool = False, columns: int = 3, **options: Any
) -> alt.Chart:
    """A line for each level of the column `method`, in row order. The `options` are those of `general.xy`.

    Lines after the fourth are dashed and a black one is dotted, so that those beneath show through.
    """
    options = {"colors": colours(frame["method"])} | options
    chart = xy(frame.assign(row=range(len(frame))), x, y, "method", keep=["row"], **options)
    marks = alt.OverlayMarkDef(size=70, clip=True) if points else False
    style = _line_style("group", options["colors"], columns)
    return themed(chart.mark_line(clip=True, point=marks).encode(order=alt.Order("row:Q"), **style))


def method_bars(
    by_method: pd.Series, x_title: str, most: float | None = None, title: str = ""
) -> alt.LayerChart:
    """A bar for each method, with its value written at the end, on an axis up to `most`."""
    labels = [f"{value:.0f}" if value >= 10 else f"{value:.2g}" for value in by_method]
    limits = [0, 1.15 * float(most or by_method.max() or 1)]
    chart = labelled_bars(by_method, labels, alt.X("x:Q", title=x_title).scale(domain=limits, nice=False))
    listed = "; ".join(f"{method} {label}" for method, label in zip(by_method.index, labels))
    text = f"A bar for each method. {x_title}: {listed}."
    return described(changed(chart, title=title, height=_ROW_HEIGHT), text)


def type_i_errors(study: Study, names: Sequence[str] | None = None) -> Any:
    """The fraction of unchanged genes with p < alpha, give or take two standard errors. `names` name the panels."""
    rate = 100 * study.summary["type_i_error"]
    margin = 2 * 100 * study.standard_errors["type_i_error"].fillna(0)
    rows = pd.DataFrame({"rate": rate, "low": (rate - margin).clip(lower=0), "high": rate + margin})
    base = alt.Chart().encode(y=names_axis("method", study.summary.index.unique("method")))
    title = f"Unchanged genes with p < {study.alpha:g} (%)"
    layers = alt.layer(
        base.mark_bar(color=GREY).encode(x=alt.X("rate:Q", title=title)),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q")),
        alt.Chart().mark_rule(strokeDash=[6, 4]).encode(x=alt.datum(100 * study.alpha)),
    )
    return _panels(layers.properties(height=_ROW_HEIGHT), rows.reset_index(), study, names)


def true_and_false_hits(study: Study, names: Sequence[str] | None = None, most: float | None = None) -> Any:
    """The mean number of hits, true and false, on an axis up to `most`. `names` name the panels."""
    rows = study.summary.reset_index()
    total = rows["true_hits"] + rows["false_hits"]
    labels = [f"{true:.0f} + {false:.0f}" for true, false in zip(rows["true_hits"], rows["false_hits"])]
    true_hits = rows.assign(kind="true", start=0, end=rows["true_hits"], label="")
    false_hits = rows.assign(kind="false", start=rows["true_hits"], end=total, label=labels)
    rows = pd.concat([true_hits, false_hits])
    base = alt.Chart().encode(y=names_axis("method", rows["method"].unique()))
    room = _up_to(1.3 * (most or total.max()))  # for the labels
    x = alt.X("end:Q", title=f"Hits at FDR {100 * study.fdr:g}% (true + false)", scale=room).axis(tickCount=4)
    layers = alt.layer(
        base.mark_bar().encode(x=x, x2=alt.X2("start:Q"), color=_KINDS),
        base.mark_text(align="left", dx=4).encode(x=x, text=alt.Text("label:N")),
    )
    rows = rows[[*study.varied, "method", "kind", "start", "end", "label"]]
    return _panels(layers.properties(height=_ROW_HEIGHT), rows, study, names)


def rankings(study: Study, names: Sequence[str] | None = None) -> Any:
    """Each method's list as a row of tiles, true or false, for a study of one seed."""
    rows = study.false_discoveries
    before = rows.groupby([*study.varied, "method"])["false_discoveries"].shift(fill_value=0)
    rows["kind"] = (rows["false_discoveries"] - before >= 0.5).map({False: "true", True: "false"})
    tiles = alt.Chart(width=WIDTH, height=_ROW_HEIGHT).mark_bar(stroke="white", strokeWidth=1)
    tiles = tiles.encode(
        x=alt.X("start:Q", title="Place on the list, from the smallest p-value", scale=alt.Scale(nice=False)),
        x2=alt.X2("selected:Q"),
        y=names_axis("method", rows["method"].unique()),
        color=_KINDS,
    )
    return _panels(tiles, rows.assign(start=rows["selected"] - 1), study, names)


def false_discoveries(study: Study, names: Sequence[str] | None = None, most: float | None = None) -> Any:
    """The mean number of unchanged genes among the top ones, on an axis up to `most`."""
    rows = study.false_discoveries
    lines = alt.Chart(height=280).mark_line()
    lines = lines.encode(
        x=alt.X("selected:Q", title="Top genes selected", scale=alt.Scale(nice=False)),
        y=alt.Y("false_discoveries:Q", title="False discoveries (genes)", scale=_up_to(most)),
        **_line_style("method", colours(rows["method"]), 4 if study.varied else 2),
    )
    return _panels(lines, rows, study, names)


def _panels(chart: Any, rows: pd.DataFrame, study: Study, names: Sequence[str] | None) -> Any:
    if not study.varied:
        return themed(chart.properties(data=rows))
    settings = [
        ", ".join(f"{name} = {value}" for name, value in zip(study.varied, values))
        for values in rows[list(study.varied)].itertuples(index=False)
    ]
    order = list(dict.fromkeys(settings))
    if len(order) > _MOST_PANELS:
        raise InputError(f"{len(order)} settings are too many panels; choose some with study.at(...).")
    if names is not None and len(names) != len(order):
        raise InputError(f"The study has {len(order)} settings; give a name for each, not {len(names)}.")
    shown = dict(zip(order, names or order))
    rows = rows.drop(columns=list(study.varied)).assign(panel=[shown[setting] for setting in settings])
    header = alt.Header(title=None, labelFontWeight="bold")
    facet = alt.Facet("panel:N", header=header, sort=list(shown.values()))
    return themed(chart.properties(data=rows, width=HALF_WIDTH - 40).facet(facet, columns=2, spacing=35))


def _up_to(most: float | None) -> alt.Scale:
    return alt.Scale() if most is None else alt.Scale(domain=[0, max(float(most), 1)], nice=True)


def _line_style(field: str, colors: dict[str, str], columns: int) -> dict[str, Any]:
    legend = alt.Legend(title=None, orient="bottom", columns=columns, symbolType="stroke", symbolSize=700)
    dashes = {name: [1, 0] if k < _SOLID_LINES else [7, 5] for k, name in enumerate(colors)}
    if len(colors) > 1:
        dashes |= {name: [3, 3] for name, ink in colors.items() if ink == BLACK}
    scale = alt.Scale(domain=list(dashes), range=list(dashes.values()))
    by_dash = alt.StrokeDash(f"{field}:N", scale=scale, legend=legend)
    return {"color": colour(field, colors).legend(legend), "strokeDash": by_dash}


def expected_hits(
    plan: pd.DataFrame,
    real: pd.DataFrame | None = None,
    most: float | None = None,
    title: str = "",
    largest: int | None = None,
) -> alt.LayerChart:
    """The true hits that `vk.power` expects against the replicates, for one depth and fold change, with their range.

    real: rows of `rehearse`, drawn as rings.
    most, largest: the ends of the axes of hits and of replicates.
    """
    tallest = max(plan["true_high"].max(), 0 if real is None else real["true_hits"].max(), 1)
    x_limits = (0, 1.03 * (largest or plan["replicates"].max()))
    y_limits = (0, most or 1.05 * tallest)
    titles: dict = {"title": title, "x_title": "Replicates in each group", "y_title": "True hits"}
    line = xy(plan, "replicates", "true_hits", x_limits=x_limits, y_limits=y_limits, **titles)
    band = layer(plan[["replicates", "true_low", "true_high"]].set_axis(["x", "y", "y2"], axis=1))
    layers = [
        band.mark_area(color=TRUE, opacity=0.2, clip=True),
        line.mark_line(color=TRUE, point=alt.OverlayMarkDef(color=TRUE, size=50), clip=True),
    ]
    text = "Expected true hits against the replicates in each group, in a band that shows the pilot's uncertainty."
    if real is not None:
        points = layer(pd.DataFrame({"x": real["replicates"], "y": real["true_hits"]}))
        layers.append(points.mark_point(color=BLACK, size=70))
        text += " Rings are the results of real studies."
    return described(overlay(*layers), text)


def agreement(
    first: pd.Series, second: pd.Series, unit: str, title: str = "", limits: Limits = None
) -> alt.LayerChart:
    """Two samples against each other, with the line on which perfect replicates would lie."""
    pair = pd.DataFrame({"x": first, "y": second}).dropna().round(2).drop_duplicates()
    margin = 0.03 * np.ptp(pair.to_numpy())
    limits = limits or (pair.min(axis=None) - margin, pair.max(axis=None) + margin)
    x, y = f"{first.name} ({unit})", f"{second.name} ({unit})"
    points = scatter(pair, "x", "y", title=title, x_title=x, y_title=y, x_limits=limits, y_limits=limits)
    return overlay(points, diagonal(*limits))


def metric_by_abundance(
    metric: pd.DataFrame, title: str = "", y_limits: Limits = None, average: str = "mean"
) -> alt.LayerChart:
    """Each quantifier's mean or median of a metric from `evaluate`. Dotted lines separate the strata of abundance."""
    column = metric.columns[-1]
    trend = abundance_trend(metric, average=average)
    trend = trend[trend["abundance"] <= metric["abundance"].quantile(0.99)]  # too few beyond to trust
    x, y = "Abundance, mean log2(TPM + 0.5)", f"{average.capitalize()} {_METRIC_TITLES.get(column, column)}"
    y_limits = y_limits or (min(0, trend[column].min()), 1.15 * trend[column].max())
    curves = lines(trend, "abundance", column, "method", title=title, x_title=x, y_title=y, y_limits=y_limits)
    return overlay(curves, *(rule(x=edge, color=GREY, strokeDash=[2, 3]) for edge in (1, 6)))


def roc_curves(
    curves: pd.DataFrame, max_fpr: float = 1, min_tpr: float = 0, title: str = ""
) -> alt.LayerChart:
    """Rows of `method`, `fpr` and `tpr`, with the diagonal of a random ranking."""
    x, y = "False positive rate", "True positive rate"
    named = curves.rename(columns={"fpr": x, "tpr": y})
    limits: dict = {"x_limits": (0, max_fpr), "y_limits": (min_tpr, 1.01)}
    chart = method_curves(named, x, y, columns=2, title=title, **limits)
    return overlay(chart, diagonal(0, 1))


def power_against_fdr(cutoffs: pd.DataFrame, title: str = "") -> alt.LayerChart:
    """Each method's `power` against its `achieved_fdr`, with a point for each nominal `fdr`.

    A point is filled if the achieved FDR is at most the nominal one. Zhou and Robinson 2015, figure 3b.
    """
    x, y = "Achieved FDR (filled if as promised)", "True positive rate"
    rows = cutoffs.rename(columns={"achieved_fdr": x, "power": y})
    options: dict[str, Any] = {
        "x_limits": (0, 1.1 * rows[[x, "fdr"]].max(axis=None)),
        "y_limits": (max(0, rows[y].min() - 0.05), 1.01),
        "colors": colours(rows["method"]),
    }
    is_kept = rows[x] <= rows["fdr"]
    kept, exceeded = (xy(part, x, y, "method", **options) for part in (rows[is_kept], rows[~is_kept]))
    return overlay(
        *(rule(x=fdr, color=GREY) for fdr in rows["fdr"].unique()),
        method_curves(rows, x, y, columns=2, title=title, **options),
        exceeded.mark_point(size=260, fill="white", strokeWidth=3, opacity=1),
        kept.mark_circle(size=130, opacity=1),
    )


def signal_against_noise(ratios: pd.DataFrame, labels: pd.Series, unit: str, title: str = "") -> alt.Chart:
    """The `sd` against the `mean` from `signal_to_noise`, coloured by the label that each gene was given.

    Means that span more than a thousandfold get log axes.
    """
    colors = {"called true": TRUE, "grey zone": GREY, "called false": FALSE}
    called = np.select([labels.isna(), labels.fillna(False)], ["grey zone", "called true"], "called false")
    x, y = f"Signal: mean ({unit})", f"Noise: SD ({unit})"
    genes = ratios.rename(columns={"mean": x, "sd": y}).assign(called=pd.Series(called, labels.index))
    log = "xy" if 0 < 1000 * genes[x].min() < genes[x].max() else ""
    text = f"Each gene's SD against its mean in {unit}, coloured by the label that their ratio earns it."
    return scatter(genes, x, y, "called", title=title, log=log, colors=colors, description=text)
