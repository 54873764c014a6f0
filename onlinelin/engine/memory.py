"""The arrays that some parts declare: allocating, growing, copying, saving and restoring them."""

import copy
import os
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from onlinelin.engine.state import FIRST, Floats, Part, State
from onlinelin.errors import InputError, TooWideError
from onlinelin.jit.simd import LANES
from onlinelin.limits import MAX_FULL_COVARIANCE, MAX_WEIGHTS

Snapshot = dict[str, Any]

# A stage refuses rows as wide as `capacity`. A state that has been replaced has none, so it refuses them all.
_COMMON = Part(ledger={"width": 0}, settings={"capacity": 0})
_COMMON_LEDGER = np.dtype([("width", "i8"), ("capacity", "i8")])


class Declared(NamedTuple):
    """What several parts declare together."""

    planes: dict[str, float]
    square: str | None
    registers: Any
    """One record, at its starting values."""
    ledger: Any
    saved: tuple[str, ...]
    """The fields of the ledger that are state, rather than settings."""
    words: dict[str, int]
    """The position of each field of the ledger."""
    work_rows: int
    has_scratch: bool
    least_width: int


@cache
def _declared(parts: tuple[Part, ...]) -> Declared:
    def union(field: str) -> dict[str, float]:
        return {name: start for part in (_COMMON, *parts) for name, start in getattr(part, field).items()}

    ledger = _record({**_COMMON.ledger, **_COMMON.settings} | union("ledger") | union("settings"))
    return Declared(
        planes=union("planes"),
        square=next((part.square for part in parts if part.square), None),
        registers=_record({name: float(start) for name, start in union("registers").items()} or {"_": 0.0}),
        ledger=ledger,
        saved=tuple(union("ledger")),
        words={name: position for position, name in enumerate(ledger.dtype.names)},
        work_rows=max(part.work_rows for part in parts),
        least_width=max(part.least_width for part in parts),
        has_scratch=any(part.has_scratch for part in parts),
    )


def _record(starts: dict[str, float]) -> Any:
    fields = [(name, "i8" if isinstance(start, int) else "f8") for name, start in starts.items()]
    return np.array([tuple(starts.values())], fields)


class Memory:
    """The state of some parts, in a table that has a column for each feature.

    Args:
        parts: Their planes come in this order.
        settings: Values for fields of the ledger.
        width: The features to begin with.
        by_column: Keep all that belongs to one column side by side, which suits sparse rows.
        is_fixed: Refuse any wider row.
    """

    state: State
    _words: Any
    _routines: dict[Any, Any]
    _first_aligned = FIRST

    def __init__(
        self, parts: tuple[Part, ...], settings: Mapping[str, float], width: int, *, by_column: bool, is_fixed: bool
    ) -> None:
        self._parts = parts
        self._declared = _declared(parts)
        self.by_column = by_column and not self._declared.square
        self.is_fixed = is_fixed
        ledger = self._declared.ledger.copy()
        for name, value in settings.items():
            ledger[name] = value
        ledger["width"] = width
        self._adopt(State(np.zeros((0, 0, 0)), self._declared.registers[:0], ledger))

    def __getitem__(self, counter: str) -> int:
        """Return a whole number from the ledger."""
        return self._words[self._declared.words[counter]]

    def __setitem__(self, counter: str, value: int) -> None:
        self._words[self._declared.words[counter]] = value

    @property
    def width(self) -> int:
        return self._words[0]

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def nbytes(self) -> int:
        return self.state.table.nbytes

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._adopt(_copied(self.state))
        return twin

    def common_ledger(self) -> Any:
        """Return a view of the width and the capacity, which begin every ledger."""
        return self.state.ledger.view(np.int64)[:2].view(_COMMON_LEDGER)

    def retire(self) -> None:
        """Make every stage that is bound to the present arrays refuse its rows."""
        self["capacity"] = 0

    def reserve(self, width: int, outputs: int) -> None:
        """Make room for this many features and outputs. A spare column always remains, for unseen features."""
        held = len(self.state.registers)
        if outputs > held or width >= self["capacity"]:
            outputs = held if outputs <= held else max(outputs, held + held // 4)
            self._allocate(self._roomy(width, outputs), outputs)

    def forget_unweighted(self) -> None:
        """Return each feature whose weight is zero to its first state."""
        planes = self._planes_by_name()
        is_unweighted = planes["weights"] == 0.0
        for name, start in self._declared.planes.items():
            planes[name][is_unweighted] = start

    def snapshot(self) -> Snapshot:
        """Return the state by name. Its arrays are views."""
        registers = self.state.registers[: self.n_outputs]
        return {
            "by_column": self.by_column,
            "ledger": {name: self.state.ledger[name].item() for name in self._declared.saved},
            "registers": {name: registers[name] for name in registers.dtype.names if name != "_"},
            "planes": self._planes_by_name(),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Take the state of a snapshot, or raise ValueError if it is not one of these parts'."""
        ledger = snapshot["ledger"]
        if ledger.keys() != set(self._declared.saved) or min(ledger["width"], ledger.get("known", 0)) < 0:
            raise ValueError("its counters do not fit its settings")
        self.reserve(ledger["width"], self._outputs_in(ledger))
        for name, value in ledger.items():
            self.state.ledger[name] = value
        own = self.snapshot()
        for group in ("registers", "planes"):
            fill(own[group], snapshot[group])
        if self._declared.planes and np.isinf(self._used_table()[:, 0]).any():
            raise ValueError("it has an infinite weight")
        if not all(part.is_sound(self.state) for part in self._parts if part.is_sound):
            raise ValueError("its arrays do not fit its settings")

    def n_planes(self, columns: int) -> int:
        return len(self._declared.planes) + (columns if self._declared.square else 0)

    def _outputs_in(self, ledger: Mapping[str, Any]) -> int:
        return 1

    def _n_columns(self) -> int:
        """Return how many columns of the table are in use."""
        return FIRST + max(self.width, self._declared.least_width)

    def _used_table(self) -> Floats:
        columns = self._n_columns()
        return self.state.table[: self.n_outputs, : self.n_planes(columns), :columns]

    def _planes_by_name(self) -> dict[str, Floats]:
        table = self._used_table()
        planes = {name: table[:, plane] for plane, name in enumerate(self._declared.planes)}
        if self._declared.square:
            planes[self._declared.square] = table[:, len(planes) :]
        return planes

    def _roomy(self, width: int, outputs: int) -> int:
        """Return a width that leaves room for growth, so that its cost is amortised."""
        capacity = self["capacity"]
        if width < capacity:
            return capacity - 1
        if self._declared.square:
            return max(width, min(capacity * 5 // 4, MAX_FULL_COVARIANCE))
        affordable = MAX_WEIGHTS // max(outputs * self.n_planes(0), 1) - 2 * LANES
        return max(width, min(2 * capacity, affordable))

    def _allocate(self, width: int, outputs: int) -> None:
        is_square = self._declared.square is not None
        if is_square and width > MAX_FULL_COVARIANCE:
            raise TooWideError(
                f"{width:,} features are too many for a full covariance, whose limit is "
                f'{MAX_FULL_COVARIANCE:,}; use covariance="diagonal"'
            )
        room = max(width, self._declared.least_width) // LANES * LANES + LANES
        columns = room + LANES  # dense rows write whole vectors of weights, from FIRST on
        old = self.state.table
        table = self._new_table(outputs, self.n_planes(columns), columns)
        for plane, start in enumerate(self._declared.planes.values()):
            if start:
                table[:, plane] = start
        kept = min(old.shape[2], columns if is_square else self._n_columns())
        table[: len(old), : old.shape[1], :kept] = old[:, :, :kept]
        state = self._around(table, min(room, MAX_FULL_COVARIANCE + 1) if is_square else room)
        for initialise in (part.initialise for part in self._parts if part.initialise):
            initialise(state, slice(len(old), None), slice(0, None))
            if len(old):
                initialise(state, slice(0, len(old)), slice(kept, None))
        self._replace_state(state)

    def _new_table(self, outputs: int, planes: int, columns: int) -> Floats:
        size = outputs * planes * columns
        if self.by_column:
            return aligned_zeros(size).reshape(columns, planes, outputs).T
        first = 0 if self._declared.square else self._first_aligned  # a square is read from column 0
        return aligned_zeros(size, first).reshape(outputs, planes, columns)

    def _around(self, table: Floats, capacity: int) -> State:
        """Return a state around a new table. It shares no array that changes, so the old one stays consistent."""
        old = self.state
        outputs = len(table)
        registers = self._declared.registers.repeat(outputs)
        registers[: len(old.registers)] = old.registers
        ledger = old.ledger.copy()
        ledger["capacity"] = self.width + 1 if self.is_fixed else capacity
        work = np.zeros((self._declared.work_rows, outputs)) if self._declared.work_rows else None
        scratch = aligned_zeros(table[:, 0].size).reshape(outputs, -1) if self._declared.has_scratch else None
        return State(table, registers, ledger, None, work, scratch, old.store)

    def _replace_state(self, state: State) -> None:
        old_words = self._words
        self._adopt(state)
        old_words[self._declared.words["capacity"]] = 0

    def _adopt(self, state: State) -> None:
        words: Any = memoryview(state.ledger.view(np.int64))
        self.__dict__.update(state=state, _words=words, _routines={})  # in one step, which Ctrl-C cannot split


def fill(own: Mapping[str, Any], saved: Mapping[str, Any], *, allows_nan: bool = False) -> None:
    """Copy saved arrays into ours, which must have the same names and shapes."""
    if own.keys() != saved.keys():
        raise ValueError(f"it holds {sorted(saved)}, where its class declares {sorted(own)}")
    for name, array in own.items():
        if np.shape(saved[name]) != array.shape:
            raise ValueError("its arrays do not fit its settings")
        if not allows_nan and np.isnan(saved[name]).any():
            raise ValueError(f"it has NaN among its {name}")
        array[...] = saved[name]


def aligned_zeros(size: int, first: int = 0) -> Floats:
    """Return zeros, of which number `first` starts a cache line: a vector that straddles two takes twice as long."""
    advice = "use fewer classes, or hash the features into fewer columns"
    if size > MAX_WEIGHTS:
        raise InputError(f"this model would need {size:,} numbers, past the limit of {MAX_WEIGHTS:,}; {advice}")
    try:
        if 8 * size > _physical_memory():
            raise MemoryError
        buffer = np.zeros(size + LANES)
    except MemoryError:
        raise InputError(f"this model would need {8 * size / 1e9:,.1f} GB, more than there is; {advice}") from None
    start = -(buffer.__array_interface__["data"][0] // 8 + first) % LANES
    return buffer[start : start + size]


@cache
def _physical_memory() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else np.inf


def _copied(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_copied, value))
    return None if value is None else value.copy(order="K")
