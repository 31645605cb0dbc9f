"""The answers to the numerical exercises, a module a lesson, worked out from the student's own data."""
