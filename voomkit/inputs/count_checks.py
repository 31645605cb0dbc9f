"""Whether a table holds counts. Impossible values are always refused; the user can overrule the other checks."""

import re

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option
from voomkit.inputs import Note, noise
from voomkit.inputs.columns import are_normalised
from voomkit.inputs.runs import Sums

MAX_COUNT = 1e15
LARGEST_LOG = 30  # log2 of a billion

_GENE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6}|FBgn\d|WBGene\d|AT\dG\d{5}")
_ENOUGH_VALUES = 200  # in a smaller table, all values may be fractional by chance
_LARGEST_SUM_OF_LOGS = 100_000  # each cell adds at most about 6, so a larger sum needs over 15,000 cells
_PER_MILLION = "These look like TPM, CPM or FPKM, not counts"
USE_UNCORRECTED = (
    "Tests on batch-corrected values give false hits; give the raw counts, with the batch in the design."
)


def require_possible(counts: pd.DataFrame) -> None:
    values = counts.to_numpy()
    if values.min() < 0:
        is_log = values.max() < LARGEST_LOG and _is_fractional(values)
        remedy = f"These look like log values. {_trend_route('log2')}" if is_log else "Give raw counts."
        raise InputError(f"{_first_cell(counts, values < 0)}, but a count cannot be negative. {remedy}")
    if values.max() > MAX_COUNT:
        raise InputError(f"{_first_cell(counts, values > MAX_COUNT)}, too large for a count; correct it.")


def refuse_gaps_in_other_units(gap: str, values: np.ndarray) -> None:
    """A blank among counts can be filled with 0, but among logs or TPM that would invent a value."""
    known = np.where(np.isfinite(values), values, 0)
    if _is_fractional(known):
        kind, unit = ("log values", "log2") if known.max() < LARGEST_LOG else ("TPM, CPM or FPKM", "tpm")
        raise InputError(
            f"{gap}, and most values are fractional, as {kind} are. {_trend_route(unit)} That allows missing "
            "values. If these are estimated counts, fill in the cells or remove their rows."
        )


def judged_as_counts(
    counts: pd.DataFrame, sheet: pd.DataFrame | None, sums: Sums | None, notes: list[str]
) -> pd.DataFrame:
    """The counts, recovered if they were only rescaled. Values of any other kind are refused."""
    values = counts.to_numpy()
    if sheet is None:
        _refuse_transposed(counts)
    some = _some_rows(values)
    if sums is not None and noise.is_often_whole(some):  # judge the sums, as single runs may have few reads
        _refuse_other_units(sums.of(counts))
        return counts
    _refuse_other_units(counts)
    floor = values.min() if (values == values.min()).mean() > 0.01 else 0  # a constant added before logs
    some_above = some - floor
    if noise.is_often_whole(some_above):
        _refuse_rounded(counts)
    elif (recovered := noise.rescaled_counts(values - floor)) is not None:
        note = (
            "The values were counts rescaled sample by sample, as DESeq2's normalised counts are. Each sample "
            "was divided by the value of one of its reads, which gives the raw counts back."
        )
        notes.append(Note(note, "rescaled"))
        return pd.DataFrame(recovered, counts.index, counts.columns)
    elif np.count_nonzero(some_above) >= _ENOUGH_VALUES and not noise.has_whole_values(some_above):
        _require_estimates(values, noise.size_of_one_read(some_above))
        notes.append("The values are estimated counts with decimals, such as tximport's.")
    if sheet is not None:
        _refuse_corrected(some, sheet)
    return counts


def _not_counts(finding: str, values: str = "tpm") -> InputError:
    return InputError(f"{finding}. {_trend_route(values)} {_overrule()}")


def _overrule() -> str:
    return f"If they really are counts, pass {option('assume_counts')}."


def _trend_route(values: str) -> str:
    return (
        f"voom needs raw counts. If you have nothing else, use limma-trend with {option('values', values)} "
        "(in Python, read the table with read_log_expression)."
    )


def _some_rows(values: np.ndarray) -> np.ndarray:
    """A sample of rows from all over the table, without those that are the same in every column."""
    some = values[:: max(1, min(values.size // 200_000, len(values) // 2000))]
    return some[np.ptp(some, axis=1) > 0] if some.shape[1] > 1 else some


def _first_cell(counts: pd.DataFrame, is_bad: np.ndarray) -> str:
    row, column = np.unravel_index(is_bad.argmax(), is_bad.shape)
    gene, sample = str(counts.index[row]), str(counts.columns[column])
    return f"Gene {gene!r} in sample {sample!r} is {counts.iat[row, column]:g}"


def _refuse_transposed(counts: pd.DataFrame) -> None:
    n_rows, n_columns = counts.shape
    if n_columns <= n_rows:
        return
    has_gene_names = sum(bool(_GENE_ID.match(str(name))) for name in counts.columns) > n_columns / 2
    # Genes differ in total by orders of magnitude, and libraries do not.
    sd_of_columns, sd_of_rows = (np.log1p(counts.to_numpy().sum(axis=axis)).std() for axis in (0, 1))
    is_wide = n_rows > 1 and n_columns >= max(50, 3 * n_rows)
    if has_gene_names or (is_wide and sd_of_columns > max(1, 2 * sd_of_rows)):
        raise InputError(
            f"The table looks transposed: it has {n_rows:,} rows and {n_columns:,} columns "
            f"({listing(counts.columns, 3)}). Make each gene a row and each sample a column. "
            f"If it is the right way round, give a sample sheet or pass {option('assume_counts')}."
        )


def _refuse_other_units(counts: pd.DataFrame) -> None:
    values = counts.to_numpy()
    totals = values.sum(axis=0)
    is_fractional = _is_fractional(values)
    is_steady = _could_be_fpkm(values) and noise.is_steadier_than_counts(values)
    is_small = 0 < values.max() < LARGEST_LOG
    if is_small and (is_steady or (is_fractional and len(values) >= 10) or _is_flat(values)):
        raise _not_counts(f"These look like log values: the largest is {values.max():.3g}", "log2")
    if are_normalised(counts.columns).all():
        raise _not_counts(f"{_PER_MILLION}: the columns are called {listing(counts.columns, 2)}")
    if _sum_to_a_million(totals, len(values), is_fractional):
        raise _not_counts(f"{_PER_MILLION}: every sample sums to a million")
    if is_steady:
        raise _not_counts(f"{_PER_MILLION}: they vary less between samples than counted reads can")


def _could_be_fpkm(values: np.ndarray) -> bool:
    return bool(np.median(values.sum(axis=0)) < 5e6)  # FPKM sum to a million over a typical length in kb


def _is_fractional(values: np.ndarray) -> bool:
    some = _some_rows(values)
    return bool(np.count_nonzero(some != np.rint(some)) > np.count_nonzero(some) / 2)


def _is_flat(values: np.ndarray) -> bool:
    """Rounded logs of well expressed genes hardly vary, though a count's variance is at least its mean."""
    high = values[values.mean(axis=1) > 7]
    if len(high) < 20 or high.shape[1] < 3:
        return False
    return 0 < np.mean(high.var(axis=1, ddof=1) / high.mean(axis=1)) < 0.3


def _sum_to_a_million(totals: np.ndarray, n_genes: int, is_fractional: bool) -> bool:
    if is_fractional:  # perhaps with low genes filtered out
        return bool((abs(totals - 1e6) < 100).all() or (len(totals) > 2 and (abs(totals - 98e4) < 2e4).all()))
    # Rounding moves a total by up to half a unit a gene, but alike in every sample. Counted totals near a
    # million differ by 1,000 or more, unless they were subsampled to be exactly equal.
    return bool(len(totals) > 2 and 0 < totals.std(ddof=1) < 300 and abs(totals.mean() - 1e6) < n_genes / 2)


def _refuse_rounded(counts: pd.DataFrame) -> None:
    values = counts.to_numpy()[:, :50]
    totals = values.sum(axis=0)
    if totals.max() > 1.5 * totals.min():  # then the depths were not made equal
        return
    for name, column in zip(counts.columns, values.T):
        if skipped := noise.skipped_number(column):
            raise _not_counts(
                f"These look like normalised counts that were rounded: many genes of sample {str(name)!r} "
                f"have {skipped - 1} or {skipped + 1}, but none has {skipped}"
            )


def _require_estimates(values: np.ndarray, one_read: float) -> None:
    """Accept fractional values only if they can be nothing but estimated reads, such as tximport's.

    In those, the smallest values are near 1. That is also true of sums of log-normalised cells, but such sums
    are never very large, and their 20 highest genes are nearly equal.
    """
    if not (0.55 if _could_be_fpkm(values) else 0.3) < one_read < 2.5:
        smallest = "" if np.isnan(one_read) else f", and the smallest are near {one_read:.2g} rather than 1"
        raise InputError(
            f"These are not raw counts: most are fractions{smallest}. They may be FPKM, TPM, CPM or "
            f"batch-corrected values. {USE_UNCORRECTED} {_trend_route('tpm')} If they are tximport's "
            f"length-scaled counts, pass {option('assume_counts')}."
        )
    highest = np.sort(values.mean(axis=1))[-20:]
    if np.median(values.max(axis=0)) < _LARGEST_SUM_OF_LOGS or highest.mean() < 1.25 * highest[0]:
        raise InputError(
            "These may not be counts: most are fractions. If they are sums of log-normalised cells, fold changes "
            "would be wrong, so add up the cells' raw counts instead. If they are estimated counts, such as "
            f"tximport's, pass {option('assume_counts')}."
        )


def _refuse_corrected(values: np.ndarray, sheet: pd.DataFrame) -> None:
    """Batch correction leaves the batches' means closer than counting noise allows."""
    for name, cells in sheet.items():
        codes = pd.factorize(cells)[0]
        sizes = np.bincount(codes[codes >= 0])
        if np.count_nonzero(sizes > 1) < 2:
            continue
        first, second = (np.flatnonzero(codes == level) for level in np.argsort(-sizes)[:2])
        if 1e-20 < noise.excess_over_counting(values, first, second) < 0.25:  # at 0, the samples are copies
            raise InputError(
                f"These look batch-corrected: the levels of {name!r} differ far less than counted reads can. "
                f"{USE_UNCORRECTED} {_overrule()}"
            )
