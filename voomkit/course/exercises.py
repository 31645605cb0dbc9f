"""Questions for a student: a number checked without showing the right one, and a choice with feedback."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from numbers import Integral
from textwrap import shorten
from typing import Any
from zlib import crc32

import numpy as np
from IPython.display import display

CORRECT, WRONG = "Correct.", "Not yet."
UNANSWERED = "Replace the ... with your answer and run this cell again."
_CHECKS = ("check", "course.check")


@dataclass(frozen=True, repr=False)
class Answer:
    """The right `value`, a `hint`, and what to say to each likely mistake.

    An integer must be matched exactly. Any other number may be rounded to two significant digits, or be
    within the relative `tolerance`, so long as it is not nearer to one of the mistakes.
    """

    value: float
    hint: str
    mistakes: Mapping[Any, str] = field(default_factory=dict)
    tolerance: float = 0.01

    def replies(self) -> list[tuple[float, float, str]]:
        """A list of (lowest, highest, reply). A number gets the first reply whose range holds it."""
        exact = isinstance(self.value, Integral)
        right = float(self.value)
        replies = {right: CORRECT} | {
            float(mistake): f"{WRONG} {remark}"
            for mistake, remark in self.mistakes.items()
            if np.isfinite(mistake) and not np.isclose(mistake, right, rtol=1e-9, atol=0)
        }

        def near(value: float) -> tuple[float, float]:
            """The range that counts as this value, which stops halfway to any other."""
            margin = 0 if exact else self.tolerance * abs(value) or 1e-12
            low = max([value - margin, *((value + other) / 2 for other in replies if other < value)])
            return low, min([value + margin, *((value + other) / 2 for other in replies if other > value)])

        rounded = right if exact else float(f"{right:.2g}")
        ranges = [(*near(value), reply) for value, reply in replies.items()]
        return [(rounded, rounded, replies.get(rounded, CORRECT)), *ranges]

    def __repr__(self) -> str:
        return "An answer: pass it to check(), after your own."


def check(given: Any, answer: Answer) -> None:
    """Say whether `given` is right, and if it is not, give a hint."""
    print(_verdict(given, answer))


def _verdict(given: Any, answer: Answer) -> str:
    if given is ... or given is None:
        return UNANSWERED
    if isinstance(given, Exception):
        return f"{WRONG} {_cause(given)} Hint: {answer.hint}"
    if isinstance(given, tuple) and len(given) > 1 and all(type(part) is int for part in given):
        return f"{WRONG} Python reads a comma as separating two numbers: write 1234 or 0.5, with no comma."
    values = np.asarray(given, dtype=object)
    number = values.item() if values.size == 1 else None
    if isinstance(number, bool) or not isinstance(number, int | float | np.number):
        kind = "text in quotes" if isinstance(given, str) else f"this {type(given).__name__}"
        return f"{WRONG} The answer is a single number, not {kind}. Hint: {answer.hint}"
    replies = (reply for low, high, reply in answer.replies() if low <= float(number) <= high)
    return next(replies, f"{WRONG} Hint: {answer.hint}")


def _cause(error: Exception) -> str:
    """Why a student's line failed, in place of a traceback."""
    message = shorten(str(error), 300)
    if isinstance(error, NameError):
        return f"Python does not know the name {error.name!r}. Put text in quotes, and run the cells above first."
    if isinstance(error, TypeError) and re.search(r"for \^|xor", message):
        return "Python writes a power with **, as in 2 ** 3, and not with ^."
    return (
        "Python could not use your answer. It may be the wrong kind of thing, such as one number where a "
        f'column is needed. The error was: "{message}".'
    )


class Scaffolds(ast.NodeTransformer):
    """Let `check` reply to an exercise that cannot run to its end.

    A cell that still has a `...` runs only as far as that. In any other, an error is passed to `check`.
    """

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        checks = {n: call for n, statement in enumerate(cell.body) if (call := _check_in(statement))}
        if not checks:
            return cell
        last = max(checks)
        blank = next((n for n, statement in enumerate(cell.body) if blanks_in(statement)), last + 1)
        if blank <= last:
            remaining = [call for n, call in checks.items() if n >= blank]
            cell.body[blank:] = [_checking(call, ast.Constant(...)) for call in remaining]
        else:
            reply = _checking(checks[last], ast.Name("_error", ast.Load()))
            handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), "_error", [reply])
            cell.body[: last + 1] = [ast.Try(cell.body[: last + 1], [handler], [], [])]
        return cell


def _check_in(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(function, [_, _]) as call) if ast.unparse(function) in _CHECKS:
            return call
    return None


def blanks_in(code: ast.AST) -> list[ast.Constant]:
    return [node for node in ast.walk(code) if isinstance(node, ast.Constant) and node.value is ...]


def _checking(call: ast.Call, given: ast.expr) -> ast.Expr:
    """The same call of `check`, with `given` in place of the student's answer."""
    return ast.Expr(ast.Call(call.func, [given, call.args[1]], []))


def quiz(question: str, right: tuple[str, str], wrong: Mapping[str, str]) -> None:
    """Show a question whose choices unfold to give feedback. It needs no kernel and no script.

    `right` is (choice, why it is right), and `wrong` maps each other choice to why it is not. The choices
    are shown in a fixed, shuffled order. They are plain text with `code`; the rest is Markdown.
    """
    feedback = {choice: f"**Not quite.** {why}" for choice, why in wrong.items()}
    feedback[right[0]] = f"**{CORRECT}** {right[1]}"
    choices = sorted(feedback, key=lambda choice: crc32((question + choice).encode()))
    folds = [
        f"<details><summary>{_with_code(choice)}</summary>\n\n> {feedback[choice]}\n\n</details>"
        for choice in choices
    ]
    text = "\n".join([f"Quiz: {question}", *(f"- {choice}" for choice in choices)])
    display({"text/markdown": "\n\n".join([f"**Quiz.** {question}", *folds]), "text/plain": text}, raw=True)


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text, quote=False))
