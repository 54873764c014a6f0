import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import onlinelin as ol
from onlinelin.compat.sklearn import Classifier, Regressor
from onlinelin.extras import import_extra
from onlinelin.features import Pipeline, Table
from tests.zoo import as_frame, stream

# scikit-learn's own Perceptron fails these too: an online learner's weighted row is not a repeated one.
EQUIVALENCE = {
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}
WEIGHTS = {
    "check_sample_weights_list",
    "check_sample_weights_not_overwritten",
    "check_class_weight_classifiers",
}
LEARNERS = [
    ol.Perceptron(),
    ol.PassiveAggressive(),
    ol.ROMMA(),
    ol.KernelPerceptron(),
    ol.AROW(),
    ol.PassiveAggressiveRegressor(),
    ol.SGDRegressor(),
    ol.Auto(),
    ol.AutoRegressor(),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_scikit_learns_checks(learner):
    results = check_estimator((Regressor if learner.task == "regression" else Classifier)(learner), on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    exempt = EQUIVALENCE | (WEIGHTS if isinstance(learner, ol.ROMMA) else set())
    assert {name: error for name, error in failed.items() if name not in exempt} == {}
    assert len(results) > 45


def test_partial_fit_keeps_the_order_and_applies_both_weights():
    (X, y), weights = stream(), np.linspace(0, 2, 120)
    estimator, model = Classifier(ol.Perceptron(), class_weight={1: 3}), ol.Perceptron()
    for rows in (slice(50), slice(50, None)):
        estimator.partial_fit(as_frame(X)[rows], y[rows], [-1, 1], weights[rows])
    model.learn_many(X, y, weight=weights * np.where(y > 0, 3, 1))
    assert_array_equal(estimator.coef_, [model.weights])
    assert_array_equal(estimator.decision_function(as_frame(X)), model.score_many(X))


def test_a_grid_search_reaches_the_kernels_parameters():
    X, y = datasets.make_circles(200, noise=0.05, factor=0.5, random_state=0)
    search = GridSearchCV(
        Classifier(ol.KernelPerceptron(ol.kernels.RBF(1))), {"learner__kernel__gamma": [1e6, 2.0]}
    ).fit(X, y)
    assert (search.best_estimator_.model_.kernel.gamma, search.best_score_ > 0.95) == (2.0, True)


def test_fit_is_a_fair_replacement_even_on_sorted_rows():
    X, y = datasets.load_wine(return_X_y=True)
    peer = linear_model.SGDClassifier(penalty=None, learning_rate="constant", loss="perceptron", eta0=1, random_state=0)
    ours, theirs = (
        cross_val_score(make_pipeline(StandardScaler(), model), X, y).mean()
        for model in (Classifier(ol.Perceptron()), peer)
    )
    assert ours > theirs - 0.03


def test_fit_names_the_users_row_whatever_the_shuffle():
    X, y = stream(40_000)
    assert Classifier(ol.AROW()).fit(X, y).score(X, y) > 0.9
    X[1234, 2] = np.nan
    with pytest.raises(ValueError, match="row 1234: feature 2 is NaN"):
        Classifier(ol.Perceptron()).fit(X, y)


def test_only_the_logistic_loss_has_probabilities():
    X, y = datasets.load_iris(return_X_y=True)
    assert hasattr(Classifier(), "predict_proba")
    assert not hasattr(Classifier(ol.Perceptron()), "predict_proba")
    assert_allclose(Classifier(ol.SGD("logistic")).fit(X, y).predict_proba(X).sum(axis=1), 1)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(ImportError, match=r"onlinelin\[sklearn\]"):
        import_extra("sklearn", "sklearn")


def test_a_parameter_changed_between_partial_fits_is_refused():
    estimator = Classifier(ol.PassiveAggressive()).partial_fit(np.eye(2), [0, 1], classes=[0, 1])
    with pytest.raises(ol.ParameterError, match=r"cannot go on as PassiveAggressive\(C=2\)"):
        estimator.set_params(learner__C=2).partial_fit(np.eye(2), [0, 1])
    assert estimator.fit(np.eye(2), [0, 1]).partial_fit(np.eye(2), [0, 1]).model_.C == 2


def test_a_failed_fit_leaves_the_estimator_unfitted():
    estimator = Classifier(ol.PassiveAggressive()).fit(np.eye(2), ["a", "b"])
    with pytest.raises(ol.InputError):
        estimator.fit([[1, 0], [0, np.nan]], ["c", "d"])
    assert not hasattr(estimator, "classes_")
    with pytest.raises(NotFittedError):
        estimator.predict(np.eye(2))


def raw_table(n=120):
    frame = pd.DataFrame(
        {"size": np.resize([1.5, np.nan, 0.5], n), "town": np.resize(["Oslo", "Graz", None, "Lund"], n)}
    )
    return frame, np.where(frame.town == "Oslo", "north", "south")


@pytest.mark.parametrize(
    "layout", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, np.array, lambda frame: frame.to_dict("records")]
)
def test_a_pipeline_with_a_table_takes_raw_rows(layout):
    frame, y = raw_table()
    estimator = Classifier(Pipeline(Table(), ol.PassiveAggressive()))
    assert estimator.fit(layout(frame), y).score(layout(frame), y) == 1
    assert estimator.partial_fit(layout(frame), y).model_.width == 4
    regressor = Regressor(Pipeline(Table(), ol.PassiveAggressiveRegressor())).fit(layout(frame), 5.0 * (y == "north"))
    assert_allclose(regressor.predict(layout(frame)), 5.0 * (y == "north"), atol=0.2)


def test_raw_rows_are_cross_validated_and_matched_by_name():
    frame, y = raw_table()
    estimator = Classifier(Pipeline(Table(), ol.PassiveAggressive()))
    assert cross_val_score(estimator, frame, y).min() == 1
    assert list(estimator.fit(frame, y).feature_names_in_) == ["size", "town"]
    assert_array_equal(estimator.predict(frame[["town", "size"]]), y)
