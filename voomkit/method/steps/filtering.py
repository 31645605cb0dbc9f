"""Which genes have enough reads to be worth testing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.counts import Counts, Expression, LogExpression, require_counts
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import Grouping, group_codes
from voomkit.method.steps.expression import cpm

_LARGE_GROUP = 10
_FRACTION_OF_LARGE_GROUP = 0.7
_SLACK = 1e-9  # leverages are inexact


def filter_by_expr(
    data: Counts,
    group: Grouping | Sequence[str] | None = None,
    design: Design | str | None = None,
    min_count: float = 10,
    min_total_count: float = 15,
) -> pd.Series:
    """True for genes with about `min_count` reads in as many samples as the smallest group has.

    `group` names one or more sample columns. Given a design, the smallest group is 1 / the largest
    leverage. The count is turned into a CPM at the median library size. Chen et al. 2016. R: `filterByExpr`.

    data: the counts, before normalisation.
    group, design: either says how large the smallest group is. With neither, it is all the samples.
    min_count, min_total_count: the reads needed in a sample, and in all samples together.

    >>> int(vk.filter_by_expr(vk.datasets.airway(), group="dex").sum())
    15926
    """
    require_counts(data)
    smallest = _smallest_group(data, group, design)
    cutoff = min_count / data.effective_lib_size.median() * 1e6
    expressed = (cpm(data).to_numpy() >= cutoff).sum(axis=1) >= smallest - _SLACK
    enough = data.counts.to_numpy().sum(axis=1) >= min_total_count - _SLACK
    return pd.Series(expressed & enough, data.counts.index, name="keep")


def filter_by_level(
    data: LogExpression, group: Grouping | None = None, design: Design | None = None
) -> pd.Series:
    """For values that are not counts: True for genes expressed in as many samples as the smallest group has.

    Expressed means 1 TPM or more or, for logs of an unknown unit, above the table's lowest value. A missing
    value does not count against a gene, but the gene must have two values that differ.
    """
    values = data.values
    silent = values < 1 if data.took_log else values <= np.nanmin(values)
    enough = (~silent).sum(axis=1) >= _smallest_group(data, group, design) - _SLACK
    return (enough & (values.max(axis=1) > values.min(axis=1))).rename("keep")


def _smallest_group(
    data: Expression, group: Grouping | Sequence[str] | None, design: Design | str | None
) -> float:
    if group is not None and design is not None:
        raise InputError("Give filter_by_expr either group= or design=, not both.")
    if group is not None:
        smallest = float(np.bincount(group_codes(group, data.samples)).min())
    elif design is not None:
        smallest = design_for(data, design).smallest_group
    else:
        smallest = len(data.samples)
    if smallest > _LARGE_GROUP:
        smallest = _LARGE_GROUP + _FRACTION_OF_LARGE_GROUP * (smallest - _LARGE_GROUP)
    return smallest
