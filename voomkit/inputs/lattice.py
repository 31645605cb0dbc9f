"""The traces that whole numbers of reads leave in values that were estimated, rescaled or rounded."""

import numpy as np

_SMALLEST = 10_000  # values enough to show a pattern; small ones are printed most exactly


def is_often_whole(values: np.ndarray) -> bool:
    """Counts are whole. So are many small estimates, since most faint genes share no reads with another."""
    some = values[values >= 0.5]
    if (some == np.rint(some)).all():
        return bool(len(some) or not values.any())
    some = some[some <= max(20, np.quantile(some, 0.25))]
    tenths = np.rint(some * 10)
    endings = np.bincount((tenths[abs(some * 10 - tenths) < 0.02] % 10).astype(int), minlength=10)
    # Printing with one decimal makes a tenth of anything whole, but makes the other endings as common.
    return bool(endings[0] > max(len(some) / 20, 3 * endings[[1, 3, 7, 9]].max()))


def rescaled_counts(values: np.ndarray) -> np.ndarray | None:
    """The counts, if every column is counts times a factor of its own, as DESeq2's normalised counts are."""
    counts = np.zeros_like(values)
    for position in np.flatnonzero(values.any(axis=0)):
        if (column := _in_steps(values[:, position])) is None:
            return None
        counts[:, position] = column
    return counts


def _in_steps(column: np.ndarray) -> np.ndarray | None:
    small = np.sort(column[column > 0])[:_SMALLEST]
    levels, repeats = np.unique(small, return_counts=True)
    if len(levels) < 20:
        return None
    if not _off_whole(levels).any():
        return column
    printed = next((unit for unit in 0.1 ** np.arange(1, 7) if _off_whole(levels / unit).max() < 1e-4), 0)
    commonest, gaps = levels[repeats.argmax()], np.diff(levels)
    # One read is the commonest value or, where faint genes were dropped, the gap between neighbours.
    for guess in (commonest, gaps[gaps < 1.5 * gaps.min()].mean()):
        if guess < 4 * printed:
            continue
        step = _refined(guess, small)
        slack = 0.02 + 0.6 * printed / step
        is_on_step = _off_whole(small[small != commonest] / step) < slack
        # Estimated counts leave some values between the steps, which takes many values to tell from chance.
        if is_on_step.mean() > 0.45 + 2 * slack + 2 / np.sqrt(len(levels)) or is_on_step.all():
            scaled = column / step
            return np.where(_off_whole(scaled) < slack + 1e-5 * scaled, np.rint(scaled), scaled)
    return None


def _refined(step: float, ascending: np.ndarray) -> float:
    """Work upwards: the step that fits the values so far is exact enough to count the reads of the next."""
    edges = np.geomspace(ascending[0], ascending[-1] * 1.001, 16)[1:-1]
    for values in np.split(ascending, np.searchsorted(ascending, edges)):
        reads = np.rint(values / step)
        if (is_near := (reads > 0) & (_off_whole(values / step) < 0.25)).any():
            step = float(np.median(values[is_near] / reads[is_near]))
    return step


def _off_whole(values: np.ndarray) -> np.ndarray:
    return abs(values - np.rint(values))


def size_of_one_read(values: np.ndarray) -> float:
    """The lower quartile of the smallest values of genes that are 0 in some samples; NaN if those are few."""
    sparse = values[(values.min(axis=1) == 0) & (values.max(axis=1) > 0)]
    smallest = np.where(sparse > 0, sparse, np.inf).min(axis=1)
    return float(np.quantile(smallest, 0.25)) if len(sparse) >= 10 else np.nan


def skipped_number(column: np.ndarray) -> int | None:
    """A small whole number that never occurs though its neighbours often do: scaling up and rounding skip it."""
    seen = np.bincount(column[column < 200].astype(int), minlength=200)
    holes = np.flatnonzero((seen[2:-1] == 0) & (np.minimum(seen[1:-2], seen[3:]) >= 20)) + 2
    is_multiple = np.gcd.reduce(np.flatnonzero(seen)) > 1  # as when both reads of a pair were counted
    return int(holes[0]) if len(holes) and not is_multiple else None
