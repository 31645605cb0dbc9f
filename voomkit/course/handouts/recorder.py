"""Runs in a lesson's kernel during an export, and displays what a page needs to work without a kernel."""

import ast
import math
import os
import re
import site
import sys
from collections.abc import Sized
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from IPython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output

from voomkit import course
from voomkit.course.exercises import CORRECT, WRONG, Answer, blanks_in, check
from voomkit.course.handouts.frames import Film
from voomkit.course.handouts.source import LIVE, names_read
from voomkit.datasets.download import cache_folder
from voomkit.explore import base
from voomkit.explore.base import Explorer

_PAGE_BYTES = 8e6  # for frames; scripts and pictures add up to 2 MB
_FRACTION_EACH = 0.6  # each explorer in turn may take this fraction of the bytes that are left
_FEW = 12  # the most rows that a reader could work through by hand


class Recorder:
    def __init__(self) -> None:
        self.shell = get_ipython()
        self.source = ""  # the code of the cell that is running
        self.opened: set[str] = set()
        self.shell.display_formatter.ipython_display_formatter.for_type(Explorer, self.film)
        self.shell.events.register("pre_run_cell", lambda cell: setattr(self, "source", cell.raw_cell))
        self.shell.events.register("post_run_cell", self.forget_failed)
        course.check = self.check
        # No browser shows these widgets, and bundling their script takes a second.
        base._script = cache(lambda: " ")
        sys.path.append("")  # as in JupyterLab, a lesson may import a module that lies beside it

    def begin(self, pictures: bool, solutions: dict[str, str]) -> None:
        """Start a lesson. `solutions` has the code of each exercise's solution. Charts are drawn only if `pictures`."""
        self.shell.reset()
        self.pictures, self.solutions, self.bytes_left = pictures, solutions, _PAGE_BYTES
        self.shell.display_formatter.mimebundle_formatter.enabled = pictures
        if pictures:
            sys.addaudithook(self.note_file)

    def note_file(self, event: str, arguments: tuple) -> None:
        if event in ("open", "os.scandir") and isinstance(arguments[0], str | os.PathLike):
            self.opened.add(str(Path(arguments[0]).absolute()))

    def end(self) -> None:
        """Display the user's files that the lesson read, so that it is run again when one of them changes."""
        modules = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
        libraries = [sys.prefix, sys.base_prefix, site.getusersitepackages(), Path(__file__).parents[2]]
        ignored = tuple(f"{folder}{os.sep}" for folder in [*libraries, cache_folder(), "/proc", "/dev"])
        read = self.opened.union(filter(os.path.isabs, modules))
        files = [path for path in read if not path.startswith(ignored)]
        display({LIVE: {"files": files}}, raw=True)

    def film(self, explorer: Explorer) -> None:
        film = Film(explorer)
        with capture_output():
            film.record(_FRACTION_EACH * self.bytes_left)
        packed = film.packed()
        self.bytes_left -= len(packed)
        if self.pictures:
            data, metadata = explorer.still()
            display(data, metadata=metadata, raw=True)
        display({LIVE: {"film": packed}}, raw=True)

    def check(self, given: Any, answer: Answer) -> None:
        """Describe the answer box of an exercise that is not yet answered. It is empty if only code can answer."""
        check(given, answer)
        if given is ... or given is None:
            with capture_output():
                box = self.result_box(answer) or self.blank_box(answer)
            display({LIVE: {"answer": box and box | {"wrong": WRONG, "hint": answer.hint}}}, raw=True)

    def result_box(self, answer: Answer) -> dict | None:
        """Ask for the result, if what follows the blank can be worked out by hand."""
        cell = self.parsed(self.source)
        blanks = [n for n, statement in enumerate(cell.body) if blanks_in(statement)]
        *working, last = cell.body[blanks[0] :] if blanks else cell.body[-1:]
        match last:
            case ast.Expr(ast.Call(args=[result, truth])):
                is_arithmetic = not any(isinstance(node, ast.Call) for node in ast.walk(result))
                used = [*working, result] if is_arithmetic else [*working, result, truth]
                if all(self.is_small(name, used) for name in names_read(used) - {"answers"}):
                    return {"asks": ast.unparse(result), "replies": _replies(answer)}
        return None

    def is_small(self, name: str, code: list) -> bool:
        """Whether `code` takes only a few numbers from this variable, or it is a function that is not voomkit's."""
        value = self.shell.user_ns.get(name, 0)
        if isinstance(value, ModuleType | FunctionType):
            return not getattr(value, "__module__", value.__name__).startswith("voomkit")
        attributes = re.findall(rf"\b{name}\b\.?(\w*)", "\n".join(map(ast.unparse, code)))
        if all(isinstance(getattr(value, each, value), Number | str) for each in attributes):
            return True
        return isinstance(value, Sized) and len(value) <= _FEW

    def blank_box(self, answer: Answer) -> dict | None:
        """Ask for the blank itself, if a number or a string from the solution makes the exercise correct."""
        cell = self.parsed(self.source)
        if len(blanks := blanks_in(cell)) != 1:
            return None
        solution = self.parsed(self.solutions.get(self.source, ""))
        solution.body = [each for each in solution.body if not ast.unparse(each).startswith("print(")]
        given = [value for statement in cell.body[:-1] for value in _constants(statement)]
        for value in [each for each in _constants(solution) if each not in given]:
            blanks[0].value = value
            names = self.shell.user_ns | {"check": check}
            with suppress(Exception), capture_output() as printed:  # most values do not fit the blank
                exec(compile(cell, "<exercise>", "exec"), names)
            if printed.stdout.strip().endswith(CORRECT):
                box: dict = {"result": f"{answer.value:,.6g}"}
                if isinstance(value, str):
                    return box | {"text": value}
                return box | {"replies": _replies(Answer(value, ""))}
        return None

    def parsed(self, source: str) -> ast.Module:
        return ast.parse(self.shell.transform_cell(source))

    def forget_failed(self, result: Any) -> None:
        """Delete what a failed cell should have set, so that later cells do not go on with older values."""
        if result and not result.success:
            with suppress(SyntaxError):
                for node in ast.walk(self.parsed(self.source)):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        self.shell.user_ns.pop(node.id, None)


def _constants(code: ast.AST) -> list[Any]:
    values = (node.value for node in ast.walk(code) if isinstance(node, ast.Constant))
    return list(dict.fromkeys(value for value in values if type(value) in (int, float, str)))


def _replies(answer: Answer) -> list[tuple[float, float, str]]:
    return [reply for reply in answer.replies() if math.isfinite(reply[0] + reply[1])]


recorder = Recorder()
