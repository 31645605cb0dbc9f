"""Sample sheet columns as factors and quantities, with the mistakes that would change a result refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice

Grouping: TypeAlias = str | pd.Series | np.ndarray | list  # a sample column's name, or one value a sample

_PLAIN_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?")  # not 007
_FORMATTED_NUMBER = r"[+-]?\d[\d., ]*%|[+-]?\d[\d.]*,\d[\d.,]*"  # 7.5% or 1,500
_DATE = re.compile(r"(19|20)\d\d(\d{4}|-\d\d-\d\d([ T][\d:.]+)?)")  # 20240311 or 2024-03-11
_FAR_FROM_ZERO = 1e4  # the mean divided by the range


@dataclass(frozen=True, eq=False)
class Variable:
    """One variable of a formula, such as `dex`, `C(batch)` or `poly(hours, 2)`.

    `values` has a row for each sample: 0/1 columns for the levels of a factor, or the numbers themselves.
    `columns` are the sample columns that it is made from; a column of a design matrix has none.
    """

    label: str
    columns: tuple[str, ...]
    values: np.ndarray
    levels: tuple[str, ...] = ()
    is_curve: bool = False

    @property
    def name(self) -> str:
        """How a contrast names it: the levels of `C(batch)` are written `batch[2]`."""
        return self.columns[0] if self.levels else self.label


def sample_columns(chosen: Any, samples: pd.DataFrame) -> list[pd.Series]:
    """The columns that an argument such as `group`, `batch` or `by` stands for, in the order of the samples.

    It may be a column's name, a Series labelled by sample, a list or table of those, or one value a sample.
    """
    if isinstance(chosen, pd.DataFrame):
        return [_sample_column(values, samples) for _, values in chosen.items()]
    if not isinstance(chosen, list | tuple | np.ndarray | pd.Index | pd.Categorical):
        return [] if chosen is None else [_sample_column(chosen, samples)]
    are_columns = all(isinstance(each, pd.Series) or each in samples.columns for each in chosen)
    if len(chosen) == len(samples) and not are_columns:
        return [pd.Series(list(chosen), samples.index, name="group")]
    if isinstance(chosen, list | tuple):
        return [_sample_column(each, samples) for each in chosen]
    raise InputError(f"{len(chosen)} group labels were given for {len(samples)} samples; give one each.")


def _sample_column(chosen: Any, samples: pd.DataFrame) -> pd.Series:
    if isinstance(chosen, pd.Series):
        if not (chosen.index.is_unique and samples.index.isin(chosen.index).any()):
            raise InputError(
                f"Give the name of a sample column, or a Series labelled by sample ({listing(samples.index, 3)})."
            )
        return chosen.reindex(samples.index)
    if samples.columns.empty:
        raise InputError(f"There is no sample column {chosen!r}, as there is no sample sheet; give one.")
    require_choice("sample column", chosen, samples.columns)
    if isinstance(samples[chosen], pd.DataFrame):
        raise InputError(f"The sample sheet has two columns called {chosen!r}; rename one.")
    return samples[chosen]


def column(samples: pd.DataFrame, name: str) -> pd.Series:
    """A sample column with no missing value."""
    return complete(_sample_column(name, samples))


def complete(values: pd.Series) -> pd.Series:
    if len(missing := values.index.difference(levels_in(values).index, sort=False)):
        raise InputError(
            f"Column {values.name or 'group'!r} has no value for sample {listing(missing)}; fill it in, or "
            f"{leave_out(missing)}. NA counts as no value; if it is a real level, rename it."
        )
    return values


def factor(label: str, values: pd.Series) -> Variable:
    codes, levels = codes_and_levels(values)
    if len(levels) < 2:
        raise InputError(
            f"Column {values.name!r} is {levels[0]!r} in every sample, so it explains nothing; "
            "take it out of the design."
        )
    return Variable(label, (str(values.name),), codes[:, None] == np.arange(len(levels)), levels)


def quantity(values: pd.Series) -> np.ndarray:
    """A column's numbers. Dates are days since the first."""
    numbers = amounts_in(values)
    if len(text := values[numbers.isna()]):
        raise InputError(
            f"Column {values.name!r} is read as a quantity, but sample {str(text.index[0])!r} has "
            f"{str(text.iloc[0])!r}; make it a plain number, or write C({values.name}) for a factor."
        )
    return numbers.to_numpy(dtype=float)


def bare_variable(values: pd.Series) -> Variable:
    """A column named without C() or I(). Text is a factor, and numbers are a quantity unless they may be labels."""
    name = str(values.name)
    numbers = _numbers(values)
    texts = values[numbers.isna()].astype(str).str.strip()
    has_leading_zeros = len(texts) and texts.str.isdigit().all()  # as in 01, 02, 10
    if has_leading_zeros or isinstance(values.dtype, pd.CategoricalDtype):
        return factor(name, values)
    is_text = numbers.nunique() + texts[texts.str.fullmatch(_FORMATTED_NUMBER)].nunique() < 2
    if is_text and not (values.is_unique and _days(values) is not None):  # dates that repeat are batches
        return factor(name, values)
    amounts = quantity(values)
    if could_be_labels(amounts):
        distinct = np.unique(numbers)
        raise InputError(
            f"Column {name!r} holds repeated whole numbers ({listing(map(_level_name, distinct), 4)}), which "
            f"could be labels or amounts; in the design write C({name}) for groups, such as batches, "
            f"or I({name}) for a quantity, such as age or a drift over dates."
        )
    return Variable(name, (name,), near_zero(amounts)[:, None])


def could_be_labels(numbers: np.ndarray) -> bool:
    """Whether these are whole numbers that repeat as the numbers of batches or of subjects do."""
    distinct, repeats = np.unique(numbers, return_counts=True)
    mostly_shared = repeats[repeats > 1].sum() >= len(numbers) / 2
    consecutive = repeats.max() > 1 and np.ptp(distinct) == len(distinct) - 1
    return bool((distinct % 1 == 0).all() and (mostly_shared or consecutive))


def near_zero(numbers: np.ndarray) -> np.ndarray:
    """Centre numbers such as time stamps, which vary so little for their size that they look constant."""
    return numbers - numbers.mean() if abs(numbers.mean()) > _FAR_FROM_ZERO * np.ptp(numbers) > 0 else numbers


def amounts_in(values: pd.Series) -> pd.Series:
    """The values as floats, NaN where one is not plainly a number; or, if all are dates, as days."""
    days = _days(values)
    return _numbers(values) if days is None else days


def subject_codes(block: Grouping, samples: pd.DataFrame) -> np.ndarray:
    """`group_codes` for a block, which is one column."""
    if isinstance(block, list | tuple) and len(block) > 1 and all(name in samples.columns for name in block):
        raise InputError(
            f"There can be only one block, not {listing(block)}; give the one that names the subjects, as "
            f"in {option('block', block[0])}, and put the others in the design."
        )
    return group_codes(block, samples)


def group_codes(group: Grouping | Sequence[str], samples: pd.DataFrame) -> np.ndarray:
    """0, 1, ... for each sample's group, from column names or from one value a sample."""
    parts = [codes_and_levels(complete(values))[0] for values in sample_columns(group, samples)]
    codes = np.array([np.zeros(len(samples)), *parts])
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


def leave_out(samples: pd.Index) -> str:
    """Advice that drops these samples."""
    return f"read the counts with {option('exclude', list(map(str, samples)))}"


def _numbers(values: pd.Series) -> pd.Series:
    """The values as floats, NaN where one is not plainly a number."""
    texts = (str(value).strip() for value in values)
    return pd.Series([float(t) if _PLAIN_NUMBER.fullmatch(t) else np.nan for t in texts], values.index)


def _days(values: pd.Series) -> pd.Series | None:
    known = values.dropna()
    if known.empty or not all(_DATE.fullmatch(_level_name(value)) for value in known):
        return None
    dates = pd.to_datetime(known.astype(object).map(_level_name), format="ISO8601", errors="coerce")
    days = (dates - dates.min()) / pd.Timedelta(days=1)
    return None if days.isna().any() else days.reindex(values.index)


def level_spelling(text: str) -> str:
    """How a level typed in a contrast is spelt if the sheet had it as a number: 1.0 is 1, and 0.50 is 0.5."""
    return _level_name(float(text) if _PLAIN_NUMBER.fullmatch(text.strip()) else text)


def _level_name(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _folded(level: str) -> str:
    """A level in a form that ignores case, spacing, invisible characters and final punctuation."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", level) if unicodedata.category(c) != "Cf")
    return " ".join(visible.casefold().split()).rstrip(".,; ")


def levels_in(values: pd.Series) -> pd.Series:
    """Each sample's level as a contrast spells it. Samples with no value are left out."""
    names = values.dropna().astype(object).map(_level_name)
    return names[names != ""]


def matching(typed: str, names: Iterable[str]) -> list[str]:
    """The names that a user may mean: the one spelt exactly so, or else those that differ in case or spacing."""
    distinct = list(dict.fromkeys(names))
    spellings = {_folded(typed), _folded(level_spelling(typed)), _folded(typed.strip("'\"` "))}
    return [typed] if typed in distinct else [name for name in distinct if _folded(name) in spellings]


def codes_and_levels(values: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each sample's position among the levels, and the levels. One level that is spelt two ways is refused."""
    names = [_level_name(value) for value in values]
    numbers = {name: float(name) for name in set(names) if name.isdecimal() or _PLAIN_NUMBER.fullmatch(name)}
    levels = sorted(set(names), key=lambda name: (numbers.get(name, np.inf), name))
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = [name for name in dict.fromkeys(map(_level_name, values.cat.categories)) if name in levels]
    seen: dict[str, str] = {}
    for level in levels:
        if (other := seen.setdefault(_folded(level), level)) != level:
            raise InputError(
                f"Column {values.name!r} has levels {other!r} and {level!r}, which differ only in case, "
                "spacing or a stray mark; spell them alike, or give them clearly different names."
            )
    return pd.Index(levels).get_indexer(names), tuple(levels)
