"""The built-in theorems, found by looking in `bounds/theorems`."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

import onlinelin as ol
from bounds import theorems as folder
from bounds.theorem import GivenTheorem, Theorem


@cache
def theorems() -> dict[str, Theorem]:
    """Every theorem, by name, in the order of a report."""
    found = set()
    for module in pkgutil.iter_modules(folder.__path__, f"{folder.__name__}."):
        for kind in vars(importlib.import_module(module.name)).values():
            if isinstance(kind, type) and issubclass(kind, Theorem) and "name" in vars(kind):
                found.add(kind)
    return {kind.name: kind() for kind in sorted(found, key=lambda kind: kind.rank)}


def look_up(given: GivenTheorem) -> Theorem:
    """The theorem of this name or class, or the one given."""
    if isinstance(given, str):
        if given not in theorems():
            raise ol.ParameterError(f"there is no theorem named {given!r}; choose from {', '.join(theorems())}")
        return theorems()[given]
    theorem = given() if isinstance(given, type) and issubclass(given, Theorem) else given
    if not isinstance(theorem, Theorem):
        raise ol.ParameterError(f"a theorem must be a name or a bounds.Theorem, not {given!r}")
    if not isinstance(getattr(theorem, "name", None), str):
        raise ol.ParameterError(f'{theorem!r} needs a name, as in name = "mine"')
    if type(theorem).sides is Theorem.sides:
        raise ol.ParameterError(f"{theorem!r} needs a method sides(run, u)")
    return theorem


def look_up_all(given: GivenTheorem | Iterable[GivenTheorem]) -> list[Theorem]:
    """One theorem or several. A report knows them by their names, so no two may share one."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    found: dict[str, Theorem] = {}
    for theorem in map(look_up, listed):
        if found.setdefault(theorem.name, theorem) is not theorem:
            raise ol.ParameterError(f"two of the theorems are named {theorem.name!r}")
    return list(found.values())
