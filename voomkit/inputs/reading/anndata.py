"""AnnData, which has samples as rows. The anndata package is needed only to open an .h5ad file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, several
from voomkit.inputs import columns
from voomkit.inputs.noise import is_often_whole
from voomkit.inputs.numerals import as_text
from voomkit.inputs.runs import N_CELLS, enough_cells, not_excluded, sum_names, sums_by
from voomkit.inputs.sheet import MISSING_WORDS, chosen_samples
from voomkit.inputs.table import require_size
from voomkit.options import Reading

_VALUES_AT_ONCE = 200_000_000  # a sparse matrix stores only a few per cent of these


def is_anndata(source: object) -> bool:
    return all(hasattr(type(source), name) for name in ("obs", "var", "layers"))


def read_h5ad(path: Path) -> Any:
    try:
        import anndata
    except ImportError as error:
        raise InputError(f"Reading {path} needs the anndata package; install it.") from error
    try:
        return anndata.read_h5ad(path)
    except (OSError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be read as AnnData ({error}); save it again.") from error


def counts_in(data: Any, notes: list[str], assume_counts: bool) -> tuple[Any, pd.DataFrame]:
    """The matrix that holds raw counts, and its genes. Single-cell tools often keep those outside X."""
    names = sorted(filter(None, data.layers), key=lambda name: name != "counts")
    layers = {f"the layer {name!r}": name for name in names}
    named = [place for place in layers if columns.COUNTS_LAYER.fullmatch(columns.squeezed(layers[place]))]
    matrices = {place: (data.layers[name], data.var) for place, name in layers.items()}
    if data.X is not None:
        matrices["X"] = data.X, data.var
    if data.raw is not None:
        matrices[".raw"] = data.raw.X, data.raw.var
    usual = [place for place in (*named, "X", ".raw") if place in matrices]
    counted = [place for place in (*usual, *layers) if looks_counted(matrices[place][0])]
    if assume_counts or not counted:
        counted = usual
    if not counted:
        raise InputError("The AnnData object has no counts; put them in X or in a layer called 'counts'.")
    if counted[0] not in usual and len(counted) > 1:
        raise InputError(
            f"X holds no raw counts, but the layers {listing(layers[place] for place in counted)} could; "
            "call the right one 'counts'."
        )
    if counted[0] != "X":
        notes.append(f"Used the counts in {counted[0]} of the AnnData object rather than X.")
    return matrices[counted[0]]


def looks_counted(matrix: Any) -> bool:
    some = _first_rows(matrix)
    return not (some < 0).any() and is_often_whole(some)


def obs_of(data: Any) -> pd.DataFrame:
    """The sample sheet. Saving AnnData makes a category of any text, even of NA, which means missing."""
    sheet = data.obs.copy()
    for name, cells in sheet.select_dtypes("category").items():
        sheet[name] = cells.cat.set_categories([c for c in cells.cat.categories if c not in MISSING_WORDS])
    return sheet


def as_table(matrix: Any, genes: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    """Annotation and values as one table of genes by samples."""
    require_size(len(genes), len(samples))
    if matrix is None:
        raise InputError("The AnnData object has nothing in X; put the values there.")
    described = [
        name for name, cells in genes.items() if columns.names_annotation(name) or columns.holds_text(cells)
    ]
    return pd.concat([genes[described], pd.DataFrame(_dense(matrix[:, :]).T, genes.index, samples)], axis=1)


def pseudobulk(
    data: Any, sheet: pd.DataFrame | None, options: Reading, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells summed by sample, a part at a time, and the sheet. Only the sums are ever dense.

    If `obs` has the columns to sum by, a `sheet` is taken to describe the sums. Otherwise it describes the cells.
    """
    matrix, genes = counts_in(data, notes, options.assume_counts)
    if not (options.assume_counts or looks_counted(matrix)):
        raise InputError(
            "The cells' values are not raw counts, in X, .raw or any layer, and only counts can be summed. Put "
            f"them in a layer called 'counts' or, if these really are counts, pass {option('assume_counts')}."
        )
    cells, sum_by = obs_of(data), options.sum_by
    if sheet is not None and not set(several(sum_by)) <= set(cells):
        cells, chosen = chosen_samples(data.obs_names, sheet, notes)
        cells = cells.set_axis(chosen).reindex(range(data.n_obs)).set_axis(data.obs_names)
        sheet = None
    exclude = as_text(pd.Series(options.exclude, dtype=object))
    single = sorted(set(exclude).intersection(cells.index).difference(sum_names(cells, sum_by)))
    rows = not_excluded(cells, single, notes)  # sums are excluded below, as a sheet may list them
    sums = sums_by(cells.iloc[rows], sum_by, _first_rows(matrix).T)
    codes = pd.Series(sums.codes, rows).reindex(range(data.n_obs), fill_value=-1)
    sums = replace(sums, codes=codes.to_numpy())
    require_size(len(genes), len(sums.samples))
    at_once = _VALUES_AT_ONCE // 10 if isinstance(matrix, np.ndarray) else _VALUES_AT_ONCE
    step = max(1, at_once // len(genes))
    parts = [slice(start, start + step) for start in range(0, data.n_obs, step)]
    values = np.transpose(sum(sums.add(matrix[part], part) for part in parts))
    notes.append(sums.note)
    samples, chosen = chosen_samples(sums.samples.index, sums.samples if sheet is None else sheet, notes)
    if sums.of_cells:
        samples = samples.assign(**{N_CELLS: sums.samples[N_CELLS].to_numpy()[chosen]})
    rows = not_excluded(samples, [name for name in exclude if name not in single], notes)
    if sums.of_cells:
        rows = rows[enough_cells(samples.iloc[rows], options.min_cells, notes)]
    return as_table(values[chosen][rows], genes, samples.index[rows]), samples.iloc[rows]


def _first_rows(matrix: Any) -> np.ndarray:
    return _dense(matrix[: max(2, 1_000_000 // max(matrix.shape[1], 1))])


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
