"""The transform from raw rows to features."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np

from onlinelin.data.inputs import Example, Examples, Rows, as_rows, each_example, repeatable
from onlinelin.data.vocabulary import Name, Vocabulary, plain_name
from onlinelin.errors import InputError, ParameterError, require
from onlinelin.features.table.dicts import Unsettled
from onlinelin.features.table.encoder import Encoder
from onlinelin.features.table.intake import Intake
from onlinelin.features.table.rules import Kind, Rules
from onlinelin.features.table.schema import TELLING_ROWS, Kinds, Schema, Shape
from onlinelin.features.transform import Transform
from onlinelin.model.base import Model
from onlinelin.model.call import Call
from onlinelin.model.parameters import Count, Range

_DECLARED = {
    "categorical": Kind.CATEGORY,
    "verbatim": Kind.CATEGORY,
    "numeric": Kind.NUMBER,
    "dates": Kind.DATE,
    "text": Kind.TEXT,
    "ignore": Kind.IGNORED,
}


class Table(Transform):
    """Turn raw rows into features: numbers, categories, booleans, dates, free text and missing cells.

    It takes dicts, pandas, Polars and Arrow tables, and rows by position. A column that is not declared takes the
    kind of its first value. Arrays and sparse matrices of numbers pass through, less their NaNs.

    Args:
        categorical: Columns of categories, even if they look like numbers: 22, 22.0 and "22" are one.
        text: Columns of free text, which give their words.
        ignore: Columns to leave out.
        numeric: Columns of numbers, even if they come as text.
        dates: Columns of dates.
        label: The label's column, which is left out if rows have it. With `n_columns`, its position from 0.
        n_columns: The width of a table that has no header. Its columns but the label are named x1, x2 and so on.
        ngrams: The longest run of words.
        missing: Markers of a missing cell, beside None, NaN and empty text; and among numbers or dates, NA and its kin.
        decimal: The decimal mark of numbers that come as text.
        units: For a column of such numbers, the sign or word beside each, such as "$" or "kg".
        day_first: Whether 1/2/2024 is in February. Unless this is given, such text is not taken for a date.
        verbatim: Columns of categories in which each spelling is its own, as "1" and "1.0" are.
        words: If not, the `text` columns are handed on whole, for a `BagOfWords` that follows.

    >>> Table(categorical=["shop"]).transform_one({"shop": 22.0, "age": None, "paid": 3.5, "at": "2024-05-17 09:30"})
    {'shop=22': 1.0, 'paid': 3.5, 'at=hour 9': 1.0, 'at=weekday Fri': 1.0, 'at=month May': 1.0}
    """

    categorical: Sequence[Name] = ()
    text: Sequence[Name] = ()
    ignore: Sequence[Name] = ()
    _: dataclasses.KW_ONLY
    numeric: Sequence[Name] = ()
    dates: Sequence[Name] = ()
    label: Name = None
    n_columns: Count | None = None
    ngrams: Annotated[int, Range(at_least=1, at_most=8)] = 1
    missing: Sequence[str] = ()
    decimal: Literal[".", ","] = "."
    units: Mapping[Name, str] | None = None
    day_first: bool | None = None
    verbatim: Sequence[Name] = ()
    words: bool = True

    def __post_init__(self) -> None:
        for parameter in _DECLARED:
            setattr(self, parameter, tuple(map(_name, _several(getattr(self, parameter)))))
        self.label = _name(self.label)
        self.missing = tuple(map(str, _several(self.missing)))
        super().__post_init__()
        self._rules = Rules(
            categorical=self.categorical,
            verbatim=self.verbatim,
            missing=self.missing,
            decimal=self.decimal,
            units=self.units,
            day_first=self.day_first,
            ngrams=self.ngrams,
        )
        self._schema = Schema(self._declared_kinds())
        self._intake = Intake(self._schema, self._rules, self.n_columns, self.label)
        self._encoder = Encoder(self._rules, self._schema, gives_words=self.words)

    def transform_one(self, x: Example) -> Example:
        """Return a dict from features to numbers; or for a row of numbers by position, that row."""
        x = self._guard.look(self._one, x, None)
        return next(each_example(x)) if type(x) is Rows else x

    def transform_many(self, X: Examples) -> Examples:
        """Return `NamedRows` for a frame, a list of dicts for dicts, and a matrix for numbers by position."""
        return self._guard.share(lambda: _public(self._many(repeatable(X), Call(is_learning=False))))

    def learn_one(self, x: Example) -> None:
        call = Call(is_learning=True)

        def learn() -> None:
            try:
                self._one(x, call)
            except BaseException:
                call.undo(0)
                raise

        self._guard.change(learn)

    @property
    def kinds(self) -> dict[Name, str]:
        """What each column holds: "number", "category", "date", "text", "ignored", or so far "unknown"."""
        return self._guard.look(lambda: {name: kind.value for name, kind in self._schema.kinds.items()})

    def _check(self) -> None:
        is_mapping = isinstance(self.units, Mapping) and all(isinstance(unit, str) for unit in self.units.values())
        require(self.units is None or is_mapping, f"units must be a dict from columns to text, not {self.units!r:.60}")
        require(self.words or self.text, "words=False needs a column of text")
        is_position = self.label is None or self.label in range(self.n_columns or 0)
        require(self.n_columns is None or is_position, f"label must be a position under n_columns, not {self.label!r}")

    def _declared_kinds(self) -> Kinds:
        owners: dict[Name, str] = {} if self.label is None else {self.label: "label"}
        for parameter in _DECLARED:
            for name in getattr(self, parameter):
                owner = owners.setdefault(name, parameter)
                is_allowed = owner == parameter or (owner, parameter) == ("label", "ignore")
                require(is_allowed, f"the column {name!r} is given for both {owner} and {parameter}")
        kinds = {name: _DECLARED.get(parameter, Kind.IGNORED) for name, parameter in owners.items()}
        return dict.fromkeys(self.units or (), Kind.NUMBER) | kinds

    def _at_once(self, x: Example) -> Example | None:
        shape = self._schema.shape
        if type(x) is not dict:
            return x if shape.width is not None and type(x) in (np.ndarray, list) else None
        if shape.n_rows < TELLING_ROWS or not self.words:
            return None
        try:
            return self._encoder.dicts.encode(x)
        except (Unsettled, InputError):
            return None

    def _one(self, x: Example, call: Call | None) -> Example:
        X = self._many([x] if type(x) is dict or isinstance(x, str) else as_rows(x), call or Call(is_learning=False))
        if type(X) is Rows and X.vocabulary is not None and not X.batch.is_sparse:
            return next(each_example(X))
        return X[0] if isinstance(X, list | np.ndarray) else X

    def _many(self, X: Examples, call: Call) -> Examples:
        if id(self) not in call.shared:
            call.shared[id(self)] = self._encoder.encode(self._intake.take(X, call, keeps_texts=not self.words), call)
        return call.shared[id(self)]

    def _can_mix(self) -> bool:
        return True

    def _mixed(self, copies: Sequence[Self], learner: Model) -> Self:
        mixed = self.fresh()
        for table in copies:
            mixed._adopt(table)
        columns = getattr(learner, "_columns", None)
        if columns and columns.is_named and any(table._encoder.vocabulary.is_held for table in copies):
            mixed._encoder.vocabulary = columns.vocabulary
        return mixed

    def _adopt(self, other: "Table") -> None:
        """Take in what another table has learnt of the columns."""
        own = self._schema
        kinds: Kinds = {}
        for name, kind in other._schema.kinds.items():
            known = own.kinds.get(name, Kind.UNKNOWN)
            if known is Kind.UNKNOWN:
                kinds[name] = kind
            elif kind not in (known, Kind.UNKNOWN):
                raise InputError(
                    f"column {name!r} is a {known.value} to one model and a {kind.value} to another; "
                    f"declare it, as with Table(categorical=[{name!r}])"
                )
        shapes = (own.shape, other._schema.shape)
        shape = Shape(
            required=shapes[0].required or shapes[1].required,
            n_rows=max(shape.n_rows for shape in shapes),
            longest=max(shape.longest for shape in shapes),
            width=max((shape.width for shape in shapes if shape.width is not None), default=None),
        )
        own.change(kinds, shape)

    def _snapshot(self) -> dict[str, Any]:
        vocabulary = self._encoder.vocabulary
        return {**self._schema.snapshot(), "vocabulary": vocabulary if vocabulary.is_held else Vocabulary()}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        if not isinstance(snapshot["vocabulary"], Vocabulary):
            raise ValueError("it has no list of feature names")
        self._schema.restore(snapshot)
        self._encoder.vocabulary = snapshot["vocabulary"]


def table_of(model: Model | None) -> Table | None:
    """Return the table that a model's rows meet first, if there is one."""
    steps = getattr(model, "features", None)
    if steps is None:
        return None
    if not steps:
        return table_of(model and model.wrapped)
    return steps[0] if isinstance(steps[0], Table) else None


def _several(given: Any) -> Iterable[Any]:
    if given is None:
        return ()
    return given if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _name(given: Any) -> Name:
    try:
        return plain_name(given)
    except InputError:
        raise ParameterError(f"a column is named by a string or a number, not {given!r:.60}") from None


def _public(X: Examples) -> Examples:
    return X.public() if type(X) is Rows else X
