"""`onlinelin compare`."""

from typing import Annotated, Any

import typer

from onlinelin.cli.arguments import File, Json, Learning, Reading, Validation, given, with_groups
from onlinelin.cli.console import note, print_json, progress_bar
from onlinelin.display.text import table
from onlinelin.errors import OnlinelinError
from onlinelin.evaluation import Progressive
from onlinelin.training import planning
from onlinelin.training.feed import Feed
from onlinelin.training.predicting import counters
from onlinelin.training.survey import SORTED, Survey

_CLASSIFIERS = (
    "perceptron",
    "averaged-perceptron",
    "pa1",
    "pa2",
    "romma",
    "alma",
    "sgd",
    "winnow",
    "balanced-winnow",
    "arow",
    "scw",
)
_FIELDS = {"regression": ("pa-regressor", "sgd-regressor"), "tagging": ("structured-perceptron",)}


@with_groups
def compare(
    file: File,
    reading: Reading,
    learning: Learning,
    validation: Validation,
    learner: Annotated[
        list[str] | None, typer.Option(help="A learner to try. Repeatable; else a standard field.")
    ] = None,
    json: Json = False,
) -> None:
    """Read a file once, and rank learners by progressive validation."""
    feed = Feed(
        file,
        {"any_index": learning.hash_bits is not None} | given(reading),
        learning.seed if learning.shuffle else None,
    )
    results = planning.with_second_thoughts(
        feed, learning, lambda survey: _race(feed, learner, learning, validation, survey)
    )
    for line in results["notes"] + [f"left out {name}: {reason}" for name, reason in results["left_out"].items()]:
        note(line)
    if json:
        print_json(results)
        return
    names = list(results["ranking"][0]["progressive"])
    rows = [(entry["name"], *entry["progressive"].values(), entry["n_updates"]) for entry in results["ranking"]]
    print(table([("learner", *(name.replace("_", " ") for name in names), "updates"), *rows]))


def _race(
    feed: Feed, names: list[str] | None, learning: Learning, validation: Validation, head: Survey
) -> dict[str, Any]:
    lead = planning.plan(names[0], learning, head) if names else planning.plan(None, learning, head)
    plans = {name: planning.plan(name, learning, head) for name in names or _FIELDS.get(lead.task, _CLASSIFIERS)}
    if not names and lead.widest:
        plans["arow, full"] = lead
    runners = {
        name: Progressive(plan.model, window=validation.window, delay=validation.delay) for name, plan in plans.items()
    }
    left_out, survey = {}, Survey()
    with progress_bar() as show:
        for examples in feed.epoch(0):
            planning.hold_to_plan(lead, survey, examples, feed.can_repeat)
            for name, runner in list(runners.items()):
                try:
                    runner.feed(examples.X, examples.y, examples.weight)
                except OnlinelinError as error:
                    left_out[name] = str(examples.locate(error))
                    del runners[name]
                    if not runners:
                        raise examples.locate(error) from None
            show(examples.progress, f"{survey.n_rows:,} rows")
    finished = {name: runner.finish() for name, runner in runners.items()}
    ranking = [
        {
            "name": name,
            "learner": repr(plans[name].model),
            **counters(plans[name].model),
            "progressive": metrics.overall(),
        }
        for name, metrics in sorted(finished.items(), key=lambda item: item[1].overall()[item[1].loss_name])
    ]
    notes = [
        *filter(None, {metrics.caveat for metrics in finished.values()}),
        *[SORTED] * (survey.is_sorted and lead.task != "regression"),
    ]
    notes += head.remarks
    notes += dict.fromkeys(line for name in finished for line in plans[name].notes if line.startswith("set "))
    return {
        "task": lead.task,
        "n_rows": survey.n_rows,
        "ranking": ranking,
        "left_out": left_out,
        "notes": notes,
    }
