"""GSEA against gseapy (tests/reference/gsea.py), a hand calculation, and real counts with nothing to find."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.method.gene_sets.gsea import Ranking
from voomkit.method.gene_sets.membership import match_sets
from voomkit.simulate.planted import planted

DEX = "dex[trt] - dex[untrt]"
GSEAPY = pd.read_csv(Path(__file__).parents[2] / "reference" / "gsea.csv", index_col=0)


@pytest.fixture(scope="module")
def sets():
    return vk.datasets.human_go()


def test_a_running_sum_by_hand():
    ranking = Ranking.of(np.array([1, -4, np.nan, 3, 2, -1]))  # ranked: 3, 2, 1, -1, -4
    scores, peaks = ranking.scores(np.array([[0, 2], [1, 4]]))
    np.testing.assert_allclose(scores, [3 / 4, 2 / 6 - 1])
    assert peaks.tolist() == [0, 1]


def test_the_numbers_are_gseapys(fit, table, sets):
    ours = vk.gsea(fit, dict(list(sets.items())[::100]), DEX, permutations=20_000).loc[GSEAPY.index]
    np.testing.assert_allclose(ours["es"], GSEAPY["es"], atol=1e-5)
    np.testing.assert_allclose(ours["nes"], GSEAPY["nes"], rtol=0.015)  # 4 standard errors of the two means
    error = np.sqrt(2 * GSEAPY["p"] * (1 - GSEAPY["p"]) / 8000)
    assert ((ours["permutation_p_value"] - GSEAPY["p"]).abs() < 4 * error + 0.01).all()
    for name, row in ours.iterrows():
        members = table[table.index.isin(sets[name])].sort_values("t", ascending=row["es"] < 0)
        assert row["leading_edge"].split(", ") == members["symbol"].head(GSEAPY.at[name, "edge"]).tolist()


def test_small_p_values_are_near_those_of_many_more_permutations(fit, table):
    rng, genes = np.random.default_rng(0), table.sort_values("t", ascending=False).index
    sets = {
        k: [*rng.choice(genes[:1500], k, False), *rng.choice(genes[1500:], 40 - k, False)]
        for k in range(6, 16)
    }
    ours = vk.gsea(fit, sets, DEX)
    null = Ranking.of(table["t"].to_numpy()).scores(np.sort(rng.integers(len(table), size=(100_000, 40))))[0]
    counted = pd.Series({k: np.mean(null[null > 0] >= es) for k, es in ours["es"].items()})
    ratios = (ours["permutation_p_value"] / counted)[counted.between(2e-4, 0.02)]
    assert len(ratios) > 1 and ratios.between(1 / 4, 4).all()


def test_only_the_adjusted_p_value_holds_on_null_splits(dataset, sets):
    people = dataset("nigerian")
    people = people.subset(genes=vk.filter_by_expr(people, "sex"))
    members, permuted, adjusted = match_sets(dict(list(sets.items())[::10]), people.genes), 0, 0
    for seed in range(20):
        study = planted(seed, data=people, sizes=(5, 5), share=0)
        fit = vk.analyze(study.data, study.formula, study.contrast, filter=False).fit
        table = vk.gsea(fit, members, study.contrast, permutations=500)
        permuted += vk.p_adjust(table["permutation_p_value"]).min() < 0.05
        adjusted += table["adj_p_value"].min() < 0.05
    assert adjusted <= 3 and permuted >= 10  # at a rate of 5%, more than 3 of 20 has a chance of 1.6%


def test_bad_input_is_refused(fit):
    with pytest.raises(vk.InputError, match="too few"):
        vk.gsea(fit, {"all": fit.genes.index}, DEX)
    with pytest.raises(vk.InputError, match="F-test"):
        vk.gsea(fit, {"a": ["FKBP5"]}, "cell")
