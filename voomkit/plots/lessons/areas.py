"""A histogram whose area is divided among colours."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from voomkit.plots.general import colour


def areas(
    parts: Mapping[str, tuple[str, pd.DataFrame]], x_title: str, y_title: str, title: str = ""
) -> alt.Chart:
    """`parts` maps a name to a colour and its bars (`x` to `x2`, `y` high). Each is drawn over the last."""
    bars = pd.concat(frame.assign(area=name) for name, (_, frame) in parts.items())
    by_part = colour("area", {name: color for name, (color, _) in parts.items()})
    return (
        alt.Chart(bars, title=title)
        .mark_rect(clip=True)
        .encode(
            x=alt.X(
                "x:Q", title=x_title, scale=alt.Scale(nice=False), axis=alt.Axis(format=".3~g", tickCount=5)
            ),
            x2="x2:Q",
            y=alt.Y("y:Q", title=y_title),
            y2=alt.datum(0),
            color=by_part.legend(title=None, orient="bottom", columns=2),
        )
    )
