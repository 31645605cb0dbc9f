import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit import analyze_by, select


@pytest.fixture(scope="module")
def data():
    """Three tissues of six samples, and one sample of no tissue. Gene g0 rises fourfold in the liver alone."""
    sheet = pd.DataFrame(
        {
            "tissue": [*np.repeat(["liver", "lung, left", "Skin"], 6), None],
            "group": [*"aaabbb", *"aaabbb", *"aaaaaa", "a"],
            "dose=mg": [0, 5] * 9 + [10],
        },
        [f"s{j}" for j in range(19)],
    )
    rng = np.random.default_rng(0)
    means = 2 ** (rng.uniform(6, 11, (300, 1)) + rng.normal(0, 0.15, (300, 19)))
    means[0, 3:6] *= 4
    return vk.Counts(pd.DataFrame(rng.poisson(means), [f"g{i}" for i in range(300)], sheet.index), sheet)


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        ("tissue=liver", range(6)),
        (" Tissue == 'LIVER' ", range(6)),
        ("tissue=lung, left", range(6, 12)),
        ("tissue=liver, skin", [*range(6), *range(12, 18)]),
        ("tissue!=liver", range(6, 18)),
        ("dose=mg=10", [18]),
        (["tissue=liver", "group!=a"], [3, 4, 5]),
    ],
)
def test_conditions_choose_these_samples(data, conditions, rows):
    assert list(select(data, conditions).samples.index) == [f"s{j}" for j in rows]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ("liver", "give a column and its levels"),
        ("tisue=liver", "did you mean 'tissue'"),
        ("tissue!=livre", "did you mean 'liver'"),
        ("tissue=liver or 1==1", "is no level of 'tissue'"),
        (["tissue=Skin", "group=b"], "No sample has"),
    ],
)
def test_a_mistaken_condition_is_named(data, conditions, message):
    with pytest.raises(vk.InputError, match=message):
        select(data, conditions)


def test_each_level_is_its_own_analysis_and_a_failure_stops_no_other(data):
    each = analyze_by(data, "tissue", compare="b vs a")
    alone = vk.analyze(data.subset(samples=data.samples.index[6:12]), compare="b vs a")
    pd.testing.assert_frame_equal(each.results["lung, left"].tables["b vs a"], alone.tables["b vs a"])
    assert list(each.failed) == ["Skin", "(missing)"]
    assert each.hits["b vs a"].to_dict() == {"liver": 1, "lung, left": 0}
    np.testing.assert_allclose(each.gene("g0")["log_fc"], [2, 0], atol=0.5)  # four standard errors
    with pytest.raises(vk.InputError, match="No level of 'group' could be analysed"):
        analyze_by(data, "group", compare="b vs a")


@pytest.mark.parametrize(
    ("levels", "wanted", "unwanted"),
    [(["wt", "het", "null"], "null", "wt"), (["low", "+", "-"], "-", "low"), ([0.0, 0.5, 1.0], "1", "0")],
)
def test_conditions_have_the_levels_that_contrasts_have(data, levels, wanted, unwanted):
    data = data.subset(samples=data.samples.index[:18])
    data = data.replace(samples=data.samples.assign(kind=np.repeat(levels, 6), group=[*"aaabbb"] * 3))
    assert list(select(data, f"kind={wanted}").samples.index) == list(data.samples.index[12:])
    assert list(select(data, f"kind!={unwanted}").samples.index) == list(data.samples.index[6:])
    each = analyze_by(data, "kind", compare="b vs a")
    assert wanted in each.results and not each.failed


@pytest.mark.parametrize("condition", ["tissue=liver", "tissue!=liver"])
def test_a_level_that_is_spelt_two_ways_does_not_split_a_subset(data, condition):
    sheet = data.samples.copy()
    sheet.loc["s0", "tissue"] = "Liver"
    with pytest.raises(vk.InputError, match="'Liver' and 'liver', which differ only in case"):
        select(data.replace(samples=sheet), condition)


def test_a_comma_that_may_be_a_decimal_mark(data):
    data = data.replace(samples=data.samples.assign(dose=[0, 0.5, 5] * 6 + [5]))
    with pytest.raises(vk.InputError, match='subset="dose=0.5" or subset="dose=0, 5"'):
        select(data, "dose=0,5")
    assert [len(select(data, f"dose={text}").samples) for text in ("0.5", "0, 5")] == [6, 13]
