"""Mark the notebooks or answers files that students handed in. Their code is never run.

Writes marks.csv for a gradebook, details.csv for you, and feedback/ with a file for each student. A student with
nothing to mark is reported, and gets a blank, not a zero.
"""

import argparse
import csv
from pathlib import Path

from voomkit.assignments.key import Key
from voomkit.assignments.marking import Mark, mark
from voomkit.assignments.questions import ASSIGNMENTS, QUESTIONS, Assignment
from voomkit.assignments.roster import POINTS_ROW
from voomkit.assignments.submissions import read_files, sort_files
from voomkit.errors import InputError, listing
from voomkit.report.files.tsv import formulas
from voomkit.staging import staged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", type=Path, nargs="+", metavar="SUBMISSIONS", help="the folders or zip files handed in")
    add("--key", type=Path, required=True, metavar="FILE", help="the key that `voomkit assign` wrote")
    add("--out", type=Path, metavar="DIR", help="where to write (default: NAME-marks, for NAME-key.jsonl)")
    add("--column", metavar="NAME", help="what the gradebook calls the column of marks")


def run(args: argparse.Namespace) -> None:
    key = Key.read(args.key.expanduser())
    out = Path(args.out or key.path.with_name(f"{key.path.stem.removesuffix('-key')}-marks")).expanduser()
    assignment, sources = ASSIGNMENTS[key.assignment], [path.expanduser() for path in args.submissions]
    files = [file for source in sources for file in read_files(source)]
    submissions, strays = sort_files(files, key.entries)
    if not any(code in submissions for file in files for code in file.answers):
        raise InputError(
            f"Nothing in {listing(sources)} answers data made with the key {key.path}; check the folder, and the key."
        )
    identity = list(dict.fromkeys(column for entry in key.entries for column in entry.student.cells))
    is_canvas = "SIS Login ID" in identity or {"Student", "ID", "Section"} <= set(identity)
    column = args.column or (assignment.title if is_canvas else "Grade")
    gradebook = [{identity[0]: POINTS_ROW, column: "100"}] if is_canvas else []
    details, reports, totals = [], [], []
    with staged(out, [key.path, *sources]) as folder:
        (folder / "feedback").mkdir()
        for entry in key.entries:
            found, name = submissions[entry.code], entry.student.name
            marks = mark(assignment, entry.expected, found.answers, entry.code) if found.answers else {}
            total = f"{sum(each.points for each in marks.values()):.4g}" if marks else ""
            status = "marked" if marks else "not marked" if found.notes else "missing"
            feedback = _feedback(assignment, marks, total)
            text = "\n\n".join([f"{assignment.title}: {name}", *feedback])
            (folder / "feedback" / f"{entry.folder}.txt").write_text(f"{text}\n", "utf-8", "replace")
            comments = {} if is_canvas else {"Feedback comments": " ".join(feedback).replace("\n", " ")}
            gradebook.append(dict.fromkeys(identity, "") | entry.student.cells | {column: total} | comments)
            details.append(
                {"student": name, "folder": entry.folder, "status": status, "total": total}
                | {question: f"{marks[question].points:g}" if marks else "" for question in assignment.points}
                | {"files": "; ".join(found.files), "notes": " ".join(found.notes)}
            )
            if found.notes or not marks:
                reports.append(" ".join([f"{name}: {status}.", *found.notes]))
            totals += [float(total)] if marks else []
        _write_csv(gradebook, folder / "marks.csv")
        _write_csv(
            details + [{"status": "no one's", "notes": note} for note in strays], folder / "details.csv"
        )
    for line in reports + [f"No one's: {note}" for note in strays]:
        print("".join(letter if letter.isprintable() else "?" for letter in line))
    average = f", with a mean of {sum(totals) / len(totals):.0f} out of 100" if totals else ""
    print(f"Marked {len(totals):,} of {len(key.entries):,} student(s){average}.")
    print(f"Import {out / 'marks.csv'} into your gradebook. Beside it are details.csv and feedback/.")


def _feedback(assignment: Assignment, marks: dict[str, Mark], total: str) -> list[str]:
    """It names no classmate, and gives no answer to a student who may yet hand in."""
    if not marks:
        return ["No answers to your own data could be read. Ask your lecturer whether you may hand in again."]
    return [f"Total: {total} of 100."] + [
        f"{number}. {QUESTIONS[name].title}: {each.points:g} of {assignment.points[name]}.\n{each.comment}"
        for number, (name, each) in enumerate(marks.items(), 1)
    ]


def _write_csv(rows: list[dict[str, str]], path: Path) -> None:
    """Text that a spreadsheet would run gets an apostrophe in front. Excel knows UTF-8 by its byte order mark."""
    header = [*max(rows, key=len)]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        for cells in [header, *([row.get(column, "") for column in header] for row in rows)]:
            csv.writer(file).writerow(f"'{cell}" if formulas([cell]) else cell for cell in cells)
