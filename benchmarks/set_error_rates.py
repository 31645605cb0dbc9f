"""The gene set tests on real counts with nothing to find, and FRY's power when sets are changed.

The draws are those of `real_error_rates.py`, without changed genes, and half of the human GO sets are tested.
A cell gives the fraction of sets with p < 0.05, then of draws with any set at FDR 0.05. Both should be at most 5%.

python benchmarks/set_error_rates.py [draws]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from real_studies import STUDIES, Study, source

import voomkit as vk
from voomkit.method.gene_sets.camera import PRESET_CORRELATION, camera_columns
from voomkit.method.gene_sets.membership import Membership, match_sets
from voomkit.method.gene_sets.roast import fry_columns
from voomkit.method.gene_sets.rotation import Residuals
from voomkit.simulate import Simulation
from voomkit.simulate.planted import thinned

DRAWS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
CHANGED_SETS, LOG_FC = 10, 0.5
SETS = dict(list(vk.datasets.human_go().items())[::2])
DESIGNS = {"6 v 6": Study((6, 6)), "3 v 30, the 3 noisier": Study((3, 30), noise=0.5)} | {
    name: STUDIES[name]
    for name in [
        "6 v 30, the 6 noisier",
        "4 v 12, the 4 noisier",
        "3 v 30",
        "log-normal covariate, 69",
        "5 v 5, beside a noisy group of 5",
        "6 v 6 people, 3 libraries each, block",
        "8 v 8 men, interaction, fixed subjects",
    ]
}


def p_values(study: Study, drawn: Simulation, members: Membership) -> dict[str, np.ndarray]:
    """The columns of `analyze`'s table, from one fit for both variances."""
    result = study.using(filter=False).analyze(drawn)
    residuals = Residuals(result.fit, members)
    pooled, auto = (residuals.rotate(study.contrast, each) for each in ("pooled", result.variances[""]))
    return {
        "FRY, pooled": fry_columns(pooled)[0]["p_value"],
        "FRY, auto": fry_columns(auto)[0]["p_value"],
        "CAMERA, pooled": camera_columns(pooled, None)[0]["p_value"],
        "CAMERA, auto": camera_columns(auto, None)[0]["p_value"],
        "Ranking p": camera_columns(auto, PRESET_CORRELATION)[0]["p_value"],
    }


def found(study: Study, drawn: Simulation, members: Membership, rng: np.random.Generator) -> list[float]:
    """Move all genes of a few sets, and give the fraction of those sets that FRY finds with each variance."""
    data, chosen = drawn.data, rng.choice(len(members.names), CHANGED_SETS, replace=False)
    effects = LOG_FC * np.outer(members.matrix[chosen].sum(axis=0) > 0, study.levels(data.samples))
    counts = pd.DataFrame(
        thinned(rng, data.counts.to_numpy(), effects), data.counts.index, data.counts.columns
    )
    changed = vk.Counts(counts, data.samples, assume_counts=True, separate_libraries=True)
    p = p_values(study, replace(drawn, data=changed), members)
    return [np.mean(vk.p_adjust(p[f"FRY, {variance}"])[chosen] < 0.05) for variance in ("pooled", "auto")]


for row, (name, design) in enumerate(DESIGNS.items()):
    study, members = replace(design, changed=0), match_sets(SETS, source(design.source).genes)
    nulls, power = [], []
    for seed in range(1000, 1000 + DRAWS):  # the rule was developed on lower seeds
        drawn = study.draw(seed)
        nulls.append(p_values(study, drawn, members))
        if seed % 3 == 0:
            power.append(found(study, drawn, members, np.random.default_rng(seed)))
    if not row:
        print(f"| Design | {' | '.join(nulls[0])} | FRY finds: pooled, auto |\n" + "|---" * 7 + "|")
    cells = [
        f"{np.mean([p[test] < 0.05 for p in nulls]):.1%} / "
        f"{np.mean([vk.p_adjust(p[test]).min() < 0.05 for p in nulls]):.0%}"
        for test in nulls[0]
    ]
    cells.append(", ".join(f"{fraction:.0%}" for fraction in np.mean(power, axis=0)))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
