"""The numbers that the checks of samples work on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from voomkit.analysis.result import Analysis
from voomkit.inputs.counts import Counts
from voomkit.method.design.sheet import compared_groups
from voomkit.method.numerics.arrays import gene_chunks
from voomkit.method.numerics.span import Span
from voomkit.method.steps.log_values import filled

_MOST_GENES = 2000
_FEWEST_GENES = 500
_MOST_VALUES = 2_500_000
_SOLID_COUNT = 10


@dataclass(frozen=True, eq=False)
class Evidence:
    """The most variable genes' log values (`y`, genes by samples) and the `span` of what explains them.

    Each gene is scaled by the SD usual at its expression, so that noisy low counts do not decide anything.
    `groups` are those compared, and `allowed` holds the columns in the span that the design lacks.
    """

    y: np.ndarray
    span: Span
    names: pd.Index
    groups: dict[str, pd.Series]
    allowed: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(cls, result: Analysis) -> Self:
        fit, values = result.fit, result.fit.values.to_numpy()
        usual = 1 / fit.voom.weights.to_numpy().mean(axis=1) if fit.voom else np.asarray(fit.s2_prior)
        usual = np.broadcast_to(usual, len(values))
        variances = np.concatenate(
            [filled(values[genes]).var(axis=1) for genes in gene_chunks(*values.shape)]
        )
        if isinstance(result.data, Counts):
            solid = result.data.counts.to_numpy().mean(axis=1) >= _SOLID_COUNT
        else:
            solid = np.isnan(values).mean(axis=1) < 0.1
        most = np.clip(_MOST_VALUES // values.shape[1], _FEWEST_GENES, _MOST_GENES)
        genes = np.lexsort((np.nan_to_num(variances / usual), solid))[-min(most, max(solid.sum(), 50)) :]
        y = np.nan_to_num(filled(values[genes]) / np.sqrt(usual[genes, None]))
        groups = compared_groups(result.design, result.contrasts.values())
        return cls(y, result.design.span, fit.values.columns, groups)

    def without(self, names: Collection[str]) -> Self:
        """For the checks that need only `y`, `span` and `names`."""
        if (kept := ~self.names.isin(names)).all():
            return self
        return replace(self, y=self.y[:, kept], span=self.span.on_rows(kept), names=self.names[kept])

    def allowing_for(self, columns: np.ndarray) -> Self:
        return replace(self, span=self.span.plus(columns), allowed=(*self.allowed, columns))
