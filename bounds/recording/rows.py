"""Record a classifier or a regressor, ours or another library's, on rows of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry import problem as problems
from bounds.geometry.kernel_space import Gram, KernelFeatures, gram_of, rounding_of
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Floats, Integers, Rows
from bounds.inputs import OnlineLearner, as_codes, as_importance, as_matrix, as_signs, as_targets
from bounds.libraries import Adapter
from bounds.recording import probing, readers
from bounds.recording.path import Path
from bounds.recording.players import Breakdown, Examples, OurPlayer, Player
from bounds.recording.run import FLOAT32_TOLERANCE, FLOAT64_TOLERANCE, Kind, Run, Ties
from bounds.recording.settings import NotApplicable, Request, Settings

_UNTRAINED_ROWS = 16
_MOST_ROUNDING = 0.01
_TIES_IN_WORDS = {
    "mistake": "a score of 0 is a mistake for both labels",
    "positive": "a score of 0 predicts +1",
    "negative": "a score of 0 predicts −1",
}


class CannotAudit(NotApplicable):
    """The learner's scores are not those of any weights, in the space that it was said to work in."""


@dataclass(eq=False)
class Stopped(Breakdown):
    """A breakdown, with what was known of the stream before it."""

    problem: Problem
    settings: Settings


@dataclass(frozen=True)
class _Subject:
    """A learner, and the stream as it gets it."""

    make: Callable[..., OnlineLearner]
    is_ours: bool
    settings: Settings
    kind: Kind
    examples: Examples
    n_classes: int = 2

    @property
    def width(self) -> int:
        return self.examples.X.shape[1]

    def player(self, learner: OnlineLearner) -> Player:
        return OurPlayer(learner, self.examples) if self.is_ours else Player(learner, self.examples)

    def play(self, examples: Integers, seed: int | None) -> tuple[Floats, Floats]:
        """The scores and margins of a new learner, on these examples in this order."""
        given = self.examples
        chosen = replace(self, examples=Examples(given.X[examples], given.labels[examples], given.importance[examples]))
        scores, _ = chosen.player(self.make() if seed is None else self.make(seed=seed)).play(1, None)
        return scores, _margins(chosen, scores)


def record(make: Callable[..., OnlineLearner], request: Request) -> Run:
    """Train a learner from `make`, which takes a `seed`, and return the record. Raises NotApplicable or Breakdown."""
    subject = _subject(make, request)
    gram = _gram(subject)
    constant = _constant(subject, gram)
    threshold = _threshold(subject, gram)
    features = None if gram is None else KernelFeatures(gram, subject.examples.X, constant)
    problem = _problem(subject, features, constant)

    learner = subject.make()
    player = subject.player(learner)
    untrained_scores = player.untrained_scores(_UNTRAINED_ROWS)
    reader = _reader(subject, learner, features, constant, threshold, request) if request.audit else None
    try:
        scores, path = player.play(request.epochs, reader)
    except Breakdown as breakdown:
        raise Stopped(**vars(breakdown), problem=problem, settings=subject.settings) from None

    tolerance = reader.tolerance if reader else FLOAT64_TOLERANCE
    if _works_in_float32(subject, scores, path):
        tolerance = FLOAT32_TOLERANCE
    tolerance = max(tolerance, rounding_of(subject.settings.get("kernel"), subject.examples.X))
    run = Run(
        problem,
        subject.settings,
        subject.kind,
        scores,
        _margins(subject, scores),
        np.tile(subject.examples.importance, request.epochs),
        path,
        tolerance,
        threshold=threshold,
        has_intercept=bool(constant),
        untrained_margins=_margins(subject, untrained_scores),
        probe_step=lambda: _probe_step(subject, problem),
        source=subject,
    )
    ties = _ties(subject, run)
    run = replace(run, ties=ties, notes=_notes(subject, ties, constant, lacks_audit=request.audit and path is None))
    if path and reader and reader.is_from_scores and run.first_misscored_round is not None:
        raise CannotAudit(
            "its scores are not w·x for any weights w, so no audit can be had; pass kernel= or fit_intercept=True "
            "if it has one, or audit=False to check the bound alone"
        )
    return run


def _subject(make: Callable[..., OnlineLearner], request: Request) -> _Subject:
    X = as_matrix(request.X)
    n = X.shape[0]
    learner = make()
    rule = learner.learner if isinstance(learner, ol.Multiclass) else learner
    stated_width = getattr(rule, "n_features", None)
    if stated_width and stated_width > X.shape[1] and not isinstance(X, np.ndarray):
        X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(n, stated_width))
    settings = Settings(rule, {**_general_form(rule, stated_width or X.shape[1]), **request.keywords})

    changes: dict[str, object] = {}
    kind: Kind
    labels: Integers | Floats
    n_classes = 2
    if isinstance(learner, ol.Multiclass):
        kind = "multiclass"
        labels, classes = as_codes(request.y, n, learner.classes)
        n_classes = len(classes)
        if n_classes < 2:
            raise ol.InputError("a multiclass check needs at least two classes")
        changes["classes"] = range(n_classes)
    elif isinstance(learner, ol.Regressor) or settings.flag("regression"):
        kind = "regression"
        labels = as_targets(request.y, n)
    else:
        kind = "binary"
        labels = _signs(learner, request, n).astype(np.intp)
        changes["classes"] = (-1, 1)

    examples = Examples(X, labels, as_importance(request.weight, n))
    if not isinstance(learner, ol.Learner):
        return _Subject(make, False, settings, kind, examples)
    if learner.parameters.get("n_features", 1) is None:  # so that it has weights before its first row
        changes["n_features"] = X.shape[1]

    def make_ready(seed: int | None = None) -> OnlineLearner:
        untrained = learner if seed is None else cast(ol.Learner, make(seed=seed))
        return untrained.fresh(**changes)

    return _Subject(make_ready, True, settings, kind, examples, n_classes)


def _general_form(rule: object, width: int) -> dict[str, object]:
    if not hasattr(rule, "general_form"):
        return {}
    return dict(zip(("link", "rate", "threshold"), rule.general_form(width), strict=True))


def _signs(learner: OnlineLearner, request: Request, n: int) -> Floats:
    if not isinstance(learner, ol.Classifier):
        return as_signs(request.y, n, cast(Sequence[str] | None, request.keywords.get("classes")))
    sides_differ = learner.has_unlike_sides
    return as_signs(request.y, n, learner.parameters["classes"], sides_differ=sides_differ)


def _gram(subject: _Subject) -> Gram | None:
    kernel = subject.settings.get("kernel")
    if kernel is None:
        return None
    gram = gram_of(kernel)
    if gram is None or not (subject.is_ours or _takes_matrices(gram, subject.examples.X)):
        raise NotApplicable(
            "its kernel is not one of onlinelin.kernels, nor a function k(A, B) that returns the matrix of all pairs "
            "of rows; pass one as kernel="
        )
    if rounding_of(kernel, subject.examples.X) > _MOST_ROUNDING:
        raise NotApplicable("the rows are so large that rounding swamps its kernel; scale them down, or lower gamma")
    return gram


def _takes_matrices(gram: Gram, X: Rows) -> bool:
    try:
        return gram(X[[0, 0, 0]], X[[0, 0]]).shape == (3, 2)
    except ol.InputError:
        raise
    except (TypeError, ValueError):
        return False


def _constant(subject: _Subject, gram: Gram | None) -> float:
    """The value of the constant feature, or 0 for none."""
    settings = subject.settings
    if "constant" in settings.keywords:
        return settings.number("constant")
    stated = float(settings.flag("fit_intercept"))
    if subject.is_ours or (settings.has("fit_intercept") and not stated):
        return stated
    label = 1.0 + 2 * settings.number("epsilon", 0.0) if subject.kind == "regression" else 1
    return probing.find_constant(subject.make, subject.width, gram or _linear_gram, label) or stated


def _linear_gram(A: Rows, B: Rows) -> Floats:
    return A @ B.T


def _threshold(subject: _Subject, gram: Gram | None) -> float:
    if "threshold" in subject.settings.keywords:
        return subject.settings.number("threshold")
    if subject.is_ours or gram is not None or subject.kind != "binary":
        return 0.0
    return probing.find_threshold(subject.make, subject.width)


def _problem(subject: _Subject, features: KernelFeatures | None, constant: float) -> Problem:
    if features is None:
        return _linear_problem(subject, subject.examples.X, constant)
    if not features.is_semidefinite:
        raise NotApplicable("the kernel is not positive semidefinite on these rows")
    squared = 2 * features.squared if subject.kind == "multiclass" else features.squared
    problem = _linear_problem(subject, features.rows, 0.0)
    return replace(
        problem, squared=squared, X=subject.examples.X, publish=features.coefficients, kernel=features.between
    )


def _linear_problem(subject: _Subject, rows: Rows, constant: float) -> Problem:
    labels = subject.examples.labels
    if subject.kind == "multiclass":
        return problems.multiclass(rows, labels.astype(np.intp), subject.n_classes, constant)
    if subject.kind == "regression":
        return problems.regression(rows, labels.astype(np.float64), constant, subject.settings.number("epsilon", 0.0))
    return problems.binary(rows, labels.astype(np.float64), constant)


def _reader(
    subject: _Subject,
    learner: OnlineLearner,
    features: KernelFeatures | None,
    constant: float,
    threshold: float,
    request: Request,
) -> readers.Reader | None:
    if features is None and isinstance(learner, ol.Learner):
        return readers.OurLinear(learner, subject.width, constant)
    if features is None:
        return readers.OutsideLinear(learner, subject.width, constant, threshold)
    if not features.is_complete:
        return None
    if isinstance(learner, ol.Learner) and learner.parameters.get("kernel") is not None:
        return readers.OurKernel(learner, features)
    kind = readers.OutsideKernel if request.has_additive_steps else readers.ScoredKernel
    return kind(learner, features, subject.examples.X)


def _margins(subject: _Subject, scores: Floats) -> Floats:
    """The margins of the first rounds, from their scores."""
    labels = np.resize(subject.examples.labels, len(scores)).astype(np.float64)
    if subject.kind == "regression":
        return 1.0 + subject.settings.number("epsilon", 0.0) - np.abs(scores - labels)
    return scores if subject.kind == "multiclass" else scores * labels


def _works_in_float32(subject: _Subject, scores: Floats, path: Path | None) -> bool:
    """Whether float32 holds all of an outside learner's scores, or all of its weights."""

    def fits(values: Floats, slack: Floats | float) -> bool:
        return bool((np.abs(values.astype(np.float32) - values) <= slack).all())

    if subject.is_ours:
        return False
    if path is None or subject.settings.has("kernel"):
        return fits(scores, 0.0)
    slack = path.resolution * np.abs(path.states).max(axis=1, keepdims=True)
    return fits(scores, 0.0) or fits(path.states[:, : subject.width], slack)


def _probe_step(subject: _Subject, problem: Problem) -> float | None:
    found = subject.player(subject.make()).first_gain()
    if found is None:
        return None
    example, gain = found
    share = 0.5 if subject.kind == "multiclass" else 1.0  # the label's block is half of ‖z‖²
    return float(gain / (share * problem.squared[example]))


def _ties(subject: _Subject, run: Run) -> Ties:
    stated = probing.stated_ties(subject.settings.keywords.get("ties"))
    if subject.kind != "binary":
        return "mistake"
    if stated or subject.is_ours:  # a rule sees only the margin, so it cannot tell the labels apart
        return stated or "mistake"
    if found := probing.find_ties(subject.make, subject.width, run.threshold):
        return found
    if run.path is None:
        return "mistake"
    seen = run.audited
    is_skipped = (seen.margins == 0) & (seen.importance * seen.squared > 0) & ~seen.moved
    return probing.ties_from(frozenset(seen.labels[is_skipped].astype(int).tolist()))


def _notes(subject: _Subject, ties: Ties, constant: float, lacks_audit: bool) -> tuple[str, ...]:
    settings = subject.settings
    notes = list(settings.learner.notes) if isinstance(settings.learner, Adapter) else []
    if subject.kind == "binary" and (not subject.is_ours or ties != "mistake"):
        notes.append(f"ties={ties!r}: {_TIES_IN_WORDS[ties]}")
    if constant != settings.flag("fit_intercept"):
        notes.append(f"constant={constant:.6g}: its intercept is the weight of a constant feature of that value")
    if subject.kind == "regression" and not subject.is_ours and not settings.has("epsilon"):
        notes.append("epsilon=0: none is given, so no error is ignored")
    if lacks_audit and settings.has("kernel"):
        notes.append("no audit: a sample of the rows does not span them all under this kernel, to within rounding")
    elif lacks_audit:
        notes.append("no audit: the rows are too wide to score each basis vector; give the learner a `weights` array")
    return tuple(notes)
