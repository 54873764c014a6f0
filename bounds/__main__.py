"""`python -m bounds`."""

from pathlib import Path
from typing import Annotated

import typer

import bounds
from bounds.figures.command import figures
from bounds.verification import Summary
from onlinelin.cli.arguments import File, Json, keywords, with_groups
from onlinelin.cli.console import new_app, note, print_json, run
from onlinelin.display.text import printable, table
from onlinelin.errors import OnlinelinError
from onlinelin.io import Reading
from onlinelin.training import Learning, prepare

app = new_app("Hold online learners to their theorems.", runs_alone=True)


@app.callback(invoke_without_command=True)
def demonstrate(
    context: typer.Context,
    plot: Annotated[Path, typer.Option(help="Where to save the plot.")] = Path("bounds.png"),
) -> None:
    """With no command: run five families of learners on generated streams, each beside its bound."""
    if context.invoked_subcommand is None:
        from bounds.demonstration import demonstrate
        from onlinelin.display import drawing

        drawing.require_picture_path(plot)
        raise typer.Exit(not demonstrate(plot))


@app.command()
@with_groups
def check(
    file: File,
    reading: Reading,
    learning: Learning,
    learner: Annotated[
        str | None, typer.Option(help="As for `onlinelin train`; else the Perceptron, or PA for regression.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the file, which form one stream.")] = 1,
    plot: Annotated[Path | None, typer.Option(help="Draw the count under its bounds here.")] = None,
    json: Json = False,
) -> None:
    """Check every theorem about a learner on a file. The exit status is 1 if one is violated, or none holds."""
    if plot:
        from onlinelin.display import drawing

        drawing.require_picture_path(plot)
    model, examples, notes = prepare(file, learner=learner, classifier="perceptron", **keywords(reading, learning))
    assert examples.y is not None
    for line in notes:
        note(line)
    try:
        report = bounds.check(model, examples.X, examples.y, epochs, weight=examples.weight)
    except OnlinelinError as error:
        raise examples.locate(error) from None
    if plot:
        drawing.save(report.plot(*drawing.panels()), plot)
    if json:
        print_json(report.to_dict())
    else:
        print("\n".join(map(printable, str(report).split("\n"))))
    raise typer.Exit(not report.ok)


@app.command()
def verify(
    seed: Annotated[int, typer.Option(min=0, help="For the streams.")] = 0,
    streams: Annotated[int, typer.Option(min=1, help="How many to try for each learner of each theorem.")] = 30,
    json: Json = False,
) -> None:
    """Check every theorem against its learners. The exit status is 1 on a violation."""
    summaries = list(bounds.verify(seed, streams))
    failures = [summary for summary in summaries if summary.problem]
    if json:
        print_json({"ok": not failures, "results": [summary._asdict() for summary in summaries]})
    else:
        headings = ("theorem", "learner", "verdict", "streams", "rounds audited", "largest ratio")
        print(table([headings, *map(_cells, summaries)], left=3))
        for failure in failures:
            print(f"\n{failure.theorem}, {failure.learner}: {failure.problem}")
        print(f"\n{len(summaries) - len(failures)} hold, {len(failures)} fail")
    raise typer.Exit(bool(failures))


def _cells(summary: Summary) -> tuple[str | int, ...]:
    verdict = "FAILS" if summary.problem else "holds"
    ratio = f"{summary.largest_ratio:.3f}"
    return (summary.theorem, summary.learner[:64], verdict, summary.streams, summary.rounds_audited, ratio)


@app.command()
def prove(
    theorems: Annotated[list[str] | None, typer.Argument(help="Only these, each with the page of its proof.")] = None,
    json: Json = False,
) -> None:
    """Prove theorems from their learners' rules, with Z3. The exit status is 1 unless all are proved."""
    try:
        from bounds.proving.prover import prove_all
    except ImportError as error:
        raise OnlinelinError(str(error)) from None

    proofs = list(prove_all(theorems or []))
    failures = [proof for proof in proofs if not proof]
    if json:
        print_json({"ok": not failures, "results": [proof.to_dict() for proof in proofs]})
    elif theorems:
        print(*proofs, sep="\n\n")
    else:
        rows = [(proof.theorem, proof.verdict, proof.learner, proof.scope) for proof in proofs]
        print(table([("theorem", "verdict", "learner", "for"), *rows], left=4), *failures, sep="\n\n")
        n_proved = len({proof.theorem for proof in proofs} - {proof.theorem for proof in failures})
        print(f"\ntheorems proved: {n_proved}; proofs: {len(proofs)}, of which {len(failures)} fail")
    raise typer.Exit(bool(failures))


app.command()(figures)

if __name__ == "__main__":
    run(app, "python -m bounds")
