"""One thing to tell the reader, and the wording that the checks share."""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import fill, indent

from voomkit.errors import in_words


@dataclass(frozen=True, repr=False)
class Finding:
    """`kind` names the check. A warning may change the results; anything else is for information."""

    kind: str
    title: str
    detail: str
    advice: str
    samples: tuple[str, ...] = ()
    is_warning: bool = True

    def __repr__(self) -> str:
        body = indent(f"{fill(self.detail, 98)}\n{fill(self.advice, 98)}", "  ")
        return f"{'Warning' if self.is_warning else 'Note'}: {self.title}\n{body}"


class Findings(list[Finding]):
    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self)) or "The checks found nothing to report."


def samples_are(names: Iterable[object], one: str, several: str) -> str:
    """Start a sentence with "Sample a is" or "Samples a and b are"."""
    names = list(names)
    return f"Sample {names[0]} {one}" if len(names) == 1 else f"Samples {in_words(names)} {several}"
