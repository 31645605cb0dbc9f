"""The gene set tests on real counts with nothing to find, and FRY's power when sets are changed.

People of the Nigerian study are labelled at random, and a third of the human GO sets are tested. Each cell has
the share of sets with p < 0.05, then the share of draws with any set at FDR 0.05; both should be at most 5%.

python benchmarks/set_error_rates.py [draws]
"""

import sys

import numpy as np
import pandas as pd

import voomkit as vk
from voomkit.method.gene_sets.camera import PRESET_CORRELATION, camera_columns
from voomkit.method.gene_sets.fry import fry_columns
from voomkit.method.gene_sets.membership import match_sets
from voomkit.method.gene_sets.rotation import Residuals
from voomkit.simulate.model import Simulation
from voomkit.simulate.planted import planted, thinned

DRAWS = int(sys.argv[1]) if len(sys.argv) > 1 else 40
CHANGED_SETS, LOG_FC = 10, 0.4
DESIGNS = {
    "3 v 3": {"sizes": (3, 3)},
    "10 v 10": {"sizes": (10, 10)},
    "3 v 30": {"sizes": (3, 30)},
    "5 v 64": {"sizes": (5, 64)},
    "a log-normal covariate, 69 people": {"sizes": (69,), "covariate": True},
    "3 v 30, the 3 noisier": {"sizes": (3, 30), "noise": 0.5},
    "6 v 30, the 6 noisier": {"sizes": (6, 30), "noise": 0.5},
    "4 v 12, the 4 noisier": {"sizes": (4, 12), "noise": 0.5},
    "`block`: 6 v 6 people, 3 libraries each": {"sizes": (6, 6), "repeats": 3},
    "`block`: 15 v 15 people, 3 libraries each": {"sizes": (15, 15), "repeats": 3},
}

people = vk.datasets.nigerian()
people = people.subset(genes=vk.filter_by_expr(people, "sex"))
members = match_sets(dict(list(vk.datasets.human_go().items())[::3]), people.genes)


def p_values(study: Simulation, data: vk.Counts, block: str | None) -> dict[str, np.ndarray]:
    """The columns of `analyze`'s table, from one fit for both variances."""
    steps = vk.Steps(
        data, study.formula, [study.contrast], block=block, filter=False, separate_libraries=True
    )
    shared, p = Residuals(steps.moderate(steps.fit(steps.normalise(data))), members), {}
    for variance in ("pooled", "auto"):
        [rotated] = shared.rotate(study.contrast, variance=variance)
        p[f"FRY, {variance}"] = fry_columns(rotated)[0]["p_value"]
        p[f"CAMERA, {variance}"] = camera_columns(rotated, None)[0]["p_value"]
    return dict(sorted(p.items(), reverse=True)) | {
        "Ranking p": camera_columns(rotated, PRESET_CORRELATION)[0]["p_value"]
    }


def found(study: Simulation, block: str | None, rng: np.random.Generator) -> list[float]:
    """Lower all genes of a few sets in one group; the share of those sets that FRY finds, by each variance."""
    data, chosen = study.data, rng.choice(len(members.names), CHANGED_SETS, replace=False)
    level = data.samples["x"] if "x" in data.samples else data.samples["group"] == "B"
    effects = LOG_FC * np.outer(members.matrix[chosen].sum(axis=0) > 0, level)
    counts = pd.DataFrame(
        thinned(rng, data.counts.to_numpy(), effects), data.counts.index, data.counts.columns
    )
    p = p_values(study, vk.Counts(counts, data.samples, assume_counts=True), block)
    return [np.mean(vk.p_adjust(p[f"FRY, {variance}"])[chosen] < 0.05) for variance in ("pooled", "auto")]


for row, (name, design) in enumerate(DESIGNS.items()):
    block, nulls, power = "subject" if "repeats" in design else None, [], []
    for seed in range(1000, 1000 + DRAWS):  # the rule's constants were chosen on other seeds
        study = planted(seed, data=people, share=0, **design)
        nulls.append(p_values(study, study.data, block))
        if seed % 5 == 0:
            power.append(found(study, block, np.random.default_rng(seed)))
    if not row:
        print(f"| Design | {' | '.join(nulls[0])} | FRY finds: pooled, auto |\n" + "|---" * 7 + "|")
    cells = [
        f"{np.mean([p[test] < 0.05 for p in nulls]):.1%} / "
        f"{np.mean([vk.p_adjust(p[test]).min() < 0.05 for p in nulls]):.0%}"
        for test in nulls[0]
    ]
    print(
        f"| {name} | {' | '.join(cells)} | {', '.join(f'{x:.0%}' for x in np.mean(power, axis=0))} |",
        flush=True,
    )
