"""What the rows seen so far say about the task."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from onlinelin.data.cells import RawRows
from onlinelin.data.columns import Columns
from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError, InputError, Message, Option
from onlinelin.features import Pipeline, Transform
from onlinelin.features.table import table_of
from onlinelin.io.examples import Examples, Matrix
from onlinelin.io.options import Schema
from onlinelin.limits import MAX_CLASSES
from onlinelin.public import Perceptron
from onlinelin.training.order import Runs, counted

_MOST_WHOLE_CLASSES = 20
_SAMPLE_VALUES = 200_000
_FEWEST_DOUBTED = 8  # classes, if most rows have one of their own
SORTED = Message(
    "the labels come in long runs, so the progressive figures flatter the model, and the last class is favoured; ",
    "if the rows are not in time order, use ",
    Option("shuffle", True),
)
_OTHER_LABEL = Message("; if another column is the label, name it with ", Option("label"))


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
        self.column: str | None = None
        """What the label's column is called, in a table."""
        self._source = ""
        self._runs = Runs()

    def add(self, examples: Examples) -> None:
        y = examples.y
        self.n_rows += len(examples)
        self.n_missing += examples.n_missing
        self.is_tagging = isinstance(y, list)
        self.column = (examples.schema or {}).get("label")
        self._source = examples.source
        if not isinstance(y, np.ndarray) or self.fraction_at or len(self.counts) > MAX_CLASSES:
            return
        self.is_numeric = y.dtype.kind in "if"
        if y.dtype.kind == "f" and (is_fraction := y != np.floor(y)).any():
            self.fraction_at = examples.place(int(is_fraction.argmax()))
            return
        self._runs.add(y)
        n_known = len(self.counts)
        known = set(self.counts) if n_known <= _MOST_WHOLE_CLASSES else set()
        self.counts.update(counted(y))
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
            labels = f"{self._too_many_at}: {self._called} are more than {_MOST_WHOLE_CLASSES} different whole numbers"
            raise self._classes_or_amounts(labels)
        return "multiclass" if self.third_at else "binary"

    def crowding(self, *, is_label_named: bool) -> FileError | None:
        """Return an error if most rows have a class of their own."""
        n = len(self.counts)
        if self.fraction_at or n < _FEWEST_DOUBTED or 2 * n <= self.n_rows:
            return None
        cause = f"{self._source}: {self._called} have {n:,} different values in {self.n_rows:,} rows"
        if self.is_numeric:
            return self._classes_or_amounts(cause)
        advice = Message("if they are classes, say ", Option("task", "multiclass"), _OTHER_LABEL)
        return FileError(Message(f"{cause}; ", advice)) if self.column and not is_label_named else None

    def twins(self) -> FileError | None:
        """Return an error if two labels seem to be spellings of one."""
        firsts: dict[str, str] = {}
        for label in self.counts:
            if isinstance(label, str) and firsts.setdefault(_plain(label), label) != label:
                pair = f"{firsts[_plain(label)]!r:.60} and {label!r:.60}"
                advice = Message("spell them alike, or if they are two classes, say ", Option("task", "multiclass"))
                return FileError(Message(f"{self._source}: {self._called} include both {pair}; ", advice))
        return None

    def sameness(self) -> Message | None:
        """Return a message if there are several rows, and all have one label."""
        if len(self.counts) != 1 or self.fraction_at or self.n_rows < 2:
            return None
        cause = f"{self._source}: {self._called} are all {next(iter(self.counts))!r:.60}, so there is nothing to learn"
        return Message(cause, _OTHER_LABEL if self.column else "")

    @property
    def _called(self) -> str:
        if self.column is None:
            return "the labels"
        is_numbered = re.fullmatch(r"column \d+", self.column)
        return f"the labels in {self.column}" if is_numbered else f"the labels in column {self.column!r}"

    def _classes_or_amounts(self, cause: str) -> FileError:
        advice = Message("say which, with ", Option("task", "multiclass"), " or ", Option("task", "regression"))
        return FileError(
            Message(f"{cause}, which could be classes or amounts; ", advice, _OTHER_LABEL if self.column else "")
        )

    @property
    def are_text(self) -> bool:
        return any(isinstance(label, str) for label in self.counts)

    @property
    def is_sorted(self) -> bool:
        return not self.fraction_at and self._runs.are_long(self.counts)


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
        self.notes = list(sample.notes)
        self.is_provisional = False
        """Whether a slow pipe has so far brought too few rows for a good plan."""
        self.label_size = 0.0
        """The root mean square of numeric labels."""
        self.label_spread = 0.0
        """Their standard deviation."""
        self._sample = sample
        self._columns = Columns()
        self._width = 0
        self._unmeasured: Examples | None = None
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
        """Count these rows' features, but not their labels. The last rows wait until the width is asked for."""
        self._measure()
        self._unmeasured = None if self.labels.is_tagging else examples

    @property
    def width(self) -> int:
        self._measure()
        return self._width

    def schema_as_learnt(self) -> Schema | None:
        """Return how to read another file, with a table that knows the columns of the rows so far."""
        self._measure()
        table = table_of(self._pipeline)
        return self.schema | {"table": table} if self.schema and table else self.schema

    def _measure(self) -> None:
        examples = self._unmeasured
        self._unmeasured = None
        if examples is None:
            return
        with suppress(InputError):  # training will name the row
            X = self._pipeline.absorb(examples.X)
            is_table = isinstance(examples.X, RawRows) and isinstance(X, list | NamedRows)
            width = self._columns.convert(X, None, learning=True).batch.width if is_table else X.shape[1]
            self._width = max(self._width, width)

    def spread(self) -> float:
        """Return the sum of the features' variances in the sample."""
        try:
            X = self._new_pipeline().absorb(self._sample.X)
        except InputError:
            return 0.0
        return _total_variance(X.matrix if isinstance(X, NamedRows) else X)

    def _new_pipeline(self) -> Pipeline:
        return Pipeline([transform.fresh() for transform in self.transforms], Perceptron())


def _plain(label: str) -> str:
    """Return a label without a last stop, and with wide letters narrow. The readers see to letter case."""
    return unicodedata.normalize("NFKC", label).rstrip(".")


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
