"""Charts of many genes at once: the twofold rule, the p-value histogram and the Benjamini-Hochberg line."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import p_adjust, pi0
from voomkit.errors import InputError
from voomkit.plots.general import colour, scatter, xy
from voomkit.plots.theme import BLACK, FALSE, HIT, NOT_HIT, TRUE, beside, overlay, rule, themed


def fdr_areas(
    p: ArrayLike, cutoff: float, largest: float = 1, bins: int = 20, title: str = ""
) -> alt.LayerChart:
    """The histogram of p-values, of total area 1, with the hits up to `cutoff` split into false and true.

    The false ones are estimated by the rectangle under the flat level pi0. The axis ends at `largest`.
    """
    values = p_values(p)
    if not 0 <= cutoff <= 1:
        raise InputError(f"The cutoff is a p-value, between 0 and 1, not {cutoff}.")
    genes, edges = np.histogram(values, bins, range=(0, largest))
    whole = pd.DataFrame({"x": edges[:-1], "x2": edges[1:], "y": genes / (len(values) * np.diff(edges))})
    # The bar that the cutoff falls in is coloured by its fraction of hits, which keeps the area exact.
    share = np.histogram(values[values <= cutoff], edges)[0] / np.maximum(genes, 1)
    hits = whole.assign(x2=edges[:-1] + share * np.diff(edges))[share > 0]
    level = pi0(values)
    false = pd.DataFrame({"x": [0.0], "x2": [min(cutoff, largest)], "y": [level]})
    parts = {
        "not hits": (NOT_HIT, whole),
        "true hits (estimate)": (TRUE, hits),
        "false hits (estimate)": (FALSE, false),
    }
    flat = rule(y=level)
    return overlay(
        areas(parts, "p-value", "Density", title),
        flat,
        flat.mark_text(text=f"\N{GREEK SMALL LETTER PI}0 = {level:.2f}", align="right", dy=-20, x="width"),
    )


def bh_line(
    p: ArrayLike, q: float = 0.05, ranks: int | None = None, largest: float | None = None, title: str = ""
) -> alt.LayerChart:
    """The sorted p-values against the line q k / G, with the hits in colour.

    It shows the `ranks` smallest, up to the p-value `largest`: by default, enough to see the crossing.
    """
    ordered = np.sort(p_values(p))
    if not 0 < q <= 1:
        raise InputError(f"The FDR must be above 0 and at most 1, not {q}; write 5% as 0.05.")
    hit = p_adjust(ordered) <= q
    ranks = min(ranks or max(20, 2 * hit.sum()), len(ordered))
    largest = largest or 2 * q * ranks / len(ordered)
    genes = pd.DataFrame(
        {"k": np.arange(1, len(ordered) + 1), "p": ordered, "call": np.where(hit, "hits", "not hits")}
    )
    axes: dict = {"x_title": "Rank k", "y_title": "p-value", "x_limits": (0, ranks), "y_limits": (0, largest)}
    colors = {"hits": HIT, "not hits": NOT_HIT, "BH line": BLACK}
    step = max(1, ranks // 1000)  # more points than this only cover one another
    points = xy(
        genes[:ranks:step].query("p <= @largest"), "k", "p", "call", colors=colors, title=title, **axes
    )
    line = pd.DataFrame({"k": [0, ranks], "p": [0, q * ranks / len(ordered)], "call": "BH line"})
    return overlay(
        points.mark_circle(size=90 if ranks <= 100 else 25, opacity=1),
        xy(line, "k", "p", "call", colors=colors, **axes).mark_line(strokeWidth=2, clip=True),
    )


def p_value_mixture(p: ArrayLike, changed: ArrayLike, bins: int = 20, title: str = "") -> alt.Chart:
    """The histogram of p-values where the truth is known, with changed genes stacked on unchanged ones."""
    values, truth = np.asarray(p, dtype=float), np.asarray(changed, dtype=bool)
    if values.shape != truth.shape:
        raise InputError(f"There are {values.size:,} p-values and {truth.size:,} truths; give one each.")
    every, edges = np.histogram(p_values(values), bins, range=(0, 1))
    whole = pd.DataFrame({"x": edges[:-1], "x2": edges[1:], "y": every})
    null = whole.assign(y=np.histogram(values[~truth], edges)[0])
    parts = {"changed genes": (TRUE, whole), "unchanged genes": (FALSE, null)}
    return themed(areas(parts, "p-value", "Genes", title))


def hits_by_rule(hits: pd.DataFrame, changed: ArrayLike, title: str = "") -> alt.LayerChart:
    """For each column of calls (True for a hit), how many hits are true and false, against the truth."""
    truth = np.asarray(changed, dtype=bool)
    tally = pd.DataFrame({"false": hits[~truth].sum(), "all": hits.sum()}).rename_axis("rule").reset_index()
    kinds = {"false hits": ("zero", "false"), "true hits": ("false", "all")}
    stacked = pd.concat(
        tally.assign(zero=0, kind=kind).rename(columns={low: "y2", high: "y"})[["rule", "kind", "y", "y2"]]
        for kind, (low, high) in kinds.items()
    )
    x = alt.X(
        "rule:N", scale=alt.Scale(domain=list(tally["rule"])), axis=alt.Axis(title="Rule", labelAngle=0)
    )
    columns = alt.Chart(stacked, title=title).mark_bar()
    columns = columns.encode(x, alt.Y("y:Q", title="Genes"), alt.Y2("y2:Q"), colour("kind", list(kinds)))
    tally["top"] = tally["all"] + 0.07 * max(1, tally["all"].max())  # keeps the label inside the axes
    tally["label"] = [f"{false:,} of {every:,}" for false, every in zip(tally["false"], tally["all"])]
    labels = alt.Chart(tally).mark_text(baseline="top").encode(x, alt.Y("top:Q"), alt.Text("label:N"))
    return overlay(columns, labels)


def fdp_by_experiment(fdp: np.ndarray, fdr: float, title: str = "") -> alt.LayerChart:
    """Each experiment's false discovery proportion, with a dashed line at the `fdr` that was asked for."""
    frame = pd.DataFrame({"Experiment": np.arange(len(fdp)) + 1, "False discovery proportion (%)": 100 * fdp})
    points = xy(frame, *frame.columns, title=title, x_limits=(0, len(fdp)), y_limits=(0, 100))
    return overlay(points.mark_circle(size=25, opacity=0.7, color=FALSE), rule(y=100 * fdr))


def p_values(p: ArrayLike) -> np.ndarray:
    """The p-values that are not missing, from a list or from a table of results."""
    if isinstance(p, pd.DataFrame) and "p_value" in p:
        p = p["p_value"]
    values = np.asarray(p, dtype=float)
    if values.ndim != 1 or ((values < 0) | (values > 1)).any() or np.isnan(values).all():
        raise InputError("Give p-values, between 0 and 1, as a list or as the result of top_table.")
    return values[~np.isnan(values)]


def areas(
    parts: Mapping[str, tuple[str, pd.DataFrame]], x_title: str, y_title: str, title: str = ""
) -> alt.Chart:
    """`parts` maps a name to a colour and its bars (`x` to `x2`, `y` high). Each is drawn over the last."""
    bars = pd.concat(frame.assign(area=name) for name, (_, frame) in parts.items())
    by_part = colour("area", {name: color for name, (color, _) in parts.items()})
    return (
        alt.Chart(bars, title=title)
        .mark_rect(clip=True)
        .encode(
            x=alt.X(
                "x:Q", title=x_title, scale=alt.Scale(nice=False), axis=alt.Axis(format=".3~g", tickCount=5)
            ),
            x2=alt.X2("x2:Q"),
            y=alt.Y("y:Q", title=y_title),
            y2=alt.Y2Datum(0),
            color=by_part.legend(title=None, orient="bottom", columns=2),
        )
    )


def ratio_by_count(log_ratio: pd.Series, reads: pd.Series, title: str = "") -> alt.LayerChart:
    """Each gene's log2 ratio against its total reads, with those beyond twofold in colour."""
    colours = {"more than twofold": HIT, "twofold or less": NOT_HIT}
    frame = pd.DataFrame({"Reads in all samples": reads, "log2 fold change": log_ratio})
    frame["size"] = np.where(frame["log2 fold change"].abs() > 1, *colours)
    points = scatter(frame.drop_duplicates(), *frame.columns, title=title, log="x", colors=colours)
    return overlay(points, rule(y=1), rule(y=-1))


def ladder(sham: pd.Series, real: pd.Series) -> alt.HConcatChart:
    """The genes called after each stage of an analysis, in a sham comparison (all false) and a real one."""
    scale = alt.Scale(domain=[0, 1.25 * max(sham.max(), real.max(), 1)], nice=False)

    def panel(called: pd.Series, title: str, color: str, named: bool) -> alt.LayerChart:
        frame = pd.DataFrame({"stage": called.index, "genes": called.to_numpy()})
        stages = alt.Axis(title=None, labels=named, ticks=False, labelLimit=300, labelPadding=8)
        base = alt.Chart(frame, title=title, height=45 * len(frame)).encode(
            x=alt.X("genes:Q", title="Genes called", scale=scale, axis=alt.Axis(tickCount=3)),
            y=alt.Y("stage:N", scale=alt.Scale(domain=list(called.index)), axis=stages),
        )
        numbers = base.mark_text(align="left", dx=5).encode(text=alt.Text("genes:Q", format=","))
        return overlay(base.mark_bar(color=color), numbers)

    return beside(panel(sham, "Sham: all false", FALSE, True), panel(real, "The drug", HIT, False), width=250)
