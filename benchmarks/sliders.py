"""Time each slider, from a key press to the repainted chart. Needs chromium on PATH.

python benchmarks/sliders.py                  the first five lessons, in real JupyterLab
python benchmarks/sliders.py 01 08            the lessons named
python benchmarks/sliders.py --pages DIR      the pages that `voomkit export DIR` wrote
"""

import argparse
import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, sync_playwright

from voomkit.resources import NOTEBOOKS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import jupyter_lab as lab

MOVES = 10


def report(page: Page, lesson: str, label: str, handle: Locator) -> None:
    """Step to and fro. The first pair of moves is a warm-up."""
    at_top = handle.evaluate("h => +(h.value ?? h.ariaValueNow) === +(h.max ?? h.ariaValueMax)")
    keys = ["ArrowLeft", "ArrowRight"] if at_top else ["ArrowRight", "ArrowLeft"]
    browser = page.context.new_cdp_session(page)
    browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        """The page's processor time, which other work on the machine does not lengthen."""
        metrics = browser.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    taken, used = [], []
    for key in keys * (MOVES // 2 + 1):
        before = busy()
        taken.append(lab.move(page, handle, key))
        used.append(busy() - before)
        page.wait_for_timeout(150)
    browser.detach()
    times = f"{median(taken[2:]):>10.0f}{max(taken[2:]):>9.0f}{median(used[2:]):>13.0f}"
    print(f"{lesson:<28}{label:<34}{times}", flush=True)


def in_jupyterlab(page: Page, paths: list[Path]) -> None:
    with TemporaryDirectory() as folder, lab.serve(folder) as url:
        for path in paths:
            shutil.copy(path, folder)
            lab.run_all(page, url(path.name))
            for explorer in page.locator(".voomkit-explorer").all():
                lab.reveal(explorer)
                for menu in explorer.locator("select").all():  # at the first choice, a slider may do nothing
                    menu.select_option(index=min(1, menu.locator("option").count() - 1))
                    page.wait_for_timeout(2000)
                for control in explorer.locator(".widget-slider").all():
                    report(
                        page,
                        path.stem,
                        control.locator("label").inner_text(),
                        control.locator(".noUi-handle"),
                    )
            lab.notebook(page, "sessionContext.shutdown()")


def in_pages(page: Page, paths: list[Path]) -> None:
    for path in paths:
        page.goto(path.resolve().as_uri())
        for explorer in page.locator(":not(details) > .explorer").all():
            explorer.evaluate("element => element.scrollIntoView()")
            lab.reveal(explorer)
            for control in explorer.locator("label:has([type=range])").all():
                report(page, path.stem, control.locator("span").inner_text(), control.locator("input"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("numbers", nargs="*", default=["01", "02", "03", "04", "05"])
    parser.add_argument("--pages", type=Path, metavar="DIR")
    args = parser.parse_args()
    paths = [path for number in args.numbers for path in (args.pages or NOTEBOOKS).glob(f"{number}*")]
    print(f"{'lesson':<28}{'slider':<34}{'median ms':>10}{'slowest':>9}{'browser CPU':>13}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        (in_pages if args.pages else in_jupyterlab)(page, paths)


if __name__ == "__main__":
    main()
