"""Read the answers that students hand in, from any folders and zip files, and work out whose they are."""

import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from voomkit.assignments.answers import FIELD, MIME
from voomkit.assignments.key import Entry
from voomkit.errors import InputError
from voomkit.staging import is_output

MOST_MB = 100  # of a student's file
_DEEPEST_ZIP = 3
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_NO_ANSWERS = "is not a notebook or an answers file"
_DAMAGED = "is damaged"


@dataclass(frozen=True)
class File:
    """`answers` lists (time, question, value) under the code of the data. If there are none, `problem` says why."""

    path: str
    answers: dict[str, list[tuple[float, str, Any]]] = field(default_factory=dict)
    problem: str = ""


@dataclass
class Submission:
    """One student's latest answers, the files that they came from, and what was wrong with any others."""

    answers: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_files(source: Path) -> Iterator[File]:
    """Read every file in `source`. Paths leave out the name of `source`, and zip files are not unpacked to disk."""
    if source.is_dir():
        for path in sorted(filter(Path.is_file, source.rglob("*"))):
            if not is_output(path):  # an earlier run's feedback
                yield from _read(path.relative_to(source).as_posix(), partial(io.FileIO, path))
    elif zipfile.is_zipfile(source):
        yield from _members(source, "", 1)
    elif source.suffix.lower() in (".ipynb", ".json"):
        yield from _read(source.name, partial(io.FileIO, source))
    else:
        found = "is not a folder, a whole zip file or a notebook" if source.exists() else "does not exist"
        raise InputError(f"{source} {found}; give the folder or zip file of what the students handed in.")


def _members(file: Path | IO[bytes], prefix: str, depth: int) -> Iterator[File]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield from _read(prefix + member.filename, partial(archive.open, member), depth)


def _read(path: str, opener: Callable[[], IO[bytes]], depth: int = 0) -> Iterator[File]:
    if re.search(r"(^|/)(\.[^./]|__MACOSX)", path):  # hidden, as Jupyter's checkpoints are
        return
    try:
        with opener() as file:
            content = file.read(MOST_MB * 10**6 + 1)
        if len(content) > MOST_MB * 10**6:
            yield File(path, problem=f"is over the limit of {MOST_MB} MB")
        elif path.lower().endswith(".zip") and depth < _DEEPEST_ZIP:
            yield from _members(io.BytesIO(content), f"{path}/", depth + 1)
        else:
            yield _parse(path, content)
    except _UNREADABLE:
        yield File(path, problem=_DAMAGED)


def _parse(path: str, content: bytes) -> File:
    try:
        document = json.loads(content)
        outputs = [output for cell in document.get("cells", []) for output in cell.get("outputs", [])]
        records = document.get(FIELD) or [out["data"][MIME] for out in outputs if MIME in out.get("data", {})]
        answers: dict[str, list] = {}
        for each in records:
            record = float(each["time"]), str(each["question"]), each["value"]
            answers.setdefault(str(each["code"]), []).append(record)
        if answers:
            return File(path, answers)
        code = document.get("metadata", {}).get("voomkit", {}).get("code")
        problem = "has no recorded answers: its cells were not run, or it was saved without their output"
        return File(path, {str(code): []} if code else {}, problem if "cells" in document else _NO_ANSWERS)
    except _MALFORMED:
        codes = re.findall(rb'"code": "(\w+)"', content)[:1]
        is_ours = codes or path.lower().endswith((".ipynb", ".json"))
        return File(path, {code.decode(): [] for code in codes}, _DAMAGED if is_ours else _NO_ANSWERS)


def sort_files(files: list[File], entries: list[Entry]) -> tuple[dict[str, Submission], list[str]]:
    """Each student's submission, by code, and notes on the files that belong to no student.

    A file belongs to the student whom its path names, as in a learning platform's download. If the path names no
    one, the code in the answers decides. So a classmate's file earns nothing, and costs the classmate nothing.
    """
    names = {entry.code: entry.student.name for entry in entries}
    aliases = _aliases(entries)
    own: dict[str, list[File]] = {code: [] for code in names}
    strays = []
    for file in files:
        named = _named(file.path, aliases)
        owners = [code for code in file.answers if code in (named or names)] or named
        if len(owners) == 1:
            own[owners[0]].append(file)
        elif file.problem != _NO_ANSWERS:
            problem = file.problem or "does not answer the work of exactly one student in this key"
            strays.append(f"{file.path} {problem}.")
    return {code: _submission(code, each, names) for code, each in own.items()}, strays


def _submission(code: str, files: list[File], names: dict[str, str]) -> Submission:
    found = Submission(files=[file.path for file in files if file.answers.get(code)])
    records = sorted((each for file in files for each in file.answers.get(code, [])), key=itemgetter(0))
    found.answers = {question: value for _, question, value in records}
    if len(found.files) > 1 and any(value != found.answers[question] for _, question, value in records):
        found.notes.append(f"{len(found.files)} files disagree; the latest answer to each question counts.")
    work = [file for file in files if file.problem != _NO_ANSWERS]  # not counts.tsv and the like
    for file in work or files:
        if file.problem:
            found.notes.append(f"{file.path} {file.problem}.")
        for other in [other for other, answers in file.answers.items() if answers and other != code]:
            whose = f"the data of {names[other]}" if other in names else "data that this key did not make"
            found.notes.append(f"{file.path} answers {whose}, which earns nothing.")
    return found


def _aliases(entries: list[Entry]) -> dict[str, list[str]]:
    """Map each name, id and code, as a path might spell it, to the codes of the students who have it."""
    aliases: dict[str, list[str]] = {}
    for entry in entries:
        words = _words(entry.student.name)
        labels = {"".join(words[i:] + words[:i]) for i in range(len(words))}  # the family name may come first
        for label in entry.student.ids.values():
            labels.add("".join(_words(label.removeprefix("Participant ").partition("@")[0])))
        for label in labels | {entry.code}:
            if len(label) >= (5 if label.isdigit() else 2):  # not the (1) of a copy, or a year
                aliases.setdefault(label, []).append(entry.code)
    return aliases


def _named(path: str, aliases: dict[str, list[str]]) -> list[str]:
    """The student whom the path names first, or several if they share the name.

    Canvas and Moodle put the student before the file's own name. Blackboard writes TITLE_USERNAME_attempt_DATE.
    """
    if attempt := re.search(r"([^/]*?)_attempt_\d{4}-", path):
        parts = attempt[1].split("_")  # a username may hold underscores too
        endings = ("".join(_words("_".join(parts[i:]).partition("@")[0])) for i in range(1, len(parts)))
        return next((aliases[ending] for ending in endings if ending in aliases), [])
    for part in path.split("/"):
        words = _words(part)[:40]
        runs = ["".join(words[i:j]) for i in range(len(words)) for j in range(len(words), i, -1)]
        if fits := [aliases[run] for run in runs if run in aliases]:
            votes = {code: sum(code in codes for codes in fits) for code in fits[0]}
            return [code for code, n in votes.items() if n == max(votes.values())]
    return []


def _words(text: str) -> list[str]:
    """Split text into words in lower case, without their accents."""
    letters = [each for each in unicodedata.normalize("NFKD", text) if unicodedata.category(each)[0] != "M"]
    return re.findall(r"[^\W_]+", "".join(letters).casefold())
