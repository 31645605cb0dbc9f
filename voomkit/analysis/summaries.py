"""An analysis across its contrasts, as a map of its samples, and in the forms that other tools take."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from voomkit.analysis.result import Analysis, require_analysis
from voomkit.errors import InputError, require_choice, require_number, several
from voomkit.inputs.counts import Counts
from voomkit.inputs.gene_ids import gene_names
from voomkit.method.design.formula import Term
from voomkit.method.design.sheet import compared_groups, varies_within
from voomkit.method.steps.batches import without_terms
from voomkit.method.steps.expression import cpm, filled, labelled_like, most_variable
from voomkit.method.steps.mds import MDS, MOST_PAIRWISE_SAMPLES, mds
from voomkit.method.steps.normalisation import normalize_between_samples
from voomkit.method.steps.tables import group_means

_CANDIDATES = 1500  # in a large study only these genes are corrected, and the MDS chooses its 500 among them
_MOST_VALUES = 20_000_000  # the MDS holds several copies of its input, so a larger table is cut down


def decide_tests(result: Analysis, fdr: float = 0.05, lfc: float = 0) -> pd.DataFrame:
    """Genes by contrasts: 1 for up, -1 for down and 0 for neither. An F-test's hits are 1. R: `decideTests`.

    fdr: the false discovery rate, within each contrast.
    lfc: also ask for an estimated log2 fold change of at least this. To test for one, give it to `analyze`.

    >>> result = vk.analyze(vk.datasets.airway(), "~ cell + dex", {"dex": "dex[trt] - dex[untrt]"})
    >>> vk.decide_tests(result)["dex"].value_counts().to_dict()
    {0: 10913, 1: 2582, -1: 2431}
    """
    require_number("fdr", fdr, 0, 1)
    require_number("lfc", lfc, 0)
    calls = {}
    for name, table in _tables(result).items():
        change = np.inf if result.contrasts[name].is_f else table["log_fc"]
        calls[name] = np.where((table["adj_p_value"] < fdr) & (np.abs(change) >= lfc), np.sign(change), 0)
    return pd.DataFrame(calls, result.data.genes.index).astype(int)


def overlap_genes(
    result: Analysis,
    among: str | Iterable[str],
    but_not: str | Iterable[str] = (),
    fdr: float = 0.05,
    direction: str | None = None,
) -> pd.DataFrame:
    """The rows of `wide_table` for the genes that are hits in all of some contrasts, and in none of others.

    A gene that is a hit in one contrast and not in another need not differ between them: test the interaction.

    direction: "up" or "down" counts only such hits.
    """
    require_choice("direction", direction, (None, "up", "down"))
    calls = decide_tests(result, fdr)
    hits = calls != 0 if direction is None else calls == (1 if direction == "up" else -1)
    inside, outside = several(among), several(but_not)
    for name in inside + outside:
        require_choice("contrast", name, calls.columns)
    return wide_table(result)[hits[inside].all(axis=1) & ~hits[outside].any(axis=1)]


def wide_table(result: Analysis) -> pd.DataFrame:
    """One row a gene: its annotation, the groups' mean log2 expression, and every contrast's test.

    A contrast's columns are named like "log_fc (its name)". The means are plain, and adjust for nothing.
    """
    tests = {
        f"{column} ({name})": table[column]
        for name, table in _tables(result).items()
        for column in (*(["f"] if result.contrasts[name].is_f else ["log_fc", "t"]), "p_value", "adj_p_value")
    }
    means = group_means(result.fit, result.contrasts.values())
    return pd.concat([result.fit.genes, result.fit.ave_expr, means, pd.DataFrame(tests)], axis=1)


def ranking(result: Analysis, name: str | None = None, symbols: bool = False) -> pd.Series:
    """A contrast's moderated t by gene, largest first, as preranked GSEA takes it.

    It is limma's t, which the gene set tests use too, even if the table has the stricter test's or TREAT's.

    name: the contrast, if there are several.
    symbols: label genes by symbol where they have one. Of genes that share one, the most expressed is kept.
    """
    require_analysis(result)
    tables = result.tables
    name = next(iter(tables)) if name is None and len(tables) == 1 else name
    require_choice("contrast", name, tables)
    tested = result.results[str(name)]
    if tested.contrast.is_f:
        raise InputError(f"{name!r} is an F-test, which has no direction to rank by; name two levels.")
    table = tested.plain.dropna(subset="t")
    if symbols:
        table = table.sort_values("ave_expr", ascending=False, kind="stable")
        table = table.set_axis(pd.Index(gene_names(table), name="gene"))
    return table["t"][~table.index.duplicated()].sort_values(ascending=False, kind="stable")


def to_anndata(result: Analysis) -> Any:
    """The tested genes as an AnnData, samples by genes. It needs the package anndata.

    X holds the counts, or the log values if there are none. The layers are `log_cpm` (or `log2`) and voom's
    `weights`. `obs` is the sample sheet with library sizes, and `var` is `wide_table`.
    """
    try:
        from anndata import AnnData
    except ImportError:
        raise InputError("This needs the package anndata; install it with `pip install anndata`.") from None
    genes = wide_table(result)
    fit, data = result.fit, result.data
    values, samples, layer = fit.observations.values, fit.design.samples, "log2"
    if isinstance(data, Counts):
        values, layer = data.counts, "log_cpm"
        samples = samples.assign(lib_size=data.lib_size, norm_factors=data.norm_factors)
    layers = {layer: fit.observations.values, "weights": fit.observations.weights}
    return AnnData(
        values.to_numpy().T.copy(),
        _storable(samples),
        _storable(genes),
        uns={"design": fit.design.formula},
        layers={name: layer.to_numpy().T.copy() for name, layer in layers.items() if layer is not None},
    )


def _tables(result: Analysis) -> dict[str, pd.DataFrame]:
    """In the order of the genes."""
    require_analysis(result)
    return {name: table.reindex(result.data.genes.index) for name, table in result.tables.items()}


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """An .h5ad file takes only text as labels, no slash in a column's name, and no gaps in text."""
    text = table.select_dtypes(exclude=["number", "bool", "category"]).astype("string").astype(object)
    table = table.assign(**{str(name): values.astype("category") for name, values in text.items()})
    table.index = pd.Index(table.index.astype(str), dtype=object)
    return table.rename(columns=lambda name: str(name).replace("/", "_")).rename_axis(None)


def map_samples(result: Analysis, corrected: bool = False) -> MDS:
    """The MDS of the log values. If `corrected`, the effects of the `nuisances` are removed first."""
    is_small = len(result.design.matrix) <= MOST_PAIRWISE_SAMPLES
    values: Any = result.fit.observations.values
    # Counts get a prior count of 2. With voom's 0.5, the noise in low counts would dominate.
    if isinstance(result.data, Counts) and not result.options.normalize:
        values = result.data
    elif isinstance(result.data, Counts) and is_small:
        values = normalize_between_samples(cpm(result.data, log=True), result.options.normalize)
    elif values.notna().all(axis=1).sum() < _CANDIDATES:  # too few genes are complete to leave the others out
        values = labelled_like(filled(values.to_numpy()), values)
    if is_small and result.fit.observations.values.size > _MOST_VALUES:
        values = most_variable(values, _MOST_VALUES // len(result.design.matrix))
    if corrected:
        genes = most_variable(values, None if is_small else _CANDIDATES)
        values = without_terms(genes, result.design, _nuisance_terms(result))
    return mds(values)


def nuisances(result: Analysis) -> list[str]:
    """What the design allows for and no contrast asks about: batches, subjects, covariates, hidden factors."""
    return list(dict.fromkeys(variable.name for term in _nuisance_terms(result) for variable in term))


def _nuisance_terms(result: Analysis) -> list[Term]:
    design, contrasts = result.design, result.contrasts.values()
    named = {label for contrast in contrasts for label in contrast.labels}
    wanted = [set(term) for term in design.terms if any(variable.label in named for variable in term)]
    groups = compared_groups(design, contrasts).values()
    return [
        term
        for term in design.terms
        if term
        and not any(set(term) <= other for other in wanted)
        and all(varies_within(design.effects([term]), labels) for labels in groups)
    ]
