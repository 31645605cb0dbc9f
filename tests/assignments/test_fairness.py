"""Sound analyses get full marks and unsound ones do not. VOOMKIT_SEEDS=100 makes this a thorough trial."""

import os

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.assignments.answers import ASSIGNMENTS, tidy
from voomkit.assignments.experiments import experiment
from voomkit.assignments.marking import mark, solve

CODE = "bcdfgh"
DRUG = "treatment[drug] - treatment[control]"
SEEDS = range(int(os.environ.get("VOOMKIT_SEEDS", 1)))
METHODS = [
    {"norm": "none"},
    {"norm": "RLE", "robust": True, "min_count": 30},
    {"norm": "upperquartile", "method": "trend"},
    {"sample_weights": True},
    {"filter": False},
]


def make(name, fault, seed=0):
    assignment = ASSIGNMENTS[name]
    return experiment(np.random.default_rng(seed), CODE, assignment.dataset, assignment.factors, fault)


def remedies(made, formula):
    data, culprit = made.data, made.culprit
    if made.fault == "batch":
        return [(data, f"{formula} + {culprit[0]}", {}), (data, formula, {"hidden_factors": "auto"})]
    if made.fault == "lanes":
        return [(data.sum_by(culprit[0]), formula, {}), (data, formula, {"block": culprit[0]})]
    sheet = data.samples.copy()
    sheet.loc[culprit] = sheet.loc[culprit[::-1]].to_numpy()
    return [
        (data.subset(samples=sheet.index.drop(culprit)), formula, {}),
        (data.replace(samples=sheet), formula, {}),
    ]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "fault"),
    [(name, fault) for name, a in ASSIGNMENTS.items() for fault in a.faults if fault != "none"],
)
def test_marks_follow_soundness(name, fault, seed):
    assignment, made = ASSIGNMENTS[name], make(name, fault, seed)
    gene, expected = solve(assignment, made)
    formula = "~ " + " * ".join(assignment.factors)

    def tables(data, formula, options):
        return vk.analyze(data, formula, assignment.contrasts, **options).tables

    def share(answers):
        marks = mark(assignment, expected, answers, CODE)
        asked = answers.keys() & marks.keys()
        return sum(marks[each].points for each in asked) / sum(assignment.points[each] for each in asked)

    def lists(tables, column="adj_p_value", below=0.05):
        return {question: table[column] < below for question, table in tables.items()}

    usual, other = remedies(made, formula)
    for analysis in [other, *((*usual[:2], method) for method in METHODS), usual]:
        sound = tables(*analysis)
        log_fc = list(sound.values())[-1].at[gene, "log_fc"]
        sizes = {"fold": 2**log_fc, "log_fc": log_fc, "interaction_size": log_fc}
        assert share(lists(sound) | sizes) == 1, analysis[1:]
    assert share({"fold": 2**-log_fc, "log_fc": -log_fc, "interaction_size": -log_fc}) == 0
    assert share(lists(sound, "p_value")) < 0.75
    assert share(lists(sound, below=2)) == share(lists(sound, below=0)) == 0
    assert share(lists(tables(made.data, formula, {"separate_libraries": True}))) < 0.9
    if name == "interaction":  # comparing two lists of hits is no test of an interaction
        wild = assignment.contrasts["wild_hits"]
        both = vk.analyze(*usual[:2], [wild, wild.replace("wild", "mutant")]).tables
        in_wild, in_mutant = lists(both).values()
        assert share({"interaction_hits": in_wild ^ in_mutant}) < 0.75


def default_analysis(name, seed):
    """An assignment's data, its usual analysis, and a function that gives the fraction of the points for an answer."""
    assignment, made = ASSIGNMENTS[name], make(name, "none", seed)
    gene, expected = solve(assignment, made)

    def earns(question, answer):
        return (
            mark(assignment, expected, {question: answer}, CODE)[question].points
            / assignment.points[question]
        )

    return made, gene, vk.analyze(made.data, "~ treatment", {"drug": DRUG}), earns


@pytest.mark.parametrize("seed", SEEDS)
def test_effect_sizes_are_marked_against_the_usual_mistakes(seed):
    _, gene, result, earns = default_analysis("effects", seed)
    table = result.tables["drug"]
    is_hit, sure = table["adj_p_value"] < 0.05, table["lfsr"][table["lfsr"] < 0.2]
    assert earns("hits", is_hit) == 1
    assert [earns("shrunk_log_fc", table.at[gene, column]) for column in ("shrunk_log_fc", "log_fc")] == [
        1,
        0,
    ]
    assert [earns("wrong_signs", value) for value in (round(sure.sum()), 0.2 * len(sure))] == [1, 0]
    by_treat = vk.treat(result.fit, DRUG, lfc=1)["adj_p_value"] < 0.05
    by_cutoff = is_hit & (table["log_fc"].abs() > 1)
    assert [earns("large_hits", listed.sum()) for listed in (by_treat, by_cutoff)] == [1, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_pathways_are_marked_against_the_usual_mistakes(seed):
    made, _, result, earns = default_analysis("pathways", seed)
    table = result.tables["drug"]
    hits = table.index[table["adj_p_value"] < 0.05]
    over = vk.enrich(hits, made.sets, universe=table)
    assert [earns("background", len(genes)) for genes in (table, made.data.counts)] == [1, 0]
    assert earns("expected_hits", round(over.at[f"{CODE}_set01", "expected"], 1)) == 1
    assert (
        earns("expected_hits", over.at[f"{CODE}_set01", "n_genes"] * len(hits) / len(made.data.counts)) == 0
    )
    cameras = [vk.camera(result.fit, made.sets, DRUG, correlation=value) for value in (0.01, None)]
    for sets in (over, *cameras, vk.gsea(result.fit, made.sets, DRUG)):
        assert earns("sets", sets[sets["adj_p_value"] < 0.05]) == 1
    assert earns("sets", list(made.sets)) == 0


def test_a_list_by_hand():
    """Of 100 changed genes a sound analysis finds 80, with up to 10% false. This list has 60, and 20 false."""
    genes = [f"{CODE}{i}" for i in range(200)]
    expected = {"hits": {"changed": " ".join(genes[:100]), "fewest_true": 80, "most_false": 0.1}}
    marks = mark(ASSIGNMENTS["first"], expected, {"hits": genes[40:120] * 2, "false_hits": 4}, CODE)
    assert marks["hits"].points == pytest.approx(45 * (60 / 80) ** 2 * (0.4 - 0.25) / (0.4 - 0.1), abs=0.1)
    assert marks["false_hits"].points == 10


def test_the_sheet_does_not_give_the_fault_away():
    faults = ASSIGNMENTS["diagnosis"].faults
    sheets = [make("diagnosis", fault, seed).data.samples for seed, fault in enumerate(faults)]
    assert len({tuple(sorted(map(tuple, sheet.to_numpy()))) for sheet in sheets}) == 1


def test_the_bundled_counts_do_not_give_the_genes_away(airway):
    counts = make("diagnosis", "swap").data.counts
    assert counts.index.intersection(airway.counts.index).empty
    real = airway.counts[airway.counts.mean(axis=1) >= 3].mean(axis=1)[: len(counts)]
    assert abs(np.corrcoef(real.rank(), counts.mean(axis=1).rank())[0, 1]) < 4 / np.sqrt(len(counts))


def test_a_gene_list_in_any_usual_form():
    ids = [f"{CODE}0001", f"{CODE}0002"]
    table = pd.DataFrame({"p": [0.01, 0.02, 0.9]}, pd.Index([*ids, f"{CODE}0003"], name="gene_id"))
    hit = table["p"] < 0.05
    forms = [
        table[hit],
        table[hit].reset_index(),
        table["p"][hit],
        hit,
        table.index[hit],
        pd.Series(ids),
        ", ".join(ids),
    ]
    assert [tidy("hits", form, CODE) for form in forms] == [ids] * len(forms)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("hits", 412),
        ("hits", [0, 1]),
        ("hits", ["zzzzzz0001"]),
        ("fold", "big"),
        ("fold", np.nan),
        ("fold", (1, 5)),
        ("fault", "none"),
        ("culprit", None),
    ],
)
def test_an_answer_of_the_wrong_kind_is_refused(question, value):
    with pytest.raises(vk.InputError, match=f"is not an answer to '{question}'; give"):
        tidy(question, value, CODE)
