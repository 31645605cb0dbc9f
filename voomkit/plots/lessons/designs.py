"""Moved."""

from voomkit.plots.lessons.linear_models import design_matrix, group_weights  # noqa: F401
