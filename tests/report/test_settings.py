import inspect
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml
from report_helpers import run_of, write_experiment

import voomkit as vk
from voomkit.cli import main
from voomkit.method.design.words import Translation
from voomkit.report.command import plan_from
from voomkit.report.files import write_files, write_overview
from voomkit.report.files.paper_figures import write_figures
from voomkit.report.notebook import setup
from voomkit.report.run import analyse, read
from voomkit.report.settings import DECLARED, Settings
from voomkit.report.settings.config import KEYS, Plan, read_plan
from voomkit.report.settings.names import file_names
from voomkit.resources import NOTEBOOKS


def plan_of(tmp_path, text, **flags):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    return read_plan(tmp_path / "a.yaml", flags)


def test_the_notebook_and_the_manual_list_the_declared_options():
    """If this fails, run `python scripts/report_options.py`."""
    assert set(inspect.signature(vk.read_counts).parameters) - {"keywords"} <= DECLARED.keys()
    script = runpy.run_path(str(NOTEBOOKS.parent / "scripts/report_options.py"))
    (cell,) = (cell for cell in nbformat.read(script["NOTEBOOK"], 4).cells if cell.id == "parameters")
    assert cell.source == script["parameters"]()
    assert script["table"]() in script["MANUAL"].read_text(encoding="utf-8")


def test_yaml_traps_stay_as_typed_through_both_readers(tmp_path):
    text = "dataset: airway\ntitle: no\nblock: on\nexclude: [007, 1e3, 2024-01-31, 1:30]\nfdr: 1e-2\nmin_count: 012\n"
    plan = plan_of(tmp_path, text + "robust: yes\nnorm: none\ncontrasts:\n  007: dex[trt] - dex[untrt]\n")
    one = plan.analyses[""]
    assert (one.title, one.block, one.exclude) == ("no", "on", ("007", "1e3", "2024-01-31", "1:30"))
    assert (one.fdr, list(one.contrasts)) == (0.01, ["007"])
    assert one.options == {"block": "on", "fdr": 0.01, "min_count": 12, "robust": True, "norm": "none"}
    assert plan_of(tmp_path, plan.as_yaml()).as_yaml() == plan.as_yaml()
    assert Plan.of(yaml.safe_load(plan.as_yaml())).as_yaml() == plan.as_yaml()  # as papermill reads it


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("contrast: x", "Unknown key 'contrast' .did you mean 'contrasts'"),
        ("analyses:\n- name: a\n  blok: cell", "did you mean 'block'"),
        ("format_version: 4\nnew_key: 1", "upgrade voomkit"),
        ("lfc: 1\nlfc: 2", "'lfc' is given twice"),
        ("lfc: big", "lfc must be a number"),
        ("lfc: nan", "lfc must be a number"),
        ("fdr: 5", "write 5% as 0.05"),
        ("robust: maybe", "true or false"),
        ("figures: [pdf, gif]", "Unknown figure format 'gif'"),
        ("x_limits: 4,-4", "the lower first"),
        ("colors: red", "names no group"),
        ("adjust: cell\ndesign: ~ dex", "go with compare"),
        ("design: ~ a\ndesign_matrix: x.csv", "not both"),
        ("contrasts:\n  a: {x: 1, y: half}", "weight of y must be a number"),
        ("title: [a, b]", "title must be text"),
        ("contrasts: [dex[trt] - dex[untrt]]", "line 2 .* single quotes"),
        ("contrasts: [cell, cell]", "given twice"),
        ("title: !!python/object/apply:os.getcwd []", "Cannot read line 2"),
        ("samples: s.csv", "'samples' cannot go with it"),
        ("analyses: [a, b]", "name: first"),
        ("analyses:\n- name: a\n- name: a", "Two analyses"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(vk.InputError, match=message):
        plan_of(tmp_path, "dataset: airway\n" + text)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"exclude": [7]}, "read as 7; put it in quotes"),
        ({"analyses": [{"name": "a"}, {"name": "b", "method": "deseq"}]}, "Unknown method"),
        ({"analyses": [{"name": "first"}], "follow": "frist"}, "did you mean 'first'"),
    ],
)
def test_the_notebook_refuses_bad_parameters_before_any_work(given, message):
    with pytest.raises(vk.InputError, match=message):
        setup({"dataset": "airway"} | given)


def test_each_file_of_settings_has_its_own_folder(tmp_path):
    assert plan_of(tmp_path, "dataset: airway").out == tmp_path / "a-report"
    assert plan_of(tmp_path, "dataset: airway\nout: results").out == tmp_path / "results"


def test_analyses_inherit_and_flags_override(tmp_path):
    text = "dataset: airway\nlfc: 1\nanalyses:\n- name: a/b\n- name: A b\n  lfc: 2\n  method: voom\n"
    plan = plan_of(tmp_path, text, method="trend")
    assert [(one.title, one.lfc, one.method) for one in plan.analyses.values()] == [
        ("a/b", 1, "trend"),
        ("A b", 2, "trend"),
    ]


def test_a_later_design_or_source_displaces_the_other_kind(tmp_path):
    text = "counts: c.tsv\nsamples: s.csv\ndesign_matrix: x.csv\ncontrasts: g"
    one = plan_of(tmp_path, text, design="~ g", dataset="airway").analyses[""]
    assert (one.design, one.design_matrix, one.counts, one.samples) == ("~ g", None, (), None)


def test_paths_survive_another_folder_a_copy_of_the_file_and_a_move(tmp_path, monkeypatch):
    project = tmp_path / "project"
    plan = Plan.of(write_experiment(project / "data") | {"out": str(project / "out")})
    plan.out.mkdir()
    (plan.out / "analysis.yaml").write_text(plan.as_yaml(), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    text = plan.as_yaml()
    for opened in (
        read_plan(plan.out / "analysis.yaml"),
        Plan.of(yaml.safe_load(text)),
        plan_of(tmp_path, text),
    ):
        assert opened.inputs == plan.inputs
    shutil.copytree(project, tmp_path / "copy")
    copied = read_plan(tmp_path / "copy/out/analysis.yaml")
    assert (copied.out, copied.analyses[""].samples) == (
        tmp_path / "copy/out",
        str(tmp_path / "copy/data/samples.csv"),
    )


def test_file_names_are_safe_and_distinct():
    names = ["g[b] - g[a]", "../../x", "X", "CON", "café", "治疗", "对照", "a" * 300, "a" * 301]
    expected = ["g_b_vs_g_a", "x", "X_2", "CON_2", "cafe", "c", "c_2", "a" * 60, "a" * 58 + "_2"]
    assert list(file_names(names, "c").values()) == expected


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_format_opens_whole(version):
    path = Path(__file__).with_name(f"format_{version}.yaml").resolve()
    plan = read_plan(path)
    assert plan.out == path.with_name("results")
    for stored in yaml.safe_load(path.read_bytes())["analyses"]:
        settings = plan.analyses[stored.pop("name")]
        if "translation" in stored:  # the words are translated anew when the sheet has been read
            assert (settings.design, settings.contrasts, settings.block) == (None, None, None)
            settings = settings.translated(Translation(*map(stored.get, ("design", "contrasts", "block"))))
        opened = settings.as_mapping(path.parent, in_full=True)
        if "translation" in stored:  # the checksum of the formula comes first, and then that of the words
            opened["translation"] = opened["translation"].split()[0]
        if version < 3:
            assert (opened["recentre"], settings.show_columns) == (True, ())
        if version == 1:
            assert opened["variance"] == "auto"
            (only,) = opened["gene_sets"]
            opened["gene_sets"] = only.removeprefix("./")
        assert {key: opened[key] for key in stored} == stored


def test_the_stored_files_have_every_key():
    files = [yaml.safe_load(path.read_bytes()) for path in Path(__file__).parent.glob("format_*.yaml")]
    assert set(KEYS) <= {key for file in files for part in (file, *file["analyses"]) for key in part}


def test_an_older_file_of_tpm_opens_with_the_min_count_that_had_no_effect(tmp_path):
    text = "counts: c.tsv\nvalues: tpm\nmin_count: 5\nformat_version: "
    assert plan_of(tmp_path, text + "2").analyses[""].min_count == 10
    with pytest.raises(vk.InputError, match="min_count applies only to counts"):
        plan_of(tmp_path, text + "3")


def test_a_further_exclude_adds_to_the_files(tmp_path):
    plan = plan_of(tmp_path, "dataset: airway\nexclude: a", exclude=("b", "a"))
    assert plan.analyses[""].exclude == ("a", "b")


def test_flags_take_negative_limits_and_yaml_takes_a_colon_in_words(tmp_path):
    assert plan_from(["--dataset", "airway", "--x-limits", "-4,4"]).analyses[""].x_limits == (-4, 4)
    plan = plan_of(tmp_path, "dataset: airway\ncompare:\n- dex: trt vs untrt")
    assert plan.analyses[""].compare == ("dex: trt vs untrt",)


@pytest.fixture
def in_words(tmp_path):
    """The analysis.yaml of a run in words, whose subject became a block."""
    given = write_experiment(tmp_path) | {"design": None, "contrasts": None}
    sheet = pd.read_csv(given["samples"])
    sheet.assign(sex=sheet["subject"].map(dict(zip("pqrs", "FFMM")))).to_csv(given["samples"], index=False)
    run = run_of(given | {"compare": "M vs F", "subject": "subject", "adjust": "group"})
    assert '--design "~ group + sex" --contrast "sex[M] - sex[F]" --block subject' in repr(run)
    return Plan({"": run.settings}, tmp_path).as_yaml()


@pytest.mark.parametrize(
    ("edit", "flags", "expected"),
    [
        (("", ""), {}, ("~ group + sex", "sex[M] - sex[F]", "subject")),
        (("- M vs F", "- F vs M"), {}, ("~ group + sex", "sex[F] - sex[M]", "subject")),
        (("subject: subject", ""), {}, ("~ group + sex", "sex[M] - sex[F]", None)),
        (("", ""), {"compare": ("b vs a",)}, ("~ subject + group", "group[b] - group[a]", None)),
        (("", ""), {"adjust": ("log(age)",)}, ("~ group + log(age) + sex", "sex[M] - sex[F]", "subject")),
        (("", ""), {"design": "~ sex"}, ("~ sex", "sex[M] - sex[F]", "subject")),
        (("", ""), {"contrasts": "group"}, ("~ group + sex", "group", "subject")),
    ],
)
def test_edited_words_and_flags_change_the_stored_formula(tmp_path, in_words, edit, flags, expected):
    settings = plan_of(tmp_path, in_words.replace(*edit), **flags).analyses[""]
    result = analyse(settings, read(settings)).result
    assert (
        result.design.formula,
        *(c.label for c in result.contrasts.values()),
        result.options.block,
    ) == expected


@pytest.mark.parametrize(
    "edit", [("~ group + sex", "~ sex"), ("sex[M] - sex[F]", "sex"), ("block: subject", "")]
)
def test_an_edited_formula_beside_words_is_refused(tmp_path, in_words, edit):
    assert edit[0] in in_words
    with pytest.raises(vk.InputError, match="To follow the formula, remove compare"):
        plan_of(tmp_path, in_words.replace(*edit))


def test_a_chosen_gene_that_the_filter_removed_is_left_out_of_the_figures(tmp_path, capsys):
    write_figures(run_of({"dataset": "airway", "genes": ["FKBP5", "INS"], "figures": ["svg"]}), tmp_path)
    assert "leave out 'INS'" in capsys.readouterr().out
    assert "FKBP5" in (tmp_path / "genes.svg").read_text(encoding="utf-8")


def test_figures_use_the_top_genes_when_the_filter_removed_all_the_chosen(tmp_path):
    write_figures(run_of(write_experiment(tmp_path) | {"genes": "g399", "figures": "svg"}), tmp_path)
    assert (tmp_path / "group_b_vs_group_a.heatmap.svg").exists()


def test_files_are_read_once_until_they_are_edited(tmp_path):
    settings = Settings.of(write_experiment(tmp_path), tmp_path)
    assert read(replace(settings, lfc=1)) is read(settings)
    pd.read_csv(settings.samples)[:-1].to_csv(settings.samples, index=False)
    assert len(read(settings).samples) == 11


def test_a_flag_cannot_change_a_formula_that_the_words_have_left_behind(tmp_path, in_words):
    with pytest.raises(vk.InputError, match="words were edited"):
        plan_of(tmp_path, in_words.replace("- M vs F", "- F vs M"), design="~ sex")


def test_a_run_into_another_folder_brings_the_stored_formula_up_to_date(tmp_path, in_words):
    (file := tmp_path / "analysis.yaml").write_text(
        in_words.replace("- M vs F", "- F vs M"), encoding="utf-8"
    )
    assert main(["report", "--config", str(file), "--out", str(tmp_path / "new"), "--quiet"]) == 0
    changed = read_plan(tmp_path / "new/analysis.yaml", {"design": "~ sex"}).analyses[""]
    assert list(changed.contrasts.values()) == ["sex[F] - sex[M]"]


def test_another_subset_takes_the_old_level_out_of_the_title(tmp_path):
    text = "dataset: mammary\ntitle: Glands (cell=basal)\nsubset: cell=basal"
    assert plan_of(tmp_path, text, subset=("stage!=virgin",)).analyses[""].title == "Glands"


def test_a_column_with_a_comma_can_be_shown_and_a_level_may_be_called_pattern(tmp_path):
    given = write_experiment(tmp_path) | {"contrasts": ["group"], "patterns": True}
    sheet = pd.read_csv(given["samples"]).rename(columns={"age": "age, years"}).replace("a", "pattern")
    sheet.to_csv(given["samples"], index=False)
    run = run_of(given | {"show_columns": "age, years"})
    assert run.left_out == ["subject"]
    write_files(run, tmp_path)
    assert {"pattern", "pattern_mean"} <= set(pd.read_csv(tmp_path / "patterns.tsv", sep="\t"))


def test_every_contrast_gets_its_table_across_levels(tmp_path):
    given = write_experiment(tmp_path)
    runs = {"one": run_of(given), "two": run_of(given | {"contrasts": {"late": "group[c] - group[a]"}})}
    write_overview(runs, {}, tmp_path, "cell")
    assert list(pd.read_csv(tmp_path / "late.log_fc.tsv", sep="\t")) == ["gene_id", "symbol", "two"]
