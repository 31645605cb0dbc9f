"""The report as one HTML file. The browser draws it, from the numbers of payload.py and the scripts in assets/."""

from datetime import date
from typing import Any
from urllib.parse import urlencode

import numpy as np
from markupsafe import Markup

from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design.sheet import as_text
from voomkit.report.page.figures import sample_figures
from voomkit.report.page.methods import methods, versions
from voomkit.report.page.payload import MOST_SHEET_COLUMNS, payload
from voomkit.report.run import Run
from voomkit.report.templates import asset, content_policy, render, script_json

_SCRIPTS = (
    "data state view search scales plot figure table clouds gene genes sets overlap quality controls main"
)
_STYLES = ("page.css", "explorer.css", "print.css")


def page(run: Run) -> str:
    data = payload(run) | {"figures": sample_figures(run)}
    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in _SCRIPTS.split())])
    return render(
        "page.html",
        **_frame([script]),
        run=run,
        data=data,
        json=Markup(script_json(data)),
        names=gene_names,
        link=lambda **state: f"#{urlencode(state)}",
        samples=_sample_table(run),
        methods=methods(run),
        versions=versions(),
    )


def index_page(
    runs: dict[str, Run], folders: dict[str, str], failed: dict[str, str] | None = None, by: str = ""
) -> str:
    """The way in to several analyses."""
    return render("index.html", runs=runs, folders=folders, **_frame([]))


def _frame(scripts: list[str]) -> dict[str, Any]:
    return {
        "scripts": list(map(Markup, scripts)),
        "policy": content_policy(scripts, with_vega=False),
        "style": Markup("\n".join(map(asset, _STYLES))),
        "today": f"{date.today().day} {date.today():%B %Y}",
    }


def _sample_table(run: Run) -> dict[str, Any]:
    raw, data, fit = run.result.raw, run.result.data, run.result.fit
    if run.has_counts:
        numbers = [
            ("Reads", raw.lib_size, ",.0f"),
            ("Genes seen", np.count_nonzero(raw.counts, axis=0), ","),
            ("Norm. factor", data.norm_factors, ".3f"),
        ]
    else:
        numbers = [("Genes with values", fit.values.count(), ",")]
    if fit.sample_weights is not None:
        numbers.append(("Weight", fit.sample_weights, ".2f"))
    sheet = list(data.samples.items())[:MOST_SHEET_COLUMNS]
    return {
        "names": data.samples.index,
        "numbers": [(name, [format(value, style) for value in values]) for name, values, style in numbers],
        "texts": [(name, as_text(values).tolist()) for name, values in sheet],
        "flagged": {name for finding in run.findings for name in finding.samples},
    }
