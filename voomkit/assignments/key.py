"""The lecturer's key: a line with the secret seed, then a line for each student. Lines are only ever added.

It holds the answers too, so marking does not depend on a later version of numpy drawing the same numbers.
"""

import hmac
import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

from voomkit.assignments.answers import ASSIGNMENTS
from voomkit.assignments.roster import Student
from voomkit.errors import InputError
from voomkit.inputs.reading.text import require_file

FORMAT = 1
_LETTERS = "bcdfghjkmnpqrstvwxz"  # without vowels, a code cannot spell a word or a month


@dataclass(frozen=True)
class Entry:
    """One student's line of the key.

    Their gene ids start with `code`, and `checksum` identifies their counts. `gene` is the gene that a question
    asks about, and `expected` holds what each answer is marked against.
    """

    student: Student
    code: str
    folder: str
    checksum: str
    gene: str
    expected: dict[str, Any]


@dataclass(frozen=True)
class Key:
    path: Path
    assignment: str
    secret: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    entries: list[Entry] = field(default_factory=list)
    maxima: dict[str, float] = field(default_factory=dict)  # the maximum marks in the latest roster

    @classmethod
    def read(cls, path: Path) -> Self:
        require_file(path)
        try:
            head, *rows = map(json.loads, path.read_bytes().splitlines())
            if head["voomkit_key"] == FORMAT and head["assignment"] in ASSIGNMENTS:
                key = cls(path, head["assignment"], head["secret"])
                for row in rows:
                    if "maxima" in row:
                        key.maxima.update(row["maxima"])
                    else:
                        key.entries.append(Entry(**row | {"student": Student(**row["student"])}))
                return key
        except (ValueError, LookupError, TypeError):
            pass
        raise InputError(
            f"{path} is not a key of this version of voomkit, or it is damaged; give the file that `voomkit assign` "
            "wrote, or your backup of it."
        )

    def begin(self, maxima: dict[str, float]) -> None:
        """Create the file if it is new, and record the gradebook's maximum marks if they have changed."""
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600, exist_ok=False)
            self._append({"voomkit_key": FORMAT, "assignment": self.assignment, "secret": self.secret})
        if not maxima.items() <= self.maxima.items():
            self._append({"maxima": maxima})

    def add(self, entry: Entry) -> None:
        self._append(asdict(entry))
        self.entries.append(entry)

    def new_code(self) -> str:
        taken = {entry.code for entry in self.entries}
        digests = (self._digest(f"code {number}") for number in count(len(taken)))
        codes = ("".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:6]) for digest in digests)
        return next(code for code in codes if code not in taken)

    def seed(self, code: str) -> int:
        """A student's seed, from which neither the secret nor another student's seed can be worked out."""
        return int.from_bytes(self._digest(f"seed {code}"))

    def _digest(self, text: str) -> bytes:
        return hmac.digest(self.secret.encode(), text.encode(), "sha256")

    def _append(self, row: dict[str, Any]) -> None:
        size = self.path.stat().st_size
        try:
            with self.path.open("ab") as file:
                file.write(f"{json.dumps(row)}\n".encode())
        except BaseException:
            os.truncate(self.path, size)  # half a line would spoil the whole key
            raise
