"""Format 1 kept planes by position, and the registers of every part for each learner. Format 2 keeps both by name."""

from typing import Any

import numpy as np

from onlinelin.data.vocabulary import Vocabulary, plain_name
from onlinelin.engine.spaces import euclidean
from onlinelin.engine.state import FIRST
from onlinelin.model.learner import Learner

Snapshot = dict[str, Any]


class Migration:
    """Brings the components of one file up to date."""

    def __init__(self) -> None:
        self._vocabularies: list[Vocabulary] = []

    def state_for(self, component: Any, old: Snapshot) -> Snapshot:
        if isinstance(component, Learner):
            machine = old["machine"] and _machine(component, old["machine"])
            return {"classes": old["classes"], **self._columns(old), "machine": machine}
        if "moments" in old:
            return {**self._columns(old), "machine": _moments(old)}
        if "transitions" in old:
            return old | {"counters": _counters(old["counters"])}
        return old

    def _columns(self, old: Snapshot) -> Snapshot:
        """Parts of a pipeline that have the same names now share them."""
        vocabulary = Vocabulary(_distinct(old["names"]))
        vocabulary = next((other for other in self._vocabularies if other.names == vocabulary.names), vocabulary)
        if len(vocabulary):
            self._vocabularies.append(vocabulary)
        return {"vocabulary": vocabulary, "is_named": old["is_named"], "required": old["required"]}


def _distinct(names: list[Any]) -> list[Any]:
    """Format 1 let NaN be a name, which no row could match again."""
    return [plain_name(name) if name == name else f"NaN {column}" for column, name in enumerate(names)]


def _counters(old: Snapshot) -> Snapshot:
    return old | {"n_rounds": old["n_seen"]}


def _machine(learner: Learner, old: Snapshot) -> Snapshot:
    design = learner._design_for(old["width"])
    parts = (design.space, design.parts.observer, design.head)
    table = old["table"]
    starts = {name: start for part in parts for name, start in part.planes.items()}
    planes = {
        name: table[:, plane] if plane < table.shape[1] else np.full_like(table[:, 0], start)
        for plane, (name, start) in enumerate(starts.items())
    }
    if design.space.square:
        planes[design.space.square] = table[:, 2:]  # plane 1 was scratch space
    registers = {name: old["registers"][name] for part in parts for name in part.registers}
    if design.space is euclidean.NORMED and not registers["peak"].any():  # a subclass's norm was not kept
        registers["norm"] = registers["peak"] = np.square(planes["weights"]).sum(axis=1)
    attributes = dict(zip(design.rule.attributes.numbers, design.attributes, strict=True))
    store: Snapshot = {name: old[name] for name in ("dense_width", "examples", "norms", "fingerprints") if name in old}
    return {
        "by_column": old["sparse"],
        "ledger": {"width": old["width"], **_counters(old["counters"])},
        "registers": registers,
        "planes": planes,
        "kept": {name: np.full(len(table), attributes[name]) for name in design.rule.attributes.writable},
        **store,
    }


def _moments(old: Snapshot) -> Snapshot | None:
    if old["is_named"] is None:
        return None
    count, mean, spread = np.pad(old["moments"].reshape(3, 1, -1), ((0, 0), (0, 0), (FIRST, 0)))
    return {
        "by_column": bool(old["is_named"]),
        "ledger": {"width": count.shape[1] - FIRST},
        "registers": {},
        "planes": {"count": count, "mean": mean, "spread": spread},
    }
