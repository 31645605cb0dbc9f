import json
import os
import shutil
import signal
import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from textwrap import dedent

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from report_helpers import contents, open_report, read_table, run_of, write_experiment

import voomkit as vk
from voomkit.cli import main
from voomkit.report.kernel import execute
from voomkit.resources import NOTEBOOKS

COMMAND = [sys.executable, "-m", "voomkit", "report"]
ARGUMENTS = ["data/counts.tsv", "--samples", "data/samples.csv", "--design", "~ subject + group"]
CONTRASTS = ["--contrast", "Effect (b) = group[b] - group[a]", "--contrast", "group"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A finished run, in a folder with an awkward name, for a user whose python3 kernel is broken."""
    folder = tmp_path_factory.mktemp("command") / "my {project} é"
    write_experiment(folder / "data")
    kernel = folder.parent / "jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    spec = {"argv": ["no-such-python", "{connection_file}"], "display_name": "Other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    done = subprocess.run(
        [
            *COMMAND,
            *ARGUMENTS,
            *CONTRASTS,
            "--gene-sets",
            "data/sets.gmt",
            "--robust",
            "--fdr=0.001",
            "--out",
            "out",
        ],
        cwd=folder,
        env=os.environ | {"JUPYTER_PATH": str(folder.parent / "jupyter")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip().endswith("report.html")
    assert "Analysing 400 genes in 12 samples" in done.stderr
    assert "at FDR 0.001" in done.stderr
    return folder


def test_the_files_hold_the_librarys_numbers(project):
    data = vk.read_counts(project / "data/counts.tsv", project / "data/samples.csv")
    result = vk.analyze(
        data, "~ subject + group", {"Effect_b": "group[b] - group[a]", "group": "group"}, robust=True
    )
    out = project / "out"
    assert sorted(path.stem for path in (out / "tables").iterdir()) == list(result.tables)
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(
            read_table(out / f"tables/{name}.tsv"), table, rtol=1e-12, atol=0, check_dtype=False
        )
        sheet = pd.read_excel(out / "results.xlsx", name, index_col=0)
        np.testing.assert_allclose(sheet["p_value"], table["p_value"], rtol=1e-12)
    np.testing.assert_allclose(
        read_table(out / "log_cpm.tsv").drop(columns="symbol"), result.fit.values, atol=1e-6
    )
    assert read_table(out / "gene_sets/Effect_b.tsv").index[0] == "raised"
    assert openpyxl.load_workbook(out / "results.xlsx").sheetnames == [
        "About",
        *result.tables,
        "sets Effect_b",
        "sets group",
        "All contrasts",
        "Samples",
    ]
    assert project.parent.name not in (out / "report.html").read_text(encoding="utf-8")


def test_each_step_of_the_notebook_has_its_picture(project):
    cells = {cell.id: cell for cell in nbformat.read(project / "out/report.ipynb", 4).cells}
    for step in ("read", "filter", "normalise", "voom", "ebayes", "hits", "checks"):
        assert b64decode(cells[step].outputs[-1].data["image/png"]).startswith(b"\x89PNG")


def test_the_copy_reruns_in_a_moved_project_and_equals_analyze(project, tmp_path):
    shutil.copytree(project, tmp_path / "moved")
    out = tmp_path / "moved/out"
    (out / "tables/group.tsv").unlink()
    copy = nbformat.read(out / "report.ipynb", 4)
    own = """
    assert "moved" in settings.counts[0]
    at_once = vk.analyze(data, "~ subject + group", {"group": "group"}, robust=True)
    assert at_once.tables["group"].equals(result.tables["group"])
    """
    copy.cells.append(nbformat.v4.new_code_cell(dedent(own)))
    nbformat.write(copy, tmp_path / "mine.ipynb")
    execute(tmp_path / "mine.ipynb", cwd=out)
    assert contents(out / "tables") == contents(project / "out/tables")
    assert (out / "report.ipynb").read_bytes() == (project / "out/report.ipynb").read_bytes()


def test_an_unknown_parameter_stops_the_notebook(tmp_path):
    with pytest.raises(vk.InputError, match="did you mean 'robust'"):
        execute(NOTEBOOKS / "report.ipynb", parameters={"dataset": "airway", "robsut": {}}, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_report_under_ulimit_v_in_the_folder_of_counts(project, tmp_path):
    counts = read_table(project / "data/counts.tsv").drop(columns="symbol")
    for sample, column in counts.items():
        column.to_csv(tmp_path / f"{sample}.txt", sep="\t", header=False)
    arguments = [
        ".",
        f"--samples={project}/data/samples.csv",
        "--design=~ group",
        "--contrast=group",
        "--out=.",
    ]
    limited = ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh", *COMMAND, *arguments, "--figures=pdf"]
    for _ in range(2):
        done = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "figures/ is left out" in done.stderr
    assert list(read_table(tmp_path / "log_cpm.tsv")) == list(counts)
    assert "vegalite" in (tmp_path / "report.ipynb").read_text(encoding="utf-8")


def test_plain_papermill_repeats_it_from_another_folder(project, tmp_path):
    arguments = [NOTEBOOKS / "report.ipynb", "out.ipynb", "-f", project / "out/analysis.yaml"]
    done = subprocess.run([sys.executable, "-m", "papermill", *arguments], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "voomkit-report/tables") == contents(project / "out/tables")


def test_several_analyses_from_one_file(project, tmp_path, monkeypatch, page):
    text = (project / "out/analysis.yaml").read_text(encoding="utf-8")
    text += "analyses:  # my comment\n- name: as before\n- name: trend\n  method: trend\n  exclude: s12\n"
    (tmp_path / "analysis.yaml").write_text(text, encoding="utf-8")
    monkeypatch.chdir(project)
    assert main(["report", "--config", str(tmp_path / "analysis.yaml"), "--quiet"]) == 0
    assert contents(tmp_path / "as_before/tables") == contents(project / "out/tables")
    assert "both" in set(read_table(tmp_path / "compared/trend.Effect_b.tsv")["status"])
    assert "s12" not in read_table(tmp_path / "trend/log_cpm.tsv")
    assert (tmp_path / "analysis.yaml").read_text(encoding="utf-8") == text
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_role("link", name="trend").first.get_attribute("href") == "trend/report.html"
    open_report(page, tmp_path / "trend/report.html")
    assert "Left out on request: s12" in page.inner_text("#findings")
    assert not page.errors


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_leaves_the_earlier_output(project):
    before = contents(project)
    arguments = [*COMMAND, *ARGUMENTS, "--contrast", "group[c] - group[a]", "--out", "out"]

    def heed_ctrl_c():  # a test run in the background passes on "ignore"
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        arguments, cwd=project, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as process:
        assert any("Analysing" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130
    assert "Traceback" not in rest
    assert contents(project) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the counts"),
        (ARGUMENTS, "Give a comparison"),
        ([*ARGUMENTS, *CONTRASTS, "--min-count", "1e9"], "No gene is left"),
        ([*ARGUMENTS, *CONTRASTS, "--design", "~ group"], "--design is given 2 times"),
        ([*ARGUMENTS, *CONTRASTS, "--robsut"], "--robsut"),
        (["--dataset", "airways"], "did you mean 'airway'"),
        (["--config", "none.yaml"], "Cannot read none.yaml"),
    ],
)
def test_bad_input_is_one_line(project, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(project)
    before = contents(project)
    assert main(["report", *arguments, "--out", "out", "--quiet"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents(project) == before


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"counts": "missing.tsv"}, "missing.tsv"),
        ({"block": "patient"}, "'patient'"),
        ({"contrasts": "group[B] - group[a]"}, "Unknown level 'B'"),
        ({"gene_sets": "samples.csv"}, "GMT"),
        ({"gene_sets": "human_go"}, "human-go"),
        ({"exclude": "s13"}, "'s13'"),
        ({"values": "log2", "strand": "reverse"}, "'strand' applies to counts"),
    ],
)
def test_mistakes_that_the_kernel_finds(tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(vk.InputError, match=message):
        run_of(write_experiment(tmp_path) | given)


def test_the_command_itself_loads_no_statistics():
    code = "import sys, voomkit.cli, voomkit.report.command; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_console_without_the_letter_still_prints(tmp_path):
    command = [sys.executable, "-m", "voomkit", "lessons", "Wroc\u0142aw"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_help_has_examples(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["report", "--help"])
    text = capsys.readouterr().out
    assert "voomkit report --dataset airway" in text
    assert f"(default: {vk.Options.norm})" in " ".join(text.split())


def test_the_kernel_finds_the_package_from_the_folder_that_holds_it(tmp_path, monkeypatch):
    cell = nbformat.v4.new_code_cell("import voomkit; print(voomkit.__file__)")
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), tmp_path / "in.ipynb"
    )
    monkeypatch.chdir(Path(vk.__file__).parents[1])
    assert execute(tmp_path / "in.ipynb").cells[-1].outputs[0].text.strip() == vk.__file__
