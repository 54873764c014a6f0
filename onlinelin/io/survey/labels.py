"""A table's column of labels, as numbers, truths or text."""

import numpy as np

from onlinelin.data.cells import Column
from onlinelin.data.vocabulary import Name
from onlinelin.errors import InputError, Message, Option
from onlinelin.features.table.columns import amounts_of, each_distinct
from onlinelin.features.table.notation import TRUTHS
from onlinelin.features.table.rules import Rules
from onlinelin.io.examples import as_labels


class LabelReader:
    """Its errors have a row, and leave the file and the line to the caller.

    Args:
        title: The column, as an option would name it.
        form: float, bool or str.
        rules: How its cells are written.
        ignore_case: Turn text to lower case.
        checks_case: Refuse two labels that differ only in case.
    """

    def __init__(self, title: Name, form: type, rules: Rules, ignore_case: bool, checks_case: bool) -> None:
        self.title = title
        self.form = form
        self._rules = rules
        self._ignore_case = ignore_case
        self._checks_case = checks_case and not ignore_case
        self._spellings: dict[str, str] = {}

    def read(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels of the rows that have one, and which rows have none."""
        if self.form is float:
            amounts = amounts_of(self.title, column, self._rules).astype(np.float64, copy=False)
            if (is_infinite := np.isinf(amounts)).any():
                raise InputError(f"the label, column {self.title!r}, is not a finite number", int(is_infinite.argmax()))
            is_absent = np.isnan(amounts)
            return as_labels(amounts[~is_absent]), is_absent
        texts, codes = each_distinct(self._text, column)
        is_absent = np.array([not text for text in texts], bool)[codes]
        labels = np.array([text == "true" for text in texts]) if self.form is bool else np.array(texts, object)
        return labels[codes[~is_absent]], is_absent

    def _text(self, value: object) -> str:
        text = self._rules.text(self.title, value)
        lower = text.lower()
        if self.form is bool and text and lower not in TRUTHS:
            raise InputError(f"the label, column {self.title!r}, is neither true nor false")
        if self.form is bool or self._ignore_case:
            return lower
        if self._checks_case and (other := self._spellings.setdefault(lower, text)) != text:
            cause = f"the labels {other!r} and {text!r} differ only in case; use "
            advice = Message(Option("ignore_case", True), " if they are one, or name the label with ")
            raise InputError(Message(cause, advice, Option("categorical")))
        return text
