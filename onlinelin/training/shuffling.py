"""Shuffling in bounded memory. Rows that do not fit go through files with no name, which no crash leaves behind.

Each row gets a key. The rows are dealt into piles by ranges of keys, again and again until a pile can be sorted in
memory. So the order depends neither on how the input was cut into batches, nor on how much is held.
"""

import math
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.io.examples import Examples, concatenate

_HELD_VALUES = 2**20
_MOST_PILES = 32
_BATCH_ROWS = 2**15
_MOST_RANKED = 2**23  # rows whose permutation is held; more get random keys


class _Keyed(NamedTuple):
    examples: Examples
    keys: np.ndarray


class _Range(NamedTuple):
    """The keys of some rows, and about how many times as much as can be held those rows are."""

    low: float
    high: float
    size: float


class _Spool:
    """Batches in a temporary file. What they share, and what grows with the stream, stays in memory."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._names: dict[int, list[Any]] = {}

    def close(self) -> None:
        self._file.close()

    def write(self, examples: Examples, keys: np.ndarray | None = None) -> int:
        """Return where it was written."""
        X = examples.X
        names = None
        if isinstance(X, NamedRows):
            names = id(X.names)
            self._names[names] = X.names
            X = NamedRows(X.matrix, [], X.texts, X.cells)
        place = self._file.seek(0, 2)
        pickle.dump((examples.but(X=X, schema=None), names, keys), self._file, pickle.HIGHEST_PROTOCOL)
        return place

    def read(self, place: int) -> _Keyed:
        self._file.seek(place)
        examples, names, keys = pickle.load(self._file)
        if names is not None:
            X = examples.X
            examples = examples.but(X=NamedRows(X.matrix, self._names[names], X.texts, X.cells))
        return _Keyed(examples, keys)


class _Piles:
    """Rows dealt into equal ranges of their keys. Within a pile they keep their order."""

    def __init__(self, parts: Iterable[_Keyed], whole: _Range, heed_stop: Callable[[], None]) -> None:
        n = min(math.ceil(whole.size), _MOST_PILES)
        edges = np.linspace(whole.low, whole.high, n + 1)
        self._ranges = [_Range(edges[k], edges[k + 1], whole.size / n) for k in range(n)]
        self._places: list[list[int]] = [[] for _ in range(n)]
        self._heed_stop = heed_stop
        self._spool = _Spool()
        for examples, keys in parts:
            heed_stop()
            numbers = np.searchsorted(edges[1:-1], keys, "right")
            for number in np.flatnonzero(np.bincount(numbers)).tolist():
                rows = np.flatnonzero(numbers == number)
                self._places[number].append(self._spool.write(examples[rows], keys[rows]))

    def close(self) -> None:
        self._spool.close()

    def __iter__(self) -> Iterator[_Keyed]:
        """Yield piles that fit in memory, in the order of their keys."""
        for own, places in zip(self._ranges, self._places, strict=True):
            count = math.ceil(len(places) / own.size) or 1
            parts = (self._joined(places[start : start + count]) for start in range(0, len(places), count))
            if own.size <= 1:
                yield from parts
            else:
                with closing(_Piles(parts, own, self._heed_stop)) as smaller:
                    yield from smaller

    def _joined(self, places: list[int]) -> _Keyed:
        pieces, keys = zip(*map(self._spool.read, places), strict=True)
        return _Keyed(concatenate(pieces), np.concatenate(keys))


class Deck:
    """All the rows of an input, to be dealt in a new order for each epoch."""

    def __init__(self, batches: Iterable[Examples]) -> None:
        self._spool: _Spool | None = None
        self._places: list[int] = []
        self._piles: _Piles | None = None
        self._deal: object = None
        """What those piles were dealt for. Planning and the first epoch ask for the same."""
        self._n_rows = 0
        self._n_missing = 0
        self._notes: dict[str, None] = {}
        held: list[Examples] = []
        n_held_values = 0
        for examples in batches:
            if n_held_values >= _HELD_VALUES:
                self._spill(held)
                held = []
                n_held_values = 0
            held.append(examples)
            n_held_values += examples.n_values
            self._n_rows += len(examples)
            self._n_missing += examples.n_missing
            self._notes.update(dict.fromkeys(examples.notes))
        self._facts = {"schema": held[-1].schema, "mark": held[-1].mark}
        if self._spool:
            self._spill(held)
        else:
            self._whole = concatenate(held)

    def close(self) -> None:
        for files in (self._spool, self._piles):
            if files:
                files.close()

    def dealt(self, seed: int, epoch: int, first_row: int, heed_stop: Callable[[], None]) -> Iterator[Examples]:
        """Yield the rows, of which those before `first_row` keep their places."""
        before = 0
        for pile, keys in self._piles_for((seed, epoch, first_row), heed_stop):
            order = np.argsort(keys, kind="stable")
            for start in range(0, len(order), _BATCH_ROWS):
                examples = pile[order[start : start + _BATCH_ROWS]]
                yield examples.but(
                    n_missing=0 if before else self._n_missing,
                    notes=() if before else tuple(self._notes),
                    progress=before / self._n_rows,
                    **self._facts,
                )
                before += len(examples)

    def _spill(self, held: list[Examples]) -> None:
        self._spool = self._spool or _Spool()
        self._places.append(self._spool.write(concatenate(held)))

    def _piles_for(self, deal: tuple[int, int, int], heed_stop: Callable[[], None]) -> Iterable[_Keyed]:
        if self._spool is None:
            return [_Keyed(self._whole, _key_maker(self._n_rows, *deal)(0, self._n_rows))]
        if self._piles is None or self._deal != deal:
            if self._piles:
                self._piles.close()
            parts = self._keyed(self._spool, _key_maker(self._n_rows, *deal))
            self._piles = _Piles(parts, _Range(0, self._n_rows, len(self._places)), heed_stop)
            self._deal = deal
        return self._piles

    def _keyed(self, spool: _Spool, keys_of: Callable[[int, int], np.ndarray]) -> Iterator[_Keyed]:
        before = 0
        for place in self._places:
            examples = spool.read(place).examples
            yield _Keyed(examples, keys_of(before, len(examples)))
            before += len(examples)


def _key_maker(n: int, seed: int, epoch: int, first_row: int) -> Callable[[int, int], np.ndarray]:
    """Return what gives each row a key under n. It must be called for the rows in order."""
    generator = np.random.default_rng([seed, epoch])
    if n <= _MOST_RANKED:
        order = np.arange(n, dtype=np.int32)
        generator.shuffle(order[first_row:])
        ranks = np.empty_like(order)
        ranks[order] = np.arange(n, dtype=np.int32)
        return lambda before, count: ranks[before : before + count]

    def random_keys(before: int, count: int) -> np.ndarray:
        rows = np.arange(before, before + count)
        return np.where(rows < first_row, rows, generator.uniform(first_row, n, count))

    return random_keys
