"""One model from several, whose labels and feature names need not agree."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from onlinelin.engine import observers
from onlinelin.engine.spaces import euclidean
from onlinelin.engine.state import FIRST, REGISTERS, Floats
from onlinelin.errors import InputError, ParameterError, require
from onlinelin.learners.structured import StructuredPerceptron
from onlinelin.model.learner import Learner

Model = TypeVar("Model")
_ADDED = ("n_seen", "n_mistakes", "n_errors", "n_updates", "base_mistakes", "base_errors")


def require_mixable(model: Any) -> None:
    """Refuse a learner whose state is more than a weight vector and its average."""
    if isinstance(model, Learner):
        design = model._design(1)
        is_plain = design.space in (euclidean.PLAIN, euclidean.scaled(tracks_norm=False))
        if is_plain and design.observer in (observers.running, observers.average):
            return
    if not isinstance(model, StructuredPerceptron):
        raise ParameterError(
            f"{model!r} cannot be mixed, since a mean of its states is not a state of its rule; the linear and "
            "structured Perceptrons, linear PA, Pegasos without projection and SGD without AdaGrad can"
        )


def merge(models: Sequence[Model], mixing: str | Sequence[float] = "uniform", *, start: Any = None) -> Model:
    """A new model whose weights are a weighted mean of the models', matched by label and by feature name.

    Args:
        models: Of one kind, with the same parameters.
        mixing: "uniform"; "mistakes", for shares in proportion to each model's new mistakes; or the shares.
        start: The model that each began as, unless that was a fresh one. Its rounds then count only once.

    Counters add up. An averaged model's average runs over all the rounds of all the models.
    """
    require(len(models) > 0, "there are no models to merge")
    first: Any = models[0]
    require_mixable(first)
    everyone: list[Any] = [first.fresh() if start is None else start, *models]
    for model in everyone:
        require(repr(model) == repr(first), f"{model!r} cannot be merged with {first!r}: their parameters differ")
    snapshots = [model._snapshot() for model in everyone]
    counters = [
        (snapshot.get("machine") or snapshot).get("counters") or dict.fromkeys(_ADDED, 0) for snapshot in snapshots
    ]
    # The running learner's mistakes are counted apart only where there is an average beside it.
    mistakes = np.array([counter["base_mistakes"] or counter["n_mistakes"] for counter in counters])
    shares = np.append(0.0, _shares(mixing, mistakes[1:] - mistakes[0]))
    times = np.append(1 - len(models), np.ones(len(models), int))  # how often each one's totals count
    totals = {name: int(times @ [counter[name] for counter in counters]) for name in _ADDED}
    merged = first.fresh()
    merge_states = _merge_taggers if isinstance(first, StructuredPerceptron) else _merge_learners
    merged._restore(merge_states(merged, snapshots, shares, times, totals))
    return merged


def _shares(mixing: Any, mistakes: Any) -> Floats:
    if isinstance(mixing, str):
        require(mixing in ("uniform", "mistakes"), f'mixing must be "uniform" or "mistakes", not {mixing!r}')
        mixing = mistakes if mixing == "mistakes" and mistakes.any() else np.ones(len(mistakes))
    shares = np.asarray(mixing, np.float64)
    is_sound = shares.shape == mistakes.shape and (shares >= 0).all() and 0 < shares.sum() < np.inf
    require(
        is_sound,
        f"mixing needs a share for each of the {len(mistakes)} models, none negative and not all zero",
    )
    return shares / shares.sum()


def _union(lists: Sequence[list[Any]]) -> tuple[list[Any], list[Any]]:
    """All the items in order of appearance, and where each list's items are among them."""
    numbers: dict[Any, int] = {}
    places = [np.array([numbers.setdefault(item, len(numbers)) for item in items], np.intp) for items in lists]
    return list(numbers), places


class _Mean:
    """Mixes weights, and adds up the sums behind their averages: rounds·w − A, with the planes on axis 1."""

    def __init__(self, outputs: int, planes: int, columns: int) -> None:
        self._table = np.zeros((outputs, planes, columns))
        self.rounds = np.zeros(outputs)

    def add(self, outputs: Any, columns: Any, table: Floats, rounds: Any, share: Any, times: int) -> None:
        rounds = np.broadcast_to(rounds, len(table))
        self.rounds[outputs] += times * rounds
        for k, planes, own_rounds, own_share in zip(
            outputs, table, rounds, np.broadcast_to(share, len(table)), strict=True
        ):
            self._table[k, 0, columns] += own_share * planes[0]
            if len(planes) > 1:
                self._table[k, 1, columns] += times * (own_rounds * planes[0] - planes[1])

    def table(self) -> Floats:
        if self._table.shape[1] > 1:
            self._table[:, 1] = self.rounds[:, None] * self._table[:, 0] - self._table[:, 1]
        return self._table


def _merge_learners(merged: Any, snapshots: list[Any], shares: Floats, times: Any, totals: dict[str, int]) -> Any:
    trained = [(s, share, count) for s, share, count in zip(snapshots, shares, times, strict=True) if s["machine"]]
    if not trained:
        return snapshots[0]
    if len({s["is_named"] for s, *_ in trained}) > 1:
        raise InputError("some models have named features and others positional ones")
    labels, has_many = merged._labels, merged._design(1).head.has_many_outputs
    names, places = _union([s["names"] for s, *_ in trained])
    width = len(names) or max(s["machine"]["width"] for s, *_ in trained)
    met = [[label for label in s["classes"] if label is not None] for s, *_ in trained]
    if len(trained[0][0]["classes"]) == len(met[0]):
        labels.restore(met[0])
    codes = [labels.encode(classes, len(classes)) for classes in met]
    mean = _Mean(labels.n_outputs, trained[0][0]["machine"]["table"].shape[1], FIRST + width)
    registers = {name: np.full(labels.n_outputs, float(name in ("scale", "factor"))) for name in REGISTERS.names or ()}
    for (snapshot, share, count), classes, own_codes, place in zip(trained, met, codes, places, strict=True):
        table, own = snapshot["machine"]["table"], snapshot["machine"]["registers"]
        if not has_many and classes and snapshot["classes"].index(classes[0]) != own_codes[0]:
            table = -table  # this model met the labels the other way round
        outputs = own_codes if has_many else [0]
        columns = np.append(np.arange(FIRST), FIRST + place) if names else slice(table.shape[2])
        mean.add(outputs, columns, table, own["rounds"], share * own["scale"], count)
        registers["updates"][outputs] += count * own["updates"]
        registers["radius_squared"][outputs] = np.maximum(registers["radius_squared"][outputs], own["radius_squared"])
    machine = {
        "width": width,
        "sparse": trained[0][0]["machine"]["sparse"],
        "counters": {**totals, "known": labels.known},
        "registers": registers | {"rounds": mean.rounds},
        "table": mean.table(),
    }
    return trained[0][0] | {"classes": list(labels.classes), "names": names, "machine": machine}


def _merge_taggers(merged: Any, snapshots: list[Any], shares: Floats, times: Any, totals: dict[str, int]) -> Any:
    tags, tag_places = _union([s["classes"] for s in snapshots])
    # Only features that have a row are kept: the rest weigh nothing, and would only add to the traffic.
    used = [np.flatnonzero(s["row_of"]) for s in snapshots]
    names, places = _union([[s["names"][j] for j in own] for s, own in zip(snapshots, used, strict=True)])
    rows, transitions = (_Mean(len(tags), 1 + merged.average, size) for size in (1 + len(names), len(tags)))
    for snapshot, own, place, own_tags, share, count in zip(
        snapshots, used, places, tag_places, shares, times, strict=True
    ):
        rounds = snapshot["counters"]["n_seen"]
        rows.add(own_tags, 1 + place, snapshot["rows"][snapshot["row_of"][own]].T, rounds, share, count)
        transitions.add(own_tags, own_tags, snapshot["transitions"].T, rounds, share, count)
    rows.rounds[:] = transitions.rounds[:] = totals["n_seen"]
    return {
        "classes": tags,
        "names": names,
        "counters": {**totals, "known": len(tags), "n_rows": 1 + len(names)},
        "row_of": np.arange(1, 1 + len(names), dtype=np.uint32),
        "rows": rows.table().T,
        "transitions": transitions.table().T,
    }
