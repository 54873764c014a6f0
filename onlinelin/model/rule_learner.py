"""Learners that are one rule: the bases of the built-in learners, and of yours."""

import numbers
from collections.abc import Callable
from dataclasses import KW_ONLY, field, replace
from typing import Any, ClassVar

from onlinelin.data.labels import BinaryLabels, Label, Labels, Numbers
from onlinelin.engine import heads
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces import Space, euclidean
from onlinelin.engine.step import Round, Step
from onlinelin.jit.compiler import jitable, may_read
from onlinelin.model.learner import Learner


class ClassesField:
    """`classes` as a parameter, and after that the labels that the model knows."""

    def __get__(self, learner: Any, owner: Any = None) -> Any:
        if learner is None:
            return None
        if not hasattr(learner, "_labels"):
            return learner._given_classes
        return tuple(label for label in learner._labels.classes if label is not None)

    def __set__(self, learner: Any, classes: Any) -> None:
        learner._given_classes = None if classes is None else tuple(getattr(classes, "tolist", lambda: classes)())


class RuleLearner(Learner):
    fit_intercept: bool = field(default=True, kw_only=True)

    # The default can carry out any step. A rule that never shrinks w or reads its norm can use a simpler one.
    _space: ClassVar[Space] = euclidean.scaled(tracks_norm=True)

    def rule(self, at: Round) -> Step:
        """The step to take this round.

        It is compiled by Numba, and `self` then has only the numeric attributes that the rule names.
        """
        raise NotImplementedError

    def _check(self) -> None:
        self._require_choice("fit_intercept", (True, False))

    def _rule(self) -> Callable[..., Step]:
        return type(self).rule

    def _takes_weights(self) -> bool:
        return may_read(self._rule(), "weight")

    def _design(self, width: int) -> Design:
        rule = self._rule()
        attributes = {name: getattr(self, name, None) for name in rule.__code__.co_names}
        settings = {name: float(value) for name, value in attributes.items() if isinstance(value, numbers.Real)}
        return Design(jitable(rule), settings, self._space, ledger={"constants": int(self.fit_intercept)})


class Classifier(RuleLearner):
    """A binary classifier. To add one, subclass this with its parameters as fields, and write `rule`.

    Every classifier takes `fit_intercept`, for a constant feature 1 that counts in ‖x‖², and
    `classes=(negative, positive)`.
    """

    _: KW_ONLY
    classes: Any = ClassesField()

    def predict_one(self, x: Any) -> Label:
        """The label for one example: None before any is known, and the only known one until there is a second."""
        _, negative, positive = self._guesses
        is_positive = self.score_one(x) > 0 or negative is None
        return positive if is_positive and positive is not None else negative

    def _new_labels(self) -> Labels:
        return BinaryLabels(self.classes, None if self._is_symmetric() else type(self).__name__)

    def _is_symmetric(self) -> bool:
        """Whether swapping the labels only negates the scores."""
        return True

    def _joint_head(self) -> heads.Head | None:
        """The head that makes this rule a joint multiclass one, if there is one."""
        return None


class Regressor(RuleLearner):
    """A regressor, whose rule gets prediction − y as the margin, and whose step is along x.

    It has no classes, and counts neither errors nor mistakes.
    """

    classes: ClassVar[tuple[()]] = ()

    def _new_labels(self) -> Labels:
        return Numbers()

    def _design(self, width: int) -> Design:
        return replace(super()._design(width), head=heads.REGRESSION)
