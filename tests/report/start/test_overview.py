"""With no comparison or no sample sheet, the command says what it found and what to type next."""

import shlex
from itertools import product

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.cli import main
from voomkit.report.command import plan_from
from voomkit.report.run import read
from voomkit.report.start.proposals import Choice, proposal, sheet_from_names


@pytest.fixture
def overview(tmp_path, monkeypatch, capsys):
    """Write counts, and a sheet if there is one. Returns what is printed, and the last line's arguments."""
    monkeypatch.chdir(tmp_path)

    def overview(names, sheet=None, *more):
        rng = np.random.default_rng(0)
        counts = rng.poisson(rng.lognormal(4, 2, (400, 1)) * rng.gamma(20, 1 / 20, (400, len(names))))
        pd.DataFrame(counts, [f"g{k}" for k in range(400)], names).to_csv("my counts.csv", index_label="gene")
        if sheet is not None:
            pd.DataFrame(sheet).set_axis(names).to_csv("sheet.csv", index_label="sample")
        main(["report", "my counts.csv", *(["--samples", "sheet.csv"] if sheet is not None else []), *more])
        text = "".join(capsys.readouterr())
        return text, shlex.split(text.partition("  voomkit report ")[2])

    return overview


def analyse(words):
    settings = plan_from(words).analyses[""]
    return vk.analyze(
        read(settings), compare=settings.compare, adjust=settings.adjust, subject=settings.subject
    )


NAMES = [f"s{k}" for k in range(12)]
FACTORIAL = pd.DataFrame(
    product(["WT", "KO"], ["DMSO", "drug $5"], [1, 2, 3]), columns=["genotype", "treatment", "rep"]
)


@pytest.mark.parametrize(
    ("sheet", "formula", "contrasts"),
    [
        ({"arm": ["Treated", "Untreated"] * 6}, "~ arm", ["Treated vs Untreated"]),
        ({"prep day": [1, 2, 3] * 4, "x": ["mock", "virus"] * 6}, "~ C(prep day) + x", ["virus vs mock"]),
        ({"who": np.repeat(list("abcdef"), 2), "x": ["pre", "post"] * 6}, "~ who + x", ["post vs pre"]),
        (
            {"x": ["ctl", "sh1", "sh2"] * 4, "lane": ["L1", "L2", "L3"] * 4},
            "~ x",
            ["sh1 vs ctl", "sh2 vs ctl"],
        ),
        ({"x": ["ctl", "KO"] * 6, "y": ["ctl", "KO"] * 6}, "~ x", ["x: KO vs ctl"]),
        ({"x": ["ctl", "KO"] * 5 + ["", "ctl"]}, "~ x", ["KO vs ctl"]),
        ({"x": [-1, 1] * 6}, "~ C(x)", ["-1 vs 1"]),
        ({"dose": ["none", "high"] * 6}, "~ dose", ["high vs none"]),
        ({"hours": np.arange(12) * 1.5}, "~ I(hours)", ["hours"]),
        (
            FACTORIAL,
            "~ genotype * treatment",
            [f"drug $5 vs DMSO {end}" for end in ("in WT", "in KO", "differs by genotype: KO vs WT")],
        ),
    ],
)
def test_the_last_line_runs_the_right_analysis(overview, sheet, formula, contrasts):
    text, words = overview(NAMES, sheet)
    result = analyse(words)
    assert (result.design.formula, list(result.tables)) == (formula, contrasts)
    assert "400 genes in 12 samples" in text and "A positive fold change will mean" in text


def test_a_trait_is_offered_but_not_adjusted_for(overview):
    text, words = overview(NAMES, {"x": ["ctl", "KO"] * 6, "died": list("aaaaabbbbbbb")})
    assert "--adjust died" in text and analyse(words).design.formula == "~ x"


def test_a_trait_among_many_is_not_taken_for_the_subject():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame(rng.choice(list("abc"), (40, 12)), columns=list("defghijklmno"))
    assert proposal(traits.assign(treatment=["pre", "post"] * 20)) == Choice("treatment", "post", "pre")


def test_a_subject_that_cannot_be_used_is_not_dropped_in_silence(overview):
    text, _ = overview(NAMES, {"x": ["ctl", "KO"] * 6, "mouse": [*"aabbccddeef", ""]})
    assert "does not allow for 'mouse'" in text and "--exclude s11" in text


def test_a_few_patients_with_many_biopsies_are_subjects(overview):
    names, people = [f"s{k}" for k in range(20)], np.repeat(list("abcd"), 5)
    sheet = {"disease": np.repeat(["healthy", "IBD"], 10)}
    text, words = overview(names, sheet | {"Patient ID": people})
    assert analyse(words).words.block == "Patient ID" and "the same subject" not in text
    assert "come from one subject, add --subject who" in overview(names, sheet | {"who": people})[0]


def test_subjects_numbered_within_each_group_get_a_caution(overview):
    text, _ = overview(NAMES, {"diet": np.repeat(["control", "fat"], 6), "patient": [1, 2, 3, 4, 5, 6] * 2})
    assert "takes patient 1 for one and the same subject in diet 'control', 'fat'" in text


@pytest.mark.parametrize("more", [[], ["--by", "kind"], ["--subset", "kind=T"]])
def test_single_cells_are_summed_before_they_are_compared(tmp_path, monkeypatch, capsys, more):
    monkeypatch.chdir(tmp_path)
    kind = "kind" if more else "cell_type"
    cells = pd.DataFrame(product("abcd", "BT", range(30)), columns=["donor", kind, "n"]).drop(columns="n")
    cells = cells.assign(condition=np.repeat(["ctl", "KO"], 120)).add_prefix("c", axis=0)
    rng = np.random.default_rng(0)
    levels = rng.lognormal(0, 1.5, (400, 1)) * rng.gamma(10, 0.1, (400, 8)).repeat(30, axis=1)
    pd.DataFrame(rng.poisson(levels), columns=cells.index).add_prefix("g", axis=0).to_csv("cells.csv")
    cells.to_csv("obs.csv", index_label="cell")
    words = ["cells.csv", "--samples", "obs.csv", *more]
    for _ in range(2):
        main(["report", *words])
        words = shlex.split(capsys.readouterr().out.partition("  voomkit report ")[2])
    assert set(plan_from(words).analyses[""].sum_by) == {"donor", "condition", kind}
    assert next(iter(analyse(words).tables)).startswith("KO vs ctl")


def test_a_slip_in_the_groups_is_named(overview):
    text, _ = overview(NAMES, {"x": ["ctl", "KO"] * 5 + ["Ctl", "KO"], "sex": list("mmff") * 3})
    assert "'Ctl' and 'ctl', which differ only in case" in text and "--compare" not in text


def test_a_guessed_direction_is_pointed_out(overview):
    text, _ = overview(NAMES, {"Mouse line": ["B", "A"] * 6})  # too few lines to be the subjects
    assert "A (6), B (6)" in text and "Check the order" in text and "higher in A than in B" in text


def test_a_starter_sheet_replaces_no_file_and_its_command_runs(overview, tmp_path):
    (tmp_path / "samples.csv").write_text("mine", encoding="utf-8")
    _, words = overview(["=KO_1", "=KO_2", "ctl_1", "ctl_2"])
    assert (tmp_path / "samples.csv").read_text(encoding="utf-8") == "mine"
    written = pd.read_csv(words[words.index("--samples") + 1], dtype=str)
    assert not written.stack().str.startswith("=").any()
    assert list(analyse(words).tables) == ["=KO vs ctl"]


def test_the_users_own_comparison_stands(overview):
    _, words = overview(["KO_1", "KO_2", "ctl_1", "ctl_2"], None, "--compare", "ctl vs KO")
    assert list(analyse(words).tables) == ["ctl vs KO"]


def test_names_without_groups_get_a_sheet_to_fill_in(overview):
    text, words = overview(NAMES)
    assert "fill in the column 'group'" in text and words == ["my counts.csv", "--samples", "samples.csv"]


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("WT.rep1 WT.rep2 KO.rep1 KO.rep2", "WT WT KO KO"),
        ("wt1 WT2 KO1 KO2 KO10", "wt wt KO KO KO"),
        ("P1_pre P1_post P2_pre P2_post", "pre post pre post"),
        (
            "GSM123456_liver_0h_a GSM123457_liver_0h_b GSM123458_liver_24h_a GSM123459_liver_24h_b",
            "0h 0h 24h 24h",
        ),
        ("ctl_1_S1 ctl_2_S2 sh1_1_S3 sh1_2_S4 sh2_1_S5 sh2_2_S6", "ctl ctl sh1 sh1 sh2 sh2"),
        ("WT_1 WT_2 WT_LPS_1 WT_LPS_2", "WT WT WT_LPS WT_LPS"),
        ("P1N P1T P2N P2T P13N P13T", "N T N T N T"),
        ("Donor1_day0 Donor1_day3 Donor2_day0 Donor2_day3", "day0 day3 day0 day3"),
        ("Pt1_T0 Pt1_T1 Pt2_T0 Pt2_T1", "T0 T1 T0 T1"),
        ("day3_1 day3_2 day7_1 day7_2", "day3 day3 day7 day7"),
        ("E12.5_1 E12.5_2 E14.5_1 E14.5_2", "E12.5 E12.5 E14.5 E14.5"),
        (
            "p53+/+_1 p53+/+_2 p53+/-_1 p53+/-_2 p53-/-_1 p53-/-_2",
            "p53+/+ p53+/+ p53+/- p53+/- p53-/- p53-/-",
        ),
        ("a/x_1 a/x_2 a/y_1 a/y_2 b/x_3 b/x_4 b/y_3 b/y_4", "a,x a,x a,y a,y b,x b,x b,y b,y"),
        ("/my/WT_1.bam /my/WT_2.bam /my/WT_LPS_1.bam /my/WT_LPS_2.bam", "WT WT WT_LPS WT_LPS"),
        ("CD4+_1 CD4+_2 CD4-_1 CD4-_2", "CD4+ CD4+ CD4- CD4-"),
        ("a_x_1 a_x_2 a_y_1 a_y_2 b_x_1 b_x_2 b_y_1 b_y_2", "a,x a,x a,y a,y b,x b,x b,y b,y"),
    ],
)
def test_groups_from_names(names, groups):
    sheet = sheet_from_names(names.split()).filter(like="group")
    assert " ".join(map(",".join, sheet.to_numpy())) == groups


@pytest.mark.parametrize(
    "parts",
    [
        ("Pt1 Pt2 Pt3", "_T1 _T2"),
        ("P1 P2 P3", "_1 _2"),
        ("P1 P2 P3", "A B"),
        ("DonorA DonorB", "_day0 _day3"),
        ("WT1 WT2 KO1 KO2", "_pre _post"),
        ("WT1 WT2 KO1 KO2", "_day0 _day3"),
        ("WT KO", "_1 _2 _3", "_M _F"),
    ],
)
def test_names_that_do_not_settle_the_groups_leave_them_blank(parts):
    names = list(map("".join, product(*map(str.split, parts))))
    assert set(sheet_from_names(names)["group"]) == {""}


@pytest.mark.parametrize("control", ["shCtrl", "siNC", "sgNT", "shScr"])
def test_the_control_of_a_knockdown_is_the_reference(control):
    assert proposal(pd.DataFrame({"x": ["sh1", "sh2", control] * 2})).reference == control


@pytest.mark.parametrize("level", ["all", "ALL"])
def test_a_group_called_all_is_one_of_several(overview, level):
    _, words = overview(list("abcdefghi"), {"disease": np.repeat(["normal", level, "AML"], 3)})
    assert set(analyse(words).tables) == {f"{level} vs normal", "AML vs normal"}


def test_the_column_of_by_is_left_out_of_the_comparison(overview):
    sheet = {"treatment": ["drug", "vehicle"] * 6, "genotype": np.repeat(["KO", "WT"], 6)}
    _, words = overview(list("abcdefghijkl"), sheet, "--by", "genotype")
    settings = plan_from(words).analyses[""]
    assert (settings.by, settings.compare, settings.adjust) == ("genotype", ("drug vs vehicle",), ())
