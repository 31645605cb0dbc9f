"""The form as a biologist meets it: opened by `voomkit start`, in Chromium, with no network."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jupyter_lab as lab
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import voomkit as vk
from voomkit.cli import main

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") or shutil.which("chromium-browser")), reason="no chromium on PATH"
)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """The folder that `voomkit start` serves, and the address that it prints."""
    folder, home = tmp_path_factory.mktemp("my study"), tmp_path_factory.mktemp("jupyter")
    settings = "c.ServerApp.allow_root = True\nc.ServerApp.port = 0\nc.LabApp.expose_app_in_browser = True\n"
    settings += "c.LabApp.news_url = None\nc.LabApp.extension_manager = 'readonly'\n"
    settings += "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
    (home / "jupyter_lab_config.py").write_text(settings, encoding="utf-8")
    kinds = [
        "JUPYTER_CONFIG",
        "JUPYTER_DATA",
        "JUPYTER_RUNTIME",
        "JUPYTERLAB_SETTINGS",
        "JUPYTERLAB_WORKSPACES",
    ]
    environment = os.environ | {f"{kind}_DIR": str(home) for kind in kinds}
    command = [sys.executable, "-m", "voomkit", "start", str(folder), "--no-browser"]
    with (home / "log").open("w") as log, subprocess.Popen(command, env=environment, stderr=log) as server:
        try:
            lab._address(server, home)
            while not (printed := re.search(r"http://127\S+token=\w{32,}", (home / "log").read_text())):
                assert server.poll() is None
            yield folder, printed[0]
        finally:
            server.terminate()


@pytest.fixture
def form(page, started):
    lab.open_notebook(page, started[1] + "&reset")
    lab.command(page, "runmenu:run-all")
    return page.locator(".voomkit-form")


def save(data, folder, name):
    data.counts.astype(int).to_csv(folder / f"{name} counts.csv", index_label="gene")
    data.samples.to_csv(folder / f"{name} sheet.csv", index_label="sample")
    return folder / f"{name} counts.csv", folder / f"{name} sheet.csv"


def upload(form, what, path):
    with form.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name=f"Upload {what}").click()
    chooser.value.set_files(path)
    form.locator("option:checked", has_text=path.name).wait_for(state="attached")


def make_report(form):
    """Press the button. Returns the command that the form showed, and the folder of the report."""
    command = form.locator("pre", has_text="voomkit report").inner_text()
    form.get_by_role("button", name="Make the report").click()
    ready = form.get_by_text("The report is ready")
    ready.or_(form.get_by_role("alert")).wait_for()
    assert form.get_by_role("alert").all_inner_texts() == []
    return command, Path(ready.inner_text().partition(" in ")[2].removesuffix("."))


def assert_same(folder, file, table):
    written = pd.read_csv(folder / "tables" / f"{file}.tsv", sep="\t", index_col=0).loc[table.index]
    assert_allclose(written[["log_fc", "p_value"]], table[["log_fc", "p_value"]], rtol=1e-4)


def test_a_paired_study_from_two_uploads(form, started, airway, tmp_path, monkeypatch):
    data = airway.subset(genes=airway.genes.index[:3000])
    counts, sheet = save(data, tmp_path, "airway")
    upload(form, "counts", counts)
    upload(form, "sample sheet", sheet)
    form.get_by_text("higher in trt than in untrt").wait_for()
    assert form.locator("img").count() == 2
    form.get_by_label("with the reference").select_option(label="trt")
    form.get_by_text("higher in untrt than in trt").wait_for()
    form.get_by_label("with the reference").select_option(label="untrt")
    form.get_by_text("higher in trt than in untrt").wait_for()
    command, folder = make_report(form)
    [table] = vk.analyze(
        vk.read_counts(counts, sheet), "~ cell + dex", "dex[trt] - dex[untrt]"
    ).tables.values()
    assert_same(folder, "trt_vs_untrt", table)
    assert table.index[0] in form.inner_text() and "What the checks found" in form.inner_text()

    with form.page.expect_download() as download:
        form.get_by_role("link", name="Download the report").click()
    assert download.value.path().read_bytes() == (folder / "report.html").read_bytes()
    with form.page.context.expect_page() as tab:
        form.get_by_role("link", name="Open the report").click()
    tab.value.get_by_text(table.index[0]).first.wait_for(state="attached")
    assert form.page.blocked == []

    monkeypatch.chdir(started[0])
    assert main([*shlex.split(command)[1:-1], "again"]) == 0
    assert_same(Path("again"), "trt_vs_untrt", table)


def test_a_factorial_study_with_groups_typed_by_hand(form, airway, tmp_path):
    data = airway.subset(genes=airway.genes.index[:3000])
    counts, _ = save(data, tmp_path, "typed")
    upload(form, "counts", counts)
    form.get_by_role("button", name="Save these groups").click()
    form.get_by_role("alert").filter(has_text="Give a group for 'SRR1039508'").wait_for()
    sheet = pd.DataFrame(
        {"group": ["vehicle", "<b>drug</b>"] * 4, "group2": ["WT"] * 4 + ["KO"] * 4}, data.samples.index
    )
    for (sample, column), value in sheet.stack().items():
        form.get_by_title(f"{column} of {sample}", exact=True).locator("visible=true").last.fill(value)
    form.get_by_role("button", name="Save these groups").click()
    form.get_by_text("<b>drug</b> vs vehicle in KO").wait_for()
    _, folder = make_report(form)
    contrast = "group2[KO]:group[<b>drug</b>] - group2[KO]:group[vehicle]"
    result = vk.analyze(vk.Counts(data.counts, sheet), "~ group2 * group", [contrast])
    assert_same(folder, "b_drug_b_vs_vehicle_in_KO", result.tables[contrast])
    assert len(list((folder / "tables").iterdir())) == 3


def test_a_large_upload_arrives_whole_and_replaces_nothing(form, started, airway, tmp_path):
    (started[0] / "large.csv").write_text("mine", encoding="utf-8")
    large = airway.counts.astype(int).assign(description="a long note on the gene " * 32)
    large.to_csv(tmp_path / "large.csv", index_label="gene")
    assert (tmp_path / "large.csv").stat().st_size > 50e6
    upload(form, "counts", tmp_path / "large.csv")
    form.get_by_text("63,677 genes in 8 samples").wait_for()
    assert (started[0] / "2_large.csv").read_bytes() == (tmp_path / "large.csv").read_bytes()
    assert (started[0] / "large.csv").read_text(encoding="utf-8") == "mine"
