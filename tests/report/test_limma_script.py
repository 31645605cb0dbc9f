import subprocess

import numpy as np
import pandas as pd
import pytest
from report_helpers import read_table, require_edger, run_of, write_experiment
from scipy.special import ndtri

from voomkit.report.files.limma_script import write_limma_script
from voomkit.report.run import analyse

CONTRASTS = ["group[b] - group[a]", "group[b] - (group[a] + group[c]) / 2", "group"]


def in_limma(run, folder, script="the script/analysis.R"):
    require_edger()
    write_limma_script(run, folder / "the script")
    done = subprocess.run(["Rscript", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {path.stem: read_table(path) for path in (folder / "the script/results").iterdir()}


def allowed(run, table):
    """How far t may differ: a share of itself, and a number of standard errors.

    They follow from how well each step agrees with limma, as the script's header lists.
    """
    options, fit = run.result.options, run.result.fit
    share, shift = 1e-8, 1e-8
    if options.robust:
        share += 1e-5
    if (
        options.weight_method == "reml"
    ):  # weights off by e move an SE by e / 2, and an estimate by e |r| <= e d^.5
        share += 1e-3
        shift += 1e-3 * fit.design.df_residual**0.5
    if (
        options.block
    ):  # an error e in rho changes the variances within and between blocks of three by these shares
        error = 0.01 * (1 / (1 - fit.correlation) + 2 / (1 + 2 * fit.correlation))
        share, shift = share + error / 2, shift + error / 2
    if (
        options.normalize == "cyclicloess"
    ):  # each value is off by up to 0.01, and a difference of means by twice that
        sd = fit.s2_post[table.index] ** 0.5
        share, shift = share + 0.01 / sd, shift + 0.02 / (sd * 0.5**0.5)
    return share, shift


def compare(run, results):
    for comparison in run.comparisons:
        ours, theirs = comparison.table, results[comparison.file].apply(pd.to_numeric, errors="coerce")
        assert sorted(theirs.index) == sorted(ours.index)
        theirs, (share, shift) = theirs.loc[ours.index], allowed(run, ours)
        k = comparison.contrast.matrix.shape[1]
        t, other = (
            ((k * ours["f"]) ** 0.5, (k * theirs["F"]) ** 0.5) if "f" in ours else (ours["t"], theirs["t"])
        )
        assert t.isna().equals(other.isna())
        errors, statistics, size = (
            [ndtri(ours["p_value"] / 2) - ndtri(theirs["P.Value"] / 2)],
            [t - other],
            t.abs(),
        )
        if "log_fc" in ours:
            se = (ours["ci_high"] - ours["log_fc"]) / 2  # about one standard error
            size = np.maximum(size, ours["log_fc"].abs() / se) + 2
            errors.append((ours["log_fc"] - theirs["logFC"]) / se)
            statistics.append((ours["ci_low"] - theirs["CI.L"]) / se)
            if np.max(share) < 1e-7:  # the two mixtures are fitted by different searches, to about 1e-4
                np.testing.assert_allclose(ours["shrunk_log_fc"], theirs["ShrunkLogFC"], atol=1e-3)
                np.testing.assert_allclose(ours["lfsr"], theirs["lfsr"], atol=1e-3)
        # Where a gene's two tests are level, a small difference exchanges them: p stays, but t and the interval jump.
        if run.result.variances[comparison.name].used == "pooled" or np.max(share) < 1e-7:
            errors += statistics
        for error in errors:
            assert (error.abs() / (share * size + shift * k**0.5)).max() <= 1
        if run.result.gene_sets and run.has_counts:
            compare_sets(run.result.gene_sets[comparison.name], results[f"{comparison.file}.sets"])


def compare_sets(ours, theirs):
    if "n_hits" in ours:
        np.testing.assert_allclose(ours["p_value"], theirs["PValue"][ours.index], rtol=1e-8)
        return
    theirs = theirs.loc[ours.index]
    # In log10 p. The coding of the design moves an estimated correlation's by a few hundredths, in limma too.
    columns = [
        ("ranking_p_value", "RankingPValue", 0),
        ("p_value", "PValue", 0.05),
        ("fry_p_value", "FryPValue", 1e-3),
    ]
    for own, name, shift in columns:
        np.testing.assert_allclose(np.log10(ours[own]), np.log10(theirs[name]), rtol=1e-3, atol=shift)


@pytest.mark.parametrize(
    "options",
    [
        {"design": "~ subject + group", "gene_sets": "sets.gmt", "variance": "pooled"},
        {"design": "~ subject + group", "recompute_lib_sizes": True},
        {
            "design": "~ age + group",
            "contrasts": "age",
            "norm": "RLE",
            "normalize": "quantile",
            "hidden_factors": 1,
        },
        {"lfc": 0.5, "robust": True, "norm": "upperquartile", "min_count": 30},
        {"sample_weights": "genebygene", "var_group": "subject", "norm": "none", "variance": "contrast"},
        {"sample_weights": True, "var_group": "~ age", "prior_n": 20},
        {"sample_weights": True, "block": "subject"},
        {"method": "trend", "filter": False, "gene_sets": "sets.gmt"},
        {"method": "trend", "block": "subject", "normalize": "cyclicloess", "variance": "pooled"},
        {"exclude": ["s2", "s5"], "lfc": 0.3, "variance": "contrast"},
        {"counts": "logs.tsv", "values": "log2", "variance": "contrast", "gene_sets": "sets.gmt"},
    ],
)
def test_limma_gives_the_same_tables(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    given = write_experiment(tmp_path, n_genes=600)
    logs = np.log2(read_table("counts.tsv").drop(columns="symbol") + 1)
    logs.iloc[0, [1, 4, 7, 10]] = np.nan  # all of group b
    logs.mask(np.random.default_rng(0).random(logs.shape) < 0.03).to_csv("logs.tsv", sep="\t")
    run = run_of(given | {"contrasts": CONTRASTS} | options)
    compare(run, in_limma(run, tmp_path))


@pytest.mark.parametrize("options", [{}, {"hidden_factors": 1}, {"control_genes": ["g25*", "G300X"]}])
def test_limma_repeats_the_normalisation_when_many_genes_fall(tmp_path, options):
    given = write_experiment(tmp_path, n_genes=600)
    counts = read_table(given["counts"])
    counts.iloc[400:580, 2::3] //= 3
    counts.to_csv(given["counts"], sep="\t")
    run = run_of(given | {"contrasts": CONTRASTS} | options)
    assert run.result.recentring.shift > 0.1 or len(run.result.recentring.controls) == 12
    compare(run, in_limma(run, tmp_path))


@pytest.mark.parametrize(
    "options",
    [
        {"filter": False},
        {"robust": True, "lfc": 0.2},
        {"sample_weights": True},
        {"sample_weights": "genebygene"},
        {"block": "subject"},
        {"design": "~ subject + group"},
        {"design": "~ subject + group", "variance": "contrast", "filter": False},
    ],
)
def test_limma_gives_the_same_tables_when_many_values_are_missing(tmp_path, options):
    given = write_experiment(tmp_path, n_genes=600)
    logs = np.log2(read_table(given["counts"]).drop(columns="symbol") + 1)
    rng = np.random.default_rng(0)
    missing = rng.choice([0, 0.1, 0.4, 0.8, 1], (600, 1), p=[0.6, 0.2, 0.1, 0.08, 0.02])  # of each gene
    logs += rng.normal(0, 0.01, logs.shape)  # tied values give F = 0, whose square root magnifies rounding
    logs = logs.mask(rng.random(logs.shape) < missing)
    logs.to_csv(given["counts"], sep="\t")
    run = run_of(given | {"contrasts": CONTRASTS, "values": "log2"} | options)
    compare(run, in_limma(run, tmp_path))


def test_a_later_limma_is_asked_for_the_published_methods(tmp_path):
    """It cannot be installed beside 3.54, so stand-ins with its new arguments refuse their new defaults."""
    later = """
    suppressPackageStartupMessages(library(edgeR))
    with_span <- function(f) { force(f); function(..., adaptive.span = TRUE) { stopifnot(!adaptive.span); f(...) } }
    with_prior <- function(f) { force(f); function(..., legacy = NULL) { stopifnot(isTRUE(legacy)); f(...) } }
    voom <- with_span(voom); voomLmFit <- with_span(voomLmFit); eBayes <- with_prior(eBayes); treat <- with_prior(treat)
    assignInNamespace("normalizeCyclicLoess", with_span(normalizeCyclicLoess), "limma")
    setwd("the script"); source("analysis.R")
    """
    (tmp_path / "later.R").write_text(later, encoding="utf-8")
    for options in ({"lfc": 0.5, "normalize": "cyclicloess"}, {"sample_weights": "genebygene", "span": 0.6}):
        run = run_of(write_experiment(tmp_path) | {"contrasts": CONTRASTS} | options)
        compare(run, in_limma(run, tmp_path, "later.R"))


def test_airway_has_structural_zeros_and_the_script_says_so(tmp_path):
    run = run_of({"dataset": "airway"})
    (comparison,) = run.comparisons
    theirs = in_limma(run, tmp_path)[comparison.file].loc[comparison.table.index]
    assert (np.abs(theirs["t"] / comparison.table["t"] - 1) < 0.02).mean() > 0.99  # as the header promises
    assert "8 genes have structural zeros" in (tmp_path / "the script/analysis.R").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [{}, {"method": "trend", "lfc": 0.2}])
def test_limma_leaves_out_the_same_noisy_group(tmp_path, options):
    given = write_experiment(tmp_path, n_genes=600)
    counts = read_table(given["counts"])
    noisy = counts.select_dtypes("number").columns[2::3]  # group c
    counts[noisy] = (counts[noisy] * np.random.default_rng(0).lognormal(0, 0.8, (600, 4))).astype(int)
    counts.to_csv(given["counts"], sep="\t")
    contrasts = {"t": CONTRASTS[0], "f": CONTRASTS[:1]}
    run = run_of(given | {"design": "~ group", "contrasts": contrasts} | options)
    assert all(variance.own.left_out.sum() == 4 for variance in run.result.variances.values())
    compare(run, in_limma(run, tmp_path))


def test_factors_that_came_with_the_counts(tmp_path):
    run = run_of(write_experiment(tmp_path) | {"contrasts": CONTRASTS[:1], "norm": "none"})
    raw = run.result.raw
    factors = pd.Series(np.geomspace(0.5, 2, len(raw.samples)), raw.samples.index)
    run = analyse(run.settings, raw.replace(norm_factors=factors))
    np.testing.assert_allclose(run.result.data.norm_factors, factors)
    compare(run, in_limma(run, tmp_path))
