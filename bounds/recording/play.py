"""Run a learner on a stream, and log its scores and, as far as memory allows, its weights."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle, islice, pairwise
from typing import Any

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry import problem as problems
from bounds.geometry.kernel_space import KernelFeatures
from bounds.geometry.problem import Problem
from bounds.geometry.solvers import Floats
from bounds.inputs import as_codes, as_matrix, as_signs
from bounds.recording.run import NotApplicable, Path, Run, Settings

# The audit covers the first rounds, up to each of these.
MAX_AUDITED_ROUNDS = 100_000
MAX_WEIGHTS_READ = 2**27
MAX_WEIGHTS_KEPT = 2**24

_FLOAT64, _FLOAT32 = 1e-9, 2e-5


class Recorder:
    """Collects a `Path`, until a limit is reached."""

    def __init__(self, first: Floats) -> None:
        self._states, self._at = [first], [0]

    @property
    def is_full(self) -> bool:
        size, rounds = len(self._states[0]), len(self._at)
        return (
            rounds > MAX_AUDITED_ROUNDS
            or rounds * size > MAX_WEIGHTS_READ
            or len(self._states) * size > MAX_WEIGHTS_KEPT
        )

    def add(self, weights: Floats) -> None:
        if (weights != self._states[-1]).any():
            self._states.append(weights)
        self._at.append(len(self._states) - 1)

    def path(self) -> Path:
        return Path(np.array(self._states), np.array(self._at))


def play(learner: Any, X: Any, y: Any, epochs: int, keywords: Mapping[str, Any], audit: bool) -> Run:
    """Train `learner`, which must be fresh, and return the record."""
    X = as_matrix(X)
    rule = learner.learner if isinstance(learner, ol.Multiclass) else learner
    if (width := getattr(rule, "n_features", None)) and width > X.shape[1] and sparse.issparse(X):
        X.resize(X.shape[0], width)
    if isinstance(rule, ol.Learner) and rule.parameters.get("n_features", 1) is None:
        learner = rule = rule.fresh(n_features=X.shape[1])
    settings = Settings(rule, keywords)
    kind, labels, learner = _labelled(learner, y, X.shape[0], settings)
    settings = Settings(learner.learner if kind == "multiclass" else learner, keywords)
    problem, read = _geometry(learner, kind, X, labels, settings)
    recorder = Recorder(read()) if audit and read else None
    scores, updates = (_play_ours if isinstance(learner, ol.Learner) else _play_theirs)(
        learner, X, labels, epochs, recorder, read
    )
    path = recorder.path() if recorder else None
    truth = np.tile(labels, epochs)
    margins = scores if kind == "multiclass" else scores * truth
    if kind == "regression":
        margins = 1.0 + settings.get("epsilon", 0.0) - np.abs(scores - truth)
    if updates is None:
        updates = margins <= 0
        if path:
            updates[: path.n_rounds] |= path.changed
    shown = path.states[:, : X.shape[1]] if path else scores
    with np.errstate(over="ignore"):
        is_float32 = not isinstance(learner, ol.Learner) and (shown.astype(np.float32) == shown).all()
    return Run(problem, settings, kind, scores, margins, updates, path, _FLOAT32 if is_float32 else _FLOAT64)


def _labelled(learner: Any, y: Any, n: int, settings: Settings) -> tuple[str, Any, Any]:
    """The kind of task, the labels as numbers, and the learner set to take those."""
    if isinstance(learner, ol.Multiclass):
        codes, classes = as_codes(y, n, learner.classes)
        if len(classes) < 2:
            raise ol.InputError("a multiclass check needs at least two classes")
        return "multiclass", codes, learner.fresh(classes=range(len(classes)))
    if isinstance(learner, ol.Regressor) or settings.get("regression", False):
        targets = np.asarray(y).ravel()
        if targets.dtype.kind not in "biuf" or len(targets) != n or not np.isfinite(targets).all():
            raise ol.InputError(f"a regressor needs a finite number as the label of each of the {n:,} rows")
        return "regression", targets.astype(np.float64), learner
    if not isinstance(learner, ol.Classifier):
        return "binary", as_signs(y, n, settings.keywords.get("classes")).astype(int), learner
    needs_sides = type(learner) in (ol.Winnow, ol.NormalizedWinnow)
    signs = as_signs(y, n, learner.parameters["classes"], needs_sides=needs_sides)
    return "binary", signs.astype(int), learner.fresh(classes=(-1, 1))


def _geometry(learner: Any, kind: str, X: Any, labels: Any, settings: Settings) -> tuple[Problem, Any]:
    """The problem, and a function that reads the learner's weights in its space, if that can be done."""
    fit_intercept, kernel = bool(settings.get("fit_intercept", False)), settings.get("kernel", None)
    features = None if kernel is None else KernelFeatures(kernel, X, fit_intercept)
    if features and not features.is_semidefinite:
        raise NotApplicable("the kernel is not positive semidefinite on these rows")
    rows, constant = (features.rows, False) if features else (X, fit_intercept)
    if kind == "multiclass":
        problem = problems.multiclass(rows, labels, len(learner.classes), constant)
    elif kind == "regression":
        problem = problems.regression(rows, labels, constant, settings.get("epsilon", 0.0))
    else:
        problem = problems.binary(rows, labels.astype(np.float64), constant)
    if not features:
        return problem, _reader(learner, X.shape[1], fit_intercept)
    problem.X, problem.publish = X, features.coefficients
    problem.squared = features.squared * (2 if kind == "multiclass" else 1)
    can_read = features.is_complete and isinstance(learner, ol.Learner)
    return problem, (lambda: features.weights(learner)) if can_read else None


def _reader(learner: Any, width: int, fit_intercept: bool) -> Callable[[], Floats] | None:
    if not hasattr(learner, "weights") or isinstance(learner.weights, Mapping):
        return None
    origin, is_ours = np.zeros(width), isinstance(learner, ol.Learner)

    if not is_ours:
        learner.score_one(origin.copy())  # some make their weights when they first see a row

    def read() -> Floats:
        weights = learner.weights
        weights = np.zeros(0) if weights is None else np.asarray(weights)
        state = np.zeros((*weights.shape[:-1], width + fit_intercept))
        if weights.shape[-1] not in (0, width, width + fit_intercept):
            raise ol.InputError(f"the learner has {weights.shape[-1]:,} weights for rows of {width:,} features")
        state[..., : weights.shape[-1]] = weights
        if fit_intercept:
            state[..., -1] = learner.intercept if is_ours else learner.score_one(origin.copy())
        return state.ravel()

    return read


def _play_ours(learner: Any, X: Any, labels: Any, epochs: int, recorder: Recorder | None, read: Any) -> Any:
    scores, updates, n = [], [], len(labels)
    is_multiclass, count = isinstance(learner, ol.Multiclass), 0
    for x, label in islice(cycle(zip(_rows(X), labels.tolist(), strict=True)), n * epochs if recorder else 0):
        if recorder is None or recorder.is_full:
            break
        score = learner.score_one(x)
        scores.append(score[label] - np.delete(score, label).max() if is_multiclass else score)
        learner.learn_one(x, label)
        updates.append(learner.n_updates > count)
        count += updates[-1]
        recorder.add(read())
    done, start = divmod(len(scores), n)
    traces = [learner.learn_many(X[start:], labels[start:])] if start else []
    if left := epochs - done - bool(start):
        traces.append(learner.learn_many(X, labels, epochs=left))
    return (
        np.concatenate([scores, *(trace.scores for trace in traces)]),
        np.concatenate([np.array(updates, bool), *(trace.updates for trace in traces)]),
    )


def _play_theirs(learner: Any, X: Any, labels: Any, epochs: int, recorder: Recorder | None, read: Any) -> Any:
    scores = []
    for _ in range(epochs):
        for row, label in enumerate(labels.tolist()):
            x = problems.dense(X[row : row + 1])[0]
            scores.append(float(learner.score_one(x.copy())))
            learner.learn_one(x.copy(), label)
            if recorder and not recorder.is_full:
                recorder.add(read())
    return np.array(scores), None


def _rows(X: Any) -> Iterator[Any]:
    if not sparse.issparse(X):
        yield from X
        return
    template = X[:1]
    for start, stop in pairwise(X.indptr):
        row = object.__new__(type(template))  # SciPy's own constructor takes longer than the round
        vars(row).update(vars(template), data=X.data[start:stop], indices=X.indices[start:stop])
        row.indptr = np.array([0, stop - start], X.indices.dtype)
        yield row
