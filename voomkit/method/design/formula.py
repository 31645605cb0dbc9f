"""From the text of a formula to its terms."""

import re
from keyword import kwlist
from math import prod
from typing import Any

import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor

from voomkit.errors import InputError, listing
from voomkit.method.design.transforms import ALLOWED, transformed_variable
from voomkit.method.design.variables import Variable, bare_variable, column, quoted

MAX_FORMULA_LENGTH = 1000
MAX_TERMS = 1000

Term = tuple[Variable, ...]  # the intercept is the empty term

_PARSER = DefaultFormulaParser(feature_flags=set())


def parse_formula(formula: str, samples: pd.DataFrame) -> list[Term]:
    """The terms of a one-sided formula, main effects first, with their variables read from the sheet."""
    terms = [[part for part in term.factors if part.expr != "1"] for term in _parse(formula, samples)]
    if not terms:
        raise InputError(f"The design {formula!r} has no terms; write something like '~ batch + group'.")
    parts = {part.expr: part for term in terms for part in term}
    variables = {label: _variable(part, samples) for label, part in parts.items()}
    names = [variable.name for variable in variables.values()]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The design has {twice[0]!r} both bare and in C(); write it one way throughout.")
    return [tuple(variables[part.expr] for part in term) for term in terms]


def _parse(formula: str, samples: pd.DataFrame) -> Any:
    if not isinstance(formula, str) or not formula.strip("~ "):
        raise InputError("Give the design as a formula of sample columns, such as '~ batch + group'.")
    if len(formula) > MAX_FORMULA_LENGTH:
        raise InputError(f"The design has {len(formula):,} characters; the limit is {MAX_FORMULA_LENGTH:,}.")
    # Inside a call the parser reads Python, which has no ^ for a power, nor room for a name like `class`.
    respelt = {"^": "**"} | {word: f"`{word} `" for word in kwlist if word in samples.columns}
    text = re.sub(
        r"`[^`]*`|%in%|[\w.]+|\^", lambda match: respelt.get(match[0].strip("`"), match[0]), formula
    )
    text = text.strip().removeprefix("~").replace("splines::", "")
    try:
        tree = _PARSER.get_ast(text)
        terms = Formula(text, _parser=_PARSER) if _most_terms(tree) <= MAX_TERMS else None
    except (FormulaicError, SyntaxError, ValueError, RecursionError):
        raise InputError(f"Cannot read the design {formula!r}; {_hint(text, samples)}.") from None
    if terms is None:
        raise InputError(
            f"The design {formula!r} expands to over {MAX_TERMS:,} terms; use fewer interactions."
        )
    _refuse_arithmetic(tree, formula)
    return terms


def _refuse_arithmetic(node: Any, formula: str) -> set[str]:
    """In a formula, age^2 is age, and a - b is a. Refuse such slips, and return the names under the node."""
    if not isinstance(node, ASTNode):
        return {str(node)} - {"0", "1"}
    *left, right = [_refuse_arithmetic(argument, formula) for argument in node.args]
    symbol, before = node.operator.symbol, set().union(*left)
    if len(before) == 1 and (symbol == "**" or (symbol in "*:" and before == right)):
        name = quoted(before.pop())
        raise InputError(
            f"In the design {formula!r}, a power of {name} is just {name}; write poly({name}, 2)."
        )
    if symbol == "-" and right - before:
        raise InputError(
            f"The design {formula!r} takes away {listing(sorted(right - before))}, which it never had; add terms "
            "with +, and put a name that has a hyphen in `backticks`."
        )
    return before | right


def _hint(text: str, samples: pd.DataFrame) -> str:
    if "|" in text:
        return "a random effect is given as the block option, not in the formula"
    if "~" in text:
        return "nothing comes before the ~"
    if awkward := [name for name in map(str, samples.columns) if quoted(name) != name and name in text]:
        return f"put a name like `{awkward[0]}` in backticks"
    return f"join {ALLOWED} with +, : and *"


def _most_terms(node: Any) -> float:
    """An upper bound, found without expanding anything."""
    if not isinstance(node, ASTNode):
        return 1
    sizes = [_most_terms(argument) for argument in node.args]
    match node.operator.symbol:
        case "**":
            return min(max(sizes[0], 2), MAX_TERMS) ** min(float(str(node.args[1])), 20)
        case "*":
            return prod(sizes) + sum(sizes)
        case ":":
            return prod(sizes)
    return sum(sizes)


def _variable(part: Factor, samples: pd.DataFrame) -> Variable:
    if part.eval_method is Factor.EvalMethod.PYTHON:
        return transformed_variable(part.expr, samples)
    return bare_variable(column(samples, part.expr))
