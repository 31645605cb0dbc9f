"""Moved to delimited.py."""

from voomkit.inputs.reading.delimited import sniff

__all__ = ["sniff"]
