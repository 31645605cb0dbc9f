"""The claims that Liu et al. 2015 make from their simulations, with limma's prior of 10 genes."""

from functools import partial

import pytest
from standard_errors import is_above, may_be_at_most, may_equal

from voomkit import evaluate, simulate

WEIGHTED = ["voom + sample weights", "voom + group weights"]
strategies = partial(evaluate.six_strategies, prior_n=10)


def by_seed(study, score):
    """A column for each strategy. All saw the same counts, so their differences are paired."""
    return study.runs.pivot(index="seed", columns="method", values=score)


@pytest.fixture(scope="module")
def changed():
    return evaluate.study(simulate.liu_2015, strategies, range(6), vary={"noise": [1, 4, 8]})


def test_weights_hold_the_type_i_error_and_are_less_conservative_than_none():
    rates = by_seed(evaluate.study(simulate.liu_2015, strategies, range(6), noise=8, n_de=0), "type_i_error")
    for weighted, unweighted in zip(WEIGHTED, ["voom", "no weights"]):
        assert may_be_at_most(rates[weighted], 0.01)
        assert is_above(rates[weighted] - rates[unweighted], 0)
    assert may_equal(rates["no weights"], 0.005)  # the paper: about half of the nominal rate


def test_weights_cost_nothing_when_no_sample_is_noisy(changed):
    power = by_seed(changed.at(noise=1), "power")
    assert may_be_at_most(power["voom"] - power["voom + sample weights"], 0)
    assert is_above(power["voom"] - power["voom, sample removed"], 0)


@pytest.mark.parametrize("noise", [4, 8])
def test_weights_keep_the_most_power_and_rank_best(changed, noise):
    scores = changed.summary.loc[noise]
    assert set(scores["power"].nlargest(2).index) == set(WEIGHTED)
    assert set(scores["false_in_top"].nsmallest(2).index) == set(WEIGHTED)


def test_no_weights_loses_power_fastest(changed):
    assert changed.summary.loc[4, "power"].idxmin() == "no weights"
