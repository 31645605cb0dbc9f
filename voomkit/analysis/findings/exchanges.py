"""Samples that changed places across subjects or batches, so that more than their group is wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from voomkit.analysis.findings.evidence import Evidence
from voomkit.analysis.findings.finding import Finding, swap_finding
from voomkit.analysis.result import Analysis
from voomkit.method.design.sheet import indicators, varies_within
from voomkit.method.design.variables import group_codes
from voomkit.method.numerics.span import Span

CLEAR_GAIN = 1.5  # in the residual sum of squares, as so many degrees of freedom's worth
_MOST_SUSPECTS = 48
_MOST_EXCHANGES = 4


def exchanged_samples(result: Analysis, evidence: Evidence) -> tuple[list[Finding], Evidence]:
    """Pairs that fit far better in each other's place, and the evidence with them put back."""
    design, names = result.design, evidence.names
    groups = pd.Series(group_codes(list(evidence.groups), pd.DataFrame(evidence.groups, names)))
    others = [
        v.values
        for v in design.variables
        if np.isin(v.values, (0, 1)).all() and varies_within(v.values, groups)
    ]
    if not others:
        return [], evidence
    subjects = pd.factorize(pd.Series(map(bytes, np.hstack(others).astype(bool))))[0]
    span = Span(design.matrix.drop(columns=list(design.hidden)).to_numpy())
    y = evidence.y - evidence.y.mean(axis=1, keepdims=True)
    # Without the genes' response to the treatment, only who a sample is can speak for an exchange.
    own = Span(y @ indicators(groups)).residuals(y.T).T
    suspects = np.sort(np.argsort(-np.square(span.residuals(y)).sum(axis=0))[:_MOST_SUSPECTS])
    apart = subjects[suspects, None] != subjects[suspects]
    steps = list(_best_exchanges(y, span, suspects, apart))
    accepted, least = 0, np.inf
    for k, (order, pair, _) in enumerate(steps, 1):
        losses = -_gains(own[:, order], span, suspects)
        least = min(least, losses[tuple(suspects.searchsorted(pair))])
        # Subjects must differ throughout, or the exchange has only lined them up with some unrecorded batch.
        if min(least, np.median(losses[apart])) > CLEAR_GAIN * _rss(own[:, order], span) / span.df:
            accepted = k
    if not accepted:
        return [], evidence
    (*_, order), pairs, mirrors = zip(*steps[:accepted])
    # Exchanges within subjects change only labels. If they do as well, it is for `swaps` to say so.
    rss = _rss(y[:, order], span) * (1 + 1e-9)
    if any(_rss(y[:, other], span) < rss for other, *_ in _best_exchanges(y, span, suspects, ~apart)):
        return [], evidence
    sentences = [
        f"{names[i]} and {names[j]} fit the design far better in each other's place." for i, j in pairs
    ]
    finding = swap_finding(names[np.sort(np.ravel(pairs))], True, sentences, names[np.concatenate(mirrors)])
    return [finding], replace(evidence, y=evidence.y[:, order])


def _best_exchanges(
    y: np.ndarray, span: Span, suspects: np.ndarray, allowed: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """One after another: the samples' new order, the pair exchanged, and any pair that would do as well."""
    order = np.arange(y.shape[1])
    for _ in range(_MOST_EXCHANGES):
        unmoved = order[suspects] == suspects
        gains = np.triu(_gains(y[:, order], span, suspects) * allowed * np.outer(unmoved, unmoved))
        if gains.max() <= 1e-9:
            return
        tied = suspects[np.argwhere(np.isclose(gains, gains.max(), rtol=1e-7, atol=0))]
        order = order.copy()
        order[tied[-1]] = tied[-1][::-1]
        yield order, tied[-1], tied[:-1].ravel()


def _rss(y: np.ndarray, span: Span) -> float:
    return np.square(span.residuals(y)).sum()


def _gains(y: np.ndarray, span: Span, samples: np.ndarray) -> np.ndarray:
    """The fall in the residual sum of squares if two of these samples exchange their values.

    With d = e_i - e_j, K = y'y and M the residual maker, it is 2 d'MKd - (d'Md)(d'Kd).
    """

    def between(products: np.ndarray) -> np.ndarray:
        return np.add.outer(products.diagonal(), products.diagonal()) - products - products.T

    m = span.residuals((samples[:, None] == np.arange(y.shape[1])).astype(float))
    chosen = y[:, samples]
    return 2 * between((y @ m.T).T @ chosen) - between(m[:, samples]) * between(chosen.T @ chosen)
