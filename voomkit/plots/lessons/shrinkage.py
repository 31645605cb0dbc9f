"""Charts of gene variances, before and after they borrow from one another."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy.special import gammaln

from voomkit import ModeratedFit
from voomkit.errors import InputError
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.plots.general import Limits, lines, xy
from voomkit.plots.theme import (
    BLACK,
    FALSE,
    GREY,
    MODERATED,
    ORDINARY,
    TRUE,
    colours,
    diagonal,
    overlay,
    rule,
)

_TRUTH = {"truly changed": TRUE, "unchanged": FALSE}


def top_ranked(t: pd.Series, is_de: pd.Series, top: int = 50, title: str = "") -> alt.LayerChart:
    """The `top` largest statistics in order, coloured by whether the gene truly changed."""
    best = t.abs().nlargest(top)
    truth = np.where(is_de[best.index], *_TRUTH)
    frame = pd.DataFrame({"Rank": np.arange(len(best)) + 1, "|t|": best, "truth": truth})
    points = xy(
        frame, "Rank", "|t|", "truth", title=title, y_title="Size of t (log scale)", log="y", colors=_TRUTH
    )
    return overlay(points.mark_circle(size=70, opacity=1))


def variance_errors(
    estimated: pd.Series, true: pd.Series, marked: pd.Index, label: str = "marked", title: str = ""
) -> alt.LayerChart:
    """Each gene's estimated variance against its true one, with the `marked` genes in colour."""
    frame = pd.DataFrame({"True variance": true, "Estimated variance": estimated})
    frame["group"] = np.where(frame.index.isin(marked), label, "other genes")
    frame = frame.sort_values("group", key=lambda group: group == label)
    points = xy(frame, *frame.columns, title=title, log="xy", colors={label: ORDINARY, "other genes": GREY})
    size = alt.Size("group:N", scale=alt.Scale(domain=[label, "other genes"], range=[90, 20]), legend=None)
    return overlay(points.mark_circle(opacity=0.8).encode(size=size), diagonal(true.min(), true.max()))


def variance_spread(
    variances: Mapping[str, pd.Series | np.ndarray], limits: Limits = None, title: str = ""
) -> alt.LayerChart:
    """Outlined histograms of sets of variances, on a log scale. The first set is filled, in grey."""
    first, *others = variances
    logs = {name: np.log10(np.asarray(values)[np.asarray(values) > 0]) for name, values in variances.items()}
    ends = np.log10(limits) if limits else np.quantile(np.concatenate([*logs.values()]), [0.0005, 0.9995])
    edges = np.linspace(ends[0], ends[1], 51)
    steps = [
        pd.DataFrame(
            {"x": 10 ** edges.repeat(2)[1:-1], "y": np.histogram(values, edges)[0].repeat(2), "set": name}
        )
        for name, values in logs.items()
    ]
    options: dict[str, Any] = {
        "x_title": "Variance",
        "log": "x",
        "x_limits": tuple(10**ends),
        "colors": {first: GREY} | _colours(others),
    }
    filled = xy(steps[0], "x", "y", "set", title=title, **options).mark_area(clip=True, opacity=0.7)
    outlines = [xy(step, "x", "y", "set", **options).mark_line(clip=True, order=False) for step in steps[1:]]
    height = alt.Y("y:Q", title="Genes", stack=None)
    return overlay(*(layer.encode(y=height) for layer in (filled, *outlines)))


def prior_to_posterior(fit: ModeratedFit, gene: str) -> alt.LayerChart:
    """What the other genes, this gene's data, and both together say of its true variance."""
    gene = find_gene(fit.genes, gene)
    d0, s2_prior = (pd.Series(value, fit.sigma.index)[gene] for value in (fit.df_prior, fit.s2_prior))
    d, s2 = fit.df_residual[gene], fit.sigma[gene] ** 2
    if not (0 < d0 < np.inf and s2 > 0):
        raise InputError("These curves need a finite, positive prior df and a gene whose replicates differ.")
    beliefs = {
        "this gene alone": (d, s2),
        "prior: all genes": (d0, s2_prior),
        "posterior: both": (d0 + d, fit.s2_post[gene]),
    }
    grid = np.geomspace(min(s2, s2_prior) / 10, max(s2, s2_prior) * 30, 300)
    curves = pd.concat(
        pd.DataFrame(
            {"True variance": grid, "Density (per log10 unit)": _density(grid, *belief), "source": name}
        )
        for name, belief in beliefs.items()
    )
    colors = dict(zip(beliefs, [ORDINARY, GREY, MODERATED]))
    chart = lines(curves, *curves.columns, title=gene_names(fit.genes)[gene], log="x", colors=colors)
    return overlay(chart, *(rule(x=beliefs[name][1], color=colors[name]) for name in beliefs))


def moderation(
    ordinary: pd.Series, moderated: pd.Series, hits: pd.Series, limit: float | None = None, title: str = ""
) -> alt.LayerChart:
    """Moderated against ordinary t-statistics, with the `hits` in colour. The axes end at `limit`."""
    limit = limit or float(np.nanmax(np.abs([ordinary, moderated])))
    frame = pd.DataFrame({"Ordinary t": ordinary, "Moderated t": moderated}).clip(-limit, limit)
    frame["call"] = np.where(hits.reindex(frame.index), "hit", "not significant")
    ends, colors = (-limit, limit), colours(["hit", "not significant"])
    points = xy(frame, *frame.columns, title=title, x_limits=ends, y_limits=ends, colors=colors)
    return overlay(points.mark_circle(size=16, opacity=0.6), diagonal(*ends))


def false_in_top(statistics: pd.DataFrame, is_de: pd.Series, top: int = 50, title: str = "") -> alt.Chart:
    """For each column of t-statistics, how many unchanged genes a list of each length holds."""
    x, y = "Genes taken from the top of the list", "False ones among them"
    ranked = {name: t.abs().nlargest(top).index for name, t in statistics.items()}
    false = pd.DataFrame({name: np.cumsum(~is_de[genes].to_numpy()) for name, genes in ranked.items()})
    curves = false.assign(**{x: false.index + 1}).melt(x, var_name="ranking", value_name=y)
    colors = _colours(statistics.columns)
    return lines(curves, x, y, "ranking", title=title, x_limits=(0, top), y_limits=(0, top), colors=colors)


def _colours(names: Iterable[str]) -> dict[str, str]:
    """The course's colours, and black for what only a simulation can show."""
    return {name: BLACK if name in ("oracle", "simulated") else c for name, c in colours(names).items()}


def _density(variance: np.ndarray, df: float, scale: float) -> np.ndarray:
    """The density of log10 of a variance, when df x scale / variance is chi-square on df."""
    half = df * scale / (2 * variance)
    return np.log(10) * np.exp(df / 2 * np.log(half) - half - gammaln(df / 2))
