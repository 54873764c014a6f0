"""The checks that every learner passes."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from tests import reference
from tests.zoo import LAYOUTS, WIDTH, ZOO, Counting, Relaxation, as_dicts, laplacian, positional_weights

# Between them these have every space, head and observer. CI runs their checks again, with bounds checking on.
SAMPLE = [
    "accelerated",
    "alma-4",
    "any-classes",
    "forgetron",
    "hedge",
    "joint-arow",
    "noisy-romma",
    "normalised-sgd",
    "ovr-averaged",
    "ovr-kernel-romma",
    "own-state",
    "pocket",
    "projectron",
    "signed-gradient",
    "softmax",
    "strategic",
    "unit-free-regressor",
    "voted",
    "weighted-majority",
]


def marks_of(name):
    """One worker takes all the checks of a learner, so that its loops are compiled once."""
    group = pytest.mark.xdist_group(name.split("-")[-1])
    return [group, pytest.mark.sample] if name in SAMPLE else [group]


@pytest.fixture(params=[pytest.param(name, marks=marks_of(name)) for name in ZOO])
def specimen(request):
    return ZOO[request.param]


def counters(model):
    return model.n_seen, model.n_errors, model.n_mistakes, model.n_updates, model.classes


def assert_same(model, other, X):
    """Bit for bit if linear; a kernel learner's blocks agree only to rounding."""
    assert counters(model) == counters(other)
    if hasattr(model, "support"):
        assert_allclose(model.score_many(X), other.score_many(X), rtol=1e-9, atol=1e-9)
    else:
        assert_array_equal(model.weights, other.weights)
        assert_array_equal(model.score_many(X), other.score_many(X))


def rows_of(X):
    return [X[[i]] for i in range(X.shape[0])] if sparse.issparse(X) else X


def test_the_zoo_has_every_public_learner():
    public = {kind for kind in vars(ol).values() if isinstance(kind, type) and issubclass(kind, ol.Learner)}
    assert public - {type(specimen.model) for specimen in ZOO.values()} == {
        ol.Learner,
        ol.Classifier,
        ol.Regressor,
    }


def functions_of_the_parts(names):
    designs = [ZOO[name].model._design_for(WIDTH) for name in names]
    parts = [part for design in designs for part in (design.space, design.head, design.parts.observer)]
    return {value.__code__ for part in parts for value in vars(part).values() if hasattr(value, "__code__")}


def test_the_sample_has_every_space_head_and_observer():
    assert functions_of_the_parts(ZOO) - functions_of_the_parts(SAMPLE) == set()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_equals_its_reference(specimen, layout):
    X, y = specimen.stream()
    scores, updates, weights = reference.run(specimen.reference(X, y))
    model = specimen.new()
    trace = model.learn_many(LAYOUTS[layout](X), y)
    assert_allclose(trace.scores, scores, rtol=1e-7, atol=1e-7)
    assert_array_equal(trace.updates, updates)
    assert model.n_updates == updates.sum() > 10
    assert (model.n_mistakes, model.n_errors) == (trace.mistakes.sum(), trace.errors.sum())
    if weights is not None:
        assert_allclose(positional_weights(model), weights, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("layout", ["dense", "csr", "dicts"])
def test_a_batch_equals_its_examples_in_order(specimen, layout):
    X, y = specimen.stream()
    X = LAYOUTS[layout](X)
    whole, single, pieces = specimen.new(), specimen.new(), specimen.new()
    trace = whole.learn_many(X, y)
    for x, label, guess in zip(rows_of(X), y, trace.guesses, strict=True):
        assert single.predict_one(x) == single.learn_one(x, label) == pytest.approx(guess)
    for part in (slice(0, 1), slice(1, 50), slice(50, 50), slice(50, None)):
        pieces.learn_many(X[part], y[part])
    assert_same(whole, single, X)
    assert_same(whole, pieces, X)
    assert_allclose([single.score_one(x) for x in rows_of(X)], whole.score_many(X), rtol=1e-9, atol=1e-9)
    assert [single.predict_one(x) for x in rows_of(X)] == pytest.approx(whole.predict_many(X).tolist())


@pytest.mark.parametrize("layout", ["dense", "dicts"])
def test_copies_resume_exactly(specimen, layout, tmp_path):
    X, y = specimen.stream()
    X = LAYOUTS[layout](X)
    model = specimen.new()
    model.learn_many(X[:60], y[:60])
    model.save(tmp_path / "model.npz")
    loaded = ol.load(tmp_path / "model.npz", rule=[Relaxation, Counting], kernel=laplacian)
    twins = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model), loaded]
    for each in (model, *twins):
        each.learn_many(X[60:], y[60:])
    for twin in twins:
        assert repr(twin) == repr(model)
        assert_same(model, twin, X)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("poison", [np.nan, 1e200])
def test_a_refused_call_changes_nothing(specimen, layout, poison, request):
    X, y = specimen.stream()
    model = specimen.new()
    model.learn_many(LAYOUTS[layout](X), y)
    before = pickle.dumps(model)
    for n in (1, 20, 4000):  # the largest is undone from a copy, and the others are vetted first
        bad, labels = specimen.stream(n, seed=1)
        bad[-1, 3] = poison
        if n < 4000 or not hasattr(model, "support"):
            with pytest.raises(ol.InputError, match=f"row {n - 1}: feature '?f?3'? is"):
                model.learn_many(LAYOUTS[layout](bad), labels)
    row = LAYOUTS[layout](bad[-1:])
    calls = [model.predict_one]
    if layout != "frame" or request.node.get_closest_marker("sample"):  # a Series after a frame takes one more loop
        calls.append(lambda x: model.learn_one(x, y[0]))
    for call in calls:
        with pytest.raises(ol.InputError, match=r"3'? is"):
            call(row.iloc[0] if layout == "frame" else rows_of(row)[0])
    assert pickle.dumps(model) == before


def test_a_large_frame_scores_as_its_array_does(specimen):
    X, y = specimen.stream()
    model = specimen.new()
    model.learn_many(X, y)
    X = 2 * specimen.stream(2100, seed=1)[0] + 0.01
    by_column = np.asfortranarray(X)
    assert_allclose(model.score_many(by_column), model.score_many(X), rtol=1e-9, atol=1e-9)
    by_column[2090, 8] = np.inf
    with pytest.raises(ol.InputError, match="row 2090: feature 8 is infinite"):
        model.predict_many(by_column)


def test_input_is_untouched_and_predicting_changes_nothing(specimen):
    X, y = specimen.stream()
    X.flags.writeable = y.flags.writeable = False
    model = specimen.new()
    untrained = pickle.dumps(model)
    model.predict_many(X)
    assert pickle.dumps(model) == untrained
    model.learn_many(X, y)
    trained = pickle.dumps(model)
    model.predict_many(X), model.predict_one(X[0])
    assert pickle.dumps(model) == trained
    assert_array_equal(X, specimen.stream()[0])


def test_key_order_is_irrelevant_and_new_features_are_accepted(specimen):
    X, y = specimen.stream()
    X[:60, WIDTH - 2 :] = 0
    rows = as_dicts(X)
    forward, backward = specimen.new(), specimen.new()
    forward.learn_many(rows[:60], y[:60])
    unseen = forward.score_many(rows[60:])
    assert_allclose([forward.score_one(row) for row in rows[60:]], unseen, rtol=1e-9, atol=1e-12)
    assert len(forward.feature_names) == WIDTH - 2
    dense = specimen.new()
    dense.learn_many(X[:60], y[:60])
    assert_allclose(unseen, dense.score_many(X[60:]), rtol=1e-7, atol=1e-9)

    forward.learn_many(rows[60:], y[60:])
    for row, label in zip(rows, y, strict=True):
        backward.learn_one(dict(reversed(row.items())), label)
    assert_allclose(forward.score_many(rows), backward.score_many(rows), rtol=1e-7, atol=1e-9)


def test_degenerate_rows_leave_the_state_finite(specimen):
    if type(specimen.model) is Relaxation:
        pytest.skip("this rule divides by ‖x‖²")
    X, y = specimen.stream()
    other = y[np.flatnonzero(y != y[0])[0]]
    model = specimen.model.fresh(**{"fit_intercept": False} if specimen.model.fit_intercept else {})
    model.learn_many([0 * X[0], X[0], 2 * X[0], X[0], X[0], 0 * X[0]] * 20, [y[0], y[0], y[0], other, y[0], other] * 20)
    assert np.isfinite(model.score_many(X)).all()
