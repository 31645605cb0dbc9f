"""Every lesson is run once more: with other parameters, and with wrong answers to each exercise."""

import ast
import os
from pathlib import Path

import nbformat
import pytest
from lesson_checks import COURSE, read, require_data, tagged
from offline import switch_off_downloads

from voomkit.course.exercises import CORRECT, UNANSWERED, WRONG
from voomkit.report.kernel import execute

WRONG_ANSWERS = ["7", "'seven'", "None", "pd.DataFrame({'a': [1, 2], 'b': [3, 4]})"]


@pytest.mark.parametrize("path", COURSE, ids=lambda path: path.stem)
def test_lesson_runs_with_other_parameters_and_wrong_answers(path, tmp_path, monkeypatch):
    stored = read(path)
    require_data(path)
    if not stored.metadata.voomkit.get("datasets"):
        switch_off_downloads(monkeypatch, tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    parameters = dict(stored.metadata.voomkit.get("test_parameters", {}))
    nbformat.write(with_wrong_answers(read(path)), attempted := tmp_path / path.name)
    executed = execute(
        attempted, parameters=parameters, cwd=tmp_path, preload="no_drawing"
    )  # nbval draws them

    attempts = tagged(executed, "attempt")
    assert attempts or path.name.startswith("template")
    for cell in attempts:
        assert "".join(printed([cell])).splitlines()[-1].startswith((WRONG, UNANSWERED, CORRECT)), cell.source
    if parameters:
        own = [cell for cell in executed.cells if cell not in attempts]
        assert len(tagged(executed, "injected-parameters")) == 1
        assert printed(own) != printed(stored.cells), "the parameters changed nothing"
    assert not [text for text in printed(tagged(executed, "solution")) if WRONG in text]
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr" or "evalue" in output]


def with_wrong_answers(lesson):
    """Follow each exercise with copies in which every blank holds a number, a string, None or a table."""
    for cell in tagged(lesson, "exercise"):
        if cell.cell_type == "code" and "..." in (code := ast.unparse(ast.parse(cell.source))):
            after = lesson.cells.index(cell) + 1
            lesson.cells[after:after] = [
                nbformat.v4.new_code_cell(code.replace("...", f"({wrong})"), metadata={"tags": ["attempt"]})
                for wrong in WRONG_ANSWERS
            ]
    return lesson


def printed(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [text for output in outputs if (text := output.get("text") or output.data.get("text/plain"))]
