"""`onlinelin train`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from onlinelin import io
from onlinelin.cli.arguments import File, Json, Learning, Reading, Validation, given, with_groups
from onlinelin.cli.console import note, print_json
from onlinelin.display.text import table
from onlinelin.errors import require
from onlinelin.evaluation import metrics_for
from onlinelin.model.saving import load_with_run
from onlinelin.training import planning, remarks
from onlinelin.training.checkpoints import Checkpoints
from onlinelin.training.epochs import Training
from onlinelin.training.feed import Feed, Interrupted
from onlinelin.training.planning import Outgrown, Plan
from onlinelin.training.predicting import counters, options_for, predictions
from onlinelin.training.survey import SORTED, Survey

_FREE_ON_INIT = {"shuffle", "seed"}


@with_groups
def train(
    file: File,
    reading: Reading,
    learning: Learning,
    validation: Validation,
    learner: Annotated[
        str | None, typer.Option(help="Such as perceptron, pa1 or winnow; else AROW, or PA for regression.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Save the model here.")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the file.")] = 1,
    test: Annotated[str | None, typer.Option(help="Score the trained model on this file.", metavar="FILE")] = None,
    init: Annotated[Path | None, typer.Option(help="Go on from this model, with new data.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run, after the rows it had learnt.")
    ] = False,
    checkpoint_every: Annotated[float, typer.Option(min=0, help="Seconds between checkpoints.")] = 60,
    plot: Annotated[Path | None, typer.Option(help="Draw the learning curve here.")] = None,
    json: Json = False,
) -> None:
    """Learn from a file or a pipe, predicting each row before learning it."""
    started = time.perf_counter()
    require(model or not resume, "--resume needs the run's --model")
    require(test is None or Path(test).exists(), f"there is no test file {test}")
    if plot:
        from onlinelin.display import drawing

        drawing.require_picture_path(plot)
    checkpoints = Checkpoints(model, [file, test]) if model else None
    recipe = {
        "learner": learner,
        "reading": given(reading),
        "learning": given(learning),
        "validation": given(validation),
    }
    saved = checkpoints.resume() if checkpoints and resume else None
    if resume and not saved:
        note(f"there is no {model} to resume, so this run starts afresh")
    try:
        training = _train(file, recipe, saved, init, test, epochs, checkpoints, checkpoint_every)
    except (Interrupted, KeyboardInterrupt):
        note("interrupted" if model else "interrupted; with no --model, nothing was saved")
        raise typer.Exit(130) from None
    results: dict[str, Any] = _results(training, test) | {
        "model": model and str(model),
        "seconds": round(time.perf_counter() - started, 3),
    }
    if plot:
        drawing.save(training.validation.metrics.plot(drawing.panels()[0]), plot)
    for caveat in results["notes"]:
        note(caveat)
    if json:
        print_json(results)
    else:
        _print(results)


def _train(
    file: str, recipe: dict[str, Any], saved: Any, init: Path | None, test: str | None, epochs: int,
    checkpoints: Checkpoints | None, every: float,
) -> Training:  # fmt: skip
    start, record = saved or (load_with_run(init) if init else (None, dict[str, Any]()))
    if saved:
        recipe = _agreed(recipe, record["recipe"])
    elif init:
        fixed = [name for name in recipe["learning"] if name not in _FREE_ON_INIT] + ["learner"] * bool(
            recipe["learner"]
        )
        require(
            not fixed,
            f"--init keeps the model's own settings, so leave out --{''.join(fixed[:1]).replace('_', '-')}",
        )
        recipe = recipe | {"reading": options_for(start, record, recipe["reading"])}
    learning, validation = Learning(**recipe["learning"]), Validation(**recipe["validation"])
    options = {"any_index": learning.hash_bits is not None} | recipe["reading"]
    feed = Feed(file, options, learning.seed if learning.shuffle else None)
    require(
        epochs == 1 or feed.can_repeat,
        "a pipe can be read only once; for several epochs add --shuffle, which holds it in memory",
    )

    def attempt(plan: Plan, record: Any = None) -> Training:
        training = Training(plan, feed, validation, recipe)
        if record:
            training.restore(record)
        training.run(epochs, checkpoints, every)
        return training

    def afresh(survey: Survey) -> Training:
        if test and "n_features" in repr(planning.plan(recipe["learner"], learning, survey).model):
            others = io.batches(test, **options | {"schema": survey.schema})
            survey.add_features(others, planning.transforms(learning, survey.has_text), with_labels=False)
        plan = planning.plan(recipe["learner"], learning, survey)
        for line in plan.notes:
            note(line)
        return attempt(plan)

    if start is not None:
        require(
            not saved or record["file"] in (None, feed.fingerprint()),
            f"{file} is not the file of the run that is being resumed; use --init",
        )
        try:
            task, is_guessed, widest = record["plan"] if saved else (metrics_for(start).task, False, None)
            return attempt(Plan(start, task, is_guessed, widest, []), saved and record)
        except Outgrown:
            pass
    return planning.with_second_thoughts(feed, learning, afresh)


def _agreed(asked: dict[str, Any], saved: dict[str, Any]) -> dict[str, Any]:
    """The saved run's options, which may be repeated or left out, but not changed."""
    pairs = [("learner", asked["learner"] or saved["learner"], saved["learner"])]
    pairs += [
        (name, value, saved[group].get(name))
        for group in ("reading", "learning", "validation")
        for name, value in asked[group].items()
    ]
    for name, value, before in pairs:
        require(
            value == before,
            f"the run being resumed had {before!r} for --{name.replace('_', '-')}, not {value!r}; "
            "drop --resume to start afresh",
        )
    return saved


def _results(training: Training, test: str | None) -> dict[str, Any]:
    model, metrics, survey = training.plan.model, training.validation.metrics, training.survey
    notes = [metrics.caveat] if metrics.caveat else []
    if survey.is_sorted and training.plan.task != "regression":
        notes.append(SORTED)
    if survey.n_missing:
        notes.append(f"{survey.n_missing:,} missing cells were left out")
    results = {
        "learner": repr(model),
        "task": training.plan.task,
        "label": _label_column(survey.schema),
        **counters(model),
        "n_missing": survey.n_missing,
    }
    results |= {
        "progressive": metrics.overall(),
        "recent": metrics.recent(),
        "window": min(metrics.window, metrics.n),
        "notes": notes,
    }
    if test:
        held_out, new = metrics_for(model), set[Any]()
        options = options_for(model, training.record(), {"encoding": training.recipe["reading"].get("encoding")})
        for examples, guesses in predictions(model, test, options):
            new |= remarks.new_labels(model, examples, held_out.task)
            held_out.update(examples.y, guesses)
        if new:
            notes.append(f"{test} has {len(new):,} labels that training had not, such as {min(new, key=str)!r}")
        results["test"] = {"n": held_out.n, **held_out.overall()}
    return results


def _label_column(schema: dict[str, Any] | None) -> str | None:
    if not schema or "kinds" not in schema or schema["label"] is None:
        return None
    return schema["label"] if schema["has_header"] else f"column {schema['label'] + 1}"


def _print(results: dict[str, Any]) -> None:
    facts = [
        ("learner", results["learner"]),
        *([("label", results["label"])] if results["label"] else []),
        ("rows", results["n_seen"]),
        ("features", results["n_features"]),
    ]
    if classes := results["classes"]:
        facts += [
            (
                "classes",
                ", ".join(map(str, classes[:12])) + (f" and {len(classes) - 12} more" if classes[12:] else ""),
            )
        ]
        facts += [("errors", results["n_errors"]), ("mistakes", results["n_mistakes"])]
    facts += [("updates", results["n_updates"]), *([("saved", results["model"])] if results["model"] else [])]
    columns = {"progressive": results["progressive"], f"last {results['window']:,}": results["recent"]}
    columns |= {"test": results["test"]} if "test" in results else {}
    figures = [
        (name.replace("_", " "), *(column.get(name) for column in columns.values())) for name in results["progressive"]
    ]
    print(table(facts, left=2), table([("", *columns), *figures]), sep="\n\n")
