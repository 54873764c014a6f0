"""Optional dependencies."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs the "{extra}" extra, onlinelin[{extra}]; in a clone, run: pip install ".[{extra}]"'
        ) from error
