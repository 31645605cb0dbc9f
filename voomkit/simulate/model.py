"""What all simulated designs have in common: the abundance of genes, the count model and the result."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voomkit import datasets
from voomkit.errors import InputError, require_whole
from voomkit.inputs.counts import Counts
from voomkit.method.steps.filtering import filter_by_expr

Seed = int | np.random.Generator

MAX_VALUES = 50_000_000  # genes times samples


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """An experiment: its `data` and the `truth` behind them.

    `truth` has, by gene, `is_de`, `log_fc` (log2, B over A) and, for simulated counts, `baseline_cpm`.
    `formula` and `contrast` are the analysis that compares the two groups.
    """

    data: Counts
    truth: pd.DataFrame
    formula: str = "~ group"
    contrast: str = "group[B] - group[A]"

    @classmethod
    def of(cls, counts: np.ndarray, samples: pd.DataFrame, truth: pd.DataFrame, **options: Any) -> Self:
        """Label an array of counts with the genes of `truth` and the `samples`. `options` go to `Counts`."""
        table = pd.DataFrame(counts, truth.index, samples.index)
        return cls(Counts(table, samples, assume_counts=True, **options), truth)

    @property
    def is_de(self) -> pd.Series:
        return self.truth["is_de"]

    def __repr__(self) -> str:
        return f"Simulation with {self.is_de.sum():,} truly changed genes\n{self.data!r}"


def truth_of(log_fc: Any, genes: pd.Index) -> pd.DataFrame:
    """The `truth` of a simulation, from each gene's true log2 fold change."""
    return pd.DataFrame({"is_de": log_fc != 0, "log_fc": log_fc}, genes)


def baseline(n_genes: int = 10_000) -> np.ndarray:
    """Each gene's fraction of a library, in rising order: evenly spaced quantiles of airway's expressed genes."""
    require_whole("n_genes", n_genes, 1, MAX_VALUES)
    totals = _airway_totals()
    fractions = np.interp((np.arange(n_genes) + 0.5) / n_genes * len(totals), np.arange(len(totals)), totals)
    return fractions / fractions.sum()


@cache
def _airway_totals() -> np.ndarray:
    airway = datasets.airway()
    return np.sort(airway.counts[filter_by_expr(airway, group="dex")].sum(axis=1))


def negative_binomial(mean: ArrayLike, dispersion: ArrayLike, seed: Seed = 0) -> np.ndarray:
    """Counts with variance mean + dispersion x mean^2: Poisson sampling of a gamma-distributed true level.

    The dispersion is the squared biological CV; 0 gives Poisson counts. The two arguments are broadcast.
    """
    means, phi = np.broadcast_arrays(np.asarray(mean, dtype=float), np.asarray(dispersion, dtype=float))
    if not (np.isfinite(means + phi).all() and (means >= 0).all() and (phi >= 0).all()):
        raise InputError("Means and dispersions must be finite and not negative; check the values.")
    rng = generator(seed)
    phi = np.maximum(phi, 1e-12)
    return rng.poisson(means * rng.gamma(1 / phi, phi))


def binomial(counts: ArrayLike, probability: ArrayLike, seed: Seed = 0) -> np.ndarray:
    """Keep each read with this probability. A seed gives the same result in every version of NumPy."""
    # NumPy 2.5 changed the draws of Generator.binomial. Those of RandomState are frozen.
    frozen = np.random.RandomState(generator(seed).bit_generator)
    return frozen.binomial(np.rint(counts).astype(np.int64), np.asarray(probability, dtype=float))


def generator(seed: Seed) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator):
        require_whole("seed", seed, 0)
    return np.random.default_rng(seed)
