"""Small batches take a quick path after the first few. It must be the general one in all but time."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.features import Pipeline, Standardizer
from tests.model.kinds import state_of
from tests.zoo import ZOO, stream

pytestmark = pytest.mark.xdist_group("perceptron")
LAYOUTS = pytest.mark.parametrize("layout", [np.array, np.asfortranarray, sparse.csr_array])


def warmed(model, X, y):
    for _ in range(6):
        model.learn_many(X, y)
        model.predict_many(X)
    return model


@LAYOUTS
@pytest.mark.parametrize("name", ["perceptron", "joint-perceptron", "pa-regressor"])
def test_small_batches_equal_one_large_one(name, layout, monkeypatch):
    X, y = ZOO[name].stream(400)
    whole, pieces = ZOO[name].new(), ZOO[name].new()
    expected = whole.learn_many(layout(X), y)
    for start in range(0, 400, 20):
        part = slice(start, start + 20)
        trace = pieces.learn_many(layout(X[part]), y[part])
        for column in ("scores", "guesses", "errors", "updates"):
            assert_array_equal(getattr(trace, column), getattr(expected, column)[part])
        assert trace.converged == (not trace.updates.any())
        pieces.predict_many(layout(X[part]))
    scores = whole.score_many(layout(X))
    monkeypatch.setattr("onlinelin.engine.chain.run", None)
    assert_array_equal(pieces.score_many(layout(X[:20])), scores[:20])
    assert len(pieces.learn_many(layout(X[:20]), y[:20], trace=False)) == 0


@LAYOUTS
@pytest.mark.parametrize("model", [ol.Perceptron(), Pipeline(Standardizer(), ol.Perceptron())], ids=repr)
def test_a_bad_row_or_label_changes_nothing(model, layout):
    X, y = stream(20)
    bad = np.where(np.arange(20)[:, None] == 7, np.nan, X)
    for rows, labels, cause in (
        (bad, y, "row 7: feature 0 is NaN"),
        (X, [*y[:19], 5], "row 19"),
        (X, y[:9], "20 rows"),
    ):
        before = state_of(warmed(model := model.fresh(), layout(X), y))
        with pytest.raises(ol.InputError, match=cause):
            model.learn_many(layout(rows), labels)
        assert state_of(model) == before
    with pytest.raises(ol.InputError, match="row 7: feature 0 is NaN"):
        warmed(model, layout(X), y).predict_many(layout(bad))


def test_a_divergence_names_its_row_and_keeps_those_before():
    model = warmed(ol.SGDRegressor(rate=1.0, fit_intercept=False), np.zeros((3, 1)), np.zeros(3))
    with pytest.raises(ol.DivergenceError, match="row 2"):
        model.learn_many(np.array([[1.0], [1.0], [1e150]]), np.ones(3))
    assert model.n_seen == 20


def test_corrupt_or_unsorted_sparse_rows_go_to_the_general_path():
    X, y = stream(20)
    model = warmed(ol.Perceptron(), sparse.csr_array(X), y)
    twin = warmed(ol.Perceptron(), sparse.csr_array(X), y)
    backwards = sparse.csr_array(X[:, ::-1])
    backwards.indices = X.shape[1] - 1 - backwards.indices
    assert_array_equal(model.learn_many(backwards, -y).scores, twin.learn_many(sparse.csr_array(X), -y).scores)
    backwards.indptr[5] = 10**6
    with pytest.raises(ol.InputError, match="corrupt"):
        warmed(model, sparse.csr_array(X), y).learn_many(backwards, y)
