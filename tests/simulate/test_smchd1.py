"""Table 2 of Liu et al. 2015. The counts of genes are limma's; the paper has 12, 1,478, 488 and 492."""

import pytest
from published_figures import LIMMA

import voomkit as vk

CONTRAST = "genotype[mutant] - genotype[WT]"


def hits(fit):
    return (vk.top_table(fit, CONTRAST)["adj_p_value"] < 0.05).sum()


def weighted(data, **options):
    return vk.ebayes(vk.lm_fit(vk.voom_with_quality_weights(data, "~ genotype", span=0.5, **options)))


@pytest.fixture(scope="module")
def data(dataset):
    raw = dataset("smchd1")
    return vk.norm_lib_sizes(raw.subset(genes=(vk.cpm(raw) > 0.5).sum(axis=1) >= 3))


@pytest.fixture(scope="module")
def fits(data):
    return vk.evaluate.strategy_fits(data, "~ genotype", ["S1", "S7"], "genebygene", span=0.5)


def test_genes_tested(data):
    assert len(data.counts) == LIMMA["smchd1 genes"]


@pytest.mark.parametrize(
    ("strategy", "papers_fdr_of_smchd1"),
    [
        ("voom", 2.66e-4),
        ("voom + sample weights", 1.98e-5),
        ("voom + group weights", 5.14e-5),
        ("voom, sample removed", 4.28e-3),
    ],
)
def test_strategies(fits, strategy, papers_fdr_of_smchd1):
    assert hits(fits[strategy]) == LIMMA[f"smchd1 {strategy}"]
    table = vk.top_table(fits[strategy], CONTRAST).set_index("symbol")
    assert table.loc["Smchd1", "adj_p_value"] == pytest.approx(papers_fdr_of_smchd1, rel=0.02)


def test_reml_with_limmas_prior(data):
    assert hits(weighted(data, prior_n=10)) == LIMMA["smchd1 reml"]


@pytest.mark.parametrize(("ascending", "first"), [(True, "weakest"), (False, "strongest")])
def test_only_gene_by_gene_depends_on_row_order(data, ascending, first):
    ordered = data.subset(genes=data.counts.sum(axis=1).sort_values(ascending=ascending, kind="stable").index)
    assert hits(weighted(ordered, method="genebygene")) == LIMMA[f"smchd1 {first} first"]
    assert hits(weighted(ordered)) == hits(weighted(data))


@pytest.mark.parametrize(
    ("strategy", "papers_p"),
    [
        ("voom", 0.0581),
        ("voom + sample weights", 0.00614),
        ("voom + group weights", 0.0235),
        ("voom, sample removed", 0.0707),
    ],
)
def test_protocadherins_are_up(data, fits, strategy, papers_p):
    genes = data.genes.index[data.genes["name"].str.contains("protocadherin", na=False)]
    assert len(genes) == 8
    p = vk.roast(fits[strategy], {"protocadherins": genes}, CONTRAST, rotations=9999)["p_up"].item()
    assert p == pytest.approx(papers_p, abs=4 * (papers_p * (1 - papers_p) / 9999) ** 0.5)
