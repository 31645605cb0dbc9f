"""`read_counts`, and its counterpart for tables that are already on a log scale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs import Note
from voomkit.inputs.columns import NORMALISED, are_annotation
from voomkit.inputs.counts import LIBRARIES, Counts, LogExpression
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading import anndata, combine, transcripts
from voomkit.inputs.reading.annotation import annotated
from voomkit.inputs.reading.delimited import about
from voomkit.inputs.reading.layouts import STRANDS, CountFile, Layout, read_count_file
from voomkit.inputs.reading.sheets import read_sheet
from voomkit.inputs.reading.sources import as_path, count_files, is_path, labels
from voomkit.inputs.runs import RUN_OF, Columns
from voomkit.inputs.sheet import SheetError
from voomkit.inputs.table import Tidy, require_size, tidy


def read_counts(
    counts: Any,
    samples: Any = None,
    *,
    tx2gene: Any = None,
    annotation: Any = None,
    library: str | None = None,
    sum_by: Columns | None = None,
    separate_libraries: bool = False,
    sum_duplicates: bool = False,
    assume_counts: bool = False,
    strand: str | None = None,
    decimal: str | None = None,
) -> Counts:
    """Read counts and pair them, by name, with a sample sheet. `.notes` says what was set aside or decided.

    counts: a file, a folder, a list of files, a DataFrame or AnnData. Files may be a matrix (CSV, TSV, xlsx)
        or the output of featureCounts, HTSeq, STAR, RSEM, salmon or kallisto, compressed or not.
    samples: a file or DataFrame with one row for each sample. Samples that it omits are left out.
    tx2gene: for salmon and kallisto, a file, DataFrame or mapping that gives each transcript's gene.
    annotation: a file or DataFrame of gene ids with symbols or other columns to show in results.
    library: "full-length" corrects the estimates of salmon, kallisto and RSEM for gene length; "three-prime"
        does not. Without it they are corrected, and `analyze` stops if that decides the hits.
    sum_by: a sample column, or a list, by which to add up runs of a library or the cells of AnnData.
    separate_libraries: do not sum the columns that names such as `_L001`, or the sheet, show to be runs.
    sum_duplicates: add up rows that share a gene id.
    assume_counts: accept values that look like TPM, CPM or logs, or a table that looks transposed.
    strand: STAR's column, "unstranded", "forward" or "reverse". By default the counts decide.
    decimal: "." or ",", for a table in which 1,234 could be read both ways.

    >>> vk.read_counts(*vk.datasets.pasilla_files()).counts.shape
    (14599, 7)
    """
    for name, value, choices in [("strand", strand, STRANDS), ("library", library, LIBRARIES)]:
        if value is not None:
            require_choice(name, value, choices)
    notes: list[str] = []
    sheet = _sheet(samples, notes)
    source = _opened(counts, sheet, [samples, tx2gene, annotation], notes)
    layout = source[0].layout if isinstance(source, list) else Layout.MATRIX
    _refuse_unused(layout, tx2gene, strand)
    length_scaled = None
    with _naming(counts, samples):
        if anndata.is_anndata(source) and sum_by is not None:
            table, sheet = anndata.pseudobulk(source, sheet, sum_by, notes, assume_counts)
            sum_by, separate_libraries = None, True
        elif anndata.is_anndata(source):
            table = anndata.as_table(*anndata.counts_in(source, notes, assume_counts), source.obs_names)
            sheet = source.obs if sheet is None else sheet
        elif layout is Layout.STAR:
            table = combine.star_counts(combine.listed_in(sheet, source, notes), strand, notes)
        elif layout in (Layout.TRANSCRIPTS, Layout.GENES):
            files = combine.listed_in(sheet, source, notes)
            table, length_scaled = transcripts.gene_counts(files, tx2gene, notes)
            assume_counts = True  # the tool says so
        else:
            table = combine.side_by_side(source) if isinstance(source, list) else source
        data = Counts(
            table,
            sheet,
            sum_by=sum_by,
            separate_libraries=separate_libraries,
            assume_counts=assume_counts,
            sum_duplicates=sum_duplicates,
            decimal=decimal,
            notes=tuple(notes),
            length_scaled=length_scaled,
        )
    notes = list(data.notes)
    if library == "full-length" and length_scaled is None:
        notes.append("These counts come with no lengths by sample, so they were not corrected for length.")
    genes = data.genes if annotation is None else annotated(data.genes, annotation, notes)
    data = data.replace(genes=genes, notes=tuple(notes))
    return data if library is None else data.with_library(library)


def read_log_expression(
    table: Any,
    samples: Any = None,
    *,
    annotation: Any = None,
    take_log: bool = False,
    sum_duplicates: bool = False,
    decimal: str | None = None,
) -> LogExpression:
    """Read log2 values, TPM, CPM or FPKM, for `analyze` with `values="log2"` or `values="tpm"`.

    Files, names and options are treated as by `read_counts`, but a blank or NA is a missing value.
    take_log: turn TPM, CPM or FPKM into log2(x + 1) now, for `lm_fit`.

    >>> import pandas as pd
    >>> tpm = pd.DataFrame({"a": [0, 1023], "b": [3, None]}, ["g1", "g2"])
    >>> vk.read_log_expression(tpm, take_log=True).values.to_numpy().tolist()
    [[0.0, 2.0], [10.0, nan]]
    """
    notes: list[str] = []
    sheet = _sheet(samples, notes)
    source = _opened(table, sheet, [samples, annotation], notes)
    with _naming(table, samples):
        if anndata.is_anndata(source):
            frame = anndata.as_table(source.X, source.var, source.obs_names)
            sheet = source.obs if sheet is None else sheet
        elif isinstance(source, list) and source[0].layout is not Layout.MATRIX:
            raise InputError(
                f"This is {source[0].layout.value}, which voom can use; read it as counts (without --values)."
            )
        else:
            frame = combine.side_by_side(source) if isinstance(source, list) else source
        frame = _without_counts(frame, notes)
        found = tidy(frame, sheet, sum_duplicates=sum_duplicates, decimal=decimal, is_expression=True)
        _require_samples(found)
        notes += found.notes
        genes = found.genes if annotation is None else annotated(found.genes, annotation, notes)
        data = LogExpression(found.values, found.samples, genes, tuple(map(Note, notes)))
        return data.logged("tpm") if take_log else data


def _require_samples(found: Tidy) -> None:
    if RUN_OF in found.samples:
        raise InputError(
            f"The columns {listing(found.samples.index, 3)} are lanes, and only raw counts can be summed; "
            "sum each sample's reads before they are normalised."
        )
    if len(empty := found.values.columns[found.values.isna().all()]):
        raise InputError(f"Empty sample: {listing(empty)} has no value; leave it out of the sample sheet.")


def _without_counts(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Where some columns are called FPKM or the like, those are the ones meant."""
    is_scaled = np.array([bool(NORMALISED.search(str(name))) for name in table.columns], bool)
    if is_scaled.any() and not (is_kept := is_scaled | are_annotation(table)).all():
        notes.append(
            "Used the normalised columns. If the others are raw counts, they make a better analysis."
        )
        return table.loc[:, is_kept]
    return table


@contextmanager
def _naming(table: Any, samples: Any) -> Iterator[None]:
    """Put the name of the file at fault in front of a complaint."""
    try:
        yield
    except InputError as error:
        source = samples if isinstance(error, SheetError) else table
        raise InputError(f"{source}: {error}" if is_path(source) else str(error)) from None


def _opened(source: Any, sheet: pd.DataFrame | None, others: list[Any], notes: list[str]) -> Any:
    """A DataFrame, AnnData, or a list of the files read. `others` are inputs that may lie among the files."""
    if isinstance(source, pd.DataFrame) or anndata.is_anndata(source):
        return source
    paths = count_files(source, [as_path(each) for each in others if is_path(each)])
    if [path.suffix for path in paths] == [".h5ad"]:
        return anndata.read_h5ad(paths[0])
    return list(_read_files(paths, sheet, notes))


def _sheet(samples: Any, notes: list[str]) -> pd.DataFrame | None:
    if is_path(samples):
        return read_sheet(as_path(samples), notes)
    if not isinstance(samples, pd.DataFrame | None):
        raise InputError("The sample sheet must be a file or a DataFrame, with one row for each sample.")
    return samples


def _read_files(paths: list[Path], sheet: pd.DataFrame | None, notes: list[str]) -> Iterator[CountFile]:
    known_names = []
    if sheet is not None:
        cells = [sheet.index.to_flat_index(), *(column for _, column in sheet.items())]
        known_names = [
            text for column in cells[isinstance(sheet.index, pd.RangeIndex) :] for text in as_text(column)
        ]
    first = None
    for path, label in zip(paths, labels(paths)):
        with about(path):
            file = read_count_file(path, label, known_names, len(paths) == 1, notes if first is None else [])
        first = first or file
        require_size(len(file.table), len(paths))
        yield file if file is first else combine.aligned(file, first)


def _refuse_unused(layout: Layout, tx2gene: Any, strand: str | None) -> None:
    if tx2gene is not None and layout is not Layout.TRANSCRIPTS:
        raise InputError(
            f"tx2gene applies to the transcript files of salmon, kallisto or RSEM, but this is {layout.value}; "
            "leave it out."
        )
    if strand is not None and layout is not Layout.STAR:
        raise InputError(
            f"strand applies to STAR's ReadsPerGene files, but this is {layout.value}; leave it out."
        )
