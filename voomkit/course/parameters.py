"""Moved."""

from voomkit.course.session import check_parameters  # noqa: F401
