"""The names that `onlinelin` offers at its top, but for `train` and `compare`, which are built on these."""

from onlinelin import catalog, kernels, links, losses
from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.step import PASS, Feature, Round, Step, decay, step
from onlinelin.errors import DivergenceError, FileError, InputError, OnlinelinError, ParameterError, TooWideError
from onlinelin.learners.accelerated import AcceleratedPerceptron
from onlinelin.learners.alma import ALMA
from onlinelin.learners.auto import Auto, AutoRegressor
from onlinelin.learners.bounded_kernels import Forgetron, Projectron
from onlinelin.learners.committee import Committee
from onlinelin.learners.experts import ExponentiatedGradient, Hedge, WeightedMajority
from onlinelin.learners.ftrl import FTRL
from onlinelin.learners.kalman import Kalman, KalmanRegressor
from onlinelin.learners.linear_threshold import (
    BalancedWinnow,
    LinearThreshold,
    NormalizedWinnow,
    PNormPerceptron,
    Winnow,
)
from onlinelin.learners.multiclass import AnyClasses, Multiclass, OneVsRest
from onlinelin.learners.passive_aggressive import PassiveAggressive, PassiveAggressiveRegressor
from onlinelin.learners.pegasos import Pegasos
from onlinelin.learners.perceptron import (
    KernelPerceptron,
    MarginPerceptron,
    Perceptron,
    PocketPerceptron,
    VotedPerceptron,
)
from onlinelin.learners.romma import ROMMA
from onlinelin.learners.second_order import AROW, SCW, SecondOrderPerceptron
from onlinelin.learners.sgd import SGD, SGDRegressor
from onlinelin.learners.shifting import ShiftingPerceptron
from onlinelin.learners.strategic import StrategicPerceptron
from onlinelin.learners.structured import StructuredPerceptron
from onlinelin.model.base import Model
from onlinelin.model.component import per_feature, state
from onlinelin.model.learner import Learner
from onlinelin.model.rule_learner import Classifier, Regressor
from onlinelin.model.trace import Trace
from onlinelin.saving import load

__all__ = [
    "ALMA",
    "AROW",
    "FTRL",
    "PASS",
    "ROMMA",
    "SCW",
    "SGD",
    "AcceleratedPerceptron",
    "AnyClasses",
    "Auto",
    "AutoRegressor",
    "BalancedWinnow",
    "Classifier",
    "Committee",
    "DivergenceError",
    "ExponentiatedGradient",
    "Feature",
    "FileError",
    "Forgetron",
    "Hedge",
    "InputError",
    "Kalman",
    "KalmanRegressor",
    "KernelPerceptron",
    "Learner",
    "LinearThreshold",
    "MarginPerceptron",
    "Model",
    "Multiclass",
    "NamedRows",
    "NormalizedWinnow",
    "OneVsRest",
    "OnlinelinError",
    "PNormPerceptron",
    "ParameterError",
    "PassiveAggressive",
    "PassiveAggressiveRegressor",
    "Pegasos",
    "Perceptron",
    "PocketPerceptron",
    "Projectron",
    "Regressor",
    "Round",
    "SGDRegressor",
    "SecondOrderPerceptron",
    "ShiftingPerceptron",
    "Step",
    "StrategicPerceptron",
    "StructuredPerceptron",
    "TooWideError",
    "Trace",
    "VotedPerceptron",
    "WeightedMajority",
    "Winnow",
    "decay",
    "kernels",
    "links",
    "load",
    "losses",
    "per_feature",
    "state",
    "step",
]

# A learner needs only its line in the catalog. The imports above are for type checkers.
globals().update(catalog.CLASSES)
__all__ += sorted(catalog.CLASSES.keys() - set(__all__))
