"""The transforms that a formula may use. Their text is interpreted here and never run as Python."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from formulaic import transforms

from voomkit.errors import InputError, listing
from voomkit.method.design.variables import Variable, column, factor, leave_out, near_zero, quantity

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


def transformed_variable(code: str, samples: pd.DataFrame, named: Callable[[str], str]) -> Variable:
    """Work out a call such as `C(batch)` or `log(dose + 1)`. `named` turns identifiers into column names."""
    return _Call(named(code), samples, named).variable(ast.parse(code, mode="eval").body)


def _natural_spline(x: np.ndarray, df: int = 1, knots: list[float] | None = None) -> np.ndarray:
    """The curves of R's `ns`, whose knots are quantiles of all the values; `cr` takes the distinct ones."""
    inner = np.quantile(x, np.arange(1, df) / df) if knots is None else np.sort(knots)
    if (np.diff([x.min(), *inner, x.max()]) <= 0).any():
        raise ValueError("the knots must differ and lie between the lowest and highest value; lower df")
    if not len(inner):
        return x[:, None] - x.min()
    return np.column_stack(list(transforms.TRANSFORMS["cr"](x, knots=inner).values()))[:, 1:]


class _Call:
    def __init__(self, label: str, samples: pd.DataFrame, named: Callable[[str], str]) -> None:
        self.label, self.samples, self.named = label, samples, named
        self.used: dict[str, None] = {}

    def variable(self, tree: ast.expr) -> Variable:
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
            raise InputError(
                f"In {self.label}, {name} takes a column and then only {listing(_CURVES[name])}."
            )
        most = len(np.unique(x)) - (name != "cr")
        try:
            options = {key: ast.literal_eval(node) for key, node in nodes.items()}
            if not all(1 <= options.get(key, 1) <= most for key in ("df", "degree")):
                raise ValueError(f"with these values, the degree and df can be from 1 to {most}")
            basis = (_natural_spline if name == "ns" else transforms.TRANSFORMS[name])(x, **options)
        except (ValueError, TypeError) as error:
            raise InputError(f"Cannot make {self.label}: {str(error).rstrip('.')}.") from None
        return np.column_stack(list(basis.values())) if isinstance(basis, dict) else np.array(basis)
