"""What must not change a result, and error rates where there is nothing to find."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ttest_ind

import voomkit as vk

SEEDS = st.integers(0, 2**32 - 1)
OPTIONS = st.sampled_from(
    [{}, {"robust": True}, {"method": "trend"}, {"sample_weights": True}, {"block": "litter"}, {"lfc": 0.5}]
)
CONTRASTS = {"t": "type[B] - type[A]", "f": "type"}


def experiment(seed):
    rng = np.random.default_rng(seed)
    samples = pd.DataFrame(
        {"type": list("AAAABBBCCCCC"), "lab": list("xyxyxyxyxyxy"), "litter": list("abcdabcdabcd")},
        index=[f"s{k:02}" for k in range(12)],
    )
    means = rng.lognormal(4, 1.5, (200, 1)) * rng.uniform(0.5, 2, 12)
    means[:20, 7:] = 0
    counts = rng.poisson(means * rng.lognormal(0, rng.uniform(0.1, 0.5, (200, 1)), (200, 12)))
    return pd.DataFrame(counts, [f"g{k:03}" for k in range(200)], samples.index), samples, rng


def assert_same(first, second):
    for name in CONTRASTS:
        ours, theirs = first.tables[name].sort_index(), second.tables[name].sort_index()
        # The means are named after the levels, and of two samples that tie, rests_on names the first.
        ours, theirs = (
            table.filter(regex="^(?!mean_)").assign(rests_on=table["rests_on"] != "")
            for table in (ours, theirs)
        )
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6, atol=1e-8)


@given(SEEDS, OPTIONS)
def test_the_order_of_genes_and_samples_does_not_matter(seed, options):
    counts, samples, rng = experiment(seed)
    shuffled = counts.iloc[rng.permutation(200), rng.permutation(12)]
    assert_same(
        vk.analyze(vk.Counts(counts, samples), "~ lab + type", CONTRASTS, **options),
        vk.analyze(
            vk.Counts(shuffled, samples.iloc[rng.permutation(12)]), "~ lab + type", CONTRASTS, **options
        ),
    )


@given(
    SEEDS, st.lists(st.text("abcXYZ +-/:()[]é*'", max_size=6), min_size=3, max_size=3), st.permutations("123")
)
def test_level_names_do_not_matter(seed, texts, digits):
    counts, samples, _ = experiment(seed)
    names = {old: f"{text}_{digit}".strip() for old, text, digit in zip("ABC", texts, digits)}
    renamed = {"t": f"type[{names['B']}] - type[{names['A']}]", "f": "type"}
    assert_same(
        vk.analyze(vk.Counts(counts, samples), "~ lab + type", CONTRASTS),
        vk.analyze(vk.Counts(counts, samples.replace({"type": names})), "~ lab + type", renamed),
    )


@given(
    SEEDS,
    OPTIONS,
    st.sampled_from(["~ 0 + type * lab", "~ 0 + lab * C(type)", "~ type + type:lab", "~ lab:type"]),
)
def test_the_coding_of_the_design_does_not_matter(seed, options, formula):
    data = vk.Counts(*experiment(seed)[:2])
    assert_same(
        vk.analyze(data, "~ lab * type", CONTRASTS, **options),
        vk.analyze(data, formula, CONTRASTS, **options),
    )


@given(SEEDS)
def test_a_design_is_matched_to_the_data_by_name(seed):
    counts, samples, rng = experiment(seed)
    data = vk.Counts(counts, samples)
    designs = [
        vk.model_matrix("~ lab + type", sheet) for sheet in (samples, samples.iloc[rng.permutation(12)])
    ]
    tables = [vk.top_table(vk.ebayes(vk.lm_fit(vk.voom(data, design))), CONTRASTS["t"]) for design in designs]
    pd.testing.assert_frame_equal(*(table.sort_index() for table in tables))


def test_inputs_are_left_as_they_were():
    counts, samples, _ = experiment(0)
    data = vk.Counts(counts, samples)
    before = data.counts.copy()
    vk.analyze(
        data, "~ type", CONTRASTS, sample_weights=True, block="litter", normalize="cyclicloess", filter=False
    )
    assert data.counts.equals(before) and (data.norm_factors == 1).all() and counts.equals(experiment(0)[0])


def test_many_columns_agree_with_a_fit_gene_by_gene():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"person": np.repeat([f"p{k}" for k in range(30)], 2), "time": ["a", "b"] * 30})
    values, weights = pd.DataFrame(rng.normal(size=(150, 60))), pd.DataFrame(rng.uniform(0.1, 9, (150, 60)))
    fit = vk.ebayes(vk.lm_fit(values, vk.model_matrix("~ person + time", samples), weights), df_prior=0)
    x, expected = fit.design.matrix.to_numpy(), []
    for y, w in zip(values.to_numpy(), weights.to_numpy()):
        covariance = np.linalg.inv(x.T * w @ x)
        b = covariance @ (x.T * w @ y)
        expected.append(b[-1] / np.sqrt(covariance[-1, -1] * w @ (y - x @ b) ** 2 / 29))
    assert_allclose(vk.top_table(fit, "time[b] - time[a]")["t"].sort_index(), expected, rtol=1e-8)


@pytest.mark.parametrize("options", [{}, {"robust": True, "sample_weights": True}])
def test_genes_silent_in_other_groups_hold_the_error_rate(options):
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"group": np.repeat(list("ABCD"), 3)}, index=[f"s{k}" for k in range(12)])
    dispersion = 0.04 * 10 / rng.chisquare(10, (20_000, 1))
    means = rng.lognormal(5, 1.2, (20_000, 1)) * rng.gamma(1 / dispersion, dispersion, (20_000, 12))
    means[:5000, 6:] = 0
    data = vk.Counts(pd.DataFrame(rng.poisson(means), columns=samples.index), samples)
    contrast = "group[B] - group[A]"

    def rejected(table):
        return (table["p_value"][table.index.astype(int) < 5000] < 0.01).mean()

    result = vk.analyze(data, "~ group", [contrast], **options)
    assert 0.005 < rejected(result.results[contrast].plain) < 0.015  # 1% within 3.5 standard errors
    assert rejected(result.tables[contrast]) < 0.015  # sample weights bring the stricter test
    assert rejected(vk.top_table(vk.ebayes(vk.lm_fit(vk.voom(result.data, "~ group"))), contrast)) > 0.02


def test_a_large_studys_correlation_from_some_genes_is_that_from_all(monkeypatch):
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"subject": np.repeat([f"p{k}" for k in range(100)], 4)}).add_prefix("s", axis=0)
    between = rng.lognormal(-0.2, 0.4, (10_000, 1)) * rng.normal(size=(10_000, 100)).repeat(4, axis=1)
    values = pd.DataFrame(between + rng.normal(size=between.shape), columns=samples.index)
    arguments = values, "subject", vk.model_matrix("~ 1", samples)
    from_some = vk.duplicate_correlation(*arguments)
    monkeypatch.setattr("voomkit.method.steps.blocks._ENOUGH_VALUES", 10**9)
    assert 0 < abs(from_some - vk.duplicate_correlation(*arguments)) < 0.01  # the tolerance against limma


@given(SEEDS)
def test_a_curve_reads_a_matrix_as_plain_interpolation_does(seed):
    rng = np.random.default_rng(seed)
    curve = vk.lowess(rng.normal(size=500).round(rng.integers(0, 6)), rng.normal(size=500), 0.3)
    x = np.append(rng.normal(0, 3, 5000), np.resize(curve.x, 200)).reshape(100, -1).T
    assert_allclose(curve(x), np.interp(x, curve.x, curve.y), rtol=0, atol=1e-11)


@pytest.mark.parametrize("options", [{}, {"robust": True, "trend": True}, {"df_prior": 0}])
def test_one_gene_gets_the_ordinary_t_test(options):
    design = vk.model_matrix("~ group", pd.DataFrame({"group": list("AAABBB")}))
    fit = vk.ebayes(vk.lm_fit(pd.DataFrame([[1, 2, 3, 5, 6, 9]]), design), **options)
    expected = ttest_ind([5, 6, 9], [1, 2, 3])
    row = vk.top_table(fit, "group[B] - group[A]").iloc[0]
    assert_allclose(row[["t", "p_value", "ci_low", "ci_high"]], [*expected, *expected.confidence_interval()])
