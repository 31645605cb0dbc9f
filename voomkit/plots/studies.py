"""Methods compared against a known truth. Charts of a `Study` have a panel for each of its settings."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from voomkit.errors import InputError
from voomkit.evaluate import Study
from voomkit.plots.general import xy
from voomkit.plots.theme import BLACK, BLUE, GREY, HALF_WIDTH, PALETTE, VERMILION, themed

_MOST_PANELS = 12
_SOLID_LINES = 4


def method_curves(
    frame: pd.DataFrame, x: str, y: str, points: bool = False, columns: int = 3, **options: Any
) -> alt.Chart:
    """A line for each level of the column `method`, in row order. The `options` are those of `general.xy`.

    Lines after the fourth are dashed and a black one is dotted, so that those beneath show through.
    """
    chart = xy(frame, x, y, "method", **options)
    chart = chart.properties(data=chart.data.assign(row=range(len(chart.data))))
    marks = alt.OverlayMarkDef(size=70, clip=True) if points else False
    style = _line_style("group", frame["method"].astype(str).unique(), columns, options.get("colors"))
    return themed(chart.mark_line(clip=True, point=marks).encode(order="row:Q", **style))


def type_i_errors(study: Study, names: Sequence[str] | None = None) -> Any:
    """The share of unchanged genes with p < alpha, give or take two standard errors. `names` name the panels."""
    rate, margin = 100 * study.summary["type_i_error"], 200 * study.standard_errors["type_i_error"].fillna(0)
    rows = pd.DataFrame({"rate": rate, "low": (rate - margin).clip(lower=0), "high": rate + margin})
    base = alt.Chart().encode(y=_methods(study.summary.index.unique("method")))
    title = f"Unchanged genes with p < {study.alpha:g} (%)"
    layers = alt.layer(
        base.mark_bar(color=GREY).encode(x=alt.X("rate:Q", title=title)),
        base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        alt.Chart().mark_rule(color=VERMILION, strokeWidth=2).encode(x=alt.datum(100 * study.alpha)),
    )
    return _panels(layers.properties(height=alt.Step(32)), rows.reset_index(), study, names)


def true_and_false_hits(study: Study, names: Sequence[str] | None = None, most: float | None = None) -> Any:
    """The mean number of hits, true and false, on an axis up to `most`. `names` name the panels."""
    rows = study.summary.reset_index()
    rows = pd.concat(
        [
            rows.assign(kind="true", start=0, end=rows["true_hits"]),
            rows.assign(kind="false", start=rows["true_hits"], end=rows["true_hits"] + rows["false_hits"]),
        ]
    )
    kinds = alt.Scale(domain=["true", "false"], range=[BLUE, VERMILION])
    bars = alt.Chart(height=alt.Step(32)).mark_bar()
    bars = bars.encode(
        x=alt.X("start:Q", title=f"Hits at FDR {100 * study.fdr:g}% (genes)", scale=_up_to(most)),
        x2="end:Q",
        y=_methods(rows["method"].unique()),
        color=alt.Color("kind:N", scale=kinds, legend=alt.Legend(title=None, orient="bottom")),
    )
    return _panels(bars, rows[[*study.varied, "method", "kind", "start", "end"]], study, names)


def false_discoveries(study: Study, names: Sequence[str] | None = None, most: float | None = None) -> Any:
    """The mean number of unchanged genes among the top ones, on an axis up to `most`."""
    rows = study.false_discoveries
    lines = alt.Chart(height=280).mark_line()
    methods = rows["method"].unique()
    lines = lines.encode(
        x=alt.X("selected:Q", title="Top genes selected", scale=alt.Scale(nice=False)),
        y=alt.Y("false_discoveries:Q", title="False discoveries (genes)", scale=_up_to(most)),
        **_line_style("method", methods, 4 if study.varied else 2, method_colors(methods)),
    )
    return _panels(lines, rows, study, names)


def method_colors(methods: Iterable[str]) -> dict[str, str]:
    """A colour for each method, as `false_discoveries` gives them. voom, the yardstick, is black."""
    others = cycle(colour for colour in PALETTE if colour != BLACK)
    return {name: BLACK if name == "voom" else next(others) for name in dict.fromkeys(methods)}


def _panels(chart: Any, rows: pd.DataFrame, study: Study, names: Sequence[str] | None) -> Any:
    if not study.varied:
        return themed(chart.properties(data=rows))
    settings = [
        ", ".join(f"{name} = {value}" for name, value in zip(study.varied, values))
        for values in rows[list(study.varied)].itertuples(index=False)
    ]
    order = list(dict.fromkeys(settings))
    if len(order) > _MOST_PANELS:
        raise InputError(f"{len(order)} settings are too many panels; choose some with study.at(...).")
    if names is not None and len(names) != len(order):
        raise InputError(f"The study has {len(order)} settings; give a name for each, not {len(names)}.")
    shown = dict(zip(order, names or order))
    rows = rows.drop(columns=list(study.varied)).assign(panel=[shown[setting] for setting in settings])
    header = alt.Header(title=None, labelFontWeight="bold")
    facet = alt.Facet("panel:N", header=header, sort=list(shown.values()))
    return themed(chart.properties(data=rows, width=HALF_WIDTH - 40).facet(facet, columns=2, spacing=35))


def _methods(names: Any) -> alt.Y:
    axis = alt.Axis(title=None, ticks=False, labelPadding=6, labelLimit=220)
    return alt.Y("method:N", scale=alt.Scale(domain=list(names), paddingInner=0.25), axis=axis)


def _up_to(most: float | None) -> alt.Scale:
    return alt.Scale() if most is None else alt.Scale(domain=[0, max(float(most), 1)], nice=True)


def _line_style(
    field: str, methods: Any, columns: int, colors: dict[str, str] | None = None
) -> dict[str, Any]:
    names = list(colors or methods)
    legend = alt.Legend(title=None, orient="bottom", columns=columns, symbolType="stroke", symbolSize=700)
    palette = list(colors.values()) if colors else PALETTE
    dashes = [
        [3, 3] if colour == BLACK else [1, 0] if i < _SOLID_LINES else [7, 5]
        for i, (_, colour) in enumerate(zip(names, cycle(palette)))
    ]
    return {
        "color": alt.Color(f"{field}:N", scale=alt.Scale(domain=names, range=palette), legend=legend),
        "strokeDash": alt.StrokeDash(
            f"{field}:N", scale=alt.Scale(domain=names, range=dashes), legend=legend
        ),
    }
