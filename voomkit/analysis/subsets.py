"""One analysis for each level of a sample column, such as each cell type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from voomkit.analysis.pipeline import analyze
from voomkit.analysis.result import Analysis
from voomkit.errors import InputError, listing, require_choice
from voomkit.inputs.counts import Expression
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.conditions import select
from voomkit.method.design.variables import levels_in
from voomkit.method.gene_sets.lookup import find_gene

MOST_LEVELS = 200
NO_LEVEL = "(missing)"
Outcome = TypeVar("Outcome")


@dataclass(frozen=True, repr=False, eq=False)
class ByLevel:
    """One analysis for each level of the column `by`. `failed` says why any other level has none."""

    by: str
    results: dict[str, Analysis]
    failed: dict[str, str]

    @property
    def hits(self) -> pd.DataFrame:
        """Levels by contrasts: the number of significant genes."""
        rows = {
            level: {name: (t["adj_p_value"] < result.options.fdr).sum() for name, t in result.tables.items()}
            for level, result in self.results.items()
        }
        return pd.DataFrame.from_dict(rows, "index").astype("Int64").rename_axis(self.by)

    def gene(self, name: str) -> pd.DataFrame:
        """A gene's row of the table, for each contrast and each level in which it was tested."""
        genes = next(iter(self.results.values())).raw.genes
        wanted = find_gene(genes, name)
        rows = {
            (contrast, level): table[table.index == wanted]
            for level, result in self.results.items()
            for contrast, table in result.tables.items()
        }
        return pd.concat(rows, names=["contrast", self.by, "gene_id"]).reset_index("gene_id")

    def __repr__(self) -> str:
        failures = [f"Not analysed: {level}. {reason}" for level, reason in self.failed.items()]
        return "\n".join([f"Significant genes by {self.by}", self.hits.to_string(), *failures])


def analyze_by(data: Expression, by: str, *arguments: Any, **options: Any) -> ByLevel:
    """`analyze` each level of a sample column on its own, such as each cell type. The rest is as for `analyze`.

    Each level has its own filter, normalisation and FDR. A hit in one level and not in another is no test of a
    difference between them: for that, test the interaction in one analysis.

    >>> vk.analyze_by(vk.datasets.pasilla(), "type", compare="treated vs untreated").hits.shape
    (2, 1)
    """
    data = select(data, options.pop("subset", None) or ())
    outcomes = for_each_level(data, by, lambda one: analyze(select(data, one), *arguments, **options))
    return ByLevel(by, *outcomes)


def for_each_level(
    data: Expression, by: str, work: Callable[[str], Outcome]
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """Call `work("column=level")` for each level. Return its results, and the error of each level that failed."""
    require_choice("sample column", by, data.samples.columns)
    values = levels_in(data.samples[by])
    if len(levels := sorted(set(values), key=natural_order)) > MOST_LEVELS:
        raise InputError(f"Column {by!r} has {len(levels):,} levels, and the limit is {MOST_LEVELS}.")
    done, failed = {}, {}
    for level in levels:
        try:
            done[level] = work(f"{by}={level}")
        except InputError as error:
            failed[level] = str(error)
    if len(unknown := data.samples.index.difference(values.index, sort=False)):
        failed[NO_LEVEL] = f"Column {by!r} has no value for sample {listing(unknown)}."
    if not done:
        level, reason = next(iter(failed.items()))
        raise InputError(f"No level of {by!r} could be analysed. In {level!r}: {reason}")
    return done, failed
