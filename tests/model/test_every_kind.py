"""The promises that every kind of model keeps."""

import copy
import pickle

import numpy as np
import pytest

import onlinelin as ol
from tests.model.kinds import EACH_KIND, OWN, assert_equal_models, state_of

pytestmark = pytest.mark.parametrize("kind", EACH_KIND)


class Run:
    """A model that is put through anything, beside the examples that it should have learnt."""

    def __init__(self, kind, seed, path):
        self.kind = kind
        self.rng = np.random.default_rng(seed)
        self.path = path
        self.model = kind.model.fresh()
        self.learnt = []

    def examples(self, n):
        return self.kind.examples(self.rng, len(self.learnt), n)

    def learn_one(self):
        (x,), (y,) = self.examples(1)
        assert self.model.predict_one(x) == pytest.approx(self.model.learn_one(x, y))
        self.learnt.append((x, y))

    def learn_many(self):
        X, y = self.examples(self.rng.integers(12))
        epochs = self.rng.integers(1, 3)
        self.model.learn_many(X, y, epochs=epochs, trace=self.rng.random() < 0.5)
        self.learnt += list(zip(X, y, strict=True)) * epochs

    def predict(self):
        X, _ = self.examples(3)
        for x, guess in zip(X, self.model.predict_many(X), strict=True):
            assert self.model.predict_one(x) == pytest.approx(guess)
        np.testing.assert_allclose([self.model.score_one(x) for x in X], self.model.score_many(X), atol=1e-9)

    def be_refused(self):
        X, y = self.examples(4)
        calls = [
            lambda: self.model.learn_many([*X[:3], self.kind.bad_row], y),
            lambda: self.model.learn_one(self.kind.bad_row, y[0]),
            lambda: self.model.predict_one(self.kind.bad_row),
            lambda: self.model.learn_many(X, [*y[:3], None]),
            lambda: self.model.learn_one(X[0], None),
            lambda: self.model.learn_many(X, y[:3]),
            lambda: self.model.learn_one(X[0], y[0], weight=-1),
        ]
        with pytest.raises(ol.InputError):
            calls[self.rng.integers(len(calls))]()

    def copy(self):
        self.model = copy.deepcopy(self.model) if self.rng.random() < 0.5 else pickle.loads(pickle.dumps(self.model))

    def save_and_load(self):
        self.model.save(self.path)
        self.model = ol.load(self.path, **OWN)


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_calls_equals_a_plain_replay(kind, seed, tmp_path):
    run, replay = Run(kind, seed, tmp_path / "model"), kind.model.fresh()
    moves = [run.learn_one] * 5 + [run.learn_many, run.predict, run.be_refused] * 2 + [run.copy, run.save_and_load]
    for _ in range(90):
        moves[run.rng.integers(len(moves))]()
        for x, y in run.learnt[replay.n_seen :]:
            replay.learn_many([x], [y])
        assert_equal_models(run.model, replay, run.examples(3)[0])
    assert replay.n_updates > 20


def test_rows_of_weight_zero_leave_the_model_as_it_was(kind):
    if not kind.model.takes_weights:
        with pytest.raises(ol.InputError, match="no sound meaning"):
            kind.model.fresh().learn_many(*kind.examples(np.random.default_rng(0), 0, 2), weight=0)
        return
    rng = np.random.default_rng(0)
    X, y = kind.examples(rng, 0, 120)
    weights = rng.integers(2, size=120) * 1.0
    weights[0] = 0
    kept = np.flatnonzero(weights)
    without, batch, single = (kind.model.fresh() for _ in range(3))
    without.learn_many([X[i] for i in kept], [y[i] for i in kept])
    batch.learn_many(X, y, weight=weights)
    for example in zip(X, y, weights, strict=True):
        single.learn_one(*example)
    for model in (batch, single):
        assert (model.classes, model.n_updates) == (without.classes, without.n_updates)
        np.testing.assert_allclose(model.score_many(X), without.score_many(X), rtol=1e-9, atol=1e-9)


def test_nothing_can_be_set(kind):
    model = kind.model.fresh()
    model.learn_many(*kind.examples(np.random.default_rng(0), 0, 20))
    before = state_of(model)
    for name in ("C", "learner", "weights", "n_seen"):
        with pytest.raises(AttributeError, match="cannot be set"):
            setattr(model, name, 2)
    for name in ("weights", "support", "coefficients", "transitions"):
        if hasattr(model, name):
            with pytest.raises(ValueError, match="read-only"):
                getattr(model, name)[:] = 0
    assert state_of(model) == before


def test_it_says_what_it_is(kind):
    model = kind.model
    assert isinstance(model, ol.Model)
    assert model.task in ("binary", "multiclass", "regression", "tagging")
    assert model.wrapped is getattr(model, "learner", None)
    assert model.has_fixed_width == isinstance(model, ol.BalancedWinnow)
