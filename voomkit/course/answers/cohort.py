"""Lesson 6."""

import pandas as pd

from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def large_changes(table: pd.DataFrame, fdr: float) -> Answer:
    changes = hits(table, fdr)["log_fc"]
    unadjusted = table.loc[table["p_value"] < fdr, "log_fc"]
    mistakes = {
        len(changes): "Those are all the hits; keep the large changes only.",
        (unadjusted.abs() > 1).sum(): "Choose hits by adj_p_value, not by p_value.",
        (changes.abs() > 2).sum(): "log_fc is in log2 units, so twofold is 1 and fourfold is 2.",
        (changes > 1).sum(): "Count the genes that go down too, with .abs().",
    }
    return Answer((changes.abs() > 1).sum(), "log_fc is a power of 2. Which power gives twofold?", mistakes)


def effective_size() -> Answer:
    mistakes = {1 + 199 * 0.05: "That is the variance inflation factor; divide the set's size by it."}
    hint = "the set is worth m / VIF genes, with VIF = 1 + (m - 1) rho."
    return Answer(200 / (1 + 199 * 0.05), hint, mistakes)


def rotations_needed() -> Answer:
    mistakes = {19: "That reaches p = 0.05 before the adjustment for 2,000 sets."}
    hint = "the top set of 2,000 must reach p = 0.05 / 2,000, and ROAST's least p is 1 / (rotations + 1)."
    return Answer(39_999.0, hint, mistakes)
