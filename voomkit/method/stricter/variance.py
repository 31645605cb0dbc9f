"""A contrast's own variance, for designs in which one pooled variance for each gene breaks the FDR.

limma pools all of a gene's residuals. The stricter test takes the variance from the residuals that belong to the
contrast: those of the samples or subjects on which its estimate depends most. docs/methods.md describes the method.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil

import numpy as np
from scipy.special import stdtrit

from voomkit import core
from voomkit.errors import InputError, require_choice
from voomkit.method.design.contrasts import Asked, Contrast
from voomkit.method.numerics.arrays import gene_chunks, row_dot
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.ebayes import ModeratedFit, ebayes, natural_spline, require_moderated
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.stricter.units import Units, by_unit, fixed_subjects
from voomkit.options import VARIANCES

# These were chosen in trials on real counts, which benchmarks/real_error_rates.py repeats.
INFLUENTIAL = 0.5  # an influential unit contributes at least half as much variance as a typical contributor
MOST_PRIOR_DF = 8  # or twice the residual df, if that is more; a larger estimate from few df is unreliable
UNREPLICATED_DF = 15.0
HEAVY_TAIL = 0.005  # the fraction of genes, such as those that follow a genotype, that the prior does not fit
LOW_WEIGHT = 0.5  # of the median sample weight
_NOISIER = 1.1  # times the pooled variance
_SKEWED = 0.1  # the skewness of an estimate, as a fraction of that of the noise
_FEW_DF = 6  # residual df, for values without voom's weights
FEWEST_GENES, _ENOUGH_GENES = 50, 2000  # for estimates across genes


@dataclass(frozen=True, eq=False)
class OwnVariance:
    """What the stricter test needs. `variances` and `df` are genes by `contrasts`, of which an F-test has several.

    A p-value has two lower limits, and either may be None. One is the p-value in the `pooled` fit, which ignores
    the residuals of the samples `left_out`. The other is HEAVY_TAIL times the p-value on `tail_df` df.
    """

    contrasts: np.ndarray
    variances: np.ndarray
    df: np.ndarray
    units: Units
    left_out: np.ndarray
    pooled: ModeratedFit | None
    tail_df: float | None


@dataclass(frozen=True, eq=False)
class Variance:
    """How a contrast was tested. `used` is "pooled" or "contrast", and `reason` can follow the word "because"."""

    contrast: Contrast
    used: str
    reason: str
    own: OwnVariance | None = field(default=None, repr=False)

    @property
    def contrasts(self) -> np.ndarray:
        """The weights that were tested. The stricter test makes those of an F-test uncorrelated."""
        return self.own.contrasts if self.own else self.contrast.matrix.to_numpy()

    @property
    def sentence(self) -> str:
        if self.used == "pooled":
            return f"Each gene was tested against its pooled variance, as in limma, because {self.reason}."
        units = "samples" if self.own and self.own.units.subjects is None else "subjects"
        return (
            f"voomkit's stricter test was used in place of limma's, because {self.reason}. Each gene was tested "
            f"against the variation among the {units} on which this comparison depends."
        )


def choose_variance(
    fit: ModeratedFit, contrast: Asked | Contrast, variance: str | Variance = "auto"
) -> Variance:
    """Decide whether a contrast needs the stricter test, and prepare it. `top_table` and `treat` call this.

    variance: "pooled" is limma's test, and "contrast" the stricter one. "auto" takes the stricter one for repeated
        measures, sample weights, a small group against a large one, groups of unequal noise, or very few samples.

    >>> data = vk.datasets.airway()
    >>> fit = vk.analyze(data, "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> vk.choose_variance(fit, "dex[trt] - dex[untrt]").used
    'pooled'
    """
    require_moderated(fit)
    parsed = fit.design.contrast(contrast)
    if isinstance(variance, Variance):
        if not variance.contrast.matrix.equals(parsed.matrix):
            raise InputError(
                f"This Variance was made for {variance.contrast.label!r}, not for {parsed.label!r}; "
                "call choose_variance for each contrast."
            )
        return variance
    require_choice("variance", variance, VARIANCES)
    if variance == "pooled":
        return Variance(parsed, "pooled", "that was asked for")
    flat = FlatFit(fit, parsed)
    if reason := flat.reason() if variance == "auto" else "that was asked for":
        return Variance(parsed, "contrast", reason, flat.own_variance())
    return Variance(parsed, "pooled", "the comparison is spread evenly over samples of ordinary noise")


class FlatFit:
    """One contrast, refitted with one weight for each sample, since voom's weights depend on the estimated effect.

    `a` holds the contrast's weights on the samples, and `fraction` each sample's part of its variance.
    """

    def __init__(self, fit: ModeratedFit, contrast: Contrast) -> None:
        self.fit, self.contrast, self.model = fit, contrast, _flat_model(fit)
        self.a = fit.design.sample_axes(contrast)
        self.fraction = np.square(self.a).mean(axis=1)
        self.subjects = fixed_subjects(fit.design, self.a) if fit.block is None else self.model.blocks

    def reason(self) -> str:
        """Why the pooled variance does not suit the contrast, or "" if it does."""
        if self.subjects is not None:
            return "genes differ in how alike a subject's samples are"
        if self.fit.sample_weights is not None:
            return "sample weights reward samples that happen to be alike"
        if len(self.a) <= 4 or (self.fit.voom is None and self.fit.design.df_residual < _FEW_DF):
            return "so few samples cannot show how variable a gene is"
        a, effective = self.a, 1 / (self.fraction @ self.fraction)
        involved = np.sum(self.fraction > 1e-12)
        # For one contrast this is the sum of a^3, by which the skewness of the noise passes into the estimate.
        skew = np.sqrt(sum(np.square((a.T * column) @ a).sum() for column in a.T) / a.shape[1])
        if effective < involved / 2 and skew > _SKEWED:
            return f"the comparison rests mostly on about {effective:.0f} of its {involved:,} samples"
        if (ratio := self.fraction @ self._noise) > _NOISIER:
            return f"the samples that it rests on vary {ratio:.1f} times as much as the average sample"
        if self._left_out.any():
            return "the samples outside the comparison are noisier than those in it"
        return ""

    def own_variance(self) -> OwnVariance:
        fit, contrasts = self.fit, self._uncorrelated()
        units = [Units.of(self.model, contrast, self.subjects) for contrast in contrasts.T]
        variances, df, own_df = (np.array(each).T for each in zip(*map(self._moderated_sandwich, units)))
        pooled: ModeratedFit | None = fit
        if self.subjects is not None and own_df.min() > 2.5 and fit._solution.model.complete:
            pooled = None  # it mixes the variation within subjects with that between them
        elif self._left_out.any():
            zeros = fit.observations.structural
            ignored = self._left_out | (np.zeros((len(df), 1), bool) if zeros is None else zeros)
            refit = lm_fit(replace(fit.observations, structural=ignored))
            pooled = ebayes(refit, trend=np.ndim(fit._s2_prior) > 0, robust=np.ndim(fit._df_prior) > 0)
        # voom's weights, in the pooled test, protect against heavy tails, except in a group of two.
        tail_df = 2.5 if 0 < own_df.min() < 1.5 else None
        if self.subjects is not None or fit.voom is None or len(self.a) <= 4:
            tail_df = max(2, own_df.min() / 2)
        return OwnVariance(contrasts, variances, df, units[0], self._left_out, pooled, tail_df)

    def _uncorrelated(self) -> np.ndarray:
        """An F-test as contrasts whose errors are uncorrelated in the average gene, whatever its coding."""
        weights = self.contrast.matrix.to_numpy()
        if weights.shape[1] == 1:
            return weights
        _, by_sample, factor = next(self.model.chunks(1))
        root = factor.forward(self.model.on_q(weights)[:, :, None])[:, :, 0]
        weights = np.linalg.solve(np.linalg.cholesky(root.T @ root), weights.T).T
        directions = self.model.expand(factor.solve(self.model.on_q(weights)).T)
        residuals, _ = self._standardised
        if self.subjects is None or not residuals.size:
            parts = directions * np.sqrt(by_sample * self._noise)
        else:  # a subject's errors are correlated, as when it responds to a treatment at two times alike
            coefficients = self.model.precision(by_sample, directions)
            parts = np.array([by_unit(residuals * c, self.subjects).ravel() for c in coefficients])
        return weights @ np.linalg.eigh(parts @ parts.T)[1]

    def _moderated_sandwich(self, units: Units) -> tuple[np.ndarray, np.ndarray, float]:
        """Each gene's variance of the estimate and its df, and the df of the influential units alone.

        The influential units and the rest each get a moderated variance, and the two are added (Welch 1947).
        """
        fraction = units.fraction
        df = units.df * (by_unit(~self._left_out, self.subjects) > 0)
        influential = fraction > INFLUENTIAL * (fraction @ fraction) - 1e-9
        # The other units get a variance of their own, unless they have too few df to estimate one.
        has_rest = df[~influential].sum() > max(1, df.sum() / 4) - 1e-6
        influential |= not has_rest
        weights = fraction * influential * (df > 0)
        own_df = max(1, weights.sum() ** 2 / (weights**2 / df.clip(1e-9)).sum()) if weights.any() else 0
        s2, known, unused = self._mean_squares(units, np.column_stack([weights, df * ~influential]), df)
        both = known * [own_df, df[~influential].sum()]
        d, rest_d = np.where(both > 0.9, both, 0).T  # a fraction of a df would throw the prior off

        # The gene's expression and all its other residuals predict the variance of the influential units.
        basis = _spline(np.nan_to_num(self.fit._average, nan=np.nanmean(self.fit._average)))
        rest = np.zeros(len(d))
        if has_rest:
            d0, s02 = _prior(s2[:, 1], rest_d, basis)
            rest = core.posterior(s2[:, 1], rest_d, d0, s02)
            rest_d = rest_d + d0
            basis = np.hstack([basis, _spline(np.log(rest))[:, 1:]])
        if self.fit.design.df_residual - df.sum() > 1 - 1e-6:
            basis = np.hstack([basis, _spline(np.log(unused + unused.mean() / 100))[:, 1:]])
        k, expected = UNREPLICATED_DF, rest
        if d.any():
            k, expected = _prior(s2[:, 0], d, basis)
            # An outlying sample lowers the measured prior df, though it raises its own gene's variance anyway.
            k = min(k, max(MOST_PRIOR_DF, 2 * df.sum())) * (2 if has_rest and self.subjects is None else 1)
        own = fraction[influential].sum() * core.posterior(s2[:, 0], d, k, np.maximum(expected, rest))
        rest *= fraction[~influential].sum()
        total_df = (own + rest) ** 2 / (own**2 / (k + d) + rest**2 / rest_d.clip(1e-9))
        variance, model = units.v * (own + rest), self.fit._solution.model
        if not model.complete:  # missing values raise it by about the inverse of the fraction that is present
            present = np.sign(model.weights) @ units.coefficients**2 / sum(units.coefficients**2)
            variance /= present.clip(1e-9)
        return variance, total_df.round(1), own_df

    def _mean_squares(self, units: Units, weights: np.ndarray, df: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each gene, a weighted mean of the units' squared scores for each column of `weights`.

        It also returns the fraction of that weight with values, and the residual sum of squares left unused.
        """
        weights, chunks = weights / weights.sum(axis=0).clip(1e-300), []
        for residuals, known in self._residuals(np.arange(len(self.fit._average))):
            squares = np.square(units.scores(residuals))
            known = by_unit(known, self.subjects) > 0
            total = row_dot(residuals, self.model.precision(self.model.weights, residuals))
            chunks.append(((squares * known) @ weights, known @ weights, (total - squares @ df).clip(1e-300)))
        sums, known, unused = map(np.concatenate, zip(*chunks))
        if not self.fit._solution.model.complete:  # a missing value takes a whole df with it
            known = 1 - (1 - known) / (df @ weights).clip(1e-9)
        known = known.clip(0).round(6)
        return sums / np.where(known > 0, known, np.inf), known, unused

    def _residuals(self, genes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """By chunk, the residuals of these genes, and which values are neither missing nor structural zeros."""
        solution, seen = self.fit._solution, self.fit.observations
        _, weights, factor = next(self.model.chunks(1))
        y = seen.values.to_numpy()
        for rows in (genes[chunk] for chunk in gene_chunks(len(genes), y.shape[1])):
            values, known = y[rows], np.broadcast_to(solution.model.weights, y.shape)[rows] > 0
            if not solution.model.complete:
                values = np.where(known, values, solution.fitted(rows))
            effects = factor.solve(self.model.project(self.model.precision(weights, values)))
            known = known if seen.structural is None else known & ~seen.structural[rows]
            yield values - self.model.expand(effects.T), known

    @cached_property
    def _left_out(self) -> np.ndarray:
        """The samples that the contrast hardly uses, if they are so noisy that pooling them would lose power."""
        size, design = np.sqrt(self.fraction), self.fit.design
        outside = size < size.mean() / 4 - 1e-9
        if not outside.any() or (df := design.span.on_rows(~outside).df) < 2:
            return np.zeros(len(size), bool)
        without, with_all = stdtrit(np.median(self.fit._df_prior) + [df, design.df_residual], 0.0005) ** 2
        return outside & (self._noise[~outside].mean() * max(_NOISIER, without / with_all) < 1)

    @cached_property
    def _noise(self) -> np.ndarray:
        """Each sample's variance relative to the pooled variance, averaged over genes."""
        residuals, df = self._standardised
        is_curve = self.contrast.is_f and not (self.contrast.factors or self.fit.design.is_matrix)
        only_misfit = is_curve and len(np.unique(self.a.round(9), axis=0)) == len(self.a)  # no replicates
        if only_misfit or len(residuals) < FEWEST_GENES:
            return np.ones(len(df))
        return np.where(df > 1e-6, self.model.weights[0] * (residuals**2).sum(axis=0) / df.clip(1e-6), 1)

    @cached_property
    def _standardised(self) -> tuple[np.ndarray, np.ndarray]:
        """The standardised residuals of genes from all levels of expression, and each sample's total df in them."""
        genes = np.argsort(self.fit._average)[:: ceil(len(self.fit._average) / _ENOUGH_GENES)]
        _, weights, factor = next(self.model.chunks(1))
        residuals, known = map(np.concatenate, zip(*self._residuals(genes)))
        residuals *= known
        df = (1 - weights * self.model.fitted_variances(factor)) * known
        s2 = (weights * residuals**2).sum(axis=1) / df.sum(axis=1).clip(1e-9)
        # Only unchanged genes can be false hits, so those whose F is over 2 do not count.
        used = (s2 > 1e-15) & (np.square(self.fit._solution.fitted(genes) @ self.a).mean(axis=1) < 2 * s2)
        return residuals[used] / np.sqrt(s2[used, None]), used @ df


def _flat_model(fit: ModeratedFit) -> LeastSquares:
    model = fit._solution.model
    totals = model.weights.sum(axis=1)
    by_sample = 1 / np.where(totals > 0, totals, np.inf) @ model.weights
    if not model.complete:  # a missing value says nothing of the weight
        by_sample /= np.maximum(np.count_nonzero(model.weights, axis=0), 1)
    if fit.sample_weights is not None:  # high weights may be due to chance, so only low ones are kept
        given = fit.sample_weights.to_numpy()
        by_sample /= np.maximum(given, LOW_WEIGHT * np.median(given[given > 0]))
    return model.reweighted(by_sample[None, :] / by_sample.mean())


def _spline(x: np.ndarray) -> np.ndarray:
    return natural_spline(x, np.isfinite(x)) if len(x) >= FEWEST_GENES else np.ones((len(x), 1))


def _prior(s2: np.ndarray, d: np.ndarray, basis: np.ndarray) -> tuple[float, np.ndarray]:
    """With too few genes to borrow from, each keeps its own variance."""
    return core.prior(s2, d, basis) if np.count_nonzero(d) > basis.shape[1] else (1e-9, s2)
