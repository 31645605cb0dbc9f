"""The gene set tables of an analysis."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy.stats import hypergeom

import voomkit as vk
from voomkit.analysis.pathways import group_heads, similar_sets
from voomkit.method.gene_sets.membership import match_sets

CONTRASTS = {"dex": "dex[trt] - dex[untrt]", "pair": "cell[N061011] - cell[N61311]", "cell": "cell"}


@pytest.fixture(scope="module")
def sets():
    return dict(list(vk.datasets.human_go().items())[:400])


@pytest.fixture(scope="module")
def result(airway, sets):
    return vk.analyze(airway, "~ cell + dex", CONTRASTS, gene_sets=sets)


@pytest.fixture(scope="module")
def muscle_result(dataset):
    contrast = {"rec": "time[rec] - time[basal]"}
    return vk.analyze(dataset("muscle"), "~ subject + time", contrast, gene_sets="human-hallmark")


@pytest.mark.parametrize("name", ["dex", "pair"])
def test_the_columns_are_those_of_the_single_tests(result, sets, name):
    table, given = result.gene_sets[name], (result.fit, sets, CONTRASTS[name])
    assert_series_equal(
        table["ranking_p_value"].sort_index(),
        vk.camera(*given)["p_value"].sort_index(),
        check_names=False,
        rtol=1e-10,
        atol=0,
    )
    changed = vk.fry(*given, variance="auto").iloc[:, 1:].add_prefix("fry_")
    for expected in (vk.camera(*given, correlation=None, variance="auto"), changed):
        assert_frame_equal(table.loc[expected.index, expected.columns], expected)


def test_each_set_has_gseas_numbers_and_one_answer(muscle_result):
    table = muscle_result.gene_sets["rec"]
    alone = vk.gsea(muscle_result.fit, "human-hallmark", "time[rec] - time[basal]").loc[table.index]
    ours = table[["es", "nes", "gsea_p_value", "gsea_adj_p_value", "genes"]]
    assert (
        ours.to_numpy().tolist()
        == alone[["es", "nes", "p_value", "adj_p_value", "leading_edge"]].to_numpy().tolist()
    )
    kinds = table["answer"].str.extract("(enriched|shifted|no)")[0]
    assert kinds.unique().tolist() == ["enriched", "shifted", "no"]
    assert (kinds == "enriched").equals(table["gsea_adj_p_value"] < 0.05)
    assert (kinds != "no").equals(table["fry_adj_p_value"] < 0.05)
    assert table.at["HALLMARK_INFLAMMATORY_RESPONSE", "answer"] == "enriched, up"


def test_an_f_tests_sets_follow_the_fdr(airway, sets):
    result = vk.analyze(airway, "~ cell + dex", {"cell": "cell"}, gene_sets=sets, fdr=0.001)
    genes = result.tables["cell"]
    expected = vk.enrich(genes[genes["adj_p_value"] < 0.001], sets, genes)
    assert_frame_equal(result.gene_sets["cell"].iloc[:, :6], expected)


def test_an_f_test_gets_over_representation(result, sets):
    table, genes = result.gene_sets["cell"], result.tables["cell"]
    hits = genes[genes["adj_p_value"] < 0.05]
    assert_frame_equal(table.iloc[:, :6], vk.enrich(hits, sets, genes))

    expected = hypergeom.sf(table["n_hits"] - 1, len(genes), table["n_genes"], len(hits))
    np.testing.assert_allclose(table["p_value"], expected, rtol=1e-8)
    best = hits.loc[hits.index.isin(sets[table.index[0]]), "symbol"]
    assert table["genes"].iloc[0].split(", ") == best.tolist()


def test_groups_are_what_a_plain_loop_finds(result, sets):
    table, heads = result.gene_sets["dex"], []
    tested = set(result.data.genes.index)
    members = {name: tested.intersection(sets[name]) for name in table.index}

    def is_echo(name, head):
        own, other = members[name], members[head]
        enough = len(own & other) >= min(len(own), np.sqrt(len(own) * len(other))) / 2
        return enough and table.at[name, "es"] * table.at[head, "es"] > 0

    for name, similar_to in table["similar_to"].items():
        assert similar_to == next((head for head in heads if is_echo(name, head)), "")
        if not similar_to:
            heads.append(name)
    assert 20 < len(heads) < len(table)


def test_a_small_set_does_not_hide_a_large_one():
    sets = {"small": range(5), "large": range(100), "twin": range(10, 110), "part": range(60, 70)}
    members = match_sets(sets, pd.DataFrame(index=range(200)))
    heads = group_heads(similar_sets(members), np.arange(4), np.array(["up", "up", "up", "down"]))
    assert heads.tolist() == [0, 1, 1, 3]


def test_log_values_with_gaps_get_symbols_and_sets(airway, result, sets):
    logs = vk.cpm(result.data, log=True)
    gaps = logs.mask(np.random.default_rng(0).random(logs.shape) < 0.03)
    lost = result.set_members.genes_of(best := result.gene_sets["dex"].index[0])[0]
    gaps.loc[lost, airway.samples["dex"] == "trt"] = np.nan
    data = vk.add_symbols(vk.read_log_expression(gaps, airway.samples))
    tables = vk.analyze(
        data, "~ cell + dex", CONTRASTS, gene_sets=sets, values="log2", filter=False
    ).gene_sets
    assert all(table.filter(like="p_value").notna().all(axis=None) for table in tables.values())
    ours, whole = tables["dex"].loc[best], result.gene_sets["dex"].loc[best]
    assert (ours["n_genes"], ours["direction"]) == (whole["n_genes"] - 1, whole["direction"])
    assert ours["fry_p_value"] < 0.05 and ours["genes"].split(", ")[0] in whole["genes"]
