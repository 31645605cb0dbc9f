"""RNA-seq differential expression by limma-voom."""

from voomkit import datasets
from voomkit.errors import InputError
from voomkit.stats.counts import Counts

__version__ = "0.1.0"
__all__ = ["Counts", "InputError", "datasets"]
