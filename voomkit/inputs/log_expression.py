"""Moved to counts.py."""

from voomkit.inputs.counts import LogExpression
from voomkit.inputs.table import LARGEST_LOG_VALUE

__all__ = ["LARGEST_LOG_VALUE", "LogExpression", "log_unit"]


def log_unit(data: object) -> str:
    return getattr(data, "unit", "log2 CPM")
