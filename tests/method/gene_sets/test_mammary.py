"""A whole study, from its files to its pathways, against tests/reference/mammary.R."""

from pathlib import Path

import numpy as np
import pandas as pd

import voomkit as vk

R = pd.read_csv(Path(__file__).parents[2] / "reference" / "mammary.csv", index_col=0)["value"]
CONTRASTS = {
    "basal": "group[basal.lactate] - group[basal.pregnant]",
    "luminal": "group[luminal.lactate] - group[luminal.pregnant]",
    "stages": [
        "group[luminal.lactate] - group[luminal.virgin]",
        "group[luminal.pregnant] - group[luminal.virgin]",
    ],
}
AS_IN_R = {"recompute_lib_sizes": True, "span": 0.5, "recentre": False}


def test_the_figures_are_those_of_r(dataset, tmp_path):
    dataset("mammary")
    vk.datasets.download_to(tmp_path, "mammary")
    data = vk.read_counts(tmp_path / "gse60450_counts.csv.gz", samples=tmp_path / "gse60450_targets.csv")
    result = vk.analyze(data, "~ 0 + group", CONTRASTS, gene_sets=["mouse-go", "mouse-reactome"], **AS_IN_R)
    large = vk.analyze(data, "~ 0 + group", CONTRASTS, lfc=1, **AS_IN_R)
    calls, sets = vk.decide_tests(result), result.gene_sets["luminal"].sort_values("ranking_p_value")
    casein, cholesterol = result.tables["luminal"].loc["12992"], sets.loc["Cholesterol biosynthesis"]
    values = [
        len(calls),
        result.fit.df_prior,
        *((calls[name] == sign).sum() for name in ("basal", "luminal") for sign in (1, -1)),
        len(vk.overlap_genes(result, ["basal", "luminal"])),
        (large.tables["luminal"]["adj_p_value"] < 0.05).sum(),
        calls["stages"].sum(),
        *casein[["log_fc", "t"]],
        len(sets),
        *(sets[["fry_adj_p_value", "adj_p_value"]] < 0.05).sum(),
        sets.index.get_loc(cholesterol.name) + 1,
        *-np.log10(cholesterol[["ranking_p_value", "fry_p_value", "p_value"]].astype(float)),
    ]
    figures = pd.Series(values, R.index, float)
    exact = ["Genes tested", "Sets tested", "Luminal: up", "Luminal: down", "Cholesterol biosynthesis: rank"]
    assert figures[exact].tolist() == R[exact].tolist()
    np.testing.assert_allclose(figures, R, rtol=0.02)  # the tolerance of t with structural zeros
