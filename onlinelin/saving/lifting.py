"""Format 1 kept the meaning of a table's columns in the record of its run. It is now the model's own `Table`."""

import re
from typing import Any

from onlinelin.data.vocabulary import Vocabulary
from onlinelin.features import Pipeline, Table
from onlinelin.features.table.rules import Kind
from onlinelin.features.table.schema import TELLING_ROWS, Shape

Run = dict[str, Any]
_MOST_FIXED_KEYS = 100  # JSON Lines with more keys may be a bag of words
_POINTED = re.compile(r"(.*)=-?\d+\.0+")


def with_table(model: Any, run: Run | None) -> tuple[Any, Run | None]:
    """Return the model behind the table that its run's schema describes, if it has one, and the run without that."""
    schema = run and run["schema"]
    if not run or not schema or "kinds" not in schema:
        return model, run
    steps = model.features if isinstance(model, Pipeline) else ()
    learner = model.learner if isinstance(model, Pipeline) else model
    reading = run["recipe"]["reading"]
    named = [part._columns.names for part in (*steps, learner) if hasattr(part, "_columns") and part._columns.names]
    table = _table(schema, reading, named[0] if named else None)
    if named and table.words:
        table._encoder.vocabulary = named[0]
    label = schema["label"] if schema["has_header"] else f"column {schema['label'] + 1}"
    dialect = {key: schema[key] for key in ("separator", "quote") if key in schema}
    recipe = run["recipe"] | {"reading": {name: value for name, value in reading.items() if name != "schema"}}
    return Pipeline([table, *steps], learner), run | {"schema": dialect | {"label": label}, "recipe": recipe}


def _table(schema: Run, reading: Run, names: Vocabulary | None) -> Table:
    """Each category was its own spelling, and text went whole to a bag of words."""
    kinds = {name: Kind(kind) for name, kind in schema["kinds"].items()}
    categories = [name for name, kind in kinds.items() if kind is Kind.CATEGORY]
    texts = [name for name, kind in kinds.items() if kind is Kind.TEXT]
    pointed = set(categories)
    if names is not None:  # where no category is spelt as 22.0, that can be taken for 22
        found = (_POINTED.fullmatch(name) for name in map(str, names.names))
        pointed = {own for match in found if match for own in (match[1], match[1].removeprefix(":"))}
    table = Table(
        categorical=[name for name in categories if name not in pointed],
        verbatim=[name for name in categories if name in pointed],
        text=texts,
        ignore=[name for name in schema["ignored"] if name and name not in kinds and name != schema["label"]],
        label=schema["label"],
        n_columns=None if schema["has_header"] else schema["n_columns"],
        missing=reading.get("missing", ()),
        decimal=reading.get("decimal") or ".",
        words=not texts,
    )
    is_fixed = "separator" in schema or len(kinds) <= _MOST_FIXED_KEYS
    table._schema.change(kinds, Shape(required=list(kinds) if is_fixed else [], n_rows=TELLING_ROWS))
    return table
