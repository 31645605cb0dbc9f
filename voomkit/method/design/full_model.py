"""The model with one effect for every level and every combination in each term.

A contrast written for this model does not depend on any coding. It can be estimated if it is a weighted sum
of the samples' expected values, a'E(y), and its weights on a design X are then X'a.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.linalg import null_space, orth

from voomkit.errors import InputError, listing, option
from voomkit.method.design.contrast_parser import Cell, Sum
from voomkit.method.design.formula import Term
from voomkit.method.design.variables import Variable
from voomkit.method.numerics.span import Span

NEGLIGIBLE = 1e-8


class Confounded(InputError):
    """A contrast cannot be told apart from the effects of the variables in `confounders`."""

    confounders: tuple[Variable, ...] = ()


class FullModel:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.variables = list(dict.fromkeys(variable for term in terms for variable in term))

    def spell(self, cell: Cell) -> str:
        levels = dict(cell)
        named = [variable for variable in self.variables if variable in levels]
        return ":".join(v.name if levels[v] is None else f"{v.name}[{levels[v]}]" for v in named)

    def sample_weights(self, text: str, cells: Sum) -> np.ndarray:
        """The weights a on the samples (samples x tests) for which a'E(y) equals the contrast."""
        blocks = [
            sum(weight * self._rows(cell, term) for cell, weight in cells.items()) for term in self.terms
        ]
        rows = np.hstack(blocks)
        if not np.isfinite(rows).all():
            raise InputError(f"The numbers in the contrast {text!r} are too large; use smaller ones.")
        used = np.abs(rows).max(axis=1) > 1e-12 * max(map(abs, cells.values()))
        if not used.any():
            raise InputError(
                f"The contrast {text!r} is always zero under this design; check that its two sides differ and, "
                "for an interaction, that the design has it (a * b, not a + b)."
            )
        effects = [self.effects(term) for term in self.terms]
        weights, unexplained = _solve(effects, rows[used])
        if unexplained is None:
            return weights
        # With empty cells, an interaction is tested on the degrees of freedom that remain.
        if all(sum(bool(v.levels) for v in tested_whole(cell)) > 1 for cell in cells):
            _, strength, directions = np.linalg.svd(unexplained, full_matrices=False)
            estimable = null_space(directions[strength > NEGLIGIBLE])
            if estimable.size and np.abs(weights @ estimable).max() > NEGLIGIBLE:
                return weights @ estimable
        raise self._obstacle(f"The contrast {text!r} cannot be estimated", cells, effects, blocks)

    def effects(self, term: Term) -> np.ndarray:
        """A term's columns in the full model (samples x effects)."""
        ones = np.ones((len(self.variables[0].values), 1), dtype=bool)
        columns = [variable.values for variable in self.variables if variable in term]
        return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), columns, ones)

    def _rows(self, cell: Cell, term: Term) -> np.ndarray:
        """One cell's weights (tests x effects) on one term's effects."""
        return np.vstack([self._rows_at(settings, term) for settings in self._settings(cell)])

    def _rows_at(self, settings: dict[Variable, str | None], term: Term) -> np.ndarray:
        rows = np.ones((1, 1))
        for variable in self.variables:
            if variable not in term and variable not in settings:
                continue
            width = variable.values.shape[1]
            if variable not in settings:
                part = np.full(width, 1 / width) if variable.levels else variable.values.mean(axis=0)
            elif (level := settings[variable]) is not None:
                part = np.array(variable.levels) == level
            else:
                part = _changes(variable)
            part = np.atleast_2d(part)
            if variable not in term:  # changing the variable does not change a term that lacks it
                part = np.full((len(part), 1), settings[variable] is not None)
            rows = np.kron(rows, part)
        return rows

    def _settings(self, cell: Cell) -> Iterator[dict[Variable, str | None]]:
        """The cell, and the lower-order effects that its term includes: in `~ a + a:b`, a:b includes b."""
        named = dict(cell)
        yield named
        if set(named) not in map(set, self.terms) or any(level is not None for level in named.values()):
            return
        factors = [variable for variable in self.variables if variable in named and variable.levels]
        others = [set(term) for term in self.terms if not set(term) >= set(named)]
        for count in range(1, len(factors) + 1):
            for dropped in combinations(factors, count):
                rest = set(named) - set(dropped)
                if rest and not any(rest <= term and all(v.levels for v in term - rest) for term in others):
                    yield dict.fromkeys(rest)

    def _obstacle(self, opening: str, cells: Sum, effects: list[np.ndarray], blocks: list) -> InputError:
        """Why a contrast cannot be estimated: a combination of levels has no sample, or terms are confounded."""
        named = {variable for cell in cells for variable, _ in cell}
        for term, effect, block in zip(self.terms, effects, blocks):
            empty = np.flatnonzero(~effect.any(axis=0) & (np.abs(block).max(axis=0) > NEGLIGIBLE))
            if len(empty) and all(variable.levels for variable in term):
                ordered = [variable for variable in self.variables if variable in term]
                codes = np.unravel_index(empty[0], [len(variable.levels) for variable in ordered])
                cell = frozenset((variable, variable.levels[code]) for variable, code in zip(ordered, codes))
                return InputError(
                    f"{opening}: no sample is {self.spell(cell)}; name the levels to compare, or drop the interaction."
                )
        others = [variable for variable in self.variables if variable not in named]
        culprits = [variable for variable in others if self._estimable_without(variable, effects, blocks)]
        names = [variable.name for variable in self.variables if variable in named]
        own = f"this comparison of {listing(names)}" if len(names) > 1 else listing(names)
        rivals = listing(variable.name for variable in culprits or others) or "another term"
        remedy = "take one out of the design"
        if subject := next((v.name for v in culprits if len(v.levels) > 2), None):
            remedy += f". If {subject!r} names subjects with repeated samples, take it out and give "
            remedy += option("block", subject)
        error = Confounded(
            f"{opening}: {own} is confounded with {rivals}, so their effects cannot be told apart; {remedy}."
        )
        error.confounders = tuple(culprits or others)
        return error

    def _estimable_without(self, variable: Variable, effects: list[np.ndarray], blocks: list) -> bool:
        kept = [k for k, term in enumerate(self.terms) if variable not in term]
        rows = np.hstack([blocks[k] for k in kept])
        return _solve([effects[k] for k in kept], rows[rows.any(axis=1)])[1] is None


def _solve(effects: list[np.ndarray], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Solve a'Z = rows for the weights a on the samples. The residual is None if the solution is exact."""
    z = Span(sparse.hstack([sparse.csc_array(effect, dtype=float) for effect in effects]))
    weights = z.weights_for(rows.T)
    unexplained = (z.x.T @ weights - rows.T) / z.lengths[:, None]
    scale = np.linalg.norm(rows / z.lengths, axis=1)
    return weights, unexplained if (np.linalg.norm(unexplained, axis=0) > 1e-6 * scale).any() else None


def _changes(variable: Variable) -> np.ndarray:
    """The ways that a variable can change: level against first level, or along each of its columns."""
    width = variable.values.shape[1]
    if variable.levels:
        return np.eye(width)[1:] - np.eye(width)[0]
    spread = np.ptp(variable.values, axis=0).clip(min=1e-300)
    centred = orth(((variable.values - variable.values.mean(axis=0)) / spread).T, rcond=1e-10).T
    return np.eye(width) if len(centred) == width else centred * spread  # a spline that includes the mean


def tested_whole(cell: Cell) -> frozenset[Variable]:
    """The factors and curves that a cell names without a level, which makes its test an F-test."""
    return frozenset(v for v, level in cell if level is None and (v.levels or v.is_curve))
