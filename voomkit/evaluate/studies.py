"""A simulation study: experiments repeated over seeds and settings, then scored and averaged."""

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
    """`experiments` has a row for each setting and seed. `scores` and `curves` refer to its column `experiment`."""

    experiments: pd.DataFrame
    scores: pd.DataFrame
    curves: pd.DataFrame
    varied: tuple[str, ...]
    fdr: float
    alpha: float
    top: int

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Each method's scores in each experiment. `false_in_top` is the number of false genes among the `top`."""
        by = ["experiment", "method"]
        false_in_top = self.curves.groupby(by)["false_discoveries"].last().rename("false_in_top")
        runs = self.experiments.merge(self.scores).join(false_in_top, on=by)
        return runs[[*self.varied, "seed", "method", *_SCORES]]

    @property
    def summary(self) -> pd.DataFrame:
        """The mean of each score, by setting and method."""
        return self._by(self.runs, "method")[_SCORES].mean()

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The standard error, over the seeds, of each mean in `summary`."""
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
        """The part of the study that has these settings, as in `study.at(replicates=3)`."""
        experiments = self.experiments
        for name, value in setting.items():
            require_choice("varied setting", name, self.varied)
            require_choice(name, value, experiments[name].drop_duplicates().tolist())
            experiments = experiments[[own == value for own in experiments[name]]]
        scores, curves = (rows.merge(experiments["experiment"]) for rows in (self.scores, self.curves))
        varied = tuple(name for name in self.varied if name not in setting)
        return replace(self, experiments=experiments, scores=scores, curves=curves, varied=varied)

    def with_stored(self) -> Self:
        """Add edgeR and DESeq2, labelled "(stored)", if they were run on exactly the counts of every experiment.

        If any is missing, or `fdr`, `alpha` or `top` is not among those stored, nothing is added.
        """
        fingerprints = self.experiments["fingerprint"]
        scores = stored_rows("scores", fingerprints, fdr=self.fdr, alpha=self.alpha)
        curves = stored_rows("curves", fingerprints)
        if scores.empty or self.top > curves["selected"].max():
            return self
        curves = curves[curves["selected"] <= self.top]

        def joined(ours: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
            added = self.experiments[["experiment", "fingerprint"]].merge(stored)[ours.columns]
            return pd.concat([ours[~ours["method"].isin(added["method"])], added], ignore_index=True)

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
    experiments, scores, curves = [], [], []
    settings = [dict(zip(vary, values)) for values in product(*vary.values())]
    for number, (seed, setting) in enumerate((seed, setting) for seed in seeds for setting in settings):
        simulation = simulate(seed, **setting, **fixed)
        experiments.append(dict(setting, seed=seed, experiment=number, fingerprint=fingerprint(simulation)))
        p = analyse(simulation)
        scores.append(score(p, simulation.is_de, fdr, alpha).reset_index().assign(experiment=number))
        curves.append(false_discovery_curve(p, simulation.is_de, top).assign(experiment=number))
    if not experiments:
        raise InputError("The study is empty; give at least one seed, and one value of each varied setting.")
    all_scores, all_curves = (pd.concat(parts, ignore_index=True) for parts in (scores, curves))
    return Study(pd.DataFrame(experiments), all_scores, all_curves, tuple(vary), fdr, alpha, top)
