"""From a table and a sample sheet as people have them to aligned, checked ones.

`Counts` and the file readers run the same checks, so they behave alike.
"""

from typing import Literal, Self

Kind = Literal["read", "summed", "excluded", "library", "rescaled", "symbols"]


class Note(str):
    """A sentence on what the reader did. Code tells notes apart by their `kind`, never by their words.

    "summed": columns were added up. "excluded": samples were left out. "library": whether counts were
    corrected for gene length. "rescaled": raw counts were recovered from normalised ones. "symbols": gene
    symbols were looked up. "read": anything else.
    """

    kind: Kind

    def __new__(cls, text: str, kind: Kind | None = None) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind or getattr(text, "kind", "read")
        return note
