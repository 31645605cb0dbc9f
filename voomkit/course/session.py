"""How a lesson's kernel starts, and how it shows things."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator
from html import escape
from typing import Any, TypeVar

import altair as alt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output

from voomkit.course.exercises import Scaffolds
from voomkit.errors import InputError, listing, require_choice
from voomkit.plots.files import picture

Item = TypeVar("Item")
_INJECTED = "# Parameters\n"  # how papermill heads the cell that it adds after the notebook's own


def setup() -> None:
    """Refuse unknown parameters, draw charts with no network, and print four significant digits."""
    check_parameters()
    alt.renderers.register("voomkit", lambda spec, **_: picture(spec))
    alt.renderers.enable("voomkit")
    alt.data_transformers.disable_max_rows()  # for the student's own charts
    pd.set_option("display.float_format", _rounded, "display.width", 110, "display.max_columns", 20)
    np.set_printoptions(formatter={"float_kind": _rounded}, legacy="1.25", linewidth=110)
    shell = get_ipython()
    if shell and not any(isinstance(step, Scaffolds) for step in shell.ast_transformers):
        shell.ast_transformers.append(Scaffolds())
        shell.input_transformers_cleanup.append(FoldedSolutions(shell))
        plain = shell.display_formatter.formatters["text/plain"]
        for kind in (float, np.float64):
            plain.for_type(kind, lambda number, printer, _: printer.text(_rounded(number)))


def progress(items: Collection[Item], label: str = "Working") -> Iterator[Item]:
    """Loop over `items` with a progress bar, which leaves only its label behind."""
    if not get_ipython():
        yield from items
        return
    text = {"text/plain": f"{label}: {len(items):,} steps"}
    output = display(text, raw=True, display_id=True)
    every = len(items) // 100 + 1  # Jupyter drops messages that come too fast
    try:
        for done, item in enumerate(items):
            if done % every == 0:
                bar = f'{escape(label)} <progress value="{done}" max="{len(items)}"></progress>'
                output.update(text | {"text/html": bar}, raw=True)
            yield item
    finally:
        output.update(text, raw=True)


def source(function: Callable) -> None:
    """Show the code of a function, such as `core.prior`."""
    code = inspect.getsource(function)
    display({"text/markdown": f"```python\n{code}```", "text/plain": code}, raw=True)


def _rounded(number: Any) -> str:
    return f"{number:.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"


def check_parameters() -> None:
    """Stop if papermill was given a parameter that the notebook does not have. papermill itself only warns."""
    shell = get_ipython()
    known: list[str] = []
    for cell in shell.history_manager.input_hist_raw if shell else []:
        names = re.findall(r"^(\w+)(?:: [^=\n]+)? *=", cell, re.MULTILINE)
        if cell.startswith(_INJECTED) and known:
            if own := {"counts", "samples"}.intersection(names).difference(known):
                raise InputError(
                    f"This notebook has no parameter {listing(sorted(own))}; to analyse your own data, use "
                    "template_cohort.ipynb, template_time_course.ipynb or `voomkit report`."
                )
            for name in names:
                require_choice("parameter", name, dict.fromkeys(known))
            return
        if re.search(r"^(\w+\.)*(setup|check_parameters)\(", cell, re.MULTILINE):
            return  # later cells are the reader's own
        known += [name for name in names if not name.startswith("_")]


class FoldedSolutions:
    """Fold the output of a solution whose code is folded, by running its cell with the magic `%%folded`."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.running = shell, False
        shell.register_magic_function(self.run, "cell", "folded")

    def __call__(self, lines: list[str]) -> list[str]:
        # JupyterLab sends the cell's metadata with its code.
        cell = getattr(self.shell, "parent_header", {}).get("metadata", {})
        folded = "solution" in cell.get("tags", []) and cell.get("jupyter", {}).get("source_hidden")
        return ["%%folded\n", *lines] if folded and not self.running else lines

    def run(self, _: str, code: str) -> None:
        self.running = True
        try:
            with capture_output() as captured:
                self.shell.run_cell(code)
        finally:
            self.running = False
        parts = [{"text/plain": captured.stdout + captured.stderr}, *(out.data for out in captured.outputs)]
        html = "".join(map(as_html, parts))
        folded = f"<details><summary>Output of the solution</summary>{html}</details>"
        display({"text/html": folded}, raw=True)


def as_html(data: dict, width: object = "") -> str:
    """An output's picture, or else its HTML, or else its text."""
    text = escape(data.get("text/plain", ""))
    if png := data.get("image/png"):
        return f'<img width="{escape(str(width))}" alt="{text}" src="data:image/png;base64,{escape(png)}">'
    return data.get("text/html") or (f"<pre>{text}</pre>" if text else "")
