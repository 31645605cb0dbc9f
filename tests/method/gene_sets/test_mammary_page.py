"""docs/mammary.md prints what its code gives, and that is what tests/reference/mammary.R gives."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "mammary.md").read_text(encoding="utf-8")
R = pd.read_csv(ROOT / "tests" / "reference" / "mammary.csv", index_col=0)["value"]


@pytest.fixture(scope="module")
def names(dataset, tmp_path_factory):
    """The variables of the page, up to its figures, which tests/test_docs.py draws."""
    dataset("mammary")
    code, found = re.findall(r"^```python\n(.*?)^```", PAGE.split("## Figures")[0], re.M | re.S), {}
    with chdir(tmp_path_factory.mktemp("mammary")):
        exec("\n".join(code), found)
    return found


@pytest.fixture(scope="module")
def figures(names):
    result, calls, sets = names["result"], names["calls"], names["sets"]
    casein, cholesterol = result.tables["luminal"].loc["12992"], sets.loc["Cholesterol biosynthesis"]
    values = [
        len(calls),
        result.fit.df_prior,
        *((calls[name] == sign).sum() for name in ("basal", "luminal") for sign in (1, -1)),
        len(names["both"]),
        (names["large"].tables["luminal"]["adj_p_value"] < 0.05).sum(),
        calls["stages"].sum(),
        *casein[["log_fc", "t"]],
        len(sets),
        *(sets[["fry_adj_p_value", "adj_p_value"]] < 0.05).sum(),
        sets.index.get_loc(cholesterol.name) + 1,
        *-np.log10(cholesterol[["ranking_p_value", "fry_p_value", "p_value"]].astype(float)),
    ]
    return pd.Series(values, R.index, float)


def test_the_figures_are_those_of_r(figures):
    exact = ["Genes tested", "Sets tested", "Cholesterol biosynthesis: rank"]
    assert figures[exact].tolist() == R[exact].tolist()
    np.testing.assert_allclose(figures, R, rtol=0.02)  # the tolerance of t with structural zeros


def test_the_page_prints_the_figures(figures):
    def shown(value):
        return f"{value:,.0f}" if value.is_integer() else f"{value:.2f}"

    rows = [f"| {name} | {shown(figures[name])} | {shown(R[name])} |" for name in R.index]
    assert "\n".join(rows) in PAGE


def test_the_page_prints_the_top_sets(names):
    rows = [
        f"| {name} | {size} | {direction} | {fry:.1g} | {camera:.1g} | {', '.join(genes.split(', ')[:3])} |"
        for name, size, direction, fry, camera, genes in names["top"][
            ["n_genes", "direction", "fry_adj_p_value", "adj_p_value", "genes"]
        ].itertuples()
    ]
    assert "\n".join(rows) in PAGE
