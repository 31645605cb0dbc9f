"""Read the lessons, tell their cells apart, and find the code that a cell depends on."""

import ast
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from symtable import symtable

import nbformat
from nbformat import NotebookNode

from voomkit.errors import InputError
from voomkit.resources import NOTEBOOKS

LIVE = "application/vnd.voomkit.live+json"  # an output that holds an explorer's frames, or an answer


def read_lessons(folder: Path = NOTEBOOKS) -> dict[str, NotebookNode]:
    """The numbered notebooks of a folder, in order, by file name."""
    lessons = {path.name: read_lesson(path) for path in sorted(folder.glob("[0-9]*.ipynb"))}
    if not lessons:
        raise InputError(f"There are no numbered notebooks in {folder}; make some with `voomkit lessons`.")
    return lessons


def read_lesson(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        raise InputError(
            f"Cannot read {path} as a notebook; open it in JupyterLab and save it again."
        ) from None


def remove_solutions(lessons: dict[str, NotebookNode]) -> None:
    for lesson in lessons.values():
        lesson.cells = [cell for cell in lesson.cells if not has_tag(cell, "solution")]


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def code_cells(lesson: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in lesson.cells if cell.cell_type == "code"]


def solutions(lesson: NotebookNode) -> dict[str, str]:
    """The code of each exercise's solution, by the code of the exercise."""
    pairs = pairwise(code_cells(lesson))
    return {exercise.source: after.source for exercise, after in pairs if has_tag(after, "solution")}


def needed_code(sources: list[str], wanted: list[bool]) -> list[str]:
    """The wanted cells whole, and of the others only the statements that a wanted cell depends on.

    >>> needed_code(["a = 1; b = 2", "print(b)", "print(a)"], [False, False, True])
    ['a = 1', '', 'print(a)']
    """
    cells = [ast.parse(source).body for source in sources]
    statements = [statement for cell in cells for statement in cell]
    functions = [each for each in statements if re.search(r"\b(def|lambda)\b", ast.unparse(each))]
    needed: set[str] = set()
    code = []
    for source, cell, is_wanted in reversed(list(zip(sources, cells, wanted))):
        is_whole = is_wanted or any(isinstance(each, ast.Import | ast.ImportFrom) for each in cell)
        kept = []
        for statement in reversed(cell):
            read = names_read([statement])
            while more := names_read(each for each in functions if _names_changed(each) & read) - read:
                read |= more  # a function reads its variables when it is called
            is_display = statement is cell[-1] and isinstance(statement, ast.Expr)
            changed = set() if is_display else _names_changed(statement)
            if is_whole or needed & (changed | read & {"rng"}):  # each random draw changes the later ones
                kept.append(ast.unparse(statement))
                for target in statement.targets if isinstance(statement, ast.Assign) else []:
                    needed -= set(map(ast.unparse, getattr(target, "elts", [target])))
                needed |= read
        code.append(source if is_whole else "\n".join(reversed(kept)))
    return code[::-1]


def names_read(code: Iterable[ast.AST]) -> set[str]:
    """The names that some statements or expressions take from outside."""
    tables = [symtable("\n".join(map(ast.unparse, code)), "<cell>", "exec")]
    for table in tables:
        tables += table.get_children()
    symbols = (symbol for table in tables for symbol in table.get_symbols())
    return {symbol.get_name() for symbol in symbols if symbol.is_global() and symbol.is_referenced()}


def _names_changed(node: ast.AST) -> set[str]:
    """The names that some code sets, assigns into, or calls a method of only for its effect."""
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.comprehension():  # its variable is its own
            return set()
        case (
            ast.Name(ctx=ast.Store())
            | ast.Subscript(ctx=ast.Store())
            | ast.Attribute(ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute()))
        ):
            return {re.split(r"\W", ast.unparse(node))[0]}
    return set().union(*map(_names_changed, ast.iter_child_nodes(node)))
