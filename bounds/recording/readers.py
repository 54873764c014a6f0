"""Ways to read a learner's weights after each round, as a vector in the space of its `Problem`.

No reader is trusted: the audit checks every score against the weights that were read.
"""

import math

import numpy as np

import onlinelin as ol
from bounds.geometry.kernel_space import KernelFeatures
from bounds.geometry.rows import Floats, Rows, dense
from bounds.inputs import OnlineLearner
from bounds.recording.path import UNDERFLOW
from bounds.recording.run import FLOAT64_TOLERANCE

MAX_CELLS_PROBED = 2**27
"""The most values that the basis vectors scored in one run may hold."""
_AGREEMENT = 1e-13  # two scores this close, beside their terms, differ only by rounding


class Reader:
    is_from_scores = False
    """Whether the weights were ever worked out on the guess that the score is linear in x."""
    resolution = UNDERFLOW
    tolerance = FLOAT64_TOLERANCE

    def first(self) -> Floats | None:
        """The weights before any round, or None if they cannot be had, which ends the audit."""
        raise NotImplementedError

    def before(self, example: int, x: Rows) -> None:
        """Look at the learner just before it learns x."""

    def after(self, example: int, x: Rows) -> Floats | None:
        """The weights just after it has, or None if they cannot be had, which ends the audit."""
        return self.first()


class OurLinear(Reader):
    """Reads `weights` and `intercept`, with a block for each class."""

    def __init__(self, learner: ol.Learner, width: int, constant: float) -> None:
        self._learner = learner
        self._width = width
        self._constant = constant

    def first(self) -> Floats:
        weights = self._learner.weights
        state = np.zeros((*weights.shape[:-1], self._width + bool(self._constant)))
        known = min(self._width, weights.shape[-1])
        state[..., :known] = weights[..., :known]
        if self._constant:
            state[..., -1] = self._learner.intercept / self._constant
        return state.ravel()


class OurKernel(Reader):
    """Reads `support` and `coefficients`."""

    def __init__(self, learner: ol.Learner, features: KernelFeatures) -> None:
        self._learner = learner
        self._features = features
        self._lengths = np.sqrt(features.squared)
        self._largest_norm = 0.0

    def first(self) -> Floats | None:
        stored = self._features.find(self._learner.support)
        coefficients = self._learner.coefficients
        state = (coefficients @ self._features.rows[stored]).ravel()
        self._largest_norm = max(self._largest_norm, math.sqrt(state @ state))
        term_sizes = float((np.abs(coefficients) @ self._lengths[stored]).sum())
        return state if self._features.can_hold(term_sizes, self._largest_norm) else None


class OutsideLinear(Reader):
    """Reads `weights` if that is an array, or None for zero; else finds the weights by scoring basis vectors.

    That takes a score for each feature. So a step along x is tried first, and kept if it explains the scores of
    a few random rows.
    """

    def __init__(self, learner: OnlineLearner, width: int, constant: float, threshold: float) -> None:
        self._learner = learner
        self._width = width
        self._constant = constant
        self._threshold = threshold
        self._witnesses = np.random.default_rng(0).normal(size=(3, width))
        self._state = np.zeros(width + bool(constant))
        self._seen = (0.0, 0.0)
        self._probes_left = MAX_CELLS_PROBED // width**2

    def first(self) -> Floats | None:
        if (shown := self._shown()) is not None:
            return shown
        is_zero = self._glance(np.ones(self._width)) == (0.0, 0.0)
        return self._state if is_zero else self._probed()

    def before(self, example: int, x: Floats) -> None:
        if self.is_from_scores:
            self._seen = self._glance(x)

    def after(self, example: int, x: Floats) -> Floats | None:
        if (shown := self._shown()) is not None:
            return shown
        seen = self._glance(x)
        if seen == self._seen:
            return self._state
        row = self._with_constant(x)
        stepped = self._state + row * (seen[0] - self._state @ row) / (row @ row)
        if not all(self._explains(stepped, witness) for witness in self._witnesses):
            return self._probed()
        self._state = stepped
        return stepped

    def _glance(self, x: Floats) -> tuple[float, float]:
        """Two products, of which any change in the weights would almost surely change one."""
        return self._product(x), self._product(self._witnesses[0])

    def _explains(self, weights: Floats, x: Floats) -> bool:
        terms = weights * self._with_constant(x)
        return bool(abs(terms.sum() - self._product(x)) <= _AGREEMENT * np.abs(terms).sum())

    def _shown(self) -> Floats | None:
        weights = getattr(self._learner, "weights", "none")
        is_array = isinstance(weights, np.ndarray | list | tuple)
        if weights is None or (is_array and not len(weights)):
            weights = np.zeros(self._width)
        elif not is_array or np.shape(weights) != (self._width,):
            self.is_from_scores = True
            self.resolution = _AGREEMENT * self._width
            return None
        return self._keep(np.array(weights, np.float64))

    def _probed(self) -> Floats | None:
        if not self._probes_left:
            return None
        self._probes_left -= 1
        at_origin = self._score(np.zeros(self._width))
        scores = [self._score(np.eye(1, self._width, feature)[0]) for feature in range(self._width)]
        return self._keep(np.array(scores) - at_origin)

    def _keep(self, weights: Floats) -> Floats:
        if self._constant:
            weights = np.append(weights, self._product(np.zeros(self._width)) / self._constant)
        self._state = weights
        return weights

    def _with_constant(self, x: Floats) -> Floats:
        return np.append(x, self._constant) if self._constant else x

    def _score(self, x: Floats) -> float:
        return float(self._learner.score_one(x.copy()))

    def _product(self, x: Floats) -> float:
        """w·x, with the intercept."""
        return self._score(x) + self._threshold


class OutsideKernel(Reader):
    """Follows the step f ← keep·f + gain·K(x, ·), whose two numbers show in the scores of x and of one other row.

    The other row is the one that best shows the part of f that is orthogonal to x, which only `keep` can change.
    """

    tolerance = 1e-6  # `keep` is a ratio of differences of scores

    def __init__(self, learner: OnlineLearner, features: KernelFeatures, X: Rows) -> None:
        self._learner = learner
        self._features = features
        self._basis_examples = X[features.basis]
        self._state = np.zeros(features.rows.shape[1])
        self._basis_scores = np.zeros(len(features.basis))
        self._other = 0
        self._scores_before = np.zeros(2)
        self._term_sizes = 0.0
        self._largest_norm = 0.0

    def first(self) -> Floats:
        return self._state

    def before(self, example: int, x: Floats) -> None:
        along_x = self._state @ self._features.rows[example] * self._inverse_square(example)
        self._other = int(np.abs(self._basis_scores - along_x * self._features.columns[example]).argmax())
        self._scores_before = self._scores(x)

    def after(self, example: int, x: Floats) -> Floats | None:
        old = self._scores_before
        new = self._scores(x)
        if (new == old).all():
            return self._state
        keep = self._keep(example, old, new)
        if keep is None:
            return None
        gain = (new[0] - keep * old[0]) * self._inverse_square(example)
        self._state = keep * self._state + gain * self._features.rows[example]
        if not np.isfinite(self._state).all():  # the recorder reports it
            return self._state
        self._basis_scores = keep * self._basis_scores + gain * self._features.columns[example]
        self._term_sizes = abs(keep) * self._term_sizes + abs(gain) * math.sqrt(self._features.squared[example])
        self._largest_norm = max(self._largest_norm, math.sqrt(self._state @ self._state))
        return self._state if self._features.can_hold(self._term_sizes, self._largest_norm) else None

    def _keep(self, example: int, old: Floats, new: Floats) -> float | None:
        """The factor by which the orthogonal part changed, or None if that part was too small to measure."""
        overlap = self._features.columns[example, self._other] * self._inverse_square(example)
        old_part = old[1] - overlap * old[0]
        new_part = new[1] - overlap * new[0]
        other_length = math.sqrt(self._features.squared[self._features.basis[self._other]])
        rounding = 1e-14 * (self._term_sizes * other_length + abs(new[1]))
        if not self._term_sizes or abs(new_part - old_part) <= rounding:
            return 1.0
        return None if abs(old_part) <= rounding else float(new_part / old_part)

    def _inverse_square(self, example: int) -> float:
        """1/K(x, x), or 0 for a zero row, along which there is no step."""
        squared = self._features.squared[example]
        return 1 / squared if squared else 0.0

    def _scores(self, x: Floats) -> Floats:
        other = dense(self._basis_examples[self._other : self._other + 1])[0]
        return np.array([float(self._learner.score_one(row.copy())) for row in (x, other)])


class ScoredKernel(Reader):
    """Finds f from the scores of the whole basis. It is slow, but follows a step that removes or projects."""

    tolerance = 1e-6  # the basis may be nearly dependent

    def __init__(self, learner: OnlineLearner, features: KernelFeatures, X: Rows) -> None:
        self._learner = learner
        self._features = features
        self._basis_examples = dense(X[features.basis])
        self._state = np.zeros(features.rows.shape[1])
        self._seen: list[float] = []

    def first(self) -> Floats:
        self._state = self._features.from_scores(np.array(self._scores(*self._basis_examples)))
        return self._state

    def before(self, example: int, x: Floats) -> None:
        self._seen = self._glance(x)

    def after(self, example: int, x: Floats) -> Floats:
        return self._state if self._glance(x) == self._seen else self.first()

    def _glance(self, x: Floats) -> list[float]:
        return self._scores(x, self._basis_examples[0])

    def _scores(self, *rows: Floats) -> list[float]:
        return [float(self._learner.score_one(row.copy())) for row in rows]
