"""Charts of many genes at once: the twofold rule, the p-value histogram and the Benjamini-Hochberg line."""

from collections.abc import Mapping
from functools import partial

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import p_adjust, pi0
from voomkit.errors import InputError
from voomkit.method.steps.fdr import probabilities
from voomkit.plots.general import bars, binned, colour, labelled_bars, scatter, xy
from voomkit.plots.inputs import require_fdr
from voomkit.plots.parts import changed
from voomkit.plots.theme import BLACK, FALSE, HIT, NOT_HIT, TRUE, beside, overlay, rule


def fdr_areas(
    p: ArrayLike, cutoff: float, largest: float = 1, bins: int = 20, title: str = ""
) -> alt.LayerChart:
    """The histogram of p-values, of total area 1, with the hits up to `cutoff` split into false and true.

    The false ones are estimated by the rectangle under the flat level pi0. The axis ends at `largest`.
    """
    values = p_values(p)
    if not 0 <= cutoff <= 1:
        raise InputError(f"The cutoff is a p-value, between 0 and 1, not {cutoff}.")
    whole = binned(values, bins, range=(0, largest))
    # The bar that holds the cutoff is coloured in proportion to its hits, which keeps the area exact.
    fraction = binned(values[values <= cutoff], bins, range=(0, largest))["y"] / whole["y"]
    whole["y"] /= len(values) * largest / bins
    hits = whole.assign(x2=whole["x"] + fraction * largest / bins)[fraction > 0]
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
    require_fdr(q)
    hit = p_adjust(ordered) <= q
    ranks = min(ranks or max(20, 2 * hit.sum()), len(ordered))
    largest = largest or 2 * q * ranks / len(ordered)
    x, y = "Rank k", "p-value"
    genes = pd.DataFrame(
        {x: np.arange(len(ordered)) + 1, y: ordered, "call": np.where(hit, "hits", "not hits")}
    )
    genes = genes[: ranks : max(1, ranks // 1000)]  # more points than this would only cover one another
    line = pd.DataFrame({x: [0, ranks], y: [0, q * ranks / len(ordered)], "call": "BH line"})
    colors = {"hits": HIT, "not hits": NOT_HIT, "BH line": BLACK}
    draw = partial(xy, x=x, y=y, color="call", colors=colors, x_limits=(0, ranks), y_limits=(0, largest))
    size = 90 if ranks <= 100 else 25
    points = draw(genes[genes[y] <= largest], title=title).mark_circle(size=size, opacity=1)
    return overlay(points, draw(line).mark_line(strokeWidth=2, clip=True))


def p_value_mixture(p: ArrayLike, changed: ArrayLike, bins: int = 20, title: str = "") -> alt.Chart:
    """The histogram of p-values where the truth is known, with changed genes stacked on unchanged ones."""
    values, truth = np.asarray(p, dtype=float), np.asarray(changed, dtype=bool)
    if values.shape != truth.shape:
        raise InputError(f"There are {values.size:,} p-values and {truth.size:,} truths; give one each.")
    every, unchanged = (binned(part, bins, range=(0, 1)) for part in (p_values(values), values[~truth]))
    parts = {"changed genes": (TRUE, every), "unchanged genes": (FALSE, unchanged)}
    return areas(parts, "p-value", "Genes", title)


def hits_by_rule(hits: pd.DataFrame, changed: ArrayLike, title: str = "") -> alt.LayerChart:
    """For each column of calls (True for a hit), how many hits are true and false, against the truth."""
    every, false = hits.sum(), hits[~np.asarray(changed, dtype=bool)].sum()
    tally = pd.concat({"true hits": every, "false hits": false}, names=["kind", "rule"]).reset_index(name="y")
    x = alt.X("rule:N", title="Rule").scale(domain=list(hits)).axis(labelAngle=0)
    y = alt.Y("y:Q", title="Genes", stack=None)  # the false hits are drawn over the bar of all hits
    by_kind = colour("kind", ["false hits", "true hits"])
    columns = alt.Chart(tally, title=title).mark_bar().encode(x, y, by_kind)
    tops = pd.DataFrame({"rule": list(hits), "y": every + 0.07 * max(1, every.max())})  # room for the labels
    tops["label"] = [f"{some:,} of {total:,}" for some, total in zip(false, every)]
    return overlay(columns, alt.Chart(tops).mark_text(baseline="top").encode(x, y, alt.Text("label:N")))


def p_values(p: ArrayLike) -> np.ndarray:
    """The p-values that are not missing, from a list or from a table of results."""
    values = probabilities(p["p_value"] if isinstance(p, pd.DataFrame) and "p_value" in p else p)
    if np.isnan(values).all():
        raise InputError("Give p-values, between 0 and 1, as a list or as the result of top_table.")
    return values[~np.isnan(values)]


def areas(
    parts: Mapping[str, tuple[str, pd.DataFrame]], x_title: str, y_title: str, title: str = ""
) -> alt.Chart:
    """Histograms, each drawn over the one before. `parts` maps a name to a colour and a result of `binned`."""
    frame = pd.concat(part.assign(area=name) for name, (_, part) in parts.items())
    by_part = colour("area", {name: color for name, (color, _) in parts.items()}, columns=2)
    chart = bars(frame, x_title, y_title, title, clip=True, stroke=None).encode(by_part)
    chart.encoding.x["axis"] = alt.Axis(format=".3~g", tickCount=5)
    return chart


def ratio_by_count(log_ratio: pd.Series, reads: pd.Series, title: str = "") -> alt.LayerChart:
    """Each gene's log2 ratio against its total reads, with those beyond twofold in colour."""
    colours = {"more than twofold": HIT, "twofold or less": NOT_HIT}
    frame = pd.DataFrame({"Reads in all samples": reads, "log2 fold change": log_ratio})
    frame["size"] = np.where(frame["log2 fold change"].abs() > 1, *colours)
    points = scatter(frame.drop_duplicates(), *frame.columns, title=title, log="x", colors=colours)
    return overlay(points, rule(y=1), rule(y=-1))


def ladder(sham: pd.Series, real: pd.Series) -> alt.HConcatChart:
    """The genes called after each stage of an analysis, in a sham comparison (all false) and a real one."""
    limits = [0, 1.25 * max(sham.max(), real.max(), 1)]
    x = alt.X("x:Q", title="Genes called").scale(domain=limits, nice=False).axis(tickCount=3)

    def panel(called: pd.Series, title: str, color: str, named: bool) -> alt.LayerChart:
        chart = labelled_bars(called, called.map("{:,}".format), x, color, labels=named)
        return changed(chart, title=title, height=45 * len(called))

    return beside(panel(sham, "Sham: all false", FALSE, True), panel(real, "The drug", HIT, False), width=250)
