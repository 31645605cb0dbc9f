"""Studies average what the scores say, and stored results join only their own experiments."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind

import voomkit as vk
from voomkit import evaluate, simulate

STORED = {"edgeR exact (stored)", "edgeR QL (stored)", "DESeq2 (stored)"}


def stored_methods(seeds=range(2), **options):
    study = evaluate.study(simulate.law_2014, evaluate.four_tests, seeds, **options).with_stored()
    return set(study.summary.index.get_level_values("method")) & STORED


def test_a_study_is_the_mean_of_its_experiments():
    study = evaluate.study(
        simulate.law_2014, evaluate.four_tests, [4, 7], vary={"imbalance": [1, 10]}, n_genes=1000, top=50
    )
    hits, false = [], []
    for seed in (4, 7):
        simulation = simulate.law_2014(seed, imbalance=10, n_genes=1000)
        p = evaluate.four_tests(simulation)["voom"]
        hits.append((simulation.is_de & (vk.p_adjust(p) < 0.1)).sum())
        false.append((~simulation.is_de[p.nsmallest(50).index]).sum())
    assert study.summary.loc[(10, "voom"), ["true_hits", "false_in_top"]].tolist() == [
        np.mean(hits),
        np.mean(false),
    ]
    assert study.standard_errors.loc[(10, "voom"), "true_hits"] == pytest.approx(np.ptp(hits) / 2)
    assert study.table("true_hits").loc["voom", ("true_hits", 10)] == np.mean(hits)
    assert study.at(imbalance=10).table().loc["voom", "true_hits"] == np.mean(hits)
    last = study.false_discoveries.query("imbalance == 10 and method == 'voom'").iloc[-1]
    assert (last["selected"], last["false_discoveries"]) == (50, np.mean(false))


def test_settings_that_give_the_same_counts_keep_their_own_scores():
    def normalised(seed, norm):
        made = simulate.law_2014(seed, n_genes=1000, n_de=300, fold_change=4)
        return replace(made, data=vk.norm_lib_sizes(made.data, norm))

    study = evaluate.study(normalised, evaluate.four_tests, [0], vary={"norm": ["none", "TMM"]})
    for norm in ("none", "TMM"):
        alone = evaluate.study(normalised, evaluate.four_tests, [0], norm=norm)
        assert study.at(norm=norm).summary.equals(alone.summary)
    assert not study.at(norm="none").summary.equals(study.at(norm="TMM").summary)


def test_the_t_test_is_students():
    simulation = simulate.law_2014(n_genes=500)
    values = vk.log_cpm(simulation.data)
    expected = ttest_ind(values.filter(like="A"), values.filter(like="B"), axis=1).pvalue
    np.testing.assert_allclose(evaluate.four_tests(simulation)["t-test"], expected, rtol=1e-8)


@pytest.mark.parametrize("paired", [True, False])
def test_subjects_nested_in_groups_are_not_a_fixed_effect(paired):
    p = evaluate.subject_models(simulate.repeated_measures(paired=paired, n_genes=500))
    assert ("fixed effect" in p) == paired


def test_stored_results_cover_the_papers_settings():
    assert stored_methods([0, 19], vary={"n_de": [0, 200], "imbalance": [1, 10]}, fdr=0.05, top=100) == STORED


@pytest.mark.parametrize(
    "options",
    [
        {"seeds": [19, 20]},
        {"vary": {"imbalance": [1, 5]}},
        {"n_genes": 2000},
        {"bcv": 0.21},
        {"dispersions": "log-normal"},
        {"fdr": 0.2},
        {"alpha": 0.001},
        {"top": 201},
    ],
)
def test_stored_results_are_not_shown_for_anything_else(options):
    assert not stored_methods(**options)


def test_stored_results_are_added_once():
    study = evaluate.study(simulate.law_2014, evaluate.four_tests, [0]).with_stored()
    assert study.with_stored().runs.equals(study.runs)


@pytest.mark.parametrize(("seeds", "message"), [(20, r"range\(20\)"), ([], "empty")])
def test_bad_seeds_are_refused(seeds, message):
    with pytest.raises(vk.InputError, match=message):
        evaluate.study(simulate.law_2014, evaluate.four_tests, seeds)
