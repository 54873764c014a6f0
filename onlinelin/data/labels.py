"""From the user's labels to the loop's targets, and back."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from onlinelin.engine.outputs import best_of_each
from onlinelin.errors import InputError, ParameterError
from onlinelin.limits import MAX_CLASSES

Label = Any
_FEW_CLASSES = 12  # up to here, comparing an array with each label beats sorting it


class Labels:
    """Class labels, numbered in the order they are met."""

    dtype: Any = np.int32

    def __init__(self, declared: Sequence[Label] | None) -> None:
        self.guesses: Any = [None]
        """None, then the label of each code."""
        self.targets: Any = {}
        """For each label, the one-row array of its code."""
        self.score = np.zeros(1)
        """Where the loop writes the score of a single row."""
        if declared is not None:
            if len(declared) < 2 or len(set(declared)) < len(declared):
                raise ParameterError(f"classes must be two or more different labels, not {declared!r}")
            self.restore([_vetted(label, None) for label in declared])
        self._is_closed = declared is not None

    @property
    def classes(self) -> tuple[Label, ...]:
        return tuple(self.guesses[1:])

    @property
    def known(self) -> int:
        """What the ledger's `known` is once all these labels have been met."""
        return len(self.targets)

    @property
    def n_outputs(self) -> int:
        return len(self.targets)

    def restore(self, classes: Sequence[Label]) -> None:
        self.guesses[1:] = classes
        self.targets.clear()
        self.targets.update(
            {label: np.array([code], self.dtype) for code, label in enumerate(classes) if label is not None}
        )

    def keep(self, known: int) -> None:
        """Forget the labels that the loop has not reached."""
        self.restore(self.classes[:known])

    def encode(self, y: Any, n: int) -> Any:
        """The code of each label. New labels are taken in."""
        y = _column(y, n)
        if isinstance(y, np.ndarray) and (codes := self._compare(y)) is not None:
            return codes
        labels = y.tolist() if isinstance(y, np.ndarray) else y
        try:
            met = dict.fromkeys(labels)
        except TypeError:
            met = dict.fromkeys(_vetted(label, row) for row, label in enumerate(labels))
        for label in met:
            if label not in self.targets:
                self._admit(label, labels)
            met[label] = int(self.targets[label][0])
        return np.fromiter(map(met.__getitem__, labels), self.dtype, n)

    def decode(self, codes: Any) -> Any:
        """The labels of an array of codes, in which −1 stands for no guess."""
        labels = self.guesses[1:]
        present = [label for label in labels if label is not None]
        if not present or len(set(map(type, present))) > 1 or (len(codes) and codes.min() < 0):
            return np.array([*labels, None], object)[codes]
        return np.array([present[0] if label is None else label for label in labels]).take(codes)

    def choose(self, scores: Any) -> Any:
        """The code guessed for each row of scores."""
        return best_of_each(scores)

    def _compare(self, y: Any) -> Any:
        """The codes of an array with few classes, at one comparison for each; else None."""
        codes, covered, done = np.zeros(len(y), self.dtype), np.zeros(len(y), bool), set[Label]()
        while True:
            for label in self.targets.keys() - done:
                if len(self.targets) > _FEW_CLASSES:
                    return None
                done.add(label)
                if isinstance(label, str) == (y.dtype.kind == "U"):
                    matches = y == label
                    covered |= matches
                    if (code := self.targets[label])[0]:
                        codes += matches * code
            row = int(covered.argmin()) if len(y) else 0
            if not len(y) or covered[row]:
                return codes
            if y[row].item() in self.targets:
                return None
            self._admit(y[row].item(), row)

    def _admit(self, label: Label, place: int | list[Label]) -> None:
        try:
            label = _vetted(label, None)
            code = self._code_for(label)
        except InputError as error:
            row = place if isinstance(place, int) else next(i for i, other in enumerate(place) if other is label)
            raise InputError(error.cause, row) from None
        self.guesses[code + 1 : code + 2] = [label]
        self.targets[label] = np.array([code], self.dtype)

    def _code_for(self, label: Label) -> int:
        if self._is_closed:
            raise InputError(f"the label {label!r} is not among the declared classes {self.classes!r}")
        if len(self.targets) == MAX_CLASSES:
            raise InputError(f"the label {label!r} is past the limit of {MAX_CLASSES:,} classes")
        return len(self.targets)


class BinaryLabels(Labels):
    """Two labels: code 0 is the negative side and 1 the positive."""

    dtype = np.uint8
    n_outputs = 1

    def __init__(self, declared: Sequence[Label] | None, sides_differ_for: str | None) -> None:
        if declared is not None and len(declared) != 2:
            raise ParameterError(f"classes must be (negative, positive), not {declared!r}; for more, use Multiclass")
        super().__init__(declared)
        self._sides_differ_for = sides_differ_for
        if declared is None:
            self.restore([None, None])

    @property
    def known(self) -> int:
        return sum(1 << code for code, label in enumerate(self.classes) if label is not None)

    def keep(self, known: int) -> None:
        self.restore([label if known >> code & 1 else None for code, label in enumerate(self.classes)])

    def choose(self, scores: Any) -> Any:
        return (scores[:, 0] > 0).view(np.int8) if self.known == 3 else np.full(len(scores), self.known - 1)

    def _code_for(self, label: Label) -> int:
        if len(self.targets) == 2:
            is_respelt = str(label).lower() in (str(known).lower() for known in self.classes)
            advice = "spell them alike" if is_respelt else "for more than two classes, use Multiclass or OneVsRest"
            raise InputError(
                f"the label {label!r} is a third one, after {self.classes[0]!r} and {self.classes[1]!r}; {advice}"
            )
        side = natural_side(label)
        if side is not None and self.classes[side] is None:
            return side
        if self._sides_differ_for:
            raise InputError(
                f"{self._sides_differ_for} treats its two sides differently, and the label {label!r} could be "
                "either; pass classes=(negative, positive)"
            )
        return self.classes.index(None)


class Numbers(Labels):
    """A regressor's labels. They stand in for `targets` themselves, and the guess is the score."""

    dtype = np.float64
    n_outputs = 1

    def __init__(self) -> None:
        super().__init__(None)
        buffer = np.zeros(3)
        self.score, self._target = buffer[1:2], buffer[2:]
        self.guesses, self.targets = memoryview(buffer), self  # type: ignore[arg-type]

    def __getitem__(self, y: float) -> Any:
        self.guesses[2] = y
        return self._target

    @property
    def classes(self) -> tuple[Label, ...]:
        return ()

    @property
    def known(self) -> int:
        return 0

    def restore(self, classes: Sequence[Label]) -> None:
        pass

    def choose(self, scores: Any) -> Any:
        return scores[:, 0]

    def decode(self, codes: Any) -> Any:
        return codes

    def encode(self, y: Any, n: int) -> Any:
        y = _column(y, n)
        values = np.asarray(y) if isinstance(y, np.ndarray) or set(map(type, y)) <= {float, int} else None
        if values is None or values.dtype.kind not in "biuf":
            for row, label in enumerate(y):
                if isinstance(_vetted(label, row), str):
                    raise InputError(f"a regressor needs a number as its label, not {str(label)!r}", row)
        values = np.ascontiguousarray(y, np.float64)
        if not (is_usable := np.abs(values) < 1e154).all():
            row = int(is_usable.argmin())
            raise InputError(f"the label {_vetted(values[row], row)!r} is so large that its square overflows", row)
        return values


def natural_side(label: Label) -> int | None:
    """0 for False, 0 and −1; 1 for True and 1; else None."""
    return {0: 0, -1: 0, 1: 1}.get(label)


def _vetted(label: Any, row: int | None) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if label is None or (isinstance(label, float) and label != label) or type(label).__name__ == "NAType":
        raise InputError(f"the label is missing ({label!r})", row)
    if not isinstance(label, str | numbers.Real) or label in (np.inf, -np.inf):
        raise InputError(f"a label must be a string, a finite number or a boolean, not {label!r}", row)
    return label


def _column(y: Any, n: int) -> Any:
    """A 1-D array of numbers or strings, or else a list, with one label for each row."""
    if hasattr(y, "__array__"):
        y = np.array(y.tolist(), object) if isinstance(y, np.ma.MaskedArray) else np.asarray(y)
        y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
        if y.ndim != 1:
            raise InputError(f"y must have one label for each row, but has shape {y.shape}")
        y = y if y.dtype.kind in "biufU" else y.tolist()
    elif isinstance(y, str) or not hasattr(y, "__iter__"):
        raise InputError(f"y must have one label for each row, but is {y!r}")
    else:
        y = list(y)
    if len(y) != n:
        raise InputError(f"there are {n:,} rows but {len(y):,} labels")
    return y
