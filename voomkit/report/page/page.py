"""The report and the index of several reports, each as one HTML file that the scripts in assets/ draw."""

from contextlib import suppress
from datetime import date
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from markupsafe import Markup

from voomkit import MDS, Agreement, Analysis, Counts, compare, norm_lib_sizes, p_adjust, pca
from voomkit.analysis.summaries import map_samples, nuisances
from voomkit.errors import InputError, in_words
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design.sheet import as_text
from voomkit.method.steps import summaries
from voomkit.method.steps.expression import cpm, filled, labelled_like, log_cpm
from voomkit.report.page import payload
from voomkit.report.page.comparisons import Comparison
from voomkit.report.page.methods import methods, versions
from voomkit.report.page.payload import Record, packed, packed_columns
from voomkit.report.run import Run
from voomkit.report.templates import asset, content_policy, render, script_json

_SHARED = "data state place search scales plot figure scatter intervals save"
_REPORT = "view table clouds gene heatmap genes sets patterns overlap quality controls main"
_MOST_CLUSTERED = 2000  # samples


def page(run: Run) -> str:
    data = payload.of_run(run) | {"figures": _sample_figures(run)}
    shown = run.result.data.samples.iloc[:, : payload.MOST_SHEET_COLUMNS]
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
        "genes": payload.gene_list(first, genes) | {"first": first.comparisons[0].table.index[0]},
        "annotation": [],
        "contrasts": [
            payload.estimates(c.table.reindex(genes.index))
            | {"run": name, "title": c.title, "runFdr": runs[name].settings.fdr, "covariate": bool(c.curve)}
            for name, c in listed
        ],
        "pairs": [{"a": a, "b": b, "status": payload.coded(each)} for (a, b), each in zip(pairs, statuses)],
    }
    texts = {"runs": runs, "folders": folders, "failed": failed, "by": by, "pairs": pairs}
    return _html("index.html", "index", data, **texts)


def _agreements(listed: list[tuple[str, Comparison]], fdr: float) -> dict[tuple[int, int], Agreement]:
    """Each later result beside the first that tests the same thing, by their positions in `listed`."""
    pairs = {}
    for b, (later, c) in enumerate(listed):
        same = (k for k, (_, other) in enumerate(listed) if other.name == c.name or other.words == c.words)
        a = next(same)
        earlier, original = listed[a]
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
            ("Genes detected", np.count_nonzero(raw.counts, axis=0), ","),
            ("Norm. factor", run.result.data.norm_factors, ".3f"),
        ]
    else:
        numbers = [("Genes with values", fit.observations.values.count(), ",")]
    if fit.sample_weights is not None:
        numbers.append(("Weight", fit.sample_weights, ".2f"))
    return {name: [format(value, style) for value in values] for name, values, style in numbers}


def _sample_figures(run: Run) -> dict[str, Record]:
    result, values = run.result, run.result.fit.observations.values
    figures = {
        "map": _map(run.sample_map, "Dimension"),
        "distances": _distances(run.sample_map),
        "trend": _trend(result),
        "after": _boxes(values),
    }
    if run.sample_map.pairwise:  # otherwise the same genes serve for every pair, and the map is already a PCA
        logs = result.data.log2()
        figures["pca"] = _map(pca(labelled_like(filled(logs.to_numpy()), logs)), "Component")
    if removed := in_words(nuisances(result)):
        figures["corrected"] = _map(map_samples(result, corrected=True), "Dimension") | {"removed": removed}
    if (weights := result.fit.sample_weights) is not None:
        figures["weights"] = {"kind": "bars", "values": packed(weights), "unit": "Weight", "typical": 1}
    if run.has_counts:
        return figures | _of_counts(result)
    return figures | {"tested": _curves(result, values[summaries.spread_out(values.mean())])}


def _map(placed: MDS, axis: str) -> Record:
    axes, explained = packed_columns(placed.coordinates.iloc[:, :4]), packed(placed.variance_explained)
    return {"kind": "map", "axis": axis, "axes": axes, "explained": explained, "top": placed.top}


def _distances(placed: MDS) -> Record:
    samples = placed.coordinates.index
    drawn = samples.get_indexer(summaries.spread_out(placed.coordinates.iloc[:, 0], _MOST_CLUSTERED))
    order, cells = summaries.clustered_distances(placed.distances_among(np.sort(drawn)))
    order = samples.get_indexer(order).tolist()
    runs = payload.runs(len(order))
    return {"kind": "distances", "cells": packed_columns(cells.T), "order": order, "runs": runs}


def _trend(result: Analysis) -> Record:
    points, curve, unit = summaries.noise_trend(result.fit)
    x, y = packed_columns(points)
    return {"kind": "trend", "unit": unit, "x": x, "y": y, "curve": packed_columns(curve)}


def _of_counts(result: Analysis) -> dict[str, Record]:
    """The library sizes, and the data before they were filtered and normalised."""
    unscaled = _enough_genes(norm_lib_sizes(result.data, "none"))
    drawn = summaries.spread_out(result.raw.lib_size)
    raw = _enough_genes(result.raw)
    unfiltered = raw.subset(genes=raw.counts.to_numpy().any(axis=1), samples=drawn)
    sizes = packed(result.raw.lib_size / 1e6)
    return {
        "sizes": {"kind": "bars", "values": sizes, "unit": "Library size (million reads)"},
        "unfiltered": _curves(result, cpm(unfiltered, log=True)),
        "tested": _curves(result, cpm(unscaled.subset(samples=drawn), log=True)),
        "before": _boxes(log_cpm(unscaled) if result.fit.voom else cpm(unscaled, log=True)),
    }


def _enough_genes(data: Counts) -> Counts:
    """Every gene of a small study, and an even sample of the genes of a large one."""
    rows = summaries.enough_genes(data.counts.shape)
    return data if rows.step == 1 else data.subset(genes=data.genes.index[rows])


def _curves(result: Analysis, values: pd.DataFrame) -> Record:
    samples = result.data.samples.index.get_indexer(values.columns).tolist()
    curves = summaries.densities(values)
    grid, heights = packed(curves.index), packed_columns(curves)
    return {"kind": "curves", "samples": samples, "grid": grid, "heights": heights}


def _boxes(values: pd.DataFrame) -> Record:
    return {"kind": "boxes", "quantiles": packed_columns(summaries.relative_quantiles(values))}
