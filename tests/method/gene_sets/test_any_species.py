"""Sets from a table of genes and terms, for a species that voomkit has no annotation for."""

import gzip

import numpy as np
import pandas as pd
import pytest

import voomkit as vk
from voomkit import plots
from voomkit.method.gene_sets.membership import match_sets

IDS = [f"AT1G{10 * k:05d}" for k in range(1000, 1800)]
GENES = pd.DataFrame(index=IDS)
COLD, HEAT, TRANSLATION, NUCLEUS = "GO:0009409", "GO:0009408", "GO:0006412", "GO:0005634"
TERMS = {
    gene: [COLD, NUCLEUS] if k < 30 else [NUCLEUS, HEAT] if k < 50 else [TRANSLATION]
    for k, gene in enumerate(IDS[:700])
}
PAIRS = [(gene, term) for gene, terms in TERMS.items() for term in terms]


def gaf_line(gene, term, qualifier="involved_in", source=""):
    cells = [
        "TAIR",
        f"locus:{gene[4:]}",
        f"SYM{gene[4:]}",
        qualifier,
        term,
        "PMID:1",
        "IC",
        source,
        "P",
        "a name",
    ]
    return "\t".join([*cells, f"{gene}|F1.2", "protein", "taxon:3702", "20220101", "TAIR", "", ""])


EGGNOG = (
    "## emapper-2.1.9\n##\n#query\tseed_ortholog\tevalue\tscore\teggNOG_OGs\tmax_annot_lvl\tCOG_category\t"
)
EGGNOG += "Description\tPreferred_name\tGOs\tEC\n"
FILES = {
    "pairs.tsv": [f"{gene}\t{term}" for gene, term in PAIRS],
    "reversed.csv": ["term,gene", *(f"{term},{gene}" for gene, term in PAIRS), ",", ""],
    "semicolons.csv": ["My annotation", "Gene;GO", *(f"{gene};{','.join(t)}" for gene, t in TERMS.items())],
    "quoted.csv": [f'"{gene}","{"; ".join(terms)}"' for gene, terms in TERMS.items()],
    "topgo.map": [f"{gene}\t{', '.join(terms)}" for gene, terms in TERMS.items()],
    "spaces.txt": [f"{gene} {term}" for gene, term in PAIRS],
    "cells.txt": ["\t".join([gene, *terms, "", *terms]) for gene, terms in TERMS.items()],
    "by_term.tsv": [f"{t}\t{','.join(g for g in TERMS if t in TERMS[g])}" for t in (COLD, HEAT, TRANSLATION)],
    "biomart.txt": [
        "Gene\tGO term accession\tName",
        *(f"{g}\t{t}\ta, b" for g, t in PAIRS),
        f"{IDS[-1]}\t\t",
    ],
    "isoforms.tsv": [f"{gene}.{k}\t{term}" for gene, term in PAIRS for k in (1, 2)],
    "tair.gaf.gz": [
        "!gaf-version: 2.2",
        *(gaf_line(*pair, source=HEAT) for pair in PAIRS),
        gaf_line(IDS[60], COLD, "NOT|involved_in"),
    ],
    "out.emapper.annotations": [
        EGGNOG,
        *(
            f"{g}.1\t3702.X\t1e-50\t200.0\tCOG1@1|root\t2759|E\tS\tA, b\t-\t{','.join(t)}\t-"
            for g, t in TERMS.items()
        ),
        f"{IDS[-1]}.1\t3702.X\t1e-50\t200.0\tCOG1@1|root\t2759|E\tS\t-\t-\t-\t-",
        "## 701 queries scanned",
    ],
}


def written(folder, name, lines=None):
    content = "\r\n".join(lines or FILES[name]).encode()
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder / name


def members_of(source, **limits):
    members = match_sets(source, GENES, **limits)
    return {name: members.genes_of(name).tolist() for name in members.names}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_named_terms_with_their_descendants_genes(tmp_path, name):
    sets = members_of(written(tmp_path, name))
    assert sets["response to cold"] == IDS[:30] and sets["response to heat"] == IDS[30:50]
    assert sets["response to temperature stimulus"] == IDS[:50]
    assert {len(genes) for genes in sets.values()} == {20, 30, 50}  # not the root, nor translation's 650


def test_the_limits_can_be_changed_and_their_advice_works():
    frame = pd.DataFrame(PAIRS)
    assert members_of(frame, min_size=100, max_size=1000)["biological_process"] == IDS[:700]
    with pytest.raises(vk.InputError, match="min_set_size=20 and max_set_size=700"):
        members_of(frame, min_size=60)
    assert list(members_of({"small": IDS[:2], "large": IDS[:600]})) == ["small", "large"]


def test_terms_that_are_not_go_ids_keep_their_names(tmp_path):
    cells = ["1,4-glucan synthesis, linear;ko00010,ko00020", "K00001, K00002|ko00010"]
    lines = [f"{cells[k >= 15]}\t{gene}" for k, gene in enumerate(IDS[:40])] + [f"-\t{g}" for g in IDS[40:60]]
    sizes = {name: len(genes) for name, genes in members_of(written(tmp_path, "kegg.tsv", lines)).items()}
    assert sizes == {
        "1,4-glucan synthesis, linear": 15,
        "ko00010": 40,
        "ko00020": 15,
        "K00001": 25,
        "K00002": 25,
    }


def test_a_gmt_file_under_another_name_is_still_one(tmp_path):
    lines = ["\t".join([name, COLD, *IDS[k : k + 3]]) for k, name in enumerate("ab")]
    assert members_of(written(tmp_path, "sets.txt", lines)) == {"a": IDS[:3], "b": IDS[1:4]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (IDS[:20], "needs a column of each"),
        (["# nothing"], "only comments"),
        ([f"{gene}\t{NUCLEUS}" for gene in IDS], "is a GO biological process"),
        ([f"Os01g{k:07d}\t{COLD}" for k in range(50)], "Os01g.*AT1G"),
        ([EGGNOG, "g1\t3702.X\t1e-50\t200"], "no GO terms"),
    ],
)
def test_tables_that_give_no_sets_are_refused(tmp_path, lines, message):
    with pytest.raises(vk.InputError, match=message):
        members_of(written(tmp_path, "terms.tsv", lines))


NAMED = {f"set {k}": IDS[10 * k : 10 * k + 15] for k in range(4)}
LONG = pd.DataFrame([(name, gene) for name in NAMED for gene in NAMED[name]], columns=["set", "gene"])
LONG = LONG.assign(
    db=np.repeat(["KEGG", "Reactome"], 30),
    symbol="sym" + LONG["gene"],
    about="About " + LONG["set"],
    species="thale cress",
    row=range(60),
    regulator=np.repeat(IDS[-4:], 15),
)


@pytest.mark.parametrize("columns", ["gene symbol set", "row set gene", "species set about symbol gene"])
@pytest.mark.parametrize("header", [True, False])
def test_columns_that_make_no_other_sets_are_passed_over(tmp_path, columns, header):
    LONG[columns.split()].to_csv(tmp_path / "sets.csv", index=False, header=header)
    assert members_of(tmp_path / "sets.csv") == NAMED


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG[["db", "set", "gene"]], "Two columns.*'KEGG'.*'set 0'"),
        (LONG[["gene", "db", "set"]], "Two columns.*'KEGG'.*'set 0'"),
        (LONG[["regulator", "gene", "db"]], "Two columns"),
        (LONG[["regulator", "gene"]], "named after genes"),
        (LONG[["gene", "symbol"]], "No column groups"),
        (pd.DataFrame(NAMED), "a column for each set"),
        (pd.DataFrame(NAMED).iloc[:, :2], "a column for each set"),
        (pd.DataFrame(NAMED).mask(np.tri(15, 4, -10, bool)), "a column for each set"),
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_a_table_that_could_be_misread_is_refused(tmp_path, table, message, separator):
    table.to_csv(tmp_path / "sets.txt", sep=separator, index=False)
    with pytest.raises(vk.InputError, match=message):
        members_of(tmp_path / "sets.txt")


@pytest.mark.parametrize("n_ids", [1, 3])
def test_go_ids_and_named_sets_share_a_table(n_ids):
    sets = members_of(LONG[["gene", "set"]].replace(dict(zip(NAMED, [COLD, HEAT, TRANSLATION][:n_ids]))))
    assert sets["response to cold"] == NAMED["set 0"] and sets["set 3"] == NAMED["set 3"]


@pytest.mark.parametrize("columns", [["set", "gene"], ["gene", "set"]])
def test_punctuation_in_a_name_does_not_make_it_a_list(tmp_path, columns):
    names = ["Targets (Smith; 2020)", "Up (Jones; 2020)", "Smith; up", "Jones; up"]
    LONG[columns].replace(dict(zip(NAMED, names))).to_csv(tmp_path / "sets.csv", index=False)
    assert members_of(tmp_path / "sets.csv") == dict(zip(names, NAMED.values()))
    lists = pd.DataFrame({"gene": IDS[:30], "set": np.repeat([f"{names[0]}; cold", "cold"], 15)})
    assert members_of(lists[columns]) == {names[0]: IDS[:15], "cold": IDS[:30]}


def test_a_gmt_file_without_descriptions_is_refused(tmp_path):
    lines = ["\t".join([name, *genes]) for name, genes in NAMED.items()]
    with pytest.raises(vk.InputError, match=f"Line 1 has the gene '{IDS[0]}' in place of a description"):
        members_of(written(tmp_path, "one.gmt", lines[:1]))
    with pytest.raises(
        vk.InputError, match="Line 2 has the gene"
    ):  # with no data, by the other sets' members
        vk.read_gmt(written(tmp_path, "all.gmt", lines))


def test_a_gmt_file_may_name_and_describe_a_set_by_its_regulator(tmp_path):
    lines = [f"{IDS[0]}\t{IDS[0]}\t{IDS[1]}", f"{IDS[1]} targets\t{IDS[1]}\t{IDS[0]}"]
    assert members_of(written(tmp_path, "a.gmt", lines)) == {IDS[0]: [IDS[1]], f"{IDS[1]} targets": [IDS[0]]}


def test_one_look_up_serves_every_kind_of_id(table):
    assert {plots.find_gene(table, name) for name in ("ENSG00000096060.14", "FKBP5", "2289")} == {
        "ENSG00000096060"
    }
    assert plots.find_gene(GENES, "AT1G10010.2") == "AT1G10010"
    transcripts = pd.DataFrame(index=["AT1G10010.1", "AT1G10010.2", "Tex19", "g7"])
    assert vk.in_set(transcripts, ["AT1G10010", "g7.t1"]).tolist() == [True, True, False, True]
    assert vk.in_set(transcripts, ["AT1G10010.2", "AT1G10010.3", "Tex19.1"]).tolist() == [
        False,
        True,
        False,
        False,
    ]


def test_a_plant_study_from_files_to_figures(tmp_path):
    rng, hours = np.random.default_rng(0), np.repeat(["0h", "3h", "24h"], 4)
    samples = pd.DataFrame({"time": hours}, [f"plant{k}" for k in range(12)])
    means = np.outer(rng.lognormal(5, 1, len(IDS)), np.ones(12))
    means[:30, hours == "3h"] *= 4
    means[30:50, hours == "24h"] /= 4
    pd.DataFrame(rng.negative_binomial(30, 30 / (30 + means)), IDS, samples.index).to_csv(
        tmp_path / "counts.csv"
    )
    samples.to_csv(tmp_path / "samples.csv", index_label="sample")

    data = vk.read_counts(tmp_path / "counts.csv", samples=tmp_path / "samples.csv")
    contrasts = {"early": "time[3h] - time[0h]", "time": "time"}
    result = vk.analyze(data, "~ time", contrasts, gene_sets=written(tmp_path, "out.emapper.annotations"))
    found = vk.patterns(result, "time")
    assert result.gene_sets["early"].at["response to cold", "answer"] == "enriched, up"
    assert result.gene_sets["early"].at["response to heat", "answer"] == "no clear change"
    assert [found.gene_sets[k].at[f"response to {t}", "n_hits"] for k, t in ((1, "cold"), (2, "heat"))] == [
        30,
        20,
    ]
    assert found.centres.columns.tolist() == ["0h", "3h", "24h"]
    for chart in plots.set_dots(result.gene_sets), plots.running_sum(result, "response to cold"):
        plots.save(chart, tmp_path / "figure.svg")
        assert "response to cold" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_trinitys_isoforms_and_their_proteins_find_their_genes():
    genes = pd.DataFrame(index=["TRINITY_DN10_c0_g1", "TRINITY_DN10_c0_g2", "TRINITY_DN11_c0_g1"])
    members = ["TRINITY_DN10_c0_g1_i2.p1", "TRINITY_DN11_c0_g1_i1"]
    assert vk.in_set(genes, members).tolist() == [True, False, True]
