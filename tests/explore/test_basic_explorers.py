"""The explorers of lessons 1 to 5: both ends of every slider, and what the lessons say they show."""

import re

import numpy as np
import pytest
from explorer_checks import frames, sweep
from scipy import special, stats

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
    for effect, noise, n in [(0, 1, 2), (0, 2, 20), (1, 1, 5), (1, 0.5, 5), (1, 1, 10)]:
        df, shift = 2 * n - 2, effect / noise * np.sqrt(n / 2)
        power = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, shift**2) if effect else 0.05
        margin = 4 * np.sqrt(power * (1 - power) / 5000) + 0.005  # simulation error, and rounding
        readout = explorer.move(effect=effect, noise=noise, n=n)
        assert number("#% reach", readout) / 100 == pytest.approx(power, abs=margin)


def test_t_test_reports_the_experiment_that_it_draws():
    explorer = explore.t_test()
    readout = explorer.move(draw=3)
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


def test_bh_counts_the_lecture_s_hits(table):
    explorer = explore.benjamini_hochberg(table)
    assert number("# hits", explorer.readout) == 2582 + 2432
    adjusted = stats.false_discovery_control(table["p_value"])
    ends = [number("# hits", readout) for readout in sweep(explorer)["q"]]
    assert ends == [(adjusted <= q).sum() for q in (0.001, 0.25)]


def test_correlation_spreads_the_fdp_but_does_not_raise_its_average():
    explorer = explore.correlated_genes()

    def fdp(correlation):
        explorer.move(correlation=correlation)
        return frames(explorer.chart)[0]["y"]

    independent, correlated = fdp(0), fdp(0.7)
    assert independent.mean() == pytest.approx(0.9 * 5, abs=4 * stats.sem(independent))
    assert correlated.mean() < 5 + 4 * stats.sem(correlated)
    assert correlated.std() > 2 * independent.std()
    assert number("the FDR: #%", explorer.readout) == pytest.approx(correlated.mean(), abs=0.05)


def test_the_simulated_spread_follows_trigamma(fit):
    explorer = explore.match_spread(fit)
    sweep(explorer)
    for d0 in (2, 6, np.inf):
        expected = np.sqrt(special.polygamma(1, 3 / 2) + special.polygamma(1, d0 / 2))
        # The SD of 15,926 skewed values has a standard error of about 0.8%.
        assert number("simulated #", explorer.move(d0=d0)) == pytest.approx(expected, rel=0.032)
    from_r = np.sqrt(special.polygamma(1, 3 / 2) + special.polygamma(1, 5.825396 / 2))
    assert number("real #", explorer.readout) == pytest.approx(from_r, abs=0.005)


def test_the_gene_box_takes_any_spelling_and_owns_up_to_a_miss(filtered, table):
    explorer = explore.gene(filtered, table, "dex", "cell", rank=5014)
    assert "is a hit" in explorer.readout and "not a hit" in explorer.move(rank=5015)
    for name in ("dusp1", " DUSP1 ", "ENSG00000120129"):
        explorer.move(rank=1)
        assert explorer.move(name=name).startswith("DUSP1 is a hit")
        assert explorer.controls["rank"].value == 2 and explorer.controls["name"].value == name
    assert explorer.move(name="TNMD").startswith("No tested gene is called 'TNMD'")  # it has no reads
    assert "log_cpm" not in frames(explorer.chart)[0]
    assert explorer.move(name=" ").startswith("Type a gene's symbol or id, such as CACNB2")
    assert explorer.move(rank=1).startswith("CACNB2")


def test_bh_with_nothing_to_find():
    ends = sweep(explore.benjamini_hochberg(np.linspace(0.01, 1, 100)))["q"]
    assert all(readout.startswith("No hits") for readout in ends)


def test_the_true_fdp_averages_pi0_times_q():
    explorer = explore.false_discoveries()
    nothing_changed = sweep(explorer)["null_share"][1]
    assert "100.0% with p < 0.05" in nothing_changed and "No gene changed" in nothing_changed
    fdp = [number("#% with BH", explorer.move(null_share=0.5, draw=draw)) for draw in range(1, 11)]
    assert np.mean(fdp) == pytest.approx(0.5 * 5, abs=4 * stats.sem(fdp))
