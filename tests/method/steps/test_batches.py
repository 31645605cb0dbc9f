"""Maps, batch removal and hidden factors. tests/reference/batches.R writes the expected values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import voomkit as vk
from voomkit.analysis.summaries import map_samples, nuisances
from voomkit.simulate.planted import planted

REFERENCE = Path(__file__).parents[2] / "reference"
R = pd.read_csv(REFERENCE / "batches.csv", index_col=0)
SAMPLES, COUNTS = (
    pd.read_table(REFERENCE / f"core/{name}.tsv.gz", index_col=0) for name in ("samples", "counts")
)
DATA = vk.norm_lib_sizes(vk.Counts(COUNTS[:298], SAMPLES))
LOGS = vk.cpm(DATA, log=True)
DRUG = vk.model_matrix("~ drug", SAMPLES)
B_OVER_A = "group[B] - group[A]"


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("one", lambda: vk.remove_batch_effect(DATA, "type")),
        ("one", lambda: vk.remove_batch_effect(LOGS, SAMPLES["type"][::-1])),
        ("one", lambda: vk.remove_batch_effect(LOGS, list(SAMPLES["type"]))),
        ("all", lambda: vk.remove_batch_effect(DATA, ["type", "geno"], "age", "~ drug")),
        ("all", lambda: vk.remove_batch_effect(LOGS, SAMPLES[["type", "geno"]], SAMPLES["age"], DRUG.matrix)),
        ("weighted", lambda: vk.remove_batch_effect(vk.voom(DATA, "~ type + drug", span=0.5), "type")),
        ("gaps", lambda: vk.remove_batch_effect(LOGS.mask(np.eye(298, 12, dtype=bool)), "type", design=DRUG)),
    ],
)
def test_batch_removal_against_r(name, call):
    corrected = call()
    assert_allclose(corrected[:12], R.loc[name], rtol=1e-7)
    assert corrected.attrs["batch_corrected"]


def test_a_batch_nested_in_the_groups_leaves_their_difference():
    sheet = pd.DataFrame({"group": list("AAAABBBB"), "cage": list("ppqqrrss")})
    values = pd.DataFrame([[1.0, 1, 3, 3, 10, 10, 14, 14]])
    corrected = vk.remove_batch_effect(values, "cage", design=vk.model_matrix("~ group", sheet))
    assert_allclose(corrected, [[2] * 4 + [12] * 4])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vk.remove_batch_effect(DATA), "what to remove"),
        (lambda: vk.remove_batch_effect(DATA, "typ"), "did you mean 'type'"),
        (lambda: vk.remove_batch_effect(DATA, SAMPLES["drug"].rename("day"), design=DRUG), "cannot be told"),
        (lambda: vk.remove_batch_effect(DATA.counts, SAMPLES["type"]), "not logs"),
        (lambda: vk.remove_batch_effect(LOGS, SAMPLES["type"][1:]), "no value for sample 's01'"),
        (lambda: vk.lm_fit(vk.remove_batch_effect(DATA, "type"), DRUG), "batch"),
        (lambda: vk.hidden_factors(DATA, DRUG, 6), "at most 5"),
        (lambda: vk.hidden_factors(DATA, DRUG, "two"), "whole number"),
        (lambda: vk.hidden_factors(DATA, DRUG, 1), "500 or more genes"),
        (lambda: vk.hidden_factors(DATA, DRUG, block="subject"), "combined with a block"),
        (lambda: vk.mds(SAMPLES), "only numbers"),
        (lambda: vk.pca(DATA.counts), "drawn from logs"),
        (lambda: vk.remove_batch_effect(LOGS, SAMPLES["type"], design="~ drug"), "no sample sheet"),
        (lambda: vk.pca(DATA, top=0), "at least 1"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(vk.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "options"), [("pca", {"top": 50}), ("pca_scaled", {"top": None, "scale": True})]
)
def test_pca_against_r(name, options):
    scores, expected = vk.pca(DATA, **options).coordinates.to_numpy()[:, :3], R.loc[name].to_numpy().T
    assert_allclose(scores * np.sign(scores[0] * expected[0]), expected, rtol=1e-8)


@pytest.mark.parametrize("shape", [(40, 300), (1010, 1005)])
def test_maps_of_many_samples(shape):
    rng = np.random.default_rng(0)
    y = rng.normal(size=shape) + rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    y[:, 7] = y[:, 200] + 0.01
    centred = y - y.mean(axis=1, keepdims=True)
    squares = np.linalg.svd(centred, compute_uv=False) ** 2
    placed = vk.pca(pd.DataFrame(y), top=None)
    assert_allclose(placed.variance_explained[:3], squares[:3] / squares.sum())
    assert_allclose(centred.T @ placed.loadings["PC2"].sort_index(), placed.coordinates["PC2"], atol=1e-6)
    assert_allclose(placed.distances_among(np.arange(9)), cdist(y.T[:9], y.T[:9]), atol=1e-5)
    nearest, distances = placed.nearest()
    assert (nearest[7], distances[7]) == (200, pytest.approx(0.01 * np.sqrt(shape[0])))


def test_maps_take_a_fit_or_an_analysis():
    result = vk.analyze(DATA, "~ drug", "drug[yes] - drug[no]")
    for data in (result, result.fit):
        assert_allclose(vk.mds(data).distances, vk.mds(result.fit.values).distances)


def test_the_corrected_map_loses_only_what_no_contrast_asks_about():
    result = vk.analyze(DATA, "~ type + age + geno * drug", "drug[yes] - drug[no]")
    assert nuisances(result) == ["type", "age"]
    by_hand = vk.remove_batch_effect(result.data, "type", "age", "~ geno * drug")
    assert_allclose(map_samples(result, corrected=True).distances, vk.mds(by_hand).distances, atol=1e-8)


def prepared(data, group):
    return vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, group)))


def test_hidden_factors_stand_in_for_a_real_batch(dataset):
    data, strains = dataset("bottomly"), "strain[DBA/2J] - strain[C57BL/6J]"
    result = vk.analyze(
        data.replace(samples=data.samples[["strain"]]), "~ strain", strains, hidden_factors="auto"
    )
    assert (result.tables[strains]["adj_p_value"] < 0.05).sum() > 1400
    assert nuisances(result) == list(result.design.hidden)
    batches = vk.model_matrix("~ batch", data).span
    first = result.design.matrix["hidden1"].to_numpy()
    assert batches.residuals(first).var() < first.var() / 2


def test_hidden_factors_keep_the_fdr_on_real_people(dataset):
    people = dataset("nigerian")
    people = people.subset(genes=(people.counts.sum(axis=1) > 300) & (np.arange(len(people.counts)) % 2 == 0))
    false_shares, gains = [], []
    for seed in range(24):  # the standard error is about 0.01
        made = planted(seed, data=people, sizes=(10, 10))
        data, found = prepared(made.data, "group"), []
        for k in (0, "auto"):
            table = vk.top_table(
                vk.ebayes(vk.voom_lm_fit(data, vk.hidden_factors(data, "~ group", k))), B_OVER_A
            )
            found.append(made.is_de[table.index[table["adj_p_value"] < 0.05]])
        false_shares.append(1 - found[1].mean())
        gains.append(found[1].sum() - found[0].sum())
    assert np.mean(false_shares) < 0.075
    assert np.mean(gains) > 0


def test_a_batch_that_leans_to_one_group_gets_its_share():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"group": np.repeat(list("ABC"), 8)})
    batch = np.array([0] * 6 + [1] * 8 + [0] * 6 + [1] * 4)
    y = rng.normal(8, 0.3, (2000, 24)) + np.outer(rng.normal(0, 0.6, 2000), batch)
    y += np.outer(rng.normal(0, 2, 2000), sheet["group"] == "C")  # every gene differs in C, and none in B
    values, design = pd.DataFrame(y), vk.model_matrix("~ group", sheet)
    adjusted = vk.hidden_factors(values, design)
    assert adjusted.hidden == ("hidden1",)
    plain, mended = (vk.top_table(vk.ebayes(vk.lm_fit(values, d)), B_OVER_A) for d in (design, adjusted))
    assert (plain["p_value"] < 0.05).mean() > 0.1
    assert (mended["p_value"] < 0.05).mean() < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 2000)
    reordered = vk.hidden_factors(values.iloc[:, ::-1], design)
    assert_allclose(reordered.matrix.loc[sheet.index], adjusted.matrix, atol=1e-8)


def test_independent_genes_have_no_hidden_factor():
    data = prepared(vk.simulate.law_2014(0, n_genes=2000, replicates=8).data, "group")
    assert vk.hidden_factors(data, "~ group").hidden == ()


def test_natural_spline_against_r():
    sheet = SAMPLES.assign(hours=[0, 0, 1, 1, 1, 2, 4, 4, 8, 24, 24, 72])
    fit = vk.ebayes(vk.lm_fit(LOGS, vk.model_matrix("~ splines::ns(hours, 3)", sheet)))
    assert_allclose(vk.top_table(fit, "ns(hours, 3)")["f"][LOGS.index[:12]], R.loc["ns"], rtol=1e-8)


def test_design_matrix_against_r():
    matrix = pd.get_dummies(SAMPLES["type"]).assign(age=SAMPLES["age"])
    table = vk.top_table(vk.ebayes(vk.lm_fit(LOGS, matrix)), {"A": 0.5, "B": 0.5, "C": -1})
    assert_allclose(table["t"][LOGS.index[:12]], R.loc["matrix"], rtol=1e-8)
