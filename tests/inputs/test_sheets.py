"""Sample sheets, and the pairing of their names with the table's."""

import numpy as np
import pandas as pd
import pytest

import voomkit as vk


def test_the_order_of_the_sheet_does_not_matter(counts, sheet, load, same):
    data = load(counts, sheet.iloc[[4, 0, 5, 2, 1, 3], ::-1])
    same(data, counts)
    assert data.samples["group"].to_dict() == dict(sheet.to_numpy())


SPELLINGS = {
    "case": ("Wt{}", "WT{}"),
    "spaces": ("wt {}", " wt{} "),
    "path": ("wt{}", "/data/run/wt{}.sorted.bam"),
    "Windows path": ("wt{}", r"C:\data\wt{}.bam"),
    "folder": ("wt{}", "star/wt{}/Aligned.sortedByCoord.out.bam"),
    "STAR prefix": ("wt{}", "wt{}Aligned.out.bam"),
    "shared suffix": ("wt{}", "wt{}_hg38.q30.bam"),
    "shared prefix": ("wt{}", "read_count_wt{}"),
    "both ends": ("wt{}", "liver.wt{}.hg38"),
    "no separator": ("{}", "Sample{}"),
    "Illumina": ("wt{}", "wt{0}_S1{0}_R1_001"),
    "accession first": ("GSM10000{}", "GSM10000{0}_mouse{0}.txt.gz"),
    "accession before the name": ("wt{}", "GSM10000{0}_wt{0}.txt.gz"),
    "prefix in the sheet": ("Sample_wt{}", "wt{}"),
    "R": ("{}-a", "X{}.a"),
    "R, in the sheet": ("X{}.a", "{}-a"),
    "R and a path": ("wt-{}", "X.data.run.wt.{}.bam"),
    "R, a path and a digit": ("{}-a", "X.data.run.{}.a.bam"),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_names_are_paired_despite_their_spelling(kind, counts, sheet, load, same):
    listed, counted = ([form.format(i) for i in (1, 2, 3, 10, 11, 12)] for form in SPELLINGS[kind])
    data = load(counts.set_axis(counted, axis=1), sheet.assign(sample=listed).iloc[::-1])
    same(data, counts.set_axis(listed, axis=1))
    assert list(data.samples["group"]) == list(sheet["group"])
    assert "despite their spelling" in data.notes[0]


@pytest.mark.parametrize(
    ("listed", "counted", "message"),
    [
        (["b", "Aa"], ["b", "aa", "AA"], "cannot be paired for certain"),
        (["b", "s1"], ["b", "x/s1.bam", "y/s1.bam"], "cannot be paired for certain"),
        (["b", "CD4+", "CD4-"], ["b", "CD4.", "CD4..1"], "cannot be paired for certain"),
        (["b", "CD4-"], ["b", "CD4.", "CD4..1"], "cannot be paired for certain"),
        (["b", "CD4+"], ["b", "CD4-", "c"], "'CD4\\+', which is not in the counts"),
        (["b", "s1"], ["b", "s10", "s1_2"], "'s1', which is not in the counts"),
        (["a", "b"], ["a_pre", "b_pre", "a_post"], "cannot be paired for certain"),
        (["1", "2"], ["s1_2", "s2_1", "c"], "No column of the sample sheet names"),
        (["treated1", "treated2"], ["untreated1", "untreated2", "untreated3"], "No column of the sample"),
        (["WT_1", "WT_2"], ["KO_1", "KO_2", "KO_3"], "No column of the sample sheet names"),
        (["wt1", "wt2", "ko1"], ["x_wt1", "x_wt2", "x_double_ko1"], "'ko1', which is not in the counts"),
        (["b", "treatd"], ["b", "treated", "c"], "did you mean 'treated'"),
        (["b", "b"], ["a", "b", "c"], "lists 'b' more than once"),
        (["x", "y"], ["a", "b", "c"], "No column of the sample sheet names"),
    ],
)
def test_doubtful_names_are_refused(listed, counted, message, counts, load):
    with pytest.raises(vk.InputError, match=message):
        load(counts.iloc[:, :3].set_axis(counted, axis=1), pd.DataFrame({"sample": listed, "group": "g"}))


def test_omitted_samples_are_listed_and_not_checked(counts, sheet, load, same):
    data = load(counts.assign(b=0, c=np.nan), sheet.drop([1, 2]))
    same(data, counts[list("adef")])
    assert data.notes == ("Left out 2 column(s) not in the sample sheet: 'b', 'c'.",)


def test_a_row_is_commented_out_whichever_column_comes_first(counts, sheet, load, same):
    sheet = sheet[["group", "sample"]].copy()
    sheet.loc[1, "group"] = "#ctrl"
    same(load(counts, sheet), counts.drop(columns="b"))


def test_row_numbers_are_not_taken_for_sample_names(counts, load):
    counts = counts.set_axis(list("123456"), axis=1)
    sheet = pd.DataFrame({"no": list("123456"), "sample": list("654321"), "group": list("xxxyyy")})
    assert load(counts, sheet).samples.loc["1", "group"] == "y"
    with pytest.raises(vk.InputError, match="'no', 'mouse' could each name the samples, but they disagree"):
        load(counts, sheet.rename(columns={"sample": "mouse"}))


@pytest.mark.parametrize("title", ["SampleID", "sample", "mouse"])
def test_numbers_that_match_by_accident_never_pair_samples(title, counts, load):
    counts = counts.set_axis(list("123456"), axis=1)
    sheet = pd.DataFrame({title: [f"Sample{i}" for i in range(1, 7)], "group": list("xxxyyy")})
    assert list(load(counts, sheet.assign(day=[0, 1] * 3)[::-1]).samples["group"]) == list("xxxyyy")
    for names in (sheet[title], list("uvwxyz")):
        with pytest.raises(vk.InputError, match=f"'{title}', 'prep_order' could each name the samples"):
            load(counts, sheet.assign(**{title: names}, prep_order=[4, 6, 5, 2, 1, 3]))


def test_a_group_is_not_taken_for_the_names(counts, sheet, load):
    names = [f"10{i}_{group}" for i, group in enumerate(sheet["group"])]
    counts.columns = [f"g{name.replace('_', '-')}" for name in names]  # as Seurat writes them
    assert list(load(counts, sheet.assign(sample=names)[::-1]).samples.index) == names
    with pytest.raises(vk.InputError, match="No column of the sample sheet names.*'a'.*'g100-ctrl'"):
        load(counts, sheet)


@pytest.mark.parametrize("word", ["NA", "N/A", "#N/A", "nan"])
def test_a_missing_word_is_no_level(word, counts, sheet, load):
    data = load(counts, sheet.assign(group=["x", "x", "y", "y", word, word]))
    with pytest.raises(vk.InputError, match="no value for sample 'e', 'f'"):
        vk.analyze(data, "~ group", "group")


def test_notes_quote_nothing_of_the_sheet_but_sample_names(counts, write):
    rows = ["Patients of Dr Secret", "", "patient,sample,group", "Secret1,a,x", "Secret2,b,y", "#Secret3,c,y"]
    data = vk.read_counts(
        counts, write("\n".join([*rows, "Secret4,,x", "Ask Ann Secret first"]), "samples.csv")
    )
    assert list(data.samples.index) == ["a", "b"] and len(data.notes) >= 4
    assert "Secret" not in " ".join(data.notes)


def test_a_sheet_is_never_matched_by_position(counts, sheet, load):
    with pytest.raises(vk.InputError, match="No column of the sample sheet names"):
        load(counts, sheet[["group", "group"]])


def test_transposed_sheet(counts, sheet, load):
    with pytest.raises(vk.InputError, match="sample sheet is transposed"):
        load(counts, sheet.set_index("sample").T.reset_index())


def test_text_survives_and_numbers_are_numbers(counts, sheet, load):
    columns = {
        "level": ["NA", "None", " CD4+ T/B ", "a-b", "null", ""],
        "code": ["007", "7", "1", "2", "3", "4"],
        "drug": ["None", "10", "20"] * 2,
        "age": ["31", "NA", "2,5", "", "4", "5"],
        "cells": ["1,200", "800", "12,000", "5", "6", "7,000,000"],
        "batch": list("112233"),
    }
    data = load(counts, sheet.assign(**columns))
    assert list(data.samples["level"].fillna("?")) == ["?", "None", "CD4+ T/B", "a-b", "null", "?"]
    assert list(data.samples["code"]) == columns["code"]
    assert list(data.samples["drug"]) == columns["drug"]
    np.testing.assert_array_equal(data.samples["age"], [31, np.nan, 2.5, np.nan, 4, 5])
    assert list(data.samples["cells"]) == [1200, 800, 12000, 5, 6, 7_000_000]
    assert data.samples["batch"].dtype == np.int64


def test_labels_that_are_equal_as_numbers_stay_apart(counts, sheet, load):
    data = load(counts, sheet.assign(clone=["1.1", "1.10", "1.2"] * 2))
    assert data.samples["clone"].nunique() == 3


def test_the_inputs_are_left_alone(counts, sheet):
    counts = counts.astype(float)
    before = counts.copy()
    data = vk.Counts(counts, sheet.astype({"group": "category"}))
    counts.iloc[0, 0] = -1
    assert data.counts.equals(before)
    assert data.samples["group"].dtype == "category"


CLEAN = "sample,group,age\na,contrôle,1.5\nb,contrôle,2\nc,B cell,3\nd,B cell,4\n"
SAVED = {
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "continental": CLEAN.replace(",", ";").replace(".", ","),
    "decomposed accent": CLEAN.replace("ô", "o\u0302", 1),
    "title and footer": "Liver study\n\n" + CLEAN + "\nChecked on 1 May\n",
    "details above": "Project,liver\nDate,1 May\n\n" + CLEAN,
    "details right above": "Project,liver,2024\n" + CLEAN,
    "padded": CLEAN.replace(",", " , ").replace("\n", ",,\n") + ",,,,\n",
    "R": '"group" "age"\n"a" "contrôle" 1.5\n"b" "contrôle" 2\n"c" "B cell" 3\n"d" "B cell" 4\n',
    "each line in quotes": "".join(
        f'"{line}"\n' for line in CLEAN.replace("B cell", '""B cell""').splitlines()
    ),
    "units": CLEAN.replace("age\n", "age\n,,years\n"),
    "total": CLEAN + "Total,,10.5\n",
    "commented out": CLEAN + "# e,B cell,5\n",
    "short rows": CLEAN.replace("age\n", "age,notes\n"),
    "notes on most rows": CLEAN.replace("\n", ",,x\n").replace("age,,x", "age,,").replace("4,,x", "4,,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_result(way, counts, write):
    samples = vk.read_counts(counts, write(SAVED[way], "samples.csv")).samples
    assert list(samples.index) == list("abcd")
    assert list(samples["group"]) == ["contrôle", "contrôle", "B cell", "B cell"]
    assert list(samples["age"]) == [1.5, 2, 3, 4]


def test_faults_name_the_sheet(counts, write):
    with pytest.raises(vk.InputError, match="samples.csv: The row of 'a' has more cells"):
        vk.read_counts(counts, write(CLEAN.replace("1.5", "1,5"), "samples.csv"))
    with pytest.raises(vk.InputError, match="samples.csv: The sample sheet has 'z'"):
        vk.read_counts(write(counts.to_csv()), write(CLEAN + "z,x,1\n", "samples.csv"))
    for table in (counts, counts.add_prefix("reads_")):
        with pytest.raises(vk.InputError, match="samples.csv: .*no header"):
            vk.read_counts(table, write(CLEAN.split("\n", 1)[1], "samples.csv"))


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_rows_may_omit_their_empty_last_cells(delimiter, counts, write):
    text = "sample,group,notes\na,x\nb,x,low\nc,y\nd,y\n".replace(",", delimiter)
    sheet = vk.read_counts(counts, write(text, "samples.csv")).samples
    assert sheet.fillna("").to_dict("list") == {"group": list("xxyy"), "notes": ["", "low", "", ""]}


def test_semicolons_in_every_row_of_a_comma_sheet(counts, write):
    text = "sample,group,lanes\n" + "".join(f"{name},x,L1;L2\n" for name in "abcdef")
    assert list(vk.read_counts(counts, write(text, "samples.csv")).samples["lanes"]) == ["L1;L2"] * 6


def test_a_title_with_a_comma_above_decimal_commas(counts, write):
    text = "Liver, run 5\nsample;dose\n" + "".join(f"{name};1,5\n" for name in "abcdef")
    assert list(vk.read_counts(counts, write(text, "samples.csv")).samples["dose"]) == [1.5] * 6


@pytest.mark.parametrize(
    ("counted", "scaled"), [("count.{}", "FPKM.{}"), ("{}_Read_Count", "{}_TPM"), ("raw {}", "DESeq {}")]
)
def test_counts_are_told_from_the_columns_beside_them(counted, scaled, counts, sheet, load, same):
    mixed = pd.concat(
        [(counts / 7).rename(columns=scaled.format), counts.rename(columns=counted.format)], axis=1
    )
    same(load(mixed, sheet), counts)


def test_numbers_in_a_sheet_do_not_pair_by_position(counts, sheet, load):
    with pytest.raises(vk.InputError, match="No column of the sample sheet names"):
        load(counts.set_axis([f"lib_{i}" for i in range(1, 7)], axis=1), sheet.assign(no=range(1, 7)))


def test_a_hint_offers_only_free_columns_of_counts(counts, sheet, load):
    counts = counts.add_prefix("run").assign(runz_fpkm=1.5, runs="text", GeneLength=900)
    sheet = pd.DataFrame({"sample": [*counts.columns[:6], "runz"], "group": "g"})
    with pytest.raises(vk.InputError, match="'runz', which is not in the counts; remove its row.$"):
        load(counts, sheet)
    with pytest.raises(vk.InputError, match="the counts have 'runa', .*'runf'\\. Give"):
        load(counts, sheet.assign(sample=list("1234567")))


def test_row_numbers_are_not_a_column(counts, sheet, write):
    path = write(sheet.set_axis([1, 2, 4, 5, 8, 9]).to_csv(), "samples.csv")
    for samples in (path, pd.read_csv(path)):
        assert list(vk.read_counts(counts, samples).samples) == ["group"]


def test_a_list_of_names_chooses_samples(counts, write, same):
    counts = counts.add_prefix("mouse ")
    same(vk.read_counts(counts, write("sample\nmouse b\nmouse d\n", "samples.csv")), counts.iloc[:, [1, 3]])
    with pytest.raises(vk.InputError, match="No column of the sample sheet names"):
        vk.read_counts(counts, write("group\n" + "ctrl\ntrt\n" * 3, "samples.csv"))


def test_a_cls_file_is_explained(counts, write):
    with pytest.raises(vk.InputError, match="names no samples"):
        vk.read_counts(counts, write("6 2 1\n# ctrl trt\n0 0 0 1 1 1\n", "groups.cls"))


SERIES = """!Series_title\t"A study"

!Sample_title\t"liver, rep 1"\t"liver, rep 2"\t"heart, rep 1"
!Sample_geo_accession\t"GSM1001"\t"GSM1002"\t"GSM1003"
!Sample_organism_ch1\t"Mus musculus"\t"Mus musculus"\t"Mus musculus"
!Sample_characteristics_ch1\t"tissue: liver"\t"age: 12"\t"tissue: heart"
!Sample_characteristics_ch1\t"age: 8"\t"tissue: liver"\t""
!Sample_description\t"polyA"\t"polyA"\t"polyA"
!Sample_description\t"Library name: a"\t"Library name: b"\t"Library name: c"
!series_matrix_table_begin
"""


@pytest.mark.parametrize(
    "names", [["GSM1002", "GSM1001", "GSM1003"], ["b", "a", "c"], ["GSM1002", "GSM1001"]]
)
def test_a_geo_series_matrix(names, counts, write):
    samples = vk.read_counts(
        counts.iloc[:, : len(names)].set_axis(names, axis=1), write(SERIES, "GSE1.txt")
    ).samples
    assert list(samples.index) == names
    assert list(samples["tissue"]) == ["liver", "liver", "heart"][: len(names)]
    assert list(samples["age"][:2]) == [12, 8]


def test_a_workbook_of_names_alone_chooses_samples(counts, sheet, same, tmp_path):
    sheet[["sample"]].head(4).to_excel(tmp_path / "names.xlsx", index=False)
    same(vk.read_counts(counts, tmp_path / "names.xlsx"), counts[list("abcd")])


@pytest.mark.parametrize(
    ("typed", "decimal", "expected"),
    [
        ("1.250 2.500 10", None, [1.25, 2.5, 10]),
        ("1.250 2.500 10", ".", [1.25, 2.5, 10]),
        ("1,250 2,500 10", ",", [1.25, 2.5, 10]),
        ("1,250 2,500 10", ".", [1250, 2500, 10]),
        ("1,250 2,500 10", None, ["1,250", "2,500", "10"]),
    ],
)
def test_typed_doses_are_not_taken_for_thousands(counts, sheet, typed, decimal, expected):
    data = vk.read_counts(counts, sheet.assign(dose=typed.split() * 2), decimal=decimal)
    assert data.samples["dose"].tolist() == expected * 2


@pytest.mark.parametrize(
    ("typed", "rin", "expected", "other"),
    [
        ("1.250 12.500 125", "8", [1.25, 12.5, 125], ","),
        ("1.000 10.000 100", "8", [1, 10, 100], ","),
        ("1.000 10.000 100", "8,5", [1000, 10000, 100], "."),
        ("1.000 2.000 3.000", "8,5", [1000, 2000, 3000], "."),
        ("1,250 12,500 125", "8,5", [1.25, 12.5, 125], "."),
        ("1,250 12,500 125", "8.5", [1250, 12500, 125], ","),
        ("1.250 2.500 5.000", "8", [1.25, 2.5, 5], None),
        ("0.625 1.250 125", "8,5", [0.625, 1.25, 125], None),
    ],
)
def test_a_doubtful_column_follows_the_rest_of_the_sheet_and_says_so(
    counts, sheet, typed, rin, expected, other
):
    sheet = sheet.assign(dose=typed.split() * 2, rin=rin)
    data = vk.read_counts(counts, sheet)
    assert data.samples["dose"].tolist() == expected * 2
    notes = [note for note in data.notes if "'dose'" in note]
    assert [f'decimal="{other}"' in note for note in notes] == ([True] if other else [])
    if other:
        changed = vk.read_counts(counts, sheet, decimal=other)
        assert changed.samples["dose"].tolist() != expected * 2 and "'dose'" not in str(changed.notes)


@pytest.mark.parametrize("separator", ",.")
def test_gene_lengths_may_have_thousands_separators(counts, sheet, separator):
    lengths = [900 + 50 * i for i in range(len(counts))]
    table = counts.assign(length=[f"{n:,}".replace(",", separator) for n in lengths])
    assert vk.read_counts(table, sheet).genes["length"].tolist() == lengths
