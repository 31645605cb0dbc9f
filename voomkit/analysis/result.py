"""What `analyze` returns."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design
from voomkit.method.design.words import Translation
from voomkit.method.gene_sets.membership import Membership
from voomkit.method.steps.ebayes import ModeratedFit
from voomkit.method.steps.influence import rests_on
from voomkit.method.steps.recentring import Recentring
from voomkit.method.steps.tables import contrast_tables, group_means, shrink_fold_changes
from voomkit.method.stricter.variance import Variance, choose_variance
from voomkit.options import Options

RESTS_ON_FDR = 0.25  # genes that no sensible threshold would call hits are not examined


@dataclass(frozen=True, repr=False, eq=False)
class ContrastResult:
    """The test of one contrast. `plain` is limma's table, before any stricter test or fold change threshold."""

    contrast: Contrast
    plain: pd.DataFrame
    variance: Variance
    table: pd.DataFrame

    @classmethod
    def of(cls, fit: ModeratedFit, contrast: Contrast, options: Options) -> Self:
        variance = choose_variance(fit, contrast, options.variance)
        contrast = variance.contrast  # in the fitted design, which hidden factors may have joined
        plain, table = contrast_tables(fit, variance, options.lfc)
        if contrast.is_f:
            table = table.join(group_means(fit, [contrast]), lsuffix="_annotation")
        hits = table.index[table["adj_p_value"] < RESTS_ON_FDR]
        table["rests_on"] = rests_on(fit, contrast, hits).reindex(table.index, fill_value="")
        if not contrast.is_f:
            # TREAT's statistics do not give the standard error.
            shrunk = shrink_fold_changes(contrast_tables(fit, variance)[1] if options.lfc else table)
            table = table.assign(shrunk_log_fc=shrunk["shrunk_log_fc"], lfsr=shrunk["lfsr"])
        return cls(contrast, plain, variance, table)


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """A finished analysis. `raw` is the input, and `data` is what is left after filtering, normalised.

    The keys of `results` and `gene_sets` are the contrasts' names. The smallest group in the sample columns
    `filter_groups` is the number of samples in which a gene had to be expressed; if there are none, the design
    gave that number. `words` has the formula and contrasts for a comparison that was given in words.
    """

    raw: Any  # Counts or LogExpression, as is `data`
    data: Any
    options: Options
    words: Translation | None
    filter_groups: tuple[str, ...]
    recentring: Recentring
    fit: ModeratedFit
    results: dict[str, ContrastResult]
    gene_sets: dict[str, pd.DataFrame]
    set_members: Membership | None
    notes: tuple[str, ...] = ()  # on anything that was given but not used

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def contrasts(self) -> dict[str, Contrast]:
        return {name: each.contrast for name, each in self.results.items()}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: each.table for name, each in self.results.items()}

    @property
    def variances(self) -> dict[str, Variance]:
        return {name: each.variance for name, each in self.results.items()}

    def __repr__(self) -> str:
        tested = f"{len(self.data.genes):,} of {len(self.raw.genes):,} genes tested"
        lines = [f"Analysis of {self.design.formula}: {tested}"]
        fdr, dropped = self.options.fdr, self.design.dropped
        if dropped and not self.words:
            lines.append(f"  left out of the design, as other columns imply them: {listing(dropped)}")
        if self.recentring.sentence:
            lines.append(f"  {self.recentring.sentence}")
        lines += [f"  Note: {note}" for note in self.notes]
        for name, each in self.results.items():
            hits = each.table[each.table["adj_p_value"] < fdr]
            if each.contrast.is_f:
                lines.append(f"  {name}: {len(hits):,} genes at FDR {fdr:g}")
            else:
                up = (hits["log_fc"] > 0).sum()
                lines.append(f"  {name}: {up:,} up, {len(hits) - up:,} down at FDR {fdr:g}")
            if each.variance.used == "contrast":
                lines.append(f"    by the stricter test, because {each.variance.reason}")
        return "\n".join(lines)


def require_analysis(result: object) -> None:
    if not isinstance(result, Analysis):
        raise InputError(f"Give the result of analyze first, not a {type(result).__name__}.")
