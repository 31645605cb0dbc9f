"""The templates, styles and scripts in assets/."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

ASSETS = Path(__file__).parent / "assets"

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters["commas"] = "{:,.0f}".format
_ENVIRONMENT.filters["ascii"] = ascii  # one line, whatever it holds: fit for a comment


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
