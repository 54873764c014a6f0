"""Predictions as lines of text: one for each row, with tabs between its parts."""

import sys

import numpy as np

from onlinelin.display.text import printable
from onlinelin.training import Predictions


def write_answers(batch: Predictions, *, with_tags: bool = False) -> None:
    """Print a batch at once. A row with no answer gets an empty line."""
    columns = [_texts(batch.guesses)]
    for figures in (batch.scores, batch.probabilities):
        if figures is not None:
            columns += map(_texts, figures.T)
    if with_tags:
        columns.append(list(map(printable, batch.tags or [""] * len(batch.lines))))
    columns += (list(map(printable, cells)) for cells in zip(*batch.kept or (), strict=True))
    lines = list(map("\t".join, zip(*columns, strict=True))) if len(columns) > 1 else columns[0]
    if batch.unanswered:
        places = np.searchsorted(batch.lines, batch.unanswered)
        lines = np.insert(np.array(lines, object), places, "").tolist()
    sys.stdout.write("\n".join(lines) + "\n")
    sys.stdout.flush()


def _texts(values: np.ndarray | list[list[str]]) -> list[str]:
    """Return a text for each row. A sentence's tags are joined by spaces, and a class not yet met is empty."""
    if isinstance(values, list):
        return [printable(" ".join(map(str, tags))) for tags in values]
    if values.dtype.kind == "f":
        return list(map(repr, values.tolist()))
    labels = values.tolist()
    texts = {label: "" if label is None else printable(label) for label in set(labels)}
    return list(map(texts.__getitem__, labels))
