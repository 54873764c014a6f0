"""Labels, widths, refusals and the options of a run."""

import pickle
from collections import OrderedDict, UserDict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin import kernels
from tests.zoo import as_dicts, as_frame, stream


@pytest.mark.parametrize(
    ("met", "classes"),
    [
        ([1, 2], (2, 1)),
        ([2, 1], (2, 1)),
        ([0, -1], (0, -1)),
        (["b", "a"], ("b", "a")),
        ([True, "no"], ("no", True)),
    ],
)
def test_a_label_takes_its_own_side_or_else_the_free_one(met, classes):
    model = ol.Perceptron()
    assert model.predict_one([1]) is None
    assert model.predict_many([[1]]).tolist() == [None]
    model.learn_one([1], met[0])
    assert [model.predict_one([9]), model.predict_one([-9])] == model.predict_many([[9], [-9]]).tolist() == [met[0]] * 2
    model.learn_one([-1], met[1])
    assert model.classes == classes
    assert model.predict_many([[9], [-9]]).tolist() == met


def corrupt(index):
    matrix = sparse.csr_array(np.ones((2, 3)))
    matrix.indices[-1] = index
    return matrix


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[1, 2, 3]] * 2, [1, 7], {}, "row 1: the label 7 is a third one.*Multiclass"),
        ([[1, 2, 3]] * 2, np.array([1, np.nan]), {}, "row 1: the label is missing"),
        ([[1, 2, 3]] * 2, [1, None], {}, "row 1: the label is missing"),
        ([[1, 2, 3]] * 2, [1, [1]], {}, "row 1: a label must be"),
        ([[1, 2, 3]] * 2, [1], {}, "2 rows but 1 labels"),
        ([[1, 2]], [1], {}, "3 features, but these dense rows have 2"),
        ([1, 2, 3], [1], {}, "shape"),
        ([[1, 2, 3], [1, 2]], [1, 1], {}, "row 1: dense rows must all be"),
        ([[1, "2", 3]], [1], {}, "row 0: feature 1 is '2'"),
        ([[1, 2j, 3]], [1], {}, "row 0: feature 1 is 2j"),
        ([[1, 2, -np.inf]], [1], {}, "row 0: feature 2 is infinite"),
        (np.ma.masked_equal([[1, 2, 3]], 2), [1], {}, "row 0: feature 1 is NaN"),
        ([{"a": 1}], [1], {}, "positional features.*cannot take named"),
        (corrupt(3), [1, 1], {}, "row 1: the sparse index 3 is out of range"),
        (corrupt(-1), [1, 1], {}, "row 1: the sparse index -1 is out of range"),
        (sparse.csr_array((1, 2**40)), [1], {}, "past the limit"),
        (sparse.csr_array([[0, 0, 0, 0, np.nan]]), [1], {}, "row 0: feature 4 is NaN"),
        ([[1, 2, 3]] * 2, [1, 1], {"weight": [1, -1]}, "row 1: an importance weight must be"),
        ([[1, 2, 3]] * 2, [1, 1], {"weight": [1, 1, 1]}, "one for each of the 2 rows"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(X, y, options, message):
    model = ol.Perceptron()
    model.learn_many(np.eye(3), [1, -1, 1])
    before = pickle.dumps(model)
    with pytest.raises(ol.InputError, match=message):
        model.learn_many(X, y, **options)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "x",
    [
        {"new": 1, "bad": "text"},
        {"new": 1, "bad": None},
        {"new": 1, "bad": np.nan},
        {"new": 10**400, "bad": 1},
    ],
)
def test_a_refused_dict_leaves_no_new_name_or_label(x):
    model = ol.Multiclass()
    for _ in range(3):
        model.learn_one({"a": 1, "b": 1, "c": 1}, "old")
    for label in ("old", "new"):
        with pytest.raises(ol.InputError, match=r"'bad'|'new'"):
            model.learn_one(x, label)
    assert (model.feature_names, model.classes, model.weights.shape, model.n_seen) == (
        ["a", "b", "c"],
        ("old",),
        (1, 3),
        3,
    )


def test_a_refused_first_batch_fixes_nothing():
    model = ol.Perceptron()
    with pytest.raises(ol.InputError):
        model.learn_many([{"a": 1}, {"a": np.nan}], ["x", "y"])
    model.learn_one([1, 2], 1)
    assert (model.classes, model.feature_names, model.weights.tolist()) == ((1,), None, [1, 2])


def test_a_diverging_model_keeps_the_rows_before():
    X, y = np.full((500, 1), 10.0), np.ones(500)
    model = ol.SGDRegressor(rate=1.0)
    with pytest.raises(ol.DivergenceError, match=r"row \d+") as caught:
        model.learn_many(X, y)
    prefix = model.fresh()
    prefix.learn_many(X[: caught.value.row], y[: caught.value.row])
    assert 0 < model.n_seen == caught.value.row
    assert_array_equal(model.weights, prefix.weights)
    with pytest.raises(ol.DivergenceError):
        model.learn_one(X[0], 1.0)
    assert np.isfinite(model.weights).all()


def test_unsorted_and_repeated_sparse_indices_mean_what_scipy_says():
    untidy = sparse.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    first, second = ol.PassiveAggressive(), ol.PassiveAggressive()
    first.learn_many(untidy, [1, -1])
    second.learn_many([[2, 0, 4], [0, 4, 0]], [1, -1])
    assert_allclose(first.weights, second.weights)
    assert_allclose(first.score_many(untidy), second.score_many(untidy.toarray()))
    assert untidy.indices.tolist() == [2, 0, 2, 1]


def test_sparse_features_grow_only_by_learning():
    model = ol.Perceptron(fit_intercept=False)
    model.learn_many(sparse.csr_array([[1.0, 2]]), [1])
    wide = sparse.csr_array([[0.0, 1, 0, 5]])
    assert (model.score_many(wide).tolist(), model.score_one(wide), model.width) == ([2], 2, 2)
    model.learn_one(wide, -1)
    assert model.weights.tolist() == [1, 1, 0, -5]


def test_frame_columns_are_names():
    X, y = stream()
    frame, plain, shuffled = as_frame(X), ol.Perceptron(), ol.Perceptron()
    plain.learn_many(frame, pd.Series(y))
    shuffled.learn_many(frame[:50], y[:50])
    shuffled.learn_many(frame[50:].iloc[:, ::-1], y[50:])
    assert_array_equal(plain.weights, shuffled.weights)
    assert plain.score_one(frame.iloc[3]) == pytest.approx(plain.score_many(frame.assign(extra=True))[3])
    for bad, message in (
        (frame.drop(columns="f2"), "lacks the column 'f2'"),
        (frame.assign(f1="x"), "feature 'f1' is 'x'"),
    ):
        with pytest.raises(ol.InputError, match=message):
            plain.predict_many(bad)


@pytest.mark.parametrize("kind", [OrderedDict, UserDict])
def test_any_mapping_is_a_dict(kind):
    model = ol.Perceptron()
    model.learn_many([kind(a=np.float32(2), b=True)], [1])
    assert model.score_one(kind(b=np.int64(3))) == 4


def test_a_dict_may_be_long():
    model, x = ol.Perceptron(), dict.fromkeys(range(5000), 1)
    model.learn_one({0: 0}, 1), model.learn_one(x, -1), model.learn_one(x, -1)
    assert (model.n_updates, model.score_one(x)) == (2, -5000)


def test_a_key_keeps_its_column_wherever_it_stands_and_whatever_was_refused():
    rng, names = np.random.default_rng(0), [None, *(f"f{j}" for j in range(7))]
    model, w = ol.Perceptron(fit_intercept=False, classes=(-1, 1)), dict.fromkeys(names, 0.0)
    for t in range(600):
        keys = names[: 1 + t // 60] if t % 20 else [names[j] for j in rng.permutation(1 + t // 80)]
        x, y = {key: float(rng.integers(-3, 4)) for key in keys[-8:]}, int(rng.choice([-1, 1]))
        with pytest.raises(ol.InputError):
            model.learn_many([{"refused": 1.0, "too": 1.0}] * 3 + [{"refused": np.nan}], [y] * 4)
        assert model.score_one({"refused": 1.0}) == 0
        score = sum(w[key] * value for key, value in x.items())
        assert model.score_one(x) == score
        model.learn_one(x, y)
        w |= {key: w[key] + y * value for key, value in x.items() if y * score <= 0}


@pytest.mark.parametrize(("width", "dtype"), [(3, "float64"), (8, "float32"), (21, "float64"), (700, "float32")])
def test_rows_stored_by_column_give_the_same_bits(width, dtype):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600_003 // width, width), dtype)
    y, by_row, by_column = rng.integers(2, size=len(X)), ol.Perceptron(), ol.Perceptron()
    assert_array_equal(by_column.learn_many(np.asfortranarray(X), y).scores, by_row.learn_many(X, y).scores)
    assert_array_equal(by_column.score_many(np.asfortranarray(X)[5:]), by_row.score_many(X[5:]))


@pytest.mark.parametrize("n_classes", [2, 8, 19])
def test_sparse_rows_score_many_classes_as_dense_rows_do(n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-2, 3, (300, 30)) * (rng.random((300, 30)) < 0.3), rng.integers(n_classes, size=300)
    dense, compressed = ol.Multiclass(), ol.Multiclass()
    assert_array_equal(compressed.learn_many(sparse.csr_array(X), y).scores, dense.learn_many(X, y).scores)
    scores = compressed.score_many(sparse.csr_array(X))
    assert_array_equal(scores, X @ dense.weights.T + dense.intercept)
    assert_array_equal(compressed.predict_many(sparse.csr_array(X)), np.take(dense.classes, scores.argmax(axis=1)))


def test_the_winnows_have_a_fixed_width_and_need_their_sides():
    model = ol.Winnow()
    assert model.score_one([1, 1, 0]) == -1
    with pytest.raises(ol.InputError, match="n_features"):
        model.learn_one({"a": 1}, 1)
    with pytest.raises(ol.InputError, match="classes="):
        model.learn_one([1, 1], "spam")
    model.learn_one([1, 1], 1)
    with pytest.raises(ol.InputError, match="n_features"):
        model.learn_one(sparse.csr_array([[1.0, 1, 1]]), 1)
    named = ol.Winnow(n_features=2)
    named.learn_one({"a": 1}, 1), named.learn_one({"b": 1}, 1)
    with pytest.raises(ol.InputError, match="n_features"):
        named.learn_one({"c": 1}, 1)
    assert named.feature_names == ["a", "b"]


def test_epochs_form_one_stream_that_may_stop_at_convergence():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, -1, -1, 1]
    model, quiet = ol.Perceptron(), ol.Perceptron()
    trace = model.learn_many(X, y, epochs=10**6, until_converged=True)
    assert (trace.epochs, trace.converged, len(trace), trace.mistakes.sum()) == (9, True, 36, 18)
    assert len(quiet.learn_many(X * 9, y * 9, trace=False)) == 0
    assert_array_equal(quiet.weights, model.weights)


@pytest.mark.parametrize(
    "model", [ol.PassiveAggressive("PA"), ol.ROMMA(), ol.SCW("CW"), ol.OneVsRest(ol.ROMMA())], ids=repr
)
def test_a_rule_with_no_meaning_for_weights_refuses_them(model):
    with pytest.raises(ol.InputError, match="no sound meaning"):
        model.learn_one([1], 1, weight=2.0)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ol.Multiclass(ol.ROMMA()), "Multiclass.*ROMMA.*OneVsRest"),
        (lambda: ol.OneVsRest(ol.SGDRegressor()), "OneVsRest.*SGDRegressor"),
        (lambda: ol.PassiveAggressive(budget=5), "budget.*kernel"),
        (lambda: ol.PassiveAggressive("PA-III"), "variant"),
        (lambda: ol.PassiveAggressive(C=float("nan")), "C must be"),
        (lambda: ol.KernelPerceptron("rbf"), "kernels.RBF"),
        (lambda: ol.Perceptron(classes=(1, 2, 3)), "Multiclass"),
        (lambda: ol.SGD("zero_one"), "loss"),
        (lambda: ol.SGD().predict_proba_one([1]), "logistic"),
        (lambda: kernels.RBF(0), "gamma"),
    ],
)
def test_bad_parameters_are_refused_when_built(build, message):
    with pytest.raises(ol.ParameterError, match=message):
        build()


def test_a_parameter_cannot_change_unnoticed():
    with pytest.raises(AttributeError, match=r"fresh\(C="):
        ol.PassiveAggressive().C = 2


def test_a_wide_full_covariance_is_refused():
    with pytest.raises(ol.InputError, match="diagonal"):
        ol.AROW(covariance="full").learn_many(sparse.csr_array((1, 10**6)), [1])


@pytest.mark.parametrize("model", [ol.Perceptron(average=True), ol.PocketPerceptron(), ol.VotedPerceptron()], ids=repr)
def test_the_base_is_the_running_perceptron(model):
    (X, y), model, plain = stream(), model.fresh(), ol.Perceptron()
    for learner in (model, plain):
        learner.learn_many(X, y)
    base = model.base
    assert (base.n_mistakes, base.n_errors) == (plain.n_mistakes, plain.n_errors) != (model.n_mistakes, model.n_errors)
    assert_allclose([*base.weights, base.intercept], [*plain.weights, plain.intercept])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32),
    st.integers(1, 40),
    st.sampled_from([ol.Perceptron(), ol.Perceptron(average=True), ol.Winnow(), ol.BalancedWinnow(0.3)]),
)
def test_layouts_agree_exactly_on_small_integers(seed, width, model):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-1, 3, (60, width)), rng.choice([-1, 1], 60)
    model = model.fresh(**{"n_features": width} if "n_features" in model.parameters else {})
    dense, *others = (model.fresh().learn_many(rows, y) for rows in (X, sparse.csr_array(X), as_dicts(X)))
    for trace in others:
        assert_array_equal(trace.mistakes, dense.mistakes)
        assert_array_equal(trace.errors, dense.errors)


class Unweighted(ol.Classifier):
    def rule(self, at):
        return ol.step(1.0) if at.margin <= 0 else ol.PASS


class Weighted(ol.Classifier):
    def rule(self, at):
        return ol.step(at.weight) if at.margin <= 0 else ol.PASS


class Misspelt(ol.Classifier):
    def rule(self, at):
        return ol.step(at.loss)


class Unfinished(ol.Classifier):
    def rule(self, at):
        if at.margin <= 0:
            return ol.step(1.0)


def test_a_users_rule_takes_weights_only_if_it_reads_them():
    with pytest.raises(ol.InputError, match="importance weight"):
        Unweighted().learn_one([1.0], 1, weight=7)
    model = Weighted()
    model.learn_one([1.0], 1, weight=7)
    assert model.weights == [7]


@pytest.mark.parametrize(("kind", "message"), [(Misspelt, "Unknown attribute 'loss'"), (Unfinished, "on every path")])
def test_a_rule_that_cannot_be_compiled_is_told_why(kind, message):
    with pytest.raises(ol.ParameterError, match=message) as caught:
        kind().learn_one([1.0], 1)
    assert len(str(caught.value)) < 600
