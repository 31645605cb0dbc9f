"""Time each slider in real JupyterLab, from a key press to the repainted chart. Needs chromium on PATH.

python benchmarks/sliders.py            the first five lessons
python benchmarks/sliders.py 01 08      the lessons named
"""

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


def times(page: Page, handle: Locator) -> list[float]:
    """Step to and fro. The first pair of moves is a warm-up."""
    at_top = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
    keys = ["ArrowLeft", "ArrowRight"] if at_top else ["ArrowRight", "ArrowLeft"]
    taken = []
    for key in keys * (MOVES // 2 + 1):
        taken.append(lab.move(page, handle, key))
        page.wait_for_timeout(150)
    return taken[2:]


def main(numbers: list[str]) -> None:
    print(f"{'lesson':<28}{'slider':<34}{'median ms':>10}{'slowest':>9}")
    with TemporaryDirectory() as folder, lab.serve(folder) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in (path for number in numbers for path in NOTEBOOKS.glob(f"{number}*.ipynb")):
            shutil.copy(path, folder)
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            lab.run_all(page, url(path.name))
            for explorer in page.locator(".voomkit-explorer").all():
                lab.reveal(explorer)
                for menu in explorer.locator(
                    "select"
                ).all():  # on lesson 10's first scale, units do not matter
                    menu.select_option(index=1)
                    page.wait_for_timeout(2000)
                for control in explorer.locator(".widget-slider").all():
                    taken = times(page, control.locator(".noUi-handle"))
                    label = control.locator("label").inner_text()
                    print(f"{path.stem:<28}{label:<34}{median(taken):>10.0f}{max(taken):>9.0f}", flush=True)
            page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
            page.close()


if __name__ == "__main__":
    main(sys.argv[1:] or ["01", "02", "03", "04", "05"])
