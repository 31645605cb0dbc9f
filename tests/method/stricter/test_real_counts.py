"""The stricter test's FDR and power, on the designs of docs/validation.md but with other seeds."""

import sys
from pathlib import Path

import numpy as np
import pytest

import voomkit as vk

sys.path.append(str(Path(__file__).parents[3] / "benchmarks"))
from real_studies import STUDIES, Study, outcome

# Each design has enough draws for a standard error of at most 2 points, so this is 2.5 of them above 5%.
MOST_FDR = 0.10


@pytest.fixture(autouse=True)
def available(dataset):
    dataset("nigerian"), dataset("muscle")


def trial(study, draws):
    """Mean FDR and true hits: ours, and those of limma's test on the same fits."""
    outcomes = []
    for seed in range(500, 500 + draws):
        drawn = study.draw(seed)
        result = study.analyze(drawn).results[""]
        outcomes.append([outcome(table["p_value"], drawn) for table in (result.table, result.plain)])
    return np.mean(outcomes, axis=0)


@pytest.mark.parametrize(
    ("name", "draws", "kept"),
    [
        ("3 v 30", 30, 0.7),
        ("6 v 30, the 6 noisier", 15, 0.7),
        ("F-test, 3 v 3 v 30", 30, 0.7),
        ("6 v 6 people, 3 libraries each, block", 20, 0.85),
        ("8 v 8 men, interaction, fixed subjects", 35, 0.7),
        ("2 of 6 groups of 3, one of the 2 noisier", 50, 0.6),
        ("3 v 3, sample weights", 80, 0.5),
        ("2 v 2, trend", 130, 0.3),
    ],
)
def test_the_fdr_holds_and_true_hits_are_kept(name, draws, kept):
    (fdr, hits), (limmas_fdr, limmas_hits) = trial(STUDIES[name], draws)
    assert fdr < MOST_FDR and fdr < 0.8 * limmas_fdr
    assert hits > kept * limmas_hits


def test_two_against_two_log_values_keep_their_hits_when_many_genes_change():
    (_, hits), (_, limmas_hits) = trial(Study((2, 2), "muscle", changed=0.3).using(values="log2"), 5)
    assert limmas_hits > 100 and hits > 0.8 * limmas_hits


def test_a_noisy_group_outside_the_contrast_costs_few_hits():
    study, hits = STUDIES["5 v 5, beside a noisy group of 5"], []
    for seed in range(500, 510):
        drawn = study.draw(seed)
        two = drawn.data.subset(samples=drawn.data.samples["group"] != "C")
        alone, result = vk.analyze(two, "~ group", {"": study.contrast}), study.analyze(drawn).results[""]
        hits.append([outcome(t["p_value"], drawn)[1] for t in (result.table, result.plain, alone.tables[""])])
    ours, limmas, alone = np.mean(hits, axis=0)
    assert limmas < 0.6 * alone and ours > 0.8 * alone


def test_fixed_subjects_and_a_block_agree_on_the_real_biopsies(dataset):
    data = dataset("muscle")
    data = data.subset(genes=data.counts.index[::6])
    change = (
        "(group[T2D]:time[rec] - group[T2D]:time[basal]) - (group[NGT]:time[rec] - group[NGT]:time[basal])"
    )
    contrasts = {"interaction": change, "t": "time[rec] - time[basal]", "F": "time"}
    fixed = vk.analyze(data, "~ subject + group*time", contrasts)
    random = vk.analyze(data, "~ group*time", contrasts, block="subject")
    for name in contrasts:
        first, second = ((each.tables[name]["p_value"] < 0.01).sum() for each in (fixed, random))
        assert first == pytest.approx(second, rel=0.2)
