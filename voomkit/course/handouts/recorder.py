"""Runs in a lesson's kernel during an export, and displays what a page needs in order to do without one."""

import ast
import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output

from voomkit import course
from voomkit.course.exercises import WRONG, Answer, check
from voomkit.course.handouts import cache
from voomkit.course.handouts.frames import Film
from voomkit.course.handouts.source import LIVE
from voomkit.explore.base import Explorer

_PAGE_BYTES = 8e6  # for frames; scripts and pictures add up to 2 MB
_SHARE = 0.6  # of the bytes that are left, for each explorer in turn


class Recorder:
    """Without `pictures`, charts are not drawn: the page has them already."""

    def __init__(self, pictures: bool) -> None:
        self.shell, self.pictures, self.bytes_left = get_ipython(), pictures, _PAGE_BYTES
        formatters = self.shell.display_formatter
        formatters.mimebundle_formatter.enabled = pictures
        formatters.ipython_display_formatter.for_type(Explorer, self.film)
        self.shell.events.register("post_run_cell", self.forget_failed)
        course.check = self.check
        sys.path.append("")  # as in JupyterLab, a lesson may import a module that lies beside it

    def film(self, explorer: Explorer) -> None:
        film = Film(explorer)
        modules = [(path.name, path.lstat().st_mtime) for path in sorted(Path().glob("*.py"))]
        # The first frame stands for whatever data the code has read.
        path = cache.entry(self.shell.history_manager.input_hist_raw, modules, film.packed())
        if not (packed := cache.load(path)):
            with capture_output():
                film.record(_SHARE * self.bytes_left)
            cache.store(path, packed := film.packed())
        self.bytes_left -= len(packed)
        if self.pictures:
            data, metadata = explorer.still()
            display(data, metadata=metadata, raw=True)
        display({LIVE: {"film": packed}}, raw=True)

    def check(self, given: Any, answer: Answer) -> None:
        check(given, answer)
        if given is ... or given is None:
            replies = [reply for reply in answer.replies() if math.isfinite(reply[0] + reply[1])]
            display({LIVE: {"answer": {"replies": replies, "wrong": WRONG, "hint": answer.hint}}}, raw=True)

    def forget_failed(self, result: Any) -> None:
        """Later cells must fail too, and not go on with an older value of what this one should have set."""
        if not result.success:
            with suppress(SyntaxError):
                for node in ast.walk(ast.parse(self.shell.transform_cell(result.info.raw_cell))):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        self.shell.user_ns.pop(node.id, None)
