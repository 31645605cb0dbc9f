"""Read the lessons, and tell their cells and outputs apart."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from voomkit.errors import InputError
from voomkit.resources import NOTEBOOKS

LIVE = "application/vnd.voomkit.live+json"  # an output that holds an explorer's frames, or an answer


def read_lessons(folder: Path = NOTEBOOKS) -> dict[str, NotebookNode]:
    """The numbered notebooks of a folder, in order, by file name."""
    lessons = {path.name: read_lesson(path) for path in sorted(folder.glob("[0-9]*.ipynb"))}
    if not lessons:
        raise InputError(f"There are no numbered notebooks in {folder}; make some with `voomkit lessons`.")
    return lessons


def read_lesson(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(
            f"Cannot read {path} as a notebook; open it in JupyterLab and save it again."
        ) from None


def remove_solutions(lessons: dict[str, NotebookNode]) -> None:
    for lesson in lessons.values():
        lesson.cells = [cell for cell in lesson.cells if not has_tag(cell, "solution")]


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])
