"""The sample sheet as the findings and the report see it."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from voomkit.inputs import numerals
from voomkit.inputs.numerals import natural_order
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.design.variables import amounts_in, could_be_labels

MOST_NUMBERED_LEVELS = 12

# The words that sample sheets commonly use in the names of each kind of column.
_COLUMN_WORDS = {
    "quantity": "age bmi rin weight height pmi ph score percent pct concentration dose",
    "batch": "batch lane run plate flowcell prep date site centre center lab experiment kit library layout",
    "subject": "subject patient donor individual participant person animal mouse rat pair litter line",
    "replicate": "replicate rep",
    "time": "time timepoint day days hour hours hr week weeks month months stage",
    "treatment": "treatment condition group genotype strain disease diagnosis status drug diet infection stimulus",
}
_CONTROL = re.compile(
    r"(?i)(?<![a-z])((s[ghi])?(c(on)?tr(o?l)?s?|ctl|con|scr(ambled?)?)|s[ghi].?(n[ct]|ntc|neg|luc|gfp)|wt|"
    r"wild.?type|veh(icle)?|dmso|pbs|mock|sham|placebo|un(treated|trt|stim\w*|infected)|normal|healthy|baseline|"
    r"rest(ing)?|pre|before|none|no|false|naive)(?![a-z])"
)


def name_suggests(name: str) -> str | None:
    """What a column's name suggests that it holds, as a key of `_COLUMN_WORDS`."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    kinds = [kind for word in words for kind, usual in _COLUMN_WORDS.items() if word in usual.split()]
    # The last word decides, as in "patient age" and "age group", but a "prep day" is a batch.
    return "batch" if "batch" in kinds else kinds[-1] if kinds else None


def names_subjects(name: str) -> bool:
    """Whether a column's name leaves no doubt: "patient" and "donor_id" do, but not "cell line" or "donor type"."""
    word = re.sub(r"(?i)[\W_]*(id|no|number|code)$", "", name).casefold()
    return word != "line" and word in _COLUMN_WORDS["subject"].split()


def looks_like_control(level: str) -> bool:
    return bool(_CONTROL.search(level))


def control_first(levels: Iterable[str]) -> list[str]:
    """The distinct levels: any that are named like a control, and then the rest in natural order."""
    return sorted(set(levels), key=lambda level: (-len(_CONTROL.findall(level)), natural_order(level)))


def levels_by_sample(design: Design, factor: str) -> pd.Series:
    """Each sample's level of a factor, spelt as in contrasts."""
    variable = next(v for v in design.variables if v.levels and v.name == factor)
    levels = np.array(variable.levels, dtype=object)
    return pd.Series(levels[variable.values.argmax(axis=1)], design.matrix.index, name=factor)


def as_text(values: pd.Series) -> pd.Series:
    return pd.Series(numerals.as_text(values), values.index, name=values.name, dtype=object)


def amounts(values: pd.Series) -> pd.Series | None:
    """A column's numbers, unless it holds text or a few repeated whole numbers, which are probably labels."""
    text = as_text(values)
    known = amounts_in(text[~text.isin(numerals.MISSING)])
    if known.empty or known.isna().any():
        return None
    is_labels = known.nunique() <= MOST_NUMBERED_LEVELS and could_be_labels(known.to_numpy())
    return None if is_labels else known.reindex(values.index).rename(values.name)


def compared_groups(design: Design, contrasts: Iterable[Contrast]) -> dict[str, pd.Series]:
    """Each sample's level of every factor that the contrasts compare.

    A design matrix has no factors, so they are looked for in the sample sheet, and then in its own columns.
    """
    if not design.is_matrix:
        named = {factor for contrast in contrasts for factor in contrast.factors}
        return {factor: levels_by_sample(design, factor) for factor in design.factors if factor in named}
    texts = {str(name): as_text(values) for name, values in design.samples.items()}
    modelled = {
        name: labels
        for name, labels in texts.items()
        if labels.nunique() <= design.span.rank and design.span.holds(indicators(labels)).all()
    }
    groups = {}
    for contrast in contrasts:
        weights = design.span.weights_for(contrast.matrix.to_numpy())
        least = 1e-6 * np.abs(weights).max()
        compared = [name for name in modelled if np.abs(indicators(modelled[name]).T @ weights).max() > least]
        columns = design.matrix[list(contrast.labels)]
        if name := max(compared, key=lambda name: modelled[name].nunique(), default=None):
            groups[name] = modelled[name]
        elif columns.isin([0, 1]).all(axis=None):
            members = [" + ".join(columns.columns[row]) or "the rest" for row in columns.to_numpy(dtype=bool)]
            groups[f"column {', '.join(columns)}"] = pd.Series(members, columns.index)
    return groups


def indicators(labels: pd.Series | np.ndarray) -> np.ndarray:
    """Samples by levels: True where the sample has the level."""
    codes, levels = pd.factorize(labels)
    return codes[:, None] == np.arange(len(levels))


def varies_within(values: np.ndarray, labels: pd.Series) -> bool:
    """Whether any two samples with the same label have different values (one row a sample)."""
    _, first, codes = np.unique(labels.factorize()[0], return_index=True, return_inverse=True)
    return bool((values != values[first[codes]]).any())
