import numpy as np
import pandas as pd
import pytest

import voomkit as vk

SHAPES = np.array([[0, 1, 2, 3], [3, 2, 1, 0], [0, 3, 0, 0], [0, 0, 0, 3]]) / 2
SIZES = [7000, 3000, 300, 100]
TRUTH = np.repeat(np.arange(4), SIZES)


@pytest.fixture(scope="module")
def data():
    """Six people at four times, with large differences between them and two biopsies missing."""
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"person": np.repeat(list("abcdef"), 4), "hour": [0, 2, 8, 24] * 6}).add_prefix(
        "s", axis=0
    )
    samples["sex"] = np.where(samples["person"] < "d", "female", "male")
    people = rng.normal(0, 2, (len(TRUTH), 2, 3))
    people -= people.mean(axis=2, keepdims=True)
    values = 8 + np.tile(SHAPES[TRUTH], 6) + np.repeat(people.reshape(-1, 6), 4, axis=1)
    values = pd.DataFrame(values + rng.normal(0, 0.1, values.shape), columns=samples.index).add_prefix(
        "g", axis=0
    )
    return vk.read_log_expression(values.drop(columns=["s1", "s14"]), samples.drop(["s1", "s14"]))


def analysed(data, formula="~ person + C(hour)", contrast="C(hour)", **options):
    return vk.analyze(data, formula, {"time": contrast}, filter=False, recentre=False, **options)


def test_planted_shapes_are_found_even_when_rare_and_in_any_order_of_genes(data):
    sets = {"pulse": [f"g{k}" for k in range(10_000, 10_050)], "other": [f"g{k}" for k in range(50)]}
    found = vk.patterns(analysed(data, gene_sets=sets))
    assert (found.genes["pattern"].reindex(data.genes.index).to_numpy() == TRUTH + 1).mean() > 0.999
    expected = (SHAPES - SHAPES.mean(axis=1, keepdims=True)) / SHAPES.std(axis=1, ddof=1, keepdims=True)
    np.testing.assert_allclose(found.centres, expected, atol=0.02)
    assert found.groups["hour"].tolist() == ["0", "2", "8", "24"]
    assert found.gene_sets[3]["answer"].to_dict() == {
        "pulse": "over-represented",
        "other": "not over-represented",
    }
    again = vk.patterns(analysed(data.subset(genes=data.genes.index[::-1])))
    pd.testing.assert_series_equal(again.genes["pattern"].sort_index(), found.genes["pattern"].sort_index())


def test_people_nested_in_a_second_column_do_not_move_its_means(data):
    found = vk.patterns(analysed(data.subset(genes=data.genes.index[::20])), by=["hour", "sex"], n=4)
    female, male = (found.means.filter(like=f", {sex}").to_numpy() for sex in ("female", "male"))
    assert len(found.centres) == 4 and np.abs(female - male).mean() < 0.2  # the noise alone gives 0.12


def test_a_covariate_with_many_values_is_cut_into_bins():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"age": np.arange(40) + 20.5}).add_prefix("s", axis=0)
    values = 8 + np.outer([1] * 60 + [-1] * 40, samples["age"]) / 10 + rng.normal(0, 0.2, (100, 40))
    data = vk.read_log_expression(
        pd.DataFrame(values, columns=samples.index).add_prefix("g", axis=0), samples
    )
    found = vk.patterns(analysed(data, "~ age", "age"))
    assert found.groups["age"].tolist() == list(np.arange(22.5, 60, 5))
    assert found.genes["pattern"].value_counts().to_dict() == {1: 60, 2: 40}


def test_repeated_numbers_stay_numbers_if_the_model_takes_them_so(data):
    result = analysed(data.subset(genes=data.genes.index[:50]), "~ person + I(hour)", "I(hour)")
    assert vk.patterns(result).groups["hour"].tolist() == [0, 2, 8, 24]


def test_mistakes_are_named(data):
    result = analysed(data.subset(genes=data.genes.index[:50]))
    for options, message in [
        ({"contrast": "tim"}, "'time'"),
        ({"by": "day"}, "'hour'"),
        ({"n": 0}, "from 1 to 30"),
    ]:
        with pytest.raises(vk.InputError, match=message):
            vk.patterns(result, **options)
    with pytest.raises(vk.InputError, match="at least 2 hits"):
        vk.patterns(analysed(result.raw, fdr=1e-300))
