"""Copy the lessons and templates into a folder, to work in or hand out. No file already there is changed."""

import argparse
from pathlib import Path

import nbformat

from voomkit.course.handouts.source import read_lesson, read_lessons, remove_solutions
from voomkit.datasets.download import replacing
from voomkit.errors import InputError, quoted
from voomkit.resources import NOTEBOOKS
from voomkit.staging import writing_to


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
    with writing_to(folder):
        missing = [path for path in texts if not path.exists()]
        different = [path for path in texts if path.exists() and path.read_bytes() != texts[path]]
        for path in different:  # keeping it would hand out the answers, and replacing it could lose work
            if args.student and b'"solution"' in path.read_bytes():
                raise InputError(f"{path} is already there and holds solutions; choose another folder.")
        for path in missing:
            with replacing(path) as partial:  # the next run would keep a half-written file
                partial.write_bytes(texts[path])
    print(f"Copied {len(missing)} of {len(texts)} notebooks to {folder}.")
    for path in different:
        print(f"Kept your {path.name}. For a fresh copy, move it away and run this again.")
    print(f"Open them with: jupyter lab {quoted(folder)}")
