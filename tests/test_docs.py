"""The examples in the README and the manual run, and their links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

import voomkit as vk

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINKING = [
    *PAGES,
    ROOT / "CHANGELOG.md",
    ROOT / "data" / "README.md",
    *sorted(ROOT.glob("notebooks/*.ipynb")),
]
DOWNLOADING = ("study", "planning", "report", "gene-sets")


def examples(page):
    """Commands that run the page: its Python blocks as one script, then each of its voomkit commands."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    script = "\n".join(code for language, code in blocks if language == "python")
    shell = "\n".join(code for language, code in blocks if language == "sh").replace("\\\n", " ")
    commands = [
        ["-m", *shlex.split(line, comments=True)]
        for line in shell.splitlines()
        if line.startswith("voomkit ")
    ]
    return ([["-W", "error::RuntimeWarning", "-c", script]] if script else []) + commands


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    for command in examples(page):
        downloads = command[1:3] == ["voomkit", "data"] or page.stem in DOWNLOADING
        if downloads and not os.environ.get("VOOMKIT_DATA"):
            pytest.skip("this page downloads data, and VOOMKIT_DATA names no folder to take it from")
        done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")


def prose(page):
    """The page's Markdown, without its code."""
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return re.sub(r"^```.*?^```", "", text, flags=re.M | re.S)


def anchors(page):
    """GitHub's anchor for each heading."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_librarys_page_names_everything_public():
    text = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    assert [name for name in vk.__all__ if not re.search(rf"`(vk\.)?{name}\b", text)] == []


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_the_conda_environment_has_the_same_dependencies():
    conda = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))["dependencies"]
    names = {*conda[:-1], *conda[-1]["pip"][:-1]} - {"pip", f"python{PROJECT['requires-python']}"}
    assert names - set(PROJECT["optional-dependencies"]["test"]) == set(PROJECT["dependencies"])


def test_the_dependencies_are_what_the_package_imports():
    def normal(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    source = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "voomkit").rglob("*.py"))
    modules = set(
        re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?$)", source, re.M)
    )
    modules = {"".join(pair) for pair in modules} - sys.stdlib_module_names - {"voomkit"}
    imported = {normal(packages_distributions()[module][0]) for module in modules}
    declared = set(map(normal, PROJECT["dependencies"]))
    assert imported - declared == {"anndata"}  # it is optional
    assert declared - imported <= {"ipykernel", "jupyterlab"}  # they are run as programs
