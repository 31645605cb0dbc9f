"""Scores and curves against hand calculations."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import voomkit as vk
from voomkit import evaluate

# Benjamini-Hochberg gives 0.006, 0.012, 0.04, 0.06, 0.6, 0.9.
P = pd.Series([0.001, 0.004, 0.02, 0.04, 0.5, 0.9], list("abcdef"))
IS_DE = pd.Series([True, False, True, False, True, False], list("abcdef"))


def test_rates():
    assert evaluate.type_i_error(P, IS_DE) == pytest.approx(1 / 3)
    assert evaluate.type_i_error(P, alpha=0.05) == pytest.approx(4 / 6)
    assert evaluate.power(P, IS_DE, 0.05) == pytest.approx(2 / 3)
    assert evaluate.achieved_fdr(P, IS_DE, 0.05) == pytest.approx(1 / 3)
    assert evaluate.achieved_fdr(P, IS_DE, 0.001) == 0


def test_power_and_fdr_at_several_cutoffs():
    rows = evaluate.power_and_fdr(P, IS_DE)
    expected = [[0.01, 1 / 3, 0], [0.05, 2 / 3, 1 / 3], [0.1, 2 / 3, 1 / 2]]
    np.testing.assert_allclose(rows[["fdr", "power", "achieved_fdr"]], expected)


def test_methods_are_columns_and_genes_match_by_name():
    table = pd.DataFrame({"good": P, "bad": 1 - P}).iloc[::-1]
    assert evaluate.power(table, IS_DE, 0.05).to_dict() == {"good": 2 / 3, "bad": 0}


def test_an_untested_gene_costs_power_and_ranks_last():
    scores = evaluate.score(P.drop(["a", "f"]), IS_DE, fdr=0.05).iloc[0]
    assert (scores["power"], scores["type_i_error"]) == (1 / 3, 1 / 2)
    curve = evaluate.false_discovery_curve(P.drop("a"), IS_DE)
    assert curve["false_discoveries"].tolist() == [1, 1, 2, 2, 3, 3]


def test_a_gene_without_truth_is_adjusted_for_but_not_scored():
    scores = evaluate.score(P, IS_DE[["a", "b", "c"]], fdr=0.03).iloc[0]
    assert (scores["true_hits"], scores["false_hits"]) == (1, 1)


def test_ties_share_their_false_discoveries():
    tied = pd.Series([0.1, 0.2, 0.2, 0.2, 0.2, 0.9], P.index)
    curve = evaluate.false_discovery_curve(tied, IS_DE, top=5)
    assert curve["false_discoveries"].tolist() == [0, 0.5, 1, 1.5, 2]


def test_roc_and_areas():
    curve = evaluate.roc(P, IS_DE)
    np.testing.assert_allclose(curve[["fpr", "tpr"]].T * 3, [[0, 0, 1, 1, 2, 2, 3], [0, 1, 1, 2, 2, 3, 3]])
    assert evaluate.partial_auc(P, IS_DE) == pytest.approx(6 / 9)
    assert evaluate.partial_auc(P, IS_DE, 1 / 3) == pytest.approx(1 / 9)
    assert evaluate.partial_auc(P, IS_DE, 0.5) == pytest.approx(1 / 9 + 1 / 9)


@pytest.mark.parametrize("max_fpr", [0.05, 0.5, 1])
def test_standardised_area_runs_from_guessing_to_perfect(max_fpr):
    p = pd.DataFrame({"guess": 0.5, "perfect": 1.0 - IS_DE})
    np.testing.assert_allclose(evaluate.partial_auc(p, IS_DE, max_fpr, standardize=True), [0.5, 1])


def test_the_whole_area_is_the_mann_whitney_statistic():
    rng = np.random.default_rng(0)
    is_de = pd.Series(rng.random(500) < 0.3)
    p = (rng.random(500) ** (1 + 2 * is_de)).round(2)
    u = mannwhitneyu(p[~is_de], p[is_de]).statistic
    assert evaluate.partial_auc(p, is_de) == pytest.approx(u / is_de.sum() / (~is_de).sum())


@pytest.mark.parametrize(
    ("p", "is_de", "message"),
    [
        (P * 10, IS_DE, "outside 0 to 1"),
        (P.to_frame().assign(symbol="XIST"), IS_DE, "must be numbers"),
        (P.reset_index(drop=True), IS_DE, "same gene ids"),
        (P, IS_DE * -1.5, "True or False"),
        (P.rename({"b": "a"}), IS_DE, "'a' is listed twice"),
        (P, IS_DE | True, "both changed and unchanged"),
    ],
)
def test_bad_input_is_refused(p, is_de, message):
    with pytest.raises(vk.InputError, match=message):
        evaluate.roc(p, is_de)
