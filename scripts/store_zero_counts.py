"""Run edgeR and DESeq2 on the experiments of lesson 10, and store the results in data/stored.

Needs Rscript with both packages, and the ENCODE data. Takes about two minutes.
"""

import pandas as pd
from store_count_methods import count_methods

import voomkit as vk
from voomkit import evaluate, simulate
from voomkit.evaluate.methods import LABEL, fingerprint, store
from voomkit.evaluate.zero_counts import roc_and_cutoffs

SEEDS = range(3)
METHODS = [f"edgeR exact{LABEL}", f"DESeq2{LABEL}"]


def main() -> None:
    encode = vk.datasets.encode()
    data = encode.subset(samples=encode.samples["cell"] != "MCF-7")
    data = vk.norm_lib_sizes(evaluate.expressed(data))
    two_groups = simulate.null_split(data, list(data.samples.index[data.samples["cell"] == "H1-hESC"]))
    with count_methods() as analyse:
        p = analyse(two_groups)[METHODS]
        store("encode_one_condition", p.loc[evaluate.one_condition_genes(data, "cell").index].reset_index())
        results = {}
        for simulation in map(simulate.silenced, SEEDS):
            p = analyse(simulation)[METHODS]
            results[fingerprint(simulation)] = roc_and_cutoffs(p, simulation.is_de)
    for part in ("roc", "cutoffs"):
        tables = {key: result[part] for key, result in results.items()}
        store(f"silenced_{part}", pd.concat(tables, names=["fingerprint"]).reset_index(level=0))


if __name__ == "__main__":
    main()
