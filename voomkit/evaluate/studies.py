"""Many simulations, scored and averaged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import pandas as pd

from voomkit.errors import InputError, require_choice
from voomkit.evaluate.methods import fingerprint, stored_rows
from voomkit.evaluate.scores import PValues, false_discovery_curve, score
from voomkit.simulate import Simulation

_SCORES = ["type_i_error", "true_hits", "false_hits", "power", "achieved_fdr", "false_in_top"]


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """`experiments` has a row for each setting and seed. `scores` and `curves` share its `fingerprint`."""

    experiments: pd.DataFrame
    scores: pd.DataFrame
    curves: pd.DataFrame
    varied: tuple[str, ...]
    fdr: float
    alpha: float
    top: int

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The scores of each method in each experiment. `false_in_top` counts among the `top` genes."""
        last = (
            self.curves.groupby(["fingerprint", "method"])["false_discoveries"].last().rename("false_in_top")
        )
        runs = self.experiments.merge(self.scores).join(last, on=["fingerprint", "method"])
        return runs[[*self.varied, "seed", "method", *_SCORES]]

    @property
    def summary(self) -> pd.DataFrame:
        """The mean of each score, by setting and method."""
        return self._by(self.runs, "method")[_SCORES].mean()

    @property
    def standard_errors(self) -> pd.DataFrame:
        """How far `summary` would move with other seeds."""
        return self._by(self.runs, "method")[_SCORES].sem()

    @property
    def false_discoveries(self) -> pd.DataFrame:
        """The mean false discovery curve of each setting and method."""
        curves = self._by(self.experiments.merge(self.curves), "method", "selected")
        return curves["false_discoveries"].mean().reset_index()

    def table(self, *scores: str) -> pd.DataFrame:
        """These scores of `summary`, with a row for each method and a column for each setting."""
        for name in scores:
            require_choice("score", name, _SCORES)
        summary = self.summary[list(scores or _SCORES)]
        return summary.unstack(list(self.varied)).loc[summary.index.unique("method")]

    def at(self, **setting: Any) -> Self:
        """The part of the study in which these varied things have these values."""
        experiments = self.experiments
        for name, value in setting.items():
            require_choice("varied setting", name, self.varied)
            require_choice(name, value, experiments[name].drop_duplicates().tolist())
            experiments = experiments[[own == value for own in experiments[name]]]
        scores, curves = (
            rows[rows["fingerprint"].isin(experiments["fingerprint"])] for rows in (self.scores, self.curves)
        )
        varied = tuple(name for name in self.varied if name not in setting)
        return replace(self, experiments=experiments, scores=scores, curves=curves, varied=varied)

    def with_stored(self) -> Self:
        """Add edgeR and DESeq2, labelled "(stored)", if they were run on the very counts of every experiment.

        If any is missing, or `fdr`, `alpha` or `top` is not among those stored, nothing is added.
        """
        own = self.experiments["fingerprint"]
        scores, curves = (
            stored_rows("scores", own, fdr=self.fdr, alpha=self.alpha),
            stored_rows("curves", own),
        )
        if scores.empty or self.top > curves["selected"].max():
            return self
        curves = curves[curves["selected"] <= self.top]

        def joined(ours: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
            return pd.concat(
                [ours[~ours["method"].isin(stored["method"])], stored[ours.columns]], ignore_index=True
            )

        return replace(self, scores=joined(self.scores, scores), curves=joined(self.curves, curves))

    def _by(self, rows: pd.DataFrame, *columns: str) -> Any:
        return rows.groupby([*self.varied, *columns], sort=False, dropna=False)

    def __repr__(self) -> str:
        methods = self.scores["method"].unique()
        return f"Study of {len(self.experiments):,} experiments: {'; '.join(map(str, methods))}"


def study(
    simulate: Callable[..., Simulation],
    analyse: Callable[[Simulation], PValues],
    seeds: Iterable[int] = range(20),
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    fdr: float = 0.1,
    alpha: float = 0.01,
    top: int = 200,
    **fixed: Any,
) -> Study:
    """Score `analyse(simulate(seed, **setting, **fixed))` for each seed and each combination in `vary`."""
    vary = dict(vary or {})
    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds lists the seeds; for {seeds} simulations write range({seeds}).")
    experiments, scores, curves = [], {}, {}
    for seed in seeds:
        for values in product(*vary.values()):
            setting = dict(zip(vary, values))
            simulation = simulate(seed, **setting, **fixed)
            key, p = fingerprint(simulation), analyse(simulation)
            experiments.append({**setting, "seed": seed, "fingerprint": key})
            scores[key] = score(p, simulation.is_de, fdr, alpha).reset_index().assign(fingerprint=key)
            curves[key] = false_discovery_curve(p, simulation.is_de, top).assign(fingerprint=key)
    if not experiments:
        raise InputError("The study is empty; give at least one seed, and one value of whatever is varied.")
    all_scores, all_curves = (pd.concat(parts, ignore_index=True) for parts in (scores, curves))
    return Study(pd.DataFrame(experiments), all_scores, all_curves, tuple(vary), fdr, alpha, top)
