"""Give each student a folder with their own counts and a notebook of questions.

The answers and the secret seed go in a key file, which you keep. Run this again with a longer roster to add late
students: no one else's data or folder changes.
"""

import argparse
import unicodedata
from hashlib import sha256
from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from tqdm import tqdm

from voomkit.assignments.answers import ASSIGNMENTS, QUESTIONS, TEXTS, Assignment
from voomkit.assignments.experiments import Experiment, experiment
from voomkit.assignments.key import Entry, Key
from voomkit.assignments.marking import solve
from voomkit.assignments.roster import Student, read_roster
from voomkit.errors import InputError, listing, quoted
from voomkit.report.files.tsv import write_matrix
from voomkit.staging import MANIFEST, staged, writing_to

NOTEBOOK = "assignment.ipynb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--roster", type=Path, required=True, metavar="FILE", help="a gradebook's export, or a list of names")
    add("--out", type=Path, required=True, metavar="DIR", help="where to put the students' folders")
    add("--assignment", choices=ASSIGNMENTS, help="the work to set (default: the key's, or else `first`)")
    add("--key", type=Path, metavar="FILE", help="the key to make or add to (default: DIR-key.jsonl)")


def run(args: argparse.Namespace) -> None:
    out = args.out.expanduser().resolve()
    roster = read_roster(args.roster.expanduser())
    students = roster.students
    key = _key(Path(args.key or f"{out}-key.jsonl").expanduser().resolve(), args.assignment, out)
    assignment, entries = ASSIGNMENTS[key.assignment], _entries(students, key)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    with writing_to(key.path.parent):
        key.begin(roster.maxima)
    written = 0
    for student, entry in zip(tqdm(students, "Students", disable=None, leave=False), entries):
        if entry and (out / entry.folder).exists():
            continue
        code = entry.code if entry else key.new_code()
        rng = np.random.default_rng(key.seed(code))
        fault = str(rng.choice(assignment.faults))
        made = experiment(rng, code, assignment.dataset, assignment.factors, fault)
        if entry is None:
            name = _folder(student, students, code)
            entry = Entry(student, code, name, _checksum(made), *solve(assignment, made))
            key.add(entry)
        elif entry.checksum != _checksum(made):
            raise InputError(
                f"This version of voomkit or numpy cannot draw the counts of {student.name!r} again; put their folder "
                f"{entry.folder!r} back in {out}, or use the versions that made it. Marking is not affected."
            )
        _write_folder(out / entry.folder, assignment, entry, made)
        written += 1
    print(f"{assignment.title}, for {len(students):,} student(s): {listing((s.name for s in students), 3)}.")
    print(f"Wrote {written:,} folder(s) in {out}; {len(students) - written:,} were already there.")
    print(f"Give each student their folder. Back up {key.path} and keep it from them: it holds the answers.")
    print(f"To mark: voomkit grade SUBMISSIONS --key {quoted(key.path)}")


def _write_folder(path: Path, assignment: Assignment, entry: Entry, made: Experiment) -> None:
    with staged(path, job="assign") as folder:
        write_matrix(made.data.counts, folder / "counts.tsv")
        made.data.samples.to_csv(folder / "samples.csv")
        (folder / NOTEBOOK).write_text(_notebook(assignment, entry), encoding="utf-8")
        if "sets" in assignment.points:
            lines = ["\t".join([name, "na", *genes]) + "\n" for name, genes in made.sets.items()]
            (folder / "sets.gmt").write_text("".join(lines), encoding="utf-8")
    (path / MANIFEST).unlink()  # the files are now the student's, and no later run replaces them


def _notebook(assignment: Assignment, entry: Entry) -> str:
    texts = TEXTS["notebook"]
    fault = texts["one_fault" if "fault" in assignment.points else "no_fault"]
    introduction = texts["introduction"].format(assignment=assignment, name=entry.student.name, fault=fault)
    cells = [
        new_markdown_cell(introduction),
        new_code_cell(texts["start"]),
        new_markdown_cell(f"## Your analysis\n\n{assignment.guide}"),
        new_code_cell(),
    ]
    for number, (name, points) in enumerate(assignment.points.items(), 1):
        question = QUESTIONS[name]
        text = question.text.format(gene=entry.gene, code=entry.code)
        cells.append(new_markdown_cell(f"## {number}. {question.title} ({points} points)\n\n{text}"))
        cells.append(new_code_cell(f'{name} = ...  # {question.form}\nanswer("{name}", {name})'))
    cells.append(new_markdown_cell(texts["end"]))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that a lost folder comes back the same
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "voomkit": {"code": entry.code}}
    return nbformat.writes(new_notebook(cells=cells, metadata=metadata))


def _key(path: Path, assignment: str | None, out: Path) -> Key:
    """Read the key or start a new one, unless students could see it or it is for other work."""
    is_beside = _folders(path.parent) or path.parent.name in _folders(path.parent.parent)
    if path.is_relative_to(out) or (is_beside and not path.exists()):
        raise InputError(f"The key {path} would be among students' files; choose another place with --key.")
    key = Key.read(path) if path.exists() else Key(path, assignment or "first")
    if assignment not in (None, key.assignment):
        raise InputError(
            f"{path} is the key of the assignment {key.assignment!r}; give {assignment!r} its own --out and --key."
        )
    folders = _folders(out)
    codes = {entry.code for entry in key.entries}
    if folders and codes.isdisjoint(folder.rpartition("_")[2] for folder in folders):
        raise InputError(
            f"{out} has students' folders ({listing(sorted(folders), 3)}) that were not made with the key {path}; "
            "give their key with --key, or choose another folder."
        )
    return key


def _folders(out: Path) -> set[str]:
    """The names of the students' folders in a folder."""
    return {notebook.parent.name for notebook in out.glob(f"*_??????/{NOTEBOOK}")}


def _entries(students: list[Student], key: Key) -> list[Entry | None]:
    """Each student's entry from an earlier run, if there is one."""
    free, names = list(key.entries), {student.name for student in students}
    entries = []
    for student in students:
        entries.append(entry := next((each for each in free if student.is_same(each.student)), None))
        if entry is None:
            continue
        free.remove(entry)
        if entry.student.name != student.name and entry.student.name in names:
            raise InputError(
                f"{student.name!r} has the id that {entry.student.name!r} had when the work was set; give every "
                "student their old id, and a late student a new one."
            )
    return entries


def _folder(student: Student, students: list[Student], code: str) -> str:
    """A folder's name is the student's name, an id if a classmate has the same name, and the code."""
    is_shared = sum(other.name == student.name for other in students) > 1
    label = " ".join([student.name[:32], *list(student.ids.values())[:is_shared]])[:56]
    letters = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in label)
    return "_".join([*letters.split(), code])


def _checksum(made: Experiment) -> str:
    return sha256(made.data.counts.to_numpy("<i8").tobytes()).hexdigest()[:16]
