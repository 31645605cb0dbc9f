"""Read the lessons, with or without their solutions."""

from pathlib import Path

import nbformat

from voomkit.errors import InputError
from voomkit.resources import NOTEBOOKS


def read_lessons(folder: Path = NOTEBOOKS, student: bool = False) -> dict[str, nbformat.NotebookNode]:
    """The numbered notebooks of a folder, in order, by file name."""
    lessons = {path.name: _read(path) for path in sorted(folder.glob("[0-9]*.ipynb"))}
    if not lessons:
        raise InputError(f"There are no numbered notebooks in {folder}; make some with `voomkit lessons`.")
    if student:
        for lesson in lessons.values():
            lesson.cells = [cell for cell in lesson.cells if not has_tag(cell, "solution")]
    return lessons


def has_tag(cell: nbformat.NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _read(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(path, 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(
            f"Cannot read {path} as a notebook; open it in JupyterLab and save it again."
        ) from None
