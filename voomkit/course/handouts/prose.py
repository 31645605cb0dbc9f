"""Markdown as JupyterLab reads it, as HTML that needs no script and no other file."""

import mimetypes
import re
from base64 import b64encode
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

import mistune
from latex2mathml.converter import convert
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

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


def python(code: str) -> str:
    return highlight(code, PythonLexer(), HtmlFormatter())


class _Renderer(mistune.HTMLRenderer):
    def heading(self, text: str, level: int, **_: object) -> str:
        anchor = unescape(re.sub(r"<[^>]*>", "", text)).replace(" ", "-")  # as JupyterLab names it
        return f'<h{level} id="{escape(anchor)}">{text}</h{level}>\n'

    def block_code(self, code: str, info: str | None = None) -> str:
        return python(code) if info == "python" else super().block_code(code, info)


_markdown = mistune.create_markdown(
    renderer=_Renderer(escape=False, allow_harmful_protocols=["attachment:"]),
    plugins=["table", "strikethrough", "task_lists", "url"],
)


def prose(text: str, folder: Path, attachments: dict | None = None) -> str:
    """Maths becomes MathML. Images, whether attached or in `folder`, are embedded."""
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
