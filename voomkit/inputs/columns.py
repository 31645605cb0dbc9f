"""What the names of columns and rows mean: which are samples, ids, annotation or totals."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from voomkit.inputs.numerals import MISSING, as_text, is_number

# These patterns are matched against a name that has been `squeezed`.
GENE_ID = re.compile(
    r"(ensembl|entrez|ncbi)?(gene|feature|transcript|tx)?(stable)?(id|identifier|name|symbol)?s?(version)?"
    r"|(target|tracking|locus|probe|row)(id|names?|tag)|idref|ensg"
)
SYMBOL = re.compile(r"(external|hgnc|mgi|official|associated)?(gene)?(symbol|name)s?")
POSITION = re.compile(
    r"(gene|tx|transcript|seq)?(chr|chrom|chromosome|seqname|contig|start|end|stop|strand)"
    r"(s|name|pos|position|bp)?"
)
_PROPERTY = re.compile(
    r"(gene|transcript|tx|exon|exonic|feature|cds|eff|effective|mean|total)?(length|len|width|size)(bp|kb)?"
    r"|(gene)?gc(content|percent)|genegc|(gene|transcript)?(bio)?type|(gene)?desc(ription)?|tax(on)?id"
    r"|(hgnc|mgi|omim|refseq|uniprot)(id)?|egid|n?exons|.*entrez.*|.+length|attribute\d+|unnamed0"
    r"|(row|grand)?(total|sum|mean|average|median)s?(counts?|reads)?"
    r"|basemean|log2?(fc|foldchange|cpm)|foldchange|lfcse|stat|[pq]val(ue)?|padj|adjpval(ue)?|fdr|aveexpr"
)
COUNTS = re.compile(r"(raw|read|expected|est|htseq|gene|num|n)?(counts?|reads)|value")
COUNTS_LAYER = re.compile(r"(raw|umi)?counts?(raw)?|raw|umis?")
ABOUT_A_RUN = re.compile(  # the columns in which nf-core's and SRA's sheets describe one run of a library
    r".*(fastq|(?<!pro)file|lane|flowcell|md5|datastore|bytes).*|(sra|seq)?run(id|accession|alias)?|(fq|r|read)[12]|bam"
    r"|m?bases|spots|avg(spot)?len(gth)?|(read|base)count|(create|release|load)date|version|instrument|experiment"
)

# These are matched against a name as it is written.
SAMPLE_ID = re.compile(r"(sample|library)[\W_]*(id|name)?s?|id|name|label", re.IGNORECASE)
UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.1")
NORMALISED = re.compile(
    r"(?<![a-z])(tpm|[fr]pkm|cpm|rpm|normali[sz]ed|norm[\W_]?counts?)(?![a-z\d])|\(norm\)", re.IGNORECASE
)
_SUMMARY_ROW = re.compile(
    r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique|Unassigned_\w+"
    r"|(?i:(grand |column )?totals?([ _](counts?|reads))?:?|lib(rary)?[ ._]size)|Sum|SUM|sum"
)


def squeezed(name: object) -> str:
    """A column name in lower case without punctuation, as the patterns here expect it."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def names_gene_ids(name: object) -> bool:
    return len(key := squeezed(name)) > 1 and bool(GENE_ID.fullmatch(key) or SYMBOL.fullmatch(key))


def names_annotation(name: object) -> bool:
    return names_gene_ids(name) or any(kind.fullmatch(squeezed(name)) for kind in (POSITION, _PROPERTY))


def are_normalised(names: Iterable[object]) -> np.ndarray:
    """Which columns are called FPKM, TPM or the like."""
    return np.array([bool(NORMALISED.search(str(name))) for name in names], bool)


def likely_samples(table: pd.DataFrame) -> list[int]:
    """The positions of the columns that are neither annotation nor FPKM beside counts."""
    is_numeric = ~are_annotation(table)
    is_counted = is_numeric & ~are_normalised(table.columns)
    return np.flatnonzero(is_counted if is_counted.any() else is_numeric).tolist()


def are_annotation(table: pd.DataFrame) -> np.ndarray:
    """Which columns are not samples, by their names or their values."""
    found = np.array([names_annotation(name) for name in table.columns], bool)
    for i, (name, dtype) in enumerate(table.dtypes.items()):  # quicker than taking out every column
        if dtype.kind not in "iuf" and not found[i]:
            found[i] = holds_text(table.iloc[:, i])
        if squeezed(name) == "gc":  # a percentage, or else the name of a sample
            found[i] |= not (pd.to_numeric(table.iloc[:, i], "coerce") > 100).any()
    return found


def holds_text(values: pd.Series) -> bool:
    """Whether most values are words. A sample with a few bad cells is still a sample."""
    if pd.api.types.is_numeric_dtype(values):
        return pd.api.types.is_bool_dtype(values)
    given = [text for text in as_text(values.dropna().iloc[:2000]) if text not in MISSING]
    return sum(map(is_number, given)) < len(given) / 2


def is_summary_row(name: str) -> bool:
    return bool(_SUMMARY_ROW.fullmatch(name))


def with_symbol_column(genes: pd.DataFrame) -> pd.DataFrame:
    """Call the column of gene symbols `symbol`, the name that charts and tables look for."""
    names = [name for name in genes.columns if SYMBOL.fullmatch(squeezed(name))]
    names.sort(key=lambda name: "symbol" not in squeezed(name))
    return genes.rename(columns={names[0]: "symbol"}) if names and "symbol" not in genes else genes


def with_gene_index(table: pd.DataFrame) -> pd.DataFrame:
    """The table indexed by its column of gene ids, unless it has a labelled index already."""
    index = table.index
    if index.nlevels > 1:
        table = table.reset_index(allow_duplicates=True)
    elif index.name is not None or not pd.api.types.is_integer_dtype(index):
        return table
    names = as_text(table.columns)
    called_id = [i for i, name in enumerate(names) if names_gene_ids(name)]
    called_id.sort(key=lambda i: bool(SYMBOL.fullmatch(squeezed(names[i]))))  # symbols repeat; ids do not
    if not called_id and not (names and (names[0] == "Unnamed: 0" or holds_text(table.iloc[:, 0]))):
        return table
    return with_index(table, called_id[0] if called_id else 0)


def with_index(table: pd.DataFrame, position: int) -> pd.DataFrame:
    others = [i for i in range(table.shape[1]) if i != position]
    rest = table.iloc[:, others]
    rest.index = pd.Index(table.iloc[:, position])  # set_axis would copy the whole table again
    return rest
