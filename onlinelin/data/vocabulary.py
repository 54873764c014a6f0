"""Feature names, and their columns."""

import datetime
import enum
import math
import numbers
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from onlinelin.data.marks import AMOUNT, INDICATOR, KIND, NO_MARKS, write_marks
from onlinelin.errors import InputError

Name = Hashable

_RECENT_KEYS = 2048


class RecentKeys:
    """The key last met at each position of a row, and its column.

    Rows often hold the very same key objects in the same order, which then need no look-up.
    """

    def __init__(self, size: int = _RECENT_KEYS) -> None:
        self.keys: list[Any] = [None] * size
        """Held so that no other object can take their addresses."""
        self.columns = np.zeros(2 * size, np.intp)
        """Each key's address, then its column."""


class Vocabulary:
    """Names, numbered in the order they were met. The parts of a pipeline share one.

    It holds only what `plain_name` gives, so all of it can be saved, and looking a name up runs no Python code.
    """

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.numbers: dict[Name, int] = {}
        self.is_held = False
        """Whether some part keeps state by these numbers. Otherwise whoever made them may forget them."""
        self._listed: list[Name] = []
        self._recent: RecentKeys | None = None
        self._marks = NO_MARKS
        self._n_marked = 0
        for name in names:
            if name in self.numbers:
                raise ValueError("it has a feature name twice")
            self.numbers[name] = len(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def names(self) -> list[Name]:
        """The names in order, as a list that grows. Do not change it."""
        listed = self._listed
        known = len(listed)
        if known < len(self.numbers):
            listed[known:] = reversed(list(islice(reversed(self.numbers), len(self.numbers) - known)))
        return listed

    @property
    def recent(self) -> RecentKeys:
        self._recent = self._recent or RecentKeys()
        return self._recent

    @property
    def mark_room(self) -> Any:
        """The array of marks as it is, which is empty unless they have been asked for."""
        return self._marks

    def add(self, name: Name, *, is_indicator: bool = False) -> int:
        """Return a name's number, which is the next one if it is new."""
        number = self.numbers.setdefault(name, len(self.numbers))
        if is_indicator:
            self._reserve_marks(number + 1)
            self._marks[number] = int(self._marks[number]) & ~KIND | INDICATOR
        return number

    def extend(self, names: Sequence[Name], are_indicators: Sequence[bool]) -> None:
        """Number these names, which are all new."""
        start = len(self)
        self.numbers.update(zip(names, range(start, start + len(names)), strict=True))
        if any(are_indicators):
            self._reserve_marks(len(self))
            self._marks[start : len(self)] = np.where(are_indicators, INDICATOR, AMOUNT)

    def marks(self, room: int) -> Any:
        """Return each name's mark, with room for this many."""
        self._reserve_marks(max(room, len(self)))
        if self._n_marked < len(self):
            write_marks(self.names[self._n_marked :], self._marks[self._n_marked :])
        self._n_marked = len(self)
        return self._marks

    def keep(self, count: int) -> None:
        """Forget all but the first names."""
        if len(self) <= count:
            return
        if self._recent:
            self._recent.columns.fill(0)
        self._marks[count:] = AMOUNT
        self._n_marked = min(self._n_marked, count)
        self._listed = self._listed[:count]  # a new list, since readers take the same list to have the same start
        while len(self) > count:
            self.numbers.popitem()

    def _reserve_marks(self, size: int) -> None:
        if size > len(self._marks):
            self._marks = np.pad(self._marks, (0, max(size - len(self._marks), len(self._marks))))


def plain_name(name: Any, row: int | None = None) -> Name:
    """Return a name as a string, a number, None or a tuple of those. A date, or an Enum's member, becomes text."""
    if type(name) in (str, int, bool) or name is None:
        return name
    if isinstance(name, tuple):
        return tuple(plain_name(part, row) for part in name)
    if isinstance(name, np.datetime64 | datetime.date) and name == name:
        moment = name.isoformat() if isinstance(name, datetime.date) else name
        return _moment_name(moment)
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, numbers.Integral | np.bool_) and not isinstance(name, np.timedelta64):
        return int(name)
    if isinstance(name, float | np.floating) and not math.isnan(name):
        return float(name)
    if isinstance(name, enum.Enum):
        return f"{type(name).__name__}.{name.name}"
    raise InputError(f"a feature's name must be a string, a number, a date or a tuple of them, not {name!r:.60}", row)


def _moment_name(moment: str | np.datetime64) -> str:
    """Return one spelling for a moment, whichever type held it."""
    if isinstance(moment, str) and (moment.count("-") > 2 or "+" in moment):  # it has a time zone
        return moment
    return str(np.datetime_as_string(np.datetime64(moment), unit="auto"))
