"""The numbers for the figures of the samples. assets/quality.js draws each `kind`, and quality.html explains them."""

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import in_words
from voomkit.analysis.result import Analysis
from voomkit.analysis.summaries import map_samples, nuisances
from voomkit.inputs.counts import Counts
from voomkit.method.steps import summaries
from voomkit.method.steps.expression import cpm, filled, labelled_like, log_cpm
from voomkit.method.steps.mds import MDS, pca
from voomkit.report.page.payload import Record, packed, runs
from voomkit.report.run import Run

_MOST_CLUSTERED = 2000  # samples


def sample_figures(run: Run) -> dict[str, Record]:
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
    axes, explained = (
        list(map(packed, placed.coordinates.to_numpy().T[:4])),
        packed(placed.variance_explained),
    )
    return {"kind": "map", "axis": axis, "axes": axes, "explained": explained, "top": placed.top}


def _distances(placed: MDS) -> Record:
    samples = placed.coordinates.index
    drawn = samples.get_indexer(summaries.spread_out(placed.coordinates.iloc[:, 0], _MOST_CLUSTERED))
    order, cells = summaries.clustered_distances(placed.distances_among(np.sort(drawn)))
    order = samples.get_indexer(order).tolist()
    return {"kind": "distances", "cells": list(map(packed, cells)), "order": order, "runs": runs(len(order))}


def _trend(result: Analysis) -> Record:
    points, curve, unit = summaries.noise_trend(result.fit)
    x, y = map(packed, points.to_numpy().T)
    return {"kind": "trend", "unit": unit, "x": x, "y": y, "curve": list(map(packed, curve.to_numpy().T))}


def _of_counts(result: Analysis) -> dict[str, Record]:
    """The library sizes, and the data before they were filtered and normalised."""
    unscaled = _enough_genes(result.data.replace(norm_factors=result.data.norm_factors * 0 + 1))
    drawn, raw = summaries.spread_out(result.raw.lib_size), _enough_genes(result.raw)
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
    samples, curves = result.data.samples.index.get_indexer(values.columns), summaries.densities(values)
    heights = list(map(packed, curves.to_numpy().T))
    return {"kind": "curves", "samples": samples.tolist(), "grid": packed(curves.index), "heights": heights}


def _boxes(values: pd.DataFrame) -> Record:
    return {
        "kind": "boxes",
        "quantiles": list(map(packed, summaries.relative_quantiles(values).to_numpy().T)),
    }
