"""Gene and transcript ids as different files spell them, and genes looked up by id or symbol."""

import re

import pandas as pd

from voomkit.errors import InputError, listing, suggestion

# Only accessions have versions: AT1G01010.1 and AT1G01010.2 are different transcripts.
# GENCODE's transcript names go on after a bar.
_ACCESSION = re.compile(r"^((?:ENS[A-Z]+|[NX][MR]_)\d+)(?:\.\d+)?(?:\|.*)?")

_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
)
ON_DATES = (
    "Excel turns symbols such as MARCH1 and SEPT2 into dates, and different genes into the same date; "
    "go back to the original file, or import the id column as text."
)


def unversioned(ids: list[str]) -> list[str]:
    return [_ACCESSION.sub(r"\1", name) if "." in name or "|" in name else name for name in ids]


def gene_names(genes: pd.DataFrame) -> pd.Series:
    """Each gene's symbol where it has one, and otherwise its id."""
    ids = pd.Series(genes.index.astype(str), genes.index)
    if "symbol" not in genes:
        return ids
    symbols = genes["symbol"].astype(object)
    return symbols.where(symbols.notna() & (symbols != ""), ids).astype(str)


def find_gene(genes: pd.DataFrame, name: str) -> str:
    """The id of the gene that has this id or symbol."""
    if name in genes.index:
        return name
    names = gene_names(genes)
    matches = names.index[names == name]
    if len(matches) > 1:
        raise InputError(f"The symbol {name!r} belongs to {listing(matches)}; give one of these ids.")
    if matches.empty:
        raise InputError(f"No gene here has the id or symbol {name!r}{suggestion(name, names)}.")
    return matches[0]
