"""Chosen genes, sample by sample."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.counts import Counts
from voomkit.method.steps.summaries import as_groups
from voomkit.plots.inputs import By, Columns, Genes, chosen_genes, expression, sample_columns, unit
from voomkit.plots.quality import SHAPES, coloured, safe_title, shaped
from voomkit.plots.theme import BLACK, GREY, HALF_WIDTH, described, overlay, themed

_MOST_PANELS = 36


def gene_counts(data: Any, gene: Genes, by: Columns = None, pair: By = None, title: str | None = None) -> Any:
    """The expression of a gene in each group, or of several genes in a panel each.

    data: Counts, a voom, a fit, the result of `analyze`, or a table of log2 values.
    gene: a symbol or id, or a list of them.
    by: the sample column along the axis; or two, of which the second gives the colour.
    pair: a column whose samples are joined by lines, such as the donor. Without it, bars show the means.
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
    levels, places = _levels(factors[0])
    orient = "right" if len(names) > 1 else "bottom"
    samples, colour = coloured(values.columns, _labels(factors[-1]), None, orient)
    channels = {"color": colour}
    if len(factors) == 1:
        colour["legend"] = None  # the axis names the groups
    if pairs and pairs[0].nunique() <= len(SHAPES):
        samples["kind"], channels["shape"] = shaped(pairs[0], orient)
    lanes = 1 if len(factors) == 1 else samples["group"].nunique()
    width = HALF_WIDTH if len(names) == 1 else int(np.clip(26 * len(levels) * lanes, 160, HALF_WIDTH))
    pixels = min(50, 0.75 * width / (len(levels) * lanes))  # the width of one group's lane
    lane = samples["group"].cat.codes - (lanes - 1) / 2 if lanes > 1 else 0
    samples = samples.assign(place=places, lane=pixels * lane, pair=_levels(pairs[0])[1] if pairs else "")
    spread = (0.5 + 0.618 * samples.groupby(["place", "lane"]).cumcount()) % 1 - 0.5
    samples["offset"] = samples["lane"] + (0 if pairs else 0.6 * pixels * spread)
    frame = samples.iloc[np.tile(np.arange(len(samples)), len(names))].assign(
        gene=np.repeat(names.to_numpy(), len(samples)), log_cpm=values.iloc[names.index].to_numpy().ravel()
    )
    if isinstance(data, Counts):
        frame["count"] = data.counts.iloc[names.index].to_numpy().ravel()

    slant = 0 if 8 * len(levels) * max(map(len, levels)) <= width else -40
    axis = alt.Axis(title=safe_title(factors[0]), labelAngle=slant, labelLimit=0)
    y = alt.Y("log_cpm:Q", title=f"Expression ({unit(data)})", scale=alt.Scale(zero=False, padding=12))
    base = alt.Chart().encode(x=alt.X("place:N", scale=alt.Scale(domain=levels, padding=0.5), axis=axis), y=y)
    aside = alt.ExprRef("datum.offset")
    dots = base.mark_point(
        filled=True, size=130 if len(names) == 1 and len(samples) <= 60 else 50, opacity=0.8, xOffset=aside
    )
    dots = dots.encode(**channels, tooltip=["sample:N", "count:Q" if "count" in frame else "log_cpm:Q"])
    if pairs:
        guide = base.mark_line(strokeWidth=2, color=GREY, xOffset=aside).encode(detail="pair:N")
        guide = guide if len(factors) == 1 else guide.encode(color=colour)
    else:
        guide = base.transform_aggregate(
            log_cpm="mean(log_cpm)", groupby=["gene", "place", "lane"]
        ).mark_point(
            shape="stroke",
            size=(0.9 * pixels) ** 2,
            color=BLACK,
            opacity=1,
            xOffset=alt.ExprRef("datum.lane"),
        )
    text = f"Expression of {', '.join(names)} in {len(samples):,} samples, by "
    text += " and ".join(str(factor.name) for factor in factors) + "."
    if len(names) == 1:
        heading = names.iloc[0] if title is None else title
        layers = guide.properties(data=frame, width=width, title=heading), dots.properties(data=frame)
        return described(overlay(*layers), text)
    header = alt.Header(title=None, labelFontWeight="bold", labelPadding=4, labelLimit=0)
    panels = alt.layer(guide, dots, data=frame, width=width, height=170).facet(
        alt.Facet("gene:N", sort=names.tolist(), header=header),
        columns=2 if len(names) == 4 else max(2, 700 // (width + 50)),
    )
    return described(
        themed(panels.resolve_scale(x="independent", y="independent").properties(title=title or "")), text
    )


def _labels(column: pd.Series) -> pd.Series:
    """Numbers too as labels, in their order."""
    groups = as_groups(column)
    return groups if groups.dtype == "category" else as_groups(groups.astype("category").map("{:g}".format))


def _levels(column: pd.Series) -> tuple[list[str], np.ndarray]:
    """A column's levels, and each sample's. Text keeps the order of the sample sheet."""
    labels = _labels(column)
    is_text = pd.api.types.is_string_dtype(column.dtype)
    return list(labels.unique() if is_text else labels.cat.categories), labels.to_numpy()
