"""Run a notebook through papermill, on the interpreter that is running now."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from voomkit.errors import InputError

# Given --ipython-dir, IPython drops the working folder from its path, even if that is voomkit's checkout.
_FIND_PACKAGE = f"__import__('sys').path.append({str(Path(__file__).parents[2])!a})"


class _OwnInterpreter(AsyncKernelManager):
    """With no folders to search, "python3" is always ipykernel under `sys.executable`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def execute(
    notebook: Path,
    output: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    cwd: Path | None = None,
    progress: TextIO | None = None,
) -> nbformat.NotebookNode:
    """Run `notebook` and save it as `output`. What its cells print is passed on to `progress`."""
    # An empty profile keeps the user's start-up scripts out of the run.
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        try:
            executed = papermill.execute_notebook(
                str(notebook).replace("{", "{{").replace("}", "}}"),  # papermill formats its paths
                None,
                parameters=dict(parameters or {}),
                kernel_name="python3",
                cwd=cwd,
                progress_bar=False,
                stdout_file=progress,
                start_timeout=300,
                kernel_manager_class=_OwnInterpreter,
                shutdown_kernel="immediate",
                extra_arguments=[
                    f"--ipython-dir={profile}",
                    "--InteractiveShellApp.ignore_cwd=True",
                    f"--InteractiveShellApp.code_to_run={_FIND_PACKAGE}",
                    "--log-level=ERROR",
                ],
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("InputError", "DataUnavailable"):
                raise InputError(error.evalue) from None
            raise
    executed.metadata.pop("papermill", None)  # it holds paths of this machine
    if output:
        output.write_text(nbformat.writes(executed), encoding="utf-8")
    return executed
