"""Several quantifiers' estimates of the same samples, put on one scale (Teng et al. 2016)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice, suggestion

OFFSET = 0.5


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Quantifications:
    """Abundances (features by samples; TPM, FPKM or the like) from each quantifier, aligned by label.

    `samples` needs a `condition` column: samples of one condition are replicates. Some metrics need columns
    of `features`: `gene`, and `sign`, which is the true direction of change from the first condition to the
    second in alphabetical order (1, -1, 0 for none, missing for unknown).

    A feature that any quantifier leaves out or leaves blank is left out for all of them, so that none
    gains by skipping the hard ones. It still has its row in `features`.
    """

    values: dict[str, pd.DataFrame]
    samples: pd.DataFrame
    features: pd.DataFrame

    def __init__(
        self, values: Mapping[str, pd.DataFrame], samples: pd.DataFrame, features: pd.DataFrame | None = None
    ) -> None:
        if not isinstance(values, Mapping) or not values:
            raise InputError("Give the abundances by quantifier, as in {'salmon': table, 'RSEM': table}.")
        if "condition" not in samples or samples["condition"].isna().any():
            raise InputError("The sample sheet needs a 'condition' column with a value for every sample.")
        _require_unique(samples.index, "the sample sheet")
        tables = {name: _checked(name, table, samples.index) for name, table in values.items()}
        if features is None:
            features = pd.concat([table[[]] for table in tables.values()], axis=1)
        _require_unique(features.index, "the feature table")
        tables = {name: table.reindex(features.index) for name, table in tables.items()}
        complete = np.all([table.notna().all(axis=1) for table in tables.values()], axis=0)
        if not complete.any():
            raise InputError("No feature has a value from every quantifier; use the same ids in every table.")
        tables = {name: table[complete] for name, table in tables.items()}
        vars(self).update(values=tables, samples=samples, features=features)

    @property
    def measured(self) -> pd.Index:
        """The features that every quantifier measured: the rows of `values`."""
        return next(iter(self.values.values())).index

    @property
    def conditions(self) -> dict[str, pd.Index]:
        """The samples of each condition, in alphabetical order of condition."""
        return dict(self.samples.groupby(self.samples["condition"].astype(str)).groups)

    def log2(self, quantifier: str) -> pd.DataFrame:
        """log2(abundance + 0.5), the scale of every metric."""
        require_choice("quantifier", quantifier, self.values)
        return np.log2(self.values[quantifier] + OFFSET)

    def annotation(self, column: str) -> pd.Series:
        """A column of `features`, or an error that asks for it."""
        if column not in self.features:
            raise InputError(f"This metric needs a {column!r} column in the feature table; add one.")
        return self.features[column]

    def select(self, features: Any) -> pd.Index:
        """Those of `features`, given as ids or as a boolean Series, that every quantifier measured."""
        if isinstance(features, pd.Series) and pd.api.types.is_bool_dtype(features):
            features = features[features].index
        ids = [features] if isinstance(features, str) else list(features)
        if (chosen := self.measured[self.measured.isin(ids)]).empty:
            raise InputError("None of those features was measured; give their ids or a boolean Series.")
        return chosen

    def calibrate(self, controls: Any, level: float | None = None, per_sample: bool = False) -> Self:
        """Rescale each quantifier so that the median of the control features is 2 to the power `level`.

        `controls` are features expressed everywhere, such as housekeeping transcripts, as ids or a boolean
        Series. `level` defaults to the first quantifier's own. One factor serves all of a quantifier's
        samples, which leaves fold changes as they were; `per_sample=True` normalises the samples as well.
        """
        rows = self.measured.isin(self.select(controls))
        medians = {name: np.median(table[rows], axis=0) for name, table in self.values.items()}
        if at_zero := [name for name, median in medians.items() if not median.all()]:
            raise InputError(
                f"Most controls are 0 in a sample of {listing(at_zero)}; choose features that are always "
                "expressed, such as housekeeping transcripts."
            )
        overall = {name: np.median(table[rows]) for name, table in self.values.items()}
        target = next(iter(overall.values())) if level is None else 2.0**level
        present = medians if per_sample else overall
        scaled = {name: table * (target / present[name]) for name, table in self.values.items()}
        return type(self)(scaled, self.samples, self.features)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} ({len(samples)})" for name, samples in self.conditions.items())
        lines = [
            f"Quantifications: {len(self.measured):,} features x {len(self.samples):,} samples",
            f"  quantifiers: {', '.join(self.values)}",
            f"  conditions: {sizes}",
        ]
        if missing := len(self.features) - len(self.measured):
            lines.append(f"  note: {missing:,} more features lack a value from some quantifier; set aside")
        return "\n".join(lines)


def _checked(name: str, table: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    _require_unique(table.index, f"the rows of {name!r}")
    _require_unique(table.columns, f"the columns of {name!r}")
    if len(absent := samples.difference(table.columns)):
        raise InputError(
            f"{name!r} has no column for sample {listing(absent)}{suggestion(absent[0], table.columns)}; "
            "name the columns as in the sample sheet."
        )
    table = table[samples]
    if text := [sample for sample in samples if not pd.api.types.is_numeric_dtype(table[sample])]:
        raise InputError(f"{name!r} has text in sample {listing(text)}; give numbers only.")
    table = table.astype(float)
    if ((table < 0) | np.isinf(table)).any(axis=None):
        raise InputError(f"{name!r} has negative or infinite values; give abundances, not their logs.")
    return table


def _require_unique(labels: pd.Index, where: str) -> None:
    if labels.has_duplicates:
        raise InputError(f"{listing(labels[labels.duplicated()].unique())} is repeated in {where}; keep one.")
