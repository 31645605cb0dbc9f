"""A count matrix with what is known about its samples and genes."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice, suggestion
from voomkit.inputs.count_checks import judged_as_counts, require_possible, require_reads
from voomkit.inputs.runs import Columns, Sums, certain_runs, sums_by
from voomkit.inputs.table import tidy

LIBRARIES = ("full-length", "three-prime")
_LIBRARY_NOTES = {
    "full-length": "Counts were corrected for changes in each gene's length between samples (length-scaled TPM), "
    "as suits full-length libraries.",
    "three-prime": "Counts were not corrected for gene length, as suits 3' tag libraries.",
}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Counts:
    """Counts (genes by samples), aligned by label with a sample sheet and gene annotation. R: `DGEList`.

    The tables are checked as by `read_counts`, whose options these are. `notes` says, in sentences, what was
    set aside or decided.

    For the files of salmon, kallisto and RSEM, `by_library` holds the counts that suit each kind of library.
    `counts` are the full-length ones unless `library` says otherwise. They are given as `length_scaled`.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    lib_size: pd.Series
    norm_factors: pd.Series
    notes: tuple[str, ...]
    library: str | None
    by_library: dict[str, pd.DataFrame]

    def __init__(
        self,
        counts: pd.DataFrame,
        samples: pd.DataFrame | None = None,
        genes: pd.DataFrame | None = None,
        *,
        sum_by: Columns | None = None,
        separate_libraries: bool = False,
        assume_counts: bool = False,
        sum_duplicates: bool = False,
        decimal: str | None = None,
        notes: tuple[str, ...] = (),
        length_scaled: pd.DataFrame | None = None,
    ) -> None:
        data = tidy(counts, samples, genes, sum_duplicates=sum_duplicates, decimal=decimal)
        found = [*notes, *data.notes]
        values = data.values
        sums = None if sum_by is None else sums_by(data.samples, sum_by)
        if sums is None and not separate_libraries:
            sums = certain_runs(values, data.samples, found)
        require_possible(values)
        if not assume_counts:
            values = judged_as_counts(values, None if samples is None else data.samples, sums, found)
        by_library = {}
        if length_scaled is not None:
            scaled = tidy(length_scaled, samples, sum_duplicates=sum_duplicates).values
            by_library = dict(zip(LIBRARIES, (scaled, values)))
            if not scaled.equals(values):
                found.append(_LIBRARY_NOTES["full-length"])
        vars(self).update(
            counts=by_library.get("full-length", values),
            samples=data.samples,
            genes=data.genes,
            lib_size=values.sum().rename("lib_size"),
            norm_factors=pd.Series(1.0, values.columns, name="norm_factors"),
            notes=tuple(found),
            library=None,
            by_library=by_library,
        )
        if sums is not None:
            vars(self).update(vars(self._summed(sums)))
        require_reads(self.counts)

    @property
    def effective_lib_size(self) -> pd.Series:
        """Library size times normalisation factor."""
        return (self.lib_size * self.norm_factors).rename("effective_lib_size")

    def replace(self, **fields: Any) -> Self:
        """A copy with other `samples`, `genes`, `lib_size`, `norm_factors` or `notes`, aligned by label."""
        labels = {"samples": self.counts.columns, "lib_size": self.counts.columns}
        labels |= {"norm_factors": self.counts.columns, "genes": self.counts.index}
        for name, value in fields.items():
            require_choice("field", name, [*labels, "notes"])
            if name in labels and not (
                isinstance(value, pd.Series | pd.DataFrame)
                and value.index.is_unique
                and (name == "genes" or labels[name].isin(value.index).all())
            ):
                raise InputError(
                    f"The new {name} must be labelled like the old ({listing(labels[name], 3)}), once each; "
                    "to leave samples out, use subset."
                )
            if name in labels:
                fields[name] = _checked_field(name, value.reindex(labels[name]))
        return self._with(**fields)

    def sum_by(self, column: Columns) -> Self:
        """Add up the samples that share a value of a sheet column: the lanes of a library, or a donor's cells.

        column: a column of `samples`, or a list of them for one sum a combination. The sums are named by its
            values. Columns of the sheet that differ within a sum are dropped, and so is any normalisation.

        >>> vk.datasets.airway().sum_by("dex").lib_size.to_dict()
        {'untrt': 89561179.0, 'trt': 85955244.0}
        """
        return self._summed(sums_by(self.samples, column))

    def _summed(self, sums: Sums) -> Self:
        names = sums.samples.index
        return self._with(
            counts=sums.of(self.counts),
            by_library={name: sums.of(counts) for name, counts in self.by_library.items()},
            samples=sums.samples,
            lib_size=pd.Series(np.bincount(sums.codes, self.lib_size), names, name="lib_size"),
            norm_factors=pd.Series(1.0, names, name="norm_factors"),
            notes=(*self.notes, sums.note),
        )

    def with_library(self, library: str) -> Self:
        """The counts for "full-length" libraries, corrected for gene length, or for "three-prime" ones."""
        require_choice("library", library, LIBRARIES)
        if not self.by_library:
            return self._with(library=library)
        notes = [_LIBRARY_NOTES[library] if note in _LIBRARY_NOTES.values() else note for note in self.notes]
        return self._with(library=library, counts=self.by_library[library], notes=tuple(notes))

    def subset(self, genes: Any = None, samples: Any = None) -> Self:
        """Keep some genes or samples, given as names or as a boolean mask. Library sizes are kept."""
        rows = positions(self.counts.index, genes, "gene")
        columns = positions(self.counts.columns, samples, "sample")
        return self._with(
            counts=self.counts.iloc[rows, columns],
            by_library={name: counts.iloc[rows, columns] for name, counts in self.by_library.items()},
            samples=self.samples.iloc[columns],
            genes=self.genes.iloc[rows],
            lib_size=self.lib_size.iloc[columns],
            norm_factors=self.norm_factors.iloc[columns],
        )

    def _with(self, **fields: Any) -> Self:
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def __repr__(self) -> str:
        n_genes, n_samples = self.counts.shape
        millions = self.lib_size / 1e6
        return "\n".join(
            [
                f"Counts: {n_genes:,} genes x {n_samples:,} samples",
                f"  library sizes: {millions.min():.1f} to {millions.max():.1f} million",
                f"  sample columns: {', '.join(map(str, self.samples.columns)) or 'none'}",
                *(f"  note: {note}" for note in self.notes),
            ]
        )


def require_counts(data: object) -> None:
    if not isinstance(data, Counts):
        raise InputError(
            f"This step takes Counts, not a {type(data).__name__}; make them with read_counts(...) or "
            "Counts(counts, samples)."
        )


def _checked_field(name: str, value: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    kind = pd.DataFrame if name in ("samples", "genes") else pd.Series
    if not isinstance(value, kind):
        raise InputError(f"The new {name} must be a {kind.__name__}, not a {type(value).__name__}.")
    if kind is pd.DataFrame:
        return value
    numbers = pd.to_numeric(value, errors="coerce").astype(float).rename(name)
    if len(bad := value[~(np.isfinite(numbers) & (numbers > 0))]):
        raise InputError(
            f"The new {name} of sample {listing(bad.index)} is {bad.iloc[0]}; give each a positive number."
        )
    return numbers


def positions(labels: pd.Index, chosen: Any, what: str) -> np.ndarray | slice:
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
    found = labels.astype(str).get_indexer(
        pd.Index(values).astype(str)
    )  # an Entrez id may be given as a number
    if len(unknown := values[found < 0]):
        hint = suggestion(unknown[0], labels.delete(found[found >= 0]))
        raise InputError(f"Unknown {what} {listing(unknown)}{hint}; check the names.")
    if len(set(found)) < len(found):
        raise InputError(
            f"The {what} {listing(values[pd.Index(found).duplicated()])} is chosen twice; list it once."
        )
    return found
