"""Where the bundled data and notebooks are, and whether this machine can draw charts."""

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
    """Keep jsonschema from spending most of a second on a grammar of web addresses that nothing here uses.

    Call this only in voomkit's own processes.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
