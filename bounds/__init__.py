"""Hold online learners to their theorems: on your data, round by round, and against a search for counterexamples."""

import importlib
from typing import Any

from bounds import streams
from bounds.checking import Margin, check, margin
from bounds.recording.mixed import Mixed
from bounds.report import Report
from bounds.result import Result
from bounds.search.falsification import Counterexample, assert_holds, falsify
from bounds.verification import verify

__all__ = [
    "Counterexample",
    "Margin",
    "Mixed",
    "Report",
    "Result",
    "assert_holds",
    "check",
    "falsify",
    "margin",
    "streams",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Import the figures and the prover, and with them Matplotlib and Z3, on first use."""
    if name in ("Proof", "assert_proved", "prove"):
        return getattr(importlib.import_module("bounds.proving"), name)
    if name == "figures":
        return importlib.import_module("bounds.figures")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
