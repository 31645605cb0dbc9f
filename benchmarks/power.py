"""`power` against rehearsals on real counts. It prints the table of docs/validation.md.

python benchmarks/power.py [--draws 30] [--pilots 20]
"""

import argparse

import numpy as np
import pandas as pd

import voomkit as vk
from voomkit.evaluate.rehearsal import formula_of, two_groups

FIRST_SEED = 1000  # the model's one constant was measured on seeds below 200, and not on the muscle study
SETTINGS = ["replicates", "fold_change"]
COLUMNS = ["Data", "Groups", "Fold", "Real true hits", "From all samples", "From 3 a group", "Range misses"]


def compare(name: str, data: vk.Counts, block: str | None, args: argparse.Namespace, **plan: object) -> None:
    plan |= {"fold_change": [1.5, 2.5], "depth": data.lib_size.median()}
    data = data.subset(genes=np.arange(len(data.genes)) % 2 == 0)
    runs = vk.rehearse(data, block, **plan, seeds=range(FIRST_SEED, FIRST_SEED + args.draws))
    whole = vk.power(data, f"~ {block or 1}", paired=block == "subject", **plan).set_index(SETTINGS)
    pilots = [two_groups(2 * FIRST_SEED + i, data, 3, block) for i in range(args.pilots)]
    paired = {"paired": block == "subject"}
    small = pd.concat(vk.power(pilot, formula_of(pilot), **paired, **plan) for pilot in pilots).groupby(
        SETTINGS
    )
    for (n, fold), real in runs.groupby(SETTINGS)["true_hits"]:
        own, mean = small.get_group((n, fold)), real.mean()
        cells = [
            f"{name} | {n} v {n * plan.get('ratio', 1)} | {fold:g} | {mean:.0f} ± {real.sem():.0f}",
            f"{whole.loc[(n, fold), 'true_hits']:.0f} | {own['true_hits'].mean():.0f}",
            f"{((own['true_low'] > mean + 1) | (own['true_high'] < mean - 1)).mean():.0%}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--pilots", type=int, default=20)
    args = parser.parse_args()
    mice, men = vk.datasets.bottomly(), vk.datasets.muscle()
    at_rest = men.subset(samples=men.samples["time"] == "basal")
    twice = men.subset(samples=men.samples["time"] != "rec")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    compare("Nigerian", vk.datasets.nigerian(), None, args, replicates=[3, 6])
    compare(
        "bottomly", mice.subset(samples=mice.samples["strain"] == "DBA/2J"), "batch", args, replicates=[3, 5]
    )
    compare("muscle", at_rest, None, args, replicates=[3, 6])
    compare("muscle", at_rest, None, args, replicates=[3], ratio=2)
    compare("muscle", at_rest, None, args, replicates=[3], ratio=6)
    compare("muscle, paired", twice, "subject", args, replicates=[3, 6])


if __name__ == "__main__":
    main()
