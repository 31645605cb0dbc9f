"""A contrast's own variance, for designs in which one pooled variance a gene breaks the FDR.

limma's test needs the samples that carry a contrast to be as noisy as the rest, voom's weights to be right
for the gene, and one correlation to suit every gene. Equal groups forgive all that; others do not. So the
variance of the estimate is measured again, with weights that do not depend on the gene's own effect: from the
units (samples or blocks) that carry it, shrunk towards what the gene's other units predict.
docs/fdr.md has the method, and docs/validation.md its trial.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voomkit import core
from voomkit.errors import InputError, require_choice
from voomkit.method.design.contrasts import Asked, Contrast
from voomkit.method.numerics.arrays import gene_chunks, row_dot
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.ebayes import ModeratedFit, require_moderated
from voomkit.method.steps.prior import natural_spline
from voomkit.method.stricter.units import Units

VARIANCES = ("auto", "pooled", "contrast")

# These come from trials on real counts: benchmarks/real_error_rates.py.
CARRIER_SHARE = 0.5  # of the share that a typical part of the variance comes in
PRIOR_DF_GAIN = 2  # outliers lower the measured prior df, though they raise their own gene's variance anyway
MOST_PRIOR_DF = 25  # for each df of the carriers: a few df cannot show that the tails are light
UNREPLICATED_DF = 15.0
BELIEVED_WEIGHT = 0.5  # of the median
_CONCENTRATED, _SKEWED = 0.5, 0.1
_NOISIER_IF_SKEWED, _NOISIER_BY_CHANCE = 1.1, 0.9
_WEIGHTED_DF = 10  # with fewer, limma's FDR is near its promise, and the stricter test costs many hits
FEWEST_GENES, _ENOUGH_GENES = 50, 2000


@dataclass(frozen=True, eq=False)
class Variance:
    """Which variance a contrast's test `used`, "pooled" or "contrast", and the `reason`, as a clause.

    The stricter test has `contrasts` that are uncorrelated, and for each a variance and df by gene.
    """

    contrast: Contrast
    used: str
    reason: str
    contrasts: np.ndarray = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    variances: np.ndarray = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    df: np.ndarray = field(default_factory=lambda: np.empty((0, 0)), repr=False)

    @property
    def sentence(self) -> str:
        if self.used == "pooled":
            return f"Each gene was tested against its pooled variance, as in limma, because {self.reason}."
        return (
            f"A stricter test than limma's was used, because {self.reason}: each gene also had to stand out "
            "against the variation among the samples that carry this comparison."
        )


def choose_variance(
    fit: ModeratedFit, contrast: Asked | Contrast, variance: str | Variance = "auto"
) -> Variance:
    """Decide whether a contrast needs the stricter test, and prepare it. `top_table` and `treat` call this.

    variance: "pooled" is limma's test, and "contrast" the stricter one. "auto" takes the stricter one with
        a block or sample weights, when a few samples on one side carry the contrast, or when those that do are noisier.

    >>> data = vk.datasets.airway()
    >>> fit = vk.analyze(data, "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> vk.choose_variance(fit, "dex[trt] - dex[untrt]").used
    'pooled'
    """
    require_moderated(fit)
    flat, parsed = FlatFit(fit), fit.design.contrast(contrast)
    if isinstance(variance, Variance):
        if not variance.contrast.matrix.equals(parsed.matrix):
            raise InputError(
                f"This Variance was made for {variance.contrast.label!r}, not for {parsed.label!r}; "
                "call choose_variance for each contrast."
            )
        return variance
    strict, reason = flat.needs_own_variance(parsed, variance)
    if not strict:
        return Variance(parsed, "pooled", reason)
    contrasts = flat.directions(parsed)
    variances, df = zip(*(flat.own_variance(Units.of(flat.model, c)) for c in contrasts.T))
    return Variance(parsed, "contrast", reason, contrasts, np.column_stack(variances), np.column_stack(df))


class FlatFit:
    """The same model with one weight a sample, its average: voom's own follow the gene's estimated effect."""

    def __init__(self, fit: ModeratedFit) -> None:
        self.fit = fit

    @cached_property
    def model(self) -> LeastSquares:
        model = self.fit._solution.model
        totals = model.weights.sum(axis=1)
        by_sample = 1 / np.where(totals > 0, totals, np.inf) @ model.weights
        if not model.complete:  # a missing value says nothing of the weight
            by_sample /= np.maximum(np.count_nonzero(model.weights, axis=0), 1)
        if self.fit.sample_weights is not None:
            # Samples that happen to be alike earn high weights, so only clearly low ones are believed.
            given = self.fit.sample_weights.to_numpy()
            by_sample /= np.maximum(given, BELIEVED_WEIGHT * np.median(given[given > 0]))
        return model.reweighted(by_sample[None, :] / by_sample.mean())

    def residuals(self, genes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """By chunk, the residuals of these genes, and which values are there and informative, unless all are."""
        solution, y, zeros = self.fit._solution, self.fit.values.to_numpy(), self.fit.observations.structural
        _, weights, factor = next(self.model.chunks(1))
        for chunk in gene_chunks(len(genes), y.shape[1]):
            rows = genes[chunk]
            values, known = y[rows], None if zeros is None else ~zeros[rows]
            if not solution.model.complete:
                present = np.broadcast_to(solution.model.weights, y.shape)[rows] > 0
                values = np.where(present, values, solution.fitted(rows))
                known = present if known is None else present & known
            effects = factor.solve(self.model.project(self.model.precision(weights, values)))
            yield values - self.model.expand(effects.T), known

    def needs_own_variance(self, contrast: Contrast, variance: str) -> tuple[bool, str]:
        """Whether to use the stricter test, and why or why not."""
        require_choice("variance", variance, VARIANCES)
        if variance != "auto":
            return variance == "contrast", "that was asked for"
        if self.fit.block is not None:
            return True, "genes differ in how alike a subject's repeats are"
        if self.fit.sample_weights is not None and self.fit.design.df_residual >= _WEIGHTED_DF:
            return True, "sample weights reward samples that happen to be alike"
        a = np.linalg.qr(self.fit.design.span.weights_for(contrast.matrix.to_numpy()))[0]
        share = np.square(a).mean(axis=1)
        carrying, involved = 1 / (share @ share), np.count_nonzero(share > 1e-12)
        # For one contrast this is the sum of a^3, by which the skewness of the noise passes into the estimate.
        skew = np.sqrt(sum(np.square((a.T * column) @ a).sum() for column in a.T) / a.shape[1])
        if carrying < _CONCENTRATED * involved and skew > _SKEWED:
            return True, f"the comparison rests mostly on about {carrying:.0f} of its {involved:,} samples"
        limit = 1 + _NOISIER_BY_CHANCE / carrying**0.5
        if skew > _SKEWED and a.shape[1] == 1:
            limit = _NOISIER_IF_SKEWED
        # Without replicates, a curve's misfit would pass for noise.
        is_curve = contrast.is_f and not (contrast.factors or self.fit.design.is_matrix)
        only_misfit = is_curve and len(np.unique(a.round(9), axis=0)) == len(a)
        if not only_misfit and (ratio := share @ self._noise(a)) > limit:
            return True, f"the samples that it rests on vary {ratio:.1f} times as much as the average sample"
        return False, "the comparison is spread evenly over samples of ordinary noise"

    def directions(self, contrast: Contrast) -> np.ndarray:
        """An F-test as uncorrelated contrasts that set the noisier samples apart, whatever its coding."""
        weights = contrast.matrix.to_numpy()
        if weights.shape[1] == 1:
            return weights
        _, by_sample, factor = next(self.model.chunks(1))
        root = factor.forward(self.model.on_q(weights)[:, :, None])[:, :, 0]
        weights = np.linalg.solve(np.linalg.cholesky(root.T @ root), weights.T).T
        reach = self.model.expand(factor.solve(self.model.on_q(weights)).T) * np.sqrt(by_sample)
        return weights @ np.linalg.eigh((reach * self._noise()) @ reach.T)[1]

    def own_variance(self, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """By gene, the variance of the estimate, and its df. Welch 1947; Bell and McCaffrey 2002."""
        share, df = units.share, units.df
        carries = share > CARRIER_SHARE * (share @ share) - 1e-9
        has_rest = df[~carries].sum() > 1 - 1e-6
        carries |= not has_rest
        own_weights = share * carries * (df > 0)
        own_df = 0.0
        if own_weights.any():
            own_df = max(1, own_weights.sum() ** 2 / (own_weights**2 / df.clip(1e-9)).sum())
        s2, known, inside = self._mean_squares(units, np.column_stack([own_weights, df * ~carries]))
        d, rest_d = known[:, 0] * own_df, known[:, 1] * df[~carries].sum()

        # What predicts the carriers' variance: the gene's expression, and its variance everywhere else.
        basis, rest = self._spline(self.fit._average), np.zeros(len(d))
        if has_rest:
            d0, s02 = self._prior(s2[:, 1], rest_d, basis)
            rest, rest_d = core.posterior(s2[:, 1], rest_d, d0, s02), rest_d + d0
            basis = np.hstack([basis, self._spline(np.log(rest))[:, 1:]])
        if inside.size and self.fit.design.df_residual - df.sum() > 1 - 1e-6:
            basis = np.hstack([basis, self._spline(np.log(inside + inside.mean() / 100))[:, 1:]])
        k, expected = UNREPLICATED_DF, rest
        if d.any():
            k, expected = self._prior(s2[:, 0], d, basis)
            gain = PRIOR_DF_GAIN if has_rest and self.model.blocks is None else 1
            k = min(k * gain, MOST_PRIOR_DF * own_df)
        own = share[carries].sum() * core.posterior(s2[:, 0], d, k, np.maximum(expected, rest))
        rest *= share[~carries].sum()
        total_df = (own + rest) ** 2 / (own**2 / (k + d) + rest**2 / rest_d.clip(1e-9))
        return units.v * (own + rest) / self._present_share(units), total_df.round(1)

    def _mean_squares(self, units: Units, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """By gene: weighted means of the units' squared scores, the share of each mean's weight that is known,
        and the sum of squares inside the blocks, which the scores leave over.
        """
        weights = weights / weights.sum(axis=0).clip(1e-300)
        sums, shares, inside = [], [], [np.empty(0)]
        for residuals, known in self.residuals(np.arange(len(self.fit._average))):
            squares = np.square(units.scores(residuals))
            known = np.ones((1, len(weights))) if known is None else self.model.by_unit(known) > 0
            sums.append((squares * known) @ weights)
            shares.append(np.broadcast_to(known @ weights, sums[-1].shape))
            if self.model.blocks is not None:
                total = row_dot(residuals, self.model.precision(self.model.weights, residuals))
                inside.append((total - squares @ units.df).clip(1e-300))
        share = np.concatenate(shares)
        if not self.fit._solution.model.complete:  # a missing value takes a whole df with it
            share = 1 - (1 - share) / (units.df @ weights).clip(1e-9)
        share = share.clip(0).round(6)
        return np.concatenate(sums) / np.where(share > 0, share, np.inf), share, np.concatenate(inside)

    def _present_share(self, units: Units) -> np.ndarray | float:
        """Missing values raise a gene's variance by about the inverse of this."""
        model = self.fit._solution.model
        if model.complete:
            return 1
        return (np.sign(model.weights) @ units.pull**2 / (units.pull**2).sum()).clip(1e-9)

    def _spline(self, x: np.ndarray) -> np.ndarray:
        """With few genes, a constant."""
        return natural_spline(x, np.isfinite(x)) if len(x) >= FEWEST_GENES else np.ones((len(x), 1))

    def _prior(self, s2: np.ndarray, d: np.ndarray, basis: np.ndarray) -> tuple[float, np.ndarray]:
        if np.count_nonzero(d) <= basis.shape[1]:  # nothing to borrow from
            return 1e-9, s2
        return core.prior(s2, d, basis)

    def _noise(self, contrast: np.ndarray | None = None) -> np.ndarray:
        """Each sample's squared residual over its gene's variance, averaged over genes.

        Only unchanged genes can be false hits, so given a `contrast`'s orthonormal weights on the samples, the
        genes whose F is over 2 do not count.
        """
        genes, squares, df, s2 = self._sampled
        used = s2 > 1e-15
        if contrast is not None:
            used &= np.square(self.fit._solution.fitted(genes) @ contrast).mean(axis=1) < 2 * s2
        if used.sum() < FEWEST_GENES:
            return np.ones(df.shape[1])
        expected = used @ df
        return np.where(expected > 1e-6, (used / s2.clip(1e-15)) @ squares / expected.clip(1e-6), 1)

    @cached_property
    def _sampled(self) -> tuple[np.ndarray, ...]:
        """Some genes of every level of expression, with their weighted squared residuals, df and variances."""
        genes = np.argsort(self.fit._average)[:: -(-len(self.fit._average) // _ENOUGH_GENES)]
        _, weights, factor = next(self.model.chunks(1))
        parts = [(r, np.ones(r.shape) if known is None else known) for r, known in self.residuals(genes)]
        residuals, known = map(np.concatenate, zip(*parts))
        squares = weights * residuals**2 * known
        df = (1 - weights * self.model.fitted_variances(factor)) * known
        return genes, squares, df, squares.sum(axis=1) / df.sum(axis=1).clip(1e-9)
