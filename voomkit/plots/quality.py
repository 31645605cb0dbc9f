"""Charts of the samples: how deep, how alike and how noisy they are.

`by` colours the samples. It is the name of a sample column, or a Series of labels by sample.
"""

import re
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.inputs.counts import Counts, require_counts
from voomkit.method.steps import mds as maps
from voomkit.method.steps.summaries import as_groups, densities, relative_quantiles, spread_out
from voomkit.plots.inputs import By, expression, modelled_sheet, sample_columns, sample_map, unit
from voomkit.plots.labels import labelled, spanning
from voomkit.plots.theme import BLUE, MANY_COLOURS, colours, described, overlay, rule, themed

_MOST_NAMED = 30  # samples whose names fit on a chart
SHAPES = [
    "circle",
    "triangle-up",
    "square",
    "diamond",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
]
# Vega fails on a title that names a member of every JavaScript object, so those get a space.
_JS_MEMBER = re.compile(
    r"^(constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__)$"
)


def library_sizes(data: Counts, by: By = None, title: str = "") -> alt.Chart:
    """Each sample's counted reads, in millions."""
    require_counts(data)
    frame, colour = coloured(data.counts.columns, by, data.samples)
    bars = _bars(frame, colour, data.lib_size / 1e6, "Library size (million reads)", title)
    return described(themed(bars), _extremes("Library sizes in million reads", data.lib_size / 1e6))


def sample_weights(fit: Any, by: By = None, title: str = "") -> alt.LayerChart:
    """The weight of each sample in a voom, a fit or an analysis; 1 is typical."""
    fit = getattr(fit, "fit", fit)
    if getattr(fit, "sample_weights", None) is None:
        raise InputError("There are no sample weights here; fit with sample_weights=True.")
    frame, colour = coloured(fit.sample_weights.index, by, modelled_sheet(fit.design))
    bars = _bars(frame, colour, fit.sample_weights, "Sample weight", title)
    return described(overlay(bars, rule(x=1)), _extremes("Sample weights", fit.sample_weights))


def mds(
    data: Any,
    by: By = None,
    dims: tuple[int, int] = (1, 2),
    labels: bool | None = None,
    title: str = "",
    shape: By = None,
) -> alt.LayerChart:
    """A map of the samples by multidimensional scaling, coloured `by` one column and in the `shape` of another.

    data: Counts, a voom, a fit, an analysis, a table of log2 values, or the result of `vk.mds`.
    labels: whether to name the samples that have room; by default, when there are up to 30.
    """
    return _map_chart(*sample_map(data, maps.mds), by, dims, labels, title, shape)


def pca(
    data: Any,
    by: By = None,
    dims: tuple[int, int] = (1, 2),
    labels: bool | None = None,
    title: str = "",
    shape: By = None,
) -> alt.LayerChart:
    """A map of the samples by principal components. It takes the same as `mds`, or the result of `vk.pca`."""
    return _map_chart(*sample_map(data, maps.pca), by, dims, labels, title, shape)


def distributions(data: Any, by: By = None, title: str = "") -> alt.Chart:
    """A curve for each sample's log-CPM. Of over 60 samples, 60 are drawn, from lowest mean to highest."""
    values, sheet, _ = expression(data)
    samples, colour = coloured(values.columns, by, sheet)
    curves = densities(values[spread_out(values.mean())])
    frame = samples.iloc[np.repeat(values.columns.get_indexer(curves.columns), len(curves))].assign(
        x=np.tile(curves.index, curves.shape[1]).round(2), y=curves.to_numpy().T.ravel().round(4)
    )
    lines = alt.Chart(frame, title=title).mark_line(strokeWidth=1.5, opacity=0.7)
    lines = lines.encode(
        x=alt.X("x:Q", title=f"Expression ({unit(data)})", scale=alt.Scale(nice=False)),
        y=alt.Y("y:Q", title="Density of genes"),
        color=colour,
        detail="sample:N",
        tooltip="sample:N",
    )
    text = _extremes(f"A density curve of {unit(data)} for each sample. Peaks", curves.idxmax())
    return described(themed(lines), text)


def relative_expression(values: Any, by: By = None, title: str = "") -> alt.LayerChart:
    """For each sample, the quartiles and the middle 90% of its log-CPM minus each gene's median."""
    values, sheet, _ = expression(values)
    frame, colour = coloured(values.columns, by, sheet)
    quantiles = relative_quantiles(values)
    frame[list(quantiles)] = quantiles.to_numpy().round(3)
    base = _row_for_each(frame, title).encode(tooltip=["sample:N", "median:Q"])
    whiskers = base.mark_rule(strokeWidth=1, color="#777" if len(frame) <= _MOST_NAMED else "#ddd")
    chart = overlay(
        whiskers.encode(x=alt.X("low:Q", title="Difference from gene's median (log2)"), x2="high:Q"),
        base.mark_bar().encode(x="q1:Q", x2="q3:Q", color=colour),
        rule(x=0, strokeWidth=1),
        base.mark_tick(color="black", thickness=2, opacity=1).encode(x="median:Q"),
    )
    text = _extremes("A box of relative log expression for each sample. Medians", quantiles["median"])
    return described(chart, text)


def coloured(
    names: pd.Index, by: By, sheet: pd.DataFrame | None, orient: Any = "top", first: int = 0
) -> tuple[pd.DataFrame, Any]:
    """A frame of `sample` and `group`, and a channel that colours it, skipping the `first` colours of the palette."""
    frame = pd.DataFrame({"sample": names.astype(str), "group": ""})
    if by is None:
        return frame, alt.value(BLUE)
    [column] = sample_columns([by], sheet, names)
    frame["group"] = as_groups(column).array
    legend = alt.Legend(title=safe_title(column), orient=orient, labelLimit=0)
    if frame["group"].dtype != "category":
        return frame, alt.Color("group:Q", legend=legend)
    levels = frame["group"].cat.categories.tolist()
    own = list(colours(levels).values())
    if first:
        own = np.resize(np.roll(MANY_COLOURS, -first), len(levels)).tolist()
    if orient != "right":
        legend.columns = max(1, 36 // (4 + max(map(len, levels))))
        if len(str(column.name)) + sum(len(level) + 4 for level in levels) <= 26:  # all on one line
            legend.titleOrient, legend.titlePadding = "left", 10
    shown = legend if len(levels) <= len(MANY_COLOURS) else None
    return frame, alt.Color("group:N", scale=alt.Scale(domain=levels, range=own), legend=shown)


def shaped(column: pd.Series, orient: Any = "right") -> tuple[Any, alt.Shape]:
    """The values of a field `kind`, and the shape channel that goes with them."""
    kinds = as_groups(column.astype("category"))
    levels = kinds.cat.categories.tolist()
    if len(levels) > len(SHAPES):
        raise InputError(
            f"Shapes can tell {len(SHAPES)} levels apart, and {column.name!r} has {len(levels):,}; show it by colour."
        )
    legend = alt.Legend(
        title=safe_title(column), orient=orient, symbolFillColor="#555", symbolStrokeWidth=0, labelLimit=0
    )
    legend.columns = 1 if orient == "right" else 4
    return kinds.array, alt.Shape("kind:N", scale=alt.Scale(domain=levels, range=SHAPES), legend=legend)


def safe_title(column: pd.Series) -> str | None:
    return None if column.name is None else _JS_MEMBER.sub(r"\g<0> ", str(column.name))


def _map_chart(
    placed: maps.MDS, sheet: Any, by: By, dims: tuple[int, int], labels: bool | None, title: str, shape: By
) -> alt.LayerChart:
    samples = placed.coordinates.index
    axis = "Component" if isinstance(placed, maps.PCA) else "Dimension"
    frame, colour = coloured(samples, by, sheet, orient="top" if shape is None else "right")
    if np.shape(dims) != (2,):
        raise InputError(f"Give two dimensions, as in dims=(1, 3), not {dims!r}.")
    channels: dict[str, Any] = {"color": colour, "tooltip": ["sample:N", "group:N"]}
    for key, channel, dimension in zip("xy", (alt.X, alt.Y), dims):
        require_choice("dimension", dimension, range(1, placed.coordinates.shape[1] + 1))
        frame[key] = placed.coordinates.iloc[:, dimension - 1].to_numpy().round(3)
        label = f"{axis} {dimension} ({placed.variance_explained.iloc[dimension - 1]:.0%} of variance)"
        channels[key] = channel(f"{key}:Q", title=label, scale=spanning(frame[key], 0.12))
    if shape is not None:
        [column] = sample_columns([shape], sheet, samples)
        frame["kind"], channels["shape"] = shaped(column)
    note = "" if placed.pairwise else f"From the {placed.top:,} most variable genes"
    points = alt.Chart(frame, title=alt.Title(title, subtitle=note) if title and note else title or note)
    points = points.mark_point(filled=True, size=150 if len(frame) <= 100 else 45, opacity=0.85)
    is_named = len(frame) <= _MOST_NAMED if labels is None else labels
    scales = channels["x"]["scale"], channels["y"]["scale"]
    names = labelled(frame, frame["sample"], scales, furthest=40) if is_named else []
    text = f"A map of {len(frame):,} samples, on which similar ones lie together."
    along = _extremes(f"Along {axis.lower()} {dims[0]}", frame["x"].set_axis(samples))
    return described(overlay(points.encode(**channels), *names), f"{text} {along}")


def _extremes(what: str, values: pd.Series) -> str:
    return f"{what}: from {values.min():.3g} ({values.idxmin()}) to {values.max():.3g} ({values.idxmax()})."


def _bars(frame: pd.DataFrame, colour: Any, lengths: pd.Series, unit: str, title: str) -> alt.Chart:
    """A bar for each sample. Stacking is off, because it would make Vega read the groups' names as code."""
    bars = _row_for_each(frame.assign(value=lengths.to_numpy().round(3)), title).mark_bar()
    tooltip = ["sample:N", alt.Tooltip("value:Q", title=unit)]
    return bars.encode(x=alt.X("value:Q", title=unit, stack=None), color=colour, tooltip=tooltip)


def _row_for_each(frame: pd.DataFrame, title: str) -> alt.Chart:
    """A chart with a row for each sample, sorted by group."""
    order = frame.sort_values("group", kind="stable")["sample"].tolist()
    named = len(frame) <= _MOST_NAMED
    axis = alt.Axis(title=None, ticks=False, labelLimit=0, labelPadding=6)
    if not named:
        axis = alt.Axis(title=f"{len(frame):,} samples", labels=False, ticks=False)
    scale = alt.Scale(domain=order, paddingInner=0.25 if len(frame) <= 100 else 0)
    chart = alt.Chart(frame, title=title, height=max(130, 24 * len(frame)) if named else 340)
    return chart.encode(y=alt.Y("sample:N", axis=axis, scale=scale))
