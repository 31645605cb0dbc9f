"""What `analyze` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from voomkit.analysis.options import Options
from voomkit.errors import listing
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.gene_sets.membership import Membership
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.stricter.variance import Variance


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """A finished analysis. `raw` is the input and `data` is filtered and normalised: `Counts`, or `LogExpression`.

    `tables`, `variances` and `gene_sets` go by the contrasts' names. `filter_groups` are the sample columns
    that set the filter's group size; there are none when the design set it.
    """

    raw: Any
    data: Any
    design: Design
    contrasts: dict[str, Contrast]
    options: Options
    filter_groups: tuple[str, ...]
    fit: ModeratedFit
    tables: dict[str, pd.DataFrame]
    variances: dict[str, Variance]
    gene_sets: dict[str, pd.DataFrame]
    set_members: Membership | None

    def __repr__(self) -> str:
        lines = [
            f"Analysis of {self.design.formula}: {len(self.data.genes):,} of {len(self.raw.genes):,} genes tested"
        ]
        if self.design.dropped:
            lines.append(
                f"  left out of the design, as other columns imply them: {listing(self.design.dropped)}"
            )
        for name, table in self.tables.items():
            hits = table[table["adj_p_value"] < 0.05]
            if self.contrasts[name].is_f:
                lines.append(f"  {name}: {len(hits):,} genes at FDR 0.05")
            else:
                up = (hits["log_fc"] > 0).sum()
                lines.append(f"  {name}: {up:,} up, {len(hits) - up:,} down at FDR 0.05")
            if self.variances[name].used == "contrast":
                lines.append(f"    by the stricter test, because {self.variances[name].reason}")
        return "\n".join(lines)
