"""Answers for lesson 7."""

import pandas as pd

from voomkit.course.exercises import Answer


def residual_df() -> Answer:
    return Answer(
        11,
        hint="Take the number of coefficients from the number of samples.",
        mistakes={
            12: "Did you count the intercept?",
            10: "Two batches need only one coefficient beside the intercept.",
            3: "Count samples, not time points.",
        },
    )


def missed_by_line(table: pd.DataFrame, line_table: pd.DataFrame, fdr: float) -> Answer:
    curve, line = (set(each.index[each["adj_p_value"] < fdr]) for each in (table, line_table))
    return Answer(
        len(curve - line),
        hint="Take the ids of each table's hits, and use .difference().",
        mistakes={
            len(curve) - len(line): "The line finds some genes that the curve misses; compare the ids.",
            len(curve): "Nothing was taken away. Give the ids, line_hits.index, and not the whole table.",
            0: "That takes away too much: the ids of the line's hits are line_hits.index.",
        },
    )


def expected_in_term() -> Answer:
    return Answer(
        30.0,
        hint="The list is what fraction of the universe? Expect the same fraction of the term.",
        mistakes={15.0: "The other half of the genome was not tested, so it could never be on the list."},
    )
