"""Copy the lessons and templates into a folder, to work in or hand out. No file already there is changed."""

import argparse
from pathlib import Path

import nbformat

from voomkit.course.handouts.source import read_lesson, read_lessons, remove_solutions
from voomkit.errors import InputError, quoted
from voomkit.resources import NOTEBOOKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put the notebooks")
    parser.add_argument("--student", action="store_true", help="leave out the solutions")


def run(args: argparse.Namespace) -> None:
    folder = args.folder.expanduser()
    lessons = read_lessons()
    lessons |= {path.name: read_lesson(path) for path in sorted(NOTEBOOKS.glob("template_*.ipynb"))}
    if args.student:
        remove_solutions(lessons)
    texts = {folder / name: (nbformat.writes(lesson) + "\n").encode() for name, lesson in lessons.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        different = [path.name for path, text in texts.items() if path.exists() and path.read_bytes() != text]
        if args.student:
            _refuse_solutions(folder, different)
        written = [path for path, text in texts.items() if _create(path, text)]
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}); choose another folder.") from None
    print(f"Copied {len(written)} of {len(texts)} notebooks to {folder}.")
    for name in different:
        print(f"Kept your {name}. For a fresh copy, move it away and run this again.")
    print(f"Open them with: jupyter lab {quoted(folder)}")


def _refuse_solutions(folder: Path, names: list[str]) -> None:
    """Keeping a notebook with solutions would hand out the answers, and replacing it could lose someone's work."""
    for name in names:
        if b'"solution"' in (folder / name).read_bytes():
            raise InputError(f"{folder / name} is already there and holds solutions; choose another folder.")


def _create(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()  # or the next run would take half a notebook for someone's work
        raise
    return True
