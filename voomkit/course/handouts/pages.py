"""Notebooks as web pages. The text can be read without JavaScript, which runs the sliders, answers and slides."""

import json
import re
from collections.abc import Iterator
from functools import cache
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
import vl_convert
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from voomkit.course.exercises import UNANSWERED
from voomkit.course.handouts.prose import prose, python
from voomkit.course.handouts.source import LIVE, has_tag
from voomkit.course.solutions import as_html
from voomkit.explore.base import STILL
from voomkit.explore.live_chart import PAINTER
from voomkit.report.templates import content_policy

_ASSETS = Path(__file__).with_name("assets")
_STILL_NOTE = '<p class="note">This is a still picture. The slider moves in the notebook.</p>'
_NOTEBOOK_NOTE = (
    '<p class="note">This exercise needs the notebook, because only running the code gives its answer.</p>'
)


def pages(lessons: dict[str, NotebookNode], folder: Path, earlier: dict[str, str]) -> dict[str, str]:
    """Each lesson's HTML, by file name. `folder` holds their images, and they link to the `earlier` pages too."""
    by_file = {f"{Path(name).stem}.html": lesson for name, lesson in lessons.items()}
    titles = {file: _about(html)["title"] for file, html in earlier.items()}
    for file, lesson in by_file.items():
        titles[file] = (
            _find(r"(?m)^# (.+)", lesson.cells[0].source if lesson.cells else "") or Path(file).stem
        )
    files = sorted(titles)
    written = {}
    for file, lesson in by_file.items():
        films: list[str] = []
        slides = ["\n".join(_cell(cell, folder, films) for cell in cells) for cells in _slides(lesson)]
        scripts = [_script(_ASSETS / "answers.js", _ASSETS / "slides.js")]
        scripts += [_vega(), _script(PAINTER, _ASSETS / "live.js")] if films else []
        written[file] = _template().render(
            title=titles[file],
            titles=titles,
            before=max((other for other in files if other < file), default=None),
            after=min((other for other in files if other > file), default=None),
            slides=[_linked(slide, files) for slide in slides],
            scripts=scripts,
            films=films,
        )
    return written


def index(lessons: dict[str, str]) -> str:
    """The page that lists the lessons, from their HTML by file name."""
    entries = {file: _about(lessons[file]) for file in sorted(lessons)}
    return _template().render(title="Differential expression with limma-voom", entries=entries)


def _about(html: str) -> dict[str, Any]:
    opening = _find(r"(?s)<main>(.*?)</section>", html)
    return {
        "title": unescape(_find(r"<title>(.*)</title>", html)),
        "question": unescape(
            re.sub(r"<[^>]*>", "", _find(r"<strong>((?:(?!</strong>).)*\?)</strong>", opening))
        ),
        "time": _find(r"(\d+ minutes)", opening),
        "still": html.count(_STILL_NOTE),
    }


def _find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True)
    colours = HtmlFormatter().get_style_defs(".highlight")
    return environment.get_template("page.html", globals={"colours": colours, "policy": content_policy})


@cache
def _vega() -> str:
    # Given a snippet, vl-convert does not start its JavaScript engine, which `ulimit -v` would kill.
    return vl_convert.javascript_bundle("Object.assign(window, {vegaEmbed, vega, vegaLite})")


def still_sliders(lesson: NotebookNode) -> int:
    """How many of a lesson's explorers have no frames."""
    data = [output.get("data", {}) for cell in lesson.cells for output in cell.get("outputs", [])]
    return sum(map(_is_explorer, data)) - sum("film" in each.get(LIVE, {}) for each in data)


def _is_explorer(data: dict) -> bool:
    return STILL in data.get("text/plain", "")


def _script(*paths: Path) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _linked(html: str, files: list[str]) -> str:
    """A link to a notebook leads to its page. If the notebook has no page, the link becomes plain text."""

    def relink(link: re.Match) -> str:
        return f'<a href="{link[1]}.html{link[2]}"' if f"{unquote(link[1])}.html" in files else "<a"

    return re.sub(r'<a href="(?:\./)?([^":]+)\.ipynb([^"]*)"', relink, html)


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
            yield f'<div class="output wide">{html}</div>{_STILL_NOTE}'
    for answer in (each["answer"] for each in live if "answer" in each):
        yield (
            f'<form class="answer" data-answer="{escape(json.dumps(answer))}"></form>'
            if answer
            else _NOTEBOOK_NOTE
        )


def _output(output: NotebookNode, folder: Path) -> str:
    if "data" not in output:
        text = output.get("text", "").replace(f"{UNANSWERED}\n", "") or "\n".join(output.get("traceback", []))
        data = {"text/plain": re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)}  # without a terminal's colours
    else:
        data = output.data
    rich = data.get("text/markdown") or data.get("text/latex")
    if rich and not data.keys() & {"image/png", "text/html"}:
        return prose(rich, folder)
    width = output.get("metadata", {}).get("image/png", {}).get("width", "")
    html = as_html(data, width)
    if html.startswith("<pre>") and re.search(
        r"\S {2,}\S", html
    ):  # a printed table, whose lines must not wrap
        return html.replace("<pre>", '<pre class="aligned">', 1)
    return html.replace("<img ", f'<img style="--width: {escape(str(width))}px" ', 1) if width else html
