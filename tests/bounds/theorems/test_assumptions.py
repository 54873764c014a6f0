"""Which learners and streams each theorem covers. Outside those it is not applicable, and never violated."""

import numpy as np
import pytest
from scipy import sparse

import bounds
import onlinelin as ol
from bounds import streams
from bounds.catalog import look_up
from bounds.checking import about
from onlinelin.features import BagOfWords, Fourier, Pipeline
from tests.bounds import outside

pytestmark = pytest.mark.xdist_group("bounds")
RBF = ol.kernels.RBF(0.3)
X, Y = streams.noisy(streams.separable(150, 3, 0.5), 0.05)
GROWING = X * np.linspace(1, 3, 150)[:, None]
BINARY = ol.Committee([ol.Kalman(), ol.FTRL()])


@pytest.mark.parametrize(
    ("learner", "name", "word"),
    [
        (ol.SGD(), "regret", "constant step"),
        (ol.SGD(rate=0.5, schedule="normalised"), "regret", "constant step"),
        (ol.SGD("squared_hinge"), "squared-hinge", "constant step"),
        (ol.SGDRegressor(), "regret", "constant step"),
        (ol.SGD(rate=0.5, radius=0.1), "regret", "radius"),
        (ol.SGD("squared_hinge", 0.01, radius=0.1), "squared-hinge", "radius"),
        (ol.SGD("perceptron", 1.0, radius=4.0), "projected-perceptron", "2/R²"),
        (ol.SGD("hinge", schedule="adagrad"), "adagrad", "rate"),
        (ol.KernelPerceptron(budget=3), "hinge", "budget"),
        (ol.KernelPerceptron(budget=3), "tracking", "budget"),
        (ol.Forgetron(RBF, 8), "forgetron-short", "at least 83"),
        (ol.Forgetron(ol.kernels.Linear(), 2), "forgetron", "still grows"),
        (ol.Projectron(RBF, budget=2), "projectron", "store is full"),
        (ol.WeightedMajority(0), "weighted-majority", "never wrong"),
        (ol.ExponentiatedGradient(size=3.0), "exponentiated-gradient", "constant step"),
        (ol.ExponentiatedGradient(1.0, 3.0), "exponentiated-gradient", "4/S²"),
        (ol.AcceleratedPerceptron(), "accelerated", "radius"),
        (ol.KalmanRegressor(unit_free=True), "least-squares", "unit_free"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_option_that_is_not_covered_is_named(learner, name, word):
    report = bounds.check(learner, GROWING, Y)
    assert report[name].verdict == "not-applicable"
    assert word in report[name].reason
    assert "violated" not in {result.verdict for result in report.values()}


def test_the_accelerated_perceptron_is_told_the_rho_that_it_needs():
    stream = streams.basis(4)
    assert "= 16" in bounds.check(ol.AcceleratedPerceptron(fit_intercept=False), *stream)["accelerated"].reason
    assert bounds.check(ol.AcceleratedPerceptron(16, fit_intercept=False), *stream, epochs=100).ok


def test_the_random_budget_needs_rows_that_do_not_repeat():
    learner = ol.KernelPerceptron(budget=12)
    assert bounds.check(learner, X, Y)["random-budget"].verdict == "holds"
    assert "comes twice" in bounds.check(learner, X, Y, epochs=2)["random-budget"].reason


def test_a_projectron_whose_store_has_room_is_covered_however_many_its_mistakes():
    learner = ol.Projectron(RBF, 0.3, budget=10)
    trained = learner.fresh()
    assert trained.learn_many(X, Y).mistakes.sum() > 10 > len(trained.support)
    assert bounds.check(learner, X, Y)["projectron"].verdict != "not-applicable"


def test_halving_that_stops_while_an_expert_is_perfect_is_violated():
    def fail(self, x, y):
        raise ZeroDivisionError

    stops = outside.variant(outside.Perceptron, "Stops", beta=0, learn_one=fail)
    assert bounds.check(stops, *streams.halving(3), theorems="weighted-majority")["weighted-majority"].broken_at == 1


def test_a_forgetron_that_rounding_has_lost_track_of_raises_no_alarm():
    rows, labels = streams.noisy(streams.separable(1000, 2, 0.5), 0.2)
    result = bounds.check(ol.Forgetron(RBF, 8), 0.1 * rows, labels)["forgetron"]
    assert result.verdict == "vacuous"
    assert 0 < result.audited_rounds < 1000


def test_another_librarys_forgetron_is_audited_from_its_scores():
    def hidden(budget):
        return lambda: outside.Hidden(ol.Forgetron(RBF, budget), kernel=RBF, budget=8, fit_intercept=True)

    assert bounds.check(hidden(8), X, Y, theorems="forgetron")["forgetron"].audited_rounds == 150
    assert bounds.check(hidden(9), X, Y, theorems="forgetron")["forgetron"].proof_failure


def test_descent_on_fourier_features_keeps_its_regret_bound():
    report = bounds.check(Pipeline(Fourier(2.0, 32), ol.SGD(rate=0.5)), *streams.circles(200))
    assert report["regret"].verdict == "holds"
    assert len(report["regret"].comparator) == 2 * 32 + 1


class Automatic(Pipeline):
    def __repr__(self):
        return "Automatic()"


def test_a_committee_is_checked_through_a_pipeline_on_raw_rows():
    texts = ["win a prize", "lunch at noon", "a prize for lunch", "noon"] * 10
    labels = ["spam", "ham", "spam", "ham"] * 10
    model = Automatic(BagOfWords(), BINARY)
    report = bounds.check(model, texts, labels)
    chances = model.fresh().learn_many(texts, labels, trace="probabilities").probabilities
    assert report.learner == "Automatic()"
    assert report["committee"].verdict == "holds"
    assert report["committee"].observed == pytest.approx(-np.log(chances[np.arange(40), np.arange(40) % 2]).sum())
    assert [theorem.name for theorem in about(model)] == ["committee"]


def test_a_committees_new_classes_are_left_out():
    labels = np.where(np.arange(150) < 40, Y, np.where(X[:, 0] > 0, Y, 5 * Y))
    committee = ol.Committee([ol.AnyClasses(), ol.AnyClasses(ol.Kalman(variance=10))])
    result = bounds.check(committee, X, labels)["committee"]
    assert result.verdict == "holds"
    assert (np.diff(result.observed_by_round) == 0).sum() == 2


def test_importance_weights_are_covered_only_where_they_are_stated():
    weight = np.resize([0, 1, 2.5], 150)
    assert "importance" in bounds.check(BINARY, X, Y, weight=weight)["committee"].reason
    assert bounds.check(ol.KalmanRegressor(), X, Y, weight=weight).ok


@pytest.mark.parametrize("name", ["hedge", "weighted-majority", "exponentiated-gradient", "forgetron"])
def test_sparse_rows_give_the_same_bound(name):
    learner = look_up(name).learners()[0]
    rows = X * (np.abs(X) > 0.3)
    found, due = (bounds.check(learner, given, Y)[name] for given in (sparse.csr_array(rows), rows))
    assert found.verdict == due.verdict != "violated"
    assert found.bound == pytest.approx(due.bound)


@pytest.mark.parametrize("name", ["hedge", "weighted-majority", "exponentiated-gradient"])
def test_a_panel_that_is_already_trained_is_not_accused(name):
    learner = look_up(name).learners()[0].fresh()
    learner.learn_many(X, -Y)
    trained = outside.Hidden(learner, **learner.parameters)
    assert "trained" in bounds.check(trained, X, Y, theorems=name)[name].reason


def test_targets_of_the_wrong_shape_are_refused():
    with pytest.raises(ol.InputError, match="a row for each of the 150 examples"):
        bounds.check(ol.ShiftingPerceptron(), X, Y, targets=X[:5])
