"""Whether to correct estimated counts for gene length, when the user has not said what the libraries are."""

from collections.abc import Mapping

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.counts import LIBRARIES, Counts
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.filtering import filter_by_expr
from voomkit.method.steps.norm_factors import norm_lib_sizes
from voomkit.method.steps.tables import top_table
from voomkit.method.steps.voom_fit import voom_lm_fit
from voomkit.options import Options

_FDR = 0.05
_FEWEST_GENES, _SHARE_OF_HITS = 3, 0.025  # half of the false discoveries that the FDR allows


def settle_library(
    data: Counts, design: Design, contrasts: Mapping[str, Contrast], options: Options
) -> Counts:
    """The counts for the stated kind of library. With none stated, both kinds must give much the same hits."""
    if options.library is not None:
        return data.with_library(options.library)
    if data.library is not None or not data.by_library or data.counts.equals(data.by_library["three-prime"]):
        return data
    keep = filter_by_expr(data, design=design, min_count=options.min_count)
    if keep.sum() < 2:
        return data
    kept = [norm_lib_sizes(data.with_library(name).subset(genes=keep), options.norm) for name in LIBRARIES]
    fits = [ebayes(voom_lm_fit(each, design, block=options.block)) for each in kept]
    for name, contrast in contrasts.items():
        full, tags = (top_table(fit, contrast).sort_index() for fit in fits)
        decided = full.index[_is_lost(full, tags) | _is_lost(tags, full)]
        n_hits = ((full["adj_p_value"] < _FDR) | (tags["adj_p_value"] < _FDR)).sum()
        if len(decided) >= max(_FEWEST_GENES, _SHARE_OF_HITS * n_hits):
            raise InputError(
                f"Say what kind of libraries these are: {len(decided):,} of the {n_hits:,} hits of {name!r} "
                f"({listing(decided, 3)}) depend on whether counts are corrected for changes in gene length. "
                'If reads cover whole transcripts (TruSeq, NEBNext, Smart-seq), pass library="full-length" '
                "(--library full-length). If they tag one end (QuantSeq, BRB-seq, 10x), pass "
                'library="three-prime" (--library three-prime).'
            )
    return data


def _is_lost(table: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Hits for which the other analysis has no evidence. Slipping just past the cut-off does not count."""
    is_gone = other["p_value"] > 2 * _FDR
    if "log_fc" in table:
        is_gone |= table["log_fc"] * other["log_fc"] < 0
    return (table["adj_p_value"] < _FDR) & is_gone
