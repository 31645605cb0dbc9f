"""`read_counts`, and its counterpart for tables that are already on a log scale."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice
from voomkit.inputs import Note
from voomkit.inputs.columns import are_annotation, are_normalised
from voomkit.inputs.counts import FILE_OPTIONS, Counts, LogExpression
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading import anndata, combine
from voomkit.inputs.reading.annotation import annotated
from voomkit.inputs.reading.layouts import CountFile, Layout, read_count_file
from voomkit.inputs.reading.sources import as_sheet, cells_of, count_files, labels
from voomkit.inputs.reading.text import as_path, is_path, text_of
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
    if library is not None:
        require_choice("library", library, LIBRARIES)
    notes: list[str] = []
    source, layout, sheet = _opened(counts, samples, options, notes)
    for name, needed in [("tx2gene", Layout.TRANSCRIPTS), ("strand", Layout.STAR)]:
        if keywords.get(name) is not None and layout is not needed:
            raise InputError(f"{name} applies to {needed.value}, but this is {layout.value}; leave it out.")
    for_counts = {name: value for name, value in keywords.items() if name not in FILE_OPTIONS}
    for_counts["separate_libraries"] = separate_libraries
    with _naming(counts, samples):
        if anndata.is_anndata(source) and options.sum_by:
            table, sheet = anndata.pseudobulk(source, sheet, options, notes)
            for_counts |= {"sum_by": None, "exclude": ()}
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
            sheet = sheet.iloc[kept]
            for_counts["exclude"] = ()
            if layout is Layout.STAR:
                table = combine.star_counts(files, options.strand, notes)
            else:
                table, scaled = combine.gene_counts(files, options.tx2gene, notes)
                for_counts |= {"length_scaled": scaled, "assume_counts": True}
        else:
            table = combine.side_by_side(source) if isinstance(source, list) else source
            if is_path(counts) and _SCALED_BY_TXIMPORT.search(as_path(counts).name):
                for_counts["assume_counts"] = True
        data = Counts(table, sheet, notes=tuple(notes), **for_counts)
    if library == "full-length" and not data.by_library:
        data = data.noting("These counts come with no lengths by sample, so were not corrected for length.")
    data = annotated(data, options.annotation)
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
    source, layout, sheet = _opened(table, samples, options, notes)
    with _naming(table, samples):
        if anndata.is_anndata(source):
            frame = anndata.as_table(source.X, source.var, source.obs_names)
            sheet = anndata.obs_of(source) if sheet is None else sheet
        elif layout is not Layout.MATRIX:
            raise InputError(
                f"This is {layout.value}, which voom can use; "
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
        data = LogExpression(values, sheet, genes, tuple(map(Note, notes)))
        if take_log:
            data = data.logged("tpm")
    return annotated(data, options.annotation)


@contextmanager
def _naming(table: Any, samples: Any) -> Iterator[None]:
    """Start any error's message with the name of the file at fault: the table or the sample sheet."""
    try:
        yield
    except InputError as error:
        source = samples if isinstance(error, SheetError) else table
        raise InputError(f"{source}: {error}" if is_path(source) else str(error)) from None


def _opened(source: Any, samples: Any, options: Reading, notes: list[str]) -> tuple[Any, Layout, Any]:
    """The table (a DataFrame, AnnData, or a list of the files read), its layout, and any sample sheet."""
    sheet = as_sheet(samples, notes)
    if isinstance(source, pd.DataFrame) or anndata.is_anndata(source):
        return source, Layout.MATRIX, sheet
    listed = cells_of(sheet)
    others = [as_path(other) for other in (samples, options.tx2gene, options.annotation) if is_path(other)]
    paths = count_files(source, others, listed, notes, by_transcript=options.tx2gene is not None)
    if [path.suffix for path in paths] == [".h5ad"]:
        return anndata.read_h5ad(paths[0]), Layout.MATRIX, sheet
    files: list[CountFile] = []
    for path, label in zip(paths, labels(paths)):
        with text_of(path) as text:
            file = read_count_file(text, path, label, listed, len(paths) == 1, [] if files else notes)
        require_size(len(file.table), len(paths))
        files.append(combine.aligned(file, files[0]) if files else file)
    return files, files[0].layout, sheet
