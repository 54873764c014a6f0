import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import streams
from tests.bounds import outside

pytestmark = pytest.mark.xdist_group("bounds")
X, y = streams.noisy(streams.separable(300, 4, 0.3), 0.02)
WEIGHTS = np.resize([0.5, 0.0, 2.0, 1.0, 0.0], 300)


class Pegasos:
    """A round of weight 0 leaves it as it was, unless it `counts_every_round`."""

    l2 = 0.1
    counts_every_round = False

    def __init__(self):
        self.weights = np.zeros(4)
        self.t = 0

    def score_one(self, x):
        return self.weights @ x

    def learn_one(self, x, y, weight=1.0):
        if weight or self.counts_every_round:
            self.t += 1
            pull = weight * y * (y * self.score_one(x) < 1)
            self.weights = (1 - 1 / self.t) * self.weights + pull * x / (self.l2 * self.t)


def test_a_round_of_weight_zero_is_as_if_it_had_not_come():
    weighted = bounds.check(Pegasos, X, y, theorems="pegasos", weight=WEIGHTS)["pegasos"]
    kept = WEIGHTS > 0
    without = bounds.check(Pegasos, X[kept], y[kept], theorems="pegasos", weight=WEIGHTS[kept])["pegasos"]
    assert weighted.verdict == "holds"
    assert weighted.observed == pytest.approx(without.observed)


def test_a_learner_that_moves_on_a_round_of_weight_zero_is_caught():
    restless = outside.variant(Pegasos, "Restless", counts_every_round=True)
    assert "weight 0" in bounds.check(restless, X, y, theorems="pegasos", weight=WEIGHTS)["pegasos"].reason


@pytest.mark.parametrize("audit", [True, False])
def test_mistakes_count_by_their_weights(audit):
    report = bounds.check(ol.Perceptron(), X, y, epochs=2, weight=WEIGHTS, audit=audit)
    mistakes = ol.Perceptron().learn_many(X, y, epochs=2, weight=WEIGHTS).mistakes
    assert report.ok
    assert report["hinge"].observed == np.tile(WEIGHTS, 2) @ mistakes


def test_weights_that_nothing_covers_are_not_passed_over():
    assert "importance weights" in bounds.check(ol.ALMA(), X, y, weight=2.0)["alma"].reason
    with pytest.raises(ol.InputError, match="takes no importance weights"):
        bounds.check(ol.ROMMA(), X, y, weight=2.0)
    with pytest.raises(ol.InputError, match="takes no importance weights"):
        bounds.check(outside.Perceptron, X, y, theorems="hinge", weight=2.0)
    with pytest.raises(ol.InputError, match=r"row 1.*not negative"):
        bounds.check(ol.Perceptron(), X, y, weight=np.resize([1, -1], 300))
