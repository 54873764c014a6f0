from itertools import combinations_with_replacement, product

import numpy as np
import pytest

import onlinelin as ol
from onlinelin.features import Crosses, Hasher, Pipeline, Table

CROSSES = [("a", "b"), ("b", "b"), ("c", "a", "b")]


def rows(n=40, seed=0):
    rng = np.random.default_rng(seed)
    names = ["a=1", "a=2", "b^x", "b^y", "b^z", "c", "ab=1", "other"]
    return [{str(name): rng.normal() for name in rng.permutation(names)[: rng.integers(9)]} for _ in range(n)]


def spelt_out(row):
    """The products, each under a name of its own."""
    a, b, c = (sorted(name for name in row if name.replace("^", "=").split("=")[0] == own) for own in "abc")
    factors = [*product(a, b), *combinations_with_replacement(b, 2), *product(a, b, c)]
    return row | {" ".join(names): np.prod([row[name] for name in names]) for names in factors}


def test_with_room_enough_it_learns_as_the_products_spelt_out():
    X = rows()
    y = np.arange(len(X)) % 3 == 0
    expected = ol.PassiveAggressive().learn_many(list(map(spelt_out, X)), y).scores
    model = Pipeline(Crosses(CROSSES, 22), ol.PassiveAggressive())
    np.testing.assert_allclose(model.learn_many(X, y).scores, expected, atol=1e-12)


def test_collisions_are_merged_so_that_the_norm_is_right():
    X = rows()
    matrix = Crosses(CROSSES, 3).transform_many(X)
    assert all(len(set(row)) == len(row) for row in np.split(matrix.indices, matrix.indptr[1:-1]))
    np.testing.assert_allclose(matrix.sum(axis=1), [sum(spelt_out(row).values()) for row in X], atol=1e-12)
    y = np.arange(len(X)) % 2
    dense = ol.PassiveAggressive().learn_many(matrix.toarray(), y).scores
    np.testing.assert_allclose(Pipeline(Crosses(CROSSES, 3), ol.PassiveAggressive()).learn_many(X, y).scores, dense)


def test_plain_features_keep_the_hashers_columns_and_an_arrays_columns_are_positions():
    assert (Crosses([("x", "y")], 9).transform_many(rows()) != Hasher(9).transform_many(rows())).nnz == 0
    assert sorted(Crosses([(0, 2)]).transform_one(np.array([2.0, 3.0, 5.0])).data) == [2, 3, 5, 10]


def test_a_cross_of_categories_learns_what_neither_shows_alone():
    X = [{"app": app, "os": os} for app, os in np.random.default_rng(0).integers(2, size=(200, 2)).tolist()]
    y = [row["app"] ^ row["os"] for row in X]
    run = ol.train([row | {"y": label} for row, label in zip(X, y, strict=True)], learner="perceptron", **OPTIONS)
    assert run.model.predict_many(X).tolist() == y
    assert Pipeline(Table(categorical=["app", "os"]), ol.Perceptron()).learn_many(X, y).errors[100:].sum() > 25
    with pytest.raises(ol.ParameterError, match="'ap', which the first rows"):
        ol.train([{"app": 1, "os": 2, "y": 0}], **OPTIONS | {"cross": "ap,os"})


OPTIONS = {"categorical": ["app", "os"], "cross": [("app", "os")]}


def test_refusals():
    with pytest.raises(ol.ParameterError, match="pairs or triples"):
        Crosses(("a", "b"))
    model = Pipeline(Crosses([("a", "a", "a")]), ol.Perceptron())
    with pytest.raises(ol.InputError, match=r"row 1.*past the limit"):
        model.learn_many([{"a": 1}, {f"a={k}": 1 for k in range(200)}], [0, 1])
    assert model.n_seen == 0
