"""Checks that stop an analysis whose hits would be mostly false, whatever the model."""

from collections.abc import Collection, Mapping
from math import ceil

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option
from voomkit.inputs.counts import Counts, Expression
from voomkit.inputs.runs import N_CELLS, sign_of_cells
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.design.variables import Grouping, group_codes, subject_codes

FEWEST_GENES = 20
_SAME_FACTORS = 1.01  # factors that agree to 1% give the same results

# Coefficients of variation beyond counting noise.
LANE_CV = 0.01  # lanes differ by less, and the tightest biological replicates by more
TECHNICAL_CV = 0.025  # libraries made from one RNA can differ by this much
USUAL_CV = 0.05  # biological replicates seldom differ by less
_CVS = np.geomspace(0.005, 1.28, 25)
_RULED_OUT = 10  # a value is ruled out if its log likelihood is this far below the best
_TAIL_DF = 10
_GENES = 500
_MOST_SAMPLES = 500  # that are compared with all the others
_FDR = 0.05
_FEWEST_HITS = 3
_FRACTION_OF_HITS = 0.025  # half of the false discoveries that the FDR allows


def require_enough_genes(data: Expression) -> None:
    """Normalisation assumes that most genes do not change. Among a few, one that does shifts all the others."""
    if (n_genes := len(data.genes)) < FEWEST_GENES:
        raise InputError(
            f"Only {n_genes} gene(s) are left to analyse, and normalising takes at least {FEWEST_GENES}: a change "
            "in one gene would appear as the opposite change in the others. Give the counts of all genes, or "
            f"name genes that do not change, as in {option('control_genes', ['ACTB', 'GAPDH'])}."
        )


def subject_notes(data: Expression, subject: str) -> list[str]:
    """Stop if no subject has two samples, unless choosing or summing samples may have left one of each."""
    if group_codes(subject, data.samples).max() + 1 < len(data.samples):
        return []
    cause = f"No two samples have the same value of {subject!r}"
    remedy = "If a subject has several samples, give them exactly the same value."
    if N_CELLS in data.samples or any(note.kind in ("summed", "excluded") for note in data.notes):
        return [f"{cause}, so they were analysed as independent samples. {remedy}"]
    raise InputError(
        f"{cause} ({listing(data.samples[subject], 4)}), so none can be paired. {remedy} If each has only one, "
        f"leave out {option('subject', subject)}."
    )


def factor_notes(raw: Expression, normalised: Counts) -> list[str]:
    """Say so if the counts came with normalisation factors, and others were used."""
    if not isinstance(raw, Counts) or (raw.norm_factors == 1).all():
        return []
    ratios = normalised.norm_factors / raw.norm_factors
    if ratios.max() / ratios.min() < _SAME_FACTORS:
        return []
    return [
        "The counts came with normalisation factors, which were replaced by new estimates. To keep them, give "
        f"{option('norm', 'none')}."
    ]


def why_single_cells(data: Expression, groups: np.ndarray) -> str | None:
    """Why the columns look like single cells, unless they are known to be separate samples or sums of cells."""
    if not isinstance(data, Counts) or data.separate_libraries or N_CELLS in data.samples:
        return None
    return sign_of_cells(data.counts.to_numpy(), data.lib_size.to_numpy(), data.counts.columns, groups)


def require_separate_libraries(
    data: Counts, design: Design, contrasts: Collection[Contrast], block: Grouping | None = None
) -> None:
    """Stop at columns that are not replicates: single cells, or runs of one library that are not in one block."""
    if data.separate_libraries:
        return
    named = {label for contrast in contrasts for label in contrast.labels}
    tested = [variable.values for variable in design.variables if variable.label in named]
    intercept = np.ones((len(design.matrix), 1))
    groups = np.unique(np.hstack([intercept, *tested]), axis=0, return_inverse=True)[1].ravel()
    blocks = np.arange(len(groups)) if block is None else subject_codes(block, design.samples)
    counts, names = data.counts.to_numpy(), data.counts.columns
    if sign := why_single_cells(data, groups):
        raise InputError(
            f"The {len(names):,} columns ({listing(names, 3)}) look like single cells: {sign}. Cells "
            "of one subject are not replicates, and would make most hits false. Add up each subject's cells of one "
            f"type and condition (pseudobulk), as in {option('sum_by', ['donor', 'condition'])}. If each column "
            f"is a subject, pass {option('separate_libraries')}."
        )
    top = counts[np.argsort(-counts.sum(axis=1), kind="stable")[:_GENES]]
    if pairs := [f"{names[i]} and {names[j]}" for i, j in _alike_pairs(top, groups, blocks)]:
        raise InputError(
            "These columns differ by little more than counting noise, like lanes or runs of one library: "
            f"{listing(pairs, 6)}. Taken for replicates, they would make many hits false. Add them up by a sheet "
            f"column that names each library, as in {option('sum_by', 'library')}, or drop one if it is a copy. "
            f"If they are separate samples, or simulated, pass {option('separate_libraries')}."
        )


def _alike_pairs(counts: np.ndarray, groups: np.ndarray, blocks: np.ndarray) -> list[tuple[int, int]]:
    """Each sample and the nearest other one of its group, if the two are more alike than replicates are."""
    totals = counts.sum(axis=0)
    own = np.flatnonzero(totals)[:: ceil(len(totals) / _MOST_SAMPLES)]
    others = (groups[own, None] == groups) & (blocks[own, None] != blocks) & (totals > 0)
    own, others = own[others.any(axis=1)], others[others.any(axis=1)]
    if not len(own):
        return []
    # On the scale of square roots, counting noise is the same for every gene, and can be taken off.
    roots = np.sqrt(counts / totals.clip(min=1))
    noise = len(counts) / (4 * totals.clip(min=1))
    distances = np.where(others, -2 * roots[:, own].T @ roots - noise, np.inf)
    nearest = distances.argmin(axis=1)
    lowest, likeliest, highest = _cv_range(counts[:, own], counts[:, nearest])
    is_only_noise = (likeliest < LANE_CV) & (highest < USUAL_CV)
    # A pair is also refused if it is far closer than this study's other replicates are.
    middle = distances.argsort(axis=1)[np.arange(len(own)), others.sum(axis=1) // 2]
    usual = np.median(_cv_range(counts[:, own], counts[:, middle])[0])
    alike = is_only_noise | ((lowest < TECHNICAL_CV) & (highest < min(usual / 2, 2 * USUAL_CV)))
    return sorted({(min(i, j), max(i, j)) for i, j in zip(own[alike], nearest[alike])})


def _cv_range(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair of columns, the lowest, likeliest and highest coefficient of variation beyond counting.

    Given their sum n, a gene's counts are binomial, with the variance multiplied by 1 + 2 n p (1 - p) cv^2.
    """
    n = a + b
    p = a.sum(axis=0) / n.sum(axis=0)
    binomial = (n * p * (1 - p)).astype(np.float32)
    squares = (np.square(a - n * p) / binomial.clip(min=1e-9)).astype(np.float32)
    likelihoods = []
    for cv in _CVS:
        variance = 1 + np.float32(2 * cv**2) * binomial
        # The likelihood is that of a t distribution, so that a few outlying genes do not dominate it.
        terms = np.log(variance) + (_TAIL_DF + 1) * np.log1p(squares / ((_TAIL_DF - 2) * variance))
        likelihoods.append(-terms.sum(axis=0, dtype=float) / 2)
    is_plausible = np.array(likelihoods) > np.max(likelihoods, axis=0) - _RULED_OUT
    plausible = np.where(is_plausible, _CVS[:, None], np.nan)
    return np.nanmin(plausible, axis=0), _CVS[np.argmax(likelihoods, axis=0)], np.nanmax(plausible, axis=0)


def depends_on_library(data: Expression) -> bool:
    if not isinstance(data, Counts) or data.library is not None or not data.by_library:
        return False
    return not data.counts.equals(data.by_library["three-prime"])


def require_same_hits(corrected: Mapping[str, pd.DataFrame], uncorrected: Mapping[str, pd.DataFrame]) -> None:
    """Stop if the hits depend on whether the counts are corrected for gene length."""
    for name in corrected:
        full, tags = corrected[name].align(uncorrected[name], "inner", axis=0)
        changed = full.index[_is_lost(full, tags) | _is_lost(tags, full)].sort_values()
        n_hits = ((full["adj_p_value"] < _FDR) | (tags["adj_p_value"] < _FDR)).sum()
        if len(changed) >= max(_FEWEST_HITS, _FRACTION_OF_HITS * n_hits):
            raise InputError(
                f"Say what kind of libraries these are: {len(changed):,} of the {n_hits:,} hits of {name!r} "
                f"({listing(changed, 3)}) depend on whether counts are corrected for changes in gene length. If "
                f"reads cover whole transcripts (TruSeq, NEBNext, Smart-seq), add {option('library', 'full-length')}."
                f" If they tag one end (QuantSeq, BRB-seq, 10x), add {option('library', 'three-prime')}."
            )


def _is_lost(table: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Hits for which the other analysis has no evidence. Slipping just past the cut-off does not count."""
    is_gone = other["p_value"] > 2 * _FDR
    if "log_fc" in table:
        is_gone |= table["log_fc"] * other["log_fc"] < 0
    return (table["adj_p_value"] < _FDR) & is_gone
