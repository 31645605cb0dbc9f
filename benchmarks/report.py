"""The time that `voomkit report` takes, the size of its page, and how fast that page answers in Chromium.

python benchmarks/report.py [airway] [200] [1000] [--keep DIR]
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import voomkit as vk

GENES = 20_000
GROUPS = list("abcdef")

# Each ends when the charts have been drawn again and painted.
_TIMED = """async ([selector, value]) => {
  const start = performance.now();
  const input = document.querySelector(selector);
  input.value = value;
  input.dispatchEvent(new Event("input"));
  while (document.body.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve, 5));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def cohort(n_samples: int, folder: Path) -> list[str]:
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
    sheet.to_csv(folder / "samples.csv")
    contrasts = [f"--contrast=group[{level}] - group[a]" for level in GROUPS[1:]]
    return ["counts.tsv", "--samples=samples.csv", "--design=~ batch + group", *contrasts]


def in_browser(report: Path) -> dict[str, float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri(), timeout=0)
        opened = time.perf_counter() - start
        page.wait_for_selector('body[aria-busy="false"]', timeout=0)
        drawn = time.perf_counter() - start
        page.locator(".explorer").first.scroll_into_view_if_needed()
        genes = page.locator("#contrast-1 tbody b").all_inner_texts()[:5]
        moves = [page.evaluate(_TIMED, ['[name="fdr"]', fdr]) for fdr in (0.001, 0.01, 0.02, 0.1, 0.2)]
        searches = [page.evaluate(_TIMED, ['[type="search"]', gene]) for gene in genes]
    return {
        "open s": opened,
        "all drawn s": drawn,
        "FDR ms": np.median(moves),
        "search ms": np.median(searches),
    }


def measure(case: str, folder: Path) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    arguments = ["--dataset=airway"] if case == "airway" else cohort(int(case), folder)
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "voomkit", "report", *arguments, "--out=out", "--quiet"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    report = folder / "out" / "report.html"
    figures = {"command s": seconds, "CPU s": cpu, "page MB": report.stat().st_size / 1e6}
    return figures | (in_browser(report) if shutil.which("chromium") else {})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "cases", nargs="*", default=["airway", "200", "1000"], help="airway, or a number of samples"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs and reports here")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        rows = {case: measure(case, (args.keep or Path(scratch)).resolve() / case) for case in args.cases}
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
