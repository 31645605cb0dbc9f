"""Batch effects taken out of log values, for pictures."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.counts import Counts, Expression
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.formula import Term
from voomkit.method.design.sheet import indicators
from voomkit.method.design.variables import complete, group_codes, quantity, sample_columns
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.numerics.span import Span
from voomkit.method.steps.expression import filled, labelled_like, table_and_sheet
from voomkit.method.steps.observations import observations

Columns: TypeAlias = str | pd.Series | pd.DataFrame | Sequence[str | pd.Series] | None

_WEIGHT_IF_MISSING = 1e-9  # not 0, so that a batch in which a gene is missing is taken to be average


def remove_batch_effect(
    data: Any, batch: Columns = None, covariates: Columns = None, design: Any = None
) -> pd.DataFrame:
    """Log2 values less the fitted effects of batches and covariates. R: `removeBatchEffect`.

    The result is for maps and heatmaps. Tests refuse it, as it hides how uncertain the correction is: to
    test, put the batch in the design.

    data: normalised counts, a table of log2 values, or a voom, fit or analysis, whose weights are used.
    batch: one or more sample columns of labels, by name or as Series labelled by sample.
    covariates: the same, of numbers.
    design: the effects to keep, as a formula, matrix or `Design`; by default, the data's own, if any. Without
        it, removing a batch in which one group is over-represented removes some of that group's effect.

    >>> data = vk.datasets.airway()
    >>> vk.remove_batch_effect(data, "cell", design="~ dex").shape
    (63677, 8)
    """
    values, sheet = table_and_sheet(data)
    if isinstance(design, str) and sheet.columns.empty:
        raise InputError("A table of values has no sample sheet; give design=model_matrix(formula, samples).")
    if isinstance(data, Counts):
        values = data.log2()
    elif not isinstance(data, pd.DataFrame | Expression):  # it brings its own weights and design
        values = getattr(data, "fit", data)
        design = values.design if design is None else design
    design = design_for(sheet, "~ 1" if design is None else design)
    labels = [complete(column) for column in sample_columns(batch, design.samples)]
    numbers = [complete(column) for column in sample_columns(covariates, design.samples)]
    removed = [str(column.name) for column in (*labels, *numbers)]
    if not removed:
        raise InputError("Say what to remove, with batch= (labels) or covariates= (numbers).")
    protected = _span_without(design, [t for t in design.terms if any({*v.columns} & {*removed} for v in t)])
    unwanted = [_standardised(indicators(group_codes(column, design.samples))) for column in labels]
    unwanted += [_standardised(quantity(column)[:, None]) for column in numbers]
    for name, columns in zip(removed, unwanted):
        if protected.holds(columns).all():
            raise InputError(
                f"{name!r} does not vary apart from the design, so its effect cannot be told from "
                "those to keep; leave it in, or give as design= only the effects to keep."
            )
    seen = observations(values, design)
    return _corrected(seen.values, protected, np.hstack(unwanted), seen.weights)


def without_terms(values: pd.DataFrame, design: Design, terms: Collection[Term]) -> pd.DataFrame:
    """Log2 values less the fitted effects of some of a design's terms."""
    unwanted = [design.effects([]), *(_standardised(design.effects([term])) for term in terms)]
    return _corrected(values, _span_without(design, terms), np.hstack(unwanted), None)


def _span_without(design: Design, terms: Collection[Term]) -> Span:
    """The effects to keep: the baseline, and all of the design's other terms."""
    kept = design.effects([term for term in design.terms if term not in terms])
    return Span(np.column_stack([np.ones(len(kept)), kept]))


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Numbers are centred and put on one scale. The 0/1 columns of a factor's levels stay as they are."""
    if np.isin(columns, (0, 1)).all() and (columns.sum(axis=1) == 1).all():
        return columns.astype(float)
    centred = columns - columns.mean(axis=0)
    return centred / np.abs(centred).max(axis=0).clip(min=1e-300)


def _corrected(
    values: pd.DataFrame, protected: Span, unwanted: np.ndarray, weights: pd.DataFrame | None
) -> pd.DataFrame:
    """Subtract the unwanted effects. The minimum-norm solution is used, so a factor's effects sum to zero."""
    apart = protected.residuals(unwanted.T).T
    estimator = apart @ np.linalg.pinv(apart.T @ apart, rcond=1e-10, hermitian=True)
    y = values.to_numpy(dtype=float, copy=True)
    is_plain = weights is None and not np.isnan(y.sum())
    x = unwanted if is_plain else protected.plus(unwanted).basis
    for genes in gene_chunks(*y.shape):
        fitted = y[genes]
        if not is_plain:
            precision = np.where(np.isnan(fitted), 0, 1 if weights is None else weights.to_numpy()[genes])
            fitted = LeastSquares(x, precision.clip(min=_WEIGHT_IF_MISSING)).solve(filled(fitted)).fitted()
        y[genes] -= fitted @ estimator @ unwanted.T
    corrected = labelled_like(y, values)
    corrected.attrs["batch_corrected"] = True
    return corrected
