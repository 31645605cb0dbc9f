"""Each dataset has the shape and totals that its publishers, or R, give."""

import re

import numpy as np
import pandas as pd
import pytest
from offline import switch_off_downloads

import voomkit as vk
from voomkit.datasets.annotation import aliases
from voomkit.datasets.download import registry
from voomkit.resources import DATA


def test_airway_is_the_bioconductor_object(airway):
    assert airway.counts.shape == (63677, 8)
    assert airway.counts.iloc[0, :4].tolist() == [679, 448, 873, 408]
    assert airway.samples.loc["SRR1039509"].tolist() == ["N61311", "trt"]
    assert airway.genes.loc[["ENSG00000165995", "ENSG00000120129"], "symbol"].tolist() == ["CACNB2", "DUSP1"]


def test_pasilla_files_are_the_dataset():
    data = vk.datasets.pasilla()
    counts, samples = vk.datasets.pasilla_files()
    assert data.counts.shape == (14599, 7)
    assert data.samples["condition"].value_counts().to_dict() == {"untreated": 4, "treated": 3}
    assert vk.read_counts(counts, samples=samples).lib_size.to_dict() == data.lib_size.to_dict()


def test_human_go_holds_ensembl_ids_in_sets_of_the_stated_sizes():
    sets, symbols = vk.datasets.human_go(), vk.datasets.human_symbols().to_dict()
    assert "ENSG00000120129" in sets["cell cycle checkpoint signaling"]
    assert {len({symbols[gene] for gene in genes}) for genes in sets.values()} <= set(range(10, 501))


@pytest.mark.parametrize(
    ("name", "n_genes", "column", "sizes"),
    [
        ("nigerian", 38415, "sex", {"female": 40, "male": 29}),
        ("drosophila", 14869, "hours", dict.fromkeys(range(2, 25, 2), 1)),
        ("smchd1", 27179, "genotype", {"mutant": 4, "WT": 3}),
        ("bottomly", 36536, "strain", {"C57BL/6J": 10, "DBA/2J": 11}),
        ("mammary", 27179, "stage", {"virgin": 4, "pregnant": 4, "lactate": 4}),
        ("muscle", 37682, "time", {"basal": 38, "post": 36, "rec": 37}),
        ("seqc", 21711, "rna", {"A": 5, "B": 5}),
        ("encode", 21711, "cell", {"GM12892": 3, "H1-hESC": 4, "MCF-7": 3}),
    ],
)
def test_shapes(dataset, name, n_genes, column, sizes):
    data = dataset(name)
    assert len(data.counts) == n_genes
    assert data.samples[column].value_counts().to_dict() == sizes


def test_labels_are_aligned(dataset):
    people = dataset("nigerian")
    assert people.lib_size[["NA18486", "NA18499"]].tolist() == [8042929, 8888475]
    assert people.samples.loc[["NA18486", "NA18499"], "sex"].tolist() == ["male", "female"]
    assert people.genes.loc["ENSG00000229807"].tolist() == ["XIST", "X"]
    assert dataset("smchd1").lib_size[["S1", "S7"]].tolist() == [7519549, 3626853]
    assert dataset("drosophila").counts.loc["FBgn0000008", ["0-2h", "22-24h"]].tolist() == [7551, 5338]
    assert "nan" in set(dataset("drosophila").genes["symbol"].dropna())


def test_the_spike_ins_truth_has_the_sign_of_the_counts(dataset):
    truth = dataset("ercc")
    totals = dataset("seqc").counts.loc[truth.index].T.groupby(dataset("seqc").samples["rna"]).sum().T
    totals = totals[totals.min(axis=1) > 1000]
    seen = np.log2(totals["A"] / totals["B"])
    assert truth["ratio"].value_counts().tolist() == [23] * 4
    assert np.allclose(truth["log_fc"], np.log2(truth["A"] / truth["B"]), atol=1e-3)
    assert seen.corr(truth["log_fc"]) > 0.95


def test_the_quantifiers_truth_has_the_sign_of_the_values(dataset):
    data = dataset("quantifiers")
    means = data.values["RSEM"].T.groupby(data.samples["condition"]).mean().T
    change = np.log2((means["B"] + 0.5) / (means["A"] + 0.5)).groupby(data.features["sign"]).mean()
    assert data.features["change"].value_counts().to_dict() == {"none": 13352, "twofold": 2145, "on/off": 279}
    assert len(data.features) - len(data.measured) == 100  # Flux Capacitor left these blank
    assert change[-1] < -1 and abs(change[0]) < 0.05 and change[1] > 1


def test_every_file_is_pinned_and_credited():
    credits = (DATA / "README.md").read_text(encoding="utf-8")
    for source in registry().values():
        assert re.fullmatch(r"https://.+/[0-9a-f]{40}/.+", source.url)
        assert f"`{source.file}`" in credits


def test_nothing_is_substituted_for_missing_data(monkeypatch, tmp_path):
    switch_off_downloads(monkeypatch, tmp_path)
    for name in {source.dataset for source in registry().values()} - {"mouse"}:
        with pytest.raises(vk.datasets.DataUnavailable, match=f"The {name} dataset needs"):
            getattr(vk.datasets, name.replace("-", "_"))()


def test_aliases_lead_to_the_genes_of_the_data(airway):
    found = aliases(airway.genes)
    assert found[["IL8", "MT-CO1", "HER2"]].tolist() == [
        "ENSG00000169429",
        "ENSG00000198804",
        "ENSG00000141736",
    ]
    assert found.index.is_unique and not found.index.isin(airway.genes["symbol"]).any()
    assert aliases(pd.DataFrame(index=["IL8", "TP53"]))["CXCL8"] == "IL8"
    assert aliases(vk.datasets.pasilla().genes).empty
