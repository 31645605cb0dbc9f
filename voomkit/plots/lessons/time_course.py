"""Charts of a time course. `time` is a numeric sample column that the fit's design uses."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.method.steps.linear_model import Fit, sample_times, time_trends
from voomkit.plots.general import colour
from voomkit.plots.theme import BLUE, GREY, described, overlay, themed

_MOST_PANELS = 12
_RELATIVE = "log2 CPM \N{MINUS SIGN} peak"


def gene_trend(
    fits: Fit | Mapping[str, Fit], gene: str, time: str, title: str | None = None
) -> alt.LayerChart:
    """One gene's log2 CPM over time, with its trend in one fit or in several named ones."""
    named = {"fitted trend": fits} if isinstance(fits, Fit) else fits
    fit = next(iter(named.values()))
    gene = find_gene(fit.genes, gene)
    seen = pd.DataFrame(
        {"x": sample_times(fit.design.samples, time), "y": fit.observations.values.loc[gene].to_numpy()}
    )
    trends = {name: time_trends(each, time).loc[gene] for name, each in named.items()}
    curves = pd.concat(trends, names=["group", "x"]).rename("y").reset_index()
    axes = {
        "x": _time_axis(time),
        "y": alt.Y("y:Q", title="Expression (log2 CPM)", scale=alt.Scale(zero=False)),
    }
    name = gene_names(fit.genes.loc[[gene]]).iloc[0]
    points = alt.Chart(seen, title=name if title is None else title)
    chart = overlay(
        alt.Chart(curves).mark_line().encode(color=colour("group", list(named)), **axes),
        points.mark_circle(size=90, opacity=0.8, color="#222222").encode(**axes),
    )
    highest = seen["x"][seen["y"].idxmax()]
    text = (
        f"{name} over time, with its {' and '.join(named)}. Its highest measurement is at {time} {highest:g}."
    )
    return described(chart, text)


def peak_counts(peaks: pd.Series, times: Any, title: str = "") -> alt.Chart:
    """How many genes peak at each of `times`, which are the columns of `time_trends`."""
    counts = peaks.value_counts().reindex(times, fill_value=0)
    frame = pd.DataFrame({"x": [f"{at:g}" for at in times], "y": counts.to_numpy()})
    label = f"Peak of the fitted trend ({getattr(times, 'name', None) or 'time'})"
    axis = alt.Axis(title=label, labelAngle=0, labelOverlap=True)
    bars = alt.Chart(frame, title=title, width=560).mark_bar()
    bars = bars.encode(
        x=alt.X("x:N", sort=None, axis=axis), y=alt.Y("y:Q", title="Genes"), tooltip=alt.Tooltip("y:Q")
    )
    return described(
        themed(bars), f"Bars of the genes that peak at each time, tallest at time {counts.idxmax():g}."
    )


def peak_trends(trends: pd.DataFrame, top: int = 10, title: str = "") -> alt.FacetChart:
    """A panel for each peak time, with the first `top` rows of `trends` that peak there.

    Give the rows in order of significance. Of over twelve times, the twelve with most genes are shown.
    """
    peaks = trends.idxmax(axis=1)
    times = sorted(peaks.value_counts().index[:_MOST_PANELS])
    frame = _below_peak(trends[peaks.isin(times)].groupby(peaks).head(top))
    labels = {at: f"Peak at {at:g}" for at in times}
    frame["panel"] = frame["gene"].map(peaks).map(labels)
    lines = alt.Chart(frame.astype({"gene": str}), width=150, height=110)
    lines = lines.mark_line(strokeWidth=1.5, opacity=0.8, color=BLUE).encode(
        x=_time_axis(str(trends.columns.name)).axis(tickCount=4),
        y=alt.Y("y:Q", title=_RELATIVE).axis(tickCount=4),
        detail=alt.Detail("gene:N"),
    )
    panel = alt.Facet("panel:N", title=None, sort=list(labels.values()))
    chart = themed(lines.facet(panel, columns=4, title=title, spacing=14))
    return described(chart, f"The {top} strongest fitted trends of each peak time, in {len(times)} panels.")


def trend_bundle(trends: pd.DataFrame, marked: Any = None, title: str = "") -> alt.LayerChart:
    """The rows of `trends`, each less its own peak, with the gene `marked` in colour."""
    frame = _below_peak(trends)
    axes = {"x": _time_axis(str(trends.columns.name)), "y": alt.Y("y:Q", title=_RELATIVE)}
    rest = alt.Chart(frame.astype({"gene": str}), title=title).mark_line(strokeWidth=1.5, color=GREY)
    one = alt.Chart(frame.loc[frame["gene"] == marked, ["x", "y"]]).mark_line(color=BLUE)
    chart = overlay(rest.encode(detail=alt.Detail("gene:N"), **axes), one.encode(**axes))
    return described(chart, f"The fitted trends of {len(trends)} genes, each relative to its own peak.")


def _below_peak(trends: pd.DataFrame) -> pd.DataFrame:
    relative = trends.sub(trends.max(axis=1), axis=0).to_numpy().round(3)
    genes, times = trends.index.repeat(trends.shape[1]), np.tile(trends.columns, len(trends))
    return pd.DataFrame({"gene": genes, "x": times, "y": relative.ravel()})


def _time_axis(time: str) -> alt.X:
    return alt.X("x:Q", title=time, scale=alt.Scale(zero=False, nice=False, padding=8))
