"""Charts of two ways in which counts differ from normal data: composition bias and the mean-variance trend."""

from collections.abc import Iterable, Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from voomkit import Counts, Fit, cpm, lm_fit, lowess
from voomkit.errors import InputError, require_choice
from voomkit.method.gene_sets.lookup import find_gene
from voomkit.method.steps.observations import Trend, Voom
from voomkit.plots.general import cloud, colour, lines, xy
from voomkit.plots.theme import BLACK, PURPLE, SKY, TRUE, above, beside, colours, layer, overlay, rule

_SQRT_SD = "\N{SQUARE ROOT}(residual SD)"


def composition(
    data: Counts, sample: str, reference: str, mark: Iterable[str] = (), title: str = ""
) -> alt.LayerChart:
    """Each gene's CPM ratio between two samples, with a line at the median, which normalisation brings to 0.

    The genes whose ids are in `mark` are drawn in colour.
    """
    values = cpm(data.subset(samples=[sample, reference]))
    logs = np.log2(values[(values > 0).all(axis=1)])
    genes = pd.DataFrame({"x": logs.mean(axis=1), "y": logs[sample] - logs[reference]})
    marked = genes[genes.index.isin(list(mark))]
    limit = np.ceil(max(2, genes["y"].abs().quantile(0.999), *marked["y"].abs() + 0.2))
    x_title, y_title = "Average expression (log2 CPM)", f"log2 CPM ratio, {sample} / {reference}"
    points = cloud(genes, "x", "y", title=title, x_title=x_title, y_title=y_title, y_limits=(-limit, limit))
    median = rule(y=genes["y"].median(), strokeDash=[1, 0], strokeWidth=3)
    return overlay(points, median, rule(y=0), layer(marked).mark_circle(size=60, opacity=0.9, color=TRUE))


def count_noise(
    counts: pd.DataFrame, bcv: float, per_million: bool = False, title: str = ""
) -> alt.LayerChart:
    """Each gene's CV between replicates of equal depth, against its mean, with the curve sqrt(1 / mean + bcv^2).

    `per_million` puts CPM on the x axis, so that a gene keeps its place whatever the depth.
    """
    if counts.shape[1] < 2:
        raise InputError("A coefficient of variation needs at least two replicates; give more columns.")
    values = counts.to_numpy(dtype=float)
    values = values[values.any(axis=1)]
    mean = values.mean(axis=1)
    unit = mean.sum() / 1e6 if per_million else 1
    x = "Mean expression (CPM)" if per_million else "Mean count (reads)"
    y = "CV between replicates (%)"
    genes = pd.DataFrame({x: mean / unit, y: 100 * values.std(axis=1, ddof=1) / mean})
    limits = (0.1, 1e4) if per_million else (1, 1e5)
    grid = np.geomspace(limits[0], limits[1], 80)
    counting = 1 / (grid * unit)
    parts: dict = {"counting alone": counting, "biology alone": bcv**2, "both": counting + bcv**2}
    curves = pd.concat(pd.DataFrame({x: grid, y: 100 * np.sqrt(v), "part": k}) for k, v in parts.items())
    axes: dict = {"log": "x", "x_limits": limits, "y_limits": (0, 120)}
    colors = dict(zip(parts, (SKY, PURPLE, BLACK)))
    return overlay(
        cloud(genes, x, y, title=title, **axes), lines(curves, x, y, "part", colors=colors, **axes)
    )


def weight_trace(
    voom: Voom, data: Counts, gene: str, samples: Sequence[str], title: str = ""
) -> alt.LayerChart:
    """The voom trend, with the path from some of one gene's fitted counts up to the curve and across."""
    for sample in samples:
        require_choice("sample", sample, voom.log_cpm.columns)
    names = list(samples)
    fitted = lm_fit(voom.log_cpm.loc[[find_gene(voom.genes, gene)]], voom.design).fitted.iloc[0]
    x = (fitted + np.log2((data.effective_lib_size + 1) / 1e6))[names].to_numpy()
    labels = [
        f"{name}: fitted count {2**at:,.0f}, weight {w:.1f}"
        for name, at, w in zip(names, x, voom.trend.weight(x))
    ]
    stops = pd.DataFrame({"x": x, "y": voom.trend.smooth(x), "label": labels})
    base = layer(stops).encode(colour("label", labels).legend(title=None, orient="top-right", labelLimit=420))
    path = base.mark_rule(strokeWidth=3, strokeDash=[6, 3])
    x_title = "log2 count: a gene's average (grey), or one fitted value (colour)"
    genes = voom.trend.points.set_axis([x_title, _SQRT_SD], axis=1)
    return overlay(
        cloud(genes, x_title, _SQRT_SD, title=title, y_limits=(0, genes[_SQRT_SD].max())),
        _curve(voom.trend).mark_line(color=BLACK),
        path.encode(y2=alt.datum(0)),
        path.encode(x2=alt.value(0)),
        base.mark_circle(size=180, opacity=1, stroke="white"),
    )


def residual_spread(fit: Fit, title: str = "", log_count: pd.Series | None = None) -> alt.LayerChart:
    """Each gene's residual SD against its expression, with a LOWESS curve: flat if the weights are right.

    The x axis is the average log2 CPM, or the genes' average `log_count` if that is given.
    """
    x = "Average expression (log2 CPM)" if log_count is None else "Average log2 count"
    y = _SQRT_SD if fit.observations.weights is None else "\N{SQUARE ROOT}(weighted residual SD)"
    level = fit.ave_expr if log_count is None else log_count
    genes = pd.DataFrame({x: level, y: np.sqrt(fit.sigma)}).dropna()
    curve = lowess(genes[x], genes[y], span=0.4)
    points = cloud(genes, x, y, title=title, y_limits=(0, 1.1 * genes[y].quantile(0.999)))
    return overlay(points, layer(pd.DataFrame({"x": curve.x, "y": curve.y})).mark_line(color=BLACK))


def voom_trends(trends: Mapping[str, Trend | None]) -> alt.VConcatChart:
    """A panel for each study's trend, and their curves together. A study given as None is named as missing.

    Law et al. 2014, Figure 1.
    """
    found = {name: trend for name, trend in trends.items() if trend is not None}
    if not found:
        raise InputError("There is no trend to draw; give at least one, as voom(...).trend.")
    points = pd.concat(trend.points for trend in found.values())
    axes: dict = {
        "x_title": "Average log2 count",
        "y_title": _SQRT_SD,
        "x_limits": (np.floor(points["log_count"].min()), np.ceil(points["log_count"].max())),
        "y_limits": (0, 1.1 * points["sqrt_sd"].quantile(0.999)),
    }
    colors = {name: c for name, c in colours(trends).items() if name in found}
    panels = [_trend_panel(name, trend, colors[name], axes) for name, trend in found.items()]
    rows = [beside(*panels[start : start + 3], width=230) for start in range(0, len(panels), 3)]
    missing = [f"Not shown, for lack of the data: {name}" for name in trends if name not in found]
    curves = pd.concat(trend.curve.assign(study=name) for name, trend in found.items())
    axes["y_limits"] = (0, 1.1 * curves["sqrt_sd"].max())
    heading = alt.Title("The curves together", subtitle=missing or alt.Undefined)
    together = xy(curves, "log_count", "sqrt_sd", "study", **axes).mark_line()
    together = together.encode(colour("group", colors).legend(title=None, orient="right"))
    return above(*rows, together.properties(title=heading, height=240))


def _trend_panel(name: str, trend: Trend, color: str, axes: dict) -> alt.LayerChart:
    # Average the variances: the curve follows a typical SD, which is too low where there are few df.
    abundant = trend.points.nlargest(max(1, len(trend.points) // 5), "log_count")
    sd = np.sqrt((abundant["sqrt_sd"] ** 4).mean())
    title = alt.Title(name, subtitle=f"CV at high counts: {sd * np.log(2):.0%}")
    points = cloud(trend.points, "log_count", "sqrt_sd", size=5, **axes)
    curve = _curve(trend)
    chart = overlay(points, curve.mark_line(color="white", strokeWidth=6), curve.mark_line(color=color))
    return chart.properties(title=title, height=170)


def _curve(trend: Trend) -> alt.Chart:
    return layer(trend.curve.rename(columns={"log_count": "x", "sqrt_sd": "y"}))
