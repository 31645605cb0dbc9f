"""The report and the index of several reports, each as one HTML file that the scripts in assets/ draw."""

from contextlib import suppress
from datetime import date
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from markupsafe import Markup

from voomkit.analysis.compare import Agreement, compare
from voomkit.errors import InputError
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design.sheet import as_text
from voomkit.method.steps.fdr import p_adjust
from voomkit.report.page.comparisons import Comparison
from voomkit.report.page.figures import sample_figures
from voomkit.report.page.methods import methods, versions
from voomkit.report.page.payload import MOST_SHEET_COLUMNS, Record, coded, estimates, gene_list, payload
from voomkit.report.run import Run
from voomkit.report.templates import asset, content_policy, render, script_json

_SHARED = "data state place search scales plot figure scatter intervals save"
_REPORT = "view table clouds gene heatmap genes sets patterns overlap quality controls main"


def page(run: Run) -> str:
    data = payload(run) | {"figures": sample_figures(run)}
    shown = run.result.data.samples.iloc[:, :MOST_SHEET_COLUMNS]
    sheet = {name: as_text(values).tolist() for name, values in shown.items()}
    texts = {"numbers": _sample_numbers(run), "sheet": sheet, "methods": methods(run), "versions": versions()}
    return _html("page.html", _REPORT, data, run=run, **texts)


def index_page(runs: dict[str, Run], folders: dict[str, str], failed: dict[str, str], by: str) -> str:
    """The page that leads to several analyses, or to the levels of the column `by`. `failed` says why any has none."""
    first = next(iter(runs.values()))
    genes = pd.concat([run.result.data.genes.filter(["symbol"]) for run in runs.values()])
    genes = genes[~genes.index.duplicated()]
    listed = [(name, c) for name, run in runs.items() for c in run.comparisons]
    pairs = {} if by else _agreements(listed, first.settings.fdr)
    statuses = (found.table["status"].reindex(genes.index, fill_value="neither") for found in pairs.values())
    data = {
        "fdr": first.settings.fdr,
        "genes": gene_list(first, genes) | {"first": first.comparisons[0].table.index[0]},
        "annotation": [],
        "contrasts": [
            estimates(c.table.reindex(genes.index))
            | {"run": name, "title": c.title, "most": runs[name].settings.fdr, "covariate": bool(c.curve)}
            for name, c in listed
        ],
        "pairs": [{"a": a, "b": b, "status": coded(status)} for (a, b), status in zip(pairs, statuses)],
    }
    texts = {"runs": runs, "folders": folders, "failed": failed, "by": by, "pairs": pairs}
    return _html("index.html", "index", data, **texts)


def _agreements(listed: list[tuple[str, Comparison]], fdr: float) -> dict[tuple[int, int], Agreement]:
    """Each later result beside the first that tests the same thing, by their positions in `listed`."""
    pairs = {}
    for b, (later, c) in enumerate(listed):
        same = (k for k, (_, other) in enumerate(listed) if other.name == c.name or other.words == c.words)
        earlier, original = listed[a := next(same)]
        if earlier != later:
            with suppress(InputError):  # the analyses have no genes in common
                pairs[a, b] = compare(original.table, c.table, names=(f"“{earlier}”", f"“{later}”"), fdr=fdr)
    return pairs


def _html(template: str, scripts: str, data: Record, **values: Any) -> str:
    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in f"{_SHARED} {scripts}".split())])
    return render(
        template,
        script=Markup(script),
        policy=content_policy([script], with_vega=False),
        style=Markup("\n".join(asset(f"{name}.css") for name in ("page", "explorer", "print"))),
        data=data,
        json=Markup(script_json(data)),
        today=f"{date.today().day} {date.today():%B %Y}",
        names=gene_names,
        best_sets=_best_sets,
        p_adjust=p_adjust,
        link=lambda **state: f"#{urlencode(state)}",
        **values,
    )


def _best_sets(table: pd.DataFrame) -> pd.DataFrame:
    """The gene sets that passed their test, without those that nearly repeat a better one."""
    failed = table["answer"].isin(["no clear change", "not over-represented"])
    return table[~failed & (table["similar_to"] == "")]


def _sample_numbers(run: Run) -> dict[str, list[str]]:
    raw, fit = run.result.raw, run.result.fit
    if run.has_counts:
        numbers = [
            ("Reads", raw.lib_size, ",.0f"),
            ("Genes seen", np.count_nonzero(raw.counts, axis=0), ","),
            ("Norm. factor", run.result.data.norm_factors, ".3f"),
        ]
    else:
        numbers = [("Genes with values", fit.observations.values.count(), ",")]
    if fit.sample_weights is not None:
        numbers.append(("Weight", fit.sample_weights, ".2f"))
    return {name: [format(value, style) for value in values] for name, values, style in numbers}
