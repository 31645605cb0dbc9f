"""A table of genes by samples, split into numbers and annotation and aligned with its sample sheet."""

import re

import numpy as np
import pandas as pd

from voomkit.errors import InputError, in_words, listing, option, require_choice
from voomkit.inputs import columns
from voomkit.inputs.count_checks import USE_UNCORRECTED, refuse_gaps_in_other_units
from voomkit.inputs.gene_ids import DATE, ON_DATES, gene_annotation, joined, look_up, with_symbols_from_ids
from voomkit.inputs.names import short_names
from voomkit.inputs.numerals import MISSING, as_text, decimal_mark, is_number, to_numbers
from voomkit.inputs.runs import not_excluded
from voomkit.inputs.sheet import match_sheet
from voomkit.options import Reading

MAX_GENES = 2_000_000
MAX_SAMPLES = 20_000
MAX_VALUES = 100_000_000
LARGEST_LOG_VALUE = 100

_MIRNA = re.compile(r"([a-z]{3,4}-)?(miR|let)-?\d")
_OF_AN_EXON = {"start", "end", "length"}
_LOG_OF_ZERO = {"-Inf", "-inf"}


def tidy(
    table: pd.DataFrame,
    sheet: pd.DataFrame | None,
    notes: list[str],
    options: Reading,
    known_genes: pd.DataFrame | None = None,
    is_expression: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The values (genes by samples), and tables of the samples and of the genes, in the same order.

    With `is_expression`, the values may be logs, and some may be missing. Samples are not summed here, but
    `options.exclude` may name a sample that will be made by summing.
    """
    given = [table, *(other for other in (sheet, known_genes) if other is not None)]
    if not all(isinstance(each, pd.DataFrame) for each in given):
        raise InputError(
            "The counts, the sample sheet and the gene annotation must be DataFrames, labelled by gene and "
            "sample; for files or AnnData use read_counts."
        )
    if table.attrs.get("batch_corrected"):
        raise InputError(f"These values come from remove_batch_effect, which is for plots. {USE_UNCORRECTED}")
    if options.decimal is not None:
        require_choice("decimal mark", options.decimal, ".,")
    if table.columns.nlevels > 1:
        raise InputError("The table has several levels of column names; keep one, which names the samples.")
    require_size(*table.shape)
    table = _gene_rows(columns.with_gene_index(table), notes)
    samples, chosen, annotation = _sample_columns(table, sheet, notes, options.decimal)
    kept = not_excluded(samples, options.exclude, notes, options.sum_by, [table.columns[i] for i in chosen])
    samples, chosen = samples.iloc[kept], [chosen[i] for i in kept]
    values = table if len(chosen) == table.shape[1] else table.iloc[:, chosen]
    values = _as_numbers(values.set_axis(samples.index, axis=1), notes, options, is_expression)
    genes = gene_annotation(table.iloc[:, annotation])
    if table.index.has_duplicates:
        if is_expression and options.sum_duplicates and np.nanmax(values) <= LARGEST_LOG_VALUE:
            raise InputError("These may be logs, which cannot be summed; give each row an id of its own.")
        values, genes = _one_row_a_gene(values, genes, options.sum_duplicates, notes)
    if known_genes is not None:
        genes = joined(genes, look_up(known_genes, genes.index, "gene annotation"))
    return values, samples, with_symbols_from_ids(genes, notes)


def require_size(n_genes: int, n_samples: int) -> None:
    if n_genes > MAX_GENES or n_samples > MAX_SAMPLES or n_genes * n_samples > MAX_VALUES:
        hint = "If it is transposed, make each gene a row. " if n_samples > max(MAX_SAMPLES, n_genes) else ""
        raise InputError(
            f"The table has {n_genes:,} rows and {n_samples:,} columns; the limits are {MAX_GENES:,} genes, "
            f"{MAX_SAMPLES:,} samples and {MAX_VALUES:,} values. {hint}Keep only the samples that you compare. "
            f"If these are the cells of an AnnData, sum them, as in {option('sum_by', 'donor')}."
        )


def _gene_rows(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if not pd.api.types.is_integer_dtype(table.index):
        ids = as_text(table.index)
        table = table.set_axis(pd.Index(ids, name=table.index.name))
        if nameless := [row + 1 for row, name in enumerate(ids) if not name]:
            notes.append(f"Left out {len(nameless):,} row(s) with no gene id: data row {in_words(nameless)}.")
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
        chosen = columns.likely_samples(table)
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
    table: pd.DataFrame, notes: list[str], options: Reading, may_be_missing: bool
) -> pd.DataFrame:
    """The table as floats. The first cell that is not a number is named in an error."""
    values, decimal = _parsed(table, notes, options.decimal)
    is_bad = ~np.isfinite(values)
    if may_be_missing and not is_bad.all():
        if (is_zero := np.isneginf(values)).any():  # as missing values, they would hide genes that are off
            values[is_zero] = lowest = values[~is_bad].min()
            notes.append(
                f"{is_zero.sum():,} value(s) of -Inf, the log of 0, were set to the lowest, {lowest:.3g}."
            )
        is_bad = np.isposinf(values)
        if n_missing := np.isnan(values).sum():
            notes.append(
                f"{n_missing:,} value(s) are missing; each gene is fitted to the samples that have one."
            )
    if is_bad.any():
        rows, samples = np.nonzero(is_bad)
        cell = as_text(table.iloc[rows[:1], samples[0]])[0]
        where = f"Gene {str(table.index[rows[0]])!r} in sample {str(table.columns[samples[0]])!r}"
        others = f" (one of {len(rows):,} such cells)" if len(rows) > 1 else ""
        if cell in MISSING | _LOG_OF_ZERO:
            gap = f"{where} is {repr(cell) if cell else 'blank'}{others}"
            if not (may_be_missing or options.assume_counts):
                refuse_gaps_in_other_units(gap, values)
            raise InputError(f"{gap}; write 0 where no read was counted, or remove the row.")
        cause = f"not a number with {decimal!r} as decimal mark" if is_number(cell) else "not a number"
        raise InputError(f"{where} is {cell[:60]!r}, which is {cause}{others}; correct it or remove the row.")
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def _parsed(table: pd.DataFrame, notes: list[str], decimal: str | None) -> tuple[np.ndarray, str | None]:
    """The values, with NaN for a missing one and infinity for a word, and the decimal mark that was used."""
    is_text = np.array([dtype.kind not in "iuf" for dtype in table.dtypes])
    if not is_text.any():
        return table.to_numpy(dtype=float, na_value=np.nan, copy=True), decimal
    values = np.empty(table.shape, order="F")
    values[:, ~is_text] = table.loc[:, ~is_text].to_numpy(dtype=float, na_value=np.nan)
    codes, cells = pd.factorize(table.loc[:, is_text].to_numpy(dtype=object).ravel("F"))
    texts = [*as_text(pd.Index(cells, dtype=object)), ""]  # a missing cell has the code -1
    has_fractions = (np.floor(values[:, ~is_text]) < values[:, ~is_text]).any()
    decimal = decimal or ("." if has_fractions else _decimal_mark(texts, notes))
    numbers = to_numbers(texts, decimal)
    for i in np.flatnonzero(np.isnan(numbers)):
        if texts[i] not in MISSING:
            numbers[i] = -np.inf if texts[i] in _LOG_OF_ZERO else np.inf
    values[:, is_text] = numbers[codes].reshape(len(table), -1, order="F")
    return values, decimal


def _decimal_mark(texts: list[str], notes: list[str]) -> str:
    mark = decimal_mark(texts)
    if mark is None:
        example = next(text for text in texts if is_number(text) and ("." in text or "," in text))
        raise InputError(
            f"The value {example!r} could have decimals or a thousands separator; save the table without "
            f"thousands separators, or pass {option('decimal', '.')} or {option('decimal', ',')}."
        )
    if mark == ",":
        notes.append("Numbers were read with a comma as decimal mark, and any dot as thousands separator.")
    return mark


def _one_row_a_gene(
    values: pd.DataFrame, genes: pd.DataFrame, may_sum: bool, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if dates := list(filter(DATE.fullmatch, _repeated(values))):
        raise InputError(f"The gene id {listing(dates)} appears more than once and is a date. {ON_DATES}")
    described = pd.Index(map(columns.squeezed, genes.columns))
    are_exons = _OF_AN_EXON.issubset(described)
    if not are_exons and (is_copy := _copies(values, "precursor" in described)).any():
        notes.append(
            f"Kept one row for each of {listing(values.index[is_copy].unique())}, whose rows hold the same "
            "reads, as when a miRNA is listed under each of its precursors."
        )
        values, genes = values[~is_copy], genes[~is_copy]
    if not (repeated := _repeated(values)):
        return values, genes
    if not may_sum:
        raise _repeated_ids_error(repeated, are_exons)
    if (values.to_numpy() < 0).any():
        raise InputError(
            f"The repeated gene id {listing(repeated)} cannot be summed: some values are negative."
        )
    notes.append(f"Summed the rows of {len(repeated):,} repeated gene id(s): {listing(repeated)}.")
    if are_exons:  # one exon's place and length are not the gene's
        genes = genes.loc[:, ~described.isin(_OF_AN_EXON)]
    return values.groupby(level=0, sort=False).sum(min_count=1), genes[~genes.index.duplicated()]


def _repeated(values: pd.DataFrame) -> list[str]:
    return as_text(values.index[values.index.duplicated()].unique())


def _copies(values: pd.DataFrame, has_precursors: bool) -> np.ndarray:
    """Which rows hold the same reads as the largest row of their id, and so must not be added to it."""
    numbers = np.nan_to_num(values.to_numpy())
    totals = numbers.sum(axis=1)
    largest = pd.Series(totals).groupby(values.index.to_numpy()).transform("idxmax").to_numpy()
    others = np.flatnonzero(largest != np.arange(len(values)))
    is_same = np.full(len(others), True)
    if not (has_precursors or all(map(_MIRNA.match, _repeated(values)))):
        size = totals[largest[others]]
        is_same = abs(numbers[others] - numbers[largest[others]]).sum(axis=1) <= 0.02 * size
        well_counted = is_same[size >= 50]
        is_same &= len(well_counted) > 1 and well_counted.mean() > 0.8  # one pair of rows may agree by chance
    return np.isin(np.arange(len(values)), others[is_same])


def _repeated_ids_error(repeated: list[str], are_exons: bool) -> InputError:
    fault = f"The gene id {listing(repeated)} appears more than once"
    if are_exons:
        return InputError(
            f"{fault}, at different positions, so the rows are exons, as featureCounts -f writes them. Count again "
            f"without -f. Adding them up with {option('sum_duplicates')} miscounts reads that span two exons."
        )
    hint = "Check that the column of ids is not missing. " if all(map(is_number, repeated[:20])) else ""
    return InputError(
        f"{fault}; put unique ids in the first column or, for counts, add such rows up with "
        f"{option('sum_duplicates')}. {hint}If the file has been through Excel, check that no symbol became a date."
    )
