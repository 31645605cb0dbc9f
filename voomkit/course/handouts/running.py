"""Run the lessons in Jupyter kernels, to give their cells the frames and answer boxes that recorder.py displays."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from tqdm import tqdm

from voomkit.course.handouts.source import LIVE, code_cells, has_tag, needed_code, read_lesson, solutions
from voomkit.datasets.download import cache_folder, replacing
from voomkit.explore.base import STILL
from voomkit.report.kernel import started_kernel
from voomkit.resources import DATA, NOTEBOOKS

Outputs = list[NotebookNode]

_MOST_KERNELS = 4
_RECORDER = "__import__('voomkit.course.handouts.recorder', fromlist=['recorder']).recorder"


def run_lessons(lessons: dict[str, NotebookNode], folder: Path) -> dict[str, str]:
    """Run the lessons of `folder`, change their outputs in place, and return each lesson's first error.

    A cell that fails keeps its saved output.
    """
    waiting = reversed(lessons.items())  # the long lessons go first, so that the cores finish together
    with (
        tqdm(total=len(lessons), desc="Lessons", disable=None, leave=False) as bar,
        ThreadPoolExecutor(_MOST_KERNELS) as pool,
    ):
        runners = [_Runner(folder, bar) for _ in range(min(os.cpu_count() or 1, _MOST_KERNELS))]
        try:
            done = list(pool.map(lambda runner: runner.work(waiting), runners))
        finally:
            for runner in runners:
                runner.stop()
    return dict(sorted((name, error) for errors in done for name, error in errors.items() if error))


class _Runner:
    """Runs lessons one after another. voomkit's own lessons share a kernel, which takes seconds to start."""

    def __init__(self, folder: Path, bar: tqdm) -> None:
        self.folder, self.bar, self.stopped = folder, bar, False
        self.resources = ExitStack()
        self.client: Any = None

    def work(self, waiting: Iterator[tuple[str, NotebookNode]]) -> dict[str, str]:
        errors = {}
        with self.resources:
            for name, lesson in waiting:
                if not self.stopped:
                    errors[name] = self.update(name, lesson)
                    self.bar.update()
        return errors

    def stop(self) -> None:
        """Interrupt the kernel, since Ctrl-C reaches neither this thread nor its kernel."""
        self.stopped = True
        with suppress(RuntimeError, AttributeError):  # no kernel is running
            self.client.km.interrupt_kernel()

    def update(self, name: str, lesson: NotebookNode) -> str:
        shipped = read_lesson(NOTEBOOKS / name) if (NOTEBOOKS / name).is_file() else v4.new_notebook()
        cells, originals = code_cells(lesson), code_cells(shipped)
        sources = [cell.source for cell in cells]
        known = solutions(shipped) | solutions(lesson)
        if sources == [cell.source for cell in originals]:
            # Its outputs are stored, so only the sliders and exercises need to run. If that fails, as when one
            # of them reads a file that another cell writes, the whole lesson is run.
            wanted = [has_tag(cell, "exercise") or STILL in str(cell.outputs) for cell in originals]
            results = self.cached(name, [needed_code(sources, wanted), sources], known, None)
            for cell, original, outputs in zip(cells, originals, results):
                cell.outputs = original.outputs + [each for each in outputs if LIVE in each.get("data", {})]
        else:
            results = self.cached(name, [sources], known, self.folder.resolve())
            for cell, outputs in zip(cells, results):
                cell.outputs = cell.outputs if _error(outputs) else outputs
        return next(filter(None, map(_error, results)), "")

    def cached(
        self, name: str, attempts: list[list[str]], known: dict[str, str], folder: Path | None
    ) -> list[Outputs]:
        """Run each list of cells in `attempts` until one succeeds, and return its outputs.

        A success is cached until voomkit, the code or a file that it read changes.
        """
        path = cache_folder() / "frames" / f"{_digest(name, str(folder))}.json"
        key = _digest(_version(), attempts, known)
        with suppress(OSError, ValueError, LookupError):
            entry = json.loads(path.read_bytes())
            if entry["key"] == key and entry["files"] == _modified(entry["files"]):
                return nbformat.from_dict(entry["results"])
        for sources in attempts:
            code = [f"{_RECORDER}.begin({folder is not None}, {known!r})", *sources, f"{_RECORDER}.end()"]
            _, *results, ending = self.run(code, folder)
            if not any(map(_error, [*results, ending])):
                entry = {"key": key, "files": _modified(ending[-1].data[LIVE]["files"]), "results": results}
                with suppress(OSError), replacing(path) as partial:  # a read-only cache only costs time
                    partial.write_text(json.dumps(entry), encoding="utf-8")
                break
        return results

    def run(self, code: list[str], folder: Path | None) -> list[Outputs]:
        """The outputs of each piece of code. An edited lesson gets a kernel of its own, in its `folder`."""
        if folder or not self.client:
            self.start_kernel(folder)
        self.client.nb.cells = list(map(v4.new_code_cell, code))
        results: list[Outputs] = []
        with suppress(DeadKernelError):
            for number, cell in enumerate(self.client.nb.cells):
                if not self.stopped:
                    results.append(self.client.execute_cell(cell, number).outputs)
        if folder or len(results) < len(code):
            self.client = None
        unrun = v4.new_output("error", ename="Error", evalue="the kernel stopped", traceback=[])
        return results + [[unrun]] * (len(code) - len(results))

    def start_kernel(self, folder: Path | None) -> None:
        self.resources.close()
        enter = self.resources.enter_context
        folder = folder or Path(enter(TemporaryDirectory(ignore_cleanup_errors=True)))
        kernel = enter(started_kernel(folder, {"OPENBLAS_NUM_THREADS": "1"}, "voomkit.explore"))
        self.client = NotebookClient(v4.new_notebook(), kernel, allow_errors=True, coalesce_streams=True)
        self.client.startup_timeout, self.client.store_widget_state = 300, False
        self.client.start_new_kernel_client()


def _error(outputs: Outputs) -> str:
    errors = (f"{output.ename}: {output.evalue}" for output in outputs if output.output_type == "error")
    return next(errors, "")


def _modified(files: list[str]) -> dict[str, int | None]:
    return {name: Path(name).stat().st_mtime_ns if Path(name).exists() else None for name in files}


def _digest(*parts: Any) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


@cache
def _version() -> str:
    digest = sha256(np.__version__.encode())  # its random numbers may change
    for path in sorted([*Path(__file__).parents[2].rglob("*.py"), *DATA.rglob("*.*")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
