"""Some of the samples: those that meet a condition, or each level of a column in turn."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from voomkit.analysis.result import Analysis
from voomkit.errors import InputError, listing, option, require_choice, suggestion
from voomkit.inputs.counts import Expression
from voomkit.inputs.numerals import MISSING, natural_order
from voomkit.method.design.sheet import as_text
from voomkit.method.gene_sets.lookup import find_gene

MOST_LEVELS = 200
NO_LEVEL = "(missing)"
Data = TypeVar("Data", bound=Expression)
Outcome = TypeVar("Outcome")


def select(data: Data, conditions: str | Iterable[str]) -> Data:
    """The samples that meet every condition, such as "tissue=liver", "tissue=liver,lung" or "day!=0".

    A condition is parsed, never evaluated. A sample with no value in the column meets neither = nor !=.

    >>> list(vk.select(vk.datasets.airway(), ["dex=trt", "cell!=N61311"]).samples["cell"])
    ['N052611', 'N080611', 'N061011']
    """
    conditions = [conditions] if isinstance(conditions, str) else list(conditions)
    if not conditions:
        return data
    meets = pd.concat([_meeting(data.samples, text) for text in conditions], axis=1).all(axis=1)
    said = " and ".join(conditions)
    if not meets.any():
        raise InputError(f"No sample has {said}; ask for less.")
    return data.subset(samples=meets).noting(f"Kept the {meets.sum():,} samples with {said}.", "excluded")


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

    >>> vk.analyze_by(vk.datasets.pasilla(), "type", "~ condition", "condition").hits.shape
    (2, 1)
    """
    from voomkit.analysis.pipeline import analyze  # which imports this module

    data = select(data, options.pop("subset", None) or ())
    outcomes = for_each_level(data, by, lambda one: analyze(select(data, one), *arguments, **options))
    return ByLevel(by, *outcomes)


def for_each_level(
    data: Expression, by: str, work: Callable[[str], Outcome]
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """Call `work` with each level's condition. Return what it gave, and the message of each level that failed."""
    require_choice("sample column", by, data.samples.columns)
    values, done, failed = as_text(data.samples[by]), {}, {}
    if len(levels := _levels(values)) > MOST_LEVELS:
        raise InputError(f"Column {by!r} has {len(levels):,} levels, and the limit is {MOST_LEVELS}.")
    for level in levels:
        try:
            done[level] = work(f"{by}={level}")
        except InputError as error:
            failed[level] = str(error)
    if len(unknown := values.index[values.isin(MISSING)]):
        failed[NO_LEVEL] = f"Column {by!r} has no value for sample {listing(unknown)}."
    if not done:
        level, reason = next(iter(failed.items()))
        raise InputError(f"No level of {by!r} could be analysed. In {level!r}: {reason}")
    return done, failed


def _levels(values: pd.Series) -> list[str]:
    return sorted(set(values) - MISSING, key=natural_order)


def column_of(samples: pd.DataFrame, condition: str) -> str:
    """The sample column that a condition is about."""
    return _parsed(samples, condition)[0]


def _meeting(samples: pd.DataFrame, condition: str) -> pd.Series:
    name, sign, wanted = _parsed(samples, condition)
    values = as_text(samples.rename(columns=str)[name])
    levels = _levels(values)
    words = [wanted] if wanted in levels else wanted.split(",")  # a level may hold a comma
    is_named = values.isin([_known(word, levels, f"level of {name!r}") for word in words])
    return values.isin(levels) & ~is_named if sign == "!=" else is_named


def _parsed(samples: pd.DataFrame, condition: str) -> tuple[str, str, str]:
    """The column, the sign and the levels. A name may hold an =, so the sheet says where the column's ends."""
    columns = list(map(str, samples.columns))
    signs = list(re.finditer(r"!=|==?", condition)) if isinstance(condition, str) else []
    if not signs:
        raise InputError(
            f"Cannot read the condition {condition!r}; give a column and its levels, as in "
            f"{option('subset', 'tissue=liver')}, 'tissue=liver,lung' or 'tissue!=liver'."
        )
    sign = next((one for one in signs if condition[: one.start()].strip() in columns), signs[0])
    return (
        _known(condition[: sign.start()], columns, "sample column"),
        sign[0],
        condition[sign.end() :].strip(),
    )


def _known(word: str, names: list[str], what: str) -> str:
    """The name that a word stands for, whatever its quotes and, if that leaves no doubt, its case."""
    word = word.strip()
    alike = [word] if word in names else [n for n in names if n.casefold() == word.strip("'\"").casefold()]
    if len(alike) != 1:
        raise InputError(f"{word!r} is no {what}{suggestion(word, names)}; use one of {listing(names, 30)}.")
    return alike[0]
