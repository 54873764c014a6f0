"""`onlinelin predict`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from onlinelin import training
from onlinelin.cli.answers import write_answers
from onlinelin.cli.arguments import File, help_of, keywords, with_groups
from onlinelin.cli.console import note
from onlinelin.io import Reading

_help = partial(help_of, training.predict)


@with_groups
def predict(
    file: File,
    reading: Reading,
    model: Annotated[Path, typer.Option(help=_help("model"))],
    scores: Annotated[bool, typer.Option("--scores", help=_help("scores"))] = False,
    probabilities: Annotated[bool, typer.Option("--probabilities", help=_help("probabilities"))] = False,
    tags: Annotated[bool, typer.Option("--tags", help="Add each Vowpal Wabbit example's tag.")] = False,
    keep: Annotated[list[str] | None, typer.Option(help=f"{_help('keep')} Repeatable.", metavar="COLUMN")] = None,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help=_help("skip_bad"))] = False,
) -> None:
    """Print one prediction a line, with tabs before what is added. Labels in the file are optional, and ignored."""
    batches = training.predict(
        file,
        model,
        scores=scores,
        probabilities=probabilities,
        keep=keep or (),
        skip_bad=skip_bad,
        on_note=note,
        **keywords(reading),
    )
    for batch in batches:
        write_answers(batch, with_tags=tags)
