"""The usual mistakes in a design, followed from the files to `analyze`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

EFFECT = "group[trt] - group[ctrl]"
F_TESTS = ["type", "poly(hours, 2)", "ns(hours, 3)"]


@pytest.fixture
def analyze(counts, sheet, write):
    def run(formula="~ group", contrast=EFFECT, table=counts, **columns):
        samples = write(sheet.assign(**columns).to_csv(index=False, sep=";"), "samples.csv")
        return vk.analyze(vk.read_counts(write(table.to_csv()), samples), formula, [contrast]).tables[
            contrast
        ]

    return run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"group": ["ctrl", "", "ctrl", "trt", "trt", "trt"]}, "'group' has no value for sample 'b'"),
        (
            {"formula": "~ age + group", "age": [31, 45, "NA", 38, 60, 27]},
            "'age' has no value for sample 'c'",
        ),
        ({"formula": "~ age + group", "age": [31, 45, "old", 38, 60, 27]}, "sample 'c' has 'old'"),
        ({"group": ["ctrl", "Ctrl", "ctrl", "trt", "trt", "trt"]}, "differ only in case"),
        ({"formula": "~ batch + group", "batch": [1, 2, 3] * 2}, r"C\(batch\).*I\(batch\)"),
        ({"formula": "~ batch + group", "batch": list("xxxyyy")}, "confounded.*batch"),
        ({"formula": "~ mouse * group", "mouse": list("xyzxyz")}, "no replicates"),
        ({"formula": "~ Group"}, "did you mean 'group'"),
        ({"contrast": "group[treated] - group[ctrl]"}, "'ctrl', 'trt'"),
        ({"formula": "~ group + print(1)"}, "may hold only"),
        ({"formula": "~ " + " + ".join(["group"] * 200)}, "1,000"),
    ],
)
def test_the_cause_is_named(arguments, message, analyze):
    with pytest.raises(vk.InputError, match=message):
        analyze(**arguments)


def test_no_gene_left(analyze, counts):
    with pytest.raises(vk.InputError, match="No gene is left"):
        analyze(table=counts.clip(upper=2))


@pytest.mark.parametrize(
    ("first", "second"),
    [("NA", "None"), ("007", "7"), ("CD4+ T", "CD4- T"), ("+/+", "+/-"), ("TRUE", "FALSE")],
)
def test_any_level_name_gives_the_same_table(first, second, analyze):
    table = analyze(contrast=f"group[{second}] - group[{first}]", group=[first] * 3 + [second] * 3)
    pd.testing.assert_frame_equal(table, analyze())


def test_a_blank_in_an_unused_column_does_no_harm(analyze):
    pd.testing.assert_frame_equal(analyze(age=["", 1, 2, 3, 4, "?"]), analyze())


def test_decimal_commas_in_a_covariate(analyze):
    rin = [7.5, 8.125, 9.0, 6.25, 7.75, 8.5]
    with_commas = analyze("~ rin + group", rin=[str(value).replace(".", ",") for value in rin])
    np.testing.assert_array_equal(with_commas["t"], analyze("~ rin + group", rin=rin)["t"])


def test_every_design_in_the_manual_runs():
    manual = (Path(__file__).parents[2] / "docs" / "comparisons.md").read_text(encoding="utf-8")
    rows = [line.split("|")[2:4] for line in manual.splitlines() if "| `~ " in line]
    samples = pd.DataFrame(
        {
            "group": ["treated", "control"] * 6,
            "patient": list("aabbccddeeff"),
            "date": ["2024-03-11", "2024-03-12", "2024-03-15"] * 4,
            "batch": [1] * 6 + [2] * 6,
            "type": ["CD4+ T", "B", "NK"] * 4,
            "geno": ["KO"] * 6 + ["WT"] * 6,
            "drug": ["yes", "no"] * 6,
        }
        | dict.fromkeys(["age", "dose", "hours"], [1, 2, 4, 8] * 3)
    )
    assert len(rows) >= 10
    for designs, contrasts in rows:
        texts = re.findall("`(.*?)`", contrasts) or ["group[treated] - group[control]"] * 2
        for formula, text in zip(re.findall("`(~.*?)`", designs), texts):
            assert vk.model_matrix(formula, samples).contrast(text).is_f == (text in F_TESTS)
