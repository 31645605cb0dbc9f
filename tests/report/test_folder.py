"""What the command leaves in its folder: nothing private, nothing lost, and a report for each level."""

import base64
import gzip
import io
import re
import shlex
import zipfile
import zlib
from contextlib import suppress

import anndata
import numpy as np
import pandas as pd
import pytest
from report_helpers import contents, read_table, write_experiment

from voomkit.cli import main

FILES = ["report", "counts.tsv", "--samples", "samples.csv"]


@pytest.fixture
def sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(write_experiment(tmp_path)["samples"])


def readable(data):
    """The bytes, and all that is zipped or encoded inside them."""
    inner = []
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            inner = [archive.read(name) for name in archive.namelist()]
    for unpack in (gzip.decompress, zlib.decompress):
        with suppress(OSError, EOFError, zlib.error):
            inner += filter(None, [unpack(data)])
    for text in re.findall(rb"(?:[A-Za-z0-9+/]{4}){16,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", data):
        inner.append(base64.b64decode(text))
    return b"\n".join([data, *map(readable, inner)])


def test_unused_sample_columns_are_in_no_file(sheet, tmp_path, capsys):
    names = sheet["subject"].map(dict(zip("pqrs", ["Zebedee", "Zenobia", "Zuleika", "Zacchaeus"])))
    born = sheet["subject"].map(dict(zip("pqrs", ["1961-03-14", "1972-11-02", "1958-07-21", "1980-01-30"])))
    private = sheet.assign(patient_name=names, born=born, ward=["Larkspur", "Foxglove"] * 6)
    private.drop(columns="subject").to_csv("samples.csv", index=False)
    more = ["--anndata", "--figures", "svg", "--genes", "g1", "--gene-sets", "sets.gmt", "--patterns"]
    assert main([*FILES, "--compare", "b vs a", "--show-columns", "ward", *more, "--out", "out"]) == 0
    said = capsys.readouterr().err
    assert "leaves out the unused sample columns 'age', 'patient_name', 'born'" in said
    assert re.search("Warning: .*(patient_name|born).*\n +.*--(subject|adjust)", said)  # the checks saw them
    texts = {name: readable(data) for name, data in contents(tmp_path / "out").items()}
    assert {name for name, text in texts.items() if b"Larkspur" in text} == {
        "report.html",
        "results.xlsx",
        "results.h5ad",
    }
    assert not [
        (name, secret) for name in texts for secret in {*names, *born} if secret.encode() in texts[name]
    ]
    assert list(anndata.read_h5ad("out/results.h5ad").obs) == ["group", "ward", "lib_size", "norm_factors"]


def test_the_printed_command_brings_the_replaced_report_back(sheet, tmp_path, capsys):
    out = tmp_path / "my report"
    assert main([*FILES, "--compare", "b vs a", "--exclude", "s3", "--out", str(out)]) == 0
    submitted = contents(out / "tables")
    (out / "limma/results").mkdir()
    capsys.readouterr()

    assert main(["report", "--config", str(out / "analysis.yaml"), "--exclude", "s1"]) == 0
    assert {"s1", "s3"}.isdisjoint(read_table(out / "log_cpm.tsv"))
    assert contents(out / "tables") != submitted
    assert not (out / "limma/results").exists()
    (command,) = re.findall("^  voomkit (report --config .*)", capsys.readouterr().err, re.MULTILINE)
    assert main(shlex.split(command)) == 0
    assert contents(out / "analysis.kept-1-report/tables") == submitted


def test_only_a_change_of_settings_or_inputs_keeps_the_earlier_file(sheet, tmp_path, capsys):
    def rerun():
        assert main(["report", "--config", "out/analysis.yaml"]) == 0
        return sorted(path.name for path in out.glob("analysis.kept*"))

    out = tmp_path / "out"
    assert main([*FILES, "--compare", "b vs a", "--out", "out"]) == 0
    assert rerun() == []
    first = (out / "analysis.yaml").read_text(encoding="utf-8")
    (out / "analysis.yaml").write_text(first.replace("- b vs a", "- c vs a"), encoding="utf-8")
    sheet[:-1].to_csv("samples.csv", index=False)
    assert rerun() == ["analysis.kept-1.yaml"]
    assert (out / "analysis.kept-1.yaml").read_text(encoding="utf-8") == first
    assert "restore the earlier version of 'samples.csv'" in capsys.readouterr().err
    assert [path.name for path in (out / "tables").iterdir()] == ["c_vs_a.tsv"]


def test_each_level_gets_a_report_that_its_own_file_repeats(sheet, tmp_path, capsys):
    sheet["cell type"] = [
        "A alone" if one == "c" else "B/x" if j < 6 else "T" for j, one in enumerate(sheet["group"])
    ]
    sheet.assign(name=np.repeat(["Zebedee", "Zenobia"], 6)).to_csv("samples.csv", index=False)
    assert main([*FILES, "--by", "cell type", "--compare", "b vs a", "--out", "out"]) == 0
    assert "Warning: A alone was not analysed" in capsys.readouterr().err
    out = tmp_path / "out"
    assert read_table(out / "hits.tsv")["samples"].to_dict() == {"B/x": 4, "T": 4}
    table = read_table(out / "T/tables/b_vs_a.tsv")
    across = pd.read_csv(out / "b_vs_a.log_fc.tsv", sep="\t", index_col=0)
    assert (across["T"][table.index] - table["log_fc"]).abs().max() < 1e-6
    assert "A alone" in (out / "report.html").read_text(encoding="utf-8")
    assert not [name for name, data in contents(out).items() if b"Zebedee" in readable(data)]
    assert main(["report", "--config", "out/T/analysis.yaml", "--out", "again"]) == 0
    assert contents(tmp_path / "again/tables") == contents(out / "T/tables")


def test_with_no_comparison_or_no_sheet_it_says_what_to_type(sheet, tmp_path, capsys):
    assert main(FILES) == 0
    assert "--compare" in capsys.readouterr().out.splitlines()[-1]
    assert main(["report", "counts.tsv", "--compare", "b vs a"]) == 2
    assert "--samples" in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "voomkit-report").exists()
