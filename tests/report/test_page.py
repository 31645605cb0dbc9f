import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from report_helpers import chart_rows, contents, open_report, read_table, run_of, settle, write_experiment

from voomkit.report import payload, steps
from voomkit.report.config import Plan
from voomkit.report.page import page as html_of

GENES = '#contrast-1 [data-role="genes"]'
PANEL = '#contrast-1 [data-role="gene"]'


def show(page, run, folder):
    (folder / "report.html").write_text(html_of(run), encoding="utf-8")
    open_report(page, folder / "report.html")


def click_point(page, role, x, y, miss=0):
    chart = page.locator(f'#contrast-1 [data-role="{role}"] .chart')
    place = """({chart: {view}}, [x, y]) => [view.scale("x")(x) + view.origin()[0] + view.padding().left,
                                           view.scale("y")(y) + view.origin()[1] + view.padding().top]"""
    left, top = chart.evaluate(place, [x, y])
    chart.locator("canvas").click(position={"x": left + miss, "y": top})


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def test_reading_the_airway_report(page, tmp_path):
    run = run_of({"dataset": "airway"})
    table, values = run.comparisons[0].table, run.result.fit.values
    show(page, run, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 8e6
    assert "2,582 higher in trt" in page.inner_text("#summary")  # as limma finds
    assert "No problem found" in page.inner_text("#findings")
    assert page.locator(".chart canvas").count() == page.locator("figure").count() == 13

    def shows(gene):
        rows = chart_rows(page, "gene", "samples")
        assert gene in page.inner_text(PANEL)
        assert [row["sample"] for row in rows] == list(values.columns)
        assert [row["x"] for row in rows] == list(run.result.data.samples["dex"])
        assert [row["reads"] for row in rows] == list(run.result.data.counts.loc[gene])
        np.testing.assert_allclose([row["value"] for row in rows], values.loc[gene], atol=6e-4)

    page.fill(f"{GENES} input", "crispld2")
    shows("ENSG00000103196")
    page.fill(f"{GENES} input", "PER1, FKBP5 INS nosuchgene")
    assert page.locator(f"{GENES} tbody b").all_inner_texts() == ["PER1", "FKBP5"]
    assert "Too few reads to be tested: INS. Not in the data: nosuchgene." in page.inner_text(GENES)
    page.fill(f"{GENES} input", "")

    top, bottom = table["log_fc"].idxmax(), table["log_fc"].idxmin()
    click_point(page, "volcano", table.at[top, "log_fc"], -np.log10(table.at[top, "p_value"]))
    shows(top)
    assert top in page.inner_text(f"{GENES} tr[aria-current]")
    click_point(page, "md", table.at[bottom, "ave_expr"], table.at[bottom, "log_fc"], miss=5)
    shows(bottom)

    page.focus('[data-slides="fdr"]')
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    page.fill('[name="fold"]', "2")
    hits = table[(table["adj_p_value"] < 0.01) & (table["log_fc"].abs() >= 1)]
    up = (hits["log_fc"] > 0).sum()
    assert page.inner_text("output") == f"{len(hits):,} genes: {up:,} up, {len(hits) - up:,} down"
    coloured = [
        dot["gene"] for dot in chart_rows(page, "volcano", "dots") if dot["call"] != "not significant"
    ]
    assert len(coloured) > len(hits) / 2 and set(values.index[coloured]) <= set(hits.index)
    page.select_option(f"{GENES} select", "significant")
    page.click(f"{GENES} th:nth-child(2) button")
    listed = pd.read_csv(saved(page, f"{GENES} [data-download]"), index_col=0)
    assert list(listed.index) == list(hits.sort_values("log_fc", ascending=False).index)

    assert "CACNB2" in saved(page, '[data-role="volcano"] [data-save="svg"]').read_text(encoding="utf-8")
    assert saved(page, '[data-figure="0"] [data-save="png"]').read_bytes().startswith(b"\x89PNG")
    page.select_option('[data-figure="0"] select >> nth=0', "cell")
    settle(page)
    assert "N061011" in saved(page, '[data-figure="0"] [data-save="svg"]').read_text(encoding="utf-8")
    assert not page.errors and not page.blocked


def test_every_kind_of_contrast_fits_a_phone(page, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "MOST_VALUES", 12 * 100)
    contrasts = ["group", "age", "group[b]:age - group[a]:age", ["group[b] - group[a]", "age"]]
    options = {"design": "~ group * age", "sample_weights": True, "gene_sets": str(tmp_path / "sets.gmt")}
    run = run_of(write_experiment(tmp_path) | options | {"contrasts": contrasts})
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, run, tmp_path)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".chart canvas").count() == page.locator("figure").count()
    assert [row["x"] for row in chart_rows(page, "gene", "samples", 2)] == list(
        run.result.data.samples["age"].astype(float)
    )
    assert page.locator("#overlap tbody tr").count() > 0
    slope = f"{run.result.tables['age']['log_fc'].iloc[0]:#.3g}".replace("-", "\N{MINUS SIGN}")
    assert f"change {slope} (95%" in page.inner_text("#contrast-2 .facts")
    assert slope in page.inner_text("#contrast-2 tbody tr >> nth=0")

    assert "for the 100 best-ranked genes only" in page.inner_text(PANEL)
    absent = run.result.fit.values.index.delete(payload.genes_with_values(run))[0]
    page.fill(f"{GENES} input", absent)
    assert chart_rows(page, "gene", "samples") == []
    assert "not in this page" in page.inner_text(PANEL)
    assert not page.errors and not page.blocked


def test_the_spread_of_an_f_test_is_the_range_of_group_means(tmp_path):
    run = run_of(write_experiment(tmp_path) | {"contrasts": ["group"], "method": "trend", "exclude": ["s1"]})
    means = run.result.fit.values.T.groupby(run.result.data.samples["group"]).mean()
    np.testing.assert_allclose(payload._spread(run, run.comparisons[0]), means.max() - means.min())


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    """A whole output folder in which every name would be code, were it not escaped."""
    folder = tmp_path_factory.mktemp("names")
    given = write_experiment(folder)
    markup = '</script><img src=x onerror="window.ran=1">\'{{7*7}}\\'
    counts, sheet = read_table(given["counts"]), pd.read_csv(given["samples"], index_col=0)
    counts = counts.rename(
        index={"g0": "=1+1", "g1": markup, "g2": "NA", "g3": "007"}, columns={"s1": f"s{markup}"}
    )
    counts["symbol"] = ["constructor", "__proto__", "@SUM(A1)", *counts["symbol"][3:]]
    sheet = sheet.rename(index={"s1": f"s{markup}"}).replace({"a": "toString", "b": markup, "p": "=cmd"})
    sheet = sheet.rename(columns={"group": 'g.r"\\p', "subject": f"c{markup}", "age": "constructor"})
    counts.to_csv(given["counts"], sep="\t")
    sheet.to_csv(given["samples"])
    (folder / "sets.gmt").write_text(f"{markup}\t\tg5\tg6\tg7\n", encoding="utf-8")
    given |= {
        "title": f"{markup}\nstop('ran')",
        "design": '~ `g.r"\\p`',
        "contrasts": {f"../{markup}\nstop('ran')": f'`g.r"\\p`[{markup}] - `g.r"\\p`[toString]'},
        "block": f"c{markup}",
        "gene_sets": str(folder / "sets.gmt"),
        "out": str(folder / "out"),
    }
    steps.write(Plan.of(given), {"": run_of({key: value for key, value in given.items() if key != "out"})})
    return folder / "out", markup


def test_names_stay_text_in_the_page(page, odd_names):
    out, markup = odd_names
    open_report(page, out / "report.html")
    assert page.inner_text("h1").startswith(markup)
    page.fill(f"{GENES} input", "onerror")
    assert markup in {row["x"] for row in chart_rows(page, "gene", "samples")}
    assert markup in page.inner_text(PANEL)
    for choice in range(page.locator('[data-figure="0"] select >> nth=0').locator("option").count()):
        page.select_option('[data-figure="0"] select >> nth=0', index=choice)
        settle(page)
    page.fill(f"{GENES} input", "=1+1")
    assert '"\'=1+1"' in saved(page, f"{GENES} [data-download]").read_text(encoding="utf-8")
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None
    assert not page.errors and not page.blocked


def test_names_stay_text_in_the_files(odd_names):
    out, markup = odd_names
    ids = {"=1+1", markup, "NA", "007"}
    assert all(name.isascii() and not set(name) & set("<>\"'\\ \n") for name in contents(out))
    cells = [cell for sheet in openpyxl.load_workbook(out / "results.xlsx") for row in sheet for cell in row]
    assert all(cell.data_type != "f" for cell in cells)
    assert ids | {"=cmd", "@SUM(A1)"} <= {cell.value for cell in cells}
    assert ids <= set(read_table(out / "log_cpm.tsv").index)
    if (
        shutil.which("Rscript")
        and subprocess.run(["Rscript", "-e", "library(edgeR)"], capture_output=True).returncode == 0
    ):
        subprocess.run(["Rscript", out / "limma/analysis.R"], check=True)
        (table,) = (out / "tables").iterdir()
        assert (
            set(read_table(out / "limma/results" / table.name).index) == set(read_table(table).index) >= ids
        )
