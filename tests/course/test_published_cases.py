"""The Nigerian and Drosophila results of Law et al. (2014) and of the lecture."""

import numpy as np
import pytest
from published_figures import LIMMA

import voomkit as vk

SEX = "sex[male] - sex[female]"
TREND = "poly(hours, 2)"

# log_fc, ave_expr, t, p_value, adj_p_value, b
LECTURE = {
    "ENSG00000157828": (3.279797, 3.2532194, 26.51460, 9.557738e-39, 4.346143e-35, 73.88672),
    "ENSG00000229807": (-9.870080, 3.7534964, -32.82863, 6.945854e-45, 1.263381e-40, 68.25105),
    "ENSG00000099749": (4.258610, 0.2597763, 27.13339, 2.124809e-39, 1.288272e-35, 66.09101),
    "ENSG00000240326": (5.117366, -2.3026091, 28.75200, 4.739543e-41, 4.310378e-37, 62.48315),
    "ENSG00000233864": (4.899016, -0.6087085, 25.15769, 2.864200e-37, 1.041939e-33, 59.81065),
    "ENSG00000198692": (2.397292, 2.6257697, 20.44090, 1.345501e-31, 4.078886e-28, 59.22512),
    "ENSG00000213318": (4.300352, 2.2105576, 19.31123, 4.248931e-30, 9.660475e-27, 55.10891),
    "ENSG00000129824": (2.780009, 4.6569064, 17.59789, 1.047233e-27, 1.904813e-24, 51.81093),
    "ENSG00000131002": (5.442228, -0.2258336, 19.96277, 5.704941e-31, 1.482388e-27, 51.02045),
    "ENSG00000183878": (1.877358, 2.6881117, 16.60785, 2.954160e-26, 4.884838e-23, 48.18882),
}


def fit_of(raw, keep, formula, span):
    return vk.ebayes(vk.lm_fit(vk.voom(vk.norm_lib_sizes(raw.subset(genes=keep)), formula, span=span)))


def hits(table):
    return table[table["adj_p_value"] < 0.05]


@pytest.fixture(scope="module")
def people(dataset):
    raw = dataset("nigerian")
    return fit_of(raw, ((vk.cpm(raw) > 1).sum(axis=1) >= 20) & raw.genes["chromosome"].notna(), "~ sex", 0.5)


@pytest.fixture(scope="module")
def flies(dataset):
    raw = dataset("drosophila")
    return fit_of(raw, (vk.cpm(raw) > 1).any(axis=1), f"~ {TREND}", 0.5)


@pytest.fixture(scope="module")
def peaks(flies):
    return vk.peak_times(flies, "hours")[hits(vk.top_table(flies, TREND, exact=False)).index]


def test_the_lectures_table_to_its_printed_digits(dataset):
    raw = dataset("nigerian")
    table = vk.top_table(fit_of(raw, vk.filter_by_expr(raw, group="sex"), "~ sex", None), SEX)
    assert len(table) == LIMMA["nigerian genes by filterByExpr"]
    top = table.nlargest(10, "b")[["log_fc", "ave_expr", "t", "p_value", "adj_p_value", "b"]]
    assert top.index.tolist() == list(LECTURE)
    formats = (".6f", ".7f", ".5f", ".6e", ".6e", ".5f")
    for gene, printed in LECTURE.items():
        assert list(map(format, top.loc[gene], formats)) == list(map(format, printed, formats))


def test_the_papers_genes(people):
    table = vk.top_table(people, SEX)
    assert len(table) == LIMMA["nigerian genes"]
    signs = np.sign(hits(table)["log_fc"]).value_counts().to_dict()
    assert signs == {1: LIMMA["nigerian up"], -1: LIMMA["nigerian down"]} == {1: 16, -1: 43}  # as printed
    assert table["symbol"].iloc[0] == "XIST"
    assert table["chromosome"].head(16).value_counts().to_dict() == {"Y": 11, "X": 4, "16": 1}


def test_the_papers_gene_sets(people, dataset):
    sets = dataset("sex_gene_sets")
    camera, roast = vk.camera(people, sets, SEX, correlation=None), vk.roast(people, sets, SEX)
    for name, row in camera.iterrows():
        assert row["n_genes"] == LIMMA[f"genes in {name}"]
        assert row["p_value"] == pytest.approx(LIMMA[f"camera p of {name}"], rel=1e-4, abs=0)
    assert camera["direction"].to_dict() == roast["direction"].to_dict() == {"Y": "up", "X escape": "down"}
    assert roast["p_value"].tolist() == [1e-4, 1e-4]


def test_estimated_correlations_hold_the_error_rate_on_shuffled_people(people):
    sets, rng = vk.datasets.human_go(), np.random.default_rng(1)
    tables = []
    for _ in range(12):
        samples = people.design.samples.assign(sex=rng.permutation(people.design.samples["sex"]))
        fit = vk.ebayes(vk.lm_fit(people.voom, vk.model_matrix("~ sex", samples)))
        tables.append(vk.camera(fit, sets, SEX, correlation=None))
    rates = [(table["p_value"] < 0.05).mean() for table in tables]
    assert np.mean(rates) < 0.05 + 2 * np.std(rates, ddof=1) / np.sqrt(len(rates))
    assert sum(len(hits(table)) > 0 for table in tables) <= 2  # 3 of 12 has chance 0.02 at a rate of 5%


def test_the_fly_trends(flies, peaks):
    assert len(flies.values) == LIMMA["fly genes"]
    assert len(peaks) == LIMMA["fly hits"] == 8366  # as printed
    assert len(hits(vk.top_table(flies, TREND))) == LIMMA["fly hits by the exact F"]
    assert peaks.value_counts().to_dict() == {at: LIMMA[f"fly peaks at {at}"] for at in range(2, 25, 2)}


def test_the_top_process_of_stages_7_and_8(flies, peaks, dataset):
    table = vk.enrich(peaks.index[peaks.isin([14, 16])], dataset("fly_go"), flies.genes)
    assert table.index[0] == "anatomical structure morphogenesis"
    assert table["p_value"].iloc[0] == pytest.approx(LIMMA["fly p of morphogenesis"], rel=1e-8, abs=0)
