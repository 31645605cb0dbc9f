"""The papers' simulations of docs/validation.md: error rates and power over 100 seeds. Takes about five minutes."""

from functools import partial
from typing import Any

import pandas as pd

import voomkit as vk
from voomkit import evaluate, simulate

SEEDS = range(100)


def analyses(simulation: simulate.Simulation, **choices: dict[str, Any]) -> pd.DataFrame:
    """Pooled-variance p-values of `analyze` under each named set of options."""
    run = partial(vk.analyze, simulation.data, simulation.formula, simulation.contrast, variance="pooled")
    fits = {name: run(**options).fit for name, options in choices.items()}
    return evaluate.p_values(fits, simulation.contrast)


def show(title: str, study: evaluate.Study) -> None:
    print(f"\n{title}\n{study.summary.round(4).to_string()}", flush=True)


def main() -> None:
    law = partial(evaluate.study, simulate.law_2014, evaluate.four_tests, vary={"imbalance": [1, 10]})
    show("Law 2014, no change", law(SEEDS, n_de=0))
    show("Law 2014", law(SEEDS))
    show("Law 2014, no change, the 20 stored seeds", law(range(20), n_de=0).with_stored())
    show("Law 2014, the 20 stored seeds", law(range(20)).with_stored())

    six = partial(evaluate.six_strategies, prior_n=10)
    show("Liu 2015", evaluate.study(simulate.liu_2015, six, SEEDS, vary={"noise": [1, 8]}))

    weights = partial(analyses, plain={}, weighted={"sample_weights": True})
    show("analyze, a noisy sample", evaluate.study(simulate.liu_2015, weights, SEEDS, noise=8, n_de=0))
    blocks = partial(analyses, plain={}, block={"block": "subject"})
    repeated = evaluate.study(
        simulate.repeated_measures, blocks, SEEDS, vary={"paired": [True, False]}, n_de=0
    )
    show("analyze, repeated measures", repeated)

    nigerian = vk.datasets.nigerian()
    women = nigerian.subset(samples=nigerian.samples["sex"] == "female")
    priors = partial(weights, prior_10={"sample_weights": True, "prior_n": 10})
    splits = evaluate.study(simulate.random_split, priors, SEEDS, data=women, fdr=0.05)
    show("analyze, random splits of the Nigerian women", splits)
    print(
        "Splits with over 10 hits:", splits.runs.query("false_hits > 10")["method"].value_counts().to_dict()
    )


if __name__ == "__main__":
    main()
