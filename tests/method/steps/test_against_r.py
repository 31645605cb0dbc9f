"""Each stage against limma and edgeR, through the fixtures that tests/reference/core.R writes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import voomkit as vk

DRUG = "drug[yes] - drug[no]"


def r(name):
    return pd.read_csv(
        Path(__file__).parents[2] / "reference" / "core" / f"{name}.tsv.gz", sep="\t", index_col=0
    )


def assert_agrees(ours, theirs, rtol=1e-8, name=""):
    assert_allclose(ours, theirs, rtol=rtol, atol=1e-10, err_msg=name)


def assert_table(fit, table, expected, rtol=1e-8, b_rtol=1e-8):
    ours = table.assign(
        sigma=fit.sigma, df=fit.df_residual, df_prior=fit.df_prior, s2_prior=fit.s2_prior, s2_post=fit.s2_post
    ).loc[expected.index]
    for name in expected:
        scale = np.log if name.endswith("p_value") else np.asarray
        assert_agrees(scale(ours[name]), scale(expected[name]), b_rtol if name == "b" else rtol, name)


def normalised(counts):
    return vk.norm_lib_sizes(vk.Counts(counts, SAMPLES))


SAMPLES = r("samples")
RAW = vk.Counts(r("counts"), SAMPLES)
DATA = vk.norm_lib_sizes(RAW)
EXPRESSED = normalised(r("counts")[:298])
DESIGN = vk.model_matrix("~ type + drug", SAMPLES)


def test_filter():
    seven = vk.Counts(RAW.counts.iloc[:, :7], SAMPLES[:7])
    ours = {
        "group": vk.filter_by_expr(RAW, group="type"),
        "design": vk.filter_by_expr(RAW, design=vk.model_matrix("~ age + drug", SAMPLES)),
        "one_group": vk.filter_by_expr(RAW),
        "odd": vk.filter_by_expr(seven, group="type"),
        "normalised": vk.filter_by_expr(DATA, group=SAMPLES["type"][::-1], min_count=30),
    }
    pd.testing.assert_frame_equal(pd.DataFrame(ours), r("filter"), check_names=False)


@pytest.mark.parametrize("method", ["TMM", "upperquartile", "RLE"])
def test_norm_factors(method):
    assert_agrees(vk.norm_lib_sizes(RAW, method).norm_factors, r("factors")[method])


def test_tmm_where_most_upper_quartiles_are_zero():
    assert_agrees(normalised(r("sparse")).norm_factors, r("factors")["sparse"])


def test_expression_scales():
    assert_agrees(vk.cpm(DATA)[:40], r("cpm"))
    assert_agrees(vk.cpm(DATA, log=True)[:40], r("cpm_log"))
    assert_agrees(vk.log_cpm(DATA)[:40], r("log_cpm"))
    length = pd.Series(np.arange(501, 801), DATA.counts.index)
    assert_agrees(vk.rpkm(DATA, length[::-1], log=True)[:40], r("rpkm_log"))
    assert_agrees(vk.rpkm(DATA, length)[:40], r("cpm").div(length[:40] / 1000, axis=0))


def test_normalisation_of_log_values():
    assert_agrees(vk.voom(DATA, "~ drug", normalize="quantile").log_cpm[:40], r("quantile"))
    assert_allclose(
        vk.voom(DATA, "~ drug", normalize="cyclicloess").log_cpm[:40], r("cyclicloess"), atol=0.01
    )


@pytest.mark.parametrize("selection", ["pairwise", "common"])
def test_mds(selection):
    ours, theirs = vk.mds(DATA, top=50, pairwise=selection == "pairwise"), r(f"mds_{selection}")
    coordinates, expected = ours.coordinates.to_numpy()[:, :2], theirs[["x", "y"]].to_numpy()
    assert_agrees(coordinates * np.sign(coordinates[0] * expected[0]), expected)
    assert_agrees(ours.variance_explained, theirs["explained"][:10])


@pytest.mark.parametrize(("name", "span"), [("narrow", 0.02), ("tenth", 0.1), ("half", 0.5), ("all", 1)])
def test_lowess_with_ties_and_outliers(name, span):
    points = r("lowess")
    assert_agrees(vk.lowess(points["x"], points["y"], span)(points["x"]), points[name])


@pytest.mark.parametrize("method", ["BH", "BY", "holm", "bonferroni"])
def test_p_adjust(method):
    assert_agrees(vk.p_adjust(r("adjust")["p"], method), r("adjust")[method])


def test_pi0():
    assert_agrees(vk.pi0(r("adjust")["p"]), r("adjust")["pi0"].iloc[0])


@pytest.mark.parametrize(
    ("name", "formula", "contrast"),
    [
        ("paired", "~ subject + drug", DRUG),
        ("factorial", "~ geno * drug", DRUG),
        ("covariate", "~ drug + age", "age"),
        ("no_intercept", "~ 0 + type + drug", "type[A] - (type[B] + type[C]) / 2"),
        ("few_genes", "~ drug", DRUG),
    ],
)
def test_voom_to_table(name, formula, contrast):
    v = vk.voom(normalised(RAW.counts[10:18]) if name == "few_genes" else DATA, formula)
    assert_agrees(v.weights[:40], r(f"{name}_weights"))
    fit = vk.ebayes(vk.lm_fit(v))
    assert_table(fit, vk.top_table(fit, contrast), r(name))


@pytest.fixture(scope="module")
def fit():
    return vk.ebayes(vk.lm_fit(vk.voom(DATA, "~ 0 + type + drug")))


def test_coefficients_and_fitted_values(fit):
    assert_agrees(fit.coefficients.join(fit.fitted)[:40], r("coefficients"))


def test_limmas_approximate_t(fit):
    assert_table(fit, vk.top_table(fit, "type[A] - (type[B] + type[C]) / 2", exact=False), r("inexact_t"))


@pytest.mark.parametrize("contrast", ["type", ["type[B] - type[A]", "type[C] - type[A]"]])
def test_f_tests(fit, contrast):
    expected = r("f_test")
    assert_agrees(vk.top_table(fit, contrast)["f"][expected.index], expected["exact"])
    approximate = vk.top_table(fit, contrast, exact=False).loc[expected.index]
    assert_agrees(approximate["f"], expected["F"])
    assert_agrees(np.log(approximate["p_value"]), np.log(expected["P.Value"]))


def test_treat(fit):
    expected = r("treat").set_axis(["log_fc", "ave_expr", "t", "p_value", "adj_p_value"], axis=1)
    assert_table(fit, vk.treat(fit, DRUG, lfc=0.5), expected)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("trend", [False, True])
@pytest.mark.parametrize("name", ["logs", "gaps", "level", "spiked", "short"])
def test_priors_on_log_values(name, trend, robust):
    fit = vk.ebayes(vk.lm_fit(r(name), DESIGN), trend=trend, robust=robust)
    expected = r(f"{name}{'_trend' * trend}{'_robust' * robust}_table")
    assert_table(fit, vk.top_table(fit, DRUG), expected, *((1e-5, 1e-3) if robust else ()))


def test_the_fixtures_reach_the_edge_cases():
    assert np.isinf(r("level_table")["df_prior"]).all()
    assert r("spiked_robust_table")["df_prior"].nunique() > 1
    assert r("gaps_table")["t"].isna().any() and (r("gaps_table")["df"] == 0).any()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("reml", {"prior_n": 10}),
        ("reml_default", {}),
        ("reml_group", {"prior_n": 10, "var_group": "type"}),
        ("reml_design", {"prior_n": 10, "var_group": "~ age"}),
        ("gene", {"method": "genebygene"}),
        ("gene_group", {"method": "genebygene", "var_group": "type"}),
    ],
)
def test_sample_weights(name, options):
    ours = vk.sample_weights(vk.voom(EXPRESSED, DESIGN), **options)
    assert_agrees(ours, r("sample_weights")[name], 1e-3 if name.startswith("reml") else 1e-8)


def test_sample_weights_on_log_values():
    expected = r("sample_weights")
    assert_agrees(vk.sample_weights(r("logs"), DESIGN, prior_n=10), expected["reml_logs"], 1e-3)
    gaps = r("gaps").drop(["g0007", "g0008", "g0009"])
    assert_agrees(vk.sample_weights(gaps, DESIGN, "genebygene"), expected["gene_gaps"])


def test_voom_with_quality_weights():
    expected = r("sample_weights")
    assert_agrees(
        vk.voom_with_quality_weights(EXPRESSED, DESIGN).sample_weights, expected["quality_reml"], 1e-3
    )
    fit = vk.ebayes(vk.lm_fit(vk.voom_with_quality_weights(EXPRESSED, DESIGN, "genebygene")))
    assert_agrees(fit.sample_weights, expected["quality_gene"])
    assert_table(fit, vk.top_table(fit, DRUG), r("quality_table"))


def test_duplicate_correlation():
    design = vk.model_matrix("~ drug", SAMPLES)
    v = vk.voom(EXPRESSED, design)
    ours = [
        vk.duplicate_correlation(v, "subject"),
        vk.duplicate_correlation(v, "type"),
        vk.duplicate_correlation(r("logs"), "subject", design),
        vk.duplicate_correlation(r("gaps"), "subject", design),
        vk.voom_lm_fit(EXPRESSED, design, block="subject").correlation,
    ]
    assert_allclose(ours, r("correlation").iloc[:, 0], atol=0.01)


def test_fit_with_a_random_block():
    design = vk.model_matrix("~ drug", SAMPLES)
    fit = vk.ebayes(vk.lm_fit(vk.voom(EXPRESSED, design, block="type", correlation=0.3)))
    assert_table(fit, vk.top_table(fit, DRUG), r("block_table"))
    fit = vk.ebayes(
        vk.lm_fit(r("gaps").drop(["g0007", "g0008", "g0009"]), design, block="type", correlation=0.3)
    )
    assert_table(fit, vk.top_table(fit, DRUG), r("block_gaps_table"))


@pytest.mark.parametrize(("name", "formula"), [("groups", "~ type"), ("additive", "~ type + drug + age")])
def test_structural_zeros(name, formula):
    expected = r(f"zeros_{name}")
    fit = vk.ebayes(vk.voom_lm_fit(normalised(r("silenced").loc[expected.index]), formula))
    assert_array_equal(fit.df_residual, expected["df"])
    assert_agrees(fit.ave_expr, expected["ave_expr"])
    t = vk.top_table(fit, "type[B] - type[A]")["t"][expected.index]
    assert np.quantile(np.abs(t / expected["t"] - 1), 0.99) < 0.02
