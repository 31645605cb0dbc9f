from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from explorer_checks import frames, sweep
from scipy import stats

import voomkit as vk
from voomkit import explore, plots
from voomkit.plots.labels import in_front

CONTRAST = "dex[trt] - dex[untrt]"


def test_fdr_threshold_counts_every_gene(table):
    explorer = explore.fdr_threshold(table)
    assert explorer.readout.startswith("5,014 hits among 15,926 genes: 2,582 up, 2,432 down.")  # from R
    spec = explorer._screen.scene["spec"]
    adjusted = stats.false_discovery_control(table["p_value"])
    for fdr, readout in zip((1e-5, 0.5), sweep(explorer)["fdr"]):
        assert readout.startswith(f"{(adjusted < fdr).sum():,} hits")
    explorer.move(fdr=0.01)
    assert explorer._screen.scene["spec"] == spec, "only the data should change, or repainting is slow"
    for points in [frame for frame in frames(explorer.chart) if "call" in frame]:
        assert ((points["call"] != "not significant") == (table["adj_p_value"][points.index] < 0.01)).all()


def test_fdr_threshold_takes_an_f_test(fit):
    low, high = sweep(explore.fdr_threshold(vk.top_table(fit, "cell")))["fdr"]
    assert "up," not in low and low != high


def test_thinning_leaves_a_point_on_every_spot():
    x, y = (pd.Series(values) for values in np.random.default_rng(0).standard_t(3, (2, 5000)))
    seen = in_front(x, y)
    assert seen[0] and seen.mean() < 0.5
    pixels = np.column_stack([x * 340 / np.ptp(x), y * 320 / np.ptp(y)])
    assert np.abs(pixels[:, None] - pixels[seen]).max(axis=2).min(axis=1).max() <= 1.5


def test_gene_follows_its_rank_or_its_name(filtered, table):
    explorer = explore.gene(filtered, table, "dex", "cell")
    first, last = sweep(explorer)["rank"]
    assert "CACNB2 is a hit" in first and "log2 fold change 3.28" in first and "not a hit" in last
    assert "log2 fold change 2.94" in explorer.move(name="DUSP1")  # limma's second gene
    assert explorer.controls["rank"].value == 2
    assert frames(explorer.chart)[0]["count"].tolist() == filtered.counts.loc["ENSG00000120129"].tolist()


def test_prior_df_runs_from_ordinary_t_tests_to_one_variance(fit):
    explorer = explore.prior_df(fit, CONTRAST)
    assert explorer.controls["d0"].label == "5.83 (estimate)" and "5,014 hits" in explorer.readout  # from R
    for d0, readout in zip((0, np.inf), sweep(explorer)["d0"]):
        table = vk.top_table(vk.ebayes(fit, df_prior=d0), CONTRAST)
        assert f"{(table['adj_p_value'] < 0.05).sum():,} hits" in readout
        assert f"|t| is {table['t'].abs().max():.1f}" in readout
    explorer.move(d0=0)
    points = frames(explorer.chart)[2]
    assert np.allclose(points["x"], points["y"])


def test_replicates_counts_the_true_genes():
    few, many = sweep(explore.replicates(seed=3))["n"]
    for n, readout in ((2, few), (10, many)):
        values = vk.simulate.gaussian(3, replicates=n).values.to_numpy()
        t = stats.ttest_ind(values[:, n:], values[:, :n], axis=1).statistic
        assert f"ordinary {(np.argsort(-np.abs(t))[:50] < 50).sum()}," in readout


def test_the_simulation_has_the_stated_truth():
    sim = vk.simulate.gaussian(0, n_genes=20_000, n_de=10_000, replicates=3)
    t = sim.t_statistics()
    assert stats.kstest(t["oracle"][~sim.is_de], "norm").pvalue > 0.001
    assert stats.kstest(sim.variance, "uniform", (0.5, 1.5)).pvalue > 0.001
    table = vk.top_table(vk.ebayes(vk.lm_fit(sim.values, sim.design)), sim.contrast).loc[t.index]
    assert np.allclose(t["moderated"], table["t"])
    assert table["log_fc"][sim.is_de].mean() == pytest.approx(2.5, abs=0.04)


def toy():
    def view(n):
        return plots.p_value_histogram([0.5] * n), f"share {1 / (3 - n):.1f}"

    return explore.Explorer(view, n=explore.slider("Size", [1, 2, 3], 1))


def test_a_description_given_once_holds_at_every_setting():
    explorer = explore.Explorer(toy().view, "A histogram.", n=explore.slider("Size", [1, 2], 1))
    explorer.move(n=2)
    assert explorer._screen.scene["description"] == "A histogram."


@pytest.mark.parametrize(
    "make",
    [
        lambda data, fit, table: explore.gene(data, table, "dex", fdr=5),
        lambda data, fit, table: explore.prior_df(fit, CONTRAST, fdr=5),
        lambda data, fit, table: explore.sample_size(data, "dex", ("trt", "untrt"), fdr=5),
        lambda data, fit, table: explore.two_lists(fdr=5),
        lambda data, fit, table: explore.falling_genes(fdr=5),
        lambda data, fit, table: explore.time_model(data, "hours", "DUSP1", fdr=5),
        lambda data, fit, table: explore.peak_genes(fit, table, "hours", fdr=5),
        lambda data, fit, table: plots.set_dots(vk.enrich(["a"], {"set": ["a"]}, list("abc")), fdr=5),
    ],
)
def test_an_fdr_given_as_a_percentage_is_refused(filtered, fit, table, make):
    with pytest.raises(vk.InputError, match="write 5% as 0.05"):
        make(filtered, fit, table)


def test_a_failure_is_raised_and_shown():
    explorer = toy()
    with pytest.raises(ZeroDivisionError):
        explorer.move(n=3)
    assert "out of date" in explorer._screen.scene["readout"]
    assert explorer.move(n=2) == explorer._screen.scene["readout"] == "share 1.0"


def test_a_saved_notebook_gets_a_picture_and_the_numbers():
    data, _ = toy().still()
    assert b64decode(data["image/png"]).startswith(b"\x89PNG")
    description, settings, readout = data["text/plain"].splitlines()
    assert "p-value" in description and settings.startswith("Size: 1 (") and readout == "share 0.5"


@pytest.mark.parametrize("start", [0.07, 0.2, 0.21, np.inf])
def test_a_slider_starts_exactly_where_it_is_told(start):
    control = explore.slider("x", [0.1, 0.2, np.inf], start, "{:.1f}")
    assert control.value == start and [label for label, _ in control.options] == ["0.1", "0.2", "inf"]
