"""A raw frame as rows: each column is read by itself, and a compiled loop then lays the features out row by row."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data.cells import Column, Frame, Packed, values_of
from onlinelin.data.gathering import gather
from onlinelin.data.inputs import Rows
from onlinelin.data.vocabulary import Name, Vocabulary
from onlinelin.engine.batch import Batch
from onlinelin.errors import InputError
from onlinelin.features.table.columns import amounts_of, each_distinct, has_gaps, hours_of, is_text, parts_of
from onlinelin.features.table.lookup import FIRST_GROUP, NO_FEATURE, UNRESOLVED, Misses, TextMemory, hash_texts
from onlinelin.features.table.rules import Kind, Rules, part_names
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.loops import call

Memories = dict[Name, TextMemory]
_SPARE_TEXTS = 2**16  # how many more texts than features a column's memory may hold
_BAGS_AT_ONCE = 2**10
_MOST_ENTRIES = 2**32 - 1


class _Lanes(NamedTuple):
    """A frame's columns once they are read. A date has three lanes, and any other column one."""

    order: Any
    """For each lane, its row of `codes`; or −1 less its row of `amounts`."""
    codes: Any
    amounts: Any
    amount_features: Any
    group_starts: Any
    group_features: Any
    n_known: int
    """A feature's number is provisional from this on."""
    finals: Any
    """The number that each provisional one gets when it is first met, and until then −1."""


@jitable
def _final(feature: int, lanes: _Lanes, width: int) -> tuple[int, int]:
    """Return a feature's number, and how many have numbers by now."""
    if feature < lanes.n_known:
        return feature, width
    rank = np.uintp(feature - lanes.n_known)
    if lanes.finals[rank] < 0:
        lanes.finals[rank] = width
        width += 1
    return integer(lanes.finals[rank]), width


def _lay_out(lanes: _Lanes, values: Any, indices: Any, starts: Any) -> int:
    width = lanes.n_known
    end = 0
    for row in range(len(starts) - 1):
        for lane in lanes.order:
            if lane < 0:
                own = np.uintp(-1 - lane)
                amount = lanes.amounts[own, row]
                if amount == amount:
                    values[np.uintp(end)] = amount
                    indices[np.uintp(end)], width = _final(integer(lanes.amount_features[own]), lanes, width)
                    end += 1
                continue
            code = integer(lanes.codes[np.uintp(lane), row])
            if code >= 0:
                values[np.uintp(end)] = 1.0
                indices[np.uintp(end)], width = _final(code, lanes, width)
                end += 1
            elif code != NO_FEATURE:
                group = FIRST_GROUP - code
                for k in range(lanes.group_starts[group], lanes.group_starts[group + 1]):
                    values[np.uintp(end)] = 1.0
                    indices[np.uintp(end)], width = _final(integer(lanes.group_features[k]), lanes, width)
                    end += 1
        starts[row + 1] = end
    return width


class FrameEncoding:
    """The encoding of one frame. New features are numbered in the order of the rows that first have them.

    Args:
        rules: What a cell means.
        vocabulary: It takes in the new names if `learning`. Otherwise they are the rows' `unseen`.
        memories: Each is taken out while it is used, so threads never share one, and a failure loses it.
    """

    def __init__(self, rules: Rules, vocabulary: Vocabulary, memories: Memories, *, learning: bool) -> None:
        self._rules = rules
        self._vocabulary = vocabulary
        self._memories = memories
        self._learning = learning
        self._n_known = len(vocabulary)
        self._new: dict[Name, int] = {}
        self._group_sizes: list[int] = []
        self._group_features = [np.zeros(0, np.int32)]
        self._n_extra = 0
        """The entries beyond one for each lane of each row."""
        self._lookups: list[tuple[Name, TextMemory, Misses, int]] = []

    def rows(self, frame: Frame, kinds: Sequence[Kind]) -> Rows:
        """Return the rows of a frame whose columns have these kinds."""
        numeric = [j for j, kind in enumerate(kinds) if kind is Kind.NUMBER]
        amounts = self._amounts(frame, numeric)
        amount_features = np.array(self.numbered(frame.names[j] for j in numeric), np.int32)
        is_all_numbers = len(numeric) == len(kinds) - kinds.count(Kind.IGNORED)
        if is_all_numbers and len(numeric) == self._n_known + len(self._new) and not has_gaps(amounts):
            return self._dense(amounts, amount_features)
        lanes = self._lanes(frame, kinds, np.ascontiguousarray(amounts, np.float64), amount_features)
        size = len(lanes.order) * frame.n + self._n_extra
        if size > _MOST_ENTRIES:
            raise InputError(f"the rows have {size:,} features in all, past the {_MOST_ENTRIES:,} of one call")
        batch = Batch(np.empty(size), np.empty(size, np.uint32), np.zeros(frame.n + 1, np.uint32), frame.n, 0, True)
        width = call(_lay_out, lanes, batch.values, batch.indices, batch.starts)
        met = np.flatnonzero(lanes.finals >= 0)
        names = list(self._new)
        new = list(map(names.__getitem__, met[np.argsort(lanes.finals[met])].tolist()))
        rows = self._named(batch._replace(width=width), new, {frame.names[j] for j in numeric})
        self._remember(lanes)
        return rows

    def numbered(self, names: Iterable[Name]) -> list[int]:
        """Return the features' numbers, which are provisional for new ones."""
        known = self._vocabulary.numbers
        new = self._new
        n_known = self._n_known
        return [known[name] if name in known else new.setdefault(name, n_known + len(new)) for name in names]

    def _amounts(self, frame: Frame, numeric: list[int]) -> np.ndarray:
        """Return a row for each column of numbers."""
        if isinstance(frame.arrays, Packed) and not self._rules.missing_numbers:
            packed = frame.arrays.select(numeric)
            if not packed.others:
                return packed.matrix.T
        amounts = np.empty((len(numeric), frame.n))
        for row, j in enumerate(numeric):
            amounts[row] = amounts_of(frame.names[j], frame.arrays[j], self._rules)
        return amounts

    def _dense(self, amounts: np.ndarray, features: np.ndarray) -> Rows:
        if (features[1:] < features[:-1]).any():
            amounts = amounts[np.argsort(features)]
        batch = Batch(amounts.T, None, None, amounts.shape[1], len(features))
        return self._named(batch, list(self._new), set(self._new))

    def _named(self, batch: Batch, new: list[Name], amounts: set[Name]) -> Rows:
        if not self._learning:
            return Rows(batch, self._vocabulary, unseen=new)
        self._vocabulary.extend(new, [name not in amounts for name in new])
        return Rows(batch, self._vocabulary)

    def _lanes(self, frame: Frame, kinds: Sequence[Kind], amounts: np.ndarray, amount_features: np.ndarray) -> _Lanes:
        most_lanes = len(kinds) - len(amounts) + 2 * kinds.count(Kind.DATE)
        codes = np.empty((most_lanes, frame.n), np.int32)
        order: list[int] = []
        n_coded = 0
        for j, kind in enumerate(kinds):
            if kind is Kind.NUMBER:
                order.append(-1 - (len(order) - n_coded))
            elif kind is not Kind.IGNORED:
                count = self._code(frame.names[j], frame.arrays[j], kind, codes[n_coded:])
                order += range(n_coded, n_coded + count)
                n_coded += count
        return _Lanes(
            order=np.array(order, np.intp),
            codes=codes,
            amounts=amounts if amounts.flags.writeable else amounts.copy(),
            amount_features=amount_features,
            group_starts=np.append(0, np.cumsum(np.array(self._group_sizes, np.intp))),
            group_features=np.concatenate(self._group_features),
            n_known=self._n_known,
            finals=np.full(len(self._new), -1, np.int32),
        )

    def _code(self, name: Name, column: Column, kind: Kind, lanes: np.ndarray) -> int:
        """Write the codes of a column that is not one of numbers, and return how many lanes they take."""
        first = len(self._group_sizes)
        if kind is Kind.DATE and (hours := hours_of(column, self._rules)) is not None:
            for lane, names, part in zip(lanes, part_names(name), parts_of(hours), strict=False):
                lane[:] = np.array([*self.numbered(names), NO_FEATURE])[part]
            return 3
        if kind is Kind.CATEGORY and is_text(column):
            self._look_up(name, column, lanes[0])
        elif kind is Kind.TEXT:
            texts, codes = each_distinct(partial(self._rules.text, name), values_of(column))
            self._add_words(name, texts)
            lanes[0] = FIRST_GROUP - first - codes
        else:
            groups, codes = each_distinct(partial(self._rules.names, name, kind), column)
            self._add_groups(groups)
            lanes[0] = FIRST_GROUP - first - codes
        sizes = self._group_sizes[first:]
        if max(sizes, default=0) > 1:
            in_groups = lanes[0][lanes[0] <= FIRST_GROUP]
            self._n_extra += int(np.array(sizes)[FIRST_GROUP - first - in_groups].sum())
        return 1

    def _add_groups(self, groups: list[tuple[str, ...]]) -> None:
        self._group_sizes += map(len, groups)
        self._group_features.append(np.array(self.numbered(chain.from_iterable(groups)), np.int32))

    def _add_words(self, name: Name, texts: list[str]) -> None:
        """Add a group for each text."""
        words = Vocabulary()
        parts = []
        for start in range(0, len(texts), _BAGS_AT_ONCE):
            bags = gather(list(map(self._rules.words, texts[start : start + _BAGS_AT_ONCE])), words, learning=True)
            self._group_sizes += np.diff(bags.starts).tolist()
            parts.append(bags.indices)
        features = np.array(self.numbered([f"{name}={word}" for word in words.numbers]), np.int32)
        self._group_features += [features[indices] for indices in parts]

    def _look_up(self, name: Name, column: Any, codes: np.ndarray) -> None:
        from onlinelin.data import arrow

        first = len(self._group_sizes)
        memory = self._memories.pop(name, None) or TextMemory()
        misses = memory.look_up(hash_texts(*arrow.to_bytes(column)), codes, first)
        if len(misses.rows):
            texts = arrow.taken(column, misses.rows).to_pylist()
            self._add_groups(list(map(partial(self._rules.names, name, Kind.CATEGORY), texts)))
        self._lookups.append((name, memory, misses, first))

    def _remember(self, lanes: _Lanes) -> None:
        """Tell each memory of the texts that it missed and that have proved to be one feature, or none."""
        features = lanes.group_features.astype(np.int64)
        is_new = features >= self._n_known
        features[is_new] = lanes.finals[features[is_new] - self._n_known] if self._learning else UNRESOLVED
        sizes = np.diff(lanes.group_starts)
        codes = np.where(sizes == 0, NO_FEATURE, UNRESOLVED)
        codes[sizes == 1] = features[lanes.group_starts[:-1][sizes == 1]]
        for name, memory, misses, first in self._lookups:
            if len(misses.rows):
                memory.store(misses.hashes, codes[first : first + len(misses.rows)])
            if memory.size <= len(self._vocabulary) + _SPARE_TEXTS:
                self._memories[name] = memory
