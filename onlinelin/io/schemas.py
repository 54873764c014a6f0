"""The record of what a table's columns were taken to mean. It needs no table library."""

from collections.abc import Sequence

from onlinelin.io.options import Schema

NUMBER = "number"
CATEGORY = "category"
TEXT = "text"
TRUTH = "truth"


def schema_of_numbers(names: Sequence[str]) -> Schema:
    """Return the schema of a model that was trained in Python: these columns are its features, and no others."""
    return {
        "has_header": True,
        "label": None,
        "label_kind": None,
        "n_columns": len(names),
        "ignored": [],
        "forced": [],
        "kinds": dict.fromkeys(names, NUMBER),
    }


def label_column(schema: Schema | None) -> str | None:
    """Return what the label's column is called, if the schema is a table's and has one."""
    if not schema or "kinds" not in schema or schema["label"] is None:
        return None
    return schema["label"] if schema["has_header"] else f"column {schema['label'] + 1}"
