"""Raw fold changes, before any statistics."""

import altair as alt
import numpy as np
import pandas as pd

from voomkit.plots.general import scatter
from voomkit.plots.theme import GREY, VERMILION, overlay, rule


def ratio_by_count(log_ratio: pd.Series, reads: pd.Series, title: str = "") -> alt.LayerChart:
    """Each gene's log2 ratio against its total reads, with those beyond twofold in colour."""
    colours = {"more than twofold": VERMILION, "twofold or less": GREY}
    frame = pd.DataFrame({"Reads in all samples": reads, "log2 fold change": log_ratio})
    frame["size"] = np.where(frame["log2 fold change"].abs() > 1, *colours)
    points = scatter(frame.drop_duplicates(), *frame.columns, title=title, log="x", colors=colours)
    return overlay(points, rule(y=1), rule(y=-1))
