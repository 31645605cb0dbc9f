"""Notebooks as HTML, with no scripts: maths becomes MathML, and figures are embedded."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

import jinja2
from latex2mathml.converter import convert
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from voomkit.course.exercises import UNANSWERED
from voomkit.handouts.source import has_tag


@dataclass(frozen=True)
class _Entry:
    file: str
    title: str
    question: str
    time: str


def pages(lessons: dict[str, NotebookNode], folder: Path) -> dict[str, str]:
    """A page for each lesson and an index, by file name. `folder` holds any images that the prose shows."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    template = environment.get_template(
        "page.html", globals={"colours": HtmlFormatter().get_style_defs(".highlight")}
    )
    entries = [_entry(name, lesson) for name, lesson in lessons.items()]
    written = {
        "index.html": template.render(title="Differential expression with limma-voom", entries=entries)
    }
    for before, entry, after, lesson in zip(
        [None, *entries], entries, [*entries[1:], None], lessons.values()
    ):
        body = "\n".join(_cell(cell, folder) for cell in lesson.cells)
        for name, other in zip(lessons, entries):
            body = body.replace(f'href="{quote(name)}', f'href="{quote(other.file)}')
        written[entry.file] = template.render(title=entry.title, body=body, before=before, after=after)
    return written


def _entry(name: str, lesson: NotebookNode) -> _Entry:
    opening = lesson.cells[0].source if lesson.cells else ""

    def find(pattern: str) -> str:
        found = re.search(pattern, opening, re.MULTILINE)
        return found[1] if found else ""

    stem = Path(name).stem
    return _Entry(
        f"{stem}.html", find(r"^# (.+)") or stem, find(r"\*\*([^*]+\?)\*\*"), find(r"(\d+ minutes)")
    )


class _Renderer(IPythonRenderer):
    def block_html(self, html: str) -> str:
        return html  # nbconvert would close an opening <details> at once, and so unfold the solution

    def inline_html(self, html: str) -> str:
        return html

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return _mathml(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return _mathml(rf"\begin{{{name}}}{body}\end{{{name}}}", "block")


def _mathml(latex: str, display: str) -> str:
    try:
        return convert(latex, display=display)
    except Exception:  # latex2mathml's errors have no class in common
        return f'<code class="bad-maths">{escape(latex)}</code>'


def _prose(text: str, folder: Path, attachments: dict | None = None) -> str:
    renderer = _Renderer(
        escape=False, attachments=attachments, embed_images=True, path=str(folder), exclude_anchor_links=True
    )
    return MarkdownWithMath(renderer=renderer).render(text)


def _cell(cell: NotebookNode, folder: Path) -> str:
    if cell.cell_type == "markdown":
        html = _prose(cell.source, folder, cell.get("attachments"))
    elif cell.cell_type == "code":
        html = highlight(cell.source, PythonLexer(), HtmlFormatter())
        html += "".join(_output(o, folder) for o in cell.outputs if o.get("text", "").strip() != UNANSWERED)
    else:
        return ""
    if has_tag(cell, "solution") and not cell.source.startswith("<details>"):
        html = f"<details><summary>Solution</summary>{html}</details>"
    return (
        f'<section class="exercise">{html}</section>' if _in_exercise(cell) else f"<section>{html}</section>"
    )


def _in_exercise(cell: NotebookNode) -> bool:
    return has_tag(cell, "exercise") or has_tag(cell, "solution")


def _output(output: NotebookNode, folder: Path) -> str:
    data = output.get("data", {})
    text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", []))
    if "image/png" in data:
        width = escape(str(output.metadata.get("image/png", {}).get("width", "")))
        return f'<img width="{width}" alt="{escape(text)}" src="data:image/png;base64,{escape(data["image/png"])}">'
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if rich := data.get("text/markdown") or data.get("text/latex"):
        return _prose(rich, folder)
    return f'<pre class="output">{escape(strip_ansi(text))}</pre>'
