"""Mark the notebooks or answers files that students handed in. Their code is never run.

Writes marks.csv for your gradebook, details.csv for you, and a file for each student in feedback/. A student with
nothing to mark is reported, and gets no mark. To add late work, run this again on it: earlier marks are kept.
"""

import argparse
from pathlib import Path

from voomkit.assignments.answers import ASSIGNMENTS, QUESTIONS, Assignment
from voomkit.assignments.key import Entry, Key
from voomkit.assignments.marking import mark
from voomkit.assignments.roster import Gradebook, Roster, number, read_roster, split_rows, write_csv
from voomkit.assignments.submissions import Submission, read_files, sort_files
from voomkit.errors import InputError, listing, require_number
from voomkit.inputs.reading.text import text_of
from voomkit.staging import staged

Row = dict[str, str]  # of details.csv

_UNMARKED = "No answers to your own data could be read. Ask your lecturer whether you may hand in again."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", type=Path, nargs="+", metavar="SUBMISSIONS", help="the folders or zip files handed in")
    add("--key", type=Path, required=True, metavar="FILE", help="the key that `voomkit assign` wrote")
    add("--out", type=Path, metavar="DIR", help="where to write (default: NAME-marks, for NAME-key.jsonl)")
    add("--column", metavar="NAME", help='what your gradebook calls the assignment, such as "Week 3"')
    add("--out-of", type=float, metavar="N", help="the maximum mark (default: the gradebook's, or else 100)")
    add("--roster", type=Path, metavar="FILE", help="an export of the gradebook made since `assign` was run")


def run(args: argparse.Namespace) -> None:
    key = Key.read(args.key.expanduser())
    out = Path(args.out or key.path.with_name(f"{key.path.stem.removesuffix('-key')}-marks")).expanduser()
    assignment, sources = ASSIGNMENTS[key.assignment], [path.expanduser() for path in args.submissions]
    if args.out_of is not None:
        require_number("--out-of", args.out_of, 0.01)
    roster = _roster(key, args.roster)
    gradebook = Gradebook.of(roster, assignment.title, args.column, args.out_of)
    files = [file for source in sources for file in read_files(source)]
    submissions, strays = sort_files(files, key.entries)
    if not any(code in submissions for file in files for code in file.answers):
        raise InputError(
            f"Nothing in {listing(sources)} answers work set with the key {key.path}; check the folder, and the key."
        )
    earlier = _earlier_marks(out / "details.csv", key)
    details, results, reports = [], [], []
    with staged(out, [key.path, *sources, *filter(None, [args.roster])], job="grade") as folder:
        (folder / "feedback").mkdir()
        for entry, student in zip(key.entries, roster.students):
            found, file = submissions[entry.code], Path("feedback", f"{entry.folder}.txt")
            row, feedback = _marked(assignment, entry, found)
            if not found.answers and entry.folder in earlier:
                row, feedback = earlier[entry.folder], _earlier_feedback(out / file)
            text = f"{assignment.title}: {entry.student.name}\n\n{feedback}\n"
            (folder / file).write_text(text, "utf-8", "replace")
            details.append(row)
            results.append((student, number(row["total"]), feedback))
            if found.notes or not row["total"]:
                reports.append(" ".join([f"{entry.student.name}: {row['status']}.", *found.notes]))
        gradebook.write(results, folder / "marks.csv")
        unclaimed = [{"status": "no one's", "notes": note} for note in strays]
        write_csv(details + unclaimed, folder / "details.csv")
    for line in reports + [f"Belongs to no student: {note}" for note in strays]:
        print("".join(letter if letter.isprintable() else "?" for letter in line))
    totals = [total for _, total, _ in results if total is not None]
    average = f", with a mean of {sum(totals) / len(totals):.0f}%" if totals else ""
    print(f"Marked {len(totals):,} of {len(key.entries):,} student(s){average}.")
    print(f"The column {gradebook.column!r} has marks out of {gradebook.out_of:g}. {gradebook.note}".strip())
    print(f"Import {out / 'marks.csv'} into your gradebook. Beside it are details.csv and feedback/.")


def _roster(key: Key, path: Path | None) -> Roster:
    """The key's students in order, with their names and ids from a newer export of the gradebook if one is given."""
    students = [entry.student for entry in key.entries]
    if path is None:
        return Roster(students, key.maxima)
    newer = read_roster(path.expanduser())
    matches = [list(filter(student.is_same, newer.students)) for student in students]
    if not any(matches):
        raise InputError(f"{path} lists none of the students in {key.path}; give the export of their class.")
    return Roster([new[0] if len(new) == 1 else old for old, new in zip(students, matches)], newer.maxima)


def _marked(assignment: Assignment, entry: Entry, found: Submission) -> tuple[Row, str]:
    """A student's row of details.csv, and their feedback, which never names a classmate."""
    marks = mark(assignment, entry.expected, found.answers, entry.code) if found.answers else {}
    total = f"{sum(each.points for each in marks.values()):.4g}" if marks else ""
    status = "marked" if marks else "not marked" if found.notes else "missing"
    row = (
        {"student": entry.student.name, "folder": entry.folder, "status": status, "total": total}
        | {question: f"{marks[question].points:g}" if marks else "" for question in assignment.points}
        | {"files": "; ".join(found.files), "notes": " ".join(found.notes)}
    )
    comments = [
        f"{n}. {QUESTIONS[name].title}: {each.points:g} of {assignment.points[name]}.\n{each.comment}"
        for n, (name, each) in enumerate(marks.items(), 1)
    ]
    return row, "\n\n".join([f"Total: {total} of 100.", *comments]) if marks else _UNMARKED


def _earlier_marks(path: Path, key: Key) -> dict[str, Row]:
    """The rows of the last run's details.csv that have a total, by the name of the student's folder."""
    if not path.exists():
        return {}
    with text_of(path) as text:  # a spreadsheet may have saved it since
        header, *cells = split_rows(text)[0]
    rows = [dict(zip(header, row)) for row in cells]
    marked = {row.get("folder", ""): row for row in rows if row.get("total")}
    if marked.keys() - {entry.folder for entry in key.entries}:
        raise InputError(f"{path} has the marks of another assignment; choose another folder with --out.")
    for row in marked.values():
        if number(row["total"]) is None:
            raise InputError(f"In {path}, the total {row['total']!r} is not a number; correct or delete it.")
    return marked


def _earlier_feedback(path: Path) -> str:
    return path.read_text("utf-8", "replace").partition("\n\n")[2].strip() if path.is_file() else ""
