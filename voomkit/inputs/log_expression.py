"""Expression that was normalised before it reached us: the input of limma-trend."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.inputs.count_checks import LARGEST_LOG
from voomkit.inputs.counts import positions
from voomkit.inputs.table import LARGEST_LOG_VALUE

_ENOUGH_GENES = 100  # among so many, some TPM is large


@dataclass(frozen=True, repr=False, eq=False)
class LogExpression:
    """Expression (genes by samples; NaN where missing), aligned with a sample sheet and gene annotation.

    `values` are as the table had them, until `logged` takes the logs of TPM, CPM or FPKM and sets `took_log`.
    """

    values: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    notes: tuple[str, ...]
    took_log: bool = False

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
                    'read_counts; for TPM, CPM or FPKM pass values="tpm" (--values tpm).'
                )
            return self
        is_negative = np.nanmin(self.values) < 0
        if is_negative or (highest < LARGEST_LOG and len(self.values) >= _ENOUGH_GENES):
            sign = "Some values are negative" if is_negative else f"The largest value is only {highest:.3g}"
            raise InputError(
                f'{sign}, so they are logs already; pass values="log2" (--values log2), without take_log.'
            )
        notes = (*self.notes, "Took log2(x + 1) of every value.")
        return replace(self, values=np.log2(self.values + 1), notes=notes, took_log=True)

    def subset(self, genes: Any = None, samples: Any = None) -> Self:
        """Keep some genes or samples, given as names or as a boolean mask."""
        rows = positions(self.values.index, genes, "gene")
        columns = positions(self.values.columns, samples, "sample")
        return replace(
            self,
            values=self.values.iloc[rows, columns],
            samples=self.samples.iloc[columns],
            genes=self.genes.iloc[rows],
        )

    def __repr__(self) -> str:
        size = f"LogExpression: {len(self.values):,} genes x {len(self.samples):,} samples"
        return "\n".join([size, *(f"  note: {note}" for note in self.notes)])


def log_unit(data: object) -> str:
    """For an axis. Values that were never counts may be TPM, FPKM or anything."""
    return "log2 values" if isinstance(data, LogExpression) else "log2 CPM"
