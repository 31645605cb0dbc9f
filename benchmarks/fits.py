"""Processor time of the library's slower options, against another checkout of voomkit, in one run.

python benchmarks/fits.py [--against FOLDER] [CASE ...]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from speed import ONE_THREAD, airway, nigerian, simulated

import voomkit as vk

B_A = "group[b] - group[a]"


def analysis(data: vk.Counts, **options: object) -> Callable:
    return partial(
        vk.analyze, data, "~ batch + group" if "batch" in data.samples else "~ group", B_A, **options
    )


def table(data: vk.Counts) -> Callable:
    design = vk.model_matrix("~ batch + group" if "batch" in data.samples else "~ group", data)
    return lambda: vk.top_table(vk.ebayes(vk.lm_fit(vk.voom(data, design))), B_A)


def with_zeros() -> vk.Counts:
    data = simulated(4000, 160, 80)
    counts = data.counts.copy()
    counts.iloc[::4, :10] = 0
    return vk.Counts(counts, data.samples)


def gene_by_gene(data: vk.Counts) -> Callable:
    return partial(vk.sample_weights, vk.voom(data, "~ group"), method="genebygene")


def large(genes: int, samples: int, covariates: int, **options: object) -> Callable:
    """Subjects at three times, in two groups. A twentieth of the genes differ between the groups."""
    rng, names = np.random.default_rng(0), [f"s{k}" for k in range(samples)]
    sheet = pd.DataFrame(rng.normal(size=(samples, covariates)), names).add_prefix("x")
    sheet = sheet.assign(subject=[f"p{k // 3}" for k in range(samples)])
    sheet["group"] = np.where(np.arange(samples) // 3 % 2, "b", "a")
    sheet["time"] = [f"t{k % 3}" for k in range(samples)]
    logs = rng.uniform(4, 11, (genes, 1)) + rng.normal(0, 0.35, (genes, samples))
    logs[: genes // 20] += 0.6 * (sheet["group"] == "b").to_numpy()
    if options:
        logs += rng.normal(0, 0.3, (genes, samples // 3)).repeat(3, axis=1)
    data = vk.Counts(pd.DataFrame(rng.poisson(2**logs), [f"g{k}" for k in range(genes)], names), sheet)
    if not covariates:
        return partial(vk.analyze, data, "~ group * time", B_A, **options)
    matrix = sheet.iloc[:, :covariates].assign(baseline=1.0, b=(sheet["group"] == "b") * 1.0)
    return partial(vk.analyze, data, matrix, {"b": 1})


CASES: dict[str, Callable[[], Callable]] = {
    "table-airway": lambda: table(airway()),
    "table-nigerian": lambda: table(nigerian()),
    "table-cohort": lambda: table(simulated(20_000, 1000, 9)),
    "airway": lambda: analysis(airway()),
    "nigerian": lambda: analysis(nigerian()),
    "pairs": lambda: analysis(simulated(20_000, 200, 100)),
    "pairs-weights": lambda: analysis(simulated(2000, 160, 80), sample_weights=True),
    "pairs-zeros": lambda: analysis(with_zeros()),
    "block": lambda: large(15_000, 900, 0, block="subject"),
    "no-block": lambda: large(15_000, 900, 0),
    "covariates": lambda: large(15_000, 600, 60),
    "dense": lambda: large(300, 1100, 497),
    "loess-airway": lambda: partial(vk.normalize_between_samples, vk.log_cpm(airway()), "cyclicloess"),
    "loess-nigerian": lambda: partial(vk.normalize_between_samples, vk.log_cpm(nigerian()), "cyclicloess"),
    "genebygene-airway": lambda: gene_by_gene(airway()),
    "genebygene-nigerian": lambda: gene_by_gene(nigerian()),
}


def seconds(job: Callable) -> float:
    [first] = repeat(job, timer=time.process_time, number=1, repeat=1)
    return min([first, *repeat(job, timer=time.process_time, number=1, repeat=min(8, int(3 / first)))])


def timed_in(checkout: Path, case: str) -> float:
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output([sys.executable, __file__, "--here", case], env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    for case in args.cases:
        if args.here:
            print(seconds(CASES[case]()))
            continue
        ours = timed_in(Path(__file__).resolve().parents[1], case)
        ratio = f", {timed_in(args.against, case) / ours:.2f} times as fast" if args.against else ""
        print(f"{case}: {ours:.3g} s{ratio}", flush=True)


if __name__ == "__main__":
    main()
