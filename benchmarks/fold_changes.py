"""The squared error of fold changes against held-out samples, for voomkit and DESeq2 on the same draws.

    python benchmarks/fold_changes.py [DRAWS]

A few samples of each group give the estimates. The others give the target, which is the mean of voom's and
DESeq2's unshrunken estimates, so that it favours neither. It needs R with DESeq2.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import voomkit as vk

GENES = 3000  # DESeq2 is slow
# name: (dataset, column, its two levels, samples a group, other columns that must have these levels)
STUDIES = {
    "bottomly, by strain": ("bottomly", "strain", ("C57BL/6J", "DBA/2J"), 3, {}),
    "Nigerian, by sex": ("nigerian", "sex", ("female", "male"), 5, {}),
    "muscle, by diabetes": ("muscle", "group", ("NGT", "T2D"), 5, {"time": "basal"}),
    "muscle, by exercise": ("muscle", "time", ("basal", "rec"), 4, {"group": "T2D"}),
    "airway": ("airway", "dex", ("untrt", "trt"), 2, {}),
    "pasilla": ("pasilla", "condition", ("untreated", "treated"), 2, {}),
}


def two_groups(dataset: str, column: str, levels: tuple[str, str], fixed: dict[str, str]) -> vk.Counts:
    data = getattr(vk.datasets, dataset)()
    chosen = data.samples[column].isin(levels) & (data.samples[list(fixed)] == pd.Series(fixed)).all(axis=1)
    data = data.subset(samples=chosen)
    data = data.replace(
        samples=data.samples[column].astype(str).map(dict(zip(levels, "ab"))).to_frame("group")
    )
    return data.subset(genes=vk.filter_by_expr(data, "group"))


def estimates(data: vk.Counts) -> pd.DataFrame:
    ours = vk.analyze(data, compare="b vs a", filter=False).tables["b vs a"]
    with TemporaryDirectory() as name:
        data.counts.round().astype(int).to_csv(Path(name, "counts.csv"))
        data.samples.to_csv(Path(name, "samples.csv"))
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), name, "~ group"], check=True)
        theirs = pd.read_csv(Path(name, "out.csv"), index_col=0).set_axis(data.genes.index)
    return ours[["log_fc", "shrunk_log_fc"]].join(theirs).fillna(0)


def one_draw(data: vk.Counts, size: int, seed: int) -> pd.Series:
    rng = np.random.default_rng(seed)
    data = data.subset(genes=rng.permutation(len(data.genes)) < GENES)
    used = data.samples.index.isin(data.samples.groupby("group").sample(size, random_state=rng).index)
    found = estimates(data.subset(samples=used))
    target = estimates(data.subset(samples=~used))[["log_fc", "DESeq2"]].mean(axis=1)[found.index]
    top, sign = found.index[:20], np.sign(found["log_fc"])
    claims = {f"top: {name}": (sign * values)[top].mean() for name, values in found.iloc[:, :2].items()}
    errors = found.sub(target, axis=0).pow(2).mean()
    return pd.concat([errors, pd.Series(claims | {"top: held out": (sign * target)[top].mean()})])


if __name__ == "__main__":
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 4
    rows = {}
    for title, (dataset, column, levels, size, fixed) in STUDIES.items():
        study = two_groups(dataset, column, levels, fixed)
        rows[f"{title}, {size} v {size}"] = sum(one_draw(study, size, seed) for seed in range(draws)) / draws
    print(pd.DataFrame(rows).T.round(3).to_string())
