"""Using a trained model on a file."""

from collections.abc import Iterator
from typing import Any

from onlinelin import features, io
from onlinelin.cli.console import note
from onlinelin.errors import OnlinelinError
from onlinelin.io.schemas import schema_of_numbers
from onlinelin.training import remarks
from onlinelin.training.feed import Feed

# These describe one file, not the data.
_NOT_INHERITED = ("format", "encoding", "skip", "header")


def counters(model: Any) -> dict[str, Any]:
    counts = {name: getattr(model, name) for name in ("n_seen", "n_errors", "n_mistakes", "n_updates")}
    return {**counts, "n_features": model.width, "classes": list(model.classes)}


def options_for(model: Any, record: dict[str, Any] | None, overrides: dict[str, Any]) -> dict[str, Any]:
    """How to read a file so that its columns mean what the training file's did."""
    is_hashed = any(isinstance(step, features.Hasher) for step in getattr(model, "features", ()))
    if record:
        inherited = {name: value for name, value in record["recipe"]["reading"].items() if name not in _NOT_INHERITED}
        schema = record["schema"]
        if schema and "label" in overrides and schema.get("has_header") and not overrides["label"].isdecimal():
            schema = schema | {"label": overrides["label"]}
        return inherited | {"schema": schema, "any_index": is_hashed} | overrides
    names = None if hasattr(model, "features") or "label" in overrides else model.feature_names
    is_table = bool(names) and all(isinstance(name, str) and "=" not in name for name in names or ())
    return {
        "schema": schema_of_numbers(names) if names and is_table else None,
        "any_index": is_hashed,
    } | overrides


def predictions(model: Any, file: str, options: dict[str, Any]) -> Iterator[tuple[io.Examples, Any]]:
    for number, examples in enumerate(Feed(file, options).epoch(0)):
        for remark in () if number else remarks.on_strangers(model, examples):
            note(remark)
        try:
            yield examples, model.predict_many(examples.X)
        except OnlinelinError as error:
            raise examples.locate(error) from None
