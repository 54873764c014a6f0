"""The names that `onlinelin` offers at its top, but for `train` and `compare`, which are built on these."""

from onlinelin import kernels, links, losses
from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.step import PASS, Round, Step, decay, step
from onlinelin.errors import DivergenceError, FileError, InputError, OnlinelinError, ParameterError, TooWideError
from onlinelin.learners.alma import ALMA
from onlinelin.learners.linear_threshold import (
    BalancedWinnow,
    LinearThreshold,
    NormalizedWinnow,
    PNormPerceptron,
    Winnow,
)
from onlinelin.learners.multiclass import Multiclass, OneVsRest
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
from onlinelin.learners.structured import StructuredPerceptron
from onlinelin.model.learner import Learner
from onlinelin.model.rule_learner import Classifier, Regressor
from onlinelin.model.saving import load
from onlinelin.model.trace import Trace

__all__ = [
    "ALMA",
    "AROW",
    "PASS",
    "ROMMA",
    "SCW",
    "SGD",
    "BalancedWinnow",
    "Classifier",
    "DivergenceError",
    "FileError",
    "InputError",
    "KernelPerceptron",
    "Learner",
    "LinearThreshold",
    "MarginPerceptron",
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
    "Regressor",
    "Round",
    "SGDRegressor",
    "SecondOrderPerceptron",
    "Step",
    "StructuredPerceptron",
    "TooWideError",
    "Trace",
    "VotedPerceptron",
    "Winnow",
    "decay",
    "kernels",
    "links",
    "load",
    "losses",
    "step",
]
