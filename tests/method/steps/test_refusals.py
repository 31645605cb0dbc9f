"""Mistakes in a design or a call get a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

SAMPLES = pd.DataFrame(
    {
        "group": list("AAABBB"),
        "batch": [1, 2, 3, 1, 2, 3],
        "batch_text": list("123123"),
        "sex": ["m", "f", None, "f", "m", "f"],
        "site": ["lung", "Lung", "gut", "gut", "lung", "gut"],
        "age": ["34", "51", "n/a", "29", "60", "45"],
        "dose": [0, 0.5, 1, 2, 4, 8],
        "arm": ["ctrl", "ctrl.", "ctrl", "drug", "drug", "drug"],
        "pasted": ["ctrl", "ctrl\N{ZERO WIDTH SPACE}", "ctrl", "drug", "drug", "drug"],
        "purity": ["7.5%", "8%", "9%", "8%", "6%", "12%"],
        "class": [1, 1, 2, 2, 3, 3],
        "lab": ["one"] * 6,
        "person": list("uvwxyz"),
        "cell type": list("TTTBBB"),
    },
    index=[f"s{k}" for k in range(6)],
)
RNG = np.random.default_rng(0)
DATA = vk.Counts(
    pd.DataFrame(
        RNG.poisson(RNG.lognormal(4, 2, (200, 1)) * RNG.gamma(20, 0.05, (200, 6))), columns=SAMPLES.index
    ),
    SAMPLES,
)
B_OVER_A = "group[B] - group[A]"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~ batch + group", r"C\(batch\).*I\(batch\)"),
        ("~ batch_text + group", r"C\(batch_text\)"),
        ("~ sex + group", "'sex' has no value for sample 's2'"),
        ("~ site", "'Lung' and 'lung'"),
        ("~ age", "sample 's2' has 'n/a'"),
        ("~ log(dose)", "not a finite number for sample 's0'"),
        ("~ lab + group", "'one' in every sample"),
        ("~ Group", "did you mean 'group'"),
        ("y ~ group", "nothing comes before"),
        ("~ group + (1 | batch)", "block"),
        ("~ group + C(group)", "one way"),
        ("~ poly(dose, 9)", "from 1 to 5"),
        ("~ poly(dose, dose)", "Cannot make"),
        ("~ bs(dose, df=4, _state={})", "takes a column"),
        ("~ np.log(dose)", "only sample columns"),
        ("~ C(group, levels=open('x'))", "only sample columns"),
        ("~ I(dose.real.__class__())", "only sample columns"),
        ("~ {dose + 1}", "only sample columns"),
        ("~ I(dose * 9**9**9)", "not a finite number"),
        ("~ (group + dose)**group", "Cannot read"),
        ("~ arm", "'ctrl' and 'ctrl.'"),
        ("~ pasted", "stray mark"),
        ("~ purity", "plain number"),
        ("~ class", r"C\(class\)"),
        ("~ factor(batch)", r"is C\(x\)"),
        ("~ group + dose^2", r"poly\(dose, 2\)"),
        ("~ group + dose * dose", r"poly\(dose, 2\)"),
        ("~ group - person", "takes away 'person'"),
        ("~ .", "Cannot read"),
        ("~ group +", "Cannot read"),
        ("~", "formula of sample columns"),
        ("~ 0", "no terms"),
        pytest.param("~ " + "*".join(f"x{k}" for k in range(40)), "over 1,000 terms", id="many terms"),
        pytest.param("~ " + "group + " * 200, "limit is 1,000", id="long"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(vk.InputError, match=message):
        vk.model_matrix(formula, SAMPLES)


@pytest.mark.parametrize(
    ("formula", "message"), [("~ a + c", "500 other coefficients"), ("~ a:b", "over 5,000 levels")]
)
def test_designs_past_the_limits(formula, message):
    samples = pd.DataFrame(
        {
            "a": [f"a{k // 2}" for k in range(1100)],
            "b": [f"b{k % 20}" for k in range(1100)],
            "c": [f"c{k % 550}" for k in range(1100)],
        }
    )
    with pytest.raises(vk.InputError, match=message):
        vk.model_matrix(formula, samples)


def test_numbers_as_levels():
    samples = pd.DataFrame({"id": ["01", "02", "10", "11"] * 2, "class": [0.5] * 4 + [1.0] * 4})
    design = vk.model_matrix("~ id * C(class) - id:C(`class`)", samples)
    assert design.factors == {"id": ("01", "02", "10", "11"), "class": ("0.5", "1")}
    assert design.contrast("class[1.0] - class[0.50]").parts == {"class[1]": 1, "class[0.5]": -1}


def test_ages_with_a_tie_are_a_quantity():
    assert vk.model_matrix("~ age", pd.DataFrame({"age": [34, 51, 34, 29, 60, 45]})).covariates == ["age"]


@pytest.mark.parametrize(
    ("formula", "contrast", "options", "message"),
    [
        ("~ person", "person[u] - person[v]", {}, "no replicates"),
        ("~ `cell type` + group", B_OVER_A, {}, "'group' is confounded with 'cell type'"),
        ("~ 0 + dose", "dose", {}, "baseline"),
        ("~ group", B_OVER_A, {"min_count": 1e9}, "No gene is left"),
        ("~ group", B_OVER_A, {"robusts": True}, "did you mean 'robust'"),
        ("~ group", B_OVER_A, {"robust": "no"}, "Unknown robust"),
        ("~ group", B_OVER_A, {"lfc": -1}, "at least 0"),
        ("~ group", B_OVER_A, {"span": 2}, "at most 1"),
        ("~ group", B_OVER_A, {"prior_n": 10}, "sample weights"),
        ("~ group", B_OVER_A, {"block": "person"}, "block of its own"),
        ("~ group", B_OVER_A, {"block": "group"}, "already accounts"),
        ("~ group", B_OVER_A, {"block": "lab"}, "already accounts"),
        ("~ group", B_OVER_A, {"block": "sex"}, "no value for sample 's2'"),
        ("~ group", B_OVER_A, {"block": ["batch", "lab"]}, "only one block|one sample column"),
        ("~ C(batch)", "batch", {"lfc": 1}, "F-test"),
    ],
)
def test_bad_analyses(formula, contrast, options, message):
    with pytest.raises(vk.InputError, match=message):
        vk.analyze(DATA, formula, [contrast], **options)


DESIGN = vk.model_matrix("~ group", SAMPLES)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vk.lm_fit(DATA.counts, DESIGN), "not logs"),
        (lambda: vk.lm_fit(DATA, DESIGN), "result of voom"),
        (lambda: vk.lm_fit(vk.log_cpm(DATA)), "need a design"),
        (
            lambda: vk.lm_fit(vk.log_cpm(DATA).replace(vk.log_cpm(DATA).iloc[0, 0], -np.inf), DESIGN),
            "infinite",
        ),
        (lambda: vk.lm_fit(vk.log_cpm(DATA), DESIGN, pd.Series(np.ones(6))), "weights' labels"),
        (lambda: vk.voom(DATA.subset(samples=SAMPLES.index[1:]), DESIGN), "same samples.*'s0'"),
        (lambda: vk.voom(DATA, DESIGN, block="batch"), "together"),
        (lambda: vk.voom(DATA, DESIGN, block="batch", correlation=1), "below 1"),
        (lambda: vk.voom(DATA.counts, DESIGN), "takes Counts"),
        (lambda: vk.voom(DATA.subset(genes=[0]), DESIGN), "two genes"),
        (lambda: vk.top_table(vk.lm_fit(vk.voom(DATA, DESIGN)), B_OVER_A), "call ebayes"),
        (lambda: vk.filter_by_expr(DATA, "group", DESIGN), "not both"),
        (lambda: vk.p_adjust([0.1, 2]), "between 0 and 1"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(vk.InputError, match=message):
        call()


def test_replicates_that_are_copies():
    copies = DATA.counts[["s0"] * 3 + ["s3"] * 3].set_axis(SAMPLES.index, axis=1)
    with pytest.raises(vk.InputError, match="copy|identical"):
        vk.analyze(vk.Counts(copies, SAMPLES[["group"]]), "~ group", [B_OVER_A])
