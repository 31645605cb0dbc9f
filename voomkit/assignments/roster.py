"""The class list, from a gradebook's export or a list of names, and the table of marks that goes back to it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Self

from voomkit.errors import InputError, listing, option
from voomkit.inputs.reading.delimited import sniff
from voomkit.inputs.reading.text import text_of
from voomkit.report.files.tsv import formulas

MOST_STUDENTS = 2000
# These match a header in lower case, without its spaces and punctuation.
_GIVEN = re.compile(r"(first|given|fore)(names?)?|vorname|prénom|nombre|voornaam")
_FAMILY = re.compile(r"(last|family|sur)(name)?|nachname|nom(defamille)?|apellidos?|achternaam")
_NAME = re.compile(r"(student|full|display|sortable)?names?|students?")
_ID = re.compile(
    r"(sis|student|user|orgdefined|candidate|net)?(user|login)?(id(number|nummer)?|number|no)|identifier|username|"
    r"login|(student)?e?mail(address|adresse)?|matrikelnummer"
)
_KINDS = (_GIVEN, _FAMILY, _NAME, _ID)
_LIKE_AN_ID = re.compile(r"[\d@]")

_POINTS_ROW = "Points Possible"  # Canvas gives each column's maximum in a row of this name
_MOODLE_DATE = "Last modified (grade)"  # Moodle refuses a worksheet without this column
_BLACKBOARD_HEADER = re.compile(r"(?P<title>.+) \[[^]]*?(?P<points>\d+([.,]\d+)?)[^]]*\] ?\|\d+")


@dataclass(frozen=True)
class Student:
    """`ids` has the student's ids by column of the roster, and `cells` every column that the gradebook needs back."""

    name: str
    ids: dict[str, str]
    cells: dict[str, str]

    def is_same(self, other: "Student") -> bool:
        """Compare the first kind of id that both have. If there is none, compare every name and id."""
        for column in self.ids:
            if column in other.ids:
                return _folded(self.ids[column]) == _folded(other.ids[column])
        return not self._labels.isdisjoint(other._labels)

    @cached_property
    def _labels(self) -> set[str]:
        return set(map(_folded, [self.name, *self.ids.values()]))


@dataclass(frozen=True)
class Roster:
    """`maxima` gives the highest mark of each column of marks, where the gradebook's export states it."""

    students: list[Student]
    maxima: dict[str, float]


def read_roster(path: Path) -> Roster:
    """Read the students in the roster's order. One who is listed twice under the same id counts once."""
    students: list[Student] = []
    with text_of(path) as text:
        header, rows = _table(*split_rows(text))
        table = [dict(zip_longest(header, row[: len(header)], fillvalue="")) for row in rows]
        for student in _students(header, [row for row in table if row[header[0]] != _POINTS_ROW]):
            twin = next(filter(student.is_same, students), None)
            if twin is None:
                students.append(student)
            elif not student.ids or _folded(twin.name) != _folded(student.name):
                raise InputError(
                    f"Two rows cannot be told apart: {listing(' '.join(s.cells.values()) for s in (twin, student))}. "
                    "Delete one if they are one student. If they are two, give each their own id, in a column 'ID'."
                )
        if not students:
            raise InputError("No student is listed; give a row to each, with a name or an id.")
    return Roster(students, _maxima(header, table))


def split_rows(text: str) -> tuple[list[list[str]], str]:
    """The rows that hold a letter or a digit, and the delimiter. Unlike a sample sheet, they may be one column."""
    text, delimiter = re.sub(r"(?m)^ *(```|~~~).*", "", text), ","  # a Markdown fence is not a row
    with suppress(InputError):  # a list of names has no delimiter, and its spaces separate nothing
        delimiter = sniff(text).strip(" ") or ","
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [[" ".join(cell.split()) for cell in row] for row in reader]
    except csv.Error:
        raise InputError('A quotation mark (") is out of place; remove or close it.') from None
    return [row for row in rows if any(map(str.isalnum, "".join(row)))], delimiter


def number(cell: str) -> float | None:
    """A mark as a gradebook writes it, with a decimal point or a decimal comma."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None


def _maxima(header: list[str], table: list[dict[str, str]]) -> dict[str, float]:
    stated = {name: found["points"] for name in header if (found := _BLACKBOARD_HEADER.fullmatch(name))}
    for row in table:
        if row[header[0]] == _POINTS_ROW:
            stated |= row
        if moodle := row.get("Maximum grade") or row.get("Maximum Grade"):
            stated["Grade"] = moodle
    return {name: points for name, cell in stated.items() if (points := number(cell)) is not None}


def _table(rows: list[list[str]], delimiter: str) -> tuple[list[str], list[list[str]]]:
    """The header, which is made up if there is none, and the rows below it."""
    if len(rows) > MOST_STUDENTS:
        raise InputError(f"It has {len(rows):,} rows; the limit is {MOST_STUDENTS:,}. Is it the class list?")
    known = [sum(any(_is(kind, cell) for kind in _KINDS) for cell in row) for row in rows[:5]]
    has_id = [any(map(_LIKE_AN_ID.search, row)) for row in rows]
    if any(known):
        header, *rows = rows[known.index(max(known)) :]
    elif any(len(row) == 1 for row in rows):
        header = ["Student"]
    elif len(rows) > 1 and not has_id[0] and all(has_id[1:]):
        header, *rows = rows  # the header is in another language
    else:
        header = [f"Column {i + 1}" for i in range(max(map(len, rows), default=0))]
    # In a single column, a comma is part of a name, as in "Lee, Ann".
    return header, [[f"{delimiter} ".join(row)] for row in rows] if len(header) == 1 else rows


def _students(header: list[str], table: list[dict[str, str]]) -> Iterator[Student]:
    given, family, whole, ids = ([column for column in header if _is(kind, column)] for kind in _KINDS)
    names = (given[:1] + (family or whole)[:1]) if given else (whole or family)[:1]
    # Where the headers do not help, a column of ids has long, unique values, and one of names has varied words.
    values = {column: {row[column] for row in table} for column in header if column not in (*names, *ids)}
    n_rows = len({tuple(row.values()) for row in table})
    ids = ids or [c for c, cells in values.items() if len(cells) == n_rows and all(map(_is_id, cells))]
    words = [c for c, cells in values.items() if not all(map(_LIKE_AN_ID.search, cells))]
    names = names or [column for column in words if len(values[column]) > n_rows / 3][:2]
    kept = [column for column in header if column in (*names, *ids, "Section", _MOODLE_DATE)]
    for row in table:
        own = {column: row[column] for column in ids if any(map(str.isalnum, row[column]))}
        name = " ".join(" ".join(row[column].split(", ")[::-1]) for column in names).strip()
        if not own and _is_id(name):
            own = {names[0]: name}
        if name or own:
            yield Student(name or next(iter(own.values())), own, {column: row[column] for column in kept})


def _is(kind: re.Pattern[str], header: str) -> bool:
    return bool(kind.fullmatch(re.sub(r"\(s\)|[\W_]", "", header.casefold())))


def _is_id(cell: str) -> bool:
    return len(cell) >= 4 and bool(_LIKE_AN_ID.search(cell))


def _folded(label: str) -> str:
    return label.casefold().lstrip("0")  # a spreadsheet drops an id's leading zeros


@dataclass(frozen=True)
class Gradebook:
    """`platform` is "Canvas", "Moodle", "Blackboard" or empty. `identity` lists the columns that name a student."""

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
        if column and (full_header := _BLACKBOARD_HEADER.fullmatch(column)):
            maxima.setdefault(column, float(full_header["points"].replace(",", ".")))
        platform = _platform(identity, maxima)
        name = column or (title if platform in ("Canvas", "Blackboard") else "Grade")
        if platform == "Moodle" and "Grade" in maxima:
            name = "Grade"  # a worksheet is for one assignment, and Moodle reads no other column
        found = [header for header in maxima if name.casefold() in (header.casefold(), _title(header))]
        if len(found) > 1 or (not found and platform == "Blackboard"):
            raise InputError(
                f"{platform} needs an existing column, and {len(found) or 'no'} columns are called {name!r}; "
                f"choose one of {listing(found or maxima, 30)} with --column. If you have added the column "
                "since you set the work, export the gradebook again and give that file with --roster."
            )
        stated, note = maxima[found[0]] if found else None, ""
        if stated and out_of and stated != out_of:
            note = f"The roster has {name!r} out of {stated:g}; check that it is now out of {out_of:g}."
        elif not (stated or out_of) and (platform or column):
            note = (
                f"The roster gives no maximum for {name!r}. If your gradebook has that column and it is not out "
                f"of 100, run this again with its maximum, as in {option('out_of', 20)}."
            )
        return cls(platform, identity, found[0] if found else name, out_of or stated or 100, note)

    def write(self, results: list[tuple[Student, float | None, str]], path: Path) -> None:
        """Write each student's total, which is out of 100 or None, and their feedback."""
        is_canvas = self.platform == "Canvas"
        start = dict.fromkeys(self.identity, "") | ({_MOODLE_DATE: "-"} if self.platform == "Moodle" else {})
        rows = [start | {self.identity[0]: _POINTS_ROW, self.column: f"{self.out_of:g}"}] if is_canvas else []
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
    if any(map(_BLACKBOARD_HEADER.fullmatch, maxima)):
        return "Blackboard"
    return "Moodle" if "Identifier" in identity else ""


def _title(header: str) -> str:
    """A column's name, without the id that Canvas or Blackboard adds to it."""
    blackboard = _BLACKBOARD_HEADER.fullmatch(header)
    return (blackboard["title"] if blackboard else re.sub(r" \(\d+\)$", "", header)).casefold()
