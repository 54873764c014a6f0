"""Signs that a file does not belong with a model."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from onlinelin.data.cells import RawRows
from onlinelin.data.named_rows import NamedRows
from onlinelin.data.vocabulary import Name
from onlinelin.errors import FileError, InputError
from onlinelin.features.table import Table, table_of
from onlinelin.features.table.notation import folded
from onlinelin.features.table.schema import called
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model

FEWEST_ROWS = 50
"""Fewer rows than this say little about a file."""
_SAMPLE_CELLS = 20_000
_MOST_COMMON = 20
_FEWEST_EXPECTED = 10  # cells, whose all being absent is then no accident

Common = Mapping[str, tuple[float, list[int]]]
"""For each column of categories: the share of the rows that its commonest values had, and their CRCs."""


class _Tally(NamedTuple):
    """What a table made of the first rows."""

    n_rows: int = 0
    n_empty: int = 0
    counts: Mapping[Name, Counter[str]] = {}
    """How often each column gave each of its features."""


def common_values(table: Table, examples: Examples) -> Common:
    """Return what tells, for a model that keeps no names, whether later rows have its categories."""
    table = table.fresh()
    tally = _tallied(table, examples, is_learning=True)
    kinds = table.kinds
    common = {}
    for column, own in tally.counts.items():
        top = [(name, count) for name, count in own.most_common(_MOST_COMMON) if count > 1]
        if top and kinds[column] == "category":
            common[str(column)] = (sum(count - 1 for _, count in top) / tally.n_rows, [_crc(name) for name, _ in top])
    return common


def on_strangers(model: Model, examples: Examples, common: Common) -> Iterator[str]:
    """Yield notes on columns that are empty, or mostly new to a model. Refuse rows with nothing that it knows."""
    known = set(model.feature_names or ())
    if isinstance(examples.X, NamedRows) and known and len(examples) >= FEWEST_ROWS:
        names = examples.X.names
        if names and known.isdisjoint(names):
            raise FileError(f"{examples.source} has none of the model's features; its first is {names[0]!r}")
    table = table_of(model) if isinstance(examples.X, RawRows) else (examples.schema or {}).get("table")
    if table is not None:
        tally = _tallied(table, examples, is_learning=False)
        for note in (*_on_gaps(table, tally), *_on_new_values(table, tally, known, common)):
            yield f"{examples.source}: {note}"


def _on_gaps(table: Table, tally: _Tally) -> Iterator[str]:
    kinds = table.kinds
    unseen = ("unknown",) if table.words else ("unknown", "text")
    empty = [name for name in table._schema.required if name not in tally.counts and kinds[name] not in unseen]
    if empty and tally.n_rows >= _FEWEST_EXPECTED:
        yield f"the first {tally.n_rows:,} rows have no values in {called(empty)}"
    elif tally.n_empty and table.words:
        yield f"{tally.n_empty:,} of the first {tally.n_rows:,} rows have no values at all, and are answered too"


def _on_new_values(table: Table, tally: _Tally, known: set[Name], common: Common) -> Iterator[str]:
    kinds = table.kinds
    strange = {}
    for column, own in tally.counts.items():
        share, crcs = common.get(str(column), (0.0, []))
        unseen: Counter[str] = Counter()
        if known and kinds[column] == "category":
            unseen.update({name: count for name, count in own.items() if name not in known})
        elif share * own.total() >= _FEWEST_EXPECTED and set(crcs).isdisjoint(map(_crc, own)):
            unseen = own
        if 2 * unseen.total() > own.total():
            strange[column] = unseen
    if strange:
        column, *others = strange
        amount = f"{strange[column].total() / tally.counts[column].total():.0%}" if known else "most"
        example = strange[column].most_common(1)[0][0].removeprefix(f"{column}=")
        more = f"; so are most in {called(others)}" if others else ""
        yield f"{amount} of the values of {column!r}, such as {example!r:.60}, are new to the model{more}"


def known_labels(model: Model, examples: Examples) -> tuple[Examples, list[str]]:
    """Return the rows with each label that can only be a known class spelt as that is, and a note on each such."""
    if not isinstance(examples.y, np.ndarray) or examples.y.dtype != object:
        return examples, []
    labels = examples.y.tolist()
    classes = [label for label in model.classes if isinstance(label, str)]
    new = set(labels).difference(classes)
    if not new:
        return examples, []
    counts = Counter(map(folded, classes))
    by_spelling = {folded(label): label for label in classes if counts[folded(label)] == 1}
    meant = {label: by_spelling[folded(label)] for label in sorted(new) if folded(label) in by_spelling}
    y = np.array([meant.get(label, label) for label in labels], object)
    pairs = ", ".join(f"{label!r} for {own!r}" for label, own in list(meant.items())[:4])
    return examples.but(y=y), [f"{examples.source}: took the label {pairs}"] if meant else []


def in_old_terms(model: Model, examples: Examples, *, is_opening: bool) -> tuple[Examples, list[str]]:
    """Return new rows for a trained model, with its own spellings of the labels, and notes on what it does not know."""
    examples, notes = known_labels(model, examples)
    if is_opening and len(examples) >= FEWEST_ROWS and isinstance(examples.X, RawRows) and (table := table_of(model)):
        notes += [
            f"{examples.source}: {note}" for note in _on_gaps(table, _tallied(table, examples, is_learning=False))
        ]
    if not (model.classes and model.takes_many_classes and isinstance(examples.y, np.ndarray)):
        return examples, notes
    labels = dict.fromkeys(examples.y.tolist())
    classes = set(model.classes)
    new = [label for label in labels if label not in classes]
    if is_opening and len(classes) == 2 and len(new) == len(labels) > 1:
        known = " and ".join(map(repr, model.classes))
        raise FileError(f"{examples.source} has the labels {new[0]!r} and {new[1]!r}, but the model's are {known}")
    if new and len(classes) == 2:
        notes.append(f"{examples.source}: the label {new[0]!r:.60} is new, so the model now has over two classes")
    return examples, notes


def new_labels(model: Model, examples: Examples, task: str) -> set[Hashable]:
    """Return a test batch's labels that the model cannot guess. Refuse one that must be a mistake."""
    if task not in ("binary", "multiclass") or not isinstance(examples.y, np.ndarray):
        return set()
    labels = examples.y.tolist()
    classes = set(model.classes)
    spellings = set(map(folded, classes))
    new = [label for label in dict.fromkeys(labels) if label not in classes]
    for label in new:
        if folded(label) in spellings or (task == "binary" and len(classes) == 2):
            known = ", ".join(map(repr, model.classes[:12]))
            raise FileError(f"{examples.place(labels.index(label))}: the label {label!r} is not the model's: {known}")
    return set(new)


def _tallied(table: Table, examples: Examples, *, is_learning: bool) -> _Tally:
    X = examples.X
    assert not isinstance(X, list)
    width = X.shape[1] if isinstance(X, RawRows) else len(table.kinds)
    rows = X[: max(_SAMPLE_CELLS // max(width, 1), FEWEST_ROWS)]
    try:
        for row in rows if is_learning else ():
            table.learn_one(row)
        encoded = list(table.transform_many(rows) if isinstance(rows, RawRows) else rows)
    except InputError:  # learning or predicting will name the row
        return _Tally()
    kinds = table.kinds
    counts: dict[Name, Counter[str]] = {}
    for name, count in Counter(name for row in encoded for name in row).items():
        column = name if name in kinds else table._schema.column_of(name)
        if column is not None:
            counts.setdefault(column, Counter())[name] = count
    return _Tally(len(rows), encoded.count({}), counts)


def _crc(name: object) -> int:
    return zlib.crc32(ascii(name).encode())
