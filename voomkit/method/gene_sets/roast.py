"""ROAST, and its fast form FRY: do a set's genes change at all?"""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from voomkit.errors import InputError, listing, require_whole
from voomkit.method.gene_sets.membership import Columns, GeneSets
from voomkit.method.gene_sets.rotation import Residuals, Rotated, two_sided
from voomkit.method.numerics.arrays import row_dot
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.tables import ContrastLike, top_table

# A variance without its largest component has about this fraction of the df, as measured from limma's p-values.
_DF_KEPT = 0.92
_ACTIVE = np.sqrt(2)  # a gene whose z is beyond this counts as changed
_VALUES_AT_ONCE = 2**17
_FEWEST_AT_ONCE = 32


def fry(fit: ModeratedFit, sets: GeneSets, contrast: ContrastLike, variance: str = "pooled") -> pd.DataFrame:
    """A t-test of each set's mean standardised effect against its mean standardised residuals. R: `fry`.

    It is the limit of `roast` for infinitely many rotations, so it is quick and its p-values have no lower limit.
    The test has n - p df, and is valid however correlated the genes are.

    fit: the result of `ebayes`, or an analysis's `.fit`.
    sets: a name such as "human-go", a file, a table of genes and terms, a mapping from a name to genes, or a
        list of those.
    variance: "pooled" is limma's test; "auto", which `analyze` uses, and "contrast" are as in `top_table`.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> targets = {"steroid targets": ["FKBP5", "TSC22D3", "PER1", "DUSP1", "KLF15"]}
    >>> vk.fry(fit, targets, "dex[trt] - dex[untrt]")["direction"].item()
    'up'
    """
    rotated = Residuals(fit, sets).rotate(contrast, variance)
    columns, t = fry_columns(rotated)
    return rotated.members.table(columns, columns["p_value"], -np.abs(t))


def fry_columns(rotated: Rotated) -> tuple[Columns, np.ndarray]:
    """The table's columns, and each set's t."""
    s2 = _trimmed_variances(rotated)
    _, variance, df = rotated.set_variances(s2)
    t = rotated.members.matrix @ (rotated.effect / np.sqrt(s2)) / np.sqrt(np.maximum(variance, 1e-24))
    return two_sided(t, df), t


def _trimmed_variances(rotated: Rotated) -> np.ndarray:
    """Each gene's moderated variance, from all its components but the largest.

    The effect and the residuals must be treated alike: dividing both by the residual SD would limit the residuals
    but not the effect. Leaving out the largest component keeps a real effect from inflating the variance.
    """
    effect, residuals = rotated.effect, rotated.residuals
    largest = np.maximum(np.abs(effect), np.abs(residuals).max(axis=1))
    n = residuals.shape[1] + 1
    s2 = (effect**2 + row_dot(residuals, residuals) - largest**2) / (n - _mean_largest_square(n))
    return np.fmax(rotated.shared.posterior(s2, _DF_KEPT * rotated.shared.df), 1e-24)


@cache
def _mean_largest_square(n: int) -> float:
    """The expected largest square of n standard normal values: the integral of 2 x P(some |value| > x)."""
    x = np.linspace(0, 10, 10_001)
    return float(np.trapezoid(2 * x * (1 - special.erf(x / np.sqrt(2)) ** n), x))


def roast(
    fit: ModeratedFit,
    sets: GeneSets,
    contrast: ContrastLike,
    rotations: int = 9999,
    seed: int = 0,
    variance: str = "pooled",
) -> pd.DataFrame:
    """Each set's mean z-score against its values under random rotations. Wu et al. 2010. R: `mroast`.

    If nothing changes, a gene's effect and its n - p residual components have the same distribution, and so has
    any rotation of them. Each random rotation is applied to all genes at once, which keeps their correlation.
    If b rotations are as extreme as the data, p = (b + 1) / (rotations + 1).

    `p_value` is two-sided, beside `p_up` and `p_down`; `p_mixed` tests the mean of |z|. `share_up` and
    `share_down` are the fractions of genes with z beyond sqrt(2).

    fit, sets: as for `fry`.
    rotations, seed: the number of random rotations, and the seed that draws them.
    variance: "pooled" is limma's test. If "auto" or "contrast" chooses the stricter test, a directional p-value
        is never below that of `fry`, and `p_mixed` uses each gene's z from the stricter test.

    >>> fit = vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]").fit
    >>> vk.roast(fit, {"targets": ["FKBP5", "PER1", "KLF15"]}, "dex[trt] - dex[untrt]")["share_up"].item()
    1.0
    """
    rotated = Residuals(fit, sets).rotate(contrast, variance)
    if (incomplete := rotated.shared.df < fit.design.df_residual).any():
        raise InputError(
            "ROAST needs every value, but some are missing or have weight 0 for "
            f"{listing(fit.observations.values.index[incomplete], 3)}; use fry, which allows that."
        )
    require_whole("rotations", rotations, 1, 10**7)
    members, genes = rotated.members, rotated.shared.in_sets
    totals = members.matrix[:, genes].astype(np.float32)
    scores = _Scores(rotated, genes)

    z = scores(np.eye(1, scores.dimensions))
    size = np.abs(z)
    if rotated.strict:
        stricter = top_table(fit, contrast, variance="contrast")["p_value"].reindex(members.genes[genes])
        size = np.fmin(size, -special.ndtri(stricter.to_numpy()[:, None] / 2))
    seen, seen_mixed = totals @ z, totals @ size
    extreme = np.zeros((4, len(seen)))
    rng, step = np.random.default_rng(seed), max(_FEWEST_AT_ONCE, _VALUES_AT_ONCE // len(genes))
    for done in range(0, rotations, step):
        turned = scores(rng.standard_normal((min(step, rotations - done), scores.dimensions)))
        total, mixed = totals @ turned, totals @ np.abs(turned)
        tests = [np.abs(total) >= np.abs(seen), total >= seen, total <= seen, mixed >= seen_mixed]
        extreme += np.count_nonzero(tests, axis=2)

    p = dict(zip(["p_value", "p_up", "p_down", "p_mixed"], (extreme + 1) / (rotations + 1)))
    if rotated.strict:
        limit, t = fry_columns(rotated)
        up = np.where(t > 0, limit["p_value"] / 2, 1 - limit["p_value"] / 2)
        for name, least in {"p_value": limit["p_value"], "p_up": up, "p_down": 1 - up}.items():
            p[name] = np.maximum(p[name], least)
    columns = {
        "share_up": totals @ (z[:, 0] > _ACTIVE) / members.sizes,
        "share_down": totals @ (z[:, 0] < -_ACTIVE) / members.sizes,
        "direction": np.where(seen[:, 0] > 0, "up", "down"),
    }
    return members.table(columns | p, p["p_value"], -np.abs(seen[:, 0]) / members.sizes)


class _Scores:
    """Moderated z-scores along any directions, by Bailey's (1980) formula:

    z = sign(t) (d + 1/8) / (d + 9/8) sqrt((d + 19/12) log(1 + t^2 / (d + 1/12))).

    With b the component along a direction, the residual sum of squares is the gene's total minus b^2.
    Single precision halves the time, and its error is far below that of the sampling.
    """

    def __init__(self, rotated: Rotated, genes: np.ndarray) -> None:
        def column(values: np.ndarray) -> np.ndarray:
            return values.astype(np.float32)[:, None]

        shared, parts = rotated.shared, np.column_stack([rotated.effect, rotated.residuals])[genes]
        prior = shared.posterior(np.zeros(len(shared.df)), shared.df)[genes]
        own, df = 1 / (shared.df + np.asarray(shared.fit.df_prior))[genes], shared.df_total[genes]
        self.dimensions = parts.shape[1]
        self.parts = parts.astype(np.float32)
        total = np.square(parts).sum(axis=1) * (1 + 1e-5) + 1e-24  # rounding must not take b^2 past it
        self.intercept = column((prior + own * total) * (df + 1 / 12))
        self.slope = column(-own * (df + 1 / 12))
        self.scale = column((df + 1 / 8) / (df + 9 / 8) * np.sqrt(df + 19 / 12))

    def __call__(self, directions: np.ndarray) -> np.ndarray:
        """The z-scores, with a row for each gene and a column for each direction."""
        unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        b = self.parts @ unit.astype(np.float32).T
        z = np.square(b)
        z /= self.intercept + self.slope * z
        np.sqrt(np.log1p(z, out=z), out=z)
        z *= self.scale
        return np.copysign(z, b, out=z)
