"""Comparisons in words, translated into a formula, contrasts and a block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice, several
from voomkit.method.design.design import model_matrix
from voomkit.method.design.formula import in_formula
from voomkit.method.design.full_model import Confounded
from voomkit.method.design.sheet import MOST_NUMBERED_LEVELS, indicators, name_suggests
from voomkit.method.design.variables import column, could_be_labels, levels_in, matching, quantity
from voomkit.method.design.word_parser import Question, WordParser

Words: TypeAlias = str | Sequence[str] | None

# With less of a comparison within subjects, a block is better, as it also uses the differences between them.
_LEAST_PAIRED = 0.8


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
    parser, adjust = WordParser(samples, subject), _texts("adjust", adjust)
    questions = [question for words in _texts("compare", compare) for question in parser.parse(words)]
    if not questions:
        raise InputError(f"Say what to compare. {parser.choices()}")
    compared = {name for question in questions for name in question.columns}
    subject = _column(parser, subject, "subject") if subject else None
    if subject in compared:
        raise InputError(f"Column {subject!r} is compared, so it cannot also name the subjects.")
    adjusted = dict(term for words in adjust for term in _adjustments(parser, words))
    terms = [term for name, term in adjusted.items() if name not in {*compared, subject}]
    terms += _compared_terms(parser, questions)
    contrasts = {_distinct_name(question, questions): question.contrast for question in questions}
    unpaired = Translation("~ " + " + ".join(terms), contrasts, None, tuple(adjust), subject)
    if names := _confounders(unpaired, samples):
        remedy = f"Leave {listing(names)} out, and bear in mind that any difference found may be due to it"
        if not subject and len(names) == 1 and len(parser.levels.get(names[0], ())) > 2:
            as_subject = option("subject", names[0])
            remedy += f". If it names subjects with repeated samples, give {as_subject} instead"
        raise InputError(
            f"The comparison of {listing(sorted(compared - {*names}))} is confounded with {listing(names)}, so "
            f"their effects cannot be told apart. {remedy}."
        )
    if subject is None or column(samples, subject).is_unique:
        return unpaired
    paired = replace(unpaired, formula="~ " + " + ".join([_term(parser, subject, "groups"), *terms]))
    is_within = all(_within_subjects(samples, question, subject) >= _LEAST_PAIRED for question in questions)
    return paired if is_within and not _confounders(paired, samples) else replace(unpaired, block=subject)


def _distinct_name(question: Question, questions: list[Question]) -> str:
    """Two columns may have the same levels, such as yes and no. The name then says which is meant."""
    is_shared = any(other.name == question.name and other.columns != question.columns for other in questions)
    return f"{question.name} ({', '.join(question.columns)})" if is_shared else question.name


def _texts(key: str, words: Words) -> list[str]:
    texts = [] if words is None else several(words)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key} takes text, or a list of texts, not {words!r}.")
    return [text.strip() for text in texts if text.strip()]


def _column(parser: WordParser, typed: str, key: str) -> str:
    name = next(iter(matching(str(typed), parser.levels)), typed)
    require_choice(f"{key} column", name, parser.levels)
    return name


def _term(parser: WordParser, name: str, kind: str) -> str:
    """A column as a formula writes it. Groups need C() only if they look like numbers."""
    text = in_formula(name, parser.samples)
    is_numbered = any(re.match(r"[-+.]?\d", level) for level in parser.levels[name])
    if kind == "groups" and is_numbered:
        return f"C({text})"
    return f"I({text})" if kind == "slope" else text


def _adjustments(parser: WordParser, words: str) -> list[tuple[str, str]]:
    """Each column that the words name, with its term. A term such as log(dose) is taken as it is."""
    if named := parser.with_kind(words):
        name, kind = named[0]
        return [(name, _term(parser, name, kind or _kind_to_adjust(parser, name)))]
    if len(parts := re.split(r"\s*[,+]\s*(?![^(]*\))", words)) > 1:
        return [term for part in parts if part for term in _adjustments(parser, part)]
    is_term = re.search(r"\w\(|[:*`]", words)
    return [(words, words)] if is_term else _adjustments(parser, _column(parser, words, "adjust"))


def _kind_to_adjust(parser: WordParser, name: str) -> str:
    """Groups are the safe reading of a few repeated numbers, as they can also fit any slope."""
    numbers, role = parser.numbers(name), name_suggests(name)
    if numbers is None:
        return "text"
    if role in ("batch", "subject") and len(set(numbers)) < len(numbers) and (numbers % 1 == 0).all():
        return "groups"
    if role == "quantity" or not could_be_labels(numbers):
        return "slope"
    if len(parser.levels[name]) > MOST_NUMBERED_LEVELS:
        raise parser.slope_or_groups("adjust", name)
    return "groups"


def _compared_terms(parser: WordParser, questions: list[Question]) -> list[str]:
    """A term for each compared column, crossed with any column that it is split by."""
    kinds: dict[str, str] = {}
    for question in questions:
        for name, kind in zip(question.columns, ["groups" if question.levels else "slope", "groups"]):
            if kinds.setdefault(name, kind) != kind:
                raise InputError(f"{name!r} is compared both as a slope and as groups; run two analyses.")
    crossings = {frozenset(question.columns): question.columns[::-1] for question in questions}
    widest = [names for key, names in crossings.items() if not any(key < other for other in crossings)]
    return [" * ".join(_term(parser, name, kinds[name]) for name in names) for names in widest]


def _confounders(translation: Translation, samples: pd.DataFrame) -> list[str]:
    """The columns, if any, from whose effects a contrast cannot be told apart."""
    try:
        model_matrix(translation.formula, samples).contrasts(translation.contrasts)
    except Confounded as error:
        if not error.confounders:
            raise
        return [name for variable in error.confounders for name in variable.columns]
    return []


def _within_subjects(samples: pd.DataFrame, question: Question, subject: str) -> float:
    """The fraction of the compared column's variance that lies within subjects: 1 if all are paired.

    For an interaction, it is that of whichever of the two columns has more.
    """
    if question.levels:
        samples = samples[levels_in(samples[question.columns[0]]).isin(question.levels)]
    fractions = []
    for name in question.columns if question.is_interaction else question.columns[:1]:
        is_slope = name == question.columns[0] and not question.levels
        x = pd.DataFrame(quantity(samples[name]) if is_slope else indicators(samples[name]), dtype=float)
        within = x - x.groupby(samples[subject].to_numpy()).transform("mean")
        fractions.append(within.var().sum() / x.var().sum())
    return max(fractions)
