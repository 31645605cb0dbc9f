"""Run a notebook through papermill, on the interpreter that is running now."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TextIO

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop

from voomkit.errors import InputError
from voomkit.resources import can_draw

if TYPE_CHECKING:
    from nbformat import NotebookNode

VEGA_LITE = "application/vnd.vegalite.v5+json"  # the latest that JupyterLab draws by itself, with no network

# The kernel must import this copy of voomkit, which may be in the working folder, where IPython does not look.
_START = f"""import sys
sys.path.insert(0, {str(Path(__file__).parents[2])!a})
from voomkit.resources import skip_slow_imports
del sys.path[0]
skip_slow_imports()
__import__(module)
"""


def execute(
    notebook: Path,
    output: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    cwd: Path | None = None,
    progress: TextIO | None = None,
    environment: Mapping[str, str] | None = None,
    preload: str = "voomkit",
    draw: bool = False,
) -> "NotebookNode":
    """Run `notebook` and save it as `output`. What its cells print is passed on to `progress`.

    The kernel gets the variables in `environment`, and imports the module `preload` while papermill loads.
    With `draw`, charts that the cells show as specifications are saved as pictures.
    """
    with started_kernel(cwd, environment or {}, preload) as kernel:
        import nbformat
        import papermill

        try:
            executed = papermill.execute_notebook(
                str(notebook).replace("{", "{{").replace("}", "}}"),  # papermill formats its paths
                None,
                parameters=dict(parameters or {}),
                kernel_name="python3",
                progress_bar=False,
                stdout_file=progress,
                start_timeout=300,
                km=kernel,
                on_cell_complete=_painter(during="write") if draw and can_draw() else None,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("InputError", "DataUnavailable"):
                raise InputError(error.evalue) from None
            if error.ename.endswith("MemoryError"):
                raise MemoryError(error.evalue) from None
            raise
        except RuntimeError:
            if kernel.is_alive():
                raise
            raise ChildProcessError("The kernel was stopped, most likely for want of memory.") from None
    executed.metadata.pop("papermill", None)  # it holds paths of this machine
    if output:
        output.write_text(nbformat.writes(executed), encoding="utf-8")
    return executed


def _painter(during: str) -> Callable[..., None]:
    """A hook for nbclient, which draws the charts so far while the kernel runs the cell with the id `during`.

    Drawing holds Python's lock, so in the kernel it would make a report a third slower.
    """
    from vl_convert import vegalite_to_png

    # The first chart takes half a second longer, so a dummy is drawn now, while the kernel starts.
    channels = {channel: {"field": "a", "type": "quantitative"} for channel in ("x", "y", "color")}
    vegalite_to_png({"data": {"values": [{"a": 1}]}, "mark": "circle", "encoding": channels})
    cells = []

    def sent(cell: Any, cell_index: int) -> None:
        cells.append(cell)
        if cell.id == during:
            for data in (output.get("data", {}) for earlier in cells for output in earlier.outputs):
                if VEGA_LITE in data:
                    data["image/png"] = b64encode(vegalite_to_png(data.pop(VEGA_LITE))).decode()

    return sent


class _Manager(KernelManager):
    """Remembers its client so that it can be closed, which papermill does only for its own kernels."""

    connected: AsyncKernelClient | None = None

    def client(self, **options: Any) -> Any:
        self.client_factory = AsyncKernelClient
        self.connected = super().client(**options)  # type: ignore[assignment]
        return self.connected


@contextmanager
def started_kernel(cwd: Path | None, environment: Mapping[str, str], preload: str) -> Iterator[KernelManager]:
    """A kernel that is starting, and is killed when the block ends."""
    # With no folders to search, "python3" is always ipykernel under `sys.executable`.
    manager = _Manager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    # An empty profile keeps the user's start-up scripts out of the run.
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        arguments = [
            f"--ipython-dir={profile}",
            "--InteractiveShellApp.ignore_cwd=True",
            f"--InteractiveShellApp.code_to_run=exec({_START!a}, dict(module={preload!a}))",
            "--HistoryManager.enabled=False",
            "--log-level=ERROR",
        ]
        try:
            manager.start_kernel(extra_arguments=arguments, cwd=cwd, env={**os.environ, **environment})
            yield manager
        except KeyboardInterrupt:
            # Otherwise the running cell's task would report that its kernel has died.
            ensure_event_loop().set_exception_handler(lambda *_: None)
            raise
        finally:
            if manager.connected:
                manager.connected.stop_channels()
            if manager.has_kernel:
                manager.shutdown_kernel(now=True)
