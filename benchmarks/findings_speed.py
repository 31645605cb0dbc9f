"""CPU time and peak memory of `mds` and `findings` on a simulated cohort."""

import argparse
import resource
import time

import numpy as np
import pandas as pd

import voomkit as vk


def cohort(n_genes: int, n_samples: int) -> vk.Counts:
    rng = np.random.default_rng(0)
    means, counts = rng.lognormal(5, 1.3, n_genes), np.empty((n_genes, n_samples))
    for sample in counts.T:
        sample[:] = rng.poisson(means * rng.gamma(10, 0.1, n_genes))
    sheet = pd.DataFrame({name: rng.choice(["A", "B"], n_samples) for name in ("group", "sex", "site")})
    sheet = sheet.add_prefix("s", axis=0)
    return vk.Counts(pd.DataFrame(counts, [f"g{i}" for i in range(n_genes)], sheet.index, copy=False), sheet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=2500)
    parser.add_argument("--samples", type=int, default=5000)
    args = parser.parse_args()
    result = vk.analyze(cohort(args.genes, args.samples), "~ sex + group", "group[B] - group[A]")
    for step, data in ((vk.mds, result.data), (vk.findings, result)):
        start = time.process_time()
        step(data)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{step.__name__}: {time.process_time() - start:.2f} s, peak so far {peak:.1f} GB")


if __name__ == "__main__":
    main()
