"""Sheet columns that the design omits or is confounded with, and groups that have no replicate.

These checks look at every column of the sample sheet. Findings go into a page that gets e-mailed, so they name
a column that the analysis does not use, and never quote its values.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from voomkit.analysis.findings.finding import Finding
from voomkit.analysis.findings.samples import Evidence, unused_columns
from voomkit.analysis.result import Analysis
from voomkit.errors import in_words, option
from voomkit.method.design.formula import in_formula
from voomkit.method.design.sheet import (
    amounts,
    as_text,
    compared_groups,
    indicators,
    name_suggests,
    varies_within,
)
from voomkit.method.design.variables import amounts_in
from voomkit.method.numerics.span import Span
from voomkit.method.steps.mds import MDS

MAP_P = 0.01  # divided by the number of columns that are tried
# The fraction of the residual variance that an omitted column must explain to be reported:
EXPLAINS_ON_MAP = 0.1  # if it clearly separates the samples in the MDS plot
EXPLAINS_AS_SUBJECT = 0.2  # if it groups samples that are taken for independent replicates
EXPLAINS_ALONE = 0.6  # otherwise; this needs no test, for which a study of four samples is too small
_ENOUGH_REPEATS = 8
_FEWEST_BLOCKS = 5
_MOST_CROSSED_LEVELS = 200  # of two large factors, only one can be fitted quickly
_TECHNICAL = r"(?i)batch|flow.?cell|(?<![a-z])(lane|run|plate|date|kit|operator)(?![a-z])"


@dataclass(frozen=True, eq=False)
class _Term:
    """A sheet column read as groups or as a slope, with the design `columns` that it would add."""

    values: pd.Series
    is_groups: bool
    columns: np.ndarray
    rows: np.ndarray  # the samples that count: under a block, a subject's age or sex counts only once


def omitted_columns(result: Analysis, evidence: Evidence, sample_map: MDS) -> tuple[list[Finding], Evidence]:
    """The columns that explain much of the residual variance, and the evidence with them allowed for.

    The strongest is taken first, so once patient is allowed for, a column such as the patient's age is not named.
    """
    found: list[Finding] = []
    terms = list(_terms(result, evidence))
    level = MAP_P / max(len({term.values.name for term in terms}), 1)
    dimensions = sample_map.coordinates.to_numpy().T[:3]
    while True:
        explained = {term: _explained(result, evidence, term, dimensions, level) for term in terms}
        if not any(explained.values()):
            return found, evidence
        best = max(explained, key=lambda term: round(explained[term], 9))
        found.append(_omitted(result, best, explained[best]))
        evidence = evidence.allowing_for(best.values.name, best.columns)
        terms = [term for term in terms if explained[term] and term.values.name != best.values.name]


def column_that_explains(
    result: Analysis, evidence: Evidence, genes: np.ndarray, fraction: float
) -> list[Finding]:
    """Look for a sheet column that explains nearly as large a `fraction` of these genes' variance as a swap would."""
    for term in _terms(result, evidence):
        both = evidence.span.plus(term.columns)
        if term.is_groups and both.df and _fall(evidence.y[genes], evidence.span, both) > 0.9 * fraction:
            return [_omitted(result, term, _fall(evidence.y, evidence.span, both))]
    return []


def _terms(result: Analysis, evidence: Evidence) -> Iterator[_Term]:
    """Each way to add an unused column. Numbers may be amounts or the names of groups, so both are tried."""
    block = result.fit.block
    for _, values in unused_columns(result).items():
        groups = as_text(values)
        rows = np.ones(len(values), bool)
        if block is not None and not varies_within(groups.to_numpy(), block):
            rows = ~block.duplicated().to_numpy()
        numbers = amounts_in(groups) if _role(values) == "quantity" else amounts(values)
        if numbers is not None and numbers.count() > 1:
            yield _Term(values, False, (numbers - numbers.mean()).fillna(0).to_numpy()[:, None], rows)
        is_within_blocks = block is not None and not varies_within(block.to_numpy(), groups)
        is_whole = numbers is None or not (numbers.dropna() % 1).any()
        is_quick = min(groups.nunique(), evidence.span.rank) <= _MOST_CROSSED_LEVELS
        if is_whole and is_quick and not is_within_blocks and _has_repeats(groups[rows]):
            yield _Term(values, True, indicators(groups), rows)


def _explained(
    result: Analysis, evidence: Evidence, term: _Term, dimensions: np.ndarray, level: float
) -> float:
    """The fraction of the residual variance that the term explains, or 0 if that may be chance."""
    own = evidence.without(evidence.names[~term.rows])
    both = own.span.plus(term.columns[term.rows])
    if not (added := both.rank - own.span.rank) or both.df < 1:
        return 0
    if term.is_groups and not (has_peer := as_text(term.values)[term.rows].duplicated(keep=False)).all():
        rows = has_peer.to_numpy()
        if both.on_rows(rows).rank == own.span.on_rows(rows).rank:
            return 0  # the term only sets single samples apart, and the check for outliers reports those
    dimensions = dimensions[:, term.rows]
    before, after = (np.square(span.residuals(dimensions)).sum(axis=1) + 1e-300 for span in (own.span, both))
    p = special.fdtrc(added, both.df, ((before - after) / added / (after / both.df)).clip(min=0))
    is_large = (after < 0.6 * before) & (before - after > 0.2 * np.square(dimensions).sum(axis=1))
    fraction = _fall(own.y, own.span, both)
    if (is_large & (p < level)).any():
        return fraction if fraction > EXPLAINS_ON_MAP else 0
    if not term.is_groups or fraction <= EXPLAINS_AS_SUBJECT:
        return 0
    return fraction if fraction > EXPLAINS_ALONE or _needs_block(result, term) else 0


def _needs_block(result: Analysis, term: _Term) -> bool:
    """Whether a contrast lies mainly between the term's groups, so that adding the term would ruin its test."""
    span = result.design.span
    both = span.plus(term.columns)
    wanted = np.hstack([contrast.matrix for contrast in result.contrasts.values()])
    padded = np.vstack([wanted, np.zeros((term.columns.shape[1], wanted.shape[1]))])
    before, after = span.weights_for(wanted), both.weights_for(padded)
    if not np.allclose(both.x.T @ after, padded, atol=1e-6 * np.abs(wanted).max()):
        return True  # the contrast could no longer be estimated
    doubles_variance = (np.square(after).sum(axis=0) > 2 * np.square(before).sum(axis=0)).any()
    return doubles_variance and term.columns.shape[1] >= _FEWEST_BLOCKS and result.fit.block is None


def _omitted(result: Analysis, term: _Term, fraction: float) -> Finding:
    name = str(term.values.name)
    seen = (
        f"The column {name} accounts for {fraction:.0%} of the residual variance of the most variable genes."
    )
    if restated := _restated(result, term):
        return Finding(
            "lack of fit",
            f"The design does not fit every value of {restated}",
            f"{seen} It only restates {restated}, so expression follows {restated} in more detail than the "
            "design does.",
            "This is usual with a smooth curve, or without interactions. A more flexible design would fit better.",
            is_warning=False,
        )
    repeats = f"Samples with the same {name} are alike, but count as independent replicates"
    if term.is_groups and _role(term.values) == "quantity":
        return Finding(
            "omitted column",
            repeats,
            f"{seen} It does so when read as groups, as it would if each value of {name} belonged to one subject.",
            "If subjects were sampled more than once, add a column that names them to the sample sheet, and rerun.",
        )
    rerun = "fill in its missing values and rerun" if term.values.isna().any() else "rerun"
    if term.is_groups and _needs_block(result, term):
        # Hidden factors cannot be combined with a block.
        remedy = option("subject" if result.words else "block", name)
        remedy += f" and {option('hidden_factors', 0)}" if result.options.hidden_factors else ""
        return Finding(
            "omitted column",
            repeats,
            f"{seen} What you test hardly varies within a {name}, so chance differences from one {name} to the next "
            "pass for effects, and more hits are false than the FDR says.",
            f"If {name} is a subject, litter or batch, {rerun} with {remedy}. If it is a finer grouping that you "
            "care about, compare its levels instead.",
        )
    return Finding(
        "omitted column",
        f"Samples differ by {name}, which is not in the design",
        f"{seen} While it is left out, its effect counts as noise, and it biases any comparison that it is not "
        f"balanced across. If {name} cannot have such an effect, check the samples' labels.",
        f"Unless {name} is a consequence of what you are testing, {rerun} with {_addition(result, term)}.",
    )


def _addition(result: Analysis, term: _Term) -> str:
    """The option that adds the term, in words or as a formula, whichever the user gave."""
    design, name = result.design, str(term.values.name)
    has_numbers = pd.to_numeric(term.values, errors="coerce").notna().any() or not term.is_groups
    if result.words:
        kind = ": groups" if term.is_groups else ": slope"
        return option("adjust", [*result.words.adjust, name + kind if has_numbers else name])
    if design.is_matrix:
        return f"{name} in the design matrix"
    text = in_formula(name, design.samples)
    text = f"{'C' if term.is_groups else 'I'}({text})" if has_numbers else text
    given = design.formula.removesuffix("".join(f" + {factor}" for factor in design.hidden))
    return option("formula", f"{given} + {text}")


def _restated(result: Analysis, term: _Term) -> str | None:
    """The columns of the design that the term only renames or bins, as "2 h" or "early" would for hours."""
    design, text = result.design, as_text(term.values)
    # A subject is more than a name for its age, and a batch is more than a name for its day.
    if _role(term.values) in ("subject", "batch"):
        return None
    numbers = amounts_in(text)
    for name in design.covariates:
        order = np.argsort(amounts_in(design.samples[name]).to_numpy())
        steps = np.diff(text.iloc[order].factorize()[0] if numbers.isna().any() else numbers.iloc[order])
        is_monotone = (steps >= 0).all() or (steps <= 0).all()
        if is_monotone and not varies_within(text.to_numpy(), design.samples[name]):
            return name
    for names in ([*design.factors], *([name] for name in design.covariates)):
        cells = design.samples[names].apply(tuple, axis=1) if names else text[:0]
        if _has_repeats(cells) and not varies_within(text.to_numpy(), cells):
            return in_words(names)
    return None


def _has_repeats(labels: pd.Series) -> bool:
    """Whether enough samples share a label to tell if that makes them alike."""
    sizes = labels.value_counts()
    return (sizes > 1).sum() > 1 and len(labels) - len(sizes) >= min(len(labels) / 2 - 1, _ENOUGH_REPEATS)


def _role(values: pd.Series) -> str | None:
    return name_suggests(str(values.name))


def confounded_columns(result: Analysis, evidence: Evidence) -> Iterator[Finding]:
    """Columns that are named like a batch, and that never mix the groups of a tested factor."""
    for name, values in unused_columns(result).filter(regex=_TECHNICAL).items():
        batches = as_text(values)
        if not 1 < batches.nunique() <= len(batches) / 2:
            continue
        for factor, labels in evidence.groups.items():
            if name != factor and not varies_within(labels.to_numpy(), batches):
                yield Finding(
                    "confounded column",
                    f"The effect of {factor} cannot be told from that of {name}",
                    f"No {name} holds samples from more than one {factor} group, so any technical difference that "
                    f"goes with {name} is reported as an effect of {factor}.",
                    f"No analysis can separate them. Confirm the main results in samples where each {name} has a "
                    "mix of groups.",
                )


def groups_of_one(result: Analysis) -> Iterator[Finding]:
    alone: dict[str, str] = {}
    for contrast in result.contrasts.values():
        labels = pd.DataFrame(compared_groups(result.design, [contrast]))
        if labels.empty:
            continue
        # A group that the contrast does not use has no weight in its estimate.
        weights = np.abs(result.design.span.weights_for(contrast.matrix.to_numpy())).max(axis=1)
        is_used = weights > 1e-6 * weights.max()
        for sample, row in labels[is_used & ~labels.duplicated(keep=False)].iterrows():
            alone.setdefault(str(sample), ", ".join(f"{factor} {level}" for factor, level in row.items()))
    if not alone:
        return
    yield Finding(
        "group of one",
        f"{'A group has' if len(alone) == 1 else f'{len(alone)} groups have'} only one sample",
        f"There is no replicate of {in_words(f'{group} ({sample})' for sample, group in alone.items())}. Noise "
        "is estimated from the other groups, and anything peculiar to that one sample looks like an effect "
        "of its group.",
        "Treat comparisons with such a group as leads to confirm, and add replicates if you can.",
        tuple(alone),
    )


def dropped_columns(result: Analysis) -> Iterator[Finding]:
    # A cr spline always repeats the intercept, which is not worth a note.
    if not (names := [name for name in result.design.dropped if "cr(" not in name]):
        return
    yield Finding(
        "dropped column",
        "Part of the design is implied by the rest, and was left out",
        f"The design matrix does not need {in_words(names)}. Such a column is all zeros, or is a combination of "
        "the others, so it has no effect of its own to estimate. No contrast depends on which were left out.",
        "That is expected when subjects are nested in groups, or a combination of levels has no sample. "
        "Otherwise check that two sample columns do not say the same thing.",
        is_warning=False,
    )


def _fall(y: np.ndarray, before: Span, after: Span) -> float:
    """The fraction by which the residual variance, pooled over the genes, falls from one design to another."""
    old, new = (np.square(span.residuals(y)).sum() / span.df for span in (before, after))
    return max(1 - new / old, 0)
