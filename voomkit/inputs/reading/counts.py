"""`read_counts`, and its counterpart for tables that are already on a log scale."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice
from voomkit.inputs import Note
from voomkit.inputs.columns import are_annotation, are_normalised
from voomkit.inputs.counts import FILE_OPTIONS, Counts, LogExpression
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading import anndata, combine
from voomkit.inputs.reading.annotation import annotated
from voomkit.inputs.reading.delimited import text_of
from voomkit.inputs.reading.layouts import CountFile, Layout, read_count_file
from voomkit.inputs.reading.sources import as_path, as_sheet, cells_of, count_files, is_path, labels
from voomkit.inputs.runs import RUN_OF, not_excluded
from voomkit.inputs.sheet import SheetError, chosen_samples
from voomkit.inputs.table import require_size, tidy
from voomkit.options import LIBRARIES, Reading

_SCALED_BY_TXIMPORT = re.compile(r"gene_counts(_length)?_scaled")  # nf-core's names for these tables


def read_counts(
    counts: Any,
    samples: Any = None,
    *,
    library: str | None = None,
    separate_libraries: bool = False,
    **keywords: Any,
) -> Counts:
    """Read counts and pair them, by name, with a sample sheet. `.notes` says what was left out or changed.

    counts: a file, a folder, a list of files, a DataFrame or AnnData. Files may be a matrix (CSV, TSV, xlsx)
        or the output of featureCounts, HTSeq, STAR, RSEM, salmon or kallisto, compressed or not.
    samples: a file or DataFrame with one row for each sample. Samples that it omits are left out.
    library: "full-length" corrects the estimates of salmon, kallisto and RSEM for gene length; "three-prime"
        does not. Without it they are corrected, and `analyze` stops if the choice changes the hits.
    separate_libraries: the columns are separate samples, even if they look like lanes or cells.
    keywords: `tx2gene`, `annotation`, `exclude`, `sum_by` and the others of `help(voomkit.options.Reading)`.

    >>> vk.read_counts(*vk.datasets.pasilla_files()).counts.shape
    (14599, 7)
    """
    options = Reading.of_keywords(keywords)
    tx2gene, strand = options.tx2gene, options.strand
    if library is not None:
        require_choice("library", library, LIBRARIES)
    notes: list[str] = []
    sheet = as_sheet(samples, notes)
    source = _opened(counts, sheet, [samples, tx2gene, options.annotation], notes, tx2gene is not None)
    layout = source[0].layout if isinstance(source, list) else Layout.MATRIX
    for name, value, needed in [("tx2gene", tx2gene, Layout.TRANSCRIPTS), ("strand", strand, Layout.STAR)]:
        if value is not None and layout is not needed:
            raise InputError(f"{name} applies to {needed.value}, but this is {layout.value}; leave it out.")
    scaled, rest = None, {name: value for name, value in keywords.items() if name not in FILE_OPTIONS}
    with _naming(counts, samples):
        if anndata.is_anndata(source) and options.sum_by:
            table, sheet = anndata.pseudobulk(source, sheet, options, notes)
            rest |= {"sum_by": None, "exclude": ()}
        elif anndata.is_anndata(source):
            matrix, genes = anndata.counts_in(source, notes, options.assume_counts)
            table = anndata.as_table(matrix, genes, source.obs_names)
            sheet = anndata.obs_of(source) if sheet is None else sheet
        elif layout in (Layout.STAR, Layout.TRANSCRIPTS, Layout.GENES):
            # Samples that are left out must not affect the choice of strand, or the genes' mean lengths.
            names = pd.Index([file.label for file in source])
            sheet, chosen = chosen_samples(names, sheet, notes, options.decimal)
            kept = not_excluded(sheet, options.exclude, notes, options.sum_by, list(names[chosen]))
            files = [replace(source[chosen[i]], label=sheet.index[i]) for i in kept]
            sheet, rest["exclude"] = sheet.iloc[kept], ()
            if layout is Layout.STAR:
                table = combine.star_counts(files, strand, notes)
            else:
                table, scaled = combine.gene_counts(files, tx2gene, notes)
                rest["assume_counts"] = True
        else:
            table = combine.side_by_side(source) if isinstance(source, list) else source
            if is_path(counts) and _SCALED_BY_TXIMPORT.search(Path(counts).name):
                rest["assume_counts"] = True
        data = Counts(
            table, sheet, separate_libraries=separate_libraries, notes=(*notes,), length_scaled=scaled, **rest
        )
    notes = list(data.notes)
    if library == "full-length" and scaled is None:
        notes.append("These counts come with no lengths by sample, so they were not corrected for length.")
    data = data.replace(genes=annotated(data.genes, options.annotation, notes), notes=notes)
    return data if library is None else data.with_library(library)


def read_log_expression(
    table: Any, samples: Any = None, *, take_log: bool = False, **keywords: Any
) -> LogExpression:
    """Read log2 values, TPM, CPM or FPKM, for `analyze` with `values="log2"` or `values="tpm"`.

    Files, names and options are treated as by `read_counts`, but a blank or NA is a missing value.
    take_log: turn TPM, CPM or FPKM into log2(x + 1) now, for `lm_fit`.

    >>> import pandas as pd
    >>> tpm = pd.DataFrame({"a": [0, 1023], "b": [3, None]}, ["g1", "g2"])
    >>> vk.read_log_expression(tpm, take_log=True).values.to_numpy().tolist()
    [[0.0, 2.0], [10.0, nan]]
    """
    options = Reading.of_keywords(keywords)
    if unused := sorted(keywords.keys() - {"annotation", "exclude", "sum_duplicates", "decimal"}):
        raise InputError(f"{listing(unused)} applies to counts, not to logs or TPM; leave it out.")
    notes: list[str] = []
    sheet = as_sheet(samples, notes)
    source = _opened(table, sheet, [samples, options.annotation], notes)
    with _naming(table, samples):
        if anndata.is_anndata(source):
            frame = anndata.as_table(source.X, source.var, source.obs_names)
            sheet = anndata.obs_of(source) if sheet is None else sheet
        elif isinstance(source, list) and source[0].layout is not Layout.MATRIX:
            raise InputError(
                f"This is {source[0].layout.value}, which voom can use; "
                f"read it as counts, with read_counts or {option('values', 'counts')}."
            )
        else:
            frame = combine.side_by_side(source) if isinstance(source, list) else source
        is_scaled = are_normalised(frame.columns)
        if is_scaled.any() and not (is_kept := is_scaled | are_annotation(frame)).all():
            notes.append(
                "Used the normalised columns. If the others are raw counts, they make a better analysis."
            )
            frame = frame.loc[:, is_kept]
        values, sheet, genes = tidy(frame, sheet, notes, options, is_expression=True)
        if RUN_OF in sheet:
            raise InputError(
                f"The columns {listing(sheet.index, 3)} are lanes, and only raw counts can be summed; "
                "sum each sample's reads before they are normalised."
            )
        if empty := as_text(values.columns[values.isna().all()]):
            raise InputError(
                f"Empty sample: {listing(empty)} has no value; leave it out with {option('exclude', empty)}."
            )
    genes = annotated(genes, options.annotation, notes)
    data = LogExpression(values, sheet, genes, tuple(map(Note, notes)))
    with _naming(table, samples):
        return data.logged("tpm") if take_log else data


@contextmanager
def _naming(table: Any, samples: Any) -> Iterator[None]:
    """Put the name of the file at fault in front of a complaint."""
    try:
        yield
    except InputError as error:
        source = samples if isinstance(error, SheetError) else table
        raise InputError(f"{source}: {error}" if is_path(source) else str(error)) from None


def _opened(
    source: Any, sheet: pd.DataFrame | None, others: list[Any], notes: list[str], by_transcript: bool = False
) -> Any:
    """A DataFrame, AnnData, or a list of the files read. `others` are inputs that may lie among the files."""
    if isinstance(source, pd.DataFrame) or anndata.is_anndata(source):
        return source
    listed = cells_of(sheet)
    paths = count_files(source, map(as_path, filter(is_path, others)), listed, notes, by_transcript)
    if [path.suffix for path in paths] == [".h5ad"]:
        return anndata.read_h5ad(paths[0])
    files: list[CountFile] = []
    for path, label in zip(paths, labels(paths)):
        with text_of(path) as text:
            file = read_count_file(text, path, label, listed, len(paths) == 1, [] if files else notes)
        require_size(len(file.table), len(paths))
        files.append(combine.aligned(file, files[0]) if files else file)
    return files
