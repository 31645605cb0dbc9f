import subprocess
import sys

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from report_helpers import read_table, require_edger, run_of, write_experiment

import voomkit as vk
from voomkit.plots.theme import views
from voomkit.report.files import workbook, write_files
from voomkit.report.files.tsv import write_matrix, write_tsv

TEXTS = ["=1+1", "+cmd|x!A0", "@SUM(A1)", "-2+3", " =1", 'a"b', "a\tb", "<&>", "+", "-;-", "-1.5", "é", "007"]
TEXTS += ["'=1", "{=1}"]
STORED = [f"'{text}" if place in (0, 1, 2, 3, 4, 13) else text for place, text in enumerate(TEXTS)]
NUMBERS = [0.1 + 0.2, 5e-324, 1e300, -0.0, np.nan, np.inf, -np.inf, 1e-7, 1, 2, 3, 4, 5, 6, 7]
TABLE = pd.DataFrame({"note": TEXTS, "=x": NUMBERS, "n": range(15)}, pd.Index(TEXTS, name="gene_id"))


def test_no_text_in_a_tsv_can_run_and_a_script_gets_it_back(tmp_path):
    write_tsv(TABLE, tmp_path / "a.tsv")
    read = pd.read_csv(tmp_path / "a.tsv", sep="\t", index_col=0, float_precision="round_trip")
    assert list(read.index) == list(read["note"]) == STORED
    assert list(read.index.str.removeprefix("'")) == TEXTS
    np.testing.assert_array_equal(read["'=x"], NUMBERS)


def test_r_reads_the_same_ids(tmp_path):
    require_edger()
    write_tsv(TABLE, tmp_path / "a.tsv")
    code = """writeLines(sub("^'", "", read.delim("a.tsv")[[1]]), useBytes = TRUE)"""
    assert subprocess.check_output(["Rscript", "-e", code], cwd=tmp_path).decode().splitlines() == TEXTS


def test_a_matrix_is_whole_across_its_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("voomkit.report.files.tsv._CELLS_AT_ONCE", 10)
    matrix = pd.DataFrame({"a": np.arange(15.0), "b": [*range(12), 0.1234567, np.nan, 2]}, TABLE.index)
    write_matrix(matrix, tmp_path / "a.tsv.gz", TABLE[["n"]], decimals=6)
    read = pd.read_csv(tmp_path / "a.tsv.gz", sep="\t", index_col=0)
    assert list(read.index) == STORED
    np.testing.assert_array_equal(read, TABLE[["n"]].join(matrix.round(6)))


def test_the_workbook_holds_text_as_text_and_numbers_exactly(tmp_path):
    workbook.write_workbook(tmp_path / "a.xlsx", {"one": ("A table.", TABLE)}, [("Title", "=a\x01_x0041_")])
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx")["one"].rows
    assert [cell.value for cell in header] == ["gene_id", *TABLE]
    assert [(row[0].value, row[1].value, row[1].data_type) for row in rows] == [(t, t, "s") for t in TEXTS]
    cells = [float(row[2].value) if type(row[2].value) is int else row[2].value for row in rows]
    assert cells == [*NUMBERS[:4], None, "inf", "-inf", *NUMBERS[7:]]
    assert rows[0][2].number_format == "0.000"
    assert pd.read_excel(tmp_path / "a.xlsx", engine="calamine")["About"][0] == "=a\x01_x0041_"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of a file")
def test_a_workbook_with_no_room_gives_a_message(tmp_path):
    code = f"""import resource, pathlib, pandas, {workbook.__name__} as workbook
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
workbook.write_workbook(pathlib.Path("a.xlsx"), dict(a=("", pandas.DataFrame(range(9000)))), [("", "")])"""
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "InputError: Cannot write a.xlsx" in done.stderr and "make room" in done.stderr


def test_what_is_too_large_for_excel_goes_on_or_says_that_it_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 10)
    monkeypatch.setattr(workbook, "MOST_COLUMNS", 2)
    table = TABLE.assign(note=["&" * 40_000, *TEXTS[1:]])
    workbook.write_workbook(tmp_path / "a.xlsx", {"one": ("A table.", table)}, [("Title", "t")])
    sheets = pd.read_excel(tmp_path / "a.xlsx", None)
    assert list(sheets) == ["About", "one", "one (2)", "one (3)", "one (4)"]
    assert [*sheets["one (2)"]["n"], *sheets["one (4)"]["n"]] == list(range(15))
    cell = sheets["one"]["note"][0]
    assert len(cell) == 32_767 and cell.endswith("too long for Excel]")


def test_the_files_that_hand_results_on(tmp_path):
    contrasts = {"b": "group[b] - group[a]", "any": "group"}
    given = write_experiment(tmp_path) | {"contrasts": contrasts, "fdr": 0.01}
    write_files(run := run_of(given | {"lfc": 0.5, "anndata": True}), tmp_path)
    table, logs = run.result.tables["b"], read_table(tmp_path / "log_cpm.tsv")
    assert list(logs["symbol"]) == list(logs.index.str.upper() + "X")

    ranks = pd.read_csv(tmp_path / "ranks/b.rnk", sep="\t", header=None, index_col=0)[1]
    plain = run_of(given).result.tables["b"].sort_values("t", ascending=False)  # not TREAT's t
    assert list(ranks.index) == list(plain["symbol"])
    np.testing.assert_allclose(ranks, plain["t"])

    decisions = read_table(tmp_path / "decisions.tsv")["b"][table.index]
    assert list(decisions) == list(np.sign(table["log_fc"]) * (table["adj_p_value"] < 0.01))
    wide = read_table(tmp_path / "all_contrasts.tsv")
    np.testing.assert_allclose(wide["mean_b"], logs[["s2", "s5", "s8", "s11"]].mean(axis=1), atol=1e-6)
    np.testing.assert_allclose(wide["log_fc (b)"][table.index], table["log_fc"])
    stored = anndata.read_h5ad(tmp_path / "results.h5ad")
    np.testing.assert_allclose(stored.layers["log_cpm"].T, logs.drop(columns="symbol"), atol=1e-6)


def test_figures_for_a_paper_name_the_chosen_genes(tmp_path):
    write_files(run_of(write_experiment(tmp_path) | {"figures": "svg", "genes": "G3X, g250"}), tmp_path)
    figures = {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "figures").iterdir()}
    assert figures.pop("samples")
    assert set(figures) == {"genes", "genes.heatmap", "group_b_vs_group_a.volcano", "group_b_vs_group_a.md"}
    assert all(">G3X<" in svg and ">G250X<" in svg for svg in figures.values())


@pytest.mark.parametrize("contrast", ["b - a", {"Drug": {"b": "1", "a": "-1"}}, {"b": 1, "a": -1}])
def test_a_design_matrix_and_weights_equal_the_formula(tmp_path, contrast):
    given = write_experiment(tmp_path) | {"exclude": "s12"}
    pd.get_dummies(vk.read_counts(given["counts"], given["samples"]).samples["group"], dtype=int).to_csv(
        tmp_path / "x.csv"
    )
    run = run_of(given | {"design": None, "design_matrix": str(tmp_path / "x.csv"), "contrasts": contrast})
    write_files(run, tmp_path)
    (written,) = (tmp_path / "tables").iterdir()
    np.testing.assert_allclose(read_table(written)["t"], run_of(given).comparisons[0].table["t"], rtol=1e-9)
    assert (run.comparisons[0].words.title, run.groups.name) == ("b vs a", "group")


def test_more_chosen_genes_than_labels_still_give_every_figure(tmp_path, capsys, monkeypatch):
    saved = {}

    def save(chart, path, **controls):  # all but the drawing, which is slow
        vk.plots.styled(chart, colors=controls["colors"])
        saved[path.stem] = controls

    monkeypatch.setattr(vk.plots, "save", save)
    more = {
        "genes": [f"g{i}" for i in range(101)],
        "colors": "a=grey,z=red",
        "x_limits": "-2,2",
        "width_mm": 89,
    }
    write_files(run_of(write_experiment(tmp_path) | more), tmp_path)
    said = capsys.readouterr().out
    assert "101" in said and "no group 'z'" in said
    assert saved["group_b_vs_group_a.volcano"]["x_limits"] == (-2, 2)
    assert (saved["genes_9"]["width_mm"], saved["genes_9"]["colors"]["a"]) == (89, "grey")


@pytest.mark.parametrize("levels", [("virgin", "pregnant", "lactate"), ("0", "0.5", "10")])
def test_a_group_has_one_colour_of_its_own_in_every_figure(tmp_path, monkeypatch, levels):
    drawn = {}

    def save(chart, path, colors, **_):
        for view in views(vk.plots.styled(chart, colors=colors).to_dict()):
            scale = view.get("encoding", {}).get("color", {}).get("scale", {})
            if set(scale.get("domain", ())) == set(levels):
                drawn[path.stem] = dict(zip(scale["domain"], map(str.lower, scale["range"])))

    monkeypatch.setattr(vk.plots, "save", save)
    given = write_experiment(tmp_path)
    sheet = pd.read_csv(given["samples"], sep=None, engine="python", index_col=0)
    sheet.assign(stage=np.resize(levels, len(sheet))).to_csv(tmp_path / "stages.csv")
    more = {"design": "~ C(stage)", "contrasts": f"stage[{levels[2]}] - stage[{levels[1]}]", "genes": ["g1"]}
    more |= {"samples": str(tmp_path / "stages.csv"), "colors": f"{levels[2]}=#d55e00"}
    write_files(run_of(given | more), tmp_path)
    assert drawn["samples"] == drawn["genes"] == drawn["genes.heatmap"]
    assert len(set(drawn["genes"].values())) == 3 and drawn["genes"][levels[2]] == "#d55e00"


def test_patterns_and_someone_elses_table_become_files_and_figures(tmp_path):
    given = write_experiment(tmp_path) | {"gene_sets": str(tmp_path / "sets.gmt")}
    table = run_of(given).comparisons[0].table
    theirs = table[["log_fc", "adj_p_value"]].set_axis(["log2FoldChange", "padj"], axis=1)
    theirs.iloc[1:].to_csv(tmp_path / "deseq.csv")
    more = {"patterns": "2", "compare_with": str(tmp_path / "deseq.csv"), "figures": "svg"}
    write_files(run_of(given | more), tmp_path)
    assert read_table(tmp_path / "compared.tsv").query("status == 'lost'").index.tolist() == [table.index[0]]
    assert set(read_table(tmp_path / "patterns.tsv").index) == set(table.index[table["adj_p_value"] < 0.05])
    assert set(read_table(tmp_path / "pattern_gene_sets.tsv")["pattern"]) == {1, 2}
    drawn = {path.stem.removeprefix("group_b_vs_group_a.") for path in (tmp_path / "figures").iterdir()}
    assert {"patterns", "compared", "sets", "set_1"} <= drawn
