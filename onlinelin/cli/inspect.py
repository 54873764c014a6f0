"""`onlinelin inspect`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from onlinelin.cli.arguments import Json
from onlinelin.cli.console import column_kinds, counters, described, note, print_json, tally
from onlinelin.display.text import table
from onlinelin.features import Cells, Core, Fourier, Pipeline
from onlinelin.training.record import Saved


def inspect(
    model: Annotated[Path, typer.Argument(help="A saved model.")],
    top: Annotated[int, typer.Option(min=0, help="How many of the heaviest features to show.")] = 10,
    json: Json = False,
) -> None:
    """Show a model's settings, counters and heaviest features, and a committee's members."""
    saved = Saved.load(model)
    for text in saved.notes:
        note(text)
    learner = saved.model.learner if type(saved.model) is Pipeline else saved.model
    parameters = learner.parameters if isinstance(learner, Pipeline) else (learner.wrapped or learner).parameters
    facts = {"learner": described(saved.model), "parameters": parameters, **counters(saved.model)}
    if kinds := column_kinds(saved.model):
        facts["columns"] = kinds if json else tally(kinds)
    if learner.task == "binary" and len(learner.classes) == 2:
        facts["positive"] = learner.classes[1]
    if hasattr(learner, "support"):
        facts["n_stored"] = learner.support.shape[0]
    if saved.record and not saved.record.is_finished:
        facts["unfinished"] = saved.record.stage
    if hasattr(learner, "intercept"):
        facts["intercept"] = np.asarray(learner.intercept).tolist()
    members = _members(learner)
    if members:
        learner = _best_linear_member(learner)
    heaviest = _heaviest(learner, top) if hasattr(learner, "weights") else []
    if json:
        print_json(facts | ({"members": members} if members else {}) | {"heaviest": heaviest})
        return
    facts["parameters"] = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
    print(table([(name.removeprefix("n_"), value) for name, value in facts.items()], left=2))
    if members:
        print(f"\n{table([('member', 'share'), *(tuple(member.values()) for member in members)])}")
    if members and heaviest:
        print(f"\nthe heaviest features of {_short(learner)}")
    if heaviest:
        rows = [tuple(heaviest[0]), *(tuple(entry.values()) for entry in heaviest)]
        print(f"\n{table(rows, left=len(rows[0]) - 1)}")


def _members(model: Any) -> list[dict[str, str | float]]:
    """Return each member of a committee with its share; or none, for another model."""
    if not hasattr(model, "shares"):
        return []
    shares = model.shares.tolist()
    return [{"member": _short(member), "share": share} for member, share in zip(model.members, shares, strict=True)]


def _best_linear_member(committee: Any) -> Any:
    """Return the member with the largest share, of those whose weights are the features' own; or None."""
    for number in np.argsort(-committee.shares).tolist():
        steps = getattr(committee.members[number], "features", ())
        if not any(isinstance(step, Core | Cells | Fourier) for step in steps):
            return committee.member(number)
    return None


def _short(member: Any) -> str:
    if not isinstance(member, Pipeline):
        return repr(member.wrapped or member)
    return " → ".join([*(type(step).__name__ for step in member.features), _short(member.learner)])


def _heaviest(learner: Any, top: int) -> list[dict[str, str | float]]:
    names = learner.feature_names
    weights = learner.weights if names is None else learner.weights[..., : len(names)]
    sizes = np.abs(weights).ravel()
    used = np.flatnonzero(sizes)
    entries = []
    for place in used[np.argsort(-sizes[used], kind="stable")[:top]].tolist():
        output, column = divmod(place, weights.shape[-1])
        entry: dict[str, str | float] = {"feature": str(column if names is None else names[column])}
        if weights.ndim > 1:
            entry["class"] = str(learner.classes[output])
        entry["weight"] = float(weights.flat[place])
        entries.append(entry)
    return entries
