"""Rows and labels that are unusual, but have one meaning or none."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import onlinelin as ol
from tests.zoo import stream

pytestmark = pytest.mark.xdist_group("perceptron")


def test_a_list_of_rows_is_read_as_learn_one_reads_each():
    X, y = stream(30)
    series = [pd.Series(x, list("abcdefghi")).sample(frac=1, random_state=t) for t, x in enumerate(X)]
    for rows in (series, [sparse.csr_array(x[None]) for x in X], [[Fraction(value) for value in x] for x in X]):
        batch, single = ol.Perceptron(), ol.Perceptron()
        batch.learn_many(rows, y)
        for x, label in zip(rows, y, strict=True):
            single.learn_one(x, label)
        assert batch.feature_names == single.feature_names
        assert_array_equal(batch.weights, single.weights)


def test_a_masked_value_is_never_learnt():
    rows = [np.ma.array([1.0, 2.0]), np.ma.array([3.0, 4.0], mask=[0, 1])]
    with pytest.raises(ol.InputError, match="row 1: feature 1 is NaN"):
        ol.Perceptron().learn_many(rows, [0, 1])


def test_a_lazy_frame_is_named():
    import dask.dataframe
    import polars

    frame = pd.DataFrame({"a": [1.0, 2.0]})
    for lazy, advice in ((dask.dataframe.from_pandas(frame, 1), "compute"), (polars.LazyFrame(frame), "collect")):
        with pytest.raises(ol.InputError, match=rf"is lazy.*X\.{advice}\(\)"):
            ol.Perceptron().learn_many(lazy, [0, 1])


def test_a_number_past_floats_is_our_error():
    with pytest.raises(ol.InputError, match="row 1: the label of 1,329 bits"):
        ol.PassiveAggressiveRegressor().learn_many([[1.0], [2.0]], [1, 10**400])
    for row in ({"a": 10**400}, [10**400]):
        with pytest.raises(ol.InputError, match="is infinite"):
            ol.Perceptron().learn_one(row, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda value: ol.PassiveAggressive(C=value),
        lambda value: ol.PassiveAggressive(value),
        lambda value: ol.Perceptron(average=value),
        lambda value: ol.SGD(value),
        lambda value: ol.KernelPerceptron(budget=value),
    ],
)
@pytest.mark.parametrize("value", [np.array([1, 2]), 10**400, [1]], ids=["array", "huge", "list"])
def test_a_parameter_of_the_wrong_kind_is_our_error(make, value):
    with pytest.raises(ol.ParameterError, match="must be"):
        make(value)


@pytest.mark.parametrize("labels", [[2**63 + 1, 2**63 + 3], [-1, 2**63 + 1], [10**30, 10**30 + 1], ["a", "a\0"]])
def test_labels_come_back_whole(labels):
    model = ol.Multiclass(classes=None)
    trace = model.learn_many(np.eye(2), labels, epochs=5)
    assert model.predict_many(np.eye(2)).tolist() == trace.guesses[-2:].tolist() == labels


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    def refuse(size):
        raise MemoryError

    rows = sparse.csr_array((np.ones(3), [0, 1, 2 * 10**8], [0, 1, 2, 3]))
    model = ol.Multiclass()
    zeros = np.zeros
    monkeypatch.setattr(np, "zeros", lambda size, *rest: refuse(size) if np.prod(size) > 10**8 else zeros(size, *rest))
    with pytest.raises(ol.InputError, match="GB, more than there is"):
        model.learn_many(rows, [0, 1, 2])
    assert model.classes == ()


def test_a_token_may_be_a_dict_as_for_python_crfsuite():
    as_dicts = [[{"word": "dog", "is_title": False, "bias": 1.0, "next": {"word": "barks"}, "ends": ["g", "og"]}]]
    model = ol.StructuredPerceptron()
    model.learn_many(as_dicts, [["NOUN"]])
    assert model.feature_names == ["word:dog", "bias", "next:word:barks", "ends:g", "ends:og"]
    with pytest.raises(ol.InputError, match=r"'length' has the value 0\.5"):
        model.predict_one([{"length": 0.5}])
