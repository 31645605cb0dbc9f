"""What a careful analyst would point out about a run, in plain language."""

from voomkit.analysis.findings import design, results, samples
from voomkit.analysis.findings.evidence import Evidence
from voomkit.analysis.findings.exchanges import exchanged_samples
from voomkit.analysis.findings.finding import Finding, Findings
from voomkit.analysis.findings.hidden import costly_factors
from voomkit.analysis.findings.swaps import swapped_samples
from voomkit.analysis.maps import map_samples
from voomkit.analysis.result import Analysis
from voomkit.errors import InputError, require_number
from voomkit.method.steps.mds import MDS

__all__ = ["Finding", "Findings", "findings", "map_samples"]


def findings(
    result: Analysis, fdr: float = 0.05, sample_map: MDS | None = None, flags: bool = False
) -> Findings:
    """Check the samples, the design and the results. Clean data give an empty list.

    result: from `analyze`.
    fdr: the level at which genes count as hits.
    sample_map: saves calling `map_samples` again.
    flags: word the remedies as the command's flags, not as keywords of `analyze`.

    >>> vk.findings(vk.analyze(vk.datasets.airway(), "~ cell + dex", "dex[trt] - dex[untrt]"))
    The checks found nothing to report.
    """
    if not isinstance(result, Analysis):
        raise InputError(
            f"findings takes the result of analyze(data, formula, contrasts), not a {type(result).__name__}, as it "
            "checks the counts and the tables too."
        )
    require_number("fdr", fdr, 0, 1)
    sample_map = map_samples(result) if sample_map is None else sample_map
    drivers, evidence = design.omitted_columns(result, Evidence.of(result), sample_map)
    swaps, evidence = exchanged_samples(result, evidence)
    swaps += swapped_samples(result, evidence)
    shallow = samples.shallow(result)
    deep = evidence.without([name for finding in shallow for name in finding.samples])
    outliers = [] if swaps else samples.outlying(result, deep)  # wrong labels make good samples look outlying
    found = [
        *swaps,
        *shallow,
        *outliers,
        *samples.copies(sample_map),
        *samples.lopsided(result),
        *drivers,
        *([] if swaps or outliers or drivers else costly_factors(result, fdr)),
        *design.confounded_columns(result, evidence),
        *design.groups_of_one(result),
        *design.dropped_columns(result),
        *results.odd_trend(result),
        *results.uneven_depth(result),
        *results.unhealthy_p_values(result),
        *results.no_hits(result, fdr),
        *results.reading_notes(result),
    ]
    found.sort(key=lambda finding: not finding.is_warning)
    return Findings(finding.with_flags() if flags else finding for finding in found)
