"""What the rows seen so far say about the task."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError, InputError, Message, Option
from onlinelin.features import Pipeline, Transform
from onlinelin.io.examples import Examples, Matrix
from onlinelin.io.options import Schema
from onlinelin.limits import MAX_CLASSES
from onlinelin.public import Perceptron
from onlinelin.training import remarks

_MOST_WHOLE_CLASSES = 20
_SAMPLE_VALUES = 200_000
SORTED = Message(
    "the rows are sorted by label, so the progressive figures are meaningless and the last class is favoured; use ",
    Option("shuffle", True),
)


class LabelSurvey:
    """A tally of the labels, kept up as the rows go by. Each `_at` is the place where that first showed."""

    def __init__(self) -> None:
        self.n_rows = 0
        self.n_missing = 0
        self.counts: Counter[Hashable] = Counter()
        self.is_tagging = False
        self.is_numeric = False
        self.fraction_at: str | None = None
        self.third_at: str | None = None
        self._too_many_at: str | None = None
        self._n_changes = 0
        self._last: Hashable = None

    def add(self, examples: Examples) -> None:
        y = examples.y
        self.n_rows += len(examples)
        self.n_missing += examples.n_missing
        self.is_tagging = isinstance(y, list)
        if not isinstance(y, np.ndarray) or self.fraction_at or len(self.counts) > MAX_CLASSES:
            return
        self.is_numeric = y.dtype.kind in "if"
        if y.dtype.kind == "f" and (is_fraction := y != np.floor(y)).any():
            self.fraction_at = examples.place(int(is_fraction.argmax()))
            return
        self._n_changes += int(np.count_nonzero(y[1:] != y[:-1]))
        if self._last is not None and self._last != y[0]:
            self._n_changes += 1
        self._last = y[-1]
        n_known = len(self.counts)
        known = set(self.counts) if n_known <= _MOST_WHOLE_CLASSES else set()
        self.counts.update(_counted(y))
        if n_known <= 2 < len(self.counts):
            self.third_at = examples.place(_row_of_new_label(y, known, 2 - n_known))
        if n_known <= _MOST_WHOLE_CLASSES < len(self.counts):
            self._too_many_at = examples.place(_row_of_new_label(y, known, _MOST_WHOLE_CLASSES - n_known))

    def task(self) -> str:
        """Return the task that the labels show, or refuse if they could mean two."""
        if self.is_tagging:
            return "tagging"
        if self.fraction_at:
            return "regression"
        if self.is_numeric and self._too_many_at:
            cause = (
                f"{self._too_many_at}: the labels are more than {_MOST_WHOLE_CLASSES} different whole numbers, "
                "which could be classes or amounts; say which, with "
            )
            raise FileError(Message(cause, Option("task", "multiclass"), " or ", Option("task", "regression")))
        return "multiclass" if self.third_at else "binary"

    @property
    def are_text(self) -> bool:
        return any(isinstance(label, str) for label in self.counts)

    @property
    def is_sorted(self) -> bool:
        """Whether the label changes from row to row under a tenth as often as it would in random order."""
        if self.fraction_at or len(self.counts) < 2:
            return False
        shares = np.array(list(self.counts.values())) / self.n_rows
        expected = self.n_rows * (1 - shares @ shares)
        is_in_runs = self._n_changes < len(shares) < expected / 3
        return self._n_changes < expected / 10 or is_in_runs


class Survey:
    """What a model is planned from: the labels, and the rows as the learner will get them.

    Args:
        sample: The first rows, from which sizes and spreads are measured.
        transforms: Those that will be in front of the learner. The survey uses fresh copies.
    """

    def __init__(self, sample: Examples, transforms: Sequence[Transform]) -> None:
        self.labels = LabelSurvey()
        self.transforms = transforms
        self.schema: Schema | None = sample.schema
        self.notes = [*sample.notes, *remarks.on_columns(sample)]
        self.is_provisional = False
        """Whether a slow pipe has so far brought too few rows for a good plan."""
        self.width = 0
        self.label_size = 0.0
        """The root mean square of numeric labels."""
        self.label_spread = 0.0
        """Their standard deviation."""
        self._sample = sample
        self._names: set[Hashable] = set()
        self._pipeline = self._new_pipeline()
        if isinstance(sample.y, np.ndarray) and sample.y.dtype.kind in "if":
            with np.errstate(all="ignore"):
                self.label_spread = float(sample.y.std())
                self.label_size = float(np.hypot(sample.y.mean(), self.label_spread))

    def add(self, batches: Iterable[Examples]) -> None:
        for examples in batches:
            self.labels.add(examples)
            self.schema = examples.schema
            self.widen(examples)

    def widen(self, examples: Examples) -> None:
        """Count these rows' features, but not their labels."""
        if self.labels.is_tagging:
            return
        try:
            X = self._pipeline.absorb(examples.X)
        except InputError:  # training will name the row
            return
        if isinstance(X, list):
            self._names.update(*X)
            self.width = len(self._names)
        else:
            self.width = max(self.width, X.shape[1])

    def spread(self) -> float:
        """Return the sum of the features' variances in the sample."""
        try:
            X = self._new_pipeline().absorb(self._sample.X)
        except InputError:
            return 0.0
        if isinstance(X, list):
            return sum(value * value for row in X for value in row.values()) / len(X)
        return _total_variance(X.matrix if isinstance(X, NamedRows) else X)

    def _new_pipeline(self) -> Pipeline:
        return Pipeline([transform.fresh() for transform in self.transforms], Perceptron())


def _counted(y: np.ndarray) -> Counter[Hashable]:
    if y.dtype == object:
        return Counter(y.tolist())
    labels, counts = np.unique(y, return_counts=True)
    return Counter(dict(zip(labels.tolist(), counts.tolist(), strict=True)))


def _row_of_new_label(y: np.ndarray, known: set[Hashable], rank: int) -> int:
    """Return the row of the label that is the `rank`-th, from 0, to be new."""
    labels = y.tolist()
    new = [label for label in dict.fromkeys(labels) if label not in known]
    return labels.index(new[rank])


def _total_variance(matrix: Matrix) -> float:
    with np.errstate(all="ignore"):
        if isinstance(matrix, np.ndarray):
            return float(matrix.var(axis=0).sum())
        size = min(matrix.nnz, _SAMPLE_VALUES)
        values = matrix.data[:size]
        _, columns = np.unique(matrix.indices[:size], return_inverse=True)
        sums = np.bincount(columns, values)
        n = max(int(np.searchsorted(matrix.indptr, size)), 1)
        return float(values @ values / n - sums @ sums / n**2)
