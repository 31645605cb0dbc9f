"""The claims that Law et al. 2014 make from their simulations."""

import pytest

from voomkit import evaluate, simulate


@pytest.fixture(scope="module")
def null():
    return evaluate.study(
        simulate.law_2014, evaluate.four_tests, range(20), vary={"imbalance": [1, 10]}, n_de=0
    )


@pytest.fixture(scope="module")
def changed():
    return evaluate.study(simulate.law_2014, evaluate.four_tests, range(20), vary={"imbalance": [1, 10]})


@pytest.mark.parametrize("imbalance", [1, 10])
def test_vooms_type_i_error_is_at_or_just_under_nominal(null, imbalance):
    rate, error = (t.loc[(imbalance, "voom"), "type_i_error"] for t in (null.summary, null.standard_errors))
    assert 0.008 < rate < 0.01 + 3 * error


def test_limma_trend_is_conservative_with_unequal_libraries(null):
    assert null.summary.loc[(10, "limma-trend"), "type_i_error"] < 0.009


def test_edgers_exact_test_is_liberal(null):
    assert null.with_stored().summary.loc[(1, "edgeR exact (stored)"), "type_i_error"] > 0.01


def test_voom_has_the_most_power_and_holds_the_fdr(changed):
    for imbalance in (1, 10):
        scores, errors = changed.summary.loc[imbalance], changed.standard_errors.loc[imbalance]
        assert scores.loc["voom", "power"] > 0.95 * scores["power"].max()
        assert scores.loc["voom", "achieved_fdr"] < 0.1 + 3 * errors.loc["voom", "achieved_fdr"]


def test_voom_has_the_fewest_false_discoveries_with_unequal_libraries(changed):
    false = changed.summary.loc[10, "false_in_top"].sort_values()
    assert list(false.index) == ["voom", "limma-trend", "limma, no trend", "t-test"]


def test_limma_trend_matches_voom_with_equal_libraries(changed):
    false = changed.summary.loc[1, "false_in_top"]
    assert false["limma-trend"] == pytest.approx(false["voom"], rel=0.02)


def test_the_shape_of_the_dispersions_hardly_matters(changed):
    other = evaluate.study(
        simulate.law_2014, evaluate.four_tests, range(10), imbalance=10, dispersions="log-normal"
    )
    expected = changed.summary.loc[10, "false_in_top"].to_dict()
    assert other.summary["false_in_top"].to_dict() == pytest.approx(expected, rel=0.1)
