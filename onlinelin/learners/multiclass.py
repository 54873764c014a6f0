"""More than two classes, from any binary rule: jointly, or one class against the rest."""

from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from onlinelin import losses
from onlinelin.data.columns import Columns, as_rows
from onlinelin.data.labels import Label, Labels
from onlinelin.engine import heads
from onlinelin.engine.machine import Design
from onlinelin.engine.state import Floats
from onlinelin.errors import require
from onlinelin.learners.perceptron import Perceptron
from onlinelin.model.learner import MISSED, Learner
from onlinelin.model.rule_learner import ClassesField, Classifier


class ManyClasses(Learner):
    """A row of weights for each class. Only the parameters of `learner` are used, not what it has learnt."""

    learner: Classifier = Perceptron()
    _: KW_ONLY
    classes: Any = ClassesField()
    fit_intercept: bool | None = None

    def __post_init__(self) -> None:
        name = type(self).__name__
        require(isinstance(self.learner, Classifier), f"{name} needs a binary classifier, not {self.learner!r}")
        self.learner = self.learner.fresh(**{} if self.fit_intercept is None else {"fit_intercept": self.fit_intercept})
        super().__post_init__()
        object.__setattr__(self, "fit_intercept", self.learner.fit_intercept)

    def score_one(self, x: Any) -> Floats:
        """The score of each class, in the order of `classes`."""
        scores = np.empty(len(self._targets))
        try:
            last = self._score_shortcuts[type(x)](x, 1, scores)
            if last == last:
                return scores
        except MISSED:
            pass
        return self._score_slowly(x)

    def score_many(self, X: Any) -> Floats:
        """A row of scores for each row, in the order of `classes`."""
        return self._scores(X)

    def predict_one(self, x: Any) -> Label:
        """The class with the highest score, the earliest on a tie; None before any is known."""
        scores = self.score_one(x)
        return self._guesses[scores.argmax() + 1 if len(scores) else 0]

    def predict_proba_many(self, X: Any) -> Floats:
        """For `SGD(loss="logistic")`: a row of probabilities for each row, in the order of `classes`."""
        require(getattr(self.learner, "loss", None) == "logistic", 'only SGD(loss="logistic") gives probabilities')
        logarithms = self._unnormalised_log_probabilities(self.score_many(X))
        return np.exp(logarithms - np.logaddexp.reduce(logarithms, axis=1, keepdims=True))

    def predict_proba_one(self, x: Any) -> dict[Label, float]:
        """For `SGD(loss="logistic")`: the probability of each class."""
        return dict(zip(self.classes, self.predict_proba_many(as_rows(x))[0].tolist(), strict=True))

    def _unnormalised_log_probabilities(self, scores: Floats) -> Floats:
        return scores

    def _new_labels(self) -> Labels:
        return Labels(self.classes or self.learner.parameters["classes"])

    def _new_columns(self) -> Columns:
        return self.learner._new_columns()

    def _running(self) -> Learner:
        running = self.learner._running()
        return self if running is self.learner else self.fresh(learner=running)

    def _takes_weights(self) -> bool:
        return self.learner._takes_weights()

    def _for_each_output(self, array: Floats) -> Any:
        return array


class Multiclass(ManyClasses):
    """One rule on all classes: z is +x in the label's row and −x in its best rival's (Crammer and Singer 2003).

    Args:
        learner: A `Perceptron`, `KernelPerceptron`, `PassiveAggressive`, second-order learner, `Pegasos` or `SGD`.
            `SGD` with the hinge loss follows the categorical hinge, and with the logistic loss is softmax regression.
        classes: All the labels, if they are known. Otherwise a class may first appear at any time.
        fit_intercept: Overrides the learner's.

    A mistake is a round on which the label's score is not strictly the highest. A second-order learner
    keeps one covariance for each class.

    >>> model = Multiclass(Perceptron())
    >>> _ = model.learn_many([[1, 0], [0, 1], [-1, -1]], ["ham", "spam", "phish"], epochs=5)
    >>> model.classes, model.predict_one([-2, -1])
    (('ham', 'spam', 'phish'), 'phish')
    """

    def _check(self) -> None:
        has_head = self.learner._joint_head() is not None
        require(has_head, f"Multiclass has no joint form of {self.learner!r}; use OneVsRest")

    def _design(self, width: int) -> Design:
        return replace(self.learner._design(width), head=self.learner._joint_head() or heads.JOINT)


class OneVsRest(ManyClasses):
    """One binary learner for each class, all trained in one pass. Kernel learners share one store.

    Args:
        learner: Any binary classifier.
        classes: All the labels, if they are known. Otherwise a class's learner starts at its first example.
        fit_intercept: Overrides the learner's.
    """

    def _design(self, width: int) -> Design:
        return replace(self.learner._design(width), head=heads.ONE_VS_REST)

    def _unnormalised_log_probabilities(self, scores: Floats) -> Floats:
        return -losses.logistic(scores)
