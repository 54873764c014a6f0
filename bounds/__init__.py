"""Hold online learners to their theorems: on your data, round by round, and against a search for counterexamples."""

import importlib
from typing import Any

from bounds import comparators, streams
from bounds.adversary import Forced, lower_bound
from bounds.checking import Margin, check, margin
from bounds.draw import Draw
from bounds.recording.mixed import Mixed
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.report import Report
from bounds.result import Result
from bounds.risk import Certificate, certificate
from bounds.search.falsification import Counterexample, assert_holds, falsify
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.verification import verify

__all__ = [
    "Case",
    "Certificate",
    "Counterexample",
    "Draw",
    "Forced",
    "Margin",
    "Mixed",
    "NotApplicable",
    "ProofStep",
    "Report",
    "Result",
    "Run",
    "Sides",
    "Theorem",
    "assert_holds",
    "certificate",
    "check",
    "comparators",
    "falsify",
    "lower_bound",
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
