"""Maps of the samples of an analysis: as measured, and without what the design only allows for."""

from typing import Any

from voomkit.analysis.result import Analysis
from voomkit.inputs.counts import Counts
from voomkit.method.design.formula import Term
from voomkit.method.design.sheet import compared_groups, varies_within
from voomkit.method.steps.batches import without_terms
from voomkit.method.steps.expression import cpm, labelled_like
from voomkit.method.steps.log_values import filled, most_variable
from voomkit.method.steps.mds import MDS, MOST_PAIRWISE_SAMPLES, mds
from voomkit.method.steps.normalize import normalize_between_samples

_CANDIDATES = 1500  # of a large study's genes, for the 500 that vary most once corrected
_MOST_VALUES = 20_000_000  # that pairs of samples choose their genes from, in several copies


def map_samples(result: Analysis, corrected: bool = False) -> MDS:
    """The MDS of the log values or, if `corrected`, of those less the effects of the `nuisances`."""
    is_small = len(result.design.matrix) <= MOST_PAIRWISE_SAMPLES
    values: Any = result.fit.observations.values
    # Counts get a prior count of 2. With voom's 0.5, the noise in low counts would dominate.
    if isinstance(result.data, Counts) and not result.options.normalize:
        values = result.data
    elif isinstance(result.data, Counts) and is_small:
        values = normalize_between_samples(cpm(result.data, log=True), result.options.normalize)
    elif values.notna().all(axis=1).sum() < _CANDIDATES:  # too few genes are complete to leave the others out
        values = labelled_like(filled(values.to_numpy()), values)
    if is_small and result.fit.observations.values.size > _MOST_VALUES:
        values = most_variable(values, _MOST_VALUES // len(result.design.matrix))
    if corrected:
        genes = most_variable(values, None if is_small else _CANDIDATES)
        values = without_terms(genes, result.design, _nuisance_terms(result))
    return mds(values)


def nuisances(result: Analysis) -> list[str]:
    """What the design allows for and no contrast asks about: batches, subjects, covariates, hidden factors."""
    return list(dict.fromkeys(variable.name for term in _nuisance_terms(result) for variable in term))


def _nuisance_terms(result: Analysis) -> list[Term]:
    design, contrasts = result.design, result.contrasts.values()
    named = {label for contrast in contrasts for label in contrast.labels}
    wanted = [set(term) for term in design.terms if any(variable.label in named for variable in term)]
    groups = compared_groups(design, contrasts).values()
    return [
        term
        for term in design.terms
        if term
        and not any(set(term) <= other for other in wanted)
        and all(varies_within(design.effects([term]), labels) for labels in groups)
    ]
