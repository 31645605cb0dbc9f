"""The normalisation when many genes change in one direction."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

B_OVER_A = {"c": "group[b] - group[a]"}
GROUPS = pd.DataFrame({"group": list("aaaaaabbbbbb")})


def lowered(counts, sheet, dose, fraction, seed=0):
    """Thin a fraction of the genes, the last ones, by 0.5 to 2 log2 units times each sample's dose."""
    rng = np.random.default_rng(seed)
    changed = np.arange(len(counts)) >= (1 - fraction) * len(counts)
    kept = 2 ** -np.outer(changed * rng.uniform(0.5, 2, len(counts)), dose)
    thinned = pd.DataFrame(rng.binomial(counts.to_numpy(int), kept), counts.index, counts.columns)
    return vk.Counts(thinned, sheet.set_axis(counts.columns), assume_counts=True), counts.index[~changed]


def simulated(sheet=GROUPS, dose=GROUPS["group"] == "b", fraction=0.3):
    rng = np.random.default_rng(1)
    means = 2 ** (rng.uniform(7, 12, (2000, 1)) + rng.normal(0, 0.25, (2000, len(sheet))))
    counts = pd.DataFrame(rng.poisson(means)).add_prefix("s").add_prefix("g", axis=0)
    return lowered(counts, sheet, dose, fraction)


@pytest.mark.parametrize(("name", "size"), [("nigerian", 10), ("bottomly", 5)])
def test_the_fdr_holds_on_real_counts_when_a_third_of_the_genes_fall(dataset, name, size):
    """A draw's FDR has an SD of about 3 points, so the mean of ten has a standard error of 1."""
    data, rng = dataset(name), np.random.default_rng(0)
    column = data.samples["sex" if name == "nigerian" else "strain"]
    data = data.subset(genes=vk.filter_by_expr(data), samples=column == column.iloc[0])
    sheet = pd.DataFrame({"group": ["a"] * size + ["b"] * size})
    rates, found = {True: [], False: []}, {True: 0, False: 0}
    for seed in range(10):
        counts = data.counts.sample(3000, random_state=rng).sample(2 * size, axis=1, random_state=rng)
        made, unchanged = lowered(counts, sheet, sheet["group"] == "b", 0.3, seed)
        for recentre in rates:
            hits = (
                vk.analyze(made, "~ group", B_OVER_A, recentre=recentre)
                .tables["c"]
                .query("adj_p_value < 0.05")
            )
            rates[recentre].append(hits.index.isin(unchanged).mean())
            found[recentre] += (~hits.index.isin(unchanged)).sum()
    assert np.mean(rates[True]) < 0.075 < np.mean(rates[False])
    assert found[True] > found[False]


def test_the_shift_is_in_the_factors_so_the_steps_repeat_it():
    data, unchanged = simulated()
    result = vk.analyze(data, "~ group", B_OVER_A)
    assert result.recentring.status == "applied" and result.recentring.sentence in repr(result)
    assert abs(result.tables["c"]["log_fc"][unchanged].median()) < 0.02
    again = vk.top_table(vk.ebayes(vk.voom_lm_fit(result.data, "~ group")), B_OVER_A["c"])
    pd.testing.assert_series_equal(again["log_fc"], result.tables["c"]["log_fc"])
    plain = vk.analyze(data, "~ group", B_OVER_A, recentre=False)
    pd.testing.assert_series_equal(plain.data.norm_factors, vk.norm_lib_sizes(plain.data).norm_factors)
    assert plain.tables["c"]["log_fc"][unchanged].median() == pytest.approx(result.recentring.shift, abs=0.02)


@pytest.mark.parametrize("kind", ["tpm", "log2"])
def test_other_values_are_recentred_too(kind):
    data, unchanged = simulated()
    values = vk.cpm(data) if kind == "tpm" else vk.cpm(data, log=True)
    result = vk.analyze(vk.read_log_expression(values, data.samples), "~ group", B_OVER_A, values=kind)
    assert abs(result.tables["c"]["log_fc"][unchanged].median()) < 0.02


def test_a_slope_is_recentred_whatever_its_unit():
    dose = np.linspace(0, 1, 12)
    for unit in (1, 1000):
        data, unchanged = simulated(pd.DataFrame({"dose": dose * unit + 0.5}), dose)
        slopes = vk.analyze(data, "~ dose", {"c": "dose"}).tables["c"]["log_fc"]
        assert abs(slopes[unchanged].median() * unit) < 0.04


def test_an_f_test_is_recentred_whatever_its_coding():
    sheet = pd.DataFrame({"group": list("aaaabbbbcccc")})
    data, unchanged = simulated(sheet, sheet["group"] == "b")
    tables = [
        vk.analyze(data, formula, {"c": "group"}, recentre=recentre).tables["c"]["p_value"][unchanged]
        for formula, recentre in [("~ group", True), ("~ 0 + group", True), ("~ group", False)]
    ]
    np.testing.assert_allclose(tables[0], tables[1], rtol=1e-6)
    assert (
        (tables[0] < 0.05).mean()
        < 0.05 + 3 * (0.05 * 0.95 / len(unchanged)) ** 0.5
        < (tables[2] < 0.05).mean()
    )


def test_one_contrasts_shift_leaves_another_centred():
    sheet = pd.DataFrame({"group": list("aaaabbbbcccc")})
    data, unchanged = simulated(sheet, sheet["group"] == "b")
    for table in vk.analyze(data, compare=["b vs a", "c vs a", "c vs b"]).tables.values():
        assert abs(table["log_fc"][unchanged].median()) < 0.03


def test_a_group_in_which_most_genes_change_does_not_hold_back_the_others():
    sheet = pd.DataFrame({"group": list("aaaabbbbcccc")})
    data, unchanged = simulated(sheet, sheet["group"] == "b")
    counts = data.counts.copy()
    counts.iloc[:, 8:] = (counts.iloc[:, 8:] * np.random.default_rng(2).lognormal(0, 1.5, (2000, 1))).round()
    result = vk.analyze(vk.Counts(counts, data.samples), compare=["b vs a", "c vs a", "c vs b"])
    assert result.recentring.without_peak == ("c vs a", "c vs b")
    assert abs(result.tables["b vs a"]["log_fc"][unchanged].median()) < 0.03


@pytest.mark.parametrize(
    ("name", "formula", "contrast"),
    [
        ("airway", "~ cell + dex", "dex[trt] - dex[untrt]"),
        ("pasilla", "~ type + condition", "condition[treated] - condition[untreated]"),
        ("nigerian", "~ sex", "sex[male] - sex[female]"),
    ],
)
def test_published_studies_keep_tmms_tables_exactly(dataset, name, formula, contrast):
    ours, plain = (vk.analyze(dataset(name), formula, contrast, recentre=each) for each in (True, False))
    assert ours.recentring.status == "negligible"
    pd.testing.assert_frame_equal(ours.tables[contrast], plain.tables[contrast], check_exact=True)


def test_without_a_peak_tmm_stays(dataset):
    data = dataset("seqc")
    result = vk.analyze(data, "~ rna", {"c": "rna[A] - rna[B]"}, separate_libraries=True)
    assert (result.recentring.status, result.recentring.without_peak) == ("no peak", ("c",))
    pd.testing.assert_series_equal(result.data.norm_factors, vk.norm_lib_sizes(result.data).norm_factors)


@pytest.mark.parametrize("given", ["list", "pattern", "file"])
def test_control_genes_settle_a_study_in_which_most_genes_fall(tmp_path, given):
    data, unchanged = simulated(fraction=0.9)
    assert vk.analyze(data, "~ group", B_OVER_A).recentring.status == "no peak"
    data = data.replace(
        genes=data.genes.assign(symbol=[f"ERCC-{k}" if k < 90 else f"X{k}" for k in range(2000)])
    )
    (tmp_path / "controls.txt").write_text("\r\n".join([*unchanged[:90], "absent"]), encoding="utf-8-sig")
    controls = {"list": unchanged[:90], "pattern": "ercc-*", "file": tmp_path / "controls.txt"}[given]
    result = vk.analyze(data, "~ group", B_OVER_A, control_genes=controls)
    assert result.recentring.controls == tuple(unchanged[:90])
    assert abs(result.tables["c"]["log_fc"][unchanged[90:]].mean()) < 0.06  # three standard errors


def test_a_misspelt_control_gene_is_named():
    with pytest.raises(vk.InputError, match="'ACTBB' is neither"):
        vk.analyze(simulated()[0], "~ group", B_OVER_A, control_genes=["g1", "ACTBB"])


@pytest.mark.parametrize(
    "text",
    [
        "g1, g2, g3",
        "* g1\n* g2\n* g3",
        '"gene"\n"g1"\n"g2"\n"g3"',
        "g1;g2\ng3",
        "g1\n# g7\ng2 # not g8\ng3",
        "id,length\ng1,950\ng2,1200\ng3,80",
    ],
)
def test_a_file_of_control_genes_as_people_type_it(tmp_path, text):
    (file := tmp_path / "controls.txt").write_text(text, encoding="utf-16")
    result = vk.analyze(simulated()[0], "~ group", B_OVER_A, control_genes=[file, "g4"], filter=False)
    assert result.recentring.controls == ("g1", "g2", "g3", "g4")


@pytest.mark.parametrize("starred", ["g1*", "*g1", "**g1**"])
def test_a_footnote_in_a_file_of_control_genes_is_no_wildcard(tmp_path, starred):
    (file := tmp_path / "controls.txt").write_text(f"g2\n{starred}\ng3", encoding="utf-8")
    with pytest.raises(vk.InputError, match="could be a footnote"):
        vk.analyze(simulated()[0], "~ group", B_OVER_A, control_genes=file)


def test_a_file_of_mostly_other_words_is_refused(tmp_path):
    (file := tmp_path / "controls.txt").write_text("g1 is like g2 in every tissue", encoding="utf-8")
    with pytest.raises(vk.InputError, match="Most names in .*'is', 'like'"):
        vk.analyze(simulated()[0], "~ group", B_OVER_A, control_genes=file)
