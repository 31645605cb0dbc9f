"""Notebooks as web pages. The text can be read without JavaScript, which runs the sliders, answers and slides."""

import json
import mimetypes
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
import mistune
import vl_convert
from latex2mathml.converter import convert
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from voomkit.course.exercises import UNANSWERED
from voomkit.course.handouts.source import LIVE, has_tag
from voomkit.course.session import as_html
from voomkit.explore.base import PAINTER, STILL
from voomkit.report.templates import content_policy

_ASSETS = Path(__file__).with_name("assets")
_STILL_NOTE = '<p class="note">This is a still picture. The slider moves in the notebook.</p>'
_NOTEBOOK_NOTE = (
    '<p class="note">This exercise needs the notebook, because only running the code gives its answer.</p>'
)
# Maths is taken out first, or its underscores and bars would be read as Markdown. Code is passed over.
_MATHS = re.compile(
    r"(?P<ticks>`+).*?(?P=ticks)|\\\$"
    r"|\$\$(?P<block>.+?)\$\$"
    r"|(?P<environment>\\begin\{(?P<name>[a-z]+\*?)\}.+?\\end\{(?P=name)\})"
    r"|\$(?P<inline>(?:\\.|(?!\n\n)[^$\\])+)\$",
    re.DOTALL,
)
_MARK = "\ue000"  # a character for private use, which stands in for a formula
_STAND_IN = re.compile(rf"{_MARK}(\d+){_MARK}")


def pages(lessons: dict[str, NotebookNode], folder: Path, earlier: dict[str, str]) -> dict[str, str]:
    """Each lesson's HTML, by file name. `folder` holds their images, and they link to the `earlier` pages too."""
    by_file = {f"{Path(name).stem}.html": lesson for name, lesson in lessons.items()}
    titles = {file: about(html)["title"] for file, html in earlier.items()}
    for file, lesson in by_file.items():
        opening = lesson.cells[0].source if lesson.cells else ""
        titles[file] = _find(r"(?m)^# (.+)", opening) or Path(file).stem
    files = sorted(titles)
    written = {}
    for file, lesson in by_file.items():
        films: list[str] = []
        slides = ["\n".join(_cell(cell, folder, films) for cell in cells) for cells in _slides(lesson)]
        scripts = [_script(_ASSETS / "answers.js", _ASSETS / "slides.js")]
        if films:
            scripts += [_vega(), _script(PAINTER, _ASSETS / "live.js")]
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
    entries = {file: about(lessons[file]) for file in sorted(lessons)}
    return _template().render(title="Differential expression with limma-voom", entries=entries)


def about(html: str) -> dict[str, Any]:
    """What the index says of a page. It is read from the HTML, since an earlier export may have written that."""
    opening = _find(r"(?s)<main>(.*?)</section>", html)
    question = _find(r"<strong>((?:(?!</strong>).)*\?)</strong>", opening)
    return {
        "title": unescape(_find(r"<title>(.*)</title>", html)),
        "question": _plain(question),
        "time": _find(r"(\d+ minutes)", opening),
        "still": html.count(_STILL_NOTE),
    }


def _plain(html: str) -> str:
    return unescape(re.sub(r"<[^>]*>", "", html))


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
        html = "" if has_tag(cell, "quiz") else _highlighted(cell.source)
        html += "".join(_outputs(cell, folder, films))
    else:
        return ""
    if has_tag(cell, "solution") and not cell.source.startswith("<details>"):
        html = f"<details><summary>Solution</summary>{html}</details>"
    classes = [tag for tag in ("exercise", "solution", "quiz") if has_tag(cell, tag)]
    classes += ["off-slide"] if _slide_type(cell) in ("skip", "notes") else []
    return f'<section class="{" ".join(classes)}">{html}</section>'


def _outputs(cell: NotebookNode, folder: Path, films: list[str]) -> Iterator[str]:
    """A cell's outputs as HTML. Its sliders' frames are added to `films`, which load last, after the text."""
    live = [output.data[LIVE] for output in cell.outputs if LIVE in output.get("data", {})]
    waiting = [each["film"] for each in live if "film" in each]
    for output in cell.outputs:
        html = _output(output, folder)
        if STILL not in output.get("data", {}).get("text/plain", ""):
            yield f'<div class="output wide">{html}</div>' if html else ""
        elif waiting:
            yield f'<div class="explorer" data-film="film-{len(films)}">{html}</div>'
            films.append(waiting.pop(0))
        else:
            yield f'<div class="output wide">{html}</div>{_STILL_NOTE}'
    for box in (each["answer"] for each in live if "answer" in each):
        form = f'<form class="answer" data-answer="{escape(json.dumps(box))}"></form>'
        yield form if box else _NOTEBOOK_NOTE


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
    if html.startswith("<pre>") and re.search(r"\S {2,}\S", html):  # a table, whose lines must not wrap
        return html.replace("<pre>", '<pre class="aligned">', 1)
    return html.replace("<img ", f'<img style="--width: {escape(str(width))}px" ', 1) if width else html


def _highlighted(code: str) -> str:
    return highlight(code, PythonLexer(), HtmlFormatter())


class _Renderer(mistune.HTMLRenderer):
    def heading(self, text: str, level: int, **_: object) -> str:
        anchor = _plain(text).replace(" ", "-")  # as JupyterLab names it
        return f'<h{level} id="{escape(anchor)}">{text}</h{level}>\n'

    def block_code(self, code: str, info: str | None = None) -> str:
        return _highlighted(code) if info == "python" else super().block_code(code, info)


_markdown = mistune.create_markdown(
    renderer=_Renderer(escape=False, allow_harmful_protocols=["attachment:"]),
    plugins=["table", "strikethrough", "task_lists", "url"],
)


def prose(text: str, folder: Path, attachments: dict | None = None) -> str:
    """Markdown as JupyterLab reads it. Maths becomes MathML, and images (attached or in `folder`) are embedded."""
    formulas: list[tuple[str, str]] = []

    def set_aside(found: re.Match) -> str:
        if not (latex := found["block"] or found["environment"] or found["inline"]):
            return found[0]
        formulas.append((latex, "inline" if found["inline"] else "block"))
        return f"{_MARK}{len(formulas) - 1}{_MARK}"

    def as_text(tag: re.Match) -> str:
        """An attribute, such as a heading's id, cannot hold MathML."""
        return _STAND_IN.sub(lambda found: escape(formulas[int(found[1])][0]), tag[0])

    html = re.sub(rf"<[^<>]*{_MARK}[^<>]*>", as_text, str(_markdown(_MATHS.sub(set_aside, text))))
    html = _STAND_IN.sub(lambda found: _mathml(*formulas[int(found[1])]), html)
    return re.sub(
        r"""(<img\b[^>]*?\bsrc=)(["'])(.*?)\2""",
        lambda found: f'{found[1]}"{escape(_embedded(unescape(found[3]), folder, attachments or {}))}"',
        html,
    )


def _mathml(latex: str, display: str) -> str:
    try:
        return convert(latex, display=display)
    except Exception:  # latex2mathml's errors have no class in common
        return f'<code class="bad-maths">{escape(latex)}</code>'


def _embedded(address: str, folder: Path, attachments: dict) -> str:
    name = unquote(address)
    for kind, content in attachments.get(name.removeprefix("attachment:"), {}).items():
        return f"data:{kind};base64,{content}"
    kind = mimetypes.guess_type(name)[0] or ""
    if kind.startswith("image/") and not name.startswith("data:") and (folder / name).is_file():
        return f"data:{kind};base64,{b64encode((folder / name).read_bytes()).decode()}"
    return address
