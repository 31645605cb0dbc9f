"""What a page needs to be one file that opens offline."""

import json
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from typing import Any


def script_json(value: Any) -> str:
    """JSON that stays data inside a <script> element, whatever text it holds."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed`, as one script."""
    import vl_convert

    # Given a snippet, it does not start its JavaScript engine, which `ulimit -v` would kill.
    return vl_convert.javascript_bundle("Object.assign(window, {vegaEmbed, vega, vegaLite})")


def content_policy(scripts: Iterable[str], with_vega: bool = True) -> str:
    """A content security policy that allows no request, and no script but these. Vega needs `eval`."""
    hashes = " ".join(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for text in scripts)
    evaluation = " 'unsafe-eval'" if with_vega else ""
    return (
        f"default-src 'none'; script-src {hashes}{evaluation}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
