"""From counts to tables: check, filter, normalise, fit, moderate and test."""

from copy import copy
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from voomkit.analysis.guards import (
    depends_on_library,
    factor_notes,
    require_enough_genes,
    require_same_hits,
    require_separate_libraries,
    subject_notes,
)
from voomkit.analysis.pathways import set_tables
from voomkit.analysis.result import Analysis, ContrastResult
from voomkit.errors import InputError, option
from voomkit.inputs.counts import Counts, Expression, LogExpression, require_counts
from voomkit.method.design.conditions import select
from voomkit.method.design.design import Design, design_for
from voomkit.method.design.variables import group_codes
from voomkit.method.design.words import translate
from voomkit.method.gene_sets.membership import match_sets
from voomkit.method.steps.blocks import duplicate_correlation
from voomkit.method.steps.ebayes import ModeratedFit, ebayes
from voomkit.method.steps.filtering import filter_by_expr, filter_by_level
from voomkit.method.steps.hidden import hidden_factors
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.normalisation import (
    control_genes,
    divided,
    norm_lib_sizes,
    normalize_between_samples,
    sample_factors,
)
from voomkit.method.steps.observations import Observations, observations
from voomkit.method.steps.recentring import Recentring, recentre
from voomkit.method.steps.sample_weights import sample_weights
from voomkit.method.steps.tables import contrast_tables
from voomkit.method.steps.voom import voom_lm_fit
from voomkit.method.stricter.variance import choose_variance
from voomkit.options import Options

Formula: TypeAlias = str | Design | pd.DataFrame


def analyze(
    data: Expression, formula: Formula | None = None, contrasts: Any = None, **options: Any
) -> Analysis:
    """Filter and normalise the counts, fit a linear model to each gene with voom, and test each comparison.

    Say what to compare either in words, or by a formula and contrasts.

    data: the counts, unfiltered; or the result of `read_log_expression`.
    compare: a comparison in words, such as "treated vs control", or a list of them.
    adjust, subject: with `compare`, the sample columns to allow for, and the one that names each subject.
    formula: sample columns to model, such as "~ batch + group"; or a labelled design matrix.
    contrasts: a list, or a mapping from a name to a contrast; a list in place of one contrast is an F-test.
    subset: the samples to analyse, such as "tissue=liver"; see `select`.
    options: see `Options`.

    >>> vk.analyze(vk.datasets.airway(), compare="trt vs untrt", subject="cell")
    Analysis of ~ cell + dex: 15,926 of 63,677 genes tested
      trt vs untrt: 2,582 up, 2,431 down at FDR 0.05
    """
    steps = Steps(data, formula, contrasts, **options)
    kept = steps.normalise(steps.filter())
    return steps.test(kept, steps.moderate(steps.fit(kept)))


class Steps:
    """`analyze`, one step at a time, so that each can be looked at. It takes the same arguments, and checks them."""

    def __init__(
        self,
        data: Expression,
        formula: Formula | None = None,
        contrasts: Any = None,
        *,
        compare: Any = None,
        adjust: Any = None,
        subject: str | None = None,
        subset: Any = None,
        **keywords: Any,
    ) -> None:
        data, options = _prepared(data, Options.of_keywords(keywords))
        self.raw: Any = select(data, subset or ())
        self.words = None
        self.notes: list[str] = []
        if compare:
            if formula is not None or contrasts is not None or (subject and options.block):
                raise InputError(
                    "Say what to compare either in words (compare, adjust and subject) or by a design, contrasts "
                    "and a block, not both ways."
                )
            self.words = translate(self.raw.samples, compare, adjust or (), subject)
            if self.words.subject:
                self.notes = subject_notes(self.raw, self.words.subject)
            formula, contrasts = self.words.formula, self.words.contrasts
            options = replace(options, block=self.words.block or options.block)
        elif adjust or subject:
            raise InputError("adjust and subject go with compare; with a formula, add their columns to it.")
        elif formula is None or contrasts is None:
            example = option("compare", "treated vs control")
            raise InputError(f"Say what to compare, as in {example}, or give both a formula and contrasts.")
        self.options = options
        self.recentring = Recentring("off")
        self.design = design_for(self.raw, formula)
        _require_sound(self.design)
        self.contrasts = self.design.contrasts(contrasts)
        if options.lfc and all(contrast.is_f for contrast in self.contrasts.values()):
            raise InputError("A fold change threshold needs one comparison, but every contrast is an F-test.")
        named = {name for contrast in self.contrasts.values() for name in contrast.factors}
        self.filter_groups = tuple(name for name in self.design.factors if name in named)
        if isinstance(self.raw, Counts) and not options.separate_libraries:
            require_separate_libraries(self.raw, self.design, self.contrasts.values(), options.block)

    def filter(self) -> Any:
        """The genes with enough reads, by `filter_by_expr`; of other values, those that are expressed."""
        data, options = self.raw, self.options
        if not options.filter:
            return data
        groups = group_codes(self.filter_groups, self.design.samples)
        by: dict[str, Any] = {"group": groups} if self.filter_groups else {"design": self.design}
        if isinstance(data, Counts):
            keep = filter_by_expr(data, min_count=options.min_count, **by)
            needed = f"about {options.min_count:g} reads"
            remedy = f"check that these are raw counts, or try {option('min_count', 1)}"
        else:
            keep = filter_by_level(data, **by)
            needed = "expression"
            remedy = "check that the option values names the table's unit"
        if keep.sum() < 2:
            raise InputError(
                f"{'Only one' if keep.any() else 'No'} gene is left after filtering, which asks for {needed} "
                f"in as many samples as the smallest group has; {remedy}."
            )
        return data.subset(genes=keep)

    def normalise(self, data: Any) -> Any:
        """The data corrected for depth and composition. `recentring` then says if the usual factors were changed."""
        options = self.options
        if isinstance(data, Counts) and options.norm != "none":  # any factors are estimated afresh
            data = norm_lib_sizes(data, "none")
        if options.recompute_lib_sizes:
            data = data.replace(lib_size=data.counts.sum().rename("lib_size"))
        if options.control_genes is not None:
            controls = control_genes(options.control_genes, data, self.raw.genes)
            self.recentring = Recentring("control genes", controls=tuple(controls))
            return divided(data, sample_factors(data.subset(genes=controls), options.norm))
        if options.values != "log2":  # logs come normalised
            if options.norm != "none":
                require_enough_genes(data)
            data = divided(data, sample_factors(data, options.norm))
        if options.recentre and options.norm != "none" and not options.normalize:
            data, self.recentring = recentre(data, self.design, self.contrasts)
        return data

    def fit(self, data: Any) -> Fit:
        """Each gene's linear model, by `voom_lm_fit`, or by `lm_fit` for the method "trend"."""
        design, options = self.design, self.options
        if options.hidden_factors:
            design = hidden_factors(data, design, options.hidden_factors, options.block)
        if options.method == "trend":
            return _fit_trend(data, design, options)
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

    def moderate(self, fit: Fit) -> ModeratedFit:
        """The fit with its variances shrunk, by `ebayes`."""
        return ebayes(fit, trend=self.options.method == "trend", robust=self.options.robust)

    def test(self, data: Any, fit: ModeratedFit) -> Analysis:
        """A table for each contrast, and the tests of any gene sets."""
        options = self.options
        results = {name: ContrastResult.of(fit, each, options) for name, each in self.contrasts.items()}
        if depends_on_library(self.raw):
            tables = {name: each.table for name, each in results.items()}
            require_same_hits(tables, self._three_prime_tables())
        members = None
        if options.gene_sets is not None:
            members = match_sets(options.gene_sets, data.genes, options.min_set_size, options.max_set_size)
        return Analysis(
            raw=self.raw,
            data=data,
            options=options,
            words=self.words,
            filter_groups=self.filter_groups,
            recentring=self.recentring,
            fit=fit,
            results=results,
            gene_sets=set_tables(fit, members, results, options.fdr),
            set_members=members,
            notes=(*self.notes, *factor_notes(self.raw, data)),
        )

    def _three_prime_tables(self) -> dict[str, pd.DataFrame]:
        """The same tests of counts that are not corrected for gene length."""
        variance, lfc = self.options.variance, self.options.lfc
        other = copy(self)
        other.raw = self.raw.with_library("three-prime")
        fit = other.moderate(other.fit(other.normalise(other.filter())))
        return {
            name: contrast_tables(fit, choose_variance(fit, contrast, variance), lfc)[1]
            for name, contrast in self.contrasts.items()
        }


def _prepared(data: Any, options: Options) -> tuple[Any, Options]:
    """Counts for the stated kind of library, or other values on the log scale."""
    if isinstance(data, LogExpression):
        kind = "tpm" if data.took_log or options.values == "tpm" else "log2"
        return data.logged(kind), replace(options, method="trend", values=kind)
    if options.values != "counts":
        raise InputError(f"With values={options.values!r}, read the table with read_log_expression.")
    require_counts(data)
    return data if options.library is None else data.with_library(options.library), options


def _require_sound(design: Design) -> None:
    design.require_replicates()
    if not design.span.holds(np.ones((len(design.matrix), 1))).all():
        remedy = "add a column of ones" if design.is_matrix else "remove the '0 +' or '- 1'"
        raise InputError(
            f"The design {design.formula!r} leaves out each gene's baseline, so every expressed gene would look "
            f"changed; {remedy}."
        )


def _fit_trend(data: Expression, design: Design, options: Options) -> Fit:
    values = normalize_between_samples(data.log2().copy(), options.normalize)
    seen = Observations(values, design, data.genes)
    weights = correlation = None
    if options.weight_method:
        weights = sample_weights(seen, None, options.weight_method, options.prior_n, options.var_group)
    if options.block is not None:
        correlation = duplicate_correlation(observations(seen, weights=weights), options.block)
    return lm_fit(seen, None, weights, options.block, correlation)
