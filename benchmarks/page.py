"""How fast the pages of reports open and answer in Chromium, in ms: the mean of six uses of each control.

python benchmarks/page.py REPORT.html ...

"wall" is the time to the next frame, "page" the CPU time of the page's own thread, and "browser" that of all
its processes, painting in software included. On a busy machine, only the last two mean anything.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

_USE = """async (k) => {
  const type = (selector, value) => Object.assign($(selector), {value}).dispatchEvent(new Event("input"));
  %s;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}"""
_USES = {
    "FDR": "type('[name=fdr]', [0.001, 0.01, 0.02, 0.1, 0.2, 0.05][k])",
    "choose a gene": "choose(view.ranked[20 * k + 11])",
    "search": "type('#search', geneName(view.ranked[k]))",
    "paste 300": "type('#search', view.ranked.slice(k, k + 300).map(geneName).join(' '))",
    "brush": "$('[data-figure=md] .chart').plot.brush([100 + k, 40], [300, 170])",
    "sort": "change({select: '', sort: ['gene', '-change', 'mean'][k % 3]})",
    "contrast": "change({sort: '', contrast: CONTRASTS[(k + 1) % CONTRASTS.length].file})",
    "shrunken": "change({estimate: k % 2 ? 'raw' : 'shrunk'})",
    "wildcard": "type('#search', ['COL*', 'OR4F*', '*kinase*', 'a', 'I*8', 'MT-*'][k])",
    "gene set": "SETS && select(`set:${SETS.names[k]}`)",
}


def measure(browser: Browser, report: Path) -> pd.DataFrame:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    own, whole = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    own.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> np.ndarray:
        wall = time.perf_counter()
        page.wait_for_timeout(300)  # for the painting to end
        metrics = {each["name"]: each["value"] for each in own.send("Performance.getMetrics")["metrics"]}
        cpu = sum(process["cpuTime"] for process in whole.send("SystemInfo.getProcessInfo")["processInfo"])
        return 1000 * np.array([wall, metrics["TaskDuration"], cpu])

    def timed(action: Callable, *arguments: object) -> np.ndarray:
        before = clocks()
        before[0] = 1000 * time.perf_counter()
        action(*arguments)
        return clocks() - before

    def opened() -> None:
        page.goto(f"{report.resolve().as_uri()}#genes")
        page.wait_for_selector('body[aria-busy="false"]')

    rows = {"open": timed(opened)}
    for name, use in _USES.items():
        rows[name] = np.mean([timed(page.evaluate, _USE % use, k) for k in range(6)], axis=0)
    page.close()
    return pd.DataFrame(rows, ["wall", "page", "browser"]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reports", nargs="+", type=Path)
    reports = parser.parse_args().reports
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in reports:
            print(f"{path}: {path.stat().st_size / 1e6:.1f} MB\n{measure(browser, path).round()}")


if __name__ == "__main__":
    main()
