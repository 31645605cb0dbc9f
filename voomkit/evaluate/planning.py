"""Predict what a planned study will find, from the noise in a pilot study. docs/methods.md has the method."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations, product
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtri, digamma, gammaln, ndtr, stdtrit

from voomkit import Options, core, filter_by_expr, norm_lib_sizes
from voomkit.analysis.guards import require_separate_libraries
from voomkit.errors import InputError, require_number, require_whole
from voomkit.inputs.counts import Counts, require_counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.sheet import name_suggests, names_subjects
from voomkit.method.numerics.arrays import inverse_trigamma

Numbers = float | Iterable[float]

_BANDS, _FEWEST_GENES, _EM_STEPS = 40, 200, 30
_SDS = np.geomspace(0.02, 2.5, 24)  # of a gene's true level between replicates, in natural logs
_LOG_READS = np.linspace(-8, 16, 241)
_QUANTILES = (np.arange(12) + 0.5) / 12
# Genes are correlated, so a whole study can be less or more noisy by chance. In small draws from real studies,
# the log of the typical SD has a standard error of about _STUDY_SE / sqrt(residual df).
_STUDY_SE = 0.3
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)  # for a mean over a normal distribution
_Z_90 = 1.645  # nine studies in ten fall within this many standard errors


def power(
    pilot: Counts,
    formula: str | Design = "~ 1",
    *,
    replicates: int | Iterable[int] = (2, 3, 4, 6, 8, 12),
    depth: Numbers | None = None,
    fold_change: Numbers = 2,
    share: float = 0.05,
    fdr: float = 0.05,
    ratio: float = 1,
    paired: bool = False,
    correlation: float = 0,
    separate_libraries: bool = False,
) -> pd.DataFrame:
    """The hits that `analyze` should give for two groups, in a row for each combination of the settings.

    pilot: unfiltered counts of the same kind of sample. Only their expression levels and noise are used.
    formula: the pilot's groups, and whatever else the planned analysis will allow for. If it pairs the
        pilot's samples, as "~ cell + dex" does, the planned study is paired too.
    replicates: the samples in the smaller group, or the number of pairs.
    depth: the reads counted in genes, in each sample. By default, as in the pilot.
    fold_change, share: this fraction of the genes is lower by this factor, in one group or the other.
    ratio: the other group has this many times as many samples.
    paired, correlation: plan pairs from a pilot that has none. The correlation is the fraction of the
        biological variance that pairing removes.
    separate_libraries: as for `analyze`.

    The columns are the settings; the genes `tested`; `true_hits`, `false_hits` and `achieved_fdr`, averaged over
    such studies; `power`, the fraction found of those changed genes that could be tested at the pilot's depth; and
    `true_low` and `true_high`, between which nine studies in ten should fall. A small pilot widens that range.

    >>> plan = vk.power(vk.datasets.airway(), "~ cell + dex", replicates=[3, 6], fold_change=1.5)
    >>> bool(plan["power"][0] < 0.5 < plan["power"][1])
    True
    """
    planner = Planner(pilot, formula, share, fdr, separate_libraries, ratio, paired, correlation)
    return planner.table(replicates, depth, fold_change)


class Planner:
    """`power` in two steps, so that a slider measures the pilot only once."""

    def __init__(
        self,
        pilot: Counts,
        formula: str | Design,
        share: float,
        fdr: float,
        separate_libraries: bool = False,
        ratio: float = 1,
        paired: bool = False,
        correlation: float = 0,
    ) -> None:
        require_counts(pilot)
        self.design, self.share, self.fdr, self.ratio = design_for(pilot, formula), share, fdr, ratio
        self.design.require_replicates()
        if not separate_libraries:
            require_separate_libraries(pilot, self.design, [])
        subject = _subject_in(self.design)
        self.paired = paired or subject is not None
        require_number("ratio", ratio, 1, 1000)
        require_number("correlation", correlation, 0, 0.99)
        if subject and (correlation or ratio != 1):
            raise InputError(
                f"{subject!r} pairs the pilot's samples, so the plan is for pairs that are as alike as those. Leave "
                f"out {'correlation' if correlation else 'ratio'}, or leave {subject!r} out of the formula."
            )
        if paired and ratio != 1:
            raise InputError("Pairs make equal groups; leave out either ratio or paired=True.")
        if correlation and not paired:
            raise InputError("Give a correlation only with paired=True, for a pilot that has no pairs.")
        self.depth = float(pilot.lib_size.median())
        self._noise = _Noise.of(pilot, self.design).scaled(np.log(1 - correlation) / 2)

    def table(
        self, replicates: int | Iterable[int], depth: Numbers | None, fold_change: Numbers
    ) -> pd.DataFrame:
        depth = self.depth if depth is None else depth
        settings = combinations(replicates, depth, fold_change, self.share, self.fdr)
        return settings.join(pd.DataFrame([self.expect(*row) for row in settings.itertuples(index=False)]))

    def expect(self, n: int, depth: float, fold_change: float) -> dict[str, float]:
        """The mean over less and more noisy studies: one with little noise may find genes where most find none."""
        sizes = n, round(n * self.ratio)
        df = self._df(*sizes)
        spread = _STUDY_SE * np.sqrt(1 / df + 1 / self.design.df_residual) * _Z_90
        *studies, noisy, quiet = (
            self._noise.scaled(shift).expect(sizes, df, depth / self.depth, fold_change, self.share, self.fdr)
            for shift in (*_NODES * _STUDY_SE / df**0.5, spread, -spread)
        )
        mean = {name: np.average([each[name] for each in studies], weights=_NODE_WEIGHTS) for name in noisy}
        low, high = min(noisy["true_hits"], mean["true_hits"]), max(quiet["true_hits"], mean["true_hits"])
        return mean | {"true_low": low, "true_high": high}

    def _df(self, n: int, m: int) -> int:
        """The planned residual df. Two groups use two df, each pair one, and other terms as many as in the pilot."""
        if self.paired:
            return n - 1
        columns = self.design.matrix.shape[1] if len(self.design.variables) > 1 else 2
        return max(m - 1, n + m - columns)


def _subject_in(design: Design) -> str | None:
    """The factor that pairs the samples: one named like a subject, or with one sample a level in each condition.

    Six groups in two batches are laid out just as six pairs are, so the names must tell them apart.
    """
    if named := next(filter(names_subjects, design.factors), None):
        return named
    for unit, condition in permutations(design.variables, 2):
        role, other = name_suggests(unit.name), name_suggests(condition.name)
        is_condition = role in ("treatment", "time") and other not in ("treatment", "time")
        if not unit.levels or is_condition or other in ("batch", "replicate"):
            continue
        has_one_each = len(np.unique(np.c_[unit.values, condition.values], axis=0)) == len(unit.values)
        if has_one_each and len(unit.levels) >= len(np.unique(condition.values, axis=0)):
            return unit.name
    return None


def combinations(
    replicates: Any, depth: Numbers, fold_change: Numbers, share: float, fdr: float
) -> pd.DataFrame:
    """Check the settings, and give a row for each combination of replicates, depth and fold change."""
    require_number("share", share, 0, 1)
    require_number("fdr", fdr, 1e-6, 0.5)
    values = {}
    for name, given in {"replicates": replicates, "depth": depth, "fold_change": fold_change}.items():
        values[name] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not values[name]:
            raise InputError(f"{name} is empty; give at least one value.")
    for n in values["replicates"]:
        require_whole("replicates", n, 2, 100_000)
    for reads in values["depth"]:
        require_number("depth, in reads and not in millions,", reads, 10_000, 1e10)
    for fold in values["fold_change"]:
        require_number("fold_change, as a ratio and not its log,", fold, 1.01, 1000)
    return pd.DataFrame(product(*values.values()), columns=list(values))


@dataclass(frozen=True)
class _Noise:
    """How many `genes` there are in each band of expression (rows) with each of `_SDS` (columns)."""

    reads: np.ndarray  # of each band, in a sample of the pilot's median depth
    genes: np.ndarray

    @classmethod
    def of(cls, pilot: Counts, design: Design) -> Self:
        """Estimate the distribution of the SDs in each band by EM. One gene's few df would say little."""
        seen = pilot.subset(genes=pilot.counts.to_numpy().mean(axis=1) >= 1)
        expressed = filter_by_expr(seen)
        if expressed.sum() < _FEWEST_GENES:
            raise InputError(
                f"The pilot has {expressed.sum()} genes with enough reads, and {_FEWEST_GENES} are needed to "
                "measure its noise; give it the whole table of raw counts."
            )
        counts = seen.counts.to_numpy()
        sizes = norm_lib_sizes(seen.subset(genes=expressed)).effective_lib_size.to_numpy()
        x, y = design.matrix.to_numpy(), np.log(2) * core.log_cpm(counts, sizes)
        squares = np.square(y - y @ np.linalg.pinv(x).T @ x.T).sum(axis=1)
        df, level = design.df_residual, (counts / sizes).mean(axis=1)
        bands = np.array_split(np.argsort(-level), _BANDS)
        levels = np.array([np.median(level[band]) for band in bands])
        # Poisson variance is proportional to 1 / reads, so the harmonic mean of the library sizes gives its average.
        variances = _log_counts(levels / (1 / sizes).mean())[1]
        mixture, genes = np.ones(len(_SDS)) / len(_SDS), []
        for band, variance in zip(bands, variances):
            log_likelihood = -(df * np.log(variance) + squares[band, None] / variance) / 2
            likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
            # Start from the band above, smoothed. Where Poisson noise hides the SDs, that estimate remains.
            mixture = np.convolve(mixture, [0.25, 0.5, 0.25], "same") + 1e-4
            for _ in range(_EM_STEPS):
                mixture = mixture * (1 / (likelihood @ mixture) @ likelihood) / len(band)
            genes.append(mixture * len(band))
        return cls(levels * pilot.lib_size.median(), np.array(genes))

    def scaled(self, log_factor: float) -> Self:
        """The same genes, with every SD multiplied by exp(log_factor)."""
        at = np.log(_SDS)
        target = (at + log_factor).clip(at[0], at[-1])
        moved = (1 - np.abs(target[:, None] - at) / (at[1] - at[0])).clip(0)  # to the two nearest of the SDs
        return replace(self, genes=self.genes @ moved)

    def expect(
        self, sizes: tuple[int, int], df: int, deeper: float, fold: float, share: float, fdr: float
    ) -> dict[str, float]:
        """The hits of one study, with groups of these `sizes` and `deeper` times the pilot's reads."""
        high, high_variance, high_passes = _log_counts(self.reads * deeper)
        low, low_variance, low_passes = _log_counts(self.reads * deeper / fold)
        tested = self.genes * _passes_filter(sizes, high_passes, high_passes)
        passes = high_passes, low_passes
        kept = (_passes_filter(sizes, *passes) + _passes_filter(sizes, *passes[::-1])) / 2  # down, or up
        unchanged, changed = (1 - share) * tested.sum(), share * self.genes * kept

        # voom's weights take out each band's typical variance; the spread of what is left sets the prior.
        spread = (tested * self._log_ratio(high_variance) ** 2).sum() / max(tested.sum(), 1e-9)
        d0 = 2 * inverse_trigamma(max(spread, 1e-6))
        variance = high_variance + low_variance
        prior = np.exp(digamma(d0 / 2) - np.log(d0 / 2) - self._log_ratio(variance))
        # The estimated standard error over the true one, at quantiles of a gene's sample variance.
        error = np.sqrt(core.posterior(chdtri(df, _QUANTILES)[:, None, None] / df, df, d0, prior))
        z = (high - low) / np.sqrt(variance / 2 * (1 / sizes[0] + 1 / sizes[1]))

        # Benjamini-Hochberg: a gene is a hit if p < fdr (1 + the other hits) / genes. Iterate until that holds.
        total, cutoff = max(unchanged + changed.sum(), 1), fdr
        for _ in range(100):
            needed = -stdtrit(d0 + df, cutoff / 2) * error
            found = ndtr(z - needed).mean(axis=0)
            true, false = (changed * found).sum(), unchanged * cutoff
            before, cutoff = cutoff, fdr * min((1 + true) / (total - fdr * unchanged), 1)
            if cutoff > 0.999 * before:
                break
        at_pilot = _log_counts(self.reads)[2]
        testable = self.genes * _passes_filter(sizes, at_pilot, at_pilot)
        return {
            "tested": total,
            "true_hits": true,
            "false_hits": false,
            "achieved_fdr": fdr * unchanged / total,
            "power": (testable * kept * found).sum() / testable.sum(),
        }

    def _log_ratio(self, variance: np.ndarray) -> np.ndarray:
        """The log of each variance over the geometric mean of its band."""
        return np.log(variance) - np.average(np.log(variance), 1, self.genes, keepdims=True)


def _passes_filter(sizes: tuple[int, int], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The chance that a gene passes `filter_by_expr`, if a sample of each group has enough reads with chance a, b."""
    n, m = sizes
    needed = np.ceil(min(n, 10 + 0.7 * (n - 10)))
    return ndtr((n * a + m * b - needed + 0.5) / np.sqrt(n * a * (1 - a) + m * b * (1 - b) + 1e-6))


def _log_counts(reads: np.ndarray) -> np.ndarray:
    """By mean count and SD: the mean and variance of log(count + 0.5), and the chance of enough reads."""
    at = np.interp(np.log(reads), _LOG_READS, np.arange(len(_LOG_READS))).clip(max=len(_LOG_READS) - 1.001)
    below, part = at.astype(int), at[:, None] % 1
    return _moments()[:, below] * (1 - part) + _moments()[:, below + 1] * part


@cache
def _moments() -> np.ndarray:
    """`_log_counts` at `_LOG_READS`, for Poisson counts around a log-normal level."""
    z, weights = np.polynomial.hermite_e.hermegauss(31)
    weights, r, grid = weights / weights.sum(), np.arange(400), np.arange(-30, 40, 0.02)
    small = grid[grid < 5.3]
    chance = np.exp(np.outer(small, r) - np.exp(small)[:, None] - gammaln(r + 1))
    mean, large = chance @ np.log(r + 0.5), grid[len(small) :]
    poisson = [
        np.r_[mean, large],
        np.r_[chance @ np.log(r + 0.5) ** 2 - mean**2, np.exp(-large)],
        np.r_[chance @ (r >= Options.min_count), np.ones(len(large))],
    ]
    levels = _LOG_READS[:, None, None] + _SDS[:, None] * z - _SDS[:, None] ** 2 / 2
    means, variances, passes = (np.interp(levels, grid, values) for values in poisson)
    between = np.square(means - (means @ weights)[..., None])
    return np.array([means @ weights, (variances + between) @ weights, (passes @ weights).clip(0, 1)])
