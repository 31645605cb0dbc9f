"""Samples that look like another group.

In a small experiment wrong labels hide the effect, so the sign is that relabelling brings it back. In a
large one the effect survives, and a sample can be judged on genes chosen without it.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from voomkit.analysis.findings.evidence import Evidence
from voomkit.analysis.findings.finding import Finding, swap_finding
from voomkit.analysis.findings.relabelling import relabellings
from voomkit.analysis.result import Analysis
from voomkit.method.design.sheet import varies_within
from voomkit.method.numerics.arrays import row_dot
from voomkit.method.numerics.span import Span
from voomkit.method.steps.ebayes import squeeze_var
from voomkit.method.steps.fdr import p_adjust

MARKER_FDR = 0.01
RESTORED_SHARE = 0.05  # of the genes; relabelling random splits of unrelated people seldom gives half that
LARGE_GROUP = 6
FEWEST_MARKERS = 10
SHARE_OF_VOTES = 0.85
_CLEAR_SDS = 4  # groups that overlap have members on the wrong side by nature
_CLEAN_SDS = 7  # more, for groups that were formed to fit the data
_MOST_MARKERS = 50
_MOST_LEVELS = 12
_MOST_SUSPECTS = 10
_MOST_ROUNDS = 3


@dataclass
class _Verdict:
    """The group that each suspect looks like. The `mirror` samples could as well be the wrong ones."""

    looks_like: dict[int, int] = field(default_factory=dict)
    mirror: list[int] = field(default_factory=list)
    strength: float = 0


class _TwoGroups:
    """The samples of two groups, with the design's other terms taken out of their values."""

    def __init__(self, y: np.ndarray, others: Span, codes: np.ndarray, first: int, second: int) -> None:
        self.samples = np.flatnonzero((codes == first) | (codes == second))
        self.second = codes[self.samples] == second
        self.raw, self.others = y[:, self.samples], others.on_rows(self.samples)
        self.y = self.others.residuals(self.raw)

    def apart(self, *columns: np.ndarray) -> np.ndarray:
        """The columns less what the other terms explain, which may be all."""
        rest = self.others.residuals(np.array(columns, dtype=float)).T
        return rest * (np.linalg.norm(rest, axis=0) > 1e-8)

    def markers(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The genes in which x's last column matters, best first, and their moderated t."""
        span = Span(x)
        df = self.others.df - span.rank
        if df < 1 or not span.kept[-1]:
            return np.array([], dtype=int), np.array([])
        effects = self.y @ span.q
        squares = (row_dot(self.y, self.y) - row_dot(effects, effects)).clip(min=0)
        s2_post, df_prior, _ = squeeze_var(squares / df, df)
        t = np.abs(effects[:, -1]) / np.sqrt(s2_post)
        best = np.argsort(-t)[: (p_adjust(2 * special.stdtr(df + df_prior, -t)) < MARKER_FDR).sum()]
        return best, t[best]


def swapped_samples(result: Analysis, evidence: Evidence) -> list[Finding]:
    groups = evidence.groups
    if (found := _mislabelled(result, evidence, groups)) or len(groups) < 2:
        return found
    # A sample that is wrong in two factors is not put right by changing one.
    combined = pd.DataFrame(groups).agg(":".join, axis=1)
    return _mislabelled(result, evidence, {":".join(groups): combined})


def _mislabelled(result: Analysis, evidence: Evidence, groups: dict[str, pd.Series]) -> list[Finding]:
    found, y = [], evidence.y
    for column, labels in groups.items():
        codes, levels = labels.factorize()
        if len(levels) > _MOST_LEVELS:
            continue
        # Hidden factors were fitted to the labels as they are, and would cover for a wrong one.
        known = [v.values for v in result.design.variables if v.label not in result.design.hidden]
        terms = [values for values in known if varies_within(values, labels)]
        others = Span(np.hstack([np.ones((len(labels), 1), dtype=bool), *terms, *evidence.allowed]))
        verdicts = [_restored(y, others, codes, new) for new in relabellings(y, others, codes)]
        verdict = max(verdicts, key=lambda each: each.strength, default=_Verdict())
        for _ in range(0 if verdict.mirror else _MOST_ROUNDS):  # one wrong label can mask another
            mended = np.array([verdict.looks_like.get(j, code) for j, code in enumerate(codes)])
            if not (more := _outvoted(y, others, mended)).keys() - verdict.looks_like:
                break
            verdict.looks_like = more | verdict.looks_like
        if verdict.looks_like:
            looks_like = {labels.index[j]: levels[code] for j, code in sorted(verdict.looks_like.items())}
            found.append(_finding(column, labels, looks_like, labels.index[verdict.mirror]))
    return found


def _finding(column: str, labels: pd.Series, looks_like: dict[str, str], mirror: pd.Index) -> Finding:
    sentences = [
        f"{name} is listed as {column} {labels[name]}, but its expression is that of {level}."
        for name, level in looks_like.items()
    ]
    is_mutual = sorted(labels[list(looks_like)]) == sorted(looks_like.values())
    return swap_finding(looks_like, is_mutual, sentences[:8], mirror)


def _restored(y: np.ndarray, others: Span, old: np.ndarray, new: np.ndarray) -> _Verdict:
    """Those changes from the old labels to the new that bring out a strong and clean effect."""
    verdict = _Verdict()
    for pair in sorted({(min(a, b), max(a, b)) for a, b in zip(old[old != new], new[old != new])}):
        groups = _TwoGroups(y, others, new, *pair)
        inside = np.isin(old[groups.samples], pair)
        moved = inside & (old != new)[groups.samples]
        if not (strength := _strength(groups, moved)):
            continue
        # Which group has which name, only the labels say: the fewer are wrong, or else the first is right.
        rest, looks_like = inside & ~moved, new[groups.samples]
        if (moved.sum(), moved[inside][0]) > (rest.sum(), False):
            moved, rest, looks_like = rest, moved, sum(pair) - looks_like
        verdict.looks_like |= dict(zip(groups.samples[moved], looks_like[moved]))
        verdict.mirror += list(groups.samples[rest]) if rest.sum() == moved.sum() else []
        verdict.strength += strength
    return verdict


def _strength(groups: _TwoGroups, moved: np.ndarray) -> float:
    """How much the markers' squared t gains by moving these samples, or 0 if that is not convincing."""
    # Enough moves reach any batch. Swaps are told from that by leaving the groups' sizes as they were.
    if moved.sum() > max(1, len(moved) / 8) and 2 * (moved & groups.second).sum() != moved.sum():
        return 0
    x = groups.apart(groups.second ^ moved, groups.second)
    markers, after = groups.markers(x[:, 1:])
    if len(markers) < max(RESTORED_SHARE * len(groups.y), 2 * FEWEST_MARKERS):
        return 0
    before = groups.markers(x[:, :1])[1]
    # If the old labels still matter beside the new, they were right, and the new ones follow some batch.
    if after @ after < 2 * before @ before or len(groups.markers(x[:, ::-1])[0]) > len(markers) / 10:
        return 0
    y, labels = groups.y[markers[:_MOST_MARKERS]], x[:, 1]
    gap = y @ labels / (labels @ labels)
    astray = gap @ y / (gap @ gap) - labels  # 1 is the whole way between the groups
    is_clean = _CLEAN_SDS * np.sqrt(astray @ astray / (groups.others.df - 1)) < 1
    towards_old = np.where(groups.second, -astray, astray)[moved]
    return after @ after - before @ before if is_clean and towards_old.max() < 1 / _CLEAR_SDS else 0


def _outvoted(y: np.ndarray, others: Span, codes: np.ndarray) -> dict[int, int]:
    """The members of large groups that are clearly on the wrong side, each with the nearest such group."""
    candidates: dict[int, list[int]] = {}
    for pair in combinations(np.flatnonzero(np.bincount(codes) >= LARGE_GROUP).tolist(), 2):
        groups = _TwoGroups(y, others, codes, *pair)
        positions = _rough_positions(groups.raw, groups.second)
        for j in np.argsort(-positions)[:_MOST_SUSPECTS]:
            if positions[j] > 0.5 and _votes_against(groups, j):
                candidates.setdefault(groups.samples[j], []).append(pair[not groups.second[j]])
    return {
        j: min(levels, key=lambda level: np.square(y[:, codes == level] - y[:, [j]]).mean())
        for j, levels in candidates.items()
    }


def _rough_positions(y: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """0 at a sample's own group and 1 at the other, on the genes that differ most when it is left out."""
    sizes = np.where(is_second, is_second.sum(), (~is_second).sum())
    first, second = (y[:, is_second == side].mean(axis=1, keepdims=True) for side in (False, True))
    deviation = y - np.where(is_second, second, first)
    gap = np.where(is_second, first - second, second - first) + deviation / (sizes - 1)
    deviation *= sizes / (sizes - 1)
    top = np.argpartition(-np.abs(gap), min(FEWEST_MARKERS, len(y) - 1), axis=0)[:FEWEST_MARKERS]
    gap, deviation = (np.take_along_axis(values, top, axis=0) for values in (gap, deviation))
    return (gap * deviation).sum(axis=0) / np.square(gap).sum(axis=0).clip(min=1e-300)


def _votes_against(groups: _TwoGroups, j: int) -> bool:
    """Whether nearly all the best markers, chosen without sample j, put it with the other group."""
    x = groups.apart(np.arange(len(groups.second)) == j, groups.second)
    markers, t = groups.markers(x)
    if len(markers) < FEWEST_MARKERS:
        return False
    markers = markers[: np.clip((t > t[0] / 3).sum(), FEWEST_MARKERS, _MOST_MARKERS)]
    y, raw = groups.y[markers], groups.raw[markers]
    excess, gap = coefficients = np.linalg.lstsq(x, y.T, rcond=1e-10)[0]
    by_gene = excess / gap * (-1 if groups.second[j] else 1)
    scatter = 1.48 * np.median(np.abs(np.median((y.T - x @ coefficients) / gap, axis=1)))
    # In a paired design a partner has the same excess, so the sample must also be on the wrong side by itself.
    own, other = (
        raw[:, groups.second == side].mean(axis=1) for side in (groups.second[j], ~groups.second[j])
    )
    alone = np.abs(raw[:, j] - other) < np.abs(raw[:, j] - own)
    return (
        (by_gene > 0.5).mean() >= SHARE_OF_VOTES
        and np.median(by_gene) > _CLEAR_SDS * scatter
        and alone.mean() > 0.5
    )
