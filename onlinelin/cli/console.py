"""Talking to a terminal or a pipe. Results go to standard output, and all else to standard error."""

import atexit
import gc
import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from onlinelin.display.text import printable
from onlinelin.errors import OnlinelinError


def new_app(summary: str, *, runs_alone: bool = False) -> typer.Typer:
    return typer.Typer(
        help=summary, add_completion=False, pretty_exceptions_enable=False, no_args_is_help=not runs_alone
    )


def run(app: typer.Typer, name: str) -> None:
    """Run a command. An error that is the user's to mend is one line, and exit status 2."""
    atexit.register(gc.freeze)  # spares the exit a tenth of a second of collecting Numba's objects
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name=name)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OnlinelinError, OSError) as error:
        has_place = isinstance(error, OSError) and error.filename
        note(f"error: {f'{error.filename}: {error.strerror}' if has_place else error}")  # type: ignore[union-attr]
        sys.exit(2)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(_plain(value), allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else repr(value)


@contextmanager
def progress_bar() -> Iterator[Callable[[float | None, str], None]]:
    """A function that shows a share done and some text, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda share, text: None
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda share, text: bar.update(
            task, total=None if share is None else 1.0001, completed=share or 0, description=text
        )
