"""Columns that are not replicates: runs of one library, and single cells. Either makes most hits false."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.counts import Counts
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.design.variables import Grouping, subject_codes

# Coefficients of variation beyond counting noise.
TECHNICAL_CV = 0.025  # lanes and flow cells differ by less
QUIETEST_CV = 0.05  # cultures of one cell line, and inbred animals, seldom differ by less
FEWEST_CELLS = 30
MOST_READS_OF_A_CELL = 20_000
MOST_READS_WITH_A_BARCODE = 100_000
DROPOUT_SHARE = 0.15
_CVS = np.geomspace(0.005, 1.28, 25)
_SURE = 10  # log likelihood
_TAIL_DF = 10
_GENES = 500
_MOST_CELLS = 200
_MOST_SAMPLES = 500  # that are compared with all the others


def require_separate_libraries(
    data: Counts, design: Design, contrasts: Collection[Contrast], block: Grouping | None = None
) -> None:
    """Stop at single cells, and at columns of a group, not in one block, that differ only by counting noise."""
    named = {label for contrast in contrasts for label in contrast.labels}
    tested = np.hstack(
        [np.ones((len(design.matrix), 1)), *(v.values for v in design.variables if v.label in named)]
    )
    groups = np.unique(tested, axis=0, return_inverse=True)[1].ravel()
    blocks = np.arange(len(groups)) if block is None else subject_codes(block, design.samples)
    counts = data.counts.to_numpy()
    top = counts[np.argsort(-counts.sum(axis=1), kind="stable")[: 4 * _GENES]]
    if sign := _sign_of_cells(data, top, groups):
        raise InputError(
            f"The {len(groups):,} columns ({listing(data.counts.columns, 3)}) look like single cells: {sign}. Cells "
            "of one subject are not replicates, and would make most hits false. Add up each subject's cells of one "
            "type and condition with sum_by (pseudobulk). If each column is a subject, pass separate_libraries=True."
        )
    names = data.counts.columns
    if pairs := [f"{names[i]} and {names[j]}" for i, j in _alike_pairs(top[:_GENES], groups, blocks)]:
        raise InputError(
            f"These columns differ by no more than counting noise, like lanes or runs of one library: "
            f"{listing(pairs, 6)}. Taken for replicates, they would make many hits false. Add them up with sum_by, "
            "by a sample column that names each library, or drop one if it is a copy. If they really are separate, "
            "as technical replicates or simulated counts can be, pass separate_libraries=True."
        )


def _sign_of_cells(data: Counts, top: np.ndarray, groups: np.ndarray) -> str | None:
    if len(groups) < FEWEST_CELLS:
        return None
    spread = slice(None, None, -(-len(groups) // _MOST_CELLS))
    some, top, sizes = data.counts.to_numpy()[:, spread], top[:, spread], data.lib_size.to_numpy()[spread]
    seen = np.count_nonzero(some, axis=1)
    reads, zeros = np.median(sizes), 1 - seen[seen > 0].mean() / len(sizes)
    has_barcodes = data.counts.columns.astype(str).str.contains("[ACGT]{12}").all()
    if zeros > 0.25 and reads < (MOST_READS_WITH_A_BARCODE if has_barcodes else MOST_READS_OF_A_CELL):
        return f"the typical one has {reads:,.0f} counts, and {zeros:.0%} of the values are 0"
    shares = pd.DataFrame(top.T / sizes[:, None]).groupby(groups[spread]).transform("mean").to_numpy().T
    expected = shares * sizes >= 20
    if (dropouts := (top[expected] == 0).sum() / max(expected.sum(), _GENES)) > DROPOUT_SHARE:
        return f"{dropouts:.0%} of the values are 0 where their group has 20 reads or more on average"
    return None


def _alike_pairs(counts: np.ndarray, groups: np.ndarray, blocks: np.ndarray) -> list[tuple[int, int]]:
    """Each sample with its nearest rival, if the two are surely more alike than replicates are."""
    totals = counts.sum(axis=0)
    own = np.flatnonzero(totals)[:: -(-len(totals) // _MOST_SAMPLES)]
    rivals = (groups[own, None] == groups) & (blocks[own, None] != blocks) & (totals > 0)
    own, rivals = own[rivals.any(axis=1)], rivals[rivals.any(axis=1)]
    if not len(own):
        return []
    # On the scale of square roots, counting noise is the same for every gene, and can be taken off.
    roots, noise = np.sqrt(counts / totals.clip(min=1)), len(counts) / (4 * totals.clip(min=1))
    distances = np.where(rivals, -2 * roots[:, own].T @ roots - noise, np.inf)
    nearest = distances.argmin(axis=1)
    lowest, highest = _cv_range(counts[:, own], counts[:, nearest])
    # Where reads are too few to rule out the quietest replicates, this study's own set the bar.
    middle = distances.argsort(axis=1)[np.arange(len(own)), rivals.sum(axis=1) // 2]
    usual = np.median(_cv_range(counts[:, own], counts[:, middle])[0])
    alike = (lowest < TECHNICAL_CV) & (highest < np.clip(usual / 2, QUIETEST_CV, 2 * QUIETEST_CV))
    return sorted({(min(i, j), max(i, j)) for i, j in zip(own[alike], nearest[alike])})


def _cv_range(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of columns, the lowest and highest plausible coefficient of variation beyond counting.

    Given their sum n, a gene's counts are binomial with share p, times 1 + 2 n p (1 - p) cv^2 in variance.
    """
    n, p = a + b, a.sum(axis=0) / (a + b).sum(axis=0)
    binomial = (n * p * (1 - p)).astype(np.float32)
    squares = (np.square(a - n * p) / binomial.clip(min=1e-9)).astype(np.float32)
    likelihoods = []
    for cv in _CVS:
        variance = 1 + np.float32(2 * cv**2) * binomial
        # A t distribution, so that a few wild genes do not decide.
        terms = np.log(variance) + (_TAIL_DF + 1) * np.log1p(squares / ((_TAIL_DF - 2) * variance))
        likelihoods.append(-terms.sum(axis=0, dtype=float) / 2)
    plausible = np.array(likelihoods) > np.max(likelihoods, axis=0) - _SURE
    return _CVS[plausible.argmax(axis=0)], _CVS[::-1][plausible[::-1].argmax(axis=0)]
