"""Write the declared options into the report notebook's parameters and the manual's table.

python scripts/report_options.py
"""

import re
from dataclasses import fields
from pathlib import Path

import nbformat

from voomkit.report.command import described
from voomkit.report.settings import DECLARED, SECTIONS
from voomkit.report.settings.config import KEYS

ROOT = Path(__file__).parents[1]
NOTEBOOK, MANUAL = ROOT / "notebooks/report.ipynb", ROOT / "docs/report.md"


def parameters() -> str:
    lines = ["# None takes the default. `voomkit report --help` describes each key."]
    lines += [f"{name} = None" for name in KEYS if name not in DECLARED]
    lines.append(
        "follow = None  # of several analyses, the name of the one to step through; otherwise the first"
    )
    for title, section in SECTIONS.items():
        lines += ["", f"# {title.capitalize()}", *(f"{key.name} = None" for key in fields(section))]
    return "\n".join(lines)


def table() -> str:
    rows = ["| Option | Value | Meaning |", "|---|---|---|"]
    for title, section in SECTIONS.items():
        rows.append(f"| **{title.capitalize()}** | | |")
        for key in fields(section):
            meaning = re.sub(r'"([^"]*)"', r"`\1`", described(key))
            rows.append(f"| `{key.name}` | {key.metadata['metavar']} | {meaning} |")
    return "\n".join(rows) + "\n"


def main() -> None:
    notebook = nbformat.read(NOTEBOOK, 4)
    next(cell for cell in notebook.cells if cell.id == "parameters").source = parameters()
    nbformat.write(notebook, NOTEBOOK)
    manual = re.sub(r"\| Option \|.*\n(\|.*\n)*", lambda _: table(), MANUAL.read_text(encoding="utf-8"))
    MANUAL.write_text(manual, encoding="utf-8")


if __name__ == "__main__":
    main()
