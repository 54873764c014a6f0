"""Imports run one way, those inside functions included."""

import ast
from graphlib import TopologicalSorter

from tests.processes import ROOT

LAYERS = [
    ["errors", "limits", "extras"], ["jit", "display"], ["engine"], ["data"], ["model"], ["kernels", "links", "losses"],
    ["features"], ["learners"], ["catalog"], ["saving", "io", "evaluation"], ["public"], ["distributed", "compat"],
    ["training"], ["cli"], ["__main__"],
]  # fmt: skip
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("onlinelin", "bounds")
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in FILES else node.module for name in names)
    return found & FILES.keys() - {module}


def test_there_is_no_circle():
    graph = {module: imports_of(module) for module in FILES}
    graph["onlinelin"] = {"onlinelin.public"}  # it loads the rest only when they are asked for
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_each_folder_imports_only_those_below_it():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    for module in (name for name in FILES if name.startswith("onlinelin.")):
        own = module.split(".")[1]
        for imported in imports_of(module):
            other = f"{imported}.public".split(".")[1]
            assert not imported.startswith("bounds")
            assert other == own or height[other] < height[own], f"{module} imports {imported}"
