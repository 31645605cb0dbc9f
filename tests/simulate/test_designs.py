"""The simulated counts have the moments that the papers prescribe."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit import simulate

DESIGNS = [simulate.law_2014, simulate.liu_2015, simulate.silenced, simulate.repeated_measures]


def dispersion_factors(simulation, depth, bcv):
    """By gene and sample, an unbiased estimate of the dispersion over its trend. For null simulations."""
    mean = (
        np.outer(simulation.truth["baseline_cpm"], np.broadcast_to(depth, len(simulation.data.samples))) / 1e6
    )
    return ((simulation.data.counts - mean) ** 2 - mean) / mean**2 / (bcv + mean**-0.5) ** 2


@pytest.mark.parametrize("design", DESIGNS)
def test_the_seed_alone_decides_the_counts(design):
    first, again, other = (design(seed, n_genes=500).data.counts for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("dispersion", [0, 0.04, 1])
def test_negative_binomial_moments(dispersion):
    counts = simulate.negative_binomial(np.full(200_000, 50), dispersion)
    assert counts.mean() == pytest.approx(50, rel=0.01)
    assert counts.var() == pytest.approx(50 + dispersion * 50**2, rel=0.03)


def test_baseline_has_the_shape_of_airway(airway):
    totals = airway.counts[vk.filter_by_expr(airway, group="dex")].sum(axis=1)
    shares, levels = simulate.baseline(), [0.1, 0.25, 0.75, 0.9]
    assert shares.sum() == pytest.approx(1)
    expected = np.quantile(totals, levels) / totals.median()
    np.testing.assert_allclose(np.quantile(shares, levels) / np.median(shares), expected, rtol=0.01)


@pytest.mark.parametrize(("imbalance", "millions"), [(1, [11] * 6), (10, [20, 2] * 3)])
def test_2014_library_sizes(imbalance, millions):
    data = simulate.law_2014(n_de=0, imbalance=imbalance).data
    np.testing.assert_allclose(data.lib_size / 1e6, millions, rtol=0.05)


@pytest.mark.parametrize(
    ("dispersions", "mean", "log_sd"),
    [("inverse-chi-square", 40 / 38, 0.226), ("log-normal", np.exp(0.25**2 / 2), 0.25)],  # sqrt(trigamma(20))
)
def test_2014_dispersions(dispersions, mean, log_sd):
    simulation = simulate.law_2014(n_genes=3000, replicates=1000, n_de=0, dispersions=dispersions)
    by_gene = dispersion_factors(simulation, 11e6, 0.2).mean(axis=1)
    assert by_gene.mean() == pytest.approx(mean, rel=0.015)
    assert np.log(by_gene).std() == pytest.approx(log_sd, rel=0.05)


def test_a_hundred_genes_are_doubled_in_each_group():
    simulation = simulate.law_2014(replicates=50)
    counts, log_fc = simulation.data.counts, simulation.truth["log_fc"]
    assert log_fc.value_counts().to_dict() == {0: 9800, 1: 100, -1: 100}
    seen = np.log2(counts.filter(like="B").sum(axis=1) / counts.filter(like="A").sum(axis=1))
    np.testing.assert_allclose(seen.groupby(log_fc).mean(), [-1, 0, 1], atol=0.04)


def test_the_same_genes_change_whatever_the_libraries():
    assert simulate.law_2014(3).truth.equals(simulate.law_2014(3, replicates=5, imbalance=10).truth)


def test_2015_noisy_samples():
    simulation = simulate.liu_2015(
        n_genes=50_000, n_de=0, replicates=(3, 4), noise=8, noisy=["A1", "B4"], noisy_depth=0.5, depth=1e8
    )
    noisy = simulation.data.samples["noisy"]
    assert list(noisy.index[noisy]) == ["A1", "B4"]
    factors = dispersion_factors(simulation, np.where(noisy, 5e7, 1e8), 0.1).mean()
    np.testing.assert_allclose(factors, np.where(noisy, 8, 1) * 5 / 3, rtol=0.1)


def test_silenced_genes_are_zero_in_one_group_and_mostly_weak():
    simulation = simulate.silenced()
    counts, truth = simulation.data.counts, simulation.truth
    assert counts.shape == (30_000, 10)
    assert truth["is_de"].sum() == 1500
    for group, log_fc in [("A", np.inf), ("B", -np.inf)]:
        off = truth["log_fc"] == log_fc
        assert 650 < off.sum() < 850
        assert not counts[off].filter(like=group).to_numpy().any()
    assert counts[truth["is_de"]].any(axis=1).all()
    weak = truth["baseline_cpm"] < truth["baseline_cpm"].median()
    assert weak[truth["is_de"]].mean() == pytest.approx(2.5 / 4, abs=0.04)


@pytest.mark.parametrize(("paired", "partner"), [(True, "B1"), (False, "A2")])
def test_a_subjects_two_samples_share_its_shift(paired, partner):
    simulation = simulate.repeated_measures(paired=paired, n_de=0, depth=1e9)
    assert simulation.data.samples.loc[["A1", partner], "subject"].tolist() == ["s1", "s1"]
    shifts = vk.log_cpm(simulation.data).sub(np.log2(simulation.truth["baseline_cpm"]), axis=0).cov()
    assert shifts.loc["A1", partner] == pytest.approx(0.4**2, abs=0.01)
    assert shifts.loc["A1", "A3"] == pytest.approx(0, abs=0.01)


def test_random_split_uses_real_samples_once(airway):
    split = simulate.random_split(0, data=airway)
    assert split.data.samples["group"].tolist() == list("AAABBB")
    pd.testing.assert_frame_equal(split.data.counts, airway.counts[split.data.counts.columns.unique()])
    assert not split.is_de.any()


def test_spike_ins_are_half_changed_in_the_stated_direction(dataset):
    dataset("seqc")
    spikes = simulate.spike_ins()
    assert spikes.is_de.value_counts().to_dict() == {True: 69, False: 69}
    table = vk.top_table(vk.ebayes(vk.voom_lm_fit(spikes.data, spikes.formula)), spikes.contrast)
    medians = table["log_fc"].groupby(spikes.truth["log_fc"]).median()
    np.testing.assert_allclose(medians, np.log2([1 / 4, 1, 1.5, 2]), atol=0.25)


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        (simulate.law_2014, {"n_genes": 100}, "n_de must be a whole number from 0 to 100"),
        (simulate.law_2014, {"n_genes": 10**9}, "n_genes"),
        (simulate.law_2014, {"replicates": 10**6}, "replicates"),
        (simulate.law_2014, {"replicates": 2.5}, "replicates"),
        (simulate.law_2014, {"replicates": (3, 3, 3)}, "two for groups"),
        (simulate.law_2014, {"depth": 11}, "depth"),
        (simulate.law_2014, {"bcv": np.nan}, "bcv"),
        (simulate.law_2014, {"seed": -1}, "seed"),
        (simulate.law_2014, {"dispersions": "lognormal"}, "did you mean 'log-normal'"),
        (simulate.liu_2015, {"noisy": ["B4"]}, "Unknown sample 'B4'"),
        (simulate.silenced, {"share": 5}, "share"),
        (simulate.repeated_measures, {"paired": False, "subjects": 5}, "even number"),
        *((simulate.planted, {"data": None, "sizes": sizes}, "two or more") for sizes in [(8,), (0, 4), 3]),
        (simulate.negative_binomial, {"mean": -1, "dispersion": 0}, "not negative"),
    ],
)
def test_bad_settings_are_refused(design, options, message):
    with pytest.raises(vk.InputError, match=message):
        design(**options)
