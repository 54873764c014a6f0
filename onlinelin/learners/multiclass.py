"""More than two classes, from any binary rule: jointly, or one class against the rest."""

from dataclasses import KW_ONLY
from typing import Annotated, Any

from onlinelin.data.columns import Columns
from onlinelin.data.labels import GrowingLabels, Labels
from onlinelin.engine.heads.many import ONE_VS_REST
from onlinelin.engine.heads.odds import GROWING_ODDS
from onlinelin.engine.machine import Design
from onlinelin.engine.state import Floats
from onlinelin.errors import require
from onlinelin.learners.kalman import Kalman
from onlinelin.learners.perceptron import Perceptron
from onlinelin.limits import MAX_CLASSES
from onlinelin.model.learner import Learner
from onlinelin.model.parameters import Range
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
        changes = {} if self.fit_intercept is None else {"fit_intercept": self.fit_intercept}
        self.learner = self.learner.fresh(**changes)
        super().__post_init__()
        self.fit_intercept = self.learner.fit_intercept

    def declared(self, name: str) -> Floats:
        """Return the state that the rule declares under this name, with an entry for each class."""
        require(name in self.learner._declared, f"{self.learner!r} declares no state named {name!r}")
        return self._read_declared(self.learner._declared[name])

    @property
    def has_probabilities(self) -> bool:
        return self.learner.has_probabilities

    @property
    def takes_weights(self) -> bool:
        return self.learner.takes_weights

    @property
    def wrapped(self) -> Classifier:
        return self.learner

    def _new_labels(self) -> Labels:
        return Labels(self.classes or self.learner.parameters["classes"])

    def _new_columns(self) -> Columns:
        return self.learner._new_columns()

    def _running(self) -> Learner:
        running = self.learner._running()
        return self if running is self.learner else self.fresh(learner=running)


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
        return self.learner._design(width).but(head=self.learner._joint_head())


class OneVsRest(ManyClasses):
    """One binary learner for each class, all trained in one pass. Kernel learners share one store.

    Args:
        learner: Any binary classifier.
        classes: All the labels, if they are known. Otherwise a class's learner starts at its first example.
        fit_intercept: Overrides the learner's.
    """

    def _design(self, width: int) -> Design:
        return self.learner._design(width).but(head=ONE_VS_REST)

    def _has_separate_odds(self) -> bool:
        return True


class AnyClasses(ManyClasses):
    """A `Kalman` that is binary until a third label arrives, and from then on has a softmax over all the classes.

    Args:
        learner: A `Kalman`.
        classes: All the labels, if they are known.
        fit_intercept: Overrides the learner's.
        most_classes: Past this many it abstains, with a score of zero for each, so that its cost stays bounded.

    At the third label, each of the first two classes takes half of the weights so far. Its `task`, and the shape of
    its scores, change then.
    """

    learner: Classifier = Kalman()
    _: KW_ONLY
    most_classes: Annotated[int, Range(at_least=3, at_most=MAX_CLASSES)] | None = None

    def _check(self) -> None:
        require(type(self.learner) is Kalman, f"AnyClasses needs a Kalman, not {self.learner!r}; use Multiclass")

    def _new_labels(self) -> Labels:
        return GrowingLabels(self.classes or self.learner.parameters["classes"])

    def _design(self, width: int) -> Design:
        settings = {"most_classes": self.most_classes} if self.most_classes else {}
        return self.learner._design(width).but(head=GROWING_ODDS, settings=settings)


def for_many_classes(learner: Classifier, classes: Any, *, one_vs_rest: bool = False) -> ManyClasses:
    """Return the joint form of a rule if it has one, and else one learner for each class."""
    kind = OneVsRest if one_vs_rest or learner._joint_head() is None else Multiclass
    return kind(learner, classes=classes)
