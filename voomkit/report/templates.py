"""The templates, styles and scripts in assets/, and what makes a page one file that opens offline."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

ASSETS = Path(__file__).parent / "assets"

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    optimized=False,  # a template is rendered once, so optimising it costs more time than it saves
)
_ENVIRONMENT.filters["commas"] = "{:,.0f}".format
_ENVIRONMENT.filters["ascii"] = ascii  # puts any text on one line, so that it is safe in a comment


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def script_json(value: Any) -> str:
    """JSON that stays data inside a <script> element, whatever text it holds."""
    return orjson.dumps(value).decode().replace("<", "\\u003c")


def content_policy(scripts: Iterable[str], with_vega: bool = True) -> str:
    """A content security policy that allows no request, and no script but these. Vega needs `eval`."""
    hashes = " ".join(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for text in scripts)
    evaluation = " 'unsafe-eval'" if with_vega else ""
    return (
        f"default-src 'none'; script-src {hashes}{evaluation}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
