"""Each gene's data as independent components, on which the gene set tests are built. Langsrud 2005.

With n samples and p coefficients, one component holds the contrast's effect, and n - p hold the residuals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from voomkit import core
from voomkit.errors import InputError
from voomkit.method.gene_sets.membership import Columns, GeneSets, Membership, match_sets
from voomkit.method.numerics.arrays import row_dot
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import ContrastLike
from voomkit.method.stricter.units import by_unit
from voomkit.method.stricter.variance import Variance, choose_variance

_FLOOR_DF = 30  # chosen in trials on real counts, which benchmarks/set_error_rates.py repeats
_TINY = np.finfo(float).tiny
_MOST_COLUMNS = 50  # of the design; with more, all genes get the same rotation, since one each would be slow


class Residuals:
    """The parts of a fit that the set tests of all its contrasts have in common.

    Structural zeros count as values here, so that every complete gene has the same n - p residuals.
    """

    def __init__(self, fit: ModeratedFit, sets: GeneSets | Membership) -> None:
        if not isinstance(fit, ModeratedFit):
            raise InputError("A gene set test takes the result of ebayes, or the .fit of an analysis.")
        self.fit = fit
        self.members = sets if isinstance(sets, Membership) else match_sets(sets, fit.genes)
        self.in_sets = np.flatnonzero(self.members.matrix.sum(axis=0))
        self.model, self._y = fit.observations.least_squares()
        self.solution = fit._solution if fit.observations.structural is None else self.model.solve(self._y)
        self.df = self.solution.df
        self.s2 = self.solution.rss / np.maximum(self.df, 1)
        self.s2_post = self.posterior(self.s2, self.df)
        self.df_total = np.minimum(self.df + np.asarray(fit.df_prior), self.df.sum())

    def posterior(self, s2: np.ndarray, df: np.ndarray) -> np.ndarray:
        return core.posterior(s2, df, np.asarray(self.fit.df_prior), np.asarray(self.fit.s2_prior))

    def rotate(self, contrast: ContrastLike, variance: str | Variance = "pooled") -> "Rotated":
        chosen = choose_variance(self.fit, contrast, variance)
        if chosen.contrast.is_f:
            raise InputError(
                f"A gene set test needs one comparison with a direction, but {chosen.contrast.label!r} is an F-test; "
                "name two levels, or give the significant genes to enrich."
            )
        weights = chosen.contrast.matrix.to_numpy()
        v = self.solution.model.unscaled_variances(weights, len(self.df))
        effect = (self.solution.estimates(weights) / np.sqrt(v))[:, 0]
        tested = (self.df > 0) & ~np.isnan(effect)
        return Rotated(self, self.members.among(tested), tested, np.where(tested, effect, 0), chosen)

    def components(self, contrast: np.ndarray) -> np.ndarray:
        """Each gene's n - p residual components, whose mean square is its variance. A gene in no set gets zeros.

        They are the last entries of H'e, where H is the Householder rotation of the weighted design A, with the
        contrast as its last column. With A = QR, H'e is e2 - A2 (A1 - R)^-1 e1, split after p samples. Every
        gene's R takes the same signs, so that a component means the same in all genes, and the correlations
        between genes are kept.
        """
        e, weights, p = self._whiten(self.weighted[self.in_sets]), self._weights, len(contrast)
        x = self.model.x @ np.column_stack([np.linalg.qr(contrast, mode="complete")[0][:, 1:], contrast])
        model = LeastSquares(x, weights, self.model.blocks, self.model.correlation).of_genes(self.in_sets)
        typical = np.sqrt(weights.mean(axis=0))
        householder = np.linalg.qr(self._whiten(typical * x.T).T).Q
        signs = np.sign(row_dot(householder.T, self._whiten(typical * model.q.T)))
        result = np.zeros((len(self.df), e.shape[1] - p))
        for genes, chunk, factor in model.chunks(len(e)):
            root = np.sqrt(chunk)
            top = self._whiten(root[:, None, :p] * model.q[:p].T) - factor.lower.transpose(2, 0, 1) * signs
            shift = np.linalg.solve(top.mT, e[genes, :p, None])[:, :, 0] @ model.q.T
            rows, parts = self.in_sets[genes], (e[genes] - self._whiten(root * shift))[:, p:]
            # With missing values, or one rotation for all genes, the sum of squares is slightly off.
            mean_square = np.maximum(row_dot(parts, parts), 1e-300) / parts.shape[1]
            result[rows] = parts * np.sqrt(self.s2[rows] / mean_square)[:, None]
        return result

    @cached_property
    def weighted(self) -> np.ndarray:
        """The residuals times the square roots of their weights. A missing value gets 0."""
        return np.sqrt(self.model.weights) * (self._y - self.solution.fitted())

    @cached_property
    def _weights(self) -> np.ndarray:
        """The weights from which the rotation is made. A missing value gets its gene's largest weight."""
        weights = self.model.weights
        if not self.model.complete:
            weights = np.where(weights > 0, weights, weights.max(axis=1, keepdims=True).clip(1e-9))
        return weights.mean(axis=0, keepdims=True) if self.model.x.shape[1] > _MOST_COLUMNS else weights

    def _whiten(self, values: np.ndarray) -> np.ndarray:
        """Take the block correlation out of the last axis, which holds all samples or the first few."""
        if self.model.blocks is None:
            return values
        return values @ self._inverse_root[: values.shape[-1], : values.shape[-1]].T

    @cached_property
    def _inverse_root(self) -> np.ndarray:
        blocks = np.asarray(self.model.blocks)
        within = np.where(blocks[:, None] == blocks, self.model.correlation, 0.0)
        np.fill_diagonal(within, 1)
        return np.linalg.inv(np.linalg.cholesky(within))


@dataclass(frozen=True, eq=False)
class Rotated:
    """One contrast's components. A gene is `tested` if both its `effect` and its variance can be estimated.

    If `strict`, a set is also tested against the variation among the samples or subjects that the contrast uses.
    """

    shared: Residuals
    members: Membership
    tested: np.ndarray
    effect: np.ndarray
    variance: Variance

    @property
    def strict(self) -> bool:
        return self.variance.own is not None

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.shared.components(self.variance.contrast.matrix.to_numpy())

    @cached_property
    def z(self) -> np.ndarray:
        """The normal deviates with the tail probabilities of the moderated t-statistics."""
        df = np.maximum(self.shared.df_total, 1)
        t = self.effect / np.sqrt(np.fmax(self.shared.s2_post, 1e-24))
        tail = special.stdtr(df, -np.abs(t))
        beyond = np.sqrt((df - 0.5) * np.log1p(t**2 / df))  # Wallace 1959, for tails that underflow
        return np.sign(t) * np.where(tail > _TINY, -special.ndtri(tail), beyond)

    def set_variances(self, s2: np.ndarray) -> tuple[np.ndarray, ...]:
        """The variance of each set's sum of effect / sqrt(s2): the pooled one, the one to test with, and its df.

        The stricter test uses the sandwich variance, with Welch's df. Its lower limit is the pooled variance times
        `noise`, which is how much noisier than average the contrast's samples or subjects are, over all genes.
        That limit adds to the df, and adds more when `noise` is small.
        """

        def squared_sums(parts: np.ndarray) -> np.ndarray:
            return np.square(self.members.matrix @ (parts / np.sqrt(s2)[:, None]))

        pooled = squared_sums(self.residuals).mean(axis=1)
        df = self.members.matrix @ self.shared.df / self.members.sizes
        if (own := self.variance.own) is None:
            return pooled, pooled, df
        units, shared = own.units, self.shared
        scores = units.scores(shared.weighted / np.sqrt(units.model.weights).clip(_TINY))
        if not shared.model.complete:
            present = by_unit(shared.model.weights, units.subjects) > 0
            scores /= np.sqrt(present @ units.fraction).clip(1e-9)[:, None]
        squares, has_df = squared_sums(scores), units.df > 0
        kept_df = units.df * (by_unit(~own.left_out, units.subjects) > 0)
        floor = squares @ kept_df / kept_df.sum() if own.left_out.any() and kept_df.any() else pooled
        unseen = units.fraction[~has_df].sum()  # such as a group of one, which has no residual
        noise = max(1, unseen + np.mean((scores**2 @ units.fraction / shared.s2.clip(1e-8))[self.tested]))
        welch = 1 / max(np.sum(units.fraction[has_df] ** 2 / units.df[has_df]), _TINY)
        own_df = min(welch + _FLOOR_DF / noise, max(kept_df.sum(), 1))
        sandwich = squares @ units.fraction + unseen * floor
        return pooled, np.maximum(noise * floor, sandwich), np.minimum(df, own_df)


def two_sided(t: np.ndarray, df: np.ndarray) -> Columns:
    return {"direction": np.where(t > 0, "up", "down"), "p_value": 2 * special.stdtr(df, -np.abs(t))}
