"""From the text of a formula to its terms. Transforms are interpreted here, and never run as Python."""

import ast
import re
from collections.abc import Callable
from keyword import iskeyword
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, transforms
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor

from voomkit.errors import InputError, listing, option
from voomkit.method.design.variables import (
    Variable,
    bare_variable,
    column,
    factor,
    leave_out,
    near_zero,
    quantity,
)

MAX_FORMULA_LENGTH = 1000
MAX_TERMS = 1000

Term = tuple[Variable, ...]  # the intercept is the empty term

_PARSER = DefaultFormulaParser(feature_flags=set())
_CURVES = {
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree"),
    "cr": ("df", "knots"),
    "ns": ("df", "knots"),
}
_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "I": np.asarray,
    "log": np.log,
    "log2": np.log2,
    "center": lambda x: x - np.mean(x),
    "scale": lambda x: (x - np.mean(x)) / np.std(x, ddof=1),
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
TRANSFORMS = ("C", *_FUNCTIONS, *_CURVES)
ALLOWED = f"sample columns and the transforms {', '.join(TRANSFORMS)}"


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
        code: _Call(code, samples, named).variable()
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
        raise InputError(f"The design {formula!r} has over {MAX_TERMS:,} terms; use fewer interactions.")
    _refuse_arithmetic(tree, formula, named)
    return terms


def _refuse_arithmetic(node: Any, formula: str, named: Callable[[str], str]) -> set[str]:
    """In a formula, age^2 means age, and a - b means a. Refuse such mistakes, and return the node's names."""
    if not isinstance(node, ASTNode):
        return {named(str(node))} - {"0", "1"}
    *left, right = [_refuse_arithmetic(argument, formula, named) for argument in node.args]
    symbol, before = node.operator.symbol, set().union(*left)
    if len(before) == 1 and (symbol == "**" or (symbol in "*:" and before == right)):
        name = before.pop()
        raise InputError(f"In {formula!r}, a power of {name} is just {name}; write poly({name}, 2).")
    if symbol == "-" and right - before:
        raise InputError(
            f"The design {formula!r} takes away {listing(sorted(right - before))}, which it never had; join "
            "terms with +, and spell each column as the sample sheet does."
        )
    return before | right


def _hint(text: str, named: Callable[[str], str]) -> str:
    if random_effect := re.search(r"\|\s*(\w+)", text):
        block = option("block", named(random_effect[1]))
        return f"take the random effect out of the formula, and give {block}"
    if "~" in text:
        return "nothing comes before the ~"
    return f"join {ALLOWED} with +, : and *, and spell each column as the sample sheet does"


def _most_terms(node: Any) -> float:
    """An upper bound on the number of terms, found without expanding the formula."""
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


def _natural_spline(x: np.ndarray, df: int = 1, knots: list[float] | None = None) -> np.ndarray:
    """The curves of R's `ns`, whose knots are quantiles of all the values; `cr` takes the distinct ones."""
    inner = np.quantile(x, np.arange(1, df) / df) if knots is None else np.sort(knots)
    if (np.diff([x.min(), *inner, x.max()]) <= 0).any():
        raise ValueError("the knots must differ and lie between the lowest and highest value; lower df")
    if not len(inner):
        return x[:, None] - x.min()
    return np.column_stack(list(transforms.TRANSFORMS["cr"](x, knots=inner).values()))[:, 1:]


class _Call:
    """Works out a call such as `C(batch)` or `log(dose + 1)`. `named` turns identifiers into column names."""

    def __init__(self, code: str, samples: pd.DataFrame, named: Callable[[str], str]) -> None:
        self.code, self.label, self.samples, self.named = code, named(code), samples, named
        self.used: dict[str, None] = {}  # the sample columns, in order

    def variable(self) -> Variable:
        tree = ast.parse(self.code, mode="eval").body
        with np.errstate(all="ignore"):
            match tree:
                case ast.Call(ast.Name("C"), [argument], []):
                    return factor(self.label, self._column(argument))
                case ast.Call(ast.Name(name), [argument, *_]) if name in _CURVES:
                    values = self._curve(name, self._finite(argument), tree)
                    return Variable(self.label, tuple(self.used), values, is_curve=True)
                case ast.Call():
                    values = near_zero(self._finite(tree))[:, None]
                    return Variable(self.label, tuple(self.used), values)
        raise self._refusal()

    def _refusal(self) -> InputError:
        hint = " R's factor(x) is C(x) here." if "factor(" in self.label else ""
        return InputError(f"The design cannot use {self.label!r}; it may hold only {ALLOWED}.{hint}")

    def _column(self, node: ast.expr) -> pd.Series:
        if not isinstance(node, ast.Name | ast.Attribute):
            raise self._refusal()
        values = column(self.samples, self.named(ast.unparse(node)))
        self.used[str(values.name)] = None
        return values

    def _numbers(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(number) if type(number) in (int, float):
                return float(str(number))  # by way of text, a huge integer is infinity and not an exception
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](self._numbers(left), self._numbers(right))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](self._numbers(operand))
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](self._numbers(argument))
        return quantity(self._column(node))

    def _finite(self, node: ast.expr) -> np.ndarray:
        values = np.broadcast_to(self._numbers(node), len(self.samples))
        if len(bad := self.samples.index[~np.isfinite(values)]):
            raise InputError(
                f"{self.label} is not a finite number for sample {listing(bad)}; change the transform "
                f"(for zeros, log(x + 1)), or {leave_out(bad)}."
            )
        if np.ptp(values) == 0:
            raise InputError(f"{self.label} is the same in every sample; take it out of the design.")
        return values

    def _curve(self, name: str, x: np.ndarray, call: ast.Call) -> np.ndarray:
        nodes = dict(zip(_CURVES[name], call.args[1:])) | {str(k.arg): k.value for k in call.keywords}
        if len(nodes) != len(call.args[1:] + call.keywords) or not nodes.keys() <= set(_CURVES[name]):
            raise InputError(f"In {self.label}, {name} takes a column, then only {listing(_CURVES[name])}.")
        most = len(np.unique(x)) - (name != "cr")
        try:
            options = {key: ast.literal_eval(node) for key, node in nodes.items()}
            if not all(1 <= options.get(key, 1) <= most for key in ("df", "degree")):
                raise ValueError(f"with these values, the degree and df can be from 1 to {most}")
            basis = (_natural_spline if name == "ns" else transforms.TRANSFORMS[name])(x, **options)
        except (ValueError, TypeError) as error:
            raise InputError(f"Cannot make {self.label}: {str(error).rstrip('.')}.") from None
        return np.column_stack(list(basis.values())) if isinstance(basis, dict) else np.array(basis)
