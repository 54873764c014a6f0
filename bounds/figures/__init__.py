"""Figures for slides. Each function draws on the `ax` given, or on new axes, and returns them.

A `stream` is a pair (X, y), in any form that the learners take.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bounds.figures.public import *  # noqa: F403


def __getattr__(name: str) -> object:
    """Import the figures on first use, so that the command line starts without Matplotlib."""
    is_a_probe = name.startswith("_")  # as by `inspect`, which asks every module for `__wrapped__` and the like
    if name != "__all__" and (is_a_probe or name not in __dir__()):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("bounds.figures.public"), name)


def __dir__() -> list[str]:
    return importlib.import_module("bounds.figures.public").__all__
