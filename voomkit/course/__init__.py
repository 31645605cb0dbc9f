"""What the lessons need beside statistics and charts: set-up, answer checks and a progress bar."""

from voomkit.course.exercises import Answer, check
from voomkit.course.session import progress, setup

__all__ = ["Answer", "check", "progress", "setup"]
