"""What the design leaves out, or has too little of."""

import re

import numpy as np
import pandas as pd
from scipy import special

from voomkit.analysis.findings.evidence import Evidence
from voomkit.analysis.findings.finding import Finding, in_words
from voomkit.analysis.result import Analysis
from voomkit.method.design.sheet import amounts, as_text, compared_groups, indicators, varies_within
from voomkit.method.design.variables import quoted
from voomkit.method.numerics.span import Span
from voomkit.method.steps.mds import MDS

DRIVER_P = 0.01
DRIVER_SHARE = 0.4  # of what the design leaves of one of the first three MDS dimensions
DRIVER_NOISE_CUT = 0.1
NESTED_NOISE_CUT = 0.2  # repeats of a subject taken for replicates give false hits, on the map or not
_ENOUGH_REPEATS = 8
_MOST_CROSSED_LEVELS = 200  # of two large factors, only one can be absorbed
_TECHNICAL = re.compile(
    r"batch|flow.?cell|(?<![a-z])(lane|run|plate|date|kit|operator)(?![a-z])", re.IGNORECASE
)


def omitted_columns(result: Analysis, evidence: Evidence, sample_map: MDS) -> tuple[list[Finding], Evidence]:
    """Sheet columns that drive the MDS, and the evidence with those allowed for."""
    found, allowed = [], evidence
    block = result.fit.block
    for name, values in _unused(result).items():
        groups, rows = as_text(values), np.ones(len(values), bool)
        if block is not None and not varies_within(groups.to_numpy(), block):
            rows = ~block.duplicated().to_numpy()  # a subject's age or sex counts once, not once a repeat
        is_covered = block is not None and not varies_within(block.to_numpy(), groups)
        own = evidence.without(evidence.names[~rows])
        dimensions = sample_map.coordinates.to_numpy().T[:3, rows]
        is_grouping = not is_covered and _is_grouping(values[rows], own.span)
        nesting = _nesting(result, evidence, groups) if is_grouping else None
        # Numbers may be amounts or the names of groups, so both readings are tried.
        readings = {}
        if not nesting and (numbers := amounts(values)) is not None:
            readings[f"I({quoted(str(name))})"] = (numbers - numbers.mean()).fillna(0).to_numpy()[:, None]
        if is_grouping:
            is_numbered = pd.to_numeric(values, errors="coerce").notna().all()
            readings[f"C({quoted(str(name))})" if is_numbered else quoted(str(name))] = indicators(groups)
        for term, columns in readings.items():
            both = own.span.plus(columns[rows])
            if both.rank == own.span.rank or both.df < 1:
                continue
            shares = _shares_driven(dimensions, own.span, both)
            if not (shares.any() or nesting):
                continue
            cut = 1 - _noise(own.y, both) / _noise(own.y, own.span)
            if cut > (DRIVER_NOISE_CUT if shares.any() else NESTED_NOISE_CUT):
                addition = "it to the design matrix" if result.design.is_matrix else f"+ {term} to the design"
                found.append(
                    _repeats(str(name), nesting, cut)
                    if nesting
                    else _driver(str(name), addition, shares, cut)
                )
                allowed = allowed.allowing_for(columns)
                break
    return found, allowed


def _shares_driven(dimensions: np.ndarray, own: Span, both: Span) -> np.ndarray:
    """The share of each dimension that the added columns explain, or 0 unless they clearly drive it."""
    added = both.rank - own.rank
    before, after = (np.square(span.residuals(dimensions)).sum(axis=1) + 1e-300 for span in (own, both))
    p = special.fdtrc(added, both.df, ((before - after) / added / (after / both.df)).clip(min=0))
    shares = (before - after) / np.square(dimensions).sum(axis=1).clip(min=1e-300)
    return np.where((p < DRIVER_P) & (1 - after / before > DRIVER_SHARE) & (shares > 0.2), shares, 0)


def _driver(name: str, addition: str, shares: np.ndarray, cut: float) -> Finding:
    first = np.flatnonzero(shares)[0]
    return Finding(
        "omitted column",
        f"Samples differ by {name}, which is not in the design",
        f"The column {name} explains {shares[first]:.0%} of dimension {first + 1} of the sample map. Left out, "
        f"its effect counts as noise ({cut:.0%} of the noise in the most variable genes), and it biases any "
        "comparison that it is not balanced across.",
        f"Colour the sample map by {name} to see it. Unless it is a consequence of what you are testing, add "
        f"{addition} and rerun.",
    )


def _repeats(name: str, factor: str, cut: float) -> Finding:
    return Finding(
        "omitted column",
        f"Samples with the same {name} are alike, but count as independent replicates",
        f"The column {name} accounts for {cut:.0%} of the noise in the most variable genes, and each {name} lies "
        f"at one value of {factor}. Chance differences between them then pass for effects of {factor}, so more "
        "genes are false than the FDR says.",
        f'If {name} is a subject, litter or batch, rerun with it as the block (block="{name}"). It cannot be '
        "added to the design. If it is a finer grouping that you care about, compare its levels instead.",
    )


def _nesting(result: Analysis, evidence: Evidence, groups: pd.Series) -> str | None:
    """A tested factor or quantity that is the same throughout each of a column's groups, as within a subject."""
    named = {label for contrast in result.contrasts.values() for label in contrast.labels}
    tested = {name: labels.to_numpy() for name, labels in evidence.groups.items()}
    tested |= {v.name: v.values for v in result.design.variables if v.label in named and v.columns}
    return next((name for name, each in tested.items() if not varies_within(each, groups)), None)


def _is_grouping(values: pd.Series, span: Span) -> bool:
    """Whether enough samples share a label or a whole number to tell if that makes them alike."""
    if (numbers := amounts(values)) is not None and (numbers.dropna() % 1).any():
        return False
    sizes = as_text(values).value_counts()
    repeats = len(values) - len(sizes)
    is_quick = min(len(sizes), span.rank) <= _MOST_CROSSED_LEVELS
    return is_quick and (sizes > 1).sum() > 1 and repeats >= min(len(values) / 2 - 1, _ENOUGH_REPEATS)


def confounded_columns(result: Analysis, evidence: Evidence) -> list[Finding]:
    """Columns that sound technical and change only when a tested factor does."""
    found = []
    for name, values in _unused(result).items():
        text = as_text(values)
        for factor, labels in evidence.groups.items() if _TECHNICAL.search(str(name)) else ():
            if (
                name != factor
                and 1 < text.nunique() <= len(text) / 2
                and not varies_within(labels.to_numpy(), text)
            ):
                found.append(
                    Finding(
                        "confounded column",
                        f"The effect of {factor} cannot be told from that of {name}",
                        f"No {name} holds samples from more than one {factor} group, so any technical difference "
                        f"that goes with {name} is reported as an effect of {factor}.",
                        f"No analysis can separate them. Confirm the main results in samples where each {name} has "
                        "a mix of groups.",
                    )
                )
    return found


def groups_of_one(result: Analysis) -> list[Finding]:
    alone: dict[str, str] = {}
    by_contrast = (compared_groups(result.design, [contrast]) for contrast in result.contrasts.values())
    for groups in {tuple(groups): groups for groups in by_contrast if groups}.values():
        labels = pd.DataFrame(groups)
        for sample, row in labels[~labels.duplicated(keep=False)].iterrows():
            alone.setdefault(str(sample), ", ".join(f"{factor} {level}" for factor, level in row.items()))
    if not alone:
        return []
    return [
        Finding(
            "group of one",
            f"{'A group has' if len(alone) == 1 else f'{len(alone)} groups have'} only one sample",
            f"There is no replicate of {in_words(f'{group} ({sample})' for sample, group in alone.items())}. Noise "
            "is estimated from the other groups, and anything peculiar to that one sample looks like an effect "
            "of its group.",
            "Treat comparisons with such a group as leads to confirm, and add replicates if you can.",
            tuple(alone),
        )
    ]


def dropped_columns(result: Analysis) -> list[Finding]:
    # A cr spline always holds the baseline a second time.
    if not (names := [name for name in result.design.dropped if "cr(" not in name]):
        return []
    return [
        Finding(
            "dropped column",
            "Part of the design is implied by the rest, and was left out",
            f"The other columns of the design matrix add up to {in_words(names)}, or no sample has it, so it has "
            "no effect of its own to estimate. None of the contrasts depends on which were left out.",
            "That is expected when subjects are nested in groups, or a combination of levels has no sample. "
            "Otherwise check that two sample columns do not say the same thing.",
            is_warning=False,
        )
    ]


def _unused(result: Analysis) -> pd.DataFrame:
    """The sample columns that neither the design nor the block is."""
    design, block = result.design, result.fit.block
    rest = design.samples.drop(columns=[*design.factors, *design.covariates])
    if block is None:
        return rest
    codes = block.factorize()[0]
    return rest.loc[:, [(as_text(values).factorize()[0] != codes).any() for _, values in rest.items()]]


def _noise(y: np.ndarray, span: Span) -> float:
    return np.square(span.residuals(y)).sum() / span.df
