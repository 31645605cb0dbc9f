"""The explorers of lessons 2, 3 and 5: both ends of every slider, and what the lessons say they show."""

import re

import numpy as np
import pytest
from explorer_checks import frames, sweep
from scipy import stats

import voomkit as vk
from voomkit import explore


def number(pattern, readout):
    """The number that stands at the # in `pattern`."""
    found = re.search(re.escape(pattern).replace(r"\#", r"(-?[\d,]*\.?\d+)"), readout)
    assert found, readout
    return float(found[1].replace(",", ""))


def test_t_test_has_the_textbook_error_rate_and_power():
    explorer = explore.t_test()
    assert "false positives" in sweep(explorer)["effect"][0]
    for effect, noise, n in [(0, 1, 2), (0, 2, 30), (1, 1, 5), (1, 0.5, 5), (1, 1, 10)]:
        df, shift = 2 * n - 2, effect / noise * np.sqrt(n / 2)
        power = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, shift**2) if effect else 0.05
        margin = 4 * np.sqrt(power * (1 - power) / 5000) + 0.005  # simulation error, and rounding
        readout = explorer.move(effect=effect, noise=noise, n=n)
        assert number("#% reach", readout) / 100 == pytest.approx(power, abs=margin)


def test_t_test_reports_the_experiment_that_it_draws():
    explorer = explore.t_test()
    readout = explorer.move(draw=7)
    a, b = (values for _, values in frames(explorer.chart)[0].groupby("group")["y"])
    expected = stats.ttest_ind(b, a)
    assert number("t = #", readout) == pytest.approx(expected.statistic, abs=0.005)
    assert f"p = {expected.pvalue:.2g}." in readout


def test_a_covariate_biases_only_the_test_that_ignores_it():
    explorer = explore.covariate()
    sweep(explorer)
    none, strong = (explorer.move(strength=strength, gap=-20).splitlines() for strength in (0, 1.5))
    assert none[1] == strong[1]
    bias = number("difference #", strong[0]) - number("difference #", none[0])
    assert bias == pytest.approx(1.5 * -2, abs=0.011)


def test_simulated_counts_follow_the_formula():
    explorer = explore.count_noise(n_genes=2000)
    assert "100% of the genes" in sweep(explorer)["bcv"][0]
    assert "CV of 30%; one at 1,000 CPM, 20%" in explorer.move(bcv=0.2, depth=20)
    genes = frames(explorer.chart)[0]
    ratio = (genes["y"] / 100) ** 2 / (1 / (20 * genes["x"]) + 0.04)
    assert ratio.mean() == pytest.approx(1, abs=0.05)


def test_the_real_trend_follows_span_and_filter(airway):
    explorer = explore.voom_trend(airway, "~ cell + dex", group="dex")
    assert explorer.readout.startswith("15,926 genes")
    unfiltered, _ = sweep(explorer)["min_count"]
    assert number("# genes", unfiltered) == airway.counts.any(axis=1).sum()

    def curve(**settings):
        explorer.move(**settings)
        return frames(explorer.chart)[1]["sqrt_sd"].to_numpy()

    assert curve(min_count=0).argmax() > 0, "the hook at the left is missing"
    assert curve(min_count=10).argmax() == 0
    assert np.diff(curve(span=0.01), 2).std() > 10 * np.diff(curve(span=1), 2).std()


def test_the_trend_offers_only_filters_that_leave_genes():
    shallow = vk.simulate.law_2014(n_genes=300, n_de=0, depth=3000).data
    _, strictest = sweep(explore.voom_trend(shallow, "~ group"))["min_count"]
    assert number("# genes", strictest) >= 20


def test_bh_counts_the_lecture_s_hits(airway):
    data = vk.norm_lib_sizes(airway.subset(genes=vk.filter_by_expr(airway, group="dex")))
    table = vk.top_table(vk.ebayes(vk.lm_fit(vk.voom(data, "~ cell + dex"))), "dex[trt] - dex[untrt]")
    explorer = explore.benjamini_hochberg(table)
    assert number("# hits", explorer.readout) == 2582 + 2432
    adjusted = stats.false_discovery_control(table["p_value"])
    ends = [number("# hits", readout) for readout in sweep(explorer)["q"]]
    assert ends == [(adjusted <= q).sum() for q in (0.001, 0.25)]


def test_bh_with_nothing_to_find():
    ends = sweep(explore.benjamini_hochberg(np.linspace(0.01, 1, 100)))["q"]
    assert all(readout.startswith("No hits") for readout in ends)


def test_the_true_fdp_averages_pi0_times_q():
    explorer = explore.false_discoveries()
    assert "100.0% with p < 0.05" in sweep(explorer)["null_share"][1]
    fdp = [number("#% with BH", explorer.move(null_share=0.6, draw=draw)) for draw in range(1, 21)]
    assert np.mean(fdp) == pytest.approx(0.6 * 5, abs=4 * stats.sem(fdp))
