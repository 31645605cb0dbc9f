"""Variation that no sample column records, and that costs hits."""

import numpy as np
import pandas as pd

from voomkit.analysis.findings.finding import Finding
from voomkit.analysis.result import Analysis
from voomkit.method.design.design import Design
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.hidden import DF_FOR_EACH, FEWEST_GENES, factors_in, spread_of_genes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table, treat

MANY_HITS = 100
GAIN = 1.4
_MOST_GENES = 4000


def costly_factors(result: Analysis, fdr: float) -> list[Finding]:
    """Judged by limma-trend on a spread of the genes, which is quick."""
    design = result.design
    if design.hidden or result.fit.block is not None or design.df_residual < DF_FOR_EACH:
        return []
    values = spread_of_genes(result.fit, design, np.clip(10**6 // len(design.matrix), 1000, _MOST_GENES))
    if len(values) < FEWEST_GENES or not (factors := factors_in(values.to_numpy(), design)).size:
        return []
    scale = len(result.fit.values) / len(values)
    before, after = (
        _hits(result, values, each, fdr) * scale for each in (design, design.with_hidden(factors))
    )
    gains = (after - before)[(after >= GAIN * before) & (after - before >= MANY_HITS)]
    if gains.empty:
        return []
    name, k = gains.idxmax(), factors.shape[1]
    return [
        Finding(
            "hidden factor",
            "Variation that the design omits is costing many hits",
            f"Many genes vary together in {'a way' if k == 1 else f'{k} ways'} that the design does not explain, as "
            f"they do between batches. That counts as noise. Allowing for it would give {name} roughly "
            f"{float(f'{gains[name]:.1g}'):,.0f} more hits.",
            "Look in the lab records for a batch, date or RNA quality to add to the design. If there is none, rerun "
            'with hidden_factors="auto", and report that you did.',
            is_warning=False,
        )
    ]


def _hits(result: Analysis, values: pd.DataFrame, design: Design, fdr: float) -> pd.Series:
    fit, lfc = ebayes(lm_fit(values, design), trend=True), result.options.lfc
    tables = {
        name: treat(fit, contrast, lfc) if lfc and not contrast.is_f else top_table(fit, contrast)
        for name, contrast in result.contrasts.items()
    }
    return pd.Series({name: (table["adj_p_value"] < fdr).sum() for name, table in tables.items()})
