"""Every slide of every lesson fits a projector, in Chromium and in Firefox.

The pages have still pictures. To test live ones, set VOOMKIT_PAGES to the folder that `voomkit export` wrote.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from firefox import firefox

from voomkit.cli import main

# Turn through the slides with the arrow key, with every fold closed and then with solutions and quizzes open.
# It returns whatever is cut off, never shown or shrunken.
FAULTS = """(async () => {
  const faults = [], main = document.querySelector("main");
  const settle = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  for (const explorer of document.querySelectorAll(".explorer")) {
    explorer.scrollIntoView();
    while (!explorer.querySelector("canvas")) await settle();
  }
  document.querySelector("#present").click();
  for (const open of [false, true]) {
    document.querySelectorAll("details").forEach((fold) => (fold.open = open));
    const content = "section:not(.off-slide) :is(p, tr, img, canvas, input, summary, math)";
    const unseen = new Set(main.querySelectorAll(content));
    await settle();
    press("Home");
    for (let place; place !== location.hash; press("ArrowRight")) {
      place = location.hash;
      const slide = document.querySelector(".current"), frame = main.getBoundingClientRect();
      const fault = (what) => faults.push(`${place}${open ? ", open" : ""}: ${what}`);
      const { scrollWidth, scrollHeight } = document.documentElement;
      if (scrollWidth > innerWidth || scrollHeight > innerHeight) fault("it scrolls");
      if (frame.bottom > document.querySelector("#slide-bar").getBoundingClientRect().top) fault("under the buttons");
      if (slide.style.zoom < 1) fault("shrunken text");
      for (const wide of slide.querySelectorAll(".wide, math[display=block]")) {
        if (wide.checkVisibility() && wide.scrollWidth > wide.clientWidth + 2) fault(`${wide.scrollWidth} pixels wide`);
      }
      for (const element of [...unseen].filter((each) => slide.contains(each))) {
        const { top, bottom, height } = element.getBoundingClientRect();
        if (!element.checkVisibility() || (top > frame.top - 2 && bottom < frame.bottom + 2)) unseen.delete(element);
        const drawn = element.matches("img") ? element.naturalHeight / 1.5 : element.height;
        if (height && height < 0.6 * drawn) fault(`a figure at ${Math.round((100 * height) / drawn)}%`);
      }
    }
    for (const element of unseen) faults.push(`never whole: ${element.outerHTML.slice(0, 120)}`);
  }
  return JSON.stringify([...new Set(faults)]);
})()"""


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    if not (folder := os.environ.get("VOOMKIT_PAGES")):
        assert main(["export", folder := str(tmp_path_factory.mktemp("slides")), "--still"]) == 0
    assert (paths := sorted(Path(folder).resolve().glob("[0-9]*.html")))
    return paths


def test_every_slide_fits_in_chromium(lessons, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    faults = []
    for path in lessons:
        page.goto(path.as_uri(), timeout=120_000)
        faults += [f"{path.stem} {fault}" for fault in json.loads(page.evaluate(FAULTS))]
    assert not faults + page.errors, "\n".join(faults)


def test_every_slide_fits_in_firefox(lessons, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no firefox on PATH")
    faults = []
    with firefox(program, tmp_path) as send:
        send("browsingContext.setViewport", viewport={"width": 1280, "height": 720})
        for path in lessons:
            send("browsingContext.navigate", url=path.as_uri(), wait="complete")
            found = send("script.evaluate", expression=FAULTS, awaitPromise=True)
            assert found["type"] == "success", found
            faults += [f"{path.stem} {fault}" for fault in json.loads(found["result"]["value"])]
    assert not faults, "\n".join(faults)
