"""The airway analysis as published in the lecture, to its printed digits."""

import pytest

import voomkit as vk

CONTRAST = "dex[trt] - dex[untrt]"
PUBLISHED = """
ENSG00000165995 CACNB2  3.278357 3.680801  33.82673 1.203221e-10 1.91625e-06 14.34587
ENSG00000120129 DUSP1   2.938012 6.643013  28.39344 5.570210e-10 2.07043e-06 13.68992
ENSG00000157214 STEAP2  1.967389 6.788567  27.55911 7.228166e-10 2.07043e-06 13.45660
ENSG00000162493 PDPN    1.881003 5.187898  27.48959 7.389372e-10 2.07043e-06 13.39575
ENSG00000189221 MAOA    3.330552 5.949117  26.78834 9.259452e-10 2.07043e-06 13.18925
ENSG00000162614 NEXN    2.028100 7.636408  26.08350 1.168492e-09 2.07043e-06 12.99405
ENSG00000101347 SAMHD1  3.755593 8.133814  25.62151 1.365561e-09 2.07043e-06 12.83329
ENSG00000125148 MT2A    2.201202 7.022630  25.56297 1.393067e-09 2.07043e-06 12.82876
ENSG00000139132 FGD4    2.221418 5.413899  25.31734 1.515402e-09 2.07043e-06 12.73254
ENSG00000106976 DNM1   -1.766912 5.096501 -25.21379 1.570514e-09 2.07043e-06 12.68717
"""
ROW = "{Index} {symbol} {log_fc:.6f} {ave_expr:.6f} {t:.5f} {p_value:.6e} {adj_p_value:.5e} {b:.5f}"


@pytest.fixture(scope="module")
def fit(airway):
    data = vk.norm_lib_sizes(airway.subset(genes=vk.filter_by_expr(airway, group="dex")))
    return vk.ebayes(vk.lm_fit(vk.voom(data, vk.model_matrix("~ cell + dex", data.samples))))


def test_the_top_ten_genes(fit):
    top = vk.top_table(fit, CONTRAST).nlargest(10, "b")
    ours = [ROW.format(**row._asdict()).split() for row in top.itertuples()]
    assert ours == [line.split() for line in PUBLISHED.strip().splitlines()]


def test_the_counts_of_genes(fit):
    table = vk.top_table(fit, CONTRAST)
    hits = table[table["adj_p_value"] < 0.05]
    assert (len(table), (hits["t"] > 0).sum(), (hits["t"] < 0).sum()) == (15_926, 2_582, 2_432)
    assert f"{fit.df_prior:.6f}" == "5.825396"
    assert table["p_value"].is_monotonic_increasing
    assert list(table) == [
        "symbol",
        "log_fc",
        "ci_low",
        "ci_high",
        "ave_expr",
        "t",
        "p_value",
        "adj_p_value",
        "b",
    ]


def test_analyze_has_the_same_fold_changes_but_for_the_weights_of_structural_zeros(airway, fit):
    table = vk.analyze(airway, "~ cell + dex", [CONTRAST]).tables[CONTRAST]
    stepwise = vk.top_table(fit, CONTRAST)
    assert set(table.index) == set(stepwise.index)
    assert table.index[0] == "ENSG00000165995"
    assert (table["log_fc"] - stepwise["log_fc"]).abs().max() < 0.01


def test_analyze_quotes_gene_set_p_values_that_hold_their_error_rate(airway):
    sets = dict(list(vk.datasets.human_go().items())[:200])
    result = vk.analyze(airway, "~ cell + dex", [CONTRAST], gene_sets=sets)
    table, preset = result.gene_sets[CONTRAST], vk.camera(result.fit, sets, CONTRAST)
    estimated = vk.camera(result.fit, sets, CONTRAST, correlation=None)
    assert table["ranking_p_value"][preset.index].equals(preset["p_value"])
    assert table[estimated.columns].equals(estimated.loc[table.index])
