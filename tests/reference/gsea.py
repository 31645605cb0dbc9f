"""Write gsea.csv: gseapy's results for every hundredth human GO set, on airway's genes ranked by moderated t.

pip install gseapy
python tests/reference/gsea.py
"""

from pathlib import Path

import gseapy

import voomkit as vk

data = vk.datasets.airway()
data = vk.norm_lib_sizes(data.subset(genes=vk.filter_by_expr(data, group="dex")))
t = vk.top_table(vk.ebayes(vk.lm_fit(vk.voom(data, "~ cell + dex"))), "dex[trt] - dex[untrt]")["t"]
sets = dict(list(vk.datasets.human_go().items())[::100])
found = gseapy.prerank(t, sets, min_size=2, max_size=5000, permutation_num=20_000, threads=1).res2d
found = found.set_index("Term").rename(columns={"ES": "es", "NES": "nes", "NOM p-val": "p"})
table = found[["es", "nes", "p"]].astype(float).round(7).assign(edge=found["Lead_genes"].str.count(";") + 1)
table.to_csv(Path(__file__).with_suffix(".csv"))
