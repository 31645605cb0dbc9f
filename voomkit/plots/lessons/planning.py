"""Moved."""

from voomkit.plots.lessons.studies import expected_hits  # noqa: F401
