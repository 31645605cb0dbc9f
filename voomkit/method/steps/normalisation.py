"""Normalisation: by a factor for each sample, or by reshaping each sample's log values."""

import fnmatch
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voomkit import core
from voomkit.errors import InputError, listing, option, require_choice, several
from voomkit.inputs.counts import Counts, Expression, LogExpression, require_counts
from voomkit.inputs.gene_ids import gene_names, unversioned
from voomkit.inputs.numerals import is_number
from voomkit.inputs.reading.text import text_of
from voomkit.method.numerics.arrays import geometric_mean_one
from voomkit.method.numerics.lowess import smooth
from voomkit.method.steps.expression import labelled_like


def norm_lib_sizes(data: Counts, method: str = "TMM") -> Counts:
    """A copy with normalisation factors of geometric mean 1. R: `normLibSizes`, `calcNormFactors`.

    data: the counts, after filtering.
    method: "TMM" (Robinson and Oshlack 2010), "upperquartile" (Bullard et al. 2010), "RLE" (Anders and
        Huber 2010) or "none".

    >>> data = vk.datasets.airway()
    >>> data = data.subset(genes=vk.filter_by_expr(data, "dex"))
    >>> vk.norm_lib_sizes(data).norm_factors.round(3).tolist()[:3]
    [1.055, 1.021, 0.99]
    """
    require_counts(data)
    return data.replace(norm_factors=sample_factors(data, method))


def sample_factors(data: Expression, method: str) -> pd.Series:
    """Each sample's normalisation factor, which its values are to be divided by. The factors multiply to 1."""
    require_choice("normalisation", method, NORM_METHODS)
    if isinstance(data, Counts):
        counts, sizes = data.counts.to_numpy(), data.lib_size.to_numpy()
        factors = NORM_METHODS[method](counts, sizes) if counts.any() else np.zeros(len(sizes))
    elif isinstance(data, LogExpression) and data.took_log:  # TPM get the factors that counts would
        amounts = np.exp2(data.values.dropna().to_numpy()) - 1
        totals = amounts.sum(axis=0)
        factors = totals * NORM_METHODS[method](amounts, totals) if totals.all() else np.ones(len(totals))
    else:
        logs = data.log2()
        factors = np.exp2(logs.T.sub(logs.mean(axis=1)).mean(axis=1).to_numpy())
    if len(failed := data.samples.index[~(factors > 0)]):
        raise InputError(
            f"Sample {listing(failed)} has too many zero counts for {method} normalisation; "
            "filter the genes first, leave the sample out or use another method."
        )
    return pd.Series(geometric_mean_one(factors), data.samples.index, name="norm_factors")


def control_genes(controls: Any, data: Expression, all_genes: pd.DataFrame) -> pd.Index:
    """The ids of the control genes in `data`. Those that the filter removed are too noisy to use.

    controls: ids, symbols, patterns such as "ERCC-*", or files of those. Up to half of a file's names may be of
        genes that the data do not have.
    """
    labels = pd.Index(unversioned([*map(str, all_genes.index), *gene_names(all_genes)])).str.upper()
    found, names = [], [str(name) for name in several(controls)]
    for source in names:
        listed = unversioned(_listed_in(Path(source)) if Path(source).is_file() else [source])
        matches = {name: _matching(name.upper(), labels) for name in listed}
        if len(unknown := [name for name in matches if not matches[name]]) > len(matches) / 2:
            cause = f"The control gene {source!r} is neither a file nor"
            if Path(source).is_file():
                cause = f"Most names in {source} ({listing(unknown, 3)}) are not"
            raise InputError(
                f"{cause} among the ids and symbols of the data, which look like {listing(labels[[0, -1]])}; "
                "list only genes, and check their spelling."
            )
        found += [label for each in matches.values() for label in each]
    chosen = data.genes.index.isin(all_genes.index.append(all_genes.index)[labels.isin(found)])
    if not chosen.any():
        raise InputError(f"No control gene ({listing(names, 3)}) is among the expressed genes; give others.")
    return data.genes.index[chosen]


def _listed_in(path: Path) -> list[str]:
    """The words of a list, without its comments, commas, quotes or bullets."""
    words = []
    with text_of(path) as text:
        for line in re.sub("#.*", "", text).split("\n"):
            cells = [word for word in re.split(r"""[\s,;"]+""", line) if re.search(r"\w", word)]
            # A number beside a name is a rank or a length, though it may match an Entrez id.
            words += [word for word in cells if not is_number(word)] or cells
        if starred := [word for word in words if re.search(r"[^\W_]\*|\*[^\W_]", word)]:
            raise InputError(
                f"The * in {listing(starred, 3)} could be a footnote, a bullet or a wildcard. Remove it, or give "
                f"a pattern outside the file, as in {option('control_genes', starred[0])}."
            )
    return words


def _matching(pattern: str, labels: pd.Index) -> list[str]:
    if "*" in pattern:
        return fnmatch.filter(labels, pattern)
    return [pattern] if pattern in labels else []


def divided(data: Any, factors: pd.Series) -> Any:
    """The data with each sample's expression divided by its factor. Counts take it into their library size."""
    if isinstance(data, Counts):
        return data.replace(norm_factors=data.norm_factors * factors)
    if data.took_log:
        return replace(data, values=np.log2((np.exp2(data.values) - 1) / factors + 1))
    return replace(data, values=data.values - np.log2(factors))


def _upper_quartile(counts: np.ndarray, size: np.ndarray) -> np.ndarray:
    return geometric_mean_one(np.quantile(counts[counts.any(axis=1)], 0.75, axis=0) / size)


def _median_ratio(counts: np.ndarray, size: np.ndarray) -> np.ndarray:
    positive = counts[counts.all(axis=1)]
    if not positive.size:
        return np.zeros(len(size))
    ratios = positive / np.exp(np.log(positive).mean(axis=1, keepdims=True))
    return geometric_mean_one(np.median(ratios, axis=0) / size)


NORM_METHODS = {
    "TMM": core.tmm_factors,
    "upperquartile": _upper_quartile,
    "RLE": _median_ratio,
    "none": lambda counts, size: np.ones(len(size)),
}


def normalize_between_samples(values: pd.DataFrame, method: str | None) -> pd.DataFrame:
    """Apply "quantile" or "cyclicloess" to log values. R: `normalizeBetweenArrays`."""
    if method is None:
        return values
    require_choice("between-sample normalisation", method, NORMALIZE_METHODS)
    if not np.isfinite(values.to_numpy()).all():
        raise InputError(f"The {method} normalisation needs every value; leave out genes with missing ones.")
    normalised = labelled_like(NORMALIZE_METHODS[method](values), values)
    normalised.attrs = values.attrs  # batch-corrected values stay marked, so that tests refuse them
    return normalised


def _quantile(values: pd.DataFrame) -> np.ndarray:
    """Give every sample the mean distribution; tied values take the quantile of their average rank.

    Bolstad et al. 2003.
    """
    target = np.sort(values.to_numpy(), axis=0).mean(axis=1)
    return np.interp(values.rank(), np.arange(1, len(values) + 1), target)


def _cyclic_loess(values: pd.DataFrame, span: float = 0.7, cycles: int = 3) -> np.ndarray:
    """Remove each sample's smooth departure from the average sample, a few times over. Ballman et al. 2004."""
    samples = np.array(values.to_numpy(dtype=float).T, order="C")
    for _ in range(cycles):
        average = samples.mean(axis=0)
        order = np.argsort(average)  # interpolating in order is several times as fast
        anchors, heights = smooth(average, samples - average, span)
        for sample, curve in zip(samples, heights):
            sample[order] -= np.interp(average[order], anchors, curve)
    return samples.T


NORMALIZE_METHODS = {"quantile": _quantile, "cyclicloess": _cyclic_loess}
