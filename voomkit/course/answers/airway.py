"""Lesson 1."""

import pandas as pd

from voomkit import Counts, ebayes, lm_fit, top_table, voom
from voomkit.course.answers import hits
from voomkit.course.answers.capstone import share_left
from voomkit.course.answers.cohort import large_changes
from voomkit.course.exercises import Answer


def fraction_left(table: pd.DataFrame) -> Answer:
    return share_left(table.set_index("symbol").loc["DNM1", "log_fc"])


def large_hits(table: pd.DataFrame) -> Answer:
    return large_changes(table, 0.01)


def unpaired_hits(data: Counts, fdr: float) -> Answer:
    def count(formula: str) -> int:
        return len(hits(top_table(ebayes(lm_fit(voom(data, formula))), "dex[trt] - dex[untrt]"), fdr))

    mistakes = {count("~ cell + dex"): "That is the paired analysis; leave cell out."}
    return Answer(count("~ dex"), "write step 3's formula, in quotes, without the donors' column.", mistakes)
