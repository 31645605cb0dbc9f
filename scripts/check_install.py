"""Install voomkit in a fresh environment outside the checkout, and use it there as a newcomer would.

    python scripts/check_install.py              # from a wheel built here
    python scripts/check_install.py git+URL      # from anything else that pip can install
    python scripts/check_install.py conda        # by environment.yml, with micromamba

It takes the newest versions of the dependencies, as a user's pip does, and runs in the C locale.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
NO_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def install(folder: Path, source: str | None) -> Path:
    """Make the environment, and return the folder of its programs."""
    prefix = folder / "env"
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": str(prefix)}))
    if source == "conda":
        if not shutil.which("micromamba"):
            sys.exit("This check needs micromamba on the PATH.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml"]
        subprocess.run(create, cwd=ROOT, check=True)
        return scripts
    venv.create(prefix, with_pip=True)
    pip = [scripts / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if source is None:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run(
        [*pip, "install", "--no-compile", source or next(folder.glob("voomkit-*.whl"))], check=True
    )
    return scripts


def check(folder: Path, scripts: Path) -> None:
    environment = os.environ | NO_UTF8 | {"VOOMKIT_CACHE": str(folder / "cache")}
    environment["PATH"] = os.pathsep.join([str(scripts), environment["PATH"]])  # as activating it would

    def run(program: str, *arguments: str) -> None:
        subprocess.run([scripts / program, *arguments], cwd=folder, env=environment, check=True)

    run("voomkit", "report", "--dataset", "airway", "--out", "report")
    run("voomkit", "lessons", "course")
    run(
        "python", "-c", "import voomkit.report.start.form, voomkit.assignments.grade"
    )  # they read packaged files
    run("voomkit", "export", "pages", "--only", "4")
    run("papermill", "course/01_airway.ipynb", "run.ipynb", "--kernel", "python3", "--no-progress-bar")

    if "CACNB2" not in (folder / "report" / "report.html").read_text(encoding="utf-8"):
        sys.exit("The installed report lacks airway's top gene.")
    if "data-film=" not in next((folder / "pages").glob("04*.html")).read_text(encoding="utf-8"):
        sys.exit("The exported page has no live slider.")
    copied = {path.name for path in (folder / "course").glob("*.ipynb")}
    if missing := {path.name for path in (ROOT / "notebooks").glob("[0-9t]*.ipynb")} - copied:
        sys.exit(f"The installed package lacks {sorted(missing)}.")
    print("Installed outside the checkout: the report, a copied lesson and an exported one work.")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        check(Path(name), install(Path(name), sys.argv[1] if len(sys.argv) > 1 else None))
