"""CAMERA's false positives on real correlated genes: human GO sets, with the Nigerian sexes shuffled.

python benchmarks/shuffled_sets.py
"""

import numpy as np

import voomkit as vk

SHUFFLES = 12

raw = vk.datasets.nigerian()
keep = ((vk.cpm(raw) > 1).sum(axis=1) >= 20) & raw.genes["chromosome"].notna()
data, sets = vk.norm_lib_sizes(raw.subset(genes=keep)), vk.datasets.human_go()
rng = np.random.default_rng(1)
shuffled = (data.samples.assign(sex=rng.permutation(data.samples["sex"])) for _ in range(SHUFFLES))
fits = [vk.ebayes(vk.lm_fit(vk.voom(data.replace(samples=samples), "~ sex"))) for samples in shuffled]

print("| `correlation` | Sets with p < 0.05 | Shuffles with a set at FDR 0.05 |\n|---|---|---|")
for correlation in (0, 0.01, None):
    tables = [vk.camera(fit, sets, "sex[male] - sex[female]", correlation) for fit in fits]
    rate = np.mean([(table["p_value"] < 0.05).mean() for table in tables])
    print(f"| {correlation} | {rate:.0%} | {sum((table['adj_p_value'] < 0.05).any() for table in tables)} |")
