import re

import numpy as np
import pandas as pd
import pytest
from IPython import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from voomkit import InputError
from voomkit.course import Answer, check, check_parameters, progress, quiz
from voomkit.course.answers import airway, shrinkage
from voomkit.course.exercises import UNANSWERED, Scaffolds


@pytest.mark.parametrize(
    ("given", "right", "reply"),
    [
        (..., 2.0, "Replace the ..."),
        (2.01, 2.0, "Correct."),
        (np.float32(2), 2.0, "Correct."),
        (pd.Series([2.0]), 2.0, "Correct."),
        (2.1, 2.0, "Not yet. Hint: look again"),
        (-2, 2.0, "Not yet. Mind the sign."),
        (np.nan, 2.0, "Not yet. Hint"),
        (5013, np.int64(5014), "Not yet. Hint"),
        (5014.0, 5014, "Correct."),
        (0, 1e-20, "Not yet. Hint"),
        (1e-17, 0.0, "Correct."),
        (0.12, 0.1245, "Correct."),
        (0.1, 0.1245, "Not yet. Hint"),
        (5000, 5014, "Not yet. Hint"),
        (np.inf, np.inf, "Correct."),
        ((1, 882), 1882, "Not yet. Python reads a comma"),
        ("2", 2.0, "Not yet. The answer is a single number"),
        (True, 1, "Not yet. The answer is a single number"),
        ([1, [2, 3]], 2.0, "Not yet. The answer is a single number"),
        (pd.Series([2.0, 2.0]), 2.0, "Not yet. The answer is a single number"),
    ],
)
def test_check_replies(given, right, reply, capsys):
    check(given, Answer(right, "look again", {-right: "Mind the sign."}))
    assert capsys.readouterr().out.startswith(reply)


@pytest.mark.parametrize(("d", "reply"), [(67, "Correct."), (68, "Not yet. One more"), (69, "Not yet. Two")])
def test_a_listed_mistake_is_wrong_even_within_the_tolerance(d, reply, capsys):
    check(d / (d + 5), Answer(67 / 72, "", {68 / 73: "One more", 69 / 74: "Two", 67 / 72: "No mistake here"}))
    assert capsys.readouterr().out.startswith(reply)


@pytest.fixture
def run(capsys):
    """Run cells in an IPython shell, and return what they print."""
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.push({"check": check, "Answer": Answer, "check_parameters": check_parameters})
    shell.ast_transformers.append(Scaffolds())

    def run(*cells):
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return capsys.readouterr().out

    yield run
    InteractiveShell.clear_instance()
    shell.restore_sys_module_state()


@pytest.mark.parametrize(
    ("cell", "printed"),
    [
        ("n = 2\nbig = sum(x > ... for x in [1])\nprint(big)\ncheck(big, Answer(n, ''))", [UNANSWERED]),
        ("check(1, Answer(1, ''))\ncheck(2 ** ..., Answer(4, ''))", ["Correct.", UNANSWERED]),
        ("check(1, Answer(1, ''))  # ...\nprint('...')", ["Correct.", "..."]),
        ("def later(): ...\nprint('no exercise')", ["no exercise"]),
    ],
)
def test_a_scaffold_runs_as_far_as_its_first_blank(cell, printed, run):
    assert run(cell).splitlines() == printed


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plenty = 6761", "the wrong kind of thing"),
        ("plenty = None", "the wrong kind of thing"),
        ("plenty = 2 ^ 0.5", "a power with **"),
        ("import numpy\nplenty = 2 ^ numpy.float64(0.5)", "a power with **"),
        ("plenty = ~ dex", "does not know the name 'dex'"),
    ],
)
def test_an_answer_that_raises_an_error_gets_words_and_the_hint(line, words, run):
    (reply,) = run(f"{line}\ncheck(plenty.sum(), Answer(1, 'compare the column.'))").splitlines()
    assert reply.startswith("Not yet.") and words in reply and reply.endswith("Hint: compare the column.")


@pytest.mark.parametrize("cell", ["1 / 0", "check(1, Answer(1, ''))\n1 / 0"])
def test_errors_outside_an_exercise_are_raised_as_usual(cell, run):
    with pytest.raises(ZeroDivisionError):
        run(cell)


def test_only_an_unknown_parameter_stops_a_notebook(run):
    own = "fdr = 0.05  # a share\ngene: str = 'A'"
    with pytest.raises(InputError, match="Unknown parameter 'FDR'.*did you mean 'fdr'"):
        run(own, "# Parameters\ngene = 'B'\nFDR = 0.1\n", "check_parameters()")


def test_a_lesson_given_counts_points_to_the_templates(run):
    with pytest.raises(InputError, match="'counts'.*template_cohort"):
        run("fdr = 0.05", "# Parameters\ncounts = 'mine.csv'\n", "check_parameters()")


def test_a_readers_own_parameters_are_left_alone(run):
    assert run("fdr = 0.05", "check_parameters()", "# Parameters\nmine = 1", "check_parameters()") == ""


def test_a_quiz_folds_each_choice_over_its_own_feedback(run):
    with capture_output() as shown:
        quiz("Why?", right=("`p<q`", "So it is."), wrong={"<b>": "No.", "c": "Nor this."})
    data = shown.outputs[0].data
    folds = dict(re.findall(r"<summary>(.*)</summary>\n\n> (.*)", data["text/markdown"]))
    assert folds == {
        "<code>p&lt;q</code>": "**Correct.** So it is.",
        "&lt;b&gt;": "**Not quite.** No.",
        "c": "**Not quite.** Nor this.",
    }
    assert "Correct" not in data["text/plain"]


def test_an_answer_does_not_show_itself():
    assert "1234" not in repr(Answer(1234, "hint"))


def test_answers_agree_with_hand_calculations(table):
    assert airway.fraction_left(table).value == pytest.approx(2**-1.766912)  # limma's log-FC for DNM1
    assert shrinkage.shrunken_variance().value == pytest.approx(0.7525)
    assert shrinkage.own_share(5.825396).value == pytest.approx(0.92, abs=1e-4)


def test_progress_yields_every_item_and_prints_nothing(capsys):
    assert list(progress(range(3))) == [0, 1, 2]
    assert list(progress([])) == []
    assert capsys.readouterr() == ("", "")
