"""JupyterLab unfolds a cell's output when it runs, and saves it so. A solution's output gets a fold of its own."""

from html import escape
from typing import Any

from IPython.display import display
from IPython.utils.capture import capture_output


class FoldedSolutions:
    """An input transformer: it runs a solution whose code is folded through the magic `%%folded`."""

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
        display(
            {"text/html": f"<details><summary>Output of the solution</summary>{html}</details>"}, raw=True
        )


def as_html(data: dict, width: object = "") -> str:
    """An output's picture, or else its HTML, or else its text."""
    text = escape(data.get("text/plain", ""))
    if png := data.get("image/png"):
        return f'<img width="{escape(str(width))}" alt="{text}" src="data:image/png;base64,{escape(png)}">'
    return data.get("text/html") or (f"<pre>{text}</pre>" if text else "")
