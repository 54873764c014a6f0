"""`onlinelin inspect`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from onlinelin.cli.arguments import Json
from onlinelin.cli.console import print_json
from onlinelin.display.text import table
from onlinelin.model.saving import load_with_run
from onlinelin.training.predicting import counters


def inspect(
    model: Annotated[Path, typer.Argument(help="A saved model.")],
    top: Annotated[int, typer.Option(min=0, help="How many of the heaviest features to show.")] = 10,
    json: Json = False,
) -> None:
    """Show a model's settings, counters and heaviest features."""
    trained, record = load_with_run(model)
    learner = trained.learner if hasattr(trained, "features") else trained
    facts = {
        "learner": repr(trained),
        "parameters": getattr(learner, "learner", learner).parameters,
        **counters(trained),
    }
    if hasattr(learner, "support"):
        facts["n_stored"] = learner.support.shape[0]
    if record and not record["is_finished"]:
        facts["unfinished"] = f"after {record['rows']:,} rows of epoch {record['epoch'] + 1}"
    if hasattr(learner, "intercept"):
        facts["intercept"] = np.asarray(learner.intercept).tolist()
    heaviest = _heaviest(learner, top) if hasattr(learner, "weights") else []
    if json:
        print_json(facts | {"heaviest": heaviest})
        return
    facts["parameters"] = ", ".join(f"{name}={value!r}" for name, value in facts["parameters"].items())
    print(table([(name.removeprefix("n_"), value) for name, value in facts.items()], left=2))
    if heaviest:
        rows = [tuple(heaviest[0]), *(tuple(entry.values()) for entry in heaviest)]
        print(f"\n{table(rows, left=len(rows[0]) - 1)}")


def _heaviest(learner: Any, top: int) -> list[dict[str, Any]]:
    weights, names = learner.weights, learner.feature_names
    weights = weights if names is None else weights[..., : len(names)]
    sizes = np.abs(weights).ravel()
    used = np.flatnonzero(sizes)
    entries = []
    for place in used[np.argsort(-sizes[used], kind="stable")[:top]].tolist():
        output, column = divmod(place, weights.shape[-1])
        owner = {"class": str(learner.classes[output])} if weights.ndim > 1 else {}
        entries.append(
            {
                "feature": str(column if names is None else names[column]),
                **owner,
                "weight": float(weights.flat[place]),
            }
        )
    return entries
