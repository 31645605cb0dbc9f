"""One count table, saved in the ways that people and programs save it."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import voomkit as vk
from voomkit.inputs import table
from voomkit.inputs.reading import text

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def csv(frame, **options):
    return frame.to_csv(lineterminator="\n", **options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets, **options):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, **options)
    return buffer.getvalue()


def grouped(frame, mark):
    return frame.map(lambda count: f"{count:,}".replace(",", mark))


SAVED = {
    "csv": csv,
    "tsv": lambda c: csv(c, sep="\t"),
    "semicolons": lambda c: csv(c, sep=";"),
    "R write.table": lambda c: csv(c, sep=" ", index_label=False, quoting=2),
    "R write.csv": lambda c: csv(c.rename_axis(""), quoting=2),
    "R row numbers": lambda c: csv(c.reset_index().set_axis(range(1, 31)), sep=" ", index_label=False),
    "pandas row numbers with gaps": lambda c: csv(c.reset_index().set_axis(range(5, 65, 2))),
    "ids last": lambda c: csv(c.assign(gene_id=c.index), index=False),
    "aligned with spaces": lambda c: c.reset_index().to_string(index=False),
    "space after comma": lambda c: csv(c).replace(",", ", "),
    "BOM": lambda c: csv(c).encode("utf-8-sig"),
    "UTF-16": lambda c: csv(c, sep="\t").encode("utf-16"),
    "CRLF": lambda c: csv(c).replace("\n", "\r\n"),
    "CR": lambda c: csv(c).replace("\n", "\r"),
    "title": lambda c: "Counts for Zoë, run 5\n\n" + csv(c),
    "padded title": lambda c: "Project:,liver,,,,,\n,,,,,,\n" + csv(c),
    "groups above the header": lambda c: ",x,x,x,y,y,y\n" + csv(c),
    "padded by Excel": lambda c: csv(c).replace("\n", "," * 16_377 + "\n"),
    "a very long cell": lambda c: csv(c.assign(Chr=["chr1;" * 30_000, *"1" * 29]), sep="\t"),
    "sep line": lambda c: "sep=;\n" + csv(c, sep=";"),
    "remarks": lambda c: "# made by a script, v2\n" * 100 + csv(c),
    "hash header": lambda c: "# a remark\n#" + csv(c, sep="\t"),
    "GEO": lambda c: '!Series_title\t"x"\n!begin\n' + csv(c, sep="\t", quoting=2) + "!end\n",
    "blank rows": lambda c: "\n" + csv(c).replace("\ng7,", "\n\n,,,,,,\n  \ng7,") + "\n,,,,,,\n",
    "footer": lambda c: csv(c) + "\nMade by the core facility\n",
    "total row and column": lambda c: csv(pd.concat([c, c.sum().to_frame("Total").T]).eval("Total = a + b")),
    "trailing commas": lambda c: csv(c).replace("\n", ",\n"),
    "trailing commas but for the header": lambda c: csv(c).replace("\n", ",\n").replace(",\n", "\n", 1),
    "margin": lambda c: "".join(f",{line}\n" for line in csv(c).splitlines()),
    "whole numbers with a point": lambda c: csv(c.astype(float)),
    "thousands commas": lambda c: csv(grouped(c, ",")),
    "thousands points": lambda c: csv(grouped(c, "."), sep=";"),
    "thousands spaces": lambda c: csv(grouped(c, "\u00a0"), sep=";"),
    "xlsx": lambda c: workbook({"empty": pd.DataFrame(), "counts": c}, startrow=2, startcol=1),
}


@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_result(way, counts, sheet, write, same):
    path = write(SAVED[way](counts))
    same(vk.read_counts(path), counts)
    same(vk.read_counts(path, sheet), counts)


PACKED = {
    "counts.csv.gz": gzip.compress,
    "COUNTS.CSV.GZ": gzip.compress,
    "counts.csv.bz2": bz2.compress,
    "counts.csv.xz": lzma.compress,
    "counts.zip": lambda content: zipped({"counts.csv": content, "__MACOSX/._counts.csv": "x"}),
    "text.xls": bytes,
}


@pytest.mark.parametrize("name", PACKED)
def test_compressed_files(name, counts, write, same):
    for content in (csv(counts).encode(), workbook({"counts": counts})):
        same(vk.read_counts(write(PACKED[name](content), name)), counts)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.csv.gz", gzip.compress(b"g,1\n" * 500)[:-10], "cannot be read"),
        ("plain.csv.gz", b"g,1\n", "Not a gzipped file"),
        ("packed.csv", gzip.compress(b"g,1\n"), "end its name in .gz"),
        ("two.zip", zipped({"a": "1", "b": "2"}), "archive holds 2 files"),
        ("GSE1_RAW.tar", b"", "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_of_compressed_files(name, content, message, write):
    with pytest.raises(vk.InputError, match=f"{name}: .*{message}"):
        vk.read_counts(write(content, name))


@pytest.mark.parametrize("digits", [1, 2, 3, 6])
def test_decimal_commas(digits, counts, write, same):
    estimates = (counts / 3).round(digits)
    same(vk.read_counts(write(csv(estimates, sep=";", decimal=","))), estimates)


def test_a_mark_that_reads_both_ways_is_asked_about(write):
    path = write("gene;a;b\ng1;1,234;17\ng2;5;2,345\n")
    with pytest.raises(vk.InputError, match="'1,234' could have decimals or a thousands separator"):
        vk.read_counts(path)
    assert vk.read_counts(path, decimal=".").counts.loc["g1", "a"] == 1234
    assert vk.read_counts(path, decimal=",").counts.loc["g1", "a"] == 1.234


def test_the_stated_decimal_mark_also_decides_points(write):
    path = write("gene;a;b\ng1;1.234;17\ng2;5;2.345\n")
    assert vk.read_counts(path, decimal=",").counts.loc["g1", "a"] == 1234


def test_awkward_names_survive(counts, write, same):
    counts = counts.iloc[:5].set_axis(["NA", "None", "007", "nan", "1e5"])
    counts.columns = ["NA", "None", "007", "null", "1.0", "Zoë"]
    same(vk.read_counts(write(csv(counts).encode("cp1252"))), counts)


def test_numbers_as_sample_names(counts, write, same):
    counts.columns = ["1", "2", "3", "4", "5", "6"]
    same(vk.read_counts(write(csv(counts))), counts)
    path = write(csv(counts.rename_axis("x")))
    same(vk.read_counts(path, pd.DataFrame({"sample": range(1, 7)}, dtype=str)), counts)
    with pytest.raises(vk.InputError, match="does not look like a header"):
        vk.read_counts(path)


@given(
    st.lists(st.text("abXY019 ,;'\"-_+é", min_size=1, max_size=6), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_any_text_can_be_annotation(tmp_path_factory, words, delimiter):
    counts = pd.DataFrame({"a": range(1, 13), "b": range(21, 33)}, [f"g{i}" for i in range(12)])
    described = counts.assign(description=(["x", *words] * 12)[:12])
    path = tmp_path_factory.mktemp("table") / "counts.txt"
    described.to_csv(path, sep=delimiter, encoding="utf-8")
    np.testing.assert_array_equal(vk.read_counts(path).counts, counts)


def test_annotation_is_never_a_sample(counts, load, same):
    extra = {"gene_name": "Abc", "Entrez ID": range(30), "GeneLength": 1500, "GC": 0.4, "remark": "fine"}
    data = load(counts.assign(**extra))
    same(data, counts)
    assert list(data.genes) == ["symbol", "Entrez ID", "GeneLength", "GC", "remark"]
    assert data.genes["GeneLength"].sum() == 45_000


def test_a_sample_may_be_called_like_annotation_if_the_sheet_says_so(counts, sheet, load, same):
    counts = counts.rename(columns={"a": "Start", "b": "Total"})
    same(load(counts, sheet.assign(sample=counts.columns)), counts)


def test_a_germinal_centre_is_not_gc_content(counts, load, same):
    same(load(counts.rename(columns={"a": "GC"})), counts.rename(columns={"a": "GC"}))


@pytest.mark.parametrize(
    "form", ["MSTRG.{0}|Abc{0}", "Abc{0}|10{0}", "ENSG0000000{0}.2_Abc{0}", "ENSG0{0}|Abc{0}|protein_coding"]
)
def test_symbols_inside_ids(form, counts, load):
    data = load(counts.set_axis(["MSTRG.99", *map(form.format, range(1, 30))]))
    assert list(data.genes["symbol"].fillna("")[:3]) == ["", "Abc1", "Abc2"]
    assert data.counts.index[1] == form.format(1)


def test_ids_are_preferred_to_symbols_that_come_first(counts, write, same):
    data = vk.read_counts(write(csv(counts.reset_index().set_axis(pd.Index(["Y_RNA"] * 30, name="Symbol")))))
    same(data, counts)
    assert set(data.genes["symbol"]) == {"Y_RNA"}


def test_normalised_columns_beside_counts(counts, sheet, load, same):
    mixed = pd.concat([counts.add_suffix("_count"), (counts / 7).add_suffix("_FPKM")], axis=1)
    same(load(mixed, sheet), counts)
    assert load(mixed).counts.shape == (30, 6)


def test_a_frame_read_without_an_index(counts, sheet, write, same):
    counts.index = pd.Index(range(100, 130))
    same(vk.Counts(pd.read_csv(write(csv(counts))), sheet), counts)


def test_rows_without_an_id_are_listed(counts, load, same):
    data = load(counts.rename(index={"g2": np.nan}))
    same(data, counts.drop("g2"))
    assert data.notes == ("Left out 1 row(s) with no gene id: data row 3.",)


def test_worksheets(counts, sheet, write, same):
    path = write(workbook({"raw": counts, "samples": sheet.set_index("sample")}), "book.xlsx")
    with pytest.raises(vk.InputError, match="worksheets 'raw', 'samples'"):
        vk.read_counts(path)
    with pytest.raises(vk.InputError, match="did you mean 'raw'"):
        vk.read_counts(f"{path}#Raw")
    same(vk.read_counts(f"{path}#raw", f"{path}#samples"), counts)
    assert vk.input_files(f"{path}#raw", f"{path}#samples") == [path]


BROKEN = {
    "file is empty": lambda c: "",
    "no row with a gene id": lambda c: "gene,a,b\n",
    "not a text table": lambda c: b"\x89PNG\r\n\x1a\n\0\0",
    "workbook cannot be read": lambda c: b"\xd0\xcf\x11\xe0" + bytes(600),
    "No columns were found": lambda c: "g1\ng2\ng3\n",
    "does not look like a header": lambda c: csv(c, header=False),
    "6 names for 7 columns": lambda c: csv(c).replace(",c,", ",", 1),
    "Column 4 holds numbers but has no name": lambda c: csv(c).replace(",c,", ",,", 1),
    "more than one column called 'a'": lambda c: csv(c).replace(",c,", ",a,", 1),
    "row of 'g3' has more cells": lambda c: csv(c).replace("g3,", "g3,1,"),
    "Line 63 has more cells": lambda c: csv(c) + csv(c) + "g,1,2,3,4,5,6,7,8\n",
    "'g29' in sample 'f' is blank": lambda c: csv(c).rsplit(",", 1)[0],
    "never closed": lambda c: csv(c).replace("g3,", '"g3,'),
    "not closed on its line": lambda c: csv(c).replace("g3,", '"g3,').replace("g5,", 'g5",'),
}


@pytest.mark.parametrize("message", BROKEN)
def test_names_the_file_and_the_cause(message, counts, write):
    with pytest.raises(vk.InputError, match=f"counts.csv: .*{message}"):
        vk.read_counts(write(BROKEN[message](counts)))


def test_wrong_paths_and_types(counts, write):
    path = write(csv(counts))
    with pytest.raises(vk.InputError, match="did you mean 'counts.csv'"):
        vk.read_counts(path.with_name("count.csv"))
    with pytest.raises(vk.InputError, match="is a folder"):
        vk.read_counts(path, path.parent)
    with pytest.raises(vk.InputError, match="of type ndarray"):
        vk.read_counts(counts.to_numpy())
    with pytest.raises(vk.InputError, match="must be DataFrames"):
        vk.Counts(path)


def test_subset_and_replace_go_by_label(counts, sheet):
    data = vk.Counts(counts, sheet)
    assert data.replace(lib_size=data.lib_size[::-1]).lib_size.equals(data.lib_size)
    assert list(data.subset(samples=(data.samples["group"] == "trt")[::-1]).counts) == list("def")
    for fields in ({"lib_size": [1] * 6}, {"norm_factors": data.norm_factors[:3]}):
        with pytest.raises(vk.InputError, match="must be (a Series|labelled like the old)"):
            data.replace(**fields)
    with pytest.raises(vk.InputError, match="names or a boolean mask"):
        data.subset(genes=slice(5))
    for bad in (-1, 0, np.nan, "x"):
        with pytest.raises(vk.InputError, match="norm_factors of sample 'b' .* positive"):
            data.replace(norm_factors=pd.Series([1, bad, 1, 1, 1, 1], counts.columns))
    entrez = vk.Counts(counts.rename(lambda name: name[1:]))
    assert list(entrez.subset(genes=[7, 3]).counts.index) == ["7", "3"]


def test_limits_are_checked_before_parsing(counts, write, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", lambda *_, **__: pytest.fail("parsed"))
    wide = pd.DataFrame(np.ones((2, table.MAX_SAMPLES + 1), int), ["s1", "s2"]).add_prefix("g")
    with pytest.raises(vk.InputError, match="20,001 columns.*transposed"):
        vk.read_counts(write(csv(wide)))
    with pytest.raises(vk.InputError, match="limits are"):
        vk.Counts(wide)
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    for name in PACKED:
        with pytest.raises(vk.InputError, match="more than the limit"):
            vk.read_counts(write(PACKED[name](b"g,1\n" * 500), name))
    with pytest.raises(vk.InputError, match="more than the limit"):
        vk.read_counts(write(zipped({"sheet.xml": "g,1\n" * 500}), "book.xlsx"))


@pytest.mark.filterwarnings("error")
def test_a_large_table_whose_columns_turn_to_text_far_down(tmp_path):
    counts = (
        pd.DataFrame(np.random.default_rng(0).poisson(40, (3000, 600))).add_prefix("s").rename("g{}".format)
    )
    table = counts.astype(object)
    table.loc["g2999", "s5"] = "1,234,567"
    table.to_csv(tmp_path / "counts.tsv", sep="\t", index_label="gene")
    data = vk.read_counts(tmp_path / "counts.tsv")
    counts.loc["g2999", "s5"] = 1_234_567
    assert (data.counts == counts).all(axis=None)
    table.loc["g2999", "s5"] = "lost"
    table.to_csv(tmp_path / "counts.tsv", sep="\t", index_label="gene")
    with pytest.raises(vk.InputError, match="'g2999' in sample 's5' is 'lost'"):
        vk.read_counts(tmp_path / "counts.tsv")
