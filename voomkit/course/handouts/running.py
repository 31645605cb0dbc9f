"""Run the lessons, each in a kernel of its own, to give their cells what recorder.py displays."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from tqdm import tqdm

from voomkit.course.handouts import cache
from voomkit.course.handouts.source import LIVE, read_lesson
from voomkit.report.kernel import started_kernel
from voomkit.resources import NOTEBOOKS

Outputs = list[NotebookNode]

_MOST_KERNELS = 4
_RECORDER = "voomkit.course.handouts.recorder"


def bring_to_life(lessons: dict[str, NotebookNode], folder: Path) -> dict[str, str]:
    """Run the lessons of `folder`, and change their outputs in place. Returns each lesson's first error.

    A cell that fails keeps its saved output.
    """
    total = sum(len(_code(lesson)) for lesson in lessons.values())
    with (
        tqdm(total=total, bar_format="{l_bar}{bar}| {elapsed}", mininterval=1, leave=False) as bar,
        ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_KERNELS)) as pool,
    ):
        runner = _Runner(folder, bar)
        try:
            errors = list(pool.map(runner.update, lessons, lessons.values()))
        finally:
            runner.stop()
    return {name: error for name, error in zip(lessons, errors) if error}


class _Runner:
    def __init__(self, folder: Path, bar: tqdm) -> None:
        self.folder, self.bar, self.stopped = folder, bar, False
        self.kernels: list[KernelManager] = []

    def stop(self) -> None:
        """Ctrl-C reaches neither the threads nor their kernels."""
        self.stopped = True
        for kernel in self.kernels:
            with suppress(RuntimeError):  # it has ended already
                kernel.interrupt_kernel()

    def update(self, name: str, lesson: NotebookNode) -> str:
        self.bar.set_description(Path(name).stem)
        cells = _code(lesson)
        sources = [cell.source for cell in cells]
        shipped = _code(read_lesson(NOTEBOOKS / name)) if (NOTEBOOKS / name).is_file() else []
        if sources == [cell.source for cell in shipped]:
            results = self.record_shipped(sources)
            for cell, known, outputs in zip(cells, shipped, results):
                cell.outputs = known.outputs + [
                    output for output in outputs if LIVE in output.get("data", {})
                ]
        else:
            results = self.record(sources, self.folder, pictures=True)
            for cell, outputs in zip(cells, results):
                cell.outputs = cell.outputs if _error(outputs) else outputs
        return next(filter(None, map(_error, results)), "")

    def record_shipped(self, sources: list[str]) -> list[Outputs]:
        """voomkit's own code reads no file of the user's, so a whole run can be cached. Its pictures are stored."""
        path = cache.entry(sources)
        if (results := cache.load(path)) is not None:
            self.bar.update(len(sources))
            return nbformat.from_dict(results)
        with TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            results = self.record(sources, Path(empty), pictures=False)
        if not any(map(_error, results)):
            cache.store(path, results)
        return results

    def record(self, sources: list[str], folder: Path, pictures: bool) -> list[Outputs]:
        """The outputs of each piece of code."""
        prelude = f"__import__('importlib').import_module({_RECORDER!r}).Recorder({pictures})"
        unrun = v4.new_output("error", ename="Error", evalue="the kernel stopped", traceback=[])
        notebook = v4.new_notebook(cells=[v4.new_code_cell(code) for code in [prelude, *sources]])
        results: list[Outputs] = []
        with (
            started_kernel(folder, {"OPENBLAS_NUM_THREADS": "1"}, _RECORDER) as kernel,
            suppress(DeadKernelError),
        ):
            client = NotebookClient(notebook, kernel, allow_errors=True, coalesce_streams=True)
            client.startup_timeout, client.store_widget_state = 300, False
            client.start_new_kernel_client()
            self.kernels.append(kernel)
            client.execute_cell(notebook.cells[0], 0, store_history=False)
            for number, cell in enumerate(notebook.cells[1:], 1):
                if self.stopped:
                    break
                results.append(client.execute_cell(cell, number).outputs)
                self.bar.update()
        return results + [[unrun]] * (len(sources) - len(results))


def _code(lesson: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in lesson.cells if cell.cell_type == "code"]


def _error(outputs: Outputs) -> str:
    errors = (f"{output.ename}: {output.evalue}" for output in outputs if output.output_type == "error")
    return next(errors, "")
