"""The time that `voomkit report` takes, and the size of its page.

python benchmarks/report.py [CASE ...] [--against CHECKOUT] [--peers] [--keep DIR]

`everything` is airway in words, with gene sets and patterns; another checkout gets only the gene sets.
A number is that many samples. `by` is 20 cell types of 12 samples. --peers times DESeq2 and PyDESeq2 too, from
the same two files to their tables.
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import pandas as pd

import voomkit as vk

GENES = 20_000
GROUPS = list("abcdef")
ROOT = Path(__file__).resolve().parents[1]
DESEQ2 = """
counts <- as.matrix(read.delim("counts.tsv", row.names = 1)[-1])
samples <- read.csv("samples.csv", row.names = 1, stringsAsFactors = TRUE)
fit <- DESeq2::DESeq(DESeq2::DESeqDataSetFromMatrix(counts, samples, ~ batch + group))
write.csv(DESeq2::results(fit, c("group", "b", "a")), "deseq2.csv")
"""
PYDESEQ2 = """
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
counts = pd.read_csv("counts.tsv", sep="\\t", index_col=0).drop(columns="symbol")
fit = DeseqDataSet(counts=counts.T, metadata=pd.read_csv("samples.csv", index_col=0), design="~ batch + group")
fit.deseq2()
test = DeseqStats(fit, contrast=["group", "b", "a"])
test.summary()
test.results_df.to_csv("pydeseq2.csv")
"""
PEERS = {"DESeq2": ["Rscript", "-e", DESEQ2], "PyDESeq2": [sys.executable, "-c", PYDESEQ2]}


def cohort(n_samples: int, pairs: list, folder: Path) -> list[str]:
    """Six groups in four batches, with 5% of genes changed in each group. Returns the command's arguments."""
    rng = np.random.default_rng(0)
    names = pd.Index([f"sample{j + 1}" for j in range(n_samples)], name="sample")
    group, batch = np.arange(n_samples) % len(GROUPS), rng.integers(4, size=n_samples)
    changes = rng.normal(0, 1, (GENES, len(GROUPS))) * (rng.random((GENES, len(GROUPS))) < 0.05)
    means = 2 ** (
        rng.uniform(4, 12, (GENES, 1)) + changes[:, group] + rng.normal(0, 0.1, (GENES, 4))[:, batch]
    )
    ids = pd.Index([f"ENSG{i:011d}" for i in range(GENES)], name="gene_id")
    counts = pd.DataFrame(vk.simulate.negative_binomial(means, 0.1, 0), ids, names).astype(int)
    counts.insert(0, "symbol", [f"GENE{i}" for i in range(GENES)])
    counts.to_csv(folder / "counts.tsv", sep="\t")
    sheet = pd.DataFrame({"group": np.array(GROUPS)[group], "batch": [f"run{k}" for k in batch]}, names)
    sheet["cell"] = [f"type{j // 12}" for j in range(n_samples)]
    sheet.to_csv(folder / "samples.csv")
    contrasts = [f"--contrast=group[{second}] - group[{first}]" for first, second in pairs]
    return ["counts.tsv", "--samples=samples.csv", "--design=~ batch + group", *contrasts]


def seconds(command: list, folder: Path, checkout: Path = ROOT, repeats: int = 3) -> float:
    """The least time by the clock."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    job = partial(subprocess.run, command, cwd=folder, env=environment, check=True, capture_output=True)
    return min(repeat(job, number=1, repeat=repeats))


def measure(case: str, folder: Path, args: argparse.Namespace) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    if case == "contrasts":  # every pair of groups, in 24 samples
        arguments = cohort(24, list(combinations(GROUPS, 2)), folder)
    elif case in ("airway", "everything"):
        arguments = ["--dataset=airway", *["--gene-sets=human-go"] * (case == "everything")]
    else:
        arguments = cohort(240 if case == "by" else int(case), [("a", "b")], folder)
    report = [sys.executable, "-m", "voomkit", "report", *arguments, "--quiet"]
    if case == "by":
        report = [word.replace("batch + ", "") for word in report]
        one = seconds([*report, "--subset=cell=type0", "--out=one"], folder)
        return {
            "seconds": (every := seconds([*report, "--by=cell", "--out=out"], folder)),
            "times one": every / one,
        }
    new = ["--compare=trt vs untrt", "--subject=cell", "--patterns"] if case == "everything" else []
    row = {"seconds": seconds([*report, *new, "--out=out"], folder)}
    row["page MB"] = (folder / "out" / "report.html").stat().st_size / 1e6
    if args.against:
        row["times the other's"] = row["seconds"] / seconds([*report, "--out=other"], folder, args.against)
    for name, command in PEERS.items() if args.peers and case.isdigit() else []:
        row[f"times as fast as {name}"] = seconds(command, folder, repeats=1) / row["seconds"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cases",
        nargs="*",
        default=["airway", "everything", "contrasts", "100", "1000", "by"],
        help="airway, everything, contrasts, by, or a number of samples",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs and reports here")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also time another checkout")
    parser.add_argument("--peers", action="store_true", help="also time DESeq2 and PyDESeq2")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        rows = {
            case: measure(case, (args.keep or Path(scratch)).resolve() / case, args) for case in args.cases
        }
    print(pd.DataFrame(rows).T.round(2).to_string())


if __name__ == "__main__":
    main()
