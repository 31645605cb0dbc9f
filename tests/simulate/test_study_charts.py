"""The charts and explorers of studies show the study's own numbers."""

import numpy as np
import pandas as pd
import pytest
from explorer_checks import frames, sweep

import voomkit as vk
from voomkit import evaluate, explore, plots, simulate


@pytest.fixture(scope="module")
def study():
    vary = {"imbalance": [1, 10], "replicates": [2, 6]}
    return evaluate.study(simulate.law_2014, evaluate.four_tests, range(2), vary=vary, n_genes=1500)


def test_error_bars_are_two_standard_errors_in_percent(study):
    (rows,) = frames(plots.type_i_errors(study))
    np.testing.assert_allclose(rows["rate"], 100 * study.summary["type_i_error"])
    np.testing.assert_allclose(rows["high"] - rows["rate"], 200 * study.standard_errors["type_i_error"])
    assert rows["panel"].iloc[-1] == "imbalance = 10, replicates = 6"


def test_false_hits_are_stacked_on_true_ones(study):
    part = study.at(replicates=6)
    (rows,) = frames(plots.true_and_false_hits(part, ["equal", "unequal"]))
    bar = rows.query("panel == 'unequal' and method == 'voom' and kind == 'false'").iloc[0]
    true, false = study.summary.loc[(10, 6, "voom"), ["true_hits", "false_hits"]]
    assert (bar["start"], bar["end"]) == (true, true + false)


def test_bars_are_labelled_even_when_they_are_empty(study):
    (rows,) = frames(plots.true_and_false_hits(study.at(replicates=2, imbalance=1)))
    assert rows.query("method == 't-test' and kind == 'false'")["label"].item() == "0 + 0"
    (rows,) = frames(plots.method_bars(pd.Series({"a": 0, "b": 0.0123, "c": 135.4}), "Errors"))
    assert rows["label"].tolist() == ["0", "0.012", "135"]


def test_rankings_mark_each_false_gene_in_its_place():
    simulation = simulate.law_2014(n_genes=500, n_de=20)
    one = evaluate.study(lambda _: simulation, evaluate.four_tests, [0], top=40)
    best = evaluate.four_tests(simulation)["voom"].nsmallest(40).index
    (tiles,) = frames(plots.rankings(one))
    assert (tiles.query("method == 'voom'")["kind"] == "true").tolist() == simulation.is_de[best].tolist()


def test_a_method_keeps_its_colour_whatever_stands_beside_it():
    methods = ["mine", "DESeq2 (stored)", "edgeR exact (stored)", "voom"]
    chosen = plots.method_colors(methods)
    assert len(set(chosen.values())) == 4
    assert all(plots.method_colors([name]) == {name: chosen[name]} for name in methods[1:])


def test_curves_end_at_the_summary(study):
    (rows,) = frames(plots.false_discoveries(study))
    assert (
        rows.query("selected == 200")["false_discoveries"].tolist() == study.summary["false_in_top"].tolist()
    )


def test_method_curves_join_rows_in_order():
    simulation = simulate.law_2014(n_genes=500)
    curve = evaluate.roc(evaluate.four_tests(simulation), simulation.is_de)
    chart = plots.method_curves(curve, "fpr", "tpr")
    assert frames(chart)[0].sort_values("row")["y"].tolist() == curve["tpr"].tolist()
    assert chart.to_dict()["encoding"]["order"]["field"] == "row"


def test_settings_explorer(study):
    explorer = explore.settings(study, start={"replicates": 6}, imbalance="Imbalance")
    readouts = sweep(explorer)
    for end, replicates in zip(readouts["replicates"], (2, 6)):
        true, false = study.summary.loc[(1, replicates, "voom"), ["true_hits", "false_hits"]]
        assert f"voom {true:.0f} + {false:.0f}." in end


def test_settings_that_are_not_numbers_get_a_menu():
    vary = {"replicates": [(2, 3), (4, 5)], "dispersions": ["log-normal", "inverse-chi-square"]}
    study = evaluate.study(simulate.law_2014, evaluate.four_tests, [0], vary=vary, n_genes=500)
    assert set(sweep(explore.settings(study))) == set(vary)


def test_fold_change_explorer(airway):
    contrast = "dex[trt] - dex[untrt]"
    fit = vk.analyze(airway, "~ cell + dex", contrast).fit
    no_threshold, eightfold = sweep(explore.fold_change_threshold(fit, contrast))["fold"]
    n_hits = (vk.top_table(fit, contrast)["adj_p_value"] < 0.05).sum()
    assert f"the usual test. It lists {n_hits:,} genes" in no_threshold
    assert f"lists {(vk.treat(fit, contrast, 3)['adj_p_value'] < 0.05).sum()} genes" in eightfold


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.at(imbalance=3), "use one of '1', '10'"),
        (lambda study: explore.settings(study, replicate="n"), "did you mean 'replicates'"),
        (lambda study: explore.settings(study.at(imbalance=1, replicates=2)), "nothing to move"),
        (lambda study: plots.type_i_errors(study, ["one"]), "4 settings"),
    ],
)
def test_bad_requests_are_refused(study, call, message):
    with pytest.raises(vk.InputError, match=message):
        call(study)
