"""Each contrast as a reader meets it: in words, and with the samples arranged to show it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import in_words
from voomkit.analysis.result import Analysis
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrast_parser import Sum, parse_contrast
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.design.sheet import as_text, compared_groups, levels_by_sample
from voomkit.method.design.variables import quantity
from voomkit.report.page.wording import Wording, wording
from voomkit.report.settings.names import file_names


@dataclass(frozen=True, eq=False)
class Comparison:
    """`groups` and `covariate` are what the contrast names. `partners` is another factor, such as the subject."""

    name: str
    title: str
    file: str
    contrast: Contrast
    words: Wording
    table: pd.DataFrame
    hits: pd.DataFrame
    groups: pd.Series | None
    covariate: pd.Series | None
    partners: pd.Series | None
    basis: str

    @property
    def up(self) -> pd.DataFrame:
        return self.hits[self.hits["log_fc"] > 0]

    @property
    def down(self) -> pd.DataFrame:
        return self.hits[self.hits["log_fc"] <= 0]


def comparisons(result: Analysis, fdr: float) -> list[Comparison]:
    files = file_names(result.contrasts, "contrast")
    return [_comparison(result, name, files[name], fdr) for name in result.contrasts]


def _groups(design: Design, factors: Sequence[str], subtracted: Collection) -> pd.Series:
    """Each sample's levels of the factors, as a categorical in which the `subtracted` levels come first."""
    cells = list(zip(*(levels_by_sample(design, factor) for factor in factors)))
    levels = {
        f: sorted(design.factors[f], key=natural_order)
        if pd.api.types.is_string_dtype(design.samples[f].dtype)
        else design.factors[f]
        for f in factors
    }

    def rank(cell: tuple[str, ...]) -> list[tuple[bool, int]]:
        return [((f, level) not in subtracted, levels[f].index(level)) for f, level in zip(factors, cell)]

    order = dict.fromkeys(" + ".join(cell) for cell in sorted(set(cells), key=rank))
    labels = pd.Categorical([" + ".join(cell) for cell in cells], list(order))
    return pd.Series(labels, design.matrix.index, name=" + ".join(factors))


def _comparison(result: Analysis, name: str, file: str, fdr: float) -> Comparison:
    contrast, design, table = result.contrasts[name], result.design, result.tables[name]
    texts = [contrast.texts] if isinstance(contrast.texts, str) else contrast.texts
    sums = [parse_contrast(text, design.variables) for text in texts]
    words = wording(contrast, sums, design.variables)
    subtracted, added = (
        {
            (v.name, level)
            for cell, weight in sums[0].items()
            if weight * sign > 0
            for v, level in cell
            if level
        }
        for sign in (-1, 1)
    )
    groups = _groups(design, contrast.factors, subtracted - added) if contrast.factors else None
    if design.is_matrix:
        for column, labels in compared_groups(design, [contrast]).items():
            groups = labels.astype(pd.CategoricalDtype(sorted(set(labels), key=natural_order))).rename(column)
    columns = [
        v.columns[0] for cells in sums for cell in cells for v, _ in cell if v.columns and not v.levels
    ]
    covariate = None
    if columns:
        covariate = pd.Series(quantity(design.samples[columns[0]]), design.matrix.index, name=columns[0])
        covariate = pd.to_numeric(covariate, downcast="integer")  # 6 hours, not 6.0
    title = words.title if name == contrast.label else name
    hits = table[table["adj_p_value"] < fdr]
    return Comparison(
        name,
        title,
        file,
        contrast,
        words,
        table,
        hits,
        groups,
        covariate,
        _partners(result, contrast),
        _basis(result, contrast, sums, groups, columns),
    )


def _basis(
    result: Analysis, contrast: Contrast, sums: list[Sum], groups: pd.Series | None, covariates: list[str]
) -> str:
    """The samples behind a comparison, and what it averages over or allows for."""
    design, named = result.design, {*contrast.factors, *covariates}
    sizes = f"{len(design.matrix):,} in all"
    if groups is not None and not design.is_matrix:
        compared = groups[_in_named_cells(design, sums)].value_counts(sort=False)
        sizes = in_words(f"{group} ({size:,})" for group, size in compared.items() if size)
        if rest := len(groups) - compared.sum():
            sizes += f"; the other {rest:,} {'helps' if rest == 1 else 'help'} to fit the model"
    cells = [{variable for variable, _ in cell} for cells in sums for cell in cells]
    crossed = [term for term in design.terms if any(cell < set(term) for cell in cells)]
    modifiers = dict.fromkeys(v for term in crossed for v in term if named.isdisjoint(v.columns))
    averaged = [v.name for v in modifiers if v.levels]
    held = [column for v in modifiers if not v.levels for column in v.columns]
    columns = dict.fromkeys([*design.factors, *design.covariates, result.options.block])
    others = [name for name in columns if name and name not in (*named, *averaged, *held, *design.hidden)]
    if design.hidden:
        others.append(f"{len(design.hidden)} hidden {'factor' if len(design.hidden) == 1 else 'factors'}")
    sentences = {
        "The effect is averaged equally over the levels of": averaged,
        "The effect is that at the mean of": held,
        "Allows for differences in": others,
    }
    said = [f"{start} {in_words(names)}." for start, names in sentences.items() if names]
    return " ".join([f"Samples: {sizes}.", *said])


def _in_named_cells(design: Design, sums: list[Sum]) -> np.ndarray:
    inside = np.zeros(len(design.matrix), dtype=bool)
    for cell in (cell for cells in sums for cell, weight in cells.items() if weight):
        matches = [levels_by_sample(design, v.name) == level for v, level in cell if level is not None]
        inside |= np.all(matches, axis=0)
    return inside


def _partners(result: Analysis, contrast: Contrast) -> pd.Series | None:
    if result.options.block:
        return as_text(result.design.samples[result.options.block])
    others = [factor for factor in result.design.factors if factor not in contrast.factors]
    if not others:
        return None
    factor = others[int(np.argmax([len(result.design.factors[other]) for other in others]))]
    return levels_by_sample(result.design, factor).rename(factor)
