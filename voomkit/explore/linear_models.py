"""Explorers of one simulated gene: the t-test, and adjusting for a covariate."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from voomkit.errors import require_whole
from voomkit.explore.base import Explorer, slider
from voomkit.method.design.design import model_matrix
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table
from voomkit.plots.general import strip
from voomkit.plots.lessons.linear_models import EXPRESSION, fitted_lines, power
from voomkit.plots.theme import beside, described
from voomkit.simulate.model import generator

_EXPERIMENTS = 5000
_REPLICATES = (2, 3, 5, 10, 20)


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
        chart = beside(
            strip(values, "Group", EXPRESSION, title="One experiment", y_limits=(2, 16)),
            power(t, df, t[shown], title=f"{_EXPERIMENTS:,} experiments, and the null curve"),
        )
        text = (
            "One experiment's two groups, and a histogram of t from many experiments. The larger the true "
            "difference against the noise, the more of it leaves the null curve and reaches p < 0.05."
        )
        return described(chart, text), (
            f"This experiment: difference {difference[shown]:.2f}, t = {t[shown]:.2f} on {df} df, "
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
        lines, panels = [], []
        for name, formula in (("Ignoring age", "~ group"), ("Adjusting for age", "~ age + group")):
            fit = lm_fit(sheet[[EXPRESSION]].T, model_matrix(formula, sheet))
            row = top_table(ebayes(fit, df_prior=0), "group[B] - group[A]").iloc[0]
            lines.append(
                f"{name}: difference {row['log_fc']:.2f} (95% interval {row['ci_low']:.2f} to "
                f"{row['ci_high']:.2f}), t = {row['t']:.1f}, p = {row['p_value']:.2g}."
            )
            named = sheet.rename(columns={"age": "Age (years)"})
            panels.append(
                fitted_lines(named, "Age (years)", EXPRESSION, "group", fit.fitted, name, (2.5, 14.5))
            )
        text = (
            "Expression against age in two groups, fitted by two level lines and by two sloping ones. Only "
            "the sloping lines stay about 1 apart, the true difference, when the groups differ in age."
        )
        return described(beside(*panels), text), "\n".join(lines)

    return Explorer(
        view,
        strength=slider("Age effect (log2 a decade)", np.arange(0, 1.6, 0.25), 1),
        gap=slider("B older than A by (years)", range(-20, 21, 5), gap),
    )
