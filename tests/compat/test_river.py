import numpy as np
import pandas as pd
import pytest
from river import checks, drift, evaluate, metrics, preprocessing

import onlinelin as ol
from onlinelin.compat.river import Classifier, Regressor
from onlinelin.features import Pipeline, Table
from tests.compat.test_sklearn import LEARNERS, raw_table
from tests.zoo import as_dicts, stream


@pytest.mark.parametrize("learner", [*LEARNERS, ol.Multiclass(ol.SGD("logistic", 0.2, l2=0.1))], ids=repr)
def test_rivers_checks(learner):
    checks.check_estimator((Regressor if learner.task == "regression" else Classifier)(learner))


def test_progressive_validation_in_a_pipeline_equals_ours():
    X, y = stream(500)
    rows, labels = as_dicts(X), (y > 0).tolist()
    score = evaluate.progressive_val_score(
        zip(rows, labels, strict=True),
        preprocessing.Binarizer(dtype=float) | Classifier(ol.Perceptron()),
        metrics.Accuracy(),
    )
    errors = ol.Perceptron().learn_many(X > 0, labels).errors
    assert score.get() == pytest.approx(1 - errors[1:].mean())


@pytest.mark.parametrize("learner", [None, ol.Perceptron(), ol.SGD("logistic", rate=1e3)], ids=repr)
def test_a_probability_is_never_0_or_1_and_favours_the_guess(learner):
    X, y = stream()
    model = Classifier(learner)
    for x, label in zip(as_dicts(X), (y > 0).tolist(), strict=True):
        model.learn_one(x, label)
        probabilities = model.predict_proba_one(x)
        assert all(0 < own < 1 for own in probabilities.values())
        assert sum(probabilities.values()) == pytest.approx(1)
        assert max(probabilities, key=probabilities.get) == model.predict_one(x)


def test_a_drift_wrapper_replaces_the_model():
    X, y = stream(3000)
    model = drift.DriftRetrainingClassifier(Classifier(ol.AROW()), drift.binary.DDM(), train_in_background=False)
    for t, (x, label) in enumerate(zip(as_dicts(X), (y > 0).tolist(), strict=True)):
        assert model.learn_one(x, label != (t > 1500)) is None
    assert 0 < model.model.model.n_seen < 1500


def test_a_trained_model_keeps_its_weights_and_a_clone_starts_afresh():
    model = ol.Perceptron()
    model.learn_many([{"a": 1.0}, {"b": 1.0}], [True, False])
    adapter = Classifier(model)
    assert [adapter.predict_one({name: 1.0}) for name in "ab"] == [True, False]
    assert adapter.clone().predict_one({"a": 1.0}) is None


def test_a_pipeline_with_a_table_takes_raw_rows():
    frame, y = raw_table()
    frame["shop"] = pd.Categorical(np.resize([7, 22], len(y)))
    batch, single = (Classifier(Pipeline(Table(), ol.PassiveAggressive())) for _ in range(2))
    batch.learn_many(frame, pd.Series(y))
    single.learn_many(frame[:1], y[:1])
    for x, label in zip(frame[1:].to_dict("records"), y[1:], strict=True):
        single.learn_one(x, label)
    assert single.model.weights.tolist() == batch.model.weights.tolist()
    assert "shop=22" in single.model.feature_names
    assert batch.predict_many(frame[["town"]])[:2].tolist() == ["north", "south"]
