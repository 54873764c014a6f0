"""What the rows seen so far say about the task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from onlinelin.errors import FileError, InputError
from onlinelin.features import Pipeline
from onlinelin.io.examples import Examples
from onlinelin.learners.perceptron import Perceptron
from onlinelin.limits import MAX_CLASSES
from onlinelin.training import remarks

MOST_WHOLE_CLASSES = 20
SORTED = (
    "the rows are sorted by label, so the progressive figures are meaningless and the last class is "
    "favoured; use --shuffle"
)


class Survey:
    def __init__(self) -> None:
        self.n_rows = self.n_missing = self.width = 0
        self.counts: Counter[Any] = Counter()
        self.is_tagging = self.has_text = self.is_numeric = False
        self.fraction_at: str | None = None
        self.too_many_at: str | None = None
        self.third_at: str | None = None
        self.schema: dict[str, Any] | None = None
        self.spread = 0.0
        """The sum of the features' variances, in the first batch."""
        self.label_size = self.label_spread = 0.0
        """The root mean square and the standard deviation of numeric labels, in the first batch."""
        self.remarks: list[str] = []
        self._changes, self._last = 0, None

    def snapshot(self) -> dict[str, Any]:
        return vars(self) | {"counts": [list(pair) for pair in self.counts.items()]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        vars(self).update({name: snapshot[name] for name in vars(self)}, counts=Counter(dict(snapshot["counts"])))

    def add_labels(self, examples: Examples) -> None:
        y, self.schema = examples.y, examples.schema
        self.n_rows += len(examples)
        self.n_missing += examples.n_missing
        self.is_tagging, self.has_text = isinstance(y, list), getattr(examples.X, "texts", None) is not None
        if self.is_tagging or self.fraction_at or len(self.counts) > MAX_CLASSES:
            return
        self.is_numeric = y.dtype.kind in "if"
        if y.dtype.kind == "f":
            self.fraction_at = examples.place(int((y != np.floor(y)).argmax()))
            return
        self._changes += int(np.count_nonzero(y[1:] != y[:-1])) + (self._last not in (None, y[0]))
        self._last, known = y[-1], set(self.counts)
        self.counts.update(
            y.tolist()
            if y.dtype == object
            else dict(zip(*(a.tolist() for a in np.unique(y, return_counts=True)), strict=True))
        )
        for count, name in ((2, "third_at"), (MOST_WHOLE_CLASSES, "too_many_at")):
            if len(known) <= count < len(self.counts):
                new = [label for label in dict.fromkeys(y.tolist()) if label not in known]
                setattr(self, name, examples.place(y.tolist().index(new[count - len(known)])))

    def _first_look(self, examples: Examples) -> None:
        self.remarks = list(remarks.on_columns(examples))
        if isinstance(y := examples.y, np.ndarray) and y.dtype.kind in "if":
            with np.errstate(all="ignore"):
                self.label_spread = float(y.std())
                self.label_size = float(np.hypot(y.mean(), self.label_spread))

    def add_features(self, batches: Iterable[Examples], transforms: Sequence[Any], *, with_labels: bool = True) -> None:
        """Measure the rows as the learner will get them."""
        names, pipeline = set[Any](), Pipeline(transforms, Perceptron())
        for examples in batches:
            if with_labels and not self.n_rows:
                self._first_look(examples)
            if with_labels:
                self.add_labels(examples)
            if self.is_tagging:
                continue
            try:
                X = pipeline.absorb(examples.X)
            except InputError:  # training will name the row
                return
            if isinstance(X, list):
                names.update(*X)
                spread = sum(value * value for row in X for value in row.values()) / len(X)
            else:
                spread = self.spread or _total_variance(X)
            self.width = max(self.width, len(names) if isinstance(X, list) else X.shape[1])
            self.spread = self.spread or spread

    def task(self) -> str:
        if self.is_tagging:
            return "tagging"
        if self.fraction_at:
            return "regression"
        if self.is_numeric and self.too_many_at:
            raise FileError(
                f"{self.too_many_at}: the labels are more than {MOST_WHOLE_CLASSES} different whole "
                "numbers, which could "
                "be classes or amounts; say which, with --task multiclass or --task regression"
            )
        return "multiclass" if self.third_at else "binary"

    @property
    def is_sorted(self) -> bool:
        """Whether the label changes from row to row under a tenth as often as it would in random order."""
        shares = np.array(list(self.counts.values())) / max(self.n_rows, 1)
        expected = self.n_rows * (1 - shares @ shares)
        return (
            not self.fraction_at
            and len(shares) > 1
            and (self._changes < expected / 10 or self._changes < len(shares) < expected / 3)
        )


def _total_variance(X: Any) -> float:
    matrix = getattr(X, "matrix", X)
    with np.errstate(all="ignore"):
        if isinstance(matrix, np.ndarray):
            return float(matrix.var(axis=0).sum())
        sums = np.bincount(np.unique(matrix.indices[:200_000], return_inverse=True)[1], matrix.data[:200_000])
        n = max(int(np.searchsorted(matrix.indptr, min(matrix.nnz, 200_000))), 1)
        return float(matrix.data[:200_000] @ matrix.data[:200_000] / n - sums @ sums / n**2)
