"""What voomkit has to work with on this machine."""

import sys
from pathlib import Path

# The bundled data and notebooks are inside an installed wheel, and beside the package in a checkout.
_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"

_ADDRESS_SPACE = 128 * 2**30  # vl-convert's JavaScript engine reserves over half of this as it starts


def can_draw() -> bool:
    """False under a low `ulimit -v`, as on many clusters, where drawing would kill the process."""
    if sys.platform == "win32":
        return True
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return limit == resource.RLIM_INFINITY or limit >= _ADDRESS_SPACE


def skip_slow_imports() -> None:
    """For voomkit's own processes. Without this, jsonschema takes most of a second to build a grammar of web
    addresses, which neither Altair nor nbformat uses.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
