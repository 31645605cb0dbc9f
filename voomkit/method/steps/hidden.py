"""Hidden factors: sources of variation that many genes share and that no sample column records."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_whole
from voomkit.inputs.counts import Counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.numerics.arrays import MOST_EXACT, leading_components, row_dot
from voomkit.method.numerics.span import Span
from voomkit.method.steps.ebayes import squeeze_var
from voomkit.method.steps.expression import by_gene, log_cpm, table_and_sheet
from voomkit.method.steps.observations import observations

FEWEST_GENES = 500
FEWEST_DF_LEFT = 3
MOST_AUTOMATIC = 10
DF_FOR_EACH = 5  # residual df for each factor that is taken automatically
STANDS_OUT = 2  # times the variance that noise could give a component
_NOISE_RESTORED = 0.3  # of an average component's variance; chosen so that null t-statistics have variance 1
_MOST_VALUES = 4_000_000
_BISQUARE = 4.685
_STEPS = 12


def hidden_factors(data: Any, design: Any, k: int | str = "auto", block: Any = None) -> Design:
    """The design with hidden factors added as covariates, named in its `hidden`. Wang et al. 2017.

    The factors start as the leading principal components of the residuals, which are uncorrelated with the
    design. A real batch seldom is, so these alone would remove its noise and leave its bias in every test. Each
    factor's correlation with the design is therefore estimated, by a robust regression of the genes' effects on
    their loadings. That assumes that real changes are unrelated to the loadings, or affect a minority of genes.

    data: filtered and normalised counts, or log2 values.
    design: a formula, matrix or `Design` with all that is known to matter. Any contrast of it can be tested.
    k: how many factors; "auto" takes those that stand out from noise, which may be none.
    block: the block of the analysis to come, which is refused.

    >>> data = vk.datasets.pasilla()
    >>> data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, "condition")))
    >>> vk.hidden_factors(data, "~ condition", 1)
    Design ~ condition + hidden1: 7 samples, 3 coefficients, 4 residual df
    """
    table, sheet = table_and_sheet(data)
    design = design_for(sheet, design)
    if block is not None:
        raise InputError(
            "Hidden factors cannot be combined with a block, as they would take the subjects' own differences "
            "for a batch. Put the subject in the design if each has every condition; otherwise use the block alone."
        )
    if k != "auto":
        require_whole('The number of hidden factors, unless "auto",', k, 0)
        most = max(0, min(design.df_residual // 2, design.df_residual - FEWEST_DF_LEFT))
        if int(k) > most:
            raise InputError(
                f"The design {design.formula!r} leaves {design.df_residual} residual df, enough for "
                f'{f"at most {most}" if most else "no"} hidden factors, not {k}; ask for fewer, or for "auto".'
            )
    if not k or (k == "auto" and design.df_residual < DF_FOR_EACH):
        return design
    y = spread_of_genes(data, design, max(_MOST_VALUES // table.shape[1], 4 * FEWEST_GENES)).to_numpy()
    if len(y) < FEWEST_GENES:
        raise InputError(
            f"Hidden factors are learnt from {FEWEST_GENES} or more genes with no missing value, and there are "
            f"{len(y)}; do without them."
        )
    return design.with_hidden(factors_in(y, design, k))


def spread_of_genes(data: Any, design: Design, most: int) -> pd.DataFrame:
    """The log2 values of up to `most` evenly spaced genes, without any that are constant or incomplete."""
    table = by_gene(data)
    chosen = np.isin(np.arange(len(table)), np.linspace(0, len(table) - 1, min(most, len(table))).round())
    if isinstance(data, Counts):
        chosen[chosen] = table.to_numpy()[chosen].any(axis=1)
        return log_cpm(data.subset(genes=chosen))
    values = observations(table[chosen], design).values
    return values[np.ptp(values.to_numpy(), axis=1) > 0]


def factors_in(y: np.ndarray, design: Design, k: int | str = "auto") -> np.ndarray:
    """Samples by factors, each with a standard deviation of 1."""
    span, average = design.span, y.mean(axis=1)
    residuals = span.residuals(y)
    squares = row_dot(residuals, residuals)
    axes = _axes(residuals / _sd(squares, span.df, average), span.df, k)
    if not axes.size:
        return axes
    loadings = residuals @ axes
    sd = _sd((squares - row_dot(loadings, loadings)).clip(min=0), span.df - axes.shape[1], average)
    factors = axes + _within_design((y - average[:, None]) / sd, loadings / sd, span)
    return factors / factors.std(axis=0, ddof=1)


def _axes(residuals: np.ndarray, df: int, k: int | str) -> np.ndarray:
    """The leading principal components of the residuals, corrected for the noise that they absorb."""
    most = min(df // DF_FOR_EACH, MOST_AUTOMATIC) if k == "auto" else int(k)
    if not most:
        return np.empty((residuals.shape[1], 0))
    has_all = residuals.shape[1] <= MOST_EXACT
    variances, axes = leading_components(residuals, df if has_all else most)
    rest = (np.vdot(residuals, residuals) - variances[:most].cumsum()) / (df - np.arange(1, most + 1))
    if k == "auto":
        # The largest component of pure noise has (1 + sqrt(df / genes))^2 times the average variance.
        stands_out = variances[:most] > STANDS_OUT * rest * (1 + np.sqrt(df / len(residuals))) ** 2
        most = np.flatnonzero(stands_out).max(initial=-1) + 1
    if not (most and has_all):
        return axes[:, :most]
    # The largest components also absorb noise, which makes p-values too small. Mixing in a little of the
    # smallest components offsets that.
    axes = axes[:, [*range(most), *range(-most, 0)]]
    axes *= np.where(((residuals @ axes) ** 3).sum(axis=0) < 0, -1, 1)  # signs that ignore the samples' order
    mixed = np.minimum(_NOISE_RESTORED * rest[most - 1] / (variances[:most] - variances[-most:]), 0.5)
    return np.sqrt(1 - mixed) * axes[:, :most] + np.sqrt(mixed) * axes[:, most:]


def _sd(squares: np.ndarray, df: int, average: np.ndarray) -> np.ndarray:
    return np.sqrt(squeeze_var(squares / df, df, average)[0])[:, None]


def _within_design(y: np.ndarray, loadings: np.ndarray, span: Span) -> np.ndarray:
    """The part of each factor that lies within the design (samples by factors)."""
    basis = span.basis
    effects = y @ basis
    # Rotate the design so that a comparison in which most genes change is kept apart from the others.
    unexplained = effects - loadings @ np.linalg.lstsq(loadings, effects, rcond=None)[0]
    sizes, rotation = np.linalg.eigh(unexplained.T @ unexplained)
    rotation = rotation[:, sizes > 1e-10 * sizes[-1]]  # this drops the baseline, which centred values lack
    return basis @ rotation @ _robust_slopes(effects @ rotation, loadings)


def _robust_slopes(effects: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Regress each column of effects on the loadings with bisquare weights, so changed genes do not count."""
    k = loadings.shape[1]
    products = (loadings[:, :, None] * loadings[:, None, :]).reshape(len(loadings), -1)
    weights = np.ones_like(effects)
    for _ in range(_STEPS):
        normal = (weights.T @ products).reshape(-1, k, k)
        slopes = np.linalg.solve(normal, ((weights * effects).T @ loadings)[:, :, None])[:, :, 0]
        errors = np.abs(effects - loadings @ slopes.T)
        scale = np.median(errors, axis=0).clip(min=1e-12) / 0.6745
        weights = np.square((1 - np.square(errors / (_BISQUARE * scale))).clip(min=0))
    return slopes
