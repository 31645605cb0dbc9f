"""A design given as a matrix, with contrasts as weights on its columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voomkit as vk

NAMES = [f"s{j}" for j in range(9)]
SHEET = pd.DataFrame({"group": list("aaabbbccc")}, NAMES)
MATRIX = (
    pd.get_dummies(SHEET["group"]).astype(int).assign(**{"a:age": [3, 1, 2] + [0] * 6, "2": [0, 1, 5] * 3})
)


@pytest.mark.parametrize(
    ("contrast", "weights"),
    [
        ("b - a", [-1, 1, 0, 0, 0]),
        ("2 * c - a - b", [-1, -1, 2, 0, 0]),
        ("a:age", [0, 0, 0, 1, 0]),
        ("2 * `2`", [0, 0, 0, 0, 2]),
        ({"a": -1 / 3, "b": -2 / 3, "c": 1, "2": 0}, [-1 / 3, -2 / 3, 1, 0, 0]),
        (pd.Series({"2": 1, "a:age": -1e-3}), [0, 0, 0, -1e-3, 1]),
    ],
)
def test_weights(contrast, weights):
    assert_allclose(vk.model_matrix(MATRIX, SHEET).contrast(contrast).matrix[0], weights, rtol=1e-11)


def test_several_contrasts():
    design = vk.model_matrix(MATRIX, SHEET)
    table = pd.DataFrame({"first": [-1, 1, 0], "second": [-1, 0, 1]}, list("abc"))
    assert {name: c.label for name, c in design.contrasts(table).items()} == {
        "first": "b - a",
        "second": "c - a",
    }
    assert list(design.contrasts({"a": -1, "b": 1})) == ["b - a"]
    for joint in (table, ["b - a", {"c": 1, "a": -1}, "c - b"]):
        assert repr(design.contrast(joint)).startswith("F-test on 2 df")


@pytest.mark.parametrize("matrix", [MATRIX[::-1], MATRIX.astype(str).reset_index()])
def test_rows_are_matched_by_name(matrix):
    assert vk.model_matrix(matrix, SHEET).matrix.equals(MATRIX.astype(float))


@pytest.mark.parametrize(
    ("matrix", "contrast", "message"),
    [
        (MATRIX.reset_index(drop=True), "b - a", "no row for sample 's0'"),
        (MATRIX.T, "b - a", "transpose"),
        (pd.concat([MATRIX, MATRIX[:1]]), "b - a", "more than one row 's0'"),
        (MATRIX.assign(group=SHEET["group"]), "b - a", "'group'.*has 'a' for sample 's0'"),
        (MATRIX.assign(one=1), "b - a", "'one' is all zeros or a combination"),
        (MATRIX, "b", "baseline"),
        (MATRIX, "b - b", "always zero"),
        (MATRIX, "a:b", "no column 'a:b'"),
        (MATRIX, "a[x] - b", "no levels"),
        (MATRIX, {"B": 1, "a": -1}, "did you mean 'b'"),
        (MATRIX, {"b": np.nan, "a": -1}, "no finite weight for column 'b'"),
        (MATRIX, [-1, 1, 0, 0, 0], "by name"),
        ("~ group", {"b": 1, "a": -1}, "pass a matrix as the design"),
    ],
)
def test_mistakes(matrix, contrast, message):
    with pytest.raises(vk.InputError, match=message):
        vk.model_matrix(matrix, SHEET).contrast(contrast)


@pytest.mark.parametrize("has_sheet", [True, False])
def test_a_matrix_gives_the_formula_s_table_and_findings(airway, has_sheet):
    sheet = airway.samples.copy()
    sheet.loc[["SRR1039508", "SRR1039509"], "dex"] = ["trt", "untrt"]
    data = airway.replace(samples=sheet).subset(genes=vk.filter_by_expr(airway, "dex"))
    by_formula = vk.analyze(data, "~ cell + dex", {"dex": "dex[trt] - dex[untrt]"}, filter=False)
    matrix = pd.get_dummies(sheet["cell"]).assign(treated=sheet["dex"] == "trt")
    data = data if has_sheet else data.replace(samples=sheet[[]])
    result = vk.analyze(data, matrix, {"dex": {"treated": 1}}, filter=False)
    assert_allclose(
        result.tables["dex"]["t"].sort_index(), by_formula.tables["dex"]["t"].sort_index(), atol=1e-8
    )
    assert [f.samples for f in vk.findings(result) if f.kind == "swap"] == [("SRR1039508", "SRR1039509")]
