"""From counts to tables: filter, normalise, fit, moderate and test."""

from dataclasses import fields, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.analysis.guards import require_separate_libraries
from voomkit.analysis.length import settle_library
from voomkit.analysis.pathways import pathway_tables
from voomkit.analysis.result import Analysis, ContrastResult
from voomkit.errors import InputError, require_choice
from voomkit.inputs.counts import Counts, require_counts
from voomkit.inputs.log_expression import LogExpression
from voomkit.method.design.contrasts import Contrast
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import group_codes
from voomkit.method.gene_sets.membership import match_sets
from voomkit.method.steps.blocks import duplicate_correlation
from voomkit.method.steps.ebayes import ModeratedFit, ebayes
from voomkit.method.steps.expression import cpm
from voomkit.method.steps.filtering import filter_by_expr, filter_by_level
from voomkit.method.steps.hidden import hidden_factors
from voomkit.method.steps.influence import rests_on
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.norm_factors import norm_lib_sizes, rescale_abundances
from voomkit.method.steps.normalize import normalize_between_samples
from voomkit.method.steps.observations import Observations, observations
from voomkit.method.steps.recentring import Recentring
from voomkit.method.steps.sample_weights import sample_weights
from voomkit.method.steps.tables import contrast_tables, group_means
from voomkit.method.steps.voom_fit import voom_lm_fit
from voomkit.method.stricter.variance import choose_variance
from voomkit.options import Options

Data: TypeAlias = Counts | LogExpression
Formula: TypeAlias = str | Design | pd.DataFrame

RESTS_ON_FDR = 0.25  # genes that no sensible threshold would call hits are not examined


def analyze(data: Data, formula: Formula, contrasts: Any, **options: Any) -> Analysis:
    """Filter, TMM, `voom_lm_fit`, `ebayes` and an exact test of each contrast.

    data: the counts, unfiltered; or the result of `read_log_expression`.
    formula: sample columns to model, such as "~ batch + group"; or a labelled design matrix.
    contrasts: a list, or a mapping from a name to a contrast; a list in place of one contrast is an F-test.
    options: see `Options`.

    >>> vk.analyze(vk.datasets.airway(), "~ cell + dex", {"dex": "dex[trt] - dex[untrt]"})
    Analysis of ~ cell + dex: 15,926 of 63,677 genes tested
      dex: 2,582 up, 2,431 down at FDR 0.05
    """
    steps = Steps(data, formula, contrasts, **options)
    kept = steps.normalise(steps.filter())
    return steps.test(kept, steps.moderate(steps.fit(kept)))


class Steps:
    """`analyze`, one step at a time, so that each can be looked at. It takes the same arguments."""

    def __init__(self, data: Data, formula: Formula, contrasts: Any, **options: Any) -> None:
        for name in options:
            require_choice("option", name, (field.name for field in fields(Options)))
        self.options = Options(**options)
        if isinstance(data, LogExpression) or self.options.values != "counts":
            data, self.options = _as_logs(data, self.options)
        else:
            require_counts(data)
        self.raw: Any = data
        self.design = design_for(self.raw, formula)
        _require_sound(self.design)
        self.contrasts = self.design.contrasts(contrasts)
        if self.options.lfc and all(contrast.is_f for contrast in self.contrasts.values()):
            raise InputError(
                "A fold change threshold needs one comparison, but every contrast here is an F-test."
            )
        named = {name for contrast in self.contrasts.values() for name in contrast.factors}
        self.filter_groups = tuple(name for name in self.design.factors if name in named)
        if isinstance(data, Counts):
            self.raw = settle_library(data, self.design, self.contrasts, self.options)
            if not self.options.separate_libraries:
                require_separate_libraries(self.raw, self.design, self.contrasts.values(), self.options.block)

    def filter(self) -> Any:
        """The genes with enough reads, by `filter_by_expr`; of other values, those that are expressed."""
        data, options = self.raw, self.options
        if not options.filter:
            return data
        groups = group_codes(self.filter_groups, self.design.samples)
        by: dict[str, Any] = {"group": groups} if self.filter_groups else {"design": self.design}
        if isinstance(data, Counts):
            keep = filter_by_expr(data, min_count=options.min_count, **by)
            wanted = f"about {options.min_count:g} reads", "these are raw counts, or lower min_count"
        else:
            keep = filter_by_level(data, **by)
            wanted = "expression", "values names the table's unit"
        if keep.sum() < 2:
            raise InputError(
                f"{'Only one' if keep.any() else 'No'} gene is left after filtering, which asks for {wanted[0]} "
                f"in a group's worth of samples; check that {wanted[1]}."
            )
        return data.subset(genes=keep)

    def normalise(self, data: Any) -> Any:
        """Counts with their normalisation factors, by `norm_lib_sizes`. TPM are rescaled alike; logs are not."""
        if not isinstance(data, Counts):
            return rescale_abundances(data, self.options.norm) if data.took_log else data
        if self.options.recompute_lib_sizes:
            data = data.replace(lib_size=data.counts.sum().rename("lib_size"))
        return norm_lib_sizes(data, self.options.norm)

    def fit(self, data: Any) -> Fit:
        """Each gene's linear model, by `voom_lm_fit`, or by `lm_fit` for the method "trend"."""
        design, options = self.design, self.options
        if options.hidden_factors:
            design = hidden_factors(data, design, options.hidden_factors, options.block)
        return (_fit_voom if options.method == "voom" else _fit_trend)(data, design, options)

    def moderate(self, fit: Fit) -> ModeratedFit:
        """The fit with its variances shrunk, by `ebayes`."""
        return ebayes(fit, trend=self.options.method == "trend", robust=self.options.robust)

    def test(self, data: Any, fit: ModeratedFit) -> Analysis:
        """A table for each contrast, by `top_table` or `treat`, and the tests of any gene sets."""
        options = self.options
        results = {name: self._tested(fit, fit.design.contrast(c)) for name, c in self.contrasts.items()}
        members = None if options.gene_sets is None else match_sets(options.gene_sets, data.genes)
        result = Analysis(
            self.raw, data, options, None, self.filter_groups, Recentring("off"), fit, results, {}, members
        )
        return replace(
            result, gene_sets=pathway_tables(fit, members, result.contrasts, result.tables, options.variance)
        )

    def _tested(self, fit: ModeratedFit, contrast: Contrast) -> ContrastResult:
        variance = choose_variance(fit, contrast, self.options.variance)
        plain, table = contrast_tables(fit, variance, self.options.lfc)
        if contrast.is_f:
            table = table.join(group_means(fit, [contrast]), lsuffix="_annotation")
        hits = table.index[table["adj_p_value"] < RESTS_ON_FDR]  # they come first
        table["rests_on"] = np.append(
            rests_on(fit, contrast, hits), np.full(len(table) - len(hits), "", object)
        )
        return ContrastResult(contrast, plain, variance, table)


def _as_logs(data: Any, options: Options) -> tuple[LogExpression, Options]:
    if not isinstance(data, LogExpression):
        raise InputError(
            f"With values={options.values!r}, give the result of read_log_expression(table, samples)."
        )
    kind = "tpm" if data.took_log else "log2" if options.values == "counts" else options.values
    return data.logged(kind), replace(options, method="trend", values=kind)


def _require_sound(design: Design) -> None:
    design.require_replicates()
    if not design.span.holds(np.ones((len(design.matrix), 1))).all():
        remedy = "add a column of ones" if design.is_matrix else "remove the '0 +' or '- 1'"
        raise InputError(
            f"The design {design.formula!r} leaves out each gene's baseline, so every expressed gene would look "
            f"changed; {remedy}."
        )


def _fit_voom(data: Counts, design: Design, options: Options) -> Fit:
    return voom_lm_fit(
        data,
        design,
        sample_weights=bool(options.weight_method),
        block=options.block,
        method=options.weight_method or "reml",
        prior_n=options.prior_n,
        var_group=options.var_group,
        span=options.span,
        normalize=options.normalize,
    )


def _fit_trend(data: Data, design: Design, options: Options) -> Fit:
    values = cpm(data, log=True) if isinstance(data, Counts) else data.values
    values = normalize_between_samples(values, options.normalize)
    seen = Observations(values, design, data.genes)
    weights = correlation = None
    if options.weight_method:
        weights = sample_weights(seen, None, options.weight_method, options.prior_n, options.var_group)
    if options.block is not None:
        correlation = duplicate_correlation(observations(seen, weights=weights), options.block)
    return lm_fit(seen, None, weights, options.block, correlation)
