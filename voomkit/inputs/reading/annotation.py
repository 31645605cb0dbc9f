"""Gene annotation, and the gene of each transcript, from a table or from a GTF or GFF3 file."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import pandas as pd

from voomkit.errors import InputError, about
from voomkit.inputs import columns
from voomkit.inputs.counts import Expression
from voomkit.inputs.gene_ids import gene_annotation, joined, look_up, unversioned
from voomkit.inputs.numerals import as_text
from voomkit.inputs.reading.delimited import as_delimited
from voomkit.inputs.reading.text import as_path, is_path, read_lines, require_file, text_of

Data = TypeVar("Data", bound=Expression)

# The attributes that Ensembl, GENCODE, NCBI and TAIR use for each column, the best first.
_ATTRIBUTES = {
    "gene_id": ["gene_id"],
    "symbol": ["gene_name", "symbol", "gene", "Name"],
    "biotype": ["gene_biotype", "gene_type", "biotype"],
    "description": ["description", "product", "Note"],
    "transcript_id": ["transcript_id"],
    "locus_tag": ["locus_tag"],
}
_SHOWN = ["gene_id", "symbol", "biotype", "chromosome", "description"]
_GTF_ATTRIBUTE = re.compile(r'(\w+) +"([^"]*)"')
_GFF_ATTRIBUTE = re.compile(r"(\w+)=([^;\n]*)")
_TRANSCRIPT = re.compile(r'transcript_id +"[^"]+"')
_ENTREZ = re.compile(r"GeneID:(\d+)")
_ID_PREFIX = re.compile(r"^(gene|transcript|rna)[:-]", re.IGNORECASE)
_PARTS = {"exon", "five_prime_UTR", "three_prime_UTR", "start_codon", "stop_codon", "biological_region"}


def read_known(source: Any, ids: pd.Index, what: str) -> pd.DataFrame:
    """The row of `source` for each id."""
    if is_path(source) and {".gtf", ".gff", ".gff3"} & set(map(str.lower, as_path(source).suffixes)):
        require_file(path := as_path(source))
        with about(path):
            return look_up(_features(path), ids, what).filter(_SHOWN)
    return look_up(_as_table(source, ids, what), ids, what)


def annotated(data: Data, source: Any) -> Data:
    if source is None:
        return data
    extra = gene_annotation(read_known(source, data.genes.index, "gene annotation"))
    if n_unknown := int(extra.isna().all(axis=1).sum()):
        data = data.noting(f"The gene annotation has nothing on {n_unknown:,} of {len(extra):,} genes.")
    return data.replace(genes=joined(data.genes, extra))


def _as_table(source: Any, ids: pd.Index, what: str) -> pd.DataFrame:
    if isinstance(source, Mapping | pd.Series):
        source = pd.Series(source).to_frame(getattr(source, "name", None) or "name")
    if isinstance(source, pd.DataFrame):
        return source
    if not is_path(source):
        raise InputError(f"The {what} must be a file, a DataFrame or a mapping.")
    with text_of(source) as text:
        file = as_delimited(text)
        has_names = any(map(columns.names_annotation, file.header))
        if has_names or set(unversioned(file.header)).isdisjoint(unversioned(as_text(ids))):
            return file.read()
        header = ["id", "name"] if len(file.header) == 2 else ["id", "gene_id", "symbol"]
        return file.read(header + [f"column_{i + 1}" for i in range(len(header), len(file.header))])


def _features(path: Path) -> pd.DataFrame:
    """A row for each gene and transcript, with every kind of id that it has, and what is known of its gene."""
    table = pd.DataFrame(_records(path), dtype=object)
    if table.empty:
        raise InputError(
            "No line has the nine tab-separated columns of GTF or GFF3, with a gene id in the last."
        )
    known = table.columns.intersection(_SHOWN).drop("gene_id")
    table[known] = table.groupby("gene_id")[known].transform("first")
    return table.dropna(axis=1, how="all")


def _records(path: Path) -> Iterator[dict[str, str | None]]:
    seen = set()
    gene_of: dict[str, str] = {}  # by GFF3's ID, which a feature's children give as their Parent
    for line in read_lines(path):
        if transcript := _TRANSCRIPT.search(line):  # a GTF repeats it all for each exon
            if transcript[0] in seen:
                continue
            seen.add(transcript[0])
        cells = line.split("\t")
        if len(cells) < 9 or line.startswith("#"):
            continue
        is_gtf = 'gene_id "' in cells[8]
        if not is_gtf and cells[2] in _PARTS:
            continue
        found = dict((_GTF_ATTRIBUTE if is_gtf else _GFF_ATTRIBUTE).findall(cells[8]))
        own, parent = found.get("ID", ""), found.get("Parent", "").partition(",")[0]
        if parent:  # these describe the transcript, not its gene
            found = {key: value for key, value in found.items() if key not in ("Name", "biotype")}
        record = {
            column: next((unquote(found[key]) for key in keys if found.get(key)), None)
            for column, keys in _ATTRIBUTES.items()
        }
        gene = gene_of.get(parent) or record["gene_id"] or _ID_PREFIX.sub("", parent or own)
        if gene and (is_gtf or (own and own not in gene_of)):
            gene_of[own or gene] = gene
            if parent and not record["transcript_id"]:
                record["transcript_id"] = _ID_PREFIX.sub("", own)
            entrez = _ENTREZ.search(cells[8])
            ids = {"gene_id": gene, "id": own or None, "entrez": entrez[1] if entrez else None}
            yield record | ids | {"chromosome": cells[0]}
