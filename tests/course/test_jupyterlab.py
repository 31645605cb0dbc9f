"""The lessons as a lecturer meets them: in JupyterLab, in Chromium, with no network."""

import re
import shutil

import jupyter_lab as lab
import pytest

from voomkit.cli import main

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") or shutil.which("chromium-browser")), reason="no chromium on PATH"
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    assert main(["lessons", str(folder)]) == 0
    with lab.serve(folder) as url:
        yield url


def state(explorer):
    picture = explorer.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    return explorer.locator(".voomkit-readout").inner_text(), picture


def step(page, label, key):
    """Move a slider, see both text and chart change, and return the text before and after."""
    explorer = lab.explorer(page, label)
    before = state(explorer)
    lab.move(page, explorer.locator(".widget-slider", has_text=label).locator(".noUi-handle"), key)
    after = state(explorer)
    assert before[0] != after[0] and before[1] != after[1]
    return before[0], after[0]


def hits(readout):
    return int(re.search(r"([\d,]+) hits", readout)[1].replace(",", ""))


def assert_all_is_well(page):
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert page.blocked == []
    assert page.errors == []
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")


def test_fdr_slider_gene_box_and_folded_solution(page, url):
    lab.run_all(page, url("01_airway.ipynb"))
    before, after = step(page, "FDR threshold", "ArrowRight")
    assert "2,582 up, 2,432 down" in before  # the counts from R's limma
    assert hits(after) > hits(before)

    genes = lab.explorer(page, "Rank in the table")
    genes.locator("input").fill("DUSP1")
    genes.get_by_text("log2 fold change 2.94").wait_for()

    solution = page.locator(".jp-Cell", has_text="of the untreated level")
    solution.scroll_into_view_if_needed()
    assert not solution.get_by_text("Correct.").is_visible(), "running the lesson gave the answer away"
    solution.locator(".jp-InputPlaceholder .jp-Placeholder-content").click()
    solution.get_by_text("Correct.").wait_for(timeout=20_000)
    assert_all_is_well(page)


def test_mean_variance_sliders(page, url):
    lab.run_all(page, url("03_mean_variance.ipynb"))
    step(page, "Biological CV", "ArrowRight")
    step(page, "LOWESS span", "ArrowLeft")
    step(page, "Filter", "ArrowLeft")
    assert_all_is_well(page)


def test_shrinkage_slider_also_on_a_slide(page, url):
    lab.run_all(page, url("04_shrinkage.ipynb"))
    before, after = step(page, "Prior df", "ArrowLeft")
    assert hits(before) == 2582 + 2432 > hits(after)

    page.locator("p", has_text="The slider overrides the estimate").click()
    lab.command(page, "deck:start")
    page.get_by_role("heading", name="Key points").first.wait_for(state="hidden")
    assert lab.explorer(page, "Prior df").is_visible()
    assert step(page, "Prior df", "ArrowRight") == (after, before)
    assert_all_is_well(page)
