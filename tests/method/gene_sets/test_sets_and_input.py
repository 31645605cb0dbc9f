import gzip
from math import comb

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import voomkit as vk
from voomkit.datasets.annotation import annotation
from voomkit.method.gene_sets.rotation import Residuals

DEX = "dex[trt] - dex[untrt]"
TESTS = [vk.camera, vk.fry, lambda *arguments: vk.roast(*arguments, rotations=99)]


@pytest.fixture(scope="module")
def data(airway):
    return airway.subset(genes=airway.counts.index[:800])


@pytest.fixture(scope="module")
def fit(data):
    return vk.analyze(data, "~ cell + dex", [DEX]).fit


@pytest.fixture(scope="module")
def sets(fit):
    named = fit.genes["symbol"].dropna().drop_duplicates(keep=False).index
    return {"first": list(named[:30]), "second": list(named[20:90])}


@pytest.mark.parametrize("test", TESTS)
def test_ids_symbols_versions_and_repeats_give_one_answer(fit, sets, test):
    expected = test(fit, sets, DEX)
    for respell in (
        lambda ids: fit.genes.loc[ids, "symbol"],
        lambda ids: {f"{gene}.12" for gene in ids},
        lambda ids: [*ids, *ids[:5], *fit.genes.loc[ids[:5], "symbol"], "ENSG99", None],
    ):
        assert_frame_equal(test(fit, {name: respell(ids) for name, ids in sets.items()}, DEX), expected)
    assert_frame_equal(test(fit, sets | {"absent": ["nothing"], "empty": []}, DEX), expected)


def test_numeric_ids_match_as_text():
    table = vk.enrich([1, 2], {"a": ["1", "2"], "b": [3, 4]}, [str(k) for k in range(1, 11)])
    assert table["n_hits"].to_dict() == {"a": 2, "b": 0}


def test_camera_does_not_depend_on_coding_or_order(data, fit, sets):
    shuffled = data.subset(genes=data.counts.index[::-1], samples=data.counts.columns[::-1])
    other = vk.analyze(shuffled, "~ 0 + dex + cell", [DEX])
    assert_frame_equal(vk.camera(other.fit, sets, DEX), vk.camera(fit, sets, DEX), rtol=1e-8)


def test_reversing_the_contrast_swaps_up_and_down(fit, sets):
    one, other = vk.roast(fit, sets, DEX), vk.roast(fit, sets, "dex[untrt] - dex[trt]")
    assert (one["direction"] != other["direction"][one.index]).all()
    assert np.allclose(one["p_up"], other["p_down"][one.index], atol=4 * np.sqrt(0.5 / 9999))


def test_roast_is_seeded_and_a_set_does_not_depend_on_the_others(fit, sets):
    both, alone = vk.roast(fit, sets, DEX), vk.roast(fit, {"first": sets["first"]}, DEX)
    assert both.loc["first", "p_up"] == pytest.approx(alone.loc["first", "p_up"], abs=1e-4)
    assert not both.equals(vk.roast(fit, sets, DEX, seed=1))


@pytest.mark.parametrize("options", [{}, {"block": "cell"}, {"sample_weights": True}])
def test_the_components_are_the_t_statistic_and_the_residual_variance(data, options):
    fit = vk.analyze(data.subset(genes=data.counts.min(axis=1) > 0), "~ dex", [DEX], **options).fit
    rotated = Residuals(fit, {"all": fit.values.index}).rotate(DEX)
    assert np.allclose(rotated.effect / np.sqrt(fit.s2_post), vk.top_table(fit, DEX)["t"][fit.values.index])
    assert np.allclose(np.square(rotated.residuals).mean(axis=1), fit.sigma**2)


@pytest.mark.parametrize("df_prior", [0, np.inf])
def test_extreme_priors_and_extreme_genes_stay_finite(df_prior):
    samples = pd.DataFrame({"g": list("ab") * 30}, [f"s{k}" for k in range(60)])
    values = pd.DataFrame(np.random.default_rng(0).normal(0, 1e-6, (50, 60)), columns=samples.index)
    values = values.rename(index="g{}".format)
    values.iloc[:5, 1::2] += 5
    values.iloc[5] = 0
    fit = vk.ebayes(vk.lm_fit(values, vk.model_matrix("~ g", samples)), df_prior=df_prior)
    sets = {"changed": values.index[:6], "rest": values.index[6:20]}
    assert vk.camera(fit, sets, "g[b] - g[a]", correlation=None).loc["changed", "p_value"] < 1e-6
    assert vk.roast(fit, sets, "g[b] - g[a]", 999).loc["changed", "p_up"] == 0.001


def test_enrich_is_the_hypergeometric_tail():
    universe = [f"g{k}" for k in range(100)]
    listed, sets = universe[6:16] + universe[-5:], {"a": universe[:10], "b": universe[30:70]}

    def tail(total, drawn):
        return sum(comb(10, k) * comb(total - 10, drawn - k) for k in range(4, 11)) / comb(total, drawn)

    table = vk.enrich(listed, sets, universe)
    assert table.loc["a", ["n_genes", "n_hits", "expected", "direction"]].tolist() == [10, 4, 1.5, "over"]
    assert table["p_value"].tolist() == pytest.approx([tail(100, 15), 1])
    collection = sets | {"c": universe[10:30]}  # now most genes are annotated, and the other 30 are left out
    assert vk.enrich(listed, collection, universe).loc["a", "p_value"] == pytest.approx(tail(70, 10))
    assert vk.enrich(listed, collection, universe, False).loc["a", "p_value"] == pytest.approx(tail(100, 15))
    assert (vk.enrich([], sets, universe)["p_value"] == 1).all()


def test_enrich_takes_tables_and_their_symbols(fit, sets):
    table = vk.top_table(fit, DEX)
    symbols = {name: table.loc[ids, "symbol"] for name, ids in sets.items()}
    assert_frame_equal(vk.enrich(table[:99], symbols, table), vk.enrich(table.index[:99], sets, table.index))


@pytest.mark.parametrize("test", [*TESTS, lambda fit, sets, _: vk.enrich([], sets, fit.genes)])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"a": ["7157", "4609"]}, "None of the 2 .* like '7157'.* 'ENSG00000000003'.* 'TSPAN6'"),
        ({"a": ["DPM1", *map(str, range(30))]}, "Only 1 of the 31"),
        ({"a": ["Tspan6", "Dpm1"]}, "differ only in case"),
        (["DPM1"], "No gene sets are called 'DPM1'.*mapping"),
        ({"a": "DPM1"}, "'a' must be a list"),
        ({}, "no genes"),
    ],
)
def test_unusable_sets_are_refused(fit, test, bad, message):
    with pytest.raises(vk.InputError, match=message):
        test(fit, bad, DEX)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_term_is_not_a_set(fit, missing):
    table = pd.DataFrame({"gene": fit.values.index[:40], "term": ["known", missing] * 20})
    assert vk.fry(fit, table, DEX)["n_genes"].to_dict() == {"known": 20}


def test_entrez_ids_match_when_a_missing_one_has_made_them_floats(fit):
    entrez = annotation("human").set_index("ensembl")["entrez"][fit.values.index[:20]].astype(int).tolist()
    expected, floats = vk.fry(fit, {"a": entrez}, DEX), pd.Series([*entrez, None])
    for sets in ({"a": floats}, pd.DataFrame({"gene": floats, "term": "a"})):
        pd.testing.assert_frame_equal(vk.fry(fit, sets, DEX), expected)
    over = vk.enrich(floats[10:].tolist(), {"a": entrez[:15]}, floats.tolist(), annotated_only=False)
    assert over.loc["a", ["n_hits", "expected"]].tolist() == [5, 15 * 10 / 20]


def test_a_single_test_of_small_terms_gives_advice_that_it_can_follow(fit):
    genes = list(fit.values.index[:3])
    with pytest.raises(vk.InputError, match="or a mapping"):
        vk.fry(fit, pd.DataFrame({"gene": genes, "term": "a"}), DEX)
    assert vk.fry(fit, {"a": genes}, DEX)["n_genes"].item() == 3


def test_other_refusals(fit, sets):
    holed = fit.values.copy()
    holed.iloc[0, 0] = np.nan
    ids = fit.values.index
    for call, message in [
        (lambda: vk.camera(fit, sets, "cell"), "F-test"),
        (lambda: vk.camera(vk.lm_fit(fit.voom), sets, DEX), "ebayes"),
        (lambda: vk.camera(fit, sets, DEX, correlation=-0.5), "from 0 to 1"),
        (lambda: vk.camera(fit, {"all": ids}, DEX), "use roast"),
        (lambda: vk.roast(fit, sets, DEX, rotations=0), "whole number"),
        (lambda: vk.roast(vk.ebayes(vk.lm_fit(holed, fit.design)), sets, DEX), "missing.*ENSG00000000003"),
        (lambda: vk.enrich(["XIST"], sets, ids), "'XIST'.*universe"),
        (lambda: vk.enrich([], sets, []), "universe is empty"),
        (lambda: vk.fry(fit, {"joined": ", ".join(ids[:40])}, DEX), "must be a list"),
        (lambda: vk.fry(fit, [["DPM1"]], DEX), "not a collection"),
        (lambda: vk.enrich(fit.sigma > 1, sets, ids), "not as a column"),
    ]:
        with pytest.raises(vk.InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.gmt", "growth, β\tabout\tA\tB\nother\t\tNA\n".encode()),
        ("excel.gmt", '\ufeff"growth, β"\tabout\tA \tB\tA\r\n\t\t\t\t\r\nother\tna\tNA\t\t\r\n'.encode()),
        ("unicode.txt", "growth, β\tabout\tA\tB\r\nother\t\tNA\r\n".encode("utf-16")),
        ("packed.gmt.gz", gzip.compress("growth, β\tabout\tA\tB\nother\t\tNA".encode(), mtime=0)),
    ],
)
def test_gmt_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert vk.read_gmt(tmp_path / name) == {"growth, β": ["A", "B"], "other": ["NA"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,about,A,B\n", "sets.gmt: Line 1 has no tab"),
        (b"a\t\tA\na\t\tB\n", "Line 2 .* second list"),
        (b"a\tA\nb\tB\n", "no genes"),
        (b"", "empty"),
        (None, "no file"),
    ],
)
def test_bad_gmt_files_are_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "sets.gmt").write_bytes(content)
    with pytest.raises(vk.InputError, match=message):
        vk.read_gmt(tmp_path / "sets.gmt")


def test_a_real_gmt_file(formats):
    sets = vk.read_gmt(formats / "gmt" / "mouse.reactome.gmt")
    assert len(sets) == 562
    assert len(sets["1368092_Rora_activates_gene_expression"]) == 9
