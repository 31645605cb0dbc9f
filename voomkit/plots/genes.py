"""Expression by group: chosen genes sample by sample, and the patterns of many genes."""

from contextlib import suppress
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit import Counts, Fit, Patterns, time_trends
from voomkit.errors import InputError, listing
from voomkit.method.design.variables import quantity
from voomkit.method.steps.summaries import as_groups
from voomkit.plots.general import in_lanes, mean_bars
from voomkit.plots.inputs import By, Columns, Genes, chosen_genes, expression, sample_columns, unit
from voomkit.plots.quality import SHAPES, coloured, safe_title, shaped
from voomkit.plots.theme import BLACK, BLUE, GREY, HALF_WIDTH, described, overlay, slant, themed

_MOST_PANELS = 36


def gene_counts(data: Any, gene: Genes, by: Columns = None, pair: By = None, title: str | None = None) -> Any:
    """The expression of a gene in each group, or of several genes in a panel each.

    data: Counts, a voom, a fit, the result of `analyze`, or a table of log2 values.
    gene: a symbol or id, or a list of them.
    by: the sample column along the axis; or two, of which the second gives the colour.
    pair: a column whose samples are joined by lines, such as the donor. Without it, bars show the means.

    A numeric column gets a numeric axis and a line: the model's fitted trend, with its other terms at their
    average, or where the model has no single trend, the least-squares line of each colour.
    """
    if isinstance(data, Counts):  # the other genes' values are not needed
        data = data.subset(genes=data.genes.index[chosen_genes(data.genes, gene)[0].index])
    values, sheet, genes = expression(data)
    names = chosen_genes(genes, gene)[0]
    factors, pairs = (sample_columns(columns, sheet, values.columns) for columns in (by, pair))
    if not 1 <= len(names) <= _MOST_PANELS:
        raise InputError(f"Give 1 to {_MOST_PANELS} genes, not {len(names):,}; gene_heatmap takes more.")
    if len(factors) not in (1, 2):
        known = "" if sheet is None else f" The sheet has {listing(sheet.columns)}."
        raise InputError(
            f"Give one sample column or two, as in by=['time', 'genotype'], not {len(factors)}.{known}"
        )
    fit = getattr(data, "fit", data)
    is_covariate = isinstance(fit, Fit) and factors[0].name in fit.design.covariates
    is_numeric = is_covariate or as_groups(factors[0]).dtype != "category"
    orient = "right" if len(names) > 1 else "bottom"
    coloured_by = None if is_numeric and len(factors) == 1 else _labels(factors[-1])
    samples, colour = coloured(values.columns, coloured_by, None, orient)
    channels = {"color": colour}
    if len(factors) == 1 and not is_numeric:
        colour["legend"] = None  # the axis names the groups
    if pairs and pairs[0].nunique() <= len(SHAPES):
        samples["kind"], channels["shape"] = shaped(pairs[0], orient)
    samples["pair"] = _levels(pairs[0])[1] if pairs else ""
    if is_numeric:
        samples = samples.assign(place=quantity(factors[0]), offset=0)
        x = _numeric_axis(factors[0], padding=12)
        width = HALF_WIDTH if len(names) == 1 else 200
    else:
        levels, samples["place"] = _levels(factors[0])
        groups = list(samples["group"].cat.categories) if len(factors) == 2 else []
        needed = max(160, 26 * len(levels) * max(len(groups), 1))
        width = HALF_WIDTH if len(names) == 1 else min(needed, HALF_WIDTH)
        x = _levels_axis(factors[0], levels, width, padding=0.5)
        samples = in_lanes(samples, groups, room=0.75 * width / len(levels), widest=50)
        if pairs:  # the lines that join pairs are easier to follow without jitter
            samples["offset"] = samples["lane"]
    frame = samples.iloc[np.tile(np.arange(len(samples)), len(names))].assign(
        gene=np.repeat(names.to_numpy(), len(samples)), log_cpm=values.iloc[names.index].to_numpy().ravel()
    )
    if isinstance(data, Counts):
        frame["count"] = data.counts.iloc[names.index].to_numpy().ravel()

    y = alt.Y("log_cpm:Q", title=f"Expression ({unit(data)})", scale=alt.Scale(zero=False, padding=12))
    base, aside = alt.Chart().encode(x=x, y=y), alt.ExprRef("datum.offset")
    size = 130 if len(names) == 1 and len(samples) <= 60 else 50
    dots = base.mark_point(filled=True, size=size, opacity=0.8, xOffset=aside)
    layers = [dots.encode(**channels, tooltip=["sample:N", "count:Q" if "count" in frame else "log_cpm:Q"])]
    by_second = {"color": colour} if len(factors) == 2 else {}
    if is_numeric:
        frame["fitted"] = _trend(frame, fit if is_covariate and not by_second else None, factors[0], names)
        layers.insert(0, base.mark_line(color=BLACK).encode(y="fitted:Q", **by_second))
    if pairs:
        joins = base.mark_line(strokeWidth=2 if len(samples) <= 60 else 0.7, color=GREY, xOffset=aside)
        layers.insert(0, joins.encode(detail="pair:N", **by_second))
    elif not is_numeric:  # on top, or many points would hide the bars
        means = base.transform_aggregate(log_cpm="mean(log_cpm)", groupby=["gene", "place", "lane", "bar"])
        layers.append(mean_bars(means))
    by_what = " and ".join(str(factor.name) for factor in factors)
    text = f"Expression of {', '.join(names)} in {len(samples):,} samples, by {by_what}."
    if len(names) > 1:
        panels = _panels(alt.layer(*layers, data=frame, width=width, height=170), "gene", names.tolist())
        return described(panels.resolve_scale(y="independent").properties(title=title or ""), text)
    first, *rest = (layer.properties(data=frame) for layer in layers)
    heading = names.iloc[0] if title is None else title
    return described(overlay(first.properties(width=width, title=heading), *rest), text)


def patterns(found: Patterns, title: str = "") -> Any:
    """A panel for each pattern of `vk.patterns`: its average, in a band that holds 80% of its genes."""
    if not isinstance(found, Patterns):
        raise InputError("Give the result of vk.patterns, as in plots.patterns(vk.patterns(result)).")
    grouped = found.means.groupby(found.genes["pattern"])
    along, others = found.groups.iloc[:, 0], found.groups.iloc[:, 1:]
    parts = {"mean": found.centres, "low": grouped.quantile(0.1), "high": grouped.quantile(0.9)}
    frame = pd.DataFrame({name: part.to_numpy().ravel().round(3) for name, part in parts.items()})
    names = [f"Pattern {k}: {size:,} genes" for k, size in grouped.size().items()]
    lines = pd.Series([", ".join(map(str, row)) for row in others.to_numpy()], name=", ".join(others))
    frame["pattern"] = np.repeat(names, len(along))
    frame["place"] = np.tile(along, len(names))
    frame["group"] = np.tile(lines, len(names))
    x = _numeric_axis(along)
    if along.dtype == "category":
        x = _levels_axis(along, along.cat.categories.tolist(), 170, padding=0.2)
    by_line = coloured(lines.index, lines.astype(pd.CategoricalDtype(lines.unique())), None)[1]
    base = alt.Chart().encode(x=x, color=by_line if others.shape[1] else alt.value(BLUE))
    band = base.mark_area(opacity=0.2).encode(y=alt.Y("low:Q", title="z-score", stack=None), y2="high:Q")
    layers = alt.layer(band, base.mark_line().encode(y="mean:Q"), data=frame, width=170, height=110)
    return described(_panels(layers, "pattern", names).properties(title=title), repr(found))


def _panels(layers: Any, field: str, names: list[str]) -> Any:
    header = alt.Header(title=None, labelFontWeight="bold", labelPadding=4, labelLimit=0)
    header["labelExpr"] = "split(datum.value, ': ')"  # two lines, so that a panel can be narrow
    columns = 2 if len(names) == 4 else max(2, 700 // (layers["width"] + 50))
    panels = layers.facet(alt.Facet(f"{field}:N", sort=names, header=header), columns=columns)
    return themed(panels.resolve_scale(x="independent"))


def _numeric_axis(column: pd.Series, **scale: Any) -> alt.X:
    return alt.X("place:Q", title=safe_title(column), scale=alt.Scale(zero=False, nice=False, **scale))


def _levels_axis(column: pd.Series, levels: list[str], width: int, padding: float) -> alt.X:
    axis = alt.Axis(title=safe_title(column), labelAngle=slant(levels, width), labelLimit=0)
    return alt.X("place:N", scale=alt.Scale(domain=levels, padding=padding), axis=axis)


def _trend(frame: pd.DataFrame, fit: Fit | None, covariate: pd.Series, names: pd.Series) -> np.ndarray:
    """The fitted value for each row: the model's trend if it has one, or else its group's least-squares line."""
    if fit is not None:
        with suppress(InputError):  # the covariate is in an interaction
            trends = time_trends(fit, str(covariate.name)).iloc[names.index]
            return trends[quantity(covariate)].to_numpy().ravel()
    points = frame.reset_index()[["gene", "group", "place", "log_cpm"]].dropna()
    keys = [points["gene"], points["group"].astype(str)]
    x, y = (points[name] - points[name].groupby(keys).transform("mean") for name in ("place", "log_cpm"))
    slope = ((x * y).groupby(keys).transform("sum") / (x * x).groupby(keys).transform("sum")).fillna(0)
    return (points["log_cpm"] - y + slope * x).reindex(range(len(frame))).to_numpy()


def _labels(column: pd.Series) -> pd.Series:
    """A column as a categorical. Numbers become labels, in numerical order."""
    groups = as_groups(column)
    return groups if groups.dtype == "category" else as_groups(groups.astype("category").map("{:g}".format))


def _levels(column: pd.Series) -> tuple[list[str], np.ndarray]:
    """A column's levels, and the level of each sample. Text keeps the order of the sample sheet."""
    labels = _labels(column)
    is_text = pd.api.types.is_string_dtype(column.dtype)
    return list(labels.unique() if is_text else labels.cat.categories), labels.to_numpy()
