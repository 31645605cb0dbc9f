import numpy as np
import pandas as pd
import pytest

import voomkit as vk

A = pd.DataFrame(
    {"log_fc": [2, -1, 1, 0.5, 0.1, 3], "adj_p_value": [0.01, 0.01, 0.01, 0.5, 0.5, 0.01]}, list("abcdef")
)
B = pd.DataFrame({"logFC": [4, 2, 2, 1, 0, 1], "FDR": [0.01, 0.01, np.nan, 0.01, 0.9, 0.2]}, list("abcdeg"))


def test_a_small_case_by_hand():
    both = vk.compare(A, B, names=("old", "new"))
    statuses = ["both", "opposite", "lost", "gained", "neither", "lost", "neither"]
    assert both.table["status"].sort_index().tolist() == statuses
    assert both.correlation == pytest.approx(np.corrcoef([2, -1, 1, 0.5], [4, 2, 2, 1])[0, 1])
    assert both.slope == pytest.approx(2)
    assert "2 in both, 1 of them in opposite directions; 2 only in old; 1 only in new" in both.sentences[0]
    assert "no test for 2" in both.sentences[1] and "test of the difference" in both.sentences[-1]


@pytest.mark.parametrize(
    ("columns", "ids", "options"),
    [
        (["log2FoldChange", "pvalue", "padj"], "versioned", {}),  # DESeq2, by write.csv
        (
            ["logFC", "P.Value", "adj.P.Val"],
            "plain",
            {"sep": "\t", "index_label": False},
        ),  # limma, by write.table
        (["logFC", "PValue", "FDR"], "symbols", {"sep": ";", "decimal": ","}),  # edgeR, by write.csv2
        (["log2FoldChange", "pvalue", "padj"], "numbered", {}),  # a tibble, by write.csv
        (["avg_log2FC", "p_val", "p_val_adj"], "plain", {}),
    ],
)
def test_other_programs_files(table, tmp_path, columns, ids, options):
    theirs = table[["log_fc", "p_value", "adj_p_value"]].set_axis(columns, axis=1).rename_axis(None)
    if ids == "symbols":
        theirs = theirs.set_axis(table["symbol"].fillna(table.index.to_series()))
    elif ids == "numbered":
        theirs = theirs.reset_index(names="gene").set_axis(range(1, len(table) + 1))
    elif ids == "versioned":
        theirs = theirs.add_suffix(".12", axis=0)
    theirs.to_csv(tmp_path / "theirs.csv", na_rep="NA", **options)
    both = vk.compare(table, tmp_path / "theirs.csv")
    repeated = table["symbol"].duplicated(keep=False) & table["symbol"].notna() & (ids == "symbols")
    assert (
        both.counts["both"] == (table["adj_p_value"][~repeated] < 0.05).sum() and both.counts["gained"] == 0
    )
    assert (both.correlation, both.slope) == pytest.approx((1, 1))


def test_numbers_as_typed_and_ids_in_any_column(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "logFC,FDR,gene\n\N{MINUS SIGN}2 ,0.01,a\nNA,NA,b\n", encoding="utf-8"
    )
    assert vk.compare(A, file).table.loc["a", ["log_fc_b", "status"]].tolist() == [-2, "opposite"]
    file.write_text("gene,logFC,FDR\na,2,<0.001\nb,1,0.5\n", encoding="utf-8")
    with pytest.raises(vk.InputError, match="'FDR' holds '<0.001'"):
        vk.compare(A, file)


@pytest.mark.parametrize("heading", ["gene", "locus"])
@pytest.mark.parametrize(
    "numbers", [range(6), range(1, 7), [3, 1, 2, 6, 5, 4], [907, 12, 15_000, 3, 77, 410]]
)
def test_genes_are_never_paired_by_row_number(numbers, heading, tmp_path):
    for name, table in [("a.csv", A), ("b.csv", A[::-1])]:
        table.reset_index(names=heading).set_axis(numbers).to_csv(tmp_path / name)
    both = vk.compare(tmp_path / "a.csv", tmp_path / "b.csv")
    assert both.table["log_fc_b"].to_dict() == A["log_fc"].to_dict()


@pytest.mark.parametrize("ids", [["7157", "672", "1", "100287102", "2", "9"], list("uvwxyz")])
def test_row_names_are_preferred_to_symbols(ids, tmp_path):
    A.reset_index(names="symbol").set_axis(ids).to_csv(tmp_path / "a.csv")
    assert set(vk.compare(tmp_path / "a.csv", tmp_path / "a.csv").table.index) == set(ids)


def test_analyses_and_f_tests(airway):
    result = vk.analyze(airway, "~ cell + dex", {"dex": "dex[trt] - dex[untrt]", "cell": "cell"})
    both = vk.compare(result, result, "cell")
    assert both.counts["both"] == (result.tables["cell"]["adj_p_value"] < 0.05).sum() and np.isnan(both.slope)
    with pytest.raises(vk.InputError, match='contrast="dex"'):
        vk.compare(result, result)


@pytest.mark.parametrize(
    ("other", "message"),
    [(B.add_prefix("x", axis=0), "in common"), (B[["logFC"]], "needs p-values"), ("nothing.csv", "no file")],
)
def test_mistakes_are_named(other, message):
    with pytest.raises(vk.InputError, match=message):
        vk.compare(A, other)


def test_entrez_ids_are_told_from_row_numbers(tmp_path):
    ids = pd.Index([*range(40, 0, -1), 100_039_953]).astype(str)
    ours = pd.DataFrame({"log_fc": np.arange(41.0), "adj_p_value": 0.01}, ids)
    theirs = ours.reset_index(names="row").set_axis(range(1, 42))
    theirs.to_csv(tmp_path / "tidy.csv")
    assert vk.compare(ours, tmp_path / "tidy.csv").correlation == pytest.approx(1)
    theirs.drop(columns="row").to_csv(tmp_path / "no_ids.csv")
    with pytest.raises(vk.InputError, match="call the right one 'gene_id'"):
        vk.compare(ours, tmp_path / "no_ids.csv")


@pytest.mark.parametrize("largest", [0.05, 0.99])
@pytest.mark.parametrize("name", ["FDR p-value", "p_val_adj", "p.adjust", "qval", "adj.p", "pvals_adj", "BH"])
def test_the_fdr_is_not_worked_out_from_a_filtered_table(name, largest):
    table = pd.DataFrame({"logFC": 1.0, "PValue": np.linspace(0.001, largest, 9)}, list("abcdefghi"))
    table["adjusted mean"] = table["-log10 FDR"] = 0.0
    with pytest.raises(vk.InputError, match="adjusted for multiple testing"):
        vk.compare(table, table)
    table[name] = 0.9
    assert vk.compare(table, table).counts["neither"] == 9
