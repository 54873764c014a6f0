"""From the user's rows to a model's columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data import gathering, matrices
from onlinelin.data.frames import distinct_names
from onlinelin.data.gathering import USE_TABLE
from onlinelin.data.inputs import Examples, Kind, Rows, column_names, kind_of, plain_example
from onlinelin.data.named_rows import NamedRows
from onlinelin.data.vocabulary import Name, Vocabulary, plain_name
from onlinelin.engine.batch import Batch
from onlinelin.errors import InputError, TooWideError
from onlinelin.limits import MAX_FEATURES

_NAMED = "named features (dicts or data frames)"
_POSITIONAL = "positional features (arrays or sparse matrices)"


class Mark(NamedTuple):
    """All that is needed to take back what `Columns` has learnt since."""

    vocabulary: Vocabulary
    n_names: int
    is_named: bool | None
    required: list[Name]


class _Translation(NamedTuple):
    """The columns of a stream's names. Its batches share one list of them, so only new ones are looked up."""

    names: list[Name] | None
    n_known: int
    places: Any
    end: int


_NO_TRANSLATION = _Translation(None, 0, np.zeros(0, np.intp), 0)


class Columns:
    """The features that a model has met: all named, or all by position.

    Args:
        n_features: A width that is set in advance.
        fixed_for: The name of the learner, if its width cannot grow.
    """

    def __init__(self, n_features: int | None = None, fixed_for: str | None = None) -> None:
        self.vocabulary = Vocabulary()
        self.is_named: bool | None = None
        """None until the first rows are learnt."""
        self.required: list[Name] = []
        """The columns of the first data frame or full table of numbers, which every later data frame must have."""
        self.n_features = n_features
        self._fixed_for = fixed_for
        self._translation = _NO_TRANSLATION

    @property
    def is_fixed(self) -> bool:
        return self._fixed_for is not None

    @property
    def names(self) -> Vocabulary | None:
        """The vocabulary, if the features are named."""
        return self.vocabulary if self.is_named else None

    def snapshot(self) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary, "is_named": self.is_named, "required": self.required}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        if not isinstance(snapshot["vocabulary"], Vocabulary):
            raise ValueError("it has no list of feature names")
        self.vocabulary = snapshot["vocabulary"]
        self.vocabulary.is_held = True
        self.is_named = snapshot["is_named"]
        self.required = list(snapshot["required"])

    def mark(self) -> Mark:
        return Mark(self.vocabulary, len(self.vocabulary), self.is_named, self.required)

    def rewind(self, mark: Mark) -> None:
        self._translation = _NO_TRANSLATION
        self.vocabulary, n_names, self.is_named, self.required = mark
        self.vocabulary.keep(n_names)

    def can_follow(self, names: Vocabulary | None) -> bool:
        """Return whether rows with this vocabulary, or with none, can be taken as they are."""
        return self.is_named is None or self.names is names

    def convert(self, X: Examples, width: int | None, *, learning: bool) -> Rows:
        """Return the rows in the columns of a model of this width, which is None if it has no width yet.

        If `learning`, new names are taken in.
        """
        width = self.n_features if width is None else width
        kind = kind_of(X)
        if kind is Kind.ROWS and (X.vocabulary is None or self.can_follow(X.vocabulary)):
            rows = X
        elif kind is Kind.ARRAY:
            rows = Rows(matrices.from_array(X))
        elif kind is Kind.SPARSE:
            rows = Rows(matrices.from_sparse(X))
        elif kind is Kind.LIST:
            rows = self._from_list(list(X), width or 0, learning)
        elif kind is Kind.FRAME:
            rows = Rows(self._from_frame(X, width or 0, learning), self.vocabulary)
        else:
            named = X.public() if kind is Kind.ROWS else X
            rows = Rows(self._from_named_rows(named, width or 0, learning), self.vocabulary)
        self._check(rows, width, may_grow=kind is Kind.ROWS and rows.is_vetted)
        if learning and rows.batch.n and self.is_named is None:
            self.is_named = rows.vocabulary is not None
            if rows.vocabulary is not None:
                self.vocabulary = rows.vocabulary
                self.vocabulary.is_held = True
        return rows

    def _check(self, rows: Rows, width: int | None, may_grow: bool) -> None:
        batch = rows.batch
        is_named = rows.vocabulary is not None
        if self.is_named not in (None, is_named):
            own, other = (_NAMED, _POSITIONAL) if self.is_named else (_POSITIONAL, _NAMED)
            raise InputError(f"this model has {own}, and cannot take {other}")
        if batch.width > MAX_FEATURES:
            raise InputError(f"{batch.width:,} features are past the limit of {MAX_FEATURES:,}; hash them")
        if self._fixed_for and is_named and self.n_features is None:
            raise InputError(f"{self._fixed_for} depends on the number of features, so named input needs n_features=")
        if width is None:
            return
        if self._fixed_for and batch.width > width:
            raise TooWideError(
                f"{self._fixed_for} has a fixed width of {width:,} features, and this input needs "
                f"{batch.width:,}; set n_features= to the most that it will meet"
            )
        if not (batch.is_sparse or is_named or may_grow) and batch.width != width:
            raise InputError(f"the model has {width:,} features, but these dense rows have {batch.width:,}")

    def _from_list(self, examples: list[Any], width: int, learning: bool) -> Rows:
        if not examples:
            return Rows(Batch(np.zeros((0, width)), None, None, 0, width), self.names)
        if not set(map(type, examples)) <= {dict, list, tuple, np.ndarray} and not np.isscalar(examples[0]):
            examples = [plain_at(x, number) for number, x in enumerate(examples)]
        if isinstance(examples[0], Mapping):
            return Rows(gathering.gather(examples, self.vocabulary, learning=learning), self.vocabulary)
        if hasattr(examples[0], "tocsr"):
            return Rows(matrices.from_sparse(stacked(examples)))
        return Rows(matrices.from_array(examples))

    def _from_frame(self, frame: Any, width: int, learning: bool) -> Batch:
        names = distinct_names(frame)
        present = set(names)
        if not present.issuperset(self.required):
            lacking = next(name for name in self.required if name not in present)
            raise InputError(f"the data frame lacks the column {lacking!r}, which the model was trained with")
        self._refuse_categories(present)
        values = matrices.frame_values(frame, column_names(frame))
        learning = learning and len(values) > 0
        if learning:
            self.required = self.required or names
        places, end = self._places(names, len(self.vocabulary), learning)
        return matrices.spread(values, places, max(width, end))

    def _refuse_categories(self, names: set[Name]) -> None:
        """Refuse a frame's new column if the model has learnt it as categories, from rows that were encoded."""
        if self.required or not (unseen := names.difference(self.vocabulary.numbers)):
            return
        for name in self.vocabulary.names:
            if isinstance(name, str) and (column := name.partition("=")[0]) in unseen:
                raise InputError(f"the model has the column {column!r} as features such as {name!r}{USE_TABLE}")

    def _from_named_rows(self, rows: NamedRows, width: int, learning: bool) -> Batch:
        if rows.texts is not None:
            raise InputError("these rows have free text; put features.BagOfWords in front of the learner")
        learning = learning and len(rows) > 0
        places, end = self._translate(rows.names, rows.shape[1], learning)
        if isinstance(rows.matrix, np.ndarray):
            if learning and not self.required:
                self.required = [self.vocabulary.names[place] for place in places]
            return matrices.spread(matrices.from_array(rows.matrix).values, places, max(width, end))
        batch = matrices.from_sparse(rows.matrix)
        if len(batch.indices) and batch.indices.max() >= len(places):
            matrices.canonical(batch)  # this names the row
        indices = batch.indices if matrices.is_in_order(places) else places.astype(batch.indices.dtype)[batch.indices]
        return Batch(batch.values, indices, batch.starts, batch.n, end, is_distinct=True)

    def _translate(self, names: list[Name], count: int, learning: bool) -> tuple[Any, int]:
        """Return the columns of the first `count` names of a stream, and the next free column."""
        if len(names) < count:
            raise InputError(f"these rows have {count:,} columns, but only {len(names):,} names")
        last = self._translation
        n_known = len(self.vocabulary)
        if last.names is not names or last.n_known != n_known or (learning and last.end > n_known):
            last = _NO_TRANSLATION._replace(end=n_known)
        places = last.places
        end = last.end
        if len(places) < count:
            new = names[len(places) : count]
            more, end = self._places(new if set(map(type, new)) <= {str} else list(map(plain_name, new)), end, learning)
            places = np.append(places, more)
        self._translation = _Translation(names, len(self.vocabulary), places, end)
        return places[:count], end

    def _places(self, names: list[Name], first_free: int, learning: bool) -> tuple[Any, int]:
        """Return each name's column, with new ones from `first_free` on, and the next free column."""
        numbers = self.vocabulary.numbers
        unseen = [name for name in names if name not in numbers]
        new = {name: first_free + rank for rank, name in enumerate(unseen)}
        if len(new) < len(unseen):
            raise InputError(f"two columns are named {next(name for name in unseen if unseen.count(name) > 1)!r}")
        places = np.array([new[name] if name in new else numbers[name] for name in names], np.intp)
        if learning:
            numbers.update(new)
        return places, first_free + len(new)


def plain_at(x: Any, number: int) -> Any:
    """Return the example that has this number in a list, in a plain form."""
    try:
        x = plain_example(x)
    except InputError as error:
        raise InputError(error.cause, number) from None
    return x[0] if isinstance(x, NamedRows) else x


def stacked(rows: list[Any]) -> Any:
    from scipy import sparse

    for number, row in enumerate(rows):
        if not hasattr(row, "tocsr") or row.shape != rows[0].shape:
            raise InputError("the first row is sparse, and this one is not, or has another width", number)
    return sparse.vstack(rows, "csr")
