"""`analyze`, with its defaults, where there is nothing to find."""

import pytest
from standard_errors import holds_the_fdr, interval, is_above, may_be_at_most

import voomkit as vk
from voomkit import evaluate, simulate

ALPHA, FDR = 0.01, 0.05


def null_study(design, simulations, settings, formula="~ group", **options):
    def analyse(simulation):
        result = vk.analyze(simulation.data, formula, simulation.contrast, **options)
        return result.tables[simulation.contrast]["p_value"]

    return evaluate.study(design, analyse, range(simulations), fdr=FDR, alpha=ALPHA, **settings).runs


def assert_held(runs, least=ALPHA / 2):
    assert interval(runs["type_i_error"])[1] > least, "a test that seldom rejects holds any rate"
    assert may_be_at_most(runs["type_i_error"], ALPHA)
    assert holds_the_fdr(runs, FDR)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"noise": 8}, {}),
        ({"noise": 1}, {"sample_weights": True}),
        ({"noise": 8}, {"sample_weights": True}),
        ({"noise": 8}, {"sample_weights": True, "method": "trend", "robust": True}),
        (
            {"noise": 4, "replicates": (3, 4), "noisy": ["A1", "B4"], "noisy_depth": 0.5},
            {"sample_weights": True},
        ),
    ],
)
def test_with_a_noisy_sample(settings, options):
    runs = null_study(simulate.liu_2015, 6, settings | {"n_de": 0}, **options)
    assert_held(runs, ALPHA / 5)  # with no weights, one noisy sample makes limma conservative


@pytest.mark.parametrize(
    ("paired", "options"),
    [
        (True, {"formula": "~ subject + group"}),
        (True, {"block": "subject"}),
        (False, {"block": "subject"}),
        (False, {"block": "subject", "sample_weights": True}),
    ],
)
def test_with_repeated_measures(paired, options):
    runs = null_study(simulate.repeated_measures, 5, {"n_de": 0, "paired": paired}, **options)
    # With three subjects a group, the stricter test limits the prior to 8 df, which is conservative here.
    assert_held(runs, ALPHA / 2 if paired else ALPHA / 5)


def test_repeated_measures_taken_for_replicates_would_fail():
    runs = null_study(simulate.repeated_measures, 4, {"n_de": 0, "paired": False})
    assert is_above(runs["type_i_error"], ALPHA)


@pytest.fixture(scope="module")
def women(dataset):
    nigerian = dataset("nigerian")
    return nigerian.subset(samples=nigerian.samples["sex"] == "female")


@pytest.mark.parametrize("sample_weights", [False, True])
def test_on_random_splits_of_real_samples(women, sample_weights):
    runs = null_study(simulate.random_split, 60, {"data": women}, sample_weights=sample_weights)
    assert_held(runs)


def test_limmas_prior_would_fail_on_real_splits(women):
    limmas = {"sample_weights": True, "prior_n": 10, "variance": "pooled"}
    runs = null_study(simulate.random_split, 20, {"data": women}, **limmas)
    assert is_above(runs["type_i_error"], ALPHA)
