"""The exercises of lessons 2 to 5 accept the right number, and recognise the usual slips."""

import pandas as pd
import pytest
from scipy import stats

import voomkit as vk
from voomkit.course import check
from voomkit.course.answers import false_discovery_rate, linear_models, mean_variance, shrinkage

A, B = [6.1, 6.3, 6.2], [6.6, 6.9, 6.6]
EIGHT = [0.2, 0.045, 0.002, 0.7, 0.06, 0.03, 0.09, 0.04]
THREE = pd.Series([1, 3, 4, 6, 7, 9]), pd.Series(list("aabbcc"))


@pytest.mark.parametrize(
    ("answer", "right", "slip", "remark"),
    [
        (linear_models.t_statistic(A, B), stats.ttest_ind(B, A).statistic, -4.33, "other way"),
        (linear_models.paired_t([1, 2, 3]), 2 * 3**0.5, 2, "divides by the SD"),
        (linear_models.one_against_the_rest(*THREE, "a"), -4.5, 4.5, "Put a first"),
        (linear_models.interaction(pd.Series([-2.0, -1.5])), -0.5, -1.75, "average effect"),
        (shrinkage.own_share(5.8254), 0.92, 68 / 73.83, "two group means"),
        (shrinkage.own_share(5.8254), 67 / 72.83, 69 / 74.83, "costs 2 df"),
        (mean_variance.toy_factor(), 40 / 100, 100 / 40, "scales the library size"),
        (mean_variance.cv_at_depth(), 0.3, 0.09, "square root"),
        (false_discovery_rate.bh_hits(EIGHT, 0.1), 5, 1, "Do not stop"),
        (false_discovery_rate.hits_in_shortlist(EIGHT, 0.05), 4, 1, "honest count"),
        (false_discovery_rate.fdr_at_cutoff([0.001, 0.002, 0.3, 0.8], 0.01), 0.01, 0.02, "π0 to be 1"),
    ],
)
def test_right_and_wrong(answer, right, slip, remark, capsys):
    check(right, answer)
    check(slip, answer)
    first, second = capsys.readouterr().out.splitlines()
    assert first == "Correct." and remark in second


@pytest.mark.parametrize("given", [(0.68 / 0.32) ** 4, 94.9 / 4.7, 20])
def test_the_lesson_s_rounded_numbers_give_the_weight_ratio(given, filtered, capsys):
    check(given, mean_variance.weight_ratio(vk.voom(filtered, "~ cell + dex", span=0.4)))
    assert capsys.readouterr().out == "Correct.\n"
