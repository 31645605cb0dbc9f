"""`power` against a hand calculation, simulated counts and rehearsals on real ones."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from explorer_checks import sweep
from scipy import optimize, stats
from standard_errors import interval, may_be_at_most

import voomkit as vk
from voomkit import explore
from voomkit.evaluate.rehearsal import formula_of, plant, two_groups

# Beyond a rehearsal's own error, the model may be out by this share of the changed genes.
MODEL_ERROR = 0.05
SEEDS = range(500, 508)


def alike(reads, sds, n, seed=0):
    """Poisson counts around log-normal levels."""
    rng = np.random.default_rng(seed)
    levels = np.c_[reads] * np.exp(np.c_[sds] * rng.normal(size=(len(reads), n)) - np.c_[sds] ** 2 / 2)
    return vk.Counts(pd.DataFrame(rng.poisson(levels)).add_prefix("s").add_prefix("g", axis=0))


@pytest.fixture(scope="module")
def simulated():
    rng = np.random.default_rng(1)
    return alike(np.exp(rng.normal(4, 2, 4000)), np.exp(rng.normal(-1.3, 0.4, 4000)), 200)


@pytest.fixture(scope="module", params=["nigerian", "bottomly"])
def real(request, dataset):
    """Samples that are alike within a block, a plan in which about half is found, and its rehearsals."""
    data = dataset(request.param)
    block, plan = None, {"replicates": 8, "depth": 4e6, "fold_change": 2}
    if request.param == "bottomly":
        data = data.subset(samples=data.samples["strain"] == "DBA/2J")
        block, plan = "batch", {"replicates": 5, "depth": 2e6, "fold_change": 1.6}
    return data, block, plan, vk.rehearse(data, block, **plan, seeds=SEEDS)


def assert_agrees(expected, runs):
    low, high = interval(runs["true_hits"])
    margin = MODEL_ERROR * 0.05 * runs["tested"].mean()
    assert low - margin <= expected["true_hits"] <= high + margin
    assert expected["tested"] == pytest.approx(runs["tested"].mean(), rel=0.05)
    assert may_be_at_most(runs["achieved_fdr"], expected["achieved_fdr"])


def test_a_large_study_of_strong_genes_has_the_power_of_z_tests():
    genes, n, share = 2000, 100, 0.1
    sds = np.geomspace(0.1, 0.9, genes)
    z = np.log(1.15) / (sds * np.sqrt(2 / n))

    def excess(found):
        cutoff = 0.05 * share * found / (1 - 0.05 * (1 - share))
        return stats.norm.cdf(z - stats.norm.isf(cutoff / 2)).mean() - found

    pilot = alike(np.full(genes, 1e5), sds, 100)
    row = vk.power(pilot, replicates=n, fold_change=1.15, share=share).iloc[0]
    assert row["power"] == pytest.approx(optimize.brentq(excess, 0.05, 1), abs=MODEL_ERROR)
    assert row["true_hits"] == pytest.approx(row["power"] * share * genes)
    assert row["achieved_fdr"] == pytest.approx(0.05 * (1 - share))
    assert row["false_hits"] / (row["true_hits"] + row["false_hits"]) == pytest.approx(0.045, abs=0.001)


@pytest.mark.parametrize("replicates, depth, fold", [(3, 1e6, 4), (6, 1e5, 2.5), (25, 1e6, 1.3)])
def test_it_predicts_simulated_studies(simulated, replicates, depth, fold):
    plan = {"replicates": replicates, "depth": depth, "fold_change": fold}
    assert_agrees(vk.power(simulated, **plan).iloc[0], vk.rehearse(simulated, **plan, seeds=SEEDS))


def test_it_predicts_unequal_groups(simulated):
    plan = {"replicates": 4, "fold_change": 2, "ratio": 2}
    expected = vk.power(simulated, **plan).iloc[0]
    assert_agrees(expected, vk.rehearse(simulated, **plan, seeds=SEEDS))
    assert expected["true_hits"] > vk.power(simulated, replicates=4)["true_hits"][0] + 10


def test_it_predicts_pairs_from_a_pilot_without_them():
    rng = np.random.default_rng(2)
    reads, sds = np.exp(rng.normal(5, 2, (3000, 1))), np.exp(rng.normal(-0.9, 0.3, (3000, 1)))
    own = 0.75**0.5 * rng.normal(size=(3000, 40)).repeat(2, axis=1) + 0.25**0.5 * rng.normal(size=(3000, 80))
    counts = pd.DataFrame(rng.poisson(reads * np.exp(sds * own))).add_prefix("s").add_prefix("g", axis=0)
    data = vk.Counts(counts, pd.DataFrame({"pair": [f"p{k // 2}" for k in range(80)]}, counts.columns))
    pilot, plan = data.subset(samples=counts.columns[::2]), {"replicates": 5, "fold_change": 1.8}
    expected = vk.power(pilot, paired=True, correlation=0.75, **plan).iloc[0]
    assert_agrees(expected, vk.rehearse(data, "pair", **plan, seeds=SEEDS))
    with pytest.raises(vk.InputError, match="paired=True"):
        vk.power(pilot, correlation=0.75)


def test_it_predicts_three_a_group_where_the_curve_takes_off(dataset):
    """Most such studies find nothing, and the quiet ones find many genes."""
    data, plan = dataset("nigerian"), {"replicates": 3, "fold_change": 2.5}
    data = data.subset(genes=data.genes.index[::3])
    low, high = interval(vk.rehearse(data, **plan, seeds=range(500, 560))["true_hits"])
    assert 1 < low < vk.power(data, **plan)["true_hits"][0] < high


def test_it_predicts_real_studies(real):
    data, block, plan, runs = real
    assert_agrees(vk.power(data, f"~ {block or 1}", **plan).iloc[0], runs)


@pytest.mark.parametrize("kept", [1, 0.2], ids=["deep", "shallow"])
def test_pilots_of_three_a_group_are_not_optimistic(real, kept):
    data, block, plan, runs = real
    pilots = [plant(seed, two_groups(seed, data, 3, block), 2, 0, kept).data for seed in range(600, 612)]
    rows = pd.concat(vk.power(pilot, formula_of(pilot), **plan) for pilot in pilots)
    most = interval(runs["true_hits"])[1]
    assert runs["true_hits"].mean() / 2 < rows["true_hits"].mean() <= most
    assert (rows["true_low"] > most).sum() <= stats.binom.isf(0.005, len(rows), 0.05)


def test_the_pilots_own_changes_are_not_used(simulated):
    pilot = two_groups(0, simulated, 3)
    plain, changed = (vk.power(plant(0, pilot, 3, share).data, "~ group", replicates=8) for share in (0, 0.1))
    assert changed["power"][0] == pytest.approx(plain["power"][0], abs=MODEL_ERROR)


def test_more_of_anything_finds_more(airway):
    plan = vk.power(
        airway, "~ dex", replicates=[2, 3, 5, 12, 1000], depth=[1e4, 1e6, 1e10], fold_change=[1.2, 2, 50]
    )
    assert np.isfinite(plan).all(axis=None) and plan["power"].between(0, 1).all()
    assert (plan["true_low"] <= plan["true_hits"] + 0.1).all()
    assert (plan["true_hits"] <= plan["true_high"] + 0.1).all()
    found = plan["true_hits"].to_numpy().reshape(5, 3, 3)
    assert (np.diff(found, axis=1) > -0.1).all()
    assert (np.diff(found[:, :, :2], axis=0) > -0.1).all()
    # Where all are found anyway, a larger fall only takes more genes under the filter.
    assert (found[:-1, :, 1] > found[:-1, :, 0] - 0.1).all()


def test_pairs_cost_degrees_of_freedom_and_pay_only_if_they_are_alike(airway, simulated):
    def found(pilot, formula):
        return vk.power(pilot, formula, replicates=3, fold_change=3)["true_hits"][0]

    pilot = two_groups(0, simulated, 50)
    pilot = pilot.replace(samples=pilot.samples.assign(pair=[f"p{i // 2}" for i in range(100)]))
    assert found(pilot, "~ pair + group") < 0.9 * found(pilot, "~ group")
    assert found(airway, "~ cell + dex") > found(airway, "~ dex")


@pytest.mark.parametrize(
    "first, n_first, second, n_second, repeats, is_paired",
    [
        ("subject", 6, "time", 3, 1, True),
        ("donor_id", 3, "drug", 2, 3, True),
        ("who", 6, "when", 3, 1, True),
        ("strain", 6, "treatment", 2, 1, True),
        ("group", 6, "batch", 2, 1, False),
        ("group", 6, "sex", 2, 1, False),
        ("arm", 6, "lane", 2, 1, False),
        ("cell_line", 3, "drug", 2, 3, False),
    ],
)
def test_which_pilots_are_paired(simulated, first, n_first, second, n_second, repeats, is_paired):
    layout = np.indices((n_first, n_second, repeats)).reshape(3, -1)[:2].T
    sheet = "x" + pd.DataFrame(layout, columns=[first, second]).astype(str).add_prefix("s", axis=0)
    pilot = simulated.subset(samples=sheet.index).replace(samples=sheet)
    for settings in {"ratio": 2}, {"paired": True, "correlation": 0.5}:
        with pytest.raises(vk.InputError, match=f"'{first}' pairs") if is_paired else nullcontext():
            assert vk.power(pilot, f"~ {first} + {second}", replicates=4, **settings)["true_hits"][0] > 0


def test_a_pilot_of_lanes_is_refused(airway):
    lanes = vk.simulate.planted(data=airway, sizes=(2, 2), repeats=2).data
    with pytest.raises(vk.InputError, match="sum_by"):
        vk.power(vk.Counts(lanes.counts))


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"depth": 20}, "not in millions"),
        ({"fold_change": 1}, "not its log"),
        ({"replicates": 1}, "replicates"),
        ({"replicates": "3"}, "replicates"),
        ({"replicates": []}, "empty"),
        ({"share": 5}, "share"),
        ({"fdr": 5}, "fdr"),
    ],
)
@pytest.mark.parametrize("function", [vk.power, vk.rehearse])
def test_bad_settings_are_named(simulated, function, settings, message):
    with pytest.raises(vk.InputError, match=message):
        function(simulated.subset(samples=["s0", "s1", "s2", "s3"]), **settings)


def test_too_little_data_is_refused(airway):
    with pytest.raises(vk.InputError, match="whole table"):
        vk.power(airway.subset(genes=airway.counts.index[:100]))
    with pytest.raises(vk.InputError, match="cannot add reads"):
        vk.rehearse(airway, depth=1e9)
    with pytest.raises(vk.InputError, match="4 replicates, not 5"):
        vk.rehearse(airway, replicates=5)


def test_groups_take_equally_from_each_block(airway):
    for seed in range(5):
        sheet = two_groups(seed, airway, 3, "dex").samples
        assert (sheet["block"] == airway.samples["dex"][sheet.index]).all()
        assert pd.crosstab(sheet["block"], sheet["group"]).nunique(axis=1).eq(1).all()


def test_the_explorers_follow_power(simulated):
    pilot = two_groups(0, simulated, 3)
    explorer = explore.study_size(pilot, "~ group")
    sweep(explorer)
    row = vk.power(pilot, "~ group").query("power >= 0.5").iloc[0]
    assert f"{row['replicates']:.0f} a group" in explorer.readout
    assert f"true hits: {row['true_hits']:.0f}" in explorer.readout
    cheap, dear = sweep(explore.budget({"Mice": (pilot, "~ group")}))["price"]
    assert int(cheap.split()[1]) > int(dear.split()[1])  # as in "Mice: 12 a group"
