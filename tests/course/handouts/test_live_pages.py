"""Exported pages as a class meets them: opened from a file, in Chromium, with no network and no Python."""

import json
import re
import zlib
from base64 import b64decode

import nbformat
import pytest
from lesson_checks import LESSONS, read
from nbformat import v4
from offline import switch_off_downloads

from voomkit import explore
from voomkit.cli import main
from voomkit.course.handouts import running
from voomkit.explore.base import STILL, steps

CONTRAST = "dex[trt] - dex[untrt]"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with pytest.MonkeyPatch.context() as monkeypatch:
        switch_off_downloads(monkeypatch, tmp_path_factory.mktemp("cache"))
        assert main(["export", str(folder), "--only", "1,3,4"]) == 0
        first = {path: path.read_bytes() for path in folder.glob("*.html")}
        monkeypatch.setattr(running, "NotebookClient", None)  # a second export runs nothing
        assert main(["export", str(folder), "--only", "1,3,4"]) == 0
        assert first == {path: path.read_bytes() for path in folder.glob("*.html")}
    return folder


@pytest.fixture
def visit(site, page):
    page.set_default_timeout(60_000)
    yield lambda number, place="": page.goto(next(site.glob(f"{number}*")).as_uri() + place)
    assert page.blocked == page.errors == []


def explorer_of(page, label):
    """The explorer that has this control, once it is live."""
    found = page.locator(
        ".explorer", has=page.locator(f"img[alt*='{label}'], label:has-text('{label}')")
    ).first
    found.evaluate("element => element.scrollIntoView()")
    found.locator("canvas").wait_for()
    return found


def drawing(explorer):
    return explorer.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def assert_follows(page, notebook, name):
    """Step through every position of a slider, and read what the notebook's explorer says there."""
    control = notebook.controls[name]
    live = explorer_of(page, control.description)
    label = live.locator("label", has_text=control.description)
    label.locator("input").press("Home")
    pictures = set()
    for text, value in steps(control):
        assert label.locator("output").inner_text() == text
        live.get_by_text(notebook.move(**{name: value}), exact=True).wait_for()
        pictures.add(drawing(live))
        label.locator("input").press("ArrowRight")
    assert len(pictures) > len(steps(control)) / 2


def test_the_fdr_slider_gives_the_notebooks_numbers(page, visit, table):
    visit("01")
    assert_follows(page, explore.fdr_threshold(table), "fdr")


def test_the_mean_variance_sliders_give_the_notebooks_numbers(page, visit, airway):
    visit("03")
    notebook = explore.voom_trend(airway, "~ cell + dex", "dex")
    explorer_of(page, "LOWESS span").locator("input").first.press("End")
    notebook.move(span=1)
    assert_follows(page, notebook, "min_count")


def test_the_shrinkage_slider_gives_the_notebooks_numbers(page, visit, fit):
    visit("04")
    assert_follows(page, explore.prior_df(fit, CONTRAST), "d0")


def test_any_gene_is_found_by_any_name_on_a_phone(page, visit, table):
    page.set_viewport_size({"width": 360, "height": 700})
    visit("01")
    genes = explorer_of(page, "Rank in the table")
    box = genes.get_by_label("Gene", exact=True)
    box.fill("dusp1")
    genes.get_by_text("log2 fold change 2.94").wait_for()  # limma's second gene
    assert "DUSP1" in genes.get_by_role("img").get_attribute("aria-label")
    box.fill(table.index[-1])
    genes.get_by_text(f"{table['symbol'].iloc[-1]} is not a hit").wait_for()
    box.fill("nonesuch")
    assert genes.get_by_text("not in the table").is_visible()
    explorer_of(page, "FDR threshold")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def first_readouts(html):
    for packed in re.findall(r'id="film-\d+">([^<]*)', html):
        film = json.loads(zlib.decompress(b64decode(packed)))
        yield film["frames"][",".join(str(control["start"]) for control in film["controls"])][1]


def test_every_slider_and_exercise_is_live_in_a_small_page_with_its_text_first(site):
    for path in site.glob("0*.html"):
        html = path.read_text(encoding="utf-8")
        lesson = read(LESSONS[0].with_stem(path.stem))
        outputs = [output.get("data", {}) for cell in lesson.cells for output in cell.get("outputs", [])]
        stored, stills = str(lesson), " ".join(data.get("text/plain", "") for data in outputs)
        exercises = html.count("data-answer=") + html.count("This exercise needs the notebook")
        assert html.count("data-film=") == stored.count(STILL) > 0
        assert exercises == stored.count("Replace the ... with your answer") > 0
        for readout in first_readouts(
            html
        ):  # only part of the lesson was run, and it must give the same numbers
            assert "".join(readout.split()) in "".join(stills.split())
        assert len(html) < 10e6 and html.index("</main>") < html.index("<script")


def test_an_exercise_is_answered_in_the_page(page, visit):
    visit("01")
    form = page.locator("section", has_text="fraction_left").locator("form")
    for typed, reply in [
        ("0.29", "Correct."),  # limma's log2 fold change for DNM1 is -1.767
        ("0,294", "Correct."),
        ("\N{MINUS SIGN}1.77", "Not yet. That is the log2 fold change"),
        ("1,882", "Not yet. Hint:"),
        ("", "Type one number"),
    ]:
        form.locator("input").fill(typed)
        form.locator("input").press("Enter")
        assert form.locator("output").inner_text().startswith(reply)


def test_the_box_takes_the_blank_where_only_code_gives_the_result(page, visit):
    visit("01")
    for exercise, typed, reply in [
        ("large_hits", "2", "Not yet."),
        ("large_hits", "1", "Correct."),
        ("unpaired_hits", "~ cell + dex", "That is not what the solution has."),
        ("unpaired_hits", "'~dex'", "Correct. The result is then 1,882."),  # as the lesson's solution prints
    ]:
        form = page.locator("section", has_text=exercise).locator("form")
        form.get_by_label("In place of ...").fill(typed)
        form.locator("input").press("Enter")
        assert form.locator("output").inner_text().startswith(reply)
    visit("04")
    assert "needs the notebook" in page.locator("section.exercise", has_text="pooled_hits").inner_text()


def test_tables_and_figures_stay_legible_on_a_phone(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    visit("01")
    wrapped = """all => all.filter(pre => /\\S {2,}\\S/.test(pre.textContent)).map(
        pre => pre.clientHeight > (pre.textContent.trimEnd().split("\\n").length + 1.5) * 21)"""
    assert set(page.locator(".output pre:visible").evaluate_all(wrapped)) == {False}
    scales = "all => all.map(image => image.width / image.getAttribute('width'))"
    assert min(page.locator(".output img:visible").evaluate_all(scales)) > 0.79


def test_space_opens_a_quiz_choice_and_does_not_turn_the_slide(page, visit):
    visit("01", "#slide-1")
    choice = page.locator(".slide.current .quiz details").first
    while not choice.count():
        page.keyboard.press("ArrowRight")
    choice.locator("summary").focus()
    page.keyboard.press("Space")
    assert choice.get_attribute("open") == "" and choice.is_visible()


def test_slides_start_in_the_middle_and_survive_a_touched_slider(page, visit):
    visit("04")
    live = explorer_of(page, "Prior df")
    page.get_by_role("button", name="Slides").click()
    assert live.is_visible() and page.locator(".slide:visible").count() == 1
    place = page.url
    slider = live.locator("input")
    slider.click()
    before = int(slider.input_value())
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("ArrowRight")
    assert not live.is_visible() and int(slider.input_value()) == before - 1
    page.mouse.click(5, 5)
    page.keyboard.press("ArrowLeft")
    assert page.url == place and page.evaluate("scrollX") == 0
    page.keyboard.press("Shift+ArrowLeft")
    assert int(slider.input_value()) == before - 2
    page.reload()
    live.locator("canvas").wait_for()

    solution = page.locator(".slide.current .solution details").first
    while not solution.count():
        page.keyboard.press("ArrowRight")
    while solution.get_attribute("open") is None:
        page.keyboard.press("ArrowDown")
        assert solution.count(), "the solution was skipped"
    page.keyboard.press("Escape")
    assert page.locator(".slide:visible").count() == page.locator(".slide").count()


def test_an_edited_copy_is_run_afresh_and_says_what_is_still(tmp_path, monkeypatch, capsys, page):
    switch_off_downloads(monkeypatch, tmp_path / "cache")
    start = """
import pathlib, voomkit as vk
from voomkit import explore, plots
from voomkit.course import setup
setup()
def scaled(k):
    view = lambda n: (plots.histogram([n], "x"), f"</script> {k * n**power} in all")
    return explore.Explorer(view, n=explore.slider("Size", [1, 2], 1))
k = 1
"""
    old = v4.new_output("display_data", {"text/plain": f"Saved {STILL}"})
    cells = [
        v4.new_code_cell(start),
        v4.new_code_cell("k = len(vk.datasets.nigerian().samples)"),
        v4.new_code_cell("scaled(k)", outputs=[old]),
        v4.new_code_cell("scaled(int(pathlib.Path('k.txt').read_text()))", outputs=[old]),
    ]
    for k, power in [(7, 1), (8, 1), (8, 2)]:  # neither new data nor new code may be met with cached frames
        edited = v4.new_notebook(cells=[v4.new_code_cell(f"power = {power}"), *cells])
        nbformat.write(edited, tmp_path / "01_airway.ipynb")
        (tmp_path / "k.txt").write_text(str(k), encoding="utf-8")
        assert main(["export", str(tmp_path / "site"), "--from", str(tmp_path)]) == 0
        assert re.search(r"01_airway.ipynb.*still sliders: 1.*DataUnavailable", capsys.readouterr().out)
        page.goto((tmp_path / "site" / "01_airway.html").as_uri())
        assert page.get_by_text("This is a still picture").count() == 1
        explorer_of(page, "Size").locator("input").press("End")
        page.get_by_text(f"</script> {k * 2**power} in all").wait_for()
    assert page.blocked == page.errors == []


def test_an_edited_lesson_runs_again_only_when_a_file_that_it_read_changes(tmp_path, monkeypatch):
    switch_off_downloads(monkeypatch, tmp_path / "cache")
    (course := tmp_path / "course").mkdir()
    code = "import helper, os; print(helper.word, open('../word.txt').read(), os.urandom(8).hex())"
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(code)]), course / "01_mine.ipynb")
    (course / "helper.py").write_text("word = 'one'")
    (tmp_path / "word.txt").write_text("two")

    def printed():
        assert main(["export", str(tmp_path / "site"), "--from", str(course)]) == 0
        return re.search(r"<pre>(\w+ \w+ \w+)", (tmp_path / "site" / "01_mine.html").read_text("utf-8"))[1]

    assert printed() == printed()
    (tmp_path / "word.txt").write_text("three")
    assert printed().startswith("one three")
    (course / "helper.py").write_text("word = 'four'")
    assert printed().startswith("four three")
