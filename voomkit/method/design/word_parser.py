"""The grammar of comparisons in words, such as "drug vs vehicle in each genotype".

comparison = effect [("in" | "differs by") where]
effect     = [COLUMN ":"] (LEVEL | "all") "vs" LEVEL  |  COLUMN [":" ("slope" | "groups")]
where      = [COLUMN ":"] LEVEL ["vs" LEVEL]  |  ["each"] COLUMN

A name may itself hold "vs", "in" or a colon, so every way to split the words is tried against the sample sheet.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, suggestion
from voomkit.method.design.sheet import MOST_NUMBERED_LEVELS, control_first, name_suggests
from voomkit.method.design.variables import amounts_in, column, could_be_labels, levels_in, matching

MAX_LENGTH = 500

_VS = r"[\s_]+(?:vs?\.?|versus)[\s_]+"
_IN = r",?\s+(?:in|within|for|at)\s+"
_DIFFERS = r",?\s+differs?\s+(?:by|between|with|across)\s+"


@dataclass(frozen=True)
class Question:
    """One contrast. `columns` are the compared column and, if there is one, the column that it is split by."""

    name: str
    columns: tuple[str, ...]
    contrast: str | list[str]
    levels: tuple[str, ...] = ()  # of the compared column; a slope has none
    is_interaction: bool = False

    def within(self, name: str, *levels: str) -> "Question":
        """The same question within one level of another column, or as a difference between two levels."""
        is_pair = len(self.levels) == 2
        sides = [f"{self.columns[0]}[{level}]" for level in self.levels] if is_pair else [str(self.contrast)]
        effects = [" - ".join(f"{name}[{level}]:{side}" for side in sides) for level in levels]
        contrast = " - ".join(f"({effect})" if len(levels) > 1 else effect for effect in effects)
        return Question(self.name, (*self.columns, name), contrast, self.levels, len(levels) > 1)


# The possible meanings of some words. Each comes with an unambiguous way to write it, to suggest to the user.
Readings: TypeAlias = Iterator[tuple[str, list[Question]]]


class WordParser:
    def __init__(self, samples: pd.DataFrame, subject: str | None = None) -> None:
        if samples.columns.empty:
            raise InputError("A comparison names the groups of a sample sheet, and there is none; give one.")
        self.samples = samples
        self.values = {str(name): levels_in(values) for name, values in samples.items()}
        self.levels = {name: control_first(values) for name, values in self.values.items()}
        self.subject = next(iter(matching(str(subject), self.levels)), None) if subject else None

    def parse(self, words: str) -> list[Question]:
        if len(words) > MAX_LENGTH:
            raise InputError(f"A comparison has {len(words):,} characters; the limit is {MAX_LENGTH}.")
        readings: dict[str, list[Question]] = {}
        problems = []  # one way to split the words may be at fault while another is right
        joints = re.finditer(f"{_IN}|({_DIFFERS})", words, re.IGNORECASE)
        for attempt in [self._effects(words), *(self._split_effects(words, joint) for joint in joints)]:
            try:
                readings.update(attempt)
            except InputError as error:
                problems.append(error)
        if len(readings) > 1:
            choices = " or ".join(option("compare", spelt) for spelt in readings)
            raise InputError(f"The comparison {words!r} fits more than one column; give {choices}.")
        if not readings:
            raise problems[0] if problems else self._unreadable(words)
        return readings.popitem()[1]

    def _effects(self, words: str, after: str = "") -> Readings:
        """Levels set against each other, or a whole column. `after` is the rest of the comparison."""
        for name, rest in self._with_column(words):
            for left, right in _splits(_VS, rest):
                for base in matching(right, self.levels[name])[:1]:
                    yield from self._against(name, left, base, words, after)
        for name, kind in self.with_kind(words):
            kind = kind or self._kind(name, after)
            contrast, levels = (f"I({name})", []) if kind == "slope" else (name, self.levels[name])
            if len(levels) == 2:
                raise InputError(f"Say which way to compare {name!r}: {self._both_ways(name, after)}.")
            yield f"{name}: {kind}", [Question(words + after, (name,), contrast, tuple(levels))]

    def _against(self, name: str, typed: str, base: str, words: str, after: str) -> Readings:
        """One level of a column, or each of them, against the base."""
        others = [level for level in self.levels[name] if level != base]
        found = matching(typed, others)
        named = {words: found[0]} if found else {}
        if typed.casefold() in ("all", "each") and typed not in others:
            if found and len(others) > 1:
                one, each = (option("compare", f"{word} vs {base}{after}") for word in (found[0], "each"))
                raise InputError(f"{found[0]!r} is a level of {name!r}. Give {one} for it or {each} for all.")
            named = {f"{level} vs {base}": level for level in others}
        questions = [
            Question(label + after, (name,), f"{name}[{level}] - {name}[{base}]", (level, base))
            for label, level in named.items()
        ]
        if questions:
            yield f"{name}: {typed} vs {base}", questions

    def _split_effects(self, words: str, joint: re.Match[str]) -> Readings:
        """An effect within a level of another column, within each, or as a difference between its levels."""
        where, differs = words[joint.end() :], bool(joint[1])
        for spelt, questions in self._effects(words[: joint.start()], after=words[joint.start() :]):
            others = [name for name in self.levels if name not in questions[0].columns]
            for name in matching(re.sub(r"(?i)^(each|every)\s+", "", where), others):
                split = [new for old in questions for new in self._by_every_level(old, name, where, differs)]
                yield f"{spelt} {'differs by' if differs else 'in each'} {name}", split
            for name, rest in self._with_column(where):
                # "in KO" names one level; "in KO vs WT" and "differs between KO and WT" name two.
                ways = _splits(rf"{_VS}|\s+and\s+", rest) if differs else [(rest,), *_splits(_VS, rest)]
                for typed in ways:
                    levels = [level for side in typed for level in matching(side, self.levels[name])[:1]]
                    if name in others and len(set(levels)) == len(typed):
                        split = [each.within(name, *levels) for each in questions]
                        yield f"{spelt} in {name}: {' vs '.join(levels)}", split

    def _by_every_level(self, question: Question, name: str, where: str, differs: bool) -> list[Question]:
        values = self.values[question.columns[0]]
        values = values[values.isin(question.levels)] if question.levels else values
        sides = values.groupby(self.values[name]).nunique()
        levels = [level for level in self.levels[name] if sides.get(level, 0) >= max(len(question.levels), 2)]
        n_values = len(self.levels[name])
        is_numeric = question.levels and self.numbers(name) is not None
        if is_numeric and (len(levels) < n_values / 2 or self._is_measured(name, values)):
            slopes = option("compare", f"{name}: slope differs by {question.columns[0]}")
            raise InputError(
                f"Cannot test {question.name!r}: {name!r} is a quantity with {n_values} values, which do not make "
                f"groups. To ask whether the difference changes with {name}, give {slopes}."
            )
        if len(levels) < (2 if differs else 1):
            raise InputError(
                f"Cannot test {question.name!r}: {'only one' if levels else 'no'} level of {name!r} has samples on "
                f"every side of the comparison. Check the columns {listing([*question.columns, name])}."
            )
        if not differs:
            stem = question.name.removesuffix(where)
            return [replace(question.within(name, level), name=stem + level) for level in levels]
        first, *more = (question.within(name, level, levels[0]) for level in levels[1:])
        if more:
            return [replace(first, contrast=[str(each.contrast) for each in (first, *more)])]
        return [replace(first, name=f"{question.name}: {levels[1]} vs {levels[0]}")]

    def _is_measured(self, name: str, sides: pd.Series) -> bool:
        """Whether numbers were measured, as HbA1c is. Those that were chosen, as doses are, have replicates."""
        values, role = self.values[name], name_suggests(name)
        are_many = len(self.levels[name]) > MOST_NUMBERED_LEVELS
        if are_many and role == "quantity":
            return True
        if name == self.subject or (role == "time" and not self.subject):
            return False
        replicates = self.values[self.subject] if self.subject else sides.groupby([sides, values]).cumcount()
        n_unreplicated = (replicates.groupby(values).nunique() == 1).sum()
        return bool(n_unreplicated > 2 and (are_many or (amounts_in(values) % 1).any()))

    def _with_column(self, words: str) -> Iterator[tuple[str, str]]:
        """The column named before a colon with the words after it, and every column with all the words."""
        for typed, rest in _splits(r"\s*[:=]\s*", words):
            yield from ((name, rest) for name in matching(typed, self.levels))
        yield from ((name, words) for name in self.levels)

    def with_kind(self, words: str) -> list[tuple[str, str]]:
        """The column that the words name, with "slope" or "groups" if they say which it is."""
        typed, kind = next(_splits(r"\s*:\s*(?=(?:slope|groups)$)", words), (words, ""))
        return [(name, kind.lower()) for name in matching(typed, self.levels)]

    def numbers(self, name: str) -> np.ndarray | None:
        numbers = amounts_in(column(self.samples, name))
        is_labels = numbers.isna().any() or isinstance(self.samples[name].dtype, pd.CategoricalDtype)
        return None if is_labels else numbers.to_numpy()

    def _kind(self, name: str, after: str) -> str:
        numbers = self.numbers(name)
        if numbers is None or len(self.levels[name]) == 2:
            return "groups"
        is_numbering = could_be_labels(numbers) and (np.diff(np.unique(numbers)) == 1).all()
        if is_numbering and name_suggests(name) not in ("quantity", "time"):
            raise self.slope_or_groups("compare", name, after)
        return "slope"

    def slope_or_groups(self, key: str, name: str, after: str = "") -> InputError:
        return InputError(
            f"Column {name!r} holds repeated whole numbers ({listing(self.levels[name], 4)}), which could be labels "
            f"or amounts. Give {option(key, f'{name}: groups{after}')} if they are labels, or "
            f"{option(key, f'{name}: slope{after}')} if they are amounts."
        )

    def _both_ways(self, name: str, after: str = "") -> str:
        base, level = self.levels[name][:2]
        ways = (f"{name}: {level} vs {base}{after}", f"{name}: {base} vs {level}{after}")
        return " or ".join(option("compare", way) for way in ways)

    def _unreadable(self, words: str) -> InputError:
        known = [*self.levels, *(level for levels in self.levels.values() for level in levels)]
        parts = re.split(rf"(?i){_VS}|(?:{_IN}|{_DIFFERS})(?:each\s+)?|\s*:\s*", words)
        cause = "it must name two different levels of one column, as A vs B"
        if odd := [part for part in parts if not matching(part, [*known, "all", "slope", "groups"])]:
            cause = f"{odd[0]!r} is not a level or a column of the sample sheet{suggestion(odd[0], known)}"
        return InputError(f"Cannot read the comparison {words!r}: {cause}. {self.choices(words)}")

    def choices(self, words: str = "") -> str:
        """The groups that could be compared, starting with the column that the words mention most."""
        grouped = [name for name, levels in self.levels.items() if 1 < len(levels) < len(self.values[name])]
        if not grouped:
            return f"No column of the sample sheet ({listing(self.levels)}) puts the samples into groups."
        typed = words.casefold()
        mentioned = {c: [word for word in [c, *self.levels[c]] if word.casefold() in typed] for c in grouped}
        grouped.sort(key=lambda name: -sum(map(len, mentioned[name])))
        columns = "; ".join(f"{name!r} has {listing(self.levels[name])}" for name in grouped[:3])
        return f"Column {columns}. For example, give {self._both_ways(grouped[0])}."


def _splits(pattern: str, words: str) -> Iterator[tuple[str, str]]:
    return ((words[: m.start()], words[m.end() :]) for m in re.finditer(pattern, words, re.IGNORECASE))
