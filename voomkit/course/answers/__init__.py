"""The answers to the numerical exercises, a module a lesson, worked out from the student's own data."""

import pandas as pd


def hits(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    return table[table["adj_p_value"] < fdr]
