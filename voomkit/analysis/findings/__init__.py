"""What a careful analyst would point out about a run, in plain language."""

from contextlib import nullcontext

from voomkit.analysis.findings import design, results, samples
from voomkit.analysis.findings.finding import Finding, Findings
from voomkit.analysis.findings.swaps import swapped_samples
from voomkit.analysis.result import Analysis, require_analysis
from voomkit.analysis.summaries import map_samples
from voomkit.errors import require_number, spelled_as_flags
from voomkit.method.steps.mds import MDS


def findings(
    result: Analysis, fdr: float | None = None, sample_map: MDS | None = None, flags: bool = False
) -> Findings:
    """Check the samples, the design and the results. Clean data give an empty list.

    result: from `analyze`.
    fdr: the level at which genes count as hits, if not that of the analysis.
    sample_map: saves calling `map_samples` again.
    flags: word the remedies as the command's flags, not as keywords of `analyze`.

    >>> vk.findings(vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]"))
    The checks found nothing to report.
    """
    require_analysis(result)
    fdr = result.options.fdr if fdr is None else fdr
    require_number("fdr", fdr, 0, 1)
    with spelled_as_flags() if flags else nullcontext():
        found = _run_checks(result, fdr, map_samples(result) if sample_map is None else sample_map)
    return Findings(sorted(found, key=lambda finding: not finding.is_warning))


def _run_checks(result: Analysis, fdr: float, sample_map: MDS) -> list[Finding]:
    """Omitted sheet columns are found and allowed for first, so that no sample is blamed for their effects."""
    omitted, evidence = design.omitted_columns(result, samples.Evidence.of(result), sample_map)
    swaps = swapped_samples(result, evidence)
    shallow = list(samples.shallow(result))
    deep = evidence.without([name for finding in shallow for name in finding.samples])
    # Wrong labels make good samples look outlying.
    outliers = [] if swaps else list(samples.outlying(result, deep))
    return [
        *swaps,
        *shallow,
        *outliers,
        *samples.copies(sample_map),
        *samples.composition(result),
        *omitted,
        *([] if swaps or outliers or omitted else results.costly_factors(result, fdr)),
        *design.confounded_columns(result, evidence),
        *design.groups_of_one(result),
        *design.dropped_columns(result),
        *results.one_sided_changes(result),
        *results.odd_trend(result),
        *results.uneven_depth(result),
        *results.unhealthy_p_values(result),
        *(finding for name in result.results for finding in results.no_hits(result, name, fdr)),
        *results.reading_notes(result),
    ]
