"""The hits that a planned study should give."""

from typing import Any

import altair as alt
import pandas as pd

from voomkit.plots.general import xy
from voomkit.plots.theme import BLACK, TRUE, described, overlay


def expected_hits(
    plan: pd.DataFrame,
    real: pd.DataFrame | None = None,
    most: float | None = None,
    title: str = "",
    largest: int | None = None,
) -> alt.LayerChart:
    """`power`'s true hits by replicates, for one depth and fold change, in their range.

    real: rows of `rehearse`, drawn as rings.
    most, largest: the ends of the axes of hits and of replicates.
    """
    tallest = max(plan["true_high"].max(), 0 if real is None else real["true_hits"].max(), 1)
    axes: dict[str, Any] = {
        "x_title": "Replicates in each group",
        "y_title": "True hits",
        "x_limits": (0, 1.03 * (largest or plan["replicates"].max())),
        "y_limits": (0, most or 1.05 * tallest),
    }
    line = xy(plan, "replicates", "true_hits", title=title, **axes)
    band = line.properties(data=line.data.assign(y=plan["true_low"].array, high=plan["true_high"].array))
    layers = [
        band.mark_area(color=TRUE, opacity=0.2, clip=True).encode(y2="high:Q"),
        line.mark_line(color=TRUE, point=alt.OverlayMarkDef(color=TRUE, size=50), clip=True),
    ]
    text = "Expected true hits against the replicates in each group, in a band that shows the pilot's uncertainty."
    if real is not None:
        points = line.properties(data=pd.DataFrame({"x": real["replicates"], "y": real["true_hits"]}))
        layers.append(points.mark_point(color=BLACK, size=70))
        text += " Rings are the results of real studies."
    return described(overlay(*layers), text)
