"""A table of genes by samples, split into numbers and annotation and aligned with its sample sheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs import columns
from voomkit.inputs.annotation import gene_annotation, joined, look_up, with_symbols_from_ids
from voomkit.inputs.count_checks import refuse_gaps_in_other_units
from voomkit.inputs.gene_ids import DATE, ON_DATES
from voomkit.inputs.names import short_names
from voomkit.inputs.numerals import MISSING, as_text, decimal_mark, is_number, to_numbers
from voomkit.inputs.repeats import one_row_a_gene
from voomkit.inputs.sheet import match_sheet

MAX_GENES = 2_000_000
MAX_SAMPLES = 20_000
MAX_VALUES = 100_000_000
LARGEST_LOG_VALUE = 100

_LOG_OF_ZERO = {"-Inf", "-inf"}
_NO_VALUE = MISSING | _LOG_OF_ZERO


@dataclass(frozen=True)
class Tidy:
    """Numbers, genes by samples, with a row of `samples` a column and a row of `genes` a row."""

    values: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    notes: list[str]


def tidy(
    table: pd.DataFrame,
    sheet: pd.DataFrame | None,
    known_genes: pd.DataFrame | None = None,
    *,
    sum_duplicates: bool = False,
    decimal: str | None = None,
    is_expression: bool = False,
) -> Tidy:
    """With `is_expression`, the values may be logs, and some may be missing."""
    if not isinstance(table, pd.DataFrame) or not all(
        isinstance(other, pd.DataFrame | None) for other in (sheet, known_genes)
    ):
        raise InputError(
            "The counts, the sample sheet and the gene annotation must be DataFrames, labelled by gene and "
            "sample; for files or AnnData use read_counts."
        )
    if table.attrs.get("batch_corrected"):
        raise InputError(
            "These values come from remove_batch_effect, which is for pictures: a test on them finds too much. "
            "Give the uncorrected values, with the batch in the design."
        )
    if decimal is not None:
        require_choice("decimal mark", decimal, ".,")
    if table.columns.nlevels > 1:
        raise InputError("The table has several levels of column names; keep one, which names the samples.")
    require_size(*table.shape)
    notes: list[str] = []
    table = _gene_rows(columns.with_gene_index(table), notes)
    samples, chosen, annotation = _sample_columns(table, sheet, notes, decimal)
    values = table if len(chosen) == table.shape[1] else table.iloc[:, chosen]
    values = _as_numbers(values.set_axis(samples.index, axis=1), notes, decimal, is_expression)
    genes = gene_annotation(table.iloc[:, annotation])
    if table.index.has_duplicates:
        if is_expression and sum_duplicates and np.nanmax(values) <= LARGEST_LOG_VALUE:
            raise InputError("These may be logs, which cannot be summed; give each row an id of its own.")
        values, genes = one_row_a_gene(values, genes, sum_duplicates, notes)
    if known_genes is not None:
        genes = joined(genes, look_up(known_genes, genes.index, "gene annotation"))
    genes = with_symbols_from_ids(genes, notes)
    return Tidy(values, samples, genes, notes)


def require_size(n_genes: int, n_samples: int) -> None:
    if n_genes > MAX_GENES or n_samples > MAX_SAMPLES or n_genes * n_samples > MAX_VALUES:
        is_wide = n_samples > MAX_SAMPLES and n_genes < n_samples
        raise InputError(
            f"The table has {n_genes:,} rows and {n_samples:,} columns; the limits are {MAX_GENES:,} genes, "
            f"{MAX_SAMPLES:,} samples and {MAX_VALUES:,} values. "
            + ("If it is transposed, make each gene a row. " if is_wide else "")
            + "Keep only the samples that you compare, and sum single cells by sample with sum_by (--sum-by)."
        )


def _gene_rows(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if not pd.api.types.is_integer_dtype(table.index):
        ids = as_text(table.index)
        table = table.set_axis(pd.Index(ids, name=table.index.name))
        if nameless := [row + 1 for row, name in enumerate(ids) if not name]:
            rows = listing(nameless).replace("'", "")
            notes.append(f"Left out {len(nameless):,} row(s) with no gene id: data row {rows}.")
        if summaries := list(filter(columns.is_summary_row, ids)):
            notes.append(f"Left out the summary rows {listing(summaries)}.")
        if nameless or summaries:
            table = table[~table.index.isin(["", *summaries])]
        if dates := list(filter(DATE.fullmatch, ids)):
            notes.append(f"The gene ids {listing(dates, 4)} look like dates. {ON_DATES}")
    if not len(table):
        raise InputError("The table has no row with a gene id; give each gene a row that starts with its id.")
    return table


def _sample_columns(
    table: pd.DataFrame, sheet: pd.DataFrame | None, notes: list[str], decimal: str | None
) -> tuple[pd.DataFrame, list[int], list[int]]:
    """The sample sheet, and the positions of the samples' columns and of the annotation's."""
    names = as_text(table.columns)
    annotation = np.flatnonzero(columns.are_annotation(table)).tolist()
    counted = sorted(set(range(len(names))) - set(annotation))
    if unnamed := [i + 2 for i in counted if not names[i]]:
        raise InputError(
            f"Column {unnamed[0]} holds numbers but has no name; name it, or line the header up with the rows."
        )
    if sheet is not None:
        samples, chosen = match_sheet(sheet, table, notes, decimal)
        if omitted := [names[i] for i in sorted(set(counted) - set(chosen))]:
            notes.append(
                f"Left out {len(omitted):,} column(s) not in the sample sheet: {listing(omitted, 40)}."
            )
    else:
        chosen = [i for i in counted if not columns.NORMALISED.search(names[i])] or counted
        if scaled := [names[i] for i in sorted(set(counted) - set(chosen))]:
            notes.append(f"Left out the normalised columns {listing(scaled)}.")
        labels = table.columns[chosen]
        if not pd.api.types.is_numeric_dtype(labels):
            labels = pd.Index(short_names([names[i] for i in chosen]), name=labels.name)
        samples = pd.DataFrame(index=labels)
    if not chosen:
        raise InputError(
            f"No column holds counts (there are {listing(names) or 'none'}); give each sample a column of numbers."
        )
    if samples.index.has_duplicates:
        raise InputError(
            f"There is more than one column called {listing(samples.index[samples.index.duplicated()].unique())}"
            "; give each sample one column with a name of its own, under a single header row."
        )
    annotation = [i for i in sorted(set(annotation) - set(chosen)) if names[i]]
    if annotation:
        notes.append(f"Kept as gene annotation: {listing((names[i] for i in annotation), 20)}.")
    return samples, chosen, annotation


def _as_numbers(
    table: pd.DataFrame, notes: list[str], decimal: str | None, may_be_missing: bool
) -> pd.DataFrame:
    is_text = np.array([dtype.kind not in "iuf" for dtype in table.dtypes])
    is_written = np.zeros(table.shape, bool)
    if is_text.any():
        values = np.empty(table.shape, order="F")
        values[:, ~is_text] = table.loc[:, ~is_text].to_numpy(dtype=float, na_value=np.nan)
        codes, cells = pd.factorize(table.loc[:, is_text].to_numpy(dtype=object).ravel("F"))
        texts = [*as_text(pd.Index(cells, dtype=object)), ""]  # a missing cell has the code -1
        has_fractions = bool((np.floor(values[:, ~is_text]) < values[:, ~is_text]).any())
        decimal = decimal or ("." if has_fractions else _decimal_mark(texts, notes))
        numbers = np.where([text in _LOG_OF_ZERO for text in texts], -np.inf, to_numbers(texts, decimal))
        values[:, is_text] = numbers[codes].reshape(len(table), -1, order="F")
        is_written[:, is_text] = np.array([text not in _NO_VALUE for text in texts])[codes].reshape(
            len(table), -1, order="F"
        )
    else:
        values = table.to_numpy(dtype=float, na_value=np.nan, copy=True)
    is_bad = ~np.isfinite(values)
    if may_be_missing and not is_bad.all():
        if (is_zero := np.isneginf(values)).any():  # as missing values, they would hide genes that are off
            values[is_zero] = lowest = values[~is_bad].min()
            notes.append(
                f"{is_zero.sum():,} value(s) of -Inf, the log of 0, were set to the lowest, {lowest:.3g}."
            )
        is_bad &= ~is_zero & (is_written | np.isposinf(values))
        if n_missing := np.isnan(values).sum():
            notes.append(
                f"{n_missing:,} value(s) are missing; each gene is fitted to the samples that have one."
            )
    if is_bad.any():
        rows, samples = np.nonzero(is_bad)
        cell = as_text(table.iloc[rows[:1], samples[0]])[0]
        where = f"Gene {str(table.index[rows[0]])!r} in sample {str(table.columns[samples[0]])!r}"
        others = f" (one of {len(rows):,} such cells)" if len(rows) > 1 else ""
        if cell in _NO_VALUE:
            gap = f"{where} is {repr(cell) if cell else 'blank'}{others}"
            if not may_be_missing:
                refuse_gaps_in_other_units(gap, values)
            raise InputError(f"{gap}; write 0 where no read was counted, or remove the row.")
        cause = f"not a number with {decimal!r} as decimal mark" if is_number(cell) else "not a number"
        raise InputError(f"{where} is {cell[:60]!r}, which is {cause}{others}; correct it or remove the row.")
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def _decimal_mark(texts: list[str], notes: list[str]) -> str:
    mark = decimal_mark(texts)
    if mark is None:
        example = next(text for text in texts if is_number(text) and ("." in text or "," in text))
        raise InputError(
            f"The value {example!r} could have decimals or a thousands separator; save the table without "
            "thousands separators, or give the decimal mark as decimal='.' or decimal=',' (--decimal)."
        )
    if mark == ",":
        notes.append("Numbers were read with a comma as decimal mark, and any dot as thousands separator.")
    return mark
