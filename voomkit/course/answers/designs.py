"""Lesson 12."""

import pandas as pd

from voomkit import ModeratedFit, top_table
from voomkit.course.answers import hits
from voomkit.course.exercises import Answer


def interaction(means: pd.DataFrame) -> Answer:
    steps = means["pregnant"] - means["virgin"]
    right = steps["luminal"] - steps["basal"]
    mistakes = {
        -right: "That is basal minus luminal; turn it round.",
        steps["luminal"]: "That is the step in luminal cells alone; take the basal step from it.",
        steps.sum(): "Subtract the basal step, with its sign.",
    }
    hint = "in each row, take virgin from pregnant; then take the basal result from the luminal one."
    return Answer(right, hint, mistakes, tolerance=0.02)


def replicates_for_interaction() -> Answer:
    mistakes = {
        2: "With two a group, the sum is 4 / 2, which is twice the 2 / 2 of one step.",
        3: "4 / 3 is still above 2 / 2.",
        8: "That would more than do; the variance needs only to be halved.",
        16: "That is the number in all four groups together.",
    }
    return Answer(4, "four weights of 1 or -1 give a variance of 4 / n, which must equal 2 / 2.", mistakes)


def pregnancy_hits(fit: ModeratedFit, fdr: float) -> Answer:
    basal, luminal = (f"(cell[{c}]:stage[pregnant] - cell[{c}]:stage[virgin])" for c in ("basal", "luminal"))
    right, added = (len(hits(top_table(fit, f"{luminal} {sign} {basal}"), fdr)) for sign in "-+")
    mistakes = {added: "The two steps run opposite ways; make both pregnant minus virgin."}
    return Answer(right, "copy the line above, and change basal to luminal in both places.", mistakes)


def df_with_mice() -> Answer:
    mistakes = {
        6: "That is the df without the mice.",
        1: "Five columns for mice would be too many: the stages already tell the three pairs apart.",
        9: "That is the number of coefficients; take it from the 12 samples.",
    }
    hint = "each stage has two mice, and so needs one more coefficient to tell them apart."
    return Answer(3, hint, mistakes)
