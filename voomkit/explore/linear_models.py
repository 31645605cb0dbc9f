"""Explorers of linear models: the t-test, a covariate, a principal component, a batch and a design."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy import special

from voomkit import Design, Fit, ebayes, lm_fit, model_matrix, remove_batch_effect, top_table
from voomkit.errors import InputError, require_choice, require_whole, several
from voomkit.explore.base import Explorer, choice, panels, slider
from voomkit.plots import histogram, scatter, strip
from voomkit.plots.inputs import require_fdr
from voomkit.plots.lessons.linear_models import EXPRESSION, design_matrix, fitted_lines, group_weights, power
from voomkit.plots.theme import BLACK, FALSE, GREY, NOT_HIT, TRUE, beside, diagonal, layer, overlay, rule
from voomkit.simulate.model import generator

_EXPERIMENTS = 5000
_REPLICATES = (2, 3, 5, 10, 20)
_GENES, _GROUP_SIZE, _BINS = 4000, 10, 20
_MOST_SAMPLES = 24  # rows that can be read
_LISTED_GENES = 1000
_AGE = "Age (years)"


def t_test(replicates: int = 5, seed: int = 0) -> Explorer:
    """Move the effect, the noise and the sample size, and see t-statistics leave the null distribution."""
    require_whole("replicates", replicates, 2, 200)
    # One set of draws serves every setting, so that the picture moves smoothly.
    draws = generator(seed).normal(size=(2, _EXPERIMENTS, max(replicates, *_REPLICATES)))

    def view(effect: float, noise: float, n: int, draw: int) -> tuple[Any, str]:
        a, b = 8 + noise * draws[0, :, :n], 8 + effect + noise * draws[1, :, :n]
        difference = b.mean(axis=1) - a.mean(axis=1)
        t = difference / np.sqrt((a.var(axis=1, ddof=1) + b.var(axis=1, ddof=1)) / n)
        df = 2 * n - 2
        shown = draw - 1
        p = 2 * special.stdtr(df, -np.abs(t))
        values = pd.DataFrame({"Group": np.repeat(["A", "B"], n), EXPRESSION: np.append(a[shown], b[shown])})
        chart = panels(
            strip(values, "Group", EXPRESSION, title="One experiment", y_limits=(2, 16)),
            power(t, df, t[shown], title=f"{_EXPERIMENTS:,} experiments, and the null curve"),
        )
        return chart, (
            f"This experiment: difference {difference[shown]:z.2f}, t = {t[shown]:z.2f} on {df} df, "
            f"p = {p[shown]:.2g}.\nOf all {_EXPERIMENTS:,}, {np.mean(p < 0.05):.0%} reach p < 0.05: "
            + ("that is the power." if effect else "these are false positives.")
        )

    return Explorer(
        view,
        "One experiment's two groups, and a histogram of t from many experiments. The larger the true difference "
        "against the noise, the more of it leaves the null curve and reaches p < 0.05.",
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
        shown = sheet.rename(columns={"age": _AGE})
        lines, charts = [], []
        for name, formula in (("Ignoring age", "~ group"), ("Adjusting for age", "~ age + group")):
            fit = lm_fit(sheet[[EXPRESSION]].T, model_matrix(formula, sheet))
            row = _ordinary_t_tests(fit).iloc[0]
            lines.append(
                f"{name}: difference {row['log_fc']:z.2f} (95% interval {row['ci_low']:z.2f} to "
                f"{row['ci_high']:z.2f}), t = {row['t']:z.1f}, p = {row['p_value']:.2g}."
            )
            charts.append(fitted_lines(shown, _AGE, EXPRESSION, "group", fit.fitted, name, (2.5, 14.5)))
        return panels(*charts), "\n".join(lines)

    return Explorer(
        view,
        "Expression against age in two groups, fitted by two level lines and by two sloping ones. Only the "
        "sloping lines stay about 1 apart, the true difference, when the groups differ in age.",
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
    ends = (-limit, limit)
    x, y = "Gene 1, less its mean (log2)", "Gene 2, less its mean (log2)"
    frame = pd.DataFrame(points, values.columns, [x, y]).assign(group=by)
    samples = scatter(frame, x, y, "group", x_limits=ends, y_limits=ends).properties(width=340, height=340)

    def segments(starts: np.ndarray, ends: np.ndarray, colour: str) -> alt.Chart:
        table = pd.DataFrame(np.column_stack([starts, ends]), columns=["x", "y", "x2", "y2"])
        return layer(table).mark_rule(color=colour)

    def view(angle: float) -> tuple[Any, str]:
        direction = np.array([[np.cos(np.radians(angle)), np.sin(np.radians(angle))]])
        scores = points @ direction.T
        line = segments(-limit * direction, limit * direction, BLACK)
        chart = overlay(segments(points, scores @ direction, GREY), line, samples)
        return chart, (
            f"Score = {direction[0, 0]:z.2f} × gene 1 + {direction[0, 1]:z.2f} × gene 2.\n"
            f"The line keeps {np.square(scores).sum() / np.square(points).sum():.0%} of the variance."
        )

    text = "Samples placed by two genes, each joined to its nearest point on a line through their centre."
    return Explorer(view, text, angle=slider("Angle of the line", range(0, 180, 10), 0, "{:g}°"))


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
        charts, lines = [], []
        for name, way in ways.items():
            p = _ordinary_t_tests(lm_fit(*way))["p_value"]
            bars = histogram(p, "p-value", bins=np.linspace(0, 1, _BINS + 1), title=name)
            charts.append(overlay(bars.encode(few_ticks), rule(y=_GENES / _BINS)))
            lines.append(f"{name}: p < 0.05 for {(p < 0.05).mean():.1%} of the genes.")
        return panels(*charts, width=170).resolve_scale(y="shared"), "\n".join(lines)

    return Explorer(
        view,
        "Three histograms of p-values for unchanged genes. When the batches are unbalanced, only the one with the "
        "batch in the design is flat.",
        together=slider("A : B in the first batch", range(5, 10), 8, lambda k: f"{k} : {_GROUP_SIZE - k}"),
        strength=slider("Batch effect (SDs of noise)", (0, 0.5, 1, 2), 1),
    )


def design(
    samples: pd.DataFrame, formulas: Sequence[str], contrasts: Mapping[str, str], by: str | Sequence[str]
) -> Explorer:
    """Choose a formula and a contrast, and see the design matrix and the weight on each group's mean.

    samples: a sample sheet of up to 24 rows.
    contrasts: by name. Where a formula cannot answer one, the readout says why.
    by: the sample columns whose combinations are the groups.
    """
    columns = several(by)
    for name in columns:
        require_choice("sample column", name, samples.columns)
    if not (columns and formulas and contrasts) or len(samples) > _MOST_SAMPLES:
        raise InputError(
            f"Give at least one formula, contrast and column to group by, and at most {_MOST_SAMPLES} samples."
        )
    groups = samples[columns].astype(str).agg(" ".join, axis=1)
    groups = groups.iloc[np.argsort(pd.factorize(groups)[0], kind="stable")]
    designs = {formula: model_matrix(formula, samples.loc[groups.index]) for formula in formulas}

    def view(formula: str, question: str) -> tuple[Any, str]:
        chosen = designs[formula]
        shown = chosen.matrix.set_axis(groups.index.astype(str) + ": " + groups)
        try:
            shown.loc["CONTRAST"], weights = _weights(chosen, contrasts[question])
            title = "On the group means"
            verdict = f"Standard error: {np.linalg.norm(weights):.2f} times the gene's residual SD."
            if weights.groupby(groups).std().max() > 1e-9:
                verdict += " A group's samples do not all count alike, as other terms are adjusted for."
        except InputError as refusal:
            shown.loc["CONTRAST"] = np.nan
            weights = pd.Series(np.nan, groups.index)
            title, verdict = "No weights will do", f"Refused. {refusal}"
        bars = group_weights(weights.groupby(groups, sort=False).sum(min_count=1), title)
        return beside(design_matrix(shown, "Design matrix"), bars, width=None), f"{chosen!r}.\n{verdict}"

    return Explorer(view, formula=choice("Formula", designs), question=choice("Question", list(contrasts)))


def _weights(design: Design, text: str) -> tuple[pd.Series, pd.Series]:
    """A contrast c on the coefficients, and on the samples: least squares estimates it by c' pinv(X) y."""
    contrast = design.contrast(text)
    if contrast.is_f:
        raise InputError("An F-test is several comparisons at once; give one of them to see its weights.")
    c = contrast.matrix.iloc[:, 0]
    return c, pd.Series(c.to_numpy() @ np.linalg.pinv(design.matrix), design.matrix.index)


def two_lists(seed: int = 0, fdr: float = 0.05) -> Explorer:
    """Seek interactions in simulated genes, by comparing two lists of hits and by testing the difference.

    Half of the genes respond, by the same step in both cell types. A chosen fraction get an extra step in one.
    The noise has SD 0.3.
    """
    require_fdr(fdr)
    rng = generator(seed)
    shared = rng.normal(0, 1, _LISTED_GENES) * (rng.random(_LISTED_GENES) < 0.5)
    extra = rng.uniform(1, 2, _LISTED_GENES) * rng.choice([-1, 1], _LISTED_GENES)
    noise = rng.normal(8, 0.3, (_LISTED_GENES, 4, max(_REPLICATES)))
    steps = {"basal": "group[b] - group[a]", "luminal": "group[d] - group[c]"}
    steps["interaction"] = f"({steps['luminal']}) - ({steps['basal']})"
    axes: dict[str, Any] = {"x_limits": (-4, 4), "y_limits": (-4, 4)}
    axes |= {"x_title": "Step in basal (log2)", "y_title": "Step in luminal (log2)"}
    kinds = {"not picked": NOT_HIT, "true hits": TRUE, "false hits": FALSE}

    def view(n: int, share: float) -> tuple[Any, str]:
        interacts = np.arange(_LISTED_GENES) >= round(_LISTED_GENES * (1 - share))
        means = np.column_stack([0 * shared, shared, 0 * shared, shared + extra * interacts])
        drawn = means[:, :, None] + noise[:, :, :n]
        values = pd.DataFrame(drawn.reshape(_LISTED_GENES, -1)).rename(columns=str)
        sheet = pd.DataFrame({"group": np.repeat(list("abcd"), n)}, values.columns)
        fit = ebayes(lm_fit(values, model_matrix("~ group", sheet)))
        tables = pd.concat({name: top_table(fit, text) for name, text in steps.items()}, axis=1).sort_index()
        hit = tables.xs("adj_p_value", axis=1, level=1) < fdr
        rules = {
            "A hit in one list only": hit["basal"] != hit["luminal"],
            "The interaction": hit["interaction"],
        }
        clouds, lines = [], []
        for name, called in rules.items():
            kind = np.select([~called, interacts], ["not picked", "true hits"], "false hits")
            points = tables.xs("log_fc", axis=1, level=1).assign(kind=kind)
            cloud = scatter(points, "basal", "luminal", "kind", title=name, colors=kinds, **axes)
            clouds.append(overlay(cloud, diagonal(-4, 4)))
            true, false = (called & interacts).sum(), (called & ~interacts).sum()
            lines.append(f"{name}: {true} true and {false} false.")
        truth = f"{interacts.sum()} of {_LISTED_GENES:,} genes truly interact."
        return panels(*clouds), "\n".join([truth, *lines])

    return Explorer(
        view,
        "Each gene's step in luminal against basal cells, twice. Comparing lists makes false hits of many genes "
        "beside the line of equal steps. The interaction test takes only genes far from that line.",
        n=slider("Replicates a group", _REPLICATES, 2),
        share=slider("Genes that truly interact", (0, 0.1, 0.3), 0, "{:.0%}"),
    )
