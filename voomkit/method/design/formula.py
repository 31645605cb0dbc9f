"""From the text of a formula to its terms."""

import re
from collections.abc import Callable
from keyword import iskeyword
from math import prod
from typing import Any

import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor

from voomkit.errors import InputError, listing, option
from voomkit.method.design.transforms import ALLOWED, TRANSFORMS, transformed_variable
from voomkit.method.design.variables import Variable, bare_variable, column

MAX_FORMULA_LENGTH = 1000
MAX_TERMS = 1000

Term = tuple[Variable, ...]  # the intercept is the empty term

_PARSER = DefaultFormulaParser(feature_flags=set())


def parse_formula(formula: str, samples: pd.DataFrame) -> list[Term]:
    """The terms of a one-sided formula, main effects first, with their variables read from the sheet."""
    if not isinstance(formula, str) or not formula.strip("~ "):
        raise InputError("Give the design as a formula of sample columns, such as '~ batch + group'.")
    if len(formula) > MAX_FORMULA_LENGTH:
        raise InputError(f"The design has {len(formula):,} characters; the limit is {MAX_FORMULA_LENGTH:,}.")
    text, named = _with_identifiers(formula, samples)
    terms = [[part for part in term.factors if part.expr != "1"] for term in _parse(text, formula, named)]
    if not terms:
        raise InputError(f"The design {formula!r} has no terms; write something like '~ batch + group'.")
    parts = {part.expr: part for term in terms for part in term}
    variables = {
        code: transformed_variable(code, samples, named)
        if part.eval_method is Factor.EvalMethod.PYTHON
        else bare_variable(column(samples, named(code)))
        for code, part in parts.items()
    }
    names = [variable.name for variable in variables.values()]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The design has {twice[0]!r} both bare and in C(); write it one way throughout.")
    return [tuple(variables[part.expr] for part in term) for term in terms]


def in_formula(name: str, samples: pd.DataFrame) -> str:
    """A column's name as a formula takes it: as it is, unless it could be read as a formula of other columns."""
    pieces = {piece.strip() for piece in re.split(r"[-+*/:^(),~]", name)}
    known = {"", *TRANSFORMS, *map(str, samples.columns)} - {name}
    is_formula = all(piece in known or piece.isdigit() for piece in pieces)
    return f"`{name}`" if is_formula else name


def _with_identifiers(formula: str, samples: pd.DataFrame) -> tuple[str, Callable[[str], str]]:
    """The formula in a form that the parser can read, and a function that puts the column names back.

    The parser reads Python, so a name such as "prep day" or "class" is replaced by an identifier.
    """
    columns = [name for name in map(str, samples.columns) if name and in_formula(name, samples) == name]
    awkward = sorted((c for c in columns if iskeyword(c) or not c.isidentifier()), key=len, reverse=True)
    names: dict[str, str] = {}

    def identifier(match: re.Match[str]) -> str:
        return names.setdefault(match[1] or match[0], f"_column{len(names)}_")

    def named(code: str) -> str:
        by_identifier = {value: name for name, value in names.items()}
        return re.sub(r"_column\d+_", lambda match: by_identifier.get(match[0], match[0]), code)

    patterns = ["`([^`]+)`", *(rf"(?<![\w.%]){re.escape(name)}(?![\w.%])" for name in awkward)]
    text = re.sub("|".join(patterns), identifier, formula)
    return text.strip().removeprefix("~").replace("^", "**").replace("splines::", ""), named


def _parse(text: str, formula: str, named: Callable[[str], str]) -> Any:
    try:
        tree = _PARSER.get_ast(text)
        terms = Formula(text, _parser=_PARSER) if _most_terms(tree) <= MAX_TERMS else None
    except (FormulaicError, SyntaxError, ValueError, RecursionError):
        raise InputError(f"Cannot read the design {formula!r}; {_hint(text, named)}.") from None
    if terms is None:
        raise InputError(
            f"The design {formula!r} expands to over {MAX_TERMS:,} terms; use fewer interactions."
        )
    _refuse_arithmetic(tree, formula, named)
    return terms


def _refuse_arithmetic(node: Any, formula: str, named: Callable[[str], str]) -> set[str]:
    """In a formula, age^2 is age, and a - b is a. Refuse such slips, and return the names under the node."""
    if not isinstance(node, ASTNode):
        return {named(str(node))} - {"0", "1"}
    *left, right = [_refuse_arithmetic(argument, formula, named) for argument in node.args]
    symbol, before = node.operator.symbol, set().union(*left)
    if len(before) == 1 and (symbol == "**" or (symbol in "*:" and before == right)):
        name = before.pop()
        raise InputError(
            f"In the design {formula!r}, a power of {name} is just {name}; write poly({name}, 2)."
        )
    if symbol == "-" and right - before:
        raise InputError(
            f"The design {formula!r} takes away {listing(sorted(right - before))}, which it never had; join "
            "terms with +, and spell each column as the sample sheet does."
        )
    return before | right


def _hint(text: str, named: Callable[[str], str]) -> str:
    if random_effect := re.search(r"\|\s*(\w+)", text):
        return (
            f"take the random effect out of the formula, and give {option('block', named(random_effect[1]))}"
        )
    if "~" in text:
        return "nothing comes before the ~"
    return f"join {ALLOWED} with +, : and *, and spell each column as the sample sheet does"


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
