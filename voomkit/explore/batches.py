"""Explorers of sample maps and batches: finding a principal component, and testing corrected values."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from voomkit.errors import InputError
from voomkit.explore.base import Explorer, slider
from voomkit.method.design.design import model_matrix
from voomkit.method.steps.batches import remove_batch_effect
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table
from voomkit.plots.general import histogram, scatter
from voomkit.plots.theme import BLACK, GREY, beside, described, overlay, rule
from voomkit.simulate.model import generator

_GENES, _REPLICATES, _BINS = 4000, 10, 20


def principal_component(values: pd.DataFrame, by: pd.Series) -> Explorer:
    """Turn a line through the samples, to find the direction in which two genes' values spread most.

    values: the log2 values of two genes, a row each.
    by: a label for each sample, which colours it.
    """
    points = (values.T - values.mean(axis=1)).to_numpy()
    if len(values) != 2 or not np.isfinite(points).all() or not points.any():
        raise InputError("Give a table of two genes that vary, with a row each and no missing value.")
    limit = 1.1 * np.linalg.norm(points, axis=1).max()
    frame = pd.DataFrame(points, values.columns, ["x", "y"]).assign(group=by)
    axes: dict[str, Any] = {"x_limits": (-limit, limit), "y_limits": (-limit, limit)}
    axes |= {"x_title": "Gene 1, less its mean (log2)", "y_title": "Gene 2, less its mean (log2)"}
    samples = scatter(frame, "x", "y", "group", **axes).properties(width=340, height=340)

    def segments(starts: np.ndarray, ends: np.ndarray, colour: str) -> alt.Chart:
        table = pd.DataFrame(np.column_stack([starts, ends]), columns=["x", "y", "x2", "y2"])
        return alt.Chart(table).mark_rule(color=colour).encode(x="x:Q", y="y:Q", x2="x2:Q", y2="y2:Q")

    def view(angle: float) -> tuple[Any, str]:
        direction = np.array([[np.cos(np.radians(angle)), np.sin(np.radians(angle))]])
        scores = points @ direction.T
        line = segments(-limit * direction, limit * direction, BLACK)
        chart = overlay(segments(points, scores @ direction, GREY), line, samples)
        text = "Samples placed by two genes, each joined to its nearest point on a line through their centre."
        return described(chart, text), (
            f"Score = {direction[0, 0]:.2f} × gene 1 + {direction[0, 1]:.2f} × gene 2.\n"
            f"The line keeps {np.square(scores).sum() / np.square(points).sum():.0%} of the variance."
        )

    return Explorer(view, angle=slider("Angle of the line", range(0, 180, 10), 0, "{:g}°"))


def corrected_tests(seed: int = 0) -> Explorer:
    """Test genes that do not change, in two batches: ignoring them, after correcting, and with them in the design.

    There are ten samples in each group and in each batch. The tests are ordinary t-tests.
    """
    rng = generator(seed)
    noise = pd.DataFrame(rng.normal(8, 1, (_GENES, 2 * _REPLICATES))).rename(columns=str)
    shifts = rng.normal(size=_GENES)

    def view(together: int, strength: float) -> tuple[Any, str]:
        apart = _REPLICATES - together
        batch = np.repeat(["first", "second"] * 2, [together, apart, apart, together])
        sheet = pd.DataFrame({"group": np.repeat(["A", "B"], _REPLICATES), "batch": batch}, noise.columns)
        groups, both = model_matrix("~ group", sheet), model_matrix("~ batch + group", sheet)
        values = noise + strength * np.outer(shifts, batch == "second")
        corrected = remove_batch_effect(values, "batch", design=groups)
        corrected.attrs.clear()  # the mark by which lm_fit refuses what is shown here to fail
        ways = {
            "Batch ignored": (values, groups),
            "Corrected, then tested": (corrected, groups),
            "Batch in the design": (values, both),
        }
        panels, shares = [], []
        for name, way in ways.items():
            p = top_table(ebayes(lm_fit(*way), df_prior=0), "group[B] - group[A]")["p_value"]
            bars = histogram(p, "p-value", bins=np.linspace(0, 1, _BINS + 1), title=name)
            panels.append(overlay(bars, rule(y=_GENES / _BINS)))
            shares.append(f"{name}: p < 0.05 for {(p < 0.05).mean():.1%} of the genes.")
        text = (
            "Three histograms of p-values for unchanged genes. When the batches are unbalanced, only the one "
            "with the batch in the design is flat."
        )
        return described(beside(*panels, width=200).resolve_scale(y="shared"), text), "\n".join(shares)

    return Explorer(
        view,
        together=slider("A : B in the first batch", range(5, 10), 8, lambda k: f"{k} : {_REPLICATES - k}"),
        strength=slider("Batch effect (SDs of noise)", (0, 0.5, 1, 2), 1),
    )
