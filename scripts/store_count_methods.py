"""Run edgeR and DESeq2 on the experiments of lesson 8, and store their scores in data/stored.

Needs Rscript with both packages, and the SEQC data. Takes about ten minutes.
"""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from voomkit import evaluate, simulate
from voomkit.evaluate.methods import LABEL, fingerprint, store

SEEDS = range(20)
FDRS = ALPHAS = (0.01, 0.05, 0.1)
TOP = 200


@contextmanager
def count_methods() -> Iterator[Callable[..., pd.DataFrame]]:
    """A function from a two-group `Simulation` to p-values. R starts once, since loading DESeq2 is slow."""
    command = ["Rscript", str(Path(__file__).with_name("count_methods.R"))]
    pipe = subprocess.PIPE
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as r,
    ):

        def analyse(simulation: simulate.Simulation, min_total: float = 10) -> pd.DataFrame:
            data = evaluate.expressed(simulation.data, min_total)
            data.counts.astype(int).to_csv(Path(folder, "counts.tsv"), sep="\t")
            samples = data.samples.assign(lib_size=data.effective_lib_size)
            samples.to_csv(Path(folder, "samples.tsv"), sep="\t")
            print(folder, file=r.stdin, flush=True)
            if r.stdout.readline() != "done\n":
                raise SystemExit("R stopped; its message is above.")
            return pd.read_csv(Path(folder, "p.tsv"), sep="\t", index_col=0).add_suffix(LABEL)

        yield analyse


def experiments() -> Iterator[tuple[simulate.Simulation, int]]:
    """Each experiment, with the fewest reads that a gene needs to be tested."""
    yield simulate.spike_ins(), 0
    for seed, n_de, imbalance in product(SEEDS, (0, 200), (1, 10)):
        yield simulate.law_2014(seed, n_de=n_de, imbalance=imbalance), 10


def main() -> None:
    scores, curves = [], []
    with count_methods() as analyse:
        for simulation, min_total in experiments():
            p, key = analyse(simulation, min_total), fingerprint(simulation)
            for fdr, alpha in product(FDRS, ALPHAS):
                rows = evaluate.score(p, simulation.is_de, fdr, alpha).reset_index()
                scores.append(rows.assign(fdr=fdr, alpha=alpha, fingerprint=key))
            curves.append(evaluate.false_discovery_curve(p, simulation.is_de, TOP).assign(fingerprint=key))
            print(len(curves), key, flush=True)
    store("scores", pd.concat(scores))
    store("curves", pd.concat(curves))


if __name__ == "__main__":
    main()
