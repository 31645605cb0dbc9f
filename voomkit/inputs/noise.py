"""Two signs that a table holds counts: Poisson noise, and steps of one read between its small values.

Counting alone gives a count a variance equal to its mean, so real counts never vary less than that.
"""

from itertools import combinations

import numpy as np

_MEDIAN_CHI_SQUARE = 0.455  # on 1 degree of freedom
_MEAN_CAPPED_CHI_SQUARE = 0.74  # the same, with values above 2 set to 2
_ENOUGH_GENES = 4000
_SMALLEST = 10_000  # enough values to show a pattern; small ones are printed most exactly


def excess_over_counting(values: np.ndarray, first: np.ndarray, second: np.ndarray, cv: float = 0) -> float:
    """How much two sets of columns differ, as a multiple of the variance that counting noise alone would give.

    `cv` is a further coefficient of variation to allow. The result is NaN if too few genes have enough reads.
    """
    sets = [values[:, columns[:50]] for columns in (first, second)]
    rows = np.flatnonzero(np.minimum(*(each.min(axis=1) for each in sets)) >= 10)[:_ENOUGH_GENES]
    if len(rows) < 100:
        return np.nan
    a, b = (each[rows] for each in sets)
    difference = np.log(a).mean(axis=1) - np.log(b).mean(axis=1)
    variance = sum((1 / each + cv**2).mean(axis=1) / each.shape[1] for each in (a, b))
    return float(np.median((difference - np.median(difference)) ** 2 / variance) / _MEDIAN_CHI_SQUARE)


def is_steadier_than_counts(values: np.ndarray) -> bool:
    """Whether most samples agree with some other sample more closely than counts can.

    For two counts a and b, (a - b)^2 / (a + b) is at least as large as a chi-square, whatever the depths and the
    biology. One unit of FPKM or CPM stands for many reads, so for those it is smaller, even after rounding. That
    shows best in the table's lowest values, where biological variation matters least.
    """
    values = values[:, :12]
    lowest = values.min()
    if (values == lowest).mean() > 0.05:  # a constant may have been added
        values, lowest = values - lowest, 0
    least_total = 2 + 2 * lowest + 6 * np.sqrt(lowest)  # below this, a filter may have cut the noise off
    means = values.mean(axis=1)
    rows = np.flatnonzero(means > least_total / 4)
    samples = values[rows[np.argsort(means[rows], kind="stable")[:_ENOUGH_GENES]]].T
    has_partner = np.zeros(len(samples), bool)
    for i, j in combinations(range(len(samples)), 2):
        total = samples[i] + samples[j]
        used = np.flatnonzero(total >= least_total)[: _ENOUGH_GENES // 4]
        if n := len(used):
            squares = (samples[i] - samples[j])[used] ** 2 / total[used]
            ratio = squares.clip(max=2).mean() / _MEAN_CAPPED_CHI_SQUARE
            has_partner[[i, j]] |= 0 < ratio < min(0.8, 1 - 5 / np.sqrt(n))  # 0 is a copy
    return bool(has_partner.mean() > 0.5)


def is_often_whole(values: np.ndarray) -> bool:
    """Whether many small values are whole numbers. Estimated counts are too, as most genes have no ambiguous reads."""
    some = values[values >= 0.5]
    if (some == np.rint(some)).all():
        return bool(len(some) or not values.any())
    some = some[some <= max(20, np.quantile(some, 0.25))]
    tenths = np.rint(some * 10)
    endings = np.bincount((tenths[abs(some * 10 - tenths) < 0.02] % 10).astype(int), minlength=10)
    # A tenth of any values printed with one decimal end in .0, but then .1, .3, .7 and .9 are as common.
    return bool(endings[0] > max(len(some) / 20, 3 * endings[[1, 3, 7, 9]].max()))


def has_whole_values(values: np.ndarray) -> bool:
    """Whether more values are exactly whole than end in .1, .3, .7 or .9, beyond what chance explains.

    This is weaker than `is_often_whole`, and holds for estimates even after low genes are filtered out.
    """
    endings = np.rint(values[values >= 0.5] * 1e4) % 1e4
    by_chance = np.isin(endings, [1000, 3000, 7000, 9000]).sum() / 4
    return bool(np.count_nonzero(endings == 0) > max(len(endings) / 200, 3 * by_chance + 3))


def rescaled_counts(values: np.ndarray) -> np.ndarray | None:
    """The counts, if every column is counts times a factor of its own, as DESeq2's normalised counts are."""
    counts = np.zeros_like(values)
    for position in np.flatnonzero(values.any(axis=0)):
        if (column := _in_steps(values[:, position])) is None:
            return None
        counts[:, position] = column
    return counts


def _in_steps(column: np.ndarray) -> np.ndarray | None:
    """The column divided by the value of one read, if its values are multiples of one."""
    small = np.sort(column[column > 0])[:_SMALLEST]
    levels, repeats = np.unique(small, return_counts=True)
    if len(levels) < 20:
        return None
    if not _off_whole(levels).any():
        return column
    rounding = next((unit for unit in 0.1 ** np.arange(1, 7) if _off_whole(levels / unit).max() < 1e-4), 0)
    commonest, gaps = levels[repeats.argmax()], np.diff(levels)
    # One read is the commonest value or, if low genes were filtered out, the gap between neighbours.
    for guess in (commonest, gaps[gaps < 1.5 * gaps.min()].mean()):
        if guess < 4 * rounding:
            continue
        step = _refined(guess, small)
        slack = 0.02 + 0.6 * rounding / step
        is_on_step = _off_whole(small[small != commonest] / step) < slack
        # Some estimated counts lie between the steps, so it is enough that far more are on them than by chance.
        if is_on_step.mean() > 0.45 + 2 * slack + 2 / np.sqrt(len(levels)) or is_on_step.all():
            scaled = column / step
            return np.where(_off_whole(scaled) < slack + 1e-5 * scaled, np.rint(scaled), scaled)
    return None


def _refined(step: float, ascending: np.ndarray) -> float:
    """A more exact step. Each range of values gives a step that is good enough to round the next range."""
    edges = np.geomspace(ascending[0], ascending[-1] * 1.001, 16)[1:-1]
    for values in np.split(ascending, np.searchsorted(ascending, edges)):
        reads = np.rint(values / step)
        if (is_near := (reads > 0) & (_off_whole(values / step) < 0.25)).any():
            step = float(np.median(values[is_near] / reads[is_near]))
    return step


def _off_whole(values: np.ndarray) -> np.ndarray:
    return abs(values - np.rint(values))


def size_of_one_read(values: np.ndarray) -> float:
    """The value that a single read has in the table, judged from genes that are 0 in some samples; NaN if few are."""
    sparse = values[(values.min(axis=1) == 0) & (values.max(axis=1) > 0)]
    smallest = np.where(sparse > 0, sparse, np.inf).min(axis=1)
    return float(np.quantile(smallest, 0.25)) if len(sparse) >= 10 else np.nan


def skipped_number(column: np.ndarray) -> int | None:
    """A small whole number that never occurs, though its neighbours often do. Scaling up counts skips some."""
    seen = np.bincount(column[column < 200].astype(int), minlength=200)
    holes = np.flatnonzero((seen[2:-1] == 0) & (np.minimum(seen[1:-2], seen[3:]) >= 20)) + 2
    is_multiple = np.gcd.reduce(np.flatnonzero(seen)) > 1  # as when both reads of a pair were counted
    return int(holes[0]) if len(holes) and not is_multiple else None
