"""What a contrast compares, and what up and down mean for it, in words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

from voomkit.analysis.findings.finding import in_words
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrast_parser import Cell, Sum
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.variables import Variable


@dataclass(frozen=True)
class Wording:
    """`up` and `down` follow a number of genes: "120 higher in treated"."""

    title: str
    question: str
    up: str = ""
    down: str = ""


def wording(contrast: Contrast, sums: list[Sum], variables: Sequence[Variable], groups: list[str]) -> Wording:
    """`groups` are the levels that the contrast names, in the order in which to list them."""
    cells = {cell: weight for cell, weight in sums[0].items() if weight}
    is_matrix = not all(variable.columns for variable in variables)  # hidden factors have a column
    if contrast.is_f:
        return _any_difference(contrast, [cell for each in sums for cell in each], variables, groups)
    plus, minus = ([cell for cell, weight in cells.items() if weight * sign > 0] for sign in (1, -1))
    slopes = {variable for cell in cells for variable, level in cell if level is None}
    factors = [variable for variable in variables if variable.name in contrast.factors]
    averaged = all(isclose(abs(cells[cell]), 1 / len(side)) for side in (plus, minus) for cell in side)
    alike = len({frozenset(variable for variable, _ in cell) for cell in cells}) == 1

    def side(group: list[Cell], spell: Callable[[Variable, Any], str] = _spelt_out) -> str:
        return _averaged(
            [" + ".join(spell(factor, dict(cell)[factor]) for factor in factors) for cell in group]
        )

    column = " and ".join(contrast.factors)
    if is_matrix and averaged and plus and minus:
        a, b = (
            _averaged([variable.name for cell in group for variable, _ in cell]) for group in (plus, minus)
        )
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


def _any_difference(
    contrast: Contrast, cells: list[Cell], variables: Sequence[Variable], groups: list[str]
) -> Wording:
    if len(cells) > 1 or any(level is not None or not variable.columns for variable, level in cells[0]):
        return Wording(
            f"Any of {contrast.label}",
            f"In which genes does any of these differ from zero: {contrast.label}?",
        )
    named = [variable for variable in variables if variable in dict(cells[0])]
    names = [in_words(variable.columns) for variable in named]
    if len(named) > 1:
        question = f"In which genes does the effect of {names[-1]} depend on {in_words(names[:-1])}?"
        return Wording(f"Interaction of {in_words(names)}", question)
    if named[0].levels:
        question = f"Which genes differ in any way among {in_words(groups)}?"
        return Wording(f"{names[0]}: any difference", question)
    return Wording(
        f"Any trend with {names[0]}", f"Which genes change with {names[0]}, along the curve {contrast.label}?"
    )
