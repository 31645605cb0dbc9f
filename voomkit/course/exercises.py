"""Check a student's number without showing the right one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

CORRECT, WRONG = "Correct.", "Not yet."
UNANSWERED = "Replace the ... with your answer and run this cell again."


@dataclass(frozen=True, repr=False)
class Answer:
    """The right `value`, a `hint`, and what to say to each likely mistake.

    An integer must be matched exactly; any other number within the relative `tolerance`.
    """

    value: float
    hint: str
    mistakes: Mapping[Any, str] = field(default_factory=dict)
    tolerance: float = 0.01

    def matches(self, given: float, value: float) -> bool:
        tolerance = 0 if isinstance(self.value, Integral) else self.tolerance
        return math.isclose(given, value, rel_tol=tolerance, abs_tol=1e-12 if value == 0 else 0)

    def __repr__(self) -> str:
        return "An answer: pass it to check(), after your own."


def check(given: Any, answer: Answer) -> None:
    """Say whether `given` is right, and if it is not, give a hint."""
    print(_verdict(given, answer))


def _verdict(given: Any, answer: Answer) -> str:
    if given is ... or given is None:
        return UNANSWERED
    values = np.asarray(given, dtype=object)
    number = values.item() if values.size == 1 else None
    if isinstance(number, bool) or not isinstance(number, int | float | np.number):
        return f"{WRONG} The answer is a single number, not this {type(given).__name__}. Hint: {answer.hint}"
    number = float(number)
    if answer.matches(number, answer.value):
        return CORRECT
    remarks = (remark for mistake, remark in answer.mistakes.items() if answer.matches(number, mistake))
    return f"{WRONG} {next(remarks, f'Hint: {answer.hint}')}"
