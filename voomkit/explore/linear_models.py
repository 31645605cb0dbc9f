"""Explorers of linear models: the t-test, a covariate, a principal component and a batch."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy import special

from voomkit.errors import InputError, require_whole
from voomkit.explore.base import Explorer, panels, slider
from voomkit.method.design.design import model_matrix
from voomkit.method.steps.batches import remove_batch_effect
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import Fit, lm_fit
from voomkit.method.steps.tables import top_table
from voomkit.plots.general import histogram, scatter, strip
from voomkit.plots.lessons.linear_models import EXPRESSION, fitted_lines, power
from voomkit.plots.theme import BLACK, GREY, described, overlay, rule
from voomkit.simulate.model import generator

_EXPERIMENTS = 5000
_REPLICATES = (2, 3, 5, 10, 20)
_GENES, _GROUP_SIZE, _BINS = 4000, 10, 20


def t_test(replicates: int = 5, seed: int = 0) -> Explorer:
    """Move the effect, the noise and the sample size, and see t-statistics leave the null distribution."""
    require_whole("replicates", replicates, 2, 200)
    # One set of draws serves every setting, so that the picture moves smoothly.
    draws = generator(seed).normal(size=(2, _EXPERIMENTS, max(replicates, *_REPLICATES)))

    def view(effect: float, noise: float, n: int, draw: int) -> tuple[Any, str]:
        a, b = 8 + noise * draws[0, :, :n], 8 + effect + noise * draws[1, :, :n]
        difference = b.mean(axis=1) - a.mean(axis=1)
        t = difference / np.sqrt((a.var(axis=1, ddof=1) + b.var(axis=1, ddof=1)) / n)
        df, shown = 2 * n - 2, draw - 1
        p = 2 * special.stdtr(df, -np.abs(t))
        values = pd.DataFrame({"Group": np.repeat(["A", "B"], n), EXPRESSION: np.append(a[shown], b[shown])})
        chart = panels(
            strip(values, "Group", EXPRESSION, title="One experiment", y_limits=(2, 16)),
            power(t, df, t[shown], title=f"{_EXPERIMENTS:,} experiments, and the null curve"),
        )
        text = (
            "One experiment's two groups, and a histogram of t from many experiments. The larger the true "
            "difference against the noise, the more of it leaves the null curve and reaches p < 0.05."
        )
        return described(chart, text), (
            f"This experiment: difference {difference[shown]:z.2f}, t = {t[shown]:z.2f} on {df} df, "
            f"p = {p[shown]:.2g}.\nOf all {_EXPERIMENTS:,}, {np.mean(p < 0.05):.0%} reach p < 0.05: "
            + ("that is the power." if effect else "these are false positives.")
        )

    return Explorer(
        view,
        effect=slider("True difference (log2)", (0, 0.5, 1, 1.5, 2), 1),
        noise=slider("Noise (SD)", (0.5, 1, 2), 1),
        n=slider("Replicates a group", _REPLICATES, replicates),
        draw=slider("Experiment shown", range(1, 5), 1),
    )


def covariate(replicates: int = 15, seed: int = 0, gap: float = 0) -> Explorer:
    """Move a covariate's strength and its imbalance, and compare the test with and without it.

    The true difference between the groups is 1 throughout, and the noise has SD 0.5. Group B starts
    `gap` years older than A.
    """
    require_whole("replicates", replicates, 2, 200)
    in_b = np.repeat([0, 1], replicates)
    ages = np.tile(np.linspace(30, 70, replicates), 2)
    noise = generator(seed).normal(0, 0.5, 2 * replicates)

    def view(strength: float, gap: float) -> tuple[Any, str]:
        sheet = pd.DataFrame({"group": np.where(in_b, "B", "A"), "age": ages + gap * (in_b - 0.5)})
        sheet[EXPRESSION] = 8 + in_b + strength * (sheet["age"] - 50) / 10 + noise
        lines, charts = [], []
        for name, formula in (("Ignoring age", "~ group"), ("Adjusting for age", "~ age + group")):
            fit = lm_fit(sheet[[EXPRESSION]].T, model_matrix(formula, sheet))
            row = _ordinary_t_tests(fit).iloc[0]
            lines.append(
                f"{name}: difference {row['log_fc']:z.2f} (95% interval {row['ci_low']:z.2f} to "
                f"{row['ci_high']:z.2f}), t = {row['t']:z.1f}, p = {row['p_value']:.2g}."
            )
            named = sheet.rename(columns={"age": "Age (years)"})
            charts.append(
                fitted_lines(named, "Age (years)", EXPRESSION, "group", fit.fitted, name, (2.5, 14.5))
            )
        text = (
            "Expression against age in two groups, fitted by two level lines and by two sloping ones. Only "
            "the sloping lines stay about 1 apart, the true difference, when the groups differ in age."
        )
        return described(panels(*charts), text), "\n".join(lines)

    return Explorer(
        view,
        strength=slider("Age effect (log2 a decade)", np.arange(0, 1.6, 0.25), 1),
        gap=slider("B older than A by (years)", range(-20, 21, 5), gap),
    )


def _ordinary_t_tests(fit: Fit) -> pd.DataFrame:
    return top_table(ebayes(fit, df_prior=0), "group[B] - group[A]")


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
        return (
            alt.Chart(table)
            .mark_rule(color=colour)
            .encode(alt.X("x:Q"), alt.Y("y:Q"), alt.X2("x2:Q"), alt.Y2("y2:Q"))
        )

    def view(angle: float) -> tuple[Any, str]:
        direction = np.array([[np.cos(np.radians(angle)), np.sin(np.radians(angle))]])
        scores = points @ direction.T
        line = segments(-limit * direction, limit * direction, BLACK)
        chart = overlay(segments(points, scores @ direction, GREY), line, samples)
        text = "Samples placed by two genes, each joined to its nearest point on a line through their centre."
        return described(chart, text), (
            f"Score = {direction[0, 0]:z.2f} × gene 1 + {direction[0, 1]:z.2f} × gene 2.\n"
            f"The line keeps {np.square(scores).sum() / np.square(points).sum():.0%} of the variance."
        )

    return Explorer(view, angle=slider("Angle of the line", range(0, 180, 10), 0, "{:g}°"))


def corrected_tests(seed: int = 0) -> Explorer:
    """Test genes that do not change, in two batches: ignoring them, after correcting, and with them in the design.

    There are ten samples in each group and in each batch. The tests are ordinary t-tests.
    """
    rng = generator(seed)
    noise = pd.DataFrame(rng.normal(8, 1, (_GENES, 2 * _GROUP_SIZE))).rename(columns=str)
    shifts = rng.normal(size=_GENES)
    few_ticks = alt.X("x:Q", title="p-value", axis=alt.Axis(values=[0, 0.5, 1]))

    def view(together: int, strength: float) -> tuple[Any, str]:
        apart = _GROUP_SIZE - together
        batch = np.repeat(["first", "second"] * 2, [together, apart, apart, together])
        sheet = pd.DataFrame({"group": np.repeat(["A", "B"], _GROUP_SIZE), "batch": batch}, noise.columns)
        groups, both = model_matrix("~ group", sheet), model_matrix("~ batch + group", sheet)
        values = noise + strength * np.outer(shifts, batch == "second")
        corrected = remove_batch_effect(values, "batch", design=groups)
        corrected.attrs.clear()  # or else lm_fit would refuse to test corrected values
        ways = {
            "Batch ignored": (values, groups),
            "Corrected first": (corrected, groups),
            "Batch in the design": (values, both),
        }
        charts, shares = [], []
        for name, way in ways.items():
            p = _ordinary_t_tests(lm_fit(*way))["p_value"]
            bars = histogram(p, "p-value", bins=np.linspace(0, 1, _BINS + 1), title=name)
            charts.append(overlay(bars.encode(few_ticks), rule(y=_GENES / _BINS)))
            shares.append(f"{name}: p < 0.05 for {(p < 0.05).mean():.1%} of the genes.")
        text = (
            "Three histograms of p-values for unchanged genes. When the batches are unbalanced, only the one "
            "with the batch in the design is flat."
        )
        return described(panels(*charts, width=170).resolve_scale(y="shared"), text), "\n".join(shares)

    return Explorer(
        view,
        together=slider("A : B in the first batch", range(5, 10), 8, lambda k: f"{k} : {_GROUP_SIZE - k}"),
        strength=slider("Batch effect (SDs of noise)", (0, 0.5, 1, 2), 1),
    )
