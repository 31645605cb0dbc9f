"""From the text of a formula to its terms."""

import re
from math import prod
from typing import Any

import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor

from voomkit.errors import InputError
from voomkit.stats.transforms import ALLOWED, transformed_variable
from voomkit.stats.variables import Variable, bare_variable, column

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
    # R's power sign, outside backticks
    text = re.sub(r"`[^`]*`|\^", lambda match: "**" if match[0] == "^" else match[0], formula)
    text = text.strip().removeprefix("~")
    try:
        if _most_terms(_PARSER.get_ast(text)) <= MAX_TERMS:
            return Formula(text, _parser=_PARSER)
    except (FormulaicError, SyntaxError, ValueError, RecursionError):
        raise InputError(f"Cannot read the design {formula!r}; {_hint(text, samples)}.") from None
    raise InputError(f"The design {formula!r} expands to over {MAX_TERMS:,} terms; use fewer interactions.")


def _hint(text: str, samples: pd.DataFrame) -> str:
    if "|" in text:
        return "a random effect is given as the block option, not in the formula"
    if "~" in text:
        return "nothing comes before the ~"
    if awkward := [name for name in map(str, samples.columns) if not name.isidentifier() and name in text]:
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
