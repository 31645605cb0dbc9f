"""From levels named in a contrast to weights on the columns of a design."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.method.design.contrast_parser import Sum, example, parse_contrast
from voomkit.method.design.formula import Term
from voomkit.method.design.full_model import NEGLIGIBLE, FullModel, tested_whole
from voomkit.method.numerics.arrays import independent_columns
from voomkit.method.numerics.span import Span

Weights: TypeAlias = Mapping[str, float] | pd.Series  # on the columns of a design matrix
Asked: TypeAlias = str | Weights | Sequence[str | Weights] | pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Contrast:
    """`matrix` holds weights on the design's columns: one column for a t-test, one or more for an F-test.

    `sums` are the parsed `texts`. `factors` are the sample columns of the factors that they name, and `labels`
    those of all their variables. `parts` has the weight on each level, combination of levels or slope.
    """

    texts: str | tuple[str, ...]
    sums: list[Sum]
    matrix: pd.DataFrame
    is_f: bool
    factors: tuple[str, ...]
    parts: dict[str, float]
    labels: tuple[str, ...]
    _design_matrix: pd.DataFrame

    @property
    def label(self) -> str:
        return self.texts if isinstance(self.texts, str) else ", ".join(self.texts)

    def __repr__(self) -> str:
        return f"{f'F-test on {self.matrix.shape[1]} df' if self.is_f else 't-test'} of {self.label}"


def build_contrast(asked: Asked, terms: Sequence[Term], x: pd.DataFrame, is_matrix: bool) -> Contrast:
    model = FullModel(terms)
    if not model.variables:
        raise InputError("The design has only an intercept, so there is nothing to compare; add a term.")
    items: list[Any] = [asked]
    if is_list := isinstance(asked, list | tuple | pd.DataFrame):
        items = [weights for _, weights in asked.items()] if isinstance(asked, pd.DataFrame) else list(asked)
    texts = [_as_text(item, x.columns, is_matrix) if are_weights(item) else item for item in items]
    if not texts or not all(isinstance(text, str) for text in texts):
        by_name = " as weights by name, {column: weight}, or" if is_matrix else ""
        raise InputError(
            f"Give a contrast{by_name} as text, as in {example(model.variables)}; a list is an F-test."
        )
    sums = [parse_contrast(text, model.variables) for text in texts]
    for text, cells in zip(texts, sums):
        _require_balance(text, cells)
    if not is_list:
        _require_direction(texts[0], sums[0])
    if is_matrix:
        weights = np.column_stack([_on_columns(text, cells, x) for text, cells in zip(texts, sums)])
    else:
        weights = x.to_numpy().T @ np.hstack([model.sample_weights(*pair) for pair in zip(texts, sums)])
    size = np.linalg.norm(x, axis=0)[:, None]
    weights[np.abs(weights / size) < 1e-12 * np.abs(weights / size).max(axis=0)] = 0  # rounding error
    is_f = is_list or any(tested_whole(cell) for cell in sums[0])
    named = {variable for cells in sums for cell, weight in cells.items() if weight for variable, _ in cell}
    return Contrast(
        texts=tuple(texts) if is_list else texts[0],
        sums=sums,
        matrix=pd.DataFrame(weights[:, list(independent_columns(weights / size, NEGLIGIBLE))], x.columns),
        is_f=is_f,
        factors=tuple(v.name for v in model.variables if v.levels and v in named),
        parts={} if is_f else {model.spell(cell): weight for cell, weight in sums[0].items() if weight},
        labels=tuple(v.label for v in model.variables if v in named),
        _design_matrix=x,
    )


def are_weights(asked: object) -> bool:
    return isinstance(asked, Mapping | pd.Series) and all(isinstance(w, Real) for _, w in asked.items())


def _as_text(weights: Weights, columns: pd.Index, is_matrix: bool) -> str:
    """Weights on columns as text, which is how a contrast is shown and stored."""
    if not is_matrix:
        raise InputError(
            "With a formula, a contrast names levels. To give weights on columns, pass a matrix as the design, "
            "such as model_matrix(formula, samples).matrix."
        )
    parts = []
    for name, weight in sorted(weights.items(), key=lambda pair: pair[1] < 0):
        require_choice("column of the design matrix", str(name), columns)
        if not np.isfinite(weight):
            raise InputError(f"The contrast has no finite weight for column {str(name)!r}; give it a number.")
        if weight:
            times = "" if abs(weight) == 1 else f"{abs(weight):.12g} * "
            column = name if str(name).isidentifier() else f"`{name}`"
            parts.append(f"{'-' if weight < 0 else '+'} {times}{column}")
    if not parts:
        raise InputError("Every weight of the contrast is 0; give the columns to compare 1 and -1.")
    return " ".join(parts).removeprefix("+ ")


def _on_columns(text: str, cells: Sum, x: pd.DataFrame) -> np.ndarray:
    """The weights of a contrast that names the columns of a design matrix."""
    weights = np.zeros(x.shape[1])
    for cell, weight in cells.items():
        name = ":".join(sorted(variable.label for variable, _ in cell))
        if len(cell) > 1:
            raise InputError(f"The design matrix has no column {name!r}; add one, or name those that it has.")
        weights[x.columns.get_loc(name)] = weight
    if not (weights.any() and np.isfinite(weights).all()):
        raise InputError(f"The contrast {text!r} is always zero, or too large; check its weights.")
    by_sample = Span(x.to_numpy()).weights_for(weights[:, None])
    if abs(by_sample.sum()) > 1e-7 * np.abs(by_sample).sum():
        raise InputError(
            f"The contrast {text!r} includes each gene's baseline, so every expressed gene would look changed; "
            "subtract one group's column from another's, and divide a sum of them by their number."
        )
    return weights


def _require_direction(text: str, cells: Sum) -> None:
    match [part for cell in cells for part in cell]:
        case [(variable, None)] if len(variable.levels) == 2:
            ways = example([variable])
            raise InputError(f"The contrast {text!r} does not say which way to compare; give {ways}.")


def _require_balance(text: str, cells: Sum) -> None:
    has_whole_term = any(tested_whole(cell) and all(level is None for _, level in cell) for cell in cells)
    if len({tested_whole(cell) for cell in cells}) > 1 or (has_whole_term and len(cells) > 1):
        raise InputError(
            f"The contrast {text!r} adds a whole term to something else; name its levels, or give a list of "
            "contrasts to test them together."
        )
    means = {cell: weight for cell, weight in cells.items() if all(level is not None for _, level in cell)}
    factors = {cell: frozenset(variable for variable, _ in cell) for cell in means}
    # Means that have a factor in common must balance as a whole. Otherwise those of each term must balance.
    have_common_factor = means and frozenset.intersection(*factors.values())
    totals: defaultdict[object, float] = defaultdict(float)
    for cell, weight in means.items():
        totals[None if have_common_factor else factors[cell]] += weight
    for total in totals.values():
        if abs(total) > 1e-9 * max(map(abs, means.values())):
            raise InputError(
                f"In the contrast {text!r} the weights on a factor's levels sum to {total:g}, not 0, so it is "
                "not a comparison; subtract one level from another, and divide a sum of levels by their number."
            )
