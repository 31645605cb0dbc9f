"""Shrunken fold changes against ashr, against held-out samples, and against planted changes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, stdtr

import voomkit as vk

ASHR = pd.read_csv(Path(__file__).parents[2] / "reference" / "ashr.csv")
DEX = {"dex": "dex[trt] - dex[untrt]"}


@pytest.fixture(scope="module")
def shrunk():
    z = ASHR["b"] / ASHR["se"]
    return vk.shrink_fold_changes(
        pd.DataFrame({"log_fc": ASHR["b"], "t": z, "p_value": 2 * ndtr(-z.abs()), "b": 0})
    )


def test_ashr_agrees_given_the_same_grid(shrunk):
    np.testing.assert_allclose(shrunk["shrunk_log_fc"], ASHR["mean"], atol=1e-4)
    np.testing.assert_allclose(shrunk["lfsr"], ASHR["lfsr"], atol=1e-4)


def test_ashrs_own_defaults_differ_by_a_small_part_of_the_shrinkage(shrunk):
    ours, raw = (np.square(each - ASHR["usual_mean"]).mean() for each in (shrunk["shrunk_log_fc"], ASHR["b"]))
    assert ours < raw / 50
    assert shrunk["lfsr"].corr(ASHR["usual_lfsr"]) > 0.99


def test_the_columns_come_last_and_do_not_depend_on_a_threshold(airway):
    plain, treat = (vk.analyze(airway, "~ cell + dex", DEX, lfc=lfc).tables["dex"] for lfc in (0, 1))
    columns = ["shrunk_log_fc", "lfsr"]
    assert list(plain.columns[-2:]) == columns
    pd.testing.assert_frame_equal(plain[columns], treat.loc[plain.index, columns])


def test_a_table_of_another_test_is_refused(fit):
    for table in (vk.treat(fit, DEX["dex"]), vk.top_table(fit, "cell"), None):
        with pytest.raises(vk.InputError, match="top_table"):
            vk.shrink_fold_changes(table)


def test_missing_and_zero_estimates_stay_so():
    rows = [[np.nan, np.nan, np.nan], [0, 0, 1], [2, 9, 0], [-1, -1, 0.3]]
    table = pd.DataFrame(rows, columns=["log_fc", "t", "p_value"]).assign(b=0)
    shrunk = vk.shrink_fold_changes(table)[["shrunk_log_fc", "lfsr"]]
    np.testing.assert_array_equal(shrunk[:2], [[np.nan, np.nan], [0, 1]])
    assert shrunk[2:].notna().all(axis=None)


@pytest.mark.parametrize("seed", range(3))
def test_held_out_mice_are_nearer_the_shrunken_estimates(dataset, seed):
    data = dataset("bottomly")
    data = data.subset(genes=vk.filter_by_expr(data, "strain"))
    chosen = data.samples.index.isin(data.samples.groupby("strain").sample(3, random_state=seed).index)
    first, rest = (
        vk.analyze(data.subset(samples=half), compare="DBA/2J vs C57BL/6J", filter=False).tables[
            "DBA/2J vs C57BL/6J"
        ]
        for half in (chosen, ~chosen)
    )
    errors = first[["log_fc", "shrunk_log_fc"]].sub(rest["log_fc"], axis=0).pow(2).mean()
    assert errors["shrunk_log_fc"] < errors["log_fc"]


def test_heavy_tails_alone_keep_no_fold_change():
    t = np.random.default_rng(0).standard_t(8, 5000)
    table = pd.DataFrame({"log_fc": 0.4 * t, "t": t, "p_value": 2 * stdtr(8, -np.abs(t)), "b": 0})
    assert table["log_fc"].abs().max() > 2 > 20 * vk.shrink_fold_changes(table)["shrunk_log_fc"].abs().max()


def test_few_of_the_signs_that_look_sure_are_wrong_with_three_a_group(dataset):
    """With the normal likelihood of t itself, a quarter of them are. Forty draws give a standard error of 2.5%."""
    data = dataset("nigerian")
    data = data.subset(genes=vk.filter_by_expr(data, "sex"), samples=data.samples["sex"] == "female")
    data, wrong, called = data.subset(genes=data.genes.index[::5]), [], 0
    for seed in range(40):
        made = vk.simulate.planted(seed, data=data, sizes=(3, 3), share=0.05)
        sure = vk.analyze(made.data, compare="B vs A").tables["B vs A"].query("lfsr < 0.05")
        wrong.append((sure["log_fc"] * made.truth["log_fc"][sure.index] <= 0).sum() / max(len(sure), 1))
        called += len(sure)
    assert np.mean(wrong) < 0.05 + 2 * 0.025
    assert called > 40
