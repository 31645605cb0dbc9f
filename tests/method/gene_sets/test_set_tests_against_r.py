"""CAMERA, ROAST and FRY against limma; tests/reference/gene_sets.R wrote the expected values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

EXPECTED = pd.read_csv(Path(__file__).parents[2] / "reference" / "gene_sets.csv", index_col="set")
SIZES = [1, 2, 3, 5, 10, 20, 40, 80, 150, 400]
DEX = "dex[trt] - dex[untrt]"
CONTRASTS = {"average": "cell[N061011] - (cell[N080611] + cell[N61311]) / 2"}


@pytest.fixture(scope="module")
def fits(airway):
    data = vk.Counts(airway.counts[(airway.counts >= 10).all(axis=1)].head(1500), airway.samples)
    paired, unpaired = (vk.voom(data, formula, span=0.5) for formula in ("~ cell + dex", "~ dex"))
    weights = paired.weights * [1, 0.2, 1, 2, 1, 0.5, 3, 1]
    return {
        "paired": vk.ebayes(vk.lm_fit(paired)),
        "average": vk.ebayes(vk.lm_fit(paired)),
        "unpaired": vk.ebayes(vk.lm_fit(unpaired)),
        "sample_weights": vk.ebayes(vk.lm_fit(paired, weights=weights)),
        "trend": vk.ebayes(vk.lm_fit(paired.log_cpm, paired.design), trend=True),
        "robust": vk.ebayes(vk.lm_fit(paired), robust=True),
        "block": vk.ebayes(vk.lm_fit(unpaired, block="cell", correlation=0.6)),
    }


def cases(test):
    return EXPECTED.loc[EXPECTED["test"] == test, "case"].unique().tolist()


def compare(fits, case, test, function, **options):
    genes = fits[case].values.index
    sets = {f"set{m}": genes[7 * i - 1 :: 3][:m] for i, m in enumerate(SIZES, 1)}
    expected = EXPECTED[(EXPECTED["case"] == case) & (EXPECTED["test"] == test)]
    table = function(fits[case], sets, CONTRASTS.get(case, DEX), **options)
    assert table["p_value"].is_monotonic_increasing
    table = table.loc[expected.index]
    assert table["n_genes"].tolist() == SIZES
    assert table["direction"].tolist() == expected["direction"].tolist()
    return table, expected


@pytest.mark.parametrize("case", cases("fixed"))
def test_camera_with_a_preset_correlation(fits, case):
    table, expected = compare(fits, case, "fixed", vk.camera)
    np.testing.assert_allclose(np.log10(table["p_value"]), np.log10(expected["p_value"]), rtol=1e-3)


@pytest.mark.parametrize("case", cases("estimated"))
def test_camera_with_estimated_correlations(fits, case):
    table, expected = compare(fits, case, "estimated", vk.camera, correlation=None)
    np.testing.assert_allclose(np.log10(table["p_value"]), np.log10(expected["p_value"]), rtol=1e-3)
    np.testing.assert_allclose(table["correlation"], expected["correlation"], atol=1e-6)


@pytest.mark.parametrize("case", cases("roast"))
def test_roast_within_four_standard_errors(fits, case):
    table, expected = compare(fits, case, "roast", vk.roast)
    for column in ("p_value", "p_mixed"):
        p = expected[column]
        error = np.sqrt(p * (1 - p) * (1 / 9999 + 1 / 99999))
        assert ((table[column] - p).abs() <= 4 * error + 1e-4).all()  # 1e-4 is the least p that we can give
    np.testing.assert_allclose(table["share_up"], expected["share_up"], atol=1e-6)


@pytest.mark.parametrize("case", cases("fry"))
def test_fry(fits, case):
    table, expected = compare(fits, case, "fry", vk.fry)
    np.testing.assert_allclose(np.log10(table["p_value"]), np.log10(expected["p_value"]), rtol=1e-3)
