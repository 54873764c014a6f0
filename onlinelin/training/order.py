"""Whether a file is sorted by its label, and so must be shuffled."""

from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from onlinelin.errors import FileError, Message, Option
from onlinelin.limits import MAX_CLASSES
from onlinelin.training.feed import Feed
from onlinelin.training.options import Recipe

SHUFFLED = Message(
    "shuffled the rows, since they are sorted by label; ", Option("shuffle", False), " keeps their order"
)
_FEWEST_AMOUNTS = 20


class Runs:
    """How the labels change from row to row."""

    def __init__(self) -> None:
        self.n_changes = 0
        self._last: np.ndarray | None = None
        self._only_rises = True
        self._only_falls = True

    def add(self, y: np.ndarray) -> None:
        labels = y if self._last is None else np.concatenate([self._last, y])
        self._last = y[-1:]
        self.n_changes += int(np.count_nonzero(labels[1:] != labels[:-1]))
        is_numeric = y.dtype.kind in "if"
        self._only_rises = self._only_rises and is_numeric and bool((labels[1:] >= labels[:-1]).all())
        self._only_falls = self._only_falls and is_numeric and bool((labels[1:] <= labels[:-1]).all())

    def may_be_sorted(self, counts: Counter[Hashable]) -> bool:
        """Return whether the labels only rise or only fall, or these classes come in a run or two each."""
        return self._only_rises or self._only_falls or self.n_changes < 2 * len(counts)

    def are_sorted(self, counts: Counter[Hashable]) -> bool:
        """Return whether they do, and chance would hardly have put them so."""
        if (self._only_rises or self._only_falls) and self.n_changes >= _FEWEST_AMOUNTS:
            return True
        return self.may_be_sorted(counts) and _expected_changes(counts) >= 3 * (self.n_changes + 1)

    def are_long(self, counts: Counter[Hashable]) -> bool:
        """Return whether they are sorted, or change under a tenth as often as they would in random order."""
        return self.are_sorted(counts) or 10 * self.n_changes < _expected_changes(counts)


def _expected_changes(counts: Counter[Hashable]) -> float:
    sizes = np.array(list(counts.values()), np.float64)
    return float(sizes.sum() - sizes @ sizes / sizes.sum()) if counts else 0.0


def counted(y: np.ndarray) -> Counter[Hashable]:
    if y.dtype == object:
        return Counter(y.tolist())
    labels, counts = np.unique(y, return_counts=True)
    return Counter(dict(zip(labels.tolist(), counts.tolist(), strict=True)))


def settle_order(feed: Feed, recipe: Recipe) -> tuple[Recipe, list[str]]:
    """Have a file shuffled if it is sorted by label, and nothing else was asked. Return the recipe, and any note.

    It reads on only while the rows may be sorted. Rows whose dates rise across a change of label are in time order.
    """
    if recipe.learning.shuffle is not None or not feed.is_file or not _is_sorted(feed):
        return recipe, []
    feed.seed = recipe.learning.seed
    return replace(recipe, learning=replace(recipe.learning, shuffle=True)), [SHUFFLED]


def _is_sorted(feed: Feed) -> bool:
    runs = Runs()
    counts: Counter[Hashable] = Counter()
    are_classes = True
    with suppress(FileError):  # the run will meet it, and save what it has learnt
        for before, examples in feed.epoch(0):
            y = examples.y
            if not isinstance(y, np.ndarray):
                return False
            runs.add(y)
            are_classes = (
                are_classes and len(counts) <= MAX_CLASSES and not (y.dtype.kind == "f" and (y != np.floor(y)).any())
            )
            if are_classes:
                counts.update(counted(y))
            else:
                counts.clear()
            if not runs.may_be_sorted(counts) or (feed.is_in_time_order and runs.n_changes and not before):
                return False
        return runs.are_sorted(counts)
    return False
