"""Explorers of empirical Bayes shrinkage."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from voomkit.errors import InputError
from voomkit.explore.base import Explorer, slider
from voomkit.plots.shrinkage import false_in_top, moderation, variance_spread
from voomkit.plots.theme import beside
from voomkit.plots.thinning import in_front
from voomkit.simulate.gaussian import gaussian
from voomkit.stats.ebayes import ebayes
from voomkit.stats.fdr import p_adjust
from voomkit.stats.linear_model import Fit
from voomkit.stats.tables import top_table

_PRIOR_DF = (0, 0.1, 0.25, 0.5, 1, 2, 3, 4, 8, 12, 20, 50, 200, np.inf)


def prior_df(fit: Fit, contrast: str, fdr: float = 0.05) -> Explorer:
    """Move the prior df from 0 (ordinary t-tests) to infinity (one variance for all genes)."""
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
        spread = variance_spread({"own variance": s2, "after shrinking": moderated.s2_post}, limits)
        seen = in_front(ordinary.clip(-limit, limit), t.clip(-limit, limit))
        return beside(spread, moderation(ordinary[seen], t[seen], hits, limit)), (
            f"Each variance is {own:.0%} the gene's own and {1 - own:.0%} the prior.\n"
            f"{hits.sum():,} hits at an FDR of {100 * fdr:g}%. The largest |t| is {t.abs().max():.1f}."
        )

    def show(d0: float) -> str:
        return ("\N{INFINITY}" if np.isinf(d0) else f"{d0:.3g}") + " (estimate)" * (d0 == estimated.df_prior)

    return Explorer(view, d0=slider("Prior df", _PRIOR_DF, estimated.df_prior, show))


def replicates(seed: int = 0, n_genes: int = 1000, n_de: int = 50, effect: float = 2.5) -> Explorer:
    """Rank simulated genes by the ordinary t, the moderated t, and the t that knows each true variance."""

    def view(n: int, experiment: int) -> tuple[Any, str]:
        sim = gaussian(seed + experiment - 1, n_genes, n_de, n, effect)
        found = ", ".join(f"{name} {count}" for name, count in sim.true_in_top(n_de).items())
        chart = false_in_top(sim.t_statistics(), sim.is_de, n_de)
        return chart, f"Truly changed genes in the top {n_de}: {found}."

    return Explorer(
        view,
        n=slider("Replicates in each group", range(2, 11), 2),
        experiment=slider("Repeat the experiment", range(1, 21), 1),
    )
