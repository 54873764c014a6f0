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
        {"mae": np.abs(errors).mean(), "rmse": np.sqrt(np.mean(errors**2))}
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
