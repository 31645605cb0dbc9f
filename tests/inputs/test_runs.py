"""Lanes, runs and cells are summed into samples."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import voomkit as vk
from voomkit.inputs.reading import anndata as reader


def in_lanes(counts, form):
    """Each sample's reads, dealt at random to two columns."""
    first = pd.DataFrame(
        np.random.default_rng(1).binomial(counts.astype(int), 0.3), counts.index, counts.columns
    )
    lanes = enumerate([first, counts - first], 1)
    return pd.concat(
        [each.rename(columns=lambda name, i=i: form.format(name, i)) for i, each in lanes], axis=1
    )


def by_lane(sheet, table, **columns):
    return pd.concat([sheet, sheet]).assign(sample=table.columns, **columns)


@pytest.mark.parametrize("form", ["{}_L00{}", "{}_L00{}_R1_001", "{}.lane{}", "bam/{}_L00{}.sorted.bam"])
def test_lanes_are_summed_by_name(form, counts, sheet, load, same):
    table = in_lanes(counts, form)
    for samples in (None, sheet, by_lane(sheet, table, lane=[1] * 6 + [2] * 6)):
        data = load(table, samples)
        same(data, counts)
        assert any(note.startswith("Summed 12") for note in data.notes)
        assert samples is None or data.samples.to_dict("list") == {"group": list(sheet["group"])}
        assert load(table, samples, separate_libraries=True).counts.shape == table.shape


def test_a_file_for_each_lane(counts, sheet, write, same, tmp_path):
    for name, column in in_lanes(counts, "{}_S4_L00{}").items():
        write(column.to_csv(header=False), f"{name}.txt")
    same(vk.read_counts(tmp_path, sheet[::-1]), counts)


def test_the_sheet_s_own_names_can_be_summed_by(counts, sheet, same):
    same(vk.Counts(in_lanes(counts, "{}_L00{}"), sheet, sum_by="sample"), counts)


def test_normalised_lanes_cannot_be_summed(counts, sheet):
    with pytest.raises(vk.InputError, match="are lanes"):
        vk.read_log_expression(np.log2(in_lanes(counts, "{}_L00{}") + 1), sheet)


def test_an_empty_lane_is_no_empty_sample(counts, same):
    same(vk.Counts(counts.add_suffix("_L001").assign(a_L002=0)), counts)


def test_replicates_that_are_only_named_like_lanes_stop():
    counts = vk.datasets.airway().counts.iloc[:3000]
    counts = counts.set_axis([f"{dex}_L00{i}" for i in range(1, 5) for dex in "ut"], axis=1)
    with pytest.raises(vk.InputError, match="named like lanes.*separate_libraries=True"):
        vk.Counts(counts)
    assert vk.Counts(counts, separate_libraries=True).counts.shape == counts.shape


def test_exclude_takes_a_sample_a_run_or_a_sum(counts, sheet, load, same):
    data = load(counts.assign(b=0, c="broken"), sheet, exclude=["b", "c"])
    same(data, counts[list("adef")])
    assert [note.kind for note in data.notes if "b, c" in note] == ["excluded"]
    same(vk.Counts(counts).exclude(["b", "c"]), counts[list("adef")])
    lanes = in_lanes(counts, "{}_L00{}")
    rows = by_lane(sheet, lanes, mouse=[*counts] * 2)
    for samples, options in [(None, {}), (sheet, {}), (rows, {"sum_by": "mouse"})]:
        data = load(lanes, samples, exclude=["b", "a_L002"], **options)
        same(data, counts.drop(columns="b").assign(a=lanes["a_L001"]))
    with pytest.raises(vk.InputError, match="sample to exclude 'A'.*did you mean 'a'"):
        load(counts, sheet, exclude=["A"])


def test_runs_of_one_sra_experiment(counts, sheet, load, same):
    counts.columns = [f"SRX10{i}" for i in range(6)]
    table = in_lanes(counts, "{}{}").rename(columns=lambda name: name.replace("X", "R"))
    runs = by_lane(sheet, table, Experiment=[*counts] * 2, Bases=range(12)).rename(columns={"sample": "Run"})
    for given in (table, counts):  # counted by run, and already by experiment
        data = load(given, runs)
        same(data, counts)
        assert list(data.samples["group"]) == list(sheet["group"])


def test_nf_core_has_a_row_for_each_fastq(counts, sheet, load, same):
    table = in_lanes(counts, "run{1}{0}")
    rows = pd.concat([sheet, sheet]).assign(fastq_1=table.columns + ".fastq.gz")
    same(load(counts, rows), counts)
    same(load(table, rows), counts)
    with pytest.raises(vk.InputError, match="more than once, with different values of 'group'"):
        load(counts, rows.assign(group=list("xxxyyyyxxyyy")))


def test_sum_by(counts, sheet, load, same):
    table = in_lanes(counts, "{}{}")
    rows = by_lane(sheet, table, mouse=[*counts] * 2, replicate=[1, 2, 3] * 4)
    same(load(table, rows, sum_by="mouse"), counts)
    data = vk.norm_lib_sizes(load(table, rows)).subset(genes=["g1", "g2"]).sum_by(["group", "replicate"])
    assert list(data.samples.index) == ["ctrl_1", "ctrl_2", "ctrl_3", "trt_1", "trt_2", "trt_3"]
    np.testing.assert_array_equal(data.counts, counts[1:3])
    assert list(data.lib_size) == list(counts.sum())
    assert set(data.norm_factors) == {1}
    assert "Dropped the sheet's 'group', 'mouse'" in load(table, rows, sum_by="replicate").notes[-1]
    for column, message in [("Mouse", "did you mean 'mouse'"), ("cage", "'b1', .* no value of 'cage'")]:
        with pytest.raises(vk.InputError, match=message):
            load(table, rows.assign(cage=["x", ""] * 6), sum_by=column)


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    n = 25_000  # more than a table may have samples
    obs = pd.DataFrame({"donor": rng.choice(list("pqr"), n), "stim": rng.choice(["no", "yes"], n)})
    obs = obs.astype("category").assign(n_umi=range(n)).rename(index="cell{}".format)
    obs.loc["cell7", "donor"] = np.nan
    matrix = sparse.csr_matrix(rng.poisson(0.2, (n, 20)), dtype=np.float32)
    return anndata.AnnData(matrix.log1p(), obs, layers={"counts": matrix})


def test_pseudobulk(cells, tmp_path, monkeypatch):
    keys = [cells.obs["donor"], cells.obs["stim"]]
    expected = cells.to_df("counts").groupby(keys, observed=True).sum()
    expected.index = expected.index.map("_".join)
    n_cells = ((keys[0] == "q") & (keys[1] == "yes")).sum()
    cells.write_h5ad(tmp_path / "cells.h5ad")
    monkeypatch.setattr(reader, "_VALUES_AT_ONCE", 200_000)
    bare = anndata.AnnData(cells.layers["counts"].tocsc(), cells.obs[[]])
    for source, sheet in [(cells, None), (tmp_path / "cells.h5ad", None), (bare, cells.obs[::-1])]:
        data = vk.read_counts(source, sheet, sum_by=["donor", "stim"])
        np.testing.assert_array_equal(data.counts[expected.index].T, expected)
        assert data.samples.loc["q_yes"].to_dict() == {"donor": "q", "stim": "yes", "n_cells": n_cells}
        assert any("Summed 24,999 cells into 6 samples" in note for note in data.notes)


def test_normalised_cells_are_not_summed(cells):
    with pytest.raises(vk.InputError, match="sum_by"):
        vk.read_counts(cells)
    del cells.layers["counts"]
    with pytest.raises(vk.InputError, match="not raw counts"):
        vk.read_counts(cells, sum_by="donor")


def test_sums_of_few_cells_are_left_out_and_listed(cells):
    cells = cells[:600].copy()
    cells.obs["donor"] = ["rare"] * 9 + ["p", "q", "NA"] * 197
    cells.strings_to_categoricals()
    sheet = pd.DataFrame({"sample": ["q", "rare", "p"], "age": [3, 1, 2]})
    table = cells.to_df("counts").T
    for read in (
        lambda **options: vk.read_counts(cells, sum_by="donor", **options),
        lambda **options: vk.read_counts(cells, sheet, sum_by="donor", **options),
        lambda **options: vk.Counts(table, cells.obs.astype(str), sum_by="donor", **options),
    ):
        data = read()
        assert data.samples["n_cells"].to_dict() == {"p": 197, "q": 197}
        assert data.counts["p"].tolist() == table.iloc[:, 9::3].sum(axis=1).tolist()
        assert [note.kind for note in data.notes if "rare (9)" in note] == ["excluded"]
        assert read(min_cells=9, exclude=["q", "cell9"]).samples["n_cells"].to_dict() == {"rare": 9, "p": 196}


def test_exclude_means_the_sum_where_a_cell_has_the_same_name(cells):
    cells = cells[:300].copy()
    cells.obs = pd.DataFrame({"donor": [1, 2, 3] * 100}).rename(index=str)
    for source, sheet in [(cells, None), (cells.to_df("counts").T, cells.obs)]:
        data = vk.read_counts(source, sheet, sum_by="donor", exclude=["2"])
        assert data.samples["n_cells"].to_dict() == {"1": 100, "3": 100}


@pytest.mark.parametrize(("captured", "n_sums"), [(0.6, 8), (1, 9)])
def test_min_cells_applies_to_deep_cells_but_never_to_lanes(captured, n_sums):
    rng = np.random.default_rng(0)
    means = rng.lognormal(5, 1.5, (1000, 1)) * (rng.random((1000, 98)) < captured)
    table = pd.DataFrame(rng.poisson(means)).add_prefix("x")
    sheet = pd.DataFrame({"donor": ["few"] * 2 + list("abcdefgh") * 12}, table.columns)
    assert len(vk.Counts(table, sheet, sum_by="donor").samples) == n_sums


def test_min_cells_applies_to_cells_of_a_small_panel_with_few_zeros():
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"donor": ["p"] * 20 + ["q"] * 15 + ["rare"] * 3}).rename(index="cell{}".format)
    cells = anndata.AnnData(rng.poisson(rng.lognormal(2.5, 0.8, 400), (38, 400)), obs)
    assert vk.read_counts(cells, sum_by="donor").samples["n_cells"].to_dict() == {"p": 20, "q": 15}
