"""The modules of `bounds` import one another in one direction, and only the public face of `onlinelin`."""

import ast
import graphlib
from pathlib import Path

import bounds

ROOT = Path(bounds.__file__).parent
PATHS = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
PRIVATE = ("onlinelin.engine", "onlinelin.model", "onlinelin.data", "onlinelin.jit", "onlinelin.learners")


def imported_by(module):
    """Every module named in an import statement, even one inside a function."""
    for node in ast.walk(ast.parse(PATHS[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in PATHS else node.module


def needs(module):
    """Its imports, and the folders of those outside its own, whose `__init__` then runs too."""
    direct = {name for name in imported_by(module) if name in PATHS}
    folders = {name.rpartition(".")[0] for name in direct if "." in name}
    return direct | {folder for folder in folders if not module.startswith(folder)}


def test_there_is_no_circle_of_imports():
    graph = {module: needs(module) for module in PATHS}
    graph["bounds.catalog"] |= {module for module in PATHS if module.startswith("bounds.theorems.")}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(PATHS)


def test_the_inside_of_onlinelin_is_not_imported():
    assert [(module, name) for module in PATHS for name in imported_by(module) if name.startswith(PRIVATE)] == []
