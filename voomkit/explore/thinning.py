"""Most of a repaint goes on points that lie on top of one another, and nobody sees them."""

import numpy as np
import pandas as pd

from voomkit.plots.theme import HALF_WIDTH, HEIGHT

_PIXELS = 1.5  # a third of a point's diameter


def in_front(x: pd.Series, y: pd.Series) -> np.ndarray:
    """True for the first of the points that fall on each spot of a half-width chart."""
    return ~pd.Series(_spot(x, HALF_WIDTH) * HEIGHT + _spot(y, HEIGHT)).duplicated().to_numpy()


def _spot(values: pd.Series, pixels: int) -> np.ndarray:
    span = (values.max() - values.min()) or 1
    return np.round((values - values.min()).to_numpy() / span * pixels / _PIXELS)
