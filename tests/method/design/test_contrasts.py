"""The contrast language, against cell means that are set by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voomkit as vk

SAMPLES = pd.DataFrame(
    {
        "geno": ["WT"] * 7 + ["KO"] * 5,
        "drug": ["no", "no", "no", "no", "yes", "yes", "yes", "no", "no", "yes", "yes", "yes"],
        "cell type": ["CD4+ T-cell", "B/plasma", "NK [old]"] * 4,
        "age": [21.5, 30, 47, 52, 38, 66, 25, 41, 59, 33, 70, 28],
        "batch": [1, 2, 3, 1, 2, 3, 3, 2, 1, 3, 2, 1],
        "dose": [1, 2, 4, 8] * 3,
        "code": ["007", "NA", "None"] * 4,
    },
    index=[f"s{k}" for k in range(12)],
)
KO, YES, AGE = SAMPLES["geno"] == "KO", SAMPLES["drug"] == "yes", SAMPLES["age"]
TYPE = SAMPLES["cell type"].map({"CD4+ T-cell": 10, "B/plasma": 3, "NK [old]": 1})
INTERACTION = "(geno[KO]:drug[yes] - geno[KO]:drug[no]) - (geno[WT]:drug[yes] - geno[WT]:drug[no])"


def estimate(formula, contrast, means, samples=SAMPLES):
    design = vk.model_matrix(formula, samples)
    coefficients = np.linalg.lstsq(design.matrix, np.asarray(means, dtype=float), rcond=None)[0]
    return coefficients @ design.contrast(contrast).matrix.to_numpy()


@pytest.mark.parametrize(
    "formula", ["~ geno * drug", "~ 0 + geno:drug", "~ drug + drug:geno", "drug/geno - 1"]
)
@pytest.mark.parametrize(
    ("contrast", "expected"),
    [
        ("drug[yes] - drug[no]", 2 + 4 / 2),  # genotypes count equally, whatever their sizes
        ("geno[WT]:drug[yes] - drug[no]:geno[WT]", 2),
        ("geno[KO] \N{MINUS SIGN} geno[ WT ]", 1 + 4 / 2),
        ("-0.5 * (geno['WT'] - geno[KO]) * 4 / 2", 3),
        (INTERACTION, 4),
    ],
)
def test_factorial_means(formula, contrast, expected):
    assert_allclose(estimate(formula, contrast, 5 + KO + 2 * YES + 4 * (KO & YES)), expected)


@pytest.mark.parametrize(
    ("formula", "contrast", "means", "expected"),
    [
        (
            "~ `cell type`",
            "cell type[CD4+ T-cell] - (`cell type`[B/plasma] + cell type[NK [old]]) / 2",
            TYPE,
            8,
        ),
        ("~ code", "code[007] - code[None]", TYPE, 9),
        ("~ C(batch)", "batch[3] - C(batch)[1]", SAMPLES["batch"] ** 2, 8),
        ("~ I(batch)", "I(batch)", 3 * SAMPLES["batch"], 3),
        ("~ I(batch)", "batch", 3 * SAMPLES["batch"], 3),
        ("~ log2(dose)", "log2( dose )", 3 * np.log2(SAMPLES["dose"]), 3),
        ("~ age + I(age^2 + 1)", "I(age^2+1)", AGE + 0.5 * AGE**2, 0.5),
        ("~ scale(age)", "scale(age)", AGE, AGE.std()),
        ("~ geno * age", "10 * age", AGE + 2 * KO * AGE, 20),
        ("~ geno * age", "geno[KO]:age - geno[WT]:age", AGE + 2 * KO * AGE, 2),
        ("~ geno * age", "geno[KO] - geno[WT]", AGE + 2 * KO * AGE, 2 * AGE.mean()),
        ("~ geno * center(age)", "geno[KO] - geno[WT]", AGE + 2 * KO * AGE, 2 * AGE.mean()),
    ],
)
def test_levels_and_slopes(formula, contrast, means, expected):
    assert_allclose(estimate(formula, contrast, means), expected)


@pytest.mark.parametrize(
    ("formula", "term", "reduced", "df"),
    [
        ("~ `cell type` + age", "cell type", "~ age", 2),
        ("~ 0 + `cell type` + age", "cell type", "~ age", 2),
        ("~ geno * drug", "geno:drug", "~ geno + drug", 1),
        ("~ geno + geno:drug", "geno:drug", "~ geno", 2),
        ("~ 0 + geno:drug", "geno:drug", "~ 1", 3),
        ("~ geno * age", "geno:age", "~ geno + age", 1),
        ("~ poly(age, 2)", "poly(age,2)", "~ 1", 2),
        ("~ drug + bs(age, df=4)", "bs(age, df=4)", "~ drug", 4),
        ("~ cr(age, df=4)", "cr(age, df=4)", "~ 1", 3),
        ("~ 0 + cr(age, 4)", "cr(age, 4)", "~ 1", 3),
        (
            "~ geno * poly(age, 2)",
            "geno[KO]:poly(age, 2) - geno[WT]:poly(age, 2)",
            "~ geno + poly(age, 2)",
            2,
        ),
        ("~ geno * cr(age, 3)", "geno:cr(age, 3)", "~ geno + cr(age, 3)", 2),
        ("~ geno + drug + age", ["geno", "age", "geno[WT] - geno[KO]"], "~ drug", 2),
    ],
)
def test_f_is_the_drop_in_the_weighted_residual_sum_of_squares(formula, term, reduced, df):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(8, 1, (30, 12)), columns=SAMPLES.index)
    weights = pd.DataFrame(rng.uniform(0.2, 5, (30, 12)), columns=SAMPLES.index)

    def rss(formula):
        x = vk.model_matrix(formula, SAMPLES).matrix.to_numpy()
        pairs = zip(values.to_numpy(), np.sqrt(weights.to_numpy()))
        return np.array([np.linalg.lstsq(x * root[:, None], y * root, rcond=None)[1][0] for y, root in pairs])

    fit = vk.ebayes(vk.lm_fit(values, vk.model_matrix(formula, SAMPLES), weights))
    table = vk.top_table(fit, term).sort_index()
    assert list(table) == ["ave_expr", "f", "p_value", "adj_p_value"]
    assert_allclose(table["f"], (rss(reduced) - rss(formula)) / df / fit.s2_post, rtol=1e-8)


NESTED = pd.DataFrame({"ill": np.repeat(["no", "yes"], [4, 6]), "person": np.repeat(list("abcde"), 2)})
NESTED["time"] = ["before", "after"] * 5


def test_a_nested_design_estimates_what_it_can():
    formula, means = (
        "~ person + ill * time",
        np.arange(10) // 2 + 3 * (NESTED.eval("ill == 'yes' & time == 'after'")),
    )
    assert_allclose(estimate(formula, "ill[yes]:time[after] - ill[yes]:time[before]", means, NESTED), 3)
    with pytest.raises(vk.InputError, match="'ill' is confounded with 'person'.*block"):
        estimate(formula, "ill[yes] - ill[no]", means, NESTED)


def test_an_empty_cell():
    samples = pd.DataFrame({"a": list("xxxxyyyyzz"), "b": list("uuvvuuvvuu")})
    design = vk.model_matrix("~ a * b", samples)
    assert_allclose(estimate("~ a * b", "a[z]:b[u] - a[x]:b[u]", np.arange(10), samples), 8)
    assert design.contrast("a:b").matrix.shape[1] == 1
    with pytest.raises(vk.InputError, match=r"no sample is a\[z\]:b\[v\]"):
        design.contrast("b[v] - b[u]")


def test_a_partly_confounded_term_is_not_tested_in_part():
    samples = pd.DataFrame({"type": list("AABBCC"), "lab": list("xyxyzz")})
    with pytest.raises(vk.InputError, match="'type' is confounded with 'lab'"):
        vk.model_matrix("~ lab + type", samples).contrast("type")


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ("drug", r"drug\[yes\] - drug\[no\].* or .*drug\[no\] - drug\[yes\]"),
        ("drug[yes]", "sum to 1, not 0"),
        ("drug[yes] - 0.99 * drug[no]", "not 0"),
        ("drug[yes] - geno[WT]", "not 0"),
        ("drug[yes] - drug[no] - 1", "number on its own"),
        ("drug[yes] / drug[no]", "difference of logs"),
        ("(drug[yes] - drug[no]) / 0", "other than 0"),
        ("drug[Yes] - drug[no]", "did you mean 'yes'.*'no', 'yes'"),
        ("drugs[yes] - drugs[no]", "did you mean 'drug'"),
        ("yes - no", "not in the design"),
        ("age[30] - age[47]", "quantity"),
        ("drug[yes] - drug[yes]", "always zero"),
        (INTERACTION, "always zero"),
        ("geno - drug", "whole term"),
        ("drug[yes]:drug[no]", "both sides"),
        ("drug[yes] drug[no]", "expected"),
        ("(drug[yes] - drug[no]", "closing bracket"),
        ("drug[yes", "expected"),
        ("", "expected"),
        ([], "as text"),
        (3, "as text"),
        ("__import__('os').getcwd()", "not in the design"),
        pytest.param("(" * 5000, "nested", id="deep"),
        pytest.param("age + " * 5000, "limit", id="long"),
    ],
)
def test_bad_contrasts(contrast, message):
    with pytest.raises(vk.InputError, match=message):
        vk.model_matrix("~ geno + age + drug", SAMPLES).contrast(contrast)


def test_a_weight_may_be_zero():
    contrast = "-1*code[007] + 0*code[NA] + 1*code[None]"
    assert_allclose(estimate("~ code", contrast, TYPE), -9)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("no - yes", '="drug[no] - drug[yes]".'),
        ("drugyes - drugno", '="drug[yes] - drug[no]".'),
        ("drug[no] - Yes", '="drug[no] - drug[yes]".'),
        ("treated - control", '"drug[yes] - drug[no]" or contrasts="drug[no] - drug[yes]"'),
        ("drug[no] / drug[yes]", '"drug[yes] - drug[no]" or contrasts="drug[no] - drug[yes]"'),
    ],
)
def test_a_hint_never_flips_the_sign(typed, offered):
    with pytest.raises(vk.InputError) as error:
        vk.model_matrix("~ geno + drug", SAMPLES).contrast(typed)
    assert offered in str(error.value)


DAYS = np.array([0, 1, 2, 3, 0, 2, 1, 3, 3, 2, 0, 0])
DATES = pd.Timestamp("2024-02-28") + pd.to_timedelta(DAYS, "D")


@pytest.mark.parametrize("formula", ["~ I(when)", "~ drug + I(when)", "~ drug * I(when)"])
@pytest.mark.parametrize(
    "when", [DATES, DATES.astype(str), DATES.strftime("%Y%m%d").astype(int), 1_709_000_000 + DAYS]
)
def test_dates_and_time_stamps_are_covariates(formula, when):
    samples = SAMPLES.assign(when=when)
    assert not vk.model_matrix(formula, samples).dropped
    assert_allclose(estimate(formula, "when", 5 + 0.25 * DAYS, samples), 0.25)


def test_dates_are_batches_if_they_repeat_and_days_if_not():
    assert (
        vk.model_matrix("~ when", SAMPLES.assign(when=DATES.astype(str))).factors["when"][0] == "2024-02-28"
    )
    samples = SAMPLES.assign(when=pd.date_range("2023-12-25", periods=12).astype(str))
    assert_allclose(estimate("~ when", "when", np.arange(12), samples), 1)


def test_a_column_that_the_rank_test_drops_is_named_and_never_tested():
    design = vk.model_matrix("~ age + twin + drug", SAMPLES.assign(twin=AGE + 1e-7 * DAYS))
    assert "imply them: 'twin'" in repr(design)
    for name in ("age", "twin"):
        with pytest.raises(vk.InputError, match="confounded"):
            design.contrast(name)


def test_many_subjects_nested_in_groups():
    person = np.arange(160) // 2
    samples = pd.DataFrame(
        {"person": person, "ill": np.where(person < 30, "no", "yes"), "time": ["a", "b"] * 80}
    )
    formula, means = "~ ill * time + C(person)", person**2 + 3 * samples.eval("ill == 'yes' & time == 'b'")
    assert vk.model_matrix(formula, samples).df_residual == 78
    assert_allclose(estimate(formula, "time[b] - time[a]", means, samples), 1.5)
    with pytest.raises(vk.InputError, match="'ill' is confounded with 'person'"):
        estimate(formula, "ill[yes] - ill[no]", means, samples)
