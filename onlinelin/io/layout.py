"""Which of a table's columns is the label, which are features, and what they are called."""

from collections.abc import Sequence
from typing import Any

from onlinelin.errors import FileError
from onlinelin.io.cells import CATEGORY, NUMBER, PLAIN_NUMBER, TEXT, Cells
from onlinelin.io.options import Column, Options
from onlinelin.io.sources import Source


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
        self._source, self._options, self.columns_vary, self.unit = source, options, columns_vary, unit
        self.is_given = self._is_settled = "kinds" in (options.schema or ())
        self.schema: dict[str, Any] = dict(options.schema or {}) if self.is_given else {**dialect, "kinds": {}}

    def wanted_as_numbers(self, names: list[str] | None, is_number: list[bool]) -> list[bool]:
        """Of the columns that the parser takes for numbers, those that should reach the encoder as such."""
        kinds, as_text = (
            self.schema["kinds"],
            self.positions((*self._options.text, *self._options.categorical), names, len(is_number)),
        )
        if self.is_given:
            titles = self.titles(names, len(is_number), self.label_position(names, len(is_number)))
            kinds = {**kinds, None: self.schema["label_kind"]}
            return [flag and kinds.get(title, NUMBER) == NUMBER for flag, title in zip(is_number, titles, strict=True)]
        return [flag and j not in as_text for j, flag in enumerate(is_number)]

    def ignores(self, names: list[str], position: int) -> bool:
        if self.is_given:
            return names[position] in self.schema["ignored"]
        return position in self.positions(self._options.ignore, names, len(names))

    def settle(self, names: list[str] | None, columns: list[Any], absent: list[Any]) -> None:
        options, n = self._options, len(columns)
        while n > 1 and absent[n - 1].all() and not (names and names[n - 1]):  # separators at the ends of the lines
            n -= 1
        ignored = self.positions(options.ignore, names, n)
        label = (
            self.positions([options.label], names, n)[0]
            if options.label is not None
            else max(set(range(n)) - set(ignored), default=0)
        )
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
            self._check_header(names, [j for j in range(n) if j not in ignored and not absent[j].all()], columns, label)
        self._is_settled = True

    def _check_header(self, names: list[str], used: list[int], columns: list[Any], label: int) -> None:
        file = self._source.name
        if unnamed := [j + 1 for j in used if not names[j]]:
            raise FileError(
                f"{file}: column {unnamed[0]} has no name; if it is a row index use --ignore {unnamed[0]}, "
                "and if the first lines are a title use --skip"
            )
        titles = [names[j] for j in used]
        if len(set(titles)) < len(titles):
            raise FileError(
                f"{file} has two columns named {max(titles, key=titles.count)!r}; rename one, or use "
                "--ignore or --no-header"
            )
        is_a_label = isinstance(columns[label], Cells) and names[label] in columns[label].values
        has_numbers = sum(bool(PLAIN_NUMBER.fullmatch(title)) for title in titles) > len(titles) / 2
        if (
            self._options.header is None
            and self.unit == "line"
            and not self.columns_vary
            and (is_a_label or has_numbers)
        ):
            raise FileError(
                f"{file}: the first line could be a header or data, or is repeated below; say which, "
                "with --header or --no-header"
            )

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
        return f"column {names[position]!r}" if names else f"column {position + 1}"


def schema_of_numbers(names: Sequence[Any]) -> dict[str, Any]:
    """For a model that was trained in Python: these columns are its features, and any others are passed over."""
    layout: dict[str, Any] = {
        "has_header": True,
        "label": None,
        "label_kind": None,
        "n_columns": len(names),
        "ignored": [],
        "forced": [],
    }
    return layout | {"kinds": dict.fromkeys(names, NUMBER)}
