"""The Perceptron (Rosenblatt 1958), and its margin, kernel, averaged, voted and pocket forms."""

import math
from collections.abc import Callable

from onlinelin import kernels
from onlinelin.engine import observers
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT
from onlinelin.engine.machine import Design
from onlinelin.engine.observers import Observer
from onlinelin.engine.spaces import Space
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.model.learner import Learner
from onlinelin.model.parameters import Count, NotNegative, Positive, Seed, Share
from onlinelin.model.rule_learner import Classifier


class MistakeDriven(Classifier):
    """The rule that the Perceptrons and the Winnows share: on a mistake, add y·x."""

    def rule(self, at: Round) -> Step:
        return step(at.weight) if at.margin <= 0.0 else PASS


class Perceptron(Classifier):
    """If y·w·x ≤ margin, then w += y·x.

    Args:
        margin: The threshold β of Krauth and Mézard (1987). At 0 this is Rosenblatt's rule.
        average: Predict with the mean of the weights after each round (Freund and Schapire 1999).

    It has no learning rate: from w = 0, one would change no prediction. On data that no hyperplane
    separates, the weights never settle; the average does.

    >>> model = Perceptron()
    >>> model.learn_one([1, 0], +1), model.learn_one([0, 2], -1), model.predict_one([0, 1])
    (None, 1, -1)
    >>> model.weights, model.intercept
    (array([ 1., -2.]), 0.0)
    """

    margin: NotNegative = 0.0
    average: bool = False

    def rule(self, at: Round) -> Step:
        return step(at.weight) if at.margin <= self.margin else PASS

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.average if self.average else observers.running

    def _running(self) -> Learner:
        return self.fresh(average=False) if self.average else self

    def _joint_head(self) -> Head:
        return JOINT


class MarginPerceptron(Classifier):
    """If y·w·x ≤ (1 − epsilon)·gamma·‖w‖, then w += y·x (Blum's lecture notes).

    Args:
        gamma: A margin that some unit vector is known to reach.
        epsilon: The share of it that may be given up.

    A pass with no update leaves a geometric margin above (1 − epsilon)·gamma. If gamma is too large,
    updates never stop.
    """

    gamma: Positive
    epsilon: Share = 0.5

    def rule(self, at: Round) -> Step:
        wanted = (1.0 - self.epsilon) * self.gamma * math.sqrt(at.w_squared)
        return step(at.weight) if at.margin <= wanted else PASS

    def _needs(self) -> frozenset[str]:
        return frozenset({"w_squared"})


class KernelPerceptron(MistakeDriven):
    """If y·f(x) ≤ 0, then f += y·K(x, ·) (Aizerman, Braverman and Rozonoer 1964).

    Args:
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`.
        average: Predict with the mean of f after each round.
        budget: Store at most this many examples, evicting one at random to admit another
            (Cavallanti, Cesa-Bianchi and Gentile 2007).
        seed: Decides the evictions.

    An example met again adds to its coefficient. Without a budget, noisy data grows the store, and with it
    the cost of a round, without end.
    """

    kernel: kernels.KernelLike = kernels.Polynomial(degree=2)
    average: bool = False
    budget: Count | None = None
    seed: Seed = 0

    _uses_kernel = True

    def _check(self) -> None:
        super()._check()
        kernels.require_kernel(self.kernel)

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.average if self.average else observers.running

    def _design(self, width: int) -> Design:
        return kernels.kernelised(super()._design(width), self.kernel, budget=self.budget, seed=self.seed)

    def _running(self) -> Learner:
        return self.fresh(average=False) if self.average else self

    def _joint_head(self) -> Head:
        return JOINT


class VotedPerceptron(MistakeDriven):
    """Each of the Perceptron's past weight vectors votes, once for each round it lasted (Freund and Schapire 1999).

    Args:
        kernel: The paper's experiments use a polynomial one.

    The score is the mean vote, from −1 to 1. Every update is stored and read again for each prediction;
    `Perceptron(average=True)` does about as well at a fixed cost.
    """

    kernel: kernels.KernelLike = kernels.Linear()

    _uses_kernel = True

    def _check(self) -> None:
        super()._check()
        kernels.require_kernel(self.kernel)

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.vote

    def _design(self, width: int) -> Design:
        return kernels.kernelised(super()._design(width), self.kernel, merges=False).but(has_weights=False)

    def _running(self) -> Learner:
        return KernelPerceptron(**self.parameters)


class PocketPerceptron(MistakeDriven):
    """Predict with the Perceptron's weights that had the longest run without a mistake (Gallant 1990).

    Rows should come in random order. There is no ratchet, which would need the whole training set.
    """

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.pocket

    def _running(self) -> Learner:
        return Perceptron(**self.parameters)
