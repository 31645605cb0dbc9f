"""A design that the user gives as a matrix."""

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.numerals import as_text
from voomkit.method.design.variables import near_zero


def checked_matrix(matrix: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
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
        raise InputError(f"The design matrix has a row {listing(extra)}, which is no sample; take it out.")
    matrix = matrix.loc[names]
    numbers = matrix.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    for row, column in np.argwhere(~np.isfinite(numbers))[:1]:
        raise InputError(
            f"Column {matrix.columns[column]!r} of the design matrix has {str(matrix.iat[row, column])!r} for "
            f"sample {names[row]!r}; give a number, and for a factor a column of 0 and 1 for each level."
        )
    return pd.DataFrame(np.column_stack([near_zero(values) for values in numbers.T]), samples, matrix.columns)
