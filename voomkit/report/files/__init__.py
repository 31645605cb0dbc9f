"""The files beside the page."""
