"""`onlinelin compare`."""

from typing import Annotated

import typer

from onlinelin import training
from onlinelin.cli.arguments import File, Json, help_of, keywords, with_groups
from onlinelin.cli.console import counters, described, note, print_json, progress_bar
from onlinelin.errors import Message
from onlinelin.evaluation import Metrics
from onlinelin.io import Reading
from onlinelin.training import Comparison, Learning, Validation


@with_groups
def compare(
    file: File,
    reading: Reading,
    learning: Learning,
    validation: Validation,
    learner: Annotated[
        list[str] | None, typer.Option(help=f"{help_of(training.compare, 'learner')} Repeatable.")
    ] = None,
    json: Json = False,
) -> None:
    """Read a file once, and rank learners by progressive validation."""
    with progress_bar() as show:
        comparison = training.compare(
            file, learner=learner, on_progress=show, **keywords(reading, learning, validation)
        )
    for text in comparison.notes:
        note(text)
    for name, reason in comparison.left_out.items():
        note(Message(f"left out {name}: ", reason))
    if json:
        print_json(_as_json(comparison))
    else:
        print(comparison)


def _figures(metrics: Metrics) -> dict[str, float]:
    return metrics.overall() | dict([metrics.merit()])


def _as_json(comparison: Comparison) -> dict[str, object]:
    ranking = [
        {"name": name, "learner": described(model), **counters(model), "progressive": _figures(metrics)}
        for name, model, metrics in comparison.ranking
    ]
    return {
        "task": comparison.task,
        "n_rows": comparison.n_rows,
        "ranking": ranking,
        "ranked_by": comparison.ranking[0].metrics.merit()[0],
        "baseline": comparison.ranking[0].metrics.baseline(),
        "left_out": comparison.left_out,
        "notes": comparison.notes,
    }
