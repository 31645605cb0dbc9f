import numpy as np
import pandas as pd
import pytest

from voomkit.course import Answer, check, progress
from voomkit.course.answers import airway, shrinkage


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
        ("2", 2.0, "Not yet. The answer is a single number"),
        (True, 1, "Not yet. The answer is a single number"),
        ([1, [2, 3]], 2.0, "Not yet. The answer is a single number"),
        (pd.Series([2.0, 2.0]), 2.0, "Not yet. The answer is a single number"),
    ],
)
def test_check_replies(given, right, reply, capsys):
    check(given, Answer(right, "look again", {-right: "Mind the sign."}))
    assert capsys.readouterr().out.startswith(reply)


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
