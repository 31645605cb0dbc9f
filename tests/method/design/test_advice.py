"""Every option that a message suggests runs as printed, in a shell and in Python."""

import ast
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit.errors import spelled_as_flags
from voomkit.method.design.variables import subject_codes
from voomkit.method.design.words import translate

SHEET = pd.DataFrame(
    {
        "drug ($)": ["mock", "drug X"] * 6,
        "first arm": list("AAAAAABBBBBB"),
        "second arm": list("AABBAABBAABB"),
        "mouse id": np.repeat(list("pqrstu"), 2),
        "code": [1, 2, 3] * 4,
        "sex": ["m", None, "f", "f", "m", "m", "f", " ", "m", "f", "f", "m"],
        "age": np.linspace(20, 61, 12),
        "disease": ["ALL", "AML", "none"] * 4,
    },
    [f"sample {k}" for k in range(12)],
)
DRUG = {"design": "~ drug ($)"}
# Each mistake, and the option that its message asks the user to take away.
MISTAKES = [
    ({"compare": "A vs B"}, None),
    ({"compare": "drug ($)"}, None),
    ({"compare": "drug ($) in each first arm"}, None),
    ({"compare": "drug X - mock"}, None),
    ({"compare": ""}, None),
    ({"compare": "code"}, None),
    ({"compare": "all vs none"}, None),
    ({"compare": "all vs none in each first arm"}, None),
    ({"compare": "drug X vs mock in A"}, None),
    ({"compare": "m vs f"}, None),
    ({"compare": "drug X vs mock", "adjust": "sex"}, None),
    ({"compare": "first arm: A vs B", "adjust": "mouse id"}, "adjust"),
    (DRUG | {"contrasts": "drug X vs mock"}, None),
    (DRUG | {"contrasts": "drug X - mock"}, None),
    (DRUG | {"contrasts": "mock"}, None),
    (DRUG | {"contrasts": "drug ($)"}, None),
    (DRUG | {"contrasts": "drug ($)[mock] / drug ($)[drug X]"}, None),
    (DRUG | {"contrasts": "drug ($)[mock] -"}, None),
    (DRUG | {"contrasts": "2"}, None),
    (DRUG | {"contrasts": []}, None),
    ({"design": "~ age", "contrasts": "age[20]"}, None),
    ({"design": "~ log(age - 20)", "contrasts": "log(age - 20)"}, None),
    ({"design": "~ age", "contrasts": "age", "block": ["mouse id", "code"]}, None),
]


def run(design=None, contrasts=None, compare=None, adjust=(), subject=None, block=None, exclude=()):
    sheet = SHEET.drop(list(exclude))
    if design is None:
        words = translate(sheet, compare, adjust, subject)
        design, contrasts, block = words.formula, words.contrasts, words.block
    vk.model_matrix(design, sheet).contrasts(contrasts)
    if block:
        subject_codes(block, sheet)


def from_python(message):
    found = re.findall(r'\b(\w+)=("[^"]*"|\["[^]]*\])', message)
    return [{name: ast.literal_eval(value)} for name, value in found]


def from_shell(message):
    for advice in re.findall(r"""(?:--[a-z]+ (?:"[^"]*"|'[^']*'|\w+) ?)+""", message):
        words = subprocess.check_output(f"printf '%s\\n' {advice}", shell=True, text=True).splitlines()
        name = words[0].removeprefix("--").replace("contrast", "contrasts")
        yield {name: words[1::2] if name == "exclude" else words[1]}


@pytest.mark.parametrize(
    "flags", [False, pytest.param(True, marks=pytest.mark.skipif(sys.platform == "win32", reason="needs sh"))]
)
@pytest.mark.parametrize(("given", "removed"), MISTAKES, ids=str)
def test_the_advice_runs(given, removed, flags):
    with pytest.raises(vk.InputError) as error, spelled_as_flags(flags):
        run(**given)
    remedies = list((from_shell if flags else from_python)(str(error.value)))
    assert remedies and "`" not in str(error.value)
    for remedy in remedies:
        run(**{name: value for name, value in given.items() if name != removed} | remedy)


def test_missing_values_name_their_samples():
    with pytest.raises(vk.InputError, match=r'exclude=\["sample 1", "sample 7"\]'):
        run(compare="m vs f")


@pytest.mark.parametrize("formula", ["~ first arm + mouse id", "~ first arm + (1 | mouse id)"])
def test_repeated_measures_are_sent_to_a_block(formula):
    with pytest.raises(vk.InputError, match='block="mouse id"'):
        run(formula, "first arm[B] - first arm[A]")


def test_vs_subtracts_the_whole_right_side():
    design = vk.model_matrix("~ 0 + disease", SHEET)
    contrast = design.contrast("disease[none] vs disease[ALL] / 2 + disease[AML] / 2")
    assert contrast.matrix[0].tolist() == pytest.approx([-0.5, -0.5, 1])
