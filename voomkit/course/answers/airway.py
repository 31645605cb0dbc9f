"""Lesson 1."""

import pandas as pd

from voomkit import Counts, ebayes, lm_fit, top_table, voom
from voomkit.course.exercises import Answer


def fraction_left(table: pd.DataFrame) -> Answer:
    log_fc = table.set_index("symbol").loc["DNM1", "log_fc"]
    mistakes = {
        log_fc: "That is the log2 fold change; undo the logarithm.",
        2**-log_fc: "That is untreated over treated; mind the sign.",
        1 - 2**log_fc: "That is the fraction lost; give the fraction left.",
        100 * 2**log_fc: "That is a percentage; give a fraction.",
    }
    return Answer(2**log_fc, "a log2 fold change of x is a ratio of 2 ** x.", mistakes, tolerance=0.025)


def large_hits(table: pd.DataFrame) -> Answer:
    hit, size = table["adj_p_value"] < 0.01, table["log_fc"].abs()
    mistakes = {
        hit.sum(): "Those are all the hits; keep the large changes only.",
        (hit & (table["log_fc"] > 1)).sum(): "Count the genes that go down too, with .abs().",
        (hit & (size > 2)).sum(): "Twofold is a log2 fold change of 1.",
        ((table["p_value"] < 0.01) & (size > 1)).sum(): "Choose hits by adj_p_value, not by p_value.",
    }
    hint = "log_fc is a power of 2. Which power gives twofold?"
    return Answer((hit & (size > 1)).sum(), hint, mistakes)


def unpaired_hits(data: Counts, fdr: float) -> Answer:
    def hits(formula: str) -> int:
        table = top_table(ebayes(lm_fit(voom(data, formula))), "dex[trt] - dex[untrt]")
        return (table["adj_p_value"] < fdr).sum()

    hint = "write step 3's formula, in quotes, without the donors' column."
    return Answer(hits("~ dex"), hint, {hits("~ cell + dex"): "That is the paired analysis; leave cell out."})
