"""Which of a table's columns is the label, which are features, and what they are called."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from onlinelin.errors import FileError, Message, Option
from onlinelin.io.cells import Cells, Values
from onlinelin.io.options import Column, Options, Schema
from onlinelin.io.patterns import PLAIN_NUMBER
from onlinelin.io.schemas import CATEGORY, NUMBER, TEXT
from onlinelin.io.sources import Source

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


class Layout:
    """It is settled on the first block, or taken from the schema that a model was trained with."""

    def __init__(
        self,
        source: Source,
        options: Options,
        dialect: dict[str, str],
        *,
        columns_vary: bool = False,
        unit: str = "line",
    ) -> None:
        self._source = source
        self._options = options
        self._is_delimited = bool(dialect)
        self.columns_vary = columns_vary
        self.unit = unit
        self.is_given = "kinds" in (options.schema or ())
        self._is_settled = self.is_given
        self.schema: Schema = {**dialect, "kinds": dict(options.kinds or {})}
        if options.schema and self.is_given:
            self.schema = dict(options.schema)

    def wanted_as_numbers(self, names: list[str] | None, is_number: list[bool]) -> list[bool]:
        """Of the columns that the parser takes for numbers, return those that should reach the encoder as such."""
        n = len(is_number)
        if self.is_given:
            kinds = {**self.schema["kinds"], None: self.schema["label_kind"]}
            titles = self.titles(names, n, self.label_position(names, n))
            return [flag and kinds.get(title) == NUMBER for flag, title in zip(is_number, titles, strict=True)]
        as_text = set(self.positions((*self._options.text, *self._options.categorical), names, n))
        earlier = self._options.kinds or {}
        as_text.update(j for j, name in enumerate(names or ()) if earlier.get(name, NUMBER) != NUMBER)
        return [flag and j not in as_text for j, flag in enumerate(is_number)]

    def ignores(self, names: list[str], position: int) -> bool:
        if self._is_settled:
            return names[position] in self.schema["ignored"]
        return position in self.positions(self._options.ignore, names, len(names))

    def settle(self, names: list[str] | None, columns: list[Values], absent: list[np.ndarray]) -> list[str]:
        """Decide on the label and on what is left out. Return notes on what was left out unasked."""
        options = self._options
        n = len(columns)
        while n > 1 and absent[n - 1].all() and not (names and names[n - 1]):  # separators at the ends of the lines
            n -= 1
        ignored = self.positions(options.ignore, names, n)
        named = [*options.text, *options.categorical, *([] if options.label is None else [options.label])]
        asked = {*ignored, *self.positions(named, names, n)}
        spare = {j: why for j, why in _spare_columns(names or [], absent[:n]).items() if j not in asked}
        ignored += spare
        if options.label is None:
            label = max(set(range(n)) - set(ignored), default=0)
        else:
            label = self.positions([options.label], names, n)[0]
        self.schema |= {
            "has_header": names is not None,
            "label": names[label] if names else label,
            "n_columns": n,
        }
        titles = self.titles(names, len(columns), label)
        self.schema["ignored"] = [titles[j] for j in ignored]
        self.schema["label_kind"] = CATEGORY if label in self.positions(options.categorical, names, n) else None
        self.schema["forced"] = [titles[j] for j in self.positions(options.categorical, names, n) if j != label]
        self.schema["kinds"].update(dict.fromkeys(self.schema["forced"], CATEGORY))
        self.schema["kinds"].update({titles[j]: TEXT for j in self.positions(options.text, names, n) if j != label})
        if names is not None:
            used = [j for j in sorted(set(range(n)) - set(ignored)) if not absent[j].all()]
            self._check_names(names, used)
            if self._is_delimited and options.header is None and 0 not in spare:
                self._check_is_header(names, used, columns[label], label)
        self._is_settled = True
        return [f"{self._source.name}: left out {self.called(names, j)}, {why}" for j, why in spare.items()]

    def _check_names(self, names: list[str], used: list[int]) -> None:
        file = self._source.name
        if unnamed := [j + 1 for j in used if not names[j]]:
            which = ", ".join(map(str, unnamed[:12]))
            cause = f"columns {which} have no names" if unnamed[1:] else f"column {which} has no name"
            advice = Message("leave each out, as with ", Option("ignore", unnamed[0]))
            raise FileError(Message(f"{file}: {cause}; ", advice, ", or if a title is above, use ", Option("skip")))
        for name, count in Counter(names[j] for j in used).most_common(1):
            if count > 1:
                advice = Message("rename one, or use ", Option("ignore"), " or ", Option("header", False))
                raise FileError(Message(f"{file} has two columns named {name!r}; ", advice))

    def _check_is_header(self, names: list[str], used: list[int], labels: Values, label: int) -> None:
        is_a_label = isinstance(labels, Cells) and names[label] in labels.values
        has_numbers = sum(bool(PLAIN_NUMBER.fullmatch(names[j])) for j in used) > len(used) / 2
        if is_a_label or has_numbers:
            cause = f"{self._source.name}: the first line could be a header or data, or is repeated below; "
            raise FileError(Message(cause, "say which, with ", Option("header", True), " or ", Option("header", False)))

    def positions(self, columns: Sequence[Column], names: list[str] | None, n: int) -> list[int]:
        if self.is_given or (self.columns_vary and self._is_settled):
            return [names.index(str(column)) for column in columns if names and column in names]
        positions = []
        for column in columns:
            if names and column in names:
                positions.append(names.index(str(column)))
            elif str(column).isdecimal() and 1 <= int(column) <= n:
                positions.append(int(column) - 1)
            else:
                known = (
                    f"its columns are {', '.join(map(repr, names[:12]))}"
                    if names
                    else f"it has no header, and {n} columns"
                )
                raise FileError(f"{self._source.name} has no column {column!r}; {known}")
        return positions

    def label_position(self, names: list[str] | None, n: int) -> int | None:
        label = self.schema["label"]
        if (names is not None) != self.schema["has_header"]:
            raise FileError(
                f"{self._source.name} must {'' if names is None else 'not '}have a header, like the "
                "model's training file"
            )
        if names is not None:
            return names.index(label) if label in names else None
        if self.is_given and n not in (due := self.schema["n_columns"], due - 1):
            raise FileError(f"{self._source.name} has {n} columns, but the model was trained on {due}, with the label")
        return label if n >= self.schema["n_columns"] else None

    def titles(self, names: list[str] | None, n: int, label: int | None) -> list[str | None]:
        """Each column's feature name, or None for the label. Without a header they are x1, x2 and so on."""
        if names is not None:
            return [None if j == label else name for j, name in enumerate(names)]
        ranks = [j + (label is None or j < label) for j in range(n)]
        return [
            None if j == label else f"x{rank}" if j < self.schema["n_columns"] else "" for j, rank in enumerate(ranks)
        ]

    def called(self, names: list[str] | None, position: int) -> str:
        return f"column {names[position]!r}" if names and names[position] else f"column {position + 1}"


def _spare_columns(names: list[str], absent: list[np.ndarray]) -> dict[int, str]:
    """Return the columns that hold no data of their own, with why: a row index, and a few cells past the last name."""
    spare = {j: "which is a row index" for j, name in enumerate(names) if _PANDAS_INDEX.fullmatch(name)}
    if names and not names[0] and not absent[0].all():
        spare[0] = "which has no name, as a row index"
    for j in reversed(range(1, min(len(names), len(absent)))):
        if names[j] or absent[j].mean() < 0.5:
            break
        spare[j] = "which has no name and few values"
    return spare
