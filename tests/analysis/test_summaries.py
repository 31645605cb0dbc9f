"""An analysis across contrasts, from values that are not counts, and handed on to other tools."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voomkit as vk

CONTRASTS = {"dex": "dex[trt] - dex[untrt]", "pair": "cell[N61311] - cell[N052611]", "cell": "cell"}
DEX = CONTRASTS["dex"]


@pytest.fixture(scope="module")
def result(airway):
    return vk.analyze(airway, "~ cell + dex", CONTRASTS)


def hits(result, name, fdr=0.05):
    return result.tables[name].query(f"adj_p_value < {fdr}")


def test_decide_tests(result):
    calls = vk.decide_tests(result, fdr=0.01, lfc=1)
    large = hits(result, "dex", 0.01).query("abs(log_fc) >= 1")
    assert calls["dex"][calls["dex"] != 0].to_dict() == np.sign(large["log_fc"]).to_dict()
    assert set(calls.index[calls["cell"] == 1]) == set(hits(result, "cell", 0.01).index)


def test_overlap_genes(result):
    up = {name: set(hits(result, name).query("log_fc > 0").index) for name in ("dex", "pair")}
    assert set(vk.overlap_genes(result, ["dex", "pair"], direction="up").index) == up["dex"] & up["pair"]
    only = set(hits(result, "dex").index) - set(hits(result, "cell").index)
    assert set(vk.overlap_genes(result, "dex", but_not="cell").index) == only
    with pytest.raises(vk.InputError, match="did you mean 'dex'"):
        vk.overlap_genes(result, "dexa")


def test_group_means_are_in_the_wide_table_and_in_f_tables(result):
    wide, values = vk.wide_table(result), result.fit.values
    assert_allclose(wide["mean_N61311:trt"], values["SRR1039509"])
    assert wide["log_fc (dex)"].equals(result.tables["dex"]["log_fc"].reindex(wide.index))
    means = result.tables["cell"]["mean_N61311"]
    assert_allclose(means, (values["SRR1039508"] + values["SRR1039509"])[means.index] / 2)


def test_the_ranking_is_by_the_moderated_t_under_treat_too(airway, result):
    ranked = vk.ranking(vk.analyze(airway, "~ cell + dex", CONTRASTS, lfc=1), "dex")
    assert_allclose(ranked, result.tables["dex"]["t"].sort_values(ascending=False))
    by_symbol = vk.ranking(result, "dex", symbols=True)
    assert by_symbol.index[0] == "CACNB2" and by_symbol.index.is_unique
    with pytest.raises(vk.InputError, match="F-test"):
        vk.ranking(result, "cell")


def test_anndata_is_saved_and_read_back(result, tmp_path):
    vk.to_anndata(result).write_h5ad(tmp_path / "result.h5ad")
    saved = anndata.read_h5ad(tmp_path / "result.h5ad")
    assert_allclose(saved.X.T, result.data.counts)
    assert_allclose(saved.layers["log_cpm"].T, result.fit.values)
    assert saved.var.loc["ENSG00000165995", "symbol"] == "CACNB2"
    assert list(saved.obs["dex"]) == list(result.data.samples["dex"])


def test_library_sizes_can_be_added_up_again_after_filtering(airway):
    data = vk.analyze(airway, "~ cell + dex", DEX, recompute_lib_sizes=True).data
    assert data.lib_size.tolist() == airway.counts.loc[data.counts.index].sum().tolist()


def test_logs_with_missing_values_go_through_limma_trend():
    def r(name):
        return pd.read_csv(Path(__file__).parents[1] / f"reference/core/{name}.tsv.gz", sep="\t", index_col=0)

    logs, expected = vk.read_log_expression(r("gaps"), r("samples")), r("gaps_trend_table")
    contrast = {"": "drug[yes] - drug[no]"}
    result = vk.analyze(logs, "~ type + drug", contrast, values="log2", filter=False, variance="pooled")
    assert_allclose(result.tables[""]["t"][expected.index], expected["t"], rtol=1e-8)


def test_tpm_are_corrected_for_composition(airway):
    counts = airway.counts.copy()
    counts.loc[counts.sum(axis=1).idxmax(), airway.samples["dex"] == "trt"] += 20_000_000
    tpm = vk.read_log_expression(counts / counts.sum() * 1e6, airway.samples)
    shifts = [
        vk.analyze(tpm, "~ cell + dex", {"": DEX}, values="tpm", norm=norm).tables[""]["log_fc"].median()
        for norm in ("TMM", "none")
    ]
    assert abs(shifts[0]) < 0.1 and shifts[1] < -0.5


def test_changing_what_a_fit_gives_does_not_change_the_fit(result):
    before = vk.top_table(result.fit, DEX)
    for name in ("df_residual", "s2_post", "sigma", "ave_expr", "values", "weights", "coefficients"):
        taken = getattr(result.fit, name)
        taken.iloc[::2] = 10
    pd.testing.assert_frame_equal(vk.top_table(result.fit, DEX), before)


@pytest.mark.parametrize("step", [vk.cpm, vk.log_cpm, vk.filter_by_expr, vk.norm_lib_sizes])
def test_a_bare_table_is_refused_with_the_remedy(airway, step):
    with pytest.raises(vk.InputError, match="read_counts"):
        step(airway.counts)


def test_a_design_from_a_reordered_sheet_gives_the_same_analysis(airway, result):
    design = vk.model_matrix("~ cell + dex", airway.samples.iloc[[1, 0, 2, 3, 4, 5, 6, 7]])
    again = vk.analyze(airway, design, CONTRASTS)
    assert_allclose(again.tables["dex"]["t"], result.tables["dex"]["t"])
