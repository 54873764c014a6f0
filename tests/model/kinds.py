"""One model of each kind, with a stream in which features and classes keep arriving."""

import pickle
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import onlinelin as ol
from onlinelin.features import BagOfWords, Crosses, Fourier, Hasher, Pipeline, Standardizer, Table
from tests.zoo import GAUSSIAN, Counting, Relaxation, Scaled, laplacian

OWN = {"rule": [Relaxation, Counting], "transform": Scaled, "kernel": laplacian}


class Kind(NamedTuple):
    model: ol.Model
    row: Callable
    """(random generator, round) -> an example."""
    bad_row: object
    has_many_classes: bool = False

    def examples(self, rng, start, n):
        X = [self.row(rng, t) for t in range(start, start + n)]
        return X, [self.label(rng, x, t) for t, x in enumerate(X, start)]

    def label(self, rng, x, t):
        if self.model.task == "tagging":
            return [f"tag{rng.integers(2 + t // 20)}" for _ in x]
        if self.model.task == "regression":
            return float(rng.normal())
        has_many = self.has_many_classes or self.model.task == "multiclass"
        return f"class{rng.integers(2 + t // 15)}" if has_many else int(rng.integers(2))


def named(rng, t):
    return {f"f{j}": float(rng.normal()) for j in rng.integers(4 + t // 2, size=4)}


def dense(rng, t):
    return rng.normal(size=5)


def text(rng, t):
    return " ".join(named(rng, t))


def raw(rng, t):
    cells = {
        "size": float(rng.normal()) if rng.random() < 0.8 else None,
        "shop": int(rng.integers(2 + t // 4)),
        "city": f"c{rng.integers(2 + t // 3)}",
        "at": f"2024-{rng.integers(1, 13):02}-03 {rng.integers(24):02}:00",
        "note": text(rng, t),
    }
    return cells | {f"late{t // 30}": float(rng.normal())}


def sentence(rng, t):
    return [list(named(rng, t)) for _ in range(rng.integers(1, 4))]


NAN_BY_NAME = {"never seen": 1.0, "f0": np.nan}
NOT_A_SIZE = {"city": "never seen", "new": "key", "size": "large"}
RAW = Table(categorical=["shop"], text=["note"], numeric=["size"])
NAN_BY_PLACE = np.array([1.0, 2.0, np.nan, 4.0, 5.0])

KINDS = {
    "averaged": Kind(ol.Perceptron(average=True), named, NAN_BY_NAME),
    "romma": Kind(ol.ROMMA(), dense, NAN_BY_PLACE),
    "winnow": Kind(ol.BalancedWinnow(), dense, NAN_BY_PLACE),
    "arow": Kind(ol.AROW(covariance="full"), named, NAN_BY_NAME),
    "regressor": Kind(ol.PassiveAggressiveRegressor(), named, NAN_BY_NAME),
    "perceptron": Kind(ol.Multiclass(), named, NAN_BY_NAME),
    "polynomial": Kind(ol.KernelPerceptron(budget=7), named, NAN_BY_NAME),
    "kernel": Kind(ol.KernelPerceptron(laplacian), dense, NAN_BY_PLACE),
    "state": Kind(ol.OneVsRest(Counting()), named, NAN_BY_NAME),
    "standardised": Kind(Pipeline(Standardizer(), ol.Multiclass()), named, NAN_BY_NAME),
    "standardised-pa": Kind(Pipeline(Standardizer(), ol.PassiveAggressive(kernel=GAUSSIAN)), dense, NAN_BY_PLACE),
    "hashed": Kind(Pipeline([Standardizer(), Hasher(4)], ol.Perceptron()), named, NAN_BY_NAME),
    "text": Kind(Pipeline(BagOfWords(2), ol.Perceptron()), text, 7),
    "own-transform": Kind(Pipeline([Scaled(), Standardizer()], ol.Perceptron()), named, NAN_BY_NAME),
    "table-perceptron": Kind(Pipeline(RAW.fresh(), ol.Multiclass()), raw, NOT_A_SIZE),
    "table-standardised": Kind(Pipeline([RAW.fresh(), Standardizer()], ol.Multiclass()), raw, NOT_A_SIZE),
    "table-hashed": Kind(Pipeline([RAW.fresh(), Hasher(4)], ol.Perceptron()), raw, NOT_A_SIZE),
    "any-classes": Kind(ol.AnyClasses(), named, NAN_BY_NAME, has_many_classes=True),
    "committee": Kind(ol.Committee([ol.FTRL(), Pipeline(Hasher(4), ol.SGD("logistic"))]), named, NAN_BY_NAME),
    "auto": Kind(ol.Auto(), named, {"never seen": 1.0, "f0": np.inf}, has_many_classes=True),
    "table-auto": Kind(Pipeline(RAW.fresh(), ol.Auto()), raw, NOT_A_SIZE, has_many_classes=True),
    "auto-regressor": Kind(ol.AutoRegressor(), dense, np.nan_to_num(NAN_BY_PLACE, nan=np.inf)),
    "crossed-perceptron": Kind(
        Pipeline(Crosses([("f0", "f1"), ("f1", "f2", "f0")], 4), ol.Perceptron()), named, NAN_BY_NAME
    ),
    "fourier": Kind(Pipeline(Fourier(0.2, 8), ol.Perceptron()), dense, NAN_BY_PLACE),
    "projectron": Kind(ol.OneVsRest(ol.Projectron(GAUSSIAN, 0.8)), named, NAN_BY_NAME),
    "forgetron": Kind(ol.OneVsRest(ol.Forgetron(GAUSSIAN, 9)), dense, NAN_BY_PLACE),
    "tagger": Kind(ol.StructuredPerceptron(), sentence, [["never seen"], [7]]),
}
EACH_KIND = [
    pytest.param(kind, id=name, marks=pytest.mark.xdist_group(name.split("-")[-1])) for name, kind in KINDS.items()
]


def assert_equal_models(model, other, X):
    """Kernel learners multiply blocks of rows, and so agree only to rounding."""
    facts = ("n_seen", "n_errors", "n_mistakes", "n_updates", "classes", "feature_names")
    assert [getattr(model, fact) for fact in facts] == [getattr(other, fact) for fact in facts]
    tolerance = 1e-9 if hasattr(model, "support") else 0
    np.testing.assert_allclose(model.score_many(X), other.score_many(X), rtol=tolerance, atol=tolerance)


def state_of(model):
    return pickle.dumps(model)
