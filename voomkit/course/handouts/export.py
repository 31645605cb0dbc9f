"""Write the lessons as web pages with an index. Each page is one file, and needs no network and no Python.

Sliders move, exercises can be answered, and each page can be shown as slides. For that the lessons are run,
which takes a minute or so the first time. A cell that cannot run, perhaps because its dataset cannot be
downloaded, keeps its saved output, and its slider is a still picture.
"""

import argparse
import re
from pathlib import Path

from voomkit.course.handouts.pages import about, index, pages
from voomkit.course.handouts.running import run_lessons
from voomkit.course.handouts.source import read_lessons, remove_solutions
from voomkit.errors import InputError, listing
from voomkit.resources import NOTEBOOKS
from voomkit.staging import is_output, staged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="where to put the pages")
    add("--student", action="store_true", help="leave out the solutions")
    add("--from", dest="source", type=Path, metavar="DIR", help="your own copy of the lessons")
    add("--only", action="append", metavar="NUMBERS", help="the lessons to write, such as 1-5 or 0,3,8-10")
    add("--still", action="store_true", help="run nothing, and show the saved output")


def run(args: argparse.Namespace) -> None:
    folder, source = args.folder.expanduser(), (args.source or NOTEBOOKS).expanduser()
    lessons = read_lessons(source)
    if args.only:
        lessons = {name: lessons[name] for name in _chosen(list(lessons), ",".join(args.only))}
    with staged(folder, job="export", keep_rest=bool(args.only)) as new:
        errors = {} if args.still else run_lessons(lessons, source)
        if args.student:
            remove_solutions(lessons)
        earlier = _earlier_pages(folder) if args.only else {}
        written = pages(lessons, source, earlier)
        for name, html in (written | {"index.html": index(earlier | written)}).items():
            (new / name).write_text(html, encoding="utf-8")
    solved = [name for name, html in earlier.items() if name not in written and 'class="solution' in html]
    if args.student and solved:
        print(f"The earlier pages {listing(solved)} still show solutions. Export them with --student too.")
    for name, error in errors.items():
        still = about(written[f"{Path(name).stem}.html"])["still"]
        print(f"{name}: cells that could not run show their saved output (still sliders: {still}). {error}")
    print(f"Wrote {len(lessons)} lesson{'' if len(lessons) == 1 else 's'}. Open {folder / 'index.html'}")


def _earlier_pages(folder: Path) -> dict[str, str]:
    """The HTML of the lessons that are in the folder already, by file name."""
    paths = [path for path in folder.glob("[0-9]*.html") if is_output(path) and ".kept-" not in path.name]
    return {path.name: path.read_text("utf-8", "replace") for path in paths}


def _chosen(names: list[str], numbers: str) -> list[str]:
    have = {name: int(re.split(r"\D", name)[0]) for name in names}
    spans = [re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part.strip()) for part in numbers.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(any(number in span for number in have.values()) for span in ranges):
        raise InputError(
            f"--only {numbers} does not name lessons; give numbers such as 1-5 or 0,3, from {listing(names, 30)}."
        )
    return [name for name, number in have.items() if any(number in span for span in ranges)]
