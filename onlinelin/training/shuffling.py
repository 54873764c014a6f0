"""Shuffling in bounded memory. Rows that do not fit go through files with no name, which no crash leaves behind."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.io.examples import Examples, concatenate

_HELD_VALUES = 2**21
_BATCH_ROWS = 2**15
_MOST_RANKED = 2**23  # rows whose permutation is held; more are sorted by random keys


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

    def read(self, place: int) -> tuple[Examples, Any]:
        self._file.seek(place)
        examples, names, keys = pickle.load(self._file)
        X = examples.X
        return examples.but(X=X if names is None else NamedRows(X.matrix, self._names[names], X.texts, X.cells)), keys


class Deck:
    """All the rows of an input, to be dealt in a new order for each epoch, however they were cut into batches."""

    def __init__(self, batches: Iterable[Examples]) -> None:
        self._spool: _Spool | None = None
        self._places: list[int] = []
        self._piles: tuple[object, _Spool, list[list[int]]] | None = None
        """The last deal: what it was, its file, and where each pile's pieces are."""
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
        for spool in filter(None, (self._spool, self._piles and self._piles[1])):
            spool.close()

    def dealt(self, seed: int, epoch: int, first_row: int, heed_stop: Callable[[], None]) -> Iterator[Examples]:
        """Yield the rows, of which those before `first_row` keep their places."""
        before = 0
        for pile, keys in self._each_pile((seed, epoch, first_row), heed_stop):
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

    def _each_pile(self, deal: tuple[int, int, int], heed_stop: Callable[[], None]) -> Iterator[tuple[Examples, Any]]:
        """Yield runs of the shuffled rows, each in the input's order, with the keys that sort it."""
        if self._spool is None:
            yield self._whole, _key_maker(self._n_rows, *deal)(0, self._n_rows)
            return
        if self._piles is None or self._piles[0] != deal:
            if self._piles:
                self._piles[1].close()
            self._piles = (deal, *self._scattered(self._spool, _key_maker(self._n_rows, *deal), heed_stop))
        _, spool, piles = self._piles
        for places in filter(None, piles):
            pieces, keys = zip(*map(spool.read, places), strict=True)
            pile = concatenate(pieces)
            del pieces
            yield pile, np.concatenate(keys)

    def _scattered(
        self, source: _Spool, keys_of: Callable[[int, int], np.ndarray], heed_stop: Callable[[], None]
    ) -> tuple[_Spool, list[list[int]]]:
        spool = _Spool()
        piles: list[list[int]] = [[] for _ in self._places]
        before = 0
        for place in self._places:
            heed_stop()
            examples, _ = source.read(place)
            keys = keys_of(before, len(examples))
            before += len(examples)
            numbers = (keys * (len(piles) / self._n_rows)).astype(np.intp).clip(max=len(piles) - 1)
            order = np.argsort(numbers, kind="stable")
            for pile, rows in zip(piles, np.split(order, np.bincount(numbers).cumsum()[:-1]), strict=False):
                if len(rows):
                    pile.append(spool.write(examples[rows], keys[rows]))
        return spool, piles


def _key_maker(n: int, seed: int, epoch: int, first_row: int) -> Callable[[int, int], np.ndarray]:
    """Return what gives each row a key under n, by which they are sorted. It must be called for the rows in order."""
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
