"""Shalev-Shwartz, Singer and Srebro, "Pegasos: primal estimated sub-gradient solver for SVM", ICML 2007."""

import math

from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT
from onlinelin.engine.step import Round, Step, decay, step
from onlinelin.model.parameters import Positive
from onlinelin.model.rule_learner import Classifier


class Pegasos(Classifier):
    """Each round w ← (1 − 1/t)·w, and if y·w·x was under 1, w += y·x/(l2·t).

    Args:
        l2: The paper's λ. The intercept is regularised too, as the regret bound needs.
        project: Keep ‖w‖ ≤ 1/√l2.

    It needs about R²/l2 rounds to get near the SVM's solution.
    """

    l2: Positive = 1e-4
    project: bool = False

    def rule(self, at: Round) -> Step:
        keep = 1.0 - 1.0 / at.t if at.t > 1.0 else 1.0  # w is still zero on the first round
        if at.margin >= 1.0:
            return decay(keep)
        return step(at.weight / (self.l2 * at.t), keep, limit=self._radius)

    @property
    def _radius(self) -> float:
        return 1.0 / math.sqrt(self.l2) if self.project else math.inf

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep", "limit"} if self.project else {"keep"})

    def _joint_head(self) -> Head | None:
        return None if self.project else JOINT
