"""The analyses that the papers compare. Each turns a `Simulation` into p-values, a column for each method.

As in the papers' simulations, genes with fewer than 10 reads in all are dropped, and nothing is normalised.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd

from voomkit import (
    Counts,
    ModeratedFit,
    ebayes,
    lm_fit,
    model_matrix,
    sample_weights,
    top_table,
    voom,
    voom_lm_fit,
    voom_with_quality_weights,
)
from voomkit.errors import InputError
from voomkit.method.steps.observations import Observations
from voomkit.resources import DATA
from voomkit.simulate import Simulation

STORED = DATA / "stored"
LABEL = " (stored)"


def four_tests(simulation: Simulation, min_total: float = 10) -> pd.DataFrame:
    """The ordinary t-test, limma without a trend, limma-trend and voom. Law et al. 2014."""
    v = voom(expressed(simulation.data, min_total), simulation.formula)
    plain = lm_fit(v.log_cpm, v.design)
    fits = {
        "t-test": ebayes(plain, df_prior=0),
        "limma, no trend": ebayes(plain),
        "limma-trend": ebayes(plain, trend=True),
        "voom": ebayes(lm_fit(v)),
    }
    return p_values(fits, simulation.contrast)


def six_strategies(simulation: Simulation, *, prior_n: float | None = None) -> pd.DataFrame:
    """The p-values of `strategy_fits`, where the sample column `noisy` marks the noisy samples. Liu et al. 2015."""
    data = expressed(simulation.data)
    if "noisy" not in data.samples:
        raise InputError("The sample sheet has no True/False column 'noisy'; add one, or use liu_2015.")
    noisy = data.samples.index[data.samples["noisy"].astype(bool)]
    return p_values(strategy_fits(data, simulation.formula, noisy, prior_n=prior_n), simulation.contrast)


def strategy_fits(
    data: Counts,
    formula: str,
    noisy: Sequence[str] | pd.Index,
    method: str = "reml",
    prior_n: float | None = None,
    span: float | None = None,
) -> dict[str, ModeratedFit]:
    """Six ways to deal with noisy samples. Only the last two are told which those are.

    Group weights (the paper's block weights) give each noisy sample its own variance, and pool the other samples.
    """
    names = data.counts.columns
    suspect = names.isin(data.subset(samples=noisy).counts.columns)
    own_variance = pd.Series(range(1, len(names) + 1), names).where(suspect, 0)
    v = voom(data, formula, span)
    plain = Observations(v.log_cpm, v.design, v.genes)
    weighted = partial(voom_with_quality_weights, data, v.design, method, prior_n, span=span)
    fits = {
        "no weights": lm_fit(plain),
        "sample weights": lm_fit(plain, weights=sample_weights(plain, None, method, prior_n)),
        "voom": lm_fit(v),
        "voom + sample weights": lm_fit(weighted()),
        "voom + group weights": lm_fit(weighted(own_variance)),
        "voom, sample removed": lm_fit(voom(data.subset(samples=~suspect), formula, span)),
    }
    return {name: ebayes(fit) for name, fit in fits.items()}


def subject_models(simulation: Simulation) -> pd.DataFrame:
    """Three models of the sample column `subject`: ignored, a fixed effect (if possible) and a random effect."""
    data, formula = expressed(simulation.data), simulation.formula
    fits = {"subject ignored": voom_lm_fit(data, formula)}
    fixed = model_matrix(f"{formula} + subject", data)
    added = fixed.matrix.shape[1] - fits["subject ignored"].design.matrix.shape[1]
    if added == len(fixed.factors["subject"]) - 1:  # fewer when subjects are nested in the groups
        fits["fixed effect"] = voom_lm_fit(data, fixed)
    fits["random effect"] = voom_lm_fit(data, formula, block="subject")
    return p_values({name: ebayes(fit) for name, fit in fits.items()}, simulation.contrast)


def p_values(fits: Mapping[str, ModeratedFit], contrast: str) -> pd.DataFrame:
    """One contrast's p-values from several fits, side by side."""
    columns = [top_table(fit, contrast)["p_value"].reindex(fit.genes.index) for fit in fits.values()]
    return pd.DataFrame(dict(zip(fits, columns))).rename_axis(columns="method")


def expressed(data: Counts, min_total: float = 10) -> Counts:
    """The papers' filter: the genes with at least `min_total` reads in all samples together."""
    return data.subset(genes=data.counts.to_numpy().sum(axis=1) >= min_total)


def fingerprint(simulation: Simulation) -> str:
    """A hash of the counts, the truth and the comparison, under which results from R are stored."""
    data = simulation.data
    digest = sha256(np.ascontiguousarray(data.counts, dtype="<f8").tobytes())
    digest.update(np.ascontiguousarray(simulation.is_de, dtype="<f8").tobytes())
    digest.update(f"{simulation.formula} {simulation.contrast} {data.samples.to_numpy().tolist()}".encode())
    return "x" + digest.hexdigest()[:15]  # the letter stops pandas from reading it as a number


def stored_rows(table: str, fingerprints: Collection[str], **wanted: float) -> pd.DataFrame:
    """A stored table's rows for these experiments, with the `wanted` values. If any is missing, there are none."""
    rows = _read(table)
    rows = rows[rows["fingerprint"].isin(fingerprints) & rows[list(wanted)].eq(wanted).all(axis=1)]
    return rows if set(rows["fingerprint"]) == set(fingerprints) else rows[:0]


def stored_encode_p_values() -> pd.DataFrame:
    """P-values from edgeR and DESeq2, run in R, for the ENCODE genes expressed in GM12892 or H1-hESC only.

    They were fitted to those seven samples, on all genes with at least 10 reads, with TMM library sizes.
    DESeq2 gives no p-value where it finds an outlying count.
    """
    return _read("encode_one_condition").set_index("gene_id")


def store(table: str, rows: pd.DataFrame) -> None:
    packing = {"method": "gzip", "mtime": 0}
    rows.to_csv(STORED / f"{table}.tsv.gz", sep="\t", index=False, float_format="%.8g", compression=packing)


def _read(table: str) -> pd.DataFrame:
    return pd.read_csv(STORED / f"{table}.tsv.gz", sep="\t")
