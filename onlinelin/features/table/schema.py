"""The columns that a table has met, and whether other rows belong with them."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from onlinelin.data.vocabulary import Name
from onlinelin.errors import InputError
from onlinelin.features.table.notation import folded
from onlinelin.features.table.rules import Kind
from onlinelin.model.call import Call

TELLING_ROWS = 10
"""The first rows, whose lengths tell a table from a bag of words."""
_MOST_LISTED = 1000  # past these columns, new keys with numbers are only features, as a bag's words are
_MOST_SHOWN = 6

Kinds = dict[Name, Kind]


class Shape(NamedTuple):
    """What has been learnt of the rows, beside their columns' kinds."""

    required: Sequence[Name] = ()
    """The columns of the first data frame, which every later one must have."""
    n_rows: int = 0
    """Counted up to TELLING_ROWS."""
    longest: int = 0
    """The most columns that one of those had."""
    width: int | None = None
    """The width of the rows, if they are numbers by position."""


class Schema:
    """It starts with the declared columns."""

    def __init__(self, declared: Kinds) -> None:
        self.kinds = dict(declared)
        self.shape = Shape()
        self.lists_numbers = True
        """Whether a dict's new key with a number becomes a column."""
        self._declared = declared
        self._n_ignored = sum(kind is Kind.IGNORED for kind in declared.values())

    @property
    def columns(self) -> list[Name]:
        return [name for name, kind in self.kinds.items() if kind is not Kind.IGNORED]

    @property
    def is_closed(self) -> bool:
        """Whether the rows have a fixed set of columns: those of a frame, or of dicts one of which had every key."""
        required, n_rows, longest, _ = self.shape
        return bool(required) or (n_rows >= TELLING_ROWS and 0 < len(self.kinds) - self._n_ignored <= longest)

    @property
    def required(self) -> Sequence[Name]:
        """The columns that a data frame must have."""
        if self.is_closed:
            return self.shape.required or self.columns
        return [name for name, kind in self._declared.items() if kind is not Kind.IGNORED]

    def change(self, kinds: Mapping[Name, Kind | None], shape: Shape) -> None:
        """Take these kinds, of which None forgets a column, and this shape."""
        for name, kind in kinds.items():
            if kind is None:
                self.kinds.pop(name, None)
            else:
                self.kinds[name] = kind
        self.shape = shape
        self.lists_numbers = self.has_room({})

    def learn(self, kinds: Kinds, shape: Shape, call: Call) -> None:
        """Make a change that is taken back if the call learns no row."""
        before = {name: self.kinds.get(name) for name in kinds}
        old_shape = self.shape
        call.on_failure(lambda n_learnt: None if n_learnt else self.change(before, old_shape))
        if kinds:  # another epoch may read the rows above a column's first value differently
            call.is_repeatable = False
        self.change(kinds, shape)

    def has_room(self, pending: Kinds) -> bool:
        """Return whether another column of numbers would be listed, after these."""
        return self.shape.n_rows < TELLING_ROWS or len(self.kinds) + len(pending) < _MOST_LISTED

    def shape_after(self, names: Iterable[Name], n_rows: int) -> Shape:
        """Return the shape once this many rows with these columns are learnt."""
        shape = self.shape
        if shape.n_rows == TELLING_ROWS:
            return shape
        length = sum(self.kinds.get(name) is not Kind.IGNORED for name in names)
        return shape._replace(n_rows=min(shape.n_rows + n_rows, TELLING_ROWS), longest=max(shape.longest, length))

    def column_of(self, name: Name) -> Name | None:
        """Return the column that has this feature, as "soil" has "soil=clay", if one does."""
        while isinstance(name, str) and "=" in name:
            name = name.rpartition("=")[0]
            if self.kinds.get(name, Kind.NUMBER) not in (Kind.NUMBER, Kind.IGNORED):
                return name
        return None

    def is_encoded(self, name: Name, beside: Container[Name]) -> bool:
        """Return whether a name is no column, but a feature of one that the rows lack, as "soil=clay" may be."""
        column = None if name in self.kinds else self.column_of(name)
        return column is not None and column not in beside

    def require_all(self, names: Collection[Name]) -> None:
        """Refuse a data frame that lacks a column. One that is already encoded, as "soil=clay", counts."""
        present = set(names)
        if present.issuperset(self.required):
            return
        present.update(map(self.column_of, names))
        if lacking := [name for name in self.required if name not in present]:
            strangers = [name for name in names if name not in self.kinds]
            instead = f"; it has {listed(strangers)}, which the model has not" if strangers else ""
            raise InputError(f"the data frame lacks the {called(lacking)}, which the model needs{instead}")

    def require_kin(self, names: Collection[Name], strangers: Sequence[Name]) -> None:
        """Refuse a row to predict from if its unknown keys are all that it has, or are columns spelt another way."""
        if len(strangers) == len(names):
            raise InputError(f"the row has {listed(strangers)}, and none of the model's {called(self.columns)}")
        absent = {folded(name): name for name in self.columns if name not in names}
        if respelt := [name for name in strangers if folded(name) in absent]:
            meant = [absent[folded(name)] for name in respelt]
            raise InputError(f"the row has {listed(respelt)}, where the model has the {called(meant)}")

    def snapshot(self) -> dict[str, Any]:
        kinds = [[name, kind.value] for name, kind in self.kinds.items()]
        return {"kinds": kinds, **self.shape._asdict(), "required": list(self.shape.required)}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        kinds = {name: Kind(kind) for name, kind in snapshot["kinds"]}
        self.change(kinds, Shape(*(snapshot[field] for field in Shape._fields)))


def listed(names: Sequence[object]) -> str:
    """Return some names for a message: 'a', 'b' and 'c'; or the first few, and how many more."""
    shown = [f"{name!r:.60}" for name in names[:_MOST_SHOWN]]
    if len(names) > _MOST_SHOWN:
        shown.append(f"{len(names) - _MOST_SHOWN:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def called(columns: Sequence[object]) -> str:
    return f"{'column' if len(columns) == 1 else 'columns'} {listed(columns)}"
