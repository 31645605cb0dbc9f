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
