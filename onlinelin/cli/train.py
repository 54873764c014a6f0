"""`onlinelin train`."""

import sys
import time
from contextlib import nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from onlinelin import training
from onlinelin.cli.answers import write_answers
from onlinelin.cli.arguments import File, Json, help_of, keywords, with_groups
from onlinelin.cli.console import (
    column_kinds,
    counters,
    described,
    note,
    print_json,
    progress_bar,
    stop_on_signals,
    tally,
)
from onlinelin.display.text import table
from onlinelin.io import Reading
from onlinelin.training import Interrupted, Learning, Run, Validation

_INTERRUPTED = 130
_MOST_CLASSES_SHOWN = 12
_PREDICTIONS = "Print each row's guess at once, before it is learnt. A row with no label is only predicted."
_help = partial(help_of, training.train)


@with_groups
def train(
    file: File,
    reading: Reading,
    learning: Learning,
    validation: Validation,
    learner: Annotated[str | None, typer.Option(help=_help("learner"))] = None,
    model: Annotated[Path | None, typer.Option(help=_help("model"))] = None,
    epochs: Annotated[int, typer.Option(help=_help("epochs"))] = 1,
    test: Annotated[str | None, typer.Option(help=_help("test"), metavar="FILE")] = None,
    init: Annotated[Path | None, typer.Option(help=_help("init"))] = None,
    resume: Annotated[bool, typer.Option("--resume", help=_help("resume"))] = False,
    checkpoint_every: Annotated[float, typer.Option(help=_help("checkpoint_every"))] = 60,
    plot: Annotated[Path | None, typer.Option(help=_help("plot"))] = None,
    prune: Annotated[bool, typer.Option("--prune", help=_help("prune"))] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help=_help("skip_bad"))] = False,
    predictions: Annotated[bool, typer.Option("--predictions", help=_PREDICTIONS)] = False,
    probabilities: Annotated[bool, typer.Option("--probabilities", help=_help("probabilities"))] = False,
    json: Json = False,
) -> None:
    """Learn from a file or a pipe, predicting each row before learning it."""
    started = time.perf_counter()
    try:
        with stop_on_signals() as stop, nullcontext() if predictions else progress_bar() as show:
            run = training.train(
                file,
                learner=learner,
                model=model,
                epochs=epochs,
                test=test,
                init=init,
                resume=resume,
                checkpoint_every=checkpoint_every,
                plot=plot,
                prune=prune,
                skip_bad=skip_bad,
                predictions=write_answers if predictions else None,
                probabilities=probabilities,
                stop=stop,
                on_note=note,
                on_progress=show,
                **keywords(reading, learning, validation),
            )
    except (Interrupted, KeyboardInterrupt) as interruption:
        note(_farewell(interruption, model))
        raise typer.Exit(_INTERRUPTED) from None
    with redirect_stdout(sys.stderr if predictions else sys.stdout):
        if json:
            print_json(_as_json(run, model, time.perf_counter() - started))
        else:
            print(_facts(run, model), _figures(run), sep="\n\n")


def _farewell(interruption: BaseException, model: Path | None) -> str:
    if model is None:
        return "interrupted; with no --model, nothing was saved"
    if isinstance(interruption, Interrupted) and interruption.checkpoint is None:
        return "interrupted before any new row was learnt, so nothing was saved"
    return "interrupted"


def _as_json(run: Run, model: Path | None, seconds: float) -> dict[str, object]:
    results = {
        "learner": described(run.model),
        "task": run.task,
        "label": run.label,
        "columns": column_kinds(run.model),
        "decisions": [text for text in run.notes if text not in run.caveats],
        **counters(run.model),
        "n_missing": run.n_missing,
        "n_skipped": run.n_skipped,
        "progressive": run.metrics.overall(),
        "recent": run.metrics.recent(),
        "baseline": run.metrics.baseline(),
        "window": _window(run),
        "notes": run.caveats,
    }
    if run.test:
        results["test"] = {"n": run.test.n, **run.test.overall(), "baseline": run.test.baseline()}
    return results | {"model": model and str(model), "seconds": round(seconds, 3)}


def _facts(run: Run, path: Path | None) -> str:
    model = run.model
    facts: list[tuple[str, object]] = [("learner", described(model))]
    if run.label:
        facts.append(("label", run.label))
    if kinds := column_kinds(model):
        facts.append(("columns", tally(kinds)))
    facts += [("rows", model.n_seen), ("features", model.width)]
    if run.n_skipped:
        facts.append(("skipped", run.n_skipped))
    if classes := model.classes:
        shown = ", ".join(map(str, classes[:_MOST_CLASSES_SHOWN]))
        if len(classes) > _MOST_CLASSES_SHOWN:
            shown += f" and {len(classes) - _MOST_CLASSES_SHOWN} more"
        facts += [("classes", shown), ("errors", model.n_errors), ("mistakes", model.n_mistakes)]
    facts.append(("updates", model.n_updates))
    if path:
        facts.append(("saved", path))
    return table(facts, left=2)


def _figures(run: Run) -> str:
    columns = {"progressive": run.metrics.overall(), f"last {_window(run):,}": run.metrics.recent()}
    columns["baseline"] = run.metrics.baseline()
    if run.test:
        columns["test"] = run.test.overall()
        columns["its baseline"] = run.test.baseline()
    rows = [
        (name.replace("_", " "), *(column.get(name) for column in columns.values())) for name in columns["progressive"]
    ]
    return table([("", *columns), *rows])


def _window(run: Run) -> int:
    return min(run.metrics.window, run.metrics.n)
