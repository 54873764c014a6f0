"""Talking to a terminal or a pipe. Results go to standard output, and all else to standard error."""

import atexit
import gc
import io
import json
import math
import shlex
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

import typer

from onlinelin.cli.arguments import flag
from onlinelin.display.text import printable
from onlinelin.errors import Message, OnlinelinError, Option
from onlinelin.features import Pipeline
from onlinelin.features.table import Table, table_of
from onlinelin.model.base import Model
from onlinelin.training import Progress
from onlinelin.training.reporting import OnProgress

_KINDS = {
    "number": "of numbers",
    "category": "of categories",
    "date": "of dates",
    "text": "of text",
    "unknown": "empty",
    "ignored": "left out",
}
_Handler = Callable[[int, FrameType | None], None] | signal.Handlers


def new_app(summary: str, *, runs_alone: bool = False) -> typer.Typer:
    return typer.Typer(
        help=summary, add_completion=False, pretty_exceptions_enable=False, no_args_is_help=not runs_alone
    )


def run(app: typer.Typer, name: str) -> None:
    """Run a command. An error that is the user's to mend is one line, and exit status 2.

    If the reader of its output goes away, as `head` does, it ends quietly by SIGPIPE, like any other filter.
    """
    atexit.register(gc.freeze)  # spares the exit a tenth of a second of collecting Numba's objects
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _handling([signal.SIGPIPE] if hasattr(signal, "SIGPIPE") else [], signal.SIG_DFL):
            try:
                app(prog_name=name)
            finally:
                sys.stdout.flush()
    except OnlinelinError as error:
        _fail(error.message)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        _fail(f"there is not enough memory: {error}" if str(error) else "there is not enough memory")


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """Give an event that Ctrl-C or SIGTERM sets. A second signal acts at once."""
    stop = threading.Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        signal.signal(number, usual[signal.Signals(number)])
        stop.set()

    with _handling(usual, handle):
        yield stop


def spelt(text: str) -> str:
    """Return a message with the options that it names as a command line has them."""
    return text.spelt(_as_flag) if isinstance(text, Message) else text


def note(text: str) -> None:
    print(printable(spelt(text)), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(_plain(value), allow_nan=False))


def described(model: Model) -> str:
    """Return a model as it would be written, without its table, whose columns may be many."""
    if not (type(model) is Pipeline and model.features and isinstance(model.features[0], Table)):
        return repr(model)
    steps = model.features[1:]
    return f"Pipeline(features={steps!r}, learner={model.learner!r})" if steps else repr(model.learner)


def column_kinds(model: Model) -> dict[str, str]:
    """Return what each of a model's columns holds, if it has a table."""
    table = table_of(model)
    return {str(name): kind for name, kind in table.kinds.items() if name != table.label} if table else {}


def tally(kinds: dict[str, str]) -> str:
    """Return how many columns there are of each kind."""
    counts = Counter(kinds.values())
    return ", ".join(f"{counts[kind]:,} {phrase}" for kind, phrase in _KINDS.items() if counts[kind])


def counters(model: Model) -> dict[str, object]:
    """Return the facts that every command shows of a model."""
    return {
        "n_seen": model.n_seen,
        "n_errors": model.n_errors,
        "n_mistakes": model.n_mistakes,
        "n_updates": model.n_updates,
        "n_features": model.width,
        "classes": list(model.classes),
    }


@contextmanager
def progress_bar() -> Iterator[OnProgress | None]:
    """Give a function that shows a run's progress, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
    )
    terminal = console.Console(stderr=True, soft_wrap=True, highlight=False)
    with progress.Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)

        def show(now: Progress) -> None:
            total = None if now.share is None else 1.0001  # a bar that is full stops its clock
            bar.update(task, total=total, completed=now.share or 0, description=_described(now))

        yield show


def _described(progress: Progress) -> str:
    text = f"{progress.n_rows:,} rows"
    if metrics := progress.metrics:
        text += f", {metrics.loss_name.replace('_', ' ')} {metrics.overall().get(metrics.loss_name, 0):.4g}"
    return text


@contextmanager
def _handling(numbers: Iterable[signal.Signals], handler: _Handler) -> Iterator[None]:
    is_allowed = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handler) for number in numbers if is_allowed}
    try:
        yield
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)


def _fail(cause: str) -> NoReturn:
    note(Message("error: ", cause))
    sys.exit(2)


def _as_flag(option: Option) -> str:
    if option.value is None or option.value is True:
        return flag(option.name)
    if option.value is False:
        return flag(f"no_{option.name}")
    return f"{flag(option.name)} {shlex.quote(str(option.value))}"


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return spelt(value)
    return value if value is None or isinstance(value, int) else repr(value)
