"""Lesson 8."""

from collections.abc import Callable

import pandas as pd

from voomkit import Counts, evaluate
from voomkit.course.exercises import Answer
from voomkit.simulate import Simulation, law_2014


def power_in_strong_genes(experiment: Simulation, hit: pd.Series) -> Answer:
    strong = experiment.truth["baseline_cpm"] > 20
    changed = experiment.is_de
    mistakes = {
        hit[strong].mean(): "That includes unchanged genes; power is about changed genes only.",
        hit[changed].mean(): "That is the power over all changed genes, weak ones included.",
        (hit & strong & changed).sum(): "That is the number found; divide by the number to find.",
    }
    hint = "keep the genes that are both changed and above 20 CPM, and take the mean of `hit` among them."
    return Answer(hit[strong & changed].mean(), hint, mistakes)


def hits_with_more_samples(seed: int, n_genes: int, fdr: float) -> Answer:
    larger = law_2014(seed, n_genes=n_genes, replicates=6)
    scores = evaluate.score(evaluate.four_tests(larger), larger.is_de, fdr)
    hint = "`replicates` counts the samples in one group, and there were three."
    return Answer(int(scores["true_hits"]["voom"]), hint)


def hits_of_the_fifth(libraries: Counts, hits_in_split: Callable[[Counts, list[str]], int]) -> Answer:
    hint = "the list holds the names on the smaller side, here just one."
    return Answer(hits_in_split(libraries, ["A_5"]), hint)


def spike_in_area(p: pd.Series, is_de: pd.Series) -> Answer:
    area = evaluate.auc(p, is_de)
    mistakes = {1 - area: "The changed row should have the smaller p-value."}
    hint = "compare every changed row with every unchanged row; how often is the changed p-value smaller?"
    return Answer(area, hint, mistakes, tolerance=0.002)
