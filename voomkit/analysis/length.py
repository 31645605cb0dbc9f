"""When the kind of library is not stated, the hits must not depend on whether counts are corrected for length."""

from collections.abc import Mapping

import pandas as pd

from voomkit.analysis.result import ContrastResult
from voomkit.errors import InputError, listing, option
from voomkit.inputs.counts import Counts, Expression

_FDR = 0.05
_FEWEST_GENES, _FRACTION_OF_HITS = 3, 0.025  # half of the false discoveries that the FDR allows


def depends_on_library(data: Expression) -> bool:
    if not isinstance(data, Counts) or data.library is not None or not data.by_library:
        return False
    return not data.counts.equals(data.by_library["three-prime"])


def require_same_hits(
    corrected: Mapping[str, ContrastResult], uncorrected: Mapping[str, ContrastResult]
) -> None:
    for name in corrected:
        full, tags = corrected[name].table.align(uncorrected[name].table, "inner", axis=0)
        decided = full.index[_is_lost(full, tags) | _is_lost(tags, full)].sort_values()
        n_hits = ((full["adj_p_value"] < _FDR) | (tags["adj_p_value"] < _FDR)).sum()
        if len(decided) >= max(_FEWEST_GENES, _FRACTION_OF_HITS * n_hits):
            raise InputError(
                f"Say what kind of libraries these are: {len(decided):,} of the {n_hits:,} hits of {name!r} "
                f"({listing(decided, 3)}) depend on whether counts are corrected for changes in gene length. If "
                f"reads cover whole transcripts (TruSeq, NEBNext, Smart-seq), add {option('library', 'full-length')}."
                f" If they tag one end (QuantSeq, BRB-seq, 10x), add {option('library', 'three-prime')}."
            )


def _is_lost(table: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Hits for which the other analysis has no evidence. Slipping just past the cut-off does not count."""
    is_gone = other["p_value"] > 2 * _FDR
    if "log_fc" in table:
        is_gone |= table["log_fc"] * other["log_fc"] < 0
    return (table["adj_p_value"] < _FDR) & is_gone
