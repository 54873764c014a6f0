import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as peer

import onlinelin as ol
from onlinelin.evaluation import Progressive, chunks, progressive
from tests.zoo import LAYOUTS, stream


def test_binary_figures_overall_in_a_window_and_over_time():
    (X, y), validation = stream(3000), Progressive(ol.Perceptron(classes=(-1, 1)), window=200)
    for part in np.array_split(np.arange(3000), 7):
        validation.feed(X[part], y[part])
    guesses, metrics = validation.model.fresh().learn_many(X, y).guesses, validation.finish()
    for figures, rows in ((metrics.overall(), slice(None)), (metrics.recent(), slice(-200, None))):
        accuracy = peer.accuracy_score(y[rows], guesses[rows])
        assert figures == pytest.approx(
            {"error_rate": 1 - accuracy, "accuracy": accuracy, "f1": peer.f1_score(y[rows], guesses[rows])}
        )
    rounds, so_far, recent = metrics.curve()
    assert_allclose(so_far, np.cumsum(guesses != y)[rounds - 1] / rounds)
    assert recent[-1] == pytest.approx(metrics.recent()["error_rate"])
    assert len(metrics.plot().lines) == 2


def test_f1_needs_to_know_the_positive_label():
    X, y = stream()
    metrics = progressive(ol.Perceptron(), X, np.where(y > 0, "spam", "ham"))
    assert "f1" not in metrics.overall()
    assert "classes" in metrics.caveat


def test_multiclass_and_regression_figures():
    X, _ = stream(500)
    classes, amounts = X[:, :3].argmax(axis=1), X[:, 0]
    model = ol.Multiclass(classes=(0, 1, 2))
    expected = peer.f1_score(classes, model.fresh().learn_many(X, classes).guesses, average="macro")
    assert progressive(model, X, classes).overall()["macro_f1"] == pytest.approx(expected)
    errors = ol.SGDRegressor().learn_many(X, amounts).scores - amounts
    assert progressive(ol.SGDRegressor(), X, amounts).overall() == pytest.approx(
        {
            "mae": np.abs(errors).mean(),
            "rmse": np.sqrt(np.mean(errors**2)),
            "r2": 1 - np.sum(errors[1:] ** 2) / 500 / amounts.var(),
        }
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_late_label_is_not_used_early(layout):
    (X, y), delay, plain, wrong = stream(), 7, ol.Perceptron(), 0
    for t in range(len(y) + delay):
        wrong += t < len(y) and plain.predict_one(X[t]) != y[t]
        if t >= delay:
            plain.learn_one(X[t - delay], y[t - delay])
    validation, rows = Progressive(ol.Perceptron(), delay=delay), LAYOUTS[layout](X)
    for part in (slice(3), slice(3, 50), slice(50, None)):
        validation.feed(rows[part], y[part])
    assert validation.finish().overall()["error_rate"] == pytest.approx(wrong / len(y))
    assert_array_equal(np.sort(validation.model.weights), np.sort(plain.weights))


def test_chunks_are_those_of_conll_2000():
    assert chunks(["B-NP", "I-NP", "B-NP", "I-VP", "O", "I-NP", None]) == {
        (0, 2, "NP"),
        (2, 3, "NP"),
        (3, 4, "VP"),
        (5, 6, "NP"),
    }


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("E-A E-A O I-A E-A", [(0, 1), (1, 2), (3, 5)]),
        ("S-A S-A B-A I-A E-A I-A", [(0, 1), (1, 2), (2, 5), (5, 6)]),
        ("U-A B-A L-A B-A I-A L-A O", [(0, 1), (1, 3), (3, 6)]),
    ],
)
def test_chunks_end_where_each_scheme_ends_them(tags, spans):
    assert ol.evaluation.chunks(tags.split()) == {(*span, "A") for span in spans}


def test_chunk_f1_counts_chunks_that_are_marked_by_their_ends():
    metrics = ol.evaluation.metrics_for(ol.StructuredPerceptron())
    metrics.update([["E-A", "E-A", "O", "E-A"]], [["I-A", "E-A", "O", "E-A"]])
    assert metrics.overall()["chunk_f1"] == pytest.approx(0.4)


@pytest.mark.parametrize("delay", [0, 3])
def test_log_loss_and_auc_are_scikit_learns(delay):
    X, y = stream(600)
    validation = Progressive(ol.Kalman(classes=(-1, 1)), window=200, delay=delay)
    answers = [validation.feed(X[part], y[part]) for part in np.array_split(np.arange(600), 5)]
    p = np.vstack([answer.probabilities for answer in answers])[:, 1]
    metrics = validation.finish()
    for figures, rows in ((metrics.overall(), slice(None)), (metrics.recent(), slice(-200, None))):
        assert figures["log_loss"] == pytest.approx(peer.log_loss(y[rows], p[rows]))
        assert figures["auc"] == pytest.approx(peer.roc_auc_score(y[rows], p[rows]), abs=1e-3)
    assert metrics.failure is None


def test_the_baseline_is_the_commonest_label_so_far():
    y = np.random.default_rng(0).choice(3, 300, p=[0.3, 0.36, 0.34])
    validation = Progressive(ol.Multiclass(ol.SGD("logistic"), classes=(0, 1, 2)))
    for part in np.array_split(np.arange(300), 7):
        validation.feed(np.random.default_rng(1).normal(size=(len(part), 9)), y[part])
    counts, leader, wrong, loss = np.zeros(3), None, 0, 0.0
    for label in y:
        wrong += leader != label
        loss -= np.log((counts[label] + 0.5) / (counts.sum() + 1.5))
        counts[label] += 1
        leader = label if leader is None or counts[label] > counts[leader] else leader
    baseline = validation.metrics.baseline()
    assert baseline["log_loss"] == pytest.approx(loss / 300)
    assert baseline["error_rate"] == wrong / 300
    assert "no better than guessing the commonest label" in validation.metrics.failure
    held_out = validation.metrics.for_test()
    held_out.test(np.zeros((4, 9)), [0, 1, 2, 2])
    assert held_out.baseline()["log_loss"] == pytest.approx(-np.log((counts[[0, 1, 2, 2]] + 0.5) / 301.5).mean())


def test_r2_and_the_running_mean_survive_a_large_offset():
    X, _ = stream(500)
    y = 1e9 + X[:, 0]
    metrics = progressive(ol.KalmanRegressor(), X, y)
    guesses = ol.KalmanRegressor().learn_many(X, y).scores
    assert metrics.recent()["r2"] == pytest.approx(peer.r2_score(y, [y[0], *guesses[1:]]))
    means = np.cumsum(X[:-1, 0]) / np.arange(1, 500)
    assert metrics.baseline()["mae"] == pytest.approx(np.abs([y[0] - guesses[0], *(X[1:, 0] - means)]).mean())


def test_the_figures_follow_a_model_from_two_classes_to_three():
    X, _ = stream(300)
    metrics = progressive(ol.AnyClasses(), X, X[:, :3].argmax(axis=1))
    assert list(metrics.overall()) == ["error_rate", "accuracy", "macro_f1", "log_loss"]
    assert metrics.overall()["log_loss"] < 0.7 * metrics.baseline()["log_loss"]
