"""Lesson 7."""

import pandas as pd

from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def residual_df() -> Answer:
    mistakes = {
        12: "Did you count the intercept?",
        10: "Two batches need only one coefficient beside the intercept.",
        3: "Count samples, not time points.",
    }
    return Answer(11, "take the number of coefficients from the number of samples.", mistakes)


def missed_by_line(table: pd.DataFrame, line_table: pd.DataFrame, fdr: float) -> Answer:
    curve, line = set(hits(table, fdr).index), set(hits(line_table, fdr).index)
    mistakes = {
        len(curve) - len(line): "The line finds some genes that the curve misses; compare the ids.",
        len(curve): "Nothing was taken away. Give the ids, line_hits.index, and not the whole table.",
        0: "That takes away too much: the ids of the line's hits are line_hits.index.",
    }
    return Answer(len(curve - line), "take the ids of each table's hits, and use .difference().", mistakes)


def expected_in_term() -> Answer:
    mistakes = {15.0: "The other half of the genome was not tested, so it could never be on the list."}
    hint = "the list is what fraction of the universe? Expect the same fraction of the term."
    return Answer(30.0, hint, mistakes)
