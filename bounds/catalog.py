"""The built-in theorems, found by looking in `bounds/theorems`."""

import importlib
import pkgutil
from functools import cache

import onlinelin as ol
from bounds import theorems as folder
from bounds.theorem import Theorem


@cache
def theorems() -> dict[str, Theorem]:
    """Every theorem, by name, in the order of a report."""
    found = set()
    for module in pkgutil.iter_modules(folder.__path__, f"{folder.__name__}."):
        for kind in vars(importlib.import_module(module.name)).values():
            if isinstance(kind, type) and issubclass(kind, Theorem) and "name" in vars(kind):
                found.add(kind)
    return {kind.name: kind() for kind in sorted(found, key=lambda kind: kind.rank)}


def look_up(name: str) -> Theorem:
    if name not in theorems():
        raise ol.ParameterError(f"there is no theorem named {name!r}; choose from {', '.join(theorems())}")
    return theorems()[name]
