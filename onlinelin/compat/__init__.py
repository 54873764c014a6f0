"""Thin adapters for scikit-learn and River. Import `onlinelin.compat.sklearn` or `onlinelin.compat.river`."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name in ("sklearn", "river"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
