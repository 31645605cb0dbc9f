"""Counts, or values on a log scale, with what is known about their samples and genes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, require_choice, suggestion
from voomkit.inputs import Kind, Note
from voomkit.inputs.count_checks import LARGEST_LOG, judged_as_counts, require_possible
from voomkit.inputs.numerals import as_text
from voomkit.inputs.runs import Columns, Sums, certain_runs, enough_cells, not_excluded, sums_by
from voomkit.inputs.table import LARGEST_LOG_VALUE, tidy
from voomkit.options import LIBRARIES, Reading

_LIBRARY_NOTES = {
    "full-length": "Counts were corrected for changes in each gene's length between samples (length-scaled TPM), "
    "as suits full-length libraries.",
    "three-prime": "Counts were not corrected for gene length, as suits 3' tag libraries.",
}
FILE_OPTIONS = ("annotation", "tx2gene", "strand")  # only `read_counts` takes these
_ENOUGH_GENES = 100  # a table of TPM with this many genes always has a large value

Positions = np.ndarray | slice


class Expression(ABC):
    """What `Counts` and `LogExpression` share. `samples` has a row for each sample, and `genes` for each gene.

    `notes` says, in sentences, what the reader left out or changed. `unit` names the values of `log2()`.
    """

    samples: pd.DataFrame
    genes: pd.DataFrame
    notes: tuple[Note, ...]
    unit: ClassVar[str]

    @abstractmethod
    def log2(self) -> pd.DataFrame:
        """Expression on the log2 scale, genes by samples."""

    @abstractmethod
    def _numbers_at(self, rows: Positions, columns: Positions) -> dict[str, Any]:
        """The fields that hold numbers, cut down to some genes and samples."""

    def subset(self, genes: Any = None, samples: Any = None) -> Self:
        """Keep some genes or samples, given as names or as a boolean mask. Library sizes are kept."""
        rows = positions(self.genes.index, genes, "gene")
        columns = positions(self.samples.index, samples, "sample")
        return self._with(
            samples=self.samples.iloc[columns], genes=self.genes.iloc[rows], **self._numbers_at(rows, columns)
        )

    def replace(self, **fields: Any) -> Self:
        """A copy with other `samples`, `genes`, `notes`, `lib_size` or `norm_factors`, aligned by label."""
        allowed = ("samples", "genes", "notes", "lib_size", "norm_factors")
        for name, value in fields.items():
            require_choice("field", name, [field for field in allowed if hasattr(self, field)])
            old = getattr(self, name)
            fields[name] = tuple(map(Note, value)) if name == "notes" else _aligned(name, value, old)
        return self._with(**fields)

    def exclude(self, samples: Sequence[str]) -> Self:
        """Leave some samples out, with a note. Prefer the `exclude` of `read_counts`, which acts before any check."""
        notes: list[str] = [*self.notes]
        kept = self.samples.index[not_excluded(self.samples, samples, notes)]
        return self.subset(samples=kept).replace(notes=notes)

    def noting(self, text: str, kind: Kind = "read") -> Self:
        """A copy with one more note."""
        return self._with(notes=(*self.notes, Note(text, kind)))

    def _with(self, **fields: Any) -> Self:
        changed = copy(self)
        vars(changed).update(fields)
        return changed


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Counts(Expression):
    """Counts (genes by samples), aligned by label with a sample sheet and gene annotation. R: `DGEList`.

    The tables are checked as by `read_counts`, which has the same keywords.

    For salmon, kallisto and RSEM, `by_library` holds two tables: the estimated counts, which suit 3' tag libraries,
    and the `length_scaled` counts, which suit full-length ones. `counts` is the second, unless `library` is
    "three-prime".
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    lib_size: pd.Series
    norm_factors: pd.Series
    notes: tuple[Note, ...]
    library: str | None
    by_library: dict[str, pd.DataFrame]
    separate_libraries: bool
    unit = "log2 CPM"

    def __init__(
        self,
        counts: pd.DataFrame,
        samples: pd.DataFrame | None = None,
        genes: pd.DataFrame | None = None,
        *,
        separate_libraries: bool = False,
        notes: tuple[str, ...] = (),
        length_scaled: pd.DataFrame | None = None,
        **keywords: Any,
    ) -> None:
        if for_files := sorted(keywords.keys() & FILE_OPTIONS):
            raise InputError(f"{listing(for_files)} is an option of read_counts, not of Counts.")
        options = Reading.of_keywords(keywords)
        noted = list(notes)
        values, sheet, genes = tidy(counts, samples, noted, options, genes)
        require_possible(values)
        if options.sum_by:
            sums: Sums | None = sums_by(sheet, options.sum_by, values.to_numpy())
        else:
            sums = None if separate_libraries else certain_runs(values, sheet)
        if not options.assume_counts:
            values = judged_as_counts(values, None if samples is None else sheet, sums, noted)
        by_library = {}
        if length_scaled is not None:
            scaled = tidy(length_scaled, samples, [], options)[0]
            by_library = {"full-length": scaled, "three-prime": values}
            if not scaled.equals(values):
                noted.append(Note(_LIBRARY_NOTES["full-length"], "library"))
        vars(self).update(
            counts=by_library.get("full-length", values),
            samples=sheet,
            genes=genes,
            lib_size=values.sum().rename("lib_size"),
            norm_factors=pd.Series(1.0, values.columns, name="norm_factors"),
            notes=tuple(map(Note, noted)),
            separate_libraries=separate_libraries,
            library=None,
            by_library=by_library,
        )
        if sums is not None:
            vars(self).update(vars(self._summed(sums, options.min_cells)))
        if empty := as_text(self.counts.columns[self.counts.to_numpy().max(axis=0) == 0]):
            raise InputError(
                f"Empty sample: every count is 0 in {listing(empty)}. Check how it was counted, "
                f"or leave it out with {option('exclude', empty)}."
            )

    @property
    def effective_lib_size(self) -> pd.Series:
        """Library size times normalisation factor."""
        return (self.lib_size * self.norm_factors).rename("effective_lib_size")

    def sum_by(self, column: Columns, min_cells: int = Reading.min_cells) -> Self:
        """Add up the samples that share a value of a sheet column: the lanes of a library, or a donor's cells.

        column: a column of `samples`, or a list for one sum of each combination. The sums are named by its
            values. Columns of the sheet that differ within a sum are dropped, and so is any normalisation.
        min_cells: sums of fewer single cells are left out. The sample column `n_cells` counts the cells.

        >>> vk.datasets.airway().sum_by("dex").lib_size.to_dict()
        {'untrt': 89561179.0, 'trt': 85955244.0}
        """
        sums = sums_by(self.samples, column, self.counts.to_numpy(), self.lib_size.to_numpy())
        return self._summed(sums, min_cells)

    def _summed(self, sums: Sums, min_cells: int) -> Self:
        notes: list[str] = [*self.notes, sums.note]
        summed = self._with(
            counts=sums.of(self.counts),
            by_library={name: sums.of(counts) for name, counts in self.by_library.items()},
            samples=sums.samples,
            lib_size=sums.of(self.lib_size.to_frame().T).iloc[0],
            norm_factors=pd.Series(1.0, sums.samples.index, name="norm_factors"),
        )
        if sums.of_cells:
            summed = summed.subset(samples=enough_cells(sums.samples, min_cells, notes))
        return summed.replace(notes=notes)

    def with_library(self, library: str) -> Self:
        """The counts for "full-length" libraries, corrected for gene length, or for "three-prime" ones."""
        require_choice("library", library, LIBRARIES)
        if not self.by_library:
            return self._with(library=library)
        new_note = Note(_LIBRARY_NOTES[library], "library")
        notes = tuple(new_note if note.kind == "library" else note for note in self.notes)
        return self._with(library=library, counts=self.by_library[library], notes=notes)

    def log2(self, prior_count: float = 2) -> pd.DataFrame:
        """log2((r + c) / (L + 2c) x 1e6), where c is `prior_count` x L / mean(L). R: `cpm(log=TRUE)`."""
        size = self.effective_lib_size.to_numpy()
        prior = prior_count * size / size.mean()
        logs = np.log2((self.counts.to_numpy() + prior) * (1e6 / (size + 2 * prior)))
        return pd.DataFrame(logs, self.counts.index, self.counts.columns, copy=False)

    def _numbers_at(self, rows: Positions, columns: Positions) -> dict[str, Any]:
        return {
            "counts": self.counts.iloc[rows, columns],
            "by_library": {name: counts.iloc[rows, columns] for name, counts in self.by_library.items()},
            "lib_size": self.lib_size.iloc[columns],
            "norm_factors": self.norm_factors.iloc[columns],
        }

    def __repr__(self) -> str:
        n_genes, n_samples = self.counts.shape
        millions = self.lib_size / 1e6
        lines = [
            f"Counts: {n_genes:,} genes x {n_samples:,} samples",
            f"library sizes: {millions.min():.1f} to {millions.max():.1f} million",
            f"sample columns: {', '.join(map(str, self.samples.columns)) or 'none'}",
        ]
        return "\n  ".join(lines + [f"note: {note}" for note in self.notes])


@dataclass(frozen=True, repr=False, eq=False)
class LogExpression(Expression):
    """Expression (genes by samples; NaN where missing), aligned with a sample sheet and gene annotation.

    `values` are those of the table. If they are TPM, CPM or FPKM, `logged` takes their logs and sets `took_log`.
    """

    values: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    notes: tuple[Note, ...]
    took_log: bool = False
    unit = "log2 values"  # of TPM, FPKM or anything else

    def logged(self, values: str) -> Self:
        """On the log2 scale, given what the table held: "log2", or "tpm" for any unit that is not a log."""
        require_choice("kind of values", values, ("log2", "tpm"))
        if self.took_log:
            return self
        highest = np.nanmax(self.values)
        if values == "log2":
            if highest > LARGEST_LOG_VALUE:
                raise InputError(
                    f"The largest value is {highest:,.0f}, so these are not logs. Read raw counts with "
                    f"read_counts; for TPM, CPM or FPKM pass {option('values', 'tpm')}."
                )
            return self
        is_negative = (lowest := np.nanmin(self.values)) < 0
        if is_negative and (highest > LARGEST_LOG_VALUE or lowest < -LARGEST_LOG_VALUE):
            raise InputError(
                f"The smallest value is {lowest:g}, but TPM, CPM and FPKM cannot be negative. If it marks a missing "
                "value, leave those cells blank or write NA."
            )
        if is_negative or (highest < LARGEST_LOG and len(self.values) >= _ENOUGH_GENES):
            sign = "Some values are negative" if is_negative else f"The largest value is only {highest:.3g}"
            raise InputError(
                f"{sign}, so they are logs already and need no take_log; pass {option('values', 'log2')}."
            )
        logged = self._with(values=np.log2(self.values + 1), took_log=True)
        return logged.noting("Took log2(x + 1) of every value.")

    def log2(self) -> pd.DataFrame:
        return self.values

    def _numbers_at(self, rows: Positions, columns: Positions) -> dict[str, Any]:
        return {"values": self.values.iloc[rows, columns]}

    def __repr__(self) -> str:
        size = f"LogExpression: {len(self.values):,} genes x {len(self.samples):,} samples"
        return "\n".join([size, *(f"  note: {note}" for note in self.notes)])


def require_counts(data: object) -> None:
    if not isinstance(data, Counts):
        raise InputError(
            f"This step takes Counts, not a {type(data).__name__}; make them with read_counts(...) or "
            "Counts(counts, samples)."
        )


def _aligned(name: str, value: Any, old: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """A new field in the order of the old one. New annotation may lack some genes."""
    if not isinstance(value, type(old)):
        raise InputError(f"The new {name} must be a {type(old).__name__}, not a {type(value).__name__}.")
    if not (value.index.is_unique and (name == "genes" or old.index.isin(value.index).all())):
        raise InputError(
            f"The new {name} must be labelled like the old ({listing(old.index, 3)}), once each; "
            "to leave samples out, use subset."
        )
    value = value.reindex(old.index)
    if isinstance(value, pd.DataFrame):
        return value
    numbers = pd.to_numeric(value, errors="coerce").astype(float).rename(name)
    if len(bad := value[~(np.isfinite(numbers) & (numbers > 0))]):
        raise InputError(
            f"The new {name} of sample {listing(bad.index)} is {bad.iloc[0]}; give each a positive number."
        )
    return numbers


def positions(labels: pd.Index, chosen: Any, what: str) -> Positions:
    """Where the chosen genes or samples are among the labels. They are given by name, or by a boolean mask."""
    if chosen is None:
        return slice(None)
    if not isinstance(chosen, Iterable):
        raise InputError(f"Choose {what}s by a list of names or a boolean mask, not by {chosen!r}.")
    values = np.atleast_1d(chosen if isinstance(chosen, pd.Series | pd.Index | str) else list(chosen))
    if values.dtype == bool:
        if isinstance(chosen, pd.Series) and not chosen.index.equals(labels):
            values = values[positions(chosen.index, labels, what)]
        if len(values) != len(labels):
            raise InputError(
                f"The mask has {len(values):,} values for {len(labels):,} {what}s; give one each."
            )
        return np.flatnonzero(values)
    # Compared as text, since an Entrez id may be given as a number.
    found = labels.astype(str).get_indexer(pd.Index(values).astype(str))
    if len(unknown := values[found < 0]):
        hint = suggestion(unknown[0], labels.delete(found[found >= 0]))
        raise InputError(f"Unknown {what} {listing(unknown)}{hint}; check the names.")
    if len(repeated := values[pd.Index(found).duplicated()]):
        raise InputError(f"The {what} {listing(repeated)} is chosen twice; list it once.")
    return found
