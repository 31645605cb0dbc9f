"""The explorers and the planted faults of lessons 12, 13 and 16."""

import re

import numpy as np
import pandas as pd
import pytest
from explorer_checks import frames, sweep
from scipy import stats

import voomkit as vk
from voomkit import explore
from voomkit.course import capstone
from voomkit.course.answers import quality

STEP = "a[x]:b[q] - a[x]:b[p]"
INTERACTION = f"(a[y]:b[q] - a[y]:b[p]) - ({STEP})"


@pytest.fixture
def sheet():
    """Two by two, with two samples a group, and the groups' rows apart."""
    return pd.DataFrame({"a": list("xxyy" * 2), "b": list("pq" * 4)}, [f"s{k}" for k in range(8)])


def numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


@pytest.mark.parametrize(
    ("formula", "contrast", "weights", "error"),
    [
        ("~ a * b", STEP, [-1, 1, 0, 0], 1),
        ("~ 0 + a:b", STEP, [-1, 1, 0, 0], 1),
        ("~ a + b", STEP, [-0.5, 0.5, -0.5, 0.5], 0.71),
        ("~ a * b", INTERACTION, [1, -1, -1, 1], 1.41),
    ],
)
def test_design_gives_the_weights_worked_by_hand(sheet, formula, contrast, weights, error):
    explorer = explore.design(sheet, [formula], {"asked": contrast}, ["a", "b"])
    (bars,) = [frame for frame in frames(explorer.chart) if "label" in frame]
    assert dict(zip(bars["name"], bars["x"])) == dict(zip(["x p", "x q", "y p", "y q"], weights))
    assert f"Standard error: {error:.2f}" in explorer.readout
    assert "do not all count alike" not in explorer.readout


def test_design_says_when_a_covariate_parts_a_groups_samples(sheet):
    aged = sheet.assign(age=[1, 5, 2, 9, 3, 4, 1, 7])
    assert "do not all count alike" in explore.design(aged, ["~ age + b"], {"b": "b[q] - b[p]"}, "b").readout


def test_design_shows_why_a_question_has_no_answer(sheet):
    asked = {"step": STEP, "interaction": INTERACTION, "F": ["a[y] - a[x]", "b[q] - b[p]"]}
    explorer = explore.design(
        sheet.assign(day=sheet["b"]), ["~ a * b", "~ a + b", "~ a * b + day"], asked, "a"
    )
    sweep(explorer)
    assert "F-test" in explorer.move(question="F")
    assert "always zero" in explorer.move(formula="~ a + b", question="interaction")
    assert "Standard error: 1.41" in explorer.move(formula="~ a * b + day")
    assert "this comparison of 'a', 'b' is confounded with 'day'" in explorer.move(question="step")


def test_explorers_refuse_what_they_cannot_draw(sheet):
    with pytest.raises(vk.InputError, match="sample column 'c'"):
        explore.design(sheet, ["~ a"], {"a": "a[y] - a[x]"}, "c")
    with pytest.raises(vk.InputError, match="at least one formula"):
        explore.design(sheet, [], {"a": "a[y] - a[x]"}, "a")
    with pytest.raises(vk.InputError, match="two genes"):
        explore.principal_component(pd.DataFrame(np.eye(3)), sheet["a"])


def test_only_comparing_lists_finds_interactions_that_are_not_there():
    explorer = explore.two_lists()
    sweep(explorer)
    for n in (2, 20):
        by_lists, by_test = numbers(r"(\d+) false", explorer.move(n=n))
        assert by_lists > 25  # a twentieth of the genes that respond
        assert by_test <= 2  # with nothing to find, BH gives three or more well under 1% of the time


def test_a_line_keeps_the_share_of_variance_that_geometry_gives():
    values = pd.DataFrame([[7, 9, 8, 8], [5, 5, 3, 7]], columns=list("abcd"))  # sums of squares 2 and 8
    explorer = explore.principal_component(values, pd.Series(list("xxyy"), values.columns))
    sweep(explorer)
    for angle, share in [(0, 20), (90, 80), (30, 20 * 0.75 + 80 * 0.25)]:
        assert numbers(r"(\d+)%", explorer.move(angle=angle)) == [share]


@pytest.mark.parametrize("together", [5, 8, 9])
def test_testing_corrected_values_errs_as_theory_says(together):
    """Correcting multiplies t by sqrt(18 / 17 / (1 - r^2)), where r is the correlation of batch and group."""
    r = (2 * together - 10) / 10
    expected = 2 * stats.t.sf(stats.t.isf(0.025, 18) * np.sqrt(17 / 18 * (1 - r * r)), 17)
    shares = np.array(numbers(r"([\d.]+)%", explore.corrected_tests().move(together=together))) / 100
    for share, rate in zip(shares[1:], (expected, 0.05)):
        assert share == pytest.approx(rate, abs=4 * np.sqrt(rate * (1 - rate) / 4000))


def test_the_lab_records_name_every_sample_that_was_touched():
    data = capstone.study(1)[0].data
    data = data.replace(samples=data.samples.set_axis(["strain", "batch"], axis=1))
    (a, b), damaged = quality.lab_records(data, 0)
    counts = quality.with_accidents(data, 0).counts
    assert set(counts.columns[(counts != data.counts).any()]) == {a, b, damaged}
    assert counts[a].equals(data.counts[b].rename(a))
    assert (data.samples.loc[a] == data.samples.loc[b]).to_dict() == {"strain": False, "batch": True}


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(["swap", "outlier", "shallow"] * 2)))
def test_a_projects_accident_can_be_found_from_its_files(seed, kind, tmp_path):
    truth, accident = capstone.study(seed)
    folder = capstone.project(seed, tmp_path)
    data = vk.read_counts(folder / "counts.tsv", samples=folder / "samples.csv")
    found = {f.kind: set(f.samples) for f in vk.findings(vk.analyze(data, truth.formula, truth.contrast))}
    assert found[kind] == set(re.findall(r"m\d\d", accident))


def test_the_lanes_add_up_to_pasilla_and_an_edited_sheet_is_kept(tmp_path):
    folder = capstone.handed_over(tmp_path)
    data = vk.read_counts(folder / "counts.tsv", samples=folder / "samples.csv", sum_by="library")
    assert sorted(data.lib_size) == sorted(vk.datasets.pasilla().lib_size)
    (folder / "samples.csv").write_text("edited")
    assert (capstone.handed_over(tmp_path) / "samples.csv").read_text() == "edited"


@pytest.mark.parametrize(
    ("command", "message"), [("report", "must start with 'voomkit'"), ("voomkit report --fdrr 1", "--fdr")]
)
def test_a_wrong_command_is_an_input_error(command, message, tmp_path):
    with pytest.raises(vk.InputError, match=message):
        capstone.run(command, tmp_path)
