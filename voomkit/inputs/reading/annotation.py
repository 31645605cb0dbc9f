"""Tables that are looked up by id: gene annotation, and the gene of each transcript."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs import columns
from voomkit.inputs.annotation import gene_annotation, joined, look_up
from voomkit.inputs.gene_ids import unversioned
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading.delimited import about, open_delimited
from voomkit.inputs.reading.sources import as_path, is_path
from voomkit.inputs.reading.text import require_file, split_worksheet


def read_known(source: Any, ids: pd.Index, what: str) -> pd.DataFrame:
    """The row of `source` for each id."""
    return look_up(_as_table(source, ids, what), ids, what)


def annotated(genes: pd.DataFrame, source: Any, notes: list[str]) -> pd.DataFrame:
    extra = gene_annotation(read_known(source, genes.index, "gene annotation"))
    if n_unknown := int(extra.isna().all(axis=1).sum()):
        notes.append(f"The gene annotation has nothing on {n_unknown:,} of {len(genes):,} genes.")
    return joined(genes, extra)


def _as_table(source: Any, ids: pd.Index, what: str) -> pd.DataFrame:
    if isinstance(source, Mapping | pd.Series):
        source = pd.Series(source).to_frame(getattr(source, "name", None) or "name")
    if isinstance(source, pd.DataFrame):
        return source
    if not is_path(source):
        raise InputError(f"The {what} must be a file, a DataFrame or a mapping.")
    path = as_path(source)
    require_file(split_worksheet(path)[0])
    with about(path):
        if {".gtf", ".gff", ".gff3"} & set(path.suffixes):
            raise InputError(f"The {what} must be a table with a column of ids, not a GTF or GFF file.")
        file = open_delimited(path)
        header = None
        has_names = any(map(columns.names_annotation, file.header))
        if not has_names and set(unversioned(file.header)) & set(unversioned(as_text(ids))):
            is_pair = len(file.header) == 2
            header = ["id", "name"] if is_pair else ["id", "gene_id", "symbol"]
            header += [f"column_{i + 1}" for i in range(len(header), len(file.header))]
        return file.read(header, lambda *_: True)
