"""Signs that a file is not being read as its owner means, or does not belong with a model."""

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError, Message, Option
from onlinelin.io.examples import Examples
from onlinelin.io.options import Schema
from onlinelin.io.schemas import CATEGORY
from onlinelin.model.base import Model

FEWEST_ROWS = 50
"""Fewer rows than this say little about a file."""


def on_columns(examples: Examples) -> Iterator[str]:
    """Yield notes on columns of categories that hardly repeat, as ids, dates and sentences do."""
    schema = examples.schema or {}
    for title, counts in _categories(examples).items():
        if FEWEST_ROWS <= counts.total() < 2 * len(counts) and title not in schema["forced"]:
            fact = f"column {_called(title, schema)} has {len(counts):,} different values in {counts.total():,} rows"
            advice = Message("for words use ", Option("text"), ", and for ids or dates, ", Option("ignore"))
            yield Message(f"{fact}, and each became a category; ", advice)


def on_strangers(model: Model, examples: Examples) -> Iterator[str]:
    """Yield notes on columns whose values a model has mostly not met. Refuse rows with nothing that it knows."""
    if not isinstance(examples.X, NamedRows) or not (known := set(model.feature_names or ())):
        return
    names = examples.X.names
    if not examples.schema and len(examples) >= FEWEST_ROWS and names and known.isdisjoint(names):
        raise FileError(f"{examples.source} has none of the model's features; its first is {names[0]!r}")
    for title, counts in _categories(examples).items():
        unseen = Counter({name: count for name, count in counts.items() if name not in known})
        if 2 * unseen.total() > counts.total():
            yield (
                f"{examples.source}: {unseen.total() / counts.total():.0%} of the values of {title!r}, such as "
                f"{max(unseen, key=unseen.__getitem__)[len(title) + 1 :]!r:.60}, are new to the model, and count for "
                "nothing"
            )


def new_labels(model: Model, examples: Examples, task: str) -> set[Hashable]:
    """Return a test batch's labels that the model cannot guess. Refuse one that must be a misspelling."""
    if task not in ("binary", "multiclass") or not isinstance(examples.y, np.ndarray):
        return set()
    labels = examples.y.tolist()
    classes = set(model.classes)
    spellings = {str(label).lower() for label in classes}
    new = [label for label in dict.fromkeys(labels) if label not in classes]
    for label in new:
        if str(label).lower() in spellings or (task == "binary" and len(classes) == 2):
            known = ", ".join(map(repr, model.classes[:12]))
            raise FileError(f"{examples.place(labels.index(label))}: the label {label!r} is not the model's: {known}")
    return set(new)


def _called(title: str, schema: Schema) -> str:
    """Return a column as an option would name it. Without a header, x1 is the first that is not the label."""
    if schema["has_header"]:
        return repr(title)
    rank = int(title.removeprefix("x"))
    return str(rank + 1 if rank > schema["label"] else rank)


def _categories(examples: Examples) -> dict[str, Counter[str]]:
    """Return, for each column of categories, how often each of its features occurs."""
    kinds = (examples.schema or {}).get("kinds", {})
    columns: dict[str, Counter[str]] = {title: Counter() for title, kind in kinds.items() if kind == CATEGORY}
    if columns and isinstance(examples.X, NamedRows) and not isinstance(examples.X.matrix, np.ndarray):
        counts = np.bincount(examples.X.matrix.indices).tolist()
        for name, count in zip(map(str, examples.X.names), counts, strict=False):
            if count and "=" in name and (title := name.partition("=")[0]) in columns:
                columns[title][name] = count
    return columns
