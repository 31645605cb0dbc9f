"""Charts of a time course. `time` is a numeric sample column that the fit's design uses."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.method.steps.linear_model import Fit, sample_times, time_trends
from voomkit.plots.general import xy
from voomkit.plots.theme import BLUE, GREY, described, layer, overlay, themed

_MOST_PANELS = 12
_RELATIVE = "log2 CPM \N{MINUS SIGN} peak"


def gene_trend(
    fits: Fit | Mapping[str, Fit], gene: str, time: str, title: str | None = None
) -> alt.LayerChart:
    """One gene's log2 CPM over time, with its trend in one fit or in several named ones."""
    named = {"fitted trend": fits} if isinstance(fits, Fit) else fits
    fit = next(iter(named.values()))
    gene = find_gene(fit.genes, gene)
    times = sample_times(fit.design.samples, time)
    seen = pd.DataFrame({"x": times, "y": fit.observations.values.loc[gene].to_numpy()})
    trends = {name: time_trends(each, time).loc[gene] for name, each in named.items()}
    curves = pd.concat(trends, names=["group", "x"]).reset_index(name="y")
    name = gene_names(fit.genes.loc[[gene]]).iloc[0]
    heading = name if title is None else title
    lines = xy(curves, "x", "y", "group", title=heading, x_title=time, y_title="Expression (log2 CPM)")
    chart = overlay(lines.mark_line(), layer(seen).mark_circle(size=90, opacity=0.8, color="#222222"))
    highest = f"Its highest measurement is at {time} {seen['x'][seen['y'].idxmax()]:g}."
    return described(chart, f"{name} over time, with its {' and '.join(named)}. {highest}")


def peak_counts(peaks: pd.Series, times: Any, title: str = "") -> alt.Chart:
    """How many genes peak at each of `times`, which are the columns of `time_trends`."""
    counts = peaks.value_counts().reindex(times, fill_value=0)
    frame = pd.DataFrame({"x": [f"{at:g}" for at in times], "y": counts.to_numpy()})
    label = f"Peak of the fitted trend ({getattr(times, 'name', None) or 'time'})"
    x = alt.X("x:N", sort=None, axis=alt.Axis(title=label, labelAngle=0, labelOverlap=True))
    bars = alt.Chart(frame, title=title, width=560).mark_bar()
    bars = themed(bars.encode(x, alt.Y("y:Q", title="Genes"), alt.Tooltip("y:Q")))
    return described(bars, f"Bars of the genes that peak at each time, tallest at time {counts.idxmax():g}.")


def peak_trends(trends: pd.DataFrame, top: int = 10, title: str = "") -> alt.FacetChart:
    """A panel for each peak time, with the first `top` rows of `trends` that peak there.

    Give the rows in order of significance. Of over twelve times, the twelve with most genes are shown.
    """
    peaks = trends.idxmax(axis=1)
    times = sorted(peaks.value_counts().index[:_MOST_PANELS])
    lines = _below_peak(trends[peaks.isin(times)].groupby(peaks).head(top))
    labels = {at: f"Peak at {at:g}" for at in times}
    lines.data["panel"] = lines.data["gene"].map(peaks.map(labels).rename(str))
    lines = lines.mark_line(strokeWidth=1.5, opacity=0.8, color=BLUE).properties(width=150, height=110)
    lines.encoding.x["axis"] = lines.encoding.y["axis"] = alt.Axis(tickCount=3)
    panel = alt.Facet("panel:N", title=None, sort=list(labels.values()))
    chart = themed(lines.facet(panel, columns=4, title=title, spacing=14))
    return described(chart, f"The {top} strongest fitted trends of each peak time, in {len(times)} panels.")


def trend_bundle(trends: pd.DataFrame, marked: Any = None, title: str = "") -> alt.LayerChart:
    """The rows of `trends`, each relative to its own peak, with the gene `marked` in colour."""
    lines = _below_peak(trends, title)
    one = layer(lines.data[lines.data["gene"] == str(marked)])
    chart = overlay(lines.mark_line(strokeWidth=1.5, color=GREY), one.mark_line(color=BLUE))
    return described(chart, f"The fitted trends of {len(trends)} genes, each relative to its own peak.")


def _below_peak(trends: pd.DataFrame, title: str = "") -> alt.Chart:
    """A chart of each gene's trend minus its highest value, with no mark yet."""
    relative = trends.sub(trends.max(axis=1), axis=0).round(3).rename(str)
    frame = relative.stack().rename_axis(["gene", "x"]).reset_index(name="y")
    time = str(trends.columns.name)
    chart = xy(frame, "x", "y", title=title, x_title=time, y_title=_RELATIVE, keep=["gene"])
    return chart.encode(alt.Detail("gene:N"))
