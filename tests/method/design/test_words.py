"""Comparisons in words mean what a statistician would write by hand."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

import voomkit as vk
from voomkit.method.design.words import translate

# Each of nine mice, three of each genotype, is sampled under every treatment.
SHEET = pd.DataFrame(
    product(["WT", "KO", "het"], ["vehicle", "drug X", "CD4+ (in vivo)"], [1, 2, 3]),
    columns=["mouse type", "treatment", "prep day"],
).assign(
    mouse=lambda s: s["mouse type"] + s["prep day"].astype(str),
    age=np.arange(27) * 7 % 11 + 20,
    dose=[0, 10, 40, 10, 0, 0, 40, 40, 10] * 3,
)
SHEET.index = [f"s{k}" for k in range(27)]
Y = pd.Series(np.random.default_rng(0).normal(size=27), SHEET.index)
MEANS = Y.groupby([SHEET["mouse type"], SHEET["treatment"]]).mean().unstack()
EFFECT = MEANS["drug X"] - MEANS["vehicle"]


def estimates(sheet, compare, y=Y, **more):
    words = translate(sheet, compare, **more)
    design = vk.model_matrix(words.formula, sheet)
    beta = np.linalg.lstsq(design.matrix, y, rcond=None)[0]
    return {name: beta @ c.matrix.to_numpy() for name, c in design.contrasts(words.contrasts).items()}


def slope(rows):
    return np.polyfit(SHEET["dose"][rows], Y[rows], 1)[0]


KO, WT = SHEET["mouse type"] == "KO", SHEET["mouse type"] == "WT"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("drug X vs vehicle", EFFECT.mean()),
        ("vehicle vs drug X", -EFFECT.mean()),
        ("DRUG  x Versus Vehicle", EFFECT.mean()),
        ("'drug X' vs. vehicle", EFFECT.mean()),
        ("Treatment: drug X_vs_vehicle", EFFECT.mean()),
        ("CD4+ (in vivo) vs vehicle", (MEANS["CD4+ (in vivo)"] - MEANS["vehicle"]).mean()),
        ("40 vs 0", Y[SHEET["dose"] == 40].mean() - Y[SHEET["dose"] == 0].mean()),
        ("drug X vs vehicle in KO", EFFECT["KO"]),
        ("drug X vs vehicle within mouse type: het", EFFECT["het"]),
        ("drug X vs vehicle in KO vs WT", EFFECT["KO"] - EFFECT["WT"]),
        ("drug X vs vehicle differs between WT and het", EFFECT["WT"] - EFFECT["het"]),
        ("KO vs WT in CD4+ (in vivo)", MEANS["CD4+ (in vivo)"]["KO"] - MEANS["CD4+ (in vivo)"]["WT"]),
        ("dose", slope(SHEET.index)),
        ("dose in KO", slope(KO)),
        ("dose in KO vs WT", slope(KO) - slope(WT)),
    ],
)
def test_the_estimate_is_the_one_worked_by_hand(words, expected):
    [(name, estimate)] = estimates(SHEET, words).items()
    assert name == words
    assert_allclose(estimate, [expected])


def test_all_and_each_give_a_contrast_for_every_level():
    found = estimates(SHEET, "all vs vehicle in each mouse type")
    assert len(found) == 6
    for level, kind in product(["drug X", "CD4+ (in vivo)"], MEANS.index):
        assert_allclose(found[f"{level} vs vehicle in {kind}"], MEANS[level][kind] - MEANS["vehicle"][kind])


def test_a_difference_between_two_levels_has_a_sign_that_its_name_states():
    found = estimates(SHEET[KO | WT], "drug X vs vehicle differs by mouse type", Y[KO | WT])
    assert_allclose(found["drug X vs vehicle differs by mouse type: KO vs WT"], EFFECT["KO"] - EFFECT["WT"])


@pytest.mark.parametrize(
    ("words", "df"),
    [
        ("treatment", 2),
        ("dose: groups", 2),
        ("treatment in KO", 2),
        ("drug X vs vehicle differs by mouse type", 2),
        ("treatment differs by mouse type", 4),
    ],
)
def test_f_tests(words, df):
    assert len(estimates(SHEET, words)[words]) == df


@pytest.mark.parametrize(
    ("adjust", "terms"),
    [
        ("prep day", "C(prep day)"),
        ("Prep Day: slope", "I(prep day)"),
        ("age", "I(age)"),
        (["age: groups", "mouse type", "mouse type"], "C(age) + mouse type"),
        ("prep day, age + poly(dose, 2)", "C(prep day) + I(age) + poly(dose, 2)"),
    ],
)
def test_numbered_batches_are_groups_and_ages_are_a_slope(adjust, terms):
    assert translate(SHEET, "drug X vs vehicle", adjust).formula == f"~ {terms} + treatment"


def test_many_repeated_numbers_are_a_slope_only_if_the_user_says_so():
    sheet = pd.DataFrame({"arm": ["a", "b"] * 20, "code": np.repeat(np.arange(20) * 3 + 100, 2)})
    with pytest.raises(vk.InputError, match="labels or amounts"):
        translate(sheet, "a vs b", "code")
    assert translate(sheet, "a vs b", subject="code").formula == "~ C(code) + arm"


@pytest.mark.parametrize(
    ("compare", "formula", "block"),
    [
        ("drug X vs vehicle", "~ mouse + treatment", None),
        ("drug X vs vehicle in each mouse type", "~ mouse + mouse type * treatment", None),
        ("KO vs WT differs by treatment", "~ mouse + treatment * mouse type", None),
        ("KO vs WT", "~ mouse type", "mouse"),
        (["KO vs WT", "drug X vs vehicle"], "~ mouse type + treatment", "mouse"),
    ],
)
def test_the_layout_chooses_between_pairing_and_a_block(compare, formula, block):
    words = translate(SHEET, compare, subject="mouse")
    assert (words.formula, words.block) == (formula, block)


def test_subjects_are_not_paired_on_a_few_pairs_or_on_birthdays():
    sheet = pd.DataFrame({"arm": ["a", "b"] * 6, "id": list("ppqqrstuvwxy"), "own": range(12)})
    assert translate(sheet, "a vs b", subject="id").block == "id"
    unrepeated = translate(sheet, "a vs b", subject="own")
    assert (unrepeated.formula, unrepeated.block) == ("~ arm", None)
    aged = pd.DataFrame({"id": np.repeat(list("pqrs"), 2), "age": [20, 21, 35, 36, 50, 51, 70, 71]})
    assert translate(aged, "age", subject="id").block == "id"


def test_a_level_may_start_with_the_name_of_a_column():
    sheet = pd.DataFrame({"drug": ["drug in vivo", "none"] * 4, "sex": list("mmffmmff")})
    words = translate(sheet, "drug in vivo vs none in m")
    assert list(words.contrasts.values()) == ["sex[m]:drug[drug in vivo] - sex[m]:drug[none]"]


def test_a_level_called_all_is_not_taken_for_every_level():
    sheet = pd.DataFrame({"disease": ["ALL", "AML", "none"] * 2})
    assert list(translate(sheet, "ALL vs none").contrasts.values()) == ["disease[ALL] - disease[none]"]
    assert list(translate(sheet, "each vs none").contrasts) == ["ALL vs none", "AML vs none"]
    with pytest.raises(vk.InputError, match="'ALL' is a level"):
        translate(sheet, "all vs none")


@pytest.mark.parametrize(
    ("compare", "more", "message"),
    [
        ("drug vs vehicle", {}, "'drug' is not a level.*did you mean 'drug X'"),
        ("KO vs KO", {}, "two different levels of one column"),
        ("KO vs vehicle", {}, "two different levels of one column"),
        ("KO vs WT in each treatmnt", {}, "did you mean 'treatment'"),
        ("KO vs WT", {"adjust": "prep"}, "Unknown adjust column 'prep' .did you mean 'prep day'"),
        ("KO vs WT", {"subject": "mouse type"}, "cannot also name the subjects"),
        ("KO vs WT in each mouse", {}, "no level of 'mouse'"),
        (["dose", "10 vs 0"], {}, "both as a slope and as groups"),
        ([3], {}, "takes text"),
        ("a vs " * 200, {}, "the limit is 500"),
    ],
)
def test_mistakes_are_named(compare, more, message):
    with pytest.raises(vk.InputError, match=message):
        translate(SHEET, compare, **more)


NAMES = st.text(" +-*/:^~|%()[]{},.'\"=#$&<>\\µ2", max_size=5)


@settings(max_examples=150)
@given(NAMES, NAMES, NAMES)
def test_names_with_symbols_need_no_quoting(column, batch, level):
    column, batch, level = f"a{column}".strip(), f"{batch}b".strip(), f"x{level}y"
    sheet = pd.DataFrame({column: [level, "z"] * 3, batch: [1, 1, 2, 2, 3, 3]})
    assert "`" not in translate(sheet, f"{level} vs z", batch).formula
    [estimate] = estimates(sheet, f"{column}: {level} vs z", [5, 1, 6, 3, 9, 7], adjust=batch).values()
    assert_allclose(estimate, [3])


def test_a_name_that_is_also_a_formula_of_other_columns_keeps_both_meanings():
    sheet = pd.DataFrame({"a": list("xxyyxxyy"), "b": list("uvuvuvuv"), "a*b": list("ppppqqqq")})
    assert list(vk.model_matrix("~ a*b", sheet).factors) == ["a", "b"]
    assert translate(sheet, "p vs q").formula == "~ `a*b`"


def test_columns_with_the_same_levels_each_keep_their_comparisons():
    sheet = pd.DataFrame([*product(["post", "pre"], ["yes", "no"], ["yes", "no"])] * 2)
    sheet.columns = ["time", "diabetic", "smoker"]
    found = translate(sheet, ["post vs pre in each diabetic", "post vs pre in each smoker"]).contrasts
    assert len(found) == 4
    assert (
        found["post vs pre in yes (time, diabetic)"] == "diabetic[yes]:time[post] - diabetic[yes]:time[pre]"
    )
    assert len(translate(sheet, ["diabetic: all vs no", "smoker: all vs no"]).contrasts) == 2


@pytest.mark.parametrize(
    ("name", "values"), [("age", [*range(30, 45)] * 2), ("size", [*range(15), *range(12, 27)])]
)
def test_the_values_of_a_quantity_are_not_taken_for_groups(name, values):
    sheet = pd.DataFrame({"group": np.repeat(["ill", "well"], 15), name: values})
    with pytest.raises(vk.InputError, match=f'compare="{name}: slope differs by group"'):
        translate(sheet, f"ill vs well differs by {name}")
    assert translate(sheet, f"{name}: slope differs by group").formula == f"~ group * I({name})"


def biopsies(values, repeats=1):
    """A man for each value, with `repeats` samples before and after."""
    rows = [(f"m{i}", x, when) for i, x in enumerate(values) for when in ["pre", "post"] * repeats]
    return pd.DataFrame(rows, columns=["man", "x", "when"])


@pytest.mark.parametrize(("subject", "repeats"), [("man", 1), ("man", 2), (None, 1)])
@pytest.mark.parametrize("values", [[5.1, 5.1, 5.6, 6.2, 7.4, 7.4, 8], [*range(20), *range(12)]])
def test_a_measurement_does_not_make_a_group_of_each_subject(values, subject, repeats):
    sheet = biopsies(values, repeats)
    with pytest.raises(vk.InputError, match='compare="x: slope differs by when"'):
        translate(sheet, "post vs pre differs by x", subject=subject)
    assert "when * I(x)" in translate(sheet, "x: slope differs by when", subject=subject).formula


@pytest.mark.parametrize("subject", ["man", None])
@pytest.mark.parametrize("values", [[0.5, 1.5, 5], [k / 2 for k in range(20)]])
def test_doses_and_long_time_courses_with_replicates_are_groups(values, subject):
    words = translate(biopsies((values * 2)[:-1]), "post vs pre differs by x", subject=subject)
    assert len(words.contrasts["post vs pre differs by x"]) == len(values) - 1
