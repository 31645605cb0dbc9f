"""Charts of gene variances, before and after empirical Bayes moderation."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from scipy.special import gammaln

from voomkit import ModeratedFit
from voomkit.errors import InputError
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.plots.general import Limits, lines, xy
from voomkit.plots.labels import in_front
from voomkit.plots.theme import FALSE, GREY, HIT, MODERATED, ORDINARY, TRUE, colours, diagonal, overlay, rule

_TRUTH = {"truly changed": TRUE, "unchanged": FALSE}


def top_ranked(t: pd.Series, is_de: pd.Series, top: int = 50, title: str = "") -> alt.LayerChart:
    """The `top` largest statistics in order, coloured by whether the gene truly changed."""
    best = t.abs().nlargest(top)
    truth = np.where(is_de[best.index], *_TRUTH)
    frame = pd.DataFrame({"Rank": np.arange(len(best)) + 1, "Size of t (log scale)": best, "truth": truth})
    points = xy(frame, *frame.columns, title=title, log="y", colors=_TRUTH)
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
    x = 10 ** edges.repeat(2)[1:-1]  # each bar has two corners
    steps = pd.concat(
        pd.DataFrame({"Variance": x, "Genes": np.histogram(values, edges)[0].repeat(2), "set": name})
        for name, values in logs.items()
    )
    options: dict = {"log": "x", "x_limits": tuple(10**ends), "colors": {first: GREY} | colours(others)}
    filled = xy(steps[steps["set"] == first], *steps.columns, title=title, **options)
    outlines = xy(steps[steps["set"] != first], *steps.columns, **options)
    height = alt.Y("y:Q", title="Genes", stack=None)
    layers = filled.mark_area(clip=True, opacity=0.7), outlines.mark_line(clip=True, order=False)
    return overlay(*(part.encode(height) for part in layers))


def prior_to_posterior(fit: ModeratedFit, gene: str) -> alt.LayerChart:
    """The distribution of a gene's true variance, given its own data, the prior from all genes, or both."""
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
    x, y = "True variance", "Density (per log10 unit)"
    curves = pd.concat(
        pd.DataFrame({x: grid, y: _density(grid, *b), "source": name}) for name, b in beliefs.items()
    )
    colors = dict(zip(beliefs, [ORDINARY, GREY, MODERATED]))
    chart = lines(curves, x, y, "source", title=gene_names(fit.genes)[gene], log="x", colors=colors)
    return overlay(chart, *(rule(x=scale, color=colors[name]) for name, (_, scale) in beliefs.items()))


def moderation(
    ordinary: pd.Series, moderated: pd.Series, hits: pd.Series, limit: float | None = None, title: str = ""
) -> alt.LayerChart:
    """Moderated against ordinary t-statistics, with the `hits` in colour. Any beyond `limit` are drawn at it."""
    limit = limit or float(np.nanmax(np.abs([ordinary, moderated])))
    frame = pd.DataFrame({"Ordinary t": ordinary, "Moderated t": moderated}).clip(-limit, limit)
    frame = frame[in_front(frame["Ordinary t"], frame["Moderated t"])]
    frame = frame.assign(call=np.where(hits.reindex(frame.index), "hit", "not significant"))
    ends = (-limit, limit)
    colors = {"hit": HIT, "not significant": "#777777"}  # dark, as the shape of the whole cloud matters
    points = xy(frame, *frame.columns, title=title, x_limits=ends, y_limits=ends, colors=colors)
    return overlay(points.mark_circle(size=16, opacity=0.6), diagonal(*ends))


def false_in_top(statistics: pd.DataFrame, is_de: pd.Series, top: int = 50, title: str = "") -> alt.Chart:
    """For each column of t-statistics, how many unchanged genes a list of each length holds."""
    x, y = "Genes taken from the top of the list", "False ones among them"
    ranked = {name: t.abs().nlargest(top).index for name, t in statistics.items()}
    false = pd.DataFrame({name: np.cumsum(~is_de[genes].to_numpy()) for name, genes in ranked.items()})
    curves = false.assign(**{x: false.index + 1}).melt(x, var_name="ranking", value_name=y)
    colors = colours(statistics.columns)
    return lines(curves, x, y, "ranking", title=title, x_limits=(0, top), y_limits=(0, top), colors=colors)


def _density(variance: np.ndarray, df: float, scale: float) -> np.ndarray:
    """The density of log10 of a variance, when df x scale / variance is chi-square on df."""
    half = df * scale / (2 * variance)
    return np.log(10) * np.exp(df / 2 * np.log(half) - half - gammaln(df / 2))
