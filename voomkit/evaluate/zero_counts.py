"""Methods compared on genes that are zero in a whole group (Zhou and Robinson 2015; Lun and Smyth 2017)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.evaluate.methods import expressed, p_values
from voomkit.evaluate.scores import power_and_fdr, roc
from voomkit.evaluate.stored import LABEL, fingerprint, stored_rows
from voomkit.inputs.counts import Counts
from voomkit.method.steps.ebayes import ModeratedFit, ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.voom import voom
from voomkit.method.steps.voom_fit import voom_lm_fit
from voomkit.simulate import Simulation

CUTOFFS = (0.01, 0.05, 0.1)
_FPR = np.round(np.r_[0, np.geomspace(1e-4, 1, 81)], 6)


def both_vooms(data: Counts, formula: str) -> dict[str, ModeratedFit]:
    """Plain voom, which takes every zero for a measurement, and `voom_lm_fit`, which does not."""
    return {
        "plain voom": ebayes(lm_fit(voom(data, formula))),
        "voom_lm_fit": ebayes(voom_lm_fit(data, formula)),
    }


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Means over simulations: `roc` curves, and `power` and `achieved_fdr` at the nominal `cutoffs`."""

    roc: pd.DataFrame
    cutoffs: pd.DataFrame
    n_simulations: int

    def __repr__(self) -> str:
        methods = self.roc["method"].unique()
        stored = any(method.endswith(LABEL) for method in methods)
        note = "" if stored else "\n  note: no edgeR or DESeq2 results are stored for these simulations"
        return f"Comparison over {self.n_simulations} simulations: {', '.join(methods)}{note}"


def compare_on_zeros(simulations: Iterable[Simulation]) -> Comparison:
    """Score `both_vooms`, beside edgeR and DESeq2 if their results on these very counts are stored."""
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
    return {"roc": pd.concat(curves), "cutoffs": power_and_fdr(p, is_de, CUTOFFS)}
