"""The questions in assignments.yaml, and the recording of a student's answers. Nothing here marks them."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import yaml

from voomkit import Counts
from voomkit.errors import InputError, require_choice

MIME = "application/vnd.voomkit.answer+json"
FIELD = "voomkit_answers"
_LISTS = ("genes", "sets")


@dataclass(frozen=True)
class Question:
    """`text` is Markdown, where {gene} and {code} are filled in for each student. `form` describes an answer.

    A student who loses points is told the `reminder`, or the explanation that `choices` has for the right choice.
    """

    title: str
    kind: Literal["number", "genes", "sets", "choice", "names"]
    text: str
    form: str
    choices: dict[str, str] = field(default_factory=dict)
    reminder: str = ""


@dataclass(frozen=True)
class Assignment:
    """`points` lists the questions in order. `contrasts` has a contrast for each one that asks for genes."""

    title: str
    lessons: str
    dataset: str
    factors: dict[str, list[str]]
    faults: list[str]
    contrasts: dict[str, str]
    points: dict[str, int]
    story: str
    guide: str


TEXTS = yaml.safe_load(Path(__file__).with_name("assignments.yaml").read_bytes())
QUESTIONS = {name: Question(**fields) for name, fields in TEXTS["questions"].items()}
ASSIGNMENTS = {name: Assignment(**fields) for name, fields in TEXTS["assignments"].items()}


class Answers:
    """Record a student's answers, as in `answer = Answers(data)` and then `answer("hits", genes)`.

    Each answer goes into the notebook's output and into the file `path`. The data's gene ids identify the student.
    """

    def __init__(self, data: Counts, path: str | Path = "answers.json") -> None:
        self.code = str(data.counts.index[0]).rstrip("0123456789")
        self.path = Path(path).absolute()

    def __call__(self, question: str, value: Any) -> None:
        from IPython.display import display

        require_choice("question", question, QUESTIONS)
        if value is ...:
            print("Not answered yet: replace the ... and run this cell again.")
            return
        value = tidy(question, value, self.code)
        record = {"code": self.code, "question": question, "value": value, "time": time.time()}
        shown = f"{value:g}" if isinstance(value, float) else repr(value)
        if (kind := QUESTIONS[question].kind) in _LISTS:
            shown = f"{len(value):,} {kind}"
        display({MIME: record, "text/plain": f"Recorded: {shown}. Save the notebook to keep it."}, raw=True)
        self.path.write_text(json.dumps({FIELD: [*self._others(question), record]}), encoding="utf-8")

    def _others(self, question: str) -> list[dict]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            records = json.loads(self.path.read_bytes())[FIELD]
            return [each for each in records if each["code"] == self.code and each["question"] != question]
        return []


def tidy(name: str, value: Any, code: str) -> Any:
    """Convert an answer to the number, string or list that the question asks for, or refuse it."""
    question = QUESTIONS[name]
    with suppress(TypeError, ValueError, OverflowError):
        if question.kind in _LISTS:
            return _ids(value, code)
        if question.kind == "names":
            return _words(value)
        single = np.asarray(value).item()
        if question.kind == "number" and isfinite(float(single)):
            return float(single)
        if (choice := str(single).strip().lower()) in question.choices:
            return choice
    ids = f" Every id in your data starts with {code!r}." if question.kind in _LISTS else ""
    raise InputError(f"{str(value)[:40]!r} is not an answer to {name!r}; give {question.form}.{ids}")


def _ids(value: Any, code: str) -> list[str]:
    """The ids in a list, a table of hits, one of its columns, or a mask."""
    if isinstance(value, pd.DataFrame):
        value = value.get("gene_id", value.index)
    if isinstance(value, pd.Series) and pd.api.types.is_numeric_dtype(value):
        value = value.index[value] if pd.api.types.is_bool_dtype(value) else value.index
    ids = _words(value)
    if not all(gene.startswith(code) for gene in ids):
        raise ValueError
    return ids


def _words(value: str | Iterable) -> list[str]:
    text = value if isinstance(value, str) else " ".join(map(str, value))
    return [word for word in dict.fromkeys(re.findall(r"\w+", text)) if word != "and"]
