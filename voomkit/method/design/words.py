"""Comparisons in words, translated into a formula, contrasts and a block.

comparison = effect [("in" | "differs by") where]
effect     = [COLUMN ":"] (LEVEL | "all") "vs" LEVEL  |  COLUMN [":" ("slope" | "groups")]
where      = [COLUMN ":"] LEVEL ["vs" LEVEL]  |  "each" COLUMN  |  COLUMN

A name may itself hold "vs", "in" or a colon, so every way to split the words is tried against the sample sheet.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, suggestion
from voomkit.method.design.design import model_matrix
from voomkit.method.design.formula import in_formula
from voomkit.method.design.full_model import Confounded
from voomkit.method.design.sheet import MOST_NUMBERED_LEVELS, control_first, indicators, name_suggests
from voomkit.method.design.variables import amounts_in, column, could_be_labels, levels_in, matching, quantity

Words: TypeAlias = str | Sequence[str] | None

MAX_COMPARISON_LENGTH = 500
_LEAST_PAIRED = 0.8  # pairing discards the differences between subjects; a block uses them

_VS = r"[\s_]+(?:vs?\.?|versus)[\s_]+"
_IN = r",?\s+(?:in|within|for|at)\s+"
_DIFFERS = r",?\s+differs?\s+(?:by|between|with|across)\s+"


@dataclass(frozen=True)
class Translation:
    """What the words mean. `contrasts` maps each name to a contrast, or to a list of them for an F-test.

    `adjust` and `subject` are as the user gave them, for advice that adds to them.
    """

    formula: str
    contrasts: dict[str, str | list[str]]
    block: str | None = None
    adjust: tuple[str, ...] = field(default=(), repr=False)
    subject: str | None = field(default=None, repr=False)


def translate(
    samples: pd.DataFrame, compare: Words, adjust: Words = (), subject: str | None = None
) -> Translation:
    """The formula, contrasts and block for comparisons such as "drug vs vehicle in each genotype".

    adjust: sample columns whose effects are allowed for, such as a batch or age.
    subject: the column that says which samples come from one person, animal or culture.

    >>> translate(vk.datasets.airway().samples, "trt vs untrt", subject="cell")
    Translation(formula='~ cell + dex', contrasts={'trt vs untrt': 'dex[trt] - dex[untrt]'}, block=None)
    """
    sheet = _Sheet(samples)
    tests = [test for words in _several("compare", compare) for test in sheet.read(words)]
    if not tests:
        raise InputError(f"Say what to compare. {sheet.choices()}")
    compared = _compared_terms(sheet, tests)
    used = {name for test in tests for name in test.columns}
    subject = sheet.column(subject, "subject") if subject else None
    adjust = _several("adjust", adjust)
    adjusted = dict(term for words in adjust for term in sheet.adjustments(words))
    if subject in used:
        raise InputError(f"Column {subject!r} is compared, so it cannot also name the subjects.")
    terms = [term for name, term in adjusted.items() if name not in {*used, subject}] + compared
    contrasts = {test.name: test.contrast for test in tests}
    unpaired = Translation("~ " + " + ".join(terms), contrasts, None, tuple(adjust), subject)
    if rivals := _confounders(unpaired, samples):
        raise _confounding(samples, rivals, sorted(used), subject)
    if subject is None or column(samples, subject).is_unique:
        return unpaired
    paired = replace(unpaired, formula="~ " + " + ".join([sheet.factor(subject), *terms]))
    is_within = all(_within_subjects(samples, test, subject) >= _LEAST_PAIRED for test in tests)
    if is_within and not _confounders(paired, samples):
        return paired
    return replace(unpaired, block=subject)


@dataclass(frozen=True)
class _Test:
    """One contrast. `columns` are the compared column and, if there is one, the column that it is split by."""

    name: str
    columns: tuple[str, ...]
    contrast: str | list[str]
    levels: tuple[str, ...] = ()  # of the compared column; none for a slope
    is_interaction: bool = False


class _Sheet:
    """The sample sheet's columns and levels, looked up by the names that users type."""

    def __init__(self, samples: pd.DataFrame) -> None:
        if samples.columns.empty:
            raise InputError("A comparison names the groups of a sample sheet, and there is none; give one.")
        self.samples = samples
        self.values = {str(name): levels_in(values) for name, values in samples.items()}
        self.levels = {name: control_first(values) for name, values in self.values.items()}

    def read(self, words: str) -> list[_Test]:
        if len(words) > MAX_COMPARISON_LENGTH:
            raise InputError(
                f"A comparison has {len(words):,} characters; the limit is {MAX_COMPARISON_LENGTH}."
            )
        readings = dict(self._readings(words))
        if len(readings) > 1:
            choices = " or ".join(option("compare", spelt) for spelt in readings)
            raise InputError(f"The comparison {words!r} fits more than one column; give {choices}.")
        if not readings:
            raise InputError(
                f"Cannot read the comparison {words!r}{self._unknown(words)}. {self.choices(words)}"
            )
        return readings.popitem()[1]

    def _readings(self, words: str) -> Iterator[tuple[str, list[_Test]]]:
        """Each meaning that the words could have, with a spelling that has no other."""
        yield from self._effects(words)
        for joint in (_IN, _DIFFERS):
            for before, where in _splits(joint, words):
                for spelt, tests in self._effects(before, after=words[len(before) :]):
                    for place, split in self._places(where, tests, differs=joint == _DIFFERS):
                        yield f"{spelt} {place}", split

    def _effects(self, words: str, after: str = "") -> Iterator[tuple[str, list[_Test]]]:
        for name, rest in self._with_column(words):
            for left, right in _splits(_VS, rest):
                for base in matching(right, self.levels[name])[:1]:
                    if others := self._others(name, left, base):
                        is_all = others != matching(left, self.levels[name])
                        names = [f"{level} vs {base}{after}" if is_all else words + after for level in others]
                        tests = [
                            _Test(label, (name,), f"{name}[{level}] - {name}[{base}]", (level, base))
                            for label, level in zip(names, others)
                        ]
                        yield f"{name}: {'all' if is_all else others[0]} vs {base}", tests
        for name, kind in self._with_kind(words):
            kind = kind or self._kind_to_compare(name, after)
            contrast, levels = (f"I({name})", []) if kind == "slope" else (name, self.levels[name])
            if len(levels) == 2:
                raise InputError(f"Say which way to compare {name!r}: {self._both_ways(name, after)}.")
            yield f"{name}: {kind}", [_Test(words + after, (name,), contrast, tuple(levels))]

    def _others(self, name: str, typed: str, base: str) -> list[str]:
        """The levels to set against the base: one, or all of them."""
        others = [level for level in self.levels[name] if level != base]
        found = matching(typed, others)[:1]
        if typed.casefold() not in ("all", "each") or typed in others:
            return found
        if found and len(others) > 1:
            choices = (option("compare", f"{word} vs {base}") for word in (found[0], "each"))
            raise InputError(
                f"{found[0]!r} is a level of {name!r}. Give {' for that level, or '.join(choices)} for them all."
            )
        return others

    def _places(self, words: str, tests: list[_Test], differs: bool) -> Iterator[tuple[str, list[_Test]]]:
        """The tests within a level of another column, within each, or as a difference between its levels."""
        compared = tests[0].columns[0]
        others = [name for name in self.levels if name != compared]
        for name in matching(re.sub(r"(?i)^(each|every)\s+", "", words), others):
            split = [new for test in tests for new in self._by_every_level(test, name, words, differs)]
            yield f"{'differs by' if differs else 'in each'} {name}", split
        for name, rest in self._with_column(words):
            levels = self.levels[name] if name != compared else []
            for level in [] if differs else matching(rest, levels)[:1]:
                yield f"in {name}: {level}", [_split(test, test.name, name, [level]) for test in tests]
            for sides in _splits(_VS + (r"|\s+and\s+" if differs else ""), rest):
                pair = [level for side in sides for level in matching(side, levels)[:1]]
                if len(set(pair)) == 2:
                    yield f"in {name}: {' vs '.join(pair)}", [_split(t, t.name, name, pair) for t in tests]

    def _by_every_level(self, test: _Test, name: str, words: str, differs: bool) -> list[_Test]:
        values = self.values[test.columns[0]]
        values = values[values.isin(test.levels)] if test.levels else values
        found = values.groupby(self.values[name]).nunique()
        levels = [level for level in self.levels[name] if found.get(level, 0) >= max(len(test.levels), 2)]
        if len(levels) < 1 + differs:
            raise InputError(
                f"Cannot test {test.name!r}: {'only one' if levels else 'no'} level of {name!r} has samples on "
                f"every side of the comparison. Check the columns {listing([*test.columns, name])}."
            )
        if not differs:
            return [_split(test, test.name.removesuffix(words) + level, name, [level]) for level in levels]
        parts = [
            _split(test, f"{test.name}: {level} vs {levels[0]}", name, [level, levels[0]])
            for level in levels[1:]
        ]
        if len(parts) == 1:
            return parts
        return [replace(parts[0], name=test.name, contrast=[str(part.contrast) for part in parts])]

    def _with_column(self, words: str) -> Iterator[tuple[str, str]]:
        """The column named before a colon with the words after it, and every column with all the words."""
        for typed, rest in _splits(r"\s*[:=]\s*", words):
            yield from ((name, rest) for name in matching(typed, self.levels))
        yield from ((name, words) for name in self.levels)

    def _with_kind(self, words: str) -> list[tuple[str, str]]:
        """The column that the words name, with "slope" or "groups" if they say which it is."""
        typed, kind = next(_splits(r"\s*:\s*(?=(?:slope|groups)$)", words), (words, ""))
        return [(name, kind.lower()) for name in matching(typed, self.levels)]

    def _numbers(self, name: str) -> np.ndarray | None:
        numbers = amounts_in(column(self.samples, name))
        is_labels = numbers.isna().any() or isinstance(self.samples[name].dtype, pd.CategoricalDtype)
        return None if is_labels else numbers.to_numpy()

    def _kind_to_compare(self, name: str, after: str) -> str:
        numbers = self._numbers(name)
        if numbers is None or len(self.levels[name]) == 2:
            return "groups"
        is_numbering = could_be_labels(numbers) and (np.diff(np.unique(numbers)) == 1).all()
        if is_numbering and name_suggests(name) not in ("quantity", "time"):
            raise self._slope_or_groups("compare", name, after)
        return "slope"

    def adjustments(self, words: str) -> list[tuple[str, str]]:
        """Each column that the words name, with its term. A term such as log(dose) is taken as it is."""
        for name, kind in self._with_kind(words)[:1]:
            kind = kind or self._kind_to_adjust(name)
            text = in_formula(name, self.samples)
            return [(name, {"slope": f"I({text})", "groups": self.factor(name)}.get(kind, text))]
        if len(parts := re.split(r"\s*[,+]\s*(?![^(]*\))", words)) > 1:
            return [term for part in parts if part for term in self.adjustments(part)]
        return (
            [(words, words)]
            if re.search(r"\w[(:*]|\s[:*]|`", words)
            else self.adjustments(self.column(words, "adjust"))
        )

    def _kind_to_adjust(self, name: str) -> str:
        """Groups are the safe reading of a few repeated numbers, as they can also fit any slope."""
        numbers, role = self._numbers(name), name_suggests(name)
        if numbers is None:
            return "text"
        if role in ("batch", "subject") and len(set(numbers)) < len(numbers) and (numbers % 1 == 0).all():
            return "groups"
        if role == "quantity" or not could_be_labels(numbers):
            return "slope"
        if len(self.levels[name]) > MOST_NUMBERED_LEVELS:
            raise self._slope_or_groups("adjust", name)
        return "groups"

    def _slope_or_groups(self, key: str, name: str, after: str = "") -> InputError:
        return InputError(
            f"Column {name!r} holds repeated whole numbers ({listing(self.levels[name], 4)}), which could be labels "
            f"or amounts. Give {option(key, f'{name}: groups{after}')} if they are labels, or "
            f"{option(key, f'{name}: slope{after}')} if they are amounts."
        )

    def column(self, typed: str, key: str) -> str:
        if len(found := matching(str(typed), self.levels)) == 1:
            return found[0]
        raise InputError(
            f"In {option(key, typed)}, {typed!r} is not a column of the sample sheet{suggestion(typed, self.levels)}; "
            f"use one of {listing(self.levels, 30)}."
        )

    def factor(self, name: str) -> str:
        """The column as a factor in a formula. Only one that holds numbers needs C()."""
        text = in_formula(name, self.samples)
        return f"C({text})" if any(re.match(r"[-+.]?\d", level) for level in self.levels[name]) else text

    def _both_ways(self, name: str, after: str = "") -> str:
        base, level = self.levels[name][:2]
        return " or ".join(
            option("compare", f"{name}: {a} vs {b}{after}") for a, b in [(level, base), (base, level)]
        )

    def _unknown(self, words: str) -> str:
        known = [*self.levels, *(level for levels in self.levels.values() for level in levels)]
        for part in re.split(rf"(?i){_VS}|(?:{_IN}|{_DIFFERS})(?:each\s+)?|\s*:\s*", words):
            if not matching(part, [*known, "all", "slope", "groups"]):
                return f": {part!r} is not a level or a column of the sample sheet{suggestion(part, known)}"
        return ": it must name two different levels of one column, as A vs B"

    def choices(self, words: str = "") -> str:
        """The groups that could be compared, starting with the column that the words mention most."""
        grouped = [name for name, levels in self.levels.items() if 1 < len(levels) < len(self.values[name])]
        if not grouped:
            return f"No column of the sample sheet ({listing(self.levels)}) puts the samples into groups."
        typed = words.casefold()
        grouped.sort(
            key=lambda name: -sum(len(w) for w in [name, *self.levels[name]] if w.casefold() in typed)
        )
        columns = "; ".join(f"{name!r} has {listing(self.levels[name])}" for name in grouped[:3])
        return f"Column {columns}. For example, give {self._both_ways(grouped[0])}."


def _several(key: str, words: Words) -> list[str]:
    several = [] if words is None else list(words) if isinstance(words, list | tuple) else [words]
    if not all(isinstance(each, str) for each in several):
        raise InputError(f"{key} takes text, or a list of texts, not {words!r}.")
    return [str(each).strip() for each in several if str(each).strip()]


def _splits(pattern: str, words: str) -> Iterator[tuple[str, str]]:
    return ((words[: m.start()], words[m.end() :]) for m in re.finditer(pattern, words, re.IGNORECASE))


def _split(test: _Test, label: str, name: str, levels: list[str]) -> _Test:
    """The test within one level of another column, or its difference between two levels."""
    compared = test.columns[0]
    sides = (
        [f"{compared}[{level}]" for level in test.levels] if len(test.levels) == 2 else [str(test.contrast)]
    )
    within = [" - ".join(f"{name}[{level}]:{side}" for side in sides) for level in levels]
    contrast = (
        within[0] if len(within) == 1 else " - ".join(f"({w})" if len(sides) > 1 else w for w in within)
    )
    return _Test(label, (compared, name), contrast, test.levels, is_interaction=len(levels) > 1)


def _compared_terms(sheet: _Sheet, tests: list[_Test]) -> list[str]:
    """A term for each compared column, crossed with any column that it is split by."""
    slopes = {test.columns[0] for test in tests if not test.levels}
    factors = {name for test in tests for name in test.columns[not test.levels :]}
    if both := slopes & factors:
        raise InputError(
            f"Column {listing(both)} is compared both as a slope and as groups; run two analyses."
        )
    crossings = {frozenset(test.columns): test.columns[::-1] for test in tests}
    return [
        " * ".join(
            f"I({in_formula(name, sheet.samples)})" if name in slopes else sheet.factor(name)
            for name in names
        )
        for key, names in crossings.items()
        if not any(key < other for other in crossings)
    ]


def _confounders(translation: Translation, samples: pd.DataFrame) -> list[str]:
    """The columns, if any, from whose effects a contrast cannot be told apart."""
    try:
        model_matrix(translation.formula, samples).contrasts(translation.contrasts)
    except Confounded as error:
        if not error.rivals:
            raise
        return [name for variable in error.rivals for name in variable.columns]
    return []


def _confounding(
    samples: pd.DataFrame, rivals: list[str], used: list[str], subject: str | None
) -> InputError:
    compared = [name for name in used if name not in rivals]
    remedy = f"Leave {listing(rivals)} out, and bear in mind that any difference found may be due to it"
    if not subject and len(rivals) == 1 and samples[rivals[0]].nunique() > 2:
        remedy += f". If it names subjects that were sampled repeatedly, give {option('subject', rivals[0])} instead"
    return InputError(
        f"The comparison of {listing(compared)} is confounded with {listing(rivals)}, so their effects cannot be "
        f"told apart. {remedy}."
    )


def _within_subjects(samples: pd.DataFrame, test: _Test, subject: str) -> float:
    """The fraction of the compared column's variance that lies within subjects: 1 if all are paired.

    For an interaction, it is that of whichever of the two columns has more.
    """
    if test.levels:
        samples = samples[levels_in(samples[test.columns[0]]).isin(test.levels)]
    fractions = []
    for name in test.columns[: 1 + test.is_interaction]:
        is_slope = name == test.columns[0] and not test.levels
        x = pd.DataFrame(quantity(samples[name]) if is_slope else indicators(samples[name]), dtype=float)
        within = x - x.groupby(samples[subject].to_numpy()).transform("mean")
        fractions.append(within.var().sum() / x.var().sum())
    return max(fractions)
