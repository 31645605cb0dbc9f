"""Open a form in JupyterLab that makes a report from your counts and sample sheet.

The form is the notebook your_data.ipynb, which is copied into the folder. Reports are written there too.
Press Ctrl-C twice in this terminal when you have finished.
"""

import argparse
import os
import shutil
from pathlib import Path

from voomkit.errors import flag
from voomkit.resources import NOTEBOOKS
from voomkit.staging import writing_to

NOTEBOOK = "your_data.ipynb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", type=Path, help="your files' folder (default: .)")
    parser.add_argument("--no-browser", action="store_true", help="print the address, and do not open it")
    parser.add_argument("--allow-root", action="store_true", help="run as root, as in a container")


def run(args: argparse.Namespace) -> None:
    folder = args.folder.expanduser()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / NOTEBOOK).exists():
            shutil.copyfile(NOTEBOOKS / NOTEBOOK, folder / NOTEBOOK)
    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    # The default URL, unlike a file to run, is also in the address that Jupyter prints.
    options = [f"--LabApp.default_url=/lab/tree/{NOTEBOOK}"]
    options += [flag(name) for name in ("no_browser", "allow_root") if getattr(args, name)]
    LabApp.launch_instance(options)
