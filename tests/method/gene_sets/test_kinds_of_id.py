"""Ensembl ids, Entrez ids and symbols find each other within a species, and never across species."""

import numpy as np
import pandas as pd
import pytest
from offline import switch_off_downloads

import voomkit as vk
from voomkit.datasets.annotation import annotation
from voomkit.method.gene_sets.membership import collections, match_sets

KINDS = ["ensembl", "entrez", "symbol"]
# From the genes' records at Ensembl and NCBI. C3 has one symbol in both species.
KNOWN = {
    "human": {
        "ensembl": ["ENSG00000141510", "ENSG00000136997", "ENSG00000125730"],
        "entrez": ["7157", "4609", "718"],
        "symbol": ["TP53", "MYC", "C3"],
    },
    "mouse": {
        "ensembl": ["ENSMUSG00000059552", "ENSMUSG00000086503", "ENSMUSG00000024164"],
        "entrez": ["22059", "213742", "12266"],
        "symbol": ["Trp53", "Xist", "C3"],
    },
}


@pytest.fixture(scope="module")
def genes(dataset):
    """A table of 2,000 genes by one kind of id, with the three known genes first."""
    dataset("mammary")
    drawn = {species: annotation(species).dropna().sample(2000, random_state=0) for species in KNOWN}
    return lambda species, kind: pd.DataFrame(
        index=list(dict.fromkeys([*KNOWN[species][kind], *drawn[species][kind]]))
    )


def counts_of(ids):
    values = np.random.default_rng(0).negative_binomial(5, 0.05, (len(ids), 2))
    return vk.Counts(pd.DataFrame(values, pd.Index(ids, name="gene_id"), ["a", "b"]))


@pytest.mark.parametrize("species", KNOWN)
@pytest.mark.parametrize("ours", KINDS)
def test_every_kind_finds_every_other(genes, species, ours):
    table = genes(species, ours)
    for theirs in KINDS:
        assert np.flatnonzero(vk.in_set(table, KNOWN[species][theirs])).tolist() == [0, 1, 2]


@pytest.mark.parametrize("ours", KINDS)
@pytest.mark.parametrize("theirs", KINDS)
def test_sets_of_another_species_are_refused(genes, ours, theirs):
    human = KNOWN["human"][theirs] + ["XIST", "TRP53"] * (theirs == "symbol")
    with pytest.raises(vk.InputError, match="species|human genes"):
        vk.in_set(genes("mouse", ours), human)


def test_rat_genes_do_not_pass_for_mouse_genes_by_their_symbols(genes):
    symbols = genes("mouse", "symbol").index
    rats = pd.DataFrame({"symbol": symbols}, [f"ENSRNOG{k:011}" for k in range(len(symbols))])
    with pytest.raises(vk.InputError, match="None of"):
        match_sets("mouse-reactome", rats)


@pytest.mark.parametrize("numbers", [range(1, 501), range(1, 30001), range(12000, 24000, 2)], ids=str)
def test_row_numbers_are_not_entrez_ids(genes, numbers):
    data = counts_of([str(number) for number in numbers])
    assert vk.add_symbols(data) is data
    for sets in ("human-go", "mouse-reactome", {"a": genes("human", "entrez").index}):
        with pytest.raises(vk.InputError, match="None of"):
            match_sets(sets, data.genes)
    assert vk.in_set(data.genes, numbers[10:20]).sum() == 10


def test_numbered_rows_are_matched_by_their_symbols(genes):
    table = pd.DataFrame({"symbol": genes("human", "symbol").index}).rename(index=str)
    assert vk.in_set(table, genes("human", "entrez").index[3:])[3:].all()
    assert not vk.in_set(table, genes("human", "entrez").index[3:])[:3].any()


@pytest.mark.parametrize("species", KNOWN)
@pytest.mark.parametrize("kind", ["ensembl", "entrez"])
def test_symbols_are_added(genes, species, kind):
    ids = genes(species, kind).index
    data = vk.add_symbols(counts_of(ids + ".7" if kind == "ensembl" else ids))
    assert data.genes["symbol"][:3].tolist() == KNOWN[species]["symbol"]
    assert f"{species} {kind.title()} ids" in data.notes[-1]
    assert vk.add_symbols(data) is data


def test_with_no_network_only_mouse_translation_is_lost(genes, monkeypatch, tmp_path):
    mice, people = (counts_of(genes(species, "entrez").index) for species in ("mouse", "human"))
    switch_off_downloads(monkeypatch, tmp_path)
    assert "No gene symbols were added" in vk.add_symbols(mice).notes[-1]
    assert vk.add_symbols(people).genes["symbol"].iloc[0] == "TP53"
    assert vk.in_set(mice.genes, [*mice.genes.index[:500], "stray"]).sum() == 500
    with pytest.raises(vk.datasets.DataUnavailable, match="grcm38"):
        vk.in_set(mice.genes, ["Trp53"])


def test_mouse_go_is_passed_up_the_hierarchy(dataset):
    sets = dataset("mouse_go")
    # GO: single strand break repair is a kind of DNA repair, and 22594 (Xrcc1) is annotated to it.
    assert "22594" in sets["DNA repair"]
    assert set(sets["cholesterol biosynthetic process"]) < set(sets["sterol metabolic process"])
    assert set(sets["sterol metabolic process"]) < set(sets["steroid metabolic process"])
    assert {len(genes) for genes in sets.values()} <= set(range(10, 501))
    assert len(dataset("mouse_reactome")) == 1457


def test_collections_in_every_form(tmp_path):
    path, mine = tmp_path / "h.all.gmt", {"a": ["y", "z"], "b": ["z"]}
    path.write_text("a\t\tx\ty\n")
    assert collections(mine) == {"sets": mine}
    assert collections(str(path)) == {"h.all": {"a": ["x", "y"]}}
    assert list(collections([path, mine, mine])) == ["h.all", "sets", "sets 3"]
    members = match_sets({"file": str(path), "mine": mine}, pd.DataFrame(index=list("xyz")))
    assert members.names.tolist() == ["a (file)", "a (mine)", "b"]
    assert members.genes_of("a (mine)").tolist() == ["y", "z"]
    with pytest.raises(vk.InputError, match="did you mean 'mouse-go'"):
        collections("mouse_go")
