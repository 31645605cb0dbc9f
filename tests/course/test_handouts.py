import re

import nbformat
import pytest
from lesson_checks import LESSONS, read, tagged
from nbformat import v4

from voomkit.cli import main

FIRST = LESSONS[0].name


def test_lessons_copies_the_course_and_nothing_else(tmp_path):
    folder = tmp_path / "my course" / "année 1"
    assert main(["lessons", str(folder)]) == 0
    assert sorted(path.name for path in folder.iterdir()) == [path.name for path in LESSONS]
    assert all(read(folder / path.name) == read(path) for path in LESSONS)


def test_a_student_copy_keeps_every_cell_but_the_solutions(tmp_path):
    assert main(["lessons", str(tmp_path), "--student"]) == 0
    for path in LESSONS:
        whole, copy = read(path), read(tmp_path / path.name)
        nbformat.validate(copy)
        assert copy.cells == [cell for cell in whole.cells if cell not in tagged(whole, "solution")]
        assert "Correct." not in (tmp_path / path.name).read_text(encoding="utf-8")


def test_lessons_keeps_work_and_restores_what_is_missing(tmp_path, capsys):
    main(["lessons", str(tmp_path)])
    (tmp_path / FIRST).write_text("my work", encoding="utf-8")
    (tmp_path / LESSONS[1].name).unlink()
    assert main(["lessons", str(tmp_path)]) == 0
    assert (tmp_path / FIRST).read_text(encoding="utf-8") == "my work"
    assert read(tmp_path / LESSONS[1].name) == read(LESSONS[1])
    assert re.findall(r"Kept your (\S+)\.", capsys.readouterr().out) == [FIRST]


def test_a_student_copy_is_refused_where_solutions_would_remain(tmp_path, capsys):
    main(["lessons", str(tmp_path)])
    assert main(["lessons", str(tmp_path), "--student"]) == 2
    assert "holds solutions" in capsys.readouterr().err
    assert read(tmp_path / FIRST) == read(LESSONS[0])


@pytest.mark.parametrize("command", ["lessons", "export"])
def test_a_file_is_not_a_folder(command, tmp_path, capsys):
    (tmp_path / "notes").write_text("mine", encoding="utf-8")
    assert main([command, str(tmp_path / "notes")]) == 2
    assert "choose another folder" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text(encoding="utf-8") == "mine"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["export", str(folder)]) == 0
    return folder


def test_the_pages_read_offline_from_first_to_last(site, page):
    page.goto((site / "index.html").as_uri())
    assert page.locator("dt a").count() == len(LESSONS)
    assert all(question.endswith("?") for question in page.locator("dd").all_inner_texts())
    page.locator("dt a").first.click()
    for path in LESSONS:
        page.wait_for_url(f"**/{path.stem}.html")
        lesson = read(path)
        figures = [
            o for cell in lesson.cells for o in cell.get("outputs", []) if "image/png" in o.get("data", {})
        ]
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == len(
            figures
        )
        assert page.locator("details:not([open])").count() >= len(tagged(lesson, "solution"))
        folded = page.locator("details").evaluate_all("all => all.map(d => d.textContent.trim())")
        assert "Solution" not in folded, "a solution lies outside its fold"
        assert page.locator(".bad-maths").count() == 0
        assert not re.search(r"\$|\\[a-z]{2}", " ".join(page.locator("p, li, math").all_text_contents()))
        if path != LESSONS[-1]:
            page.locator("a[rel=next]").first.click()
    assert page.blocked == page.errors == []


def test_student_pages_replace_those_with_solutions(tmp_path):
    main(["lessons", str(tmp_path / "all")])
    for path in LESSONS[1:]:
        (tmp_path / "all" / path.name).unlink()
    arguments = ["export", str(tmp_path / "site"), "--from", str(tmp_path / "all")]
    for extra, solutions in [([], True), (["--student"], False)]:
        assert main(arguments + extra) == 0
        text = "".join(path.read_text(encoding="utf-8") for path in (tmp_path / "site").glob("*.html"))
        assert ("<summary>Solution" in text) == solutions


def test_export_of_an_edited_lesson_keeps_text_as_text(tmp_path):
    printed = v4.new_output("stream", text="<b>gene</b>")
    cells = [
        v4.new_markdown_cell("# A & B\n\n$p < q$, $\\frac{1$ and [on](02_next.ipynb)"),
        v4.new_code_cell("print('<b>')", outputs=[printed]),
    ]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "01 #mine.ipynb")
    nbformat.write(v4.new_notebook(), tmp_path / "02_next.ipynb")
    assert main(["export", str(tmp_path / "site"), "--from", str(tmp_path)]) == 0
    html = (tmp_path / "site" / "01 #mine.html").read_text(encoding="utf-8")
    assert "<b>" not in html and "&lt;b&gt;gene" in html
    assert "<mi>p</mi>" in html and '<a href="02_next.html">on' in html
    assert 'href="01%20%23mine.html">A &amp; B' in (tmp_path / "site" / "index.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize("content", [None, b"", b"[1]", b"{}", b"\xff\xfe"])
def test_export_names_a_source_that_it_cannot_read(content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "01.ipynb").write_bytes(content)
    assert main(["export", str(tmp_path / "site"), "--from", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
