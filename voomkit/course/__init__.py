"""What the lessons need beside statistics and charts: set-up, answer checks, quizzes and a progress bar."""

from voomkit.course.exercises import Answer, check, quiz
from voomkit.course.session import check_parameters, progress, setup, source

__all__ = ["Answer", "check", "check_parameters", "progress", "quiz", "setup", "source"]
