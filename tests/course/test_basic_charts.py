"""The numbers behind the general charts and those of lessons 1 to 5."""

import json

import numpy as np
import pandas as pd
import pytest
from explorer_checks import frames
from scipy import stats

import voomkit as vk
from voomkit import plots
from voomkit.plots.lessons.linear_models import power

# The example of Benjamini and Hochberg 1995, section 4: four hits at 5%, three by Bonferroni.
PUBLISHED = [
    1e-4,
    4e-4,
    0.0019,
    0.0095,
    0.0201,
    0.0278,
    0.0298,
    0.0344,
    0.0459,
    0.324,
    0.4262,
    0.5719,
    0.6528,
    0.759,
    1,
]
SMALL = pd.DataFrame(
    {"dose [mg.kg]": [0, 1, 10, 100], "y": [1.0, 3, 4, 8], "g": [2, 2, 1, 1], "h": list("abab")}
)


@pytest.fixture(scope="module")
def voom(filtered):
    return vk.voom(filtered, "~ cell + dex")


def with_columns(chart, *columns):
    return [frame for frame in frames(chart) if set(columns) <= set(frame)]


@pytest.mark.parametrize("draw", [plots.scatter, plots.lines])
def test_a_column_name_is_only_ever_a_title(draw):
    chart = draw(SMALL, "dose [mg.kg]", "y", "g")
    assert frames(chart)[0].to_dict("list") == {
        "x": [0, 1, 10, 100],
        "y": [1, 3, 4, 8],
        "group": list("2211"),
    }
    x = chart.to_dict()["encoding"]["x"]
    assert (x["field"], x["title"]) == ("x", "dose [mg.kg]")


def test_a_log_axis_leaves_out_zero():
    assert frames(plots.scatter(SMALL, "dose [mg.kg]", "y", log="x"))[0]["x"].tolist() == [1, 10, 100]


def test_strip_marks_each_mean_in_its_own_lane():
    assert frames(plots.strip(SMALL, "g", "y"))[1]["y"].tolist() == [2, 6]
    dots, means = frames(plots.strip(SMALL.assign(all="all"), "all", "y", "h"))
    assert means["y"].tolist() == [2.5, 5.5]
    assert np.sign(dots["offset"]).tolist() == [-1, 1, -1, 1]


def test_histogram_counts_the_finite_values():
    (bars,) = frames(plots.histogram([0.5, 1.5, 1.7, np.nan, np.inf], "x", bins=[0, 1, 2]))
    assert bars.to_dict("list") == {"x": [0, 1], "x2": [1, 2], "y": [1, 2]}


def test_two_groups_draws_the_true_curves_and_the_sample_means():
    curves, _, centres = frames(plots.two_groups({"A": [1, 2], "B": [4, 8]}, {"A": 0, "B": 5}, sd=2))
    assert np.allclose(curves["y"], stats.norm.pdf(curves["x"], curves["group"].map({"A": 0, "B": 5}), 2))
    assert centres["x"].tolist() == [1.5, 6]


@pytest.mark.parametrize("observed", [1.5, -1.5])
def test_the_shaded_tails_are_the_p_value(observed):
    bars, curve, left, right, marker = frames(plots.null_distribution([-50, 0, 1, 2], 8, observed, limit=8))
    assert np.allclose(curve["y"], stats.t.pdf(curve["x"], 8))
    area = sum(abs(np.trapezoid(tail["y"], tail["x"])) for tail in (left, right))
    assert area == pytest.approx(2 * stats.t.sf(1.5, 8), rel=0.01)
    assert (bars["y"] * (bars["x2"] - bars["x"])).sum() == pytest.approx(1)
    assert marker["x"].item() == observed


def test_the_coloured_area_is_the_power():
    t = stats.nct.ppf((np.arange(2000) + 0.5) / 2000, 8, 2)
    bars = frames(power(t, 8, 1))[0].query("area == 'p below 0.05'")
    expected = stats.ncf.sf(stats.f.isf(0.05, 1, 8), 1, 8, 2**2)
    assert (bars["y"] * (bars["x2"] - bars["x"])).sum() == pytest.approx(expected, abs=0.005)


def test_the_ladder_draws_both_comparisons_on_one_scale():
    chart = plots.ladder(pd.Series({"raw": 30, "tested": 0}), pd.Series({"raw": 50, "tested": 40}))
    assert [frame["x"].tolist() for frame in frames(chart)] == [[30, 0], [50, 40]]
    sham, real = (panel["layer"][0]["encoding"]["x"]["scale"] for panel in chart.to_dict()["hconcat"])
    assert sham == real


def test_fitted_lines_keep_data_and_model_apart():
    points, model = frames(plots.fitted_lines(SMALL, "dose [mg.kg]", "y", "g", [[2, 2, 6, 6]]))
    assert (points["y"].tolist(), model["y"].tolist()) == ([1, 3, 4, 8], [2, 2, 6, 6])


def test_composition_shows_the_shift_and_tmm_removes_it():
    normal = np.arange(100.0, 300)
    swamped = np.append(normal[:-1], normal[-1] + normal.sum())  # one gene doubles the library
    pair = vk.Counts(pd.DataFrame({"n": normal, "s": swamped}, [f"g{i}" for i in normal]), assume_counts=True)
    for counts, median in ((pair, -1), (vk.norm_lib_sizes(pair), 0)):
        chart = plots.composition(counts, "s", "n", mark=["g299.0"])
        _, middle, _, marked = frames(chart)
        assert marked["y"].item() < chart.to_dict()["layer"][0]["encoding"]["y"]["scale"]["domain"][1]
        assert middle.iloc[0, 0] == pytest.approx(median, abs=1e-9)
        assert marked["y"].item() == pytest.approx(median + np.log2(swamped[-1] / 299))


@pytest.mark.parametrize(("per_million", "reads_a_unit"), [(False, 1), (True, 2)])
def test_count_noise_is_the_cv_and_its_formula(per_million, reads_a_unit):
    counts = pd.DataFrame([[8, 10, 12], [0, 0, 0], [1_999_990] * 3])
    genes, curves = frames(plots.count_noise(counts, 0.3, per_million))
    assert genes.iloc[0].tolist() == pytest.approx([10 / reads_a_unit, 20])
    assert len(genes) == 2
    both = curves[curves["group"] == "both"]
    assert np.allclose((both["y"] / 100) ** 2, 1 / (both["x"] * reads_a_unit) + 0.09)


def test_a_traced_observation_arrives_at_its_weight(filtered, voom):
    samples = ["SRR1039521", "SRR1039508"]
    (stops,) = with_columns(plots.weight_trace(voom, filtered, "ZBTB16", samples), "label")
    assert np.allclose(stops["y"] ** -4, voom.weights.loc["ENSG00000109906", samples])


def test_weights_flatten_the_residual_spread(voom):
    before = frames(plots.residual_spread(vk.lm_fit(voom.log_cpm, voom.design)))[1]["y"]
    after = frames(plots.residual_spread(vk.lm_fit(voom)))[1]["y"]
    assert before.max() / before.min() > 2
    assert np.allclose(after, 1, atol=0.1)


def test_trends_name_the_missing_and_recover_a_known_cv():
    counts = vk.simulate.negative_binomial(np.tile(np.geomspace(10, 1e5, 500)[:, None], 40), 0.25**2)
    known = vk.Counts(pd.DataFrame(counts).rename(index=str, columns=str), assume_counts=True)
    chart = plots.voom_trends({"known": vk.voom(known, "~ 1").trend, "mice": None})
    text = json.dumps(chart.to_dict())
    assert "CV at high counts: 25%" in text and "Not shown, for lack of the data: mice" in text
    assert set(with_columns(chart, "group")[0]["group"]) == {"known"}


@pytest.mark.parametrize("cutoff", [0.05, 0.01])
def test_the_areas_give_the_false_share(cutoff):
    p = np.append((np.arange(800) + 0.5) / 800, np.full(200, 0.001))
    bars = frames(plots.fdr_areas(p, cutoff))[0]
    area = (bars["y"] * (bars["x2"] - bars["x"])).groupby(bars["area"]).sum()
    drawn = {"not hits": 1, "true hits (estimate)": 0.2 + 0.8 * cutoff, "false hits (estimate)": 0.8 * cutoff}
    assert area.to_dict() == pytest.approx(drawn)  # each covers part of the one before


def test_bh_line_finds_the_published_hits():
    points, line = frames(plots.bh_line([np.nan, *PUBLISHED[::-1]], 0.05))
    assert points.loc[points["group"] == "hits", "y"].tolist() == PUBLISHED[:4]
    assert line[["x", "y"]].iloc[-1].tolist() == pytest.approx([15, 0.05])


def test_known_truth_is_tallied():
    changed = [True, True, False, False]
    (bars,) = frames(plots.p_value_mixture([0.1, 0.2, 0.3, 0.9], changed, bins=2))
    assert bars["y"].tolist() == [3, 1, 1, 1]  # all the genes, and over them the unchanged
    hits = pd.DataFrame({"loose": [True, True, True, False], "none": False})
    assert frames(plots.hits_by_rule(hits, changed))[1]["label"].tolist() == ["1 of 3", "0 of 0"]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.scatter(SMALL, "Y", "y"), "did you mean 'y'"),
        (lambda: plots.lines(SMALL, "h", "y"), "'h' is not numeric"),
        (lambda: plots.two_groups({"A": [1]}, {"B": 1}, 1), "true mean for every group"),
        (lambda: plots.null_distribution([1], 0), "degrees of freedom"),
        (lambda: plots.count_noise(SMALL[["y"]], 0.2), "two replicates"),
        (lambda: plots.voom_trends({"mice": None}), "no trend"),
        (lambda: plots.bh_line(PUBLISHED, 5), "write 5% as 0.05"),
        (lambda: plots.bh_line([0.5, 2]), "between 0 and 1"),
        (lambda: plots.bh_line([]), "between 0 and 1"),
        (lambda: plots.fdr_areas(PUBLISHED, 5), "cutoff"),
        (lambda: plots.p_value_mixture(PUBLISHED, [True]), "one each"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(vk.InputError, match=message):
        draw()
