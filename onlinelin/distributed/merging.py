"""One model from several, whose labels and feature names need not agree."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from onlinelin.data.vocabulary import Vocabulary
from onlinelin.engine import observers
from onlinelin.engine.heads.head import COUNTERS
from onlinelin.engine.memory import Snapshot
from onlinelin.engine.spaces import euclidean
from onlinelin.engine.state import FIRST, Floats
from onlinelin.errors import InputError, ParameterError, require
from onlinelin.features import Pipeline
from onlinelin.learners.structured import StructuredPerceptron
from onlinelin.model.base import Model
from onlinelin.model.learner import Learner

M = TypeVar("M", bound=Model)
_ADDED = tuple(name for name in COUNTERS if name != "known")


class _Share(NamedTuple):
    snapshot: Snapshot
    weight: float
    """Its share of the mixed weights."""
    times: int
    """How often its totals count. Those of the common start are taken away, so that they count only once."""


def can_mix(model: Model) -> bool:
    """Return whether a model's state is only a weight vector and its average, behind transforms that can be mixed."""
    if isinstance(model, Pipeline):
        return all(step._can_mix() for step in model.features) and can_mix(model.learner)
    if not isinstance(model, Learner):
        return isinstance(model, StructuredPerceptron)
    design = model._design_for(model.width)
    rule: Any = model.wrapped or model
    return (
        design.space in (euclidean.PLAIN, euclidean.SCALED, euclidean.NORMED)
        and design.needs <= {"keep"}
        and design.observer in (observers.running, observers.average)
        and not (rule._declared and rule._is_overridden())
    )


def require_mixable(model: Model) -> None:
    if not (isinstance(model, Model) and can_mix(model)):
        raise ParameterError(
            f"{model!r} cannot be mixed, since a mean of its states is not a state of its rule; the linear and "
            "structured Perceptrons, linear PA, Pegasos without projection and SGD with a constant or decaying "
            "step can, alone or behind transforms that keep no statistics"
        )


def merge(models: Sequence[M], mixing: str | Sequence[float] = "uniform", *, start: M | None = None) -> M:
    """Return a new model whose weights are a weighted mean of the models', matched by label and by feature name.

    Args:
        models: Of one kind, with the same parameters.
        mixing: "uniform"; "mistakes", for shares in proportion to each model's new mistakes; or the shares.
        start: The model that each began as, unless that was a fresh one. Its rounds then count only once.

    Counters add up. An averaged model's average runs over all the rounds of all the models.
    """
    require(len(models) > 0, "there are no models to merge")
    first = models[0]
    require_mixable(first)
    everyone = [first.fresh() if start is None else start, *models]
    for model in everyone:
        require(repr(model) == repr(first), f"{model!r} cannot be merged with {first!r}: their parameters differ")
    return _merged(everyone, mixing)


def _merged(everyone: list[Any], mixing: str | Sequence[float]) -> Any:
    """The first model is the start of the others."""
    first = everyone[1]
    if isinstance(first, Pipeline):
        learner = _merged([model.learner for model in everyone], mixing)
        columns = zip(*(model.features for model in everyone[1:]), strict=True)
        return first.fresh(features=[steps[0]._mixed(steps, learner) for steps in columns], learner=learner)
    snapshots = [model._copied_snapshot() for model in everyone]
    counters = list(map(_counters, snapshots))
    # The running learner's mistakes are counted apart only where there is an average beside it.
    mistakes = np.array([counter["base_mistakes"] or counter["n_mistakes"] for counter in counters])
    weights = [0.0, *_normalised(mixing, mistakes[1:] - mistakes[0])]
    times = [2 - len(everyone)] + [1] * (len(everyone) - 1)
    totals = {name: int(np.dot(times, [counter[name] for counter in counters])) for name in _ADDED}
    shares = list(map(_Share, snapshots, weights, times))
    merged = first.fresh()
    merge_states = _merge_taggers if isinstance(first, StructuredPerceptron) else _merge_learners
    merged._restore(merge_states(merged, shares, totals))
    return merged


def _counters(snapshot: Snapshot) -> dict[str, int]:
    if "counters" in snapshot:
        return snapshot["counters"]
    return snapshot["machine"]["ledger"] if snapshot["machine"] else dict.fromkeys(_ADDED, 0)


def _normalised(mixing: str | Sequence[float], mistakes: Any) -> Floats:
    if isinstance(mixing, str):
        require(mixing in ("uniform", "mistakes"), f'mixing must be "uniform" or "mistakes", not {mixing!r}')
        mixing = mistakes if mixing == "mistakes" and mistakes.any() else [1.0] * len(mistakes)
    shares = np.asarray(mixing, np.float64)
    is_sound = shares.shape == mistakes.shape and (shares >= 0).all() and 0 < shares.sum() < np.inf
    require(is_sound, f"mixing needs a share for each of the {len(mistakes)} models, none negative and not all zero")
    return shares / shares.sum()


def _union(lists: Sequence[list[Any]]) -> tuple[list[Any], list[Any]]:
    """Return all the items in order of appearance, and where each list's items are among them."""
    numbers: dict[Any, int] = {}
    places = [np.array([numbers.setdefault(item, len(numbers)) for item in items], np.intp) for items in lists]
    return list(numbers), places


class _Mean:
    """Mixes weights, and adds up the sums behind their averages: rounds·w − A."""

    def __init__(self, outputs: int, planes: int, columns: int) -> None:
        self._table = np.zeros((planes, outputs, columns))
        self.rounds = np.zeros(outputs)

    def add(self, outputs: Any, columns: Any, planes: Sequence[Floats], rounds: Any, share: Any, times: int) -> None:
        """`planes` are the weights, and then any sums, each with a row for each of `outputs`."""
        rounds = np.broadcast_to(rounds, len(outputs))
        shares = np.broadcast_to(share, len(outputs))
        self.rounds[outputs] += times * rounds
        for own, k in enumerate(outputs):
            self._table[0, k, columns] += shares[own] * planes[0][own]
            if len(planes) > 1:
                self._table[1, k, columns] += times * (rounds[own] * planes[0][own] - planes[1][own])

    def planes(self) -> Floats:
        if len(self._table) > 1:
            self._table[1] = self.rounds[:, None] * self._table[0] - self._table[1]
        return self._table


def _merge_learners(merged: Learner, shares: list[_Share], totals: dict[str, int]) -> Snapshot:
    trained = [share for share in shares if share.snapshot["machine"]]
    if not trained:
        return shares[0].snapshot
    snapshots = [share.snapshot for share in trained]
    if len({snapshot["is_named"] for snapshot in snapshots}) > 1:
        raise InputError("some models have named features and others positional ones")
    widths = [snapshot["machine"]["ledger"]["width"] for snapshot in snapshots]
    names, places = _union([s["vocabulary"].names[:width] for s, width in zip(snapshots, widths, strict=True)])
    width = len(names) or max(widths)
    labels = merged._labels
    met = [[label for label in snapshot["classes"] if label is not None] for snapshot in snapshots]
    if len(snapshots[0]["classes"]) == len(met[0]):
        labels.restore(met[0])
    codes = list(map(labels.encode, met))
    merged._n_declared = labels.known
    machine = merged._new_machine(0, snapshots[0]["machine"]["by_column"]).snapshot()
    registers = machine["registers"]
    mean = _Mean(labels.n_outputs, len(machine["planes"]), FIRST + width)
    for (snapshot, weight, times), classes, own_codes, place in zip(trained, met, codes, places, strict=True):
        planes = list(snapshot["machine"]["planes"].values())
        own = snapshot["machine"]["registers"]
        if merged.task == "binary" and classes and snapshot["classes"].index(classes[0]) != own_codes[0]:
            planes = [-plane for plane in planes]  # this model met the labels the other way round
        outputs = own_codes if merged.task == "multiclass" else [0]
        columns = np.append(np.arange(FIRST), FIRST + place) if names else slice(planes[0].shape[1])
        mean.add(outputs, columns, planes, own["rounds"], weight * own.get("scale", 1.0), times)
        registers["updates"][outputs] += times * own["updates"]
        registers["radius_squared"][outputs] = np.maximum(registers["radius_squared"][outputs], own["radius_squared"])
    machine["ledger"] = {**totals, "known": labels.known, "width": width}
    machine["planes"] = dict(zip(machine["planes"], mean.planes(), strict=True))
    registers["rounds"] = mean.rounds
    if "norm" in registers:
        registers["norm"] = registers["peak"] = np.square(machine["planes"]["weights"]).sum(axis=1)
    return snapshots[0] | {"classes": list(labels.by_code), "vocabulary": Vocabulary(names), "machine": machine}


def _merge_taggers(merged: StructuredPerceptron, shares: list[_Share], totals: dict[str, int]) -> Snapshot:
    snapshots = [share.snapshot for share in shares]
    tags, tag_places = _union([snapshot["classes"] for snapshot in snapshots])
    # Only features that have a row are kept: the rest weigh nothing, and would only add to the traffic.
    used = [np.flatnonzero(snapshot["row_of"]) for snapshot in snapshots]
    names, places = _union([[s["names"][j] for j in own] for s, own in zip(snapshots, used, strict=True)])
    rows = _Mean(len(tags), 1 + merged.average, 1 + len(names))
    transitions = _Mean(len(tags), 1 + merged.average, len(tags))
    for (snapshot, weight, times), own, place, own_tags in zip(shares, used, places, tag_places, strict=True):
        rounds = snapshot["counters"]["n_rounds"]
        own_rows = snapshot["rows"][snapshot["row_of"][own]]
        rows.add(own_tags, 1 + place, own_rows.transpose(1, 2, 0), rounds, weight, times)
        transitions.add(own_tags, own_tags, snapshot["transitions"].transpose(1, 2, 0), rounds, weight, times)
    rows.rounds[:] = transitions.rounds[:] = totals["n_rounds"]
    return {
        "classes": tags,
        "names": names,
        "counters": {**totals, "known": len(tags), "n_rows": 1 + len(names)},
        "row_of": np.arange(1, 1 + len(names), dtype=np.uint32),
        "rows": rows.planes().transpose(2, 0, 1),
        "transitions": transitions.planes().transpose(2, 0, 1),
    }
