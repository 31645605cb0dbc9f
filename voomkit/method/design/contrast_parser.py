"""The grammar of contrasts. They are parsed, never evaluated.

contrast = sum ["vs" sum]
sum      = product {("+" | "-") product}
product  = signed {("*" | "/") signed}
signed   = {"+" | "-"} (cell | number | "(" sum ")")
cell     = part {":" part}
part     = variable ["[" level "]"]
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from voomkit.errors import InputError, listing, option, suggestion
from voomkit.method.design.variables import Variable, level_spelling

MAX_CONTRAST_LENGTH = 20_000

Cell = frozenset[tuple[Variable, str | None]]  # each variable named, with its level if it has one
Sum = dict[Cell, float]

_NUMBER: Cell = frozenset()
_DIGITS = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


def parse_contrast(text: str, variables: Sequence[Variable]) -> Sum:
    """The weight of each cell that a contrast names."""
    if len(text) > MAX_CONTRAST_LENGTH:
        raise InputError(f"A contrast has {len(text):,} characters; the limit is {MAX_CONTRAST_LENGTH:,}.")
    parser = _Parser(text, variables)
    try:
        result = parser.sum()
        if parser.take(r"(?i:vs\b\.?|versus\b)"):
            result = _added(result, _scaled(parser.sum(), -1))
    except RecursionError:
        raise InputError("A contrast has too many nested brackets or signs; simplify it.") from None
    if not parser.take("$"):
        raise parser.expected("+, -, * or /")
    if _NUMBER in result:
        raise InputError(
            f"The contrast {text!r} has a number on its own; numbers can only multiply or divide levels, "
            f"as in {example(variables)}."
        )
    return result


def example(variables: Sequence[Variable]) -> str:
    """Contrasts that would run, for a message. Both directions are offered, so that the user chooses the sign."""
    if not (factors := [variable for variable in variables if variable.levels]):
        return option("contrasts", variables[-1].name) if variables else "a term of the design"
    first, second = (f"{factors[-1].name}[{level}]" for level in factors[-1].levels[:2])
    return f"{option('contrasts', f'{second} - {first}')} or {option('contrasts', f'{first} - {second}')}"


def _spellings(variable: Variable) -> list[str]:
    plain = [name for name in variable.columns if variable.label == f"I({name})"]
    return [variable.name, variable.label, *plain]


def _with_factors_named(text: str, variables: Sequence[Variable]) -> str:
    """The contrast with each bare level, such as trt or R's dextrt, written as dex[trt]."""
    meanings = defaultdict(set)
    for variable in variables:
        for level in variable.levels:
            for spelling in (level, variable.name + level):
                meanings[spelling.casefold()].add(f"{variable.name}[{level}]")
    # A bare number may be a weight, so it is left alone, and so is whatever is already in brackets.
    present = [word for word in meanings if word in text.casefold() and not re.fullmatch(_DIGITS, word)]
    bare = sorted((word for word in present if len(meanings[word]) == 1), key=len, reverse=True)
    choices = "|".join(map(re.escape, bare)) or "(?!)"
    pattern = rf"(?i)\[[^]]*\]|(?<![\w.])({choices})(?![\w.[])"
    return re.sub(pattern, lambda match: min(meanings[match[1].casefold()]) if match[1] else match[0], text)


def _is_comparison(text: str, variables: Sequence[Variable]) -> bool:
    try:
        return abs(sum(parse_contrast(text, variables).values())) < 1e-9
    except InputError:
        return False


def _pattern(name: str) -> str:
    """Match a name whatever its spacing, backticks or power sign."""
    pieces = re.findall(r"\w+|\*\*|[^\s`]", name)
    patterns = [r"(?:\*\*|\^)" if piece == "**" else re.escape(piece) for piece in pieces]
    return "`?" + r"[\s`]*".join(patterns) + r"`?(?![\w.(])"


class _Parser:
    def __init__(self, text: str, variables: Sequence[Variable]) -> None:
        self.text, self.at, self.variables = text, 0, variables
        names = [(name, variable) for variable in variables for name in _spellings(variable)]
        # Longest first, and a variable's own name before another's short form.
        names.sort(key=lambda pair: (-len(pair[0]), pair[0] != pair[1].name))
        names = [pair for pair in names if all(word in text for word in re.findall(r"\w+", pair[0]))]
        self.names = [(re.escape(f"`{name}`"), variable) for name, variable in names]
        self.names += [(_pattern(name), variable) for name, variable in names if not name.isdecimal()]

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(rf"\s*({pattern})").match(self.text, self.at):
            self.at = match.end()
        return match

    def expected(self, what: str) -> InputError:
        rest = self.text[self.at :].strip()
        return InputError(
            f"Cannot read the contrast {self.text!r}: expected {what} at {repr(rest) if rest else 'the end'}; "
            f"write it as in {example(self.variables)}."
        )

    def sign(self) -> int:
        if self.take(r"\+"):
            return 1
        return -1 if self.take("[-\N{MINUS SIGN}\N{EN DASH}]") else 0

    def sum(self) -> Sum:
        parts = [self.product()]
        while sign := self.sign():
            parts.append(_scaled(self.product(), sign))
        return _added(*parts)

    def product(self) -> Sum:
        left = self.signed()
        while operator := self.take("[*/]"):
            right = self.signed()
            if operator[1] == "*" and left.keys() == {_NUMBER}:
                left, right = right, left
            if right.keys() != {_NUMBER} or (operator[1] == "/" and not right[_NUMBER]):
                raise InputError(
                    f"In the contrast {self.text!r}, levels can be multiplied only by a number, and divided by "
                    f"one other than 0; a fold change is a difference of logs, as in "
                    f"{example(self.variables)}."
                )
            left = _scaled(left, right[_NUMBER] ** (1 if operator[1] == "*" else -1))
        return left

    def signed(self) -> Sum:
        if sign := self.sign():
            return _scaled(self.signed(), sign)
        if variable := self.variable():
            return {self.cell(variable): 1}
        if number := self.take(rf"{_DIGITS}(?!\w)"):
            return {_NUMBER: float(number[1])}
        if not self.take(r"\("):
            raise self.unknown_name()
        inner = self.sum()
        if not self.take(r"\)"):
            raise self.expected("a closing bracket")
        return inner

    def variable(self) -> Variable | None:
        return next((variable for pattern, variable in self.names if self.take(pattern)), None)

    def cell(self, variable: Variable | None) -> Cell:
        parts: dict[Variable, str | None] = {}
        while variable:
            if variable in parts:
                name = variable.name
                raise InputError(f"The contrast {self.text!r} has {name!r} on both sides of a colon.")
            parts[variable] = self.level(variable) if self.take(r"\[") else None
            if not self.take(":"):
                return frozenset(parts.items())
            variable = self.variable()
        raise self.unknown_name()

    def level(self, variable: Variable) -> str:
        if not variable.columns:
            raise self.expected("a column of the design matrix, which has no levels,")
        if not variable.levels:
            raise InputError(
                f"In the design, {variable.name!r} is a quantity and has no levels; test its slope with "
                f"{option('contrasts', variable.name)}, or make it a factor with C({variable.columns[0]})."
            )
        for quote in ("", "'", '"'):
            for level in sorted(variable.levels, key=len, reverse=True):
                if level in self.text and self.take(re.escape(quote + level + quote) + r"\s*\]"):
                    return level
        typed, closed, _ = self.text[self.at :].partition("]")
        if not closed:
            raise self.expected("a level and ]")
        if (level := level_spelling(typed)) in variable.levels:
            self.at += len(typed) + 1
            return level
        raise InputError(
            f"Unknown level {typed!r} of {variable.name!r}{suggestion(typed, variable.levels)}; "
            f"use one of {listing(variable.levels, 30)}."
        )

    def unknown_name(self) -> InputError:
        if not (name := self.take(r"`[^`]*`|[\w.]+(\([^)]*\))?")):
            return self.expected("a level, a term or a number")
        names = [variable.name for variable in self.variables]
        meant = _with_factors_named(self.text, self.variables)
        if meant != self.text and _is_comparison(meant, self.variables):
            return InputError(
                f"The contrast names {name[1]!r}, which is not in the design; a level goes in brackets after "
                f"its column, so give {option('contrasts', meant)}."
            )
        return InputError(
            f"The contrast names {name[1]!r}{suggestion(name[1], names)}, which is not in the design; "
            f"add it to the design, or use {listing(names, 30)}, as in {example(self.variables)}."
        )


def _added(*parts: Sum) -> Sum:
    total: Counter[Cell] = Counter()
    for part in parts:
        total.update(part)
    return dict(total)


def _scaled(weights: Sum, by: float) -> Sum:
    return {cell: weight * by for cell, weight in weights.items()}
