"""What `python -m bounds prove` proves: for each theorem, some learners, and the parameters that are left open."""

from typing import NamedTuple

import onlinelin as ol


class Covered(NamedTuple):
    learner: ol.Learner
    for_every: tuple[str, ...] = ()


def _passive_aggressive(variant: str, *for_every: str, regresses: bool = True) -> list[Covered]:
    linear = ol.PassiveAggressive().fresh(variant=variant)
    learners = [linear, linear.fresh(kernel=ol.kernels.Polynomial()), ol.Multiclass(linear)]
    covered = [Covered(learner, for_every) for learner in learners]
    if regresses:
        covered.append(Covered(ol.PassiveAggressiveRegressor().fresh(variant=variant), (*for_every, "epsilon")))
    return covered


_BINARY_PERCEPTRONS = [Covered(ol.Perceptron()), Covered(ol.KernelPerceptron())]
_PERCEPTRONS = [*_BINARY_PERCEPTRONS, Covered(ol.Multiclass())]

COVERAGE: dict[str, list[Covered]] = {
    "novikoff": _PERCEPTRONS,
    "hinge": _PERCEPTRONS,
    "freund-schapire": _PERCEPTRONS,
    "mohri-l1": _PERCEPTRONS,
    "mohri-l2": _PERCEPTRONS,
    "normalised-margin": [Covered(ol.MarginPerceptron(0.5), ("gamma", "epsilon"))],
    "fixed-margin": [Covered(ol.Perceptron(), ("margin",)), Covered(ol.Multiclass(), ("margin",))],
    "linear-hinge": _BINARY_PERCEPTRONS,
    "relative-margin": _BINARY_PERCEPTRONS,
    "average-margin": _BINARY_PERCEPTRONS,
    "pa": _passive_aggressive("PA"),
    "pa-equal-norms": _passive_aggressive("PA"),
    "pa1": _passive_aggressive("PA-I", "C", regresses=False),
    "pa2": _passive_aggressive("PA-II", "C"),
    "pa1-regression": [Covered(ol.PassiveAggressiveRegressor(), ("C", "epsilon"))],
    "romma": [
        Covered(ol.ROMMA()),
        Covered(ol.ROMMA(aggressive=True)),
        Covered(ol.ROMMA(kernel=ol.kernels.Polynomial())),
    ],
    "aggressive-romma": [Covered(ol.ROMMA(aggressive=True))],
    "regret": [
        Covered(ol.SGD("hinge", 0.1), ("rate",)),
        Covered(ol.Multiclass(ol.SGD("hinge", 0.1)), ("rate",)),
        Covered(ol.SGD("squared_hinge", 0.1), ("rate",)),
        Covered(ol.SGDRegressor("squared", 0.1), ("rate",)),
        Covered(ol.SGDRegressor("absolute", 0.1), ("rate",)),
        Covered(ol.SGDRegressor("huber", 0.1), ("rate",)),
    ],
    "squared-hinge": [Covered(ol.SGD("squared_hinge", 0.1), ("rate",))],
    "pegasos": [
        Covered(ol.Pegasos(), ("l2",)),
        Covered(ol.Pegasos(project=True), ("l2",)),
        Covered(ol.Multiclass(ol.Pegasos()), ("l2",)),
    ],
    "tracking": _PERCEPTRONS,
    "tracking-regret": [
        Covered(ol.SGD("hinge", 0.1, radius=1.0), ("rate", "radius")),
        Covered(ol.SGDRegressor("squared", 0.1, radius=1.0), ("rate", "radius")),
    ],
    "projected-perceptron": [Covered(ol.SGD("perceptron", 0.1, radius=1.0), ("rate", "radius"))],
}
