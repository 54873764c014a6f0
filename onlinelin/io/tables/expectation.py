"""What a model's training file leads a reader to expect of another. A pipe's first line may be all that it has."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from onlinelin.data.vocabulary import Name
from onlinelin.features.table.notation import folded, read_number
from onlinelin.io.options import Options


class Expectation(NamedTuple):
    separator: str | None = None
    quote: str | None = None
    has_header: bool | None = None
    n_columns: int | None = None
    """The width of a table that has no header, with its label."""
    label_position: int | None = None
    classes: Sequence[object] = ()
    sole_column: Name = None
    """The model's column, if it has only one."""
    takes_lines: bool = False
    """Whether that holds text, so that each line may be a cell."""

    @classmethod
    def of(cls, options: Options) -> Self:
        schema = options.schema or {}
        known = cls(schema.get("separator"), schema.get("quote"), schema.get("has_header"))
        if (table := schema.get("table")) is None:
            return known
        kinds = {name: kind for name, kind in table.kinds.items() if kind != "ignored"}
        if table.n_columns is not None:
            known = known._replace(has_header=False, n_columns=table.n_columns, label_position=table.label)
        elif kinds and known.has_header is None:
            known = known._replace(has_header=any(type(name) is not int for name in kinds))
        if len(kinds) == 1 and table._schema.required:
            ((name, kind),) = kinds.items()
            known = known._replace(sole_column=name, takes_lines=kind in ("text", "category") and not options.labelled)
        return known._replace(classes=schema.get("classes", ()))

    def shows_table(self, cells: Sequence[str]) -> bool:
        """Return whether a line's cells are the header, or else a row with its label, rather than parts of a text."""
        if self.has_header:
            return folded(self.sole_column) in map(folded, cells)
        if len(cells) != self.n_columns or self.label_position is None:
            return 1 < len(cells) == self.n_columns
        label = cells[self.label_position]
        if not self.classes or not isinstance(self.classes[0], str | bool):
            return read_number(label) is not None
        return folded(label) in ("", *map(folded, self.classes))
