"""`onlinelin warm`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from onlinelin import training
from onlinelin.cli.arguments import help_of
from onlinelin.cli.console import note


def warm(model: Annotated[Path | None, typer.Option(help=help_of(training.warm, "model"))] = None) -> None:
    """Compile ahead of time what a model needs, so that its first request is quick."""
    started = time.perf_counter()
    training.warm(model)
    note(f"warmed {model or 'the default learners'} in {time.perf_counter() - started:.1f} s")
