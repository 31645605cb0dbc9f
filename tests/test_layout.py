"""Imports run one way, and the examples in docstrings are true."""

import ast
import doctest
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import voomkit as vk

PACKAGE = Path(vk.__file__).parent
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))

# A part may import from itself and from the rows above its own.
LAYERS = [
    ["errors", "resources"],
    ["options", "method.numerics", "staging"],
    ["core", "inputs"],
    ["method.design"],
    ["method"],
    ["datasets"],
    ["method.gene_sets"],
    ["simulate"],
    ["analysis"],
    ["evaluate"],
    ["plots"],
    ["explore"],
    ["course"],
    ["report"],
    ["course.handouts", "assignments"],
    ["cli"],
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def part_of(module):
    return max((part for part in RANK if f"{module}.".startswith(f"voomkit.{part}.")), key=len, default=None)


def imports(path):
    for node in ast.walk(ast.parse((PACKAGE / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in node.names:
                source = getattr(getattr(vk, name.name, None), "__module__", None)
                yield source if node.module == "voomkit" and source else f"{node.module}.{name.name}"


def test_imports_run_one_way():
    upwards = []
    for path in MODULES:
        if own := part_of(".".join(["voomkit", *path.with_suffix("").parts])):
            used = set(map(part_of, imports(path))) - {own, None}
            upwards += [(str(path), part) for part in used if RANK[part] >= RANK[own]]
    assert upwards == []


def test_the_formulas_know_only_arrays():
    paths = [path for path in MODULES if {"core.py", "numerics"} & set(path.parts)]
    assert [name for path in paths for name in imports(path) if name.startswith("pandas")] == []


def test_importing_the_library_loads_neither_altair_nor_jupyter():
    code = (
        "import sys, voomkit; voomkit.analyze; print({'altair', 'IPython', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "path", [path for path in MODULES if ">>> " in (PACKAGE / path).read_text(encoding="utf-8")], ids=str
)
def test_docstring_examples(path):
    module = importlib.import_module(
        ".".join(["voomkit", *path.with_suffix("").parts]).removesuffix(".__init__")
    )
    result = doctest.testmod(module, extraglobs={"vk": vk}, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted and not result.failed
