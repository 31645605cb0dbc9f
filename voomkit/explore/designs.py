"""Explorers of designs: what a formula and a contrast mean, and two lists against one interaction."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.explore.base import Explorer, choice, panels, slider
from voomkit.method.design.design import Design, model_matrix
from voomkit.method.steps.ebayes import ebayes
from voomkit.method.steps.linear_model import lm_fit
from voomkit.method.steps.tables import top_table
from voomkit.plots.general import scatter
from voomkit.plots.lessons.linear_models import design_matrix, group_weights
from voomkit.plots.theme import FALSE, NOT_HIT, TRUE, beside, described, diagonal, overlay
from voomkit.simulate.model import generator

_MOST_SAMPLES = 24  # rows that can be read
_GENES = 1000
_REPLICATES = (2, 3, 5, 10, 20)


def design(
    samples: pd.DataFrame, formulas: Sequence[str], contrasts: Mapping[str, str], by: str | Sequence[str]
) -> Explorer:
    """Choose a formula and a contrast, and see the design matrix and the weight on each group's mean.

    samples: a sample sheet of up to 24 rows.
    contrasts: by name. Where a formula cannot answer one, the readout says why.
    by: the sample columns whose combinations are the groups.
    """
    columns = [by] if isinstance(by, str) else list(by)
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
            shown.loc["CONTRAST"], weights = np.nan, pd.Series(np.nan, groups.index)
            title, verdict = "No weights will do", f"Refused. {refusal}"
        chart = beside(
            design_matrix(shown, "Design matrix"),
            group_weights(weights.groupby(groups, sort=False).sum(min_count=1), title),
            width=None,
        )
        return chart, f"{chosen!r}.\n{verdict}"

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

    Half of the genes respond, by the same step in both cell types. A chosen share get an extra step in one.
    The noise has SD 0.3.
    """
    rng = generator(seed)
    shared = rng.normal(0, 1, _GENES) * (rng.random(_GENES) < 0.5)
    extra = rng.uniform(1, 2, _GENES) * rng.choice([-1, 1], _GENES)
    noise = rng.normal(8, 0.3, (_GENES, 4, max(_REPLICATES)))
    steps = {"basal": "group[b] - group[a]", "luminal": "group[d] - group[c]"}
    steps["interaction"] = f"({steps['luminal']}) - ({steps['basal']})"
    axes: dict[str, Any] = {"x_limits": (-4, 4), "y_limits": (-4, 4)}
    axes |= {"x_title": "Step in basal (log2)", "y_title": "Step in luminal (log2)"}
    kinds = {"not picked": NOT_HIT, "true hits": TRUE, "false hits": FALSE}

    def view(n: int, share: float) -> tuple[Any, str]:
        interacts = np.arange(_GENES) >= round(_GENES * (1 - share))
        means = np.column_stack([0 * shared, shared, 0 * shared, shared + extra * interacts])
        values = pd.DataFrame((means[:, :, None] + noise[:, :, :n]).reshape(_GENES, -1)).rename(columns=str)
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
            lines.append(
                f"{name}: {(called & interacts).sum()} true and {(called & ~interacts).sum()} false."
            )
        text = (
            "Each gene's step in luminal against basal cells, twice. Comparing lists makes false hits of many "
            "genes beside the line of equal steps. The interaction test takes only genes far from that line."
        )
        truth = f"{interacts.sum()} of {_GENES:,} genes truly interact."
        return described(panels(*clouds), text), "\n".join([truth, *lines])

    return Explorer(
        view,
        n=slider("Replicates a group", _REPLICATES, 2),
        share=slider("Genes that truly interact", (0, 0.1, 0.3), 0, "{:.0%}"),
    )
