"""The first steps with your own files: an overview of them, a starter sample sheet, and the form."""
