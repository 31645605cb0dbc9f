"""Signal-to-noise of genes expressed in one condition only (Zhou and Robinson 2015)."""

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, require_choice, require_number
from voomkit.inputs.counts import Counts
from voomkit.method.steps.expression import cpm, log_cpm

SCALES = ["linear", "log", "stabilised"]


def one_condition_genes(data: Counts, group: str) -> pd.Series:
    """The genes with no read in one of two conditions and some in the other, which is the value."""
    require_choice("sample column", group, data.samples.columns)
    condition = data.samples[group]
    sizes = condition.value_counts(dropna=False).loc[lambda n: n > 0]
    if len(sizes) != 2 or sizes.min() < 2 or condition.isna().any():
        raise InputError(
            f"{group!r} must split the samples into two conditions with replicates, but it has "
            f"{listing(f'{n} x {name}' for name, n in sizes.items())}; keep two with `data.subset`."
        )
    seen = pd.DataFrame({name: data.counts.loc[:, condition == name].any(axis=1) for name in sizes.index})
    return seen[seen.sum(axis=1) == 1].idxmax(axis=1).rename("expressed_in")


def signal_to_noise(
    data: Counts, group: str, scale: str = "linear", per: float = 1e6, bcv: float = 0.3
) -> pd.DataFrame:
    """For `one_condition_genes`: the `mean`, `sd` and their `ratio` among the samples that express the gene.

    The scale is "linear" (c, the count `per` million reads), "log" (voom's log2 c) or "stabilised":
    2 log2(sqrt(c) + sqrt(c + k)) - 2, with k = per / (library size x bcv^2). That generalised log gives
    negative binomial counts a nearly constant SD, and tends to log2 c. The paper used vsn's generalised log.
    """
    require_choice("scale", scale, SCALES)
    require_number("per", per, 1)
    require_number("bcv", bcv, 0.001, 10)
    expressed_in = one_condition_genes(data, group)
    if expressed_in.empty:
        raise InputError(f"No gene is all zero in just one level of {group!r}; filter the genes less.")
    data = data.subset(genes=expressed_in.index)
    values = cpm(data) * per / 1e6
    if scale == "log":
        values = log_cpm(data) + np.log2(per / 1e6)
    elif scale == "stabilised":
        k = per / (data.effective_lib_size.mean() * bcv**2)
        values = 2 * np.log2(np.sqrt(values) + np.sqrt(values + k)) - 2
    values = values.where(expressed_in.to_numpy()[:, None] == data.samples[group].to_numpy())
    mean, sd = values.mean(axis=1), values.std(axis=1)
    return pd.DataFrame({"expressed_in": expressed_in, "mean": mean, "sd": sd, "ratio": mean / sd})


def labels_by_rank(score: pd.Series, top: float = 0.4, bottom: float = 0.2) -> pd.Series:
    """True for the `top` share of scores, False for the `bottom` share, and missing for the grey zone."""
    require_number("top", top, 0, 1)
    require_number("bottom", bottom, 0, 1)
    if top + bottom > 1 + 1e-9:
        raise InputError(f"The top {top:.0%} and the bottom {bottom:.0%} overlap; make one smaller.")
    place = (score.rank() - 0.5) / score.count()
    true, false = place > 1 - top, place < bottom
    return true.astype("boolean").where(true | false).rename("is_de")
