"""From the user's labels to the loop's targets, and back."""

import numbers
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from onlinelin.data.vocabulary import plain_name
from onlinelin.engine.heads.outputs import best_of_each
from onlinelin.engine.heads.single import BOTH_SIDES
from onlinelin.errors import InputError, ParameterError
from onlinelin.limits import MAX_CLASSES

Label = Any
_FEW_CLASSES = 12  # up to here, comparing an array with each label beats sorting it
_FEW_ROWS = 128  # and up to here, looking each up beats that
LARGEST_TARGET = 1e154


class Labels:
    """Class labels, numbered in the order they are met."""

    task = "multiclass"
    has_many_scores = True
    takes_many = True
    dtype: Any = np.int32

    def __init__(self, declared: Sequence[Label] | None) -> None:
        self.guesses: list[Label] = [None]
        """None, then the label of each code. Compiled code reads this list and the next dict, so they stay."""
        self.codes: dict[Label, int] = {}
        if declared is not None:
            labels = [_vetted(label, None) for label in declared]
            if len(labels) < 2 or len(set(labels)) < len(labels):
                raise ParameterError(f"classes must be two or more different labels, not {declared!r}")
            self.restore(labels)
        self.is_declared = declared is not None

    @property
    def by_code(self) -> tuple[Label, ...]:
        return tuple(self.guesses[1:])

    @property
    def classes(self) -> tuple[Label, ...]:
        return tuple(label for label in self.guesses[1:] if label is not None)

    @property
    def known(self) -> int:
        """What the ledger's `known` is once all these labels have been met."""
        return len(self.codes)

    @property
    def n_outputs(self) -> int:
        return len(self.codes)

    def restore(self, by_code: Sequence[Label]) -> None:
        codes = {plain_name(label): code for code, label in enumerate(by_code) if label is not None}
        self.codes.clear()
        self.guesses[1:] = by_code
        self.codes.update(codes)

    def keep(self, known: int) -> None:
        """Forget the labels that the loop has not reached."""
        if known != self.known:
            self.restore(self.reached(known))

    def reached(self, known: int) -> list[Label]:
        """Return `by_code` as it is for this value of the ledger's `known`."""
        return self.guesses[1 : known + 1]

    def encode(self, y: Any, counted: Any = None) -> Any:
        """Return the code of each label. New labels are taken in, first those of the rows that are `counted`."""
        y = as_column(y)
        if len(y) <= _FEW_ROWS:
            with suppress(KeyError, TypeError):
                labels = y.tolist() if isinstance(y, np.ndarray) else y
                return np.fromiter(map(self.codes.__getitem__, labels), self.dtype, len(y))
        if counted is not None:
            rows = np.flatnonzero(counted)
            try:
                self.encode(y[rows] if isinstance(y, np.ndarray) else [y[row] for row in rows])
            except InputError as error:
                raise InputError(error.cause, int(rows[error.row])) from None
        if isinstance(y, np.ndarray) and (codes := self._compare(y)) is not None:
            return codes
        labels = y.tolist() if isinstance(y, np.ndarray) else y
        try:
            codes = dict.fromkeys(labels)
        except TypeError:
            codes = dict.fromkeys(_vetted(label, row) for row, label in enumerate(labels))
        for label in codes:
            try:
                codes[label] = self._admit(label)
            except InputError as error:
                raise InputError(error.cause, next(i for i, other in enumerate(labels) if other is label)) from None
        return np.fromiter(map(codes.__getitem__, labels), self.dtype, len(labels))

    def decode(self, codes: Any) -> Any:
        """Return the labels of an array of codes, in which −1 stands for no guess."""
        labels = self.guesses[1:]
        array = _as_array(*labels)
        if array is not None and not (len(codes) and codes[codes.argmin()] < 0):
            return array.take(codes)
        return np.array([*labels, None], object)[codes]

    def choose(self, scores: Any) -> Any:
        """Return the code guessed for each row of scores."""
        return best_of_each(scores)

    def _compare(self, y: Any) -> Any:
        """Return the codes of an array with few classes, at one comparison for each; else None."""
        codes = np.zeros(len(y), self.dtype)
        is_covered = np.zeros(len(y), bool)
        row = 0
        while len(y) and not is_covered[row]:
            if len(self.codes) > _FEW_CLASSES:
                return None
            try:
                code = self._admit(y[row].item())
            except InputError as error:
                raise InputError(error.cause, row) from None
            matches = y == y[row]
            is_covered |= matches
            if code:
                codes += matches * self.dtype(code)
            row = int(is_covered.argmin())
        return codes

    def _admit(self, label: Label) -> int:
        if type(label) in (int, str) and label in self.codes:
            return self.codes[label]
        label = _vetted(label, None)
        key = plain_name(label)
        if key not in self.codes:
            code = self._code_for(label)
            self.guesses[code + 1 : code + 2] = [label]
            self.codes[key] = code
        return self.codes[key]

    def _code_for(self, label: Label) -> int:
        if self.is_declared:
            raise InputError(f"the label {label!r} is not among the declared classes {self.classes!r}")
        if len(self.codes) == MAX_CLASSES:
            raise InputError(f"the label {label!r} is past the limit of {MAX_CLASSES:,} classes")
        return len(self.codes)


class BinaryLabels(Labels):
    """Two labels: code 0 is the negative side and 1 the positive."""

    task = "binary"
    has_many_scores = False
    takes_many = False
    dtype = np.uint8
    n_outputs: Any = 1

    def __init__(self, declared: Sequence[Label] | None, sides_differ_for: str | None = None) -> None:
        if declared is not None and len(declared) != 2:
            raise ParameterError(f"classes must be (negative, positive), not {declared!r}; for more, use Multiclass")
        super().__init__(declared)
        self._sides_differ_for = sides_differ_for
        if declared is None:
            self.guesses += [None, None]

    @property
    def known(self) -> int:
        return (self.guesses[1] is not None) + 2 * (self.guesses[2] is not None)

    def restore(self, by_code: Sequence[Label]) -> None:
        if len(by_code) != 2:
            raise ValueError("its labels do not fit its settings")
        super().restore(by_code)

    def reached(self, known: int) -> list[Label]:
        return [label if known >> code & 1 else None for code, label in enumerate(self.by_code)]

    def choose(self, scores: Any) -> Any:
        if self.known == BOTH_SIDES:
            return (scores[:, 0] > 0).view(np.int8)
        return np.full(len(scores), self.known - 1)

    def _code_for(self, label: Label) -> int:
        if len(self.codes) == 2:
            is_respelt = str(label).lower() in (str(known).lower() for known in self.classes)
            advice = "spell them alike" if is_respelt else "for more than two classes, use Multiclass or OneVsRest"
            raise InputError(
                f"the label {label!r} is a third one, after {self.classes[0]!r} and {self.classes[1]!r}; {advice}"
            )
        side = natural_side(label)
        if side is not None and self.by_code[side] is None:
            return side
        if self._sides_differ_for:
            raise InputError(
                f"{self._sides_differ_for} treats its two sides differently, and the label {label!r} could be "
                "either; pass classes=(negative, positive)"
            )
        return self.by_code.index(None)


class GrowingLabels(BinaryLabels):
    """Two sides at first, as `BinaryLabels`, and from a third label on, as many classes as there are."""

    takes_many = True
    dtype: Any = np.int32

    def __init__(self, declared: Sequence[Label] | None) -> None:
        Labels.__init__(self, declared)
        self._sides_differ_for = None
        if declared is None:
            self.guesses += [None, None]

    @property
    def has_many_scores(self) -> bool:  # type: ignore[override]
        return len(self.guesses) > 3

    @property
    def task(self) -> str:  # type: ignore[override]
        return "multiclass" if self.has_many_scores else "binary"

    @property
    def n_outputs(self) -> int:
        return len(self.codes) if self.has_many_scores else 1

    @property
    def known(self) -> int:
        return len(self.codes) + 1 if self.has_many_scores else super().known

    def restore(self, by_code: Sequence[Label]) -> None:
        (Labels if len(by_code) > 2 else BinaryLabels).restore(self, by_code)

    def reached(self, known: int) -> list[Label]:
        return self.guesses[1:known] if known > BOTH_SIDES else super().reached(known)[:2]

    def choose(self, scores: Any) -> Any:
        return (Labels if self.has_many_scores else BinaryLabels).choose(self, scores)

    def _code_for(self, label: Label) -> int:
        return (Labels if len(self.codes) >= 2 else BinaryLabels)._code_for(self, label)


class Numbers(Labels):
    """A regressor's labels. They are their own targets, and the guess is the score."""

    task = "regression"
    has_many_scores = False
    takes_many = False
    dtype = np.float64
    n_outputs = 1

    def __init__(self) -> None:
        super().__init__(None)

    def choose(self, scores: Any) -> Any:
        return scores[:, 0]

    def decode(self, codes: Any) -> Any:
        return codes

    def encode(self, y: Any, counted: Any = None) -> Any:
        y = as_column(y)
        is_plain = y.dtype.kind in "biuf" if isinstance(y, np.ndarray) else set(map(type, y)) <= {float}
        if not is_plain:
            y = [_target(label, row) for row, label in enumerate(y)]
        values = np.ascontiguousarray(y, np.float64)
        is_usable = np.abs(values) < LARGEST_TARGET
        if not is_usable.all():
            row = int(is_usable.argmin())
            _target(values[row], row)
        return values


@lru_cache(maxsize=16, typed=True)
def _as_array(*labels: Label) -> Any:
    """Return the labels as an array of their own type, if they have one. A missing one gets another's value."""
    present = [label for label in labels if label is not None]
    if len(set(map(type, present))) != 1:
        return None
    filled = [present[0] if label is None else label for label in labels]
    array = np.array(filled)
    return array if array.tolist() == filled else None  # NumPy rounds huge integers, and strips a string's last NULs


def have_natural_sides(labels: Iterable[Label]) -> bool:
    """Return whether each of these distinct labels has a natural side, and no two have the same."""
    sides = list(map(natural_side, labels))
    return None not in sides and len(set(sides)) == len(sides)


def natural_side(label: Label) -> int | None:
    """Return 0 for False, 0 and −1; 1 for True and 1; else None."""
    return {0: 0, -1: 0, 1: 1}.get(label)


def as_column(y: Any) -> Any:
    """Return labels as a 1-D array of numbers or strings, or else as a list."""
    if type(y) is list or (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biufU"):
        return y
    if not hasattr(y, "__array__"):
        if isinstance(y, str) or not isinstance(y, Iterable):
            raise InputError(f"y must have one label for each row, but is {y!r:.60}")
        return list(y)
    y = np.array(y.tolist(), object) if isinstance(y, np.ma.MaskedArray) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim != 1:
        raise InputError(f"y must have one label for each row, but has shape {y.shape}")
    if y.dtype.kind in "mM":
        return list(y)  # `tolist` would turn some times into integers
    return y if y.dtype.kind in "biufU" else y.tolist()


def _vetted(label: Any, row: int | None) -> Label:
    is_time = isinstance(label, np.datetime64 | np.timedelta64)
    if isinstance(label, np.generic) and not is_time:
        label = label.item()
    if label is None or (isinstance(label, float) and label != label) or type(label).__name__ == "NAType":
        raise InputError(f"the label is missing ({label!r})", row)
    if is_time or not isinstance(label, str | numbers.Real) or label in (np.inf, -np.inf):
        raise InputError(f"a label must be a string, a finite number or a boolean, not {label!r:.60}", row)
    return label if isinstance(label, str | int | float) else float(label)


def _target(label: Any, row: int) -> float:
    label = _vetted(label, row)
    if isinstance(label, str):
        raise InputError(f"a regressor needs a number as its label, not {str(label)!r}", row)
    if not abs(label) < LARGEST_TARGET:
        shown = repr(label) if isinstance(label, float) else f"of {label.bit_length():,} bits"
        raise InputError(f"the label {shown} is so large that its square overflows", row)
    return float(label)
