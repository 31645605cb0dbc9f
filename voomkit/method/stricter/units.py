"""A contrast's estimate as a sum of independent parts, one from each unit: a sample, or a subject."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from voomkit.method.design.design import Design
from voomkit.method.design.sheet import indicators, name_suggests
from voomkit.method.numerics.least_squares import LeastSquares, block_sums


@dataclass(frozen=True, eq=False)
class Units:
    """One contrast, under a model whose weights are the same for every gene.

    The estimate is a weighted sum of the samples; `coefficients` holds those weights, and `v` is its unscaled
    variance. Each unit contributes a `fraction` of v and has `df` residual degrees of freedom, which for a sample
    is 1 - leverage. `subjects` has a code for each sample, or is None if the units are the samples.
    """

    model: LeastSquares
    subjects: np.ndarray | None
    coefficients: np.ndarray
    v: float
    fraction: np.ndarray
    df: np.ndarray
    _scoring: np.ndarray

    @classmethod
    def of(cls, model: LeastSquares, contrast: np.ndarray, subjects: np.ndarray | None) -> Self:
        _, weights, factor = next(model.chunks(1))
        direction = model.expand(factor.solve(model.on_q(contrast[:, None])).T)
        direction[np.abs(direction) < 1e-9 * np.abs(direction).max()] = 0
        coefficients = model.precision(weights, direction)[0]
        parts = by_unit(coefficients * direction[0], subjects)
        if subjects is None:  # every sample's residual measures its noise, even if the contrast ignores it
            direction = np.ones(direction.shape)
        scoring = model.precision(weights, direction)[0]
        variance = by_unit(scoring * direction[0], subjects)
        projected = factor.forward(by_unit(model.q.T * scoring, subjects)[:, :, None])
        df = 1 - np.square(projected).sum(axis=(0, 2)) / np.where(variance > 0, variance, 1)
        df[(df < 1e-6) | (variance <= 0)] = 0
        scale = 1 / np.sqrt(np.where(df > 0, variance * df, np.inf))
        scoring = scoring * (scale if subjects is None else scale[subjects])
        return cls(model, subjects, coefficients, parts.sum(), parts / parts.sum(), df, scoring)

    def scores(self, residuals: np.ndarray) -> np.ndarray:
        """Genes by units: each unit's part of the estimate's error, scaled so that its square estimates s^2.

        v times the sum of `fraction` times the squared scores is the CR2 sandwich variance (Bell and McCaffrey 2002).
        """
        return by_unit(residuals * self._scoring, self.subjects)


def by_unit(values: np.ndarray, subjects: np.ndarray | None) -> np.ndarray:
    return values if subjects is None else block_sums(values, subjects)


def fixed_subjects(design: Design, a: np.ndarray) -> np.ndarray | None:
    """The codes of a factor of the design that stands for subjects with three or more samples, if there is one.

    `a` holds the contrast's weights on the samples. The contrast must compare samples within subjects. A batch
    differs from a subject in that there are few batches, each with replicates of the same condition.
    """
    candidates = {
        ":".join(v.name for v in term): pd.MultiIndex.from_arrays([v.values.argmax(axis=1) for v in term])
        for term in design.terms
        if term and all(v.levels for v in term)
    }
    candidates |= dict(design.samples.items()) if design.is_matrix else {}
    coded = {str(name): values.factorize(use_na_sentinel=False)[0] for name, values in candidates.items()}
    # Three mice at six times look like six mice at three times, so the name decides, and then the most levels.
    for name in sorted(coded, key=lambda name: (name_suggests(name) != "subject", -coded[name].max())):
        codes = coded[name]
        sizes = np.bincount(codes)
        if min(len(sizes), sizes.max()) < 3 or np.abs(block_sums(a.T, codes)).max() > 1e-8:
            continue
        if len(sizes) < 2 * np.median(sizes):
            conditions = design.matrix.loc[:, design.matrix.round(9).nunique() <= sizes.max()]
            if conditions.round(9).set_index(codes).reset_index().duplicated().any():
                continue
        largest = codes == codes[np.abs(a[:, 0]).argmax()]
        has_own_effect = design.span.holds(a[:, :1] * largest[:, None]).all()  # as in genotype * treatment
        if not has_own_effect and (not design.is_matrix or design.span.holds(indicators(codes)).all()):
            return codes
    return None
