"""`analyze`, with its defaults, where there is nothing to find."""

import pytest

import voomkit as vk
from voomkit import evaluate, simulate

HELD = 0.0125  # a quarter above the nominal 1%


def null_study(design, simulations, settings, formula="~ group", **options):
    def analyse(simulation):
        result = vk.analyze(simulation.data, formula, simulation.contrast, **options)
        return result.tables[simulation.contrast]["p_value"]

    return evaluate.study(design, analyse, range(simulations), fdr=0.05, **settings).runs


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
    assert 0.002 < runs["type_i_error"].mean() < HELD
    assert runs["false_hits"].mean() < 1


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
    assert 0.0075 < runs["type_i_error"].mean() < HELD
    assert runs["false_hits"].mean() < 1


def test_repeated_measures_taken_for_replicates_would_fail():
    assert (
        null_study(simulate.repeated_measures, 2, {"n_de": 0, "paired": False})["type_i_error"].mean() > 0.03
    )


@pytest.fixture(scope="module")
def women(dataset):
    nigerian = dataset("nigerian")
    return nigerian.subset(samples=nigerian.samples["sex"] == "female")


@pytest.mark.parametrize("sample_weights", [False, True])
def test_on_random_splits_of_real_samples(women, sample_weights):
    runs = null_study(simulate.random_split, 60, {"data": women}, sample_weights=sample_weights)
    assert runs["type_i_error"].mean() < 0.02
    assert (runs["false_hits"] > 10).mean() <= 0.05


def test_limmas_prior_would_fail_on_real_splits(women):
    runs = null_study(simulate.random_split, 20, {"data": women}, sample_weights=True, prior_n=10)
    assert runs["type_i_error"].mean() > 0.02
