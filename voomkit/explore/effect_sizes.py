"""An explorer of shrunken fold changes."""

from typing import Any

import numpy as np
import pandas as pd

from voomkit.explore.base import Explorer, panels, slider
from voomkit.plots.general import lines, scatter
from voomkit.plots.theme import described, diagonal, overlay, rule

_WIDTHS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 5)


def prior_width(b: pd.Series, se: pd.Series, held_out: pd.Series, top: int = 200) -> Explorer:
    """Move the SD of a normal prior, and compare the shrunken estimates with those of other samples.

    b, se: each gene's log2 fold change and its standard error.
    held_out: the same genes' fold changes in samples that had no part in `b`.
    """
    shrunken = {tau: b * tau**2 / (tau**2 + se**2) for tau in _WIDTHS}
    errors = pd.Series({tau: np.sqrt(((shrunken[tau] - held_out) ** 2).mean()) for tau in _WIDTHS})
    unshrunken = np.sqrt(((b - held_out) ** 2).mean())
    curve = pd.DataFrame({"Prior SD": errors.index, "Error over all genes (log2)": errors})
    background = overlay(lines(curve, *curve.columns, log="x"), rule(y=unshrunken))
    winners = b.abs().nlargest(top).index
    sign, limit = np.sign(b[winners]), float(np.ceil(max(b.abs().max(), held_out.abs().max())))
    x, y, found = "Shrunken change (log2)", "Change in the repeat (log2)", sign * held_out[winners]

    def view(tau: float) -> tuple[Any, str]:
        points = pd.DataFrame({x: sign * shrunken[tau][winners], y: found})
        cloud = scatter(points, x, y, title=f"The top {top} genes", x_limits=(0, limit), y_limits=(-2, limit))
        here = scatter(curve.loc[[tau]], *curve.columns, log="x")
        text = (
            "The top genes' changes in the repeat against their shrunken ones, and the error against the prior's SD. "
            "The error is high for a narrow prior, and least for a middling one."
        )
        return described(panels(overlay(cloud, diagonal(0, limit)), overlay(background, here)), text), (
            f"The error is {errors[tau]:.3f}, against {unshrunken:.3f} with no shrinkage.\n"
            f"The top {top} average {points[x].mean():.2f} when shrunken, and {found.mean():.2f} in the repeat."
        )

    return Explorer(view, tau=slider("Prior SD (log2)", _WIDTHS, 5))
