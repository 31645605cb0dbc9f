"""What the page shows, saves and prints is what it says, in Chromium and in Firefox."""

import re
import shutil
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from firefox import Tab, firefox
from page_helpers import written
from playwright.sync_api import sync_playwright
from report_helpers import read_table, run_of, write_experiment

from voomkit.report.page.page import index_page

NAMES = "#gene-table tbody .name"
VOLCANO = '[data-figure="volcano"]'


class Reader:
    """Uses a page with a real mouse and keyboard. Downloads arrive in `folder`."""

    def __init__(self, tab, folder):
        self.tab, self.folder, self.run, self.press = tab, folder, tab.evaluate, tab.keyboard.press

    def open(self, path, fragment="", width=1280):
        self.tab.goto("about:blank")
        self.tab.set_viewport_size({"width": width, "height": 800})
        self.tab.goto(f"{path.as_uri()}#{fragment}")
        self.until(lambda: self.run("() => document.body.ariaBusy == 'false'"))
        self.run("() => { navigator.clipboard.writeText = async (text) => (window.copied = text) }")

    def until(self, condition):
        for _ in range(600):
            if found := condition():
                return found
            time.sleep(0.05)
        raise TimeoutError

    def texts(self, selector):
        """Only those that can be seen."""
        code = "(s) => $$(s).filter((e) => e.checkVisibility()).map((e) => e.innerText ?? e.textContent)"
        return self.run(code, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def centre(self, selector, text=None):
        """Scrolls to the first element with this text, and gives its place in the window."""
        code = """([selector, text]) => {
          const found = $$(selector).find((e) => text === null || e.textContent === text);
          found.scrollIntoView({block: "center"});
          const {x, y, width, height} = found.getBoundingClientRect();
          return [x + width / 2, y + height / 2].map(Math.round);
        }"""
        return self.run(code, [selector, text])

    def click(self, selector, text=None):
        self.tab.mouse.click(*self.centre(selector, text))

    def fill(self, selector, value):
        code = """([selector, value]) => ["input", "change"].map((kind) =>
          Object.assign($(selector), {value}).dispatchEvent(new Event(kind)))"""
        self.run(code, [selector, value])

    def copied(self, selector):
        self.click(selector)
        return self.until(lambda: self.run("() => window.copied"))

    def saved(self, selector):
        def files():
            return [file for file in self.folder.glob("*.[csp][svn][vg]") if file.stat().st_size]

        for old in files():
            old.unlink()
        if isinstance(self.tab, Tab):
            self.click(selector)
        else:
            with self.tab.expect_download() as download:
                self.click(selector)
            download.value.save_as(self.folder / download.value.suggested_filename)
        return self.until(files)[0]

    def table(self, selector):
        return pd.read_csv(self.saved(selector), index_col=0, float_precision="round_trip")

    def figure(self, name):
        file = self.saved(f'[data-figure="{name}"] [data-save="svg"]')
        root = ElementTree.parse(file).getroot()
        return file.name, " ".join(" ".join(root.itertext()).split()), root

    def drawn(self, figure, selector):
        """The corners of each path, in the units of the axes."""
        code = """([figure, selector]) => {
          const box = $(`[data-figure="${figure}"] .chart`);
          return $$(selector, box).map((path) => [...path.getAttribute("d").matchAll(/([-\\d.]+) ([-\\d.]+)/g)]
            .map(([, x, y]) => [box.plot.x.invert(x), box.plot.y.invert(y)]));
        }"""
        return [np.array(path) for path in self.run(code, [figure, selector])]

    def printed(self):
        """The text of each sheet of paper."""
        if not shutil.which("pdftotext"):
            pytest.skip("no pdftotext")
        self.tab.pdf(path=self.folder / "page.pdf")
        command = ["pdftotext", "-layout", self.folder / "page.pdf", "-"]
        return subprocess.run(command, capture_output=True, text=True).stdout.split("\f")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def reader(request, tmp_path_factory):
    names = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
    if not (program := next(filter(None, map(shutil.which, names[request.param])), None)):
        pytest.skip(f"no {request.param} on PATH")
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "firefox":
        with firefox(program, folder) as send:
            yield Reader(Tab(send), folder)
        return
    with sync_playwright() as playwright:
        tab, errors = playwright.chromium.launch(executable_path=program).new_page(), []
        tab.on("pageerror", errors.append)
        yield Reader(tab, folder)
        assert not errors


@pytest.fixture(scope="module")
def airway(tmp_path_factory):
    return written({"dataset": "airway", "gene_sets": "human-go"}, tmp_path_factory.mktemp("airway"))


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    """Six patients against six, each at three times. The arms do not differ, and the times do."""
    folder, rng = tmp_path_factory.mktemp("patients"), np.random.default_rng(3)
    sheet = pd.DataFrame(
        {
            "patient": np.tile([f"p{k}" for k in range(1, 13)], 3),
            "arm": np.tile(np.repeat(["drug", "placebo"], 6), 3),
            "time": np.repeat(["0h", "24h", "6h"], 12),
        },
        pd.Index([f"s{j}" for j in range(36)], name="sample"),
    )
    effects = np.zeros((400, 3))
    effects[:40, 1], effects[40:70, 2] = 2, -2
    logs = (
        rng.uniform(6, 11, (400, 1)) + effects.repeat(12, axis=1) + np.tile(rng.normal(0, 0.3, (400, 12)), 3)
    )
    counts = rng.poisson(2 ** (logs + rng.normal(0, 0.2, logs.shape)))
    pd.DataFrame(counts, [f"g{i}" for i in range(400)], sheet.index).to_csv(folder / "counts.csv")
    sheet.to_csv(folder / "samples.csv")
    sets = {"late": range(25), "quiet": range(100, 130)}
    lines = ["\t".join([name, "", *(f"g{i}" for i in genes)]) for name, genes in sets.items()]
    (folder / "sets.gmt").write_text("\n".join(lines), encoding="utf-8")
    files = {"counts": "counts.csv", "samples": "samples.csv", "gene_sets": "sets.gmt"}
    given = {key: str(folder / name) for key, name in files.items()}
    contrasts = {"arm": "arm[drug] - arm[placebo]", "time": "time"}
    model = {"design": "~ arm * time", "contrasts": contrasts, "block": "patient", "patterns": 2, "fdr": 0.01}
    return written(given | model, folder)


def test_a_saved_heatmap_says_how_many_of_its_genes_are_significant(reader, patients):
    run, path = patients
    assert run.comparisons[0].hits.empty
    reader.open(path)
    name, words, _ = reader.figure("heatmap")
    assert "the 20 genes with the smallest p-values" in words and "FDR" not in name
    assert "none of these 20 genes is significant (FDR < 0.01" in words
    reader.open(path, "contrast=time&select=find:g1,g2,g300")
    assert "2 of these 3 genes are significant" in reader.figure("heatmap")[1]


def test_the_volcano_explains_its_colours_and_keeps_the_chosen_gene(reader, airway):
    run, path = airway
    dull = run.comparisons[0].table["symbol"].dropna().iloc[-3:].tolist()
    reader.open(path, f"select=find:PER1,{','.join(dull)}")
    root = reader.figure("volcano")[2]
    dots = {g.get("stroke") for g in root.iterfind(".//{*}g[@stroke-opacity='0.95']") if len(g)}
    assert len(dots) == 2 and dots <= {mark.get("fill") for mark in root.iterfind(".//{*}path[@transform]")}
    reader.open(path, "gene=ENSG00000141510")
    _, words, root = reader.figure("volcano")
    assert "TP53" in words.split() and root.find(".//{*}circle") is not None


def test_a_click_on_a_name_opens_that_gene(reader, airway):
    reader.open(airway[1])
    for labels in (f"{VOLCANO} .name", '[data-figure="md"] .name'):
        assert len(names := reader.texts(labels)) >= 8
        for name in names:
            reader.click(labels, name)
            assert reader.text("#gene h4") == name
    for name in airway[0].comparisons[0].table["symbol"].iloc[3:20:7]:
        reader.click('[data-figure="heatmap"] text', name)
        assert reader.text("#gene h4") == name


def test_sets_are_those_of_the_table_and_the_running_sum_peaks_at_es(reader, airway):
    run, path = airway
    table = run.result.gene_sets[run.comparisons[0].name]
    best = table[table["similar_to"] == ""]
    reader.open(path)
    assert all(name in reader.text("#summary") for name in best.index[:3])
    assert reader.texts("#set-table td:nth-child(2)") == list(best["answer"][:10])
    saved = reader.table("#set-table [data-download]")
    assert list(saved["genes"].fillna("")) == list(best["genes"]) and list(saved["nes"]) == list(best["nes"])
    for name, row in best.iloc[:3].iterrows():
        reader.click("#set-table .name", name)
        assert ", ".join(reader.texts("#sets .names .name")) == row["genes"]
        heights = reader.drawn("running-sum", ".sum")[0][:, 1]
        assert heights[np.abs(heights).argmax()] == pytest.approx(row["es"], abs=0.002)


def test_printing_starts_at_the_rows_on_the_screen_and_repeats_the_headings(reader, airway):
    table = airway[0].comparisons[0].table
    names = table["symbol"].dropna().iloc[500:700].tolist()
    reader.open(airway[1], f"select=find:{','.join(names)}")
    for _ in range(3):
        reader.click('#gene-table [data-turn="1"]')
    assert reader.texts(NAMES) == names[30:40]
    rows = []
    for sheet in reader.printed():
        found = [
            name for name in re.findall(r"^\s*(\S+) +−?\d\.\d\d +\d", sheet, re.MULTILINE) if name in names
        ]
        assert not found or re.search(r"Gene .*change +FDR", sheet)
        rows.append(found)
    assert sum(rows, []) == names[30:90] and sum(map(bool, rows)) > 1
    assert reader.texts(NAMES) == names[30:40]


def test_each_save_button_saves_as_many_genes_as_it_says(reader, airway):
    table = airway[0].comparisons[0].table
    reader.open(airway[1], "fdr=0.01&fold=2")
    hits = table[(table["adj_p_value"] < 0.01) & (table["log_fc"].abs() >= 1)]
    assert reader.text("[data-hits]") == f"Save the {len(hits):,} significant"
    assert list(reader.table("[data-hits]").index) == list(hits.index)
    reader.fill('[name="show"]', "down")
    down = (hits["log_fc"] < 0).sum()
    assert reader.texts("#gene-table [title='As CSV']") == [f"Save {down:,} genes"]
    assert len(reader.table("#gene-table [data-download]")) == down


def test_repeated_measures_name_the_subjects_and_the_test(reader, patients):
    run, path = patients
    table = run.result.results["time"].table
    reader.open(path)
    summary = reader.text("#summary")
    assert "Counting each patient once, this is 6 in drug against 6 in placebo." in summary
    assert "among 0h, 6h and 24h?" in summary
    marks = """() => $$('[data-figure="gene"] path[transform]')
      .map((m) => m.getAttribute("d") + m.getAttribute("fill"))"""
    marks, key = np.split(reader.run(marks), [36])
    assert reader.texts('[data-figure="gene"] path[transform] + text')[-12:] == [
        f"p{k}" for k in range(1, 13)
    ]
    assert len(set(key)) == 12 and list(marks) == list(key) * 3

    gene = table.index[table["p_value"] > 10 * table["limma_p_value"]][0]
    reader.open(path, f"contrast=time&gene={gene}", width=375)
    said = re.search(
        r"p-value (\S+), from the stricter test; limma's moderated F-test gives (\S+)", reader.text(".facts")
    )
    assert set(said.groups()) <= set(reader.texts(".facts .unbroken"))
    np.testing.assert_allclose(
        list(map(float, said.groups())), table.loc[gene, ["p_value", "limma_p_value"]].tolist(), rtol=0.05
    )


def test_print_explains_the_gene_sets_of_each_comparison_above_their_table(reader, patients):
    reader.open(patients[1])
    (sheet,) = (" ".join(text.split()) for text in reader.printed() if "Expected" in text)
    assert "its FDR is optimistic" in sheet and "Listed: all sets" in sheet


def test_of_many_samples_the_map_names_those_in_the_checks(reader, patients, tmp_path):
    counts = pd.read_csv(patients[1].with_name("counts.csv"), index_col=0)
    counts["s7"] = (counts["s7"] * np.random.default_rng(0).lognormal(0, 1.5, len(counts))).round()
    counts.to_csv(tmp_path / "counts.csv")
    given = {"counts": str(tmp_path / "counts.csv"), "samples": str(patients[1].with_name("samples.csv"))}
    reader.open(written(given | {"design": "~ time", "contrasts": ["time"]}, tmp_path)[1])
    assert "s7" in reader.text("#findings") and reader.texts('[data-figure="map"] .name') == ["s7"]


def test_a_pattern_is_a_panel_and_a_selection(reader, patients):
    run, path = patients
    reader.open(path, "contrast=time")
    assert "late" in reader.text('[data-figure="pattern-1"] figcaption')
    reader.click('[data-figure="pattern-2"] .chart')
    assert set(reader.table("#patterns [data-download]").index) == set(run.patterns.genes_of(2))
    lines = reader.drawn("pattern-2", 'path[stroke-width="2.5"]')
    assert [line[:, 1].argmin() for line in lines] == [1, 1]  # planted at 6h, in both arms
    assert "k-means" in reader.text(".methods") and "at the report's FDR of 0.01" in reader.text("#set-table")


def test_the_fitted_curve_the_pca_and_the_methods(reader, tmp_path):
    given = write_experiment(tmp_path)
    run, path = written(given | {"design": "~ group + poly(age, 2)", "contrasts": ["poly(age, 2)"]}, tmp_path)
    fit, sheet = run.result.fit, run.result.design.samples
    # The same weighted regression by hand, with each group at its average.
    age, groups = sheet["age"].to_numpy(float), pd.get_dummies(sheet["group"]).to_numpy(float)
    x, root = np.column_stack([age, age**2, groups]), fit.weights.loc["g1"].to_numpy() ** 0.5
    beta = np.linalg.lstsq(x * root[:, None], fit.values.loc["g1"] * root)[0]
    expected = x[:, :2] @ beta[:2] + groups.mean(axis=0) @ beta[2:]
    reader.open(path, "gene=g1")
    (curve,) = reader.drawn("gene", 'path[stroke-width="2.5"]')
    np.testing.assert_allclose(curve[:, 1], expected[np.argsort(age)], atol=0.005)

    values = run.result.data.log2()
    variances = np.linalg.svd(values.sub(values.mean(axis=1), axis=0), compute_uv=False) ** 2
    assert f"Component 1 ({variances[0] / variances.sum():.0%} of variance)" in reader.texts("#quality text")
    methods = reader.copied("#copy-methods")
    assert methods.startswith(reader.text(".methods")) and "Genome Biology 15, R29" in methods


def test_a_search_accounts_for_every_name(reader, airway):
    run, path = airway
    reader.open(path)
    for typed, gene in (("OR4F*", "OR4F5"), ("hbg*", "HBG1")):
        reader.fill("#search", typed)
        assert not reader.texts(NAMES) and re.match(
            f"Too few reads to be tested: .*{gene}", reader.text("#search-note")
        )
    reader.fill("#search", "IL8 MT-CO1 FKBP?5 FK*P5")
    assert set(reader.texts(NAMES)) == {"CXCL8", "COX1", "FKBP5"} and "IL8 is CXCL8" in reader.text(
        "#search-note"
    )

    tested = run.result.data.genes.index
    pasted = [*tested[:40], *run.result.raw.genes.index.difference(tested)[:50], "nosuch"]
    reader.fill("#search", " ".join(pasted))
    assert reader.text("#gene-table [data-download]") == "Save 91 genes (51 with no result)"
    saved = reader.table("#gene-table [data-download]")
    assert set(saved.index) == set(pasted) and (saved["call"] == "too few reads to be tested").sum() == 50
    reader.click("#search-note summary")
    assert run.result.raw.genes.loc[pasted[-2], "symbol"] in reader.text("#search-note")


def test_choosing_a_set_leaves_it_under_the_pointer(reader, airway):
    reader.open(airway[1])
    for name in reader.texts("#set-table .name")[1:6:2]:
        place = reader.centre("#set-table .name", name)
        reader.tab.mouse.click(*place)
        assert name in reader.text("#selection")
        assert reader.run("(place) => document.elementFromPoint(...place).textContent", place) == name


def test_a_copied_link_keeps_the_page_and_the_section(reader, airway):
    reader.open(airway[1])
    for table in ("#set-table", "#gene-table", "#gene-table"):
        reader.click(f'{table} [data-turn="1"]')
    before = reader.texts(f"{NAMES}, #set-table .name, .status")
    reader.run("() => $('#sets').scrollIntoView()")
    place = reader.run(
        "() => (({x, y}) => [x + 9, y + 9].map(Math.round))($('#share').getBoundingClientRect())"
    )
    reader.tab.mouse.click(*place)
    reader.open(airway[1], reader.until(lambda: reader.run("() => window.copied")).partition("#")[2])
    assert reader.texts(f"{NAMES}, #set-table .name, .status") == before and "21–30 of 15,926" in before
    assert reader.text("nav [aria-current]") == "Gene sets"


def test_the_keyboard_follows_the_sorting_and_stays_in_view(reader, airway):
    largest = airway[0].comparisons[0].table.nlargest(3, "log_fc")
    reader.open(airway[1], "sort=-change")
    reader.run(f"() => $('{VOLCANO} .chart').focus()")
    for gene in largest.index[1:]:
        reader.press("ArrowRight")
        assert gene in reader.text("#gene")

    reader.fill("#search", "TP53")
    reader.run("() => $('#search-note button').focus()")
    reader.press("Enter")  # the button goes
    assert reader.run("() => $('#gene-table').contains(document.activeElement)")
    reader.run("() => $('#gene-table [data-copy]').focus()")
    reader.run("() => scrollBy(0, topOf(document.activeElement) - $('.controls').offsetHeight - 20)")
    for _ in range(6):
        reader.press("Shift+Tab")
        assert reader.run(
            "() => topOf(document.activeElement) >= $('.controls').getBoundingClientRect().bottom"
        )


def test_a_phone_shows_p_values_and_leading_genes(reader, patients):
    run, path = patients
    for contrast, sets in run.result.gene_sets.items():
        reader.open(path, f"contrast={contrast}", width=375)
        assert "p\u2011value" in reader.texts("#gene-table th") and "p-value" in reader.text(".facts")
        assert reader.texts(".leading")[0].startswith(", ".join(sets["genes"].iloc[0].split(", ")[:4]))
        assert reader.run("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_phone_does_not_cut_off_the_exponent_of_a_p_value(reader, airway):
    reader.open(airway[1], width=360)
    right = "(selector) => $(selector).getBoundingClientRect().right"
    assert reader.texts("#gene-table td:nth-child(4)")[0] == "1.2e-10"
    assert reader.run(right, "#gene-table td:nth-child(4)") <= reader.run(right, "#gene-table .scroll") + 1


def test_names_break_between_their_words(reader, tmp_path):
    name, given = "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION_IN_CELLS", write_experiment(tmp_path)
    sets = tmp_path / "sets.gmt"
    sets.write_text(sets.read_text(encoding="utf-8").replace("raised", name), encoding="utf-8")
    reader.open(written(given | {"gene_sets": str(sets)}, tmp_path)[1], width=375)
    lines_of_words = """(name) => $$("a, button").filter((e) => e.textContent === name)
      .flatMap((e) => [...e.childNodes].filter((node) => node.data))
      .map((node) => { const range = new Range(); range.selectNode(node); return range.getClientRects().length })"""
    assert set(reader.run(lines_of_words, name)) == {1}


def test_the_switch_to_shrunken_fold_changes(reader, airway):
    table = airway[0].comparisons[0].table
    gene = (table["log_fc"] - table["shrunk_log_fc"]).idxmax()
    reader.open(airway[1], f"gene={gene}&fold=2")
    assert "local false sign rate (lfsr)" in reader.text("#gene")
    reader.fill('[name="estimate"]', "shrunk")
    shrunk, lfsr = table.loc[gene, ["shrunk_log_fc", "lfsr"]]
    cells = reader.texts("#gene-table tr[aria-current] td")
    assert cells[1] == f"{shrunk:.2f}" and float(cells[4]) == pytest.approx(lfsr, rel=0.05)
    ring = """([name, axis]) => { const box = $(`[data-figure=${name}] .chart`);
      return box.plot[axis].invert($("circle", box).getAttribute(`c${axis}`)) }"""
    assert [reader.run(ring, at) for at in (["volcano", "x"], ["md", "y"])] == pytest.approx(
        [shrunk] * 2, abs=1e-5
    )
    hits = ((table["adj_p_value"] < 0.05) & (table["shrunk_log_fc"].abs() >= 1)).sum()
    assert reader.text("output").startswith(f"{hits:,} genes")
    name, words, _ = reader.figure("volcano")
    assert "shrunken" in name and "Shrunken log2 fold change" in words and "shrunken change at least" in words


def test_fold_changes_shrunk_to_nothing_look_like_nothing(reader, tmp_path):
    given = write_experiment(tmp_path) | {"design": "~ subject + group", "contrasts": ["group[c] - group[a]"]}
    run, path = written(given, tmp_path)
    assert run.comparisons[0].table["shrunk_log_fc"].abs().max() < 0.001
    reader.open(path)
    ticks = f"{VOLCANO} text:not(.name)"
    raw = reader.texts(ticks)
    reader.fill('[name="estimate"]', "shrunk")
    assert set(raw) - set(reader.texts(ticks)) == {"log2 fold change"}
    assert set(reader.texts("#gene-table td:nth-child(2)")) == {"0.00"}
    assert "no change (shrunken)" in reader.text(".facts")


def test_words_and_recentring_are_in_the_summary(reader, tmp_path):
    given = write_experiment(tmp_path, n_genes=2000)
    counts = read_table(given["counts"])
    counts.iloc[100:700, 2::3] //= 4
    counts.to_csv(given["counts"], sep="\t")
    words = {"compare": "b vs a", "subject": "subject", "design": None, "contrasts": None}
    run, path = written(given | words, tmp_path)
    reader.open(path)
    summary, methods = reader.text("#summary"), reader.text(".methods")
    assert "b vs a" in reader.texts("#summary h3")
    assert "the contrast group[b] - group[a] in the design ~ subject + group" in summary
    assert run.result.recentring.shift > 0.1 and run.result.recentring.sentence in summary
    assert "mode of the log fold changes" in methods and "Efron 2004. Large-scale" in reader.text(
        ".references"
    )
    assert "age" not in reader.texts("#samples th")


def test_the_index_compares_analyses_and_levels(reader, tmp_path):
    given = write_experiment(tmp_path)
    runs = {"all": run_of(given), "fewer": run_of(given | {"exclude": ["s1", "s2", "s4", "s5"], "lfc": 1})}
    first, second = (run.comparisons[0] for run in runs.values())
    lost, path = first.hits.index.difference(second.hits.index), tmp_path / "index.html"
    path.write_text(index_page(runs, {name: name for name in runs}, {}, ""), encoding="utf-8")
    reader.open(path)
    assert reader.texts(".hits td.name") == [str(len(first.hits)), str(len(second.hits))]
    assert f"Lost ({len(lost)})" in reader.text("#pair-0") and "not been shown to differ" in reader.text(
        "#pair-0"
    )
    saved = reader.table("#pair-0 [data-download]")
    assert set(saved.index[saved["status"] == "lost"]) == set(lost)
    assert list(saved["fewer.log_fc"]) == list(second.table["log_fc"][saved.index])
    gene = first.table["log_fc"].idxmin()
    place = """([x, y]) => { const box = $("#pair-0 .chart"); box.scrollIntoView();
      const {left, top} = box.getBoundingClientRect();
      return [left + box.plot.x(x), top + box.plot.y(y)].map(Math.round) }"""
    reader.tab.mouse.click(*reader.run(place, [c.table.loc[gene, "log_fc"] for c in (first, second)]))
    assert reader.text("[data-gene]") == first.table.loc[gene, "symbol"] != first.table["symbol"].iloc[0]

    path.write_text(
        index_page(runs, dict.fromkeys(runs, "."), {"<b>NK": "Too few samples."}, "cell type"),
        encoding="utf-8",
    )
    reader.open(path, width=375)
    assert "<b>NK was not analysed. Too few samples." in reader.text("#findings") and not reader.texts(
        "#pair-0"
    )
    assert reader.texts(".hits td:nth-child(2)") == ["8 of 12", "4 of 8"]
    reader.fill("#search", "g7x")
    intervals = [path[:, 0] for path in reader.drawn("across", 'path[stroke-width="2"]')]
    expected = [c.table.loc["g7", ["ci_low", "ci_high"]].tolist() for c in (first, second)]
    np.testing.assert_allclose(intervals, expected, atol=0.005)
    assert reader.run("() => document.documentElement.scrollWidth <= innerWidth")

    reader.open(path)
    reader.fill("#search", "g29*")
    assert "the first of 11 genes" in reader.text("#search-note")
    reader.run("() => history.back()")
    reader.until(lambda: not reader.text("[data-gene]").startswith("G29"))
    assert not reader.text("#search-note") and not reader.run("() => $('#search').value")
