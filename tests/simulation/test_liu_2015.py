"""The claims that Liu et al. 2015 make from their simulations, with limma's prior of 10 genes."""

from functools import partial

import pytest

from voomkit import evaluate, simulate

WEIGHTED = ["voom + sample weights", "voom + group weights"]
strategies = partial(evaluate.six_strategies, prior_n=10)


@pytest.fixture(scope="module")
def changed():
    return evaluate.study(simulate.liu_2015, strategies, range(6), vary={"noise": [1, 4, 8]}).summary


def test_weights_hold_the_type_i_error_while_voom_alone_loses_half():
    rates = evaluate.study(simulate.liu_2015, strategies, range(6), noise=8, n_de=0).summary["type_i_error"]
    assert rates[WEIGHTED].between(0.008, 0.011).all()
    assert rates[["no weights", "voom"]].between(0.003, 0.007).all()


def test_weights_cost_nothing_when_no_sample_is_noisy(changed):
    power = changed.loc[1, "power"]
    assert power["voom + sample weights"] == pytest.approx(power["voom"], rel=0.02)
    assert power["voom, sample removed"] < 0.9 * power["voom"]


@pytest.mark.parametrize("noise", [4, 8])
def test_weights_keep_the_most_power_and_rank_best(changed, noise):
    scores = changed.loc[noise]
    assert set(scores["power"].nlargest(2).index) == set(WEIGHTED)
    assert set(scores["false_in_top"].nsmallest(2).index) == set(WEIGHTED)


def test_no_weights_loses_power_fastest(changed):
    assert changed.loc[4, "power"].idxmin() == "no weights"
