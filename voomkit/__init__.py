"""RNA-seq differential expression by limma-voom. Start at `analyze`; the formulas are in `voomkit.core`."""

import lazy_loader

__version__ = "0.3.0"

# The names are listed in __init__.pyi, and loaded on first use so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
