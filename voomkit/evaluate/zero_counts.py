"""Genes that are zero in a whole group: methods compared on them, and their signal-to-noise ratio.

Zhou and Robinson 2015; Lun and Smyth 2017.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit import Counts, ModeratedFit, cpm, ebayes, lm_fit, log_cpm, voom, voom_lm_fit
from voomkit.errors import InputError, listing, require_choice, require_number
from voomkit.evaluate.methods import LABEL, expressed, fingerprint, p_values, stored_rows
from voomkit.evaluate.scores import power_and_fdr, roc
from voomkit.simulate import Simulation

_FPR = np.round(np.r_[0, np.geomspace(1e-4, 1, 81)], 6)
SCALES = ["linear", "log", "stabilised"]


def both_vooms(data: Counts, formula: str) -> dict[str, ModeratedFit]:
    """Plain voom, which takes every zero for a measurement, and `voom_lm_fit`, which does not."""
    return {
        "plain voom": ebayes(lm_fit(voom(data, formula))),
        "voom_lm_fit": ebayes(voom_lm_fit(data, formula)),
    }


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Each method's mean `roc` curve over the simulations, and its mean power and FDR at three `cutoffs`."""

    roc: pd.DataFrame
    cutoffs: pd.DataFrame
    n_simulations: int

    def __repr__(self) -> str:
        methods = self.roc["method"].unique()
        stored = any(method.endswith(LABEL) for method in methods)
        note = "" if stored else "\n  note: no edgeR or DESeq2 results are stored for these simulations"
        return f"Comparison over {self.n_simulations} simulations: {', '.join(methods)}{note}"


def compare_on_zeros(simulations: Iterable[Simulation]) -> Comparison:
    """Score `both_vooms`, beside edgeR and DESeq2 if their results on exactly these counts are stored."""
    keys, results = [], []
    for simulation in simulations:
        fits = both_vooms(expressed(simulation.data), simulation.formula)
        keys.append(fingerprint(simulation))
        results.append(roc_and_cutoffs(p_values(fits, simulation.contrast), simulation.is_de))
    if not results:
        raise InputError("There is nothing to compare; give at least one simulation.")

    def mean(part: str, by: str) -> pd.DataFrame:
        stored = stored_rows(f"silenced_{part}", keys).drop(columns="fingerprint")
        tables = [*(result[part] for result in results), stored]
        return pd.concat(tables).groupby(["method", by], sort=False).mean().reset_index()

    return Comparison(mean("roc", "fpr"), mean("cutoffs", "fdr"), len(keys))


def roc_and_cutoffs(p: pd.DataFrame, is_de: pd.Series) -> dict[str, pd.DataFrame]:
    """One simulation's results, in a form that can be averaged: its ROC curves are read on a fixed grid."""
    curves = [
        pd.DataFrame({"method": method, "fpr": _FPR, "tpr": np.interp(_FPR, rows["fpr"], rows["tpr"])})
        for method, rows in roc(p, is_de).groupby("method", sort=False)
    ]
    return {"roc": pd.concat(curves), "cutoffs": power_and_fdr(p, is_de)}


def one_condition_genes(data: Counts, group: str) -> pd.Series:
    """For each gene that has reads in only one of two conditions, the name of that condition."""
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

    The scale is "linear" (c, the count in a library of `per` reads), "log" (voom's log2 c) or "stabilised",
    which is 2 log2(sqrt(c) + sqrt(c + k)) - 2, with k = per / (library size x bcv^2). That generalised log
    gives negative binomial counts a nearly constant SD, and tends to log2 c. The paper used the one in vsn.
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
    """True for the `top` fraction of the scores, False for the `bottom` fraction, and missing in between."""
    require_number("top", top, 0, 1)
    require_number("bottom", bottom, 0, 1)
    if top + bottom > 1 + 1e-9:
        raise InputError(f"The top {top:.0%} and the bottom {bottom:.0%} overlap; make one smaller.")
    place = (score.rank() - 0.5) / score.count()
    true, false = place > 1 - top, place < bottom
    return true.astype("boolean").where(true | false).rename("is_de")
