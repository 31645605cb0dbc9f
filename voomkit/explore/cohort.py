"""Moved."""

from voomkit.explore.shrinkage import sample_size  # noqa: F401
