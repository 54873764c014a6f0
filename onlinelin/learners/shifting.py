"""Cavallanti, Cesa-Bianchi and Gentile, "Tracking the best hyperplane with a simple budget Perceptron", 2007."""

from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.model.parameters import NotNegative
from onlinelin.model.rule_learner import Classifier


class ShiftingPerceptron(Classifier):
    """On a mistake, w ← w·k/(k + decay) + y·x, where k counts the earlier mistakes.

    Args:
        decay: The paper's λ; 0 is the Perceptron. For a target of norm Γ that travels a distance P, the bound is best
            at (P/Γ − 1)/2.

    The decay fades as k grows. On a stream that drifts without end, use `PassiveAggressive`, or `SGD` with a `radius`.
    """

    decay: NotNegative = 1.0

    def rule(self, at: Round) -> Step:
        if at.margin > 0.0:
            return PASS
        keep = at.updates / (at.updates + self.decay) if at.updates > 0.0 else 1.0  # w is still zero at first
        return step(at.weight, keep)

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep"})

    def _joint_head(self) -> Head:
        return JOINT
