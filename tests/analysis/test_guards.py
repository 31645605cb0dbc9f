"""Runs of one library and single cells are not replicates; quiet real replicates are."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

TREATED = "condition[treated] - condition[untreated]"
B_OVER_A = "group[B] - group[A]"


def thinned(data, reads):
    data = data.subset(genes=data.counts.sum(axis=1) > 100)
    kept = np.random.default_rng(0).binomial(data.counts.astype(int), (reads / data.lib_size).clip(upper=1))
    return vk.Counts(pd.DataFrame(kept, data.counts.index, data.counts.columns), data.samples)


def in_two_runs(data):
    first = pd.DataFrame(
        np.random.default_rng(1).binomial(data.counts.astype(int), 0.3),
        data.counts.index,
        data.counts.columns,
    )
    counts = first.add_suffix("x").join((data.counts - first).add_suffix("y"))
    sheet = data.samples.assign(origin=data.samples.index)
    return vk.Counts(
        counts, pd.concat([sheet.assign(day="x"), sheet.assign(day="y")]).set_axis(counts.columns)
    )


@pytest.mark.parametrize("reads", [1e7, 3e5])
@pytest.mark.parametrize(
    ("formula", "block"), [("~ condition", None), ("~ day + condition", None), ("~ condition", "day")]
)
def test_runs_of_one_library_stop(reads, formula, block):
    runs = in_two_runs(thinned(vk.datasets.pasilla(), reads))
    with pytest.raises(vk.InputError, match="'untreated1x and untreated1y'.*sum_by.*separate_libraries=True"):
        vk.Steps(runs, formula, TREATED, block=block)


def test_the_three_ways_on():
    whole = thinned(vk.datasets.pasilla(), 1e6)
    runs = in_two_runs(whole)
    assert vk.Steps(runs, "~ condition", TREATED, block="origin").design.df_residual == 12
    assert vk.Steps(runs, "~ condition", TREATED, separate_libraries=True).design.df_residual == 12
    assert vk.Steps(runs.sum_by("origin"), "~ condition", TREATED).design.df_residual == 5


@pytest.mark.parametrize("reads", [1e9, 1e6, 1e5, 3e4])
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("airway", "dex"),
        ("pasilla", "condition"),
        ("mammary", "group"),
        ("bottomly", "strain"),
        ("nigerian", "sex"),
    ],
)
def test_real_replicates_pass_at_any_depth(dataset, name, column, reads):
    data = thinned(dataset(name), reads)
    assert vk.Steps(data, f"~ {column}", [[column]]).raw is data


def test_technical_replicates_stop(dataset):
    seqc = dataset("seqc")
    with pytest.raises(vk.InputError, match="counting noise"):
        vk.Steps(vk.Counts(seqc.counts, seqc.samples), "~ rna", "rna[A] - rna[B]")
    assert vk.Steps(seqc, "~ rna", "rna[A] - rna[B]").raw.separate_libraries


@pytest.mark.parametrize("cv", [0, 0.025])
def test_tight_replicates_are_told_from_lanes(cv):
    rng = np.random.default_rng(0)
    means = vk.datasets.pasilla().counts.iloc[::2, :1].to_numpy()
    counts = pd.DataFrame(rng.poisson(means * rng.lognormal(0, cv, (len(means), 6))), columns=list("abcdef"))
    data = vk.Counts(counts, pd.DataFrame({"group": list("AAABBB")}, counts.columns))
    with nullcontext() if cv else pytest.raises(vk.InputError, match="counting noise"):
        assert len(vk.analyze(data, "~ group", B_OVER_A).tables) == 1


def test_two_genes_are_too_few_to_normalise():
    pasilla = vk.datasets.pasilla()
    two = vk.Counts(pasilla.counts[pasilla.counts.min(axis=1) > 100][:2], pasilla.samples)
    with pytest.raises(vk.InputError, match="Only 2 gene.*control_genes"):
        vk.analyze(two, "~ condition", TREATED)


@pytest.mark.parametrize(
    ("depth", "captured", "sign"), [(1, 1, "of the values are 0"), (300, 0.6, "20 reads or more")]
)
def test_single_cells_stop_even_with_a_block(depth, captured, sign):
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"group": np.repeat(["A", "B"], 60), "donor": np.repeat(list("pqrstu"), 20)})
    means = depth * rng.lognormal(-0.5, 1.5, (2000, 1)) * rng.gamma(3, 1 / 3, (2000, 120))
    counts = pd.DataFrame(rng.poisson(means * (rng.random(means.shape) < captured))).add_prefix("cell")
    data = vk.Counts(counts.add_prefix("g", axis=0), sheet.set_axis(counts.columns))
    with pytest.raises(vk.InputError, match=f"single cells.*{sign}.*sum_by"):
        vk.Steps(data, "~ group", B_OVER_A, block="donor")


@pytest.fixture(scope="module")
def few_genes():
    data = vk.datasets.airway()
    return data.subset(genes=data.counts.index[data.counts.sum(axis=1) > 500][:400])


@pytest.mark.parametrize(
    ("suffixes", "message"),
    [(["_pre", "_post"], 'No two samples .*leave out subject="patient"'), (["a", "A"], "only in case")],
)
def test_a_subject_that_never_repeats_is_refused(few_genes, suffixes, message):
    names = [f"P{i}{suffix}" for i in range(4) for suffix in suffixes]
    data = few_genes.replace(samples=few_genes.samples.assign(patient=names))
    with pytest.raises(vk.InputError, match=message):
        vk.analyze(data, compare="trt vs untrt", subject="patient")


def test_subjects_may_stop_repeating_once_samples_are_selected_or_summed(few_genes):
    sheet = few_genes.samples.assign(patient=list("pqrspqrs"), tissue=list("aaaabbbb"))
    data, words = few_genes.replace(samples=sheet), {"compare": "trt vs untrt", "subject": "patient"}
    assert not vk.analyze(data, **words).notes
    results = [vk.analyze(data, subset="tissue=a", **words), vk.analyze(data.sum_by("patient"), **words)]
    for result in [*results, *map(vk.analyze_by(data, "tissue", **words).results.get, "ab")]:
        assert "analysed as independent samples" in repr(result)
        assert any("independent samples" in str(found) for found in vk.findings(result))


def test_factors_that_came_with_the_counts_are_kept_or_said_to_be_replaced(few_genes):
    own = few_genes.replace(norm_factors=pd.Series([0.5, 2] * 4, few_genes.samples.index))
    plain, replaced, kept, unscaled = (
        vk.analyze(data, "~ dex", {"c": "dex[trt] - dex[untrt]"}, norm=norm, recentre=False, filter=False)
        for data, norm in [(few_genes, "TMM"), (own, "TMM"), (own, "none"), (few_genes, "none")]
    )
    pd.testing.assert_frame_equal(replaced.tables["c"], plain.tables["c"])
    assert 'norm="none"' in repr(replaced) and not (plain.notes or kept.notes)
    shift = kept.tables["c"]["log_fc"] - unscaled.tables["c"]["log_fc"]
    assert shift.median() == pytest.approx(-2, abs=0.01)
    same = vk.analyze(vk.norm_lib_sizes(few_genes), compare="trt vs untrt", recentre=False, filter=False)
    assert not same.notes


@pytest.mark.parametrize("method", ["quantile", "cyclicloess"])
def test_batch_corrected_values_are_refused_after_normalising(few_genes, method):
    values = vk.normalize_between_samples(vk.remove_batch_effect(few_genes, "cell", design="~ dex"), method)
    with pytest.raises(vk.InputError, match="come from remove_batch_effect"):
        vk.lm_fit(values, vk.model_matrix("~ dex", few_genes.samples))
