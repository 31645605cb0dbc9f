"""Moved."""

from voomkit.explore.linear_models import corrected_tests, principal_component  # noqa: F401
