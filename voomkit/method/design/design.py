"""The design matrix."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.parser import types

from voomkit.errors import InputError, listing, several
from voomkit.inputs.counts import Expression
from voomkit.inputs.numerals import as_text
from voomkit.method.design.contrast_parser import example
from voomkit.method.design.contrasts import Asked, Contrast, are_weights, build_contrast
from voomkit.method.design.formula import Term, parse_formula
from voomkit.method.design.full_model import FullModel
from voomkit.method.design.variables import Variable, near_zero
from voomkit.method.numerics.span import Span, disjoint_columns

MAX_COLUMNS = 500  # besides those of the largest factor, which the solver handles separately
MAX_ABSORBED = 2500
MAX_SAMPLES_TIMES_COLUMNS_SQUARED = 300_000_000
MAX_CELLS = 5000  # levels and combinations of levels, summed over the terms


@dataclass(frozen=True, repr=False, eq=False)
class Design:
    """A formula and its `matrix`, samples by columns.

    `dropped` names the columns that others imply, which are left out. `hidden` names those that
    `hidden_factors` added. If the design was given as a matrix, `formula` only describes it.
    """

    formula: str
    matrix: pd.DataFrame
    samples: pd.DataFrame
    terms: tuple[Term, ...]
    dropped: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    is_matrix: bool = False

    @cached_property
    def span(self) -> Span:
        return Span(self.matrix.to_numpy())

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """The sample columns used as factors, with their levels."""
        return {variable.name: variable.levels for variable in self.variables if variable.levels}

    @property
    def covariates(self) -> list[str]:
        """The sample columns used as numbers."""
        return list(dict.fromkeys(c for v in self.variables if not v.levels for c in v.columns))

    @property
    def df_residual(self) -> int:
        return self.matrix.shape[0] - self.matrix.shape[1]

    @property
    def smallest_group(self) -> float:
        """The size of the smallest group, generalised to any design as 1 / the largest leverage."""
        return float(1 / self.span.leverages.max())

    def contrast(self, contrast: Asked | Contrast) -> Contrast:
        """Parse a contrast, or a list of them for an F-test, into weights on the columns of `matrix`."""
        if not isinstance(contrast, Contrast):
            return build_contrast(contrast, self.terms, self.matrix, self.is_matrix)
        return contrast if contrast._design_matrix is self.matrix else self.contrast(contrast.texts)

    def contrasts(self, contrasts: Any) -> dict[str, Contrast]:
        """Contrasts by name, from one, a list, a mapping from names, or a table of weights with a column each."""
        if isinstance(contrasts, pd.DataFrame | Mapping) and not are_weights(contrasts):
            named = {str(name): self.contrast(contrast) for name, contrast in contrasts.items()}
        else:
            listed = [contrasts] if are_weights(contrasts) else several(contrasts)
            named = {contrast.label: contrast for contrast in map(self.contrast, listed)}
        if not named:
            raise InputError(f"Give at least one contrast, such as {example(self.variables)}.")
        return named

    def sample_axes(self, contrast: Contrast) -> np.ndarray:
        """A contrast as orthonormal columns of weights on the samples, which do not depend on the coding."""
        return np.linalg.qr(self.span.weights_for(contrast.matrix.to_numpy()))[0]

    def effects(self, terms: Collection[Term]) -> np.ndarray:
        """A column for every level, combination and slope of some of the terms, whatever their coding."""
        model = FullModel(self.terms)
        return np.hstack([np.empty((len(self.matrix), 0)), *(model.effects(term) for term in terms if term)])

    def with_hidden(self, factors: np.ndarray) -> Self:
        """The design with these columns added as covariates, in the matrix and in the sample sheet."""
        taken = [*map(str, self.samples.columns), *self.matrix.columns]
        prefix = "hidden"
        while any(name.removeprefix(prefix).isdigit() for name in taken if name.startswith(prefix)):
            prefix += "_"
        names = [f"{prefix}{k + 1}" for k in range(factors.shape[1])]
        added = pd.DataFrame(factors, self.matrix.index, names)
        return replace(
            self,
            formula=" + ".join([self.formula, *names]),
            matrix=self.matrix.join(added),
            samples=self.samples.join(added),
            terms=(*self.terms, *((Variable(name, (name,), added[[name]].to_numpy()),) for name in names)),
            hidden=(*self.hidden, *names),
        )

    def for_samples(self, names: pd.Index) -> Self:
        """The same design in the order of these samples, which must be its own."""
        own = self.matrix.index
        if names.equals(own):
            return self
        if len(odd := own.symmetric_difference(names, sort=False)) or len(names) != len(own):
            raise InputError(
                f"The data and the design do not have the same samples ({listing(odd) or 'one is repeated'}); "
                "build the design from the sample sheet of these data."
            )
        rows = own.get_indexer(names)
        moved = {variable: replace(variable, values=variable.values[rows]) for variable in self.variables}
        terms = tuple(tuple(moved[variable] for variable in term) for term in self.terms)
        return replace(self, matrix=self.matrix.iloc[rows], samples=self.samples.iloc[rows], terms=terms)

    def require_replicates(self) -> None:
        if self.df_residual < 1:
            raise InputError(
                f"The design {self.formula!r} has as many coefficients as samples ({len(self.matrix)}), so there "
                "are no replicates to estimate variance from; add samples or use fewer terms."
            )

    def __repr__(self) -> str:
        n, p = self.matrix.shape
        text = f"Design {self.formula}: {n} samples, {p} coefficients, {n - p} residual df"
        if self.dropped:
            text += f"\n  left out, as other columns imply them: {listing(self.dropped)}"
        return text


def model_matrix(formula: str | pd.DataFrame, samples: pd.DataFrame | Expression) -> Design:
    """Build a design from a formula of sample columns, such as "~ cell + dex". R: `model.matrix`.

    formula: columns joined by +, : and *. Text columns are factors, and numbers are quantities. In its
        place, a design matrix: a table of numbers with a row for each sample, labelled by its name.
    samples: the sample sheet, or the counts that carry it.

    >>> vk.model_matrix("~ cell + dex", vk.datasets.airway())
    Design ~ cell + dex: 8 samples, 5 coefficients, 3 residual df
    """
    samples = samples.copy() if isinstance(samples, pd.DataFrame) else getattr(samples, "samples", None)
    if not isinstance(samples, pd.DataFrame):
        raise InputError("model_matrix takes a formula and then the sample sheet, or counts that have one.")
    if len(twice := samples.index[samples.index.duplicated()]):
        raise InputError(f"The sample sheet lists {listing(twice)} twice; give each sample one row.")
    if isinstance(formula, pd.DataFrame):
        return _from_matrix(_checked_matrix(formula, samples.index), samples)
    terms = parse_formula(formula, samples)
    if sum(prod(variable.values.shape[1] for variable in term) for term in terms) > MAX_CELLS:
        raise InputError(f"The design {formula!r} has over {MAX_CELLS:,} levels and combinations; use fewer.")
    matrix = _encode(terms, samples.index)
    kept = _independent(matrix, formula)
    return Design(formula, matrix.loc[:, kept], samples, tuple(terms), tuple(matrix.columns[~kept]))


def _from_matrix(matrix: pd.DataFrame, samples: pd.DataFrame) -> Design:
    rest = f" and {matrix.shape[1] - 8:,} more" if matrix.shape[1] > 8 else ""
    description = f"matrix({', '.join(matrix.columns[:8])}{rest})"
    if len(implied := matrix.columns[~_independent(matrix, description)]):
        raise InputError(
            f"In the design matrix, column {listing(implied)} is all zeros or a combination of other columns, so "
            "its effect cannot be estimated; take it out."
        )
    terms = tuple((Variable(name, (), values.to_numpy()[:, None]),) for name, values in matrix.items())
    return Design(description, matrix, samples, terms, is_matrix=True)


def _checked_matrix(matrix: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    """The matrix as floats, with its rows in the order of the samples."""
    names = pd.Index(as_text(samples))
    if not names.isin(as_text(matrix.index)).any() and matrix.shape[1] > 1:
        if names.isin(as_text(matrix.columns)).all():
            raise InputError("The design matrix has a column for each sample; transpose it.")
        if names.isin(as_text(matrix.iloc[:, 0])).any():  # read from a file, with the names as a column
            matrix = matrix.iloc[:, 1:].set_axis(matrix.iloc[:, 0])
    matrix = matrix.set_axis(as_text(matrix.index)).set_axis(as_text(matrix.columns), axis=1)
    for what, labels in (("row", matrix.index), ("column", matrix.columns)):
        if len(twice := labels[labels.duplicated()]):
            raise InputError(f"The design matrix has more than one {what} {listing(twice)}; name each once.")
    if matrix.columns.empty or not all(name and "`" not in name for name in matrix.columns):
        raise InputError("The design matrix needs columns, each with a name that has no backtick in it.")
    if len(absent := names.difference(matrix.index, sort=False)):
        raise InputError(
            f"The design matrix has no row for sample {listing(absent)}; label its rows with the samples' names."
        )
    if len(extra := matrix.index.difference(names, sort=False)):
        raise InputError(f"The design matrix has a row {listing(extra)}, which is not a sample; take it out.")
    matrix = matrix.loc[names]
    numbers = matrix.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0]
        raise InputError(
            f"Column {matrix.columns[column]!r} of the design matrix has {str(matrix.iat[row, column])!r} for "
            f"sample {names[row]!r}; give a number, and for a factor a column of 0 and 1 for each level."
        )
    return pd.DataFrame(np.column_stack([near_zero(values) for values in numbers.T]), samples, matrix.columns)


def design_for(samples: pd.DataFrame | Expression, design: Design | str | pd.DataFrame) -> Design:
    """A `Design` in the order of a sample sheet, or of the data that carry one, from any form of design."""
    sheet = samples if isinstance(samples, pd.DataFrame) else samples.samples
    return design.for_samples(sheet.index) if isinstance(design, Design) else model_matrix(design, sheet)


def _encode(terms: list[Term], samples: pd.Index) -> pd.DataFrame:
    """formulaic codes the terms. It is handed finished columns, so it evaluates nothing."""
    columns: dict[str, object] = {}
    for variable in {variable for term in terms for variable in term}:
        if variable.levels:
            codes = variable.values.argmax(axis=1)
            columns[variable.label] = pd.Series(pd.Categorical.from_codes(codes, variable.levels))
        elif variable.is_curve:
            columns[variable.label] = dict(enumerate(variable.values.T, 1))
        else:
            columns[variable.label] = variable.values[:, 0]
    intercept = [types.Factor("1", eval_method="literal")]
    spec = [
        types.Term([types.Factor(v.label, eval_method="lookup") for v in term] or intercept) for term in terms
    ]
    matrix = Formula(spec).get_model_matrix(pd.DataFrame(index=range(len(samples))), context=columns)
    return pd.DataFrame(matrix.to_numpy(dtype=float), samples, matrix.columns)


def _independent(matrix: pd.DataFrame, formula: str) -> np.ndarray:
    most = min(MAX_COLUMNS, int((MAX_SAMPLES_TIMES_COLUMNS_SQUARED / len(matrix)) ** 0.5))
    x = matrix.to_numpy()
    absorbed = disjoint_columns(x).sum()
    if absorbed > MAX_ABSORBED or x.any(axis=0).sum() - absorbed > most:
        raise InputError(
            f"The design {formula!r} is too large: for {len(x):,} samples, the limit is one factor of "
            f"{MAX_ABSORBED:,} levels and {most} other coefficients. Take a factor with many levels out of "
            "the design, and make it the block."
        )
    return Span(x).kept
