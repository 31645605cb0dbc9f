"""limma-voom, from counts to adjusted p-values. This is the code that runs: the rest checks and labels.

r is the counts, G genes by n samples. L is each sample's effective library size, X the design, y the
log-CPM and w its weight. A gene's residual variance is s2, on d degrees of freedom (df). A contrast's
estimate is b, and its variance is v times the gene's. The whole analysis of the airway data:

>>> import voomkit as vk
>>> from voomkit.method.numerics.least_squares import LeastSquares
>>> data = vk.datasets.airway()
>>> r = data.counts[vk.filter_by_expr(data, "dex")].to_numpy()
>>> X = vk.model_matrix("~ cell + dex", data).matrix.to_numpy()
>>> N, c, G = data.lib_size.to_numpy(), np.array([[0], [0], [0], [0], [-1]]), len(r)
>>> L = N * tmm_factors(r, N)
>>> y = log_cpm(r, L)
>>> plain = LeastSquares(X, np.ones((1, 8))).solve(y)
>>> trend = mean_variance_trend(log_count(y.mean(axis=1), L), plain.sigma, plain.df, default_span(G))
>>> model = LeastSquares(X, precision_weights(trend, plain.fitted(), L))
>>> fit = model.solve(y)
>>> b, v = fit.estimates(c)[:, 0], model.unscaled_variances(c, G)[:, 0]
>>> d0, s02 = prior(fit.sigma**2, fit.df, np.ones((G, 1)))
>>> t, p = moderated_t(b, v, posterior(fit.sigma**2, fit.df, d0, s02), d0 + fit.df)
>>> print(round(d0, 4), t.max().round(3), (benjamini_hochberg(p) < 0.05).sum())
5.8254 33.827 5014
"""

import numpy as np
from numpy import ndarray as Array
from scipy.special import chdtrc, digamma, fdtrc, ndtr, polygamma, stdtr, stdtrit

from voomkit.method.numerics.arrays import central, geometric_mean_one, inverse_trigamma, mixture_weights
from voomkit.method.numerics.lowess import Curve, lowess

# Depth and composition (lesson 3)


def log_cpm(r: Array, L: Array) -> Array:
    """y = log2((r + 0.5) / (L + 1) x 1e6). Half a read keeps the log of a zero finite. Law et al. 2014."""
    y = np.add(r, 0.5, order="C")
    y *= 1e6 / (L + 1)
    return np.log2(y, out=y)


def tmm_factors(r: Array, N: Array) -> Array:
    """The factors f that make L = N f, from each sample's total N. Robinson and Oshlack 2010.

    Every sample is compared with a typical one: that whose upper quartile is nearest the average.
    """
    samples = r.T.compress(r.any(axis=1), axis=1)
    quartiles = np.array([np.quantile(np.sort(sample), 0.75) for sample in samples]) / N  # sorting is quicker
    if np.median(quartiles) > 0:
        typical = np.abs(quartiles - quartiles.mean()).argmin()
    else:  # most genes have no reads
        typical = np.sqrt(samples).sum(axis=1).argmax()
    return geometric_mean_one([tmm(*sample, samples[typical], N[typical]) for sample in zip(samples, N)])


def tmm(r: Array, N: float, r_typical: Array, N_typical: float) -> float:
    """2 to the mean log ratio M of two samples, without the extremes of M (30%) and abundance A (5%)."""
    both = (r > 0) & (r_typical > 0)
    if not both.any():
        return np.nan
    r, r_typical = r[both], r_typical[both]
    p, p_typical = r / N, r_typical / N_typical
    M = np.log2(p / p_typical)  # a difference of logs would break ties at random
    A = (np.log2(p) + np.log2(p_typical)) / 2
    kept = central(M, 0.3) & central(A, 0.05)
    if np.abs(M).max() < 1e-6 or not kept.any():
        return 1.0
    precision = kept / ((1 - p) / r + (1 - p_typical) / r_typical)
    return float(2 ** (M @ precision / precision.sum()))


def peak(b: Array, se: Array) -> Array:
    """The commonest fold change m, which is that of the unchanged genes. It is 0 if the normalisation is right.

    m is the mean of the estimates b, each weighted by exp(-z^2 / 2) / se^2 with z = (b - m) / se, so genes that
    are clearly away from m count for nothing. b has a column for each of k uncorrelated contrasts.
    """
    m, k = np.median(b, axis=0), b.shape[1]
    for _ in range(100):
        w = np.exp(-np.square(b - m).sum(axis=1) / (2 * se**2 * k**0.5)) / se**2
        m, before = w @ b / w.sum(), m
        if np.abs(m - before).max() < 1e-4:
            break
    return m


# voom (lesson 3)


def log_count(y: Array, L: Array) -> Array:
    """A gene's average log-CPM as a log2 count, in a library of average size."""
    return y + np.log2((L + 1) / 1e6).mean()


def default_span(G: int) -> float:
    """The fraction of the genes in each LOWESS window: all of 50, and 0.4 of 17,000."""
    return min(1, 0.3 + 0.7 * (50 / G) ** (1 / 3))


def mean_variance_trend(x: Array, s: Array, d: Array, span: float) -> Curve:
    """The LOWESS curve of sqrt(s) against each gene's average log count x. Law et al. 2014.

    The square root makes the scatter roughly symmetric. Each gene is weighted by its df.
    """
    return lowess(x, np.sqrt(s), span, weights=d)


def precision_weights(trend: Curve, fitted: Array, L: Array) -> Array:
    """w = 1 / variance = trend^-4, read at each value's own fitted log count. Law et al. 2014."""
    sqrt_s = trend(fitted + np.log2((L + 1) / 1e6))
    return 1 / (sqrt_s**2) ** 2  # squaring is quick, and a general power is not


# Empirical Bayes (lesson 4)


def prior(s2: Array, d: Array, basis: Array) -> tuple[float, Array]:
    """The prior df d0 and the prior variance s0^2, from the spread of all genes' variances. Smyth 2004.

    s2 / s0^2 is F on d and d0 df. Sampling alone gives log s2 the variance trigamma(d / 2); what is left
    over, trigamma(d0 / 2), is how much the true variances differ. log s0^2 is a linear model in the
    columns of `basis`: a column of ones gives every gene the same prior, and a spline gives a trend.
    """
    known = d > 0
    s2 = np.maximum(s2[known], 1e-5 * (np.median(s2[known]) or 1))
    half_d, which = np.unique(d[known] / 2, return_inverse=True)  # polygamma is slow, and df repeat
    e = np.log(s2) + (np.log(half_d) - digamma(half_d))[which]
    coefficients, _, rank, _ = np.linalg.lstsq(basis[known], e)
    centre = basis @ coefficients
    spread = np.square(e - centre[known]).sum() / (len(e) - rank)
    left_over = spread - polygamma(1, half_d)[which].mean()
    if left_over <= 0:  # the genes share one variance
        return np.inf, np.exp(centre) if rank > 1 else np.full(len(d), s2.mean())
    d0 = 2 * inverse_trigamma(left_over)
    return d0, np.exp(centre + digamma(d0 / 2) - np.log(d0 / 2))


def posterior(s2: Array, d: Array | float, d0: Array | float, s02: Array | float) -> Array:
    """s2_post = (d0 s0^2 + d s2) / (d0 + d): each gene's variance shrunk towards the prior. Smyth 2004."""
    with np.errstate(invalid="ignore"):
        own = np.divide(d, d + d0)  # written as a fraction, so that d0 may be infinite
    return own * np.where(d > 0, s2, 0) + (1 - own) * s02


def moderated_t(b: Array, v: Array, s2_post: Array, df: Array) -> tuple[Array, Array]:
    """t = b / sqrt(v s2_post), and its two-sided p-value on df = d0 + d. Smyth 2004."""
    t = b / np.sqrt(v * s2_post)
    return t, 2 * stdtr(df, -np.abs(t))


def margin_of_error(v: Array, s2_post: Array, df: Array) -> Array:
    """Half the 95% confidence interval of b: it excludes 0 just when p < 0.05."""
    distinct, which = np.unique(df, return_inverse=True)  # quantiles are slow, and df repeat
    return np.sqrt(v * s2_post) * stdtrit(distinct, 0.975)[which]


def moderated_f(squares: Array, k: int, s2_post: Array, df: Array) -> tuple[Array, Array]:
    """F = squares / (k s2_post), and its p-value on k and df = d0 + d. Smyth 2004.

    `squares` is b' V^-1 b for k estimates b with unscaled covariance V: the weighted sum of squares that
    they explain.
    """
    F = squares / k / s2_post
    return F, np.where(np.isinf(df), chdtrc(k, k * F), fdtrc(k, df, F))


def treat_p(b: Array, v: Array, s2_post: Array, df: Array, lfc: float) -> tuple[Array, Array]:
    """t and p for a change beyond `lfc` either way. McCarthy and Smyth 2009.

    p = P(T > (|b| - lfc) / se) + P(T > (|b| + lfc) / se), the chance of so large an estimate if the true
    change is just `lfc`.
    """
    size, se = np.abs(b), np.sqrt(v * s2_post)
    p = stdtr(df, (lfc - size) / se) + stdtr(df, -(lfc + size) / se)
    return np.sign(b) * np.maximum(size - lfc, 0) / se, np.minimum(p, 1)


def log_odds(t: Array, v: Array, df: Array, d0: Array | float, s02: Array | float) -> Array:
    """B, the natural log of the odds that a gene has changed, if a fraction c = 1% of genes has. Smyth 2004.

    A changed gene's t is wider by k = 1 + v0 / v, where v0 is the unscaled variance of the true changes:
    B = log(c / (1 - c)) - log(k) / 2 + (1 + df) / 2 log((t^2 + df) / (t^2 / k + df)).
    """
    c, known = 0.01, np.isfinite(t)
    if not known.any():
        return t
    limits = np.array([0.1, 4]) ** 2 / np.median(s02)  # on the SD of true log2 fold changes
    k = 1 + change_variances(np.abs(t[known]), v[known], df[known], c).clip(*limits).mean() / v
    evidence = (1 + df) / 2 * np.log((t**2 + df) / (t**2 / k + df))
    evidence = np.where(np.isinf(d0), t**2 * (1 - 1 / k) / 2, evidence)
    return np.log(c / (1 - c)) - np.log(k) / 2 + evidence


def change_variances(t: Array, v: Array, df: Array, c: float) -> Array:
    """An estimate of v0 from each of the c G / 2 largest |t|: that which makes it as rare as its rank."""
    G, most_df = len(t), df.max()
    m = int(np.ceil(c * G / 2))
    c = max(c, m / G)
    # Only a t of at least this can be among the largest once all are on the same df.
    least = -stdtrit(most_df, stdtr(df.min(), -np.sort(t)[-m]).clip(1e-300))
    t, fewer = t.copy(), (df < most_df) & (t >= least)
    t[fewer] = -stdtrit(most_df, stdtr(df[fewer], -t[fewer]).clip(1e-300))
    top = np.argsort(-t)[:m]
    p = 2 * stdtr(most_df, -t[top])
    p_if_changed = ((np.arange(m) + 0.5) / G - (1 - c) * p) / c
    quantile = stdtrit(most_df, np.maximum(p_if_changed, p) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p_if_changed > p, v[top] * ((t[top] / quantile) ** 2 - 1), 0)


# The false discovery rate (lesson 5)


def benjamini_hochberg(p: Array) -> Array:
    """The lowest FDR at which each gene is a hit. Benjamini and Hochberg 1995.

    A list that ends at the k-th smallest of G p-values should hold p G false genes, a fraction p G / k. A
    gene takes the least such fraction of any list that includes it.
    """
    # SciPy has this too, but importing scipy.stats takes longer than a whole analysis.
    G, order = len(p), np.argsort(p)
    fraction_false = G / np.arange(1, G + 1) * p[order]
    adjusted = np.empty(G)
    adjusted[order] = np.minimum.accumulate(fraction_false[::-1])[::-1]
    return adjusted


# Shrunken fold changes (lesson 17)


def change_prior(b: Array, se: Array) -> tuple[Array, Array]:
    """The prior of the true fold changes: normal distributions around 0, with SDs tau and weights pi. Stephens 2017.

    The first SD is 0, for the unchanged genes, and the others double. Under each, b has the variance
    tau^2 + se^2. The weights are those that make all the genes' estimates most likely.
    """
    smallest = np.quantile(se, 0.1) / 2
    tau = np.append(0, smallest * 2 ** np.arange(np.log2(max(np.abs(b).max() / smallest, 1)) + 1))
    return tau, mixture_weights(likelihoods(b, se, tau))


def likelihoods(b: Array, se: Array, tau: Array) -> Array:
    """The normal density of each gene's b, up to a constant, with a row for each prior SD."""
    precision = 1 / (tau[:, None] ** 2 + se**2)
    return np.sqrt(precision) * np.exp(-(b**2) / 2 * precision)


def shrunken_change(b: Array, se: Array, tau: Array, pi: Array) -> Array:
    """The posterior mean of the fold change. Stephens 2017.

    Under one prior SD it is b tau^2 / (tau^2 + se^2), so a noisy estimate shrinks most. Each SD counts by its
    weight pi and by how well it explains the gene.
    """
    kept = tau[:, None] ** 2 / (tau[:, None] ** 2 + se**2)
    return b * np.average(kept, axis=0, weights=pi[:, None] * likelihoods(b, se, tau))


def false_sign_rate(b: Array, se: Array, tau: Array, pi: Array) -> Array:
    """The local false sign rate: the chance that the true change is 0 or has the other sign. Stephens 2017."""
    kept = tau[:, None] ** 2 / (tau[:, None] ** 2 + se**2)
    wrong = np.where(kept > 0, ndtr(-np.abs(b) / se * np.sqrt(kept)), 1)
    return np.average(wrong, axis=0, weights=pi[:, None] * likelihoods(b, se, tau))
