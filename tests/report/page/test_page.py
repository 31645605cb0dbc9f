import re
import shutil
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from page_helpers import written
from report_helpers import contents, open_report, read_table, require_edger, run_of, write_experiment

from voomkit.report.files import write_files
from voomkit.report.notebook import write
from voomkit.report.page import payload
from voomkit.report.settings.config import Plan

ROWS = "#gene-table tbody .name"
PLACE = """([figure, x, y]) => {
  const box = document.querySelector(`[data-figure="${figure}"] .chart`);
  box.scrollIntoView({block: "center"});
  const {left, top} = box.getBoundingClientRect();
  return [left + box.plot.x(x), top + box.plot.y(y)];
}"""
NAME_BOXES = """({plot: {names, x, y}}) => names.map(({box: [left, top, right, bottom]}) =>
  [x.invert(left), x.invert(right), y.invert(bottom), y.invert(top)])"""


@pytest.fixture(scope="module")
def airway_page(tmp_path_factory):
    return written({"dataset": "airway", "gene_sets": "human-go"}, tmp_path_factory.mktemp("airway"))


@pytest.fixture(scope="module")
def small_page(tmp_path_factory):
    """Every kind of contrast, under a twofold test, with the TSVs beside the page."""
    folder = tmp_path_factory.mktemp("small")
    contrasts = {"ba": "group[b] - group[a]", "cb": "group[c] - group[b]", "any": "group", "age": "age"}
    options = {"design": "~ group + age + subject", "lfc": 1, "gene_sets": str(folder / "sets.gmt")}
    run, path = written(write_experiment(folder) | options | {"contrasts": contrasts}, folder)
    write_files(run, folder)
    return run, path


@pytest.fixture
def page(page):
    yield page
    assert not page.errors and not page.blocked


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value


def saved_table(page, within):
    file = saved(page, f"{within} [data-download]")
    return file.suggested_filename, pd.read_csv(file.path(), index_col=0, float_precision="round_trip")


def saved_figure(page, name):
    """The file's name, its texts, and its root."""
    file = saved(page, f'[data-figure="{name}"] [data-save="svg"]')
    root = ElementTree.parse(file.path()).getroot()
    return file.suggested_filename, list(root.itertext()), root


def texts(page, figure):
    return page.locator(f'[data-figure="{figure}"] svg text').all_text_contents()


def spots(page, figure="gene"):
    return page.locator(f'[data-figure="{figure}"] .chart').evaluate(
        "box => box.plot.spots.map(spot => spot.text)"
    )


def listed(page):
    return page.locator(ROWS).all_inner_texts()


def clouds(table):
    evidence = -np.log10(table["p_value"])
    return {
        "volcano": np.column_stack([table["log_fc"], evidence]),
        "md": table[["ave_expr", "log_fc"]].to_numpy(),
    }


def test_reading_the_airway_report(page, airway_page):
    run, path = airway_page
    table, values = run.comparisons[0].table, run.result.fit.values
    open_report(page, path)
    assert path.stat().st_size < 5e6
    assert "2,582 higher in trt" in page.inner_text("#summary")  # as limma finds
    assert page.locator(".chart svg").count() == page.locator("figure").count()
    assert "Sample map adjusted for cell" in page.inner_text("#quality")

    page.fill("#search", "crispld2")
    shown = np.array(
        [re.fullmatch(r"(\w+) \(cell \w+\): (.+), (.+) reads", text).groups() for text in spots(page)]
    )
    assert list(shown[:, 0]) == list(values.columns)
    assert list(shown[:, 2]) == [f"{n:,.0f}" for n in run.result.data.counts.loc["ENSG00000103196"]]
    np.testing.assert_allclose(shown[:, 1].astype(float), values.loc["ENSG00000103196"], atol=0.0056)
    page.click("#clear")

    page.focus('[name="fdr"]')
    page.keyboard.press("ArrowUp")
    assert page.input_value('[name="fdr"]') == "0.1"
    for key, wrong in (("fdr", "5"), ("fold", "0.5")):
        page.fill(f'[name="{key}"]', wrong)
        assert "Still showing FDR < 0.1" in page.inner_text(f'[data-problem="{key}"]')
    page.fill('[name="fdr"]', "1%")
    page.fill('[name="fold"]', "2")
    hits = table[(table["adj_p_value"] < 0.01) & (table["log_fc"].abs() >= 1)]
    up = (hits["log_fc"] > 0).sum()
    assert page.inner_text("output") == f"{len(hits):,} genes: {up:,} up, {len(hits) - up:,} down"
    assert "significant, but under 2-fold" in texts(page, "volcano")
    _, everything = saved_table(page, "#gene-table")
    assert len(everything) == len(table) and everything["call"].isin(["up", "down"]).sum() == len(hits)

    page.click("output .significant")
    page.click("#gene-table th:nth-child(2) button")
    name, rows = saved_table(page, "#gene-table")
    assert list(rows.index) == list(hits.sort_values("log_fc", ascending=False).index)
    assert name == "dex_trt_vs_dex_untrt_Genes_significant_genes_FDR0.01_2fold.csv"
    assert set(rows["test"]) == {
        "dex: trt vs untrt; significant means FDR < 0.01, estimated change at least 2-fold"
    }

    name, words, root = saved_figure(page, "volcano")
    assert name == "dex_trt_vs_dex_untrt_Volcano_plot_FDR0.01_2fold.svg"
    assert {"CACNB2", rows["test"].iloc[0]} <= set(words) and root.find(".//{*}circle") is None  # no ring
    assert rows["symbol"].iloc[0] in saved_figure(page, "gene")[0]
    assert saved(page, '[data-figure="map"] [data-save="png"]').path().read_bytes().startswith(b"\x89PNG")
    page.select_option('[name="colour"]', "cell")
    name, words, _ = saved_figure(page, "map")
    assert "colour_by_cell" in name and "N061011" in words


def test_a_click_opens_the_gene_of_that_dot(page, airway_page):
    run, path = airway_page
    table, rng = run.comparisons[0].table, np.random.default_rng(0)
    open_report(page, path)
    for click in range(30):
        figure, points = list(clouds(table).items())[click % 2]
        boxes = np.array(page.locator(f'[data-figure="{figure}"] .chart').evaluate(NAME_BOXES))[:, None]
        is_covered = ((points > boxes[..., ::2]) & (points < boxes[..., 1::2])).all(2).any(0)
        row = rng.choice(np.flatnonzero(~is_covered)[: None if click % 3 else 300])
        page.mouse.click(*page.evaluate(PLACE, [figure, *points[row]]))
        assert table.index[row] in page.text_content("#gene")
    assert table.index[row] in page.inner_text("#gene-table tr[aria-current]")


def test_back_and_a_link_restore_the_view(page, airway_page, tmp_path):
    def seen():
        boxes = [
            page.input_value(box) for box in ('[name="fdr"]', '[name="fold"]', "#search", '[name="show"]')
        ]
        return (
            boxes,
            page.inner_text("output"),
            listed(page),
            page.inner_text(".facts"),
            texts(page, "heatmap"),
        )

    open_report(page, airway_page[1])
    steps = [seen()]
    for box, text in (('[name="fdr"]', "0.01"), ('[name="fold"]', "2"), ("#search", "PER1, VCAM1")):
        page.locator(box).select_text()
        page.keyboard.type(text)
        steps.append(seen())
    link = page.url
    (tmp_path / "other.html").write_text("<p>Elsewhere", encoding="utf-8")
    page.goto((tmp_path / "other.html").as_uri())
    for step in reversed(steps):
        page.go_back()
        page.wait_for_selector('body[aria-busy="false"]')
        assert seen() == step
    page.goto(link)
    page.click('nav [href="#methods"]')
    assert seen() == steps[-1] and "fdr=0.01" in page.url
    page.goto(
        f"{airway_page[1].as_uri()}#fdr=7&contrast=gone&show=odd&select=box:dex_trt_vs_dex_untrt,md,1&gene=none&sort=odd"
    )
    assert seen() == steps[0]


def test_search_after_sorting_and_filtering(page, airway_page):
    def find(text):
        page.fill("#search", text)
        return listed(page), page.inner_text("#gene h4"), page.inner_text("#search-note")

    open_report(page, airway_page[1])
    page.click("#gene-table th:nth-child(2) button")
    assert find("TP53")[:2] == (["TP53"], "TP53")
    page.click("#search-note button")
    assert "TP53INP2" in listed(page)
    page.select_option('[name="show"]', "down")
    assert find("FKBP5")[:2] == (["FKBP5"], "FKBP5")
    rows, gene, note = find("INS")
    assert (rows, gene, spots(page)) == (
        [],
        "No gene chosen",
        [],
    ) and "Too few reads to be tested: INS." in note
    for typed in (
        'c("PER1", "VCAM1", "nosuch")',
        "['per1', 'VCAM1', 'nosuch']",
        "ENSG00000179094.9\nVCAM1\tnosuch",
    ):
        rows, _, note = find(typed)
        assert rows == ["PER1", "VCAM1"] and "Not in the data: nosuch." in note
    assert all({"PER1", "VCAM1"} <= set(texts(page, figure)) for figure in ("volcano", "md", "heatmap"))
    page.select_option('[name="show"]', "down")
    assert listed(page) == ["VCAM1"] and "The menu hides 1 selected gene" in page.inner_text("#search-note")


def test_a_brush_selects_the_genes_in_its_box_in_every_contrast(page, small_page):
    run, path = small_page
    table = run.result.tables["ba"]
    open_report(page, path)
    page.mouse.move(*page.evaluate(PLACE, ["md", 7, 0.7]))
    page.mouse.down()
    page.mouse.move(*page.evaluate(PLACE, ["md", 11, 2]), steps=3)
    page.mouse.up()
    inside = table.index[table["ave_expr"].between(7, 11) & table["log_fc"].between(0.7, 2)]
    page.select_option('[name="contrast"]', "cb")
    assert set(saved_table(page, "#gene-table")[1].index) == set(inside) and len(inside) > 5


def test_the_genes_of_a_set_and_of_an_overlap_equal_the_tsvs(page, small_page):
    run, path = small_page
    tables = {
        name: pd.read_csv(
            path.parent / f"tables/{name}.tsv", sep="\t", index_col=0, float_precision="round_trip"
        )
        for name in run.result.tables
    }
    numbers = ["symbol", "log_fc", "ci_low", "ci_high", "ave_expr", "p_value", "adj_p_value"]
    open_report(page, path)
    page.click("#set-table tbody >> text=raised")
    name, genes = saved_table(page, "#sets .members")
    members = (path.parent / "sets.gmt").read_text(encoding="utf-8").split("\n")[0].split("\t")[2:]
    pd.testing.assert_frame_equal(genes.loc[members, numbers], tables["ba"].loc[members, numbers], atol=0)
    assert len(genes) == len(members) and name == "ba_Genes_raised_FDR0.05_tested2fold.csv"
    assert "more than 2-fold" in page.inner_text("#genes")
    ranks = page.locator('[data-figure="running-sum"] .chart').evaluate(
        "b => b.plot.spots.map(s => b.plot.x.invert(s.x))"
    )
    assert len(ranks) == len(members) and max(ranks) < 0.15 * len(
        tables["ba"]
    )  # by the moderated t, not TREAT's

    for contrast in ("any", "cb"):
        page.select_option('[name="contrast"]', contrast)
        sets, tsv = saved_table(page, "#set-table")[1], read_table(path.parent / f"gene_sets/{contrast}.tsv")
        pd.testing.assert_frame_equal(sets.iloc[:, :-2].fillna(""), tsv[sets.columns[:-2]], check_dtype=False)

    page.fill('[name="fdr"]', "0.2")
    marks = pd.DataFrame({name: table["adj_p_value"] < 0.2 for name, table in tables.items()})
    patterns = marks[marks.any(axis=1)].value_counts()
    assert page.locator("#overlap tbody .name").all_inner_texts() == [str(n) for n in patterns]
    page.click('#overlap tbody tr:has(td:nth-child(3):text("●")):has(td:nth-child(4):text("●")) >> nth=0')
    genes = saved_table(page, "#overlap .members")[1]
    assert set(genes.index) == set(marks.index[(marks == [True, True, True, False]).all(axis=1)])
    pd.testing.assert_frame_equal(genes[numbers], tables["cb"].loc[genes.index, numbers], atol=0)
    np.testing.assert_allclose(genes["ba.log_fc"], tables["ba"]["log_fc"][genes.index])
    assert listed(page) == list(genes["symbol"][:10]) and len(spots(page, "across")) == 4
    for ignored in (0, 3):
        page.uncheck(f"#overlap ol input >> nth={ignored}")
    pair = marks[["cb", "any"]]
    assert page.locator("#overlap tbody .name").all_inner_texts() == [
        str(n) for n in pair[pair.any(axis=1)].value_counts()
    ]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#overlap .members [data-copy]")
    assert page.evaluate("navigator.clipboard.readText()").split() == list(genes["symbol"])


def test_a_group_keeps_its_colour_in_every_contrast(page, small_page):
    key = """box => Object.fromEntries([...box.querySelectorAll("path[transform] + text")]
      .map(text => [text.textContent, text.previousSibling.getAttribute("fill")]))"""
    open_report(page, small_page[1])
    colours = page.locator('[data-figure="map"] .chart').evaluate(key)
    for contrast in ("cb", "any"):
        page.select_option('[name="contrast"]', contrast)
        drawn = page.locator('[data-figure="heatmap"] .chart').evaluate(key)
        assert [drawn[group] for group in "abc"] == [colours[group] for group in "abc"]


def test_touch_and_keyboard_on_a_phone(page, small_page):
    run, path = small_page
    table = run.result.tables["ba"]
    page.set_viewport_size({"width": 360, "height": 700})
    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def stroke(*places):
        pixels = [page.evaluate(PLACE, ["volcano", *place]) for place in places]
        for k, (x, y) in enumerate(pixels):
            kind = "touchMove" if k else "touchStart"
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    open_report(page, path)
    stroke(clouds(table)["volcano"][12])
    assert page.inner_text('[data-figure="volcano"] .tapped').startswith(table["symbol"].iloc[12])
    assert table["symbol"].iloc[12] in texts(page, "volcano")
    page.focus('[data-figure="volcano"] .chart')
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#gene h4") == table["symbol"].iloc[13]
    page.focus(f"{ROWS} >> nth=5")
    page.keyboard.press("Enter")
    assert page.inner_text("#gene h4") == page.inner_text(":focus") == table["symbol"].iloc[15]
    stroke((0.5, 1), (1.2, 1), (2.2, 1), (2.2, 3))
    assert "selected: genes with log2 fold change 0.5" in page.inner_text("#selection")
    for contrast in run.result.tables:
        page.select_option('[name="contrast"]', contrast)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "age" in texts(page, "gene")


def test_long_names_wide_sheets_and_print(page, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "MOST_VALUES", 12 * 100)
    given = write_experiment(tmp_path)
    counts, sheet = (
        read_table(given["counts"]).drop(columns="symbol"),
        pd.read_csv(given["samples"], index_col=0),
    )
    long = {name: f"2024-03_ASM_donor_N61311_{name}_treated_lane_L001" for name in sheet.index}
    counts = counts.rename(index=lambda gene: f"ENSXETG{int(gene[1:]):011}", columns=long)
    counts.rename(index={"ENSXETG00000000001": "dl", "ENSXETG00000000002": "Dl"}).to_csv(
        given["counts"], sep="\t"
    )
    sheet.rename(index=long).assign(**{f"column_{k}": "some words" for k in range(25)}).to_csv(
        given["samples"]
    )
    shown = {"show_columns": [f"column_{k}" for k in range(25)]}
    run, path = written(
        given | {"contrasts": {"ba": "group[b] - group[a]", "ca": "group[c] - group[a]"}} | shown, tmp_path
    )
    open_report(page, path)
    assert {f"…{name}_…" for name in sheet.index} <= set(texts(page, "heatmap"))
    assert set(run.result.tables["ba"].index[:20]) <= set(saved_figure(page, "heatmap")[1])
    for name in ("dl", "Dl"):
        page.fill("#search", name)
        assert listed(page) == [name]
    page.fill("#search", "FKBP5")
    assert "by id only" in page.inner_text("#search-note")
    page.fill("#search", run.result.fit.values.index.delete(payload.genes_with_values(run))[0])
    assert "not in this page" in "".join(texts(page, "gene")) and "100 best-ranked" in page.inner_text(
        "#gene"
    )

    if not shutil.which("pdftotext"):
        pytest.skip("no pdftotext")
    page.fill("#search", "dl Dl")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.run(
        ["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, text=True
    ).stdout
    assert f"{run.result.raw.lib_size.iloc[-1]:,.0f}" in printed and "column_24" in printed
    assert printed.count("Listed: dl, Dl; ") == 2  # once for each contrast


def test_log_values_with_gaps_under_the_stricter_test(page, tmp_path):
    given = write_experiment(tmp_path)
    values = np.log2(read_table(given["counts"]).drop(columns="symbol") + 0.5)
    values.loc["g70", "s2"] += 8
    values.loc["g3", "s1"] = values.loc["g4", ["s2", "s5", "s8", "s11"]] = np.nan
    values.to_csv(given["counts"], sep="\t")
    options = {"values": "log2", "variance": "contrast", "gene_sets": str(tmp_path / "sets.gmt")}
    run, path = written(
        given | options | {"contrasts": {"ba": "group[b] - group[a]", "any": "group"}}, tmp_path
    )
    open_report(page, path)
    assert "voomkit's stricter test" in page.inner_text("#summary") and "CPM" not in page.inner_text("#genes")
    assert list(saved_table(page, "#set-table")[1]["genes"]) == list(run.result.gene_sets["ba"]["genes"])
    page.fill("#search", "g3 g4")
    assert len(spots(page)) == 11 and "No value in 1 sample" in "".join(texts(page, "gene"))
    page.click(f"{ROWS} >> text=g4")
    assert "too few values to be tested" in page.inner_text(".facts")
    assert not re.search("NaN|undefined", page.inner_html("main"))

    page.select_option('[name="contrast"]', "any")
    page.fill("#search", "g5")
    means = values.loc["g5"].groupby(list("abc") * 4).mean()
    assert ", ".join(f"{group} {mean:.2f}" for group, mean in means.items()) in page.inner_text(".facts")
    np.testing.assert_allclose(
        saved_table(page, "#gene-table")[1].filter(like="mean_").iloc[0], means, rtol=1e-6
    )


def test_a_hit_that_rests_on_one_sample_says_so(page, tmp_path):
    given = write_experiment(tmp_path)
    counts = read_table(given["counts"])
    counts.loc["g70", counts.columns[1:]] = [500, 5_000, *[500, 500, 500] * 3, 500]
    counts.to_csv(given["counts"], sep="\t")
    sheet = pd.read_csv(given["samples"], index_col=0)
    sheet.assign(age=sheet["age"].mask(sheet.index == "s2", 500)).to_csv(given["samples"])
    options = {"design": "~ group + age", "contrasts": ["age"], "variance": "pooled"}
    open_report(page, written(given | options, tmp_path)[1])
    page.fill("#search", "g70")
    assert "Rests on s2" in page.inner_text(".facts") and "s2" in texts(page, "gene")
    assert page.inner_text("#gene-table td.doubt") == "s2"


def test_rests_on_labels_a_sample_and_not_the_batch_with_the_same_number(page, tmp_path):
    given = write_experiment(tmp_path)
    counts = read_table(given["counts"]).rename(columns=lambda name: name.removeprefix("s"))
    counts.iloc[70, 1:] = [500, 5_000, *[500] * 10]
    counts.iloc[:, 1:].to_csv(given["counts"], sep="\t")
    sheet = pd.DataFrame(
        {"sample": range(1, 13), "batch": np.repeat([1, 2, 3], 4), "dose": [1.5, 500, *range(10)]}
    )
    sheet.to_csv(given["samples"], index=False)
    options = {"design": "~ C(batch) + dose", "contrasts": ["dose"], "variance": "pooled"}
    open_report(page, written(given | options, tmp_path)[1])
    page.fill("#search", "g70")
    assert page.locator('[data-figure="gene"] svg .name').all_text_contents() == ["2"]


def test_a_tiny_false_sign_rate_is_not_shown_as_zero(page, tmp_path):
    rng, samples = np.random.default_rng(0), [f"s{j}" for j in range(80)]
    logs = rng.uniform(6, 11, (300, 1)) + rng.normal(0, 0.2, (300, 80))
    logs[:30, 40:] += 2
    pd.DataFrame(rng.poisson(2**logs), [f"g{i}" for i in range(300)], samples).to_csv(tmp_path / "counts.csv")
    pd.DataFrame({"sample": samples, "group": np.repeat(["a", "b"], 40)}).to_csv(
        tmp_path / "sheet.csv", index=False
    )
    given = {
        "counts": str(tmp_path / "counts.csv"),
        "samples": str(tmp_path / "sheet.csv"),
        "compare": "b vs a",
    }
    run, path = written(given, tmp_path)
    lfsr = run.comparisons[0].table["lfsr"]
    assert 1e-300 < lfsr.iloc[0] < np.finfo("float32").smallest_subnormal.item()
    open_report(page, path)
    assert f"lfsr {lfsr.iloc[0]:.1e}" in page.inner_text(".facts")
    assert list(saved_table(page, "#gene-table")[1]["lfsr"]) == list(lfsr)


def test_patterns_put_the_groups_in_the_order_of_the_gene_plot(page, tmp_path):
    given = write_experiment(tmp_path) | {"contrasts": ["group[a] - group[b]"], "patterns": 2}
    open_report(page, written(given, tmp_path)[1])
    for figure in ("gene", "pattern-1"):
        assert [text for text in texts(page, figure) if text in ("a", "b")] == ["b", "a"]


def test_the_page_needs_no_charting_library():
    code = "import sys, voomkit.report.page.page; assert not {'altair', 'vl_convert'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_spread_of_an_f_test_is_the_range_of_group_means(tmp_path):
    run = run_of(write_experiment(tmp_path) | {"contrasts": ["group"], "method": "trend", "exclude": ["s1"]})
    means = run.result.fit.values.T.groupby(run.result.data.samples["group"]).mean()
    np.testing.assert_allclose(payload._spread(run, run.comparisons[0]), means.max() - means.min(), atol=1e-9)


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    """A whole output folder in which every name would be code, were it not escaped."""
    folder = tmp_path_factory.mktemp("names")
    given = write_experiment(folder)
    markup = '</script><img src=x onerror="window.ran=1">\'{{7*7}}\\'
    samples = {"s1": f"s{markup}", "s2": "__proto__", "s3": "constructor"}
    counts, sheet = read_table(given["counts"]), pd.read_csv(given["samples"], index_col=0)
    counts = counts.rename(index={"g0": "=1+1", "g1": markup, "g2": "NA", "g3": "007"}, columns=samples)
    counts["symbol"] = ["constructor", "__proto__", "@SUM(A1)", *counts["symbol"][3:]]
    sheet = sheet.rename(index=samples).replace({"a": "toString", "b": markup, "p": "=cmd"})
    sheet = sheet.rename(columns={"group": 'g.r"\\p', "subject": f"c{markup}", "age": "constructor"})
    counts.to_csv(given["counts"], sep="\t")
    sheet.to_csv(given["samples"])
    (folder / "sets.gmt").write_text(f"{markup}\t\tg5\tg6\tg7\n__proto__\t\tg8\tg9\n", encoding="utf-8")
    given |= {
        "title": f"{markup}\nstop('ran')",
        "design": '~ `g.r"\\p`',
        "contrasts": {f"../{markup}\nstop('ran')": f'`g.r"\\p`[{markup}] - `g.r"\\p`[toString]'},
        "block": f"c{markup}",
        "gene_sets": str(folder / "sets.gmt"),
        "out": str(folder / "out"),
    }
    write(Plan.of(given), run_of({key: value for key, value in given.items() if key != "out"}))
    return folder / "out", markup


def test_names_stay_text_in_the_page(page, odd_names):
    out, markup = odd_names
    open_report(page, out / "report.html")
    assert page.inner_text("h1").startswith(markup)
    page.fill("#search", "onerror")
    assert markup in page.inner_text(".facts") and "toString" in texts(page, "gene")
    for choice in range(page.locator('[name="colour"] option').count()):
        page.select_option('[name="colour"]', index=choice)
    for row in range(2):
        page.click(f"#set-table tbody tr >> nth={row}")
        assert saved_figure(page, "running-sum")[1][0].startswith("Running sum: ")
    page.fill("#search", "=1+1 __proto__ constructor")
    assert '"\'=1+1"' in saved(page, "#gene-table [data-download]").path().read_text(encoding="utf-8")
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None


def test_names_stay_text_in_the_files(odd_names):
    out, markup = odd_names
    ids = {"=1+1", markup, "NA", "007"}
    assert all(name.isascii() and not set(name) & set("<>\"'\\ \n") for name in contents(out))
    cells = [cell for sheet in openpyxl.load_workbook(out / "results.xlsx") for row in sheet for cell in row]
    assert all(cell.data_type != "f" for cell in cells)
    assert ids | {"=cmd", "@SUM(A1)"} <= {cell.value for cell in cells}
    ids = ids - {"=1+1"} | {"'=1+1"}  # the apostrophe keeps it text in a spreadsheet
    assert ids <= set(read_table(out / "log_cpm.tsv").index)
    require_edger()
    subprocess.run(["Rscript", out / "limma/analysis.R"], check=True)
    (table,) = (out / "tables").iterdir()
    assert set(read_table(out / "limma/results" / table.name).index) == set(read_table(table).index) >= ids


def test_a_curve_passes_through_the_average_of_subjects_nested_in_groups(tmp_path):
    given = write_experiment(tmp_path)
    sheet = pd.read_csv(given["samples"]).assign(day=[0, 1, 5] * 4)
    sheet.assign(arm=np.repeat(["x", "y"], 6)).to_csv(given["samples"], index=False)
    model = {"design": "~ subject + arm * I(day)", "contrasts": ["arm[x]:I(day) - arm[y]:I(day)"]}
    run = run_of(given | model | {"method": "trend"})
    curve = payload._curve(run, {"arm", "day"})
    basis, coefficients = (
        np.array([np.frombuffer(b64decode(each["base64"]), "<f4") for each in curve[key]]) for key in curve
    )
    values, days = run.result.fit.values.iloc[0].to_numpy(), np.array([0, 1, 5] * 2)
    expected = [np.polyval(np.polyfit(days, arm, 1), days) for arm in values.reshape(2, 6)]
    np.testing.assert_allclose(coefficients[:, 0] @ basis, np.ravel(expected), atol=1e-4)
