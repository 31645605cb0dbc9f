"""Leave out points that others would hide, because drawing them takes most of a chart's time."""

import numpy as np
import pandas as pd

from voomkit.plots.theme import HALF_WIDTH, HEIGHT

_PIXELS = 1.5  # a third of a point's diameter


def in_front(x: pd.Series, y: pd.Series, cells: int | None = None) -> np.ndarray:
    """True for the first point on each spot of a half-width chart, or of a grid with `cells` a side."""
    across, down = (cells, cells) if cells else (HALF_WIDTH / _PIXELS, HEIGHT / _PIXELS)
    return ~pd.Series(_spot(x, across) * (round(down) + 1) + _spot(y, down)).duplicated().to_numpy()


def _spot(values: pd.Series, cells: float) -> np.ndarray:
    span = (values.max() - values.min()) or 1
    return np.round((values - values.min()).to_numpy() / span * cells)
