"""Each contrast as a reader meets it: in words, and with the samples arranged to show it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

import numpy as np
import pandas as pd

from voomkit import Analysis, Contrast, Design
from voomkit.errors import in_words
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrast_parser import Cell, Sum
from voomkit.method.design.sheet import as_text, compared_groups, levels_by_sample, varies_within
from voomkit.method.design.variables import Variable, quantity
from voomkit.report.settings.names import file_names


@dataclass(frozen=True)
class Wording:
    """`up` and `down` follow a number of genes: "120 higher in treated"."""

    title: str
    question: str
    up: str = ""
    down: str = ""


def wording(contrast: Contrast, variables: Sequence[Variable], groups: list[str]) -> Wording:
    """`groups` are the levels that the contrast names, in the order in which to list them."""
    if contrast.is_f:
        return _any_difference(contrast, variables, groups)
    cells = {cell: weight for cell, weight in contrast.sums[0].items() if weight}
    is_matrix = not all(variable.columns for variable in variables)  # hidden factors have a column
    plus = [cell for cell in cells if cells[cell] > 0]
    minus = [cell for cell in cells if cells[cell] < 0]
    slopes = {variable for cell in cells for variable, level in cell if level is None}
    factors = [variable for variable in variables if variable.name in contrast.factors]
    averaged = all(isclose(abs(cells[cell]), 1 / len(side)) for side in (plus, minus) for cell in side)
    alike = len({frozenset(variable for variable, _ in cell) for cell in cells}) == 1

    def side(group: list[Cell], spell: Callable[[Variable, Any], str] = _spelt_out) -> str:
        return _averaged([" + ".join(spell(each, dict(cell)[each]) for each in factors) for cell in group])

    column = " and ".join(contrast.factors)
    if is_matrix and averaged and plus and minus:
        a, b = (_averaged([v.name for cell in group for v, _ in cell]) for group in (plus, minus))
        question = f"In which genes is the coefficient of {a} different from that of {b}?"
        return Wording(f"{a} vs {b}", question, f"higher for {a}", f"lower for {a}")
    if interaction := alike and not slopes and _interaction(cells, factors):
        return interaction
    if alike and averaged and plus and minus and not slopes:
        a, b = side(plus), side(minus)
        question = f"Which genes differ in {a} compared with {b}?"
        sides = " vs ".join(side(group, lambda _, level: level) for group in (plus, minus))
        return Wording(f"{column}: {sides}", question, f"higher in {a}", f"lower in {a}")
    if alike and averaged and plus and len(slopes) == 1 and not is_matrix:
        slope, a = slopes.pop(), side(plus)
        x = slope.columns[0] if slope.label == f"I({slope.columns[0]})" else slope.name
        if minus:
            question = f"Which genes change with {x} at a different rate in {a} than in {side(minus)}?"
            up, down = (f"with a {word} slope in {a}" for word in ("more positive", "more negative"))
            return Wording(f"Slope of {x}: {a} vs {side(minus)}", question, up, down)
        where = f" in {a}" if factors else ""
        question = f"Which genes change with {x}{where}? Fold changes are per unit of {x}."
        return Wording(f"Trend with {x}{where}", question, f"rising with {x}", f"falling with {x}")
    question = f"In which genes does {contrast.label} differ from zero, on the log2 scale?"
    return Wording(contrast.label, question, "above zero", "below zero")


def _averaged(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"the average of {in_words(sorted(names, key=natural_order))}"


def _spelt_out(factor: Variable, level: Any) -> str:
    """A level such as 24 or yes says nothing without its column."""
    is_bare = re.fullmatch(r"[-+\d.]+|yes|no|true|false", level, re.IGNORECASE)
    return f"{factor.name} {level}" if is_bare else level


def _interaction(cells: Sum, factors: list[Variable]) -> Wording | None:
    """The words for (a:x - a:y) - (b:x - b:y), if the contrast has that form."""
    if len(factors) != 2 or sorted(cells.values()) != [-1, -1, 1, 1]:
        return None
    weights = {tuple(dict(cell)[factor] for factor in factors): weight for cell, weight in cells.items()}
    (a, x), (b, y) = (levels for levels, weight in weights.items() if weight > 0)
    if weights.get((a, y)) != -1 or weights.get((b, x)) != -1:
        return None
    first, second = (factor.name for factor in factors)
    return Wording(
        f"Effect of {second} ({x} vs {y}): {a} vs {b}",
        f"In which genes does the effect of {second} ({x} compared with {y}) differ between {first} {a} and {b}?",
        f"with a more positive response in {a}",
        f"with a more negative response in {a}",
    )


def _any_difference(contrast: Contrast, variables: Sequence[Variable], groups: list[str]) -> Wording:
    label, cells = contrast.label, [cell for cells in contrast.sums for cell in cells]
    if len(cells) > 1 or any(level is not None or not variable.columns for variable, level in cells[0]):
        return Wording(f"Any of {label}", f"In which genes does any of these differ from zero: {label}?")
    named = [variable for variable in variables if variable in dict(cells[0])]
    names = [in_words(variable.columns) for variable in named]
    if len(named) > 1:
        question = f"In which genes does the effect of {names[-1]} depend on {in_words(names[:-1])}?"
        return Wording(f"Interaction of {in_words(names)}", question)
    if named[0].levels:
        question = f"Which genes differ in any way among {in_words(groups)}?"
        return Wording(f"{names[0]}: any difference", question)
    question = f"Which genes change with {names[0]}, when it is modelled as the curve {label}?"
    return Wording(f"Any trend with {names[0]}", question)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`groups` and `covariate` hold each sample's value of what the contrast compares.

    `partners` is another factor of the model, which names the subjects if `has_subjects`. `basis` tells the
    reader which samples are compared, and what the model allows for.
    """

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
    has_subjects: bool
    n_samples: int
    basis: str

    @property
    def curve(self) -> str:
        """A name for the fitted curve, which contrasts with the same covariate and factors have in common."""
        return "" if self.covariate is None else repr((self.covariate.name, self.contrast.factors))

    @property
    def up(self) -> pd.DataFrame:
        return self.hits[self.hits["log_fc"] > 0]

    @property
    def down(self) -> pd.DataFrame:
        return self.hits[self.hits["log_fc"] <= 0]


def comparisons(result: Analysis, fdr: float) -> list[Comparison]:
    files = file_names(result.results, "contrast")
    return [_comparison(result, name, files[name], fdr) for name in result.results]


def _groups(design: Design, factors: Sequence[str], subtracted: Collection) -> pd.Series:
    """Each sample's levels of the factors, as a categorical in the order in which to show them."""
    cells = list(zip(*(levels_by_sample(design, factor) for factor in factors)))
    orders = [_level_order(design, factor, subtracted) for factor in factors]
    ranked = sorted(set(cells), key=lambda cell: [order.index(level) for order, level in zip(orders, cell)])
    labels = pd.Categorical(list(map(" + ".join, cells)), list(dict.fromkeys(map(" + ".join, ranked))))
    return pd.Series(labels, design.matrix.index, name=" + ".join(factors))


def _level_order(design: Design, factor: str, subtracted: Collection) -> list[str]:
    """Times and doses go by their numbers, and groups that the sheet lists one after another keep its order.

    Otherwise the `subtracted` level, which is usually the control, comes first.
    """
    levels, labels = list(design.factors[factor]), levels_by_sample(design, factor)
    if pd.api.types.is_string_dtype(design.samples[factor].dtype):
        levels.sort(key=natural_order)
    if len(levels) > 2 and all(re.search(r"\d", level) for level in levels):
        return levels
    if len(levels) > 2 and (listed := labels[labels != labels.shift()]).is_unique:
        return listed.tolist()
    return sorted(levels, key=lambda level: (factor, level) not in subtracted)


def _comparison(result: Analysis, name: str, file: str, fdr: float) -> Comparison:
    design, contrast, table = result.design, result.contrasts[name], result.tables[name]
    partners = _partners(result, contrast)
    between = [f for f in contrast.factors if partners is not None and _is_nested(partners, design, f)]
    subjects = partners if result.options.block or between else None
    groups = _compared_groups(design, contrast, between)
    named = [variable for cells in contrast.sums for cell in cells for variable, _ in cell]
    numeric = [variable.columns[0] for variable in named if variable.columns and not variable.levels]
    covariate = None
    if numeric:
        covariate = pd.Series(quantity(design.samples[numeric[0]]), design.matrix.index, name=numeric[0])
        covariate = pd.to_numeric(covariate, downcast="integer")  # 6 hours, not 6.0
    words = wording(contrast, design.variables, [] if groups is None else list(groups.cat.categories))
    inside = _compared_samples(design, contrast)
    basis = [*_sizes(design, inside, groups, subjects, between), *_adjustments(result, contrast, numeric)]
    return Comparison(
        name=name,
        title=words.title if name == contrast.label else name,
        file=file,
        contrast=contrast,
        words=words,
        table=table,
        hits=table[table["adj_p_value"] < fdr],
        groups=groups,
        covariate=covariate,
        partners=partners,
        has_subjects=subjects is not None,
        n_samples=inside.sum(),
        basis=" ".join(basis),
    )


def _compared_groups(design: Design, contrast: Contrast, between: list[str]) -> pd.Series | None:
    """The factors `between` subjects go first, so that each subject's samples are drawn side by side."""
    if design.is_matrix:
        found = compared_groups(design, [contrast])
        return next((_in_order(labels).rename(name) for name, labels in found.items()), None)
    weights = [((v.name, level), weight) for cell, weight in contrast.sums[0].items() for v, level in cell]
    subtracted = {level for level, w in weights if w < 0} - {level for level, w in weights if w > 0}
    factors = list(dict.fromkeys([*between, *contrast.factors]))
    return _groups(design, factors, subtracted) if factors else None


def _in_order(labels: pd.Series) -> pd.Series:
    return labels.astype(pd.CategoricalDtype(sorted(set(labels), key=natural_order)))


def _is_nested(partners: pd.Series, design: Design, factor: str) -> bool:
    return not varies_within(levels_by_sample(design, factor).to_numpy(), partners)


def _compared_samples(design: Design, contrast: Contrast) -> np.ndarray:
    inside = np.zeros(len(design.matrix), dtype=bool)
    for cell in (cell for cells in contrast.sums for cell, weight in cells.items() if weight):
        matches = [levels_by_sample(design, v.name) == level for v, level in cell if level is not None]
        inside |= np.all(matches, axis=0)
    return inside


def _sizes(
    design: Design,
    inside: np.ndarray,
    groups: pd.Series | None,
    subjects: pd.Series | None,
    between: list[str],
) -> Iterator[str]:
    """How many samples are compared and, if subjects were sampled more than once, how many subjects."""
    if groups is None or design.is_matrix:
        yield f"Samples: {len(inside):,} in all."
    else:
        counts = groups[inside].value_counts(sort=False)
        sizes = in_words(f"{group} ({n:,})" for group, n in counts.items() if n)
        rest = (~inside).sum()
        others = f"; the other {rest:,} {'helps' if rest == 1 else 'help'} to fit the model" if rest else ""
        yield f"Samples: {sizes}{others}."
    if subjects is not None and between:
        counts = subjects[inside].groupby(_groups(design, between, ())[inside], observed=True).nunique()
        sides = " against ".join(f"{n:,} in {group}" for group, n in counts.items())
        yield f"Counting each {subjects.name} once, this is {sides}."
    elif subjects is not None:
        yield f"Counting each {subjects.name} once, {subjects[inside].nunique():,} are compared."


def _adjustments(result: Analysis, contrast: Contrast, covariates: list[str]) -> list[str]:
    """What a comparison averages over or allows for."""
    design, named = result.design, {*contrast.factors, *covariates}
    cells = [{variable for variable, _ in cell} for cells in contrast.sums for cell in cells]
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
        "The model allows for differences in": others,
    }
    return [f"{start} {in_words(names)}." for start, names in sentences.items() if names]


def _partners(result: Analysis, contrast: Contrast) -> pd.Series | None:
    """The block, or else the factor with the most levels among those that the contrast does not name."""
    design = result.design
    if block := result.options.block:
        return _in_order(as_text(design.samples[block]))
    sizes = {name: len(levels) for name, levels in design.factors.items() if name not in contrast.factors}
    return _in_order(levels_by_sample(design, max(sizes, key=lambda name: sizes[name]))) if sizes else None
