"""Every learner beside its reference, and the small streams and layouts that the tests share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import onlinelin as ol
from onlinelin import kernels, links
from tests import reference as ref

WIDTH = 9


class Specimen(NamedTuple):
    model: ol.Learner
    reference: Callable
    """(rows without constant features, labels) -> the reference's rounds."""

    def new(self):
        return self.model.fresh()

    def stream(self, n=120, seed=0):
        X, y = stream(n, seed)
        if isinstance(self.model, ol.Regressor):
            return X, X @ np.linspace(-1, 1, WIDTH) + 0.3 * y
        if self.model.task == "multiclass":
            return X, np.where(y > 0, 0, 1 + (X[:, 0] > 0))
        return X, y


def stream(n=120, seed=0):
    """Rows that are a third zeros and exact in float32, with a few wrong labels."""
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, WIDTH)) * (rng.random((n, WIDTH)) < 0.7)).astype(np.float32).astype(float)
    y = np.where(X @ np.linspace(-1, 1, WIDTH) > 0.2, 1, -1)
    return X, np.where(rng.random(n) < 0.04, -y, y)


def as_dicts(X):
    return [{f"f{j}": value for j, value in enumerate(row) if value} for row in X.tolist()]


def as_frame(X):
    return pd.DataFrame(X, columns=[f"f{j}" for j in range(X.shape[1])])


LAYOUTS = {"dense": np.array, "csr": sparse.csr_array, "dicts": as_dicts, "frame": as_frame}


def positional_weights(model):
    """The weights with the intercept last, in column order whatever order the names were met in."""
    weights = model.weights
    if model.feature_names is not None:
        weights = weights[..., np.argsort(model.feature_names)]
    return np.concatenate([weights, np.expand_dims(model.intercept, -1)], axis=-1) if model.fit_intercept else weights


def with_one(X):
    return np.column_stack([X, np.ones(len(X))])


def linear(rule, *args, **kwargs):
    return lambda X, y: rule(with_one(X), y, *args, **kwargs)


def in_kernel(gram, rule, *args):
    def rounds(X, y):
        yield from rule(ref.kernel_features(gram(X, X) + 1), y, *args)

    return rounds


def cubic(A, B):
    return (0.5 * A @ B.T + 2) ** 3


def gaussian(A, B):
    return np.exp(-0.3 * ((A[:, None] - B[None]) ** 2).sum(axis=2))


def laplacian(A, B):
    return np.exp(-0.3 * np.abs(A[:, None] - B[None]).sum(axis=2))


def wide(X):
    return gaussian(X, X) ** 0.05


def halved_forgetron(X, y):
    for score, fires in ref.forgetron((gaussian(X, X) + 1) / 2, y, 8):
        yield 2 * score, fires


def normalized_winnow(X, y):
    w = yield from ref.normalized_winnow(np.column_stack([with_one(X), -np.ones(len(X))]), y, 0.3)
    return np.append(w[:-2], w[-2] - w[-1])


def one_vs_rest(binary):
    def rounds(X, y):
        runs = [ref.run(binary(X, np.where(y == k, 1, -1))) for k in range(3)]
        for t, label in enumerate(y):
            scores = np.array([run[0][t] for run in runs])
            yield scores[label] - np.delete(scores, label).max(), any(run[1][t] for run in runs)
        return None if runs[0][2] is None else np.array([run[2] for run in runs])

    return rounds


def hinge_slope(score, label):
    return -label * (label * score < 1)


def logistic_slope(score, label):
    return -label / (1 + math.exp(label * score))


def squared_slope(score, label):
    return score - label


class Relaxation(ol.Classifier):
    """A user's own rule."""

    overshoot: float = 1.0

    def rule(self, at):
        if at.margin >= 1:
            return ol.PASS
        return ol.step(self.overshoot * (1 - at.margin) / at.x_squared)


class Counting(ol.Classifier):
    """A user's rule with state: a Perceptron whose steps shrink with the mistakes, and with each feature's."""

    mistakes = ol.state(0.0)
    moves = ol.per_feature(1.0)

    def rule(self, at):
        if at.margin > 0:
            return ol.PASS
        self.mistakes += 1
        return ol.step(at.weight)

    def feature_rule(self, feature):
        feature.weight += feature.push / (feature.moves * math.sqrt(self.mistakes))
        feature.moves += 1


def counting(X, y):
    w, moves, mistakes = np.zeros(X.shape[1]), np.ones(X.shape[1]), 0
    for x, label in zip(X, y, strict=True):
        score = w @ x
        yield score, label * score <= 0
        if label * score <= 0:
            mistakes += 1
            w += label * x / (moves * math.sqrt(mistakes))
            moves += x != 0
    return w


class Scaled(ol.features.Transform):
    """A user's transform with state: each value over the largest that its name has had."""

    largest = ol.state({})

    def transform_one(self, x):
        return {name: value / self.largest.get(name, 1.0) for name, value in x.items()}

    def learn_one(self, x):
        for name, value in x.items():
            self.largest[name] = max(self.largest.get(name, 1.0), abs(value))


CUBIC, GAUSSIAN, THREE = kernels.Polynomial(3, gamma=0.5, coef0=2), kernels.RBF(0.3), {"classes": (0, 1, 2)}
WIDE = kernels.RBF(0.3 * 0.05)

ZOO = {
    "perceptron": Specimen(ol.Perceptron(), linear(ref.perceptron)),
    "fixed-margin": Specimen(ol.Perceptron(margin=2.0), linear(ref.perceptron, 2.0)),
    "normalised-margin": Specimen(ol.MarginPerceptron(0.3), linear(ref.margin_perceptron, 0.3, 0.5)),
    "averaged": Specimen(ol.Perceptron(average=True), linear(ref.averaged_perceptron)),
    "voted": Specimen(ol.VotedPerceptron(), linear(ref.voted_perceptron)),
    "pocket": Specimen(ol.PocketPerceptron(), linear(ref.pocket_perceptron)),
    "polynomial": Specimen(ol.KernelPerceptron(CUBIC), in_kernel(cubic, ref.perceptron)),
    "averaged-rbf": Specimen(ol.KernelPerceptron(GAUSSIAN, average=True), in_kernel(gaussian, ref.averaged_perceptron)),
    "own-kernel": Specimen(ol.KernelPerceptron(laplacian), in_kernel(laplacian, ref.perceptron)),
    "shifting": Specimen(ol.ShiftingPerceptron(2.5), linear(ref.shifting_perceptron, 2.5)),
    "accelerated": Specimen(ol.AcceleratedPerceptron(4.0), linear(ref.accelerated_perceptron, 4.0)),
    "strategic": Specimen(ol.StrategicPerceptron(0.2), lambda X, y: ref.strategic_perceptron(X, y, 0.2)),
    "forgetron": Specimen(ol.Forgetron(GAUSSIAN, 8), halved_forgetron),
    "projectron": Specimen(ol.Projectron(WIDE, 0.3, True), lambda X, y: ref.projectron(wide(X) + 1, y, 0.3, True)),
    "weighted-majority": Specimen(
        ol.WeightedMajority(0.7, n_features=WIDTH), lambda X, y: ref.weighted_majority(X, y, 0.7)
    ),
    "hedge": Specimen(ol.Hedge(0.4, 0.01, n_features=WIDTH), lambda X, y: ref.hedge(X, y, 0.4, 0.01, 1)),
    "signed-gradient": Specimen(
        ol.ExponentiatedGradient(size=6.0, n_features=WIDTH), linear(ref.signed_exponentiated_gradient, None, 6.0)
    ),
    "identity-link": Specimen(ol.LinearThreshold(links.Identity()), linear(ref.perceptron)),
    "winnow": Specimen(ol.Winnow(1.5, n_features=WIDTH), lambda X, y: ref.winnow(X, y, 1.5, WIDTH)),
    "normalized-winnow": Specimen(ol.NormalizedWinnow(0.3, n_features=WIDTH), normalized_winnow),
    "balanced-winnow": Specimen(ol.BalancedWinnow(0.3, n_features=WIDTH), linear(ref.balanced_winnow, 0.3)),
    "p-norm": Specimen(ol.PNormPerceptron(3.5), linear(ref.p_norm, 3.5)),
    "pa": Specimen(ol.PassiveAggressive("PA"), linear(ref.passive_aggressive, "PA")),
    "pa1": Specimen(ol.PassiveAggressive("PA-I", 0.2), linear(ref.passive_aggressive, "PA-I", 0.2)),
    "pa2": Specimen(ol.PassiveAggressive("PA-II", 0.2), linear(ref.passive_aggressive, "PA-II", 0.2)),
    "kernel-pa": Specimen(ol.PassiveAggressive(kernel=GAUSSIAN), in_kernel(gaussian, ref.passive_aggressive, "PA-I")),
    "romma": Specimen(ol.ROMMA(), linear(ref.romma)),
    "aggressive-romma": Specimen(ol.ROMMA(aggressive=True), linear(ref.romma, True)),
    "noisy-romma": Specimen(ol.ROMMA(aggressive=True, noise=0.5), linear(ref.romma, True, 0.5)),
    "kernel-romma": Specimen(ol.ROMMA(True, 0.1, GAUSSIAN), in_kernel(gaussian, ref.romma, True, 0.1)),
    "alma": Specimen(ol.ALMA(), linear(ref.alma, 0.9, 8**0.5 / 0.9, 2**0.5, 2)),
    "alma-4": Specimen(ol.ALMA(0.7, 2.0, 1.0, 4), linear(ref.alma, 0.7, 2.0, 1.0, 4)),
    "pegasos": Specimen(ol.Pegasos(0.05), linear(ref.pegasos, 0.05, False)),
    "projected-pegasos": Specimen(ol.Pegasos(0.05, project=True), linear(ref.pegasos, 0.05, True)),
    "sgd": Specimen(ol.SGD(schedule="constant"), linear(ref.sgd, hinge_slope, None)),
    "normalised-sgd": Specimen(ol.SGD(l2=0.01), linear(ref.normalised_sgd, hinge_slope, 0.01, False)),
    "ftrl": Specimen(ol.FTRL(0.5, 1.0, 0.4, 0.2), linear(ref.ftrl, 0.5, 1.0, 0.4, 0.2)),
    "kalman": Specimen(ol.Kalman(variance=2.0, drift=0.01), linear(ref.kalman, 2.0, True, 0.01)),
    "full-kalman": Specimen(ol.Kalman("full", 2.0), linear(ref.kalman, 2.0, False, 0.0)),
    "decaying-sgd": Specimen(
        ol.SGD("logistic", 0.5, "decaying", 0.1), linear(ref.sgd, logistic_slope, 0.5, "decaying", 0.1)
    ),
    "projected-sgd": Specimen(ol.SGD(rate=0.5, radius=1.5), linear(ref.sgd, hinge_slope, 0.5, "constant", 0, 1.5)),
    "kernel-sgd": Specimen(
        ol.SGD("logistic", 0.5, l2=0.02, kernel=GAUSSIAN),
        in_kernel(gaussian, ref.sgd, logistic_slope, 0.5, "constant", 0.02),
    ),
    "adagrad": Specimen(ol.SGD("hinge", 0.5, "adagrad", 0.1), linear(ref.sgd, hinge_slope, 0.5, "adagrad", 0.1)),
    "second-order": Specimen(
        ol.SecondOrderPerceptron(2.0, covariance="full"), linear(ref.second_order_perceptron, 2.0)
    ),
    "diagonal-second-order": Specimen(ol.SecondOrderPerceptron(2.0), linear(ref.diagonal_second_order_perceptron, 2.0)),
    "arow": Specimen(ol.AROW(2.0, covariance="full"), linear(ref.arow, 2.0, False)),
    "diagonal-arow": Specimen(ol.AROW(2.0), linear(ref.arow, 2.0, True)),
    "cw": Specimen(ol.SCW("CW", covariance="full"), linear(ref.scw, "CW", 1, 0.75, False)),
    "scw2": Specimen(ol.SCW("SCW-II", 0.5, 0.9, covariance="full"), linear(ref.scw, "SCW-II", 0.5, 0.9, False)),
    "diagonal-scw1": Specimen(ol.SCW("SCW-I", 0.5), linear(ref.scw, "SCW-I", 0.5, 0.75, True)),
    "pa-regressor": Specimen(ol.PassiveAggressiveRegressor("PA-II"), linear(ref.pa_regression, "PA-II", 1, 0.1)),
    "sgd-regressor": Specimen(ol.SGDRegressor(schedule="constant"), linear(ref.sgd, squared_slope, None)),
    "normalised-regressor": Specimen(ol.SGDRegressor(l2=0.01), linear(ref.normalised_sgd, squared_slope, 0.01, True)),
    "kalman-regressor": Specimen(ol.KalmanRegressor(variance=2.0), linear(ref.ridge, 2.0, False)),
    "unit-free-regressor": Specimen(ol.KalmanRegressor(variance=2.0, unit_free=True), linear(ref.ridge, 2.0, True)),
    "own-rule": Specimen(Relaxation(), linear(ref.passive_aggressive, "PA")),
    "own-state": Specimen(Counting(), linear(counting)),
    "joint-perceptron": Specimen(ol.Multiclass(**THREE), linear(ref.joint, 3, lambda m, q: 1 if m <= 0 else None)),
    "joint-pa": Specimen(
        ol.Multiclass(ol.PassiveAggressive("PA"), **THREE),
        linear(ref.joint, 3, lambda m, q: (1 - m) / q if m < 1 else None),
    ),
    "joint-arow": Specimen(ol.Multiclass(ol.AROW(covariance="full"), **THREE), linear(ref.joint_arow, 3, 1, False)),
    "softmax": Specimen(ol.Multiclass(ol.SGD("logistic", 0.2, l2=0.1), **THREE), linear(ref.softmax, 3, 0.2, 0.1)),
    "softmax-kalman": Specimen(ol.Multiclass(ol.Kalman("full"), **THREE), linear(ref.softmax_kalman, 3, 1.0, False)),
    "any-classes": Specimen(ol.AnyClasses(**THREE), linear(ref.softmax_kalman, 3, 1.0, True)),
    "ovr-averaged": Specimen(
        ol.OneVsRest(ol.Perceptron(average=True), **THREE), one_vs_rest(linear(ref.averaged_perceptron))
    ),
    "ovr-kernel-romma": Specimen(
        ol.OneVsRest(ol.ROMMA(kernel=GAUSSIAN), **THREE), one_vs_rest(in_kernel(gaussian, ref.romma))
    ),
}
