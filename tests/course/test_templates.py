"""The two templates on a user's own files, with no downloaded data at all."""

import re

import pytest
from offline import switch_off_downloads

import voomkit as vk
from voomkit.course import templates
from voomkit.report.kernel import execute
from voomkit.resources import NOTEBOOKS

COHORT, COURSE = "template_cohort.ipynb", "template_time_course.ipynb"


@pytest.fixture
def run(monkeypatch, tmp_path):
    switch_off_downloads(monkeypatch, tmp_path)

    def run(template, data, with_sets, **parameters):
        data.counts.astype(int).to_csv(tmp_path / "my counts.tsv", sep="\t", index_label="gene")
        data.samples.to_csv(tmp_path / "sheet.csv", index_label="sample")
        if with_sets:
            sets = data.counts.index.to_numpy().reshape(20, 50)
            lines = ["\t".join([f"pathway{k}", "", *genes]) for k, genes in enumerate(sets)]
            (tmp_path / "sets.gmt").write_text("\n".join(lines), encoding="utf-8")
            parameters["gene_sets"] = "sets.gmt"
        parameters |= {"counts": "my counts.tsv", "samples": "sheet.csv"}
        cells = execute(NOTEBOOKS / template, parameters=parameters, cwd=tmp_path).cells
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        text = "\n".join(output.get("text") or output.data.get("text/plain", "") for output in outputs)
        assert "EXAMPLE" not in text
        assert not [output for output in outputs if output.get("name") == "stderr"]
        return text

    return run


def numbers(pattern, text):
    return [float(number) for number in re.search(pattern, text).groups()]


def test_a_cohort_with_a_covariate_and_sets(run, cohort):
    text = run(COHORT, cohort, True, group="has disease", adjust="site", rotations=99)
    up, down = numbers(r"(\d+) are higher in 1 and (\d+) in 0", text)
    assert 100 <= up <= 110 and down < up / 2
    assert "higher in 1 than in 0" in text and "p_mixed" in text
    assert re.search(r"pathway[01] .* up", text)


def test_a_cohort_with_nothing_to_find_and_no_sets(run, cohort):
    text = run(COHORT, cohort, False, group="site", level="north", fdr=0.001)
    assert "0 are higher in north and 0 in south" in text


def test_a_time_course_with_replicates_a_batch_and_sets(run, course):
    text = run(COURSE, course, True, time="day no", adjust="batch")
    assert numbers(r"(\d+) of \S+ genes have a trend", text)[0] >= 100
    assert re.search(r"2\.5 +pathway[01] +50", text)


def test_a_short_time_course_with_nothing_to_find(run, course):
    flat = course.subset(genes=course.counts.index[100:], samples=course.counts.columns[:4])
    text = run(COURSE, flat, False, time="day no", fdr=0.001)
    assert numbers(r"(\d+) of \S+ genes have a trend", text) == [0]


@pytest.mark.parametrize("template", [COHORT, COURSE])
def test_an_unknown_parameter_stops_a_template(run, cohort, template):
    with pytest.raises(Exception, match="parameter 'ajust'.*did you mean 'adjust'"):
        run(template, cohort, False, ajust="site")


def test_a_bad_adjustment_is_named(run, cohort):
    with pytest.raises(vk.InputError, match=r"Unknown adjust column 'sites' .did you mean 'site'"):
        run(COHORT, cohort, False, group="has disease", adjust="sites")


def test_options_reach_analyze(run, cohort):
    text = run(COHORT, cohort, False, group="has disease", options={"lfc": 4})
    assert "0 are higher in 1 and 0 in 0" in text  # the changes are fourfold, not sixteenfold


def test_go_still_names_the_human_sets():
    assert templates.load_sets("go") == vk.datasets.human_go()


def test_levels_are_never_guessed_among_several(airway):
    assert templates.two_levels(airway, "dex") == ("trt", "untrt")
    assert templates.two_levels(airway, "dex", reference="trt") == ("untrt", "trt")
    assert templates.two_levels(airway, "cell", "N61311", "N052611") == ("N61311", "N052611")
    for arguments, message in [
        (["cell", "N61311"], "level and reference"),
        (["dex", "trt", "trt"], "level and reference"),
        (["dex", "Trt"], "did you mean 'trt'"),
        (["sex"], "Unknown sample column 'sex'"),
    ]:
        with pytest.raises(vk.InputError, match=message):
            templates.two_levels(airway, *arguments)


def test_one_file_alone_does_not_fall_back_to_the_example():
    with pytest.raises(vk.InputError, match="both parameters"):
        templates.load(None, "sheet.csv", otherwise=vk.datasets.airway)
