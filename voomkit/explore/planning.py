"""Moved."""

from voomkit.explore.studies import budget, study_size  # noqa: F401
