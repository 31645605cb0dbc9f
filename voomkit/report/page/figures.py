"""The figures of the samples, each with a word on how to read it. assets/quality.js draws each `kind`."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import in_words
from voomkit.analysis.maps import map_samples, nuisances
from voomkit.analysis.result import Analysis
from voomkit.inputs.counts import Counts
from voomkit.method.steps import summaries
from voomkit.method.steps.expression import cpm, labelled_like, log_cpm
from voomkit.method.steps.log_values import filled
from voomkit.method.steps.mds import MDS, pca
from voomkit.report.page.payload import Record, packed, runs
from voomkit.report.run import Run

_MOST_CLUSTERED = 2000  # samples
_BOXES = (
    "How far a sample's genes lie from their usual level: the box holds half of them, and the line 90%. A box off "
    "zero is a bias that would make unchanged genes look changed."
)


def sample_figures(run: Run) -> list[Record]:
    result, weights = run.result, run.result.fit.sample_weights
    figures = [*_maps(run), _distances(run.sample_map), _trend(result)]
    if weights is not None:
        reading = "How much each sample counts. A weight of 0.5 means twice the usual variance."
        figures.append(
            _figure("bars", "Sample weights", reading, values=packed(weights), unit="Weight", typical=1)
        )
    if run.has_counts:
        reading = "The reads in each sample. Differences of a few fold are usual, and are allowed for."
        sizes, unit = packed(result.raw.lib_size / 1e6), "Library size (million reads)"
        figures.append(_figure("bars", "Library sizes", reading, values=sizes, unit=unit))
        pairs = _before_and_after(result)
    else:
        values = result.fit.observations.values
        drawn = values[summaries.spread_out(values.mean())]
        pairs = [
            _curves(result, "Expression", "The curves should have one shape.", drawn),
            _boxes("Relative expression", _BOXES, values),
        ]
    even = min(4, len(figures) // 2 * 2)
    return figures[:even] + pairs + figures[even:]  # two to a row, so that before and after stay side by side


def _figure(kind: str, title: str, reading: str, **numbers: Any) -> Record:
    return {"kind": kind, "title": title, "reading": reading, "numbers": numbers}


def _maps(run: Run) -> list[Record]:
    def drawn(title: str, axis: str, reading: str, placed: MDS) -> Record:
        axes, explained = (
            list(map(packed, placed.coordinates.to_numpy().T[:4])),
            packed(placed.variance_explained),
        )
        return _figure("map", title, reading, axis=axis, axes=axes, explained=explained)

    result, placed = run.result, run.sample_map
    reading = (
        "Samples close together have similar expression; a distance of 1 is a typical twofold difference in the "
        f"{placed.top} genes that differ most. Replicates should cluster. Change the colour to see what separates "
        "the samples."
    )
    # With many samples the same genes serve for every pair, and then MDS is already a PCA.
    maps = [drawn(f"Sample map ({'MDS' if placed.pairwise else 'PCA'})", "Dimension", reading, placed)]
    if placed.pairwise:
        values = result.data.log2()
        components = pca(labelled_like(filled(values.to_numpy()), values))
        reading = (
            f"The main directions of variation in the {components.top} genes that vary most over all samples. The "
            "MDS map instead chooses the genes for each pair of samples, so the two can differ."
        )
        maps.append(drawn("Principal components (PCA)", "Component", reading, components))
    if removed := in_words(nuisances(result)):
        reading = (
            f"The sample map after the fitted effects of {removed} are taken out, as the tests allow for them. Taking "
            "effects out makes groups look tighter than they are, so this picture is not evidence of a difference."
        )
        maps.append(drawn(f"Sample map without {removed}", "Dimension", reading, map_samples(result, True)))
    return maps


def _distances(placed: MDS) -> Record:
    samples = placed.coordinates.index
    drawn = samples.get_indexer(summaries.spread_out(placed.coordinates.iloc[:, 0], _MOST_CLUSTERED))
    order, cells = summaries.clustered_distances(placed.distances_among(np.sort(drawn)))
    reading = (
        "Darker squares are pairs that are more alike, and similar samples are placed side by side. Replicates or "
        "samples from one subject should form dark blocks; a pale row is a sample unlike all the others."
    )
    if len(cells) < len(samples):
        reading += f" {len(order):,} samples are averaged into {len(cells)} columns."
    numbers = {"order": samples.get_indexer(order).tolist(), "runs": runs(len(order))}
    return _figure(
        "distances", "Distances between samples", reading, cells=list(map(packed, cells)), **numbers
    )


def _trend(result: Analysis) -> Record:
    points, curve, unit = summaries.noise_trend(result.fit)
    use = "each count is trusted" if result.fit.voom else "noise is expected of each gene"
    reading = f"Each dot is a gene. Noise mostly falls with expression, then levels off. The curve sets how much {use}."
    x, y = map(packed, points.to_numpy().T)
    line = [packed(axis) for axis in curve.to_numpy().T]
    return _figure("trend", "Noise against expression", reading, unit=unit, x=x, y=y, curve=line)


def _before_and_after(result: Analysis) -> list[Record]:
    unscaled = result.data.replace(norm_factors=result.data.norm_factors * 0 + 1)
    drawn = summaries.spread_out(result.raw.lib_size)
    with_reads = result.raw.counts.to_numpy().any(axis=1)
    raw, few = _enough(result.raw), _enough(unscaled)
    before = raw.subset(genes=raw.counts.to_numpy().any(axis=1), samples=drawn)
    return [
        _curves(
            result,
            "Expression before filtering",
            f"The {with_reads.sum():,} genes with any reads. A peak at the left is genes with too few to test.",
            cpm(before, log=True),
        ),
        _curves(
            result,
            "Expression after filtering",
            f"The {len(unscaled.genes):,} genes that were tested. The peak at the left should be gone, and the curves "
            "should have one shape.",
            cpm(few.subset(samples=drawn), log=True),
        ),
        _boxes("Before normalisation", _BOXES, log_cpm(few) if result.fit.voom else cpm(few, log=True)),
        _boxes(
            "After normalisation",
            "The boxes should now be centred on zero. One much wider than the others is a noisy or unusual sample.",
            result.fit.observations.values,
        ),
    ]


def _enough(data: Counts) -> Counts:
    return data.subset(genes=data.genes.index[summaries.enough_genes(data.counts.shape)])


def _curves(result: Analysis, title: str, reading: str, values: pd.DataFrame) -> Record:
    samples, curves = result.data.samples.index, summaries.densities(values)
    reading = f"Each curve is one sample. {reading}"
    if values.shape[1] < len(samples):
        reading += (
            f" {values.shape[1]} of the {len(samples):,} samples are drawn, from the smallest to the largest."
        )
    numbers = {"grid": packed(curves.index), "heights": [packed(curve) for curve in curves.to_numpy().T]}
    return _figure("curves", title, reading, samples=samples.get_indexer(values.columns).tolist(), **numbers)


def _boxes(title: str, reading: str, values: pd.DataFrame) -> Record:
    quantiles = summaries.relative_quantiles(values).to_numpy().T
    return _figure("boxes", title, reading, quantiles=list(map(packed, quantiles)))
