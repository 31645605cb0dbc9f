"""Batch effects taken out of log values, for pictures."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, model_matrix
from voomkit.method.design.formula import Term
from voomkit.method.design.sheet import indicators
from voomkit.method.design.variables import complete, group_codes, quantity, sample_columns
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.numerics.span import Span
from voomkit.method.steps.expression import by_gene, cpm, filled
from voomkit.method.steps.observations import Result, observations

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
    names = by_gene(data).columns
    data = data if isinstance(data, pd.DataFrame) else getattr(data, "fit", data)
    own = data.design if isinstance(data, Result) else None
    design = own if design is None else design
    holder = next((each for each in (design, own) if isinstance(each, Design)), data)
    sheet = pd.DataFrame(index=names) if isinstance(holder, pd.DataFrame) else holder.samples
    if isinstance(design, str) and sheet.columns.empty:
        raise InputError("A table of values has no sample sheet; give design=model_matrix(formula, samples).")
    if not isinstance(design, Design):
        design = model_matrix("~ 1" if design is None else design, sheet)
    design = design.for_samples(names)
    labels, numbers = (
        list(map(complete, sample_columns(each, design.samples))) for each in (batch, covariates)
    )
    removed = [str(values.name) for values in (*labels, *numbers)]
    if not removed:
        raise InputError("Say what to remove, with batch= (labels) or covariates= (numbers).")
    kept = design.effects([t for t in design.terms if not any({*v.columns} & {*removed} for v in t)])
    unwanted = [indicators(group_codes(values, design.samples)) for values in labels]
    unwanted += [quantity(values)[:, None] for values in numbers]
    protected = Span(np.column_stack([np.ones(len(names)), kept]))
    for name, columns in zip(removed, unwanted):
        if protected.holds(_standardised(columns)).all():
            raise InputError(
                f"{name!r} does not vary apart from the design, so its effect cannot be told from "
                "those to keep; leave it in, or give as design= only the effects to keep."
            )
    values = cpm(data, log=True) if isinstance(data, Counts) else data if own else by_gene(data)
    seen = observations(values, design)
    return _corrected(seen.values, protected, np.hstack([_standardised(c) for c in unwanted]), seen.weights)


def without_terms(values: pd.DataFrame, design: Design, terms: Collection[Term]) -> pd.DataFrame:
    """Log2 values less the fitted effects of some of a design's terms."""
    kept = design.effects([term for term in design.terms if term not in terms])
    protected = Span(np.column_stack([np.ones(len(kept)), kept]))
    unwanted = [_standardised(design.effects([term])) for term in terms]
    return _corrected(values, protected, np.hstack([kept[:, :0], *unwanted]), None)


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Quantities about their mean, on one scale. The 0/1 columns of a factor's levels stay as they are."""
    if np.isin(columns, (0, 1)).all() and (columns.sum(axis=1) == 1).all():
        return columns.astype(float)
    centred = columns - columns.mean(axis=0)
    return centred / np.abs(centred).max(axis=0).clip(min=1e-300)


def _corrected(
    values: pd.DataFrame, protected: Span, unwanted: np.ndarray, weights: pd.DataFrame | None
) -> pd.DataFrame:
    """Of the effects that fit equally well, the smallest are removed: a factor's then sum to zero."""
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
    corrected = pd.DataFrame(y, values.index, values.columns, copy=False)
    corrected.attrs["batch_corrected"] = True
    return corrected
