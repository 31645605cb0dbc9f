"""Raw fold changes, before any statistics."""

import altair as alt
import numpy as np
import pandas as pd

from voomkit.plots.general import scatter
from voomkit.plots.theme import FALSE, HIT, NOT_HIT, beside, overlay, rule


def ratio_by_count(log_ratio: pd.Series, reads: pd.Series, title: str = "") -> alt.LayerChart:
    """Each gene's log2 ratio against its total reads, with those beyond twofold in colour."""
    colours = {"more than twofold": HIT, "twofold or less": NOT_HIT}
    frame = pd.DataFrame({"Reads in all samples": reads, "log2 fold change": log_ratio})
    frame["size"] = np.where(frame["log2 fold change"].abs() > 1, *colours)
    points = scatter(frame.drop_duplicates(), *frame.columns, title=title, log="x", colors=colours)
    return overlay(points, rule(y=1), rule(y=-1))


def ladder(sham: pd.Series, real: pd.Series) -> alt.HConcatChart:
    """The genes called after each stage of an analysis, in a sham comparison (all false) and a real one."""
    scale = alt.Scale(domain=[0, 1.25 * max(sham.max(), real.max(), 1)], nice=False)

    def panel(called: pd.Series, title: str, color: str, named: bool) -> alt.LayerChart:
        frame = pd.DataFrame({"stage": called.index, "genes": called.to_numpy()})
        stages = alt.Axis(title=None, labels=named, ticks=False, labelLimit=300, labelPadding=8)
        base = alt.Chart(frame, title=title, height=45 * len(frame)).encode(
            x=alt.X("genes:Q", title="Genes called", scale=scale, axis=alt.Axis(tickCount=3)),
            y=alt.Y("stage:N", scale=alt.Scale(domain=list(called.index)), axis=stages),
        )
        numbers = base.mark_text(align="left", dx=5).encode(text=alt.Text("genes:Q", format=","))
        return overlay(base.mark_bar(color=color), numbers)

    return beside(panel(sham, "Sham: all false", FALSE, True), panel(real, "The drug", HIT, False), width=250)
