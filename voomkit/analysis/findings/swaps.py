"""Samples that fit the design far better under other labels.

One search changes the labels, a step at a time, for as long as the fit improves. Noise alone always allows
some improvement, so the genes then decide: a change is believed only if many genes clearly favour the new
labels and almost none favours the old ones.
"""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from voomkit.analysis.findings.design import column_that_explains
from voomkit.analysis.findings.finding import Finding, samples_are
from voomkit.analysis.findings.samples import Evidence
from voomkit.analysis.result import Analysis
from voomkit.errors import in_words
from voomkit.method.design.sheet import indicators, varies_within
from voomkit.method.numerics.arrays import row_dot
from voomkit.method.numerics.span import Span
from voomkit.method.steps.ebayes import squeeze_var

# A gene favours one labelling if its residual sum of squares is lower there by this many times its variance.
FAVOURS_NEW = 20
FAVOURS_ONE_NEW = 15  # a single wrong label affects the fit less than a swap does
FAVOURS_OLD = 10
_BEST_GENES = 20
_MOST_CHANGES = 6
_MOST_SUSPECTS = 24
_PRIOR_SQUARES = 10  # added to each residual sum of squares, so that genes that hardly vary do not dominate
_TIE_BREAK = 1e-6


class _Change(NamedTuple):
    """Two `samples` exchange their rows of the sheet, or one moves to another group. `groups` are the new ones."""

    samples: list[int]
    groups: list[int]


Changes: TypeAlias = list[_Change]


class _Search:
    """The log values `y`, each sample's group in `codes`, and the `others`: subjects, batches and covariates."""

    def __init__(self, y: np.ndarray, codes: np.ndarray, others: sparse.csr_array) -> None:
        self.y = y - y.mean(axis=1, keepdims=True)
        self.codes, self.others = codes, others
        self.levels = np.eye(codes.max() + 1)

    def labels(self, changes: Changes) -> tuple[np.ndarray, np.ndarray]:
        """After the changes, the row of the sheet that each sample has, and its group."""
        rows, codes = np.arange(len(self.codes)), self.codes.copy()
        for change in changes:
            rows[change.samples] = change.samples[::-1]
            codes[change.samples] = change.groups
        return rows, codes

    def matrix(self, changes: Changes) -> sparse.csc_array:
        rows, codes = self.labels(changes)
        return sparse.hstack([sparse.csr_array(self.levels[codes]), self.others[rows]], format="csc")

    def squares(self, span: Span) -> np.ndarray:
        residuals = span.residuals(self.y)
        return row_dot(residuals, residuals)

    def misfit(self, changes: Changes) -> np.ndarray:
        """The summed log residual sums of squares, of the whole design and of the groups alone."""
        spans = Span(self.matrix(changes)), Span(self.levels[self.labels(changes)[1]])
        return np.array([np.log(self.squares(span) + _PRIOR_SQUARES).sum() for span in spans])

    def improvements(self, fixed: Collection[int], exchanges: bool) -> Changes:
        """The best change, then the best one after that, and so on. No sample is changed twice."""
        changes: Changes = []
        while len(changes) < _MOST_CHANGES:
            span, codes = Span(self.matrix(changes)), self.labels(changes)[1]
            suspects = self._suspects(span, [*fixed, *_samples_of(changes)])
            # A pair fits equally well with either of its samples relabelled, so the groups alone break the tie.
            gains = self._gains(span, codes, suspects, exchanges)
            gains += _TIE_BREAK * self._gains(Span(self.levels[codes]), codes, suspects, exchanges=False)
            if gains.max(initial=0) < 1e-5:
                break
            i, j = np.unravel_index(gains.argmax(), gains.shape)
            if j < len(suspects):
                changes.append(_Change([*suspects[[i, j]]], [*codes[suspects[[j, i]]]]))
            else:
                changes.append(_Change([suspects[i]], [int(j) - len(suspects)]))
        return changes

    def _suspects(self, span: Span, fixed: list[int]) -> np.ndarray:
        """The samples with the largest residuals in the genes that the design explains best."""
        squares = np.square(span.residuals(self.y))
        unexplained = squares.sum(axis=1) + _PRIOR_SQUARES
        weights = (row_dot(self.y, self.y) - squares.sum(axis=1)) / unexplained**2
        order = np.argsort(-(weights @ squares))
        return np.sort(order[~np.isin(order, fixed)][:_MOST_SUSPECTS])

    def _gains(self, span: Span, codes: np.ndarray, suspects: np.ndarray, exchanges: bool) -> np.ndarray:
        """The gain in fit if a suspect (row) changes places with each suspect, or moves to each group.

        With residuals r and residual maker M, exchanging samples i and j lowers a gene's residual sum of squares
        by 2 (r_i - r_j)(y_i - y_j) - (M_ii + M_jj - 2 M_ij)(y_i - y_j)^2.

        For a move, imagine that the sample has a coefficient of its own. The old label constrains that to be 0,
        and the new label to be the difference between the two groups. Either constraint raises the residual sum
        of squares by the squared amount by which the estimates violate it, divided by that amount's variance.
        """
        residuals = span.residuals(self.y)
        total = row_dot(residuals, residuals) + _PRIOR_SQUARES
        y, r = self.y[:, suspects].T, residuals[:, suspects].T
        m = span.residuals(np.equal.outer(suspects, np.arange(len(codes))).astype(float))[:, suspects]
        targets = np.eye(span.x.shape[1], len(self.levels))
        weights = span.weights_for(targets)
        means = (self.y @ weights).T
        bias = span.x.T @ weights - targets  # not 0 where a group's mean cannot be estimated
        gains = np.zeros((len(suspects), len(suspects) + len(self.levels)))
        for i, (sample, own) in enumerate(zip(suspects, codes[suspects])):
            if exchanges:
                gap = y[i] - y[:i]
                spread = m[i, i] + m.diagonal()[:i] - 2 * m[i, :i]
                gains[i, :i] = _score((2 * (r[i] - r[:i]) * gap - spread[:, None] * gap**2) / total)
            if m[i, i] < 1e-8 or (codes == own).sum() <= 2:  # a group keeps a replicate
                continue
            w = weights - weights[:, [own]]
            error = np.outer(1 + w[sample], r[i] / m[i, i]) - (means - means[own])
            variance = (1 + w[sample]) ** 2 / m[i, i] + np.square(w).sum(axis=0)
            fall = r[i] ** 2 / m[i, i] - error**2 / variance.clip(min=1e-12)[:, None]
            is_estimable = np.abs(bias - bias[:, [own]]).max(axis=0) < 1e-6
            gains[i, len(suspects) :][is_estimable] = _score(fall[is_estimable] / total)
        return gains

    def is_convincing(self, old: Changes, new: Changes) -> bool:
        """Whether enough genes favour the new labels, and almost none favours the old.

        Relabelling can also line the groups up with a batch. The genes that respond to the treatment then
        favour the old labels, which is how a batch is told from a swap.
        """
        before, after = Span(self.matrix(old)), Span(self.matrix(new))
        difference = after.x - before.x
        both = before.plus(difference[:, abs(difference).sum(axis=0) > 0].toarray())
        if both.df < 1:
            return False
        variances = squeeze_var(self.squares(both) / both.df, both.df)[0]
        support = (self.squares(before) - self.squares(after)) / variances
        changed = _samples_of([change for change in new if change not in old])
        n = np.isin(self.codes, [self.codes[changed], self.labels(new)[1][changed]]).sum()
        # More genes agree by chance if the groups are small, or if a large fraction of them is relabelled.
        needed = max(4, 60 * len(changed) / n, 1100 / n**2 / len(changed))
        clearly, by_chance = (FAVOURS_NEW, 4) if len(changed) > 1 else (FAVOURS_ONE_NEW, 2)
        for_new, for_old = (support > clearly).sum(), (support < -FAVOURS_OLD).sum()
        # The changes as a whole are tested strictly against a batch, so each single one may be judged leniently.
        allowed = min(by_chance, for_new / 12) + for_new * (0.1 if old else 0.01)
        return for_new >= needed and for_old <= allowed

    def corrections(self, fixed: Collection[int] = ()) -> Changes:
        """The changes to believe. An early exchange can mislead the search, so it is also run without any."""
        found = (self._convincing(self.improvements(fixed, exchanges)) for exchanges in (False, True))
        ranked = [(round(self.misfit(each)[0], 6), len(_samples_of(each)), each) for each in found if each]
        return min(ranked)[2] if ranked else []

    def _convincing(self, changes: Changes) -> Changes:
        """The first few changes: as many as are convincing both together and one by one."""
        for some in (changes[:n] for n in range(len(changes), 0, -1)):
            # Enough single moves can match any batch, whereas swaps leave the groups their sizes.
            keeps_sizes = sorted(self.labels(some)[1]) == sorted(self.codes)
            is_plausible = keeps_sizes or len(_samples_of(some)) <= max(1, len(self.codes) / 8)
            fewer = [[], *([other for other in some if other != change] for change in some)]
            if is_plausible and all(self.is_convincing(old, some) for old in fewer):
                return some
        return []


def _score(falls: np.ndarray) -> np.ndarray:
    """Sum the genes' log ratios of sums of squares, squared so that a few clear genes outweigh many vague ones."""
    ratios = -np.log1p(-falls)
    return row_dot(ratios, np.abs(ratios))


def _samples_of(changes: Changes) -> list[int]:
    return sorted(sample for change in changes for sample in change.samples)


def swapped_samples(result: Analysis, evidence: Evidence) -> list[Finding]:
    search = _Search(evidence.y, evidence.labels.factorize()[0], _other_terms(result, evidence))
    if not (changes := search.corrections()):
        return []
    old, new = (search.squares(Span(search.matrix(each))) for each in ([], changes))
    best = np.argsort(new - old)[:_BEST_GENES]
    if recorded := column_that_explains(result, evidence, best, 1 - new[best].sum() / old[best].sum()):
        return recorded
    # With half of two groups swapped, relabelling the other half fits as well. Name the one with fewer samples.
    rival = search.corrections(fixed=_samples_of(changes))
    if not np.allclose(search.misfit(rival), search.misfit(changes), rtol=1e-9):
        rival = []
    elif len(_samples_of(rival)) != len(_samples_of(changes)):
        changes, rival = min(changes, rival, key=lambda each: len(_samples_of(each))), []
    elif _samples_of(rival) > _samples_of(changes):
        changes, rival = rival, changes
    return [_finding(evidence, *search.labels(changes), evidence.names[_samples_of(rival)])]


def _other_terms(result: Analysis, evidence: Evidence) -> sparse.csr_array:
    """The columns for what varies within the groups. Hidden factors are left out, as they would mask a swap."""
    labels = evidence.labels
    terms = [v.values for v in result.design.variables if v.label not in result.design.hidden]
    if (block := result.fit.block) is not None and varies_within(labels.to_numpy(), block):
        terms.append(indicators(block))
    terms = [values for values in (*terms, *evidence.allowed.values()) if varies_within(values, labels)]
    columns = [sparse.csr_array(values, dtype=float) for values in (np.ones((len(labels), 1)), *terms)]
    return sparse.hstack(columns, format="csr")


def _finding(evidence: Evidence, rows: np.ndarray, codes: np.ndarray, rivals: pd.Index) -> Finding:
    """`rows` and `codes` are the corrected labels. `rivals` are other samples that could be the wrong ones."""
    names, labels = evidence.names, evidence.labels.to_numpy()
    fitting = pd.unique(labels)[codes]
    wrong = np.flatnonzero((rows != np.arange(len(rows))) | (fitting != labels))
    sentences = [
        f"{names[j]} is listed as {':'.join(evidence.groups)} {labels[j]}, but its expression is that of {fitting[j]}."
        if fitting[j] != labels[j]
        else f"{names[j]} fits the design far better in the place of {names[rows[j]]}."
        for j in wrong
    ]
    fault = "swapped" if sorted(fitting) == sorted(labels) else "mislabelled"
    title = samples_are(names[wrong], "may be mislabelled", f"may be {fault}")
    if len(rivals):
        title += f", or else {in_words(rivals)}"
        sentences.append(f"The data would look the same if {in_words(rivals, 8)} were wrong instead.")
    return Finding(
        "swap",
        title,
        " ".join([*sentences, "A wrong label shrinks fold changes and hides real differences."]),
        f"Check {in_words([*names[wrong], *rivals], 8)} against the lab records or an independent marker, since a "
        "treatment that did not work, or an unrecorded batch, can look the same. Correct the sample sheet only on "
        "such evidence, because labels that are changed to fit the data create false results.",
        tuple(names[wrong]),
    )
