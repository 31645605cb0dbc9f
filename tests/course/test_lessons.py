"""The standard that every lesson meets, as it is stored."""

import ast
import json
import re

import nbformat
import pytest
from lesson_checks import COURSE, LESSONS, PARAMETERISED, read, tagged

from voomkit.course.exercises import CORRECT, WRONG
from voomkit.plots.theme import UNDESCRIBED


@pytest.fixture(scope="module", params=COURSE, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def lesson(path):
    return read(path)


# The guide and the templates are held only to what is not marked so.
lessons_only = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem, indirect=True)


def code(lesson):
    return [cell for cell in lesson.cells if cell.cell_type == "code"]


def outputs(lesson):
    return [output for cell in code(lesson) for output in cell.outputs]


def names(cell, context):
    nodes = list(ast.walk(ast.parse(cell.source)))
    found = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
    if context is ast.Store:
        found |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        found |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        found |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return found


@lessons_only
def test_opens_with_a_question_and_closes_with_key_points(path, lesson):
    opening = lesson.cells[0].source
    assert opening.startswith(f"# {int(path.name[:2])}. ")
    assert "?" in opening and "Objectives" in opening and re.search(r"Time\b.*\d+ minutes", opening)
    sections = [
        title
        for cell in lesson.cells
        if cell.cell_type == "markdown"
        for title in re.findall(r"^## (.*)", cell.source, re.MULTILINE)
    ]
    assert sections[-1] == "References" and "Key points" in sections[-3:]


@pytest.mark.parametrize("path", PARAMETERISED, ids=lambda path: path.stem, indirect=True)
def test_has_one_parameters_cell_and_other_values_for_it(lesson):
    (cell,) = tagged(lesson, "parameters")
    defaults = {}
    exec(cell.source, defaults)
    others = lesson.metadata.voomkit.test_parameters
    assert others and set(others) <= set(defaults)
    assert any(defaults[name] != value for name, value in others.items())


@lessons_only
def test_has_four_figures_stored_as_pictures(lesson):
    kinds = [kind for output in outputs(lesson) for kind in output.get("data", {})]
    assert kinds.count("image/png") >= 4
    assert set(kinds) <= {"image/png", "text/plain", "text/html", "text/markdown", "text/latex"}


@lessons_only
def test_asks_for_a_prediction_before_each_explorer(lesson):
    asked = False
    for cell in lesson.cells:
        asked = asked or (cell.cell_type == "markdown" and "Predict" in cell.source)
        if "to move the controls" in json.dumps([o.get("data", {}) for o in cell.get("outputs", [])]):
            assert asked or cell in tagged(lesson, "solution"), cell.source
            asked = False


@lessons_only
def test_has_three_exercises_each_with_a_folded_solution(lesson):
    def letter(cell):
        if cell in tagged(lesson, "exercise"):
            return "E" if cell.source.startswith("### Exercise") else "e"
        return "s" if cell in tagged(lesson, "solution") else "."

    pattern = "".join(map(letter, lesson.cells))
    assert pattern.count("E") >= 3
    assert re.fullmatch(r"(\.|Ee*s+(e+s+)*)*", pattern), pattern
    for cell in tagged(lesson, "solution"):
        if cell.cell_type == "code":
            assert cell.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}
        else:
            assert cell.source.startswith("<details>")


@lessons_only
def test_solutions_pass_their_own_checks(lesson):
    checked = [
        cell for cell in tagged(lesson, "solution") if cell in code(lesson) and "check(" in cell.source
    ]
    assert checked
    for cell in checked:
        printed = "".join(output.get("text", "") for output in cell.outputs)
        assert CORRECT in printed and WRONG not in printed


@lessons_only
def test_exercises_give_a_scaffold_and_not_a_bare_blank(lesson):
    for cell in tagged(lesson, "exercise"):
        assert not re.search(r"^answer = \.\.\.\s*$", cell.source, re.MULTILINE), cell.source


@lessons_only
def test_has_two_or_three_quizzes_with_their_code_folded(lesson):
    quizzes = tagged(lesson, "quiz")
    assert 2 <= len(quizzes) <= 3
    for cell in quizzes:
        assert cell.metadata.jupyter == {"source_hidden": True}
        assert cell.outputs[0].data["text/markdown"].count("<details>") >= 3


def test_explorers_fit_beside_the_file_browser_at_1280_pixels(lesson):
    """JupyterLab then leaves 833 pixels, and a browser's fonts can make a chart 30 wider than its picture."""
    for output in outputs(lesson):
        if "to move the controls" in output.get("data", {}).get("text/plain", ""):
            assert output.metadata["image/png"]["width"] <= 803, output.data["text/plain"]


def test_every_figure_says_what_it_shows(lesson):
    for cell in code(lesson):
        for data in (output.data for output in cell.outputs if "image/png" in output.get("data", {})):
            text = data["text/plain"].splitlines()[0]
            assert len(text.split()) >= 6, cell.source
            assert not text.startswith(UNDESCRIBED) and "to move the controls" not in text, cell.source


def test_runs_without_its_solutions(lesson):
    kept, dropped = set(), set()
    for cell in code(lesson):
        if cell in tagged(lesson, "solution"):
            dropped |= names(cell, ast.Store)
        else:
            kept |= names(cell, ast.Store)
            assert not names(cell, ast.Load) & (dropped - kept), cell.source


def test_code_cells_are_short(lesson):
    lengths = [
        len([line for line in cell.source.splitlines() if line])
        for cell in code(lesson)
        if cell not in tagged(lesson, "quiz")
    ]
    assert max(lengths) <= 14
    assert sum(lengths) / len(lengths) <= 6


def test_is_stored_whole_small_and_clean(path, lesson):
    nbformat.validate(lesson)
    assert path.stat().st_size < 1_500_000
    assert set(lesson.metadata) == {"kernelspec", "language_info", "voomkit"}
    assert [cell.execution_count for cell in code(lesson)] == list(range(1, len(code(lesson)) + 1))
    for output in outputs(lesson):
        assert output.output_type != "error" and output.get("name") != "stderr", output
        text = output.get("text") or output.data.get("text/plain", "")
        assert not re.search(r"\wWarning:|site-packages|(?<![\w.])/(tmp|home|work|Users)/", text), text


def test_every_cell_is_compared_and_has_a_slide_type(lesson):
    assert lesson.cells[0].metadata.slideshow.slide_type == "slide"
    for cell in lesson.cells:
        assert cell.metadata.slideshow.slide_type in ("slide", "subslide", "fragment", "skip", "notes", "")
        assert "nbval" not in f"{cell.source} {cell.metadata}".lower()


def test_the_first_five_need_no_download(path, lesson):
    assert path.name > "06" or not lesson.metadata.voomkit.get("datasets")
