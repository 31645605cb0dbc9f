"""A student's first minutes: `make lab`, and a lesson that must download its data."""

import re
import shutil
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jupyter_lab as lab
import nbformat
import pytest
import requests
from lesson_checks import LESSONS, read, require_data

from voomkit.datasets import download
from voomkit.report.kernel import execute
from voomkit.resources import NOTEBOOKS

USE_SERVER = """
from dataclasses import replace
from voomkit.datasets import download
local = {{name: replace(source, url="{}/" + name) for name, source in download.registry().items()}}
download.registry = lambda: local
"""


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("make"), reason="needs make and a shell")
def test_make_lab_opens_the_start_page_beside_the_lessons(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(
        f'#!/bin/sh\ncat "${{1#file://}}" > "{opened}.part" && mv "{opened}.part" "{opened}"\n'
    )
    browser.chmod(0o755)
    # --old-file stops make from installing anything into the environment that runs the tests.
    make = [
        "make",
        "lab",
        f"PYTHON={sys.executable}",
        f"VENV={sys.prefix}",
        f"--old-file={sys.prefix}/with-base",
    ]
    with lab.serve(NOTEBOOKS.parent, make, BROWSER=str(browser)):
        deadline = time.monotonic() + lab.PATIENCE / 1000
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.2)
        url = re.search(r'href="(.*?)"', opened.read_text())[1]  # Jupyter opens a file that redirects
        assert "/lab/tree/00_start.ipynb" in url and "JupyterLab" in requests.get(url, timeout=60).text
        listing = requests.get(url.replace("/lab/tree/00_start.ipynb", "/api/contents"), timeout=60).json()
        assert {path.name for path in LESSONS} <= {entry["name"] for entry in listing["content"]}


def test_a_lesson_downloads_its_data_once(tmp_path, monkeypatch):
    path = NOTEBOOKS / "07_drosophila.ipynb"
    require_data(path)
    served, asked = tmp_path / "served", []
    download.download_to(served, "drosophila")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(Path(self.path).name)

    lesson = read(path)
    loads = next(n for n, cell in enumerate(lesson.cells) if "vk.datasets.drosophila()" in cell.source)
    stored = lesson.cells[loads].outputs
    for name in ("VOOMKIT_DATA", "VOOMKIT_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("VOOMKIT_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        redirect = nbformat.v4.new_code_cell(USE_SERVER.format(f"http://127.0.0.1:{server.server_port}"))
        lesson.cells = [redirect, *lesson.cells[: loads + 1]]
        nbformat.write(lesson, tmp_path / "lesson.ipynb")
        try:
            runs = [(execute(tmp_path / "lesson.ipynb").cells[-1].outputs, list(asked)) for _ in range(2)]
        finally:
            server.shutdown()

    (first, fetched), (second, fetched_in_all) = runs
    assert fetched and fetched_in_all == fetched
    assert [output.data for output in first] == [output.data for output in second] == [stored[0].data]
