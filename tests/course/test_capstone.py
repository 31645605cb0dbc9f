"""The capstone's score, and the link to its report."""

import shutil

import jupyter_lab as lab
import nbformat
import pandas as pd
import pytest
from nbformat import v4

from voomkit.course import capstone


def write_decisions(folder, signs):
    folder.mkdir(parents=True)
    signs.rename("knockout").rename_axis("gene_id").to_csv(folder / "decisions.tsv", sep="\t")


def test_every_report_is_scored_with_its_signs(tmp_path, capsys):
    log_fc = capstone.study(1)[0].truth["log_fc"]
    up, down, same = (log_fc.index[chosen] for chosen in (log_fc > 0, log_fc < 0, log_fc == 0))
    signs = pd.Series(0, log_fc.index[::-1])
    signs[[*up[:5], *down[:2], same[0]]] = 1
    signs[[*down[2:6], same[1], same[2]]] = -1
    write_decisions(tmp_path / "a first try", signs)
    write_decisions(tmp_path / "later" / "reversed", -signs)
    write_decisions(tmp_path / "unrelated", signs.add_prefix("fly"))

    capstone.score(1, tmp_path)
    _, first, reverse, unrelated = capsys.readouterr().out.split(tmp_path.as_posix())
    assert "14 hits" in first and "reverse?" not in first
    assert "9 are true with the right sign, 2 are true with the wrong sign, and 3 are false" in first
    assert (
        "2 are true with the right sign, 9 are true with the wrong sign" in reverse and "reverse?" in reverse
    )
    assert "cannot be scored" in unrelated


def test_the_score_does_not_tell_what_went_wrong_before_there_is_a_report(tmp_path, capsys):
    capstone.score(3, tmp_path)
    printed = capsys.readouterr().out
    assert printed.startswith("There is no report") and "swapped" not in printed


@pytest.mark.skipif(not (shutil.which("chromium") or shutil.which("chromium-browser")), reason="no chromium")
def test_the_link_opens_the_report_with_its_figures(page, tmp_path):
    code = [
        "from voomkit.course import capstone\nproject = capstone.project(1)",
        "capstone.run(\"voomkit report counts.tsv --samples samples.csv --out 'my report' \"\n"
        "             \"--compare 'knockout vs control' --adjust day\", project)",
        "capstone.score(1, project)",
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "course").mkdir()
    notebook = v4.new_notebook(cells=[*map(v4.new_code_cell, code)], metadata=metadata)
    nbformat.write(notebook, tmp_path / "course" / "own.ipynb")
    with lab.serve(tmp_path) as url:
        lab.run_all(page, url("course/own.ipynb"))
        page.get_by_text("are true with the right sign").wait_for()
        assert (tmp_path / "course/capstone/project-1/my report/report.html").exists()
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open the report").click()
        report, errors = opened.value, []
        report.on("pageerror", errors.append)
        # A reload during the first load can fail, so wait for that one to draw.
        report.locator("figure svg, figure canvas").first.wait_for()
        report.reload()
        report.locator("figure svg, figure canvas").first.wait_for()  # the page's script draws them
        assert errors == []
