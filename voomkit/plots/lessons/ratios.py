"""Moved."""

from voomkit.plots.lessons.multiple_testing import ladder, ratio_by_count  # noqa: F401
