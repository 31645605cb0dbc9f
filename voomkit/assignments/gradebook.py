"""The table of marks, in the form that Canvas, Moodle or Blackboard imports."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from voomkit.assignments.roster import BLACKBOARD_HEADER, MOODLE_DATE, POINTS_ROW, Roster, Student
from voomkit.errors import InputError, listing, option
from voomkit.report.files.tsv import formulas


@dataclass(frozen=True)
class Gradebook:
    """`identity` lists the columns that name a student. `platform` is empty for any other roster."""

    platform: str
    identity: list[str]
    column: str
    out_of: float
    note: str

    @classmethod
    def of(cls, roster: Roster, title: str, column: str | None, out_of: float | None) -> Self:
        """Find the gradebook's own column by its name, and take the maximum mark from it."""
        identity = list(dict.fromkeys(name for student in roster.students for name in student.cells))
        maxima = dict(roster.maxima)
        if column and (full_header := BLACKBOARD_HEADER.fullmatch(column)):
            maxima.setdefault(column, float(full_header["points"].replace(",", ".")))
        platform = _platform(identity, maxima)
        name = column or (title if platform in ("Canvas", "Blackboard") else "Grade")
        found = [header for header in maxima if name.casefold() in (header.casefold(), _title(header))]
        if len(found) > 1 or (not found and platform == "Blackboard"):
            raise InputError(
                f"{platform} needs an existing column, and {len(found) or 'no'} columns are called {name!r}; "
                f"choose one of {listing(found or maxima, 30)} with --column. If you have added the column "
                "since you set the work, export the gradebook again and give that file with --roster."
            )
        own, note = maxima[found[0]] if found else None, ""
        if own and out_of and own != out_of:
            note = f"The roster says that {name!r} is out of {own:g}; check that it is now out of {out_of:g}."
        elif not (own or out_of) and (platform or column):
            note = (
                f"The roster gives no maximum for {name!r}. If your gradebook has that column and it is not out "
                f"of 100, run this again with its maximum, as in {option('out_of', 20)}."
            )
        return cls(platform, identity, found[0] if found else name, out_of or own or 100, note)

    def write(self, results: list[tuple[Student, float | None, str]], path: Path) -> None:
        """Write each student's total, which is out of 100 or None, and their feedback."""
        is_canvas = self.platform == "Canvas"
        start = dict.fromkeys(self.identity, "") | ({MOODLE_DATE: "-"} if self.platform == "Moodle" else {})
        rows = [start | {self.identity[0]: POINTS_ROW, self.column: f"{self.out_of:g}"}] if is_canvas else []
        for student, total, feedback in results:
            if total is None and self.platform:
                continue  # an empty cell would erase a mark that was entered by hand
            scaled = "" if total is None else f"{round(total * self.out_of / 100, 2):g}"
            rows.append(start | student.cells | {self.column: scaled})
            if self.platform in ("", "Moodle"):  # the others would take this column for another assignment
                rows[-1]["Feedback comments"] = " ".join(feedback.split())
        write_csv(rows, path, csv.QUOTE_ALL if self.platform == "Blackboard" else csv.QUOTE_MINIMAL)


def write_csv(rows: list[dict[str, str]], path: Path, quoting: int = csv.QUOTE_MINIMAL) -> None:
    """Text that a spreadsheet would run gets an apostrophe. The byte order mark tells Excel that this is UTF-8."""
    header = [*max(rows, key=len)]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=quoting)  # type: ignore[arg-type]
        for cells in [header, *([row.get(column, "") for column in header] for row in rows)]:
            writer.writerow(f"'{cell}" if formulas([cell]) else cell for cell in cells)


def _platform(identity: list[str], maxima: dict[str, float]) -> str:
    if "SIS Login ID" in identity or {"Student", "ID", "Section"} <= set(identity):
        return "Canvas"
    if any(map(BLACKBOARD_HEADER.fullmatch, maxima)):
        return "Blackboard"
    return "Moodle" if "Identifier" in identity else ""


def _title(header: str) -> str:
    """A column's name, without the id that Canvas or Blackboard adds to it."""
    blackboard = BLACKBOARD_HEADER.fullmatch(header)
    return (blackboard["title"] if blackboard else re.sub(r" \(\d+\)$", "", header)).casefold()
