"""Follow the regularised leader, in its proximal form (McMahan et al. 2013)."""

import math

from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import SOFTMAX
from onlinelin.engine.step import Feature, Round, Step, step
from onlinelin.model.component import per_feature
from onlinelin.model.parameters import NotNegative, Positive
from onlinelin.model.rule_learner import Classifier


class FTRL(Classifier):
    """Logistic regression with a rate for each feature, α/(β + √Σg²), whose L1 term makes weights exactly zero.

    Args:
        alpha: α. It suits values near 1, such as categories.
        beta: β.
        l1: The weight of ‖w‖₁, against the summed loss. A weight is zero while its pull is no larger.
        l2: The weight of ½‖w‖², likewise. Both count the intercept.

    It keeps two sums for every feature that it has met. `prune()` forgets those of the zero weights.
    """

    alpha: Positive = 0.1
    beta: NotNegative = 1.0
    l1: NotNegative = 0.0
    l2: NotNegative = 0.0

    _pull = per_feature()  # the paper's −z
    _root = per_feature()  # its √n

    def rule(self, at: Round) -> Step:
        return step(at.weight / (1.0 + math.exp(min(at.margin, 709.0))))

    def feature_rule(self, feature: Feature) -> None:
        root = math.sqrt(feature._root * feature._root + feature.push * feature.push)
        feature._pull += feature.push + (root - feature._root) * (1.0 / self.alpha) * feature.weight
        feature._root = root
        excess = abs(feature._pull) - self.l1
        stiffness = self.l2 + (self.beta + root) * (1.0 / self.alpha)
        feature.weight = math.copysign(excess, feature._pull) / stiffness if min(excess, stiffness) > 0.0 else 0.0

    @property
    def has_probabilities(self) -> bool:
        return True

    def _joint_head(self) -> Head:
        return SOFTMAX
