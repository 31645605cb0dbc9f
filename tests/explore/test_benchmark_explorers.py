import re

import numpy as np
import pandas as pd
import pytest
from explorer_checks import frames, sweep

import voomkit as vk
from voomkit import evaluate as ev, explore, plots
from voomkit.course import check
from voomkit.course.answers import quantifiers, zero_counts


def numbers(readout):
    return [float(number) for number in re.findall(r"\d+\.\d+", readout)]


@pytest.fixture(scope="module")
def quantified():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"condition": list("AABB")})
    features = pd.DataFrame({"sign": np.resize([0, 1, 0, -1], 400)})
    truth = rng.uniform(-3, 7, (400, 1)) + np.outer(features["sign"], [0, 0, 1, 1])
    values = {name: pd.DataFrame(2 ** rng.normal(truth, sd)) for name, sd in {"good": 0.1, "poor": 1}.items()}
    return ev.Quantifications(values, samples, features)


def test_correlation_follows_the_papers_formula_and_is_blind_to_bias():
    explorer = explore.correlation(pd.Series(np.random.default_rng(1).normal(4, 2, 5000)))
    readouts = {name: list(map(numbers, ends)) for name, ends in sweep(explorer).items()}
    assert numbers(explorer.readout) == pytest.approx([1 / np.sqrt(1 + 1 / 4), 1], abs=0.02)
    unbiased, biased = readouts["bias"]
    assert biased[0] == unbiased[0] and biased[1] == pytest.approx(np.sqrt(1 + 3**2), abs=0.05)
    narrow, wide = readouts["spread"]
    assert narrow[0] < 0.5 < 0.97 < wide[0] and narrow[1] == wide[1]


def test_a_filter_that_removes_real_changes_lowers_the_area(quantified):
    none, strict = map(numbers, sweep(explore.expression_filter(quantified))["min_tpm"])
    assert none[0] > strict[0] and none[0] > none[1]


def test_the_unit_matters_on_the_log_scale_only():
    data = ev.expressed(vk.simulate.silenced(n_genes=2000, share=0.2).data)
    p = ev.p_values(ev.both_vooms(data, "~ group"), "group[B] - group[A]")
    explorer = explore.signal_to_noise(data, "group", p)
    assert explorer.move(per=1e5) == explorer.move(per=1e8)
    explorer.move(scale="log", per=1e6)
    low, high = sweep(explorer)["per"]
    assert low != high


def test_silent_groups_raise_plain_vooms_false_positives():
    none, many = sweep(explore.structural_zeros(n_genes=4000))["silent_groups"]
    assert max(numbers(none)[1:]) < 2.5
    assert numbers(many)[1] > 5 > 2.5 > numbers(many)[2]


def test_only_kept_promises_are_filled():
    cutoffs = pd.DataFrame(
        {"method": "m", "fdr": [0.01, 0.05], "achieved_fdr": [0.02, 0.05], "power": [0.5, 0.6]}
    )
    chart = plots.power_against_fdr(cutoffs)
    hollow, filled = frames(chart)[-2:]
    assert (hollow["x"].tolist(), filled["x"].tolist()) == ([0.02], [0.05])
    assert [layer["mark"]["type"] for layer in chart.to_dict()["layer"][-2:]] == ["point", "circle"]


def test_genes_are_coloured_by_their_own_labels():
    ratios = pd.DataFrame({"mean": [1, 2, 3], "sd": 1}, list("abc"))
    labels = pd.Series([True, None, False], list("cba"), dtype="boolean")
    (points,) = frames(plots.signal_against_noise(ratios, labels, "CPM"))
    assert points["group"].tolist() == ["called false", "grey zone", "called true"]


def test_a_trend_of_medians_ignores_the_long_tail():
    """Exponential values have mean 1 and median ln 2, each with a standard error of 1 / sqrt(n)."""
    rng, n = np.random.default_rng(0), 20_000
    metric = pd.DataFrame({"method": "m", "abundance": rng.uniform(0, 8, n), "sd": rng.exponential(size=n)})
    for average, expected in {"mean": 1, "median": np.log(2)}.items():
        trend = ev.abundance_trend(metric, average=average)
        assert trend["sd"].mean() == pytest.approx(expected, abs=4 / np.sqrt(n))


def test_fold_change_trend_reaches_the_truth(quantified):
    trend = frames(plots.metric_by_abundance(ev.fold_changes(quantified)))[0]
    strong = trend[(trend["group"] == "good") & (trend["x"] > 4)]
    assert strong["y"].tolist() == pytest.approx([1] * len(strong), abs=0.08)


@pytest.mark.parametrize(
    ("answer", "right", "wrong", "remark"),
    [
        (quantifiers.correlation(2, 1), 0.894, 0.8, "square root"),
        (zero_counts.theoretical_ratio(100, 0.3), 3.16, 1.796, "Square the biological CV"),
        (zero_counts.residual_df(5, 4, 3), 6, 15, "plain voom"),
    ],
)
def test_exercises_explain_likely_mistakes(capsys, answer, right, wrong, remark):
    check(right, answer)
    check(wrong, answer)
    first, second = capsys.readouterr().out.splitlines()
    assert first == "Correct." and remark in second
