"""Notebooks as web pages. The text needs no script; sliders, answers and slides have one each."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

import jinja2
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from voomkit.course.exercises import UNANSWERED
from voomkit.course.handouts.prose import prose, python
from voomkit.course.handouts.source import LIVE, has_tag
from voomkit.course.solutions import as_html
from voomkit.explore.base import STILL
from voomkit.explore.live_chart import PAINTER
from voomkit.report.page.inline import content_policy, vega_script

_ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True)
class _Entry:
    file: str
    title: str
    question: str
    time: str
    still: int


def pages(lessons: dict[str, NotebookNode], folder: Path) -> Iterator[tuple[str, str]]:
    """The name and HTML of an index, and of a page for each lesson. `folder` holds the prose's images."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True)
    colours = HtmlFormatter().get_style_defs(".highlight")
    template = environment.get_template("page.html", globals={"colours": colours, "policy": content_policy})
    entries = [_entry(name, lesson) for name, lesson in lessons.items()]
    files = {quote(name): quote(entry.file) for name, entry in zip(lessons, entries)}
    yield "index.html", template.render(title="Differential expression with limma-voom", entries=entries)
    for before, entry, after, lesson in zip(
        [None, *entries], entries, [*entries[1:], None], lessons.values()
    ):
        films: list[str] = []
        slides = [
            _linked("\n".join(_cell(c, folder, films) for c in cells), files) for cells in _slides(lesson)
        ]
        scripts = [_script(_ASSETS / "answers.js", _ASSETS / "slides.js")]
        if films:
            scripts += [vega_script(), _script(PAINTER, _ASSETS / "live.js")]
        around = {"before": before, "after": after}
        yield (
            entry.file,
            template.render(title=entry.title, slides=slides, scripts=scripts, films=films, **around),
        )


def still_sliders(lesson: NotebookNode) -> int:
    """How many of a lesson's explorers have no frames."""
    data = [output.get("data", {}) for cell in lesson.cells for output in cell.get("outputs", [])]
    return sum(map(_is_explorer, data)) - sum("film" in each.get(LIVE, {}) for each in data)


def _is_explorer(data: dict) -> bool:
    return STILL in data.get("text/plain", "")


def _script(*paths: Path) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _entry(name: str, lesson: NotebookNode) -> _Entry:
    opening = lesson.cells[0].source if lesson.cells else ""

    def find(pattern: str) -> str:
        found = re.search(pattern, opening, re.MULTILINE)
        return found[1] if found else ""

    stem = Path(name).stem
    title, question, time = find(r"^# (.+)") or stem, find(r"\*\*([^*]+\?)\*\*"), find(r"(\d+ minutes)")
    return _Entry(f"{stem}.html", title, question, time, still_sliders(lesson))


def _linked(html: str, files: dict[str, str]) -> str:
    """A link to a notebook leads to its page, and one to a notebook that has no page becomes plain text."""

    def relink(link: re.Match) -> str:
        return f'<a href="{files[link[1]]}{link[2]}"' if link[1] in files else "<a"

    return re.sub(r'<a href="(?:\./)?([^":]+\.ipynb)([^"]*)"', relink, html)


def _slides(lesson: NotebookNode) -> list[list[NotebookNode]]:
    slides: list[list[NotebookNode]] = []
    for cell in lesson.cells:
        if not slides or _slide_type(cell) in ("slide", "subslide"):
            slides.append([])
        slides[-1].append(cell)
    return slides


def _slide_type(cell: NotebookNode) -> str:
    heading = cell.cell_type == "markdown" and cell.source.startswith("#")
    return cell.metadata.get("slideshow", {}).get("slide_type", "slide" if heading else "")


def _cell(cell: NotebookNode, folder: Path, films: list[str]) -> str:
    if cell.cell_type == "markdown":
        html = f'<div class="wide">{prose(cell.source, folder, cell.get("attachments"))}</div>'
    elif cell.cell_type == "code":
        html = "" if has_tag(cell, "quiz") else python(cell.source)
        html += "".join(_outputs(cell, folder, films))
    else:
        return ""
    if has_tag(cell, "solution") and not cell.source.startswith("<details>"):
        html = f"<details><summary>Solution</summary>{html}</details>"
    classes = [tag for tag in ("exercise", "solution", "quiz") if has_tag(cell, tag)]
    classes += ["off-slide"] if _slide_type(cell) in ("skip", "notes") else []
    return f'<section class="{" ".join(classes)}">{html}</section>'


def _outputs(cell: NotebookNode, folder: Path, films: list[str]) -> Iterator[str]:
    """Frames are added to `films`, which go at the end of the page so that the text can be read first."""
    live = [output.data[LIVE] for output in cell.outputs if LIVE in output.get("data", {})]
    waiting = [each["film"] for each in live if "film" in each]
    for output in cell.outputs:
        html = _output(output, folder)
        if not _is_explorer(output.get("data", {})):
            yield f'<div class="output wide">{html}</div>' if html else ""
        elif waiting:
            yield f'<div class="explorer" data-film="film-{len(films)}">{html}</div>'
            films.append(waiting.pop(0))
        else:
            yield f'{html}<p class="note">This is a still picture. The slider moves in the notebook.</p>'
    for answer in (each["answer"] for each in live if "answer" in each):
        yield f'<form class="answer" data-answer="{escape(json.dumps(answer))}"></form>'


def _output(output: NotebookNode, folder: Path) -> str:
    if "data" not in output:
        text = output.get("text", "").replace(f"{UNANSWERED}\n", "") or "\n".join(output.get("traceback", []))
        return as_html({"text/plain": re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)})  # less a terminal's colours
    data = output.data
    rich = data.get("text/markdown") or data.get("text/latex")
    if rich and not data.keys() & {"image/png", "text/html"}:
        return prose(rich, folder)
    return as_html(data, output.metadata.get("image/png", {}).get("width", ""))
