import os
import re
import subprocess
import sys
from base64 import b64encode

import nbformat
import pytest
from lesson_checks import COURSE, LESSONS, read, tagged
from nbformat import v4

from voomkit.cli import main
from voomkit.course.handouts.pages import prose
from voomkit.course.handouts.source import needed_code
from voomkit.staging import staged

FIRST = LESSONS[0].name
NUMBERED = [path for path in COURSE if path.name[0].isdigit()]


def test_lessons_copies_the_course_and_nothing_else(tmp_path):
    folder = tmp_path / "my course" / "année 1"
    assert main(["lessons", str(folder)]) == 0
    assert sorted(path.name for path in folder.iterdir()) == [path.name for path in COURSE]
    assert all(read(folder / path.name) == read(path) for path in COURSE)


def test_lessons_names_a_folder_that_the_console_cannot_spell(tmp_path):
    command = [sys.executable, "-m", "voomkit", "lessons", tmp_path / "Wrocław"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"Wroc" in printed and (tmp_path / "Wrocław" / FIRST).is_file()


def test_a_student_copy_keeps_every_cell_but_the_solutions(tmp_path):
    assert main(["lessons", str(tmp_path), "--student"]) == 0
    for path in LESSONS:
        whole, copy = read(path), read(tmp_path / path.name)
        nbformat.validate(copy)
        assert copy.cells == [cell for cell in whole.cells if cell not in tagged(whole, "solution")]
        assert "Correct." not in str([cell for cell in copy.cells if cell not in tagged(copy, "quiz")])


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
    assert main(["export", str(folder), "--still"]) == 0
    return folder


def test_the_pages_read_offline_from_first_to_last(site, page):
    page.goto((site / "index.html").as_uri())
    assert page.locator("dt a").count() == len(NUMBERED)
    assert sum(question.endswith("?") for question in page.locator("dd").all_inner_texts()) >= len(LESSONS)
    page.locator("dt a").first.click()
    page.set_viewport_size({"width": 360, "height": 700})
    for path in NUMBERED:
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
        assert page.locator("img:not([alt]), img[alt=''], img[alt='<chart>']").count() == 0
        assert page.locator(".quiz .highlight").count() == 0, "a quiz's code gives its answer"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, "too wide for a phone"
        for link in page.locator("main a[href*='.html#']").evaluate_all(
            "all => all.map(a => a.attributes.href.value)"
        ):
            file, anchor = link.split("#")
            assert f'id="{anchor}"' in (site / file).read_text(encoding="utf-8"), link
        if path != NUMBERED[-1]:
            page.locator("a[rel=next]").first.click()
    assert page.blocked == page.errors == []


def test_student_pages_replace_those_with_solutions(tmp_path):
    arguments = ["export", str(tmp_path / "site"), "--only", "1", "--still"]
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
    assert main(["export", str(tmp_path / "site"), "--from", str(tmp_path), "--still"]) == 0
    html = (tmp_path / "site" / "01 #mine.html").read_text(encoding="utf-8")
    assert "<b>" not in html and "&lt;b&gt;gene" in html
    assert "<mi>p</mi>" in html and '<a href="02_next.html">on' in html
    assert 'href="01%20%23mine.html">A &amp; B' in (tmp_path / "site" / "index.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("$a_1 * b_2 * c$", "<msub><mi>b</mi><mn>2</mn></msub>"),
        ("| x |\n|---|\n| $|t|$ |", "<td><math"),
        ("$$a\n+ b$$", 'display="block"'),
        ("`$HOME` and `$PATH`", "<code>$HOME</code> and <code>$PATH</code>"),
        (r"\$5 or \$6", "$5 or $6"),
        ("## Key `points`", '<h2 id="Key-points">'),
        ("## When $p<q$", '<h2 id="When-p&lt;q">When <math'),
        ("![x](attachment:a.png)", 'src="data:image/png;base64,QUJD"'),
        ("![x](my%20figure.png)", f'src="data:image/png;base64,{b64encode(b"drawn").decode()}"'),
        ("<img width=9 src='my figure.png'>", 'src="data:image/png;base64,'),
    ],
)
def test_prose_is_read_as_jupyterlab_reads_it(markdown, html, tmp_path):
    (tmp_path / "my figure.png").write_bytes(b"drawn")
    assert html in prose(markdown, tmp_path, {"a.png": {"image/png": "QUJD"}})


def test_only_chooses_lessons_by_number(tmp_path):
    assert main(["export", str(tmp_path), "--still", "--only", "2, 05", "--only", "2-3"]) == 0
    assert sorted(path.name[:2] for path in tmp_path.glob("*.html")) == ["02", "03", "05", "in"]


def test_only_leaves_the_other_pages_and_warns_of_their_solutions(tmp_path, capsys):
    assert main(["export", str(tmp_path), "--still", "--only", "1"]) == 0
    first = next(tmp_path.glob("01*")).read_bytes()
    assert main(["export", str(tmp_path), "--still", "--only", "2", "--student"]) == 0
    assert next(tmp_path.glob("01*")).read_bytes() == first
    assert re.findall(r'href="(\d+)', (tmp_path / "index.html").read_text(encoding="utf-8")) == ["01", "02"]
    assert "'01_airway.html' still show solutions" in capsys.readouterr().out


def test_no_command_deletes_the_files_of_another(tmp_path):
    with staged(tmp_path, job="report") as new:
        (new / "report.html").write_text("results", encoding="utf-8")
    assert main(["lessons", str(tmp_path)]) == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    assert main(["export", str(tmp_path), "--still", "--only", "1"]) == 0
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    "cells",
    [
        ["x = 1", "unused = 1 / 0", "x = x + 1", "result = x"],
        ["x = 1", "x += 1; unused = 1 / 0", "result = x"],
        ["x = [1]", "x.append(2); x[0] = 5; unused = 1 / 0", "result = x"],
        ["def f(): return y", "y = 2; unused = 1 / 0", "result = f()"],
        ["x = 1", "for k in (1, 2):\n    x += k\nunused = 1 / 0", "result = x"],
        ["x = 1", "print(1 / 0); y = 2", "result = x; print(x)"],
        ["x = 1", "unused = [1 / 0 for x in (2, 3)]", "result = x"],
        ["x = 1 / 0", "x, y = 2, 3", "result = x"],
        ["x = [1]", "(y, *z), x[0] = (2, 3), 4", "result = x, z"],
        [
            "import numpy as np",
            "rng = np.random.default_rng(0); draw = lambda: rng.normal()",
            "unused = 1 / 0; draw()",
            "result = rng.normal()",
        ],
        [
            "import numpy as np",
            "unused = 1 / 0; rng = np.random.default_rng(0)",
            "def draw(): return rng.normal()",
            "first = draw()",
            "result = draw()",
        ],
    ],
)
def test_only_what_a_cell_depends_on_is_run(cells):
    exec("\n".join(cells).replace("1 / 0", "0"), whole := {})
    exec("\n".join(needed_code(cells, [cell.startswith("result") for cell in cells])), part := {})
    assert part["result"] == whole["result"]


@pytest.mark.parametrize("numbers", ["99", "1,99", "airway", "5-1"])
def test_only_refuses_what_names_no_lesson(numbers, tmp_path, capsys):
    assert main(["export", str(tmp_path), "--only", numbers]) == 2
    assert FIRST in capsys.readouterr().err


@pytest.mark.parametrize("content", [None, b"", b"[1]", b"{}", b"\xff\xfe"])
def test_export_names_a_source_that_it_cannot_read(content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "01.ipynb").write_bytes(content)
    assert main(["export", str(tmp_path / "site"), "--from", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
