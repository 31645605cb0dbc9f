"""Explorers of empirical Bayes shrinkage, of variances and of fold changes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtr

from voomkit import Counts, Fit, ebayes, filter_by_expr, p_adjust, top_table, voom_lm_fit
from voomkit.errors import InputError, require_choice
from voomkit.explore.base import Explorer, panels, percent, slider
from voomkit.plots import false_in_top, moderation, variance_spread
from voomkit.plots.general import lines, scatter, xy
from voomkit.plots.inputs import require_fdr
from voomkit.plots.theme import diagonal, overlay, rule
from voomkit.simulate import gaussian
from voomkit.simulate.model import generator

_PRIOR_DF = (0, 0.1, 0.25, 0.5, 1, 2, 3, 4, 8, 12, 20, 50, 200, np.inf)
_SIZES = (2, 3, 4, 6, 10, 15, 30, 50)
_DRAWS = 3
_LARGEST_T = 12
_WIDTHS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 5)


def prior_df(fit: Fit, contrast: str, fdr: float = 0.05) -> Explorer:
    """Move the prior df from 0 (ordinary t-tests) to infinity (one variance for all genes)."""
    require_fdr(fdr)
    if fit.design.contrast(contrast).is_f:
        raise InputError(
            f"This explorer shows t-statistics, but {contrast!r} is an F-test; give one comparison."
        )
    estimated = ebayes(fit)
    s2 = fit.sigma**2
    # t times the SD does not depend on the prior, so no move needs a new table.
    signal = top_table(estimated, contrast)["t"].reindex(s2.index) * np.sqrt(estimated.s2_post)
    ordinary = signal / fit.sigma
    limit = float(np.ceil(ordinary.abs().quantile(0.998)))
    limits = tuple(s2[s2 > 0].quantile([0.001, 0.9995]))

    def view(d0: float) -> tuple[Any, str]:
        moderated = ebayes(fit, df_prior=d0)
        t = signal / np.sqrt(moderated.s2_post)
        hits = pd.Series(p_adjust(2 * stdtr(moderated.df_total, -t.abs())), t.index) < fdr
        own = 1 / (1 + d0 / fit.design.df_residual)
        spread = variance_spread({"own variance": s2, "moderated": moderated.s2_post}, limits)
        return panels(spread, moderation(ordinary, t, hits, limit)), (
            f"Each variance is {own:.0%} the gene's own and {1 - own:.0%} the prior.\n"
            f"{hits.sum():,} hits at an FDR of {100 * fdr:g}%. The largest |t| is {t.abs().max():.1f}."
        )

    def show(d0: float) -> str:
        return f"{_df(d0)} (estimate)" if d0 == estimated.df_prior else _df(d0)

    return Explorer(
        view,
        "The genes' variances before and after shrinking, and moderated against ordinary t. A stronger prior "
        "narrows the variances, and reduces the t-statistics that a tiny variance had inflated.",
        d0=slider("Prior df", _PRIOR_DF, estimated.df_prior, show),
    )


def match_spread(fit: Fit, seed: int = 0) -> Explorer:
    """Move the prior df of simulated genes until their variances are as spread out as the real ones."""
    s2 = fit.sigma[fit.sigma > 0] ** 2
    real = np.log(s2)
    limits = tuple(s2.quantile([0.001, 0.9995]))
    rng = generator(seed)
    d = fit.df_residual[s2.index].to_numpy()
    # One set of draws serves every setting, so that the picture moves smoothly.
    sampling_error = rng.chisquare(d) / d
    quantiles = rng.uniform(size=len(d))

    def view(d0: float) -> tuple[Any, str]:
        true = np.ones(len(d)) if np.isinf(d0) else d0 / chdtri(d0, quantiles)
        logs = np.log(true * sampling_error)
        simulated = np.exp(logs - logs.mean() + real.mean())
        ratio = np.quantile(true, 0.9) / np.quantile(true, 0.1)
        differ = f"differ {ratio:.1f}-fold from the 10th to the 90th percentile"
        return variance_spread({"real": s2, "simulated": simulated}, limits), (
            f"Spread (SD of the log variance): real {real.std():.2f}, simulated {logs.std():.2f}.\n"
            f"The simulated true variances {'are all equal' if np.isinf(d0) else differ}."
        )

    return Explorer(
        view,
        "Histograms of real and simulated variances. The simulated ones are too narrow at an infinite prior df, "
        "and too wide at a small one.",
        d0=slider("Simulated d0", (1, 2, 3, 4, 5, 6, 8, 10, 15, 30, np.inf), np.inf, _df),
    )


def replicates(
    seed: int = 0, n_genes: int = 1000, n_de: int = 50, effect: float = 2.5, start: int = 2
) -> Explorer:
    """Rank simulated genes by the ordinary t, the moderated t, and the t that knows each true variance."""

    def view(n: int, experiment: int) -> tuple[Any, str]:
        sim = gaussian(seed + experiment - 1, n_genes, n_de, n, effect)
        found = ", ".join(f"{name} {count}" for name, count in sim.true_in_top(n_de).items())
        chart = false_in_top(sim.t_statistics(), sim.is_de, n_de)
        return chart, f"Truly changed genes in the top {n_de}: {found}."

    return Explorer(
        view,
        "False genes against the length of the list, for the ordinary t, the moderated t and the oracle. More "
        "replicates lower all three curves, and draw them together.",
        n=slider("Replicates in each group", range(2, 11), start),
        experiment=slider("Repeat the experiment", range(1, 11), 1),
    )


def _df(d0: float) -> str:
    return "\N{INFINITY}" if np.isinf(d0) else f"{d0:.3g}"


def sample_size(
    data: Counts, group: str, levels: tuple[str, str], fdr: float = 0.05, seed: int = 0
) -> Explorer:
    """Draw n samples from each of two `levels` of `group`, and compare ordinary and moderated t-tests.

    `data` is normalised. A draw's larger studies contain its smaller ones. No other column is adjusted for.
    """
    require_fdr(fdr)
    require_choice("sample column", group, data.samples.columns)
    labels = data.samples[group].astype(str)
    for level in levels:
        require_choice(f"level of {group}", str(level), labels.unique())
    members = [labels.index[labels == str(level)] for level in levels]
    if (most := min(*map(len, members), _SIZES[-1])) < 2:
        raise InputError(f"Drawing smaller studies needs at least two samples in each level of {group!r}.")
    sizes = sorted({min(n, most) for n in _SIZES})
    rng = np.random.default_rng(seed)
    studies: dict[tuple[int, int], tuple[pd.DataFrame, float]] = {}
    for draw in range(1, _DRAWS + 1):
        first, second = (rng.permutation(names) for names in members)
        studies |= {(draw, n): _both_tests(data, first[:n], second[:n]) for n in sizes}
    hits = pd.DataFrame({key: (tests["adj_p_value"] < fdr).sum() for key, (tests, _) in studies.items()})
    x = "Samples in each group"
    tallest = 1.05 * max(hits.max(axis=None), 5)

    def view(n: int, draw: int) -> tuple[Any, str]:
        tests, df_prior = studies[draw, n]
        t, is_hit = tests["t"], tests["adj_p_value", "moderated"] < fdr
        title = f"The t-statistics, cut at ±{_LARGEST_T}"
        points = moderation(t["ordinary"], t["moderated"], is_hit, _LARGEST_T, title)
        found = hits[draw].reset_index(names="test").melt("test", var_name=x, value_name="Hits")
        curves = xy(found.astype({x: int}), x, "Hits", "test", title="What is found", y_limits=(0, tallest))
        moderated, ordinary = hits[draw, n]
        weight = 1 / (1 + (2 * n - 2) / df_prior)
        return panels(points, overlay(curves.mark_line(point=True), rule(x=n))), (
            f"Hits at an FDR of {percent(fdr)}: {moderated:,} moderated, {ordinary:,} ordinary.\n"
            f"The prior ({df_prior:.1f} df, beside a gene's own {2 * n - 2}) supplies {weight:.0%} of each variance."
        )

    return Explorer(
        view,
        "Each gene's moderated t against its ordinary t, and each test's hits as the study grows.",
        n=slider(x, sizes, min(4, most)),
        draw=slider("Draw", range(1, _DRAWS + 1), 1),
    )


def _both_tests(data: Counts, first: np.ndarray, second: np.ndarray) -> tuple[pd.DataFrame, float]:
    """The `t` and `adj_p_value` of the moderated and the ordinary test of two groups, and the prior df."""
    drawn = data.subset(samples=[*first, *second])
    drawn = drawn.replace(samples=pd.DataFrame({"g": np.repeat(["a", "b"], len(first))}, drawn.samples.index))
    fit = voom_lm_fit(drawn.subset(genes=filter_by_expr(drawn, group="g")), "~ g")
    fits = {"moderated": ebayes(fit), "ordinary": ebayes(fit, df_prior=0)}
    tables = {name: top_table(each, "g[a] - g[b]")[["t", "adj_p_value"]] for name, each in fits.items()}
    return pd.concat(tables, axis=1).swaplevel(axis=1), fits["moderated"].df_prior


def prior_width(b: pd.Series, se: pd.Series, held_out: pd.Series, top: int = 200) -> Explorer:
    """Move the SD of a normal prior, and compare the shrunken estimates with those of other samples.

    b, se: each gene's log2 fold change and its standard error.
    held_out: the same genes' fold changes in samples that had no part in `b`.
    """
    shrunken = {tau: b * tau**2 / (tau**2 + se**2) for tau in _WIDTHS}
    errors = pd.Series({tau: np.sqrt(((shrunken[tau] - held_out) ** 2).mean()) for tau in _WIDTHS})
    unshrunken = np.sqrt(((b - held_out) ** 2).mean())
    curve = pd.DataFrame({"Prior SD": errors.index, "Error over all genes (log2)": errors})
    background = overlay(lines(curve, *curve.columns, log="x"), rule(y=unshrunken))
    winners = b.abs().nlargest(top).index
    sign = np.sign(b[winners])
    found = sign * held_out[winners]
    limit = float(np.ceil(max(b.abs().max(), held_out.abs().max())))
    x, y = "Shrunken change (log2)", "Change in the repeat (log2)"

    def view(tau: float) -> tuple[Any, str]:
        points = pd.DataFrame({x: sign * shrunken[tau][winners], y: found})
        cloud = scatter(points, x, y, title=f"The top {top} genes", x_limits=(0, limit), y_limits=(-2, limit))
        here = scatter(curve.loc[[tau]], *curve.columns, log="x")
        return panels(overlay(cloud, diagonal(0, limit)), overlay(background, here)), (
            f"The error is {errors[tau]:.3f}, against {unshrunken:.3f} with no shrinkage.\n"
            f"The top {top} average {points[x].mean():.2f} when shrunken, and {found.mean():.2f} in the repeat."
        )

    return Explorer(
        view,
        "The top genes' changes in the repeat against their shrunken ones, and the error against the prior's SD. "
        "The error is high for a narrow prior, and least for a middling one.",
        tau=slider("Prior SD (log2)", _WIDTHS, 5),
    )
