"""One linear model for each gene, and its fitted course over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.method.design.design import Design
from voomkit.method.design.variables import Grouping, quantity
from voomkit.method.numerics.least_squares import Solution
from voomkit.method.steps.expression import labelled_like
from voomkit.method.steps.observations import Observed, Result, Voom, observations


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """The fitted models. `sigma` is the residual standard deviation, on `df_residual` degrees of freedom."""

    voom: Voom | None
    _solution: Solution
    _average: np.ndarray

    @property
    def ave_expr(self) -> pd.Series:
        return self._by_gene(self._average, "ave_expr")

    @property
    def sigma(self) -> pd.Series:
        return self._by_gene(self._solution.sigma, "sigma")

    @property
    def df_residual(self) -> pd.Series:
        return self._by_gene(self._solution.df, "df_residual")

    @property
    def coefficients(self) -> pd.DataFrame:
        """Genes by design columns; missing where a gene's own missing values leave one undetermined."""
        columns = self.design.matrix.columns
        return pd.DataFrame(self.estimates(np.eye(len(columns))), self.observations.values.index, columns)

    @property
    def fitted(self) -> pd.DataFrame:
        return labelled_like(self.estimates(self._solution.model.x.T), self.observations.values)

    def estimates(self, contrasts: np.ndarray) -> np.ndarray:
        """Genes by contrasts, each of which is a column of weights on the design's columns."""
        model, estimates = self._solution.model, self._solution.estimates(contrasts)
        if not model.complete:
            estimates[np.isnan(model.unscaled_variances(contrasts, len(estimates)))] = np.nan
        return estimates

    def __repr__(self) -> str:
        block = f", correlation {self.correlation:.2f} within blocks" if self.block is not None else ""
        n_genes, n_samples = self.observations.values.shape
        return (
            f"Fit of {self.design.formula}: {n_genes:,} genes, {n_samples} samples, "
            f"{self.design.df_residual} residual df{block}"
        )


def lm_fit(
    data: Observed,
    design: Design | None = None,
    weights: pd.DataFrame | pd.Series | None = None,
    block: Grouping | None = None,
    correlation: float | None = None,
) -> Fit:
    """Fit b = (X'WX)^-1 X'Wy to every gene. Smyth 2004. R: `lmFit`.

    data: the result of `voom`, which brings its design, weights and block; or a table of log2 values, in
        which missing values are left out gene by gene.
    design: the result of `model_matrix`.
    weights: a table like the values, or a Series by sample.
    block, correlation: the column of subjects measured repeatedly, and `duplicate_correlation`'s estimate.

    >>> data = vk.datasets.airway()
    >>> data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, "dex")))
    >>> vk.lm_fit(vk.voom(data, "~ cell + dex"))
    Fit of ~ cell + dex: 15,926 genes, 8 samples, 3 residual df
    """
    seen = observations(data, design, weights, block, correlation)
    model, y = seen.least_squares()
    solution = model.solve(y)
    if seen.structural is not None:
        solution = model.without(seen.structural, y, solution)
    average = seen.values.to_numpy().mean(axis=1)
    if np.isnan(average).any():
        average = seen.values.mean(axis=1).to_numpy()
    return Fit(seen, data if isinstance(data, Voom) else None, solution, average)


def sample_times(samples: pd.DataFrame, time: str) -> np.ndarray:
    """The sample column `time`, as numbers."""
    require_choice("sample column", time, samples.columns)
    return quantity(samples[time])


def time_trends(fit: Fit, time: str) -> pd.DataFrame:
    """Fitted log2 CPM, genes by sampled times, with the design's other terms held at their average."""
    design = fit.design
    times, first = np.unique(sample_times(design.samples, time), return_index=True)
    terms = [term for term in design.terms if any(time in variable.columns for variable in term)]
    if not terms or any(variable.columns != (time,) for term in terms for variable in term):
        raise InputError(
            f"The design {design.formula!r} does not give each gene one trend in {time!r}; add that column as "
            "a term of its own, or fit each group's samples separately."
        )
    labels = tuple(variable.label for term in terms for variable in term)
    prefixes = tuple(f"{label}{mark}" for label in labels for mark in "[:")
    is_time = [name in labels or name.startswith(prefixes) for name in design.matrix.columns]
    x = design.matrix.to_numpy()
    rows = np.where(is_time, x[first], x.mean(axis=0))
    columns = pd.Index(times.astype(int) if (times % 1 == 0).all() else times, name=time)
    return pd.DataFrame(fit.estimates(rows.T), fit.observations.values.index, columns)


def peak_times(fit: Fit, time: str) -> pd.Series:
    """The sampled time at which each gene's fitted trend is highest. Law et al. 2014.

    Flat genes have a peak too, by chance, so keep only those with a significant trend.
    """
    trends = time_trends(fit, time)
    return pd.Series(trends.columns[trends.to_numpy().argmax(axis=1)], trends.index, name="peak")
