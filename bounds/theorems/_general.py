"""What the theorems about Gentile and Warmuth's general algorithm share."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import onlinelin as ol
from bounds.geometry.potentials import LinkRun
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Theorem
from bounds.theorems._perceptron import is_perceptron

link_run = lru_cache(maxsize=2)(LinkRun)  # a theorem's comparator, sides and audit all read the same one


def link_of(learner: Any) -> tuple[Any, float]:
    """The link and threshold of one of our link learners, else (None, 0)."""
    if not hasattr(learner, "general_form"):
        return None, 0.0
    link, _, threshold = learner.general_form(learner.n_features or 1)
    return link, threshold


class GeneralTheorem(Theorem):
    def is_about(self, learner: Any) -> bool:
        return is_perceptron(learner) or link_of(learner)[0] is not None

    def learners(self) -> list[Any]:
        return [
            ol.Perceptron(),
            ol.KernelPerceptron(),
            ol.LinearThreshold(rate=0.3, threshold=0.5),
            ol.Winnow(),
            ol.NormalizedWinnow(),
            ol.BalancedWinnow(),
            ol.PNormPerceptron(),
        ]

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        return link_run(run).lemma_2(u)
