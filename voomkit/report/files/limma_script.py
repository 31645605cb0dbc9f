"""An R script that repeats the analysis in limma, and the plain files that it reads.

Names from the user reach R only through those files, never through its code.
"""

from itertools import pairwise
from pathlib import Path

import pandas as pd

from voomkit import model_matrix
from voomkit.method.design.variables import group_codes
from voomkit.method.steps.sample_weights import default_prior_n, is_formula
from voomkit.method.stricter import variance as contrast_variance
from voomkit.report.files.tsv import write_matrix, write_tsv
from voomkit.report.run import Run
from voomkit.report.templates import render


def write_limma_script(run: Run, folder: Path) -> None:
    result, options = run.result, run.result.options
    stricter = {name: one for name, one in result.variances.items() if one.used == "contrast"}
    by_formula = is_formula(options.var_group)
    has_gaps = result.fit.observations.values.isna().any(axis=None)
    tables = {
        "samples": _samples(run, by_formula),
        "design": result.design.matrix.rename_axis("sample"),
        "contrasts": _contrasts(run),
    }
    if by_formula:
        variance_design = model_matrix(str(options.var_group), result.design.samples)
        tables["variance_design"] = variance_design.matrix.rename_axis("sample")
    if members := result.set_members:
        rows = list(map(str, (members.matrix.indices + 1).tolist()))
        listed = [" ".join(rows[start:end]) for start, end in pairwise(members.matrix.indptr.tolist())]
        tables["gene_sets"] = pd.DataFrame({"rows": listed}, members.names.rename("set"))
    if controls := result.recentring.controls:
        rows = result.data.genes.index.get_indexer(controls) + 1
        tables["control_genes"] = pd.DataFrame({"row": rows}, pd.Index(controls, name="gene_id"))
    for name, table in tables.items():
        write_tsv(table, folder / f"{name}.tsv")
    if run.has_counts:
        write_matrix(result.raw.counts, folder / "counts.tsv.gz")
    else:
        write_matrix(result.data.values, folder / "log_values.tsv.gz")
    script = render(
        "analysis.R.jinja",
        run=run,
        options=options,
        without_peak=[c.file for c in run.comparisons if c.name in result.recentring.without_peak],
        stricter_files=[c.file for c in run.comparisons if c.name in stricter],
        stricter=stricter,
        has_gaps=has_gaps,
        tests_sets=bool(result.gene_sets) and not has_gaps,
        strict=contrast_variance,
        by_formula=by_formula,
        span=result.fit.voom.trend.span if result.fit.voom else None,
        prior_n=options.prior_n or default_prior_n(options.weight_method, len(result.data.genes)),
        structural_zeros=run.genes_with_structural_zeros,
    )
    (folder / "analysis.R").write_text(script, encoding="utf-8")


def _samples(run: Run, by_formula: bool) -> pd.DataFrame:
    """The samples, with each grouping written as numbers, which R cannot misread."""
    result, options, sheet = run.result, run.result.options, run.result.design.samples
    samples = pd.DataFrame({"number": range(1, len(sheet) + 1)}, sheet.index.rename("sample"))
    if run.has_counts:
        samples["lib_size"] = result.raw.lib_size
        if (result.raw.norm_factors != 1).any():
            samples["norm_factors"] = result.raw.norm_factors
    if options.weight_method:
        samples["weight"] = result.fit.sample_weights
    groupings = {
        "group": result.filter_groups,
        "block": options.block,
        "var_group": None if by_formula else options.var_group,
    }
    return samples.assign(**{name: group_codes(by, sheet) + 1 for name, by in groupings.items() if by})


def _contrasts(run: Run) -> pd.DataFrame:
    """The weights of each contrast on the coefficients. An F-test has several columns, all with its name."""
    coefficients, parts = run.result.design.matrix.columns.rename("coefficient"), []
    for c in run.comparisons:
        weights = run.result.variances[c.name].contrasts
        parts.append(pd.DataFrame(weights, coefficients, [c.file] * weights.shape[1]))
    return pd.concat(parts, axis=1)
