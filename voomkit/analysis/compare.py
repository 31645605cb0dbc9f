"""Two tables of results side by side: two contrasts, two runs, or voomkit's and another program's."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from voomkit.analysis.result import Analysis
from voomkit.errors import InputError, listing, option, require_choice, require_number
from voomkit.inputs.columns import UNNAMED, holds_text, names_gene_ids, squeezed
from voomkit.inputs.numerals import MISSING, as_text, to_numbers
from voomkit.inputs.reading.delimited import as_delimited
from voomkit.inputs.reading.text import is_path, text_of
from voomkit.method.gene_sets.lookup import locate

STATUSES = ("both", "opposite", "lost", "gained", "neither")
CAUTION = (
    "A gene that is significant in one result and not in the other has not been shown to differ between them; "
    "that takes a test of the difference, such as an interaction."
)

# Patterns for the columns' names, in lower case and without punctuation
_COLUMNS = {
    "log_fc": r"(avg)?log2?(fc|foldchanges?)",
    "adj_p_value": r"(?=.*(adj|corrected|fdr|bh|qval))([pq]|val(ue)?s?|adj(ust(ed)?)?|corrected|fdr|bh|stepup)+",
    "symbol": r"(gene)?symbol|genename",
}


@dataclass(frozen=True, repr=False, eq=False)
class Agreement:
    """`table` has both results for each gene, and its `status`.

    A gene is a hit in "both", in both but in "opposite" directions, in the first only ("lost"), in the second
    only ("gained"), or in "neither". `correlation` and `slope` describe the fold changes of all those hits.
    """

    names: tuple[str, str]
    fdr: float
    table: pd.DataFrame
    correlation: float
    slope: float

    @property
    def counts(self) -> dict[str, int]:
        return {status: int((self.table["status"] == status).sum()) for status in STATUSES}

    @property
    def lost(self) -> pd.DataFrame:
        return self.table[self.table["status"] == "lost"].sort_values("adj_p_value_a")

    @property
    def gained(self) -> pd.DataFrame:
        return self.table[self.table["status"] == "gained"].sort_values("adj_p_value_b")

    @property
    def sentences(self) -> list[str]:
        a, b = self.names
        n = self.counts
        opposite = f", {n['opposite']:,} of them in opposite directions" if n["opposite"] else ""
        said = [
            f"Hits at FDR {self.fdr:g}: {n['both'] + n['opposite']:,} in both{opposite}; "
            f"{n['lost']:,} only in {a}; {n['gained']:,} only in {b}."
        ]
        if untested := self.lost["adj_p_value_b"].isna().sum() + self.gained["adj_p_value_a"].isna().sum():
            said.append(f"Of the hits in only one result, the other has no test for {untested:,}.")
        if not np.isnan(self.correlation):
            said.append(
                f"Among genes that are a hit in either, the log2 fold changes have a correlation of "
                f"{self.correlation:.2f}, and those in {b} are {self.slope:.2f} times those in {a}."
            )
        if self.correlation < -0.8:
            said.append("The two results may compare the same groups in opposite directions.")
        return [*said, CAUTION]

    def __repr__(self) -> str:
        return "\n".join(self.sentences)


def compare(
    a: Any,
    b: Any,
    contrast: str | None = None,
    names: tuple[str, str] = ("first", "second"),
    fdr: float = 0.05,
) -> Agreement:
    """Fold change against fold change, and the hits that are gained and lost from `a` to `b`.

    a, b: a result of `analyze`, one of its tables, or a DESeq2, edgeR or limma table as a DataFrame or a file.
    contrast: which table to take from an analysis that has several.
    names: what to call the two.

    >>> data, dex = vk.datasets.airway(), "dex[trt] - dex[untrt]"
    >>> both = vk.compare(vk.analyze(data, "~ cell + dex", dex), vk.analyze(data, "~ dex", dex))
    >>> both.correlation > 0.99, len(both.lost) > 10 * len(both.gained)
    (True, True)
    """
    require_number("fdr", fdr, 0, 1)
    if isinstance(names, str) or len(names) != 2 or names[0] == names[1]:
        raise InputError(f"Give two different names, as in {option('names', ['all', 'without S7'])}.")
    first, second = _results(a, contrast), _results(b, contrast)
    table = first.join(_renamed(second, first), how="outer", lsuffix="_a", rsuffix="_b", sort=False)
    symbols = table.filter(like="symbol").astype(object)
    x, y = table["log_fc_a"], table["log_fc_b"]
    p, q = table["adj_p_value_a"], table["adj_p_value_b"]
    hit_a, hit_b = p < fdr, q < fdr
    cases = [hit_a & hit_b & ~(x * y < 0), hit_a & hit_b, hit_a, hit_b]
    table = pd.concat([x, y, p, q], axis=1).assign(status=np.select(cases, STATUSES[:4], STATUSES[4]))
    if symbols.shape[1]:
        table.insert(0, "symbol", symbols.iloc[:, 0].where(symbols.iloc[:, 0].notna(), symbols.iloc[:, -1]))
    used = (hit_a | hit_b) & np.isfinite(x * y)
    correlation = slope = np.nan
    if used.sum() > 2 and x[used].std() * y[used].std() > 0:
        correlation = float(x[used].corr(y[used]))
        # Both fold changes are noisy, so least squares would give too flat a slope. This one treats them alike.
        slope = np.sign(correlation) * np.linalg.norm(y[used]) / np.linalg.norm(x[used])
    order = np.argsort(np.fmin(p, q).to_numpy(), kind="stable")
    return Agreement((str(names[0]), str(names[1])), fdr, table.iloc[order], correlation, slope)


def _results(source: Any, contrast: str | None) -> pd.DataFrame:
    if isinstance(source, Analysis):
        if contrast is None and len(source.results) > 1:
            example = option("contrast", next(iter(source.results)))
            raise InputError(
                f"The analysis has the contrasts {listing(source.results)}; choose one: {example}."
            )
        require_choice("contrast", name := contrast or next(iter(source.results)), source.results)
        return _standard(source.tables[name])
    if isinstance(source, pd.DataFrame):
        return _standard(source)
    if not is_path(source):
        raise InputError("Compare results of analyze, tables of genes, or files that hold such tables.")
    with text_of(source) as text:
        return _standard(as_delimited(text).read())


def _standard(table: pd.DataFrame) -> pd.DataFrame:
    """The fold change, the adjusted p-value and any symbol, by gene id."""
    found = {}
    for ours, pattern in _COLUMNS.items():
        if names := [name for name in table.columns if re.fullmatch(pattern, squeezed(name))]:
            found[ours] = ours if ours in names else names[0]
    if "adj_p_value" not in found:  # they cannot be worked out, as the table may have been filtered
        raise InputError(
            "A table of results needs p-values that are adjusted for multiple testing, in a column such as 'padj', "
            f"'FDR' or 'adj.P.Val'; this one has {listing(table.columns)}. Rename that column, or add it."
        )
    has_ids = table.index.name is not None or table.index.dtype.kind != "i"
    ids = table.index if has_ids else pd.Index(as_text(table[_id_column(table)]))
    numbers = {ours: _numbers(table[theirs]) for ours, theirs in found.items() if ours != "symbol"}
    result = pd.DataFrame({"log_fc": np.nan} | numbers, ids.astype(str))
    if "symbol" in found:
        result["symbol"] = table[found["symbol"]].to_numpy()
    return result[~result.index.duplicated(keep=False) & (result.index != "")].rename_axis("gene_id")


def _id_column(table: pd.DataFrame) -> Any:
    """R's row names, a column that is named for ids, or the first with text or Entrez ids; but not row numbers."""
    named = [name for name in table if UNNAMED.fullmatch(str(name)) or names_gene_ids(name)]
    texts = [name for name, column in table.items() if holds_text(column)]
    whole = [name for name in table if all(map(str.isdecimal, as_text(table[name])))]
    last_row = max(len(table), 100_000)  # a filtered table keeps its row numbers; some Entrez ids are larger
    for name in named + texts + whole:
        if name not in whole or max(map(int, as_text(table[name])), default=0) > last_row:
            return name
    if not (ids := list(filter(names_gene_ids, named))):
        raise InputError("No column of the table is known to hold gene ids; call the right one 'gene_id'.")
    return ids[0]


def _numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    texts = as_text(column)
    numbers = to_numbers(texts, "," if any("," in text for text in texts) else ".")
    words = {text for text, x in zip(texts, numbers) if np.isnan(x)}
    if unread := sorted(words - MISSING - {"Inf", "-Inf", "inf", "-inf"}):
        raise InputError(f"Column {column.name!r} holds {listing(unread, 3)}; use plain numbers, or NA.")
    return numbers


def _renamed(second: pd.DataFrame, first: pd.DataFrame) -> pd.DataFrame:
    """The second table with the first's ids, for the genes that match one to one, by id or by symbol."""
    rows, theirs = locate(second.index.tolist(), first)
    back = locate(first.index.tolist(), second)
    if len(back[0]) > len(rows):
        theirs, rows = back
    is_single = ~(pd.Index(rows).duplicated(keep=False) | pd.Index(theirs).duplicated(keep=False))
    ids = second.index.to_numpy(object, copy=True)
    ids[rows[is_single]] = first.index[theirs[is_single]]
    if first.index.isin(ids).sum() <= 0.1 * min(len(first), len(second)):
        raise InputError(
            f"The two results have hardly any genes in common: one has ids like {listing(first.index[:3])} and "
            f"the other {listing(second.index[:3])}. Put the gene ids in the first column."
        )
    return second.set_axis(pd.Index(ids, name="gene_id"))
