import numpy as np
import pytest
from scipy import stats

import bounds
import onlinelin as ol
from bounds import streams
from bounds.risk import risk_limit
from tests.bounds import outside

pytestmark = pytest.mark.xdist_group("bounds")
NOISY = streams.noisy(streams.separable(500, 4, 0.3), 0.05)
FORMS = ("hoeffding", "anytime", "kl")


def test_the_limits_are_as_worked_out():
    assert [risk_limit(200, 10_000, 0.05, form, 0.2) for form in FORMS] == pytest.approx(
        [0.0322, 0.0237, 0.0277], abs=5e-5
    )
    assert risk_limit(0, 99, 0.05, "kl", 0.2) == pytest.approx(1 - (0.05 / 100) ** (1 / 99))
    assert [risk_limit(5, 5, 0.05, form, 0.2) for form in FORMS] == [1, 1, 1]


def test_it_fails_no_more_often_than_delta_over_2000_trials():
    """The source has eight rows, so each model's true risk is exact. The models are rebuilt here, from the rule."""
    X, y = streams.separable(8, 2, 0.1)
    y[:2] *= -1
    Z = X * y[:, None]
    learner = ol.Perceptron(fit_intercept=False, classes=(-1, 1))
    draws = np.random.default_rng(0).integers(8, size=(2000, 60))
    weights = np.zeros((2000, 2))
    risks = np.zeros(2000)
    for rows in draws.T:
        risks += ((weights @ X.T > 0) != (y > 0)).mean(axis=1) / 60
        weights += ((weights * Z[rows]).sum(axis=1) <= 0)[:, None] * Z[rows]

    found = [bounds.certificate(learner, X[rows], y[rows], 0.05) for rows in draws]
    errors = np.array([certificate.total_loss for certificate in found])
    assert (risks > [certificate.risk for certificate in found]).mean() <= 0.05
    for form in ("hoeffding", "anytime"):
        assert 0 < (risks > [risk_limit(count, 60, 0.05, form, 0.5) for count in errors]).mean() <= 0.05
    assert (risks > errors / 60).mean() > 0.4


@pytest.mark.parametrize("form", FORMS)
def test_no_fixed_risk_fails_more_often_than_delta(form):
    counts = np.arange(61)
    limits = np.array([risk_limit(count, 60, 0.05, form, 0.5) for count in counts])
    assert 0 < max(stats.binom.pmf(counts[limits <= risk], 60, risk).sum() for risk in limits[limits < 1]) <= 0.05


def test_it_counts_the_errors_and_says_what_it_covers():
    X, y = NOISY
    names = np.where(y > 0, "up", np.where(X[:, 0] > 0, "left", "right"))
    found = bounds.certificate(ol.Multiclass(), X, iter(names))
    assert found.total_loss == ol.Multiclass().learn_many(X, names).errors.sum()
    assert found.risk == risk_limit(found.total_loss, 500, 0.05, "kl", 0.2)
    assert "drawn at random from the 500" in found.covers
    assert "nothing of the last model" in str(found)


def test_another_librarys_ties_are_errors():
    idle = outside.variant(outside.Perceptron, "Idle", fires=lambda self, margin: False)
    assert bounds.certificate(idle, *NOISY).risk == 1
    mistakes = ol.Perceptron(fit_intercept=False).learn_many(*NOISY).mistakes
    assert bounds.certificate(outside.Perceptron, *NOISY).total_loss == mistakes.sum()


def test_a_regressor_needs_a_bounded_loss():
    X, _ = NOISY
    y = 5 * X[:, 0]
    learner = ol.PassiveAggressiveRegressor()
    found = bounds.certificate(learner, X, y, loss=lambda guesses, labels: np.minimum(np.abs(guesses - labels), 1))
    total = np.minimum(np.abs(learner.fresh().learn_many(X, y).scores - y), 1).sum()
    assert found.risk == pytest.approx(total / 500 + np.sqrt(np.log(20) / 1000))
    with pytest.raises(ol.ParameterError, match="needs loss="):
        bounds.certificate(learner, X, y)
    with pytest.raises(ol.InputError, match="from 0 to 1"):
        bounds.certificate(learner, X, y, loss=lambda guesses, labels: np.abs(guesses - labels))


def test_rows_that_are_sorted_by_label_are_refused():
    X, y = NOISY
    order = np.argsort(y)
    with pytest.raises(ol.InputError, match="not in a random order: the label changes on 1 of them"):
        bounds.certificate(ol.Perceptron(), X[order], y[order])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"delta": 0}, "delta"),
        ({"delta": np.nan}, "delta"),
        ({"form": "best"}, "form must be"),
        ({"rate": -1}, "rate"),
        ({"form": "kl", "loss": np.not_equal}, "is for errors"),
        ({"loss": lambda guesses, labels: 0.0}, "for each of the 500 rows"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ol.ParameterError, match=cause):
        bounds.certificate(ol.Perceptron(), *NOISY, **options)
