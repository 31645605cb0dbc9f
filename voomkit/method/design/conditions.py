"""Conditions on the sample sheet, such as tissue=liver. They are parsed, never evaluated."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, several, suggestion
from voomkit.inputs.counts import Expression
from voomkit.method.design.variables import codes_and_levels, levels_in, matching

Data = TypeVar("Data", bound=Expression)


def select(data: Data, conditions: str | Iterable[str]) -> Data:
    """The samples that meet every condition, such as "tissue=liver", "tissue=liver,lung" or "day!=0".

    A condition is parsed, never evaluated. A sample with no value in the column meets neither = nor !=.

    >>> list(vk.select(vk.datasets.airway(), ["dex=trt", "cell!=N61311"]).samples["cell"])
    ['N052611', 'N080611', 'N061011']
    """
    if not (conditions := several(conditions)):
        return data
    meets = np.all([_meeting(data.samples, text) for text in conditions], axis=0)
    said = " and ".join(conditions)
    if not meets.any():
        raise InputError(f"No sample has {said}; remove or change a condition.")
    return data.subset(samples=meets).noting(f"Kept the {meets.sum():,} samples with {said}.", "excluded")


def column_of(samples: pd.DataFrame, condition: str) -> str:
    """The sample column that a condition is about."""
    return _parsed(samples, condition)[0]


def _meeting(samples: pd.DataFrame, condition: str) -> np.ndarray:
    name, sign, wanted = _parsed(samples, condition)
    values = levels_in(samples.rename(columns=str)[name])
    _, levels = codes_and_levels(values)
    words = [wanted] if wanted in levels else wanted.split(",")  # a level may hold a comma
    if len(words) == 2 and re.fullmatch(r"\d+,\d+", wanted) and matching(point := ".".join(words), levels):
        one, both = (option("subset", name + sign + each) for each in (point, ", ".join(words)))
        raise InputError(f"In {condition!r}, the comma may be a decimal mark; give {one} or {both}.")
    is_named = values.isin([_known(word, levels, f"level of {name!r}") for word in words])
    return samples.index.isin(values.index[~is_named if sign == "!=" else is_named])


def _parsed(samples: pd.DataFrame, condition: str) -> tuple[str, str, str]:
    """The column, the sign and the levels. A column's name may itself hold an =, so each sign is tried."""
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


def _known(word: str, names: Sequence[str], what: str) -> str:
    """The name that a word stands for. Quotes are ignored, and so is case if only one name then fits."""
    word = word.strip()
    alike = matching(word, names)
    if len(alike) != 1:
        raise InputError(f"{word!r} is no {what}{suggestion(word, names)}; use one of {listing(names, 30)}.")
    return alike[0]
