"""The stricter test: its parts against R and hand calculations, and when it is used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import voomkit as vk
from voomkit.method.numerics.least_squares import LeastSquares
from voomkit.method.stricter.units import Units, fixed_subjects
from voomkit.simulate.planted import planted

B_A = "group[B] - group[A]"


@pytest.fixture(scope="module")
def cohort():
    return vk.simulate.law_2014(0, n_genes=600, n_de=0, replicates=(15, 15)).data


def run(simulation, contrast=None, **options):
    block = "subject" if simulation.data.samples["subject"].duplicated().any() else None
    contrasts = {"": contrast or simulation.contrast}
    return vk.analyze(simulation.data, simulation.formula, contrasts, block=block, **options)


def test_scores_give_clubsandwichs_cr2_variance():
    expected = pd.read_csv(Path(__file__).parents[2] / "reference/sandwich.csv")
    i = np.arange(1, 19)
    y, group, subjects = np.sin(np.outer(range(1, 6), i**2)) * (1 + (i <= 6)), i <= 6, (i - 1) // 3
    times = np.eye(3)[(i - 1) % 3, 1:]
    cases = {
        "covariate": (np.column_stack([i**0, group, np.exp(np.sin(i * i))]), 1.0 + i % 4, None),
        "subjects": (np.hstack([np.eye(6)[subjects], times, times * group[:, None]]), np.ones(18), subjects),
    }
    for name, (x, weights, codes) in cases.items():
        model = LeastSquares(x, weights[None])
        units = Units.of(model, np.eye(x.shape[1])[-1], codes)
        assert_allclose(
            units.v * units.scores(y - model.solve(y).fitted()) ** 2 @ units.fraction, expected[name]
        )


def test_scores_give_welchs_variance_and_df():
    y = np.random.default_rng(0).normal(size=(5, 13))
    x = np.column_stack([np.ones(13), np.arange(13) < 3])
    model = LeastSquares(x, np.ones((1, 13)))
    units = Units.of(model, np.array([0, 1.0]), model.blocks)
    variance = units.v * units.scores(y - model.solve(y).fitted()) ** 2 @ units.fraction
    assert_allclose(variance, y[:, :3].var(axis=1, ddof=1) / 3 + y[:, 3:].var(axis=1, ddof=1) / 10)
    welch = (1 / 3 + 1 / 10) ** 2 / (1 / 9 / 2 + 1 / 100 / 9)
    assert 1 / (units.fraction**2 / units.df).sum() == pytest.approx(welch)


def test_scores_of_blocks_are_those_of_the_subjects_means():
    y = np.random.default_rng(0).normal(size=(5, 21))
    x = np.column_stack([np.ones(21), np.arange(21) < 9])
    model = LeastSquares(x, np.ones((1, 21)), np.arange(21) // 3, 0.4)
    units = Units.of(model, np.array([0, 1.0]), model.blocks)
    variance = units.v * units.scores(y - model.solve(y).fitted()) ** 2 @ units.fraction
    means = y.reshape(5, 7, 3).mean(axis=2)
    assert_allclose(variance, means[:, :3].var(axis=1, ddof=1) / 3 + means[:, 3:].var(axis=1, ddof=1) / 4)


@pytest.mark.parametrize(
    ("name", "formula", "contrast", "hits"),
    [
        ("airway", "~ cell + dex", "dex[trt] - dex[untrt]", 5013),
        ("pasilla", "~ type + condition", "condition[treated] - condition[untreated]", 1130),
        ("nigerian", "~ sex", "sex[male] - sex[female]", 61),
        ("bottomly", "~ batch + strain", "strain[DBA/2J] - strain[C57BL/6J]", 1590),
        ("drosophila", "~ poly(hours, 2)", "poly(hours, 2)", None),
    ],
)
def test_balanced_studies_keep_limmas_test(dataset, name, formula, contrast, hits):
    """The numbers of hits are snapshots of voomkit's own output, and have no reference in R."""
    result = vk.analyze(dataset(name), formula, {"": contrast})
    pooled = vk.top_table(result.fit, contrast)
    pd.testing.assert_frame_equal(result.tables[""][pooled.columns], pooled)
    assert hits is None or (pooled["adj_p_value"] < 0.05).sum() == hits


@pytest.mark.parametrize(
    ("design", "used", "reason"),
    [
        ({"sizes": (3, 27)}, "contrast", "about 4 of its 30 samples"),
        ({"sizes": (6, 9), "noise": 1}, "contrast", "times as much"),
        ({"sizes": (3,) * 6, "noise": 0.35}, "contrast", "vary 1.2 times as much"),
        ({"sizes": (2, 2)}, "contrast", "so few samples"),
        ({"sizes": (4, 4), "repeats": 2}, "contrast", "subject's samples"),
        ({"sizes": (3,) * 10}, "pooled", "evenly"),
        ({"sizes": (8, 8), "noise": 1}, "pooled", "evenly"),
    ],
)
def test_auto_says_why(cohort, design, used, reason):
    chosen = run(planted(data=cohort, **design)).variances[""]
    assert chosen.used == used and reason in chosen.sentence


@pytest.mark.parametrize(
    ("levels", "replicates", "formula", "contrast", "found"),
    [
        ((4, 3), 1, "~ unit + step", "step[s1] - step[s0]", True),
        ((4, 3), 1, "~ step + unit", "step", True),
        ((4, 3), 1, "~ unit + hours", "hours", True),
        ((4, 3), 1, "~ side + side:nested + side:step", "side[a]:step[s1] - side[a]:step[s0]", True),
        ((4, 3), 1, "matrix", {"step[T.s1]": 1}, True),
        ((8, 2), 2, "~ unit + step", "step[s1] - step[s0]", True),
        ((8, 2), 2, "~ unit * step", "step[s1] - step[s0]", False),
        ((6, 2), 1, "~ unit + step", "step[s1] - step[s0]", False),
        ((3, 2), 3, "~ unit + step", "step[s1] - step[s0]", False),
        ((3, 2), 3, "~ unit + age", "age", False),
    ],
    ids=[
        "times",
        "F-test",
        "slope",
        "nested",
        "matrix",
        "replicated",
        "factorial",
        "pairs",
        "batches",
        "covariate",
    ],
)
def test_subjects_are_told_from_batches(levels, replicates, formula, contrast, found):
    unit, step, _ = np.indices((*levels, replicates)).reshape(3, -1)
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame(
        {"unit": [f"u{k}" for k in unit], "step": [f"s{k}" for k in step], "hours": 1.5 * step}
    )
    sheet = sheet.assign(side=np.where(unit < 2, "a", "b"), nested=np.where(unit % 2, "x", "y"))
    sheet = sheet.assign(age=rng.random(len(unit))).rename(index="sample{}".format)
    data = vk.Counts(
        pd.DataFrame(rng.poisson(200, (200, len(unit))), columns=sheet.index).rename("g{}".format), sheet
    )
    design = vk.model_matrix("~ unit + step", sheet).matrix if formula == "matrix" else formula
    result = vk.analyze(data, design, {"": contrast}, variance="contrast", separate_libraries=True)
    subjects = result.variances[""].own.units.subjects
    assert subjects.tolist() == unit.tolist() if found else subjects is None


@pytest.mark.parametrize("n_genes", [3, 200])
@pytest.mark.parametrize("subjects", [2, 3, 6])
@pytest.mark.parametrize(("formula", "block"), [("~ time", "subject"), ("~ subject + time", None)])
def test_tiny_studies_in_which_every_gene_changes_get_p_values(n_genes, subjects, formula, block):
    subject, time = np.indices((subjects, 3)).reshape(2, -1)
    sheet = pd.DataFrame({"subject": subject, "time": time}).map("x{}".format).rename("s{}".format)
    values = np.random.default_rng(0).normal(20.0 * time, size=(n_genes, len(time)))
    design, table = vk.model_matrix(formula, sheet), pd.DataFrame(values, columns=sheet.index)
    fit = vk.ebayes(vk.lm_fit(table, design, block=block, correlation=block and 0.2))
    for contrast in ("time", "time[x2] - time[x0]"):
        p = vk.top_table(fit, contrast, variance="auto")["p_value"]
        assert p.between(0, 0.05, inclusive="neither").all()


@pytest.mark.parametrize(("sizes", "df"), [((2, 6), 2.5), ((2, 2), 2)])
def test_a_group_of_two_gets_the_limit_for_heavy_tails(cohort, sizes, df):
    """Its gain on real counts is about 3 points of FDR, which would take hundreds of draws to show."""
    table = run(planted(data=cohort, sizes=sizes, share=0.2)).tables[""]
    ratio = table["p_value"] / (0.005 * 2 * stats.t.sf(table["t"].abs(), df))
    assert ratio.min() == pytest.approx(1)


def test_a_variance_serves_only_its_own_contrast(cohort):
    result = run(planted(data=cohort, sizes=(3, 4, 20)), variance="contrast")
    given = vk.top_table(result.fit, B_A, variance=result.variances[""])
    assert given["p_value"].equals(result.tables[""]["p_value"])
    assert given["limma_p_value"].equals(vk.top_table(result.fit, B_A)["p_value"][given.index])
    with pytest.raises(vk.InputError, match="was made for"):
        vk.top_table(result.fit, "group[C] - group[A]", variance=result.variances[""])


@pytest.mark.parametrize("sizes", [(1, 20), (2, 2), (3, 20), (10, 10)])
@pytest.mark.parametrize("lfc", [0, 0.3])
def test_intervals_agree_with_p_values_which_are_never_below_limmas(cohort, sizes, lfc):
    simulation = planted(data=cohort, sizes=sizes, share=0.2)
    table, pooled = (run(simulation, variance=v, lfc=lfc).tables[""] for v in ("contrast", "pooled"))
    pooled = pooled.loc[table.index]
    assert (table["p_value"] >= pooled["p_value"]).all() and (table["p_value"] > pooled["p_value"]).any()
    assert table["log_fc"].equals(pooled["log_fc"])
    clear = np.maximum(table["ci_low"], -table["ci_high"]) > lfc
    assert clear.equals(table["p_value"] < 0.05) if lfc == 0 else (table["p_value"][clear] < 0.05).all()


def test_only_low_sample_weights_count(cohort):
    data = planted(data=cohort, sizes=(3, 20)).data
    values, design = vk.cpm(data, log=True), vk.model_matrix("~ group", data)

    def variances(first):
        weights = pd.Series([first] + [1.0] * 22, values.columns)
        return vk.choose_variance(vk.ebayes(vk.lm_fit(values, design, weights)), B_A).own.variances

    assert_allclose(variances(4), variances(1))
    assert not np.allclose(variances(0.1), variances(1))


def test_the_coding_and_the_order_of_samples_do_not_matter(cohort):
    data = planted(data=cohort, sizes=(3, 4, 20), share=0.2).data
    backwards = data.subset(samples=data.samples.index[::-1])
    first = vk.analyze(data, "~ group", {"t": B_A, "f": "group"}, variance="contrast")
    contrasts = {"t": B_A, "f": ["group[C] - group[B]", "group[A] - group[C]"]}
    second = vk.analyze(backwards, "~ 0 + group", contrasts, variance="contrast")
    for name, table in first.tables.items():
        assert_allclose(second.tables[name]["p_value"][table.index], table["p_value"], rtol=1e-6)


def test_missing_values_are_not_taken_for_agreement(cohort):
    data = planted(data=cohort, sizes=(4, 20)).data
    values, design = vk.cpm(data, log=True), vk.model_matrix("~ group", data)
    holed = values.copy()
    holed.iloc[::2, :2] = np.nan
    holed.iloc[1, :4] = np.nan
    whole, part = (vk.choose_variance(vk.ebayes(vk.lm_fit(v, design)), B_A).own for v in (values, holed))
    # Two samples in place of four: (1/2 + 1/20) / (1/4 + 1/20).
    assert np.median((part.variances / whole.variances)[::2]) == pytest.approx(11 / 6, rel=0.15)
    table = vk.top_table(vk.ebayes(vk.lm_fit(holed, design)), B_A, variance="auto")
    assert list(table.index[table["p_value"].isna()]) == [values.index[1]]


@pytest.mark.parametrize("block", [None, "subject"])
@pytest.mark.parametrize("formula", ["~ group", "~ age + group"])
def test_rests_on_agrees_with_fitting_again_without_each_unit(cohort, block, formula):
    data = planted(data=cohort, sizes=(3, 5), repeats=2).data
    data = data.replace(samples=data.samples.assign(age=np.random.default_rng(0).normal(size=16)))
    v = vk.voom(data, formula, block=block, correlation=block and 0.5)
    fit, units = vk.lm_fit(v), data.samples[block] if block else data.samples.index.to_series()
    left = {}
    for unit in units.unique():
        kept = units.index[units != unit]
        design = vk.model_matrix(formula, data.samples.loc[kept])
        again = vk.lm_fit(v.values[kept], design, v.weights[kept], block, block and 0.5)
        left[unit] = again.coefficients["group[T.B]"] / fit.coefficients["group[T.B]"]
    left = pd.DataFrame(left)
    expected = left.idxmin(axis=1).where(left.min(axis=1) <= 0.5, "")
    assert vk.rests_on(fit, B_A).tolist() == expected.tolist() and expected.nunique() > 3


def test_a_hit_made_by_one_sample_names_it(cohort):
    data = planted(data=cohort, sizes=(1, 6, 6), share=0.2).data
    tables = vk.analyze(data, "~ group", {"t": B_A, "f": "group"}, variance="pooled").tables
    for table in tables.values():
        assert set(table["rests_on"][:10]) == {data.samples.index[0]}
        assert set(table["rests_on"][table["adj_p_value"] > 0.25]) == {""}


def test_few_subjects_at_many_times_are_still_the_subjects():
    levels = [["m1", "m2", "m3"], [f"t{k}" for k in range(6)], ["no", "yes"]]
    sheet = pd.MultiIndex.from_product(levels, names=["mouse", "time", "drug"]).to_frame(index=False)
    design = vk.model_matrix("~ mouse + time + drug", sheet)
    a = design.span.weights_for(design.contrast("drug[yes] - drug[no]").matrix.to_numpy())
    assert fixed_subjects(design, a).tolist() == [0] * 12 + [1] * 12 + [2] * 12
