"""Conditions on the sample sheet, such as tissue=liver. They are parsed, never evaluated."""

import re
from collections.abc import Iterable
from typing import TypeVar

import pandas as pd

from voomkit.errors import InputError, listing, option, several, suggestion
from voomkit.inputs.counts import Expression
from voomkit.inputs.numerals import MISSING, natural_order
from voomkit.method.design.sheet import as_text
from voomkit.method.design.variables import matching

Data = TypeVar("Data", bound=Expression)


def select(data: Data, conditions: str | Iterable[str]) -> Data:
    """The samples that meet every condition, such as "tissue=liver", "tissue=liver,lung" or "day!=0".

    A condition is parsed, never evaluated. A sample with no value in the column meets neither = nor !=.

    >>> list(vk.select(vk.datasets.airway(), ["dex=trt", "cell!=N61311"]).samples["cell"])
    ['N052611', 'N080611', 'N061011']
    """
    if not (conditions := several(conditions)):
        return data
    meets = pd.concat([_meeting(data.samples, text) for text in conditions], axis=1).all(axis=1)
    said = " and ".join(conditions)
    if not meets.any():
        raise InputError(f"No sample has {said}; ask for less.")
    return data.subset(samples=meets).noting(f"Kept the {meets.sum():,} samples with {said}.", "excluded")


def levels_present(values: pd.Series) -> list[str]:
    return sorted(set(values) - MISSING, key=natural_order)


def column_of(samples: pd.DataFrame, condition: str) -> str:
    """The sample column that a condition is about."""
    return _parsed(samples, condition)[0]


def _meeting(samples: pd.DataFrame, condition: str) -> pd.Series:
    name, sign, wanted = _parsed(samples, condition)
    values = as_text(samples.rename(columns=str)[name])
    levels = levels_present(values)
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
    name = _known(condition[: sign.start()], columns, "sample column")
    return name, sign[0], condition[sign.end() :].strip()


def _known(word: str, names: list[str], what: str) -> str:
    """The name that a word stands for, whatever its quotes and, if that leaves no doubt, its case."""
    word = word.strip()
    alike = matching(word, names)
    if len(alike) != 1:
        raise InputError(f"{word!r} is no {what}{suggestion(word, names)}; use one of {listing(names, 30)}.")
    return alike[0]
