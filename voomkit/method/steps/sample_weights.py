"""A weight for each sample, from how noisy it is across all genes.

The model is log var(y_gj) = delta_g + gamma_j - log w_gj, where gamma = Z g sums to zero and a sample's
weight is exp(-gamma_j). A gene's score for sample j is its weighted squared residual / s^2 - (1 - leverage).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd
from scipy.linalg import orth

from voomkit.errors import InputError, listing, require_choice
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import Grouping, group_codes
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.observations import Observed, observations
from voomkit.options import WEIGHT_METHODS

PRIOR_FRACTION_OF_GENES = 0.3  # real genes are correlated, so they are worth far fewer than their number
GENE_BY_GENE_PRIOR = 10
MAX_WEIGHTED_SAMPLES = 2000  # the information matrix has a row and a column for each
_INFORMATION_VALUES = 2**19  # genes times samples squared
_NO_VARIANCE = 1e-15
_MOST_STEPS = 300
_LONGEST_RUN = 128


def sample_weights(
    data: Observed,
    design: Design | None = None,
    method: str = "reml",
    prior_n: float | None = None,
    var_group: Grouping | Design | None = None,
) -> pd.Series:
    """Estimate sample weights from log values or the result of `voom`. Ritchie et al. 2006. R: `arrayWeights`.

    `var_group` shares one weight within each group; it may also be a design or a formula ("~ rin") for the
    log variances. A prior worth `prior_n` genes shrinks the weights to 1: by default 30% of the genes for
    "reml", and 10 for "genebygene", whose answer depends on the order of the genes.
    """
    require_choice("sample weight method", method, WEIGHT_METHODS)
    seen = replace(observations(data, design), block=None, correlation=None)
    model, y = seen.least_squares(informative=True)
    if seen.design.df_residual < 2:
        raise InputError("Sample weights need at least two residual df; add samples or do without them.")
    if y.shape[1] > MAX_WEIGHTED_SAMPLES:
        raise InputError(
            f"Sample weights are for up to {MAX_WEIGHTED_SAMPLES:,} samples, and there are {y.shape[1]:,}; do "
            "without them, since among so many one noisy sample matters little."
        )
    if prior_n is None:
        prior_n = default_prior_n(method, len(y))
    if not 0 < prior_n < np.inf:
        raise InputError(f"prior_n is a number of genes and must be above 0, not {prior_n}.")
    z = _variance_design(var_group, seen.design)
    model = replace(model, weights=np.broadcast_to(model.weights, y.shape))
    gamma = (_reml if method == "reml" else _gene_by_gene)(model, y, z, prior_n)
    if gamma is None:
        raise InputError(
            f"The weights of samples {listing(seen.values.columns, 3)} did not converge; check that no sample "
            "is a copy of another, or raise prior_n."
        )
    return pd.Series(np.exp(-gamma), seen.values.columns, name="sample_weight")


def default_prior_n(method: str | None, n_genes: int) -> float:
    return PRIOR_FRACTION_OF_GENES * n_genes if method == "reml" else GENE_BY_GENE_PRIOR


def is_formula(var_group: object) -> TypeGuard[str]:
    return isinstance(var_group, str) and var_group.lstrip().startswith("~")


def _variance_design(var_group: Grouping | Design | None, design: Design) -> np.ndarray:
    """Z: an orthonormal basis of the log variances that sum to zero."""
    samples = design.samples
    if isinstance(var_group, Design) or is_formula(var_group):
        z = design_for(samples, var_group).matrix.to_numpy()
    else:
        codes = np.arange(len(samples)) if var_group is None else group_codes(var_group, samples)
        z = np.eye(codes.max() + 1)[codes]
    return orth((z - z.mean(axis=0)) / np.linalg.norm(z, axis=0), rcond=1e-9)


def _reml(model: LeastSquares, y: np.ndarray, z: np.ndarray, prior_n: float) -> np.ndarray | None:
    """Fisher scoring on the scores summed over genes."""
    # The information affects the size of a step but not the solution, so it is estimated from a few genes.
    few = np.clip(_INFORMATION_VALUES // y.shape[1] ** 2, 4, 200)
    every = max(1, len(y) // few)
    spread = np.argsort(y.sum(axis=1))[every // 2 :: every]
    gamma = np.zeros(y.shape[1])
    last, rate = None, 1.0  # the last full step, and the fraction of it that was taken
    for _ in range(_MOST_STEPS):
        weights = np.exp(-gamma)
        parts = _scores(model.reweighted(model.weights * weights), y)
        score = sum(scores.sum(axis=0) for scores, _, _ in parts) + prior_n * (weights - 1)
        information = _information(model.reweighted(model.weights[spread] * weights))
        information = information * len(y) / len(spread) + prior_n * np.diag(weights)
        step = z @ np.linalg.solve(z.T @ information @ z, z.T @ score)
        if np.abs(step).max() < 1e-6:
            return gamma + step
        # Where the model fits badly, full steps overshoot and can cycle: shorten them by the secant method.
        if last is not None:
            rate = np.clip(rate / max(1 - step @ last / (last @ last), 1e-9), 0.05, 1)
        last, rate = step, min(rate, 1 / np.abs(step).max())
        gamma += rate * step
    return None


def _scores(model: LeastSquares, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """By chunk of genes: the scores, u = 1 - leverage, and the df. A gene with no information has zeros."""
    for genes, weights, factor in model.chunks(len(y)):
        effects = factor.solve(model.project(weights * y[genes]))
        squares = weights * np.square(y[genes] - model.expand(effects.T))
        present = 1 if model.complete else np.sign(weights)
        df = (y.shape[1] if model.complete else np.count_nonzero(weights, axis=1)) - factor.rank
        s2 = squares.sum(axis=1) / np.maximum(df, 1)
        used = (s2 > _NO_VARIANCE) & (df > 1)
        u = present - weights * model.fitted_variances(factor)
        u[~used] = 0
        squares *= (used / np.where(used, s2, 1))[:, None]
        yield squares - u, u, np.maximum(df, 1)


def _information(model: LeastSquares) -> np.ndarray:
    """The sum over genes of (I - H) o (I - H) - u u' / df, where H is the hat matrix and u = 1 - leverage."""
    n_genes, n = model.weights.shape
    total = np.zeros((n, n))
    for _, weights, factor in model.chunks(n_genes, n * n):
        roots = factor.forward(model.q.T[:, :, None]).T * np.sqrt(weights)[:, :, None]
        present = np.sign(weights)
        residual_makers = present[:, :, None] * np.eye(n) - roots @ roots.mT
        u = np.einsum("gii->gi", residual_makers)
        df = np.maximum(present.sum(axis=1) - factor.rank, 1)
        total += np.einsum("gij,gij->ij", residual_makers, residual_makers) - u.T @ (u / df[:, None])
    return total


def _gene_by_gene(model: LeastSquares, y: np.ndarray, z: np.ndarray, prior_n: float) -> np.ndarray:
    """One scoring step for each gene in turn, with the information accumulating.

    A loop over the genes would be slow. As the information grows, each step depends less on those just before
    it, so the steps of a run of genes are solved together, by iterating until they equal those of the loop.
    """
    information, gamma = prior_n * np.eye(y.shape[1]), np.zeros(y.shape[1])
    done, run = 0, model
    while done < len(y):
        genes = slice(done, done + min(1 + done // 6, _LONGEST_RUN))
        steps, inverse = np.zeros(y[genes].shape), None
        so_far = np.tri(len(steps))
        for _ in range(_MOST_STEPS):
            weights = model.weights[genes] * np.exp(steps - steps.cumsum(axis=0) - gamma)
            run = run.reweighted(weights)
            scores, u, df = map(np.concatenate, zip(*_scores(run, y[genes])))
            total, shared = u.cumsum(axis=0), u / df[:, None]
            if inverse is None:
                at_end = information + np.diag(total[-1]) - shared.T @ u
                inverse = z @ np.linalg.solve(z.T @ at_end @ z, z.T)
            explained = steps @ information + total * steps - (steps @ u.T * so_far) @ shared
            steps += (change := (scores - explained) @ inverse)
            if np.abs(change).max() * len(steps) < 1e-8:
                break
        information += np.diag(total[-1]) - shared.T @ u
        gamma, done = gamma + steps.sum(axis=0), genes.stop
    return gamma
