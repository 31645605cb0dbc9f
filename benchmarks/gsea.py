"""GSEA on real counts: how often it finds sets that did not change, and its speed beside gseapy's.

People of the Nigerian study are labelled at random, and a third of the human GO sets are tested. In some designs
30% of the genes change, chosen at random, so that no set is enriched. In others ten sets' genes all change by 0.8
in log2, and a set is false if it has no more of those genes than chance gives it.

gseapy gets 100 permutations, to save minutes, and voomkit its usual 2,000.

pip install gseapy
python benchmarks/gsea.py [draws]
"""

import sys
import time

import gseapy
import numpy as np
import pandas as pd

import voomkit as vk
from voomkit.method.gene_sets.membership import match_sets
from voomkit.simulate.planted import planted, thinned

DRAWS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
DESIGNS = [((3, 3), 0, 0), ((10, 10), 0, 0), ((3, 30), 0, 0), ((4, 4), 0.3, 0), ((10, 10), 0.3, 0)]
DESIGNS += [((4, 4), 0.3, 10), ((10, 10), 0.3, 10)]

sets, dex = vk.datasets.human_go(), "dex[trt] - dex[untrt]"
airway = vk.analyze(vk.datasets.airway(), "~ cell + dex", {"dex": dex})
start = time.process_time()
ours = vk.gsea(airway.fit, sets, dex)
middle = time.process_time()
gseapy.prerank(vk.ranking(airway, "dex"), sets, min_size=1, max_size=5000, permutation_num=100, threads=1)
print(
    f"{len(ours):,} sets, CPU seconds: voomkit {middle - start:.2f}, gseapy {time.process_time() - middle:.1f}\n"
)

people = vk.datasets.nigerian()
people = people.subset(genes=vk.filter_by_expr(people, "sex"))
members = match_sets(dict(list(sets.items())[::3]), people.genes)


def draw(seed: int, sizes: tuple[int, int], fraction: float, n_sets: int) -> list[float]:
    """The false discovery proportion by gene permutation and by `adj_p_value`, and the latter's power."""
    study, rng = planted(seed, data=people, sizes=sizes, share=fraction), np.random.default_rng(seed)
    chosen, data = rng.choice(len(members.names), n_sets, replace=False), study.data
    moved = members.matrix[chosen].sum(axis=0) > 0
    counts = thinned(rng, data.counts.to_numpy(), 0.8 * np.outer(moved, data.samples["group"] == "B"))
    data = vk.Counts(
        pd.DataFrame(counts, data.genes.index, data.samples.index), data.samples, assume_counts=True
    )
    fit = vk.analyze(data, study.formula, study.contrast, filter=False).fit
    table = vk.gsea(fit, members, study.contrast).loc[members.names]
    is_true = (members.matrix @ moved / members.sizes > moved.mean()) & (table["es"] > 0)
    calls = [vk.p_adjust(table["permutation_p_value"]) < 0.05, table["adj_p_value"] < 0.05]
    false = [(call & ~is_true).sum() / max(call.sum(), 1) for call in calls]
    return [*false, calls[1].iloc[chosen].mean()]


print("| Design | Changed | FDR, gene permutation | FDR, `adj_p_value` | Sets found |\n" + "|---" * 5 + "|")
for sizes, fraction, n_sets in DESIGNS:
    rates = np.mean([draw(seed, sizes, fraction, n_sets) for seed in range(1000, 1000 + DRAWS)], axis=0)
    changed = (
        "nothing" if not fraction else f"{fraction:.0%} of genes" + (f", and {n_sets} sets" if n_sets else "")
    )
    cells = " | ".join("" if np.isnan(rate) else f"{rate:.0%}" for rate in rates)
    print(f"| {sizes[0]} v {sizes[1]} | {changed} | {cells} |", flush=True)
